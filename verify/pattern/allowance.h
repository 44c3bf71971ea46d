// Counts work against a verifier's allowance, so that a search of many proofs ends at the same step on every machine.
#pragma once

#include "verify/explore.h"
#include "verify/value/equiv.h"

#define GS_ALLOWANCE_SPENT "the budget is spent"

// Each returns whether any is left, which it always is without an allowance.
bool gs_spend(const gs_verifier *verifier, uint64_t work);
bool gs_spend_on_path(const gs_explorer *explorer);
// gs_solve, charged.
gs_answer gs_solve_within(const gs_verifier *verifier, gs_path *path, const gs_question *question, int64_t **witness);
// gs_prove_equivalent, charged, and with no more effort than is left.
gs_equivalence gs_prove_within(gs_arena *arena, const gs_verifier *verifier, const gs_model *before,
                               const gs_model *after, gs_equiv_options options);
