// Looks for an optimiser's bug by proof: whether the graph that it made equals the one that it was given.
#pragma once

#include "triage/triage.h"
#include "verify/verify.h"

typedef struct gs_proof_trial {
  gs_verdict verdict; // undecided too when the target hands back no graph
  const char *reason; // never NULL
  gs_strings passes;  // those that made the graph; of the ones that are costly to detect, those that the grafts name
  // When inputs part the two graphs: the test on those, and what the compiler makes of it, for gs_confirm. Else NULL.
  const gs_test *test;
  gs_trial trial;
} gs_proof_trial;

// `effort` is that of gs_equiv_options. It counts steps, so the result does not depend on the machine.
gs_proof_trial gs_try_proof(gs_arena *arena, const gs_bench *bench, const gs_test *test, unsigned effort);
