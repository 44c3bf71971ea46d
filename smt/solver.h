// Satisfiability of a path's assumed constraints.
//
// A bounded search in C answers most questions in microseconds, and draws varied witnesses. Z3 answers the rest. Every
// witness is checked by evaluating the constraints. An answer depends on the question alone, never on earlier ones.
#pragma once

#include "base/map.h"
#include "smt/path.h"

typedef enum gs_answer { GS_UNSAT, GS_SAT, GS_UNKNOWN_ANSWER } gs_answer;

typedef struct gs_solver_counts {
  uint64_t folded, searched, z3; // questions, by what answered them
  // Z3's resource units for non-linear problems. A remembered answer counts again, so this depends on the questions
  // alone.
  uint64_t hard_work;
  uint64_t z3_calls, cache_hits; // problems that went to Z3; that were answered from memory. Both depend on history.
} gs_solver_counts;

// One thread uses a solver at a time. It is freed with its arena.
typedef struct gs_solver gs_solver;
gs_solver *gs_solver_new(gs_arena *arena);
// From now on Z3 answers every question, `search_only` and `quick` ones too, and the search none: a check on the
// search.
void gs_solver_use_z3(gs_solver *solver);
bool gs_solver_uses_z3(const gs_solver *solver);
// A new solver that works as `other` does, for another thread.
gs_solver *gs_solver_like(gs_arena *arena, const gs_solver *other);
gs_solver_counts gs_solver_counted(const gs_solver *solver);
// Kept for other users of Z3 on this thread, by texts of their own. Its arena lives as long as the solver.
gs_map *gs_solver_notes(gs_solver *solver);

typedef struct gs_question {
  const gs_term *goals; // must hold as well
  size_t goal_count;
  size_t prefix;     // if not 0, only the first `prefix - 1` constraints, and every choice and data bound, count
  gs_random *random; // draw a varied witness with small sizes, heavy on boundaries and on equal dimensions
  bool smallest;     // else, if set, find a witness with the least sum of magnitudes
  bool search_only;  // answer GS_UNKNOWN_ANSWER where Z3 would be needed
  bool quick;        // answer GS_UNKNOWN_ANSWER once a short search fails: for questions that often have no solution
} gs_question;

// On GS_SAT, `*witness` (if not NULL) has a value for each variable, in the path's arena. A NULL question has no goals.
gs_answer gs_solve(gs_solver *solver, gs_path *path, const gs_question *question, int64_t **witness);
// Why the latest answer was GS_UNKNOWN_ANSWER.
const char *gs_solver_reason(const gs_solver *solver);

typedef GS_VEC(const gs_constraint *) gs_core;
// For an unsatisfiable question: a small set of constraints that conflict, in the path's order.
gs_core gs_unsat_core(gs_solver *solver, gs_path *path, const gs_question *question);
// The question as an SMT-LIB script that ends in (check-sat).
void gs_print_smtlib(gs_text *out, const gs_path *path, const gs_question *question);
