// The calls among local functions.
#pragma once

#include "ir/graph.h"

// Checks that no function is defined twice or calls itself, and that the graphs stay within the limits on nesting and
// nodes once every call is expanded. `other` may be NULL.
bool gs_check_calls(gs_arena *scratch, const gs_functions *functions, const gs_graph *graph, const gs_graph *other,
                    gs_diags *diags);
