// Computes one node's outputs from its formulas. Private to this folder.
#pragma once

#include "symexec/elements/elements.h"

struct gs_evaluator {
  gs_arena *arena, *scratch;
  const gs_rulebook *rules;
  const gs_model *model;
  gs_evaluator_options options;
  gs_map plans; // by a text that says all that a plan depends on
};

// An array whose elements are not known, with the type of `like` unless that is NULL.
gs_array *gs_unknown_array(gs_arena *arena, const gs_array *like, const gs_node *origin, const char *reason);
// Sets every output. `identity` is a text that differs between nodes, and between their attributes in a function.
void gs_compute_node(gs_evaluator *evaluator, gs_arena *arena, const gs_opsets *opsets, const gs_node *node,
                     const char *identity, const gs_array *const *inputs, const gs_array **outputs);
