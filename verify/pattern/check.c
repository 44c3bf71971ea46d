// The verdict on a pattern. For each class of opsets, one walk over its paths finds a valid instance and proves the
// declared outputs, and another proves the rewrite under the `when`s. Its values come last.
#include "verify/pattern/check.h"

#include "verify/explain.h"
#include "verify/pattern/allowance.h"
#include "verify/pattern/any_rank.h"
#include "verify/pattern/counterexample.h"
#include "verify/pattern/lint.h"

enum { MOST_PATHS = 500000, MOST_EXPLAINED_PATHS = 3000, MOST_SPENT_BUDGETS = 2, MOST_HARD_WORK = 20000000 };

typedef struct checker {
  gs_arena *arena; // of this pattern
  const gs_verifier *verifier;
  const gs_pattern *pattern;
  gs_diags *diags;
  gs_verdict verdict;
  size_t budget;         // of paths
  size_t spent_budgets;  // of the solver: each takes seconds, and the next path is likely as hard
  uint64_t earlier_work; // the solver's `hard_work` before this pattern
  bool clipped, rewrite_is_wrong;
} checker;

// Only the first reason is reported: the others are mostly the same one at other ranks.
static bool becomes_undecided(checker *check) {
  bool first = check->verdict == GS_PROVED;
  check->verdict = gs_worse_verdict(check->verdict, GS_UNDECIDED);
  return first;
}

static void give_up(checker *check, const char *reason) {
  if (becomes_undecided(check))
    gs_warning(check->diags, check->pattern->span, "pattern '%s' is undecided: %s", check->pattern->name, reason);
}

static void solver_gave_up(checker *check) {
  check->spent_budgets++;
  give_up(check, gs_solver_reason(check->verifier->solver));
}

static void report_doubts(checker *check, gs_explorer *explorer) {
  bool at_fault = false;
  GS_EACH (doubt, explorer->path->doubts)
    at_fault |= doubt->is_error;
  if (!becomes_undecided(check) && !at_fault)
    return;
  gs_explore_again(explorer);
  const char *headline =
      gs_format(check->arena, "pattern '%s' is %s", check->pattern->name, at_fault ? "faulty" : "undecided");
  gs_report_doubts(explorer->path, headline, check->pattern->span, check->diags);
  if (at_fault)
    check->verdict = GS_REFUTED;
}

static gs_explorer start_walk(checker *check, gs_pattern_setup setup) {
  return gs_explorer_new(check->arena, check->verifier, check->pattern, setup, check->budget);
}

static void end_walk(checker *check, const gs_explorer *explorer) {
  check->budget = explorer->budget;
  check->clipped |= explorer->clipped;
  if (explorer->cut_short)
    give_up(check, gs_format(check->arena,
                             "it has more than %d combinations of ranks and choices; a lower --max-rank "
                             "has fewer",
                             MOST_PATHS));
}

static bool may_go_on(checker *check) {
  bool overworked = gs_solver_counted(check->verifier->solver).hard_work - check->earlier_work > MOST_HARD_WORK;
  if (overworked)
    give_up(check, "the solver's budget for one pattern is spent; a lower --max-rank or one --opset takes less");
  bool left = gs_spend(check->verifier, 0);
  if (!left)
    give_up(check, GS_ALLOWANCE_SPENT);
  return left && !overworked && check->verdict != GS_REFUTED && check->spent_budgets < MOST_SPENT_BUDGETS;
}

// Moves to the next path that may have an instance and is free of doubt.
static bool next_clear_path(checker *check, gs_explorer *explorer) {
  while (may_go_on(check) && gs_explore(explorer)) {
    gs_spend_on_path(explorer);
    if (!explorer->path->dead && !explorer->path->doubts.count)
      return true;
    if (gs_path_is_possible(explorer) != GS_UNSAT)
      report_doubts(check, explorer);
  }
  return false;
}

static bool has_instance(checker *check, const gs_explorer *explorer) {
  gs_answer answer = gs_path_is_possible(explorer);
  if (answer == GS_UNKNOWN_ANSWER)
    solver_gave_up(check);
  return answer == GS_SAT;
}

typedef struct claim {
  gs_term (*term)(const gs_explorer *explorer);
  void (*report)(const gs_explorer *explorer, const int64_t *witness, gs_diags *diags);
} claim;

static gs_term rewrite_holds(const gs_explorer *explorer) { return explorer->instance.rewrite_holds; }

static gs_answer find_counterexample(checker *check, const gs_explorer *explorer, claim wanted, int64_t **witness) {
  gs_term broken = gs_not(&explorer->path->terms, wanted.term(explorer));
  if (gs_is(broken, 0))
    return GS_UNSAT;
  return gs_solve_within(check->verifier, explorer->path, &(gs_question){&broken, 1, .smallest = true}, witness);
}

