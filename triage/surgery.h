// What the oracle and the reducer do to tests: copy, prove, watch from inside, and cut.
#pragma once

#include "triage/triage.h"

// One of the lists of python/graftsmith/targets/triage.gs, such as "exact_operators".
gs_strings gs_operator_list(gs_arena *arena, const gs_target *target, const char *name);
bool gs_is_listed(gs_arena *arena, const gs_target *target, const char *list, const gs_node *node);
// The node that makes the tensor, or NULL.
const gs_node *gs_maker_of(const gs_graph *graph, const char *name);
// The qualified operators of the model, in its subgraphs and functions too, sorted.
gs_strings gs_model_operators(gs_arena *arena, const gs_model *model);

// A copy that can be changed freely, on the terms of gs_copy_graph. It has no stored outputs or further inputs.
gs_test *gs_copy_test(gs_arena *arena, const gs_test *test);
// The names of the model's tensors, at every depth.
gs_map gs_tensor_names(gs_arena *arena, const gs_model *model);
// A name like `stem` that is not among `names`, to which it is added.
const char *gs_fresh_name(gs_map *names, const char *stem);
// Adds a tensor to the main graph, as an initializer or as an input.
void gs_add_source(gs_arena *arena, gs_test *test, gs_tensor tensor, bool constant);
void gs_add_output(gs_arena *arena, gs_graph *graph, const char *name);
// Drops the nodes, tensors, inputs, functions and domains that no output depends on.
void gs_prune_test(gs_arena *arena, gs_test *test);

typedef enum gs_validity {
  GS_NOT_VALID,
  GS_MAYBE_VALID,     // some operator has no rule, or some size depends on data
  GS_VALID,           // by the specification
  GS_VALID_ON_TARGET, // and the target has its kernels, and it is in none of the target's corners
} gs_validity;

// Whether the model is at least `wanted` on the test's inputs. If so, declares its outputs and value_infos anew and
// predicts the test's outputs.
bool gs_prove_test(gs_arena *arena, const gs_bench *bench, gs_test *test, gs_validity wanted);

// The values of the main graph's tensors in an unoptimised run.
typedef struct gs_recording {
  gs_map values;    // name to gs_tensor; those of dtypes that few compilers can return are left out
  gs_map constants; // the names of those that no input's values reach
} gs_recording;

// Where the model does not run, the values come from the formulas.
gs_recording gs_record(gs_arena *arena, const gs_bench *bench, const gs_test *test);

// What the compiler makes of the model. NULL if it does not hand that back.
const gs_model *gs_optimised_model(gs_arena *arena, const gs_bench *bench, const gs_test *test);

// Keeps the marked nodes. What they read from the others becomes an input, or a constant, with the value that it had;
// what only the others read from them becomes an output. False if all or none are marked, or a value is not recorded.
bool gs_keep_nodes(gs_arena *arena, gs_test *test, const bool *marked, const gs_recording *recording);
// Puts in the place of a node what it would run: a function's body, an If's branch, a few rounds of a Loop. False when
// it is none of these, or the recording does not say what it runs.
bool gs_unwrap_node(gs_arena *arena, gs_test *test, size_t index, const gs_recording *recording);
// Whether the node calls a local function or has a subgraph.
bool gs_wraps_nodes(const gs_model *model, const gs_node *node);
