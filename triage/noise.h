// How much of a difference rounding can explain.
#pragma once

#include "triage/compare.h"

// Runs the unoptimised model several times with rounding-sized errors added to its tensors, and returns the slack of
// each of `expected`, its outputs without them.
const gs_slack *gs_measure_slack(gs_arena *arena, const gs_bench *bench, const gs_test *test,
                                 const gs_tensors *expected);
