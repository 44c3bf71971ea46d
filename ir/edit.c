// Copying and rewiring graphs (ir/graph.h) and patterns (ir/unit.h).
#include "base/map.h"
#include "ir/unit.h"

static void unshare_tensors(gs_arena *arena, gs_tensors *tensors) {
  GS_UNSHARE(arena, tensors);
  GS_EACH (tensor, *tensors)
    GS_UNSHARE(arena, &tensor->dims);
}

static void unshare_values(gs_arena *arena, gs_values *values) {
  GS_UNSHARE(arena, values);
  GS_EACH (value, *values)
    GS_UNSHARE(arena, &value->type.dims);
}

static gs_graph *copy_subgraph(gs_arena *arena, const gs_graph *graph) {
  gs_graph *copy = GS_NEW(arena, gs_graph);
  *copy = gs_copy_graph(arena, graph);
  return copy;
}

static void unshare_attrs(gs_arena *arena, gs_attrs *attrs) {
  GS_UNSHARE(arena, attrs);
  GS_EACH (attr, *attrs) {
    GS_UNSHARE(arena, &attr->ints);
    GS_UNSHARE(arena, &attr->floats);
    GS_UNSHARE(arena, &attr->strings);
    GS_UNSHARE(arena, &attr->types);
    GS_UNSHARE(arena, &attr->graphs);
    unshare_tensors(arena, &attr->tensors);
    GS_EACH (graph, attr->graphs)
      *graph = copy_subgraph(arena, *graph);
  }
}

static void unshare_functions(gs_arena *arena, gs_functions *functions) {
  GS_UNSHARE(arena, functions);
  GS_EACH (function, *functions) {
    GS_UNSHARE(arena, &function->opsets);
    unshare_attrs(arena, &function->attrs);
    function->body = gs_copy_graph(arena, &function->body);
  }
}

gs_node gs_copy_node(gs_arena *arena, const gs_node *node) {
  gs_node copy = *node;
  GS_UNSHARE(arena, &copy.inputs);
  GS_UNSHARE(arena, &copy.outputs);
  unshare_attrs(arena, &copy.attrs);
  return copy;
}

gs_graph gs_copy_graph(gs_arena *arena, const gs_graph *graph) {
  gs_graph copy = *graph;
  unshare_values(arena, &copy.inputs);
  unshare_values(arena, &copy.outputs);
  unshare_values(arena, &copy.value_infos);
  unshare_tensors(arena, &copy.initializers);
  GS_UNSHARE(arena, &copy.nodes);
  GS_EACH (node, copy.nodes)
    *node = gs_copy_node(arena, node);
  return copy;
}

gs_model *gs_copy_model(gs_arena *arena, const gs_model *model) {
  gs_model *copy = gs_duplicate(arena, model, 1, sizeof *model);
  GS_UNSHARE(arena, &copy->opsets);
  GS_UNSHARE(arena, &copy->metadata);
  copy->graph = gs_copy_graph(arena, &model->graph);
  unshare_functions(arena, &copy->functions);
  return copy;
}

gs_pattern *gs_copy_pattern(gs_arena *arena, const gs_pattern *pattern) {
  gs_pattern *copy = gs_duplicate(arena, pattern, 1, sizeof *pattern);
  unshare_attrs(arena, &copy->variables);
  copy->body = gs_copy_graph(arena, &pattern->body);
  if (pattern->becomes)
    copy->becomes = copy_subgraph(arena, pattern->becomes);
  GS_UNSHARE(arena, &copy->clauses);
  GS_UNSHARE(arena, &copy->triggers);
  GS_UNSHARE(arena, &copy->config);
  GS_UNSHARE(arena, &copy->imports);
  unshare_functions(arena, &copy->functions);
  return copy;
}

static bool has_conjunct(const gs_expr *expr, const char *predicate, const char *tensor) {
  const gs_expr **operands = expr->operands.items;
  if (expr->kind == GS_EXPR_AND)
    return has_conjunct(operands[0], predicate, tensor) || has_conjunct(operands[1], predicate, tensor);
  return expr->kind == GS_EXPR_CALL && expr->operands.count == 1 && gs_same(expr->name, predicate) &&
         operands[0]->kind == GS_EXPR_NAME && gs_same(operands[0]->name, tensor);
}

bool gs_pattern_asks(const gs_pattern *pattern, const char *predicate, const char *tensor) {
  GS_EACH (clause, pattern->clauses)
    if (clause->kind != GS_CLAUSE_LET && has_conjunct(clause->expr, predicate, tensor))
      return true;
  return false;
}

static bool defines(const gs_graph *graph, const char *name) {
  GS_EACH (node, graph->nodes)
    if (gs_contains(&node->outputs, name))
      return true;
  return gs_find_value(&graph->inputs, name) || gs_find_tensor(&graph->initializers, name);
}

static void add_name(gs_arena *arena, gs_strings *names, const char *name) {
  if (*name && !gs_contains(names, name))
    GS_PUSH(arena, names, name);
}

static void add_outer_reads(gs_arena *arena, const gs_graph *graph, gs_strings *names) {
  gs_strings reads = {0};
  GS_EACH (node, graph->nodes)
    gs_node_reads(arena, node, &reads);
  GS_EACH (output, graph->outputs)
    add_name(arena, &reads, output->name);
  GS_EACH (name, reads)
    if (!defines(graph, *name))
      add_name(arena, names, *name);
}

void gs_node_reads(gs_arena *arena, const gs_node *node, gs_strings *names) {
  GS_EACH (input, node->inputs)
    add_name(arena, names, *input);
  GS_EACH (attr, node->attrs)
    GS_EACH (graph, attr->graphs)
      add_outer_reads(arena, *graph, names);
}

void gs_redirect_reads(gs_node *node, const char *from, const char *to) {
  GS_EACH (input, node->inputs)
    if (gs_same(*input, from))
      *input = to;
  GS_EACH (attr, node->attrs)
    GS_EACH (graph, attr->graphs) {
      if (defines(*graph, from))
        continue;
      GS_EACH (inner, (*graph)->nodes)
        gs_redirect_reads(inner, from, to);
      GS_EACH (output, (*graph)->outputs)
        if (gs_same(output->name, from))
          output->name = to;
    }
}

static bool makes_any(const gs_node *node, const gs_map *names) {
  GS_EACH (output, node->outputs)
    if (gs_map_get(names, *output))
      return true;
  return false;
}

void gs_prune_graph(gs_arena *arena, gs_graph *graph) {
  gs_map live = {.arena = arena};
  GS_EACH (output, graph->outputs)
    gs_map_set(&live, output->name, graph);
  for (size_t i = graph->nodes.count; i-- > 0;) {
    gs_strings reads = {0};
    if (makes_any(&graph->nodes.items[i], &live))
      gs_node_reads(arena, &graph->nodes.items[i], &reads);
    GS_EACH (name, reads)
      gs_map_set(&live, *name, graph);
  }
  GS_KEEP(node, graph->nodes, makes_any(node, &live));
  GS_KEEP(tensor, graph->initializers, gs_map_get(&live, tensor->name));
  GS_KEEP(input, graph->inputs, gs_map_get(&live, input->name));
  GS_KEEP(value, graph->value_infos, gs_map_get(&live, value->name));
}
