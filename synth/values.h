// The values of a test's inputs and drawn constants: which range each comes from, and drawing them.
#pragma once

#include "synth/draft.h"

// Adds a slot for a graph input or a `const` one. `declared` is its fact by gs_input_fact, at concrete sizes.
size_t gs_add_input(const gs_workshop *shop, gs_draft *draft, const gs_value *input, const gs_fact *declared,
                    unsigned owner);
// Proves the draft. Where a step is invalid for some values, or riskier than it was, tries up to `tries` other ranges
// for the tensors that feed it, and keeps the best.
bool gs_tune_ranges(const gs_workshop *shop, gs_draft *draft, size_t tries);
// Values for a fed or drawn slot, within its range.
gs_tensor gs_draw_tensor(gs_arena *arena, gs_random *random, const gs_slot *slot);
// Turns the model's `const` inputs into initializers, and returns the values of the others, in order.
gs_tensors gs_draw_inputs(const gs_workshop *shop, const gs_draft *draft, gs_model *model);
