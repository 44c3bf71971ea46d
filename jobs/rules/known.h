// The disagreements between the built-in rules and a target that have been looked into (docs/reference/rules.md).
#pragma once

#include "base/diag.h"

// The newest version of the file's format that this build reads.
#define GS_RULINGS_VERSION 1

typedef struct gs_ruling {
  gs_strings ops;
  int64_t first, last; // opsets
  const char *kind;
  bool only_empty;   // it holds only of nodes that have an empty input
  const char *cause; // "*" is any, and needs `only_empty`
  const char *side;  // that the specification supports: "rule", "target" or "neither"
  const char *why;
} gs_ruling;

typedef GS_VEC(gs_ruling) gs_rulings;

// Appends the rows of a file.
bool gs_read_rulings(gs_arena *arena, const gs_source *source, gs_rulings *list, gs_diags *diags);
// Appends those of targets/NAME/disagreements.tsv, if it is built in.
bool gs_builtin_rulings(gs_arena *arena, const char *target, gs_rulings *list, gs_diags *diags);
// The first row that covers the disagreement, or NULL.
const gs_ruling *gs_find_ruling(const gs_rulings *list, const char *op, int64_t version, const char *kind,
                                const char *cause, bool empty);
