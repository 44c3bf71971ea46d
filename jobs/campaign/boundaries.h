// Tests of single operators at the edges of their rules, for `run --operator` (docs/reference/sanitizers.md).
#pragma once

#include "synth/generator.h"

// Does not change once made, so threads can share it.
typedef struct gs_boundaries gs_boundaries;

// Of the options, it reads neither patterns nor corpus. NULL, with a diagnostic, when an operator has no rule or no
// valid case on the target.
gs_boundaries *gs_boundaries_new(gs_arena *arena, const gs_generator_options *options, const gs_strings *operators,
                                 gs_diags *diags);
// A proved model of one node, with inputs. It depends on the options and the index alone.
bool gs_boundary_test(gs_arena *arena, const gs_boundaries *boundaries, uint64_t index, gs_test *test);
// Their names, one a line; "" for NULL.
const char *gs_boundary_operators(const gs_boundaries *boundaries);
