// A question, cut into problems that share no variable.
//
// A problem stands alone: it refers to no term, so two questions of the same structure give the same problem, and one
// answer serves both.
#pragma once

#include "smt/solver.h"

// A boolean term, or its negation. The solver builds no terms, since those would simplify under bounds that the
// question may leave out.
typedef struct gs_literal {
  gs_term term;
  bool holds;
  const gs_constraint *origin; // NULL for a goal
} gs_literal;

typedef GS_VEC(gs_literal) gs_literals;
typedef GS_VEC(gs_literals) gs_components;
typedef GS_VEC(uint32_t) gs_indices;

// Appends the literal, split at each conjunction. What is plainly true is left out.
void gs_add_conjuncts(gs_arena *arena, gs_literals *literals, gs_literal literal);
// Appends the literal, split at each disjunction.
void gs_add_disjuncts(gs_arena *arena, gs_literals *literals, gs_literal literal);
// The constraints that the question counts, then its goals. A NULL question has no goals.
gs_literals gs_question_literals(gs_arena *arena, const gs_path *path, const gs_question *question);
// Groups the literals that are tied by variables. The group of the last literal comes first.
gs_components gs_split_literals(gs_arena *arena, const gs_terms *terms, const gs_literals *literals);

// A term node whose arguments are earlier cells. A constant is a GS_TERM_SUM without arguments.
typedef struct gs_cell {
  gs_term_kind kind;
  uint32_t count;
  const uint32_t *args;
  const int64_t *coefficients;
  int64_t constant;
  const gs_var *var;
  gs_interval range; // of a variable
} gs_cell;

typedef struct gs_demand {
  uint32_t cell;
  bool holds;
} gs_demand;

typedef struct gs_problem {
  GS_VEC(gs_cell) cells;
  GS_VEC(gs_demand) demands;
  gs_indices vars; // the cells that are variables
} gs_problem;

// The values that a witness may give the variable.
gs_interval gs_var_range(const gs_terms *terms, const gs_var *var);
// `places` has a zero for each node of `terms`, and is left so.
gs_problem gs_compile_problem(gs_arena *arena, const gs_terms *terms, const gs_literals *literals, uint32_t *places);
// Whether the variable counts in the size of a witness: dtypes and strings do not.
bool gs_has_magnitude(const gs_var *var);
// A copy that also demands that the magnitudes add up to `limit` at most.
gs_problem gs_limit_problem(gs_arena *arena, const gs_problem *problem, int64_t limit);
// Equal for problems of equal structure, whatever their variables are called.
const char *gs_problem_key(gs_arena *arena, const gs_problem *problem);
// `values` has an entry for each cell, with those of the variables set. Fills in the others, and says whether the
// demands are met: GS_UNKNOWN_ANSWER if arithmetic overflows.
gs_answer gs_check_values(const gs_problem *problem, int64_t *values);
