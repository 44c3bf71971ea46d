#include "jobs/tune/lab.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "worker/service/protocol.h"

enum { FINAL_ROUNDS = 5 };

// `schedule` and `focus` may be NULL.
static gs_test *candidate(gs_arena *arena, const gs_lab *lab, const json_t *schedule, const char *focus) {
  gs_test *test = gs_duplicate(arena, &lab->test, 1, sizeof *test);
  const json_t *hardware = gs_json_keep(arena, gs_hardware_json(&lab->hardware));
  gs_set_config(arena, test, (gs_setting){"tune.hardware", gs_json_text(arena, hardware)});
  gs_set_config(arena, test, (gs_setting){"tune.schedule", schedule ? gs_json_text(arena, schedule) : "{}"});
  if (focus)
    gs_set_config(arena, test, (gs_setting){"tune.focus", focus});
  return test;
}

static gs_job job_for(const gs_lab *lab, const gs_test *test) {
  return (gs_job){.test = test, .mode = GS_OPTIMISED, .disabled = lab->bench.disabled};
}

// Takes the reference to `fields`, which may be NULL. NULL, with the reason, when there is no answer.
static const json_t *ask(gs_arena *arena, gs_lab *lab, const char *what, const gs_test *test, json_t *fields,
                         const char **reason) {
  gs_diags diags = {.arena = arena};
  gs_message request, reply;
  const gs_job job = job_for(lab, test);
  gs_json_keep(arena, fields);
  if (gs_job_request(arena, what, &job, &request, &diags)) {
    if (fields)
      json_object_update(request.header, fields);
    if (gs_worker_ask(arena, lab->bench.worker, &request, &reply, &diags)) {
      *reason = gs_member_string(lab->arena, reply.header, "message");
      return json_object_get(reply.header, "status") ? NULL : reply.header;
    }
  }
  *reason = diags.list.count ? gs_strdup(lab->arena, diags.list.items[0].message) : "no answer";
  return NULL;
}

// The unoptimised run and its bounds serve every candidate.
static gs_trial judge(gs_arena *arena, gs_lab *lab, const gs_test *test, gs_strings off) {
  gs_oracle oracle = lab->oracle;
  oracle.arena = arena;
  oracle.test = test;
  return gs_judge(&oracle, off, NULL);
}

// A candidate that an earlier finding's blame cures belongs to that finding.
static void record_failure(gs_arena *scratch, gs_lab *lab, const json_t *schedule, const char *focus,
                           const gs_trial *trial) {
  lab->incorrect++;
  GS_EACH (known, lab->findings) {
    if (known->finding.trial.result != trial->result || !known->finding.passes.count)
      continue;
    gs_trial cured = judge(scratch, lab, candidate(scratch, lab, schedule, focus), known->finding.passes);
    if (cured.result == GS_OK && cured.optimised.status == GS_RAN) {
      known->count++;
      return;
    }
  }
  gs_finding finding;
  if (!gs_confirm(lab->arena, &lab->bench, candidate(lab->arena, lab, schedule, focus), trial, &finding)) {
    gs_warning(lab->diags, GS_NOWHERE, "a candidate was rejected for a failure that did not repeat: %s", trial->detail);
    return;
  }
  GS_EACH (known, lab->findings)
    if (gs_same(known->finding.symptom, finding.symptom)) {
      known->count++;
      return;
    }
  finding.trial.optimised.passes = (gs_strings){0};
  gs_random random = gs_random_start(0, 0);
  finding.proved = gs_test_from_model(scratch, lab->bench.rules, NULL, lab->test.model, &random, &(gs_test){0},
                                      &(gs_diags){.arena = scratch});
  gs_ask_third_opinion(lab->arena, &lab->bench, &finding);
  gs_oracle oracle = lab->oracle;
  oracle.test = &finding.test;
  finding.reproducer = gs_reproducer(&oracle, &finding.trial);
  GS_PUSH(lab->arena, &lab->findings, (gs_tuning_finding){finding, 1});
}

