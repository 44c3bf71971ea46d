// A ring of slots under one lock. Positions move through it as taken <= chosen <= begun <= end, and a later
// stage has never chosen further than an earlier one.
#include "jobs/campaign/loop/pipeline.h"

#include <pthread.h>
#include <time.h>

// Enough light items for the other threads to work through a reduction of several seconds.
enum { SLOTS_A_THREAD = 1024, HEAVY_A_THREAD = 32, STACK_BYTES = 64 << 20 };

typedef enum slot_state { BUSY, WAITING, CHOSEN } slot_state;

typedef struct slot {
  slot_state state;
  size_t stage; // the item is finished when it waits after the last
  bool heavy;
  void *item;
} slot;

typedef struct thread {
  gs_pipeline *pipeline;
  pthread_t id;
} thread;

struct gs_pipeline {
  gs_pipeline_steps steps;
  pthread_mutex_t lock;
  pthread_cond_t work_ready, items_ready;
  thread *threads;
  size_t thread_count;
  slot *slots;
  size_t slot_count;
  uint64_t taken, begun, end;
  uint64_t *chosen;   // for each stage
  uint64_t *advanced; // likewise: no slot before this position waits for a thread
  size_t heavy, most_heavy;
  bool stopping;
};

static slot *slot_at(const gs_pipeline *pipeline, uint64_t position) {
  return &pipeline->slots[position % pipeline->slot_count];
}

static void await_stage(gs_pipeline *pipeline, slot *next, size_t stage) {
  bool heavy = pipeline->steps.is_heavy(next->item);
  pipeline->heavy += (size_t)heavy - (size_t)next->heavy;
  *next = (slot){WAITING, stage, heavy, next->item};
}

static void choose_in_order(gs_pipeline *pipeline) {
  for (size_t stage = 0; stage < pipeline->steps.stages; stage++)
    for (uint64_t *chosen = &pipeline->chosen[stage]; *chosen < pipeline->begun; ++*chosen) {
      slot *next = slot_at(pipeline, *chosen);
      if (next->state != WAITING || next->stage != stage)
        break;
      if (pipeline->steps.choose(pipeline->steps.data, next->item, stage))
        next->state = CHOSEN;
      else
        await_stage(pipeline, next, stage + 1);
    }
}

// The earliest slot that is chosen for the stage and has no thread yet, or NULL.
static slot *next_chosen(gs_pipeline *pipeline, size_t stage) {
  uint64_t *position = &pipeline->advanced[stage];
  for (*position = *position < pipeline->taken ? pipeline->taken : *position; *position < pipeline->chosen[stage];
       ++*position) {
    slot *next = slot_at(pipeline, *position);
    if (next->state == CHOSEN && next->stage == stage)
      return next;
  }
  return NULL;
}

// Whether no item can be begun until the caller acts.
static bool is_held_up(const gs_pipeline *pipeline) {
  return pipeline->begun == pipeline->end || pipeline->begun - pipeline->taken == pipeline->slot_count ||
         pipeline->begun >= pipeline->steps.gate;
}

// These two are entered and left with the lock held, and return false when there is nothing to do.
static bool advance_next(gs_pipeline *pipeline, size_t number) {
  slot *next = NULL;
  size_t stage = pipeline->steps.stages;
  while (stage && !next)
    next = next_chosen(pipeline, --stage);
  if (!next)
    return false;
  next->state = BUSY;
  pthread_mutex_unlock(&pipeline->lock);
  pipeline->steps.advance(pipeline->steps.data, number, next->item, stage);
  pthread_mutex_lock(&pipeline->lock);
  await_stage(pipeline, next, stage + 1);
  choose_in_order(pipeline);
  return true;
}

static bool attempt_next(gs_pipeline *pipeline, size_t number) {
  if (is_held_up(pipeline) || pipeline->heavy >= pipeline->most_heavy)
    return false;
  uint64_t position = pipeline->begun++;
  slot *next = slot_at(pipeline, position);
  *next = (slot){.state = BUSY};
  pthread_mutex_unlock(&pipeline->lock);
  void *item = pipeline->steps.attempt(pipeline->steps.data, number, position);
  pthread_mutex_lock(&pipeline->lock);
  next->item = item;
  await_stage(pipeline, next, 0);
  choose_in_order(pipeline);
  return true;
}

static void *work(void *argument) {
  const thread *self = argument;
  gs_pipeline *pipeline = self->pipeline;
  size_t number = (size_t)(self - pipeline->threads);
  pthread_mutex_lock(&pipeline->lock);
  while (!pipeline->stopping) {
    if (advance_next(pipeline, number) || attempt_next(pipeline, number)) {
      pthread_cond_broadcast(&pipeline->work_ready);
      continue;
    }
    pthread_cond_signal(&pipeline->items_ready);
    pthread_cond_wait(&pipeline->work_ready, &pipeline->lock);
  }
  pthread_mutex_unlock(&pipeline->lock);
  pipeline->steps.leave(pipeline->steps.data, number);
  return NULL;
}

