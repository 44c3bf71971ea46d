// Judges optimised runs of one test on one set of inputs, with various passes off, against one unoptimised run.
#pragma once

#include "triage/compare.h"

// An optimised run with what is lossy by design switched off.
typedef struct gs_excused_run {
  const char *reason; // NULL if there is no such run
  gs_job job;
  gs_tensors outputs;
} gs_excused_run;

// A copy may have another arena, and a test with another config. It shares the bounds.
typedef struct gs_oracle {
  gs_arena *arena;
  const gs_bench *bench;
  const gs_test *test;
  gs_outcome plain;
  struct gs_error_bounds *bounds;
  bool impatient; // a hang is expected: wait little longer than the unoptimised run took
  // Of a test that is tried on many sets of inputs, which all need the same excuse. Else NULL.
  gs_excused_run *excused; // one on this set, which is looked at before any is made, and is set when an excuse holds
} gs_oracle;

// Makes the unoptimised run.
gs_oracle gs_oracle_for(gs_arena *arena, const gs_bench *bench, const gs_test *test);
// Makes an optimised run with the passes `off` switched off, besides the bench's. The outcome lists passes only if
// `asked` is not NULL. A test with the scrutiny GS_KERNELS_ALONE has its unoptimised run judged instead.
gs_trial gs_judge(gs_oracle *oracle, gs_strings off, const gs_strings *asked);
// Of a mismatch, by the formulas or else by ONNX's reference evaluator: "optimised", "unoptimised", or NULL.
const char *gs_wrong_side(gs_oracle *oracle, const gs_trial *trial);
// The passes whose switching off cures the trial, none of which is needless; empty when there are none.
gs_strings gs_blame(gs_oracle *oracle, const gs_trial *trial);
// The text of a script that fails for as long as the trial would. NULL if the worker writes none.
const char *gs_reproducer(gs_oracle *oracle, const gs_trial *trial);
// For those who can allow only one number to each output: the most that any of its elements may be off, by name. The
// arena releases it.
json_t *gs_output_tolerances(gs_oracle *oracle);

// The parts of gs_oracle_for and gs_judge, for runs that were made together.

gs_oracle gs_oracle_of(gs_arena *arena, const gs_bench *bench, const gs_test *test, gs_outcome plain);
// Runs the job, and again if a crash may not be its own.
gs_outcome gs_run_fairly(gs_arena *arena, const gs_bench *bench, gs_job *job);
// `optimised` comes from `job`, on the oracle's test. It is not looked at unless the unoptimised run went well.
gs_trial gs_judge_outcome(gs_oracle *oracle, const gs_job *job, const gs_outcome *optimised);
// The reason of the target's excuse under which the job gives the right values, or NULL.
const char *gs_find_excuse(gs_oracle *oracle, gs_job job);
