// The steps that remove nodes: cutting them out, dropping outputs, unwrapping, bypassing, and putting in a neutral one.
#include "triage/cause.h"
#include "triage/reducer.h"

static bool is_read(gs_arena *arena, const gs_nodes *nodes, const char *name) {
  GS_EACH (node, *nodes) {
    gs_strings reads = {0};
    gs_node_reads(arena, node, &reads);
    if (gs_contains(&reads, name))
      return true;
  }
  return false;
}

static void takes_node(gs_reducer *reducer, const gs_node *node) {
  gs_strings neutral = gs_operator_list(reducer->scratch, reducer->bench->target, "neutral_operators");
  gs_namer namer = gs_step_namer(reducer);
  gs_step_takes(reducer, GS_GIVEN_NODE, gs_contains(&neutral, node->op) ? "a neighbour" : node->op,
                gs_say_place(&namer, node));
}

static bool keep_only(gs_reducer *reducer, const bool *marked) {
  const gs_recording *recording = gs_current_values(reducer);
  gs_test *test = gs_begin_step(reducer);
  if (!gs_keep_nodes(reducer->scratch, test, marked, recording))
    return false;
  size_t before = gs_current_graph(reducer)->nodes.count;
  for (size_t i = 0; reducer->probing && test->model->graph.nodes.count + 1 == before && i < before; i++)
    if (!marked[i])
      takes_node(reducer, &gs_current_graph(reducer)->nodes.items[i]);
  return gs_try_removal(reducer);
}

// Most failures lie within the graft that aimed at the blamed pass.
static bool keep_a_graft(gs_reducer *reducer) {
  const gs_finding *finding = reducer->finding;
  const gs_nodes *nodes = &gs_current_graph(reducer)->nodes;
  GS_EACH (graft, finding->test.grafts) {
    if (!gs_graft_is_blamed(reducer->arena, reducer->bench->target, graft, &finding->passes))
      continue;
    bool *marked = GS_ARRAY(reducer->arena, bool, nodes->count);
    for (size_t i = 0; i < nodes->count; i++)
      marked[i] = nodes->items[i].name && gs_contains(&graft->nodes, nodes->items[i].name);
    if (keep_only(reducer, marked))
      return true;
  }
  return false;
}

// Removes runs of nodes, from the last to the first, in halving lengths.
static bool cut_runs(gs_reducer *reducer) {
  bool any = false;
  bool *marked = GS_ARRAY(reducer->arena, bool, gs_current_graph(reducer)->nodes.count);
  for (size_t length = gs_current_graph(reducer)->nodes.count / 2; length; length /= 2)
    for (size_t end = gs_current_graph(reducer)->nodes.count; end;) {
      size_t start = end > length ? end - length : 0;
      for (size_t i = 0; i < gs_current_graph(reducer)->nodes.count; i++)
        marked[i] = i < start || i >= end;
      any |= keep_only(reducer, marked);
      size_t count = gs_current_graph(reducer)->nodes.count;
      end = start < count ? start : count;
    }
  return any;
}

static bool drop_outputs(gs_reducer *reducer) {
  bool any = false;
  const char *wrong = reducer->finding->trial.difference.output;
  if (gs_current_graph(reducer)->outputs.count > 1 && wrong) {
    gs_graph *graph = &gs_begin_step(reducer)->model->graph;
    GS_KEEP(output, graph->outputs, gs_same(output->name, wrong));
    any = gs_try_removal(reducer);
  }
  for (size_t i = gs_current_graph(reducer)->outputs.count; i-- > 0 && gs_current_graph(reducer)->outputs.count > 1;) {
    gs_graph *graph = &gs_begin_step(reducer)->model->graph;
    const gs_value *dropped = &graph->outputs.items[i];
    const gs_node *maker = gs_maker_of(graph, dropped->name);
    if (is_read(reducer->scratch, &graph->nodes, dropped->name))
      gs_step_takes(reducer, GS_GIVEN_NODE, "an inner value that is an output",
                    maker ? gs_format(reducer->scratch, "%s's output is also a graph output", maker->op)
                          : "an input or a constant is also a graph output");
    GS_KEEP(output, graph->outputs, output != dropped);
    any |= gs_try_removal(reducer);
  }
  return any;
}

