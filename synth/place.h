// Looks for a site in one draft at which a fit has an instance, and grafts it there.
#pragma once

#include "synth/generator.h"
#include "synth/seed.h"
#include "synth/splice.h"

typedef struct gs_placing {
  const gs_seed *seed;
  const gs_draft *draft;
  gs_fit *fit;
  gs_enclosure enclosure; // a Loop gives way to an If where the types do not allow one
  unsigned *scruples;     // how many more grafts to turn down for a new risk of NaN, or for outputs that show little
  gs_region region;
} gs_placing;

// Each makes `grafted`, or returns false after a few tries.
bool gs_place_by_reuse(const gs_workshop *shop, const gs_placing *placing, gs_draft *grafted);
bool gs_place_with_adapters(const gs_workshop *shop, const gs_placing *placing, gs_draft *grafted);
// Beside the seed: the latest instance reads a new graph input, and makes a new output.
bool gs_place_apart(const gs_workshop *shop, const gs_placing *placing, gs_draft *grafted);
