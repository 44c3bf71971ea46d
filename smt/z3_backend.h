// Problems that the search leaves open go to Z3.
#pragma once

#include "smt/problem.h"

typedef struct gs_z3 gs_z3;

typedef struct gs_z3_answer {
  gs_answer answer;
  const char *reason; // for GS_UNKNOWN_ANSWER: a constant string
  uint64_t hard_work; // see gs_solver_counts
} gs_z3_answer;

// Starts nothing until the first problem. It is freed with its arena.
gs_z3 *gs_z3_new(gs_arena *arena);
// On GS_SAT, `values` (one for each cell) is a solution that gs_check_values accepts, and a small one if there is any.
gs_z3_answer gs_z3_solve(gs_z3 *z3, gs_arena *scratch, const gs_problem *problem, int64_t *values);
