// Config that a target asks for by itself: the ways in which its users call a compiled model.
#pragma once

#include "base/random.h"
#include "symexec/rulebook.h"

// Draws from the target's `usages`, each of which is "key=value". A key gets one value at most.
gs_settings gs_draw_usages(gs_arena *arena, gs_random *random, const gs_support *support);
// Those entries of the config that are usages, as "key=value", sorted.
gs_strings gs_usages_in(gs_arena *arena, const gs_support *support, const gs_settings *config);
