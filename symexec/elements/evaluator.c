// Follows a model's graphs: nodes, local functions, branches and loops.
#include "symexec/elements/node.h"

enum { MAX_DEPTH = 64, MAX_NESTED_NODES = 100000 };

typedef struct frame {
  const struct frame *parent; // whose tensors it sees
  gs_map arrays;
  gs_opsets opsets;
  // In a function: what its `@name`s stand for, and a text that tells this call from others.
  gs_attrs attrs;
  const char *caller;
  bool in_function;
  unsigned depth;
} frame;

typedef struct walk {
  gs_evaluator *evaluator;
  gs_arena *arena;
  size_t nested_nodes;
} walk;

typedef GS_VEC(const gs_array *) arrays;

gs_evaluator *gs_evaluator_new(gs_arena *arena, const gs_rulebook *rules, const gs_model *model,
                               const gs_evaluator_options *options) {
  gs_evaluator *evaluator = GS_NEW(arena, gs_evaluator);
  gs_arena *own = gs_arena_child(arena);
  *evaluator = (gs_evaluator){own, gs_arena_child(arena), rules, model, .plans = {own}};
  if (options)
    evaluator->options = *options;
  return evaluator;
}

// NULL for an omitted input.
static const gs_array *lookup(const walk *w, const frame *scope, const char *name) {
  bool in_function = scope->in_function;
  for (const frame *outer = scope; outer && *name; outer = outer->parent) {
    const gs_array *array = gs_map_get(&outer->arrays, name);
    if (array)
      return array;
  }
  return !*name || in_function
             ? NULL
             : gs_unknown_array(w->arena, NULL, NULL, gs_format(w->arena, "'%s' was not given", name));
}

static void define_initializers(const walk *w, frame *scope, const gs_graph *graph) {
  GS_EACH (tensor, graph->initializers)
    if (!gs_map_get(&scope->arrays, tensor->name))
      gs_map_set(&scope->arrays, tensor->name, gs_array_of_tensor(w->arena, tensor));
}

static void run_node(walk *w, frame *scope, const gs_node *node);

// The graph's outputs; NULL when there has been too much nested work.
static const gs_array **run_graph(walk *w, frame scope, const gs_graph *graph, const gs_array *const *inputs,
                                  size_t count) {
  w->nested_nodes += graph->nodes.count + 1;
  if (++scope.depth > MAX_DEPTH || w->nested_nodes > MAX_NESTED_NODES)
    return NULL;
  scope.arrays = (gs_map){w->arena};
  for (size_t i = 0; i < count && i < graph->inputs.count; i++)
    gs_map_set(&scope.arrays, graph->inputs.items[i].name, inputs[i]);
  define_initializers(w, &scope, graph);
  GS_EACH (node, graph->nodes)
    run_node(w, &scope, node);
  const gs_array **outputs = GS_ARRAY(w->arena, const gs_array *, graph->outputs.count);
  for (size_t i = 0; i < graph->outputs.count; i++)
    if (!(outputs[i] = lookup(w, &scope, graph->outputs.items[i].name)))
      return NULL;
  return outputs;
}

static const gs_array **run_subgraph(walk *w, const frame *outer, const gs_graph *graph, const gs_array *const *inputs,
                                     size_t count) {
  frame scope = *outer;
  scope.parent = outer;
  return run_graph(w, scope, graph, inputs, count);
}

static const gs_graph *subgraph(const gs_node *node, const char *name, size_t outputs) {
  const gs_attr *attr = gs_find_attr(&node->attrs, name);
  return attr && attr->graphs.count == 1 && attr->graphs.items[0]->outputs.count == outputs ? attr->graphs.items[0]
                                                                                            : NULL;
}

static bool is_scalar(const gs_array *array, gs_dtype dtype) {
  return array && array->kind == GS_ARRAY_NUMBERS && array->count == 1 && array->dtype == dtype;
}

static bool is_certain(const gs_array *array, gs_dtype dtype) {
  return is_scalar(array, dtype) && gs_number_is_exact(dtype, gs_number_at(array, 0));
}

static bool same_type(const gs_array *a, const gs_array *b) {
  return a->dtype == b->dtype && a->dims.count == b->dims.count &&
         (!a->dims.count || memcmp(a->dims.items, b->dims.items, a->dims.count * sizeof(int64_t)) == 0);
}

static const gs_array *either(const walk *w, const gs_array *a, const gs_array *b) {
  if (a->kind != GS_ARRAY_NUMBERS || b->kind != GS_ARRAY_NUMBERS || !same_type(a, b))
    return NULL;
  gs_array *result = gs_array_of_numbers(w->arena, a->dtype, a->dims.items, a->dims.count);
  for (size_t i = 0; i < a->count; i++)
    result->numbers[i] = gs_number_hull(a->dtype, gs_number_at(a, i), gs_number_at(b, i));
  return result;
}

