// Searches for the fastest correct schedule of a model (docs/reference/tuning.md).
#pragma once

#include "jobs/tune/lab.h"
#include "search/cost_model.h"

#define GS_TRIALS_VERSION 1

typedef struct gs_tuning_trial {
  const gs_part *part;
  const char *summary;
  gs_measurement measured; // of the part
  double estimate;         // from operation counts alone
  double predicted;        // by the cost model, before the measurement
  const float *features;
  double others; // the seconds of the other parts, at their best so far
} gs_tuning_trial;

typedef GS_VEC(gs_tuning_trial) gs_tuning_trials;

typedef struct gs_tuning_options {
  size_t trials;
  gs_search_method method;
  uint64_t seed;
  const char *cost_model; // a file to start from, or NULL
  bool unlearning;        // leave the cost model as it is
  // Called after each trial; may be NULL. False stops the search, which keeps what it has found.
  bool (*watch)(void *data, const gs_tuning_trials *trials);
  void *watch_data;
} gs_tuning_options;

typedef struct gs_tuning {
  gs_tuning_trials trials; // refused candidates are not among them
  size_t refused;
  const char *refusal; // the first
  json_t *best;        // the schedule of each part that one made faster
  gs_cost_model *model;
  double default_seconds, best_seconds; // of the whole model, after gs_finish_tuning
} gs_tuning;

// The lab must have a part. Results live in its arena. False after a diagnostic.
bool gs_tune(gs_lab *lab, const gs_tuning_options *options, gs_tuning *tuning);
// Checks and times the whole model with the best schedule, and drops that unless it is correct and faster. Writes the
// schedule, trials.jsonl, search.svg and cost-model.json.
bool gs_finish_tuning(gs_lab *lab, gs_tuning *tuning, const char *folder);

const char *gs_seconds_text(gs_arena *arena, double seconds); // "3.21 ms"
// The time of each trial, and the best so far, as an SVG document.
const char *gs_plot_tuning(gs_arena *arena, const char *title, const gs_tuning_trials *trials, double default_seconds);

typedef struct gs_training {
  size_t programs, samples, incorrect;
  // On the kernels of every third program, with a model that has seen none of those programs.
  size_t held_out_kernels, held_out_samples;
  double correlation, least_correlation; // of ranks within a kernel: the median, and the least
  double estimate_correlation;           // the median for the estimate alone
  double pooled_correlation;             // over all their samples
  gs_strings findings;                   // their folders, relative to the output folder
} gs_training;

// Measures `options->trials` random schedules of each of `programs` random programs, and writes cost-model.json.
bool gs_train_cost_model(gs_arena *arena, const gs_bench *bench, const gs_hardware *hardware,
                         const gs_primitives *primitives, size_t programs, const gs_tuning_options *options,
                         const char *folder, gs_training *training, gs_diags *diags);
// A model of a few operators that runs in milliseconds, as text. Consecutive indices give different operators.
const char *gs_random_program(gs_arena *arena, uint64_t seed, size_t index);
