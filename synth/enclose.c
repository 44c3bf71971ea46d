// Moves a graft into an arm of an If, the body of a Loop, or a local function.
//
// The seed's node that reads the graft's result moves with it, and a subgraph starts with a copy of the one that makes
// the host. Many passes would keep away from a node at a graph's edge. The other arm of an If is that reader as it was.
#include "synth/finish.h"

static const char FUNCTION_DOMAIN[] = "graftsmith";

struct encloser {
  gs_arena *arena;
  const gs_draft *draft;
  const gs_placed *placed;
  gs_test *test;
  gs_graft *record;
  const gs_step *maker, *reader; // of the host, and of the result
  gs_nodes nodes;                // the graft's, then the reader
};

static const char *made_up(const struct encloser *encloser, const char *word) {
  return gs_format(encloser->arena, "%s_%s", encloser->placed->prefix, word);
}

static const gs_slot *slot_at(const struct encloser *encloser, size_t slot) {
  return &encloser->draft->slots.items[slot];
}

// A node that makes what the reader made.
static gs_node holder(struct encloser *encloser, const char *op, const char *word) {
  gs_node node = {.name = made_up(encloser, word), .domain = "", .op = op};
  GS_EACH (write, encloser->reader->writes)
    GS_PUSH(encloser->arena, &node.outputs, slot_at(encloser, *write)->name);
  GS_PUSH(encloser->arena, &encloser->record->adapters, node.name);
  return node;
}

static gs_value scalar(const struct encloser *encloser, const char *word, gs_dtype dtype) {
  return (gs_value){.name = made_up(encloser, word), .type = gs_tensor_type(encloser->arena, dtype, NULL, 0)};
}

// A graph input whose stored value is 1, which a compiler cannot know.
static const char *add_switch(struct encloser *encloser, const char *word, gs_dtype dtype) {
  gs_value input = scalar(encloser, word, dtype);
  gs_tensor value = gs_tensor_new(encloser->arena, input.name, dtype, NULL, 0);
  gs_tensor_set_int(&value, 0, 1);
  GS_PUSH(encloser->arena, &encloser->test->model->graph.inputs, input);
  GS_PUSH(encloser->arena, &encloser->test->inputs, value);
  return input.name;
}

// Ends the subgraph with a copy of the reader, whose outputs become the subgraph's.
static gs_node *end_with_reader(struct encloser *encloser, gs_graph *graph) {
  gs_arena *arena = encloser->arena;
  gs_node reader = gs_copy_node(arena, encloser->reader->node);
  const size_t *write = encloser->reader->writes.items;
  GS_EACH (output, reader.outputs) {
    if (!**output)
      continue;
    gs_dtype dtype = (gs_dtype)slot_at(encloser, *write++)->fact->dtype.value;
    *output = gs_format(arena, "%s%zu", graph->name, graph->outputs.count);
    GS_PUSH(arena, &graph->outputs, (gs_value){.name = *output, .type = {GS_TYPE_TENSOR, dtype}});
  }
  GS_PUSH(arena, &graph->nodes, reader);
  return &graph->nodes.items[graph->nodes.count - 1];
}

// The graft's nodes and its constants, which some passes do not look for in an outer scope.
static gs_graph *subgraph_of_graft(struct encloser *encloser, const char *word) {
  gs_arena *arena = encloser->arena;
  gs_graph *graph = GS_NEW(arena, gs_graph), *outer = &encloser->test->model->graph;
  graph->name = made_up(encloser, word);
  gs_node maker = gs_copy_node(arena, encloser->maker->node);
  const char *host = slot_at(encloser, encloser->placed->host)->name, *inner_host = made_up(encloser, "host");
  GS_EACH (output, maker.outputs)
    *output = **output ? inner_host : "";
  GS_PUSH(arena, &graph->nodes, maker);
  for (size_t i = 0; i + 1 < encloser->nodes.count; i++) {
    gs_node node = gs_copy_node(arena, &encloser->nodes.items[i]);
    gs_redirect_reads(&node, host, inner_host);
    GS_PUSH(arena, &graph->nodes, node);
  }
  gs_tensors left = {0};
  GS_EACH (tensor, outer->initializers) {
    gs_tensors *home = gs_starts_with(tensor->name, encloser->placed->prefix) ? &graph->initializers : &left;
    GS_PUSH(arena, home, *tensor);
  }
  outer->initializers = left;
  return graph;
}

static gs_node enclose_in_if(struct encloser *encloser) {
  gs_arena *arena = encloser->arena;
  gs_graph *taken = subgraph_of_graft(encloser, "then"), *other = GS_NEW(arena, gs_graph);
  end_with_reader(encloser, taken);
  other->name = made_up(encloser, "else");
  gs_redirect_reads(end_with_reader(encloser, other), slot_at(encloser, encloser->placed->result)->name,
                    slot_at(encloser, encloser->placed->replaced)->name);
  gs_node node = holder(encloser, "If", "if");
  GS_PUSH(arena, &node.inputs, add_switch(encloser, "condition", GS_BOOL));
  GS_PUSH(arena, &node.attrs, gs_graph_attr(arena, "then_branch", taken));
  GS_PUSH(arena, &node.attrs, gs_graph_attr(arena, "else_branch", other));
  return node;
}

