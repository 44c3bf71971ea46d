// Visits small instances of a pattern one by one: all of those within a box, or some larger ones at random.
//
// On each path the variables get their values in turn: dtypes, strings, integers, then sizes. A size takes the few
// smallest values that those before it allow. So does an integer in each direction from 0, unless it has an end nearby,
// as an axis has: then it takes them all. Only the first dtypes of a path get every size; with others, a size takes its
// second value alone. Of opsets with the same rules, the older ones add only dtypes that the newer ones lack.
#pragma once

#include "verify/explore.h"

typedef struct gs_box {
  size_t max_rank;
  size_t sizes; // how many values each takes
} gs_box;

typedef struct gs_visit {
  gs_explorer *explorer; // at the instance's path, which assumes the `when`s and has run `becomes`
  const int64_t *witness;
  int64_t opset; // the oldest in which it means the same, which most runtimes read
  bool new_path;
  bool typical; // each size has its second value, if it has one
} gs_visit;

// Set the first fields, and leave the results zero.
typedef struct gs_sweep {
  const gs_verifier *verifier;
  const gs_pattern *pattern;
  const gs_opset_classes *classes;                  // in which the body is valid
  bool (*visit)(void *data, const gs_visit *visit); // returns whether to go on
  void *data;
  int64_t far; // if not 0, a draw at random has this as one size; or, if it is small, as one integer
  // Results.
  size_t count;
  const char *gap;   // NULL, or why instances within the box may have been missed
  bool ranks_vary;   // the box's rank cut something off
  bool sizes_vary;   // so did its sizes
  bool integers_cut; // and the few values of an integer
  bool dtypes_vary;  // some were visited at one size only
  bool not_numbers;  // strings or complex numbers were left out
} gs_sweep;

// Each returns false if the visitor stopped it.
bool gs_sweep_box(const gs_arena *like, gs_sweep *sweep, gs_box box);
bool gs_sweep_at_random(const gs_arena *like, gs_sweep *sweep, gs_random *random, size_t draws);
// That many at random, and some more in which a size or an integer is just beyond a number that the pattern spells out.
bool gs_sweep_larger(const gs_arena *like, gs_sweep *sweep, size_t draws);
// A box that has about `wanted` instances or fewer, but no smaller one than shows most mistakes, unless that has more
// than `most`. False if the pattern has no instance, or too many in every box. Sets `count` and `gap`.
bool gs_choose_box(const gs_arena *like, gs_sweep *sweep, size_t wanted, size_t most, gs_box *box);
