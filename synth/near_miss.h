// Patterns that differ from a given one in one thing, sometimes two (docs/reference/near-misses.md).
#pragma once

#include "symexec/instance.h"

typedef struct gs_near_miss {
  // Grafted like any pattern; it may have no valid instance, and then another is drawn. Its first output replaces the
  // seed's tensor, and the rest become graph outputs.
  const gs_pattern *pattern;
  const char *description; // "kind: what was changed"
  bool breaks_rewrite;     // run it with `rewrite`, and demand that `rewrite_holds` is false
} gs_near_miss;

// Draws one for a model of that opset. `library` supplies second patterns. False when the kind drawn does not apply.
// Where `rules` are a target's declarations, there are further kinds for the forms that only it has.
// The first change is of that `kind`; with NULL, of any.
bool gs_draw_near_miss(gs_arena *arena, gs_random *random, const gs_rulebook *rules, const gs_patterns *library,
                       const gs_pattern *pattern, int64_t opset, const char *kind, gs_near_miss *miss);
// The name of a kind of change that `rules` allow, and its weight in the draw. NULL after the last.
const char *gs_near_miss_kind(const gs_rulebook *rules, size_t index, double *weight);
