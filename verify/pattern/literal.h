// Makes a pattern of concrete graphs: one that stands for them alone, as a start for generalising.
#pragma once

#include "ir/unit.h"

// One number if all elements are equal and `compact` is set, else a list. NULL for NaN, strings and missing data.
const gs_expr *gs_literal_fill(gs_arena *arena, const gs_tensor *tensor, bool compact);
// A `const` input that is filled with the tensor. Its fill is NULL where gs_literal_fill's is.
gs_value gs_literal_input(gs_arena *arena, const gs_tensor *tensor);
// Turns the Constant nodes that hold a tensor into initializers.
void gs_hoist_constants(gs_arena *arena, gs_graph *graph);
// Wherever the graph declares, makes or reads it.
void gs_rename_tensor(gs_graph *graph, const char *from, const char *to);
// The stem with a number, which no tensor of either graph is called.
const char *gs_unused_name(gs_arena *arena, const gs_graph *body, const gs_graph *rewritten, const char *stem);
// Gives a rewritten graph the outputs of the body, by position, and names that the body's inputs do not have.
void gs_align_rewrite(gs_arena *arena, const gs_graph *body, gs_graph *rewritten);
