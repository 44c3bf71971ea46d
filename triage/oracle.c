// The verdict on one run. Most outputs agree at once; only those that do not pay for bounds and for excuses.
#include "triage/oracle.h"

#include <string.h>

#include "triage/bounds.h"
#include "triage/kernels.h"
#include "triage/surgery.h"

const char *gs_result_name(gs_result result) {
  static const char *const names[] = {"ok",       "invalid", "error", "crash",         "hang",
                                      "mismatch", "memory",  "race",  "uninitialised", "undefined"};
  return names[result];
}

bool gs_names_a_defect(const char *name) {
  for (gs_result result = GS_MEMORY_ERROR; result <= GS_UNDEFINED_BEHAVIOUR; result++)
    if (gs_same(name, gs_result_name(result)))
      return true;
  return false;
}

const char *gs_verdict_name_of(const gs_trial *trial) {
  return trial->unchecked ? GS_RESULT_UNCHECKED : gs_result_name(trial->result);
}

gs_outcome gs_run_fairly(gs_arena *arena, const gs_bench *bench, gs_job *job) {
  gs_outcome outcome = gs_worker_run(arena, bench->worker, job);
  bool crashed = outcome.status == GS_CRASHED, defective = outcome.inspection.defect;
  // An earlier test may have damaged the worker's memory. Finding out about a pass can take compilations with others
  // off, and the crash may be theirs.
  if (job->mode == GS_PLAIN ? crashed && !defective : (crashed || defective) && job->asked.count) {
    job->asked.count = 0;
    outcome = gs_worker_run(arena, bench->worker, job);
  }
  return outcome;
}

// The outcome on the test's own inputs, after any earlier ones.
static gs_outcome run_in_order(gs_arena *arena, const gs_bench *bench, gs_job job) {
  if (!job.test->earlier.count)
    return gs_run_fairly(arena, bench, &job);
  gs_test before = *job.test;
  before.inputs = gs_earlier_inputs(arena, job.test);
  for (size_t i = 0; i < before.more_earlier_runs; i++)
    GS_PUSH(arena, &job.more, (gs_data_set){.inputs = before.inputs});
  GS_PUSH(arena, &job.more, (gs_data_set){.inputs = job.test->inputs});
  job.test = &before;
  gs_outcome first = gs_run_fairly(arena, bench, &job);
  gs_outcome outcome = first.more.count ? first.more.items[first.more.count - 1] : first;
  outcome.passes = first.passes;
  outcome.model = first.model;
  outcome.seconds = first.seconds;
  return outcome;
}

gs_oracle gs_oracle_of(gs_arena *arena, const gs_bench *bench, const gs_test *test, gs_outcome plain) {
  GS_EACH (output, plain.outputs)
    if (output->missing)
      plain = (gs_outcome){.status = GS_UNSUPPORTED, .message = "the target infers types, and runs nothing", .log = ""};
  gs_error_bounds *bounds = GS_NEW(arena, gs_error_bounds);
  *bounds = (gs_error_bounds){arena, bench, gs_duplicate(arena, test, 1, sizeof *test), plain.outputs};
  return (gs_oracle){.arena = arena, .bench = bench, .test = test, .plain = plain, .bounds = bounds};
}

gs_oracle gs_oracle_for(gs_arena *arena, const gs_bench *bench, const gs_test *test) {
  return gs_oracle_of(arena, bench, test, run_in_order(arena, bench, (gs_job){.test = test, .mode = GS_PLAIN}));
}

static gs_strings joined(gs_arena *arena, gs_strings first, const gs_strings *second) {
  GS_UNSHARE(arena, &first);
  GS_EACH (name, *second)
    GS_PUSH(arena, &first, *name);
  return first;
}

void gs_set_config(gs_arena *arena, gs_test *test, gs_setting setting) {
  GS_UNSHARE(arena, &test->config);
  GS_KEEP(old, test->config, !gs_same(old->key, setting.key));
  GS_PUSH(arena, &test->config, setting);
}

