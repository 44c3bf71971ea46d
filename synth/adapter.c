// Builds adapters. The solver has chosen the two types; what is built here is proved with the rest of the graft.
#include "synth/adapter.h"

#include <math.h>
#include <string.h>

// The opsets from which these take inputs in place of attributes.
enum { SLICE_HAS_INPUTS = 10, PAD_HAS_INPUTS = 11, CLIP_HAS_INPUTS = 11, EXPAND_EXISTS = 8 };

const gs_link gs_links[GS_LINK_COUNT] = {
    {GS_SAME_SHAPE, false, 0}, {GS_SAME_SHAPE, true, 1}, {GS_SAME_SIZE, false, 1}, {GS_NO_LARGER, false, 1},
    {GS_NO_SMALLER, false, 1}, {GS_SAME_SIZE, true, 2},  {GS_NO_LARGER, true, 2},  {GS_NO_SMALLER, true, 2},
    {GS_SAME_RANK, false, 2},  {GS_SAME_RANK, true, 3},  {GS_ANY_SHAPE, false, 3}, {GS_ANY_SHAPE, true, 4},
};

gs_term gs_linked(gs_path *path, const gs_fact *from, const gs_fact *to, gs_link link) {
  gs_terms *terms = &path->terms;
  gs_term linked = link.cast ? GS_TRUE : gs_eq(terms, from->dtype, to->dtype);
  if (link.shapes == GS_ANY_SHAPE)
    return linked;
  if (link.shapes == GS_SAME_SIZE)
    return gs_and(terms, linked,
                  gs_eq(terms, gs_product(terms, from->dims, from->rank), gs_product(terms, to->dims, to->rank)));
  if (from->rank != to->rank)
    return GS_FALSE;
  for (size_t i = 0; i < from->rank && link.shapes != GS_SAME_RANK; i++) {
    gs_term a = from->dims[i], b = to->dims[i];
    linked = gs_and(terms, linked,
                    link.shapes == GS_SAME_SHAPE  ? gs_eq(terms, a, b)
                    : link.shapes == GS_NO_LARGER ? gs_le(terms, b, a)
                                                  : gs_le(terms, a, b));
  }
  return linked;
}

static gs_node *append(gs_chain *chain, const char *op) {
  const char *name = gs_format(chain->arena, "%s%zu", chain->prefix, chain->names->count);
  gs_node node = gs_node_new(chain->arena, op, &chain->tensor, 1, name);
  node.name = chain->tensor = name;
  GS_PUSH(chain->arena, chain->names, name);
  GS_PUSH(chain->arena, &chain->graph->nodes, node);
  return &chain->graph->nodes.items[chain->graph->nodes.count - 1];
}

static void add_input(gs_chain *chain, gs_node *node, const char *role, gs_tensor tensor) {
  tensor.name = gs_format(chain->arena, "%s_%s", node->name, role);
  GS_PUSH(chain->arena, &chain->graph->initializers, tensor);
  GS_PUSH(chain->arena, &node->inputs, tensor.name);
}

// As an input from opset `since` on, and before that as an attribute.
static void add_ints(gs_chain *chain, gs_node *node, const char *role, const int64_t *values, size_t count,
                     int64_t since) {
  if (chain->opset >= since)
    add_input(chain, node, role, gs_tensor_of_ints(chain->arena, NULL, values, count));
  else
    GS_PUSH(chain->arena, &node->attrs, gs_ints_attr(chain->arena, role, values, count));
}

static int64_t *copy_dims(gs_chain *chain, gs_form form) {
  return gs_duplicate(chain->arena, form.dims, form.rank, sizeof *form.dims);
}

static bool has_shape(const gs_chain *chain, const int64_t *dims, size_t rank) {
  return chain->form.rank == rank && (!rank || !memcmp(chain->form.dims, dims, rank * sizeof *dims));
}

