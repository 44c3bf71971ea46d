// Making, describing and finding the parts of a graph. edit.c copies and rewires them.
#include "ir/graph.h"

#include <inttypes.h>

gs_type gs_tensor_type(gs_arena *arena, gs_dtype dtype, const int64_t *dims, size_t rank) {
  gs_type type = {.kind = GS_TYPE_TENSOR, .dtype = dtype, .ranked = true};
  for (size_t i = 0; i < rank; i++)
    GS_PUSH(arena, &type.dims, (gs_dim){GS_DIM_FIXED, dims[i]});
  return type;
}

const char *gs_dim_variable(const gs_dim *dim) {
  if (dim->kind == GS_DIM_PACK)
    return dim->expr->kind == GS_EXPR_NAME ? dim->expr->name : NULL;
  return dim->kind == GS_DIM_NAMED ? dim->name : NULL;
}

static void print_dim(gs_text *out, const gs_dim *dim) {
  if (dim->kind == GS_DIM_FIXED)
    gs_putf(out, "%" PRId64, dim->size);
  else if (dim->kind == GS_DIM_EXPR)
    gs_print_expr(out, dim->expr);
  else if (dim->kind == GS_DIM_PACK)
    gs_print_expr(out, gs_expr_unary(out->arena, GS_EXPR_SPLICE, dim->expr));
  else
    gs_put(out, dim->kind == GS_DIM_NAMED ? dim->name : "?");
}

static void print_tensor_type(gs_text *out, const gs_type *type) {
  gs_put(out, type->dtype_variable ? type->dtype_variable : type->dtype ? gs_dtype_name(type->dtype) : "?");
  if (type->ranked && !type->dims.count)
    return;
  gs_put(out, "[");
  for (size_t i = 0; i < type->dims.count; i++) {
    gs_put(out, i ? ", " : "");
    print_dim(out, &type->dims.items[i]);
  }
  gs_put(out, "]");
}

void gs_print_type(gs_text *out, const gs_type *type) {
  if (!type || type->kind == GS_TYPE_NONE) {
    gs_put(out, "?");
  } else if (type->kind == GS_TYPE_TENSOR) {
    print_tensor_type(out, type);
  } else if (type->kind == GS_TYPE_SPARSE) {
    gs_put(out, "sparse_tensor(");
    print_tensor_type(out, type);
    gs_put(out, ")");
  } else {
    if (type->kind == GS_TYPE_MAP)
      gs_putf(out, "map(%s, ", type->dtype_variable ? type->dtype_variable : gs_dtype_name(type->dtype));
    else
      gs_put(out, type->kind == GS_TYPE_SEQUENCE ? "seq(" : "optional(");
    gs_print_type(out, type->element);
    gs_put(out, ")");
  }
}

const char *gs_attr_kind_name(gs_attr_kind kind) {
  static const char *const names[] = {
      "undefined", "float",   "int",    "string",        "tensor",         "graph",      "floats",     "ints",
      "strings",   "tensors", "graphs", "sparse_tensor", "sparse_tensors", "type_proto", "type_protos"};
  return names[(size_t)kind < GS_COUNT(names) ? kind : GS_ATTR_NONE];
}

gs_attr gs_ints_attr(gs_arena *arena, const char *name, const int64_t *values, size_t count) {
  return (gs_attr){name, GS_ATTR_INTS, .ints = {gs_duplicate(arena, values, count, sizeof *values), count, count}};
}

gs_attr gs_int_attr(gs_arena *arena, const char *name, int64_t value) {
  gs_attr attr = gs_ints_attr(arena, name, &value, 1);
  attr.kind = GS_ATTR_INT;
  return attr;
}

gs_attr gs_graph_attr(gs_arena *arena, const char *name, gs_graph *graph) {
  gs_attr attr = {name, GS_ATTR_GRAPH};
  GS_PUSH(arena, &attr.graphs, graph);
  return attr;
}

gs_node gs_node_new(gs_arena *arena, const char *op, const char *const *inputs, size_t count, const char *output) {
  gs_node node = {.domain = "", .op = op, .inputs = {gs_duplicate(arena, inputs, count, sizeof *inputs), count, count}};
  GS_PUSH(arena, &node.outputs, output);
  return node;
}

const char *gs_qualified_op(gs_arena *arena, const gs_node *node) {
  return *node->domain ? gs_format(arena, "%s.%s", node->domain, node->op) : node->op;
}

const char *gs_describe_node(gs_arena *arena, const gs_node *node) {
  const char *op = gs_qualified_op(arena, node);
  if (node->name && *node->name)
    return gs_format(arena, "%s '%s'", op, node->name);
  GS_EACH (output, node->outputs)
    if (**output)
      return gs_format(arena, "%s that makes '%s'", op, *output);
  return op;
}

gs_attr *gs_find_attr(const gs_attrs *attrs, const char *name) {
  GS_EACH (attr, *attrs)
    if (gs_same(attr->name, name))
      return attr;
  return NULL;
}

gs_value *gs_find_value(const gs_values *values, const char *name) {
  GS_EACH (value, *values)
    if (gs_same(value->name, name))
      return value;
  return NULL;
}

gs_tensor *gs_find_tensor(const gs_tensors *tensors, const char *name) {
  GS_EACH (tensor, *tensors)
    if (gs_same(tensor->name, name))
      return tensor;
  return NULL;
}

const gs_function *gs_find_function(const gs_functions *functions, const gs_node *call) {
  GS_EACH (function, *functions)
    if (gs_same(function->body.name, call->op) && gs_same(function->domain, call->domain) &&
        gs_same(function->overload, call->overload))
      return function;
  return NULL;
}

int64_t gs_opset_version(const gs_opsets *opsets, const char *domain) {
  GS_EACH (opset, *opsets)
    if (gs_same(opset->domain, domain))
      return opset->version;
  return 0;
}

void gs_set_opset(gs_arena *arena, gs_opsets *opsets, const char *domain, int64_t version) {
  GS_EACH (opset, *opsets)
    if (gs_same(opset->domain, domain)) {
      opset->version = version;
      return;
    }
  GS_PUSH(arena, opsets, (gs_opset){domain, version});
}
