// Runs the rules' element formulas over a model, on numbers with error bounds.
#pragma once

#include "base/map.h"
#include "symexec/elements/number.h"
#include "symexec/rulebook.h"

typedef enum gs_array_kind {
  GS_ARRAY_UNKNOWN, // see `reason`
  GS_ARRAY_NUMBERS,
  GS_ARRAY_ITEMS, // a sequence or an optional, as one vector with the elements of all its items in turn
} gs_array_kind;

// The elements of one tensor, in row-major order.
typedef struct gs_array {
  gs_array_kind kind;
  gs_dtype dtype; // GS_UNDEFINED when the type of an unknown array is not known either; then it has no `dims`
  gs_ints dims;
  size_t count;
  // Of an unknown array: why, and the node at which that began (NULL for an input that was not given).
  const char *reason;
  const gs_node *origin;
  bool invalid; // that node breaks its rule on these inputs, so no runtime need accept them
  // Where the elements are: one of the two is set. Arrays may share them.
  const gs_tensor *tensor;
  gs_number *numbers;
  // Of a sequence or an optional, known or not: which it is, and the dimensions of each item. Else GS_TYPE_NONE.
  gs_type_kind container;
  GS_VEC(gs_ints) items;
} gs_array;

// Exact numbers. The tensor is not copied. Unknown for strings, complex numbers and missing data.
gs_array *gs_array_of_tensor(gs_arena *arena, const gs_tensor *tensor);
// Zeros, for the caller to overwrite in `numbers`.
gs_array *gs_array_of_numbers(gs_arena *arena, gs_dtype dtype, const int64_t *dims, size_t rank);

gs_number gs_number_at(const gs_array *array, size_t index);
// The values of an array of numbers, rounded to its dtype.
gs_tensor gs_array_tensor(gs_arena *arena, const gs_array *array, const char *name);
// Whether an element of a tensor with the array's type is within its bounds.
bool gs_array_admits(const gs_array *array, const gs_tensor *tensor, size_t index);

typedef struct gs_evaluator_options {
  gs_rounding rounding;
  uint64_t max_steps; // a node that takes more elements and terms of reductions than this is unknown; 0 means 2^32
  // May be NULL. Called for each output that would be unknown, in subgraphs and functions too. `inputs` has an entry
  // for each of the node's, NULL for an omitted one. Returns an array to go on with, or NULL to leave `unknown`.
  const gs_array *(*supply)(void *context, const gs_node *node, size_t output, const gs_array *const *inputs,
                            const gs_array *unknown);
  void *context;
} gs_evaluator_options;

// Keeps each node's compiled formula between runs. The model must not change meanwhile. `options` may be NULL.
typedef struct gs_evaluator gs_evaluator;
gs_evaluator *gs_evaluator_new(gs_arena *arena, const gs_rulebook *rules, const gs_model *model,
                               const gs_evaluator_options *options);

// `given` maps names to gs_array: the graph's inputs, and any initializer or node output that is to be replaced. A node
// is skipped if all its outputs are given. The result maps every tensor of the main graph to its gs_array. It lives in
// `arena`, and points into the evaluator and what was given. If, Loop and local functions are followed.
gs_map gs_evaluate_model(gs_evaluator *evaluator, gs_arena *arena, const gs_map *given);
// The same for some nodes of the main graph, in the order given: a piece, whose inputs are given or are initializers.
gs_map gs_evaluate_nodes(gs_evaluator *evaluator, gs_arena *arena, const gs_map *given, const gs_node *const *nodes,
                         size_t count);
