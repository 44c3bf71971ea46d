#include "triage/bounds.h"

#include <math.h>

#include "synth/data_sets.h"
#include "triage/noise.h"

// Steps of the evaluator, shared equally by a model's nodes, which may each take this many times their share.
enum { USUAL_STEPS = 1 << 19, THOROUGH_STEPS = 1 << 23, UNEVENNESS = 4, LARGE_MODEL = 1 << 20 };
// A bound wider than this share of its element tells little.
#define VAGUE_SHARE 0.02
// Those of onnx.backend.test.
#define STORED_RTOL 1e-3
#define STORED_ATOL 1e-7

double gs_declared_number(const gs_target *target, const char *name, double otherwise) {
  return gs_defined_number(target->support.declarations, name, otherwise);
}

bool gs_has_own_kernels(const gs_target *target) { return gs_declared_number(target, "own_kernels", 1) != 0; }

gs_evaluator *gs_evaluator_for(gs_arena *arena, const gs_bench *bench, const gs_test *test) {
  uint64_t steps = test->scrutiny == GS_USUAL ? USUAL_STEPS : THOROUGH_STEPS;
  gs_evaluator_options *options = GS_NEW(arena, gs_evaluator_options);
  options->rounding = (gs_rounding){.slack = gs_declared_number(bench->target, "rounding_slack", 1),
                                    .function_slack = gs_declared_number(bench->target, "function_slack", 1)};
  options->max_steps = 1 + steps * UNEVENNESS / (test->model->graph.nodes.count + UNEVENNESS);
  return gs_evaluator_new(arena, bench->rules, test->model, options);
}

static bool has_type_of(const gs_array *array, const gs_tensor *tensor) {
  return array->dtype == tensor->dtype && gs_same_shape(&(gs_tensor){.dims = array->dims}, tensor);
}

// Bounds are for the worst case, and so widen with each layer of a deep model.
static bool is_vague(const gs_array *array) {
  size_t wide = 0, count = 0;
  for (size_t i = 0; array->kind == GS_ARRAY_NUMBERS && i < array->count; i++) {
    gs_number number = gs_number_at(array, i);
    if (gs_dtype_is_float(array->dtype)) {
      count += number.value != 0;
      wide += number.value != 0 && number.high - number.low > VAGUE_SHARE * fabs(number.value);
    } else {
      count++;
      wide += number.least != number.most;
    }
  }
  return 2 * wide > count;
}

typedef GS_VEC(const gs_array *) arrays;

// What follows from an integer or a truth value on its edge has wide bounds with good reason. Added errors may miss the
// edge: they break a tie, for one, but never make it.
static bool is_on_edge(const gs_array *result, arrays inputs) {
  (void)inputs;
  bool whole = result->kind == GS_ARRAY_NUMBERS && !gs_dtype_is_float(result->dtype);
  for (size_t i = 0; whole && i < result->count; i++)
    if (!gs_number_is_exact(result->dtype, gs_number_at(result, i)))
      return true;
  return false;
}

static bool has_value_beyond(const gs_array *array, bool nan) {
  bool real = array->kind == GS_ARRAY_NUMBERS && gs_dtype_is_float(array->dtype);
  for (size_t i = 0; real && i < array->count; i++) {
    double value = gs_number_at(array, i).value;
    if (nan ? isnan(value) : fabs(value) > gs_dtype_about(array->dtype)->highest)
      return true;
  }
  return false;
}

// An infinity that the model holds, such as that of an attention mask, is no overflow.
static bool overflows(const gs_array *result, arrays inputs) {
  bool made = inputs.count && has_value_beyond(result, false);
  GS_EACH (input, inputs)
    made = made && !has_value_beyond(*input, false);
  return made || has_value_beyond(result, true);
}

// The tensors of the main graph for which `starts` holds, and all that are computed from them.
static gs_map follow(const gs_error_bounds *bounds, bool (*starts)(const gs_array *result, arrays inputs)) {
  gs_map reached = {.arena = bounds->arena};
  GS_EACH (node, bounds->test->model->graph.nodes) {
    gs_strings reads = {0};
    gs_node_reads(bounds->arena, node, &reads);
    arrays inputs = {0};
    bool follows = false;
    GS_EACH (name, reads) {
      follows = follows || gs_map_get(&reached, *name);
      if (gs_map_get(&bounds->arrays, *name))
        GS_PUSH(bounds->arena, &inputs, gs_map_get(&bounds->arrays, *name));
    }
    GS_EACH (name, node->outputs) {
      const gs_array *result = gs_map_get(&bounds->arrays, *name);
      if (follows || (result && starts(result, inputs)))
        gs_map_set(&reached, *name, node);
    }
  }
  return reached;
}

static bool admits_all(const gs_array *array, const gs_tensor *tensor) {
  for (size_t i = 0; i < array->count; i++)
    if (!gs_array_admits(array, tensor, i))
      return false;
  return true;
}

