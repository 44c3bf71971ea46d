// A backtracking search for values that meet a problem's demands, with a budget of failed tries.
#pragma once

#include "smt/draw.h"

typedef struct gs_search {
  gs_network network;
  int64_t *values;   // one for each cell: after GS_SAT, the solution
  uint32_t *weights; // one for each cell: how often a variable ran out of values
  uint64_t *order;   // the variables' cells, each under its priority
  gs_drawer *drawer; // of the current run
  size_t budget;     // what is left of it
  bool skipped;      // it has left some value untried
} gs_search;

// False when propagation alone shows that there is no solution.
bool gs_search_start(gs_search *search, gs_arena *arena, const gs_problem *problem);
// One run from the start, which tries first the variables that failed in earlier runs. Values are plain without a
// drawer. GS_UNSAT only when every value has been ruled out.
gs_answer gs_search_run(gs_search *search, gs_drawer *drawer, size_t budget);
// Changes one variable at a time of the solution in `values` to a random value, where it stays a solution.
void gs_search_shake(gs_search *search, gs_drawer *drawer);
