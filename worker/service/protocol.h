// The messages between Graftsmith and a worker (docs/reference/workers.md): a line of JSON, then the blobs that it
// announces.
#pragma once

#include "worker/service/process.h"
#include "worker/worker.h"

#define GS_PROTOCOL_VERSION 1

typedef struct gs_message {
  json_t *header; // released with the arena
  GS_VEC(gs_bytes) blobs;
} gs_message;

// Returns `value`, which the arena will release.
json_t *gs_json_keep(gs_arena *arena, json_t *value);
// Copies. What is absent or of another type is NULL, or empty.
const char *gs_member_string(gs_arena *arena, const json_t *object, const char *key);
gs_strings gs_member_strings(gs_arena *arena, const json_t *object, const char *key);
gs_settings gs_member_settings(gs_arena *arena, const json_t *object, const char *key);

gs_message gs_request_new(gs_arena *arena, const char *request);
// Adds their data to the message's blobs, and returns a new reference to their list.
json_t *gs_attach_tensors(gs_arena *arena, gs_message *message, const gs_tensors *tensors);
// A request that carries a job. False when the model cannot be encoded.
bool gs_job_request(gs_arena *arena, const char *request, const gs_job *job, gs_message *message, gs_diags *diags);
// False when the reply is not that to a "run".
bool gs_read_outcome(gs_arena *arena, const gs_message *reply, gs_outcome *outcome);

// As it travels.
gs_bytes gs_message_bytes(gs_arena *arena, const gs_message *message);
gs_transfer gs_send_message(gs_arena *arena, gs_process *process, const gs_message *message);
gs_transfer gs_receive_message(gs_arena *arena, gs_process *process, gs_message *message);

// Sends any request, under a generous time limit. False, with a diagnostic, when no reply came.
bool gs_worker_ask(gs_arena *arena, gs_worker *worker, const gs_message *request, gs_message *reply, gs_diags *diags);
// As gs_worker_run, for any request that is answered as a "run" is. `seconds` is its time limit, or 0 for the worker's.
// `reply` gets the whole answer; its header is NULL when there was none.
gs_outcome gs_worker_call(gs_arena *arena, gs_worker *worker, const gs_message *request, double seconds,
                          gs_message *reply);