static bool is_finite(const gs_tensors *tensors) {
  GS_EACH (tensor, *tensors)
    for (size_t i = 0, count = gs_dtype_is_float(tensor->dtype) ? gs_tensor_count(tensor) : 0; i < count; i++)
      if (!isfinite(gs_tensor_real(tensor, i)))
        return false;
  return true;
}

// Whether the array's size follows from numbers that rounding may or may not make zero, as for a NonZero.
static bool has_size_on_edge(const gs_error_bounds *bounds, const gs_array *array) {
  if (!array || array->kind != GS_ARRAY_UNKNOWN || array->dtype != GS_UNDEFINED || !array->origin)
    return false;
  GS_EACH (name, array->origin->inputs) {
    const gs_array *input = gs_map_get(&bounds->arrays, *name);
    for (size_t i = 0; input && input->kind == GS_ARRAY_NUMBERS && i < input->count; i++) {
      gs_number number = gs_number_at(input, i);
      if (!gs_number_is_exact(input->dtype, number) && gs_numbers_meet(input->dtype, number, (gs_number){0}))
        return true;
    }
  }
  return false;
}

static bool is_finite_throughout(const gs_error_bounds *bounds) {
  GS_EACH (entry, bounds->arrays.entries)
    if (has_value_beyond(entry->value, true) || has_value_beyond(entry->value, false))
      return false;
  return is_finite(&bounds->plain);
}

// A worker may add outputs of its own, such as gradients. No formula covers them, and they gather the roundings of the
// whole model, in its narrowest float. One that cancels to nearly 0 keeps errors of the size of the inputs.
typedef struct addition_bound {
  double share, input_peak;
  bool finite;
} addition_bound;

static addition_bound bound_additions(const gs_error_bounds *bounds) {
  addition_bound bound = {.share = 1e-3, .finite = is_finite_throughout(bounds)};
  GS_EACH (entry, bounds->arrays.entries) {
    const gs_array *array = entry->value;
    if (gs_dtype_is_float(array->dtype))
      bound.share = fmax(bound.share, 16 * gs_relative_error(array->dtype));
  }
  GS_EACH (input, bounds->test->inputs)
    if (gs_dtype_is_float(input->dtype))
      bound.input_peak = fmax(bound.input_peak, gs_peak(input));
  return bound;
}

void gs_evaluate_bounds(gs_error_bounds *bounds) {
  if (bounds->slack)
    return;
  gs_arena *arena = bounds->arena;
  if (!bounds->evaluator)
    bounds->evaluator = gs_evaluator_for(arena, bounds->bench, bounds->test);
  gs_map given = {.arena = arena};
  GS_EACH (input, bounds->test->inputs)
    gs_map_set(&given, input->name, gs_array_of_tensor(arena, input));
  bounds->arrays = gs_evaluate_model(bounds->evaluator, arena, &given);
  size_t elements = 0;
  GS_EACH (entry, bounds->arrays.entries) {
    const gs_array *array = entry->value;
    bounds->invalid = bounds->invalid || array->invalid;
    elements += array->count;
  }
  bounds->large = elements > LARGE_MODEL;
  bounds->slack = GS_ARRAY(arena, gs_slack, bounds->plain.count);
  bounds->sharp = true;
  gs_map on_edge = follow(bounds, is_on_edge), unpromised = {.arena = arena};
  if (gs_declared_number(bounds->bench->target, "assumes_finite", 0) != 0)
    unpromised = follow(bounds, overflows);
  bounds->overflows = unpromised.entries.count;
  addition_bound additions = {0}; // worked out for the first such output
  GS_EACH (output, bounds->plain) {
    gs_slack *slack = &bounds->slack[output - bounds->plain.items];
    const gs_array *array = gs_map_get(&bounds->arrays, output->name);
    bool open = gs_map_get(&unpromised, output->name);
    if (!open && array && array->kind == GS_ARRAY_NUMBERS && has_type_of(array, output)) {
      slack->formulas = array;
      slack->vague = is_vague(array) && !gs_map_get(&on_edge, output->name) && is_finite(&bounds->test->inputs);
      slack->departs = !admits_all(array, output);
    }
    if (gs_dtype_is_float(output->dtype))
      slack->rtol = slack->atol = gs_declared_number(bounds->bench->target, "tolerance", 0);
    slack->any_shape = has_size_on_edge(bounds, array);
    slack->any_values = slack->any_shape || open;
    double error = gs_relative_error(output->dtype);
    slack->share = slack->vague || bounds->large ? fmax(1e-3, 4 * error) : error;
    if (!array && gs_dtype_is_float(output->dtype) && !strchr(output->name, '[')) {
      additions = additions.share ? additions : bound_additions(bounds);
      slack->share = additions.share;
      slack->atol = additions.share * fmax(additions.input_peak, gs_peak(output));
      slack->any_values = !additions.finite;
    }
    bounds->sharp = bounds->sharp && slack->formulas && !slack->vague;
  }
}

