// A worker's life: the greeting, one request after another, and a fresh process after each that ends badly.
#include "runner/worker.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "runner/locate.h"
#include "runner/protocol.h"

#define DEFAULT_SECONDS 20.0
#define PATIENT_SECONDS 600.0 // for starting and describing, which may import a large compiler under valgrind
#define GRACE_SECONDS 2.0     // for a process that has closed its channel to end by itself
enum { ATTEMPTS = 5, LAST_LINES = 6 };

// One script in one interpreter.
typedef struct service {
  gs_strings command, environment;
  const char *install; // a better command than the script's own, or NULL
  gs_process process;
  double seconds; // for one job, as the script suggests
  bool used;      // this process has had a request
} service;

struct gs_worker {
  service compiler;
  service references[2]; // in the project's interpreter, and in the compiler's; started when first needed
  size_t reference;      // the first of those that is not known to be unusable
  double seconds;        // the user's limit, or 0
  atomic_bool cancelled;
  char fault[1024];
};

// Why no reply came.
typedef struct failure {
  gs_run_status status;
  const char *message, *log;
  bool retry; // the request may well be innocent
} failure;

static service service_new(gs_arena *arena, const gs_worker *worker, const gs_location *location,
                           const gs_worker_options *options) {
  static const char *const settings[] = {"OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1",
                                         "PYTHONHASHSEED=0", "PYTHONUNBUFFERED=1"};
  service made = {.install = location->install,
                  .process = {.memory = options->memory, .cancelled = &worker->cancelled}};
  GS_EACH (word, options->launcher)
    GS_PUSH(arena, &made.command, gs_strdup(arena, *word));
  GS_PUSH(arena, &made.command, location->python);
  GS_PUSH(arena, &made.command, location->script);
  for (size_t i = 0; i < GS_COUNT(settings); i++)
    GS_PUSH(arena, &made.environment, settings[i]);
  const char *path = getenv("PYTHONPATH");
  GS_PUSH(arena, &made.environment,
          gs_format(arena, "PYTHONPATH=%s%s%s", location->modules, path && *path ? ":" : "", path ? path : ""));
  GS_PUSH(arena, &made.environment, options->gpus ? "GRAFTSMITH_DEVICE=cuda" : "GRAFTSMITH_DEVICE=cpu");
  if (options->gpus)
    GS_PUSH(arena, &made.environment, gs_format(arena, "CUDA_VISIBLE_DEVICES=%s", location->gpu));
  GS_EACH (setting, options->environment)
    GS_PUSH(arena, &made.environment, gs_strdup(arena, *setting));
  return made;
}

static const char *with_last_lines(gs_arena *arena, const char *message, const char *log) {
  const char *end = log + strlen(log);
  while (end > log && end[-1] == '\n')
    end--;
  const char *start = end;
  for (int lines = 0; start > log && (start[-1] != '\n' || ++lines < LAST_LINES);)
    start--;
  return start == end ? message : gs_format(arena, "%s\n%.*s", message, (int)(end - start), start);
}

static const char *death_by_signal(gs_arena *arena, int number, const char *log) {
  const char *name = sigabbrev_np(number);
  return with_last_lines(arena, gs_format(arena, "killed by SIG%s", name ? name : "NAL"), log);
}

static void watch_named_process(service *server, const gs_message *message) {
  const json_t *pid = json_object_get(message->header, "pid");
  if (json_is_integer(pid))
    server->process.watched = (pid_t)json_integer_value(pid);
}

// Stops the process, and says what happened to it.
static failure give_up(gs_arena *arena, service *server, gs_transfer transfer, double seconds) {
  failure failed = {.status = GS_CRASHED};
  int status = gs_process_stop(arena, &server->process, transfer == GS_CLOSED ? GRACE_SECONDS : 0, &failed.log);
  if (transfer == GS_OUT_OF_TIME) {
    failed.status = GS_HUNG;
    failed.message = gs_format(arena, "no answer within %g s", seconds);
  } else if (transfer == GS_OUT_OF_MEMORY) {
    failed.message = "went over the memory limit";
    failed.retry = server->used; // Earlier jobs may have leaked.
  } else if (transfer == GS_GARBLED || transfer == GS_CANCELLED) {
    failed.status = GS_WORKER_BROKEN;
    failed.message = transfer == GS_CANCELLED ? "cancelled" : "the worker's reply breaks the protocol";
    failed.retry = transfer == GS_GARBLED && server->used; // An earlier job may have damaged its memory.
  } else if (WIFSIGNALED(status)) {
    int number = WTERMSIG(status);
    failed.message = death_by_signal(arena, number, failed.log);
    failed.retry = number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP;
  } else {
    failed.message = with_last_lines(arena, gs_format(arena, "exited with status %d", WEXITSTATUS(status)), failed.log);
  }
  return failed;
}

