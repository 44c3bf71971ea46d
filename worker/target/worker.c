// A compiler's service, the tools that watch it, and the service that gives third opinions.
#include "worker/worker.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "worker/coverage/meter.h"
#include "worker/sanitizer/sanitizer.h"
#include "worker/sanitizer/tools.h"
#include "worker/service/scratch.h"

struct gs_worker {
  gs_service compiler;
  gs_service references[2]; // in the project's interpreter, and in the compiler's; started when first needed
  size_t reference;         // the first of those that is not known to be unusable
  gs_sanitizer *sanitizer;  // NULL without one
  gs_meter *meter;          // NULL unless coverage is measured
  gs_arena *scratch;        // for one request
  bool measuring;
  bool has_run;   // a model; until then, a compiler that is a program of its own has left no counters
  double seconds; // the user's limit, or 0
  atomic_bool cancelled;
  char fault[1024];
};

static void stop_worker(void *object) {
  gs_worker *worker = object;
  gs_service_stop(NULL, &worker->compiler, worker->sanitizer ? 0 : GS_GRACE_SECONDS);
  for (size_t i = 0; i < GS_COUNT(worker->references); i++)
    gs_service_stop(NULL, &worker->references[i], GS_GRACE_SECONDS);
}

static bool pass_custom_ops(gs_arena *arena, gs_service *service, const gs_strings *libraries, gs_diags *diags) {
  gs_strings paths = {0};
  GS_EACH (library, *libraries) {
    char path[PATH_MAX];
    if (!realpath(*library, path))
      return gs_error(diags, gs_file_span(diags ? diags->arena : arena, *library), "cannot read the file: %s",
                      strerror(errno));
    GS_PUSH(arena, &paths, gs_strdup(arena, path));
  }
  GS_PUSH(arena, &service->environment, gs_format(arena, "GRAFTSMITH_CUSTOM_OPS=%s", gs_join(arena, &paths, "\n")));
  return true;
}

static bool add_tool(gs_arena *arena, gs_worker *worker, const gs_worker_options *options, gs_diags *diags) {
  if (!options->sanitizer.name && !options->coverage.on)
    return true;
  const char *folder = gs_scratch_folder(arena, "tool", diags);
  if (!folder)
    return false;
  if (!options->sanitizer.name)
    return (worker->meter = gs_meter_new(arena, &options->coverage, folder, &worker->compiler));
  return (worker->sanitizer = gs_sanitizer_new(arena, &options->sanitizer, folder, &worker->compiler, diags));
}

gs_worker *gs_worker_start(gs_arena *arena, const gs_worker_options *options, gs_diags *diags) {
  gs_location location;
  if (!gs_locate_target(arena, options, &location, diags))
    return NULL;
  gs_worker *worker = GS_NEW(arena, gs_worker);
  worker->seconds = options->seconds;
  worker->scratch = gs_arena_child(arena);
  worker->compiler = gs_service_new(arena, &location, options, &worker->cancelled);
  const gs_worker_options bare = {.memory = options->memory};
  location.script = gs_format(arena, "%s/graftsmith/services/reference.py", location.modules);
  worker->references[1] = gs_service_new(arena, &location, &bare, &worker->cancelled);
  location.python = gs_default_python(arena, NULL);
  worker->references[0] = gs_service_new(arena, &location, &bare, &worker->cancelled);
  if (!pass_custom_ops(arena, &worker->compiler, &options->custom_ops, diags) ||
      !add_tool(arena, worker, options, diags))
    return NULL;
  gs_arena_defer(arena, stop_worker, worker); // Before the tool's folder goes.
  const char *problem = gs_service_start(arena, &worker->compiler);
  if (!problem)
    return worker;
  const char *report = worker->sanitizer ? gs_sanitizer_last_words(arena, worker->sanitizer) : "";
  gs_error(diags, GS_NOWHERE, "%s", gs_with_last_lines(arena, problem, gs_starts_with(report, "<?xml") ? "" : report));
  return NULL;
}

// NULL when no interpreter has the reference evaluator.
static gs_service *reference_service(gs_arena *arena, gs_worker *worker) {
  for (; worker->reference < GS_COUNT(worker->references); worker->reference++)
    if (!gs_service_start(arena, &worker->references[worker->reference]))
      return &worker->references[worker->reference];
  return NULL;
}

static gs_outcome ended(gs_run_status status, const char *message) {
  return (gs_outcome){.status = status, .message = message, .log = ""};
}

// A slow compiler's ordinary job may take longer than a caller expects, so `shorter` counts only down to a tenth.
static double time_limit(const gs_worker *worker, const gs_service *service, double shorter) {
  double seconds = worker->seconds > 0 ? worker->seconds : service->seconds;
  return shorter > 0 ? fmin(seconds, fmax(shorter, seconds / 10)) : seconds;
}

gs_outcome gs_worker_call(gs_arena *arena, gs_worker *worker, const gs_message *request, double seconds,
                          gs_message *reply) {
  *reply = (gs_message){0};
  if (atomic_load(&worker->cancelled))
    return ended(GS_WORKER_BROKEN, "cancelled");
  seconds = seconds > 0 ? seconds : time_limit(worker, &worker->compiler, 0);
  if (worker->measuring)
    json_object_set_new(request->header, "trace", json_true());
  gs_outcome outcome = worker->sanitizer ? gs_sanitized_call(arena, worker->sanitizer, request, seconds, reply)
                                         : gs_service_call(arena, &worker->compiler, request, seconds, reply);
  worker->has_run |= outcome.status == GS_RAN;
  if (outcome.status == GS_WORKER_BROKEN && !worker->fault[0])
    snprintf(worker->fault, sizeof worker->fault, "%s", outcome.message);
  return outcome;
}

