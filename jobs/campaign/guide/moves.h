// The space that a guided campaign searches: the next decision of a recipe, and the weight of each choice.
#pragma once

#include "jobs/campaign/guide/effort.h"

// As `moves` of a gs_search_space.
bool gs_list_moves(const gs_menu *menu, const gs_effort *effort, gs_arena *arena, const gs_state *state, gs_fork *fork);