// NULL if the greeting is in order.
static const char *greeting_problem(gs_arena *arena, const service *server, const json_t *greeting) {
  json_int_t version = json_integer_value(json_object_get(greeting, "protocol"));
  const char *missing = gs_member_string(arena, greeting, "missing");
  const char *install = server->install ? server->install : gs_member_string(arena, greeting, "install");
  if (version < 1 || version > GS_PROTOCOL_VERSION)
    return gs_format(arena, "it speaks protocol %lld, and this Graftsmith speaks %d", version, GS_PROTOCOL_VERSION);
  if (missing)
    return install ? gs_format(arena, "%s\ninstall it with: %s", missing, install) : missing;
  return NULL;
}

static bool launch(gs_arena *arena, service *server, failure *failed) {
  *failed = (failure){.log = ""};
  server->used = false;
  server->process.seconds_left = PATIENT_SECONDS;
  if (!gs_process_start(arena, &server->process, &server->command, &server->environment)) {
    failed->message = strerror(errno);
  } else {
    gs_message greeting;
    gs_transfer transfer = gs_receive_message(arena, &server->process, &greeting);
    if (transfer != GS_TRANSFERRED) {
      *failed = give_up(arena, server, transfer, PATIENT_SECONDS);
    } else if ((failed->message = greeting_problem(arena, server, greeting.header))) {
      gs_process_stop(arena, &server->process, 0, NULL);
    } else {
      double seconds = json_number_value(json_object_get(greeting.header, "seconds"));
      server->seconds = seconds > 0 ? seconds : DEFAULT_SECONDS;
      watch_named_process(server, &greeting);
      gs_process_take_log(arena, &server->process);
      return true;
    }
  }
  const char *const *words = server->command.items + server->command.count - 2;
  failed->status = GS_WORKER_BROKEN;
  failed->message =
      gs_format(arena, "cannot start %s with %s: %s", strrchr(words[1], '/') + 1, words[0], failed->message);
  return false;
}

static bool ensure_running(gs_arena *arena, service *server, failure *failed) {
  for (int attempt = 1; !server->process.pid; attempt++)
    if (!launch(arena, server, failed) && (!failed->retry || attempt == ATTEMPTS))
      return false;
  return true;
}

// A worker that forks reports a crash itself, from the process that takes over.
static bool is_crash_report(gs_arena *arena, service *server, const gs_message *reply, failure *failed) {
  if (!gs_same(json_string_value(json_object_get(reply->header, "status")), "crashed"))
    return false;
  watch_named_process(server, reply);
  const char *log = gs_process_take_log(arena, &server->process);
  int number = (int)json_integer_value(json_object_get(reply->header, "signal"));
  *failed = (failure){.status = GS_CRASHED, .message = death_by_signal(arena, number, log), .log = log};
  return true;
}

static bool exchange(gs_arena *arena, service *server, const gs_message *request, double seconds, gs_message *reply,
                     failure *failed) {
  for (int attempt = 1; ensure_running(arena, server, failed); attempt++) {
    server->process.seconds_left = seconds;
    gs_transfer transfer = gs_send_message(arena, &server->process, request);
    if (transfer == GS_TRANSFERRED)
      transfer = gs_receive_message(arena, &server->process, reply);
    if (transfer == GS_TRANSFERRED) {
      server->used = !is_crash_report(arena, server, reply, failed);
      return server->used;
    }
    *failed = give_up(arena, server, transfer, seconds);
    if (!failed->retry || attempt == ATTEMPTS)
      break;
  }
  return false;
}

static void stop_worker(void *object) {
  gs_worker *worker = object;
  service *servers[] = {&worker->compiler, &worker->references[0], &worker->references[1]};
  for (size_t i = 0; i < GS_COUNT(servers); i++) {
    // A launcher, such as a coverage tool, writes its results when the process ends by itself.
    double grace = servers[i]->command.count > 2 ? PATIENT_SECONDS : GRACE_SECONDS;
    if (servers[i]->process.pid)
      gs_process_stop(NULL, &servers[i]->process, grace, NULL);
  }
}

