// A compiler in a long-lived child process (docs/workers.md). It runs models and decides nothing.
#pragma once

#include "synth/test.h"

typedef struct gs_worker_options {
  const char *target; // a built-in target's name, or the path of a worker script
  const char *python; // NULL: $GRAFTSMITH_PYTHON, else the project's environment, else python3
  uint64_t memory;    // bytes; 0 for no limit
  double seconds;     // for one run; 0 for the default
} gs_worker_options;

typedef struct gs_target {
  const char *name, *version;
  gs_strings passes; // every pass that can fire here, without the target's prefix
  gs_support support;
} gs_target;

// Asks the target what it is and supports; the answer is cached on disk. `rules` is the base of its declarations.
const gs_target *gs_describe_target(gs_arena *arena, const gs_worker_options *options, const gs_rulebook *rules,
                                    gs_diags *diags);

// One thread uses a worker at a time. It is stopped with its arena, and starts again by itself after a crash.
typedef struct gs_worker gs_worker;
gs_worker *gs_worker_start(gs_arena *arena, const gs_worker_options *options, gs_diags *diags);

typedef enum gs_mode {
  GS_PLAIN, // optimisation off
  GS_OPTIMISED,
  GS_REFERENCE, // a third opinion, from an implementation that shares nothing with the compiler
} gs_mode;

typedef struct gs_job {
  const gs_test *test;
  gs_mode mode;
  gs_strings disabled; // passes to switch off
  gs_strings asked;    // passes to report on even if that costs extra compilations, such as ONNX Runtime's rules
  bool every_pass;     // ask about all of them
  bool compile_only;
} gs_job;

typedef enum gs_run_status {
  GS_RAN,
  GS_UNSUPPORTED, // the compiler says that it lacks something; never a finding
  GS_REJECTED,    // while loading or compiling
  GS_FAILED,      // while running
  GS_CRASHED,
  GS_HUNG,
  GS_WORKER_BROKEN, // it could not be started, or broke the protocol
} gs_run_status;

typedef struct gs_outcome {
  gs_run_status status;
  const char *message; // unless it ran
  gs_tensors outputs;
  gs_strings passes; // that changed the graph, in order
  double seconds;    // CPU time inside the compiler
} gs_outcome;

gs_outcome gs_worker_run(gs_arena *arena, gs_worker *worker, const gs_job *job);
