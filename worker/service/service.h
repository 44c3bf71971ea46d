// One script in one interpreter, which speaks the worker protocol and is started again whenever it has ended.
#pragma once

#include "worker/service/locate.h"
#include "worker/service/protocol.h"

#define GS_PATIENT_SECONDS 1800.0 // for starting and describing, which may import a large compiler under valgrind
#define GS_GRACE_SECONDS 2.0      // for a process that has closed its channel to end by itself

typedef struct gs_service {
  gs_strings command, environment;
  const char *install; // a better command than the script's own, or NULL
  gs_process process;
  double seconds;    // for one job, as the script suggests, times `slowdown`
  double slowdown;   // that a tool causes
  uint64_t launches; // so far
  bool used;         // this process has had a request
} gs_service;

// It is not started yet. `cancelled` is that of its process.
gs_service gs_service_new(gs_arena *arena, const gs_location *location, const gs_worker_options *options,
                          const atomic_bool *cancelled);
// NULL once it is running; else why it does not start. The next two start it themselves.
const char *gs_service_start(gs_arena *arena, gs_service *service);
// For a request that is answered as a "run" is. `reply` gets the whole answer; its header is NULL when there was none.
gs_outcome gs_service_call(gs_arena *arena, gs_service *service, const gs_message *request, double seconds,
                           gs_message *reply);
// For any request, under a generous time limit. False, with a diagnostic, when no reply came.
bool gs_service_ask(gs_arena *arena, gs_service *service, const gs_message *request, gs_message *reply,
                    gs_diags *diags);
// Gives it `grace` seconds to end by itself. Returns its last words, unless `arena` is NULL.
const char *gs_service_stop(gs_arena *arena, gs_service *service, double grace);

// The message, and below it the last few lines of the log.
const char *gs_with_last_lines(gs_arena *arena, const char *message, const char *log);
