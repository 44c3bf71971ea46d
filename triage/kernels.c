// A node is judged on the values that the compiler itself gave its inputs, so its bounds hold its own rounding alone.
#include "triage/kernels.h"

#include "frontend/builtin.h"
#include "frontend/frontend.h"
#include "triage/bounds.h"
#include "triage/noise.h"

// The reference evaluator is slow, and is asked only about nodes with small outputs.
enum { MOST_NODES_ALONE = 12, LARGEST_VOTE = 4096 };

static gs_trial wrong(gs_oracle *oracle, gs_difference found, gs_tensors expected, const char *by) {
  const gs_nodes *nodes = &oracle->test->model->graph.nodes;
  bool alone = nodes->count == 1 && !gs_wraps_nodes(oracle->test->model, nodes->items);
  return (gs_trial){.result = GS_MISMATCH,
                    .detail = gs_format(oracle->arena, "%s%s", found.text, by),
                    .plain = oracle->plain,
                    .optimised = oracle->plain,
                    .difference = found,
                    .unoptimised = true,
                    .op = alone ? gs_qualified_op(oracle->arena, nodes->items) : NULL,
                    .expected = expected};
}

static gs_trial right(const gs_oracle *oracle) {
  return (gs_trial){.plain = oracle->plain, .optimised = oracle->plain};
}

static gs_outcome reference_run(const gs_oracle *oracle) {
  return gs_worker_run(oracle->arena, oracle->bench->worker, &(gs_job){.test = oracle->test, .mode = GS_REFERENCE});
}

static bool has_lossy_kernel(const gs_oracle *oracle) {
  gs_strings lossy = gs_operator_list(oracle->arena, oracle->bench->target, "lossy_kernels");
  gs_strings operators = gs_model_operators(oracle->arena, oracle->test->model);
  GS_EACH (op, operators)
    if (gs_contains(&lossy, *op))
      return true;
  return false;
}

// There ONNX's own shape inference departs from the rules, or implementations are known to disagree.
static bool is_in_corner_of_onnx(const gs_oracle *oracle) {
  gs_arena *arena = oracle->arena;
  gs_unit unit = {0};
  gs_rule *every_kernel = GS_NEW(arena, gs_rule);
  *every_kernel =
      (gs_rule){.kind = GS_RULE_KERNEL, .ops = gs_rulebook_ops(arena, oracle->bench->rules, GS_RULE_SHAPES)};
  GS_PUSH(arena, &unit.rules, every_kernel);
  gs_rulebook *corners = gs_rulebook_new(arena, oracle->bench->rules);
  if (!gs_load_builtin(arena, GS_TARGET_FILES "onnx/declarations/corners.gs", &unit, NULL) ||
      !gs_rulebook_add(corners, &unit, NULL))
    return false;
  gs_target target = *oracle->bench->target;
  target.support.declarations = corners;
  gs_bench bench = *oracle->bench;
  bench.target = &target;
  gs_test *test = gs_copy_test(arena, oracle->test);
  return gs_prove_test(arena, &bench, test, GS_VALID) && !gs_prove_test(arena, &bench, test, GS_VALID_ON_TARGET);
}

// If ONNX's own evaluator departs from the rules in the same place, the specification can be read either way.
static bool is_disputed(const gs_oracle *oracle, const gs_difference *found) {
  if (found->kind != GS_VALUES_DIFFER && is_in_corner_of_onnx(oracle))
    return true;
  gs_outcome third = reference_run(oracle);
  const gs_tensor *theirs = gs_find_tensor(&third.outputs, found->output);
  const gs_tensor *actual = gs_find_tensor(&oracle->plain.outputs, found->output);
  if (!theirs || theirs->dtype != actual->dtype || !gs_same_shape(theirs, actual))
    return false;
  return found->kind != GS_VALUES_DIFFER ||
         !gs_array_admits(gs_map_get(&oracle->bounds->arrays, found->output), theirs, found->element);
}

static gs_difference against_rules(gs_oracle *oracle, gs_tensor *expected) {
  gs_evaluate_bounds(oracle->bounds);
  GS_EACH (output, oracle->bounds->invalid ? (gs_tensors){0} : oracle->plain.outputs) {
    gs_difference found =
        gs_beyond_formulas(oracle->arena, gs_map_get(&oracle->bounds->arrays, output->name), output, expected);
    if (found.kind)
      return found;
  }
  return (gs_difference){0};
}

