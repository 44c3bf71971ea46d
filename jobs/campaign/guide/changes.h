// What each near miss of each pattern has shown, so that a campaign tries the untried ones first, builds on those that
// get past a pass's guards, and stops aiming at those that fail.
#pragma once

#include "jobs/campaign/guide/recipe.h"

// What became of a graft that was asked for.
typedef enum gs_fate {
  GS_LEFT_OUT, // it fitted nowhere
  GS_GUARDED,  // its pass did not fire
  GS_FIRED,
  GS_HIDDEN,   // by the failure of another
  GS_AT_FAULT, // in a failure
} gs_fate;

typedef struct gs_changes gs_changes;
gs_changes *gs_changes_new(gs_arena *arena, const gs_menu *menu);

// Draws several near misses for the graft, first of its own kind, and makes it the most promising one. `lifts` has a
// factor for each kind. Returns the promise, which is about 1 for something untried.
double gs_choose_change(gs_changes *changes, gs_random *random, const double *lifts, int64_t opset,
                        gs_ingredient *graft);
// Notes the fate of a graft that was chosen so. Returns what was new in it, from 0 to 1.
double gs_note_fate(gs_changes *changes, int64_t opset, const gs_ingredient *graft, gs_fate fate);
// Halves all counts, and bounds their number.
void gs_fade_changes(gs_changes *changes);

void gs_pack_changes(gs_text *out, const gs_changes *changes);
void gs_unpack_changes(gs_packed *in, gs_changes *changes);
