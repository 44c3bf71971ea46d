// The steps towards the most ordinary form of a model: floats, default attributes, constants last, no config.
//
// They make two models that meet one bug alike. And a step that cures the failure while the blamed pass still fires has
// found what that pass overlooks, which tells two of its bugs apart.
#include "frontend/text/print.h"
#include "ir/versions.h"
#include "triage/reducer.h"

static bool pin_dimensions(gs_reducer *reducer) {
  gs_test *test = gs_begin_step(reducer);
  bool symbolic = false;
  GS_EACH (tensor, test->inputs) {
    gs_value *input = gs_find_value(&test->model->graph.inputs, tensor->name);
    if (!input || input->type.kind != GS_TYPE_TENSOR)
      continue;
    symbolic = symbolic || !input->type.ranked;
    GS_EACH (dim, input->type.dims)
      symbolic = symbolic || dim->kind != GS_DIM_FIXED;
    input->type = gs_tensor_type(reducer->scratch, tensor->dtype, tensor->dims.items, tensor->dims.count);
  }
  gs_step_takes(reducer, GS_GIVEN_DECLARATION, "a symbolic dimension", "a dimension is symbolic");
  return symbolic && gs_try_removal(reducer);
}

// An initializer that is also an input becomes a constant, or else an input, with the value that the test gives it.
static bool settle_default(gs_reducer *reducer, const char *name, bool constant) {
  gs_test *test = gs_begin_step(reducer);
  gs_graph *graph = &test->model->graph;
  const gs_tensor *given = gs_find_tensor(&test->inputs, name);
  gs_tensor value = given ? *given : *gs_find_tensor(&graph->initializers, name);
  GS_KEEP(initializer, graph->initializers, !gs_same(initializer->name, name));
  GS_KEEP(input, graph->inputs, !gs_same(input->name, name));
  GS_KEEP(input, test->inputs, !gs_same(input->name, name));
  gs_add_source(reducer->scratch, test, value, constant);
  gs_step_takes(reducer, GS_GIVEN_DECLARATION, "an initializer that is also an input",
                "an initializer is also an input");
  return gs_try_removal(reducer);
}

static void settle_defaults(gs_reducer *reducer) {
  gs_values inputs = gs_current_graph(reducer)->inputs;
  GS_EACH (input, inputs)
    if (gs_is_default(reducer->finding->test.model, input->name) && !settle_default(reducer, input->name, true))
      settle_default(reducer, input->name, false);
}

void gs_simplify_setting(gs_reducer *reducer) {
  pin_dimensions(reducer);
  settle_defaults(reducer);
  if (gs_current_graph(reducer)->value_infos.count) {
    gs_begin_step(reducer)->model->graph.value_infos.count = 0;
    gs_try_removal(reducer);
  }
  for (size_t i = reducer->finding->test.config.count; i-- > 0;) {
    gs_test *test = gs_begin_step(reducer);
    const gs_setting *dropped = &test->config.items[i];
    GS_KEEP(setting, test->config, setting != dropped);
    gs_try_removal(reducer);
  }
}

// A small list of int64 constants is far more likely to be axes or a shape than data.
static bool convert(gs_arena *arena, gs_tensors *tensors, gs_dtype from, gs_dtype to, bool spare_lists) {
  bool any = false;
  GS_EACH (tensor, *tensors) {
    if (tensor->dtype != from || (spare_lists && tensor->dims.count == 1))
      continue;
    gs_tensor converted = gs_tensor_new(arena, tensor->name, to, tensor->dims.items, tensor->dims.count);
    for (size_t i = 0, count = gs_tensor_count(tensor); i < count; i++)
      gs_tensor_set_real(&converted, i, gs_tensor_real(tensor, i));
    *tensor = converted;
    any = true;
  }
  return any;
}