// This and the functions like it leave NULL the outputs that they cannot give.
static void run_if(walk *w, const frame *scope, const gs_node *node, const gs_array *const *inputs,
                   const gs_array **outputs) {
  size_t count = node->outputs.count;
  const gs_graph *arms[] = {subgraph(node, "else_branch", count), subgraph(node, "then_branch", count)};
  if (!arms[0] || !arms[1] || node->inputs.count != 1 || !is_scalar(inputs[0], GS_BOOL))
    return;
  bool holds = gs_number_at(inputs[0], 0).integer, certain = is_certain(inputs[0], GS_BOOL);
  const gs_array **taken = run_subgraph(w, scope, arms[holds], NULL, 0);
  const gs_array **other = certain ? taken : run_subgraph(w, scope, arms[!holds], NULL, 0);
  for (size_t i = 0; taken && other && i < count; i++)
    outputs[i] = certain ? taken[i] : either(w, taken[i], other[i]);
}

static const gs_array *stacked(const walk *w, arrays parts) {
  GS_EACH (part, parts)
    if ((*part)->kind != GS_ARRAY_NUMBERS || !same_type(*part, parts.items[0]))
      return (*part)->kind != GS_ARRAY_UNKNOWN ? NULL
                                               : gs_unknown_array(w->arena, NULL, (*part)->origin, (*part)->reason);
  if (!parts.items)
    return NULL;
  gs_ints dims = {0};
  GS_PUSH(w->arena, &dims, (int64_t)parts.count);
  GS_EACH (dim, parts.items[0]->dims)
    GS_PUSH(w->arena, &dims, *dim);
  gs_array *result = gs_array_of_numbers(w->arena, parts.items[0]->dtype, dims.items, dims.count);
  for (size_t i = 0, size = parts.items[0]->count; i < result->count; i++)
    result->numbers[i] = gs_number_at(parts.items[i / size], i % size);
  return result;
}

static const gs_array *scalar(const walk *w, gs_dtype dtype, int64_t value) {
  gs_array *array = gs_array_of_numbers(w->arena, dtype, NULL, 0);
  array->numbers[0] = gs_exact_integer(value);
  return array;
}

static void run_loop(walk *w, const frame *scope, const gs_node *node, const gs_array *const *inputs,
                     const gs_array **outputs) {
  size_t count = node->inputs.count, carried = count - 2, results = node->outputs.count;
  const gs_graph *body = subgraph(node, "body", results + 1);
  if (!body || count < 2 || results < carried || body->inputs.count != count ||
      (inputs[0] && !is_certain(inputs[0], GS_INT64)))
    return;
  const gs_array **state = gs_duplicate(w->arena, inputs, count, sizeof *inputs);
  arrays *scans = GS_ARRAY(w->arena, arrays, results);
  state[1] = inputs[1] ? inputs[1] : scalar(w, GS_BOOL, true);
  for (int64_t round = 0; !inputs[0] || round < gs_number_at(inputs[0], 0).integer; round++) {
    // Without a condition as input, the specification ignores the body's, and runtimes do not.
    if (!is_certain(state[1], GS_BOOL) || (!inputs[1] && !gs_number_at(state[1], 0).integer))
      return;
    if (!gs_number_at(state[1], 0).integer)
      break;
    state[0] = scalar(w, GS_INT64, round);
    const gs_array **next = run_subgraph(w, scope, body, state, count);
    if (!next)
      return;
    memcpy(state + 1, next, (carried + 1) * sizeof *next);
    for (size_t i = carried; i < results; i++)
      GS_PUSH(w->arena, &scans[i], next[i + 1]);
  }
  for (size_t i = 0; i < results; i++)
    outputs[i] = i < carried ? state[i + 2] : stacked(w, scans[i]);
}

static void run_function(walk *w, const frame *outer, const gs_function *function, const gs_node *call,
                         const char *identity, const gs_array *const *inputs, const gs_array **outputs) {
  frame scope = {NULL,
                 .opsets = outer->opsets,
                 .attrs = call->attrs,
                 .caller = identity,
                 .in_function = true,
                 .depth = outer->depth};
  GS_UNSHARE(w->arena, &scope.opsets);
  GS_UNSHARE(w->arena, &scope.attrs);
  GS_EACH (opset, function->opsets)
    if (!gs_opset_version(&scope.opsets, opset->domain))
      gs_set_opset(w->arena, &scope.opsets, opset->domain, opset->version);
  GS_EACH (attr, function->attrs)
    if (!attr->no_default && !gs_find_attr(&scope.attrs, attr->name))
      GS_PUSH(w->arena, &scope.attrs, *attr);
  const gs_array **results = run_graph(w, scope, &function->body, inputs, call->inputs.count);
  for (size_t i = 0; results && i < call->outputs.count && i < function->body.outputs.count; i++)
    outputs[i] = results[i];
}

