// Comparing the outputs of two runs.
#pragma once

#include "triage/triage.h"

// What rounding can do to each element of one output. All zeros allows nothing.
typedef struct gs_slack {
  const struct gs_array *formulas; // the bounds by the operators' formulas, or NULL
  bool vague;                      // most of those are too wide to tell anything, so what is measured counts too
  bool departs;                    // the unoptimised output is beyond them, so a difference must be measured too
  // Where there are no formulas.
  double share;        // of an element's magnitude plus the median one, which is allowed without measuring
  const double *reach; // how far each element moved when errors were added; NULL until that is measured
  bool any_values;     // it is random, or computed from an overflow or a NaN
  bool any_shape;
  // Against stored outputs, which the formulas do not overrule.
  bool stored;
  double rtol, atol; // allowed in any case
} gs_slack;

bool gs_same_shape(const gs_tensor *a, const gs_tensor *b);
bool gs_is_numeric(const gs_tensor *tensor); // a float, integer or bool tensor that has its data
// The largest finite magnitude.
double gs_peak(const gs_tensor *tensor);
// 0 for equal elements, and for two NaNs; infinite where only one is finite.
double gs_distance(const gs_tensor *a, const gs_tensor *b, size_t index);

// The gravest difference, in the first output that has it. `slack` is NULL, or has an entry for each expected output.
gs_difference gs_compare(gs_arena *arena, const gs_tensors *expected, const gs_tensors *actual, const gs_slack *slack);
gs_difference gs_changed_input(gs_arena *arena, const char *name);
// How far each element may be from `expected`, as doubles. Those of `actual` (may be NULL) that are wrong exceed it.
gs_tensor gs_allowances(gs_arena *arena, const gs_tensor *expected, const gs_tensor *actual, const gs_slack *slack);
// `float[2, 3]`, and the first `limit` elements from `from` on.
const char *gs_tensor_type_text(gs_arena *arena, const gs_tensor *tensor);
void gs_print_elements(gs_text *out, const gs_tensor *tensor, size_t from, size_t limit);
