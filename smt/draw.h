// Which value to try for a variable: the plainest one, or a random one that is small and often on a boundary.
#pragma once

#include "smt/network.h"

// What the constraints around a variable suggest. All zeros is nothing.
typedef struct gs_hints {
  int64_t multiple; // the variable probably divides this
  bool has_edge;
  int64_t edge; // the value at which a comparison tips
} gs_hints;

// Lasts for one question. Start with `gs_drawer drawer = {.random = random}`.
typedef struct gs_drawer {
  gs_random *random;
  int64_t sizes[8]; // the latest dimensions, for others to equal
  size_t size_count;
} gs_drawer;

// Both give a value that the domain allows. `tries` is how many have failed.
int64_t gs_plain_value(const gs_var *var, gs_domain domain, gs_hints hints, unsigned tries);
int64_t gs_draw_value(gs_drawer *drawer, const gs_var *var, gs_domain domain, gs_hints hints, unsigned tries);
// Notes the value that a variable was given.
void gs_remember_value(gs_drawer *drawer, const gs_var *var, int64_t value);
