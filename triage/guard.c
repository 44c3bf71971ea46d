// The guard that a finding's rewrite lacks, where the compiler hands back what it made.
#include "verify/pattern/guard.h"

#include "frontend/frontend.h"
#include "triage/triage.h"

// The search proves many candidates, each for every rank up to this.
enum { GUARD_RANK = 4 };

void gs_name_guard(gs_arena *arena, const gs_bench *bench, gs_finding *finding) {
  if (!finding->optimised || finding->trial.result != GS_MISMATCH)
    return;
  gs_arena *scratch = gs_arena_child(arena);
  gs_verifier verifier = {.rules = bench->rules, .solver = gs_solver_new(scratch), .max_rank = GUARD_RANK};
  gs_missing_guard guard = gs_guard_of_pair(scratch, &verifier, finding->test.model, finding->optimised);
  if (guard.when) {
    gs_text rewrite = {.arena = arena};
    gs_print_pattern(&rewrite, guard.pattern);
    finding->guard = gs_strdup(arena, guard.when);
    finding->guarded_rewrite = gs_text_string(&rewrite);
  }
  gs_arena_reset(scratch);
}
