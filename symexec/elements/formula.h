// A rule's `element` clause, compiled for one node: a tree that gives one output element from the input elements.
//
// Attributes, ranks and dtypes are settled in the tree. Indices and sizes are terms of the path, and may be symbolic.
#pragma once

#include "symexec/elements/scalar.h"
#include "symexec/exec.h"

// An index that runs from 0 to below `limit`. It is a new variable, or the constant 0 when the limit is the constant 1.
typedef struct gs_loop {
  gs_term index, limit;
} gs_loop;

typedef struct gs_element gs_element;

typedef struct gs_subscript {
  gs_term index;              // unless `computed` is set
  const gs_element *computed; // an int64, which may depend on data
} gs_subscript;

typedef enum gs_element_kind {
  GS_ELEMENT_REAL,   // real, as the formula spells it: not rounded to the dtype; it may be infinite or NaN
  GS_ELEMENT_TERM,   // term: a bool, an int64, or a constant of any integer dtype (a uint64 as its bit pattern)
  GS_ELEMENT_TABLE,  // table.list.items[term]: constant INTs for an int64, else numbers for a double
  GS_ELEMENT_LOAD,   // input `input` at `subscripts`; undefined when one is out of range
  GS_ELEMENT_APPLY,  // op(args...)
  GS_ELEMENT_REDUCE, // `reduction` of args[0] over `loops`, where `term` holds
  // As a real number, each of these is args[0].
  GS_ELEMENT_ADOPT,   // an int64 or a double that reads no input, taken as this float dtype
  GS_ELEMENT_EITHER,  // implementations may also give args[1]
  GS_ELEMENT_ROUGHLY, // implementations may err as much as in rounding args[1]
  GS_ELEMENT_WITHIN,  // however they round, it stays from args[1] to args[2]
  GS_ELEMENT_STABLY,  // implementations compute it as args[1], which is the same real number
  GS_ELEMENT_UNDEFINED,
} gs_element_kind;

// Over nothing: 0, 1, the dtype's greatest and least value (infinite for floats), true, false, and undefined.
typedef enum gs_reduction {
  GS_REDUCE_SUM,
  GS_REDUCE_PRODUCT,
  GS_REDUCE_MIN,
  GS_REDUCE_MAX,
  GS_REDUCE_ALL,
  GS_REDUCE_ANY,
  GS_REDUCE_ARGMIN, // an int64: the first position, counted in row-major order over the loops; undefined with a NaN
  GS_REDUCE_ARGMAX,
} gs_reduction;

// Subtrees are shared. Only the arm that a GS_OP_SELECT takes counts, so the other may load out of range.
struct gs_element {
  gs_element_kind kind;
  gs_dtype dtype;
  uint32_t id; // from 0 to below gs_formula.size; arguments have smaller ids
  gs_scalar_op op;
  gs_reduction reduction;
  bool as_written; // a subtraction that no implementation reorders, so that it rounds only its result
  bool flat;       // a load with one subscript, which counts elements in row-major order
  const gs_element *args[3];
  double real;
  gs_term term;
  gs_val table;
  size_t input; // a position among the node's inputs
  size_t count; // of `subscripts` or `loops`
  const gs_subscript *subscripts;
  const gs_loop *loops;
};

typedef struct gs_formula {
  const gs_fact *type;    // of the output. For a Constant, its `data` may stand in for a formula.
  const gs_loop *loops;   // one for each of its dimensions
  const gs_element *root; // NULL when there is no formula
  const char *reason;     // then, why
  size_t size;
} gs_formula;

// To formulas, a sequence or an optional is one vector, with the elements of all its items in turn. If those are known
// tensors, this gives the fact that vector's dtype, rank and size, and keeps its kind. Any other fact stays as it is.
// A formula reads only the containers that went through here, and its `type` did.
const gs_fact *gs_as_vector(gs_path *path, const gs_fact *fact);

// A formula for each of the node's outputs, in the path's arena. `inputs` has a fact for each of its inputs, NULL for
// an omitted one; those that decide the shape or the formula (axes, pads) need their `values`. The rule is applied as
// by gs_exec_node, so its conditions go to the path: NULL when one is plainly false. Subgraphs and local functions are
// the caller's to follow.
gs_formula *gs_compile_node(gs_exec *exec, const gs_node *node, const gs_fact *const *inputs);
