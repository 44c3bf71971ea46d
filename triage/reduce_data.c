// The steps that shrink tensors: smaller dimensions and lower ranks.
#include <string.h>

#include "triage/compare.h"
#include "triage/reducer.h"

enum { EVERY = -1, LONGEST_SHAPE = 8 };

size_t gs_source_count(const gs_test *test) { return test->inputs.count + test->model->graph.initializers.count; }

gs_tensor *gs_source_at(const gs_test *test, size_t index) {
  return index < test->inputs.count ? &test->inputs.items[index]
                                    : &test->model->graph.initializers.items[index - test->inputs.count];
}

// Keeps the first `size` entries along the axis.
static void crop(gs_arena *arena, gs_tensor *tensor, size_t axis, int64_t size) {
  gs_ints dims = tensor->dims;
  GS_UNSHARE(arena, &dims);
  dims.items[axis] = size;
  gs_tensor cropped = gs_tensor_new(arena, tensor->name, tensor->dtype, dims.items, dims.count);
  size_t inner = 1, width = gs_data_size(tensor->dtype, 8) / 8;
  for (size_t i = axis + 1; i < dims.count; i++)
    inner *= (size_t)dims.items[i];
  size_t run = inner * (size_t)size, stride = inner * (size_t)tensor->dims.items[axis];
  for (size_t to = 0, count = gs_tensor_count(&cropped); to < count; to++) {
    size_t from = to / run * stride + to % run;
    if (width)
      memcpy((char *)cropped.data + to * width, (const char *)tensor->data + from * width, width);
    else
      gs_tensor_set_real(&cropped, to, gs_tensor_real(tensor, from));
  }
  *tensor = cropped;
}

static void drop_axis(gs_arena *arena, gs_tensor *tensor, size_t axis) {
  if (tensor->dims.items[axis] > 1)
    crop(arena, tensor, axis, 1);
  GS_UNSHARE(arena, &tensor->dims);
  const int64_t *dropped = &tensor->dims.items[axis];
  GS_KEEP(dim, tensor->dims, dim != dropped);
}

// A symbolic dimension stays so while its tensor keeps its rank.
static bool try_new_shapes(gs_reducer *reducer) {
  const gs_test *test = reducer->candidate;
  for (size_t i = 0; i < gs_source_count(test); i++) {
    const gs_tensor *tensor = gs_source_at(test, i);
    gs_value *input = gs_find_value(&test->model->graph.inputs, tensor->name);
    if (!input)
      continue;
    gs_type type = gs_tensor_type(reducer->scratch, tensor->dtype, tensor->dims.items, tensor->dims.count);
    for (size_t axis = 0; type.dims.count == input->type.dims.count && axis < type.dims.count; axis++)
      if (input->type.dims.items[axis].kind != GS_DIM_FIXED)
        type.dims.items[axis] = input->type.dims.items[axis];
    input->type = type;
  }
  return gs_try_resize(reducer);
}

static void takes_shape(gs_reducer *reducer, ptrdiff_t only) {
  if (only == EVERY)
    return;
  gs_arena *arena = reducer->scratch;
  const gs_tensor *tensor = gs_source_at(&reducer->finding->test, (size_t)only);
  gs_namer namer = gs_step_namer(reducer);
  const char *shape = strchr(gs_tensor_type_text(arena, tensor), '[');
  const char *words = gs_format(arena, "%s has shape %s", gs_name_use(&namer, tensor->name), shape ? shape : "[]");
  GS_EACH (node, gs_current_graph(reducer)->nodes)
    if (gs_contains(&node->inputs, tensor->name))
      gs_step_takes(reducer, GS_GIVEN_SHAPE, gs_format(arena, "the shape of %s's operand", node->op), words);
}

static bool looks_like_shape(const gs_tensor *tensor) {
  return tensor->dtype == GS_INT64 && tensor->dims.count == 1 && gs_tensor_count(tensor) <= LONGEST_SHAPE;
}

