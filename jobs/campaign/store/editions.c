#include "jobs/campaign/store/editions.h"

#include <stdlib.h>

bool gs_setting_may_change(const char *key) {
  const char *keys[] = {"graftsmith", "rules",  "target_version", "custom_ops",
                        "patterns",   "corpus", "search",         "cost_model"};
  return gs_contains(&(gs_strings){keys, GS_COUNT(keys)}, key);
}

gs_strings gs_differing_settings(gs_arena *arena, const gs_settings *a, const gs_settings *b) {
  gs_strings keys = {0};
  const gs_settings *both[] = {a, b};
  for (size_t i = 0; i < GS_COUNT(both); i++)
    GS_EACH (setting, *both[i])
      if (!gs_same(setting->value, gs_setting_value(both[1 - i], setting->key)) && !gs_contains(&keys, setting->key))
        GS_PUSH(arena, &keys, setting->key);
  return keys;
}

bool gs_store_check_settings(gs_arena *arena, gs_store *store, const gs_settings *settings, const char *whose,
                             bool lenient) {
  gs_diags *diags = store->database->diags;
  gs_settings stored = gs_store_settings(arena, store);
  if (store->database->failed)
    return false;
  gs_strings keys = gs_differing_settings(arena, &stored, settings);
  GS_KEEP(key, keys, !lenient || !gs_setting_may_change(*key));
  GS_EACH (key, keys)
    gs_error(diags, gs_file_span(diags->arena, store->folder), "this campaign has %s '%s', but %s has '%s'", *key,
             gs_setting_value(&stored, *key), whose, gs_setting_value(settings, *key));
  return !keys.count;
}

// An edition without tests leaves no trace: the rows of the one before it have the same key.
static void end_editions(gs_database *database) {
  gs_database_script(database,
                     "INSERT INTO editions SELECT shard, until, name, value FROM settings,"
                     " (SELECT shard, done * (SELECT value FROM settings WHERE name = 'shards') AS until"
                     " FROM shards WHERE done > 0) WHERE (shard, until) NOT IN (SELECT shard, until FROM editions)");
}

void gs_store_take_settings(gs_arena *arena, gs_store *store, const gs_settings *settings) {
  gs_database *database = store->database;
  gs_settings stored = gs_store_settings(arena, store);
  gs_strings changed = gs_differing_settings(arena, &stored, settings);
  if (!changed.count)
    return;
  end_editions(database);
  // A plan is in terms of the patterns and seeds that there were.
  gs_database_script(database, "DELETE FROM settings; DELETE FROM passes; DELETE FROM plan; DELETE FROM guide");
  GS_EACH (setting, *settings)
    GS_EXECUTE(database, "INSERT INTO settings VALUES (?, ?)", "tt", setting->key, setting->value);
  if (gs_contains(&changed, "target_version")) // The branches of two versions do not add up.
    GS_EXECUTE(database, "DELETE FROM tallies WHERE kind IN (?, ?)", "tt", GS_TALLY_BRANCH, GS_TALLY_SOURCE);
  GS_EXECUTE(database, "DELETE FROM repeats WHERE bucket IS NULL", "");
  GS_EXECUTE(database,
             "INSERT INTO findings (number, status) SELECT number, ?1 FROM examples WHERE category = ?2"
             " ON CONFLICT DO UPDATE SET status = ?1, remark = NULL",
             "it", (uint64_t)GS_NOT_REPLAYED, GS_TALLY_FINDING);
}

gs_editions gs_store_editions(gs_arena *arena, gs_store *store) {
  gs_editions editions = {0};
  sqlite3_stmt *row = gs_query(store->database, "SELECT shard, until, name, value FROM editions ORDER BY 1, 2, 3", "");
  for (gs_edition *last = NULL; gs_next_row(store->database, row);) {
    gs_edition edition = {gs_column_number(row, 0), gs_column_number(row, 1)};
    if (!last || last->shard != edition.shard || last->until != edition.until)
      GS_PUSH(arena, &editions, edition);
    last = &editions.items[editions.count - 1];
    GS_PUSH(arena, &last->settings, (gs_setting){gs_column_text(arena, row, 2), gs_column_text(arena, row, 3)});
  }
  return editions;
}

const gs_settings *gs_settings_of_test(const gs_editions *editions, const gs_settings *current, uint64_t index) {
  uint64_t shards = strtoull(gs_setting_value(current, "shards"), NULL, 10);
  GS_EACH (edition, *editions)
    if (shards && edition->shard == index % shards + 1 && index < edition->until)
      return &edition->settings;
  return current;
}
