// A change is known by its pattern and its description. Its score has how often it was `asked` for, how often its pass
// fired (`told`), and the `sum` of its failures. Failures are counted for its pass too, whose patterns are alike.
#include "jobs/campaign/guide/changes.h"

#include <math.h>
#include <string.h>

#include "search/scores.h"

enum { DRAWS_OF_OWN_KIND = 3, DRAWS = 12, MOST_PARTS = 2, MOST_KEPT = 1 << 16 };
static const double ENOUGH_PROMISE = 0.8; // to stop drawing
// A change on which the pass did not fire keeps this share of its promise, and one that failed these.
static const double IF_GUARDED = 0.15, IF_FAILED = 0.03, IF_FAILED_IN_SIBLING = 0.3;
// Tries that halve the promise. A pattern as written has more instances that differ than one change of it has.
static const double TRIES_TO_HALVE = 1.5, TRIES_TO_HALVE_AS_WRITTEN = 4;
// Two changes promise this much if the pass fires on each alone. Their fate counts for each by a share.
static const double PAIR_PROMISE = 0.6, PAIR_SHARE = 0.3;

struct gs_changes {
  gs_arena *scratch;
  const gs_menu *menu;
  gs_scores scores;
};

// The changes that a near miss is made of. The pattern as written has one, which is empty.
typedef struct parts {
  size_t count;
  uint64_t in_pattern[MOST_PARTS], in_pass[MOST_PARTS];
} parts;

gs_changes *gs_changes_new(gs_arena *arena, const gs_menu *menu) {
  return gs_duplicate(arena, &(gs_changes){gs_arena_child(arena), menu, {.arena = arena}}, 1, sizeof(gs_changes));
}

// None if the kind does not apply.
static parts parts_of(gs_changes *changes, int64_t opset, const gs_ingredient *graft) {
  const gs_menu *menu = changes->menu;
  gs_wish wish = gs_ingredient_wish(menu, graft);
  gs_near_miss miss = {.description = ""};
  parts found = {0};
  gs_arena_reset(changes->scratch);
  if (wish.near_miss && !gs_wished_near_miss(changes->scratch, menu->generator, &wish, opset, &miss))
    return found;
  for (const char *text = miss.description; text && found.count < MOST_PARTS; found.count++) {
    const char *end = strstr(text, "; ");
    uint64_t hash = gs_hash_bytes(text, end ? (size_t)(end - text) : strlen(text));
    found.in_pattern[found.count] = gs_hash_mix(hash, graft->pattern);
    found.in_pass[found.count] = gs_hash_mix(hash, ~menu->pass_of[graft->pattern]);
    text = end ? end + strlen("; ") : NULL;
  }
  return found;
}

static double share_of(const parts *change) { return change->count > 1 ? PAIR_SHARE : 1; }

static double promise_of(const gs_changes *changes, const parts *change, bool as_written) {
  double promise = change->count > 1 ? PAIR_PROMISE : (double)change->count;
  for (size_t i = 0; i < change->count; i++) {
    gs_score own = gs_scores_get(&changes->scores, change->in_pattern[i]);
    double tries = own.asked, fired = fmin(own.told, tries);
    if (change->count > 1)
      promise *= (fired + 0.5) / (tries + 1);
    else
      promise *= (fmax(1 - tries, 0) + fired + IF_GUARDED * (tries - fired)) / fmax(tries, 1) /
                 (1 + tries / (as_written ? TRIES_TO_HALVE_AS_WRITTEN : TRIES_TO_HALVE));
    promise *= pow(IF_FAILED, fmin(own.sum, 2)) *
               pow(IF_FAILED_IN_SIBLING, fmin(gs_scores_get(&changes->scores, change->in_pass[i]).sum, 2));
  }
  return promise;
}

static uint8_t draw_kind(const gs_menu *menu, gs_random *random) {
  double left = gs_random_unit(random);
  uint8_t kind = 0;
  while (kind + 1U < menu->kinds.count && (left -= menu->kinds.items[kind].share) >= 0)
    kind++;
  return kind;
}

double gs_choose_change(gs_changes *changes, gs_random *random, const double *lifts, int64_t opset,
                        gs_ingredient *graft) {
  gs_ingredient next = *graft;
  parts best = {0};
  double most = 0;
  for (size_t i = 0; i < DRAWS && most < ENOUGH_PROMISE; i++) {
    next.kind = i < DRAWS_OF_OWN_KIND ? next.kind : draw_kind(changes->menu, random);
    next.draw = next.kind ? (uint16_t)(1 + gs_random_below(random, UINT16_MAX)) : 0;
    parts change = parts_of(changes, opset, &next);
    double promise = promise_of(changes, &change, !next.kind) * lifts[next.kind];
    if (promise > most) {
      most = promise;
      best = change;
      *graft = next;
    }
  }
  for (size_t i = 0; i < best.count; i++)
    gs_scores_at(&changes->scores, best.in_pattern[i])->asked += (float)share_of(&best);
  return most;
}

double gs_note_fate(gs_changes *changes, int64_t opset, const gs_ingredient *graft, gs_fate fate) {
  parts change = parts_of(changes, opset, graft);
  float share = (float)share_of(&change);
  double news = 0;
  for (size_t i = 0; i < change.count; i++) {
    gs_score *own = gs_scores_at(&changes->scores, change.in_pattern[i]);
    news += fate == GS_FIRED && own->told < 1 ? share : 0;
    own->asked = fmaxf(0, own->asked + (fate == GS_LEFT_OUT ? share : fate == GS_HIDDEN ? -share : 0));
    own->told += fate == GS_FIRED || fate == GS_AT_FAULT ? share : 0;
    if (fate == GS_AT_FAULT) {
      own->sum += share;
      gs_scores_at(&changes->scores, change.in_pass[i])->sum += share;
    }
  }
  return news;
}

void gs_fade_changes(gs_changes *changes) { gs_scores_fade(&changes->scores, changes->scratch, 0.5F, MOST_KEPT); }

void gs_pack_changes(gs_text *out, const gs_changes *changes) { gs_pack_scores(out, &changes->scores); }

void gs_unpack_changes(gs_packed *in, gs_changes *changes) {
  changes->scores = gs_unpack_scores(changes->scores.arena, in);
}
