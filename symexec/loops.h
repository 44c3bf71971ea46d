// The fixed point of a loop's body, at a cost that does not multiply with the depth of nesting. Private to this folder.
#pragma once

#include "symexec/eval.h"

// What the loops of one nest share. It lasts while the outermost one is executed.
typedef struct gs_loops {
  uint64_t runs;  // of bodies
  gs_map settled; // for each body, how far its state last had to be widened; kept once the nest is costly
  uint64_t notes; // changes to that
} gs_loops;

// The language's `iterate` and `may_unroll`.
gs_val gs_iterate(GS_BUILTIN_PARAMETERS);
gs_val gs_may_unroll(GS_BUILTIN_PARAMETERS);
