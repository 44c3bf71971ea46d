// What the proofs about rules share: a walk over every call within bounds, and questions about each.
#pragma once

#include "verify/rule/case.h"
#include "verify/rule/check.h"

typedef struct gs_prover gs_prover;
// Examines one path through a call. The path is new, and has nothing but the call's variables.
typedef void gs_examiner(gs_prover *prover, gs_exec *exec, gs_call *call);

struct gs_prover {
  gs_arena *arena, *own, *scratch; // for the results, for the prover, and for one path
  gs_subject subject, reference;   // without `value` clauses; the reference's rule may be NULL
  gs_space space;
  gs_rule_budget budget;
  uint64_t work;
  gs_map goals;          // that needed Z3
  size_t level;          // the rank being covered
  const char *sampled;   // a parameter of the current call whose value is a sample, or NULL
  const char *stuck;     // why this level cannot be completed, or NULL
  const char *undecided; // why no level proves the rule, or NULL
  size_t satisfied;      // the first level at which a call is accepted, or 0
  bool clipped;
  struct gs_finding {
    gs_span span;
    const char *message;
    const gs_model *example;
    size_t level, variables;
  } findings[GS_FAULT_KIND_COUNT];
};

gs_prover gs_prover_start(gs_arena *arena, const gs_subject *subject, const gs_subject *reference,
                          gs_rule_budget budget);
// Examines the calls that are new at the current level, except those which `leader` rejects by their layout alone.
void gs_walk_level(gs_prover *prover, const gs_subject *leader, gs_examiner *examine);
// Moves on to the next level. False when the bound is reached or the work is spent.
bool gs_next_level(gs_prover *prover);
// Ends the proof, and frees what it used.
gs_rule_proof gs_prover_finish(gs_prover *prover);

// Whether the goal can hold on the path. No answer counts as false, and leaves the level incomplete.
bool gs_is_possible(gs_prover *prover, gs_path *path, gs_term goal);
// Notes it if the call is the first to be accepted, given that condition.
void gs_note_accepted(gs_prover *prover, gs_path *path, gs_term condition);
// Notes what a rule that has accepted the call leaves undecided or gets wrong. False if nothing more can be learnt.
bool gs_note_path(gs_prover *prover, const gs_exec *exec, const gs_call *call);
// Looks for a case in which the goal holds. If it is the smallest of its kind so far, it is kept, and its witness is
// returned for the caller to fill in `findings[kind]`. Else NULL.
const int64_t *gs_seek_fault(gs_prover *prover, gs_fault_kind kind, const gs_exec *exec, const gs_call *call,
                             gs_term goal);
// Each variable's own term, by index: replacements for gs_substitute that change nothing yet.
gs_term *gs_own_terms(const gs_path *path);
// The conjunction of the recorded constraints from index `from` on: the invariants, or else all the others.
gs_term gs_recorded(gs_path *path, size_t from, bool invariants);
