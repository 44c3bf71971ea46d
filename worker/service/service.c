// A script's life: the greeting, one request after another, and a fresh process after each that ends badly.
#include "worker/service/service.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define DEFAULT_SECONDS 20.0
enum { ATTEMPTS = 5, LAST_LINES = 6 };

// Why no reply came.
typedef struct failure {
  gs_run_status status;
  const char *message, *log;
  bool retry; // the request may well be innocent
} failure;

gs_service gs_service_new(gs_arena *arena, const gs_location *location, const gs_worker_options *options,
                          const atomic_bool *cancelled) {
  // ONNX Runtime and OpenVINO report their use to their makers as soon as they are imported, unless told not to.
  static const char *const settings[] = {
      "OMP_NUM_THREADS=1",  "OPENBLAS_NUM_THREADS=1",  "MKL_NUM_THREADS=1",          "PYTHONHASHSEED=0",
      "PYTHONUNBUFFERED=1", "ORT_DISABLE_TELEMETRY=1", "OPENVINO_TELEMETRY_OPTOUT=1"};
  gs_service made = {
      .install = location->install, .slowdown = 1, .process = {.memory = options->memory, .cancelled = cancelled}};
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
  if (location->rewriter)
    GS_PUSH(arena, &made.environment, gs_format(arena, "GRAFTSMITH_REWRITER=%s", location->rewriter));
  GS_EACH (setting, options->environment)
    GS_PUSH(arena, &made.environment, gs_strdup(arena, *setting));
  return made;
}

const char *gs_with_last_lines(gs_arena *arena, const char *message, const char *log) {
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
  return gs_with_last_lines(arena, gs_format(arena, "killed by SIG%s", name ? name : "NAL"), log);
}

static void watch_named_process(gs_service *service, const gs_message *message) {
  const json_t *pid = json_object_get(message->header, "pid");
  if (json_is_integer(pid))
    service->process.watched = (pid_t)json_integer_value(pid);
}

// Stops the process, and says what happened to it.
static failure give_up(gs_arena *arena, gs_service *service, gs_transfer transfer, double seconds) {
  failure failed = {.status = GS_CRASHED};
  int status = gs_process_stop(arena, &service->process, transfer == GS_CLOSED ? GS_GRACE_SECONDS : 0, &failed.log);
  if (transfer == GS_OUT_OF_TIME) {
    failed.status = GS_HUNG;
    failed.message = gs_format(arena, "no answer within %g s", seconds);
  } else if (transfer == GS_OUT_OF_MEMORY) {
    failed.message = "went over the memory limit";
    failed.retry = service->used; // Earlier jobs may have leaked.
  } else if (transfer == GS_GARBLED || transfer == GS_CANCELLED) {
    failed.status = GS_WORKER_BROKEN;
    failed.message = transfer == GS_CANCELLED ? "cancelled" : "the worker's reply breaks the protocol";
    failed.retry = transfer == GS_GARBLED && service->used; // An earlier job may have damaged its memory.
  } else if (WIFSIGNALED(status)) {
    int number = WTERMSIG(status);
    failed.message = death_by_signal(arena, number, failed.log);
    failed.retry = number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP;
  } else {
    failed.message =
        gs_with_last_lines(arena, gs_format(arena, "exited with status %d", WEXITSTATUS(status)), failed.log);
  }
  return failed;
}

// NULL if the greeting is in order.
static const char *greeting_problem(gs_arena *arena, const gs_service *service, const json_t *greeting) {
  json_int_t version = json_integer_value(json_object_get(greeting, "protocol"));
  const char *missing = gs_member_string(arena, greeting, "missing");
  const char *install = service->install ? service->install : gs_member_string(arena, greeting, "install");
  if (version < 1 || version > GS_PROTOCOL_VERSION)
    return gs_format(arena, "it speaks protocol %lld, and this Graftsmith speaks %d", version, GS_PROTOCOL_VERSION);
  if (missing)
    return install ? gs_format(arena, "%s\ninstall it with: %s", missing, install) : missing;
  return NULL;
}

