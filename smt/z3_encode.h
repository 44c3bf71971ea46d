// A problem in Z3's integers: the one encoding, which is both solved and printed.
#pragma once

#include "smt/problem.h"
#include "smt/z3_session.h"

typedef struct gs_z3_encoding {
  gs_arena *arena;
  const gs_problem *problem;
  Z3_context context;
  bool named; // variables have the user's names; else their cells' numbers, so that no answer depends on a name
  // Set by gs_z3_encode.
  Z3_sort integer;
  Z3_ast *cells;
  GS_VEC(Z3_ast) assertions;
} gs_z3_encoding;

// False when Z3 refuses the problem, as it does when memory runs out.
bool gs_z3_encode(gs_z3_encoding *to);
// Adds the assertions that the variable in that cell is within the range.
void gs_z3_encode_range(gs_z3_encoding *to, uint32_t cell, gs_interval range);
