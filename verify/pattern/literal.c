#include "verify/pattern/literal.h"

#include <math.h>
#include <stdlib.h>

// The shortest decimal that gives the same element.
static double shortest(gs_arena *arena, gs_dtype dtype, double value) {
  gs_text text = {.arena = arena};
  gs_print_real(&text, value, dtype != GS_DOUBLE);
  return strtod(gs_text_string(&text), NULL);
}

static const gs_expr *element(gs_arena *arena, const gs_tensor *tensor, size_t index) {
  if (!gs_dtype_is_float(tensor->dtype))
    return gs_expr_int(arena, gs_tensor_int(tensor, index));
  double value = gs_tensor_real(tensor, index);
  if (!isinf(value))
    return gs_expr_real(arena, shortest(arena, tensor->dtype, value));
  const gs_expr *infinity = gs_expr_named(arena, GS_EXPR_NAME, "inf");
  return value > 0 ? infinity : gs_expr_unary(arena, GS_EXPR_NEG, infinity);
}

const gs_expr *gs_literal_fill(gs_arena *arena, const gs_tensor *tensor, bool compact) {
  if (tensor->missing || gs_dtype_about(tensor->dtype)->kind == GS_CLASS_OTHER)
    return NULL;
  size_t count = gs_tensor_count(tensor);
  bool uniform = count > 0 && compact;
  for (size_t i = 0; i < count; i++) {
    if (isnan(gs_tensor_real(tensor, i)))
      return NULL;
    uniform &=
        gs_tensor_real(tensor, i) == gs_tensor_real(tensor, 0) && gs_tensor_int(tensor, i) == gs_tensor_int(tensor, 0);
  }
  if (uniform)
    return element(arena, tensor, 0);
  gs_expr *list = GS_NEW(arena, gs_expr);
  list->kind = GS_EXPR_LIST;
  for (size_t i = 0; i < count; i++)
    GS_PUSH(arena, &list->operands, element(arena, tensor, i));
  return list;
}

gs_value gs_literal_input(gs_arena *arena, const gs_tensor *tensor) {
  bool parameter = tensor->dtype == GS_INT64 && tensor->dims.count == 1;
  return (gs_value){tensor->name, gs_tensor_type(arena, tensor->dtype, tensor->dims.items, tensor->dims.count), true,
                    gs_literal_fill(arena, tensor, !parameter)};
}

static bool is_plain_constant(const gs_node *node) {
  return !*node->domain && gs_same(node->op, "Constant") && node->outputs.count == 1 && node->attrs.count == 1 &&
         node->attrs.items[0].kind == GS_ATTR_TENSOR && node->attrs.items[0].tensors.count == 1;
}

void gs_hoist_constants(gs_arena *arena, gs_graph *graph) {
  GS_EACH (node, graph->nodes) {
    if (!is_plain_constant(node))
      continue;
    gs_tensor tensor = node->attrs.items[0].tensors.items[0];
    tensor.name = node->outputs.items[0];
    GS_PUSH(arena, &graph->initializers, tensor);
  }
  GS_KEEP(node, graph->nodes, !is_plain_constant(node));
}

void gs_rename_tensor(gs_graph *graph, const char *from, const char *to) {
  GS_EACH (node, graph->nodes) {
    gs_redirect_reads(node, from, to);
    GS_EACH (output, node->outputs)
      *output = gs_same(*output, from) ? to : *output;
  }
  gs_values *lists[] = {&graph->inputs, &graph->outputs};
  for (size_t i = 0; i < GS_COUNT(lists); i++)
    GS_EACH (value, *lists[i])
      value->name = gs_same(value->name, from) ? to : value->name;
  GS_EACH (tensor, graph->initializers)
    tensor->name = gs_same(tensor->name, from) ? to : tensor->name;
}

static bool is_made(const gs_graph *graph, const char *name) {
  GS_EACH (node, graph->nodes)
    if (gs_contains(&node->outputs, name))
      return true;
  return false;
}

const char *gs_unused_name(gs_arena *arena, const gs_graph *body, const gs_graph *rewritten, const char *stem) {
  for (unsigned number = 1;; number++) {
    const char *name = gs_format(arena, "%s%u", stem, number);
    if (!gs_find_value(&body->inputs, name) && !is_made(body, name) && !is_made(rewritten, name) &&
        !gs_find_tensor(&rewritten->initializers, name))
      return name;
  }
}

void gs_align_rewrite(gs_arena *arena, const gs_graph *body, gs_graph *rewritten) {
  rewritten->value_infos.count = 0;
  GS_EACH (tensor, rewritten->initializers)
    gs_rename_tensor(rewritten, tensor->name, gs_unused_name(arena, body, rewritten, "k"));
  GS_EACH (node, rewritten->nodes) {
    node->name = NULL;
    GS_EACH (name, node->outputs)
      if (**name)
        gs_rename_tensor(rewritten, *name, gs_unused_name(arena, body, rewritten, "t"));
  }
  for (size_t i = 0; i < body->outputs.count; i++) {
    const char *own = rewritten->outputs.items[i].name, *wanted = body->outputs.items[i].name;
    if (is_made(rewritten, own) && !gs_find_value(&body->outputs, own))
      gs_rename_tensor(rewritten, own, wanted);
    else if (!gs_same(own, wanted))
      GS_PUSH(arena, &rewritten->nodes, gs_node_new(arena, "Identity", &own, 1, wanted));
  }
}
