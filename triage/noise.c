// Measures a model's sensitivity to rounding, by adding errors to the inputs and outputs of each node that rounds.
//
// Whatever amplifies an optimiser's rounding errors amplifies these too, which are larger: cancellation, a pole, a
// Floor at an integer, a tie in an ArgMax. So no such case has to be known here.
#include "triage/noise.h"

#include <math.h>

#include "triage/surgery.h"

// Draws come in pairs of opposite sign, so that one of the two crosses a threshold on whichever side it lies. The first
// pair moves everything one way, as a biased rounding does.
enum { DRAWS = 6, MOST_UNWRAPPED = 32 };

typedef struct noise_study {
  gs_arena *arena;
  const gs_test *test;
  gs_recording recording;
  gs_strings exact, quantising, random;
  bool quantises;
  bool adds_bfloat16; // Not every compiler, nor every opset, can add errors of that dtype.
} noise_study;

// One disturbed copy of the model while it is built.
typedef struct noisy_copy {
  gs_arena *arena;
  gs_test *test;
  gs_map names;
  gs_nodes nodes;
  gs_random random;
  bool biased;
  double sign;
} noisy_copy;

// About a hundred last places of a float, which is what long sums lose; two of a float16.
static double relative_error(gs_dtype dtype) {
  return fmax(1e-5, ldexp(2, -(int)gs_dtype_about(dtype)->mantissa_bits));
}

// A float tensor that depends on the inputs, or NULL. Constants are left alone: they hold exponents, scales and shapes.
static const gs_tensor *varying(const noise_study *study, const char *name) {
  const gs_tensor *tensor = gs_map_get(&study->recording.values, name);
  bool addable = tensor && (tensor->dtype <= GS_UINT64 || (tensor->dtype == GS_BFLOAT16 && study->adds_bfloat16));
  bool fits = addable && gs_dtype_is_float(tensor->dtype) && gs_tensor_count(tensor);
  return fits && !gs_map_get(&study->recording.constants, name) ? tensor : NULL;
}

// Adds `to = from + errors`. An element's error is relative to it, plus up to `least`, plus a `step`.
static void disturb(noisy_copy *draw, const gs_tensor *values, const char *from, const char *to, double least,
                    double step) {
  gs_tensor errors = gs_tensor_new(draw->arena, gs_fresh_name(&draw->names, gs_format(draw->arena, "%s_error", to)),
                                   values->dtype, values->dims.items, values->dims.count);
  double relative = relative_error(values->dtype);
  for (size_t i = 0, count = gs_tensor_count(values); i < count; i++) {
    double value = gs_tensor_real(values, i);
    double sign = draw->biased || gs_random_chance(&draw->random, 0.5) ? draw->sign : -draw->sign;
    double error = sign * (relative * fabs(value) + least) * (0.5 + gs_random_unit(&draw->random));
    // What cannot be negative must not become so, or the next Sqrt would excuse everything.
    if ((value + error < 0) != (value < 0))
      error = -value / 2;
    gs_tensor_set_real(&errors, i, isfinite(value) ? error + sign * step : 0);
  }
  gs_add_source(draw->arena, draw->test, errors, true);
  GS_PUSH(draw->arena, &draw->nodes, gs_node_new(draw->arena, "Add", (const char *[]){from, errors.name}, 2, to));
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
    double least = exact ? 0 : relative_error(GS_FLOAT) / 32 * fmax(gs_peak(output), fmin(1, input_peak));
    *name = gs_fresh_name(&draw->names, *name);
    disturb(draw, output, *name, output->name, least, 0);
  }
}

static gs_outcome run_disturbed(gs_arena *arena, const gs_bench *bench, const noise_study *study, unsigned number) {
  noisy_copy draw = {.arena = arena,
                     .test = gs_copy_test(arena, study->test),
                     .names = gs_tensor_names(arena, study->test->model),
                     .random = gs_random_start(0, number / 2),
                     .biased = number < 2,
                     .sign = number % 2 ? -1 : 1};
  gs_graph *graph = &draw.test->model->graph;
  GS_EACH (node, graph->nodes)
    add_disturbed_node(study, &draw, *node);
  graph->nodes = draw.nodes;
  return gs_worker_run(arena, bench->worker, &(gs_job){.test = draw.test, .mode = GS_PLAIN});
}

static bool has_non_finite(const gs_tensor *tensor, bool infinity_too) {
  for (size_t i = 0, count = tensor && gs_dtype_is_float(tensor->dtype) ? gs_tensor_count(tensor) : 0; i < count; i++) {
    double value = gs_tensor_real(tensor, i);
    if (isnan(value) || (infinity_too && isinf(value)))
      return true;
  }
  return false;
}

// The tensors that are random, or have a NaN or an overflow, and all that follow from them. Compilers promise nothing
// about those. An infinity that the model was given, such as that of an attention mask, is no overflow.
static gs_map find_unreliable(const noise_study *study) {
  gs_map unreliable = {.arena = study->arena};
  const gs_map *values = &study->recording.values;
  GS_EACH (node, study->test->model->graph.nodes) {
    gs_strings reads = {0};
    gs_node_reads(study->arena, node, &reads);
    bool spoilt = gs_contains(&study->random, gs_qualified_op(study->arena, node)), given_infinity = !reads.count;
    GS_EACH (name, reads) {
      spoilt = spoilt || gs_map_get(&unreliable, *name) || has_non_finite(gs_map_get(values, *name), false);
      given_infinity = given_infinity || has_non_finite(gs_map_get(values, *name), true);
    }
    GS_EACH (name, node->outputs)
      if (spoilt || has_non_finite(gs_map_get(values, *name), !given_infinity))
        gs_map_set(&unreliable, *name, node);
  }
  return unreliable;
}