static bool unwrap(gs_reducer *reducer, size_t index) {
  if (!gs_wraps_nodes(reducer->finding->test.model, &gs_current_graph(reducer)->nodes.items[index]))
    return false;
  const gs_recording *recording = gs_current_values(reducer);
  gs_test *test = gs_begin_step(reducer);
  return gs_unwrap_node(reducer->scratch, test, index, recording) && gs_try_removal(reducer);
}

// The node's inputs, and the item that it picks from a tuple: a tuple cannot be cut off, since no input can hold it.
static gs_strings stand_ins_for(const gs_reducer *reducer, const gs_node *node) {
  gs_arena *arena = reducer->arena;
  const gs_graph *graph = gs_current_graph(reducer);
  gs_strings names = node->inputs;
  GS_UNSHARE(arena, &names);
  GS_KEEP(name, names, **name && !gs_find_tensor(&graph->initializers, *name));
  const gs_node *maker = node->inputs.count ? gs_maker_of(graph, node->inputs.items[0]) : NULL;
  const gs_attr *index = gs_find_attr(&node->attrs, "index");
  if (maker && index && index->ints.count && gs_is_listed(arena, reducer->bench->target, "tuple_operators", maker) &&
      (size_t)index->ints.items[0] < maker->inputs.count)
    GS_PUSH(arena, &names, maker->inputs.items[index->ints.items[0]]);
  return names;
}

// Makes the node's readers read one of its inputs instead. An output that picks an item becomes that item.
static bool bypass(gs_reducer *reducer, size_t index) {
  const gs_graph *current = gs_current_graph(reducer);
  const gs_node *node = &current->nodes.items[index];
  bool picks = gs_is_listed(reducer->arena, reducer->bench->target, "tuple_item_operators", node);
  if (node->outputs.count != 1 || !(picks || is_read(reducer->scratch, &current->nodes, node->outputs.items[0])))
    return false;
  gs_strings inputs = stand_ins_for(reducer, node);
  GS_EACH (input, inputs) {
    gs_graph *graph = &gs_begin_step(reducer)->model->graph;
    GS_EACH (reader, graph->nodes)
      gs_redirect_reads(reader, node->outputs.items[0], *input);
    if (picks && gs_find_value(&graph->outputs, node->outputs.items[0]))
      gs_add_output(reducer->scratch, graph, *input);
    GS_KEEP(output, graph->outputs, !gs_same(output->name, node->outputs.items[0]));
    if (gs_try_change(reducer))
      return true;
  }
  return false;
}

// The subgraph in the node's attribute of that position; after the last attribute, the function that it calls. Or NULL.
static gs_graph *inner_graph(const gs_model *model, size_t index, size_t attr) {
  const gs_node *node = &model->graph.nodes.items[index];
  if (attr < node->attrs.count)
    return node->attrs.items[attr].graphs.count ? node->attrs.items[attr].graphs.items[0] : NULL;
  const gs_function *function = gs_find_function(&model->functions, node);
  return function ? &model->functions.items[function - model->functions.items].body : NULL;
}

// The same inside the node's subgraph or function, for a failure that needs that. An output of it must stay a node's.
static bool bypass_inner(gs_reducer *reducer, size_t index, size_t attr, size_t inner, const char *input) {
  gs_graph *graph = inner_graph(gs_begin_step(reducer)->model, index, attr);
  gs_node *node = &graph->nodes.items[inner];
  const char *output = node->outputs.items[0];
  if (gs_find_value(&graph->outputs, output)) {
    if (gs_same(node->op, "Identity"))
      return false;
    *node = gs_node_new(reducer->scratch, "Identity", &input, 1, output);
  } else {
    GS_EACH (reader, graph->nodes)
      gs_redirect_reads(reader, output, input);
  }
  gs_values inputs = graph->inputs; // The operator fixes their number, read or not.
  GS_UNSHARE(reducer->scratch, &graph->inputs);
  gs_prune_graph(reducer->scratch, graph);
  graph->inputs = inputs;
  graph->value_infos.count = 0;
  GS_EACH (declared, graph->outputs)
    declared->type =
        (gs_type){.kind = declared->type.kind, .dtype = declared->type.dtype, .element = declared->type.element};
  return gs_try_change(reducer);
}

static bool bypass_inside(gs_reducer *reducer, size_t index) {
  for (size_t attr = 0; attr <= gs_current_graph(reducer)->nodes.items[index].attrs.count; attr++) {
    const gs_graph *graph = inner_graph(reducer->finding->test.model, index, attr);
    const gs_nodes *nodes = graph ? &graph->nodes : &(gs_nodes){0};
    for (size_t inner = nodes->count; inner-- > 0;)
      GS_EACH (input, nodes->items[inner].inputs)
        if (**input && nodes->items[inner].outputs.count == 1 && bypass_inner(reducer, index, attr, inner, *input))
          return true;
  }
  return false;
}

