// Takes the paths through a pattern one after another: the loop of every question about all of its instances.
//
//   gs_explorer explorer = gs_explorer_new(arena, verifier, pattern, setup, budget);
//   while (gs_explore(&explorer))
//     ... ask about explorer.path ...
#pragma once

#include "verify/opsets.h"

typedef struct gs_explorer {
  const gs_verifier *verifier;
  const gs_pattern *pattern;
  gs_pattern_setup setup;
  size_t budget;   // the paths that may still be taken
  bool explaining; // set it for whole conflicts and for reasons, which take longer
  bool any_rank;   // set it to leave unknown the shape of each input whose rank varies
  // Of the current path, until the next.
  gs_path *path;
  gs_instance instance;
  // Of all so far.
  bool cut_short; // the budget ran out with paths left
  bool clipped;   // see gs_path
  gs_arena *scratch;
  gs_trail *trail;
} gs_explorer;

// Takes the greatest rank from the verifier. What it holds is freed with `arena`.
gs_explorer gs_explorer_new(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                            gs_pattern_setup setup, size_t budget);
// Executes the next path, which may die. False when there is none, or the budget is spent.
bool gs_explore(gs_explorer *explorer);
// Executes the current path again, this time with the reasons of its constraints.
void gs_explore_again(gs_explorer *explorer);
// Whether the current path has an instance.
gs_answer gs_path_is_possible(const gs_explorer *explorer);
// The condition that the types which the pattern declares are right on the current path.
gs_term gs_declared_types_hold(const gs_explorer *explorer);
// Whether the pattern has a valid instance in any of the classes. Takes the paths that it tries from `*budget`.
gs_answer gs_has_instance(const gs_arena *like, const gs_verifier *verifier, const gs_pattern *pattern,
                          gs_treatment whens, const gs_opset_classes *classes, size_t *budget);