// An input of the host's maker that has the type of the reader's output, or NULL.
static const gs_slot *slot_to_carry(const struct encloser *encloser) {
  const gs_fact *made = slot_at(encloser, encloser->reader->writes.items[0])->fact;
  GS_EACH (read, encloser->maker->reads) {
    const gs_slot *slot = slot_at(encloser, *read);
    if (encloser->reader->writes.count == 1 && !slot->fact->constant && gs_same_form(slot->fact, made))
      return slot;
  }
  return NULL;
}

static gs_node enclose_in_loop(struct encloser *encloser) {
  gs_arena *arena = encloser->arena;
  const gs_slot *start = slot_to_carry(encloser);
  gs_form form = gs_form_of(arena, start->fact, NULL);
  gs_value running = scalar(encloser, "running", GS_BOOL);
  gs_value carried = {.name = made_up(encloser, "carried"),
                      .type = gs_tensor_type(arena, form.dtype, form.dims, form.rank)};
  gs_graph *body = subgraph_of_graft(encloser, "body");
  gs_redirect_reads(body->nodes.items, start->name, carried.name);
  GS_PUSH(arena, &body->inputs, scalar(encloser, "iteration", GS_INT64));
  GS_PUSH(arena, &body->inputs, running);
  GS_PUSH(arena, &body->inputs, carried);
  GS_PUSH(arena, &body->outputs, running);
  end_with_reader(encloser, body);
  gs_node node = holder(encloser, "Loop", "loop");
  GS_PUSH(arena, &node.inputs, add_switch(encloser, "trips", GS_INT64));
  GS_PUSH(arena, &node.inputs, "");
  GS_PUSH(arena, &node.inputs, start->name);
  GS_PUSH(arena, &node.attrs, gs_graph_attr(arena, "body", body));
  return node;
}

static gs_node enclose_in_function(struct encloser *encloser) {
  gs_arena *arena = encloser->arena;
  gs_model *model = encloser->test->model;
  gs_node call = holder(encloser, made_up(encloser, "function"), "call");
  call.domain = FUNCTION_DOMAIN;
  gs_function function = {.domain = FUNCTION_DOMAIN, .body = {.name = call.op, .nodes = encloser->nodes}};
  gs_strings made = {0};
  GS_EACH (node, encloser->nodes) {
    gs_strings reads = {0};
    gs_node_reads(arena, node, &reads);
    GS_EACH (read, reads)
      if (**read && !gs_contains(&made, *read) && !gs_contains(&call.inputs, *read)) {
        GS_PUSH(arena, &call.inputs, *read);
        GS_PUSH(arena, &function.body.inputs, (gs_value){.name = *read});
      }
    GS_EACH (output, node->outputs)
      GS_PUSH(arena, &made, *output);
  }
  GS_EACH (output, call.outputs)
    GS_PUSH(arena, &function.body.outputs, (gs_value){.name = *output});
  gs_set_opset(arena, &model->opsets, FUNCTION_DOMAIN, 1);
  function.opsets = model->opsets;
  GS_PUSH(arena, &model->functions, function);
  return call;
}

static gs_node enclose(struct encloser *encloser) {
  gs_graft *record = encloser->record;
  GS_UNSHARE(encloser->arena, &record->adapters);
  if (record->enclosure == GS_IN_FUNCTION)
    return enclose_in_function(encloser);
  encloser->maker = &encloser->draft->steps.items[slot_at(encloser, encloser->placed->host)->ready - 1];
  if (record->enclosure == GS_IN_LOOP && slot_to_carry(encloser))
    return enclose_in_loop(encloser);
  record->enclosure = GS_IN_IF;
  return enclose_in_if(encloser);
}

void gs_enclose_grafts(gs_arena *arena, const gs_draft *draft, gs_test *test) {
  gs_graph *graph = &test->model->graph;
  gs_nodes nodes = {0}, waiting = {0};
  for (size_t i = 0; i < draft->steps.count; i++) {
    const gs_step *step = &draft->steps.items[i];
    unsigned owner = step->frozen ? step[-1].owner : step->owner;
    gs_enclosure enclosure = owner == GS_SEED ? GS_IN_GRAPH : test->grafts.items[owner - 1].enclosure;
    gs_nodes *home = enclosure == GS_IN_GRAPH ? &nodes : &waiting;
    GS_PUSH(arena, home, graph->nodes.items[i]);
    if (!step->frozen)
      continue;
    struct encloser encloser = {
        arena,          draft,           &draft->grafts.items[owner - 1], test, &test->grafts.items[owner - 1],
        .reader = step, .nodes = waiting};
    GS_PUSH(arena, &nodes, enclose(&encloser));
    waiting = (gs_nodes){0};
  }
  graph->nodes = nodes;
}
