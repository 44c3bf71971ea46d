// Prepared statements and sticky errors on top of SQLite.
#include "jobs/campaign/store/database.h"

#include <string.h>

// Readers and the writer each hold the file for milliseconds; this only has to outlast a slow disk.
enum { BUSY_MILLISECONDS = 60000 };

static void check(gs_database *database, int status) {
  if (status == SQLITE_OK || database->failed)
    return;
  database->failed = true;
  int cause = status == SQLITE_IOERR || status == SQLITE_CANTOPEN ? sqlite3_system_errno(database->connection) : 0;
  gs_error(database->diags, database->file, "cannot use the store: %s%s%s", sqlite3_errmsg(database->connection),
           cause ? ": " : "", cause ? strerror(cause) : "");
}

static void close_database(void *object) {
  gs_database *database = object;
  GS_EACH (entry, database->statements.entries)
    sqlite3_finalize(entry->value);
  sqlite3_close(database->connection);
}

gs_database *gs_database_open(gs_arena *arena, const char *path, bool create, gs_diags *diags) {
  gs_database *database = GS_NEW(arena, gs_database);
  *database = (gs_database){.statements = {.arena = arena}, .file = gs_file_span(diags->arena, path), .diags = diags};
  gs_arena_defer(arena, close_database, database);
  // SQLite reads a name that starts with "file:" as a URI.
  const char *plain_path = path[0] == '/' ? path : gs_format(arena, "./%s", path);
  // Even a reader asks to write, so that it can roll back what a killed writer left half done.
  int flags = SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0);
  check(database, sqlite3_open_v2(plain_path, &database->connection, flags, NULL));
  if (database->failed)
    return NULL;
  sqlite3_busy_timeout(database->connection, BUSY_MILLISECONDS);
  gs_database_script(database, "PRAGMA synchronous = FULL; PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY");
  return database->failed ? NULL : database;
}

void gs_database_script(gs_database *database, const char *sql) {
  if (!database->failed)
    check(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

bool gs_database_commit(gs_database *database) {
  GS_EACH (entry, database->statements.entries)
    sqlite3_reset(entry->value);
  gs_database_script(database, "COMMIT");
  if (database->failed)
    sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
  return !database->failed;
}

static sqlite3_stmt *prepare(gs_database *database, const char *sql) {
  if (database->failed)
    return NULL;
  sqlite3_stmt *statement = gs_map_get(&database->statements, sql);
  if (statement) {
    sqlite3_reset(statement);
    return statement;
  }
  check(database, sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL));
  if (statement)
    gs_map_set(&database->statements, sql, statement);
  return statement;
}

static int bind_bytes(sqlite3_stmt *statement, int position, gs_bytes bytes) {
  return sqlite3_bind_blob64(statement, position, bytes.size ? bytes.data : "", bytes.size, SQLITE_TRANSIENT);
}

sqlite3_stmt *gs_query(gs_database *database, const char *sql, const char *types, ...) {
  sqlite3_stmt *statement = prepare(database, sql);
  va_list arguments;
  va_start(arguments, types);
  for (int i = 0; statement && types[i]; i++) {
    if (types[i] == 'i')
      check(database, sqlite3_bind_int64(statement, i + 1, (int64_t)va_arg(arguments, uint64_t)));
    else if (types[i] == 't')
      check(database, sqlite3_bind_text(statement, i + 1, va_arg(arguments, const char *), -1, SQLITE_TRANSIENT));
    else
      check(database, bind_bytes(statement, i + 1, va_arg(arguments, gs_bytes)));
  }
  va_end(arguments);
  return statement;
}

bool gs_next_row(gs_database *database, sqlite3_stmt *query) {
  if (database->failed)
    return false;
  int status = sqlite3_step(query);
  if (status != SQLITE_ROW && status != SQLITE_DONE)
    check(database, status);
  return status == SQLITE_ROW;
}

uint64_t gs_only_number(gs_database *database, sqlite3_stmt *query) {
  uint64_t number = gs_next_row(database, query) ? gs_column_number(query, 0) : 0;
  sqlite3_reset(query);
  return number;
}

void gs_copy_rows(gs_database *from, sqlite3_stmt *query, gs_database *to, const char *insert) {
  while (gs_next_row(from, query)) {
    sqlite3_stmt *statement = prepare(to, insert);
    for (int i = 0; statement && i < sqlite3_column_count(query); i++)
      check(to, sqlite3_bind_value(statement, i + 1, sqlite3_column_value(query, i)));
    gs_next_row(to, statement);
  }
}

uint64_t gs_column_number(sqlite3_stmt *query, int column) { return (uint64_t)sqlite3_column_int64(query, column); }

gs_bytes gs_column_bytes(gs_arena *arena, sqlite3_stmt *query, int column) {
  const void *stored = sqlite3_column_blob(query, column);
  if (!stored && query && sqlite3_errcode(sqlite3_db_handle(query)) == SQLITE_NOMEM)
    gs_arena_fail(arena);
  size_t size = stored ? (size_t)sqlite3_column_bytes(query, column) : 0;
  char *data = gs_alloc(arena, size + 1, 1);
  if (size)
    memcpy(data, stored, size);
  return (gs_bytes){data, size};
}

const char *gs_column_text(gs_arena *arena, sqlite3_stmt *query, int column) {
  return gs_column_bytes(arena, query, column).data;
}
