// Cases on both sides of every condition in a rule.
#pragma once

#include "verify/rule/case.h"

typedef struct gs_case_options {
  const gs_support *support; // limits the opsets and the dtypes
  bool corners;              // also aim at the edges of its corners
  size_t max_rank;
  size_t rounds; // how many cases each side of each condition gets
  bool z3_only;  // see gs_solver_use_z3
} gs_case_options;

// The cases differ from one another. If there are none, `*why` says why.
gs_models gs_make_cases(gs_arena *arena, const gs_subject *subject, const gs_case_options *options, gs_random *random,
                        const char **why);
// Whether the inputs are small enough to run.
bool gs_case_is_small(const gs_model *model);
