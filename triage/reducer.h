// The state that the reducer's steps share. A step edits a copy of the test, which is kept if it is proved valid and
// still fails in the same way.
#pragma once

#include "triage/oracle.h"
#include "triage/surgery.h"

// What a blamed pass may overlook, from the most telling to the least.
typedef enum gs_condition_kind {
  GS_GIVEN_NODE,
  GS_GIVEN_DTYPE,
  GS_GIVEN_ORDER,
  GS_GIVEN_ATTRIBUTE,
  GS_GIVEN_INPUT,
  GS_GIVEN_SHAPE,
  GS_CONDITION_KINDS,
} gs_condition_kind;

typedef struct gs_reducer {
  gs_arena *arena;
  const gs_bench *bench;
  gs_finding *finding;  // with the smallest test so far
  gs_validity validity; // of that test; no step may lower it
  gs_arena *scratch;    // of the step in progress
  gs_test *candidate;
  gs_recording recording;
  bool recorded;
  size_t budget; // of steps that are run
  // The last round keeps no step. It collects those after which the blamed pass still fires, and is right.
  bool probing;
  gs_condition_kind taken_kind;
  const char *taken; // what the step in progress takes away, or NULL
  gs_strings conditions[GS_CONDITION_KINDS];
} gs_reducer;

// Starts a step, and returns the copy to edit. Allocate what it needs in `reducer->scratch`.
gs_test *gs_begin_step(gs_reducer *reducer);
// Says what the step in progress takes away.
void gs_step_takes(gs_reducer *reducer, gs_condition_kind kind, const char *format, ...) GS_PRINTF(3, 4);
// Each ends the step, and says whether the copy was kept.
// For a step that only removes: the failure may give way to a plainer one, such as an error to the wrong shape behind
// it.
bool gs_try_removal(gs_reducer *reducer);
// For a step that changes only sizes.
bool gs_try_resize(gs_reducer *reducer);
// For a step that changes what the model computes.
bool gs_try_change(gs_reducer *reducer);

const gs_graph *gs_current_graph(const gs_reducer *reducer);
const gs_recording *gs_current_values(gs_reducer *reducer);

// The families of steps. Those that return a value say whether they kept any.
bool gs_reduce_nodes(gs_reducer *reducer);
bool gs_reduce_dimensions(gs_reducer *reducer);
void gs_simplify_values(gs_reducer *reducer);
void gs_simplify_setting(gs_reducer *reducer); // what surrounds the nodes: config, declarations, symbolic dimensions
bool gs_normalise(gs_reducer *reducer);
