// Shapes that are computed while the model runs, as tracing `x.view(x.size(0), -1)` leaves them.
#include "synth/habits/habit.h"

// The opsets from which these exist, or take inputs in place of attributes.
enum { FILL_EXISTS = 9, SLICE_HAS_INPUTS = 10, UNSQUEEZE_HAS_INPUTS = 13, SHAPE_HAS_BOUNDS = 15 };
static const double CHANCE_OF_CAST = 0.15, CHANCE_OF_NEGATIVE_AXIS = 0.2, CHANCE_TO_KEEP_SIZE = 0.25;

static void add_ints(gs_exporter *exporter, gs_node *node, const char *role, int64_t value, int64_t input_since) {
  if (exporter->opset >= input_since)
    GS_PUSH(exporter->arena, &node->inputs, gs_store_ints(exporter, &value, 1));
  else
    GS_PUSH(exporter->arena, &node->attrs, gs_ints_attr(exporter->arena, role, &value, 1));
}

static const char *gathered_dim(gs_exporter *exporter, const char *shape, int64_t axis) {
  gs_node *node = GS_EMIT(exporter, "Gather", shape, gs_store_scalar(exporter, GS_INT64, axis));
  GS_PUSH(exporter->arena, &node->attrs, gs_int_attr(exporter->arena, "axis", 0));
  const char *size = gs_made_by(node);
  if (gs_random_chance(exporter->random, CHANCE_OF_CAST)) {
    node = GS_EMIT(exporter, "Cast", size);
    GS_PUSH(exporter->arena, &node->attrs, gs_int_attr(exporter->arena, "to", GS_INT64));
    size = gs_made_by(node);
  }
  node = GS_EMIT(exporter, "Unsqueeze", size);
  add_ints(exporter, node, "axes", 0, UNSQUEEZE_HAS_INPUTS);
  return gs_made_by(node);
}

const char *gs_emit_dim(gs_exporter *exporter, const char *tensor, int64_t axis) {
  enum { GATHER_NEGATIVE_SINCE = 11 };
  if (exporter->opset >= GATHER_NEGATIVE_SINCE && gs_random_chance(exporter->random, CHANCE_OF_NEGATIVE_AXIS))
    axis -= (int64_t)gs_plain_fact(exporter, tensor)->rank;
  int64_t end = axis == -1 ? INT64_MAX : axis + 1;
  gs_node *node = GS_EMIT(exporter, "Shape", tensor);
  const char *shape = gs_made_by(node);
  size_t way = gs_random_below(exporter->random, 6);
  if (way < 2 && exporter->opset >= SHAPE_HAS_BOUNDS) {
    GS_PUSH(exporter->arena, &node->attrs, gs_int_attr(exporter->arena, "start", axis));
    if (axis != -1)
      GS_PUSH(exporter->arena, &node->attrs, gs_int_attr(exporter->arena, "end", end));
    return shape;
  }
  if (way != 2)
    return gathered_dim(exporter, shape, axis);
  node = GS_EMIT(exporter, "Slice", shape);
  add_ints(exporter, node, "starts", axis, SLICE_HAS_INPUTS);
  add_ints(exporter, node, "ends", end, SLICE_HAS_INPUTS);
  return gs_made_by(node);
}

static const char *concatenated(gs_exporter *exporter, const gs_strings *parts) {
  gs_node *node = gs_emit_node(exporter, "Concat", parts->items, parts->count);
  GS_PUSH(exporter->arena, &node->attrs, gs_int_attr(exporter->arena, "axis", 0));
  return gs_made_by(node);
}

// Each size is taken from a dimension of `source` that has it, the same one if it can be; else it is a constant.
static const char *computed_shape(gs_exporter *exporter, const char *source, const int64_t *sizes, size_t count) {
  const gs_fact *fact = gs_plain_fact(exporter, source);
  gs_strings parts = {0};
  for (size_t i = 0; i < count; i++) {
    size_t tried = 0;
    while (tried < fact->rank && fact->dims[(i + tried) % fact->rank].value != sizes[i])
      tried++;
    bool constant = tried == fact->rank || (i > 1 && gs_random_chance(exporter->random, CHANCE_TO_KEEP_SIZE));
    GS_PUSH(exporter->arena, &parts,
            constant ? gs_store_ints(exporter, &sizes[i], 1)
                     : gs_emit_dim(exporter, source, (int64_t)((i + tried) % fact->rank)));
  }
  return concatenated(exporter, &parts);
}