static bool applies(const gs_excuse *excuse, const gs_test *test, const gs_strings *operators) {
  GS_EACH (op, excuse->operators)
    if (gs_contains(operators, *op))
      return true;
  GS_EACH (setting, test->config)
    if (excuse->setting && gs_same(setting->key, excuse->setting))
      return true;
  return false;
}

// A model may need several, so they are added one by one. One under which the model does not run is left out.
const char *gs_find_excuse(gs_oracle *oracle, gs_job job) {
  gs_arena *arena = oracle->arena;
  gs_excused_run *known = oracle->excused;
  if (known && known->reason && !gs_beyond_bounds(arena, oracle->bounds, &known->outputs).kind)
    return known->reason;
  gs_strings operators = gs_model_operators(arena, oracle->test->model);
  job.skip_passes = true;
  job.asked.count = 0;
  GS_EACH (excuse, oracle->bench->target->excuses) {
    if (!applies(excuse, oracle->test, &operators))
      continue;
    gs_test *test = gs_duplicate(arena, job.test, 1, sizeof *test);
    GS_EACH (setting, excuse->config)
      gs_set_config(arena, test, *setting);
    gs_job excused = job;
    excused.test = test;
    excused.disabled = joined(arena, job.disabled, &excuse->disabled);
    gs_outcome outcome = run_in_order(arena, oracle->bench, excused);
    if (outcome.status != GS_RAN)
      continue;
    job = excused;
    if (gs_beyond_bounds(arena, oracle->bounds, &outcome.outputs).kind)
      continue;
    if (known)
      *known = (gs_excused_run){excuse->reason, job, outcome.outputs};
    return excuse->reason;
  }
  return NULL;
}

static void judge_outputs(gs_oracle *oracle, const gs_job *job, gs_trial *trial) {
  gs_difference found = gs_beyond_bounds(oracle->arena, oracle->bounds, &trial->optimised.outputs);
  const char *excuse = found.kind == GS_VALUES_DIFFER ? gs_find_excuse(oracle, *job) : NULL;
  if (excuse)
    excuse = gs_format(oracle->arena, "values differ by design: %s", excuse);
  else if (found.kind && gs_runtime_is_at_fault(oracle, &trial->optimised))
    excuse = "the optimised graph is right, and a kernel of the runtime is wrong on it";
  if ((excuse || !found.kind) && trial->optimised.changed_input && !oracle->plain.changed_input) {
    found = gs_changed_input(oracle->arena, trial->optimised.changed_input);
    excuse = NULL;
  }
  if (excuse) {
    trial->detail = excuse;
  } else if (found.kind) {
    trial->result = GS_MISMATCH;
    trial->difference = found;
    trial->detail = found.text;
  }
}

// A crash's further lines are the process's last words, which may hold times and addresses.
static const char *stable_message(gs_arena *arena, const gs_outcome *outcome) {
  const char *message = outcome->message;
  size_t size = outcome->status == GS_CRASHED ? strcspn(message, "\n") : strlen(message);
  while (size && message[size - 1] == '\n')
    size--;
  return gs_strndup(arena, message, size);
}

// A defect comes before whatever else went wrong, which it may well have caused.
static gs_trial defective(const gs_oracle *oracle, const gs_outcome *outcome) {
  const gs_defect *defect = outcome->inspection.defect;
  return (gs_trial){.result = (gs_result)(GS_MEMORY_ERROR + defect->kind),
                    .detail = gs_defect_key(oracle->arena, defect),
                    .plain = oracle->plain,
                    .optimised = *outcome,
                    .defect = defect};
}

static const char *why_unchecked(const gs_trial *trial) {
  const gs_inspection *inspection = &trial->optimised.inspection;
  if (trial->result != GS_OK || !inspection->tool)
    return NULL;
  return trial->optimised.status == GS_RAN ? inspection->gap : "the optimised model did not run";
}

