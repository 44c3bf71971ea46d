// Puts a second pattern on an edge of the first, so that two passes meet.
#include "synth/near_miss/change.h"
#include "synth/site.h"

enum { MAX_GUEST_NODES = 8, DRAWS = 64 };

typedef struct renamer {
  gs_change *change;
  const char *suffix;
  const char *lead, *host; // the guest's first run-time input becomes the host's tensor
} renamer;

static const char *renamed(const renamer *job, const char *name) {
  if (!name || !*name)
    return name;
  return gs_same(name, job->lead) ? job->host : gs_format(job->change->arena, "%s%s", name, job->suffix);
}

static bool is_global(const renamer *job, const char *name) {
  static const char *const constants[] = {"opset", "true", "false", "inf", "unknown"};
  for (size_t i = 0; i < GS_COUNT(constants); i++)
    if (gs_same(name, constants[i]))
      return true;
  const gs_def *def = gs_find_def(job->change->rules, name);
  return gs_dtype_named(name) || (def && !def->parameters.count);
}

static const gs_expr *rename_expr(const renamer *job, const gs_expr *expr) {
  if (!expr)
    return NULL;
  if (expr->kind == GS_EXPR_NAME)
    return is_global(job, expr->name) ? expr : gs_name_expr(job->change, renamed(job, expr->name));
  gs_expr *copy = gs_duplicate(job->change->arena, expr, 1, sizeof *expr);
  GS_UNSHARE(job->change->arena, &copy->operands);
  GS_UNSHARE(job->change->arena, &copy->binders);
  GS_EACH (operand, copy->operands)
    *operand = rename_expr(job, *operand);
  GS_EACH (binder, copy->binders)
    *binder = renamed(job, *binder);
  return copy;
}

static void rename_pattern(const renamer *job, gs_pattern *guest) {
  GS_EACH (variable, guest->variables)
    variable->name = renamed(job, variable->name);
  GS_EACH (input, guest->body.inputs) {
    input->name = renamed(job, input->name);
    input->fill = rename_expr(job, input->fill);
    input->range = rename_expr(job, input->range);
    input->type.dtype_variable = renamed(job, input->type.dtype_variable);
    GS_EACH (dim, input->type.dims) {
      dim->name = renamed(job, dim->name);
      dim->expr = rename_expr(job, dim->expr);
    }
  }
  GS_EACH (clause, guest->clauses) {
    clause->name = renamed(job, clause->name);
    clause->expr = rename_expr(job, clause->expr);
  }
  GS_EACH (node, guest->body.nodes) {
    node->name = NULL;
    GS_EACH (name, node->inputs)
      *name = renamed(job, *name);
    GS_EACH (name, node->outputs)
      *name = renamed(job, *name);
    GS_EACH (attr, node->attrs)
      attr->expr = rename_expr(job, attr->expr);
  }
}

// The variables of the guest's input are read off the host's tensor, which must then have that type.
static bool bind_lead(gs_change *change, const gs_pattern *guest, const gs_value *lead) {
  gs_arena *arena = change->arena;
  const gs_type *type = &lead->type;
  const gs_expr *dtype = gs_call_on(change, "dtype", lead->name), *shape = gs_call_on(change, "shape", lead->name);
  if (type->dtype_variable)
    gs_add_let(change, type->dtype_variable, dtype);
  else if (type->dtype)
    gs_add_requirement(change, GS_EXPR_EQ, dtype, gs_name_expr(change, gs_dtype_name(type->dtype)));
  gs_expr *dims = GS_NEW(arena, gs_expr);
  dims->kind = GS_EXPR_LIST;
  bool after_pack = false;
  for (size_t i = 0; i < type->dims.count; i++) {
    const gs_dim *dim = &type->dims.items[i];
    int64_t from_end = (int64_t)i - (int64_t)type->dims.count;
    const gs_expr *position = gs_expr_int(arena, after_pack ? from_end : (int64_t)i);
    if (dim->kind == GS_DIM_UNKNOWN || (dim->kind == GS_DIM_PACK && (after_pack || dim->expr->kind != GS_EXPR_NAME)))
      return false;
    if (dim->kind == GS_DIM_NAMED && !gs_find_attr(&guest->variables, dim->name))
      gs_add_let(change, dim->name, gs_expr_binary(arena, GS_EXPR_INDEX, shape, position));
    if (dim->kind == GS_DIM_PACK) {
      gs_expr *slice = gs_expr_binary(arena, GS_EXPR_SLICE, shape, position);
      GS_PUSH(arena, &slice->operands, from_end == -1 ? NULL : gs_expr_int(arena, from_end + 1));
      gs_add_let(change, dim->expr->name, slice);
      after_pack = true;
    }
    GS_PUSH(arena, &dims->operands, gs_dim_expr(change, dim));
  }
  if (type->ranked)
    gs_add_requirement(change, GS_EXPR_EQ, shape, dims);
  return true;
}

