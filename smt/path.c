#include "smt/path.h"

#include "smt/term_store.h"

typedef struct choice {
  size_t count, first, tried;
} choice;

struct gs_trail {
  gs_arena *arena;
  gs_random *random;
  GS_VEC(choice) choices;
  size_t at; // how many the current path has made
};

gs_trail *gs_trail_new(gs_arena *arena, gs_random *random) {
  return gs_duplicate(arena, &(gs_trail){arena, random}, 1, sizeof(gs_trail));
}

bool gs_trail_next(gs_trail *trail) {
  for (trail->choices.count = trail->at; trail->choices.count; trail->choices.count--) {
    choice *last = &trail->choices.items[trail->choices.count - 1];
    if (++last->tried < last->count)
      break;
  }
  trail->at = 0;
  return trail->choices.count > 0;
}

size_t gs_choose(gs_path *path, size_t count) {
  gs_trail *trail = path->trail;
  if (count <= 1)
    return 0;
  if (trail->at == trail->choices.count)
    GS_PUSH(trail->arena, &trail->choices,
            (choice){count, trail->random ? gs_random_below(trail->random, count) : 0, 0});
  const choice *made = &trail->choices.items[trail->at++];
  return (made->first + made->tried) % count;
}

gs_path *gs_path_new(gs_arena *arena, gs_trail *trail) {
  gs_path path = {arena,           {.arena = arena}, trail, .assuming = true, .narrowing = true, .explaining = true,
                  .guard = GS_TRUE};
  if (trail)
    trail->at = 0;
  return gs_duplicate(arena, &path, 1, sizeof path);
}

static void narrow_to(gs_var *var, int64_t low, int64_t high) {
  low = low > var->current.low ? low : var->current.low;
  high = high < var->current.high ? high : var->current.high;
  if (low <= high)
    var->current = (gs_interval){low, high};
}

// Tightens a variable's interval, if the condition is a bound on one variable.
static void narrow(gs_term condition) {
  bool negated = gs_is_kind(condition, GS_TERM_NOT);
  const gs_term_node *node = negated ? condition.node->args[0].node : condition.node;
  if (!node || node->kind < GS_TERM_ZERO || node->kind > GS_TERM_MEMBER)
    return;
  gs_linear sum = gs_linear_of(&node->args[0]);
  gs_var *var = sum.count == 1 ? sum.args[0].node->var : NULL;
  if (!var || sum.constant == INT64_MIN || (sum.coefficients[0] != 1 && sum.coefficients[0] != -1))
    return;
  int64_t edge = sum.coefficients[0] == 1 ? -sum.constant : sum.constant;
  if (negated && node->kind == GS_TERM_ZERO && edge != INT64_MAX)
    narrow_to(var, edge == var->current.low ? edge + 1 : INT64_MIN, edge == var->current.high ? edge - 1 : INT64_MAX);
  if (negated)
    return;
  if (node->kind == GS_TERM_ZERO)
    narrow_to(var, edge, edge);
  else if (node->kind == GS_TERM_AT_MOST)
    narrow_to(var, sum.coefficients[0] == 1 ? INT64_MIN : edge, sum.coefficients[0] == 1 ? edge : INT64_MAX);
  else if (node->args[0].node->var && node->constant)
    narrow_to(var, __builtin_ctzll((uint64_t)node->constant), 63 - __builtin_clzll((uint64_t)node->constant));
}

static void record(gs_path *path, gs_constraint constraint) {
  if (gs_is(constraint.term, 1) || path->dead)
    return;
  if (gs_is_kind(constraint.term, GS_TERM_AND)) {
    for (size_t i = 0; i < 2; i++) {
      gs_constraint part = constraint;
      part.term = constraint.term.node->args[i];
      record(path, part);
    }
    return;
  }
  if (gs_is(constraint.term, 0)) {
    constraint.reason = constraint.reason ? constraint.reason : "a condition is false";
    path->dead = constraint.assumed;
    path->rejected |= !constraint.assumed && constraint.kind != GS_NEED_INVARIANT;
  }
  GS_PUSH(path->arena, &path->constraints, constraint);
  if (constraint.assumed && (path->narrowing || constraint.kind == GS_NEED_CHOICE))
    narrow(constraint.term);
}

bool gs_constrain(gs_path *path, gs_constraint constraint) {
  if (gs_is(constraint.term, 1))
    return !path->dead;
  bool always = constraint.kind == GS_NEED_CHOICE || constraint.kind == GS_NEED_DATA;
  bool never = constraint.kind == GS_NEED_INVARIANT || (constraint.kind == GS_NEED_SAFETY && path->claiming);
  constraint.assumed = always || (path->assuming && !never);
  if (constraint.kind != GS_NEED_CHOICE)
    constraint.term = gs_implies(&path->terms, path->guard, constraint.term);
  record(path, constraint);
  return !path->dead && !gs_is(constraint.term, 0);
}

static bool assume_choice(gs_path *path, gs_term term) {
  return gs_constrain(path, (gs_constraint){term, GS_NEED_CHOICE, .reason = term.node ? NULL : "no value is possible"});
}

