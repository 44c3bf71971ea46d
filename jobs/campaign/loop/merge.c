// Merges the stores of a campaign's shards. A shard's counts are those of its first tests, so of two copies of a shard
// the longer holds the shorter: taking it whole loses nothing and doubles nothing, in whatever order and however often.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "jobs/campaign/campaign.h"
#include "jobs/campaign/store/editions.h"

// A store has one plan, which any shard can go on with. It is the one that has seen the most tests.
static void copy_plan(gs_arena *arena, gs_store *source, gs_store *merged) {
  gs_database *from = source->database, *to = merged->database;
  gs_settings theirs = gs_store_settings(arena, source), ours = gs_store_settings(arena, merged);
  const char *rank =
      "SELECT format('%020d', learnt + (SELECT count(lesson) FROM plan)) || hex(search) || hex(counts) FROM guide";
  const char *ranks[] = {"", ""};
  for (size_t i = 0; i < GS_COUNT(ranks); i++)
    for (sqlite3_stmt *row = gs_query(i ? to : from, rank, ""); gs_next_row(i ? to : from, row);)
      ranks[i] = gs_column_text(arena, row, 0);
  if (gs_differing_settings(arena, &theirs, &ours).count || strcmp(ranks[0], ranks[1]) <= 0)
    return;
  gs_database_script(to, "DELETE FROM plan; DELETE FROM guide");
  gs_copy_rows(from, gs_query(from, "SELECT * FROM plan", ""), to, "INSERT INTO plan VALUES (?, ?, ?)");
  gs_copy_rows(from, gs_query(from, "SELECT * FROM guide", ""), to, "INSERT INTO guide VALUES (?, ?, ?)");
}

static void copy_shard(gs_database *from, gs_database *to, uint64_t shard) {
  GS_EXECUTE(to, "DELETE FROM editions WHERE shard = ?", "i", shard);
  gs_copy_rows(from, gs_query(from, "SELECT * FROM editions WHERE shard = ?", "i", shard), to,
               "INSERT INTO editions VALUES (?, ?, ?, ?)");
  GS_EXECUTE(to, "DELETE FROM tallies WHERE shard = ?", "i", shard);
  GS_EXECUTE(to, "DELETE FROM repeats WHERE shard = ?", "i", shard);
  gs_copy_rows(from, gs_query(from, "SELECT * FROM shards WHERE shard = ?", "i", shard), to,
               "REPLACE INTO shards VALUES (?, ?, ?)");
  gs_copy_rows(from, gs_query(from, "SELECT * FROM tallies WHERE shard = ?", "i", shard), to,
               "INSERT INTO tallies VALUES (?, ?, ?, ?, ?)");
  gs_copy_rows(from, gs_query(from, "SELECT * FROM repeats WHERE shard = ?", "i", shard), to,
               "INSERT INTO repeats VALUES (?, ?, ?, ?)");
}

static uint64_t tests_of_shard(const gs_store *store, uint64_t shard) {
  return gs_only_number(store->database,
                        gs_query(store->database, "SELECT done FROM shards WHERE shard = ?", "i", shard));
}

typedef struct history {
  gs_settings current;
  gs_editions editions;
} history;

static history history_of(gs_arena *arena, gs_store *store) {
  return (history){gs_store_settings(arena, store), gs_store_editions(arena, store)};
}

// Two copies of a shard must have made the tests that both have with the same settings. Each round compares those of
// one test, and moves on to the next at which either changes.
static bool check_same_history(gs_arena *arena, gs_store *from, gs_store *to, uint64_t shard, uint64_t tests) {
  const history both[] = {history_of(arena, to), history_of(arena, from)};
  uint64_t shards = strtoull(gs_setting_value(&both[0].current, "shards"), NULL, 10), end = tests * shards;
  for (uint64_t start = 0, next = end; start < end; start = next, next = end) {
    const gs_settings *made[GS_COUNT(both)];
    for (size_t i = 0; i < GS_COUNT(both); i++) {
      made[i] = gs_settings_of_test(&both[i].editions, &both[i].current, start + shard - 1);
      GS_EACH (edition, both[i].editions)
        next = edition->shard == shard && edition->until > start && edition->until < next ? edition->until : next;
    }
    gs_strings keys = gs_differing_settings(arena, made[0], made[1]);
    gs_diags *diags = to->database->diags;
    if (keys.count)
      return !to->database->failed && !from->database->failed &&
             gs_error(diags, gs_file_span(diags->arena, to->folder),
                      "shard %" PRIu64 " of this campaign has %s '%s', but in %s it has '%s'", shard, keys.items[0],
                      gs_setting_value(made[0], keys.items[0]), from->folder, gs_setting_value(made[1], keys.items[0]));
  }
  return true;
}

