// Comparing the outputs of two runs.
#pragma once

#include "triage/triage.h"

// How far rounding errors alone move one output. All zeros allows nothing beyond the ordinary tolerance.
typedef struct gs_slack {
  bool any_values; // it is random, or computed from an overflow or a NaN
  bool any_shape;
  double reach; // the furthest that an element moved; may be infinite
  size_t moved; // how many elements moved by more than the ordinary tolerance
} gs_slack;

bool gs_same_shape(const gs_tensor *a, const gs_tensor *b);
bool gs_is_numeric(const gs_tensor *tensor); // a float, integer or bool tensor that has its data
// The largest finite magnitude.
double gs_peak(const gs_tensor *tensor);
// What any element may differ by without a second look: 0 unless it is a float.
double gs_ordinary_tolerance(const gs_tensor *expected);
// With the slack: the most that any element may differ by.
double gs_tolerance(const gs_tensor *expected, const gs_slack *slack);
// 0 for equal elements, and for two NaNs; infinite where only one is finite.
double gs_distance(const gs_tensor *a, const gs_tensor *b, size_t index);

// The gravest difference, in the first output that has it. `slack` is NULL, or has an entry for each expected output.
gs_difference gs_compare(gs_arena *arena, const gs_tensors *expected, const gs_tensors *actual, const gs_slack *slack);
// `float[2, 3]`, and the first `limit` elements from `from` on.
const char *gs_tensor_type_text(gs_arena *arena, const gs_tensor *tensor);
void gs_print_elements(gs_text *out, const gs_tensor *tensor, size_t from, size_t limit);