static bool use_dtype(gs_reducer *reducer, gs_dtype from, gs_dtype to, bool spare_lists) {
  gs_test *test = gs_begin_step(reducer);
  gs_graph *graph = &test->model->graph;
  bool any = convert(reducer->scratch, &test->inputs, from, to, false);
  any |= convert(reducer->scratch, &graph->initializers, from, to, spare_lists);
  GS_EACH (input, graph->inputs)
    if (input->type.dtype == from)
      input->type.dtype = to;
  gs_step_takes(reducer, GS_GIVEN_DTYPE, to == GS_FLOAT ? "a dtype other than float" : "integers of under 8 bits",
                gs_format(reducer->scratch, "the dtype is %s", gs_dtype_name(from)));
  return any && gs_try_change(reducer);
}

static void takes_attribute(gs_reducer *reducer, const gs_node *node, const gs_attr *attr) {
  enum { LONGEST_VALUE = 32 };
  gs_text value = {.arena = reducer->scratch};
  gs_print_attr_value(&value, attr, 0);
  const char *key = gs_format(reducer->scratch, "%s's %s", node->op, attr->name);
  const char *shown = value.size <= LONGEST_VALUE && !attr->graphs.count ? gs_text_string(&value) : "given";
  gs_step_takes(reducer, GS_GIVEN_ATTRIBUTE, key, gs_format(reducer->scratch, "%s is %s", key, shown));
}

static bool drop_attributes(gs_reducer *reducer, size_t index) {
  bool any = false;
  for (size_t i = gs_current_graph(reducer)->nodes.items[index].attrs.count; i-- > 0;) {
    gs_node *node = &gs_begin_step(reducer)->model->graph.nodes.items[index];
    const gs_attr *dropped = &node->attrs.items[i];
    takes_attribute(reducer, node, dropped);
    GS_KEEP(attr, node->attrs, attr != dropped);
    any |= gs_try_change(reducer);
  }
  return any;
}

static bool keeps_order(const gs_ints *axes) {
  bool kept = axes->count > 1;
  for (size_t i = 0; i < axes->count; i++)
    kept = kept && axes->items[i] == (int64_t)i;
  return kept;
}

// No other permutation may suit the shapes, so the node gives way to an Identity.
void gs_probe_idle_permutations(gs_reducer *reducer) {
  const gs_nodes *nodes = &gs_current_graph(reducer)->nodes;
  GS_EACH (node, *nodes) {
    if (node->attrs.count != 1 || node->inputs.count != 1 || !keeps_order(&node->attrs.items[0].ints))
      continue;
    gs_node *copy = &gs_begin_step(reducer)->model->graph.nodes.items[node - nodes->items];
    *copy = gs_node_new(reducer->scratch, "Identity", node->inputs.items, 1, node->outputs.items[0]);
    takes_attribute(reducer, node, node->attrs.items);
    reducer->taken.is_odd = true;
    gs_try_respelling(reducer);
  }
}

// Only steps that leave every node in place, so that indices hold.
static bool drop_last_input(gs_reducer *reducer, size_t index) {
  const gs_graph *current = gs_current_graph(reducer);
  const gs_strings *inputs = &current->nodes.items[index].inputs;
  if (inputs->count < 2)
    return false;
  GS_EACH (node, current->nodes)
    if (gs_contains(&node->outputs, inputs->items[inputs->count - 1]))
      return false;
  gs_begin_step(reducer)->model->graph.nodes.items[index].inputs.count--;
  return gs_try_change(reducer);
}

// 0 for what a node makes, 1 for an input, 2 for a constant.
static int operand_order(const gs_graph *graph, const char *name) {
  return gs_find_tensor(&graph->initializers, name) ? 2 : gs_find_value(&graph->inputs, name) != NULL;
}

static void takes_order(gs_reducer *reducer, size_t index, size_t position) {
  gs_namer namer = gs_step_namer(reducer);
  gs_step_takes(reducer, GS_GIVEN_ORDER, "the order of operands",
                gs_say_feeds(&namer, &namer.graph->nodes.items[index], position));
}

