// The state that the reducer's steps share. A step edits a copy of the test, which is kept if it is proved valid and
// still fails in the same way.
#pragma once

#include "triage/oracle.h"
#include "triage/surgery.h"
#include "triage/title.h"

// What a blamed pass may overlook, from the most telling to the least.
typedef enum gs_condition_kind {
  GS_GIVEN_SPELLING,
  GS_GIVEN_ODD_CONSTANT,
  GS_GIVEN_EXTREME,
  GS_GIVEN_DECLARATION,
  GS_GIVEN_NODE,
  GS_GIVEN_DTYPE,
  GS_GIVEN_ORDER,
  GS_GIVEN_ATTRIBUTE,
  GS_GIVEN_INPUT,
  GS_GIVEN_SHAPE,
  GS_GIVEN_VALUE,
  GS_CONDITION_KINDS,
} gs_condition_kind;

// Something that a step takes away, and that the failure may need.
typedef struct gs_condition {
  const char *key;   // for the bucket: without the details that vary between the models of one bug
  const char *words; // for the title
  const gs_test *without;
  bool still_fires; // the blamed pass, in that test
  bool is_odd;      // so rare in models that it counts even if the pass does not fire without it
} gs_condition;

typedef GS_VEC(gs_condition) gs_conditions;

typedef struct gs_reducer {
  gs_arena *arena;
  const gs_bench *bench;
  gs_finding *finding;  // with the smallest test so far
  gs_validity validity; // of that test; no step may lower it
  gs_arena *scratch;    // of the step in progress
  gs_test *candidate;
  gs_recording recording;
  bool recorded;
  bool respelling; // the step in progress must leave the unoptimised outputs as they are
  size_t budget;   // of steps that are run
  bool as_found;   // only nodes have been removed so far, so any error of a part was there in the whole
  size_t reblames; // so far
  gs_map passed;   // the fingerprints of candidates that did not fail, which later rounds would try again
  // The last round keeps no step. It collects those after which the blamed pass still fires, and is right.
  bool probing;
  gs_condition_kind taken_kind;
  gs_condition taken; // by the step in progress; its key is NULL if it says nothing
  gs_conditions conditions[GS_CONDITION_KINDS];
  gs_condition evasion; // the last step that avoids the failure only by keeping the pass from firing
} gs_reducer;

// Starts a step, and returns the copy to edit. Allocate what it needs in `reducer->scratch`.
gs_test *gs_begin_step(gs_reducer *reducer);
// Says what the step in progress takes away.
void gs_step_takes(gs_reducer *reducer, gs_condition_kind kind, const char *key, const char *words);
// Names the parts of the graph as it was before the step.
gs_namer gs_step_namer(const gs_reducer *reducer);
// Each ends the step, and says whether the copy was kept.
// For a step that only removes: the failure may give way to a plainer one, such as an error to the wrong shape behind
// it, and the blame may move to a pass that cures the larger model too.
bool gs_try_removal(gs_reducer *reducer);
// For a step that changes only sizes.
bool gs_try_resize(gs_reducer *reducer);
// For a step that should leave what the model computes as it is. It is dropped if it does not.
bool gs_try_respelling(gs_reducer *reducer);
// For a step that changes what the model computes.
bool gs_try_change(gs_reducer *reducer);

const gs_graph *gs_current_graph(const gs_reducer *reducer);
const gs_recording *gs_current_values(gs_reducer *reducer);
// The test's inputs and the initializers, by one index.
size_t gs_source_count(const gs_test *test);
gs_tensor *gs_source_at(const gs_test *test, size_t index);

// The families of steps. Those that return a value say whether they kept any.
bool gs_reduce_nodes(gs_reducer *reducer);
bool gs_reduce_dimensions(gs_reducer *reducer);
bool gs_respell_indices(gs_reducer *reducer);
bool gs_tame_inputs(gs_reducer *reducer);
void gs_probe_middling_inputs(gs_reducer *reducer);
void gs_probe_idle_permutations(gs_reducer *reducer);
void gs_probe_odd_constants(gs_reducer *reducer);
bool gs_tame_constants(gs_reducer *reducer);
void gs_simplify_values(gs_reducer *reducer);
void gs_simplify_setting(gs_reducer *reducer); // what surrounds the nodes: config, declarations, symbolic dimensions
void gs_shorten_names(gs_reducer *reducer);
bool gs_normalise(gs_reducer *reducer);
