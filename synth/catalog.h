// What a generator knows before its first test: the usable seeds and patterns, indexed for drawing.
#pragma once

#include "synth/generator.h"
#include "synth/seed.h"

typedef struct gs_entry {
  const gs_pattern *pattern;
  gs_opset_set opsets; // at which both it and some seed are valid; 0 if it cannot be used
  bool borrowed;
} gs_entry;

typedef GS_VEC(const gs_entry *) gs_entries;

// A seed with a tensor of some rank and dtype that can host a graft.
typedef struct gs_home {
  const gs_seed *seed;
  size_t rank;
  gs_dtype dtype;
} gs_home;

typedef GS_VEC(gs_home) gs_homes;

#define GS_MOST_GRAFTS 24

// Hosts of a higher rank are reached only through adapters.
#define GS_INDEXED_RANKS 9

struct gs_generator {
  gs_generator_options options;
  gs_entry *entries;         // one for each of the options' patterns, which here end with the borrowed ones
  GS_VEC(gs_entries) passes; // the usable ones, by the pass that they aim at
  gs_homes homes;
  gs_homes homes_by_rank[GS_INDEXED_RANKS];
  // A seed with no nodes, for tests that spend all their time on grafts. NULL if the user gave seeds.
  const gs_seed *empty;
  // As the target declares them, or 0.
  size_t packed_grafts; // in each test, so that they share one slow compilation
  double default_share; // of the tests, which leave the compiler's settings alone and draw its usages
};

// The rules that decide which kinds of near miss there are.
const gs_rulebook *gs_near_miss_rules(const gs_generator_options *options);
// NULL if the pattern is not the generator's, or cannot be used.
const gs_entry *gs_entry_of(const gs_generator *generator, const gs_pattern *pattern);
gs_workshop gs_workshop_for(gs_arena *arena, const gs_generator_options *options, gs_solver *solver, gs_random *random);
