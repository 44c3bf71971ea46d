// Builds the tree of a formula. Private to this folder.
//
// A literal or an index has no dtype of its own: it is *weak*, and takes that of the operand beside it. A function here
// gives NULL when there is no formula, and for a NULL argument.
#pragma once

#include "symexec/elements/formula.h"
#include "symexec/eval.h"

typedef GS_VEC(gs_loop) gs_loops;

typedef struct gs_builder {
  gs_eval *eval;
  const gs_rule *rule;
  GS_VEC(const gs_element *) elements;
  gs_loops loops;           // every one so far
  GS_VEC(gs_loops) entered; // those of each reduction
  gs_val *helpers;          // the values of the rule's `where` clauses, absent until they are needed
  const char *reason;       // why there is no formula
  gs_term mark;             // the `dims` of a fact that is an element point here
} gs_builder;

const gs_element *gs_no_formula(gs_builder *builder, const char *reason);

static inline bool gs_has_elements(const gs_fact *fact) {
  return (fact->kind == GS_TYPE_TENSOR || fact->element) && fact->ranked && !fact->dtype.node && fact->dtype.value;
}

// In expressions, an element is a tensor of rank 0. Weak constants and indices are ordinary numbers.
gs_val gs_element_val(const gs_element *element);
bool gs_is_element(const gs_builder *builder, gs_val value);
// Of an element, a number, a condition, or an input that has one element.
const gs_element *gs_lift(gs_builder *builder, gs_val value);
bool gs_is_weak(const gs_element *element);

// A weak element takes the dtype; any other must have it.
const gs_element *gs_adopt(gs_builder *builder, const gs_element *element, gs_dtype dtype);
const gs_element *gs_cast(gs_builder *builder, const gs_element *element, gs_dtype dtype);
// `shape` has the kind, the arguments and whatever else the kind needs. Gives the arguments one dtype.
const gs_element *gs_combine(gs_builder *builder, gs_element shape, size_t arity);
const gs_element *gs_apply(gs_builder *builder, gs_scalar_op op, const gs_element *a, const gs_element *b);
const gs_element *gs_choice(gs_builder *builder, const gs_element *condition, const gs_element *then,
                            const gs_element *otherwise);
const gs_element *gs_load(gs_builder *builder, const gs_fact *input, const gs_val *subscripts, size_t count, bool flat);
const gs_element *gs_table(gs_builder *builder, gs_val numbers, gs_term position);
const gs_element *gs_undefined(gs_builder *builder, gs_dtype dtype);
gs_loop gs_new_loop(gs_builder *builder, gs_term limit);

// What operators, functions and reductions mean on elements (meaning.c).
extern const gs_formula_hooks gs_element_hooks;
