// The branches of compiled code, as gcov and lcov list them.
#pragma once

#include "base/map.h"
#include "worker/worker.h"

// Every branch that has been listed so far. Start with `{.files.arena = arena, .sources = ...}`.
typedef struct gs_branch_table {
  gs_map files;
  gs_strings sources; // the absolute paths of the files and folders that count; none for all but the system's
} gs_branch_table;

// Each adds a listing to the table, and is false when the text is not one. A branch is named by its line and its place
// among that line's, so the copies of a template or an inline function count as one. Exceptions' edges are left out.
bool gs_read_gcov(gs_arena *arena, gs_branch_table *table, const char *json); // of `gcov --json-format`, one a line
bool gs_read_lcov(gs_arena *arena, gs_branch_table *table, const char *tracefile);
// Appends what has been added since the last call.
void gs_take_news(gs_arena *arena, gs_branch_table *table, gs_covered_files *files);
