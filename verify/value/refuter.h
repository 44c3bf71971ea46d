// Looks for inputs that part two models, by running them. Private to this folder.
#pragma once

#include "verify/value/net.h"

// A size for each symbolic dimension, and a tensor for each port.
typedef struct gs_sample {
  const int64_t *sizes;
  gs_tensor *tensors;
} gs_sample;

typedef enum gs_style {
  GS_STYLE_PLAIN,    // small numbers that are easy to read
  GS_STYLE_GENERIC,  // no two alike
  GS_STYLE_MARKS,    // at and beside the models' constants, and 0
  GS_STYLE_POSITIVE, //
  GS_STYLE_SCALED,   // very small or very large
  GS_STYLE_MIXED,    // each tensor in a style of its own
  GS_STYLE_SPECIAL,  // with infinities and NaN
} gs_style;

// How much tamer integers are drawn than their style says, so that they can be divisors and indices.
enum { GS_CALMEST = 5 };

typedef struct gs_refuter {
  gs_arena *arena; // of the partings
  gs_net *net;
  gs_evaluator *evaluators[2];
  gs_arena *running; // of the current run
  gs_random random;
  GS_VEC(double) marks; // the models' small constants
  double effort;
  double budget, work_done; // as gs_work_at counts
  unsigned trials, valid_trials, calm;
  double widest_gap;  // that magnifying has started from
  bool sized_by_data; // some input decides a shape
  bool heavy;         // bounds on rounding would be too slow and too wide, so the models are only emulated
  gs_parting found;   // beyond doubt
  gs_parting likely;  // far beyond the rounding noise that emulation shows
  gs_parting failure; // of the second model alone
  bool stops;         // that is an error, and no NaN or infinity
  const char *faint;  // a difference that is too small to show on a runtime
} gs_refuter;

// Of running both models on one sample.
typedef struct gs_outcome {
  // Set these first.
  bool seeks_special; // a NaN or an infinity counts as a difference
  bool moderate;      // the inputs are too small to be blamed for an overflow
  // Results.
  bool valid;   // the first model is, on this sample
  bool suspect; // values are far apart though their bounds meet, or only emulation can give them
  double gap;   // the widest difference, where 1 is what shows on a runtime
  gs_parting found;
} gs_outcome;

// refuter.c
gs_refuter *gs_refuter_new(gs_arena *arena, gs_net *net, double effort);
// Each of these returns whether `found` is set.
bool gs_try_random(gs_refuter *refuter, unsigned trials);
bool gs_try_sizes(gs_refuter *refuter, const int64_t *witness); // of the path
bool gs_try_model(gs_refuter *refuter, const gs_poly_model *model);
bool gs_try_boundaries(gs_refuter *refuter); // boundary.c
bool gs_try_sample(gs_arena *arena, gs_refuter *refuter, gs_sample sample, gs_style style);
// Of kind GS_SAME if there is none.
gs_parting gs_find_special(gs_refuter *refuter);

gs_outcome gs_run_sample(gs_refuter *refuter, const gs_sample *sample, gs_style style);
// Draws until the first model is valid on the sample.
gs_outcome gs_run_drawn(gs_arena *arena, gs_refuter *refuter, const int64_t *sizes, gs_style style, gs_sample *sample);

// shrink.c
// Replaces `found`, which comes from the sample, by smaller and plainer counterexamples.
void gs_shrink(gs_arena *arena, gs_refuter *refuter, gs_sample sample, gs_style style);

// compare.c
// It also sets the refuter's `failure` and `faint`.
void gs_compare_with_bounds(gs_arena *arena, gs_refuter *refuter, const gs_sample *sample, gs_outcome *outcome);
void gs_compare_by_emulation(gs_arena *arena, gs_refuter *refuter, const gs_sample *sample, gs_outcome *outcome);
// Two values differ by enough to show on a runtime if they do by this share of 1 + |value|.
double gs_visible_share(gs_dtype dtype);

// inputs.c
void gs_collect_marks(gs_refuter *refuter);
// Sizes for which the first model is valid, as near to `wanted` as may be. Without that, small ones that differ.
const int64_t *gs_pick_sizes(gs_arena *arena, const gs_net *net, const int64_t *wanted);
const int64_t *gs_random_sizes(gs_arena *arena, gs_refuter *refuter, bool rare);
const int64_t *gs_sizes_in(gs_arena *arena, const gs_net *net, const int64_t *witness);
gs_sizes gs_named_sizes(gs_arena *arena, const gs_net *net, const int64_t *sizes);
// About how many operations one run takes. Infinite if an input cannot be drawn, or the tensors would be too large.
double gs_work_at(const gs_net *net, const int64_t *sizes);
#define GS_MOST_BOUNDED_WORK 3e6
#define GS_MOST_WORK 6e9
gs_sample gs_draw_sample(gs_arena *arena, gs_refuter *refuter, const int64_t *sizes, gs_style style, unsigned calm);
// Stores the nearest value that the port may have.
void gs_set_input(const gs_port *port, gs_tensor *tensor, size_t at, long double value);

// Why the second model's declared inputs do not take the sample, or NULL.
const char *gs_refusal(gs_arena *arena, const gs_net *net, const gs_sample *sample);

// emulate.c
// A run that rounds each tensor to its dtype, as a runtime does.
typedef struct gs_emulation {
  const gs_array **arrays;    // by wire id; NULL where there are no numbers
  bool *invented;             // it depends on an operator without a formula, whose results were made up
  bool valid;                 // no node is invalid or has an undefined element; else the run stopped there
  const char *second_invalid; // why, if that was a node of the second model that breaks its rule
} gs_emulation;

// With `jitter`, each result that rounds is also moved by a few units in its last place.
gs_emulation gs_emulate(gs_arena *arena, const gs_net *net, const gs_sample *sample, gs_random *jitter);
bool gs_same_dims(const gs_array *a, const gs_array *b);
bool gs_has_undefined(const gs_array *array);