static bool lacks_formula(const gs_oracle *oracle) {
  for (size_t i = 0; i < oracle->plain.outputs.count; i++)
    if (!oracle->bounds->slack[i].formulas)
      return !oracle->bounds->invalid;
  return false;
}

// Any one implementation may be wrong, so it takes two that agree with each other.
static gs_trial against_others(gs_oracle *oracle) {
  gs_arena *arena = oracle->arena;
  const gs_bench *bench = oracle->bench, *peer;
  gs_outcome third = reference_run(oracle);
  gs_difference found =
      third.status == GS_RAN ? gs_beyond_stored(arena, oracle->bounds, &third.outputs) : (gs_difference){0};
  for (size_t i = 0; found.kind && (peer = bench->peer(bench->context, i)); i++) {
    gs_oracle other = gs_oracle_for(arena, peer, oracle->test);
    if (other.plain.status == GS_RAN && gs_beyond_stored(arena, oracle->bounds, &other.plain.outputs).kind &&
        !gs_beyond_stored(arena, other.bounds, &third.outputs).kind)
      return wrong(oracle, found, third.outputs,
                   gs_format(arena, ", by ONNX's reference evaluator and %s", peer->target->name));
  }
  return right(oracle);
}

static gs_trial judge(gs_oracle *oracle, bool for_certain) {
  gs_arena *arena = oracle->arena;
  const char *changed = oracle->plain.changed_input;
  if (changed)
    return wrong(oracle, gs_changed_input(arena, changed), (gs_tensors){0}, "");
  bool checks = gs_has_own_kernels(oracle->bench->target);
  gs_tensor *expected = GS_NEW(arena, gs_tensor);
  gs_difference found = checks ? against_rules(oracle, expected) : (gs_difference){0};
  if (found.kind &&
      (!for_certain || !((found.kind == GS_VALUES_DIFFER && has_lossy_kernel(oracle)) || is_disputed(oracle, &found))))
    return wrong(oracle, found, (gs_tensors){expected, 1}, "");
  const gs_tensors *stored = &oracle->test->expected;
  if (stored->count && (found = gs_beyond_stored(arena, oracle->bounds, stored)).kind &&
      !(found.kind == GS_VALUES_DIFFER && has_lossy_kernel(oracle)))
    return wrong(oracle, found, *stored, ", by the stored outputs");
  bool alone = oracle->test->model->graph.nodes.count == 1;
  return checks && for_certain && alone && oracle->bench->peer && lacks_formula(oracle) && !has_lossy_kernel(oracle)
             ? against_others(oracle)
             : right(oracle);
}

gs_trial gs_judge_kernels(gs_oracle *oracle) { return judge(oracle, true); }

// What was constant stays so, since kernels treat constants apart. NULL if some input was not recorded.
static gs_test *node_alone(gs_arena *arena, const gs_bench *bench, const gs_test *whole, const gs_node *node,
                           const gs_recording *recording) {
  gs_test *test = gs_duplicate(arena, whole, 1, sizeof *whole);
  test->model = gs_duplicate(arena, whole->model, 1, sizeof *whole->model);
  gs_graph *graph = &test->model->graph;
  *graph = (gs_graph){.name = graph->name};
  test->inputs = test->expected = test->earlier = (gs_tensors){0};
  test->scrutiny = GS_KERNELS_ALONE;
  GS_PUSH(arena, &graph->nodes, gs_copy_node(arena, node));
  gs_strings reads = {0};
  gs_node_reads(arena, node, &reads);
  GS_EACH (name, reads) {
    const gs_tensor *value = gs_map_get(&recording->values, *name);
    if (!value)
      return NULL;
    gs_add_source(arena, test, *value,
                  gs_map_get(&recording->constants, *name) && !gs_find_tensor(&whole->inputs, *name));
  }
  GS_EACH (name, node->outputs)
    gs_add_output(arena, graph, *name);
  GS_UNSHARE(arena, &test->model->opsets);
  gs_prune_test(arena, test);
  return gs_prove_test(arena, bench, test, GS_MAYBE_VALID) ? test : NULL;
}

