// What a target's pass makes of a model, where the target hands back its optimised graph.
#pragma once

#include "worker/worker.h"

typedef enum gs_making {
  GS_MADE,
  GS_NOT_FIRED, // or the model did not compile
  GS_NO_GRAPH,  // it fired, but the target gave no graph that can be read
} gs_making;

// Compiles the test with every other pass switched off, or with all on if the pass does not fire alone.
gs_making gs_made_by_pass(gs_arena *arena, gs_worker *worker, const gs_target *target, const gs_test *test,
                          const char *pass, gs_model **made);
