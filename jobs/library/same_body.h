// Whether two patterns have the same nodes, wired in the same way.
#pragma once

#include "base/map.h"
#include "ir/unit.h"

typedef struct gs_attr_pair {
  const gs_attr *a, *b;
} gs_attr_pair;

typedef struct gs_body_match {
  gs_map a_to_b, b_to_a;      // tensor names
  GS_VEC(gs_attr_pair) attrs; // of matching nodes; their values are for the caller to compare
} gs_body_match;

// Inputs match inputs, `const` if theirs is. Patterns with local functions or initializers never match.
bool gs_same_body(gs_arena *arena, const gs_pattern *a, const gs_pattern *b, gs_body_match *match);
