// Tests shape rules against what real implementations do (docs/reference/rules.md).
#pragma once

#include "jobs/rules/trial.h"

typedef struct gs_rules_test {
  const gs_rulebook *builtin;
  gs_subjects subjects; // those of one operator are adjacent
  GS_VEC(gs_side) sides;
  uint64_t seed;
  size_t rounds, max_rank, threads;
  const gs_solver *solver; // each thread gets one like it
} gs_rules_test;

// The cases of one operator that differ from the target in one way, for one cause.
typedef struct gs_disagreement {
  gs_trial_kind kind;
  const char *cause;
  const char *side, *why; // NULL unless it is known
  size_t count;
  int64_t first, last; // the opsets of the subjects that showed it
  bool only_empty;     // every one of the cases has an empty input
  const char *model;   // a minimal one, as source text
  const char *ours, *theirs;
} gs_disagreement;

typedef struct gs_operator_report {
  const char *op;
  size_t cases, valid;  // that were run
  const char *untested; // why there were none
  GS_VEC(gs_disagreement) disagreements;
} gs_operator_report;

typedef GS_VEC(gs_operator_report) gs_operator_reports;

// The result depends on the seed, never on the threads. False when a worker breaks.
bool gs_test_rules(gs_arena *arena, const gs_rules_test *test, const gs_side *side, gs_operator_reports *reports,
                   gs_diags *diags);

typedef enum gs_mutant_fate {
  GS_KILLED,      // a target disagrees with it on a case on which it agrees with the built-in rule
  GS_EQUIVALENT,  // proved to be
  GS_UNCONFIRMED, // it survived: where it differs, no target takes the built-in rule's part
  GS_SURVIVED,    // for any other reason
  GS_UNTESTABLE,  // no target runs any operator that it bears on
  GS_MUTANT_FATE_COUNT,
} gs_mutant_fate;

typedef struct gs_mutant_report {
  gs_span span;
  const char *kind, *change; // "off by one", "`1` becomes `2`"
  gs_mutant_fate fate;
  const char *detail; // who killed it and how, or why it survived
} gs_mutant_report;

typedef GS_VEC(gs_mutant_report) gs_mutant_reports;

// Draws mutants of the subjects' rules, and of the definitions that they use, and tests each as a user's rule would be.
// `*population` is how many there are to draw from. False when a worker breaks.
bool gs_test_mutants(gs_arena *arena, const gs_rules_test *test, size_t count, gs_mutant_reports *reports,
                     size_t *population, gs_diags *diags);

// A bench for each thread, whose workers end with the arena; NULL if one cannot be started.
gs_bench *gs_open_benches(gs_arena *arena, const gs_rules_test *test, const gs_side *side, gs_diags *diags);
bool gs_benches_held(const gs_rules_test *test, const gs_bench *benches, gs_diags *diags);
// The cases that the test gives the subject on that side.
gs_models gs_cases_for(gs_arena *arena, const gs_rules_test *test, const gs_side *side, const gs_subject *subject,
                       const char **why);
