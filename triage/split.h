// A slow compiler gets many grafts in one test. One that fails is cut down to the failing part before it is blamed.
#pragma once

#include "triage/triage.h"

bool gs_packs_grafts(const gs_target *target);
// Replaces both with a part of the test that fails in the same way, or is refused with the same words.
void gs_split(gs_arena *arena, const gs_bench *bench, gs_test *test, gs_trial *trial);
// The first step of that alone: the output that differs, and what it is computed from. False if that does not fail.
bool gs_keep_wrong_output(gs_arena *arena, const gs_bench *bench, gs_test *test, gs_trial *trial);
