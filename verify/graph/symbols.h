// What a graph demands of the symbolic dimensions of its inputs: the parts of `infer` that reason about them.
#pragma once

#include "verify/verify.h"

typedef GS_VEC(gs_term) gs_conditions;

typedef struct gs_symbol {
  const char *name;
  gs_interval offered; // what the input allows
  gs_interval needed;  // what the graph is proved to need
  size_t equals;       // the index of an earlier symbol that it is proved to equal, else its own
  gs_term term;        // in the latest execution
} gs_symbol;

// One execution of the graph, in which each symbol ranges over `needed`.
typedef struct gs_analysis {
  gs_solver *solver;
  gs_path *path;
  GS_VEC(gs_symbol) symbols;
  gs_conditions conditions; // its distinct assumed constraints, but for those that depend on data
  unsigned *spent_budgets;  // of the solver. After a few, questions that only tidy the result no longer go to Z3.
} gs_analysis;

// symbols.c
// Whether the conditions and `extra` can hold together, whatever the path assumes. `witness` may be NULL, and is the
// smallest one otherwise.
gs_answer gs_can_hold(const gs_analysis *analysis, const gs_conditions *conditions, gs_term extra, int64_t **witness);
bool gs_follows(const gs_analysis *analysis, const gs_conditions *conditions, gs_term claim);
// Whether there are few enough symbols and conditions to look at each symbol apart.
bool gs_is_tractable(const gs_analysis *analysis);
// The symbol's variable, or NULL if it stands for a constant or for another symbol.
const gs_var *gs_own_var(const gs_analysis *analysis, size_t symbol);
// Puts the indices of the first `limit` symbols in the term into `found`, and returns how many it has in all.
size_t gs_symbols_in(const gs_analysis *analysis, gs_term term, size_t *found, size_t limit);
// The conditions that mention the symbol and no other.
gs_conditions gs_conditions_on(const gs_analysis *analysis, size_t symbol);
// Narrows `needed` and `equals` by what the conditions imply. False if nothing changed.
bool gs_narrow_symbols(gs_analysis *analysis);

// requirements.c
// Sets `example`, and `requires` to conditions that together are equivalent to the graph's being valid.
void gs_find_requirements(gs_arena *arena, const gs_analysis *analysis, gs_inference *inference);

// simplify.c
typedef struct gs_simplifier gs_simplifier;
gs_simplifier *gs_simplifier_new(const gs_analysis *analysis);
// The shortest term found that is proved equal to `dim` wherever the conditions hold. One that stays too long to be of
// use to a reader is replaced by an unknown.
gs_term gs_simplify_dim(gs_simplifier *simplifier, gs_term dim);
