// What the files that build terms share.
#pragma once

#include "smt/term.h"

// The one node equal to `key`, whose arrays are copied if it is new; or a constant, if its interval is a single value.
gs_term gs_intern(gs_terms *terms, gs_term_node key);
// The interval of a node that is no variable, from its arguments' estimates in `ranges`, or with NULL from their
// bounds.
gs_interval gs_node_interval(const gs_term_node *node, const gs_interval *ranges);

// A term as constant + the sum of coefficients[i] * args[i]. It points into the term, which must outlive it.
typedef struct gs_linear {
  size_t count;
  const gs_term *args;
  const int64_t *coefficients;
  int64_t constant;
} gs_linear;

gs_linear gs_linear_of(const gs_term *term);
// The greatest common divisor of the coefficients.
int64_t gs_content(gs_linear sum);
// The sum with its coefficients divided by `divisor`, which divides them all, and with another constant.
gs_term gs_rescale(gs_terms *terms, gs_linear sum, int64_t divisor, int64_t constant);

static inline bool gs_is_kind(gs_term term, gs_term_kind kind) { return term.node && term.node->kind == kind; }

// Whether `term` is the min, or the max, of `part` and something else.
static inline bool gs_is_extreme_of(gs_term term, gs_term_kind kind, gs_term part) {
  const gs_term_node *node = term.node;
  return node && node->kind == kind && (gs_same_term(node->args[0], part) || gs_same_term(node->args[1], part));
}