// Whether the node's recorded outputs are beyond its formula, or it has none and there are others to ask.
static bool is_suspect(gs_arena *arena, bool has_peers, gs_evaluator *evaluator, const gs_node *node,
                       const gs_recording *recording) {
  gs_map given = {.arena = arena};
  gs_strings reads = {0};
  gs_node_reads(arena, node, &reads);
  GS_EACH (name, reads) {
    const gs_tensor *value = gs_map_get(&recording->values, *name);
    if (!value)
      return false;
    gs_map_set(&given, *name, gs_array_of_tensor(arena, value));
  }
  gs_map arrays = gs_evaluate_nodes(evaluator, arena, &given, &node, 1);
  GS_EACH (name, node->outputs) {
    const gs_tensor *actual = gs_map_get(&recording->values, *name);
    const gs_array *array = gs_map_get(&arrays, *name);
    if (actual && array &&
        (gs_beyond_formulas(arena, array, actual, &(gs_tensor){0}).kind ||
         (has_peers && array->kind == GS_ARRAY_UNKNOWN && !array->invalid && array->count <= LARGEST_VOTE)))
      return true;
  }
  return false;
}

static gs_trial first_faulty_node(gs_oracle *oracle) {
  gs_arena *arena = oracle->arena, *scratch = gs_arena_child(arena);
  gs_recording recording;
  const gs_test *flat = gs_record_flat(arena, oracle->bench, oracle->test, &oracle->plain.outputs, &recording);
  gs_evaluator *evaluator =
      flat == oracle->test ? oracle->bounds->evaluator : gs_evaluator_for(arena, oracle->bench, flat);
  size_t tried = 0;
  GS_EACH (node, flat->model->graph.nodes) {
    gs_arena_reset(scratch);
    if (tried == MOST_NODES_ALONE || !is_suspect(scratch, oracle->bench->peer, evaluator, node, &recording))
      continue;
    tried++;
    const gs_test *test = node_alone(arena, oracle->bench, flat, node, &recording);
    gs_oracle alone = test ? gs_oracle_for(arena, oracle->bench, test) : (gs_oracle){0};
    gs_trial trial = test && alone.plain.status == GS_RAN ? gs_judge_kernels(&alone) : (gs_trial){0};
    trial.test = test;
    if (trial.result)
      return trial;
  }
  return right(oracle);
}

bool gs_has_faulty_node(gs_oracle *oracle) {
  gs_arena *arena = gs_arena_new(oracle->arena);
  gs_recording recording;
  const gs_test *flat = gs_record_flat(arena, oracle->bench, oracle->test, &oracle->plain.outputs, &recording);
  gs_evaluator *evaluator = gs_evaluator_for(arena, oracle->bench, flat);
  bool faulty = false;
  GS_EACH (node, flat->model->graph.nodes)
    faulty = faulty || is_suspect(arena, false, evaluator, node, &recording);
  gs_arena_free(arena);
  return faulty;
}

gs_trial gs_find_faulty_kernel(gs_oracle *oracle, bool every_node) {
  bool suspect = judge(oracle, false).result;
  if (gs_has_own_kernels(oracle->bench->target) && !oracle->plain.changed_input &&
      (suspect || (every_node && !oracle->bounds->sharp && !oracle->bounds->invalid))) {
    gs_trial trial = first_faulty_node(oracle);
    if (trial.result)
      return trial;
  }
  gs_trial trial = suspect ? gs_judge_kernels(oracle) : right(oracle);
  gs_test *test = gs_duplicate(oracle->arena, oracle->test, 1, sizeof *test);
  test->scrutiny = GS_KERNELS_ALONE;
  trial.test = test;
  return trial;
}

bool gs_runtime_is_at_fault(gs_oracle *oracle, const gs_outcome *optimised) {
  gs_arena *arena = oracle->arena;
  gs_test rewritten = *oracle->test;
  rewritten.model = optimised->model.size ? gs_decode_model(arena, optimised->model, "optimised.onnx", NULL) : NULL;
  if (!rewritten.model)
    return false;
  gs_error_bounds own = {arena, oracle->bench, &rewritten, optimised->outputs};
  gs_evaluate_bounds(&own);
  gs_tensors mended = optimised->outputs;
  GS_UNSHARE(arena, &mended);
  bool departs = false;
  GS_EACH (output, mended) {
    gs_tensor right;
    if (gs_beyond_formulas(arena, gs_map_get(&own.arrays, output->name), output, &right).kind) {
      *output = right;
      departs = true;
    }
  }
  return departs && !gs_beyond_bounds(arena, oracle->bounds, &mended).kind;
}
