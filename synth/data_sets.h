// Further inputs for a test's model, at which compilers tend to go wrong (docs/reference/triage.md).
#pragma once

#include "base/random.h"
#include "synth/test.h"

typedef struct gs_variety {
  const gs_rulebook *rules;
  const gs_support *support; // other sizes stay out of its corners; may be NULL
  bool thorough;             // more kinds, and several sets of each
  bool finite;               // no NaN and no infinity
  bool normal;               // no subnormal number
} gs_variety;

// Sets of special values and of other sizes, for which the model is as valid as for the test's own inputs. They depend
// on the test alone, and share the tensors that they leave as they are.
gs_data_sets gs_vary_inputs(gs_arena *arena, const gs_variety *variety, const gs_test *test);

// Whether the gs_arrays of an evaluation have the sizes that the graph declares, on which an optimiser may rely.
bool gs_has_declared_sizes(gs_arena *arena, const gs_graph *graph, const gs_map *arrays);

// For a batch: gives the test its expected outputs and a few further sets with theirs, as far as the element formulas
// fix the outputs to within the test's `rtol` and `atol`.
void gs_add_data_sets(gs_arena *arena, const gs_variety *variety, gs_test *test);

// The kinds of value that can be drawn.
typedef enum gs_special {
  GS_ZEROS,
  GS_TIES,
  GS_NEGATIVES,
  GS_CONSTANTS,
  GS_SATURATING,
  GS_LARGE,
  GS_TINY,
  GS_LARGE_MEAN,
  GS_INFINITIES,
  GS_NANS,
  // Only when thorough.
  GS_ALL_EQUAL,
  GS_EXTREMES,
  GS_SPECIAL_COUNT,
} gs_special;

typedef GS_VEC(double) gs_reals;

// The small constants and the float attributes of the model, which is where its thresholds are.
gs_reals gs_model_constants(gs_arena *arena, const gs_model *model);
// "large mean", or for integers "integer limits".
const char *gs_special_name(gs_special special, bool of_floats);
// A copy of `usual`, about `share` of whose elements are special. False if the kind says nothing of its dtype.
bool gs_draw_special(gs_arena *arena, gs_random *random, gs_special special, const gs_reals *constants, double share,
                     const gs_tensor *usual, gs_tensor *drawn);
