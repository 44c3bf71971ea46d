// Goes through one model after another, and keeps a pattern for each block that has not been seen before.
#pragma once

#include "jobs/mine/mine.h"
#include "jobs/mine/wiring.h"

// Something that a pass has been seen to change.
typedef struct gs_sighting {
  const gs_wiring *wiring;
  const char *problem; // NULL, or why it gave no pattern
} gs_sighting;

typedef GS_VEC(gs_sighting) gs_sightings;

typedef struct gs_harvester {
  gs_arena *arena; // for what outlives a model
  const gs_mine_options *options;
  gs_probe probe;
  gs_mining *mining;
  gs_map sightings;      // pass to gs_sightings
  gs_map neighbourhoods; // of the nodes of large models that have been in a window
  gs_map names;          // of patterns
} gs_harvester;

// What is known of how a model was compiled. All zeros for nothing.
typedef struct gs_provenance {
  gs_settings config;
  gs_strings passes; // that a test applied to it; no other is mined
} gs_provenance;

// Adds to the mining's finds, and to the last of its models.
void gs_harvest_model(gs_harvester *harvester, gs_arena *scratch, const gs_model *model, const gs_provenance *origin);
