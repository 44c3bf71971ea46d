// What makes two cuts the same: their operators, their wiring, and which inputs are constants. Names, the order of
// nodes, types, attributes and optional inputs are left out, since one pattern generalises over those.
#pragma once

#include "jobs/mine/cut.h"

typedef struct gs_wiring gs_wiring;

// It shares nothing with the cut.
const gs_wiring *gs_wiring_of(gs_arena *arena, const gs_cut *cut);
// Whether the cut is isomorphic to the wiring. A hash that does not depend on the order of nodes rules out most; the
// rest are matched node by node.
bool gs_cut_has_wiring(gs_arena *scratch, const gs_cut *cut, const gs_wiring *wiring);
// Removes from the cut every occurrence of the wiring that shares no node with an earlier one. Returns how many.
size_t gs_remove_occurrences(gs_arena *scratch, gs_cut *cut, const gs_wiring *wiring);
// For each node of the specimen, a hash of what leads to it over the last few nodes.
uint64_t *gs_neighbourhoods(gs_arena *arena, const gs_specimen *specimen);
