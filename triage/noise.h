// How much of a difference rounding can explain, by measuring.
#pragma once

#include "triage/compare.h"
#include "triage/surgery.h"

// About a hundred last places of a float, which is what long sums lose; two of a float16.
double gs_relative_error(gs_dtype dtype);
// Runs the unoptimised model several times with rounding-sized errors added to its tensors, and completes the slack of
// each of `expected`, its outputs without them.
void gs_measure_slack(gs_arena *arena, const gs_bench *bench, const gs_test *test, const gs_tensors *expected,
                      gs_slack *slack);
// The test with functions, taken branches and short loops opened up, as far as it then still gives `expected`.
const gs_test *gs_record_flat(gs_arena *arena, const gs_bench *bench, const gs_test *test, const gs_tensors *expected,
                              gs_recording *recording);
