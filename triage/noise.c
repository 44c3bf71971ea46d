// Measures a model's sensitivity to rounding, by adding errors to the inputs and outputs of each node that rounds.
//
// Whatever amplifies an optimiser's rounding errors amplifies these too, which are larger: cancellation, a pole, a
// Floor at an integer, a tie in an ArgMax. So no such case has to be known here.
#include "triage/noise.h"

#include <math.h>

// Draws come in pairs of opposite sign, so that one of the two crosses a threshold on whichever side it lies. The first
// pair adds nothing, and shows what is random. The second moves everything one way, as a biased rounding does.
enum { DRAWS = 18, FEWEST_DRAWS = 10, MOST_UNWRAPPED = 32, ELEMENTS_AT_ONCE = 1 << 22 };

// An input of the disturbed model. An element's error is relative to it, plus up to `least`, plus a `step`.
typedef struct disturbance {
  const char *name;
  const gs_tensor *values;
  double least, step;
} disturbance;

typedef struct noise_study {
  gs_arena *arena;
  const gs_test *test;
  gs_recording recording;
  gs_strings exact, quantising, random;
  bool quantises;
  bool adds_bfloat16; // Not every compiler, nor every opset, can add errors of that dtype.
} noise_study;

// The model with its errors as further inputs.
typedef struct noisy_copy {
  gs_arena *arena;
  gs_test *test;
  gs_map names;
  gs_nodes nodes;
  GS_VEC(disturbance) errors;
  size_t elements;
} noisy_copy;

double gs_relative_error(gs_dtype dtype) { return fmax(1e-5, ldexp(2, -(int)gs_dtype_about(dtype)->mantissa_bits)); }

// A float tensor that depends on the inputs, or NULL. Constants are left alone: they hold exponents, scales and shapes.
static const gs_tensor *varying(const noise_study *study, const char *name) {
  const gs_tensor *tensor = gs_map_get(&study->recording.values, name);
  bool addable = tensor && (tensor->dtype <= GS_UINT64 || (tensor->dtype == GS_BFLOAT16 && study->adds_bfloat16));
  bool fits = addable && gs_dtype_is_float(tensor->dtype) && gs_tensor_count(tensor);
  return fits && !gs_map_get(&study->recording.constants, name) ? tensor : NULL;
}

// Adds `to = from + errors`.
static void disturb(noisy_copy *draw, const gs_tensor *values, const char *from, const char *to, double least,
                    double step) {
  const char *name = gs_fresh_name(&draw->names, gs_format(draw->arena, "%s_error", to));
  gs_type type = gs_tensor_type(draw->arena, values->dtype, values->dims.items, values->dims.count);
  GS_PUSH(draw->arena, &draw->test->model->graph.inputs, (gs_value){.name = name, .type = type});
  GS_PUSH(draw->arena, &draw->errors, (disturbance){name, values, least, step});
  GS_PUSH(draw->arena, &draw->nodes, gs_node_new(draw->arena, "Add", (const char *[]){from, name}, 2, to));
  draw->elements += gs_tensor_count(values);
}

static gs_tensors draw_errors(gs_arena *arena, const noisy_copy *copy, unsigned number) {
  gs_tensors inputs = copy->test->inputs;
  GS_UNSHARE(arena, &inputs);
  gs_random random = gs_random_start(0, number / 2);
  GS_EACH (source, copy->errors) {
    const gs_tensor *values = source->values;
    gs_tensor errors = gs_tensor_new(arena, source->name, values->dtype, values->dims.items, values->dims.count);
    const gs_dtype_info *about = gs_dtype_about(values->dtype);
    double relative = gs_relative_error(values->dtype);
    double least = source->least + ldexp(1, 1 - about->bias - (int)about->mantissa_bits); // what underflow loses
    for (size_t i = 0, count = number < 2 ? 0 : gs_tensor_count(values); i < count; i++) {
      double value = gs_tensor_real(values, i), unit = gs_random_unit(&random);
      double sign = (number < 4 || unit < 0.5) == number % 2 ? -1 : 1;
      double error = sign * (relative * fabs(value) + least) * (0.5 + fabs(2 * unit - 1));
      // What cannot be negative must not become so, or the next Sqrt would excuse everything.
      if ((value + error < 0) != (value < 0))
        error = -value / 2;
      gs_tensor_set_real(&errors, i, isfinite(value) ? error + sign * source->step : 0);
    }
    GS_PUSH(arena, &inputs, errors);
  }
  return inputs;
}