static void reshape(gs_chain *chain, const int64_t *dims, size_t rank) {
  if (!has_shape(chain, dims, rank))
    add_ints(chain, append(chain, "Reshape"), "shape", dims, rank, 0);
  chain->form = (gs_form){chain->form.dtype, rank, dims};
}

// A Transpose, if the dimensions are all different and only their order changes. Passes look for those.
static bool transpose(gs_chain *chain, gs_form to) {
  if (to.rank != chain->form.rank)
    return false;
  int64_t *perm = GS_ARRAY(chain->arena, int64_t, to.rank);
  bool *taken = GS_ARRAY(chain->arena, bool, to.rank);
  for (size_t i = 0; i < to.rank; i++) {
    size_t axis = 0;
    while (axis < to.rank && chain->form.dims[axis] != to.dims[i])
      axis++;
    if (axis == to.rank || taken[axis])
      return false;
    taken[axis] = true;
    perm[i] = (int64_t)axis;
  }
  gs_node *node = append(chain, "Transpose");
  GS_PUSH(chain->arena, &node->attrs, gs_ints_attr(chain->arena, "perm", perm, to.rank));
  chain->form.dims = to.dims;
  return true;
}

static bool expands_to(const gs_chain *chain, const int64_t *dims, size_t rank) {
  const gs_form *from = &chain->form;
  if (chain->opset < EXPAND_EXISTS || from->rank > rank)
    return false;
  for (size_t i = 1; i <= from->rank; i++)
    if (from->dims[from->rank - i] != 1 && from->dims[from->rank - i] != dims[rank - i])
      return false;
  return true;
}

static void expand(gs_chain *chain, const int64_t *dims, size_t rank) {
  add_ints(chain, append(chain, "Expand"), "shape", dims, rank, 0);
  chain->form = (gs_form){chain->form.dtype, rank, dims};
}

// Repeats the edge, since zeros would widen the range of values and might end up in a divisor.
static void pad(gs_chain *chain, const int64_t *dims) {
  size_t rank = chain->form.rank;
  int64_t *pads = GS_ARRAY(chain->arena, int64_t, 2 * rank);
  for (size_t i = 0; i < rank; i++)
    pads[rank + i] = dims[i] - chain->form.dims[i];
  gs_node *node = append(chain, "Pad");
  add_ints(chain, node, "pads", pads, 2 * rank, PAD_HAS_INPUTS);
  if (gs_form_size(chain->form)) {
    gs_attr mode = {.name = "mode", .kind = GS_ATTR_STRING};
    GS_PUSH(chain->arena, &mode.strings, (gs_bytes){"edge", 4});
    GS_PUSH(chain->arena, &node->attrs, mode);
  }
  chain->form.dims = dims;
}

// To another shape of the same rank.
static void resize(gs_chain *chain, const int64_t *dims) {
  size_t rank = chain->form.rank;
  int64_t *kept = copy_dims(chain, chain->form);
  for (size_t i = 0; i < rank; i++)
    kept[i] = dims[i] < kept[i] ? dims[i] : kept[i];
  if (!has_shape(chain, kept, rank)) {
    gs_node *node = append(chain, "Slice");
    add_ints(chain, node, "starts", GS_ARRAY(chain->arena, int64_t, rank), rank, SLICE_HAS_INPUTS);
    add_ints(chain, node, "ends", kept, rank, SLICE_HAS_INPUTS);
    chain->form.dims = kept;
  }
  if (has_shape(chain, dims, rank))
    return;
  if (expands_to(chain, dims, rank))
    expand(chain, dims, rank);
  else
    pad(chain, dims);
}

// The shape with one dimension changed so that it has `size` elements, or NULL.
static const int64_t *stretched(gs_chain *chain, gs_form form, size_t size) {
  for (size_t i = form.rank; i-- > 0;) {
    size_t others = gs_form_size(form) / (size_t)form.dims[i];
    if (size % others == 0) {
      int64_t *dims = copy_dims(chain, form);
      dims[i] = (int64_t)(size / others);
      return dims;
    }
  }
  return NULL;
}

