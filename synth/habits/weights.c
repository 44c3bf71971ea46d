// Constants as exporters hold them: in Constant nodes, as the defaults of inputs, and shared between nodes.
#include <math.h>

#include "synth/habits/habit.h"
#include "synth/values.h"

enum { ANY_CONSTANT_SINCE = 9, PLAIN_VALUES_SINCE = 12, DEFAULT_TRIES = 3 };
static const double CHANCE_OF_PLAIN_VALUE = 0.3, CHANCE_OF_COPY = 0.3, LARGEST_FED = 3;

// `value`, or where that is possible at times `value_int`, `value_floats` and so on.
static gs_attr constant_attr(gs_exporter *exporter, gs_tensor tensor) {
  gs_arena *arena = exporter->arena;
  bool real = tensor.dtype == GS_FLOAT, list = tensor.dims.count;
  if (exporter->opset < PLAIN_VALUES_SINCE || tensor.dims.count > 1 || !tensor.size ||
      (!real && tensor.dtype != GS_INT64) || !gs_random_chance(exporter->random, CHANCE_OF_PLAIN_VALUE)) {
    gs_attr attr = {"value", GS_ATTR_TENSOR};
    tensor.name = "";
    GS_PUSH(arena, &attr.tensors, tensor);
    return attr;
  }
  gs_attr attr = {.kind = real ? (list ? GS_ATTR_FLOATS : GS_ATTR_FLOAT) : (list ? GS_ATTR_INTS : GS_ATTR_INT)};
  attr.name = gs_format(arena, "value_%s", gs_attr_kind_name(attr.kind));
  for (size_t i = 0; i < gs_tensor_count(&tensor); i++)
    if (real)
      GS_PUSH(arena, &attr.floats, (float)gs_tensor_real(&tensor, i));
    else
      GS_PUSH(arena, &attr.ints, gs_tensor_int(&tensor, i));
  return attr;
}

// Of every initializer, or of the small ones only.
bool gs_use_constant_nodes(gs_exporter *exporter) {
  gs_graph *graph = exporter->graph;
  size_t highest_rank = gs_random_chance(exporter->random, 0.5) ? 1 : SIZE_MAX;
  gs_tensors kept = {0};
  GS_EACH (tensor, graph->initializers) {
    if (tensor->dims.count > highest_rank || !gs_plain_fact(exporter, tensor->name) ||
        gs_find_value(&graph->inputs, tensor->name) ||
        (exporter->opset < ANY_CONSTANT_SINCE && !gs_dtype_is_float(tensor->dtype))) {
      GS_PUSH(exporter->arena, &kept, *tensor);
      continue;
    }
    gs_node *node = gs_emit_node(exporter, "Constant", NULL, 0);
    node->outputs.items[0] = tensor->name;
    GS_PUSH(exporter->arena, &node->attrs, constant_attr(exporter, *tensor));
  }
  bool any = exporter->pending.count;
  graph->initializers = kept;
  gs_place_pending(exporter, 0, 0);
  return any;
}

// One of the initializers of floats that the node reads, which is no input; NULL if there is none.
static const gs_tensor *some_weight(const gs_exporter *exporter, const gs_node *node) {
  const gs_tensor *found = NULL;
  size_t candidates = 0;
  GS_EACH (name, node->inputs) {
    const gs_fact *fact = gs_plain_fact(exporter, *name);
    const gs_tensor *tensor = fact && gs_dtype_is_float(fact->dtype.value) && isfinite(fact->high - fact->low)
                                  ? gs_find_tensor(&exporter->graph->initializers, *name)
                                  : NULL;
    if (tensor && !gs_find_value(&exporter->graph->inputs, *name) &&
        gs_random_below(exporter->random, ++candidates) == 0)
      found = tensor;
  }
  return found;
}

static bool has_weight_to_change(const gs_exporter *exporter, const gs_node *node) {
  return some_weight(exporter, node) && gs_may_change_constants(exporter, node);
}