// Whether intervals alone show that an assumed constraint, or `extra`, fails within the ranges.
static bool contradicts(const gs_path *path, const gs_interval *ranges, gs_term extra) {
  GS_EACH (constraint, path->constraints)
    if (constraint->assumed && !gs_estimate(constraint->term, ranges).high)
      return true;
  return !gs_estimate(extra, ranges).high;
}

static gs_interval *current_ranges(gs_path *path) {
  gs_interval *ranges = GS_ARRAY(path->arena, gs_interval, path->terms.vars.count);
  for (size_t i = 0; i < path->terms.vars.count; i++)
    ranges[i] = path->terms.vars.items[i]->current;
  return ranges;
}

// Chooses a value for a term, among those near zero that nothing plainly contradicts.
static bool pin_by_cases(gs_path *path, gs_term term, int64_t *value) {
  const gs_var *var = term.node->var;
  gs_interval *ranges = current_ranges(path), bounds = gs_estimate(term, ranges), window = bounds;
  if (bounds.low < -GS_MAX_DIM || bounds.high > GS_MAX_DIM || bounds.high - bounds.low > 2 * GS_MAX_CHOICE) {
    window.low = bounds.low > -GS_MAX_CHOICE ? bounds.low : -GS_MAX_CHOICE;
    window.high = window.low > GS_MAX_CHOICE ? window.low : bounds.high < GS_MAX_CHOICE ? bounds.high : GS_MAX_CHOICE;
  }
  if (window.high < bounds.high) {
    if (var)
      ranges[var->index] = (gs_interval){window.high + 1, bounds.high};
    path->clipped |= !var || !contradicts(path, ranges, GS_TRUE);
  }
  if (window.low > bounds.low) {
    if (var)
      ranges[var->index] = (gs_interval){bounds.low, window.low - 1};
    path->clipped |= !var || !contradicts(path, ranges, GS_TRUE);
  }
  int64_t options[2 * GS_MAX_CHOICE + 1];
  size_t count = 0;
  for (int64_t step = 0; window.low <= window.high && step <= window.high - window.low; step++) {
    options[count] = window.low + step;
    if (var)
      ranges[var->index] = (gs_interval){options[count], options[count]};
    count += !var || !contradicts(path, ranges, GS_TRUE);
  }
  if (!count)
    return assume_choice(path, GS_FALSE);
  *value = options[gs_choose(path, count)];
  return assume_choice(path, gs_eq(&path->terms, term, gs_const(*value)));
}

// 1 or 0 if the path assumes just this condition, or its negation; else -1.
static int64_t assumed_truth(gs_path *path, gs_term condition) {
  gs_term negation = gs_not(&path->terms, condition);
  GS_EACH (constraint, path->constraints)
    if (constraint->assumed && (gs_same_term(constraint->term, condition) || gs_same_term(constraint->term, negation)))
      return gs_same_term(constraint->term, condition);
  return -1;
}

// A variable of the term that is an attribute or has few values: fixing it is cheaper than trying the term's values.
static const gs_var *small_variable(gs_path *path, gs_term term) {
  bool *seen = GS_ARRAY(path->arena, bool, path->terms.vars.count);
  gs_mark_vars(term, seen);
  GS_EACH (var, path->terms.vars) {
    gs_interval range = (*var)->current;
    bool few = range.low >= -GS_MAX_DIM && range.high <= GS_MAX_DIM && range.high - range.low <= 2 * GS_MAX_CHOICE;
    if (seen[(*var)->index] && range.low < range.high && (few || (*var)->kind == GS_VAR_INT))
      return *var;
  }
  return NULL;
}

bool gs_pin(gs_path *path, gs_term term, int64_t *value) {
  term = gs_substitute(&path->terms, term, NULL);
  *value = term.value;
  if (!term.node)
    return true;
  if (term.node->kind >= GS_TERM_ZERO && (*value = assumed_truth(path, term)) >= 0)
    return true;
  if (!path->trail || path->dead || term.node->has_data)
    return false;
  if (term.node->kind >= GS_TERM_ZERO) {
    *value = (int64_t)gs_choose(path, 2);
    return assume_choice(path, *value ? term : gs_not(&path->terms, term));
  }
  const gs_var *var = term.node->var ? NULL : small_variable(path, term);
  if (var)
    return pin_by_cases(path, var->term, value) && gs_pin(path, term, value);
  return pin_by_cases(path, term, value);
}

void gs_add_doubt(gs_path *path, gs_doubt doubt) {
  size_t count = path->doubts.count;
  const gs_doubt *doubts = path->doubts.items;
  if (!count || doubts[count - 1].node != doubt.node || !gs_same(doubts[count - 1].reason, doubt.reason))
    GS_PUSH(path->arena, &path->doubts, doubt);
}

const char *gs_explain(const gs_path *path, const gs_constraint *constraint) {
  if (!constraint->term.node)
    return constraint->reason ? constraint->reason : "a condition is false";
  const char *why = constraint->reason ? constraint->reason : constraint->clause ? constraint->clause->message : NULL;
  const char *condition = gs_term_text(&path->terms, constraint->term);
  return why ? gs_format(path->arena, "needs %s (%s)", condition, why) : gs_format(path->arena, "needs %s", condition);
}
