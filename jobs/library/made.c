#include "jobs/library/made.h"

#include "frontend/frontend.h"

gs_making gs_made_by_pass(gs_arena *arena, gs_worker *worker, const gs_target *target, const gs_test *test,
                          const char *pass, gs_model **made) {
  gs_job job = {.test = test, .mode = GS_OPTIMISED, .asked = {&pass, 1}, .compile_only = true, .wants_model = true};
  GS_EACH (other, target->passes)
    if (!gs_same(*other, pass))
      GS_PUSH(arena, &job.disabled, *other);
  gs_outcome outcome = gs_worker_run(arena, worker, &job);
  if (outcome.status != GS_RAN || !gs_contains(&outcome.passes, pass)) {
    job.disabled.count = 0;
    outcome = gs_worker_run(arena, worker, &job);
  }
  if (outcome.status != GS_RAN || !gs_contains(&outcome.passes, pass))
    return GS_NOT_FIRED;
  *made = outcome.model.size ? gs_decode_model(arena, outcome.model, "<optimised>", NULL) : NULL;
  return *made ? GS_MADE : GS_NO_GRAPH;
}