// Dimensions of one size mostly have to agree, so all of them change together; with them, perhaps, the shapes given to
// operators such as Reshape.
static bool resize_all(gs_reducer *reducer, int64_t from, int64_t to, bool in_shapes) {
  gs_test *test = gs_begin_step(reducer);
  bool cropped = false, rewritten = false;
  for (size_t i = 0; i < gs_source_count(test); i++) {
    gs_tensor *tensor = gs_source_at(test, i);
    if (i >= test->inputs.count && looks_like_shape(tensor)) {
      *tensor = gs_tensor_of_ints(reducer->scratch, tensor->name, tensor->data, gs_tensor_count(tensor));
      for (size_t k = 0; in_shapes && k < gs_tensor_count(tensor); k++)
        if (gs_tensor_int(tensor, k) == from) {
          gs_tensor_set_int(tensor, k, to);
          rewritten = true;
        }
      continue;
    }
    for (size_t axis = 0; axis < tensor->dims.count; axis++)
      if (tensor->dims.items[axis] == from) {
        crop(reducer->scratch, tensor, axis, to);
        cropped = true;
      }
  }
  return cropped && rewritten == in_shapes && try_new_shapes(reducer);
}

static int64_t largest_dim_below(const gs_test *test, int64_t limit) {
  int64_t largest = 0;
  for (size_t i = 0; i < gs_source_count(test); i++)
    GS_EACH (dim, gs_source_at(test, i)->dims)
      if (*dim<limit && * dim> largest)
        largest = *dim;
  return largest;
}

// Small sizes, then powers of two. A sanitizer's finding often needs a tile and a remainder, so it also tries one more.
static int64_t next_size(const gs_reducer *reducer, int64_t size) {
  if (size < 4 || (reducer->finding->trial.defect && size % 2 == 0))
    return size + 1;
  return size / 2 * 4;
}

static bool shrink_equal_dims(gs_reducer *reducer) {
  bool any = false;
  for (int64_t size = INT64_MAX; (size = largest_dim_below(&reducer->finding->test, size)) > 1;)
    for (int64_t smaller = 1; smaller < size; smaller = next_size(reducer, smaller))
      if (resize_all(reducer, size, smaller, false) || resize_all(reducer, size, smaller, true)) {
        any = true;
        break;
      }
  return any;
}

// Shrinks the axis that is `back` from the last to 1, in one source or in EVERY one.
static bool flatten_axis(gs_reducer *reducer, ptrdiff_t only, size_t back) {
  gs_test *test = gs_begin_step(reducer);
  size_t changed = 0;
  for (size_t i = 0; i < gs_source_count(test); i++) {
    gs_tensor *tensor = gs_source_at(test, i);
    if ((only == EVERY ? !looks_like_shape(tensor) : (size_t)only == i) && back < tensor->dims.count &&
        tensor->dims.items[tensor->dims.count - 1 - back] > 1) {
      crop(reducer->scratch, tensor, tensor->dims.count - 1 - back, 1);
      changed++;
    }
  }
  takes_shape(reducer, only);
  return changed > (only == EVERY) && try_new_shapes(reducer);
}

static size_t highest_rank(const gs_test *test) {
  size_t highest = 0;
  for (size_t i = 0; i < gs_source_count(test); i++)
    highest = gs_source_at(test, i)->dims.count > highest ? gs_source_at(test, i)->dims.count : highest;
  return highest;
}

// Drops a first axis of size 1, in one source or in EVERY one of the highest rank.
static bool lower_rank(gs_reducer *reducer, ptrdiff_t only) {
  gs_test *test = gs_begin_step(reducer);
  size_t changed = 0, highest = highest_rank(test);
  for (size_t i = 0; i < gs_source_count(test); i++) {
    gs_tensor *tensor = gs_source_at(test, i);
    if ((only == EVERY ? tensor->dims.count == highest : (size_t)only == i) && tensor->dims.count &&
        tensor->dims.items[0] == 1 && !looks_like_shape(tensor)) {
      drop_axis(reducer->scratch, tensor, 0);
      changed++;
    }
  }
  takes_shape(reducer, only);
  return changed > (only == EVERY) && try_new_shapes(reducer);
}

bool gs_reduce_dimensions(gs_reducer *reducer) {
  const gs_test *test = &reducer->finding->test;
  bool any = shrink_equal_dims(reducer);
  for (ptrdiff_t only = EVERY; only < (ptrdiff_t)gs_source_count(test); only++) {
    for (size_t back = highest_rank(test); back-- > 0;)
      any |= flatten_axis(reducer, only, back);
    while (lower_rank(reducer, only))
      any = true;
  }
  return any;
}
