// Conditions that the program writes itself, as text.
#pragma once

#include "ir/unit.h"

// Text that does not parse, as one with a name that needs quotes, gives `false`.
const gs_expr *gs_written_expr(gs_arena *arena, const char *text);
// A copy with one more `when`.
gs_pattern *gs_with_when(gs_arena *arena, const gs_pattern *pattern, const char *condition);
