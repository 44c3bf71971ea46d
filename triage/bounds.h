// What rounding can do to each output element of one test on one set of inputs. It is worked out when first needed: by
// the operators' formulas, and by measuring where those say nothing.
#pragma once

#include "symexec/elements/elements.h"
#include "triage/compare.h"

typedef struct gs_error_bounds {
  gs_arena *arena;
  const gs_bench *bench;
  const gs_test *test;
  gs_tensors plain;        // the unoptimised outputs
  gs_evaluator *evaluator; // may be set beforehand, to share it between sets of inputs
  // Once evaluated.
  gs_map arrays;   // every tensor of the main graph
  gs_slack *slack; // for each of `plain`
  bool invalid;    // some node breaks its rule on these inputs
  bool overflows;  // somewhere, and the target assumes finite numbers
  bool sharp;      // the formulas tell something of every output
  bool large;      // measuring takes long
  bool measured;
} gs_error_bounds;

// A number that the target declares, as in `def function_slack = 4`.
double gs_declared_number(const gs_target *target, const char *name, double otherwise);
bool gs_has_own_kernels(const gs_target *target);
// With what the target allows itself, and a budget that suits the test's scrutiny.
gs_evaluator *gs_evaluator_for(gs_arena *arena, const gs_bench *bench, const gs_test *test);

// Sets the fields from `arrays` to `large`.
void gs_evaluate_bounds(gs_error_bounds *bounds);
// Also measures, if the formulas leave something open.
void gs_complete_bounds(gs_error_bounds *bounds);
// Whether the tensors have the sizes that the model declares, by the rules or else by the unoptimised run.
bool gs_keeps_declared_sizes(gs_error_bounds *bounds);
// How `actual` differs from the unoptimised outputs by more than rounding explains. The text lives in `arena`.
gs_difference gs_beyond_bounds(gs_arena *arena, gs_error_bounds *bounds, const gs_tensors *actual);
// How the unoptimised outputs differ from `stored`, by that and by more than the test's tolerances.
gs_difference gs_beyond_stored(gs_arena *arena, gs_error_bounds *bounds, const gs_tensors *stored);
// The slack that those two use for the output with that name.
gs_slack gs_slack_of(const gs_error_bounds *bounds, const char *name, bool stored);
// How a tensor differs from what the rules say of it. If it does, `right` gets that: its type alone, without a formula.
gs_difference gs_beyond_formulas(gs_arena *arena, const gs_array *array, const gs_tensor *actual, gs_tensor *right);
