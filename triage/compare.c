// Tolerances, and how two lists of outputs differ.
#include "triage/compare.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// Real errors may exceed the few that were sampled by these factors, in size and in number.
#define REACH_MARGIN 3.0
#define MOVED_MARGIN 4

bool gs_same_shape(const gs_tensor *a, const gs_tensor *b) {
  return a->dims.count == b->dims.count &&
         (!a->dims.count || memcmp(a->dims.items, b->dims.items, a->dims.count * sizeof *a->dims.items) == 0);
}

bool gs_is_numeric(const gs_tensor *tensor) {
  return !tensor->missing && gs_dtype_about(tensor->dtype)->kind != GS_CLASS_OTHER;
}

double gs_peak(const gs_tensor *tensor) {
  double peak = 0;
  for (size_t i = 0, count = gs_is_numeric(tensor) ? gs_tensor_count(tensor) : 0; i < count; i++) {
    double magnitude = fabs(gs_tensor_real(tensor, i));
    if (isfinite(magnitude) && magnitude > peak)
      peak = magnitude;
  }
  return peak;
}

// Doubles get the tolerance of floats, since attributes such as `alpha` are floats.
double gs_ordinary_tolerance(const gs_tensor *expected) {
  if (!gs_dtype_is_float(expected->dtype))
    return 0;
  double eight_last_places = ldexp(8, -(int)gs_dtype_about(expected->dtype)->mantissa_bits);
  double share = fmin(fmax(1e-3, eight_last_places), 0.25);
  return share * (0.1 + gs_peak(expected));
}

double gs_tolerance(const gs_tensor *expected, const gs_slack *slack) {
  return slack->any_values ? INFINITY : gs_ordinary_tolerance(expected) + REACH_MARGIN * slack->reach;
}

double gs_distance(const gs_tensor *a, const gs_tensor *b, size_t index) {
  double x = gs_tensor_real(a, index), y = gs_tensor_real(b, index);
  if (!gs_dtype_is_float(a->dtype)) // A double cannot tell all 64-bit integers apart.
    return gs_tensor_int(a, index) == gs_tensor_int(b, index) ? 0 : fmax(1, fabs(x - y));
  if (x == y || (isnan(x) && isnan(y)))
    return 0;
  return isfinite(x) && isfinite(y) ? fabs(x - y) : INFINITY;
}

const char *gs_tensor_type_text(gs_arena *arena, const gs_tensor *tensor) {
  gs_text text = {.arena = arena};
  gs_type type = gs_tensor_type(arena, tensor->dtype, tensor->dims.items, tensor->dims.count);
  gs_print_type(&text, &type);
  return gs_text_string(&text);
}

static void print_element(gs_text *out, const gs_tensor *tensor, size_t index) {
  if (tensor->dtype == GS_STRING)
    gs_print_quoted(out, ((const gs_bytes *)tensor->data)[index].data, ((const gs_bytes *)tensor->data)[index].size);
  else if (!gs_is_numeric(tensor))
    gs_put(out, "?");
  else if (gs_dtype_is_float(tensor->dtype))
    gs_putf(out, "%.7g", gs_tensor_real(tensor, index));
  else if (tensor->dtype == GS_UINT64)
    gs_putf(out, "%" PRIu64, (uint64_t)gs_tensor_int(tensor, index));
  else
    gs_putf(out, "%" PRId64, gs_tensor_int(tensor, index));
}

void gs_print_elements(gs_text *out, const gs_tensor *tensor, size_t from, size_t limit) {
  size_t count = tensor->missing ? 0 : gs_tensor_count(tensor);
  gs_put(out, from ? "{..., " : "{");
  for (size_t i = from; i < count && i < from + limit; i++) {
    gs_put(out, i > from ? ", " : "");
    print_element(out, tensor, i);
  }
  gs_put(out, count > from + limit ? ", ...}" : "}");
}

static gs_difference compare_values(gs_arena *arena, const gs_tensor *expected, const gs_tensor *actual,
                                    const gs_slack *slack) {
  if (slack->any_values || expected->missing || actual->missing || gs_tensor_equal(expected, actual))
    return (gs_difference){0};
  gs_difference found = {GS_VALUES_DIFFER, expected->name, "other contents"};
  if (!gs_is_numeric(expected))
    return found;
  size_t count = gs_tensor_count(expected), differing = 0;
  double ordinary = gs_ordinary_tolerance(expected), furthest = 0;
  for (size_t i = 0; i < count; i++) {
    double distance = gs_distance(expected, actual, i);
    differing += distance > ordinary;
    if (distance > furthest) {
      furthest = distance;
      found.element = i;
    }
  }
  // Errors of about the ordinary tolerance cross it in numbers that say nothing.
  bool few = differing <= MOVED_MARGIN * slack->moved || furthest <= (1 + REACH_MARGIN) * ordinary;
  if (!differing || (few && furthest <= gs_tolerance(expected, slack)))
    return (gs_difference){0};
  gs_text text = {.arena = arena};
  gs_putf(&text, "%zu of %zu elements wrong; element %zu is ", differing, count, found.element);
  print_element(&text, actual, found.element);
  gs_put(&text, ", not ");
  print_element(&text, expected, found.element);
  found.text = gs_text_string(&text);
  return found;
}

static gs_difference compare_output(gs_arena *arena, const gs_tensor *expected, const gs_tensor *actual,
                                    const gs_slack *slack) {
  if (!actual)
    return (gs_difference){GS_SHAPES_DIFFER, expected->name, "no value"};
  if (expected->dtype == actual->dtype && gs_same_shape(expected, actual))
    return compare_values(arena, expected, actual, slack);
  if (expected->dtype == actual->dtype && slack->any_shape)
    return (gs_difference){0};
  return (gs_difference){
      expected->dtype == actual->dtype ? GS_SHAPES_DIFFER : GS_DTYPES_DIFFER, expected->name,
      gs_format(arena, "type %s, not %s", gs_tensor_type_text(arena, actual), gs_tensor_type_text(arena, expected))};
}

gs_difference gs_compare(gs_arena *arena, const gs_tensors *expected, const gs_tensors *actual, const gs_slack *slack) {
  gs_difference gravest = {0};
  for (size_t i = 0; i < expected->count; i++) {
    const gs_tensor *output = &expected->items[i];
    gs_difference found =
        compare_output(arena, output, gs_find_tensor(actual, output->name), slack ? &slack[i] : &(gs_slack){0});
    if (found.kind > gravest.kind)
      gravest = found;
  }
  GS_EACH (output, *actual)
    if (gravest.kind < GS_SHAPES_DIFFER && !gs_find_tensor(expected, output->name))
      gravest = (gs_difference){GS_SHAPES_DIFFER, output->name, "a value that it should not have"};
  if (gravest.kind)
    gravest.text = gs_format(arena, "output '%s' has %s", gravest.output, gravest.text);
  return gravest;
}