bool gs_keeps_declared_sizes(gs_error_bounds *bounds) {
  gs_evaluate_bounds(bounds);
  gs_map typed = {.arena = bounds->arena};
  GS_EACH (output, bounds->plain)
    gs_map_set(&typed, output->name, gs_array_of_tensor(bounds->arena, output));
  GS_EACH (entry, bounds->arrays.entries)
    if (((const gs_array *)entry->value)->dtype != GS_UNDEFINED)
      gs_map_set(&typed, entry->key, entry->value);
  return gs_has_declared_sizes(bounds->arena, &bounds->test->model->graph, &typed);
}

static void measure(gs_error_bounds *bounds) {
  gs_measure_slack(bounds->arena, bounds->bench, bounds->test, &bounds->plain, bounds->slack);
  bounds->measured = true;
}

void gs_complete_bounds(gs_error_bounds *bounds) {
  gs_evaluate_bounds(bounds);
  bool departs = false;
  for (size_t i = 0; i < bounds->plain.count; i++)
    departs = departs || bounds->slack[i].departs;
  if ((departs || !bounds->sharp) && !bounds->measured)
    measure(bounds);
}

static bool has_size_from_data(const gs_error_bounds *bounds, const char *name) {
  const gs_array *array = gs_map_get(&bounds->arrays, name);
  return !array || (array->kind == GS_ARRAY_UNKNOWN && array->dtype == GS_UNDEFINED);
}

// True if it has measured just now, which may explain the difference.
static bool measure_for(gs_error_bounds *bounds, const gs_difference *found) {
  bool may_be_rounding = (found->kind == GS_VALUES_DIFFER && !found->by_formulas) ||
                         (found->kind == GS_SHAPES_DIFFER && has_size_from_data(bounds, found->output));
  if (bounds->measured || !may_be_rounding)
    return false;
  measure(bounds);
  return true;
}

gs_difference gs_beyond_bounds(gs_arena *arena, gs_error_bounds *bounds, const gs_tensors *actual) {
  gs_difference found = gs_compare(arena, &bounds->plain, actual, NULL);
  if (!found.kind || found.kind == GS_DTYPES_DIFFER)
    return found;
  gs_evaluate_bounds(bounds);
  found = gs_compare(arena, &bounds->plain, actual, bounds->slack);
  return measure_for(bounds, &found) ? gs_compare(arena, &bounds->plain, actual, bounds->slack) : found;
}

gs_slack gs_slack_of(const gs_error_bounds *bounds, const char *name, bool stored) {
  const gs_tensor *output = gs_find_tensor(&bounds->plain, name);
  gs_slack slack = output && bounds->slack ? bounds->slack[output - bounds->plain.items] : (gs_slack){0};
  slack.stored = stored;
  slack.departs = slack.departs && !stored;
  if (stored && output && gs_dtype_is_float(output->dtype)) {
    slack.rtol = bounds->test->rtol ? bounds->test->rtol : STORED_RTOL;
    slack.atol = bounds->test->atol ? bounds->test->atol : STORED_ATOL;
  }
  return slack;
}

static gs_difference compare_stored(gs_arena *arena, const gs_error_bounds *bounds, const gs_tensors *stored) {
  gs_tensors actual = bounds->plain;
  GS_UNSHARE(arena, &actual);
  GS_KEEP(output, actual, gs_find_tensor(stored, output->name));
  gs_slack *slack = GS_ARRAY(arena, gs_slack, stored->count);
  for (size_t i = 0; i < stored->count; i++)
    slack[i] = gs_slack_of(bounds, stored->items[i].name, true);
  return gs_compare(arena, stored, &actual, slack);
}

gs_difference gs_beyond_stored(gs_arena *arena, gs_error_bounds *bounds, const gs_tensors *stored) {
  gs_evaluate_bounds(bounds);
  gs_difference found = compare_stored(arena, bounds, stored);
  return measure_for(bounds, &found) ? compare_stored(arena, bounds, stored) : found;
}

gs_difference gs_beyond_formulas(gs_arena *arena, const gs_array *array, const gs_tensor *actual, gs_tensor *right) {
  if (!array || array->dtype == GS_UNDEFINED || array->invalid || actual->missing)
    return (gs_difference){0};
  bool numbers = array->kind == GS_ARRAY_NUMBERS;
  if (has_type_of(array, actual) && (!numbers || admits_all(array, actual)))
    return (gs_difference){0};
  *right = numbers ? gs_array_tensor(arena, array, actual->name)
                   : (gs_tensor){.name = actual->name, .dtype = array->dtype, .dims = array->dims, .missing = true};
  gs_tensor wrong = *actual;
  return gs_compare(arena, &(gs_tensors){right, 1}, &(gs_tensors){&wrong, 1},
                    &(gs_slack){.formulas = numbers ? array : NULL});
}
