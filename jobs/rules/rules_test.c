// Runs every operator's cases on one target, and groups the disagreements.
#include "jobs/rules/rules_test.h"

#include "base/parallel.h"
#include "jobs/rules/cases.h"

gs_bench *gs_open_benches(gs_arena *arena, const gs_rules_test *test, const gs_side *side, gs_diags *diags) {
  gs_bench *benches = GS_ARRAY(arena, gs_bench, test->threads);
  gs_arena **arenas = gs_result_arenas(arena, test->threads);
  for (size_t i = 0; i < test->threads; i++) {
    benches[i] = (gs_bench){side, gs_worker_start(arenas[i], &side->options, diags), test->builtin};
    if (!benches[i].worker)
      return NULL;
  }
  return benches;
}

bool gs_benches_held(const gs_rules_test *test, const gs_bench *benches, gs_diags *diags) {
  for (size_t i = 0; i < test->threads; i++)
    if (gs_worker_fault(benches[i].worker))
      return gs_error(diags, GS_NOWHERE, "%s", gs_worker_fault(benches[i].worker));
  return true;
}

gs_models gs_cases_for(gs_arena *arena, const gs_rules_test *test, const gs_side *side, const gs_subject *subject,
                       const char **why) {
  gs_case_options options = {&side->target->support, side->use_known, test->max_rank, test->rounds,
                             gs_solver_uses_z3(test->solver)};
  gs_random random = gs_random_start(test->seed, gs_hash_mix(gs_hash_string(subject->op), (uint64_t)subject->first));
  return gs_make_cases(arena, subject, &options, &random, why);
}

typedef struct group {
  gs_disagreement disagreement;
  gs_trial trial; // only what gs_same_disagreement reads
  const gs_subject *subject;
  const gs_model *lightest;
} group;

typedef struct tester {
  gs_arena *arena, *own, *scratch; // for the report, for the cases, and for one trial
  const gs_bench *bench;
  gs_operator_report *report;
  GS_VEC(group) groups;
  size_t lacking;
} tester;

static void add_to_group(tester *t, const gs_subject *subject, const gs_model *model, const gs_trial *trial) {
  group *found = NULL;
  GS_EACH (candidate, t->groups)
    found = gs_same_disagreement(&candidate->trial, trial) ? candidate : found;
  if (!found) {
    gs_disagreement first = {trial->kind, gs_strdup(t->arena, trial->cause), trial->side, trial->why};
    first.first = subject->first;
    first.only_empty = true;
    GS_PUSH(t->own, &t->groups, (group){first, {first.kind, .cause = first.cause, .why = first.why}, subject, model});
    found = &t->groups.items[t->groups.count - 1];
  }
  found->disagreement.count++;
  found->disagreement.last = subject->last;
  found->disagreement.only_empty &= trial->empty;
  if (gs_case_weight(model) <= gs_case_weight(found->lightest)) {
    found->subject = subject;
    found->lightest = model;
    found->disagreement.theirs = gs_strdup(t->arena, trial->theirs);
  }
}

// A crash costs a new process, so a broken condition or a corner that has crashed the target is not tried again.
static bool has_crashed(const tester *t, const gs_subject *subject, const gs_model *model) {
  GS_EACH (candidate, t->groups) {
    const gs_trial *crash = &candidate->trial;
    const char *cause = crash->kind == GS_CRASHES_ON_INVALID ? gs_predict(t->scratch, subject, model, NULL).cause
                        : crash->kind == GS_CRASHES_ON_VALID ? gs_corner_of(t->scratch, t->bench->side, subject, model)
                                                             : NULL;
    if (cause && gs_same(cause, crash->cause))
      return true;
  }
  return false;
}

