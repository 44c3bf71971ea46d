// How two lists of outputs differ, element by element.
#include "triage/compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "symexec/elements/elements.h"

// Real errors may exceed the few that were sampled by this factor.
#define REACH_MARGIN 4.0
enum { MEDIAN_SAMPLES = 101 };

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
    gs_putf(out, "%.*g", tensor->dtype == GS_DOUBLE ? 15 : 7, gs_tensor_real(tensor, index));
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

static int by_size(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_magnitude(const gs_tensor *tensor) {
  double samples[MEDIAN_SAMPLES];
  size_t count = gs_tensor_count(tensor), taken = 0;
  for (size_t i = 0; i < count && i < MEDIAN_SAMPLES; i++) {
    double magnitude = fabs(gs_tensor_real(tensor, count > MEDIAN_SAMPLES ? gs_hash_mix(1, i) % count : i));
    if (isfinite(magnitude) && magnitude)
      samples[taken++] = magnitude;
  }
  qsort(samples, taken, sizeof *samples, by_size);
  return taken ? samples[(taken - 1) / 2] : 0;
}

typedef struct comparison {
  const gs_tensor *expected, *actual;
  const gs_slack *slack;
  double median;
} comparison;

static comparison comparison_of(const gs_tensor *expected, const gs_tensor *actual, const gs_slack *slack) {
  return (comparison){expected, actual, slack, slack->share ? median_magnitude(expected) : 0};
}

static double width_of(gs_dtype dtype, gs_number number) {
  if (!gs_dtype_is_float(dtype))
    return (double)((uint64_t)number.most - (uint64_t)number.least);
  return number.low < number.high ? number.high - number.low : 0;
}

static double measured_allowance(const comparison *pair, size_t index) {
  const gs_slack *slack = pair->slack;
  const gs_dtype_info *about = gs_dtype_about(pair->expected->dtype);
  double magnitude = fabs(gs_tensor_real(pair->expected, index));
  double allowed = slack->reach ? REACH_MARGIN * slack->reach[index] : 0;
  if (slack->share && about->kind == GS_CLASS_FLOAT && isfinite(magnitude)) // A subnormal number may be flushed.
    allowed += slack->share * (magnitude + pair->median) + ldexp(1, 1 - about->bias);
  return slack->any_values ? INFINITY : allowed;
}

typedef enum standing { WITHIN, BEYOND_MEASURED, BEYOND_FORMULAS } standing;

// Even where the graph's own arithmetic is exact, that of an equal graph need not be.
static double last_place(const gs_tensor *tensor, size_t index) {
  const gs_dtype_info *about = gs_dtype_about(tensor->dtype);
  double magnitude = fabs(gs_tensor_real(tensor, index));
  bool rounds = about->kind == GS_CLASS_FLOAT && about->bits >= 16 && isfinite(magnitude) && magnitude;
  return rounds ? ldexp(1, (int)fmax(ilogb(magnitude), 1 - about->bias) - (int)about->mantissa_bits) : 0;
}

// A faulty kernel may amplify an optimiser's rounding in ways that its formula does not know of.
static standing stand(const comparison *pair, size_t index) {
  const gs_slack *slack = pair->slack;
  double distance = gs_distance(pair->expected, pair->actual, index);
  if (!distance ||
      (isfinite(distance) && distance <= slack->atol + slack->rtol * fabs(gs_tensor_real(pair->expected, index))))
    return WITHIN;
  if (slack->formulas) {
    if (distance <= last_place(pair->expected, index))
      return WITHIN;
    gs_number number = gs_number_at(slack->formulas, index);
    if (slack->stored && !gs_array_admits(slack->formulas, pair->expected, index))
      return isfinite(distance) && distance <= width_of(pair->expected->dtype, number) ? WITHIN : BEYOND_FORMULAS;
    bool admitted = gs_array_admits(slack->formulas, pair->actual, index);
    if (admitted ? !slack->vague || number.undefined : !slack->departs)
      return admitted ? WITHIN : BEYOND_FORMULAS;
  }
  return distance <= measured_allowance(pair, index) ? WITHIN : BEYOND_MEASURED;
}

static double allowance(const comparison *pair, size_t index) {
  const gs_array *formulas = pair->slack->formulas;
  if (!formulas || pair->slack->vague)
    return measured_allowance(pair, index);
  gs_number number = gs_number_at(formulas, index);
  gs_dtype dtype = pair->expected->dtype;
  if (number.undefined || (gs_dtype_is_float(dtype) && number.maybe_nan && number.low <= number.high))
    return INFINITY;
  double least = pair->slack->departs ? measured_allowance(pair, index) : last_place(pair->expected, index);
  return fmax(width_of(dtype, number), least);
}

gs_tensor gs_allowances(gs_arena *arena, const gs_tensor *expected, const gs_tensor *actual, const gs_slack *slack) {
  gs_tensor allowed = gs_tensor_new(arena, expected->name, GS_DOUBLE, expected->dims.items, expected->dims.count);
  comparison pair = comparison_of(expected, actual, slack);
  bool comparable =
      actual && gs_is_numeric(actual) && actual->dtype == expected->dtype && gs_same_shape(expected, actual);
  for (size_t i = 0, count = gs_tensor_count(expected); i < count; i++) {
    double most = allowance(&pair, i), magnitude = fabs(gs_tensor_real(expected, i));
    if (isfinite(magnitude))
      most = fmax(most, slack->atol + slack->rtol * magnitude);
    double distance = comparable && stand(&pair, i) ? gs_distance(expected, actual, i) : NAN;
    gs_tensor_set_real(&allowed, i, distance <= most ? isfinite(distance) ? 0.9 * distance : 0 : most);
  }
  return allowed;
}

static gs_effect effect_at(const comparison *pair, size_t index) {
  double right = gs_tensor_real(pair->expected, index), wrong = gs_tensor_real(pair->actual, index);
  if (isnan(wrong) || isnan(right))
    return isnan(wrong) ? GS_GIVES_NAN : GS_LOSES_NAN;
  return isinf(right) ? GS_LOSES_INFINITY : isinf(wrong) ? GS_GIVES_INFINITY : GS_WRONG_NUMBER;
}

static gs_difference compare_values(gs_arena *arena, const gs_tensor *expected, const gs_tensor *actual,
                                    const gs_slack *slack) {
  if ((slack->any_values && !slack->formulas) || expected->missing || actual->missing ||
      gs_tensor_equal(expected, actual))
    return (gs_difference){0};
  gs_difference found = {GS_VALUES_DIFFER, expected->name, "other contents"};
  if (!gs_is_numeric(expected))
    return found;
  comparison pair = comparison_of(expected, actual, slack);
  size_t count = gs_tensor_count(expected), wrong = 0;
  standing worst = WITHIN;
  for (size_t i = 0; i < count; i++) {
    standing own = stand(&pair, i);
    wrong += own != WITHIN;
    if (own > worst) {
      worst = own;
      found.element = i;
    }
  }
  if (!wrong)
    return (gs_difference){0};
  found.effect = effect_at(&pair, found.element);
  found.by_formulas = worst == BEYOND_FORMULAS;
  gs_text text = {.arena = arena};
  gs_putf(&text, "%zu of %zu elements wrong; element %zu is ", wrong, count, found.element);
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
    if (found.kind > gravest.kind || (found.kind == gravest.kind && found.by_formulas && !gravest.by_formulas))
      gravest = found;
  }
  GS_EACH (output, *actual)
    if (gravest.kind < GS_SHAPES_DIFFER && !gs_find_tensor(expected, output->name))
      gravest = (gs_difference){GS_SHAPES_DIFFER, output->name, "a value that it should not have"};
  if (gravest.kind)
    gravest.text = gs_format(arena, "output '%s' has %s", gravest.output, gravest.text);
  return gravest;
}

gs_difference gs_changed_input(gs_arena *arena, const char *name) {
  return (gs_difference){GS_VALUES_DIFFER, name, gs_format(arena, "the run changes its input '%s'", name),
                         .effect = GS_CHANGES_INPUT};
}
