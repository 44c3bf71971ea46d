#include "triage/proof.h"

#include "frontend/frontend.h"
#include "triage/bounds.h"
#include "triage/surgery.h"
#include "verify/value/equiv.h"

// Passes that lay data out for one processor make operators that nothing defines, so the proof is without them.
static gs_outcome optimise(gs_arena *arena, const gs_bench *bench, const gs_test *test) {
  gs_job job = {.test = test,
                .mode = GS_OPTIMISED,
                .disabled = gs_operator_list(arena, bench->target, "opaque_passes"),
                .compile_only = true,
                .wants_model = true};
  GS_EACH (pass, bench->disabled)
    GS_PUSH(arena, &job.disabled, *pass);
  job.asked = gs_passes_aimed_at(arena, bench->target, test);
  return gs_worker_run(arena, bench->worker, &job);
}

static const gs_test *on_counterexample(gs_arena *arena, const gs_test *original, const gs_parting *parting) {
  gs_test *test = gs_copy_test(arena, original);
  test->scrutiny = GS_AS_STORED;
  test->kind = "a counterexample";
  GS_EACH (input, test->inputs) {
    const gs_tensor *parts = gs_find_tensor(&parting->inputs, input->name);
    if (parts)
      *input = *parts;
  }
  return test;
}

gs_proof_trial gs_try_proof(gs_arena *arena, const gs_bench *bench, const gs_test *test, unsigned effort) {
  gs_outcome outcome = optimise(arena, bench, test);
  gs_proof_trial proof = {GS_UNDECIDED, "the target hands back no optimised graph", outcome.passes};
  if (outcome.status != GS_RAN || !outcome.model.size)
    return proof;
  gs_diags diags = {.arena = arena};
  const gs_model *after = gs_decode_model(arena, outcome.model, "the optimised graph", &diags);
  if (!after) {
    proof.reason = gs_render_diags(arena, &diags);
    return proof;
  }
  const gs_verifier verifier = {.rules = bench->rules, .solver = gs_solver_new(arena)};
  gs_equiv_options options = {.effort = effort};
  GS_EACH (input, test->inputs) // A declared range is not at hand, but the drawn values lie within it.
    if (gs_contains(&test->confined, input->name)) {
      gs_fact *range = gs_constant_fact(gs_path_new(arena, NULL), input);
      if (gs_bound_by_contents(range))
        GS_PUSH(arena, &options.assumptions, (gs_assumption){input->name, range->low, range->high});
    }
  gs_equivalence found = gs_prove_equivalent(arena, &verifier, test->model, after, &options);
  proof.verdict = found.verdict;
  proof.reason = found.reason;
  if (found.verdict == GS_REFUTED && found.difference.inputs.count) {
    const gs_test *parted = on_counterexample(arena, test, &found.difference);
    if (!gs_keeps_declared_sizes(&(gs_error_bounds){arena, bench, parted}))
      return (gs_proof_trial){GS_UNDECIDED, "the counterexample breaks the model's declared shapes", outcome.passes};
    proof.test = parted;
    proof.trial = gs_try(arena, bench, parted);
  }
  return proof;
}