static void flatten(gs_chain *chain, size_t size) {
  int64_t *lengths = GS_ARRAY(chain->arena, int64_t, 2);
  lengths[0] = (int64_t)gs_form_size(chain->form);
  lengths[1] = (int64_t)size;
  reshape(chain, &lengths[0], 1);
  resize(chain, &lengths[1]);
}

// Neither shape is empty.
static void change_shape(gs_chain *chain, gs_form to) {
  size_t from_size = gs_form_size(chain->form), to_size = gs_form_size(to);
  if (has_shape(chain, to.dims, to.rank) || (from_size == to_size && transpose(chain, to)))
    return;
  if (from_size != to_size && to.rank == chain->form.rank) {
    resize(chain, to.dims);
  } else if (from_size != to_size && expands_to(chain, to.dims, to.rank)) {
    expand(chain, to.dims, to.rank);
  } else if (from_size != to_size) {
    const int64_t *before = stretched(chain, chain->form, to_size), *after = stretched(chain, to, from_size);
    if (before) {
      resize(chain, before);
    } else if (after) {
      reshape(chain, after, to.rank);
      resize(chain, to.dims);
    } else {
      flatten(chain, to_size);
    }
  }
  reshape(chain, to.dims, to.rank);
}

static gs_form without_zeros(gs_chain *chain, gs_form form) {
  int64_t *dims = copy_dims(chain, form);
  for (size_t i = 0; i < form.rank; i++)
    dims[i] = dims[i] ? dims[i] : 1;
  return (gs_form){form.dtype, form.rank, dims};
}

static void cast(gs_chain *chain, gs_dtype dtype) {
  if (chain->form.dtype == dtype)
    return;
  gs_node *node = append(chain, "Cast");
  GS_PUSH(chain->arena, &node->attrs, gs_int_attr(chain->arena, "to", dtype));
  chain->form.dtype = dtype;
}

void gs_adapt(gs_chain *chain, gs_form to) {
  // Every operator has a kernel for float, so shapes are changed on that side of the Cast.
  if (to.dtype == GS_FLOAT || !gs_is_exchangeable_dtype(chain->form.dtype))
    cast(chain, to.dtype);
  if (gs_form_size(chain->form) && gs_form_size(to)) {
    change_shape(chain, to);
  } else {
    // A 0 in a Reshape's shape means something else.
    if (chain->form.rank != to.rank) {
      resize(chain, without_zeros(chain, chain->form).dims);
      change_shape(chain, without_zeros(chain, to));
    }
    resize(chain, to.dims);
  }
  cast(chain, to.dtype);
}

static void add_bound(gs_chain *chain, gs_node *node, const char *role, double bound) {
  if (chain->opset >= CLIP_HAS_INPUTS) {
    gs_tensor tensor = gs_tensor_new(chain->arena, NULL, chain->form.dtype, NULL, 0);
    gs_tensor_set_real(&tensor, 0, bound);
    add_input(chain, node, role, tensor);
  } else {
    gs_attr attr = {.name = role, .kind = GS_ATTR_FLOAT};
    GS_PUSH(chain->arena, &attr.floats, (float)bound);
    GS_PUSH(chain->arena, &node->attrs, attr);
  }
}

void gs_clip(gs_chain *chain, double low, double high) {
  // Real bounds move inwards by more than rounding to the dtype can move them out again.
  const gs_dtype_info *about = gs_dtype_about(chain->form.dtype);
  double slack = about->kind == GS_CLASS_FLOAT ? ldexp(1, -(int)fmin(about->mantissa_bits, 23)) : 0;
  gs_node *node = append(chain, "Clip");
  add_bound(chain, node, "min", low == rint(low) ? low : low + fabs(low) * slack);
  add_bound(chain, node, "max", high == rint(high) ? high : high - fabs(high) * slack);
}
