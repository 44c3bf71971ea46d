// The store's examples and their folders. A folder is written after the transaction that lists it, so the store never
// has to tell a folder that a dead writer left from one that the user made.
#include <inttypes.h>
#include <sys/stat.h>

#include "base/output.h"
#include "jobs/campaign/store/store.h"

const char *gs_status_name(gs_finding_status status) {
  static const char *const names[] = {"failing", "undecided", "fixed", "not replayed"};
  return names[status];
}

const char *gs_category_folder(const char *category) {
  return gs_same(category, GS_TALLY_FINDING) ? "findings" : "invalid";
}

const char *gs_example_folder(gs_arena *arena, const gs_example *example) {
  return gs_format(arena, "%s/%" PRIu64, gs_category_folder(example->category), example->number);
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

// Reading

gs_examples gs_store_examples(gs_arena *arena, gs_store *store, const char *category) {
  gs_examples examples = {0};
  sqlite3_stmt *row = gs_query(
      store->database,
      "SELECT examples.number, bucket, examples.kind, passes, detail, wrong_side, manifest, test, nodes, sum(count),"
      " min(first_test), title, by_proof, status, remark,"
      " (SELECT group_concat(alias, char(10)) FROM aliases WHERE aliases.bucket = examples.bucket) FROM examples"
      " LEFT JOIN tallies ON tallies.kind = category AND name = bucket"
      " LEFT JOIN findings ON category = ?2 AND findings.number = examples.number"
      " WHERE category = ?1 GROUP BY 1 ORDER BY 1",
      "tt", category, GS_TALLY_FINDING);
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
                .title = gs_column_text(arena, row, 11),
                .by_proof = gs_column_number(row, 12),
                .status = (gs_finding_status)(gs_column_number(row, 13) % (GS_NOT_REPLAYED + 1)),
                .remark = gs_column_text(arena, row, 14),
                .aliases = gs_split_lines(arena, gs_column_text(arena, row, 15)),
            });
  return examples;
}

void gs_store_load_files(gs_arena *arena, gs_store *store, gs_example *example, bool with_inputs) {
  const char *sql = "SELECT path, data FROM files WHERE category = ? AND number = ?"
                    " AND (? OR path NOT GLOB 'test_data_set_*' OR length(data) <= 1024)";
  sqlite3_stmt *row = gs_query(store->database, sql, "tii", example->category, example->number, (uint64_t)with_inputs);
  while (gs_next_row(store->database, row))
    GS_PUSH(arena, &example->files, (gs_kept_file){gs_column_text(arena, row, 0), gs_column_bytes(arena, row, 1)});
}

const char *gs_store_bucket(gs_arena *arena, gs_store *store, const char *key) {
  sqlite3_stmt *row = gs_query(store->database, "SELECT bucket FROM aliases WHERE alias = ?", "t", key);
  while (gs_next_row(store->database, row))
    key = gs_column_text(arena, row, 0);
  return key;
}

// Writing

static uint64_t number_of_bucket(gs_database *database, const char *category, const char *bucket) {
  const char *sql = "SELECT number FROM examples WHERE category = ? AND bucket = ?";
  return gs_only_number(database, gs_query(database, sql, "tt", category, bucket));
}

// Ties go to the earlier test, so that the order of offers does not matter.
static bool is_better(gs_database *database, const gs_example *example) {
  const char *sql = "SELECT (?3, ?4, ?5) < (coalesce(status, 0), nodes, test) OR (?5 = test AND ?3 NOT IN (status, ?7))"
                    " FROM examples LEFT JOIN findings ON category = ?6 AND findings.number = examples.number"
                    " WHERE category = ?1 AND examples.number = ?2";
  return gs_only_number(database, gs_query(database, sql, "tiiiiti", example->category, example->number,
                                           (uint64_t)example->status, example->nodes, example->test, GS_TALLY_FINDING,
                                           (uint64_t)GS_NOT_REPLAYED));
}

