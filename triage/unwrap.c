// Taking nodes out of a local function, a closure, an If or a Loop, and into the main graph.
#include "triage/surgery.h"

enum { MOST_ROUNDS = 4 };

// The main graph while a node is being replaced.
typedef struct splice {
  gs_arena *arena;
  gs_test *test;
  gs_map names;
  gs_nodes nodes; // those before the node, then what has been taken out of it
  size_t first;   // of the latter
} splice;

static void rename_in_nodes(gs_node *nodes, size_t count, const char *from, const char *to) {
  for (size_t i = 0; i < count; i++) {
    gs_redirect_reads(&nodes[i], from, to);
    GS_EACH (output, nodes[i].outputs)
      if (gs_same(*output, from))
        *output = to;
  }
}

static void rename_in_graph(gs_graph *graph, const char *from, const char *to) {
  rename_in_nodes(graph->nodes.items, graph->nodes.count, from, to);
  GS_EACH (output, graph->outputs)
    if (gs_same(output->name, from))
      output->name = to;
}

static const char *make_fresh(splice *into, gs_graph *graph, const char *name) {
  const char *fresh = gs_fresh_name(&into->names, name);
  rename_in_graph(graph, name, fresh);
  return fresh;
}

// Appends the nodes of `graph`, which is a copy, reading `arguments` for its inputs. Returns its outputs' new names.
static gs_strings splice_graph(splice *into, gs_graph graph, const gs_strings *arguments) {
  GS_EACH (input, graph.inputs)
    input->name = make_fresh(into, &graph, input->name);
  GS_EACH (initializer, graph.initializers) {
    initializer->name = make_fresh(into, &graph, initializer->name);
    gs_add_source(into->arena, into->test, *initializer, true);
  }
  GS_EACH (node, graph.nodes)
    GS_EACH (output, node->outputs)
      if (**output)
        make_fresh(into, &graph, *output);
  for (size_t i = 0; i < graph.inputs.count; i++)
    rename_in_graph(&graph, graph.inputs.items[i].name, i < arguments->count ? arguments->items[i] : "");
  GS_EACH (node, graph.nodes)
    GS_PUSH(into->arena, &into->nodes, *node);
  gs_strings results = {0};
  GS_EACH (output, graph.outputs)
    GS_PUSH(into->arena, &results, output->name);
  return results;
}

static void bind_attributes(gs_graph *graph, const gs_node *call, const gs_function *function) {
  GS_EACH (node, graph->nodes) {
    GS_EACH (attr, node->attrs) {
      GS_EACH (inner, attr->graphs)
        bind_attributes(*inner, call, function);
      const gs_attr *value = attr->expr ? gs_find_attr(&call->attrs, attr->expr->name) : NULL;
      if (attr->expr && !value)
        value = gs_find_attr(&function->attrs, attr->expr->name);
      if (value && !value->no_default) {
        const char *name = attr->name;
        *attr = *value;
        attr->name = name;
      }
    }
    GS_KEEP(attr, node->attrs, !attr->expr);
  }
}

static gs_strings splice_call(splice *into, const gs_node *call, const gs_function *function) {
  gs_opsets *opsets = &into->test->model->opsets;
  GS_EACH (opset, function->opsets)
    if (!gs_opset_version(opsets, opset->domain))
      gs_set_opset(into->arena, opsets, opset->domain, opset->version);
  gs_graph body = gs_copy_graph(into->arena, &function->body);
  bind_attributes(&body, call, function);
  return splice_graph(into, body, &call->inputs);
}

// The first element of the node's input, or `otherwise` if it is omitted; -1 when it was not recorded.
static int64_t recorded_input(const gs_recording *recording, const gs_node *node, size_t index, int64_t otherwise) {
  if (index >= node->inputs.count || !*node->inputs.items[index])
    return otherwise;
  const gs_tensor *tensor = gs_map_get(&recording->values, node->inputs.items[index]);
  return tensor && gs_tensor_count(tensor) == 1 ? gs_tensor_int(tensor, 0) : -1;
}

static const gs_graph *subgraph(const gs_node *node, const char *name) {
  const gs_attr *attr = gs_find_attr(&node->attrs, name);
  return attr && attr->graphs.count ? attr->graphs.items[0] : NULL;
}

static gs_strings splice_branch(splice *into, const gs_node *node, const gs_recording *recording) {
  int64_t condition = recorded_input(recording, node, 0, -1);
  const gs_graph *branch = subgraph(node, condition ? "then_branch" : "else_branch");
  if (condition < 0 || !branch)
    return (gs_strings){0};
  return splice_graph(into, gs_copy_graph(into->arena, branch), &(gs_strings){0});
}