// Replaces the node with `op`, reading `input`; or, if that is NULL, a new input with the value that the node made.
static bool replace_with(gs_reducer *reducer, size_t index, const char *op, const char *input) {
  const gs_recording *recording = gs_current_values(reducer);
  gs_test *test = gs_begin_step(reducer);
  gs_node *node = &test->model->graph.nodes.items[index];
  const char *name = node->name, *output = node->outputs.items[0];
  if (!input) {
    const gs_tensor *made = gs_map_get(&recording->values, output);
    if (!made)
      return false;
    gs_map names = gs_tensor_names(reducer->scratch, test->model);
    gs_tensor value = *made;
    input = value.name = gs_fresh_name(&names, output);
    gs_add_source(reducer->scratch, test, value, gs_map_get(&recording->constants, output));
  }
  *node = gs_node_new(reducer->scratch, op, &input, 1, output);
  node->name = name;
  return gs_try_removal(reducer);
}

// Many passes leave alone what touches a graph input or output, so a failure may need a neighbour but not this one.
// A node that both reads and feeds others is no such neighbour.
static bool neutralise(gs_reducer *reducer, size_t index) {
  const gs_graph *graph = gs_current_graph(reducer);
  const gs_node *node = &graph->nodes.items[index];
  gs_strings neutral = gs_operator_list(reducer->arena, reducer->bench->target, "neutral_operators"), reads = {0};
  if (gs_contains(&neutral, node->op) || !node->outputs.count || graph->nodes.count == 1)
    return false;
  gs_node_reads(reducer->arena, node, &reads);
  GS_KEEP(name, reads, gs_maker_of(graph, *name));
  GS_EACH (output, node->outputs)
    if (reads.count && **output && is_read(reducer->arena, &graph->nodes, *output))
      return false;
  if (!reads.count)
    GS_PUSH(reducer->arena, &reads, NULL);
  GS_EACH (op, neutral)
    GS_EACH (input, reads)
      if (replace_with(reducer, index, *op, *input))
        return true;
  return false;
}

// A pass that removes a tensor which is still needed fails in many ways, by what needs it. A graph output is the
// plainest.
static bool export_instead(gs_reducer *reducer, size_t index) {
  const gs_graph *current = gs_current_graph(reducer);
  const gs_node *node = &current->nodes.items[index];
  if (reducer->finding->trial.result != GS_OPTIMISER_ERROR || !reducer->as_found)
    return false;
  GS_EACH (name, node->outputs)
    if (is_read(reducer->scratch, &current->nodes, *name))
      return false;
  gs_nodes others = {0};
  for (size_t i = 0; i < current->nodes.count; i++)
    if (i != index)
      GS_PUSH(reducer->arena, &others, current->nodes.items[i]);
  gs_strings reads = {0};
  gs_node_reads(reducer->arena, node, &reads);
  GS_KEEP(name, reads, gs_maker_of(current, *name) && is_read(reducer->arena, &others, *name));
  GS_EACH (name, reads) {
    gs_graph *graph = &gs_begin_step(reducer)->model->graph;
    GS_KEEP(output, graph->outputs, !gs_contains(&node->outputs, output->name));
    gs_add_output(reducer->scratch, graph, *name);
    if (gs_try_removal(reducer))
      return true;
  }
  return false;
}

static bool on_each_node(gs_reducer *reducer, bool (*step)(gs_reducer *, size_t)) {
  bool any = false;
  for (size_t i = gs_current_graph(reducer)->nodes.count; i-- > 0;)
    if (i < gs_current_graph(reducer)->nodes.count)
      any |= step(reducer, i);
  return any;
}

bool gs_reduce_nodes(gs_reducer *reducer) {
  bool any = keep_a_graft(reducer);
  for (;; any = true) {
    bool kept = drop_outputs(reducer);
    kept |= cut_runs(reducer);
    if (!kept && !on_each_node(reducer, unwrap) && !on_each_node(reducer, bypass) &&
        !on_each_node(reducer, export_instead) && !on_each_node(reducer, bypass_inside) &&
        !on_each_node(reducer, neutralise))
      return any;
  }
}
