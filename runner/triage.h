// From one test to a verdict on the compiler, and from a failure to a small, blamed finding (docs/triage.md).
#pragma once

#include "runner/worker.h"

typedef enum gs_result {
  GS_OK,
  GS_INVALID, // the unoptimised compiler does not run it: our fault or theirs, but not the optimiser's
  GS_OPTIMISER_ERROR,
  GS_CRASH,
  GS_HANG,
  GS_MISMATCH,
} gs_result;

const char *gs_result_name(gs_result result); // "ok", "invalid", "error", "crash", "hang", "mismatch"

// What runs tests, on one thread.
typedef struct gs_bench {
  gs_worker *worker;
  const gs_target *target;
  const gs_rulebook *rules;
  gs_strings disabled; // passes that are always off
} gs_bench;

typedef struct gs_trial {
  gs_result result;
  const char *detail; // the compiler's message, or how the outputs differ
  gs_outcome plain, optimised;
} gs_trial;

// Runs the test with optimisation off and on, and compares. The passes that its grafts name are asked about.
gs_trial gs_try(gs_arena *arena, const gs_bench *bench, const gs_test *test);

typedef struct gs_finding {
  gs_test test;      // as small as it has been made so far
  gs_trial trial;    // of that test
  gs_strings passes; // the smallest set whose switching off cures it; empty when none does
  // Equal for failures that are very likely one bug, and known before reduction: a cheap way to skip repeats.
  const char *symptom;
  // After gs_reduce.
  const char *bucket;     // equal for one bug, different for two; readable, and stable across runs
  const char *wrong_side; // by a third opinion: "optimised", "unoptimised", or NULL when there is none
} gs_finding;

// Runs a failed test again and blames passes. False when it does not fail again, or is only rounding.
bool gs_confirm(gs_arena *arena, const gs_bench *bench, const gs_test *test, const gs_trial *trial,
                gs_finding *finding);
// Shrinks nodes, dimensions and constants while it fails for the same passes. Every step is proved valid first.
void gs_reduce(gs_arena *arena, const gs_bench *bench, gs_finding *finding);
// Writes model.onnx, model.onnxtxt, the inputs, repro.py and report.md.
bool gs_write_finding(gs_arena *arena, const gs_target *target, const gs_finding *finding, const char *folder,
                      gs_diags *diags);
// Reads a model file as a test, with the inputs and config stored beside it if there are any, else with drawn inputs.
bool gs_load_test(gs_arena *arena, const gs_rulebook *rules, const char *path, gs_test *test, gs_diags *diags);
