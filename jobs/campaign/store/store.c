// Opens and locks a campaign's store, checks its version and settings, and keeps its examples and their folders equal.
#include "jobs/campaign/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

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

static const char *const CATEGORIES[] = {GS_TALLY_FINDING, GS_TALLY_INVALID};

void gs_store_begin(gs_store *store) { gs_database_script(store->database, "BEGIN"); }
bool gs_store_commit(gs_store *store) { return gs_database_commit(store->database); }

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

bool gs_store_check_settings(gs_arena *arena, gs_store *store, const gs_settings *settings, const char *whose) {
  gs_diags *diags = store->database->diags;
  gs_settings stored = gs_store_settings(arena, store);
  gs_strings keys = {0};
  GS_EACH (setting, stored)
    GS_PUSH(arena, &keys, setting->key);
  GS_EACH (setting, *settings)
    if (!gs_contains(&keys, setting->key))
      GS_PUSH(arena, &keys, setting->key);
  bool same = !store->database->failed;
  GS_EACH (key, keys) {
    const char *here = gs_setting_value(&stored, *key), *there = gs_setting_value(settings, *key);
    if (!gs_same(here, there) && !store->database->failed)
      same = gs_error(diags, gs_file_span(diags->arena, store->folder), "this campaign has %s '%s', but %s has '%s'",
                      *key, here, whose, there);
  }
  return same;
}

// Examples

static const char *category_folder(const char *category) {
  return gs_same(category, GS_TALLY_FINDING) ? "findings" : "invalid";
}

const char *gs_example_folder(gs_arena *arena, const gs_example *example) {
  return gs_format(arena, "%s/%" PRIu64, category_folder(example->category), example->number);
}

static const char *example_path(gs_arena *arena, const gs_store *store, const gs_example *example) {
  return gs_format(arena, "%s/%s", store->folder, gs_example_folder(arena, example));
}

gs_bytes gs_example_file(const gs_example *example, const char *path) {
  GS_EACH (file, example->files)
    if (gs_same(file->path, path))
      return file->bytes;
  return (gs_bytes){"", 0};
}

gs_examples gs_store_examples(gs_arena *arena, gs_store *store, const char *category) {
  gs_examples examples = {0};
  sqlite3_stmt *row =
      gs_query(store->database,
               "SELECT number, bucket, examples.kind, passes, detail, wrong_side, manifest, test, nodes, sum(count),"
               " min(first_test) FROM examples LEFT JOIN tallies ON tallies.kind = category AND name = bucket"
               " WHERE category = ? GROUP BY number ORDER BY number",
               "t", category);
  while (gs_next_row(store->database, row))
    GS_PUSH(arena, &examples,
            (gs_example){
                .category = category,
                .number = gs_column_number(row, 0),
                .bucket = gs_column_text(arena, row, 1),
                .kind = gs_column_text(arena, row, 2),
                .passes = gs_split_lines(arena, gs_column_text(arena, row, 3)),
                .detail = gs_column_text(arena, row, 4),
                .wrong_side = gs_column_text(arena, row, 5),
                .manifest = gs_column_text(arena, row, 6),
                .test = gs_column_number(row, 7),
                .nodes = gs_column_number(row, 8),
                .count = gs_column_number(row, 9),
                .first_test = gs_column_number(row, 10),
            });
  return examples;
}

void gs_store_load_files(gs_arena *arena, gs_store *store, gs_example *example, const char *path) {
  const char *sql = "SELECT path, data FROM files WHERE category = ? AND number = ? AND path = coalesce(?, path)";
  sqlite3_stmt *row = gs_query(store->database, sql, "tit", example->category, example->number, path);
  while (gs_next_row(store->database, row))
    GS_PUSH(arena, &example->files, (gs_kept_file){gs_column_text(arena, row, 0), gs_column_bytes(arena, row, 1)});
}

static void publish(gs_arena *arena, gs_store *store, const gs_example *example) {
  gs_database *database = store->database;
  const char *staging = gs_format(arena, "%s/staging", store->scratch);
  if (!database->failed)
    database->failed =
        !gs_publish_folder(arena, &example->files, staging, example_path(arena, store, example), database->diags);
}

// The number that the example would be kept under; 0 if the bucket has a better one. Ties go to the earlier test, so
// that the order of offers does not matter.
static uint64_t number_for(gs_database *database, const gs_example *example) {
  sqlite3_stmt *row = gs_query(database,
                               "SELECT coalesce((SELECT iif((?3, ?4) < (nodes, test), number, 0) FROM examples"
                               " WHERE category = ?1 AND bucket = ?2), count(*) + 1) FROM examples WHERE category = ?1",
                               "ttii", example->category, example->bucket, example->nodes, example->test);
  return gs_only_number(database, row);
}

void gs_store_offer(gs_arena *arena, gs_store *store, const gs_example *example) {
  gs_database *database = store->database;
  gs_example kept = *example;
  kept.number = number_for(database, example);
  if (!kept.number)
    return;
  publish(arena, store, &kept);
  GS_EXECUTE(database, "REPLACE INTO examples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", "tittttttii", kept.category,
             kept.number, kept.bucket, kept.kind, gs_join(arena, &kept.passes, "\n"), kept.detail, kept.wrong_side,
             kept.manifest, kept.test, kept.nodes);
  GS_EXECUTE(database, "DELETE FROM files WHERE category = ? AND number = ?", "ti", kept.category, kept.number);
  GS_EACH (file, kept.files)
    GS_EXECUTE(database, "INSERT INTO files VALUES (?, ?, ?, ?)", "titb", kept.category, kept.number, file->path,
               file->bytes);
}

