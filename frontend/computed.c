#include "frontend/computed.h"

// What the second operand of a function is.
typedef enum operand { NONE, TENSOR, SIZES, ATTRIBUTE } operand;

typedef struct operation {
  gs_expr_kind kind;
  operand second;
  const char *function, *op;
  const char *attribute;
} operation;

static const operation operations[] = {
    {GS_EXPR_NEG, NONE, NULL, "Neg"},
    {GS_EXPR_ADD, TENSOR, NULL, "Add"},
    {GS_EXPR_SUB, TENSOR, NULL, "Sub"},
    {GS_EXPR_MUL, TENSOR, NULL, "Mul"},
    {GS_EXPR_DIV, TENSOR, NULL, "Div"},
    {GS_EXPR_CALL, NONE, "abs", "Abs"},
    {GS_EXPR_CALL, NONE, "sqrt", "Sqrt"},
    {GS_EXPR_CALL, NONE, "exp", "Exp"},
    {GS_EXPR_CALL, NONE, "log", "Log"},
    {GS_EXPR_CALL, TENSOR, "pow", "Pow"},
    {GS_EXPR_CALL, TENSOR, "min", "Min"},
    {GS_EXPR_CALL, TENSOR, "max", "Max"},
    {GS_EXPR_CALL, SIZES, "reshape", "Reshape"},
    {GS_EXPR_CALL, ATTRIBUTE, "transpose", "Transpose", "perm"},
    {GS_EXPR_CALL, ATTRIBUTE, "cast", "Cast", "to"},
};

typedef struct lowering {
  gs_arena *arena;
  gs_diags *diags;
  gs_values tensors; // that an expression may read, each with its dtype
  gs_graph lowered;
  const char *stem; // of new names
  unsigned names_made;
  bool failed;
} lowering;

static const operation *operation_of(const gs_expr *expr) {
  for (const operation *entry = operations; entry < operations + GS_COUNT(operations); entry++)
    if (entry->kind == expr->kind && gs_same(entry->function, expr->name) &&
        expr->operands.count == (entry->second == NONE ? 1 : 2))
      return entry;
  return NULL;
}

// Sets the dtype that the expression's elements have. False if it is no tensor, but a number or a list.
static bool is_tensor(const lowering *job, const gs_expr *expr, gs_type *type) {
  const gs_value *named = expr->kind == GS_EXPR_NAME ? gs_find_value(&job->tensors, expr->name) : NULL;
  if (named) {
    *type = (gs_type){GS_TYPE_TENSOR, named->type.dtype, named->type.dtype_variable, .ranked = true};
    return true;
  }
  const operation *entry = operation_of(expr);
  if (!entry || !(is_tensor(job, expr->operands.items[0], type) ||
                  (entry->second == TENSOR && is_tensor(job, expr->operands.items[1], type))))
    return false;
  if (gs_same(entry->op, "Cast")) {
    const gs_expr *to = expr->operands.items[1];
    type->dtype = to->kind == GS_EXPR_NAME ? gs_dtype_named(to->name) : GS_UNDEFINED;
    type->dtype_variable = type->dtype || to->kind != GS_EXPR_NAME ? NULL : to->name;
  }
  return true;
}

static const char *new_name(lowering *job) { return gs_format(job->arena, "%s.%u", job->stem, ++job->names_made); }

static const char *add_fill(lowering *job, gs_type type, const gs_expr *fill) {
  gs_value constant = {new_name(job), type, true, fill, .span = fill->span};
  GS_PUSH(job->arena, &job->lowered.inputs, constant);
  return constant.name;
}

static const char *add_sizes(lowering *job, const gs_expr *list) {
  gs_expr *length = gs_expr_named(job->arena, GS_EXPR_CALL, "len");
  GS_PUSH(job->arena, &length->operands, list);
  gs_type type = gs_tensor_type(job->arena, GS_INT64, NULL, 0);
  GS_PUSH(job->arena, &type.dims, (gs_dim){GS_DIM_EXPR, .expr = length});
  return add_fill(job, type, list);
}

// Returns the name of the tensor that holds the expression, which is `name` if that is not NULL. A number becomes a
// scalar of the type `like`.
static const char *lower(lowering *job, const gs_expr *expr, gs_type like, const char *name) {
  gs_type type;
  if (!is_tensor(job, expr, &type))
    return add_fill(job, like, expr);
  const operation *entry = operation_of(expr);
  if (!entry && !gs_find_value(&job->tensors, expr->name)->is_const)
    job->failed =
        !gs_error(job->diags, expr->span, "'%s' is not `const`, so no constant can be computed from it", expr->name);
  if (!entry && !name)
    return expr->name;
  const gs_expr *second = entry && entry->second != NONE ? expr->operands.items[1] : NULL;
  const char *inputs[2] = {entry ? lower(job, expr->operands.items[0], type, NULL) : expr->name};
  if (second && entry->second != ATTRIBUTE)
    inputs[1] = entry->second == SIZES ? add_sizes(job, second) : lower(job, second, type, NULL);
  name = name ? name : new_name(job);
  gs_node node = gs_node_new(job->arena, entry ? entry->op : "Identity", inputs, inputs[1] ? 2 : 1, name);
  node.span = expr->span;
  if (second && entry->second == ATTRIBUTE)
    GS_PUSH(job->arena, &node.attrs, (gs_attr){entry->attribute, .expr = second, .span = second->span});
  GS_PUSH(job->arena, &job->lowered.nodes, node);
  return name;
}

static void lower_constant(lowering *job, gs_value constant) {
  gs_type type;
  if (is_tensor(job, constant.fill, &type)) {
    job->stem = constant.name;
    job->names_made = 0;
    lower(job, constant.fill, type, constant.name);
    if (constant.type.kind != GS_TYPE_NONE)
      GS_PUSH(job->arena, &job->lowered.value_infos, (gs_value){constant.name, constant.type, .span = constant.span});
    constant.type = type;
  } else if (constant.type.kind != GS_TYPE_TENSOR || !constant.type.ranked) {
    job->failed = !gs_error(job->diags, constant.span,
                            "'%s' is computed from no tensor, so it needs a dtype and a shape", constant.name);
  } else {
    GS_PUSH(job->arena, &job->lowered.inputs, constant);
  }
  GS_PUSH(job->arena, &job->tensors, constant);
}

bool gs_lower_computed_constants(gs_arena *arena, gs_pattern *pattern, gs_diags *diags) {
  lowering job = {arena, diags, pattern->body.inputs, *pattern->becomes};
  GS_UNSHARE(arena, &job.tensors);
  job.lowered.inputs = (gs_values){0};
  job.lowered.nodes = (gs_nodes){0};
  GS_EACH (constant, pattern->becomes->inputs)
    lower_constant(&job, *constant);
  GS_EACH (node, pattern->becomes->nodes)
    GS_PUSH(arena, &job.lowered.nodes, *node);
  *pattern->becomes = job.lowered;
  return !job.failed;
}
