// From a grafted draft to a test.
#pragma once

#include "synth/seed.h"

// Draws the values, encloses the grafts that ask for it, and proves the model as it will be written. False if that
// fails.
bool gs_finish_test(const gs_workshop *shop, const gs_seed *seed, const gs_draft *draft, gs_test *test);

// Its parts.

// What is known of a graph input.
typedef struct gs_fed {
  const char *name;
  const gs_fact *fact;
} gs_fed;

typedef struct gs_test_proof {
  GS_VEC(gs_fed) fed;
  gs_survey survey; // at the sizes of those inputs
} gs_test_proof;

// Gives the model its IR version, and sets `survey`. Its outputs must have no types.
bool gs_prove_whole(const gs_workshop *shop, gs_model *model, gs_test_proof *proof, gs_diags *why);
// Moves each graft that asks for it, with the seed's node that reads its result, into an If, a Loop or a function. The
// test's model must have a node for each step of the draft, and the test a graft for each of the draft's.
void gs_enclose_grafts(gs_arena *arena, const gs_draft *draft, gs_test *test);
// Gives the model's inputs back those of the seed's symbolic dimensions for which it is valid at every size that the
// seed allows. Its outputs and value_infos must have no types. False, with nothing changed, if there is none.
bool gs_restore_symbols(const gs_workshop *shop, const gs_seed *seed, gs_model *model, gs_survey *survey);
// Whether the term follows from the path's first `assumed` constraints, after which it has only recorded any. Without
// `thorough`, what would need Z3 counts as not following.
bool gs_is_implied(gs_solver *solver, gs_path *path, size_t assumed, gs_term term, bool thorough);
