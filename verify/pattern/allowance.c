#include "verify/pattern/allowance.h"

// About what each takes, where nothing counts it.
enum { FOR_A_NODE = 60, FOR_A_CONSTRAINT = 12, FOR_A_PAIR = 1500, FOR_ONE_PER_CENT = 140000, FULL_EFFORT = 100 };

bool gs_spend(const gs_verifier *verifier, uint64_t work) {
  uint64_t *left = verifier->allowance;
  if (left)
    *left -= work < *left ? work : *left;
  return !left || *left;
}

bool gs_spend_on_path(const gs_explorer *explorer) {
  return gs_spend(explorer->verifier, FOR_A_NODE * (explorer->pattern->body.nodes.count + 1) +
                                          FOR_A_CONSTRAINT * explorer->path->constraints.count);
}

gs_answer gs_solve_within(const gs_verifier *verifier, gs_path *path, const gs_question *question, int64_t **witness) {
  uint64_t before = gs_solver_counted(verifier->solver).hard_work;
  gs_answer answer = gs_solve(verifier->solver, path, question, witness);
  gs_spend(verifier,
           gs_solver_counted(verifier->solver).hard_work - before + FOR_A_CONSTRAINT * path->constraints.count);
  return answer;
}

gs_equivalence gs_prove_within(gs_arena *arena, const gs_verifier *verifier, const gs_model *before,
                               const gs_model *after, gs_equiv_options options) {
  uint64_t affordable = verifier->allowance ? *verifier->allowance / FOR_ONE_PER_CENT + 1 : FULL_EFFORT;
  if (affordable < (options.effort ? options.effort : FULL_EFFORT))
    options.effort = (unsigned)affordable;
  gs_equivalence result = gs_prove_equivalent(arena, verifier, before, after, &options);
  gs_spend(verifier, FOR_A_PAIR + result.work);
  return result;
}
