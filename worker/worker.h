// A compiler in a long-lived child process (docs/reference/workers.md). It runs models and decides nothing.
#pragma once

#include "synth/test.h"
#include "worker/defect.h"

// See docs/reference/sanitizers.md.
typedef struct gs_sanitizer_options {
  const char *name; // "asan", "mssanitizer:racecheck"; NULL for none
  const char *path; // of its program or runtime; NULL to look for it
  gs_strings words; // options for the tool itself
} gs_sanitizer_options;

// See docs/reference/coverage.md.
typedef struct gs_coverage_options {
  bool on;
  gs_strings sources; // files, folders and Python modules; none for the target's own passes
  const char *lcov;   // a shell command that prints an lcov tracefile; NULL to run gcov
  uint64_t every;     // compiled code is read after this many tests; 0 counts as 1
} gs_coverage_options;

typedef struct gs_worker_options {
  const char *target;     // a built-in target's name, or the path of a worker script
  const char *python;     // NULL: $GRAFTSMITH_PYTHON, else the project's environment, else python3
  uint64_t memory;        // bytes; 0 for no limit
  double seconds;         // for one run; 0 for the default
  gs_strings environment; // NAME=value
  const char *service;    // in place of a target: NAME, for the built-in script services/NAME_cluster.py
  uint64_t gpus;          // how many devices the workers share; 0 for the CPU
  uint64_t lane;          // which of several workers this is; it gets device `lane % gpus`
  gs_strings custom_ops;  // libraries of the user's own operators
  gs_sanitizer_options sanitizer;
  gs_coverage_options coverage; // not measured under a sanitizer
} gs_worker_options;

// Settings that switch off something that is lossy by design. Values that differ only without them are no bug.
typedef struct gs_excuse {
  const char *reason;
  gs_strings operators; // it is tried on models that have one of these,
  const char *setting;  // or on tests whose config has this key; may be NULL
  gs_settings config;
  gs_strings disabled;
} gs_excuse;

typedef struct gs_target {
  const char *name, *version;
  gs_strings passes; // every pass that can fire here, without the target's prefix, in running order
  gs_support support;
  gs_strings pass_groups;   // names that switch off several passes; blamed only when no pass is
  gs_strings absent_passes; // that it knows of, but that cannot fire in this version or on this machine
  GS_VEC(gs_excuse) excuses;
  const char *python;  // the interpreter that has it
  gs_settings opt_ins; // config entries that switch on the passes which are off by default
} gs_target;

// The names of the built-in targets, sorted.
gs_strings gs_builtin_targets(gs_arena *arena);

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
  bool skip_passes; // nobody will read the outcome's `passes`, which may save time
  double seconds;   // a shorter time limit than the worker's, down to a tenth of it; 0 for none
  bool wants_model; // ask for the optimised graph
  // After the test's `inputs`, the same compilation runs on each of these. The test's own `more` is not looked at.
  gs_data_sets more;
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

// What a sanitizer made of one run. All zeros without one.
typedef struct gs_inspection {
  const char *tool;
  const gs_defect *defect; // the first that it reported, or NULL
  const char *scope;       // what it checked; NULL if nothing, or if the worker died
  const char *gap;         // else why a run without a defect is not known to be clean
  gs_strings ignored;      // the keys of what it reports of this worker even on a trivial model
} gs_inspection;

// What a worker saw to be wrong with the model that its optimiser made. Such a job is GS_REJECTED.
typedef enum gs_flaw { GS_NO_FLAW, GS_INVALID_MODEL, GS_CHANGED_INTERFACE } gs_flaw;

typedef struct gs_outcome gs_outcome;
struct gs_outcome {
  gs_run_status status;
  const char *message; // unless it ran
  gs_tensors outputs;
  gs_strings passes; // that changed the graph, in order
  double seconds;    // CPU time inside the compiler
  const char *log;   // the end of what the worker printed during the job; never NULL
  gs_inspection inspection;
  gs_flaw flaw;
  gs_bytes model;            // the optimised graph as ONNX, if it was asked for and the target has one; else empty
  const char *changed_input; // the name of an input that the run wrote to, or NULL
  GS_VEC(gs_outcome) more;   // one for each of the job's `more`; none if the model did not compile
};

// A worker that is killed from outside is started again, and the job repeated.
gs_outcome gs_worker_run(gs_arena *arena, gs_worker *worker, const gs_job *job);
// NULL, or the message of the first GS_WORKER_BROKEN. Whatever was concluded from runs since then is worthless.
const char *gs_worker_fault(const gs_worker *worker);
// The CPU time of its processes so far, for reports alone.
double gs_worker_cpu_seconds(const gs_worker *worker);
// Any thread may call it. The run in progress and every later one end as GS_WORKER_BROKEN.
void gs_worker_cancel(gs_worker *worker);
// What a reproducer checks.
typedef struct gs_check {
  const json_t *tolerances; // one number for each output, by name
  gs_tensors allowed;       // for each output, how far each element may be off, as doubles
  gs_tensors expected;      // if there are any, the unoptimised run is compared with these
  gs_tensors earlier;       // inputs to run on first
  size_t earlier_runs;      // how often
  bool unoptimised;         // there is no optimised run
  bool watches_inputs;      // the failure is that one of them changes
} gs_check;

// A script that fails for as long as the job does. NULL if the worker writes none.
const char *gs_worker_reproducer(gs_arena *arena, gs_worker *worker, const gs_job *job, const gs_check *check);

// NULL, or why the sanitizer checks nothing of the worker as it is now.
const char *gs_worker_unchecked(gs_arena *arena, gs_worker *worker);
// The options for asking what a target is: without a tool that would only slow that down.
gs_worker_options gs_options_for_describing(gs_arena *arena, const gs_worker_options *options);

typedef struct gs_covered_file {
  const char *path;
  size_t branches;  // that it has; 0 if this worker has said so before
  gs_strings taken; // the names, within the file, of those that this worker has not reported before
} gs_covered_file;

typedef GS_VEC(gs_covered_file) gs_covered_files;

// The jobs between these two count for coverage. Without the option they do nothing.
void gs_worker_begin_measuring(gs_worker *worker);
bool gs_worker_end_measuring(gs_arena *arena, gs_worker *worker, gs_covered_files *files, gs_diags *diags);
