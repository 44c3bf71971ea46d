// From an instance of a pattern to the two models that the prover of values compares.
#include <math.h>

#include "verify/pattern/counterexample.h"
#include "verify/pattern/rewrite.h"

enum { IR_VERSION = 10 };

static gs_model model_of(gs_arena *arena, const gs_pattern *pattern, gs_opsets opsets, gs_graph graph) {
  gs_model model = {IR_VERSION, .opsets = opsets, .graph = graph, .functions = pattern->functions};
  model.graph.value_infos.count = 0;
  GS_KEEP(input, model.graph.inputs, !gs_find_tensor(&graph.initializers, input->name));
  GS_EACH (input, model.graph.inputs)
    *input = (gs_value){input->name, input->type, .span = input->span};
  GS_UNSHARE(arena, &model.functions);
  GS_EACH (function, model.functions)
    function->opsets = opsets;
  return model;
}

// False if the range holds no value of the dtype.
static bool assume_range(gs_arena *arena, const gs_value *input, double low, double high, gs_assumptions *assumptions) {
  const gs_dtype_info *about = gs_dtype_about(input->type.dtype);
  if (about->kind == GS_CLASS_OTHER || (low == -INFINITY && high == INFINITY))
    return true;
  gs_assumption range = {input->name, low, high};
  if (about->kind != GS_CLASS_FLOAT) {
    range = (gs_assumption){input->name, ceil(low), floor(high)};
  } else if (low == nextafter(0, 1) || high == nextafter(0, -1)) { // from `> 0` or `< 0`
    range = (gs_assumption){input->name, low == nextafter(0, 1) ? 0 : low, high == nextafter(0, -1) ? 0 : high, true};
  }
  GS_PUSH(arena, assumptions, range);
  return fmax(range.low, about->lowest) <= fmin(range.high, about->highest);
}

gs_pairing gs_pair_instance(gs_arena *arena, const gs_visit *visit, gs_rewrite_pair *pair) {
  const gs_instance *instance = &visit->explorer->instance;
  const gs_pattern *pattern = instance->pattern;
  int64_t holds, opset = visit->opset;
  if (!instance->rewritten || !gs_evaluate(instance->rewrite_holds, visit->witness, &holds) || !holds)
    return GS_WRONG_TYPES;
  gs_graph before, after;
  if (!gs_realise(arena, instance, visit->witness, &before) ||
      !gs_realise_rewrite(arena, instance, visit->witness, &after))
    return GS_UNREALISED;
  gs_values drawn = before.inputs;
  GS_UNSHARE(arena, &drawn);
  *pair = (gs_rewrite_pair){model_of(arena, pattern, gs_pattern_opsets(arena, pattern, opset), before),
                            model_of(arena, pattern, gs_rewrite_opsets(arena, pattern, opset), after), .drawn = drawn};
  GS_EACH (input, pair->before.graph.inputs) {
    size_t position = (size_t)(gs_find_value(&pattern->body.inputs, input->name) - pattern->body.inputs.items);
    double low, high;
    if (!gs_input_bounds(instance, position, visit->witness, &low, &high))
      return GS_UNREALISED;
    if (!assume_range(arena, input, low, high, &pair->assumptions))
      return GS_NO_VALUES;
  }
  return GS_PAIRED;
}

typedef struct collection {
  gs_arena *arena;
  gs_rewrite_pairs pairs;
} collection;

static bool collect(void *data, const gs_visit *visit) {
  collection *drawn = data;
  gs_rewrite_pair pair;
  if (gs_pair_instance(drawn->arena, visit, &pair) == GS_PAIRED) {
    pair.variables = gs_strdup(drawn->arena, gs_variables_text(visit->explorer, visit->witness));
    GS_PUSH(drawn->arena, &drawn->pairs, pair);
  }
  return true;
}

gs_rewrite_pairs gs_draw_rewrite_pairs(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                                       const gs_ints *opsets, size_t count) {
  enum { ROUNDS = 4 };
  gs_opset_classes classes = {0};
  GS_EACH (opset, *opsets)
    GS_PUSH(arena, &classes, (gs_opset_class){*opset, *opset});
  collection drawn = {arena};
  gs_random random = gs_random_start(1, 0);
  for (int round = 0; round < ROUNDS && pattern->becomes && drawn.pairs.count < count; round++)
    gs_sweep_at_random(arena, &(gs_sweep){verifier, pattern, &classes, collect, &drawn}, &random,
                       count - drawn.pairs.count);
  return drawn.pairs;
}