static void test_subject(tester *t, const gs_rules_test *test, const gs_subject *subject) {
  const char *why = NULL;
  gs_models cases = gs_cases_for(t->own, test, t->bench->side, subject, &why);
  // What a rule wrongly leaves out, its own text cannot point to.
  gs_subject builtin = gs_subject_in(subject, test->builtin);
  const char *ignored;
  if (builtin.rule && builtin.book != subject->book) {
    gs_models more = gs_cases_for(t->own, test, t->bench->side, &builtin, &ignored);
    GS_EACH (model, more)
      GS_PUSH(t->own, &cases, *model);
  }
  if (!t->report->untested)
    t->report->untested = gs_strdup(t->arena, cases.count ? "the rule decides none of its cases" : why);
  GS_EACH (model, cases) {
    gs_arena_reset(t->scratch);
    if (has_crashed(t, subject, *model))
      continue;
    gs_trial trial = gs_try_case(t->scratch, t->bench, subject, *model);
    t->lacking += trial.kind == GS_LACKS;
    if (trial.kind != GS_NOT_RUN && trial.kind != GS_LACKS) {
      t->report->cases++;
      t->report->valid += trial.ours.verdict == GS_PROVED;
    }
    if (trial.kind > GS_NOT_RUN)
      add_to_group(t, subject, *model, &trial);
  }
}

static gs_disagreement describe(tester *t, const group *alike) {
  gs_arena_reset(t->scratch);
  gs_disagreement found = alike->disagreement;
  const gs_model *model = alike->lightest;
  if (found.kind >= GS_FIRST_DISAGREEMENT && !(found.kind == GS_CRASHES_ON_VALID && found.why))
    model = gs_shrink_case(t->scratch, t->bench, alike->subject, model, &alike->trial, &found.theirs);
  gs_prediction ours = gs_predict(t->scratch, alike->subject, model, NULL);
  found.model = gs_strdup(t->arena, gs_case_text(t->scratch, model, &ours));
  found.ours = gs_strdup(t->arena, gs_prediction_text(t->scratch, &ours));
  found.theirs = gs_strdup(t->arena, found.theirs);
  return found;
}

typedef struct run {
  const gs_rules_test *test;
  const gs_bench *benches;
  gs_arena **arenas;
  gs_operator_report *reports;
} run;

static void test_operator(void *data, size_t thread, size_t index) {
  const run *r = data;
  gs_arena *arena = r->arenas[index];
  tester t = {arena, gs_arena_new(arena), gs_arena_new(arena), &r->benches[thread], &r->reports[index]};
  GS_EACH (subject, r->test->subjects)
    if (gs_same(subject->op, t.report->op))
      test_subject(&t, r->test, subject);
  if (t.report->cases)
    t.report->untested = NULL;
  else if (t.lacking)
    t.report->untested = "the target does not support it";
  for (gs_trial_kind kind = GS_TRIAL_KIND_COUNT; kind-- > 0;)
    GS_EACH (candidate, t.groups)
      if (candidate->trial.kind == kind && (t.report->cases || kind != GS_LACKS))
        GS_PUSH(arena, &t.report->disagreements, describe(&t, candidate));
  gs_arena_free(t.scratch);
  gs_arena_free(t.own);
}

bool gs_test_rules(gs_arena *arena, const gs_rules_test *test, const gs_side *side, gs_operator_reports *reports,
                   gs_diags *diags) {
  *reports = (gs_operator_reports){0};
  GS_EACH (subject, test->subjects)
    if (!reports->count || !gs_same(reports->items[reports->count - 1].op, subject->op))
      GS_PUSH(arena, reports, (gs_operator_report){.op = subject->op});
  gs_arena *workers = gs_arena_new(arena);
  run r = {test, gs_open_benches(workers, test, side, diags), gs_result_arenas(arena, reports->count), reports->items};
  if (r.benches)
    gs_parallel_for(arena, reports->count, test->threads, test_operator, &r);
  bool held = r.benches && gs_benches_held(test, r.benches, diags);
  gs_arena_free(workers);
  return held;
}
