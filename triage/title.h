// The words of a finding: the pass, the effect, and the condition, as a maintainer would put them.
#pragma once

#include "triage/triage.h"

// "FuseReluClip gives wrong values when Relu feeds Clip's max". A finding that is not reduced has no condition.
const char *gs_title(gs_arena *arena, const gs_finding *finding);

// What names the parts of one graph.
typedef struct gs_namer {
  gs_arena *arena;
  const gs_target *target;
  const gs_graph *graph;
} gs_namer;

// "Clip's max", "Div's second input".
const char *gs_name_input(const gs_namer *namer, const gs_node *node, size_t position);
// The same for the first node that reads the tensor.
const char *gs_name_use(const gs_namer *namer, const char *tensor);
// "Relu feeds Clip's max", "a constant feeds Sub's first input".
const char *gs_say_feeds(const gs_namer *namer, const gs_node *node, size_t position);
// Where the node stands among its neighbours.
const char *gs_say_place(const gs_namer *namer, const gs_node *node);
// How a graph of a few nodes is wired; NULL for a larger one.
const char *gs_say_wiring(const gs_namer *namer);
