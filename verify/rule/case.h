// Cases: models of one node with concrete types, and what a rule predicts for them.
//
// The node comes last. Nodes before it only pack tensors into the sequences and optionals that it reads.
#pragma once

#include "verify/rule/space.h"
#include "verify/verify.h"

// The case that a witness picks from a symbolic call. Spelled-out inputs become initializers, and outputs have no
// types. NULL if a tensor attribute would be too large, or an element does not suit its dtype.
gs_model *gs_realise_case(gs_arena *arena, const gs_space *space, const gs_exec *exec, const gs_call *call,
                          const int64_t *witness);
gs_node *gs_case_node(const gs_model *model);
// Smaller for a case that is easier to read: few and small numbers, no empty dimension, float, inputs before constants.
uint64_t gs_case_weight(const gs_model *model);

typedef struct gs_prediction {
  gs_verdict verdict;          // proved: the node is valid
  const char *reason;          // if not, why, with the values involved
  const char *cause;           // the same without them, so that it names the condition
  const gs_constraint *broken; // if refuted
  const gs_path *path;
  const gs_fact *const *outputs; // if proved; a dimension that depends on data is no constant
  size_t output_count;
} gs_prediction;

// Applies the subject's rule to the case. `options`, which may be NULL, gives `support`, `ranges` and their like.
gs_prediction gs_predict(gs_arena *arena, const gs_subject *subject, const gs_model *model, const gs_exec *options);
// "float[2, 3], int64[?]", or "invalid: " and the reason.
const char *gs_prediction_text(gs_arena *arena, const gs_prediction *prediction);
// The case as source text, with the predicted types on its outputs if it is valid.
const char *gs_case_text(gs_arena *arena, const gs_model *model, const gs_prediction *prediction);
// The text with `#` for each number, and each bracketed list of numbers.
const char *gs_without_numbers(gs_arena *arena, const char *text);
