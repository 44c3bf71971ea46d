// A shortcut for the commonest declaration, `T[Y...] y`, which claims a dtype and nothing of the shape.
#pragma once

#include "verify/explore.h"

// Whether the pattern's declared types are proved in the opset for inputs of every rank at once. False says nothing:
// they must then be proved rank by rank.
bool gs_declared_types_hold_at_any_rank(const gs_arena *like, const gs_verifier *verifier, const gs_pattern *pattern,
                                        int64_t opset);
