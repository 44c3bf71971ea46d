// A surveyed seed carried into a new path, where a pattern can be tried on it without running the seed again.
#pragma once

#include "synth/adapter.h"
#include "synth/prove.h"
#include "synth/site.h"

typedef struct gs_replica {
  const gs_verifier *verifier;
  const gs_survey *seed;
  const gs_draft *outline;
  gs_path *path;
  gs_term *variables; // what stands for each of the survey's
  size_t inherited;   // the first constraints, which are the seed's own
} gs_replica;

// Sets the last three fields. A variable of the survey for which `pinned` (may be NULL) is set gets the witness's
// value; without any, the variables keep their indices.
void gs_start_replica(gs_replica *replica, gs_arena *arena, gs_trail *trail, const bool *pinned,
                      const int64_t *witness);
const gs_fact *gs_replica_fact(const gs_replica *replica, size_t slot);
// Runs the seed's nodes that depend on the replaced tensor, with `result` in its place. Adds their number to `work`.
bool gs_rerun_downstream(const gs_replica *replica, gs_site site, const gs_fact *result, size_t *work);

// An instance that the solver found, on a replica without pinned variables.
typedef struct gs_candidate {
  const gs_replica *replica;
  const gs_instance *instance;
  const int64_t *witness;
  gs_site site;
  bool changes_type;
} gs_candidate;

// Builds the instance and its adapters, and proves them for as many sizes of the seed as they allow.
bool gs_confirm_candidate(gs_arena *arena, const gs_candidate *candidate, gs_placement *placement);