static bool narrows(const noise_study *study, const gs_node *node, const gs_tensor *output) {
  const gs_tensor *input = node->inputs.count ? gs_map_get(&study->recording.values, node->inputs.items[0]) : NULL;
  return input && input->dtype != GS_INT64 && gs_dtype_about(input->dtype)->bits > gs_dtype_about(output->dtype)->bits;
}

static double quantisation_step(const noise_study *study, const gs_node *node) {
  if (!gs_contains(&study->quantising, gs_qualified_op(study->arena, node)) || node->inputs.count < 2)
    return 0;
  const gs_tensor *scale = gs_map_get(&study->recording.values, node->inputs.items[1]);
  return scale ? gs_peak(scale) : 0;
}

static void add_disturbed_node(const noise_study *study, noisy_copy *draw, gs_node node) {
  bool exact = gs_contains(&study->exact, gs_qualified_op(draw->arena, &node));
  double step = quantisation_step(study, &node), input_peak = 0;
  gs_strings reads = {0};
  if (!exact)
    gs_node_reads(draw->arena, &node, &reads);
  GS_EACH (name, reads) {
    const gs_tensor *input = varying(study, *name);
    if (!input)
      continue;
    const char *disturbed = gs_fresh_name(&draw->names, *name);
    disturb(draw, input, *name, disturbed, 0, name == reads.items ? step : 0);
    gs_redirect_reads(&node, *name, disturbed);
    input_peak = fmax(input_peak, gs_peak(input));
  }
  GS_PUSH(draw->arena, &draw->nodes, node);
  GS_EACH (name, node.outputs) {
    const gs_tensor *output = varying(study, *name);
    if (!output || (exact && !narrows(study, &node, output)))
      continue;
    // Approximations, such as those of Tanh and Erf, have an error that does not shrink with their result.
    double least = exact ? 0 : gs_relative_error(GS_FLOAT) / 32 * fmax(gs_peak(output), fmin(1, input_peak));
    *name = gs_fresh_name(&draw->names, *name);
    disturb(draw, output, *name, output->name, least, 0);
  }
}

static noisy_copy disturbed_model(const noise_study *study) {
  gs_arena *arena = study->arena;
  noisy_copy copy = {arena, gs_copy_test(arena, study->test), gs_tensor_names(arena, study->test->model)};
  gs_graph *graph = &copy.test->model->graph;
  GS_EACH (node, graph->nodes)
    add_disturbed_node(study, &copy, *node);
  graph->nodes = copy.nodes;
  return copy;
}

static bool has_non_finite(const gs_tensor *tensor, bool infinity_too) {
  for (size_t i = 0, count = tensor && gs_dtype_is_float(tensor->dtype) ? gs_tensor_count(tensor) : 0; i < count; i++) {
    double value = gs_tensor_real(tensor, i);
    if (isnan(value) || (infinity_too && isinf(value)))
      return true;
  }
  return false;
}

// The tensors that are random or computed from a NaN or an overflow, and all that follow from them. Compilers promise
// nothing about those. An infinity that the model was given, such as that of an attention mask, is no overflow.
static gs_map find_unreliable(const noise_study *study) {
  gs_map unreliable = {.arena = study->arena}, overflowed = {.arena = study->arena};
  const gs_map *values = &study->recording.values;
  GS_EACH (node, study->test->model->graph.nodes) {
    gs_strings reads = {0};
    gs_node_reads(study->arena, node, &reads);
    bool spoilt = gs_contains(&study->random, gs_qualified_op(study->arena, node)), given_infinity = !reads.count;
    GS_EACH (name, reads) {
      spoilt = spoilt || gs_map_get(&unreliable, *name) || gs_map_get(&overflowed, *name) ||
               has_non_finite(gs_map_get(values, *name), false);
      given_infinity = given_infinity || has_non_finite(gs_map_get(values, *name), true);
    }
    GS_EACH (name, node->outputs)
      if (spoilt)
        gs_map_set(&unreliable, *name, node);
      else if (!given_infinity && has_non_finite(gs_map_get(values, *name), true))
        gs_map_set(&overflowed, *name, node);
  }
  return unreliable;
}

