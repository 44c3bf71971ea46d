// Moves a row of the seed's nodes into a local function, or into an If or a Loop that captures what they read.
#include "synth/habits/habit.h"

enum { LONGEST_ROW = 4, MOST_TRIPS = 3 };
static const char MODULE_DOMAIN[] = "graftsmith";
static const double CHANCE_OF_REFERENCE = 0.6, CHANCE_OF_DEFAULT = 0.25;

typedef struct row {
  size_t at;
  gs_nodes nodes;
  gs_strings reads, results; // what it takes from the rest of the graph, and gives to it
} row;

// Inference in a function's body knows only ONNX's own operators.
static bool can_move(const gs_exporter *exporter, const gs_node *node) {
  GS_EACH (output, node->outputs)
    if (!gs_plain_fact(exporter, *output))
      return false;
  return (!*node->domain || gs_same(node->domain, MODULE_DOMAIN)) && gs_is_free_node(exporter, node);
}

static bool pick_row(gs_exporter *exporter, row *found) {
  gs_arena *arena = exporter->arena;
  const gs_graph *graph = exporter->graph;
  *found = (row){gs_pick_node(exporter, can_move)};
  if (found->at == GS_NO_PLACE)
    return false;
  size_t end = found->at + 1, limit = end + gs_random_below(exporter->random, LONGEST_ROW);
  while (end < limit && end < graph->nodes.count && can_move(exporter, &graph->nodes.items[end]))
    end++;
  gs_strings made = {0}, later = {0};
  for (size_t i = end; i < graph->nodes.count; i++)
    gs_node_reads(arena, &graph->nodes.items[i], &later);
  for (const gs_node *node = graph->nodes.items + found->at; node < graph->nodes.items + end; node++) {
    GS_PUSH(arena, &found->nodes, *node);
    gs_strings reads = {0};
    gs_node_reads(arena, node, &reads);
    GS_EACH (name, reads)
      if (**name && !gs_contains(&made, *name) && !gs_contains(&found->reads, *name))
        GS_PUSH(arena, &found->reads, *name);
    GS_EACH (name, node->outputs) {
      GS_PUSH(arena, &made, *name);
      if (gs_contains(&later, *name) || gs_find_value(&graph->outputs, *name))
        GS_PUSH(arena, &found->results, *name);
    }
  }
  return found->results.count;
}

// The node's attribute comes from the call, or from a default of the function's.
static void refer(gs_exporter *exporter, gs_attr *attr, gs_function *function, gs_node *call) {
  gs_attr given = *attr;
  given.name = gs_format(exporter->arena, "%s%zu", attr->name, function->attrs.count);
  *attr = (gs_attr){attr->name, attr->kind, .expr = gs_expr_named(exporter->arena, GS_EXPR_NAME, given.name)};
  bool by_default = gs_random_chance(exporter->random, CHANCE_OF_DEFAULT);
  GS_PUSH(exporter->arena, &function->attrs, by_default ? given : (gs_attr){given.name, .no_default = true});
  if (!by_default)
    GS_PUSH(exporter->arena, &call->attrs, given);
}

bool gs_nest_in_function(gs_exporter *exporter) {
  gs_arena *arena = exporter->arena;
  gs_model *model = exporter->test.model;
  row moved;
  if (!pick_row(exporter, &moved))
    return false;
  const char *name = gs_export_name(exporter, "Module");
  gs_node call = {name, MODULE_DOMAIN, name, .inputs = moved.reads, .outputs = moved.results};
  gs_function function = {MODULE_DOMAIN, .body = {name, .nodes = moved.nodes}};
  GS_EACH (input, moved.reads)
    GS_PUSH(arena, &function.body.inputs, (gs_value){.name = *input});
  GS_EACH (output, moved.results)
    GS_PUSH(arena, &function.body.outputs, (gs_value){.name = *output});
  GS_EACH (node, function.body.nodes)
    GS_EACH (attr, node->attrs)
      if (attr->ints.count + attr->floats.count + attr->strings.count &&
          gs_random_chance(exporter->random, CHANCE_OF_REFERENCE))
        refer(exporter, attr, &function, &call);
  gs_set_opset(arena, &model->opsets, MODULE_DOMAIN, 1);
  function.opsets = model->opsets;
  GS_PUSH(arena, &model->functions, function);
  GS_PUSH(arena, &exporter->pending, call);
  gs_place_pending(exporter, moved.at, moved.nodes.count);
  return true;
}

static gs_value undimensioned(const char *name, const gs_fact *like) {
  return (gs_value){name, {GS_TYPE_TENSOR, (gs_dtype)like->dtype.value}};
}

static gs_graph *new_subgraph(gs_exporter *exporter, const char *stem) {
  gs_graph *graph = GS_NEW(exporter->arena, gs_graph);
  graph->name = gs_export_name(exporter, stem);
  return graph;
}

static void add_node(gs_exporter *exporter, gs_graph *graph, const gs_node *emitted) {
  GS_PUSH(exporter->arena, &graph->nodes, *emitted);
  exporter->pending.count--;
}

