// A worker under a sanitizer: what the tool reports during a job becomes that job's `inspection`.
#pragma once

#include "worker/service/service.h"

typedef struct gs_sanitizer gs_sanitizer;

// Puts the tool around the service, which has not started yet. The tool writes into `folder`, an empty one.
gs_sanitizer *gs_sanitizer_new(gs_arena *arena, const gs_sanitizer_options *options, const char *folder,
                               gs_service *service, gs_diags *diags);
// As gs_service_call.
gs_outcome gs_sanitized_call(gs_arena *arena, gs_sanitizer *sanitizer, const gs_message *request, double seconds,
                             gs_message *reply);
// Drops what the tool has reported during a request that was no job.
void gs_sanitizer_forget(gs_arena *arena, gs_sanitizer *sanitizer);
// What the tool has written since the last job, for when the worker does not start.
const char *gs_sanitizer_last_words(gs_arena *arena, gs_sanitizer *sanitizer);
// NULL, or why the running worker is not being checked.
const char *gs_sanitizer_gap(gs_arena *arena, gs_sanitizer *sanitizer);
