// A Z3 context with one solver, and checks that always end and say why they gave no answer. For smt/ alone.
#pragma once

#include <z3.h>

#include "smt/solver.h"

typedef struct gs_z3_session {
  Z3_context context; // frees nothing until it is closed; an error sets its error code, and does not exit
  Z3_solver solver;
} gs_z3_session;

// With Z3's plain SMT core, which starts ten times faster than its default solver.
gs_z3_session gs_z3_open(const gs_arena *arena);
void gs_z3_close(gs_z3_session *session);

typedef struct gs_z3_result {
  gs_answer answer;
  const char *reason; // for GS_UNKNOWN_ANSWER: a constant string
  uint64_t work;      // in Z3's resource units, which do not depend on the machine
  bool stalled;       // it was interrupted, which leaves the session fit only to be closed
} gs_z3_result;

// Checks what the solver holds, within `budget` resource units. Some procedures spend time without counting it, so
// the check is also stopped after `seconds` of this thread's CPU time.
gs_z3_result gs_z3_check(const gs_z3_session *session, unsigned budget, double seconds);
