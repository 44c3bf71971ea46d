// Small mechanical faults in rules: a flipped comparison, a number that is off by one, a dropped condition.
//
// `value` and `ensure` clauses are left alone, as are definitions that only they use: they decide no type.
#pragma once

#include "verify/rule/scan.h"

typedef struct gs_mutant {
  const gs_rule *rule; // one of these two is changed
  const gs_def *def;
  const gs_expr *from, *to;
  const char *kind;
  gs_span span;
} gs_mutant;

typedef GS_VEC(gs_mutant) gs_mutants;

// Every mutant of the subjects' rules and definitions, each once.
gs_mutants gs_list_mutants(gs_arena *arena, const gs_subjects *subjects);
// The subject with the fault in it. False if the mutant does not bear on that subject.
bool gs_mutate(gs_arena *arena, const gs_mutant *mutant, const gs_subject *subject, gs_subject *mutated);
