// Whether a pattern's `becomes` computes the same values as its body (docs/reference/rewrites.md).
//
// Each small instance is proved for every value of its inputs and of its drawn constants.
#pragma once

#include "verify/pattern/sweep.h"
#include "verify/value/equiv.h"

// One instance, before and after. Its drawn constants are inputs of both models.
typedef struct gs_rewrite_pair {
  gs_model before, after;
  gs_assumptions assumptions; // the ranges of the inputs
  gs_values drawn;            // the inputs as gs_realise gives them, with `const` and ranges to draw from
  const char *variables;      // "T = float, M = 2"; set only in a counterexample or an example
} gs_rewrite_pair;

typedef struct gs_counterexample {
  gs_rewrite_pair pair;
  gs_parting difference;
} gs_counterexample;

typedef struct gs_rewrite_proof {
  gs_verdict verdict;
  const char *reason; // why it is undecided
  const char *bounds; // of a proof, in words
  size_t instances;   // that were proved
  bool over_reals;
  const gs_counterexample *counterexample; // when refuted
  const gs_counterexample *special;        // NULL, or an input on which a NaN or an infinity changes, though proved
} gs_rewrite_proof;

// The types must be proved in `classes`.
gs_rewrite_proof gs_prove_rewrite(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                                  const gs_opset_classes *classes);

// A quick look for a counterexample.
typedef struct gs_glance {
  gs_opset_classes classes;
  size_t runs;   // instances, drawn at random, on which both sides are run
  size_t proofs; // the smallest instances, which the solver gets next
} gs_glance;

// NULL if none turns up, or the rewrite approximates.
const gs_counterexample *gs_find_counterexample(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                                                gs_glance glance);

typedef GS_VEC(gs_rewrite_pair) gs_rewrite_pairs;

// Up to `count` instances in those opsets, drawn at random. They depend on the arguments alone.
gs_rewrite_pairs gs_draw_rewrite_pairs(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                                       const gs_ints *opsets, size_t count);

typedef enum gs_pairing {
  GS_PAIRED,
  GS_NO_VALUES,   // a range holds no value of its input's dtype, so the instance is none
  GS_WRONG_TYPES, // the rewrite is invalid there, or changes a type
  GS_UNREALISED,  // a fill does not suit its tensor
} gs_pairing;

gs_pairing gs_pair_instance(gs_arena *arena, const gs_visit *visit, gs_rewrite_pair *pair);
