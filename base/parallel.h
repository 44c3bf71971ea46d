// Independent pieces of work on several threads.
#pragma once

#include "base/arena.h"

// `thread` counts from 0, so that it can pick state that one thread alone uses.
typedef void gs_task(void *data, size_t thread, size_t index);

// Runs the task for each index below `count`, in no fixed order, and returns when all are done. The caller's thread is
// one of the `threads`; those that the system refuses to start are done without.
void gs_parallel_for(gs_arena *arena, size_t count, size_t threads, gs_task *task, void *data);
// `count` new arenas, one for the results of each piece of work, which are freed with `arena`.
gs_arena **gs_result_arenas(gs_arena *arena, size_t count);
