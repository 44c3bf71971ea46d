// Seeded random numbers (SplitMix64), the same on every machine.
#pragma once

#include "base/arena.h"

typedef struct gs_random {
  uint64_t state;
} gs_random;

// Independent streams for each `stream` of one `seed`.
gs_random gs_random_start(uint64_t seed, uint64_t stream);
uint64_t gs_random_next(gs_random *random);
size_t gs_random_below(gs_random *random, size_t limit);                 // [0, limit), limit > 0
int64_t gs_random_between(gs_random *random, int64_t low, int64_t high); // both included
double gs_random_unit(gs_random *random);                                // [0, 1)
bool gs_random_chance(gs_random *random, double probability);
void gs_random_shuffle(gs_random *random, void *items, size_t count, size_t size);