// The merged campaign takes the settings of a source that brings new tests.
static void reconcile_settings(gs_arena *arena, gs_store *from, gs_store *to) {
  bool brings_tests = false;
  sqlite3_stmt *row = gs_query(from->database, "SELECT shard, done FROM shards", "");
  while (gs_next_row(from->database, row)) {
    uint64_t shard = gs_column_number(row, 0), theirs = gs_column_number(row, 1), ours = tests_of_shard(to, shard);
    brings_tests |= theirs > ours;
    to->database->failed |= !check_same_history(arena, from, to, shard, theirs < ours ? theirs : ours);
  }
  gs_settings settings = gs_store_settings(arena, from);
  if (brings_tests)
    gs_store_take_settings(arena, to, &settings);
}

static void copy_longer_shards(gs_database *from, gs_database *to) {
  sqlite3_stmt *row = gs_query(from, "SELECT shard, done, digest FROM shards", "");
  while (gs_next_row(from, row)) {
    uint64_t shard = gs_column_number(row, 0), done = gs_column_number(row, 1), digest = gs_column_number(row, 2);
    if (done > gs_only_number(to, gs_query(to, "SELECT done FROM shards WHERE shard = ?", "i", shard)))
      copy_shard(from, to, shard);
    else if (gs_only_number(to, gs_query(to, "SELECT 1 FROM shards WHERE shard = ? AND done = ? AND digest != ?", "iii",
                                         shard, done, digest)))
      gs_warning(from->diags, from->file,
                 "shard %" PRIu64 " was run before with other results; the earlier counts are kept, and the findings"
                 " of both",
                 shard);
  }
}

static void copy_examples(gs_arena *arena, gs_store *from, gs_store *to, const char *category) {
  gs_examples examples = gs_store_examples(arena, from, category);
  gs_settings theirs = gs_store_settings(arena, from), ours = gs_store_settings(arena, to);
  bool outdated = gs_same(category, GS_TALLY_FINDING) && gs_differing_settings(arena, &theirs, &ours).count;
  GS_EACH (example, examples) {
    example->status = outdated ? GS_NOT_REPLAYED : example->status;
    gs_store_load_files(arena, from, example, true);
    if (!from->database->failed)
      gs_store_offer(arena, to, example);
  }
}

// The source is read in one transaction, so it may be a campaign that is still running.
static bool merge_store(gs_arena *arena, gs_store *from, gs_store *to) {
  gs_store_begin(from);
  gs_store_begin(to);
  reconcile_settings(arena, from, to);
  gs_copy_rows(from->database, gs_query(from->database, "SELECT * FROM passes", ""), to->database,
               "INSERT OR IGNORE INTO passes VALUES (?, ?)");
  copy_longer_shards(from->database, to->database);
  copy_plan(arena, from, to);
  copy_examples(arena, from, to, GS_TALLY_FINDING);
  copy_examples(arena, from, to, GS_TALLY_INVALID);
  to->database->failed |= !gs_store_commit(from);
  return gs_store_commit(to);
}

// Every source is looked at before anything is written.
static bool common_settings(gs_arena *arena, const gs_strings *sources, gs_settings *settings, gs_diags *diags) {
  bool same = true;
  for (size_t i = 0; same && i < sources->count; i++) {
    gs_arena *scratch = gs_arena_new(arena);
    gs_store *store = gs_store_read(scratch, sources->items[i], diags);
    if (store && i == 0)
      *settings = gs_store_settings(arena, store);
    same = store && gs_store_check_settings(scratch, store, settings, sources->items[0], false);
    gs_arena_free(scratch);
  }
  return same;
}

bool gs_merge_campaigns(gs_arena *arena, const gs_strings *sources, const char *folder, gs_diags *diags) {
  gs_settings settings = {0};
  if (!common_settings(arena, sources, &settings, diags))
    return false;
  gs_store *to = gs_store_join(arena, folder, &settings, diags);
  bool merged = to != NULL;
  for (size_t i = 0; merged && i < sources->count; i++) {
    gs_arena *scratch = gs_arena_new(arena);
    gs_store *from = gs_store_read(scratch, sources->items[i], diags);
    merged = from && merge_store(scratch, from, to);
    gs_arena_free(scratch);
  }
  return merged;
}