// The numbers of folders that the user has made are left out.
static uint64_t free_number(gs_arena *arena, const gs_store *store, const char *category) {
  const char *sql = "SELECT max(number) FROM examples WHERE category = ?";
  gs_example next = {category,
                     .number = gs_only_number(store->database, gs_query(store->database, sql, "t", category))};
  struct stat status;
  do
    next.number++;
  while (lstat(example_path(arena, store, &next), &status) == 0);
  return next.number;
}

static void add_aliases(gs_database *database, const gs_example *finding) {
  GS_EACH (alias, finding->aliases)
    if (!number_of_bucket(database, GS_TALLY_FINDING, *alias))
      GS_EXECUTE(database, "INSERT OR IGNORE INTO aliases VALUES (?, ?)", "tt", *alias, finding->bucket);
}

void gs_store_update_finding(gs_store *store, const gs_example *finding) {
  GS_EXECUTE(store->database, "REPLACE INTO findings VALUES (?, nullif(?, ''), ?, ?, nullif(?, ''))", "itiit",
             finding->number, finding->title, (uint64_t)finding->by_proof, (uint64_t)finding->status, finding->remark);
  add_aliases(store->database, finding);
}

static void want_folder(gs_store *store, const gs_example *example) {
  GS_EXECUTE(store->database, "INSERT OR IGNORE INTO unwritten VALUES (?, ?)", "ti", example->category,
             example->number);
}

void gs_store_offer(gs_arena *arena, gs_store *store, const gs_example *example) {
  gs_database *database = store->database;
  gs_example kept = *example;
  kept.number = number_of_bucket(database, kept.category, kept.bucket);
  if (kept.number && gs_same(kept.category, GS_TALLY_FINDING)) {
    const char *sql = "UPDATE findings SET by_proof = by_proof AND ? WHERE number = ? RETURNING by_proof";
    kept.by_proof = gs_only_number(database, gs_query(database, sql, "ii", (uint64_t)kept.by_proof, kept.number));
  }
  if (!kept.files.count || (kept.number && !is_better(database, &kept)))
    return;
  kept.number = kept.number ? kept.number : free_number(arena, store, kept.category);
  database->failed = database->failed || !gs_check_kept_files(&kept.files, database->diags);
  GS_EXECUTE(database, "REPLACE INTO examples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", "tittttttii", kept.category,
             kept.number, kept.bucket, kept.kind, gs_join(arena, &kept.passes, "\n"), kept.detail, kept.wrong_side,
             kept.manifest, kept.test, kept.nodes);
  if (gs_same(kept.category, GS_TALLY_FINDING))
    gs_store_update_finding(store, &kept);
  GS_EXECUTE(database, "DELETE FROM files WHERE category = ? AND number = ?", "ti", kept.category, kept.number);
  GS_EACH (file, kept.files)
    GS_EXECUTE(database, "INSERT INTO files VALUES (?, ?, ?, ?)", "titb", kept.category, kept.number, file->path,
               file->bytes);
  want_folder(store, &kept);
}

static bool write_draft(void *files, const char *draft, gs_diags *diags) {
  gs_arena *scratch = gs_arena_new(diags->arena);
  bool written = gs_write_kept_files(scratch, files, draft, diags);
  gs_arena_free(scratch);
  return written;
}

bool gs_store_write_folders(gs_store *store) {
  gs_database *database = store->database;
  gs_arena *arena = gs_arena_new(database->statements.arena);
  const char *sql = "DELETE FROM unwritten WHERE rowid = (SELECT min(rowid) FROM unwritten) RETURNING *";
  for (sqlite3_stmt *row; gs_next_row(database, row = gs_query(database, sql, "")); gs_arena_reset(arena)) {
    gs_example example = {gs_column_text(arena, row, 0), .number = gs_column_number(row, 1)};
    gs_next_row(database, row);
    gs_store_load_files(arena, store, &example, true);
    const gs_file_set set = {example_path(arena, store, &example), "example", .write_around = true};
    database->failed = database->failed || !gs_write_set(arena, &set, write_draft, &example.files, database->diags);
  }
  gs_arena_free(arena);
  return !database->failed;
}