// Takes the reference to `request`, which lists the schedules to time; that of the candidate is the first.
static gs_measurement measure(gs_lab *lab, const json_t *schedule, const char *focus, json_t *request, double *other) {
  gs_arena *scratch = gs_arena_new(lab->arena);
  const gs_test *test = candidate(scratch, lab, schedule, focus);
  gs_trial trial = judge(scratch, lab, test, (gs_strings){0});
  gs_measurement result = {GS_INCORRECT, .detail = gs_strdup(lab->arena, trial.detail)};
  if (trial.result == GS_HANG) {
    result.fate = GS_TOO_SLOW;
  } else if (trial.result == GS_INVALID || trial.optimised.status == GS_UNSUPPORTED) {
    result.fate = GS_REFUSED;
  } else if (trial.result != GS_OK) {
    record_failure(scratch, lab, schedule, focus, &trial);
  } else {
    const json_t *times =
        json_object_get(ask(scratch, lab, "tune.time", test, json_incref(request), &result.detail), "times");
    result.seconds = json_number_value(json_array_get(times, 0));
    *other = json_number_value(json_array_get(times, 1));
    result.fate = result.seconds > 0 ? GS_MEASURED : GS_INCORRECT;
    if (result.fate == GS_INCORRECT) {
      lab->incorrect++;
      gs_warning(lab->diags, GS_NOWHERE, "a candidate ran once, then failed: %s",
                 result.detail ? result.detail : "no time");
    }
  }
  json_decref(request);
  gs_arena_free(scratch);
  return result;
}

gs_measurement gs_measure(gs_lab *lab, const json_t *schedule, const char *focus, double cutoff) {
  double unused;
  return measure(lab, schedule, focus, json_pack("{s[O] si sf}", "schedules", schedule, "rounds", 1, "cutoff", cutoff),
                 &unused);
}

gs_measurement gs_measure_whole(gs_lab *lab, const json_t *schedule, double *default_seconds) {
  // The cut-off keeps a slow default to one run a round.
  json_t *request = json_pack("{s[O{}] si sf}", "schedules", schedule, "rounds", FINAL_ROUNDS, "cutoff", 0.0);
  return measure(lab, schedule, NULL, request, default_seconds);
}

bool gs_lab_holds(gs_lab *lab) {
  const char *fault = gs_worker_fault(lab->bench.worker);
  return !lab->diags->errors && (!fault || gs_error(lab->diags, GS_NOWHERE, "%s", fault));
}

static bool default_is_right(gs_lab *lab) {
  const json_t *none = gs_json_keep(lab->arena, json_object());
  gs_trial trial = judge(lab->arena, lab, candidate(lab->arena, lab, none, NULL), (gs_strings){0});
  if (trial.result == GS_OK && trial.optimised.status == GS_RAN)
    return true;
  gs_warning(lab->diags, GS_NOWHERE, "without a schedule: %s", trial.detail);
  if (trial.result != GS_OK && trial.result != GS_INVALID && trial.result != GS_HANG)
    record_failure(lab->arena, lab, none, NULL, &trial);
  if (!lab->findings.count || !lab->findings.items[0].finding.passes.count)
    return false;
  const gs_strings *blamed = &lab->findings.items[0].finding.passes;
  gs_note(lab->diags, GS_NOWHERE, "tuning goes on without %s", gs_join(lab->arena, blamed, " and "));
  GS_UNSHARE(lab->arena, &lab->bench.disabled);
  GS_EACH (pass, *blamed)
    GS_PUSH(lab->arena, &lab->bench.disabled, *pass);
  return true;
}

static int slower_first(const void *a, const void *b) {
  const gs_part *x = *(gs_part *const *)a, *y = *(gs_part *const *)b;
  return x->seconds != y->seconds ? (x->seconds < y->seconds ? 1 : -1) : strcmp(x->name, y->name);
}

static void add_kernels(gs_lab *lab, const json_t *kernels, const gs_primitives *primitives) {
  for (size_t i = 0; i < json_array_size(kernels); i++) {
    const json_t *entry = json_array_get(kernels, i);
    const char *name = gs_member_string(lab->arena, entry, "name");
    double seconds = json_number_value(json_object_get(entry, "seconds"));
    gs_kernel *kernel = GS_NEW(lab->arena, gs_kernel);
    const char *reason = name && seconds > 0 ? gs_read_kernel(lab->arena, entry, kernel) : "it has no name or no time";
    if (reason) {
      gs_warning(lab->diags, GS_NOWHERE, "kernel '%s' keeps its loops: %s", name ? name : "", reason);
      continue;
    }
    gs_part *part = gs_loop_part(lab->arena, kernel, &lab->hardware, primitives);
    part->name = name;
    part->seconds = seconds;
    GS_PUSH(lab->arena, &lab->parts, part);
  }
  if (lab->parts.count)
    qsort(lab->parts.items, lab->parts.count, sizeof *lab->parts.items, slower_first);
}