// The run is not a recorded one, which would round where this keeps a wider value.
static bool reproduces(gs_arena *arena, const gs_bench *bench, const gs_test *test, const gs_tensors *expected) {
  gs_outcome run = gs_worker_run(arena, bench->worker, &(gs_job){.test = test, .mode = GS_PLAIN});
  gs_slack *slack = GS_ARRAY(arena, gs_slack, expected->count);
  GS_EACH (output, *expected)
    slack[output - expected->items].share = 8 * gs_relative_error(GS_FLOAT16); // The graph may use that inside.
  return run.status == GS_RAN && !gs_compare(arena, expected, &run.outputs, slack).kind;
}

const gs_test *gs_record_flat(gs_arena *arena, const gs_bench *bench, const gs_test *test, const gs_tensors *expected,
                              gs_recording *recording) {
  *recording = gs_record(arena, bench, test);
  for (size_t i = 0, attempts = 0; i < test->model->graph.nodes.count && attempts < MOST_UNWRAPPED;) {
    bool unwrapped = false;
    if (gs_wraps_nodes(test->model, &test->model->graph.nodes.items[i])) {
      attempts++;
      gs_test *flat = gs_copy_test(arena, test);
      unwrapped = gs_unwrap_node(arena, flat, i, recording) && reproduces(arena, bench, flat, expected);
      if (unwrapped) {
        test = flat;
        *recording = gs_record(arena, bench, flat);
      }
    }
    i += !unwrapped;
  }
  return test;
}

static void widen(gs_slack *slack, double *reach, const gs_tensor *expected, const gs_tensor *disturbed) {
  if (!disturbed || disturbed->dtype != expected->dtype)
    return;
  if (!gs_same_shape(expected, disturbed))
    slack->any_shape = slack->any_values = true;
  else if (!gs_is_numeric(expected) || !gs_is_numeric(disturbed))
    slack->any_values = slack->any_values || !gs_tensor_equal(expected, disturbed);
  else
    for (size_t i = 0, count = gs_tensor_count(expected); i < count; i++)
      reach[i] = fmax(reach[i], gs_distance(expected, disturbed, i));
}

typedef struct measurement {
  const gs_tensors *expected;
  gs_slack *slack;
  double **reach;
} measurement;

static void take_in(const measurement *made, const gs_outcome *run, const gs_outcome *twin) {
  for (size_t i = 0; run->status == GS_RAN && i < made->expected->count; i++) {
    const gs_tensor *expected = &made->expected->items[i], *output = gs_find_tensor(&run->outputs, expected->name);
    const gs_tensor *other = twin ? gs_find_tensor(&twin->outputs, expected->name) : NULL;
    if (output && other && !gs_tensor_equal(output, other))
      made->slack[i].any_values = true;
    widen(&made->slack[i], made->reach[i], expected, output);
  }
}

// False if the compiler does not run the disturbed model.
static bool run_draws(const noise_study *study, const gs_bench *bench, const measurement *made) {
  noisy_copy copy = disturbed_model(study);
  bool large = copy.elements > ELEMENTS_AT_ONCE / DRAWS, ran = false;
  gs_arena *arena = gs_arena_child(study->arena);
  for (unsigned first = 0, step = large ? 2 : DRAWS; first < (large ? FEWEST_DRAWS : DRAWS); first += step) {
    gs_arena_reset(arena);
    gs_test test = *copy.test;
    test.inputs = draw_errors(arena, &copy, first);
    gs_job job = {.test = &test, .mode = GS_PLAIN};
    for (unsigned number = first + 1; number < first + step; number++)
      GS_PUSH(arena, &job.more, (gs_data_set){.inputs = draw_errors(arena, &copy, number)});
    gs_outcome outcome = gs_worker_run(arena, bench->worker, &job);
    if (!first && outcome.status != GS_RAN)
      break;
    ran = true;
    take_in(made, &outcome, first ? NULL : outcome.more.items);
    GS_EACH (run, outcome.more)
      take_in(made, run, NULL);
  }
  return ran;
}