static bool reproduces(const gs_recording *recording, const gs_tensors *expected, gs_arena *arena) {
  gs_tensors actual = {0};
  GS_EACH (output, *expected)
    if (gs_map_get(&recording->values, output->name))
      GS_PUSH(arena, &actual, *(const gs_tensor *)gs_map_get(&recording->values, output->name));
  return !gs_compare(arena, expected, &actual, NULL).kind;
}

// Errors can be added only in the main graph, so as much as possible is brought there.
static void unwrap_all(noise_study *study, const gs_bench *bench, const gs_tensors *expected) {
  size_t attempts = 0;
  for (size_t i = 0; i < study->test->model->graph.nodes.count && attempts < MOST_UNWRAPPED;) {
    bool unwrapped = false;
    if (gs_wraps_nodes(study->test->model, &study->test->model->graph.nodes.items[i])) {
      attempts++;
      gs_test *flat = gs_copy_test(study->arena, study->test);
      if (gs_unwrap_node(study->arena, flat, i, &study->recording)) {
        gs_recording recording = gs_record(study->arena, bench, flat);
        unwrapped = reproduces(&recording, expected, study->arena);
        study->test = unwrapped ? flat : study->test;
        study->recording = unwrapped ? recording : study->recording;
      }
    }
    i += !unwrapped;
  }
}

// `moved` marks the elements that have moved in some draw.
static void widen(gs_slack *slack, bool *moved, const gs_tensor *expected, const gs_tensor *disturbed) {
  if (!disturbed || disturbed->dtype != expected->dtype)
    return;
  if (!gs_same_shape(expected, disturbed)) {
    slack->any_shape = slack->any_values = true;
    return;
  }
  if (!gs_is_numeric(expected) || !gs_is_numeric(disturbed)) {
    slack->any_values = slack->any_values || !gs_tensor_equal(expected, disturbed);
    return;
  }
  double ordinary = gs_ordinary_tolerance(expected);
  for (size_t i = 0, count = gs_tensor_count(expected); i < count; i++) {
    double distance = gs_distance(expected, disturbed, i);
    slack->reach = fmax(slack->reach, distance);
    slack->moved += distance > ordinary && !moved[i];
    moved[i] = moved[i] || distance > ordinary;
  }
}

static noise_study begin_study(gs_arena *arena, const gs_bench *bench, const gs_test *test) {
  noise_study made = {.arena = arena,
                      .test = test,
                      .adds_bfloat16 = true,
                      .recording = gs_record(arena, bench, test),
                      .exact = gs_operator_list(arena, bench->target, "exact_operators"),
                      .quantising = gs_operator_list(arena, bench->target, "quantising_operators"),
                      .random = gs_operator_list(arena, bench->target, "random_operators")};
  gs_strings operators = gs_model_operators(arena, test->model);
  GS_EACH (op, operators)
    made.quantises = made.quantises || gs_contains(&made.quantising, *op);
  return made;
}

const gs_slack *gs_measure_slack(gs_arena *arena, const gs_bench *bench, const gs_test *test,
                                 const gs_tensors *expected) {
  gs_slack *slack = GS_ARRAY(arena, gs_slack, expected->count);
  gs_arena *scratch = gs_arena_new(arena), *per_draw = gs_arena_new(arena);
  noise_study study = begin_study(scratch, bench, test);
  unwrap_all(&study, bench, expected);
  gs_map unreliable = find_unreliable(&study);
  bool **moved = GS_ARRAY(scratch, bool *, expected->count);
  for (size_t i = 0; i < expected->count; i++) {
    slack[i].any_values = gs_map_get(&unreliable, expected->items[i].name);
    moved[i] = GS_ARRAY(scratch, bool, expected->items[i].missing ? 0 : gs_tensor_count(&expected->items[i]));
  }
  for (unsigned number = 0; number < DRAWS; number++) {
    gs_arena_reset(per_draw);
    gs_outcome outcome = run_disturbed(per_draw, bench, &study, number);
    if (outcome.status != GS_RAN && study.adds_bfloat16) {
      study.adds_bfloat16 = false;
      outcome = run_disturbed(per_draw, bench, &study, number);
    }
    for (size_t i = 0; i < expected->count; i++)
      widen(&slack[i], moved[i], &expected->items[i], gs_find_tensor(&outcome.outputs, expected->items[i].name));
  }
  // Errors this small that rival the result are near a pole, where smaller errors can give larger results.
  for (size_t i = 0; i < expected->count; i++)
    if (!study.quantises && slack[i].moved && slack[i].reach > gs_peak(&expected->items[i]) / 2)
      slack[i].reach = INFINITY;
  gs_arena_free(per_draw);
  gs_arena_free(scratch);
  return slack;
}
