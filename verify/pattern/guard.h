// The condition that a wrong rewrite lacks (docs/reference/rewrites.md).
#pragma once

#include "verify/verify.h"

typedef struct gs_missing_guard {
  const gs_pattern *pattern; // the rewrite in general, with the guard as its last `when`; NULL if none was found
  const char *when;          // the guard alone, in the names of that pattern
} gs_missing_guard;

// For one wrong rewrite: two small models that differ, whose inputs pair by name and outputs by position. They
// are made a pattern first, whose dtypes, sizes, constants and attributes are free. Print it with gs_print_pattern.
// It gives up after about half a second of counted work, and depends on the arguments alone.
gs_missing_guard gs_guard_of_pair(gs_arena *arena, const gs_verifier *verifier, const gs_model *before,
                                  const gs_model *after);