static bool can_be_guest(const gs_pattern *guest) {
  GS_EACH (node, guest->body.nodes)
    GS_EACH (attr, node->attrs)
      if (attr->graphs.count)
        return false;
  return gs_lead_input(guest) != SIZE_MAX && guest->body.outputs.count == 1 &&
         guest->body.nodes.count <= MAX_GUEST_NODES && !guest->functions.count && !guest->imports.count &&
         !guest->config.count;
}

static const char *insert_guest(gs_change *change, const gs_pattern *original) {
  gs_edge place;
  if (!gs_pick_edge(change, &place))
    return NULL;
  gs_arena *arena = change->arena;
  gs_pattern *pattern = change->pattern, *guest = gs_copy_pattern(arena, original);
  const gs_value *lead = &guest->body.inputs.items[gs_lead_input(guest)];
  renamer job = {change, gs_new_name(change, ""), lead->name, *place.name};
  rename_pattern(&job, guest);
  GS_EACH (input, guest->body.inputs)
    if (input != lead)
      GS_PUSH(arena, &pattern->body.inputs, *input);
  GS_EACH (variable, guest->variables)
    GS_PUSH(arena, &pattern->variables, *variable);
  GS_EACH (clause, guest->clauses)
    GS_PUSH(arena, &pattern->clauses, *clause);
  if (!bind_lead(change, guest, lead))
    return NULL;
  *place.name = renamed(&job, original->body.outputs.items[0].name);
  gs_insert_nodes(change, place.position, guest->body.nodes.items, guest->body.nodes.count);
  return gs_format(arena, "%s %s", original->name, place.text);
}

// Whether the pattern's pass leaves fewer nodes that do anything than it found.
static bool vanishes(const gs_pattern *pattern) {
  size_t left = 0;
  if (pattern->becomes)
    GS_EACH (node, pattern->becomes->nodes)
      left += !gs_same(node->op, "Identity");
  return pattern->becomes && left < pattern->body.nodes.count && pattern->body.nodes.count <= 3;
}

static const gs_pattern *pick_guest(gs_change *change, bool removable) {
  for (int draw = 0; draw < DRAWS && change->library && change->library->count; draw++) {
    const gs_pattern *guest = *GS_PICK(change, *change->library);
    if ((!removable || vanishes(guest)) && can_be_guest(guest))
      return guest;
  }
  return NULL;
}

const char *gs_insert_removable(gs_change *change) {
  const gs_pattern *guest = gs_random_chance(change->random, 0.5) ? pick_guest(change, true) : NULL;
  if (guest)
    return insert_guest(change, guest);
  gs_edge place;
  if (!gs_pick_edge(change, &place))
    return NULL;
  gs_node node = gs_node_new(change->arena, "Identity", place.name, 1, gs_new_name(change, "same"));
  *place.name = node.outputs.items[0];
  gs_insert_nodes(change, place.position, &node, 1);
  return gs_format(change->arena, "Identity %s", place.text);
}

const char *gs_insert_pattern(gs_change *change) {
  const gs_pattern *guest = pick_guest(change, false);
  return guest ? insert_guest(change, guest) : NULL;
}