// Appends a copy of the row under new names, and its results as outputs. `spoilt` negates those that are floats.
static void copy_row(gs_exporter *exporter, const row *moved, gs_graph *graph, bool spoilt) {
  gs_arena *arena = exporter->arena;
  gs_map renamed = {.arena = arena};
  GS_EACH (original, moved->nodes) {
    gs_node node = gs_copy_node(arena, original);
    GS_EACH (entry, renamed.entries)
      gs_redirect_reads(&node, entry->key, entry->value);
    GS_EACH (output, node.outputs) {
      node.name = gs_export_name(exporter, "inner");
      gs_map_set(&renamed, *output, node.name);
      *output = node.name;
    }
    GS_PUSH(arena, &graph->nodes, node);
  }
  GS_EACH (result, moved->results) {
    const gs_fact *fact = gs_plain_fact(exporter, *result);
    const char *name = gs_map_get(&renamed, *result);
    if (spoilt && gs_dtype_is_float(fact->dtype.value)) {
      add_node(exporter, graph, GS_EMIT(exporter, "Neg", name));
      name = gs_made_by(&graph->nodes.items[graph->nodes.count - 1]);
    }
    GS_PUSH(arena, &graph->outputs, undimensioned(name, fact));
  }
}

// A constant, an input, or a test of the size of what the row reads.
static const char *condition(gs_exporter *exporter, const row *moved, bool truth) {
  const gs_fact *read = moved->reads.count ? gs_plain_fact(exporter, moved->reads.items[0]) : NULL;
  size_t way = gs_random_below(exporter->random, 3);
  if (way == 0 && read && read->rank) {
    size_t axis = gs_random_below(exporter->random, read->rank);
    const char *size = gs_emit_dim(exporter, moved->reads.items[0], (int64_t)axis);
    int64_t expected = read->dims[axis].value + !truth;
    return gs_made_by(GS_EMIT(exporter, "Equal", size, gs_store_ints(exporter, &expected, 1)));
  }
  if (way == 1)
    return gs_store_scalar(exporter, GS_BOOL, truth);
  gs_tensor flag = gs_tensor_new(exporter->arena, gs_export_name(exporter, "flag"), GS_BOOL, NULL, 0);
  gs_tensor_set_int(&flag, 0, truth);
  gs_feed_input(exporter, flag, 0, 1);
  return flag.name;
}

// The arm that is not taken gives other values, so that taking it would show.
bool gs_nest_in_if(gs_exporter *exporter) {
  row moved;
  if (!pick_row(exporter, &moved))
    return false;
  bool truth = gs_random_chance(exporter->random, 0.5);
  gs_graph *then = new_subgraph(exporter, "then"), *otherwise = new_subgraph(exporter, "else");
  copy_row(exporter, &moved, then, !truth);
  copy_row(exporter, &moved, otherwise, truth);
  const char *chooser = condition(exporter, &moved, truth);
  gs_node *node = GS_EMIT(exporter, "If", chooser);
  node->outputs = moved.results;
  GS_PUSH(exporter->arena, &node->attrs, gs_graph_attr(exporter->arena, "then_branch", then));
  GS_PUSH(exporter->arena, &node->attrs, gs_graph_attr(exporter->arena, "else_branch", otherwise));
  gs_place_pending(exporter, moved.at, moved.nodes.count);
  return true;
}

// It takes the round and the condition, and so far only passes the condition on.
static gs_graph *new_body(gs_exporter *exporter) {
  gs_arena *arena = exporter->arena;
  gs_graph *body = new_subgraph(exporter, "body");
  gs_value going = {gs_export_name(exporter, "going"), gs_tensor_type(arena, GS_BOOL, NULL, 0)};
  GS_PUSH(arena, &body->inputs,
          (gs_value){gs_export_name(exporter, "round"), gs_tensor_type(arena, GS_INT64, NULL, 0)});
  GS_PUSH(arena, &body->inputs, going);
  add_node(exporter, body, GS_EMIT(exporter, "Identity", going.name));
  going.name = gs_made_by(body->nodes.items);
  GS_PUSH(arena, &body->outputs, going);
  return body;
}

// The body carries what the row reads first, unchanged, and stacks the row's results. One slice of each goes on.
bool gs_nest_in_loop(gs_exporter *exporter) {
  gs_arena *arena = exporter->arena;
  row moved;
  if (!pick_row(exporter, &moved) || !moved.reads.count || !gs_plain_fact(exporter, moved.reads.items[0]))
    return false;
  const char *start = moved.reads.items[0];
  gs_graph *body = new_body(exporter);
  gs_value carried = undimensioned(gs_export_name(exporter, "carried"), gs_plain_fact(exporter, start));
  GS_PUSH(arena, &body->inputs, carried);
  if (gs_random_chance(exporter->random, 0.5))
    gs_redirect_reads(moved.nodes.items, start, carried.name);
  add_node(exporter, body, GS_EMIT(exporter, "Identity", carried.name));
  carried.name = gs_made_by(&body->nodes.items[1]);
  GS_PUSH(arena, &body->outputs, carried);
  copy_row(exporter, &moved, body, false);
  int64_t trips = gs_random_between(exporter->random, 1, MOST_TRIPS);
  const char *limit = gs_store_scalar(exporter, GS_INT64, trips), *going = gs_store_scalar(exporter, GS_BOOL, true);
  gs_node *loop = GS_EMIT(exporter, "Loop", limit, going, start);
  GS_PUSH(arena, &loop->attrs, gs_graph_attr(arena, "body", body));
  for (size_t i = 0; i < moved.results.count; i++)
    GS_PUSH(arena, &loop->outputs, gs_export_name(exporter, "stacked"));
  const char **stacks = loop->outputs.items + 1, *last = gs_store_scalar(exporter, GS_INT64, trips - 1);
  for (size_t i = 0; i < moved.results.count; i++)
    GS_EMIT(exporter, "Gather", stacks[i], last)->outputs.items[0] = moved.results.items[i];
  gs_place_pending(exporter, moved.at, moved.nodes.count);
  return true;
}
