// A thin layer over SQLite for the store. The first failure becomes a diagnostic and every later call does nothing,
// so a caller runs a whole transaction and looks only at the result of gs_database_commit.
#pragma once

#include <sqlite3.h>

#include "base/map.h"
#include "ir/tensor.h"

typedef struct gs_database {
  sqlite3 *connection;
  gs_map statements; // prepared, by their text
  gs_span file;
  gs_diags *diags;
  bool failed;
} gs_database;

// It is closed with the arena, which rolls back an open transaction. NULL on failure.
gs_database *gs_database_open(gs_arena *arena, const char *path, bool create, gs_diags *diags);
// Runs statements that have no parameters.
void gs_database_script(gs_database *database, const char *sql);
// Ends the transaction. False if anything has failed, and then nothing of the transaction is kept.
bool gs_database_commit(gs_database *database);

// `sql` must outlive the database. `types` has a letter for each parameter: i for uint64_t, t for a string or NULL,
// b for gs_bytes.
sqlite3_stmt *gs_query(gs_database *database, const char *sql, const char *types, ...);
// Moves to the query's next row. False after the last, and on failure.
bool gs_next_row(gs_database *database, sqlite3_stmt *query);
#define GS_EXECUTE(database, ...) ((void)gs_next_row(database, gs_query(database, __VA_ARGS__)))
// The first column of the query's first row; 0 if there is none.
uint64_t gs_only_number(gs_database *database, sqlite3_stmt *query);
// Runs `insert` in `to` once for each row of the query, with the row's columns as parameters.
void gs_copy_rows(gs_database *from, sqlite3_stmt *query, gs_database *to, const char *insert);

uint64_t gs_column_number(sqlite3_stmt *query, int column);
gs_bytes gs_column_bytes(gs_arena *arena, sqlite3_stmt *query, int column);
const char *gs_column_text(gs_arena *arena, sqlite3_stmt *query, int column); // "" for NULL
