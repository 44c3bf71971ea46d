// Draws instances of a sketch and compiles them, each as a model of its own.
#include "jobs/mine/sketch.h"
#include "triage/surgery.h"

enum {
  PATHS = 24,
  SPARE_DRAWS = 2,         // that may give nothing, before a step is given up
  LARGEST_INPUT = 1 << 22, // elements
};
static const double CHANCE_OF_EXTREMES = 0.75;

static int64_t draw_opset(gs_sketch *sketch) {
  gs_opset_set opsets = sketch->opsets;
  for (size_t skipped = gs_random_below(&sketch->random, (size_t)__builtin_popcountll(opsets)); skipped > 0; skipped--)
    opsets &= opsets - 1;
  return __builtin_ctzll(opsets);
}

// The fit lives in `for_fit`, which is reset.
static bool draw_fit(gs_sketch *sketch, gs_arena *arena, gs_arena *for_fit, const gs_pattern *pattern,
                     const gs_experiment *experiment, gs_fit *fit, gs_graph *instance) {
  const gs_verifier *verifier = &sketch->probe->verifier;
  gs_workshop shop = {arena, verifier->rules, verifier->support, verifier->solver, &sketch->random, verifier->max_rank};
  *fit = (gs_fit){.pattern = experiment->condition ? gs_with_when(arena, pattern, experiment->condition) : pattern,
                  .opset = experiment->opset ? experiment->opset : draw_opset(sketch),
                  .rank = GS_ANY_RANK};
  return gs_open_fit(&shop, for_fit, fit, PATHS, false) && gs_realise(arena, &fit->instance, fit->witness, instance);
}

bool gs_draw_instance(gs_sketch *sketch, gs_arena *arena, const gs_pattern *pattern, const gs_experiment *experiment,
                      gs_graph *instance) {
  gs_arena *for_fit = gs_arena_new(arena);
  bool drawn = draw_fit(sketch, arena, for_fit, pattern, experiment, &(gs_fit){0}, instance);
  gs_arena_free(for_fit);
  return drawn;
}

static bool is_small(const gs_graph *graph) {
  GS_EACH (input, graph->inputs) {
    double size = 1;
    GS_EACH (dim, input->type.dims)
      size *= (double)dim->size;
    if (size > LARGEST_INPUT)
      return false;
  }
  return true;
}

// In a test, a node of the seed reads the first output.
static void add_consumer(gs_arena *arena, const gs_probe *probe, gs_graph *graph, int64_t opset) {
  gs_value *result = &graph->outputs.items[0];
  gs_node node;
  if (!gs_neutral_node(arena, probe, result->type.dtype, opset, result->name, "read by the seed", &node))
    return;
  GS_PUSH(arena, &graph->nodes, node);
  result->name = node.outputs.items[0];
}

static void hide_sizes(gs_arena *arena, gs_graph *graph) {
  GS_EACH (input, graph->inputs) {
    GS_UNSHARE(arena, &input->type.dims);
    for (size_t i = 0; i < input->type.dims.count && !gs_find_tensor(&graph->initializers, input->name); i++) {
      gs_dim *dim = &input->type.dims.items[i];
      *dim = (gs_dim){GS_DIM_NAMED, .name = gs_format(arena, "size_%lld", (long long)dim->size)};
    }
  }
  GS_EACH (output, graph->outputs)
    output->type = (gs_type){output->type.kind, output->type.dtype, .element = output->type.element};
}

// A pass that depends on a constant's value most likely fails at an end of its range.
static void take_extremes(gs_arena *arena, gs_random *random, gs_graph *graph) {
  GS_EACH (input, graph->inputs) {
    const gs_expr *end = input->range ? input->range->operands.items[gs_random_below(random, 2)] : NULL;
    if (end && input->is_const)
      input->range = gs_expr_binary(arena, GS_EXPR_LIST, end, end);
  }
}

bool gs_draw_test(gs_sketch *sketch, gs_arena *arena, const gs_pattern *pattern, const gs_experiment *experiment,
                  gs_fit *fit, gs_test *test) {
  gs_probe *probe = sketch->probe;
  gs_model model = {.ir_version = probe->verifier.support->newest_ir_version, .functions = pattern->functions};
  if (!draw_fit(sketch, arena, gs_arena_child(arena), pattern, experiment, fit, &model.graph) ||
      !is_small(&model.graph))
    return false;
  int64_t opset = fit->opset;
  model.opsets = gs_pattern_opsets(arena, pattern, opset);
  GS_UNSHARE(arena, &model.functions);
  GS_EACH (function, model.functions)
    function->opsets = model.opsets;
  if (!experiment->varied && gs_random_chance(&sketch->random, CHANCE_OF_EXTREMES))
    take_extremes(arena, &sketch->random, &model.graph);
  if (!experiment->unread)
    add_consumer(arena, probe, &model.graph, opset);
  GS_EACH (name, experiment->exported)
    gs_add_output(arena, &model.graph, *name);
  if (!gs_test_from_model(arena, probe->verifier.rules, probe->verifier.support, &model, &sketch->random, test, NULL))
    return false;
  // Values that the pattern gives for an input are fed, as in a generated test.
  gs_graph *graph = &test->model->graph;
  if (experiment->symbolic)
    hide_sizes(arena, graph);
  GS_KEEP(tensor, graph->initializers, !gs_find_value(&graph->inputs, tensor->name));
  return true;
}

gs_sampling gs_sample(gs_sketch *sketch, const gs_pattern *pattern, gs_experiment experiment) {
  size_t wanted = experiment.samples ? experiment.samples : sketch->samples, fired = 0;
  for (size_t wasted = 0; fired < wanted && wasted <= SPARE_DRAWS + fired;) {
    gs_arena_reset(sketch->probe->scratch);
    gs_test test;
    if (!gs_draw_test(sketch, sketch->probe->scratch, pattern, &experiment, &(gs_fit){0}, &test))
      wasted++;
    else if (gs_probe_fires(sketch->probe, &test, &sketch->aim))
      fired++;
    else
      return GS_SOME_MISS;
  }
  return fired == wanted || 2 * fired > wanted ? GS_ALL_FIRE : GS_NONE_DRAWN;
}

gs_sampling gs_try_step(gs_sketch *sketch, gs_pattern *pattern, const char *condition) {
  gs_sampling sampling = gs_sample(sketch, pattern, (gs_experiment){condition});
  if (sampling == GS_ALL_FIRE)
    sketch->pattern = pattern;
  return sampling;
}