static bool launch(gs_arena *arena, gs_service *service, failure *failed) {
  *failed = (failure){.log = ""};
  service->used = false;
  service->launches++;
  service->process.seconds_left = GS_PATIENT_SECONDS;
  if (!gs_process_start(arena, &service->process, &service->command, &service->environment)) {
    failed->message = strerror(errno);
  } else {
    gs_message greeting;
    gs_transfer transfer = gs_receive_message(arena, &service->process, &greeting);
    if (transfer != GS_TRANSFERRED) {
      *failed = give_up(arena, service, transfer, GS_PATIENT_SECONDS);
    } else if ((failed->message = greeting_problem(arena, service, greeting.header))) {
      gs_process_stop(arena, &service->process, 0, NULL);
    } else {
      double seconds = json_number_value(json_object_get(greeting.header, "seconds"));
      service->seconds = service->slowdown * (seconds > 0 ? seconds : DEFAULT_SECONDS);
      watch_named_process(service, &greeting);
      gs_process_take_log(arena, &service->process);
      return true;
    }
  }
  const char *const *words = service->command.items + service->command.count - 2;
  failed->status = GS_WORKER_BROKEN;
  failed->message =
      gs_format(arena, "cannot start %s with %s: %s", strrchr(words[1], '/') + 1, words[0], failed->message);
  return false;
}

static bool ensure_running(gs_arena *arena, gs_service *service, failure *failed) {
  for (int attempt = 1; !service->process.pid; attempt++)
    if (!launch(arena, service, failed) && (!failed->retry || attempt == ATTEMPTS))
      return false;
  return true;
}

// A worker that forks reports a crash itself, from the process that takes over.
static bool is_crash_report(gs_arena *arena, gs_service *service, const gs_message *reply, failure *failed) {
  if (!gs_same(json_string_value(json_object_get(reply->header, "status")), "crashed"))
    return false;
  const char *log = gs_process_take_log(arena, &service->process);
  int number = (int)json_integer_value(json_object_get(reply->header, "signal"));
  *failed = (failure){.status = GS_CRASHED, .message = death_by_signal(arena, number, log), .log = log};
  return true;
}

static bool exchange(gs_arena *arena, gs_service *service, const gs_message *request, double seconds, gs_message *reply,
                     failure *failed) {
  for (int attempt = 1; ensure_running(arena, service, failed); attempt++) {
    service->process.seconds_left = seconds;
    gs_transfer transfer = gs_send_message(arena, &service->process, request);
    if (transfer == GS_TRANSFERRED)
      transfer = gs_receive_message(arena, &service->process, reply);
    if (transfer == GS_TRANSFERRED) {
      watch_named_process(service, reply);
      service->used = !is_crash_report(arena, service, reply, failed);
      return service->used;
    }
    *failed = give_up(arena, service, transfer, seconds);
    if (!failed->retry || attempt == ATTEMPTS)
      break;
  }
  return false;
}

gs_outcome gs_service_call(gs_arena *arena, gs_service *service, const gs_message *request, double seconds,
                           gs_message *reply) {
  failure failed = {0};
  if (exchange(arena, service, request, seconds, reply, &failed)) {
    gs_outcome outcome = {0};
    if (gs_read_outcome(arena, reply, &outcome)) {
      outcome.log = gs_process_take_log(arena, &service->process);
      return outcome;
    }
    failed = give_up(arena, service, GS_GARBLED, seconds);
  }
  *reply = (gs_message){0};
  return (gs_outcome){.status = failed.status, .message = failed.message, .log = failed.log};
}

const char *gs_service_start(gs_arena *arena, gs_service *service) {
  failure failed;
  return ensure_running(arena, service, &failed) ? NULL : failed.message;
}

bool gs_service_ask(gs_arena *arena, gs_service *service, const gs_message *request, gs_message *reply,
                    gs_diags *diags) {
  failure failed = {0};
  if (!exchange(arena, service, request, GS_PATIENT_SECONDS, reply, &failed))
    return gs_error(diags, GS_NOWHERE, "the worker did not answer '%s': %s",
                    gs_member_string(arena, request->header, "request"), failed.message);
  gs_process_take_log(arena, &service->process);
  return true;
}

const char *gs_service_stop(gs_arena *arena, gs_service *service, double grace) {
  const char *log = "";
  if (service->process.pid)
    gs_process_stop(arena, &service->process, grace, arena ? &log : NULL);
  return log;
}
