// Editing a pattern's clauses, types and nodes.
#include "synth/near_miss/change.h"

#include <string.h>

const char *gs_new_name(gs_change *change, const char *stem) {
  return gs_format(change->arena, "%s_m%u", stem, ++change->names_made);
}

const gs_expr *gs_name_expr(gs_change *change, const char *name) {
  return gs_expr_named(change->arena, GS_EXPR_NAME, name);
}

const gs_expr *gs_call_on(gs_change *change, const char *function, const char *name) {
  gs_expr *call = gs_expr_named(change->arena, GS_EXPR_CALL, function);
  GS_PUSH(change->arena, &call->operands, gs_name_expr(change, name));
  return call;
}

const gs_expr *gs_dim_expr(gs_change *change, const gs_dim *dim) {
  if (dim->kind == GS_DIM_FIXED)
    return gs_expr_int(change->arena, dim->size);
  if (dim->kind == GS_DIM_PACK)
    return gs_expr_unary(change->arena, GS_EXPR_SPLICE, dim->expr);
  return dim->kind == GS_DIM_NAMED ? gs_name_expr(change, dim->name) : dim->expr;
}

bool gs_mentions(gs_change *change, const gs_expr *expr, const char *name) {
  gs_strings names = {0};
  gs_expr_free_names(change->arena, expr, &names);
  for (size_t i = change->pattern->clauses.count; i-- > 0;) {
    const gs_clause *clause = &change->pattern->clauses.items[i];
    if (clause->kind == GS_CLAUSE_LET && gs_contains(&names, clause->name))
      gs_expr_free_names(change->arena, clause->expr, &names);
  }
  return gs_contains(&names, name);
}

bool gs_is_placement(const gs_expr *expr) {
  return expr->kind == GS_EXPR_CALL &&
         (gs_same(expr->name, "single_use") || gs_same(expr->name, "static") || gs_same(expr->name, "fresh"));
}

void gs_add_requirement(gs_change *change, gs_expr_kind comparison, const gs_expr *left, const gs_expr *right) {
  GS_PUSH(change->arena, &change->pattern->clauses,
          (gs_clause){GS_CLAUSE_REQUIRE, .expr = gs_expr_binary(change->arena, comparison, left, right),
                      .span = change->pattern->span});
}

void gs_add_let(gs_change *change, const char *name, const gs_expr *value) {
  gs_clauses *clauses = &change->pattern->clauses;
  gs_clause let = {GS_CLAUSE_LET, name, value, .span = change->pattern->span};
  GS_PUSH(change->arena, clauses, let);
  memmove(clauses->items + 1, clauses->items, (clauses->count - 1) * sizeof let);
  clauses->items[0] = let;
}

void gs_drop_whens(gs_change *change, const char *name) {
  gs_clauses kept = change->pattern->clauses;
  GS_UNSHARE(change->arena, &kept);
  GS_KEEP(clause, kept,
          clause->kind != GS_CLAUSE_WHEN || gs_is_placement(clause->expr) || !gs_mentions(change, clause->expr, name));
  change->pattern->clauses = kept;
}

static bool binds(const gs_type *type, const char *name) {
  GS_EACH (dim, type->dims)
    if (gs_same(gs_dim_variable(dim), name))
      return true;
  return gs_same(type->dtype_variable, name);
}

// A variable that no other input binds was this input's own: what was said of it was said of the input.
static bool release(gs_change *change, const gs_value *input, const char *name) {
  GS_EACH (other, change->pattern->body.inputs)
    if (other != input && binds(&other->type, name))
      return true;
  gs_drop_whens(change, name);
  GS_EACH (clause, change->pattern->clauses)
    if (clause->kind == GS_CLAUSE_REQUIRE && !binds(&input->type, name) && gs_mentions(change, clause->expr, name))
      return false;
  return true;
}

bool gs_retype(gs_change *change, gs_value *input, gs_type type) {
  gs_type old = input->type;
  input->type = type;
  gs_drop_whens(change, input->name);
  if (old.dtype_variable && !gs_same(old.dtype_variable, type.dtype_variable))
    return release(change, input, old.dtype_variable);
  GS_EACH (dim, old.dims)
    if (gs_dim_variable(dim) && !release(change, input, gs_dim_variable(dim)))
      return false;
  return true;
}

bool gs_free_shape(gs_change *change, gs_value *input, bool keep_rank) {
  gs_type type = input->type;
  GS_UNSHARE(change->arena, &type.dims);
  GS_EACH (dim, type.dims) {
    keep_rank &= dim->kind != GS_DIM_PACK;
    *dim = (gs_dim){GS_DIM_UNKNOWN};
  }
  if (!keep_rank) {
    type.ranked = false;
    type.dims.count = 0;
  }
  return type.kind == GS_TYPE_TENSOR && gs_retype(change, input, type);
}

const gs_rule *gs_rule_of(gs_change *change, gs_rule_kind kind, const gs_node *node) {
  return gs_find_rule(change->rules, kind, gs_qualified_op(change->arena, node),
                      gs_opset_version(&change->opsets, node->domain));
}

gs_dtype_set gs_dtypes_at(gs_change *change, const gs_node *node, size_t input) {
  return gs_allowed_dtypes(change->rules, gs_qualified_op(change->arena, node),
                           gs_opset_version(&change->opsets, node->domain), false, input);
}

void gs_insert_nodes(gs_change *change, size_t at, const gs_node *nodes, size_t count) {
  gs_nodes *body = &change->pattern->body.nodes;
  for (size_t i = 0; i < count; i++)
    GS_PUSH(change->arena, body, nodes[i]);
  memmove(body->items + at + count, body->items + at, (body->count - count - at) * sizeof *nodes);
  memcpy(body->items + at, nodes, count * sizeof *nodes);
}

bool gs_pick_edge(gs_change *change, gs_edge *found) {
  gs_graph *body = &change->pattern->body;
  size_t at = gs_random_below(change->random, body->nodes.count + 1);
  bool inner = at < body->nodes.count;
  const char **name = inner ? GS_PICK(change, body->nodes.items[at].inputs) : &body->outputs.items[0].name;
  if (!name || !**name)
    return false;
  *found = (gs_edge){name, at,
                     inner ? gs_format(change->arena, "between %s and %s", *name, body->nodes.items[at].op)
                           : gs_format(change->arena, "after %s", *name)};
  return true;
}
