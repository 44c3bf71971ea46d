// Bounds on symbolic dimensions, and equalities between them, found by asking the solver.
#include "verify/graph/symbols.h"

// A dimension that may be this large counts as having no upper bound of its own.
#define LARGE_DIM (INT64_C(1) << 20)
enum {
  MOST_PAIRS = 20000, // of a symbol and a condition
  MOST_SPENT_BUDGETS = 2,
};

gs_answer gs_can_hold(const gs_analysis *analysis, const gs_conditions *conditions, gs_term extra, int64_t **witness) {
  gs_arena *arena = gs_arena_new(analysis->path->arena);
  gs_conditions goals = {0};
  GS_EACH (condition, *conditions)
    GS_PUSH(arena, &goals, *condition);
  GS_PUSH(arena, &goals, extra);
  gs_path bare = *analysis->path;
  bare.constraints.count = 0;
  bool tired = *analysis->spent_budgets >= MOST_SPENT_BUDGETS;
  gs_question question = {goals.items, goals.count, .smallest = true, .search_only = tired};
  gs_answer answer = gs_solve(analysis->solver, &bare, &question, witness);
  *analysis->spent_budgets += answer == GS_UNKNOWN_ANSWER;
  gs_arena_free(arena);
  return answer;
}

bool gs_follows(const gs_analysis *analysis, const gs_conditions *conditions, gs_term claim) {
  return gs_can_hold(analysis, conditions, gs_not(&analysis->path->terms, claim), NULL) == GS_UNSAT;
}

bool gs_is_tractable(const gs_analysis *analysis) {
  return analysis->symbols.count * analysis->conditions.count <= MOST_PAIRS;
}

const gs_var *gs_own_var(const gs_analysis *analysis, size_t symbol) {
  const gs_symbol *about = &analysis->symbols.items[symbol];
  return about->equals == symbol && about->term.node ? about->term.node->var : NULL;
}

size_t gs_symbols_in(const gs_analysis *analysis, gs_term term, size_t *found, size_t limit) {
  gs_arena *arena = gs_arena_new(analysis->path->arena);
  bool *seen = GS_ARRAY(arena, bool, analysis->path->terms.vars.count);
  gs_mark_vars(term, seen);
  size_t count = 0;
  for (size_t i = 0; i < analysis->symbols.count; i++) {
    const gs_var *var = gs_own_var(analysis, i);
    if (var && seen[var->index] && count++ < limit)
      found[count - 1] = i;
  }
  gs_arena_free(arena);
  return count;
}

gs_conditions gs_conditions_on(const gs_analysis *analysis, size_t symbol) {
  gs_conditions own = {0};
  GS_EACH (condition, analysis->conditions) {
    size_t found;
    if (gs_symbols_in(analysis, *condition, &found, 1) == 1 && found == symbol)
      GS_PUSH(analysis->path->arena, &own, *condition);
  }
  return own;
}

// The greatest number from `proved` to `limit` that the term is proved to reach.
static int64_t lower_bound(const gs_analysis *analysis, const gs_conditions *conditions, gs_term term, int64_t proved,
                           int64_t limit) {
  // The first step is the shortest, since most terms have no better bound.
  for (int64_t guess = proved + 1; proved < limit; guess = proved + (limit - proved + 1) / 2) {
    if (gs_follows(analysis, conditions, gs_le(&analysis->path->terms, gs_const(guess), term)))
      proved = guess;
    else
      limit = guess - 1;
  }
  return proved;
}

static bool narrow_bounds(const gs_analysis *analysis, const gs_conditions *conditions, gs_symbol *symbol) {
  gs_terms *terms = &analysis->path->terms;
  gs_interval before = symbol->needed, *needed = &symbol->needed;
  needed->low = lower_bound(analysis, conditions, symbol->term, before.low, before.high);
  int64_t ceiling = before.high < LARGE_DIM ? before.high : LARGE_DIM;
  int64_t high = -lower_bound(analysis, conditions, gs_sub(terms, gs_const(0), symbol->term), -ceiling, -needed->low);
  if (high < ceiling)
    needed->high = high;
  return needed->low != before.low || needed->high != before.high;
}

// The later symbol takes on the earlier one's name, and the earlier one the bounds of both.
static void merge_symbols(gs_analysis *analysis, size_t earlier, size_t later) {
  gs_symbol *symbols = analysis->symbols.items;
  earlier = symbols[earlier].equals;
  gs_interval *kept = &symbols[earlier].needed, dropped = symbols[later].needed;
  *kept = (gs_interval){kept->low > dropped.low ? kept->low : dropped.low,
                        kept->high < dropped.high ? kept->high : dropped.high};
  GS_EACH (symbol, analysis->symbols)
    if (symbol->equals == later)
      symbol->equals = earlier;
}

static bool merge_equal_symbols(gs_analysis *analysis) {
  bool merged = false;
  GS_EACH (condition, analysis->conditions) {
    size_t pair[2];
    if (gs_symbols_in(analysis, *condition, pair, 2) != 2)
      continue;
    gs_term equal =
        gs_eq(&analysis->path->terms, analysis->symbols.items[pair[0]].term, analysis->symbols.items[pair[1]].term);
    if (gs_follows(analysis, &(gs_conditions){condition, 1}, equal)) {
      merge_symbols(analysis, pair[0], pair[1]);
      merged = true;
    }
  }
  return merged;
}

bool gs_narrow_symbols(gs_analysis *analysis) {
  if (!gs_is_tractable(analysis))
    return false;
  bool changed = false;
  // Conditions on one symbol are cheap, and what they give often makes the others fold away in the next execution.
  for (size_t i = 0; i < analysis->symbols.count; i++) {
    gs_conditions own = gs_own_var(analysis, i) ? gs_conditions_on(analysis, i) : (gs_conditions){0};
    changed |= own.count && narrow_bounds(analysis, &own, &analysis->symbols.items[i]);
  }
  if (changed || merge_equal_symbols(analysis))
    return true;
  for (size_t i = 0; i < analysis->symbols.count && analysis->conditions.count; i++)
    changed |= gs_own_var(analysis, i) && narrow_bounds(analysis, &analysis->conditions, &analysis->symbols.items[i]);
  return changed;
}
