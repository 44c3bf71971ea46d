// A test: a proved model, its inputs, and how it was made.
#pragma once

#include <jansson.h>

#include "symexec/exec.h"

// Of a batch's layout and its manifest.
#define GS_BATCH_VERSION 1

typedef enum gs_strategy { GS_REUSE, GS_ADAPT, GS_BRANCH } gs_strategy;
// What holds a graft's nodes.
typedef enum gs_enclosure { GS_IN_GRAPH, GS_IN_IF, GS_IN_LOOP, GS_IN_FUNCTION } gs_enclosure;

const char *gs_strategy_name(gs_strategy strategy);

typedef struct gs_graft {
  const char *pattern;
  gs_strings triggers;
  gs_strategy strategy;
  const char *near_miss; // NULL, or "kind: what was changed"
  gs_strings nodes, adapters;
  gs_enclosure enclosure;
  gs_strings probes; // nodes that only carry the graft's results to graph outputs
} gs_graft;

// Further inputs for a test's model. Its symbolic dimensions may have other sizes in each.
typedef struct gs_data_set {
  const char *kind; // what is special about it, as in "zeros"
  gs_tensors inputs;
  gs_tensors expected; // the right outputs, where they were stored with it
} gs_data_set;

typedef GS_VEC(gs_data_set) gs_data_sets;

// How a test is tried.
typedef enum gs_scrutiny {
  GS_USUAL,         // on its own inputs, its `more`, and one set of each kind of special value
  GS_THOROUGH,      // on several of each kind, with every node's kernel checked
  GS_AS_STORED,     // on its own inputs and its `more` alone
  GS_KERNELS_ALONE, // the unoptimised run on its own inputs, against the specification
} gs_scrutiny;

typedef struct gs_test {
  uint64_t index;
  const char *seed;
  gs_model *model;
  gs_tensors inputs;  // one for each graph input, in order, with its name
  gs_values outputs;  // the types predicted for those inputs
  gs_settings config; // what opt-in passes need
  gs_strings habits;  // of exporters, that it was given
  GS_VEC(gs_graft) grafts;
  gs_tensors expected;      // the right outputs for `inputs`, where they were stored with them
  gs_tensors earlier;       // of a failure that needs it: inputs that the compiled model runs on first
  size_t more_earlier_runs; // how often those are run again
  gs_data_sets more;        // stored with the model, or made for it
  double rtol, atol;        // how far from the expected outputs a right one may be; 0 for the defaults of ONNX's runner
  const char *kind;         // what is special about `inputs`, as of a data set; NULL if nothing is
  gs_strings confined;      // inputs whose range the user declared
  gs_scrutiny scrutiny;
} gs_test;

// "000017": the name of the test's folder.
const char *gs_test_id(gs_arena *arena, uint64_t index);
// The test's line of `manifest.jsonl`. The caller owns the reference.
json_t *gs_test_manifest(const gs_test *test);
// The inputs of the run before the test's own: its `earlier` ones, where they still suit the model.
gs_tensors gs_earlier_inputs(gs_arena *arena, const gs_test *test);
// Writes `folder/model.onnx` and a `test_data_set_N` for each set of inputs, in the order in which they run.
bool gs_write_test(gs_arena *arena, const gs_test *test, const char *folder, gs_diags *diags);

// Makes a test of any model: picks sizes for symbolic dimensions, turns `const` inputs into initializers, and draws
// inputs that keep indices in bounds and, where it can, outputs finite. `support` may be NULL. False when the model is
// not proved for any size tried.
bool gs_test_from_model(gs_arena *arena, const gs_rulebook *rules, const gs_support *support, const gs_model *model,
                        gs_random *random, gs_test *test, gs_diags *diags);