static gs_outcome send_job(gs_arena *arena, gs_worker *worker, const gs_job *job, const gs_message *request) {
  gs_message reply;
  if (job->mode != GS_REFERENCE)
    return gs_worker_call(arena, worker, request, time_limit(worker, &worker->compiler, job->seconds), &reply);
  // The verdicts do not rest on the third opinion, so its failure is no fault of the worker.
  if (atomic_load(&worker->cancelled))
    return ended(GS_WORKER_BROKEN, "cancelled");
  gs_service *service = reference_service(arena, worker);
  if (!service)
    return ended(GS_UNSUPPORTED, "no interpreter has the onnx package");
  return gs_service_call(arena, service, request, time_limit(worker, service, job->seconds), &reply);
}

// The request, which holds a copy of the model, lasts only until the next.
static gs_outcome run_together(gs_arena *arena, gs_worker *worker, const gs_job *job) {
  gs_arena_reset(worker->scratch);
  gs_diags diags = {.arena = arena};
  gs_message request;
  return gs_job_request(worker->scratch, "run", job, &request, &diags)
             ? send_job(arena, worker, job, &request)
             : ended(GS_UNSUPPORTED, gs_render_diags(arena, &diags));
}

static bool ended_worker(const gs_outcome *outcome) {
  return outcome->status == GS_CRASHED || outcome->status == GS_HUNG || outcome->inspection.defect;
}

// Sets run one at a time where the worker knows of only one, and to learn which of them ended it.
gs_outcome gs_worker_run(gs_arena *arena, gs_worker *worker, const gs_job *job) {
  gs_outcome outcome = run_together(arena, worker, job);
  if (!job->more.count || job->compile_only || (outcome.more.count == job->more.count && !ended_worker(&outcome)))
    return outcome;
  gs_test test = *job->test;
  gs_job single = *job;
  single.test = &test;
  single.more.count = 0;
  gs_outcome together = outcome;
  if (ended_worker(&together))
    outcome = run_together(arena, worker, &single);
  outcome.more.count = 0;
  if ((outcome.status != GS_RAN && outcome.status != GS_FAILED) || outcome.inspection.defect)
    return outcome;
  single.skip_passes = true;
  single.wants_model = false;
  bool explained = false;
  GS_EACH (set, job->more) {
    test.inputs = set->inputs;
    GS_PUSH(arena, &outcome.more, explained ? ended(GS_UNSUPPORTED, "not run") : run_together(arena, worker, &single));
    explained = explained || ended_worker(&outcome.more.items[outcome.more.count - 1]);
  }
  // Many sets may simply take longer than one. But a crash that no set causes alone comes of running twice.
  if (!explained && ended_worker(&together) && together.status != GS_HUNG)
    outcome.more.items[0] = together;
  return outcome;
}

const char *gs_worker_fault(const gs_worker *worker) {
  if (worker->fault[0])
    return worker->fault;
  return atomic_load(&worker->cancelled) ? "cancelled" : NULL;
}

double gs_worker_cpu_seconds(const gs_worker *worker) {
  double seconds = gs_process_cpu_seconds(&worker->compiler.process);
  for (size_t i = 0; i < GS_COUNT(worker->references); i++)
    seconds += gs_process_cpu_seconds(&worker->references[i].process);
  return seconds;
}

void gs_worker_cancel(gs_worker *worker) { atomic_store(&worker->cancelled, true); }

bool gs_worker_ask(gs_arena *arena, gs_worker *worker, const gs_message *request, gs_message *reply, gs_diags *diags) {
  bool answered = gs_service_ask(arena, &worker->compiler, request, reply, diags);
  if (worker->sanitizer)
    gs_sanitizer_forget(arena, worker->sanitizer);
  return answered;
}

const char *gs_worker_reproducer(gs_arena *arena, gs_worker *worker, const gs_job *job, const gs_check *check) {
  gs_message request, reply = {0};
  // A script would run without the tool, and pass.
  if (worker->sanitizer || gs_worker_fault(worker) || !gs_job_request(arena, "reproducer", job, &request, NULL))
    return NULL;
  json_object_set_new(request.header, "tolerances", json_deep_copy(check->tolerances));
  json_object_set_new(request.header, "check",
                      json_pack("{so so so sI sb sb}", "allowed", gs_attach_tensors(arena, &request, &check->allowed),
                                "expected", gs_attach_tensors(arena, &request, &check->expected), "earlier",
                                gs_attach_tensors(arena, &request, &check->earlier), "earlier_runs",
                                (json_int_t)check->earlier_runs, "unoptimised", check->unoptimised, "watches_inputs",
                                check->watches_inputs));
  return gs_worker_ask(arena, worker, &request, &reply, NULL) ? gs_member_string(arena, reply.header, "script") : NULL;
}

const char *gs_worker_unchecked(gs_arena *arena, gs_worker *worker) {
  return worker->sanitizer ? gs_sanitizer_gap(arena, worker->sanitizer) : NULL;
}

// Instrumented code does not load without its runtime.
gs_worker_options gs_options_for_describing(gs_arena *arena, const gs_worker_options *options) {
  gs_worker_options plain = *options;
  const gs_tool *tool = options->sanitizer.name ? gs_find_tool(arena, options->sanitizer.name, NULL) : NULL;
  if (tool && tool->style != GS_PRELOADED)
    plain.sanitizer = (gs_sanitizer_options){0};
  return plain;
}

void gs_worker_begin_measuring(gs_worker *worker) { worker->measuring = worker->meter; }

bool gs_worker_end_measuring(gs_arena *arena, gs_worker *worker, gs_covered_files *files, gs_diags *diags) {
  worker->measuring = false;
  return !worker->meter || !worker->has_run || gs_worker_fault(worker) ||
         gs_meter_read(arena, worker->meter, files, diags);
}