// Any swap may show that the pass overlooks the order; only one that keeps the meaning is worth keeping.
static bool order_operands(gs_reducer *reducer, size_t index, const gs_strings *commutative) {
  gs_graph *graph = &gs_begin_step(reducer)->model->graph;
  gs_node *node = &graph->nodes.items[index];
  const char **inputs = node->inputs.items;
  if (node->inputs.count != 2 || gs_same(inputs[0], inputs[1]))
    return false;
  bool tidies = gs_contains(commutative, gs_qualified_op(reducer->scratch, node)) &&
                operand_order(graph, inputs[0]) > operand_order(graph, inputs[1]);
  // Swapping two constants changes their values and shapes, which have steps of their own.
  bool alike = operand_order(graph, inputs[0]) && operand_order(graph, inputs[0]) == operand_order(graph, inputs[1]);
  if (!tidies && (!reducer->probing || alike))
    return false;
  const char *first = inputs[0];
  inputs[0] = inputs[1];
  inputs[1] = first;
  takes_order(reducer, index, operand_order(graph, inputs[0]) <= operand_order(graph, inputs[1]));
  return gs_try_change(reducer);
}

// A pass may take it for granted that what it matched enters the next node by the first input.
static void probe_late_inputs(gs_reducer *reducer, size_t index) {
  const gs_graph *current = gs_current_graph(reducer);
  const gs_strings *inputs = &current->nodes.items[index].inputs;
  for (size_t i = 1; inputs->count > 2 && i < inputs->count; i++)
    if (gs_maker_of(current, inputs->items[i]) && !gs_maker_of(current, inputs->items[0])) {
      const char **swapped = gs_begin_step(reducer)->model->graph.nodes.items[index].inputs.items;
      swapped[0] = inputs->items[i];
      swapped[i] = inputs->items[0];
      takes_order(reducer, index, i);
      gs_try_change(reducer);
    }
}

// Passes expect their parameters to be constants. One input stays, or the whole model would be folded.
static bool make_constant(gs_reducer *reducer, size_t index) {
  gs_test *test = gs_begin_step(reducer);
  gs_tensor value = test->inputs.items[index];
  gs_graph *graph = &test->model->graph;
  if (test->inputs.count < 2 || gs_find_tensor(&graph->initializers, value.name) ||
      (gs_tensor_count(&value) != 1 && !reducer->probing))
    return false;
  GS_KEEP(input, graph->inputs, !gs_same(input->name, value.name));
  gs_add_source(reducer->scratch, test, value, true);
  gs_namer namer = gs_step_namer(reducer);
  gs_step_takes(reducer, GS_GIVEN_INPUT, "an operand that is not constant",
                gs_format(reducer->scratch, "%s is not a constant", gs_name_use(&namer, value.name)));
  return gs_try_change(reducer);
}

bool gs_normalise(gs_reducer *reducer) {
  gs_strings commutative = gs_operator_list(reducer->arena, reducer->bench->target, "commutative_operators");
  bool any = false;
  for (gs_dtype dtype = GS_FLOAT + 1; dtype <= GS_BFLOAT16; dtype++)
    if (gs_dtype_is_float(dtype) || gs_dtype_is_integer(dtype))
      any |= use_dtype(reducer, dtype, GS_FLOAT, false) ||
             (dtype == GS_INT64 && use_dtype(reducer, dtype, GS_FLOAT, true));
  static const gs_dtype bytes[][2] = {
      {GS_INT4, GS_INT8}, {GS_UINT4, GS_UINT8}, {GS_INT2, GS_INT8}, {GS_UINT2, GS_UINT8}};
  for (size_t i = 0; i < GS_COUNT(bytes); i++)
    any |= use_dtype(reducer, bytes[i][0], bytes[i][1], false);
  for (size_t i = 0; i < gs_current_graph(reducer)->nodes.count; i++) {
    any |= order_operands(reducer, i, &commutative);
    if (reducer->probing)
      probe_late_inputs(reducer, i);
    any |= drop_attributes(reducer, i);
    while (drop_last_input(reducer, i))
      any = true;
  }
  for (size_t i = reducer->finding->test.inputs.count; i-- > 0;)
    any |= make_constant(reducer, i);
  return any;
}