// An operator of another domain is taken to run its `body` once, on its inputs: the caller checks the result.
static gs_strings splice_closure(splice *into, const gs_node *node) {
  const gs_graph *body = subgraph(node, "body");
  return body ? splice_graph(into, gs_copy_graph(into->arena, body), &node->inputs) : (gs_strings){0};
}

static const char *add_scalar(splice *into, const char *stem, gs_dtype dtype, int64_t value) {
  gs_tensor scalar = gs_tensor_new(into->arena, gs_fresh_name(&into->names, stem), dtype, NULL, 0);
  gs_tensor_set_int(&scalar, 0, value);
  gs_add_source(into->arena, into->test, scalar, false);
  return scalar.name;
}

// The condition is taken to stay true, and a scanned output is that of the last round: the caller checks the result.
static gs_strings splice_rounds(splice *into, const gs_node *node, const gs_recording *recording) {
  int64_t rounds = recorded_input(recording, node, 0, 1);
  const gs_graph *body = subgraph(node, "body");
  if (rounds < 1 || !body || node->inputs.count < 2)
    return (gs_strings){0};
  gs_strings arguments = node->inputs, results = {0};
  GS_UNSHARE(into->arena, &arguments);
  arguments.items[1] = add_scalar(into, "going", GS_BOOL, 1);
  for (int64_t round = 0; round < rounds && round < MOST_ROUNDS; round++) {
    arguments.items[0] = add_scalar(into, "round", GS_INT64, round);
    results = splice_graph(into, gs_copy_graph(into->arena, body), &arguments);
    if (!results.items || results.count + 1 < arguments.count)
      return (gs_strings){0};
    for (size_t i = 2; i < arguments.count; i++)
      arguments.items[i] = results.items[i - 1];
  }
  return (gs_strings){results.items + 1, results.count - 1};
}

// Gives `result` the name `output`, with an Identity only where it has to keep its own.
static void name_result(splice *into, const gs_node *node, gs_strings *results, size_t index) {
  const char *result = results->items[index], *output = node->outputs.items[index];
  bool made_here = false;
  for (size_t i = into->first; i < into->nodes.count; i++)
    made_here = made_here || gs_contains(&into->nodes.items[i].outputs, result);
  if (!made_here || gs_contains(&node->outputs, result)) {
    GS_PUSH(into->arena, &into->nodes, gs_node_new(into->arena, "Identity", &result, 1, output));
    return;
  }
  rename_in_nodes(into->nodes.items + into->first, into->nodes.count - into->first, result, output);
  GS_EACH (other, *results)
    if (gs_same(*other, result))
      *other = output;
}

// Several rounds, or several calls, would repeat a node's name.
static void unname_repeats(gs_arena *arena, gs_nodes *nodes) {
  gs_map seen = {.arena = arena};
  GS_EACH (node, *nodes) {
    if (node->name && gs_map_get(&seen, node->name))
      node->name = NULL;
    if (node->name)
      gs_map_set(&seen, node->name, node);
  }
}

bool gs_wraps_nodes(const gs_model *model, const gs_node *node) {
  GS_EACH (attr, node->attrs)
    if (attr->graphs.count)
      return true;
  return gs_find_function(&model->functions, node);
}

bool gs_unwrap_node(gs_arena *arena, gs_test *test, size_t index, const gs_recording *recording) {
  gs_graph *graph = &test->model->graph;
  const gs_node *node = &graph->nodes.items[index];
  splice into = {arena, test, gs_tensor_names(arena, test->model), {graph->nodes.items, index}, index};
  GS_UNSHARE(arena, &into.nodes);
  const gs_function *function = gs_find_function(&test->model->functions, node);
  gs_strings results = {0};
  if (function)
    results = splice_call(&into, node, function);
  else if (*node->domain)
    results = splice_closure(&into, node);
  else if (gs_same(gs_qualified_op(arena, node), "If"))
    results = splice_branch(&into, node, recording);
  else if (gs_same(gs_qualified_op(arena, node), "Loop"))
    results = splice_rounds(&into, node, recording);
  if (!results.count || results.count < node->outputs.count)
    return false;
  for (size_t i = 0; i < node->outputs.count; i++)
    if (*node->outputs.items[i])
      name_result(&into, node, &results, i);
  for (size_t i = index + 1; i < graph->nodes.count; i++)
    GS_PUSH(arena, &into.nodes, graph->nodes.items[i]);
  unname_repeats(arena, &into.nodes);
  graph->nodes = into.nodes;
  return true;
}
