// Works on numbered items with several threads, so that the outcome is that of one thread taking them in order.
//
// An item is attempted, on any thread and in any order. It then goes through stages. At each, items are chosen,
// strictly in order, and the chosen ones advanced, again on any thread. The caller takes the finished items in order.
// Threads run ahead of a slow item.
#pragma once

#include "base/arena.h"

typedef struct gs_pipeline_steps {
  void *data;
  size_t stages;
  void *(*attempt)(void *data, size_t thread, uint64_t position);
  // These two are called one at a time, and must be quick. Few items that hold much memory are kept at once.
  bool (*choose)(void *data, void *item, size_t stage);
  bool (*is_heavy)(const void *item);
  void (*advance)(void *data, size_t thread, void *item, size_t stage);
  // Frees an item that will never be taken. Items come in order, on the thread that stops the pipeline.
  void (*discard)(void *data, void *item);
  // The last call on each thread.
  void (*leave)(void *data, size_t thread);
  // Positions from this one on wait for gs_pipeline_open.
  uint64_t gate;
} gs_pipeline_steps;

typedef struct gs_pipeline gs_pipeline;

// Starts work on positions `first` to `end - 1`. NULL when no thread can be started.
gs_pipeline *gs_pipeline_start(gs_arena *arena, const gs_pipeline_steps *steps, size_t threads, uint64_t first,
                               uint64_t end);
// Waits for at most that long, and less if the threads need items to be taken. False once every item has been taken.
bool gs_pipeline_wait(gs_pipeline *pipeline, double seconds);
// The next item in order, or NULL if it is not finished.
void *gs_pipeline_take(gs_pipeline *pipeline);
// Moves the gate forward.
void gs_pipeline_open(gs_pipeline *pipeline, uint64_t gate);
// Lets the items that have been begun finish, and begins no more.
void gs_pipeline_drain(gs_pipeline *pipeline);
// Waits for the steps in progress, ends the threads, and discards what was not taken.
void gs_pipeline_stop(gs_pipeline *pipeline);
