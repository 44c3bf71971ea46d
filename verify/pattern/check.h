// The steps of gs_check_pattern, for those who check variants of a pattern. Private to this folder.
#pragma once

#include "verify/opsets.h"

typedef struct gs_pattern_trial {
  gs_pattern_proof proof; // without guards
  gs_opset_classes valid; // where the body is
  bool rewrite_is_wrong;  // that, and nothing else, is why it is refuted
} gs_pattern_trial;

// Gives no warning about the clauses, and looks for no guard.
gs_pattern_trial gs_try_pattern(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                                gs_diags *diags);

typedef struct gs_guard {
  const char *condition;
  double share; // a guess at how much of the pattern it keeps, from 0 to 1
} gs_guard;

typedef GS_VEC(gs_guard) gs_guards;

// For a rewrite that is wrong: guards under which it is proved, by falling share.
gs_guards gs_search_guards(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                           const gs_opset_classes *valid);
