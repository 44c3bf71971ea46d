// Threads take the next index from a shared counter.
#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct loop {
  gs_task *task;
  void *data;
  size_t count;
  atomic_size_t next_index, next_thread;
} loop;

static void *take_work(void *argument) {
  loop *shared = argument;
  size_t thread = shared->next_thread++;
  for (size_t index; (index = shared->next_index++) < shared->count;)
    shared->task(shared->data, thread, index);
  return NULL;
}

void gs_parallel_for(gs_arena *arena, size_t count, size_t threads, gs_task *task, void *data) {
  loop shared = {task, data, count, 0, 0};
  GS_VEC(pthread_t) started = {0};
  pthread_t thread;
  while (started.count + 1 < threads && started.count + 1 < count && !pthread_create(&thread, NULL, take_work, &shared))
    GS_PUSH(arena, &started, thread);
  take_work(&shared);
  GS_EACH (other, started)
    pthread_join(*other, NULL);
}

gs_arena **gs_result_arenas(gs_arena *arena, size_t count) {
  gs_arena **arenas = GS_ARRAY(arena, gs_arena *, count);
  for (size_t i = 0; i < count; i++)
    arenas[i] = gs_arena_child(arena);
  return arenas;
}
