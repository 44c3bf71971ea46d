// Where a pattern fits a seed, or why it cannot. Unlike the generator, this draws nothing: it tries every case.
#pragma once

#include "synth/seed.h"
#include "verify/verify.h"

typedef struct gs_placement {
  gs_strategy strategy;
  const char *lead;         // the pattern's input that is bound to the host
  gs_value host, replaced;  // the seed's tensors
  const gs_node *reader;    // the first that reads the result in place of `replaced`
  bool changes_type;        // and the nodes from there on were proved again
  gs_values instance;       // the pattern's inputs, then its first output, in one instance that fits
  gs_strings before, after; // the adapters' operators
  gs_sizes pinned;          // the seed's symbolic dimensions that this instance fixes; it holds for all other sizes
} gs_placement;

typedef struct gs_graft_proof {
  gs_verdict verdict;
  GS_VEC(gs_placement) placements; // at most one for each host
  bool complete;                   // no further host takes the pattern as it is
} gs_graft_proof;

typedef struct gs_graft_question {
  const gs_survey *seed; // which gs_infer has proved
  const gs_pattern *pattern;
  bool adapters; // where there is no other way
  size_t limit;  // of placements
} gs_graft_question;

// Decides types and shapes, at the seed's opset. Why the pattern does not fit goes to `diags`.
gs_graft_proof gs_prove_graft(gs_arena *arena, const gs_verifier *verifier, const gs_graft_question *question,
                              gs_diags *diags);
