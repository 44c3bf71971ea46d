// Extracts patterns from models: what each pass of a target changes, cut down and generalised
// (docs/reference/mining.md).
#pragma once

#include "verify/verify.h"
#include "worker/worker.h"

#define GS_MINE_SAMPLES 4

typedef enum gs_granularity {
  GS_BLOCK,    // the fewest nodes that fire the pass
  GS_SUBGRAPH, // a block with the real neighbours, control flow or function that it needs
  GS_GRANULARITY_COUNT,
} gs_granularity;

typedef struct gs_find {
  const gs_pattern *pattern;
  const char *text;       // as it is to be written
  const char *no_rewrite; // NULL, or why it has no `becomes`
  gs_ints opsets;         // at which its body is proved
  gs_granularity granularity;
  const char *pass;
  size_t source;           // the model in which it was first found
  size_t nodes;            // with those of its subgraphs and functions
  size_t instances, fired; // of grafts into seeds
  bool masked;             // no graft counted, since the seeds fire the pass by themselves
} gs_find;

typedef struct gs_mined_model {
  const char *path;
  gs_strings passes;   // that changed it
  size_t patterns;     // first found in it
  gs_strings problems; // why it, or one of its passes, gave no pattern
} gs_mined_model;

typedef struct gs_mining {
  const gs_target *target;
  GS_VEC(gs_find) finds;
  GS_VEC(gs_mined_model) models;
  uint64_t questions; // models that the target was given, not counting grafts
} gs_mining;

typedef struct gs_mine_options {
  const gs_verifier *verifier;
  const gs_worker_options *worker;
  gs_strings files;
  gs_strings passes; // only these; empty for all
  gs_models corpus;  // the seeds in which firing is measured
  size_t samples;    // instances that confirm a generalisation
  size_t instances;  // grafts that measure a pattern's firing
  // May be NULL. Called before each file.
  void (*progress)(size_t done, size_t total, const char *path);
} gs_mine_options;

// False when the target cannot be started, or its worker breaks. A file that cannot be used is a problem of that model.
bool gs_mine(gs_arena *arena, const gs_mine_options *options, gs_mining *mining, gs_diags *diags);

const char *gs_granularity_name(gs_granularity granularity); // "blocks", "subgraphs"
// Whether gs_write_mining would replace nothing but what it wrote itself, and none of the `inputs`.
bool gs_can_write_mining(gs_arena *arena, const char *folder, const gs_strings *inputs, gs_diags *diags);
// Writes `blocks.gs` and `subgraphs.gs`.
bool gs_write_mining(gs_arena *arena, const gs_mining *mining, const char *folder, const gs_strings *inputs,
                     gs_diags *diags);

// Runs pytest with these arguments and the recording plugin, which writes below `folder` each model that the tests give
// to the target. Pytest's output goes to standard error. Tests may fail; false if none could be run.
bool gs_record_tests(gs_arena *arena, const gs_worker_options *worker, const gs_strings *arguments, const char *folder,
                     gs_diags *diags);