static void start_threads(gs_pipeline *pipeline, size_t count) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  for (; pipeline->thread_count < count; pipeline->thread_count++) {
    thread *next = &pipeline->threads[pipeline->thread_count];
    next->pipeline = pipeline;
    if (pthread_create(&next->id, &attributes, work, next) != 0)
      break; // fewer threads give the same outcome
  }
  pthread_attr_destroy(&attributes);
}

gs_pipeline *gs_pipeline_start(gs_arena *arena, const gs_pipeline_steps *steps, size_t threads, uint64_t first,
                               uint64_t end) {
  gs_pipeline *pipeline = GS_NEW(arena, gs_pipeline);
  *pipeline = (gs_pipeline){
      .steps = *steps,
      .lock = PTHREAD_MUTEX_INITIALIZER,
      .work_ready = PTHREAD_COND_INITIALIZER,
      .items_ready = PTHREAD_COND_INITIALIZER,
      .threads = GS_ARRAY(arena, thread, threads),
      .slots = GS_ARRAY(arena, slot, threads * SLOTS_A_THREAD),
      .slot_count = threads * SLOTS_A_THREAD,
      .most_heavy = threads * HEAVY_A_THREAD,
      .taken = first,
      .chosen = GS_ARRAY(arena, uint64_t, steps->stages),
      .advanced = GS_ARRAY(arena, uint64_t, steps->stages),
      .begun = first,
      .end = end < first ? first : end,
  };
  for (size_t stage = 0; stage < steps->stages; stage++)
    pipeline->chosen[stage] = first;
  start_threads(pipeline, threads);
  return pipeline->thread_count ? pipeline : NULL;
}

static bool next_is_finished(const gs_pipeline *pipeline) {
  return pipeline->taken < pipeline->begun && slot_at(pipeline, pipeline->taken)->stage == pipeline->steps.stages;
}

bool gs_pipeline_wait(gs_pipeline *pipeline, double seconds) {
  struct timespec until;
  clock_gettime(CLOCK_MONOTONIC, &until);
  int64_t nanoseconds = until.tv_nsec + (int64_t)(seconds * 1e9);
  until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
  pthread_mutex_lock(&pipeline->lock);
  bool more = pipeline->taken < pipeline->end;
  if (more && !(is_held_up(pipeline) && next_is_finished(pipeline)))
    pthread_cond_clockwait(&pipeline->items_ready, &pipeline->lock, CLOCK_MONOTONIC, &until);
  pthread_mutex_unlock(&pipeline->lock);
  return more;
}

void *gs_pipeline_take(gs_pipeline *pipeline) {
  pthread_mutex_lock(&pipeline->lock);
  void *item = NULL;
  if (next_is_finished(pipeline)) {
    if (pipeline->begun - pipeline->taken == pipeline->slot_count)
      pthread_cond_broadcast(&pipeline->work_ready);
    item = slot_at(pipeline, pipeline->taken++)->item;
  }
  pthread_mutex_unlock(&pipeline->lock);
  return item;
}

void gs_pipeline_open(gs_pipeline *pipeline, uint64_t gate) {
  pthread_mutex_lock(&pipeline->lock);
  if (gate != pipeline->steps.gate)
    pthread_cond_broadcast(&pipeline->work_ready);
  pipeline->steps.gate = gate;
  pthread_mutex_unlock(&pipeline->lock);
}

void gs_pipeline_drain(gs_pipeline *pipeline) {
  pthread_mutex_lock(&pipeline->lock);
  pipeline->end = pipeline->begun;
  pthread_mutex_unlock(&pipeline->lock);
}

void gs_pipeline_stop(gs_pipeline *pipeline) {
  pthread_mutex_lock(&pipeline->lock);
  pipeline->stopping = true;
  pthread_cond_broadcast(&pipeline->work_ready);
  pthread_mutex_unlock(&pipeline->lock);
  for (size_t i = 0; i < pipeline->thread_count; i++)
    pthread_join(pipeline->threads[i].id, NULL);
  for (; pipeline->taken < pipeline->begun; pipeline->taken++)
    pipeline->steps.discard(pipeline->steps.data, slot_at(pipeline, pipeline->taken)->item);
  pthread_cond_destroy(&pipeline->items_ready);
  pthread_cond_destroy(&pipeline->work_ready);
  pthread_mutex_destroy(&pipeline->lock);
}
