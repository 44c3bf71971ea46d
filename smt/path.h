// One path of a symbolic execution: its terms, the constraints met on the way, and the choices that led to it.
//
// Lists always have a concrete length, so ranks, and whatever else decides a length, are chosen. A trail enumerates
// the choices by running the execution again:
//
//   gs_trail *trail = gs_trail_new(arena, NULL);
//   do {
//     gs_arena_reset(scratch);
//     gs_path *path = gs_path_new(scratch, trail);
//     ... execute, then ask the solver ...
//   } while (gs_trail_next(trail));
#pragma once

#include "base/random.h"
#include "ir/unit.h"
#include "smt/term.h"

typedef struct gs_trail gs_trail;

// Without `random`, options are tried in order, so small ranks come first. With it, each choice starts at a random one.
gs_trail *gs_trail_new(gs_arena *arena, gs_random *random);
// Moves to the next path, depth first. False when every path has been taken.
bool gs_trail_next(gs_trail *trail);

typedef enum gs_constraint_kind {
  GS_NEED_RULE,      // an operator's precondition, from its rule or signature
  GS_NEED_SAFETY,    // inside an expression: an index in range, a divisor that is not zero, a dimension >= 0
  GS_NEED_TARGET,    // the target has a kernel, and this is not one of its corners
  GS_NEED_VALUES,    // a `require` of `ranges`
  GS_NEED_DECLARED,  // a declared type agrees with the inferred one
  GS_NEED_REQUIRE,   // a pattern's `require`
  GS_NEED_WHEN,      // a pattern's `when`
  GS_NEED_HOST,      // a pattern's input or output has the type of a seed's tensor
  GS_NEED_CHOICE,    // what this path chose; always assumed
  GS_NEED_DATA,      // the bounds of a data-dependent size; always assumed
  GS_NEED_INVARIANT, // a rule's `ensure`; never assumed
} gs_constraint_kind;

typedef struct gs_constraint {
  gs_term term;
  gs_constraint_kind kind;
  bool assumed;            // else it is only recorded: a claim for the caller to prove or refute
  const gs_node *node;     // the node whose rule gave it, or NULL
  const gs_clause *clause; // the innermost clause that gave it, or NULL
  gs_span span;            // in the user's file: the node, the pattern's clause or the declaration
  const char *reason;      // in words, with the values involved; always set when `term` is false, else may be NULL
} gs_constraint;

// Something that stops a proof without refuting it.
typedef struct gs_doubt {
  const gs_node *node; // may be NULL
  gs_span span;
  const char *reason; // "no rule for operator 'Foo'"
  bool is_error;      // the rule or pattern itself is at fault: an undefined name, a list added to a number
} gs_doubt;

typedef struct gs_path {
  gs_arena *arena;
  gs_terms terms;
  gs_trail *trail;                   // NULL: nothing is chosen, and what would need a choice is unknown
  GS_VEC(gs_constraint) constraints; // in order, split at `&&`; those that fold to true are left out
  GS_VEC(gs_doubt) doubts;
  bool dead;    // an assumed constraint is false; it is the last in `constraints`
  bool clipped; // a choice was limited to values within GS_MAX_CHOICE of zero, so other paths exist
  // Settings, true at first.
  bool assuming;   // false: new constraints are recorded, not assumed
  bool narrowing;  // assumed bounds on a variable simplify later terms; switch off to get whole unsat cores
  bool explaining; // false: skip building `reason`s, for speed
  gs_term guard;   // the condition under which the code being executed runs
  bool rejected;   // a constraint that was only recorded is false; the caller may clear it
  // Settings, false at first.
  bool persisting; // go on after a `require` that is false and only recorded
  bool claiming;   // record GS_NEED_SAFETY constraints instead of assuming them
} gs_path;

#define GS_MAX_CHOICE 16

gs_path *gs_path_new(gs_arena *arena, gs_trail *trail);
// One of `count` options. The path must have a trail.
size_t gs_choose(gs_path *path, size_t count);
// Adds `guard implies constraint.term`, and sets `assumed`. False when the term is false and nothing guards it, so
// that there is no point in going on.
bool gs_constrain(gs_path *path, gs_constraint constraint);
// Makes the term a constant, by choosing if need be. False when it cannot, or the path died.
bool gs_pin(gs_path *path, gs_term term, int64_t *value);
void gs_add_doubt(gs_path *path, gs_doubt doubt);
// "needs K == J", or the constraint's reason.
const char *gs_explain(const gs_path *path, const gs_constraint *constraint);
