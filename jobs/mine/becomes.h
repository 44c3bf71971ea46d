// Learns what a pass rewrites a pattern's body to, from the graphs that the target makes of some instances.
#pragma once

#include "jobs/mine/sketch.h"

// Gives the sketch's pattern its `becomes`. Returns NULL, or why it has none.
const char *gs_learn_becomes(gs_sketch *sketch);

// One instance, before and after the pass.
typedef struct gs_lesson {
  gs_fit fit;
  const gs_graph *before; // its constants are initializers
  gs_graph after;         // with the names of the first lesson's
  gs_opsets opsets;       // of `after`
} gs_lesson;

typedef GS_VEC(gs_lesson) gs_lessons;
typedef GS_VEC(double) gs_numbers;

// A number that is known of every lesson, and the expression for it.
typedef struct gs_quantity {
  const char *text;
  double *values;
  bool real;
} gs_quantity;

// The same for a list of integers.
typedef struct gs_series {
  const char *text;
  gs_numbers *values;
} gs_series;

// What the numbers in a rewrite may follow from.
typedef struct gs_clues {
  gs_arena *arena;
  const gs_pattern *pattern;
  gs_lessons lessons;
  GS_VEC(gs_quantity) quantities;
  GS_VEC(gs_series) series;
} gs_clues;

gs_clues gs_gather_clues(gs_arena *arena, const gs_pattern *pattern, gs_lessons lessons);
// Each takes what every lesson had, and returns the simplest expression that gives it in all of them, or NULL.
const char *gs_fit_number(const gs_clues *clues, const double *wanted, bool real);
const char *gs_fit_list(const gs_clues *clues, const gs_numbers *wanted, bool real);
// Arithmetic on the pattern's constants, as a `becomes` may compute it.
const char *gs_fit_tensor(const gs_clues *clues, const gs_tensor *const *wanted);
// Whether two reals are the same but for the rounding of a few operations in the dtype, on numbers as large as `scale`.
// Integers wrap around.
bool gs_nearly(gs_dtype dtype, double a, double b, double scale);
gs_numbers gs_numbers_of(gs_arena *arena, const int64_t *items, size_t count);
