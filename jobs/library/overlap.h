// Whether one pattern makes another needless.
#pragma once

#include "verify/verify.h"

// True when the two have one body, up to names and the order of nodes, and it is proved that every instance of
// `special` at the opsets, within the verifier's bounds, is an instance of `general` with its `when`s true. False
// proves nothing.
bool gs_pattern_covers(gs_arena *scratch, const gs_verifier *verifier, const gs_pattern *general,
                       const gs_pattern *special, const gs_ints *opsets);
