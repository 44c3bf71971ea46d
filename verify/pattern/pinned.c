#include "verify/pattern/pinned.h"

#include "frontend/builtin.h"
#include "verify/pattern/literal.h"
#include "verify/pattern/rewrite.h"

// The instances that the solver gets are shared among the patterns, so that a large library starts quickly too.
enum { ALL_PROOFS = 100, MOST_PROOFS = 40, LEAST_RUNS = 2, PATHS_A_RUN = 8 };

static bool is_placement(const gs_expr *expr) {
  if (expr->kind == GS_EXPR_AND)
    return is_placement(expr->operands.items[0]) && is_placement(expr->operands.items[1]);
  return expr->kind == GS_EXPR_CALL && (gs_same(expr->name, "single_use") || gs_same(expr->name, "static"));
}

static bool is_about_opset(gs_arena *arena, const gs_expr *expr) {
  gs_strings names = {0};
  gs_expr_free_names(arena, expr, &names);
  return names.count == 1 && gs_same(names.items[0], "opset");
}

static void keep_surroundings(gs_arena *arena, gs_clause clause, gs_clauses *clauses) {
  const gs_expr *expr = clause.expr;
  if (is_placement(expr) || is_about_opset(arena, expr))
    GS_PUSH(arena, clauses, clause);
  else if (expr->kind == GS_EXPR_AND)
    GS_EACH (part, expr->operands)
      keep_surroundings(arena, (gs_clause){clause.kind, .expr = *part, .span = clause.span}, clauses);
}

// Its constants become inputs with a fill.
static gs_pattern *pattern_of_instance(gs_arena *arena, const gs_pattern *pattern, const gs_graph *instance) {
  gs_pattern *pinned = gs_copy_pattern(arena, pattern);
  pinned->body = gs_copy_graph(arena, instance);
  pinned->variables.count = pinned->clauses.count = pinned->body.initializers.count = 0;
  pinned->becomes = NULL;
  GS_EACH (clause, pattern->clauses)
    if (clause->kind != GS_CLAUSE_LET)
      keep_surroundings(arena, *clause, &pinned->clauses);
  pinned->body.inputs.count = 0;
  GS_EACH (input, pattern->body.inputs) {
    const gs_tensor *data = gs_find_tensor(&instance->initializers, input->name);
    gs_value own = data ? gs_literal_input(arena, data) : *gs_find_value(&instance->inputs, input->name);
    if (data && !own.fill)
      return NULL;
    own.is_const = input->is_const;
    GS_PUSH(arena, &pinned->body.inputs, own);
  }
  return pinned;
}

// No input is left for the seed to feed, so a tensor of the seed is subtracted from the result.
static gs_pattern *pin_values(gs_arena *arena, const gs_pattern *pattern, const gs_counterexample *example) {
  gs_graph instance = gs_copy_graph(arena, &example->pair.before.graph);
  GS_EACH (tensor, example->difference.inputs)
    GS_PUSH(arena, &instance.initializers, *tensor);
  gs_pattern *pinned = pattern_of_instance(arena, pattern, &instance);
  if (!pinned)
    return NULL;
  gs_graph *body = &pinned->body;
  gs_value *result = &body->outputs.items[0];
  const char *host = gs_unused_name(arena, body, body, "seed"), *joined = gs_unused_name(arena, body, body, "joined");
  gs_values inputs = {0};
  GS_PUSH(arena, &inputs, (gs_value){host, result->type});
  GS_EACH (input, body->inputs)
    GS_PUSH(arena, &inputs, *input);
  body->inputs = inputs;
  const char *op = result->type.dtype == GS_BOOL ? "Xor" : "Sub";
  GS_PUSH(arena, &body->nodes, gs_node_new(arena, op, (const char *[]){result->name, host}, 2, joined));
  result->name = joined;
  return pinned;
}

static gs_pattern *pin_types(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern, int64_t opset,
                             gs_glance glance) {
  gs_arena *scratch = gs_arena_new(arena);
  gs_pattern_setup setup = {opset, .whens = GS_ASSUME, .declared = GS_RECORD, .rewrite = true};
  gs_explorer explorer = gs_explorer_new(scratch, verifier, pattern, setup, PATHS_A_RUN * glance.runs);
  gs_pattern *pinned = NULL;
  gs_answer answer = GS_UNSAT;
  while (answer == GS_UNSAT && gs_explore(&explorer)) {
    if (explorer.path->dead || explorer.path->doubts.count)
      continue;
    gs_term broken = gs_not(&explorer.path->terms, explorer.instance.rewrite_holds);
    gs_question question = {&broken, 1, .smallest = true, .search_only = !glance.proofs, .quick = !glance.proofs};
    int64_t *witness = NULL;
    gs_graph instance;
    answer = gs_solve(verifier->solver, explorer.path, &question, &witness);
    if (answer == GS_SAT && gs_realise(arena, &explorer.instance, witness, &instance))
      pinned = pattern_of_instance(arena, pattern, &instance);
  }
  gs_arena_free(scratch);
  return pinned;
}

static gs_pattern *pin(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern, size_t proofs) {
  gs_opset_classes classes = gs_classify_opsets(arena, verifier, pattern);
  GS_KEEP(class, classes, !class->lacks_operator);
  gs_verifier by_specification = *verifier;
  by_specification.support = NULL;
  gs_glance glance = {classes, LEAST_RUNS + proofs / 2, proofs};
  const gs_counterexample *example = gs_find_counterexample(arena, &by_specification, pattern, glance);
  gs_pattern *pinned = example ? pin_values(arena, pattern, example) : NULL;
  for (size_t i = classes.count; !pinned && i > 0 && classes.count - i <= proofs; i--)
    pinned = pin_types(arena, &by_specification, pattern, classes.items[i - 1].last, glance);
  return pinned;
}

// The built-in ones have been through `check`.
static bool may_be_wrong(const gs_pattern *pattern) {
  for (size_t i = 0; i < gs_builtin_file_count; i++)
    if (pattern->span.source == &gs_builtin_files[i])
      return false;
  return pattern->becomes && pattern->body.outputs.count;
}

gs_patterns gs_with_counterexamples(gs_arena *arena, const gs_verifier *verifier, gs_patterns patterns) {
  gs_patterns suspects = patterns;
  GS_UNSHARE(arena, &suspects);
  GS_UNSHARE(arena, &patterns);
  GS_KEEP(pattern, suspects, may_be_wrong(*pattern));
  GS_EACH (pattern, suspects) {
    size_t share = ALL_PROOFS / suspects.count;
    gs_pattern *pinned = pin(arena, verifier, *pattern, share < MOST_PROOFS ? share : MOST_PROOFS);
    if (pinned)
      GS_PUSH(arena, &patterns, pinned);
  }
  return patterns;
}
