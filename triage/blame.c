// Confirms a failure, and finds the passes to blame for it.
//
// Passes are switched on in their running order until the failure appears, by bisection. The pass at which it does is
// the last to act: earlier ones may have prepared the graph, but did it no harm. If another pass then takes the
// pattern over and fails too, the search is repeated without the first.
#include "triage/cause.h"
#include "triage/oracle.h"
#include "triage/split.h"
#include "triage/surgery.h"

enum { MOST_BLAMED = 6, MOST_TRIED_ALONE = 128 };

static gs_strings with(gs_arena *arena, gs_strings names, const char *const *more, size_t count) {
  GS_UNSHARE(arena, &names);
  for (size_t i = 0; i < count; i++)
    GS_PUSH(arena, &names, more[i]);
  return names;
}

static gs_result result_without(gs_oracle *oracle, gs_strings off) { return gs_judge(oracle, off, NULL).result; }

// Failures of another kind do not count: a compiler may well fail in new ways when half of it is switched off.
static const char *last_to_act(gs_oracle *oracle, gs_result failure, gs_strings off) {
  const gs_strings *passes = &oracle->bench->target->passes;
  size_t low = 0, high = passes->count; // It fails with the first `high` passes on, and with no fewer than `low`.
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (result_without(oracle, with(oracle->arena, off, passes->items + middle, passes->count - middle)) == failure)
      high = middle;
    else
      low = middle + 1;
  }
  return high && !gs_contains(&off, passes->items[high - 1]) ? passes->items[high - 1] : NULL;
}

static gs_strings without_needless(gs_oracle *oracle, gs_strings blamed) {
  // The last is needed, or the search would have ended before it.
  for (size_t i = blamed.count - 1; i-- > 0;) {
    gs_strings fewer = with(oracle->arena, (gs_strings){blamed.items, i}, blamed.items + i + 1, blamed.count - i - 1);
    if (result_without(oracle, fewer) == GS_OK)
      blamed = fewer;
  }
  return blamed;
}

static gs_strings single_cure(gs_oracle *oracle, const gs_strings *candidates) {
  for (size_t i = candidates->count; i-- > 0;) {
    gs_strings one = with(oracle->arena, (gs_strings){0}, candidates->items + i, 1);
    if (result_without(oracle, one) == GS_OK)
      return one;
  }
  return (gs_strings){0};
}

gs_strings gs_blame(gs_oracle *oracle, const gs_trial *trial) {
  gs_strings blamed = {0};
  if (trial->unoptimised)
    return blamed;
  gs_result failure = trial->result;
  while (blamed.count < MOST_BLAMED && failure != GS_INVALID) {
    const char *pass = last_to_act(oracle, failure, blamed);
    if (!pass)
      break;
    GS_PUSH(oracle->arena, &blamed, pass);
    failure = result_without(oracle, blamed);
    if (failure == GS_OK)
      return without_needless(oracle, blamed);
  }
  const gs_target *target = oracle->bench->target;
  // With no pass found it fails with all of them off, and trying each alone would be a long way to learn nothing.
  const gs_strings *fired = trial->optimised.passes.count ? &trial->optimised.passes : &blamed;
  if (blamed.count)
    blamed = single_cure(oracle, target->passes.count <= MOST_TRIED_ALONE ? &target->passes : fired);
  return blamed.count ? blamed : single_cure(oracle, &target->pass_groups);
}

bool gs_confirm(gs_arena *arena, const gs_bench *bench, const gs_test *test, const gs_trial *trial,
                gs_finding *finding) {
  if (trial->result == GS_OK || trial->result == GS_INVALID)
    return false;
  gs_test *alone = gs_duplicate(arena, trial->test ? trial->test : test, 1, sizeof *alone);
  // Some failures need an earlier run: that just before theirs, the first, or as many as there were.
  const gs_tensors earlier[] = {{0}, alone->earlier, test->inputs, alone->earlier};
  const size_t more_runs[] = {0, 0, 0, alone->more_earlier_runs};
  alone->more = (gs_data_sets){0};
  if (!trial->unoptimised)
    alone->expected = (gs_tensors){0};
  gs_test *predicted = trial->test ? gs_copy_test(arena, alone) : NULL; // Its sizes may be others.
  if (predicted && gs_prove_test(arena, bench, predicted, GS_MAYBE_VALID))
    alone->outputs = predicted->outputs;
  gs_oracle oracle;
  gs_trial again = *trial;
  alone->earlier = (gs_tensors){0};
  alone->more_earlier_runs = 0;
  // Most grafts have no part in a wrong output, and without them each run costs less.
  if (alone->grafts.count > 1 && !trial->unoptimised && gs_keep_wrong_output(arena, bench, alone, &again))
    oracle = gs_oracle_of(arena, bench, alone, again.plain);
  else
    again = (gs_trial){0};
  for (size_t i = 0; again.result != trial->result; i++) {
    if (i == GS_COUNT(earlier) || (i && !earlier[1].count))
      return false;
    alone->earlier = earlier[i];
    alone->more_earlier_runs = more_runs[i];
    oracle = gs_oracle_for(arena, bench, alone);
    again = gs_judge(&oracle, (gs_strings){0}, NULL);
  }
  if (gs_packs_grafts(bench->target)) {
    gs_split(arena, bench, alone, &again);
    oracle = gs_oracle_of(arena, bench, alone, again.plain);
  }
  again.optimised.passes = trial->optimised.passes;
  oracle.impatient = again.result == GS_HANG;
  *finding =
      (gs_finding){.test = *alone, .trial = again, .passes = gs_blame(&oracle, &again), .disabled = bench->disabled};
  finding->symptom = gs_symptom(arena, bench->target, finding);
  return true;
}

void gs_ask_third_opinion(gs_arena *arena, const gs_bench *bench, gs_finding *finding) {
  gs_oracle oracle = gs_oracle_of(arena, bench, &finding->test, finding->trial.plain);
  finding->wrong_side = gs_wrong_side(&oracle, &finding->trial);
}
