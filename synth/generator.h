// Makes tests by grafting patterns into seeds. Test i depends on the options, i and the request alone.
#pragma once

#include "smt/solver.h"
#include "synth/near_miss.h"
#include "synth/test.h"

typedef struct gs_generator_options {
  const gs_rulebook *rules;
  const gs_support *support;
  gs_patterns patterns;
  gs_models corpus;
  uint64_t seed;
  int64_t opset; // 0: any that the seed, the pattern and the target allow
  size_t max_rank;
  bool zero_dims;
  double near_misses;       // the share of grafts that are near misses
  const char *debug_folder; // if not NULL, gets each test's intermediate graphs and queries
  bool z3_only;             // see gs_solver_use_z3; it is applied to every solver that the generator is given
  double exports;           // the share of tests that look like exported models (synth/habits.h)
  gs_patterns borrowed;     // from other targets; any that does not suit this one is left out without a word
} gs_generator_options;

// Does not change once made, so threads can share it.
typedef struct gs_generator gs_generator;

// Proves the seeds and the patterns' opsets. Warns of those it cannot use; fails when none is left.
gs_generator *gs_generator_new(gs_arena *arena, const gs_generator_options *options, gs_diags *diags);

// Which tensors of the seed are tried first as a graft's host.
typedef enum gs_region {
  GS_ANY_REGION,
  GS_FIRST_HALF, // of the seed's nodes
  GS_SECOND_HALF,
  GS_AFTER_GRAFT, // the result of the graft before it
  GS_APART,       // none: it gets an input and an output of its own
} gs_region;

// One graft as a caller would like it. What does not fit gives way: the site first, then the near miss.
typedef struct gs_wish {
  const gs_pattern *pattern; // one of the options' patterns
  const char *near_miss;     // a kind (gs_near_miss_kind), or NULL for the pattern as written
  gs_region region;
  gs_enclosure enclosure;
  uint32_t draw; // if not 0, it fixes the near miss, and the graft is left out unless that one fits
} gs_wish;

// The near miss of a wish that has a `draw`, in a model of that opset. False if its kind does not apply.
bool gs_wished_near_miss(gs_arena *arena, const gs_generator *generator, const gs_wish *wish, int64_t opset,
                         gs_near_miss *miss);

// What a caller may decide about one test. All zeros leaves everything to chance.
typedef struct gs_request {
  const gs_pattern *pattern; // of the first graft, one of the options' patterns; no other is tried in its place
  size_t grafts;             // at most this many
  // In place of those two: the grafts in order, of which any that fits nowhere is left out, and the seed to try first.
  GS_VEC(gs_wish) wishes;
  const struct gs_seed *seed; // one of the generator's (synth/catalog.h), or NULL
  int64_t opset;              // to prefer, or 0
  const gs_settings *usages;  // if it keeps the compiler's default settings; with NULL they are drawn
} gs_request;

// The test lives in `arena`, and shares data with the generator. `request` may be NULL. False when nothing fitted.
bool gs_generate(gs_arena *arena, const gs_generator *generator, gs_solver *solver, uint64_t index,
                 const gs_request *request, gs_test *test, gs_diags *diags);