// A node whose inputs are constants counts as constant, but its subgraphs may read tensors that are not.
static void follow_captures(noise_study *study) {
  gs_map captured = {.arena = study->arena}, *constants = &study->recording.constants;
  GS_EACH (node, study->test->model->graph.nodes) {
    gs_strings reads = {0};
    gs_node_reads(study->arena, node, &reads);
    bool varies = false;
    GS_EACH (name, reads)
      varies = varies || (gs_map_get(&captured, *name) && !gs_same(node->op, "Shape")) ||
               (!gs_contains(&node->inputs, *name) && !gs_map_get(constants, *name));
    GS_EACH (name, varies ? node->outputs : (gs_strings){0}) {
      gs_map_set(&captured, *name, node);
      gs_map_set(constants, *name, NULL);
    }
  }
}

static noise_study begin_study(gs_arena *arena, const gs_bench *bench, const gs_test *test,
                               const gs_tensors *expected) {
  noise_study made = {.arena = arena,
                      .adds_bfloat16 = true,
                      .exact = gs_operator_list(arena, bench->target, "exact_operators"),
                      .quantising = gs_operator_list(arena, bench->target, "quantising_operators"),
                      .random = gs_operator_list(arena, bench->target, "random_operators")};
  made.test = gs_record_flat(arena, bench, test, expected, &made.recording); // Errors are added in the main graph.
  follow_captures(&made);
  gs_strings operators = gs_model_operators(arena, test->model);
  GS_EACH (op, operators)
    made.quantises = made.quantises || gs_contains(&made.quantising, *op);
  return made;
}

// Errors this small that rival an element are near a pole, where smaller errors can give larger results. An index that
// moves at all sits on an edge, beyond which it can be any other.
static void open_edges(const noise_study *study, const gs_tensor *expected, double *reach) {
  bool real = gs_dtype_is_float(expected->dtype), quantised = gs_dtype_about(expected->dtype)->bits <= 16;
  for (size_t i = 0, count = gs_is_numeric(expected) ? gs_tensor_count(expected) : 0; i < count; i++)
    if (reach[i] && (real ? !study->quantises && reach[i] > fabs(gs_tensor_real(expected, i)) / 2 : !quantised))
      reach[i] = INFINITY;
}

void gs_measure_slack(gs_arena *arena, const gs_bench *bench, const gs_test *test, const gs_tensors *expected,
                      gs_slack *slack) {
  gs_arena *scratch = gs_arena_new(arena);
  noise_study study = begin_study(scratch, bench, test, expected);
  gs_map unreliable = find_unreliable(&study);
  measurement made = {expected, slack, GS_ARRAY(scratch, double *, expected->count)};
  bool needed = false;
  for (size_t i = 0; i < expected->count; i++) {
    const gs_tensor *output = &expected->items[i];
    slack[i].any_values = slack[i].any_values || gs_map_get(&unreliable, output->name);
    slack[i].reach = made.reach[i] = GS_ARRAY(arena, double, output->missing ? 0 : gs_tensor_count(output));
    needed = needed || !slack[i].any_values;
  }
  bool measured = !needed || run_draws(&study, bench, &made);
  study.adds_bfloat16 = false;
  measured = measured || run_draws(&study, bench, &made);
  for (size_t i = 0; i < expected->count; i++) {
    open_edges(&study, &expected->items[i], made.reach[i]);
    if (!measured) // Only a gross difference can then be told from rounding.
      slack[i].share = fmax(slack[i].share, fmax(1e-2, 8 * gs_relative_error(expected->items[i].dtype)));
  }
  gs_arena_free(scratch);
}
