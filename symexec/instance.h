// Runs a pattern: a path through it is a family of instances, and a witness picks one.
#pragma once

#include "symexec/exec.h"

// The most elements of a constant whose values are solved for.
#define GS_MAX_SOLVED 8

#define GS_DEFAULT_MAX_RANK 6

typedef enum gs_treatment { GS_ASSUME, GS_RECORD, GS_IGNORE } gs_treatment;

typedef struct gs_pattern_setup {
  int64_t opset;
  size_t max_rank; // of each input; 0 means GS_DEFAULT_MAX_RANK
  gs_treatment whens;
  gs_treatment declared; // the declared types of the outputs
  bool rewrite;          // also run `becomes`
  // NULL, or an entry for each input: NULL, or the tensor that it is bound to. Facts of the same path.
  const gs_fact *const *hosts;
} gs_pattern_setup;

typedef struct gs_instance {
  const gs_pattern *pattern;
  gs_scope *scope;        // the inputs and every tensor of the body
  const gs_fact **inputs; // in the pattern's order
  const gs_fact **outputs;
  gs_map variables; // name to gs_val: dtype, dimension, pack and attribute variables, and `let`s
  // With `rewrite`. The constraints of `becomes` are recorded, not assumed, from index `rewrite_from` on.
  const gs_fact **rewritten; // NULL if `becomes` stopped at a false constraint
  size_t rewrite_from;
  gs_term rewrite_holds; // `becomes` is valid, and its outputs have the body's types
  struct gs_instance_state *state;
} gs_instance;

// The opsets that a model needs for the pattern's nodes: `opset` for ai.onnx, the imports, and 1 for other domains.
gs_opsets gs_pattern_opsets(gs_arena *arena, const gs_pattern *pattern, int64_t opset);
gs_opsets gs_rewrite_opsets(gs_arena *arena, const gs_pattern *pattern, int64_t opset); // with those of `becomes`
// The path needs a trail. Sets the opsets and functions of `exec`. False when the path died.
bool gs_exec_pattern(gs_exec *exec, const gs_pattern *pattern, const gs_pattern_setup *setup, gs_instance *instance);
// The value of an expression that uses the instance's names.
gs_val gs_instance_evaluate(gs_instance *instance, const gs_expr *expr);
// The instance that the witness picks, as an ordinary graph with the pattern's names and concrete types. Constants
// whose values are fixed are initializers. The others stay `const` inputs, with any range in numbers, for the caller to
// draw. It shares only the pattern's strings, and outlives the path. False if a fill does not suit its tensor.
// A filled input that is not `const` stays an input, and an initializer of its name holds the values to store for it.
bool gs_realise(gs_arena *arena, const gs_instance *instance, const int64_t *witness, gs_graph *graph);
// The same instance with the nodes and constants of `becomes`, which must have run to its end, in place of the body.
bool gs_realise_rewrite(gs_arena *arena, const gs_instance *instance, const int64_t *witness, gs_graph *graph);
// The bounds on an input's elements; infinite where there is none. False if they are not numbers.
bool gs_input_bounds(const gs_instance *instance, size_t position, const int64_t *witness, double *low, double *high);
// Makes drawn constants of those int64 ones that were solved for, but on which no condition and no size depends.
void gs_free_idle_constants(gs_instance *instance);
// Whether an expression needs the input's elements as numbers. A constant then takes its value from a fixed set.
bool gs_values_are_read(gs_arena *arena, const gs_pattern *pattern, const gs_value *input, bool by_rewrite_too);
bool gs_is_literal_number(const gs_expr *expr, double *number); // `2`, `-0.5`