// In a function, a copy of the node with the values of its `@name`s.
static const gs_node *with_attributes(const walk *w, const frame *scope, const gs_node *node) {
  bool refers = false;
  GS_EACH (attr, node->attrs)
    refers |= scope->in_function && attr->expr;
  if (!refers)
    return node;
  gs_node *copy = gs_duplicate(w->evaluator->arena, node, 1, sizeof *node);
  copy->attrs = (gs_attrs){0};
  GS_EACH (attr, node->attrs) {
    const gs_attr *value = attr->expr && attr->expr->name ? gs_find_attr(&scope->attrs, attr->expr->name) : attr;
    if (!value)
      continue;
    GS_PUSH(w->evaluator->arena, &copy->attrs, *value);
    copy->attrs.items[copy->attrs.count - 1].name = attr->name;
  }
  return copy;
}

static void run_operator(walk *w, const frame *scope, const gs_node *written, const gs_array *const *inputs,
                         const gs_array **outputs) {
  const gs_evaluator *evaluator = w->evaluator;
  const gs_node *node = with_attributes(w, scope, written);
  const char *identity = gs_format(w->arena, "%s%p ", scope->caller, (const void *)written);
  const gs_function *function = gs_find_function(&evaluator->model->functions, node);
  bool standard = !*node->domain;
  if (function &&
      (!standard || !gs_find_rule(evaluator->rules, GS_RULE_SHAPES, node->op, gs_opset_version(&scope->opsets, ""))))
    run_function(w, scope, function, node, identity, inputs, outputs);
  else if (standard && gs_same(node->op, "If"))
    run_if(w, scope, node, inputs, outputs);
  else if (standard && gs_same(node->op, "Loop"))
    run_loop(w, scope, node, inputs, outputs);
  else
    gs_compute_node(w->evaluator, w->arena, &scope->opsets, node, identity, inputs, outputs);
}

static void run_node(walk *w, frame *scope, const gs_node *node) {
  const gs_evaluator_options *options = &w->evaluator->options;
  bool needed = false;
  GS_EACH (name, node->outputs)
    needed |= **name && !gs_map_get(&scope->arrays, *name);
  if (!needed)
    return;
  const gs_array **inputs = GS_ARRAY(w->arena, const gs_array *, node->inputs.count);
  const gs_array **outputs = GS_ARRAY(w->arena, const gs_array *, node->outputs.count);
  for (size_t i = 0; i < node->inputs.count; i++)
    inputs[i] = lookup(w, scope, node->inputs.items[i]);
  run_operator(w, scope, node, inputs, outputs);
  for (size_t i = 0; i < node->outputs.count; i++) {
    const char *name = node->outputs.items[i];
    if (!*name || gs_map_get(&scope->arrays, name))
      continue;
    const gs_array *output = outputs[i];
    if (!output)
      output = gs_unknown_array(
          w->arena, NULL, node,
          gs_format(w->arena, "%s cannot be followed: its course is not certain, or it takes too many steps",
                    node->op));
    const gs_array *supplied = output->kind == GS_ARRAY_UNKNOWN && options->supply
                                   ? options->supply(options->context, node, i, inputs, output)
                                   : NULL;
    gs_map_set(&scope->arrays, name, supplied ? supplied : output);
  }
}

gs_map gs_evaluate_nodes(gs_evaluator *evaluator, gs_arena *arena, const gs_map *given, const gs_node *const *nodes,
                         size_t count) {
  walk w = {evaluator, arena};
  frame scope = {NULL, {arena}, evaluator->model->opsets, .caller = ""};
  GS_EACH (entry, given->entries)
    gs_map_set(&scope.arrays, entry->key, entry->value);
  define_initializers(&w, &scope, &evaluator->model->graph);
  GS_EACH (input, evaluator->model->graph.inputs)
    gs_map_set(&scope.arrays, input->name, lookup(&w, &scope, input->name));
  for (size_t i = 0; i < count; i++)
    run_node(&w, &scope, nodes[i]);
  return scope.arrays;
}

gs_map gs_evaluate_model(gs_evaluator *evaluator, gs_arena *arena, const gs_map *given) {
  const gs_nodes *all = &evaluator->model->graph.nodes;
  const gs_node **nodes = GS_ARRAY(arena, const gs_node *, all->count);
  for (size_t i = 0; i < all->count; i++)
    nodes[i] = &all->items[i];
  return gs_evaluate_nodes(evaluator, arena, given, nodes, all->count);
}
