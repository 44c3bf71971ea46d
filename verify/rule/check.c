// Proves that a rule is sound in itself. Its `require`s are assumed; what keeps its arithmetic and indices safe, and
// its `ensure`s, are claims.
#include "verify/rule/prover.h"

enum { MAX_CASES = 32, MAX_SPLITS = 20000 };

static void refute_claims(gs_prover *prover, gs_fault_kind kind, const gs_exec *exec, const gs_call *call,
                          gs_term goal) {
  const int64_t *witness = gs_seek_fault(prover, kind, exec, call, goal);
  if (!witness)
    return;
  struct gs_finding *finding = &prover->findings[kind];
  GS_EACH (claim, exec->path->constraints) {
    int64_t holds = 1;
    if (claim->assumed || !gs_evaluate(claim->term, witness, &holds) || holds ||
        (claim->kind == GS_NEED_INVARIANT) != (kind == GS_FAULT_INVARIANT))
      continue;
    finding->message = gs_strdup(prover->arena, gs_explain(exec->path, claim));
    if (claim->clause)
      finding->span = claim->clause->span;
    if (kind == GS_FAULT_INVARIANT && claim->clause)
      finding->message = gs_format(prover->arena, "%s does not hold", gs_expr_text(prover->arena, claim->clause->expr));
    return;
  }
  finding->message = "its arithmetic leaves 64 bits";
}

// An attribute or an element in the term that has few values left, such as an axis; NULL if there is none.
static const gs_var *small_variable(const gs_path *path, gs_term term) {
  bool *seen = GS_ARRAY(path->arena, bool, path->terms.vars.count);
  gs_mark_vars(term, seen);
  GS_EACH (var, path->terms.vars)
    if (seen[(*var)->index] && (*var)->kind == GS_VAR_INT && (*var)->current.high - (*var)->current.low < MAX_CASES)
      return *var;
  return NULL;
}

// The same goal, with a case for each value of each small variable. Products of dimensions that a symbolic axis picks
// are beyond the solver, but cancel by themselves once the axis is a number.
static gs_term by_cases(gs_prover *prover, gs_path *path, gs_term goal, size_t *allowed) {
  const gs_var *var = gs_is_const(goal) || !*allowed ? NULL : small_variable(path, goal);
  if (!var)
    return goal;
  gs_terms *terms = &path->terms;
  gs_term *replacements = gs_own_terms(path), any = GS_FALSE;
  for (int64_t value = var->current.low; value <= var->current.high; value++) {
    prover->work++;
    *allowed -= *allowed > 0;
    replacements[var->index] = gs_const(value);
    gs_term rest = by_cases(prover, path, gs_substitute(terms, goal, replacements), allowed);
    any = gs_or(terms, any, gs_and(terms, gs_eq(terms, var->term, gs_const(value)), rest));
  }
  return any;
}

static gs_term broken_invariants(gs_prover *prover, gs_path *path) {
  gs_term goal = gs_not(&path->terms, gs_recorded(path, 0, true));
  if (!small_variable(path, goal))
    return goal;
  GS_EACH (constraint, path->constraints) // these rule most cases out
    if (constraint->assumed && small_variable(path, constraint->term))
      goal = gs_and(&path->terms, constraint->term, goal);
  return by_cases(prover, path, goal, &(size_t){MAX_SPLITS});
}

static void examine(gs_prover *prover, gs_exec *exec, gs_call *call) {
  gs_path *path = exec->path;
  gs_terms *terms = &path->terms;
  path->claiming = true;
  exec->invariants = true;
  bool ran = gs_apply_rule(exec, prover->subject.rule, call);
  if (!gs_note_path(prover, exec, call))
    return;
  gs_term safe = gs_recorded(path, 0, false);
  refute_claims(prover, GS_FAULT_UNSAFE, exec, call, gs_not(terms, safe));
  if (!ran)
    return;
  gs_term broken = broken_invariants(prover, path);
  bool safety_is_proved = !prover->findings[GS_FAULT_UNSAFE].level;
  refute_claims(prover, GS_FAULT_INVARIANT, exec, call, safety_is_proved ? broken : gs_and(terms, safe, broken));
  gs_note_accepted(prover, path, safe);
}

static void check_overlap(gs_prover *prover, const gs_subject *subject) {
  const gs_rule *next = gs_find_rule(subject->book, GS_RULE_SHAPES, subject->op, subject->last + 1);
  if (subject->rule->until <= subject->last || !next || next == subject->rule)
    return;
  prover->findings[GS_FAULT_AMBIGUOUS].span = next->span;
  prover->findings[GS_FAULT_AMBIGUOUS].message =
      gs_format(prover->arena, "this rule starts at version %lld, but the one before it holds until %lld",
                (long long)subject->last + 1, (long long)subject->rule->until);
}

gs_rule_proof gs_check_rule(gs_arena *arena, const gs_subject *subject, gs_rule_budget budget) {
  gs_prover prover = gs_prover_start(arena, subject, NULL, budget);
  check_overlap(&prover, subject);
  do
    gs_walk_level(&prover, &prover.subject, examine);
  while (gs_next_level(&prover));
  GS_EACH (parameter, prover.space.parameters)
    if (parameter->most > 1 && !prover.satisfied && !prover.undecided)
      prover.undecided =
          gs_format(arena, "it accepts no node with up to %d tensors in its variadic input", GS_MAX_REPEAT);
  bool explained = prover.stuck || prover.undecided || prover.findings[GS_FAULT_ERROR].message;
  if (!prover.satisfied && !explained) {
    prover.findings[GS_FAULT_UNSATISFIABLE].span = subject->rule->span;
    prover.findings[GS_FAULT_UNSATISFIABLE].message =
        gs_format(arena, "it accepts no node whose ranks are at most %zu", budget.max_rank);
  }
  return gs_prover_finish(&prover);
}
