// The verdict on one test. Most outputs agree at once; only those that do not pay for excuses and for measuring slack.
#include "triage/oracle.h"

#include <string.h>

#include "triage/noise.h"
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

gs_oracle gs_oracle_for(gs_arena *arena, const gs_bench *bench, const gs_test *test) {
  const gs_job job = {.test = test, .mode = GS_PLAIN};
  gs_outcome plain = gs_worker_run(arena, bench->worker, &job);
  if (plain.status == GS_CRASHED && !plain.inspection.defect) // An earlier test may have damaged the worker's memory.
    plain = gs_worker_run(arena, bench->worker, &job);
  GS_EACH (output, plain.outputs)
    if (output->missing)
      plain = (gs_outcome){.status = GS_UNSUPPORTED, .message = "the target infers types, and runs nothing", .log = ""};
  return (gs_oracle){.arena = arena, .bench = bench, .test = test, .plain = plain};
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

static bool has_size_from_data(const gs_test *test, const char *name) {
  const gs_value *output = gs_find_value(&test->outputs, name);
  bool open = !output || !output->type.ranked;
  for (size_t i = 0; output && i < output->type.dims.count; i++)
    open = open || output->type.dims.items[i].kind != GS_DIM_FIXED;
  return open;
}

// How the outputs differ from the unoptimised ones, by more than rounding explains.
static gs_difference difference_from_plain(gs_oracle *oracle, const gs_tensors *outputs) {
  gs_difference found = gs_compare(oracle->arena, &oracle->plain.outputs, outputs, oracle->slack);
  bool may_be_rounding = found.kind == GS_VALUES_DIFFER ||
                         (found.kind == GS_SHAPES_DIFFER && has_size_from_data(oracle->test, found.output));
  if (oracle->slack || !may_be_rounding)
    return found;
  oracle->slack = gs_measure_slack(oracle->arena, oracle->bench, oracle->test, &oracle->plain.outputs);
  return gs_compare(oracle->arena, &oracle->plain.outputs, outputs, oracle->slack);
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

// Adds the target's excuses one by one, since a model may need several. Returns the reason of the one that makes the
// values agree, or NULL. An excuse under which the model does not run is left out.
static const char *find_excuse(gs_oracle *oracle, gs_job job) {
  gs_arena *arena = oracle->arena;
  gs_strings operators = gs_model_operators(arena, oracle->test->model);
  job.skip_passes = true;
  GS_EACH (excuse, oracle->bench->target->excuses) {
    if (!applies(excuse, oracle->test, &operators))
      continue;
    gs_test *test = gs_duplicate(arena, job.test, 1, sizeof *test);
    GS_EACH (setting, excuse->config)
      gs_set_config(arena, test, *setting);
    gs_job excused = job;
    excused.test = test;
    excused.disabled = joined(arena, job.disabled, &excuse->disabled);
    gs_outcome outcome = gs_worker_run(arena, oracle->bench->worker, &excused);
    if (outcome.status != GS_RAN)
      continue;
    if (!difference_from_plain(oracle, &outcome.outputs).kind)
      return excuse->reason;
    job = excused;
  }
  return NULL;
}

static void judge_outputs(gs_oracle *oracle, const gs_job *job, gs_trial *trial) {
  gs_difference found = difference_from_plain(oracle, &trial->optimised.outputs);
  const char *excuse = found.kind == GS_VALUES_DIFFER ? find_excuse(oracle, *job) : NULL;
  if (excuse) {
    trial->detail = gs_format(oracle->arena, "values differ by design: %s", excuse);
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

gs_trial gs_judge(gs_oracle *oracle, gs_strings off, const gs_strings *asked) {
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
  gs_job job = {.test = oracle->test,
                .mode = GS_OPTIMISED,
                .disabled = joined(oracle->arena, oracle->bench->disabled, &off),
                .asked = asked ? *asked : (gs_strings){0},
                .skip_passes = !asked,
                .seconds = oracle->impatient ? 2 + 20 * oracle->plain.seconds : 0};
  trial.optimised = gs_worker_run(oracle->arena, oracle->bench->worker, &job);
  if ((trial.optimised.status == GS_CRASHED || trial.optimised.inspection.defect) && job.asked.count) {
    // Finding out about a pass can take compilations with others off, and the crash may be theirs.
    job.asked.count = 0;
    trial.optimised = gs_worker_run(oracle->arena, oracle->bench->worker, &job);
  }
  if (trial.optimised.inspection.defect)
    return defective(oracle, &trial.optimised);
  trial.result = results[trial.optimised.status];
  if (trial.optimised.status == GS_RAN)
    judge_outputs(oracle, &job, &trial);
  else
    trial.detail = stable_message(oracle->arena, &trial.optimised);
  trial.unchecked = why_unchecked(&trial);
  return trial;
}

gs_strings gs_aimed_passes(gs_arena *arena, const gs_target *target, const gs_graft *graft) {
  gs_strings passes = {0};
  size_t length = strlen(target->name);
  GS_EACH (trigger, graft->triggers)
    if (gs_starts_with(*trigger, target->name) && (*trigger)[length] == '.')
      GS_PUSH(arena, &passes, *trigger + length + 1);
  return passes;
}

gs_trial gs_try(gs_arena *arena, const gs_bench *bench, const gs_test *test) {
  gs_strings asked = {0};
  GS_EACH (graft, test->grafts)
    asked = joined(arena, gs_aimed_passes(arena, bench->target, graft), &asked);
  gs_oracle oracle = gs_oracle_for(arena, bench, test);
  return gs_judge(&oracle, (gs_strings){0}, &asked);
}

const char *gs_wrong_side(gs_oracle *oracle, const gs_trial *trial) {
  if (trial->result != GS_MISMATCH)
    return NULL;
  gs_arena *arena = oracle->arena;
  gs_outcome third = gs_worker_run(arena, oracle->bench->worker, &(gs_job){.test = oracle->test, .mode = GS_REFERENCE});
  if (third.status != GS_RAN)
    return NULL;
  bool plain_agrees = !gs_compare(arena, &trial->plain.outputs, &third.outputs, oracle->slack).kind;
  bool optimised_agrees = !gs_compare(arena, &trial->optimised.outputs, &third.outputs, NULL).kind;
  if (plain_agrees == optimised_agrees)
    return NULL;
  return plain_agrees ? "optimised" : "unoptimised";
}
