// Measures how many faults `rules test` catches. A mutant gets the cases that it would get as a user's rule: those made
// from its own text, and the built-in rule's. Only those on which the two differ need to be run.
#include "base/parallel.h"
#include "jobs/rules/mutants.h"
#include "jobs/rules/rules_test.h"
#include "verify/rule/check.h"

enum { EQUIVALENCE_EFFORT = 2 };

typedef struct run {
  const gs_rules_test *test;
  gs_bench **benches; // by side, then by thread
  gs_mutants mutants;
  gs_arena **arenas;
  gs_mutant_report *reports;
} run;

typedef struct hunt {
  gs_arena *arena;
  const gs_rules_test *test;
  bool testable;
  const char *kill;
  const char *excuse; // a case on which the mutant differs, but the target does not take the built-in rule's part
} hunt;

static void try_case(hunt *h, gs_arena *scratch, const gs_bench *bench, const gs_subject *original,
                     const gs_subject *mutated, const gs_model *model) {
  gs_prediction usual = gs_predict(scratch, original, model, NULL), changed = gs_predict(scratch, mutated, model, NULL);
  if (h->testable && gs_same_prediction(scratch, &usual, &changed))
    return;
  gs_trial_kind control = gs_try_case(scratch, bench, original, model).kind;
  if (control == GS_NOT_RUN || control == GS_LACKS)
    return;
  h->testable = true;
  gs_trial_kind kind = gs_try_case(scratch, bench, mutated, model).kind;
  const char *where = gs_format(scratch, "%s on %s", bench->side->target->name, gs_subject_name(scratch, original));
  if (kind >= GS_FIRST_DISAGREEMENT && (control == GS_AGREES || control == GS_CRASHES_ON_INVALID))
    h->kill = gs_format(h->arena, "%s: %s", where, gs_trial_kind_name(kind));
  else if (!h->excuse && !gs_same_prediction(scratch, &usual, &changed))
    h->excuse = gs_format(h->arena, "it differs, but not in a way that the target confirms (%s: %s)", where,
                          gs_trial_kind_name(control));
}

static void try_subject(hunt *h, const gs_bench *bench, const gs_subject *original, const gs_subject *mutated) {
  gs_arena *own = gs_arena_new(h->arena), *scratch = gs_arena_new(h->arena);
  const char *why;
  for (size_t turn = 0; turn < 2 && !h->kill; turn++) {
    gs_models cases = gs_cases_for(own, h->test, bench->side, turn ? original : mutated, &why);
    for (size_t i = 0; i < cases.count && !h->kill; i++) {
      gs_arena_reset(scratch);
      try_case(h, scratch, bench, original, mutated, cases.items[i]);
    }
  }
  gs_arena_free(scratch);
  gs_arena_free(own);
}

// NULL if the mutant is proved equivalent; else what stands in the way.
static const char *difference(hunt *h, const gs_subjects *originals, const gs_subjects *mutated) {
  const char *found = NULL;
  gs_arena *scratch = gs_arena_new(h->arena);
  gs_rule_budget budget = {gs_solver_like(scratch, h->test->solver), h->test->max_rank, EQUIVALENCE_EFFORT};
  for (size_t i = 0; i < originals->count && !found; i++) {
    gs_rule_proof proof = gs_compare_rules(scratch, &mutated->items[i], &originals->items[i], budget);
    const char *name = gs_subject_name(scratch, &originals->items[i]);
    if (proof.verdict == GS_REFUTED)
      found = gs_format(h->arena, "no case showed that it differs (%s: %s)", name,
                        gs_fault_name(proof.faults.items[0].kind));
    else if (proof.verdict == GS_UNDECIDED)
      found = gs_format(h->arena, "its equivalence is undecided (%s: %s)", name, proof.reason);
  }
  gs_arena_free(scratch);
  return found;
}

static void test_mutant(void *data, size_t thread, size_t index) {
  const run *r = data;
  const gs_mutant *mutant = &r->mutants.items[index];
  gs_arena *own = gs_arena_new(r->arenas[index]);
  hunt h = {r->arenas[index], r->test};
  gs_subjects originals = {0}, mutated = {0};
  gs_subject changed;
  GS_EACH (subject, r->test->subjects)
    if (gs_mutate(own, mutant, subject, &changed)) {
      GS_PUSH(own, &originals, *subject);
      GS_PUSH(own, &mutated, changed);
    }
  for (size_t i = originals.count; i-- > 0;)
    for (size_t side = 0; side < r->test->sides.count && !h.kill; side++)
      try_subject(&h, &r->benches[side][thread], &originals.items[i], &mutated.items[i]);
  const char *differs = h.kill || !h.testable ? NULL : h.excuse ? h.excuse : difference(&h, &originals, &mutated);
  r->reports[index] = (gs_mutant_report){
      .span = mutant->span,
      .kind = mutant->kind,
      .change = gs_format(h.arena, "`%s` becomes `%s`", gs_expr_text(own, mutant->from), gs_expr_text(own, mutant->to)),
      .fate = h.kill        ? GS_KILLED
              : !h.testable ? GS_UNTESTABLE
              : h.excuse    ? GS_UNCONFIRMED
              : differs     ? GS_SURVIVED
                            : GS_EQUIVALENT,
      .detail = h.kill ? h.kill : differs,
  };
  gs_arena_free(own);
}

bool gs_test_mutants(gs_arena *arena, const gs_rules_test *test, size_t count, gs_mutant_reports *reports,
                     size_t *population, gs_diags *diags) {
  run r = {test, GS_ARRAY(arena, gs_bench *, test->sides.count), gs_list_mutants(arena, &test->subjects)};
  gs_random random = gs_random_start(test->seed, 0);
  gs_random_shuffle(&random, r.mutants.items, r.mutants.count, sizeof *r.mutants.items);
  *population = r.mutants.count;
  count = count < *population ? count : *population;
  r.arenas = gs_result_arenas(arena, count);
  r.reports = GS_ARRAY(arena, gs_mutant_report, count);
  *reports = (gs_mutant_reports){r.reports, count, count};
  gs_arena *workers = gs_arena_new(arena);
  bool held = true;
  for (size_t side = 0; held && side < test->sides.count; side++)
    held = (r.benches[side] = gs_open_benches(workers, test, &test->sides.items[side], diags)) != NULL;
  if (held)
    gs_parallel_for(arena, count, test->threads, test_mutant, &r);
  for (size_t side = 0; held && side < test->sides.count; side++)
    held = gs_benches_held(test, r.benches[side], diags);
  gs_arena_free(workers);
  return held;
}
