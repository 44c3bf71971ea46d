// The guard that a finding's rewrite lacks, where the compiler hands back what it made.
#include "verify/pattern/guard.h"

#include "frontend/frontend.h"
#include "triage/surgery.h"

// The search proves many candidates, each for every rank up to this.
enum { GUARD_RANK = 4 };

static size_t operands_of(const gs_test *test) {
  size_t count = 0;
  GS_EACH (node, test->model->graph.nodes)
    count += node->inputs.count;
  return count;
}

void gs_name_guard(gs_arena *arena, const gs_bench *bench, gs_finding *finding) {
  if (!finding->optimised || (finding->trial.result != GS_MISMATCH && finding->trial.result != GS_OPTIMISER_ERROR))
    return;
  gs_arena *scratch = gs_arena_child(arena);
  gs_verifier verifier = {.rules = bench->rules, .solver = gs_solver_new(scratch), .max_rank = GUARD_RANK};
  // The guard may be on an operand that the failure does not need: without its bounds, Clip has nothing to ask about.
  const gs_model *made = finding->fuller && operands_of(finding->fuller) > operands_of(&finding->test)
                             ? gs_optimised_model(scratch, bench, finding->fuller)
                             : NULL;
  gs_missing_guard guard =
      made ? gs_guard_of_pair(scratch, &verifier, finding->fuller->model, made) : (gs_missing_guard){0};
  if (!guard.when)
    guard = gs_guard_of_pair(scratch, &verifier, finding->test.model, finding->optimised);
  if (guard.when) {
    gs_text rewrite = {.arena = arena};
    gs_print_pattern(&rewrite, guard.pattern);
    finding->guard = gs_strdup(arena, guard.when);
    finding->guarded_rewrite = gs_text_string(&rewrite);
  }
  gs_arena_reset(scratch);
}
