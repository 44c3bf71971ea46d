// Compares a pattern's `becomes` with what the target really makes of the body: by operators, and by values.
#include "jobs/library/firing.h"
#include "jobs/library/made.h"
#include "verify/pattern/rewrite.h"

enum {
  EFFORT = 10,  // per cent: a difference is wanted, not a proof
  PATIENCE = 4, // times the instances, while none has given the operators of `becomes`
};

// Those that compute anything at run time, sorted.
static const char *operators_of(gs_arena *arena, const gs_graph *graph) {
  gs_strings varying = {0}, operators = {0};
  GS_EACH (input, graph->inputs)
    if (!gs_find_tensor(&graph->initializers, input->name))
      GS_PUSH(arena, &varying, input->name);
  GS_EACH (node, graph->nodes) {
    gs_strings reads = {0};
    gs_node_reads(arena, node, &reads);
    GS_KEEP(name, reads, gs_contains(&varying, *name));
    for (size_t i = 0; reads.count && i < node->outputs.count; i++)
      GS_PUSH(arena, &varying, node->outputs.items[i]);
    if (reads.count && !gs_same(node->op, "Identity"))
      GS_PUSH(arena, &operators, node->op);
  }
  gs_sort_strings(&operators);
  return operators.count ? gs_join(arena, &operators, ", ") : "no operator";
}

// Many passes leave alone a node that makes a graph output.
static void add_consumer(gs_arena *arena, gs_graph *graph) {
  static const char name[] = "read by the seed";
  GS_PUSH(arena, &graph->nodes, gs_node_new(arena, "Identity", &graph->outputs.items[0].name, 1, name));
  graph->outputs.items[0].name = name;
}

// The constants that were drawn become those of the rewrite too.
static void share_constants(gs_arena *arena, const gs_test *test, gs_graph *after) {
  const gs_tensors *constants = &test->model->graph.initializers;
  GS_EACH (input, after->inputs)
    if (gs_find_tensor(constants, input->name))
      GS_PUSH(arena, &after->initializers, *gs_find_tensor(constants, input->name));
  GS_KEEP(input, after->inputs, !gs_find_tensor(constants, input->name));
}

// The rewrite then holds only for what is fed, which the target does not know.
static bool feeds_known_values(const gs_pattern *pattern) {
  GS_EACH (input, pattern->body.inputs)
    if (input->fill && !input->is_const)
      return true;
  return false;
}

static gs_making compare(const gs_bench *bench, const gs_target *target, gs_rewrite_pair pair, gs_random *random,
                         gs_library_entry *entry) {
  gs_arena *arena = bench->scratch;
  gs_comparison *result = &entry->comparison;
  pair.before.graph.inputs = pair.drawn;
  add_consumer(arena, &pair.before.graph);
  pair.before.ir_version = target->support.newest_ir_version;
  gs_test test;
  gs_model *made;
  if (!gs_test_from_model(arena, bench->verifier.rules, bench->verifier.support, &pair.before, random, &test, NULL))
    return GS_NOT_FIRED;
  GS_KEEP(tensor, test.model->graph.initializers, !gs_find_value(&test.model->graph.inputs, tensor->name));
  test.config = entry->pattern->config;
  gs_making making = gs_made_by_pass(arena, bench->worker, target, &test, entry->pass, &made);
  if (making != GS_MADE)
    return making;
  share_constants(arena, &test, &pair.after.graph);
  const char *real = operators_of(arena, &made->graph), *claimed = operators_of(arena, &pair.after.graph);
  result->compared++;
  result->alike += gs_same(real, claimed);
  if (!gs_same(real, claimed) && !result->other_form)
    result->other_form = gs_format(bench->arena, "it makes %s, where `becomes` has %s", real, claimed);
  if (entry->pattern->approximates || result->difference || feeds_known_values(entry->pattern))
    return making;
  gs_verifier by_specification = bench->verifier;
  by_specification.support = NULL;
  // A compiler may use more of an operator than the specification has.
  if (gs_infer(arena, &by_specification, made, NULL, &(gs_diags){.arena = arena}).verdict == GS_REFUTED)
    return making;
  GS_KEEP(range, pair.assumptions, gs_find_value(&pair.after.graph.inputs, range->input));
  gs_equiv_options options = {.assumptions = pair.assumptions, .effort = EFFORT};
  gs_equivalence values = gs_prove_equivalent(arena, &by_specification, &pair.after, made, &options);
  if (values.verdict == GS_REFUTED)
    result->difference = gs_format(bench->arena, "from `becomes` to its graph, %s, with %s", values.difference.text,
                                   *pair.variables ? pair.variables : "this pattern's one instance");
  return making;
}

void gs_compare_rewrite(const gs_bench *bench, const gs_target *target, const gs_ints *opsets, size_t instances,
                        gs_library_entry *entry) {
  gs_arena *arena = gs_arena_new(bench->arena);
  gs_ints readable = *opsets;
  GS_UNSHARE(arena, &readable);
  GS_KEEP(opset, readable, target->support.oldest_opset <= *opset && *opset <= target->support.newest_opset);
  gs_rewrite_pairs pairs =
      gs_draw_rewrite_pairs(arena, &bench->verifier, entry->pattern, &readable, PATIENCE * instances);
  gs_random random = gs_random_start(gs_hash_string(entry->pattern->name), 0);
  GS_EACH (pair, pairs) {
    if ((size_t)(pair - pairs.items) >= instances && entry->comparison.alike)
      break;
    gs_arena_reset(bench->scratch);
    if (compare(bench, target, *pair, &random, entry) == GS_NO_GRAPH || gs_worker_fault(bench->worker))
      break;
  }
  gs_arena_free(arena);
}