static const char *shape_of(gs_exporter *exporter, const char *tensor) {
  gs_form form = gs_form_of(exporter->arena, gs_plain_fact(exporter, tensor), NULL);
  return gs_random_chance(exporter->random, CHANCE_TO_KEEP_SIZE)
             ? gs_made_by(GS_EMIT(exporter, "Shape", tensor))
             : computed_shape(exporter, tensor, form.dims, form.rank);
}

// Keeps the first dimension, or merges the first two, and flattens the rest.
static const char *flattened(gs_exporter *exporter, const char *tensor) {
  const char *rows = gs_emit_dim(exporter, tensor, 0);
  if (gs_plain_fact(exporter, tensor)->rank > 2 && gs_random_chance(exporter->random, 0.5)) {
    const char *second = gs_emit_dim(exporter, tensor, 1);
    rows = gs_made_by(GS_EMIT(exporter, "Mul", rows, second));
  }
  const char *parts[] = {rows, gs_store_ints(exporter, (int64_t[]){-1}, 1)};
  const char *shape = concatenated(exporter, &(gs_strings){parts, GS_COUNT(parts)});
  return gs_made_by(GS_EMIT(exporter, "Reshape", tensor, shape));
}

static const char *times_ones(gs_exporter *exporter, const char *tensor) {
  gs_dtype dtype = (gs_dtype)gs_plain_fact(exporter, tensor)->dtype.value;
  gs_attr value = {"value", GS_ATTR_TENSOR};
  GS_PUSH(exporter->arena, &value.tensors, gs_tensor_new(exporter->arena, "", dtype, (int64_t[]){1}, 1));
  gs_tensor_set_int(value.tensors.items, 0, 1);
  const char *shape = shape_of(exporter, tensor);
  gs_node *ones = GS_EMIT(exporter, "ConstantOfShape", shape);
  GS_PUSH(exporter->arena, &ones->attrs, value);
  return gs_made_by(GS_EMIT(exporter, "Mul", tensor, gs_made_by(ones)));
}

// `x[:, :x.size(1)]`
static const char *sliced_whole(gs_exporter *exporter, const char *tensor) {
  int64_t axis = (int64_t)gs_random_below(exporter->random, gs_plain_fact(exporter, tensor)->rank);
  const char *start = gs_store_ints(exporter, (int64_t[]){0}, 1), *end = gs_emit_dim(exporter, tensor, axis);
  return gs_made_by(GS_EMIT(exporter, "Slice", tensor, start, end, gs_store_ints(exporter, &axis, 1)));
}

// The tensor again, by a way that needs its shape.
static const char *detour(gs_exporter *exporter, const char *tensor) {
  size_t way = gs_random_below(exporter->random, 6);
  if (way == 0 && exporter->opset >= FILL_EXISTS)
    return times_ones(exporter, tensor);
  if (way == 1 && exporter->opset >= SLICE_HAS_INPUTS)
    return sliced_whole(exporter, tensor);
  const char *data = way > 3 ? flattened(exporter, tensor) : tensor, *shape = shape_of(exporter, tensor);
  return gs_made_by(GS_EMIT(exporter, way == 2 ? "Expand" : "Reshape", data, shape));
}

static bool has_stored_shape(const gs_exporter *exporter, const gs_node *node) {
  if (*node->domain || (!gs_same(node->op, "Reshape") && !gs_same(node->op, "Expand")))
    return false;
  const gs_fact *data = gs_plain_fact(exporter, node->inputs.items[0]);
  const gs_fact *shape = gs_plain_fact(exporter, node->inputs.items[1]);
  return data && data->rank && shape && shape->data && gs_may_change_constants(exporter, node);
}

bool gs_trace_shapes(gs_exporter *exporter) {
  size_t at = gs_random_chance(exporter->random, 0.6) ? gs_pick_node(exporter, has_stored_shape) : GS_NO_PLACE;
  if (at != GS_NO_PLACE) {
    gs_node *node = &exporter->graph->nodes.items[at];
    const char *name = node->inputs.items[1];
    const gs_tensor *stored = gs_plain_fact(exporter, name)->data;
    gs_ints sizes = {0};
    for (size_t i = 0; i < gs_tensor_count(stored); i++)
      GS_PUSH(exporter->arena, &sizes, gs_tensor_int(stored, i));
    node->inputs.items[1] = computed_shape(exporter, node->inputs.items[0], sizes.items, sizes.count);
    gs_note_miss(exporter, node, gs_format(exporter->arena, "constness: the shape of %s is computed", node->op));
  } else if ((at = gs_pick_node(exporter, gs_reads_data)) != GS_NO_PLACE) {
    gs_node *node = &exporter->graph->nodes.items[at];
    node->inputs.items[0] = detour(exporter, node->inputs.items[0]);
  } else {
    return false;
  }
  gs_place_pending(exporter, at, 0);
  return true;
}