// What is fed differs from the default, so that folding the default would show: it is the same values backwards, or
// where they are all equal, a value near them. This habit changes what the model computes.
static void make_default(gs_exporter *exporter, const gs_tensor *weight) {
  const gs_fact *fact = gs_plain_fact(exporter, weight->name);
  gs_tensor fed = gs_tensor_new(exporter->arena, weight->name, weight->dtype, weight->dims.items, weight->dims.count);
  double nearby = fact->low == 0 ? 0.25 : fact->low * 0.75;
  for (size_t i = 0, count = gs_tensor_count(weight); i < count; i++)
    gs_tensor_set_real(&fed, i, fact->low < fact->high ? gs_tensor_real(weight, count - 1 - i) : nearby);
  gs_feed_input(exporter, fed, fmin(fact->low, gs_tensor_real(&fed, 0)), fmax(fact->high, gs_tensor_real(&fed, 0)));
}

bool gs_make_defaults(gs_exporter *exporter) {
  const gs_support *support = exporter->shop->support;
  if (support && support->declarations && gs_find_def(support->declarations, "constant_defaults"))
    return false;
  size_t wanted = 1 + gs_random_below(exporter->random, DEFAULT_TRIES), made = 0;
  for (size_t at; made < wanted && (at = gs_pick_node(exporter, has_weight_to_change)) != GS_NO_PLACE; made++) {
    const gs_node *node = &exporter->graph->nodes.items[at];
    const gs_tensor *weight = some_weight(exporter, node);
    make_default(exporter, weight);
    gs_note_miss(exporter, node, gs_format(exporter->arena, "constness: %s is only a default", weight->name));
  }
  return made;
}

// A new input with the type of the fact, and small values within its bounds. NULL if it has none.
static const char *input_like(gs_exporter *exporter, const gs_fact *fact) {
  gs_fact drawn = *fact;
  drawn.low = fmax(fact->low, -LARGEST_FED);
  drawn.high = fmin(fact->high, LARGEST_FED);
  if (!(drawn.low < drawn.high))
    return NULL;
  gs_slot slot = {gs_export_name(exporter, "other"), &drawn, .origin = GS_FED};
  gs_feed_input(exporter, gs_draw_tensor(exporter->arena, exporter->random, &slot), drawn.low, drawn.high);
  return slot.name;
}

// A twin of a node applies its weights, or equal copies of them, to a new input. A pass that rewrites a weight in place
// spoils the twin's output.
bool gs_share_weights(gs_exporter *exporter) {
  size_t at = gs_pick_node(exporter, has_weight_to_change);
  if (at == GS_NO_PLACE)
    return false;
  const gs_node *node = &exporter->graph->nodes.items[at];
  gs_node twin = gs_copy_node(exporter->arena, node);
  bool copies = gs_random_chance(exporter->random, CHANCE_OF_COPY);
  GS_EACH (name, twin.inputs) {
    const gs_tensor *stored = gs_find_tensor(&exporter->graph->initializers, *name);
    const gs_fact *fact = gs_plain_fact(exporter, *name);
    if (stored && copies) {
      gs_tensor copy = *stored;
      *name = copy.name = gs_export_name(exporter, "copy");
      GS_PUSH(exporter->arena, &exporter->graph->initializers, copy);
    } else if (!stored && **name && (!fact || !(*name = input_like(exporter, fact)))) {
      return false;
    }
  }
  GS_EACH (attr, twin.attrs)
    if (attr->graphs.count)
      return false;
  GS_EACH (output, twin.outputs)
    if (**output)
      gs_export_tensor(exporter, twin.name = *output = gs_export_name(exporter, "twin"));
  gs_note_miss(exporter, node, gs_format(exporter->arena, "second consumer: the weights of %s are shared", node->op));
  GS_PUSH(exporter->arena, &exporter->graph->nodes, twin);
  return true;
}
