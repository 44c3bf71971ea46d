#include "verify/value/equiv.h"

gs_equivalence gs_prove_equivalent(gs_arena *arena, const gs_verifier *verifier, const gs_model *before,
                                   const gs_model *after, const gs_equiv_options *options) {
  (void)verifier;
  (void)options;
  size_t first = before->graph.outputs.count, second = after->graph.outputs.count;
  if (first == second)
    return (gs_equivalence){GS_UNDECIDED, "the operators have no element formulas"};
  const char *text = gs_format(arena, "there are %zu outputs before and %zu after", first, second);
  return (gs_equivalence){GS_REFUTED, text, .difference = {GS_DIFFERENT_OUTPUTS, .text = text}};
}
