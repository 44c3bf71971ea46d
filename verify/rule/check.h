// Proofs about shape rules: that one is sound in itself, and that two say the same (docs/reference/rules.md).
#pragma once

#include "verify/rule/scan.h"
#include "verify/verify.h"

typedef enum gs_fault_kind {
  GS_FAULT_ERROR, // the rule cannot be evaluated
  GS_FAULT_AMBIGUOUS,
  GS_FAULT_UNSATISFIABLE,
  GS_FAULT_UNSAFE, // a negative dimension, a division by zero or an index out of range
  GS_FAULT_INVARIANT,
  GS_FAULT_TOO_MUCH,
  GS_FAULT_TOO_LITTLE,
  GS_FAULT_OTHER_SHAPE,
  GS_FAULT_KIND_COUNT,
} gs_fault_kind;

const char *gs_fault_name(gs_fault_kind kind);

typedef struct gs_fault {
  gs_fault_kind kind;
  gs_span span;
  const char *message;
  const char *example;          // a smallest model that shows it, as source text; may be NULL
  const char *said, *reference; // of a comparison: what each rule makes of the example
} gs_fault;

typedef struct gs_rule_proof {
  gs_verdict verdict;
  size_t max_rank;         // of the tensors covered
  const char *bounds;      // all of them, in words
  const char *reason;      // if undecided
  GS_VEC(gs_fault) faults; // at most one of each kind
} gs_rule_proof;

typedef struct gs_rule_budget {
  gs_solver *solver;
  size_t max_rank;
  // Ranks rise one at a time, and stop short of `max_rank` when the work is spent. It is counted in runs and solver
  // calls, so a verdict does not depend on the machine. 1 is about a tenth of a second.
  uint64_t effort;
} gs_rule_budget;

// The rule is satisfiable and gives one answer. No call that meets its `require`s makes it divide by zero, index out
// of range, give a negative dimension or break an `ensure`.
gs_rule_proof gs_check_rule(gs_arena *arena, const gs_subject *subject, gs_rule_budget budget);
// The two rules accept the same calls, and give them the same types.
gs_rule_proof gs_compare_rules(gs_arena *arena, const gs_subject *subject, const gs_subject *reference,
                               gs_rule_budget budget);
// What follows from both proofs.
gs_rule_proof gs_join_proofs(gs_arena *arena, const gs_rule_proof *a, const gs_rule_proof *b);