// Proves the claim for every instance of the current path.
static void prove(checker *check, gs_explorer *explorer, claim wanted) {
  gs_answer answer = find_counterexample(check, explorer, wanted, NULL);
  if (answer == GS_SAT && gs_has_data(wanted.term(explorer))) {
    give_up(check, "a type that it claims depends on data that only a run has");
    return;
  }
  int64_t *witness = NULL;
  if (answer == GS_SAT) {
    gs_explore_again(explorer);
    answer = find_counterexample(check, explorer, wanted, &witness);
  }
  if (answer == GS_SAT) {
    wanted.report(explorer, witness, check->diags);
    check->verdict = GS_REFUTED;
    check->rewrite_is_wrong = wanted.term == rewrite_holds;
  } else if (answer == GS_UNKNOWN_ANSWER) {
    solver_gave_up(check);
  }
}

static bool declares_types(const gs_pattern *pattern) {
  GS_EACH (output, pattern->body.outputs)
    if (output->type.kind != GS_TYPE_NONE)
      return true;
  return pattern->body.value_infos.count > 0;
}

// Whether the body is valid in the opset. Proves its declared types on the way.
static bool check_body(checker *check, int64_t opset) {
  gs_explorer explorer = start_walk(check, (gs_pattern_setup){opset, .whens = GS_IGNORE, .declared = GS_RECORD});
  bool valid = false,
       has_claims = declares_types(check->pattern) &&
                    !gs_declared_types_hold_at_any_rank(check->arena, check->verifier, check->pattern, opset);
  while ((!valid || has_claims) && next_clear_path(check, &explorer)) {
    prove(check, &explorer, (claim){gs_declared_types_hold, gs_report_wrong_output});
    valid = valid || has_instance(check, &explorer);
  }
  end_walk(check, &explorer);
  return valid;
}

// Whether an instance meets every `when` in the opset. Proves the rewrite on the way.
static bool check_rewrite(checker *check, int64_t opset, bool already_met) {
  bool rewrites = check->pattern->becomes, met = already_met;
  gs_explorer explorer =
      start_walk(check, (gs_pattern_setup){opset, .whens = GS_ASSUME, .declared = GS_RECORD, .rewrite = rewrites});
  while ((!met || rewrites) && next_clear_path(check, &explorer)) {
    met = met || has_instance(check, &explorer);
    if (rewrites)
      prove(check, &explorer, (claim){rewrite_holds, gs_report_wrong_rewrite});
  }
  end_walk(check, &explorer);
  return met;
}

// How far a path got: of all that fail, the furthest says most.
static size_t progress(const gs_explorer *explorer) {
  size_t defined = explorer->instance.scope ? explorer->instance.scope->facts.entries.count : 0;
  return 2 * defined + !explorer->path->dead;
}

static void report_no_instance(checker *check, const gs_opset_classes *classes, gs_treatment whens,
                               const char *headline) {
  gs_diags best = {.arena = check->arena};
  size_t furthest = 0;
  for (size_t i = classes->count; i-- > 0;) {
    gs_pattern_setup setup = {classes->items[i].last, .whens = whens, .declared = GS_RECORD};
    gs_explorer explorer = gs_explorer_new(check->arena, check->verifier, check->pattern, setup, MOST_EXPLAINED_PATHS);
    explorer.explaining = true;
    while (gs_explore(&explorer))
      if ((!best.list.count || progress(&explorer) > furthest) && gs_path_is_possible(&explorer) == GS_UNSAT) {
        best.list.count = 0;
        furthest = progress(&explorer);
        gs_report_conflict(check->verifier->solver, explorer.path, headline, false, check->pattern->span, &best);
      }
  }
  if (!best.list.count)
    gs_error(&best, check->pattern->span, "%s", headline);
  gs_copy_diags(check->diags, &best);
  check->verdict = GS_REFUTED;
}

static gs_opset_classes find_valid_classes(checker *check, const gs_opset_classes *classes) {
  bool *is_valid = GS_ARRAY(check->arena, bool, classes->count);
  // Newest first, so that a counterexample is in the opset that the reader most likely has in mind.
  for (size_t i = classes->count; i-- > 0;)
    is_valid[i] = !classes->items[i].lacks_operator && check_body(check, classes->items[i].last);
  gs_opset_classes valid = {0};
  for (size_t i = 0; i < classes->count; i++)
    if (is_valid[i])
      GS_PUSH(check->arena, &valid, classes->items[i]);
  return valid;
}

static bool has_float_variable(const gs_pattern *pattern) {
  GS_EACH (attr, pattern->variables)
    if (attr->kind == GS_ATTR_FLOAT || attr->kind == GS_ATTR_FLOATS)
      return true;
  return false;
}

