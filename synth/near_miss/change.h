// The changes that make a near miss. Each edits a copy of a pattern, and leaves it to the solver to repair the shapes.
#pragma once

#include "synth/near_miss.h"

typedef struct gs_change {
  gs_arena *arena;
  gs_random *random;
  const gs_rulebook *rules;
  const gs_patterns *library;
  gs_opsets opsets;
  gs_pattern *pattern; // each `when` is one conjunct
  unsigned names_made;
  bool breaks_rewrite;
} gs_change;

// Each returns what it changed, in words, or NULL if it does not apply; the pattern is then of no more use.
// inputs.c
const char *gs_change_dtype(gs_change *change);
const char *gs_change_constant(gs_change *change);
const char *gs_change_constness(gs_change *change);
const char *gs_change_rank(gs_change *change);
const char *gs_change_dimension(gs_change *change);
const char *gs_change_broadcast(gs_change *change);
// nodes.c
const char *gs_change_operand_order(gs_change *change);
const char *gs_change_wiring(gs_change *change);
const char *gs_change_attribute(gs_change *change);
const char *gs_change_optional(gs_change *change);
const char *gs_export_inner_value(gs_change *change);
const char *gs_add_consumer(gs_change *change);
const char *gs_read_in_subgraph(gs_change *change);
// splice.c
const char *gs_insert_removable(gs_change *change);
const char *gs_insert_pattern(gs_change *change);
// forms.c
const char *gs_move_into_function(gs_change *change);
const char *gs_pass_through_tuple(gs_change *change);
const char *gs_compute_shape(gs_change *change);
bool gs_has_form(const gs_rulebook *rules, const char *op); // whether the target has a kernel for it

// What they share (change.c).
#define GS_PICK(change, vec) ((vec).count ? &(vec).items[gs_random_below((change)->random, (vec).count)] : NULL)
#define GS_PICK_FROM(change, array) ((array)[gs_random_below((change)->random, GS_COUNT(array))])

const char *gs_new_name(gs_change *change, const char *stem);
const gs_expr *gs_name_expr(gs_change *change, const char *name);
const gs_expr *gs_call_on(gs_change *change, const char *function, const char *name); // function(name)
const gs_expr *gs_dim_expr(gs_change *change, const gs_dim *dim);                     // NULL for `?`
bool gs_mentions(gs_change *change, const gs_expr *expr, const char *name);
bool gs_is_placement(const gs_expr *expr); // single_use, static or fresh
void gs_add_requirement(gs_change *change, gs_expr_kind comparison, const gs_expr *left, const gs_expr *right);
// Puts it before the other clauses, which may use it.
void gs_add_let(gs_change *change, const char *name, const gs_expr *value);
// Drops the `when`s that mention the name, directly or through a `let`, except those about placement.
void gs_drop_whens(gs_change *change, const char *name);
// Gives the input another type, and drops the `when`s about it. False if a `require` would lose its hold on the input.
bool gs_retype(gs_change *change, gs_value *input, gs_type type);
// Any shape; of the same rank, if `keep_rank` and the rank is fixed.
bool gs_free_shape(gs_change *change, gs_value *input, bool keep_rank);
// The declaration of that kind for the node's operator, or NULL.
const gs_rule *gs_rule_of(gs_change *change, gs_rule_kind kind, const gs_node *node);
gs_dtype_set gs_dtypes_at(gs_change *change, const gs_node *node, size_t input);

// An operand of a node, or the pattern's result.
typedef struct gs_edge {
  const char **name;
  size_t position; // where new nodes go
  const char *text;
} gs_edge;

bool gs_pick_edge(gs_change *change, gs_edge *found);
void gs_insert_nodes(gs_change *change, size_t at, const gs_node *nodes, size_t count);
