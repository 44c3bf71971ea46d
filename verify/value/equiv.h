// Whether two models compute the same values.
//
// Integers are exact, with wrap-around and truncation. Floats are real numbers, but a narrowing Cast or a rounding is
// never the identity. Inputs pair by name and outputs by position. An input on which the first model is undefined (it
// divides by zero, takes the root of a negative number, or indexes out of range) does not count.
#pragma once

#include "verify/verify.h"

// What may be taken for granted about every element of one input.
typedef struct gs_assumption {
  const char *input;
  double low, high; // both included; -INFINITY and INFINITY for no bound
  bool nonzero;
} gs_assumption;

typedef GS_VEC(gs_assumption) gs_assumptions;

// All zeros is the default. To prove something for every value of a constant, make it an input of both models.
typedef struct gs_equiv_options {
  gs_sizes pinned;            // symbolic dimensions to fix; the others stay symbolic
  gs_assumptions assumptions; // several on one input all hold
  unsigned effort;            // per cent of the usual budget, which counts steps and not time; 0 means 100
  bool numbers_only;          // only look for a difference by running: the verdict is never GS_PROVED
  bool special_values;        // after a proof, look for an input on which a NaN or an infinity changes
} gs_equiv_options;

typedef enum gs_parting_kind {
  GS_SAME,              // none was found
  GS_DIFFERENT_INPUTS,  // the second model needs an input that the first lacks, or takes it with another type
  GS_DIFFERENT_OUTPUTS, // their number
  GS_DIFFERENT_TYPE,    // an output's dtype or shape
  GS_DIFFERENT_VALUE,   // an element of an output
  GS_SECOND_FAILS,      // the second model is invalid or undefined where the first is not
} gs_parting_kind;

// Both models have been evaluated on `inputs`.
typedef struct gs_parting {
  gs_parting_kind kind;
  gs_tensors inputs;          // each with its name; empty where no input is needed to see the difference
  gs_sizes sizes;             // of the symbolic dimensions in `inputs`
  size_t output;              // its position
  gs_ints index;              // of the element that differs
  const char *before, *after; // the two values, or the two types, as text
  const char *text;           // all of it in words: "y[0, 1] is 2 before and -1 after"
} gs_parting;

typedef struct gs_equivalence {
  gs_verdict verdict;
  const char *reason;    // never NULL: what was proved, the difference, or why it is undecided
  gs_strings bounds;     // of a proof, in words: "floats are real numbers", "1 <= seq <= 512"
  bool over_reals;       // the proof treats floats as real numbers
  bool rounding;         // constants that differ by the rounding of a fold were taken as equal
  gs_parting difference; // when refuted
  uint64_t work;         // that it took, whatever the machine: a few million make a second
  gs_parting special;    // with `special_values`: of kind GS_DIFFERENT_VALUE if a NaN or an infinity changes
} gs_equivalence;

// The result lives in `arena`, and depends on the arguments alone. Threads need an arena and a solver each.
gs_equivalence gs_prove_equivalent(gs_arena *arena, const gs_verifier *verifier, const gs_model *before,
                                   const gs_model *after, const gs_equiv_options *options); // options may be NULL
// "x = [[1, -2], [0, 3]]", with the middle of a long tensor left out.
const char *gs_input_text(gs_arena *arena, const gs_tensor *input);
