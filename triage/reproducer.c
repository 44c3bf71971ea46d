// Tells the worker what a finding's script must check, and how far each element may be off.
#include <math.h>

#include "triage/bounds.h"
#include "triage/oracle.h"
#include "worker/service/protocol.h"

// With `wrong`, less than its furthest element is off, so that a script which has only this number still fails.
static double one_tolerance(const gs_tensor *allowed, const gs_tensor *right, const gs_tensor *wrong) {
  double most = 0, furthest = 0;
  for (size_t i = 0, count = gs_tensor_count(allowed); i < count; i++) {
    double own = gs_tensor_real(allowed, i), distance = wrong ? gs_distance(right, wrong, i) : 0;
    most = fmax(most, own);
    furthest = distance > own ? fmax(furthest, distance) : furthest;
  }
  return fmin(furthest ? fmin(most, 0.9 * furthest) : most, 1e300);
}

static gs_check check_for(gs_oracle *oracle, const gs_trial *trial) {
  gs_arena *arena = oracle->arena;
  json_t *tolerances = gs_json_keep(arena, json_object());
  gs_check check = {.tolerances = tolerances,
                    .expected = trial->expected,
                    .earlier = oracle->test->earlier.count ? gs_earlier_inputs(arena, oracle->test) : (gs_tensors){0},
                    .earlier_runs = oracle->test->earlier.count ? 1 + oracle->test->more_earlier_runs : 0,
                    .unoptimised = trial->unoptimised,
                    .watches_inputs = trial->difference.effect == GS_CHANGES_INPUT};
  gs_complete_bounds(oracle->bounds);
  GS_EACH (right, trial->unoptimised ? trial->expected : oracle->plain.outputs) {
    if (!gs_is_numeric(right))
      continue;
    const gs_tensor *wrong = gs_find_tensor(&trial->optimised.outputs, right->name),
                    *plain = gs_find_tensor(&oracle->plain.outputs, right->name);
    wrong = wrong && gs_is_numeric(wrong) && wrong->dtype == right->dtype && gs_same_shape(right, wrong) ? wrong : NULL;
    bool stored = trial->unoptimised && trial->expected.items == oracle->test->expected.items;
    gs_slack slack = plain && gs_same_shape(right, plain) ? gs_slack_of(oracle->bounds, right->name, stored)
                                                          : (gs_slack){.share = 1e-3};
    slack.departs = slack.departs && !trial->unoptimised;
    gs_tensor allowed = gs_allowances(arena, right, wrong, &slack);
    GS_PUSH(arena, &check.allowed, allowed);
    json_object_set_new(tolerances, right->name, json_real(one_tolerance(&allowed, right, wrong)));
  }
  return check;
}

const char *gs_reproducer(gs_oracle *oracle, const gs_trial *trial) {
  const gs_job job = {.test = oracle->test, .mode = GS_OPTIMISED, .disabled = oracle->bench->disabled};
  const gs_check check = check_for(oracle, trial);
  return gs_worker_reproducer(oracle->arena, oracle->bench->worker, &job, &check);
}

json_t *gs_output_tolerances(gs_oracle *oracle) { return (json_t *)check_for(oracle, &(gs_trial){0}).tolerances; }