static const char *describe_bounds(gs_arena *arena, const checker *check, const gs_pattern_proof *proof) {
  const gs_ints *opsets = &proof->opsets;
  gs_text text = {.arena = arena};
  if (opsets->count)
    gs_putf(&text, "opset%s %s, ", opsets->count > 1 ? "s" : "", gs_opsets_text(arena, opsets));
  gs_putf(&text, "ranks up to %zu, dimensions from %d",
          check->verifier->max_rank ? check->verifier->max_rank : GS_DEFAULT_MAX_RANK, !check->verifier->zero_dims);
  if (check->clipped)
    gs_putf(&text, ", integers that decide a length up to %d (%d for a solved constant)", GS_MAX_CHOICE, GS_MAX_SOLVED);
  if (has_float_variable(check->pattern))
    gs_put(&text, ", float attributes from a fixed set");
  if (proof->values == GS_VALUES_PROVED)
    gs_putf(&text, "; values %s", proof->rewrite->bounds);
  else if (check->pattern->becomes)
    gs_put(&text, "; types only");
  return gs_text_string(&text);
}

static void check_claims(checker *check, const gs_opset_classes *classes, const gs_opset_classes *valid) {
  const char *name = check->pattern->name;
  if (!valid->count && check->verdict == GS_PROVED)
    report_no_instance(check, classes, GS_IGNORE, gs_format(check->arena, "pattern '%s' has no valid instance", name));
  bool met = false;
  for (size_t i = valid->count; i-- > 0;)
    met = check_rewrite(check, valid->items[i].last, met);
  if (!met && check->verdict == GS_PROVED)
    report_no_instance(check, valid, GS_ASSUME,
                       gs_format(check->arena, "no valid instance of pattern '%s' meets every `when`", name));
}

static void check_values(gs_arena *arena, checker *check, const gs_opset_classes *valid, gs_pattern_proof *proof) {
  const gs_pattern *pattern = check->pattern;
  if (!pattern->becomes || check->verdict != GS_PROVED || check->verifier->types_only)
    return;
  if (pattern->approximates) {
    proof->values = GS_VALUES_APPROXIMATE;
    return;
  }
  gs_rewrite_proof *rewrite = GS_NEW(arena, gs_rewrite_proof);
  *rewrite = gs_prove_rewrite(arena, check->verifier, pattern, valid);
  gs_report_values(check->arena, pattern, rewrite, check->diags);
  check->verdict = rewrite->verdict;
  check->rewrite_is_wrong = rewrite->verdict == GS_REFUTED;
  proof->rewrite = rewrite;
  proof->values = rewrite->verdict == GS_PROVED    ? GS_VALUES_PROVED
                  : rewrite->verdict == GS_REFUTED ? GS_VALUES_REFUTED
                                                   : GS_VALUES_UNDECIDED;
}

gs_pattern_trial gs_try_pattern(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                                gs_diags *diags) {
  checker check = {gs_arena_new(arena),
                   verifier,
                   pattern,
                   diags,
                   GS_PROVED,
                   MOST_PATHS,
                   .earlier_work = gs_solver_counted(verifier->solver).hard_work};
  gs_pattern_trial trial = {{GS_REFUTED, .types = GS_REFUTED}};
  gs_pattern_proof *proof = &trial.proof;
  if (gs_check_pattern_names(check.arena, verifier->rules, pattern, diags)) {
    gs_opset_classes classes = gs_classify_opsets(check.arena, verifier, pattern);
    trial.valid = find_valid_classes(&check, &classes);
    GS_UNSHARE(arena, &trial.valid);
    check_claims(&check, &classes, &trial.valid);
    GS_EACH (class, trial.valid)
      for (int64_t step = 0; step <= class->last - class->first; step++)
        GS_PUSH(arena, &proof->opsets, class->first + step);
    proof->types = check.verdict;
    check_values(arena, &check, &trial.valid, proof);
    proof->verdict = check.verdict;
    trial.rewrite_is_wrong = check.rewrite_is_wrong;
  }
  proof->bounds = describe_bounds(arena, &check, proof);
  gs_arena_free(check.arena);
  return trial;
}

gs_pattern_proof gs_check_pattern(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                                  gs_diags *diags) {
  gs_pattern_trial trial = gs_try_pattern(arena, verifier, pattern, diags);
  gs_arena *scratch = gs_arena_new(arena);
  if (trial.rewrite_is_wrong && !verifier->types_only) {
    gs_guards guards = gs_search_guards(scratch, verifier, pattern, &trial.valid);
    GS_EACH (guard, guards)
      GS_PUSH(arena, &trial.proof.guards, gs_strdup(arena, guard->condition));
    gs_report_guards(pattern, &trial.proof.guards, diags);
  } else if (trial.proof.types == GS_PROVED) {
    gs_lint_pattern(scratch, verifier, pattern, &trial.valid, diags);
  }
  gs_arena_free(scratch);
  return trial.proof;
}
