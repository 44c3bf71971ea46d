// Runs the rules' element formulas over a model: on numbers with error bounds, or on the symbols of any domain.
//
// Shapes are always concrete. A node whose inputs all hold numbers is computed at once. One that reads symbols is only
// planned, and gs_element_in works out the elements that are asked for.
#pragma once

#include "base/map.h"
#include "symexec/elements/number.h"
#include "symexec/rulebook.h"

typedef enum gs_array_kind {
  GS_ARRAY_UNKNOWN, // see `reason`
  GS_ARRAY_NUMBERS, // gs_number_at and gs_element_in both work
  GS_ARRAY_SYMBOLS, // only gs_element_in works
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
  // Where the elements are: at most one of the first three is set.
  const gs_tensor *tensor;
  gs_number *numbers;
  void *symbol;
  struct gs_recipe *recipe; // how a node made them
} gs_array;

// Exact numbers. The tensor is not copied. Unknown for strings, complex numbers and missing data.
gs_array *gs_array_of_tensor(gs_arena *arena, const gs_tensor *tensor);
// Zeros, for the caller to overwrite in `numbers`.
gs_array *gs_array_of_numbers(gs_arena *arena, gs_dtype dtype, const int64_t *dims, size_t rank);
// Elements that gs_domain.input makes from `symbol`, which is not NULL.
gs_array *gs_array_of_symbols(gs_arena *arena, gs_dtype dtype, const int64_t *dims, size_t rank, void *symbol);

gs_number gs_number_at(const gs_array *array, size_t index);
// The values of an array of numbers, rounded to its dtype.
gs_tensor gs_array_tensor(gs_arena *arena, const gs_array *array, const char *name);
// Whether an element of a tensor with the array's type is within its bounds.
bool gs_array_admits(const gs_array *array, const gs_tensor *tensor, size_t index);

// Values of the caller's own, such as terms. None is NULL; a callback returns NULL to give up.
typedef struct gs_domain {
  void *context;
  void *(*input)(void *context, const gs_array *array, size_t index); // of gs_array_of_symbols
  // A float constant, which may be infinite or NaN. One that a formula spells out is not rounded to the dtype.
  void *(*real)(void *context, gs_dtype dtype, double value);
  void *(*integer)(void *context, gs_dtype dtype, int64_t value); // bools too
  // `from` is the dtype of the last operand, and `to` that of the result. Reductions arrive as chains of operations,
  // and an index that depends on symbols as a chain of GS_OP_SELECT. Operations on integer constants do not arrive.
  void *(*apply)(void *context, gs_scalar_op op, gs_dtype from, gs_dtype to, void *const *operands);
  // What the specification leaves open, such as the element at an index that is out of range.
  void *(*undefined)(void *context, gs_dtype dtype);
  // May be NULL. Takes the place of a chain of two or more GS_OP_ADD.
  void *(*sum)(void *context, gs_dtype dtype, void *const *terms, size_t count);
} gs_domain;

// One element of an array that is not unknown, or NULL if the domain gave up. Floats that nodes computed from constants
// arrive as operations too, so nothing is rounded. Results are remembered in the arena of the run that made the array,
// for the `domain` (by address) that was last used on it.
void *gs_element_in(const gs_domain *domain, const gs_array *array, size_t index);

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
