// Writes the counterexamples of wrong rewrites as patterns, so that they are grafted like any other.
#pragma once

#include "verify/verify.h"

// The patterns, followed by one more for each of the user's in whose `becomes` a bounded search finds a fault. That one
// has the same name and passes, and one instance: the counterexample, with its values stored in new inputs.
gs_patterns gs_with_counterexamples(gs_arena *arena, const gs_verifier *verifier, gs_patterns patterns);
