// Measures schedules of one model on one worker. No schedule is timed before the oracle has passed it.
#pragma once

#include "jobs/tune/part.h"
#include "triage/oracle.h"

typedef enum gs_fate {
  GS_MEASURED,
  GS_INCORRECT, // the compiler took the schedule, and then failed, crashed or gave other outputs
  GS_REFUSED,   // it says that the schedule does not apply
  GS_TOO_SLOW,  // for the worker's time limit
} gs_fate;

typedef struct gs_measurement {
  gs_fate fate;
  double seconds;
  const char *detail; // unless it was measured; lives as long as the lab
} gs_measurement;

typedef struct gs_tuning_finding {
  gs_finding finding; // its `passes` are the passes or the primitives to blame
  size_t count;       // of candidates
} gs_tuning_finding;

typedef struct gs_lab {
  gs_arena *arena;
  gs_bench bench; // its `disabled` gains the passes that make even the default wrong
  gs_test test;
  gs_hardware hardware;
  gs_oracle oracle;
  gs_parts parts; // the slowest first
  bool has_kernels;
  GS_VEC(gs_tuning_finding) findings;
  size_t incorrect;
  gs_diags *diags;
} gs_lab;

// Checks the model without a schedule, and finds its parts. There are none, after a warning, when the compiler does
// not run the model, runs it wrongly or offers nothing to tune. NULL after an error.
gs_lab *gs_open_lab(gs_arena *arena, const gs_bench *bench, const gs_test *test, const gs_hardware *hardware,
                    const gs_primitives *primitives, gs_diags *diags);
// False after a diagnostic: the worker broke, or something else failed, and nothing since then can be trusted.
bool gs_lab_holds(gs_lab *lab);

// A schedule is an object with a member for each part that has one. This times the part `focus`, and gives up on a
// run that takes longer than `cutoff` seconds.
gs_measurement gs_measure(gs_lab *lab, const json_t *schedule, const char *focus, double cutoff);
// Builds the whole model with the schedule, and times it in turns with the model that has none.
gs_measurement gs_measure_whole(gs_lab *lab, const json_t *schedule, double *default_seconds);
// Writes best.json, apply.py, the model and its inputs.
bool gs_export_schedule(gs_lab *lab, const json_t *schedule, const char *folder);
// Writes findings/1, findings/2 and so on.
bool gs_export_findings(gs_lab *lab, const char *folder);
