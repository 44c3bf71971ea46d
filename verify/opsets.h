// Opsets in which a pattern means the same, so that one proof serves them all.
#pragma once

#include "verify/verify.h"

// Both ends included.
typedef struct gs_opset_class {
  int64_t first, last;
  bool lacks_operator; // an operator of the body has a rule only in other opsets
  bool same_rules;     // it differs from the class before only in signatures, so a graph computes the same in both
} gs_opset_class;

typedef GS_VEC(gs_opset_class) gs_opset_classes;

// Covers the verifier's opset, or all from 7 on that its rules and target know. Oldest first.
gs_opset_classes gs_classify_opsets(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern);
// "7-10, 13", for opsets that ascend.
const char *gs_opsets_text(gs_arena *arena, const gs_ints *opsets);
