// The disagreements between the built-in rules and a target that have been looked into (docs/rules.md).
#pragma once

#include "ir/diag.h"

// The newest version of the file's format that this build reads.
#define GS_KNOWN_VERSION 1

typedef struct gs_known {
  gs_strings ops;
  int64_t first, last; // opsets
  const char *kind;
  bool only_empty;   // it holds only of nodes that have an empty input
  const char *cause; // "*" is any, and needs `only_empty`
  const char *side;  // that the specification supports: "rule", "target" or "neither"
  const char *why;
} gs_known;

typedef GS_VEC(gs_known) gs_known_list;

// Appends the rows of a file.
bool gs_read_known(gs_arena *arena, const gs_source *source, gs_known_list *list, gs_diags *diags);
// Appends those of targets/NAME/disagreements.tsv, if it is built in.
bool gs_builtin_known(gs_arena *arena, const char *target, gs_known_list *list, gs_diags *diags);
// The first row that covers the disagreement, or NULL.
const gs_known *gs_find_known(const gs_known_list *list, const char *op, int64_t version, const char *kind,
                              const char *cause, bool empty);
