// Merges the stores of a campaign's shards. A shard's counts are those of its first tests, so of two copies of a shard
// the longer holds the shorter: taking it whole loses nothing and doubles nothing, in whatever order and however often.
#include <inttypes.h>

#include "jobs/campaign/campaign.h"

// A guided campaign has one shard, and cannot be resumed without its plan.
static void copy_plan(gs_database *from, gs_database *to) {
  if (!gs_only_number(from, gs_query(from, "SELECT value != '' FROM settings WHERE name = 'search'", "")))
    return;
  gs_database_script(to, "DELETE FROM plan; DELETE FROM guide");
  gs_copy_rows(from, gs_query(from, "SELECT * FROM plan", ""), to, "INSERT INTO plan VALUES (?, ?, ?)");
  gs_copy_rows(from, gs_query(from, "SELECT * FROM guide", ""), to, "INSERT INTO guide VALUES (?, ?, ?)");
}

static void copy_shard(gs_database *from, gs_database *to, uint64_t shard) {
  GS_EXECUTE(to, "DELETE FROM tallies WHERE shard = ?", "i", shard);
  GS_EXECUTE(to, "DELETE FROM repeats WHERE shard = ?", "i", shard);
  gs_copy_rows(from, gs_query(from, "SELECT * FROM shards WHERE shard = ?", "i", shard), to,
               "REPLACE INTO shards VALUES (?, ?, ?)");
  gs_copy_rows(from, gs_query(from, "SELECT * FROM tallies WHERE shard = ?", "i", shard), to,
               "INSERT INTO tallies VALUES (?, ?, ?, ?, ?)");
  gs_copy_rows(from, gs_query(from, "SELECT * FROM repeats WHERE shard = ?", "i", shard), to,
               "INSERT INTO repeats VALUES (?, ?, ?, ?)");
  copy_plan(from, to);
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
  GS_EACH (example, examples) {
    gs_store_load_files(arena, from, example, NULL);
    if (!from->database->failed)
      gs_store_offer(arena, to, example);
  }
}

// The source is read in one transaction, so it may be a campaign that is still running.
static bool merge_store(gs_arena *arena, gs_store *from, gs_store *to) {
  gs_store_begin(from);
  gs_store_begin(to);
  gs_copy_rows(from->database, gs_query(from->database, "SELECT * FROM passes", ""), to->database,
               "INSERT OR IGNORE INTO passes VALUES (?, ?)");
  copy_longer_shards(from->database, to->database);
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
    same = store && gs_store_check_settings(scratch, store, settings, sources->items[0]);
    gs_arena_free(scratch);
  }
  return same;
}

bool gs_merge_campaigns(gs_arena *arena, const gs_strings *sources, const char *folder, gs_diags *diags) {
  gs_settings settings = {0};
  if (!common_settings(arena, sources, &settings, diags))
    return false;
  gs_store *to = gs_store_write(arena, folder, &settings, diags);
  bool merged = to != NULL;
  for (size_t i = 0; merged && i < sources->count; i++) {
    gs_arena *scratch = gs_arena_new(arena);
    gs_store *from = gs_store_read(scratch, sources->items[i], diags);
    merged = from && merge_store(scratch, from, to);
    gs_arena_free(scratch);
  }
  return merged;
}