gs_worker *gs_worker_start(gs_arena *arena, const gs_worker_options *options, gs_diags *diags) {
  gs_location location;
  if (!gs_locate_target(arena, options, &location, diags))
    return NULL;
  gs_worker *worker = GS_NEW(arena, gs_worker);
  worker->seconds = options->seconds;
  worker->compiler = service_new(arena, worker, &location, options);
  const gs_worker_options bare = {.memory = options->memory};
  location.script = gs_format(arena, "%s/reference.py", location.modules);
  worker->references[1] = service_new(arena, worker, &location, &bare);
  location.python = gs_default_python(arena, NULL);
  worker->references[0] = service_new(arena, worker, &location, &bare);
  gs_arena_defer(arena, stop_worker, worker);
  failure failed;
  if (ensure_running(arena, &worker->compiler, &failed))
    return worker;
  gs_error(diags, GS_NOWHERE, "%s", failed.message);
  return NULL;
}

// NULL when no interpreter has the reference evaluator.
static service *reference_service(gs_arena *arena, gs_worker *worker) {
  failure failed;
  for (; worker->reference < GS_COUNT(worker->references); worker->reference++)
    if (ensure_running(arena, &worker->references[worker->reference], &failed))
      return &worker->references[worker->reference];
  return NULL;
}

static gs_outcome ended(gs_run_status status, const char *message) {
  return (gs_outcome){.status = status, .message = message, .log = ""};
}

static gs_outcome call(gs_arena *arena, service *server, const gs_message *request, double seconds, gs_message *reply) {
  failure failed = {0};
  if (exchange(arena, server, request, seconds, reply, &failed)) {
    gs_outcome outcome = {0};
    if (gs_read_outcome(arena, reply, &outcome)) {
      outcome.log = gs_process_take_log(arena, &server->process);
      return outcome;
    }
    failed = give_up(arena, server, GS_GARBLED, seconds);
  }
  *reply = (gs_message){0};
  return (gs_outcome){.status = failed.status, .message = failed.message, .log = failed.log};
}

static double time_limit(const gs_worker *worker, const service *server, double shorter) {
  double seconds = worker->seconds > 0 ? worker->seconds : server->seconds;
  return shorter > 0 && shorter < seconds ? shorter : seconds;
}

gs_outcome gs_worker_call(gs_arena *arena, gs_worker *worker, const gs_message *request, double seconds,
                          gs_message *reply) {
  *reply = (gs_message){0};
  gs_outcome outcome = ended(GS_WORKER_BROKEN, "cancelled");
  if (!atomic_load(&worker->cancelled))
    outcome = call(arena, &worker->compiler, request, seconds > 0 ? seconds : time_limit(worker, &worker->compiler, 0),
                   reply);
  if (outcome.status == GS_WORKER_BROKEN && !worker->fault[0])
    snprintf(worker->fault, sizeof worker->fault, "%s", outcome.message);
  return outcome;
}

gs_outcome gs_worker_run(gs_arena *arena, gs_worker *worker, const gs_job *job) {
  gs_diags diags = {.arena = arena};
  gs_message request, reply;
  if (!gs_job_request(arena, "run", job, &request, &diags))
    return ended(GS_UNSUPPORTED, gs_render_diags(arena, &diags));
  if (job->mode != GS_REFERENCE)
    return gs_worker_call(arena, worker, &request, time_limit(worker, &worker->compiler, job->seconds), &reply);
  // The verdicts do not rest on the third opinion, so its failure is no fault of the worker.
  if (atomic_load(&worker->cancelled))
    return ended(GS_WORKER_BROKEN, "cancelled");
  service *server = reference_service(arena, worker);
  if (!server)
    return ended(GS_UNSUPPORTED, "no interpreter has the onnx package");
  return call(arena, server, &request, time_limit(worker, server, job->seconds), &reply);
}

const char *gs_worker_fault(const gs_worker *worker) {
  if (worker->fault[0])
    return worker->fault;
  return atomic_load(&worker->cancelled) ? "cancelled" : NULL;
}

void gs_worker_cancel(gs_worker *worker) { atomic_store(&worker->cancelled, true); }

bool gs_worker_ask(gs_arena *arena, gs_worker *worker, const gs_message *request, gs_message *reply, gs_diags *diags) {
  failure failed = {0};
  if (!exchange(arena, &worker->compiler, request, PATIENT_SECONDS, reply, &failed))
    return gs_error(diags, GS_NOWHERE, "the worker did not answer '%s': %s",
                    gs_member_string(arena, request->header, "request"), failed.message);
  gs_process_take_log(arena, &worker->compiler.process);
  return true;
}

const char *gs_worker_reproducer(gs_arena *arena, gs_worker *worker, const gs_job *job, const json_t *tolerances) {
  gs_message request, reply = {0};
  if (gs_worker_fault(worker) || !gs_job_request(arena, "reproducer", job, &request, NULL))
    return NULL;
  json_object_set_new(request.header, "tolerances", json_deep_copy(tolerances));
  return gs_worker_ask(arena, worker, &request, &reply, NULL) ? gs_member_string(arena, reply.header, "script") : NULL;
}