// Only the model is compared, so that a user's notes in a finding's folder survive a resume.
static bool folder_is_current(gs_arena *arena, const gs_store *store, const gs_example *example) {
  const char *folder = example_path(arena, store, example);
  GS_EACH (file, example->files)
    if (!gs_file_exists(gs_format(arena, "%s/%s", folder, file->path)))
      return false;
  gs_bytes stored = gs_example_file(example, "model.onnx");
  const gs_source *model = gs_read_file(arena, gs_format(arena, "%s/model.onnx", folder), stored.size, NULL);
  return model && model->size == stored.size && memcmp(model->text, stored.data, stored.size) == 0;
}

// A writer that died between publishing and committing left folders that are ahead of the store.
static void restore_folders(gs_arena *arena, gs_store *store, const char *category) {
  gs_examples examples = gs_store_examples(arena, store, category);
  gs_arena *scratch = gs_arena_new(arena);
  GS_EACH (example, examples) {
    gs_store_load_files(scratch, store, example, NULL);
    if (!folder_is_current(scratch, store, example))
      publish(scratch, store, example);
    gs_arena_reset(scratch);
  }
  gs_arena_free(scratch);
  gs_example stray = {.category = category, .number = examples.count + 1};
  for (; !store->database->failed && gs_is_folder(example_path(arena, store, &stray)); stray.number++)
    gs_remove_folder(example_path(arena, store, &stray));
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
  return check_version(store->database) ? store : NULL;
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

// A campaign replaces and removes what is in these subfolders, so it must not adopt someone else's.
static bool check_folder_is_free(gs_arena *arena, const char *folder, gs_diags *diags) {
  for (size_t i = 0; i < GS_COUNT(CATEGORIES); i++)
    if (gs_is_folder(gs_format(arena, "%s/%s", folder, category_folder(CATEGORIES[i]))))
      return gs_error(diags, gs_file_span(diags->arena, folder),
                      "there is a folder '%s' here but no store; choose another folder",
                      category_folder(CATEGORIES[i]));
  return true;
}

static void write_settings(gs_store *store, const gs_settings *settings) {
  GS_EACH (setting, *settings)
    GS_EXECUTE(store->database, "INSERT INTO settings VALUES (?, ?)", "tt", setting->key, setting->value);
}

static bool create_tables(gs_arena *arena, gs_store *store, const gs_settings *settings) {
  gs_store_begin(store);
  gs_database_script(store->database, gs_format(arena, "PRAGMA application_id = %d; PRAGMA user_version = %d; %s",
                                                APPLICATION_ID, GS_STORE_VERSION, SCHEMA));
  write_settings(store, settings);
  return gs_store_commit(store);
}

static bool holds_nothing(gs_database *database) {
  const char *sql = "SELECT NOT EXISTS (SELECT * FROM shards WHERE done > 0) AND NOT EXISTS (SELECT * FROM examples)";
  return gs_only_number(database, gs_query(database, sql, ""));
}

// A run that failed before its first test must not stand in the way of the corrected command.
static bool start_afresh(gs_store *store, const gs_settings *settings) {
  gs_store_begin(store);
  gs_database_script(
      store->database,
      "DELETE FROM settings; DELETE FROM passes; DELETE FROM shards; DELETE FROM plan; DELETE FROM guide");
  write_settings(store, settings);
  return gs_store_commit(store);
}

static bool open_for_writing(gs_arena *arena, gs_store *store, const gs_settings *settings, gs_diags *diags) {
  if (!gs_make_folder(arena, store->folder, diags) || !lock_folder(arena, store->folder, diags))
    return false;
  if (!gs_is_campaign(arena, store->folder) && !check_folder_is_free(arena, store->folder, diags))
    return false;
  store->database = gs_database_open(arena, store_path(arena, store->folder), true, diags);
  if (!store->database)
    return false;
  if (is_blank(store->database))
    return check_folder_is_free(arena, store->folder, diags) && create_tables(arena, store, settings);
  if (!check_version(store->database))
    return false;
  if (holds_nothing(store->database))
    return start_afresh(store, settings);
  if (gs_store_check_settings(arena, store, settings, "this command"))
    return true;
  if (!store->database->failed)
    gs_note(diags, GS_NOWHERE,
            "results of different settings are never mixed: restore the settings, or use a new folder");
  return false;
}

gs_store *gs_store_write(gs_arena *arena, const char *folder, const gs_settings *settings, gs_diags *diags) {
  gs_store *store = GS_NEW(arena, gs_store);
  char *scratch = gs_format(arena, "%s/.graftsmith-scratch", folder);
  *store = (gs_store){.folder = folder, .scratch = scratch};
  if (!open_for_writing(arena, store, settings, diags))
    return NULL;
  gs_remove_folder(scratch);
  gs_arena_defer(arena, remove_scratch, scratch);
  gs_store_begin(store);
  for (size_t i = 0; i < GS_COUNT(CATEGORIES); i++)
    restore_folders(arena, store, CATEGORIES[i]);
  return gs_store_commit(store) ? store : NULL;
}
