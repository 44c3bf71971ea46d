// Judges optimised runs of one test, with various passes off, against one unoptimised run.
#pragma once

#include "triage/compare.h"

typedef struct gs_oracle {
  gs_arena *arena;
  const gs_bench *bench;
  const gs_test *test;
  gs_outcome plain;
  const gs_slack *slack; // measured when first needed
  bool impatient;        // a hang is expected: wait little longer than the unoptimised run took
} gs_oracle;

// Makes the unoptimised run.
gs_oracle gs_oracle_for(gs_arena *arena, const gs_bench *bench, const gs_test *test);
// Makes an optimised run with the passes `off` switched off, besides the bench's. The outcome lists passes only if
// `asked` is not NULL.
gs_trial gs_judge(gs_oracle *oracle, gs_strings off, const gs_strings *asked);
// By a third opinion on a mismatch: "optimised", "unoptimised", or NULL when there is none or it agrees with neither.
const char *gs_wrong_side(gs_oracle *oracle, const gs_trial *trial);
// The passes whose switching off cures the trial, none of which is needless; empty when there are none.
gs_strings gs_blame(gs_oracle *oracle, const gs_trial *trial);