static void add_session(gs_lab *lab, const gs_primitives *primitives) {
  gs_job job = job_for(lab, &lab->test);
  job.every_pass = job.compile_only = true;
  gs_outcome outcome = gs_worker_run(lab->arena, lab->bench.worker, &job);
  gs_part *part = gs_session_part(lab->arena, &outcome.passes, &lab->hardware, primitives, lab->diags);
  if (!part || !part->width)
    return;
  part->seconds = gs_measure(lab, gs_json_keep(lab->arena, json_object()), part->name, 1).seconds;
  if (part->seconds > 0)
    GS_PUSH(lab->arena, &lab->parts, part);
}

// In a schedule of loops, what blame can switch off is the primitives.
static void blame_primitives(gs_lab *lab, const gs_primitives *primitives) {
  gs_target *target = gs_duplicate(lab->arena, lab->bench.target, 1, sizeof *target);
  target->passes = target->pass_groups = (gs_strings){0};
  GS_EACH (primitive, primitives->list)
    GS_PUSH(lab->arena, &target->passes, primitive->definition->name);
  lab->bench.target = target;
}

gs_lab *gs_open_lab(gs_arena *arena, const gs_bench *bench, const gs_test *test, const gs_hardware *hardware,
                    const gs_primitives *primitives, gs_diags *diags) {
  gs_lab *lab = GS_NEW(arena, gs_lab);
  *lab = (gs_lab){arena, *bench, *test, *hardware, .diags = diags};
  lab->oracle = gs_oracle_for(arena, &lab->bench, &lab->test);
  if (lab->oracle.plain.status != GS_RAN) {
    gs_warning(diags, GS_NOWHERE, "%s does not run the model with optimisation off: %s", bench->target->name,
               lab->oracle.plain.message);
    return gs_lab_holds(lab) ? lab : NULL;
  }
  const char *reason = NULL;
  const json_t *survey = ask(arena, lab, "tune.survey", candidate(arena, lab, NULL, NULL), NULL, &reason);
  if (!survey) {
    gs_error(diags, GS_NOWHERE, "cannot tune on %s: %s", bench->target->name,
             !reason || gs_starts_with(reason, "unknown request") ? "its worker has no schedules" : reason);
    return NULL;
  }
  gs_read_hardware(arena, json_object_get(survey, "hardware"), &lab->hardware);
  lab->has_kernels = json_object_get(survey, "kernels");
  if (lab->has_kernels)
    blame_primitives(lab, primitives);
  if (default_is_right(lab)) {
    if (lab->has_kernels)
      add_kernels(lab, json_object_get(survey, "kernels"), primitives);
    else
      add_session(lab, primitives);
    if (!lab->parts.count && !diags->errors)
      gs_warning(diags, GS_NOWHERE, "the model has nothing to tune");
  }
  return gs_lab_holds(lab) ? lab : NULL;
}

static bool write_text(gs_lab *lab, const char *folder, const char *name, const char *text) {
  return gs_replace_file(lab->arena, gs_format(lab->arena, "%s/%s", folder, name), text, strlen(text), lab->diags);
}

bool gs_export_schedule(gs_lab *lab, const json_t *schedule, const char *folder) {
  const char *reason = NULL;
  const json_t *reply = ask(lab->arena, lab, "tune.export", candidate(lab->arena, lab, schedule, NULL), NULL, &reason);
  json_t *exported = json_object_get(reply, "schedule");
  const char *script = json_string_value(json_object_get(reply, "script"));
  if (!json_is_object(exported) || !script)
    return gs_error(lab->diags, GS_NOWHERE, "cannot export the schedule: %s", reason ? reason : "the worker gave none");
  json_object_set(exported, "tolerances", gs_output_tolerances(&lab->oracle));
  return gs_write_test(lab->arena, &lab->test, folder, lab->diags) && write_text(lab, folder, "apply.py", script) &&
         write_text(lab, folder, "best.json", gs_format(lab->arena, "%s\n", gs_json_text(lab->arena, exported)));
}

bool gs_export_findings(gs_lab *lab, const char *folder) {
  for (size_t i = 0; i < lab->findings.count; i++)
    if (!gs_write_finding(lab->arena, lab->bench.target, &lab->findings.items[i].finding,
                          gs_format(lab->arena, "%s/findings/%zu", folder, i + 1), lab->diags))
      return false;
  return true;
}
