// Opens and locks a campaign's store, and checks its version and settings.
#include "jobs/campaign/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jobs/campaign/store/editions.h"

enum { APPLICATION_ID = 0x47524654 }; // "GRFT"

static const char SCHEMA[] =
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE passes (name TEXT PRIMARY KEY, patterns INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE shards (shard INTEGER PRIMARY KEY, done INTEGER NOT NULL, digest INTEGER NOT NULL);"
    "CREATE TABLE tallies (kind TEXT, name TEXT, shard INTEGER, count INTEGER NOT NULL, first_test INTEGER NOT NULL,"
    " PRIMARY KEY (kind, name, shard)) WITHOUT ROWID;"
    "CREATE TABLE repeats (shard INTEGER, signature TEXT, count INTEGER NOT NULL, bucket TEXT,"
    " PRIMARY KEY (shard, signature)) WITHOUT ROWID;"
    "CREATE TABLE plan (test INTEGER PRIMARY KEY, moves BLOB NOT NULL, lesson BLOB);"
    "CREATE TABLE guide (learnt INTEGER NOT NULL, search BLOB NOT NULL, counts BLOB NOT NULL);"
    "CREATE TABLE examples (category TEXT, number INTEGER, bucket TEXT NOT NULL, kind TEXT NOT NULL,"
    " passes TEXT NOT NULL, detail TEXT, wrong_side TEXT, manifest TEXT NOT NULL, test INTEGER NOT NULL,"
    " nodes INTEGER NOT NULL, PRIMARY KEY (category, number), UNIQUE (category, bucket)) WITHOUT ROWID;"
    "CREATE TABLE files (category TEXT, number INTEGER, path TEXT, data BLOB NOT NULL,"
    " PRIMARY KEY (category, number, path)) WITHOUT ROWID;";

// A store may lack these, which means the same as having them empty. A reader then makes them in memory.
static const char *const OPTIONAL_TABLES[][2] = {
    {"editions", "(shard INTEGER, until INTEGER, name TEXT, value TEXT NOT NULL, PRIMARY KEY (shard, until, name))"},
    {"findings", "(number INTEGER PRIMARY KEY, title TEXT, by_proof INTEGER, status INTEGER NOT NULL, remark TEXT)"},
    {"aliases", "(alias TEXT PRIMARY KEY, bucket TEXT NOT NULL)"},
};

static const char *const CATEGORIES[] = {GS_TALLY_FINDING, GS_TALLY_INVALID};

void gs_store_begin(gs_store *store) { gs_database_script(store->database, "BEGIN"); }

bool gs_store_commit(gs_store *store) {
  return gs_database_commit(store->database) && (!store->scratch || gs_store_write_folders(store));
}

gs_strings gs_split_lines(gs_arena *arena, const char *text) {
  gs_strings lines = {0};
  for (size_t size; *(text += strspn(text, "\n")); text += size) {
    size = strcspn(text, "\n");
    GS_PUSH(arena, &lines, gs_strndup(arena, text, size));
  }
  return lines;
}

uint64_t gs_store_count_paths(gs_arena *arena, gs_store *store) {
  const char *sql =
      "SELECT count(*), max(name) FROM (SELECT DISTINCT name FROM tallies WHERE kind = ? ORDER BY 1 LIMIT ?)";
  sqlite3_stmt *row = gs_query(store->database, sql, "ti", GS_TALLY_PATH, (uint64_t)GS_KEPT_PATHS);
  uint64_t count = 0;
  while (gs_next_row(store->database, row)) {
    count = gs_column_number(row, 0);
    // Hashes are spread evenly, so the range that the smallest fill tells how many there are.
    double range = ((double)strtoull(gs_column_text(arena, row, 1), NULL, 16) + 1) * 0x1p-64;
    if (count == GS_KEPT_PATHS)
      count = (uint64_t)fmin(fmax((GS_KEPT_PATHS - 1) / range, GS_KEPT_PATHS), 0x1p62);
  }
  return count;
}

// Settings

gs_settings gs_store_settings(gs_arena *arena, gs_store *store) {
  gs_settings settings = {0};
  sqlite3_stmt *row = gs_query(store->database, "SELECT name, value FROM settings ORDER BY name", "");
  while (gs_next_row(store->database, row))
    GS_PUSH(arena, &settings, (gs_setting){gs_column_text(arena, row, 0), gs_column_text(arena, row, 1)});
  return settings;
}

const char *gs_setting_value(const gs_settings *settings, const char *key) {
  GS_EACH (setting, *settings)
    if (gs_same(setting->key, key))
      return setting->value;
  return "";
}

// Opening

static const char *store_path(gs_arena *arena, const char *folder) {
  return gs_format(arena, "%s/campaign.sqlite", folder);
}

bool gs_is_campaign(gs_arena *arena, const char *folder) { return gs_file_exists(store_path(arena, folder)); }

static bool is_blank(gs_database *database) {
  return gs_only_number(database, gs_query(database, "SELECT count(*) FROM sqlite_schema", "")) == 0 &&
         !database->failed;
}

static bool check_version(gs_database *database) {
  uint64_t application = gs_only_number(database, gs_query(database, "PRAGMA application_id", ""));
  uint64_t version = gs_only_number(database, gs_query(database, "PRAGMA user_version", ""));
  if (database->failed)
    return false;
  if (application != APPLICATION_ID)
    return gs_error(database->diags, database->file, "this is not a campaign's store");
  if (version > GS_STORE_VERSION)
    return gs_error(database->diags, database->file,
                    "the store has version %" PRIu64 ", and this graftsmith reads up to %d: use a newer graftsmith",
                    version, GS_STORE_VERSION);
  return true;
}

static bool add_missing_tables(gs_arena *arena, const gs_store *store) {
  gs_database *database = store->database;
  for (size_t i = 0; i < GS_COUNT(OPTIONAL_TABLES); i++) {
    const char *name = OPTIONAL_TABLES[i][0];
    if (!gs_only_number(database, gs_query(database, "SELECT 1 FROM sqlite_schema WHERE name = ?", "t", name)))
      gs_database_script(database, gs_format(arena, "CREATE TABLE %s.%s %s WITHOUT ROWID",
                                             store->scratch ? "main" : "temp", name, OPTIONAL_TABLES[i][1]));
  }
  return !database->failed;
}

gs_store *gs_store_read(gs_arena *arena, const char *folder, gs_diags *diags) {
  gs_store *store = GS_NEW(arena, gs_store);
  store->folder = folder;
  bool exists = gs_is_campaign(arena, folder);
  if (exists && !(store->database = gs_database_open(arena, store_path(arena, folder), false, diags)))
    return NULL;
  if (!exists || is_blank(store->database)) {
    gs_error(diags, gs_file_span(diags->arena, folder), "there is no campaign here; `graftsmith run -o` starts one");
    return NULL;
  }
  return check_version(store->database) && add_missing_tables(arena, store) ? store : NULL;
}

static void close_descriptor(void *descriptor) { close(*(int *)descriptor); }
static void remove_scratch(void *folder) { gs_remove_folder(folder); }

// A POSIX lock ends with its process, however that ends, and no worker inherits it.
static bool lock_folder(gs_arena *arena, const char *folder, gs_diags *diags) {
  gs_span place = gs_file_span(diags->arena, folder);
  int *descriptor = GS_NEW(arena, int);
  *descriptor = open(gs_format(arena, "%s/.lock", folder), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (*descriptor < 0)
    return gs_error(diags, place, "cannot write to the folder: %s", strerror(errno));
  gs_arena_defer(arena, close_descriptor, descriptor);
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(*descriptor, F_SETLK, &lock) == 0)
    return true;
  if (errno != EACCES && errno != EAGAIN)
    return gs_error(diags, place, "cannot lock the folder: %s", strerror(errno));
  fcntl(*descriptor, F_GETLK, &lock);
  return gs_error(diags, place, "the folder is busy: process %ld is writing to this campaign", (long)lock.l_pid);
}

// Findings without a store are someone else's, or what is left of another campaign.
static bool check_folder_is_free(gs_arena *arena, const char *folder, gs_diags *diags) {
  for (size_t i = 0; i < GS_COUNT(CATEGORIES); i++)
    if (gs_is_folder(gs_format(arena, "%s/%s", folder, gs_category_folder(CATEGORIES[i]))))
      return gs_error(diags, gs_file_span(diags->arena, folder),
                      "there is a folder '%s' here but no store; choose another folder",
                      gs_category_folder(CATEGORIES[i]));
  return true;
}

static void create_tables(gs_arena *arena, gs_store *store) {
  gs_database_script(store->database, gs_format(arena, "PRAGMA application_id = %d; PRAGMA user_version = %d; %s",
                                                APPLICATION_ID, GS_STORE_VERSION, SCHEMA));
}

static bool holds_nothing(gs_database *database) {
  const char *sql = "SELECT NOT EXISTS (SELECT * FROM shards WHERE done > 0) AND NOT EXISTS (SELECT * FROM examples)";
  return gs_only_number(database, gs_query(database, sql, ""));
}

static bool settle(gs_arena *arena, gs_store *store, const gs_settings *settings, gs_diags *diags) {
  gs_database *database = store->database;
  bool blank = is_blank(database);
  if (blank ? !check_folder_is_free(arena, store->folder, diags) : !check_version(database))
    return false;
  gs_database_script(database,
                     "CREATE TEMP TABLE unwritten (category TEXT, number INTEGER, UNIQUE (category, number))");
  gs_store_begin(store);
  if (blank)
    create_tables(arena, store);
  add_missing_tables(arena, store);
  if (holds_nothing(database)) {
    // A run that failed before its first test must not stand in the way of the corrected command.
    gs_database_script(database, "DELETE FROM shards");
    gs_store_take_settings(arena, store, settings);
  } else if (!gs_store_check_settings(arena, store, settings, "this command", true) && !database->failed) {
    gs_note(diags, GS_NOWHERE, "that would be another campaign: restore the options, or use a new folder");
    database->failed = true;
  }
  gs_database_script(database, "INSERT INTO unwritten SELECT category, number FROM examples");
  return gs_store_commit(store);
}

gs_store *gs_store_join(gs_arena *arena, const char *folder, const gs_settings *settings, gs_diags *diags) {
  gs_store *store = GS_NEW(arena, gs_store);
  char *scratch = gs_format(arena, "%s/.graftsmith-scratch", folder);
  *store = (gs_store){.folder = folder, .scratch = scratch};
  if (!gs_make_folder(arena, folder, diags) || !lock_folder(arena, folder, diags) ||
      (!gs_is_campaign(arena, folder) && !check_folder_is_free(arena, folder, diags)))
    return NULL;
  store->database = gs_database_open(arena, store_path(arena, folder), true, diags);
  if (!store->database || !settle(arena, store, settings, diags))
    return NULL;
  gs_remove_folder(scratch);
  gs_arena_defer(arena, remove_scratch, scratch);
  return store;
}

gs_store *gs_store_write(gs_arena *arena, const char *folder, const gs_settings *settings, gs_diags *diags) {
  gs_store *store = gs_store_join(arena, folder, settings, diags);
  if (!store)
    return NULL;
  gs_store_begin(store);
  gs_settings stored = gs_store_settings(arena, store);
  gs_store_take_settings(arena, store, settings);
  if (!gs_store_commit(store))
    return NULL;
  gs_strings changed = gs_differing_settings(arena, &stored, settings);
  GS_EACH (key, changed)
    gs_note(diags, GS_NOWHERE, "the campaign goes on with %s '%s' in place of '%s'", *key,
            gs_setting_value(settings, *key), gs_setting_value(&stored, *key));
  return store;
}
