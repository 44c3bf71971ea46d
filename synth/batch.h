// Writes a folder of tests and their manifest (docs/reference/generating.md).
#pragma once

#include "synth/generator.h"

typedef struct gs_batch {
  const char *folder;
  uint64_t count;         // tests in the whole batch
  uint64_t shard, shards; // only those whose index modulo `shards` is `shard` are written
  size_t threads;
  bool inputs_only; // no expected outputs, and no further sets of inputs
  // May be NULL. Called after each test, by one thread at a time.
  void (*progress)(void *data, uint64_t written, uint64_t total);
  void *data;
} gs_batch;

typedef struct gs_batch_summary {
  uint64_t tests, grafts, adapters, near_misses;
  uint64_t strategies[GS_BRANCH + 1];
  gs_solver_counts questions;
} gs_batch_summary;

// Whether the folder is missing, empty or holds nothing but an unedited batch, finished or not. It changes nothing.
bool gs_can_write_batch(gs_arena *arena, const char *folder, gs_diags *diags);
// Makes such a folder, or empties it, and locks it for as long as the arena lasts.
bool gs_clear_batch(gs_arena *arena, const char *folder, gs_diags *diags);
// Notes what a finished batch holds, so that later edits show.
bool gs_seal_batch(gs_arena *arena, const char *folder, gs_diags *diags);
// Replaces what the folder holds, on those terms. The bytes do not depend on the number of threads. After a failure
// the manifest lists only tests that are whole.
bool gs_write_batch(gs_arena *arena, const gs_generator *generator, const gs_batch *batch, gs_batch_summary *summary,
                    gs_diags *diags);