gs_trial gs_judge_outcome(gs_oracle *oracle, const gs_job *job, const gs_outcome *optimised) {
  static const gs_result results[] = {[GS_RAN] = GS_OK,
                                      [GS_UNSUPPORTED] = GS_OK,
                                      [GS_REJECTED] = GS_OPTIMISER_ERROR,
                                      [GS_FAILED] = GS_OPTIMISER_ERROR,
                                      [GS_CRASHED] = GS_CRASH,
                                      [GS_HUNG] = GS_HANG,
                                      [GS_WORKER_BROKEN] = GS_INVALID};
  gs_trial trial = {.plain = oracle->plain, .optimised = {.status = GS_UNSUPPORTED, .message = "not run", .log = ""}};
  if (oracle->plain.inspection.defect)
    return defective(oracle, &oracle->plain);
  if (oracle->plain.status != GS_RAN) {
    trial.result = GS_INVALID;
    trial.detail = stable_message(oracle->arena, &oracle->plain);
    return trial;
  }
  trial.optimised = *optimised;
  if (trial.optimised.inspection.defect)
    return defective(oracle, &trial.optimised);
  trial.result = results[trial.optimised.status];
  if (trial.optimised.status == GS_RAN)
    judge_outputs(oracle, job, &trial);
  else
    trial.detail = stable_message(oracle->arena, &trial.optimised);
  trial.unchecked = why_unchecked(&trial);
  return trial;
}

gs_trial gs_judge(gs_oracle *oracle, gs_strings off, const gs_strings *asked) {
  if (oracle->plain.status != GS_RAN || oracle->plain.inspection.defect)
    return gs_judge_outcome(oracle, NULL, NULL);
  if (oracle->test->scrutiny == GS_KERNELS_ALONE)
    return gs_judge_kernels(oracle);
  gs_job job = {.test = oracle->test,
                .mode = GS_OPTIMISED,
                .disabled = joined(oracle->arena, oracle->bench->disabled, &off),
                .asked = asked ? *asked : (gs_strings){0},
                .skip_passes = !asked,
                .wants_model = !gs_has_own_kernels(oracle->bench->target),
                .seconds = oracle->impatient ? 2 + 20 * oracle->plain.seconds : 0};
  gs_outcome optimised = run_in_order(oracle->arena, oracle->bench, job);
  return gs_judge_outcome(oracle, &job, &optimised);
}

// NULL unless the rules say that one side alone is wrong where the two differ.
static const char *side_by_rules(gs_oracle *oracle, const gs_trial *trial) {
  const gs_difference *found = &trial->difference;
  const gs_array *array = gs_map_get(&oracle->bounds->arrays, found->output);
  const gs_tensor *plain = gs_find_tensor(&trial->plain.outputs, found->output),
                  *optimised = gs_find_tensor(&trial->optimised.outputs, found->output);
  if (!plain || !optimised)
    return NULL;
  bool plain_wrong = gs_beyond_formulas(oracle->arena, array, plain, &(gs_tensor){0}).kind;
  if (plain_wrong == !!gs_beyond_formulas(oracle->arena, array, optimised, &(gs_tensor){0}).kind)
    return NULL;
  return plain_wrong ? "unoptimised" : "optimised";
}

const char *gs_wrong_side(gs_oracle *oracle, const gs_trial *trial) {
  if (trial->result != GS_MISMATCH)
    return NULL;
  if (trial->unoptimised || trial->difference.effect == GS_CHANGES_INPUT)
    return trial->unoptimised ? "unoptimised" : "optimised";
  gs_arena *arena = oracle->arena;
  gs_evaluate_bounds(oracle->bounds);
  const char *side = side_by_rules(oracle, trial);
  if (side)
    return side;
  gs_outcome third = gs_worker_run(arena, oracle->bench->worker, &(gs_job){.test = oracle->test, .mode = GS_REFERENCE});
  if (third.status != GS_RAN)
    return NULL;
  gs_slack *close = GS_ARRAY(arena, gs_slack, third.outputs.count);
  for (size_t i = 0; i < third.outputs.count; i++)
    close[i].share = 1e-3;
  bool plain_agrees = !gs_beyond_bounds(arena, oracle->bounds, &third.outputs).kind;
  bool optimised_agrees = !gs_compare(arena, &third.outputs, &trial->optimised.outputs, close).kind;
  if (plain_agrees == optimised_agrees)
    return NULL;
  return plain_agrees ? "optimised" : "unoptimised";
}
