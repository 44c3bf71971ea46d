#include "jobs/campaign/guide/novelty.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A new path counts 1, and n new branches log2(1 + n).
static const double PASS_GAIN = 4, PAIR_GAIN = 0.25, FINDING_GAIN = 100;

enum { PASSES, PAIRS, BRANCHES, FINDINGS, KINDS };
static const char *const TALLIES[KINDS] = {GS_TALLY_PASS, GS_TALLY_PAIR, GS_TALLY_BRANCH, GS_TALLY_FINDING};

struct gs_novelty {
  gs_arena *arena;
  const gs_menu *menu;
  gs_effort *effort;
  gs_map seen[KINDS];
};

// Whether the name is new.
static bool see(gs_novelty *novelty, size_t kind, const char *name) {
  if (gs_map_get(&novelty->seen[kind], name))
    return false;
  const char *kept = gs_strdup(novelty->arena, name), *between = kind == PAIRS ? strstr(name, GS_PAIR_SEPARATOR) : NULL;
  gs_map_set(&novelty->seen[kind], kept, kept);
  const gs_map *passes = &novelty->menu->passes_by_name;
  if (kind == PASSES)
    gs_note_meeting(novelty->effort, gs_menu_find(passes, name), gs_menu_find(passes, name));
  if (between)
    gs_note_meeting(novelty->effort, gs_menu_find(passes, gs_strndup(novelty->arena, name, (size_t)(between - name))),
                    gs_menu_find(passes, between + strlen(GS_PAIR_SEPARATOR)));
  return true;
}

gs_novelty *gs_novelty_new(gs_arena *arena, gs_store *store, const gs_menu *menu, gs_effort *effort) {
  gs_novelty *novelty = GS_NEW(arena, gs_novelty);
  *novelty = (gs_novelty){arena, menu, effort};
  for (size_t kind = 0; kind < KINDS; kind++) {
    novelty->seen[kind].arena = arena;
    sqlite3_stmt *row = gs_query(store->database, "SELECT name FROM tallies WHERE kind = ?", "t", TALLIES[kind]);
    while (gs_next_row(store->database, row))
      see(novelty, kind, gs_column_text(arena, row, 0));
  }
  return novelty;
}

static gs_harvest harvest_of(gs_novelty *novelty, const gs_test_record *record) {
  if (!gs_same(record->category, GS_TALLY_FINDING))
    return GS_NO_FAILURE;
  return record->example && see(novelty, FINDINGS, record->example->bucket) ? GS_NEW_FINDING : GS_REPEAT;
}

gs_lesson gs_judge_novelty(gs_novelty *novelty, const gs_test_record *record) {
  gs_lesson lesson = {gs_recipe_of_record(novelty->menu, record), harvest_of(novelty, record)};
  for (size_t i = 0; i < lesson.made.count; i++) {
    lesson.blamed |= (unsigned)record->grafts.items[i].blamed << i;
    lesson.fired |= (unsigned)record->grafts.items[i].fired << i;
  }
  double news[FINDINGS] = {0};
  GS_EACH (mark, record->marks) {
    for (size_t kind = 0; kind < FINDINGS; kind++)
      news[kind] += gs_same(mark->kind, TALLIES[kind]) && see(novelty, kind, mark->name);
    if (gs_same(mark->kind, GS_TALLY_PASS) && !gs_map_get(&novelty->menu->passes_by_name, mark->name))
      lesson.strays |= (uint64_t)1 << gs_hash_string(mark->name) % GS_STRAY_CLASSES;
    if (gs_same(mark->kind, GS_TALLY_PATH))
      lesson.path = strtoull(mark->name, NULL, 16);
  }
  lesson.gain = PASS_GAIN * news[PASSES] + PAIR_GAIN * news[PAIRS] + log2(1 + news[BRANCHES]) +
                (lesson.harvest == GS_NEW_FINDING ? FINDING_GAIN : 0);
  return lesson;
}

void gs_pack_lesson(gs_text *out, const gs_menu *menu, const gs_lesson *lesson) {
  gs_pack_recipe(out, menu, &lesson->made);
  gs_pack_word(out, lesson->harvest);
  gs_pack_word(out, lesson->blamed);
  gs_pack_word(out, lesson->fired);
  gs_pack_real(out, lesson->gain);
  gs_pack_word(out, lesson->strays);
  gs_pack_word(out, lesson->path);
}

gs_lesson gs_unpack_lesson(gs_arena *arena, const gs_menu *menu, gs_packed *in) {
  gs_lesson lesson = {gs_unpack_recipe(arena, menu, in)};
  lesson.harvest = (gs_harvest)gs_unpack_word(in);
  lesson.blamed = (unsigned)gs_unpack_word(in);
  lesson.fired = (unsigned)gs_unpack_word(in);
  lesson.gain = gs_unpack_real(in);
  lesson.strays = gs_unpack_word(in);
  lesson.path = gs_unpack_word(in);
  return lesson;
}

// Recent hashes

bool gs_is_recent(const gs_recent *recent, uint64_t hash) {
  return recent->bits[hash / 64 % GS_COUNT(recent->bits)] >> hash % 64 & 1;
}

void gs_add_recent(gs_recent *recent, uint64_t hash) {
  if (recent->count >= 16 * GS_COUNT(recent->bits))
    *recent = (gs_recent){0};
  recent->count += !gs_is_recent(recent, hash);
  recent->bits[hash / 64 % GS_COUNT(recent->bits)] |= (uint64_t)1 << hash % 64;
}

void gs_pack_recent(gs_text *out, const gs_recent *recent) {
  for (size_t i = 0; i < GS_COUNT(recent->bits); i++)
    gs_pack_word(out, recent->bits[i]);
}

void gs_unpack_recent(gs_packed *in, gs_recent *recent) {
  recent->count = 0;
  for (size_t i = 0; i < GS_COUNT(recent->bits); i++) {
    recent->bits[i] = gs_unpack_word(in);
    recent->count += (uint64_t)__builtin_popcountll(recent->bits[i]);
  }
}
