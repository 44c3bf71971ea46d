// Gives a finished test the habits of a model that a framework has exported (docs/reference/generating.md).
#pragma once

#include "synth/finish.h"

// Applies a few habits, each kept only if the model is then proved. `proof` must hold for the test, and does after.
// With `may_miss`, a habit may change a graft's constants, which makes it a near miss.
void gs_add_habits(const gs_workshop *shop, const gs_draft *draft, bool may_miss, gs_test *test, gs_test_proof *proof);
// A stand-in for a seed without symbols, in which the model's inputs have a batch size and a sequence length.
const gs_seed *gs_with_dynamic_sizes(gs_arena *arena, const gs_seed *seed, const gs_model *model);
