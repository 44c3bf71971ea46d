// Walks the calls to an operator rank by rank, so that counterexamples are small and a proof that runs out of work
// still holds for the ranks that it finished.
#include "verify/rule/prover.h"

#include <string.h>

// Work is counted in runs of a rule.
enum {
  WORK_PER_EFFORT = 4000,
  WORK_PER_SEARCH = 2,
  WORK_PER_Z3_CALL = 200,
  WORK_PER_REPEAT = 10,
  FIRST_OVERDRAFT = 40, // times the budget, to finish the first rank at which the rule accepts anything
  USUAL_OVERDRAFT = 10, // and to finish USUAL_RANK
  USUAL_RANK = 4,       // images
  LEAST_RANK = 2,       // a proof that covers less is not worth the name
};

const char *gs_fault_name(gs_fault_kind kind) {
  static const char *const names[] = {"error",     "ambiguous",        "unsatisfiable",      "unsafe",
                                      "invariant", "accepts too much", "accepts too little", "other shape"};
  return names[kind];
}

static uint64_t solver_work(const gs_solver *solver) {
  gs_solver_counts counts = gs_solver_counted(solver);
  return WORK_PER_SEARCH * counts.searched + WORK_PER_Z3_CALL * counts.z3;
}

gs_prover gs_prover_start(gs_arena *arena, const gs_subject *subject, const gs_subject *reference,
                          gs_rule_budget budget) {
  gs_prover prover = {
      .arena = arena, .own = gs_arena_new(arena), .scratch = gs_arena_new(arena), .budget = budget, .level = 1};
  prover.goals.arena = prover.own;
  prover.subject = gs_without_values(arena, subject);
  if (reference)
    prover.reference = gs_without_values(arena, reference);
  gs_space_options options = {.other = reference ? &prover.reference : NULL, .max_rank = budget.max_rank};
  prover.space = gs_space_of(prover.own, &prover.subject, &options);
  prover.undecided = gs_strdup(arena, prover.space.lacking);
  return prover;
}

static bool out_of_work(gs_prover *prover) {
  bool is_first = !prover->satisfied || prover->satisfied == prover->level;
  uint64_t overdraft = is_first ? FIRST_OVERDRAFT : prover->level <= USUAL_RANK ? USUAL_OVERDRAFT : 1;
  if (!prover->stuck && prover->work / WORK_PER_EFFORT / overdraft >= prover->budget.effort)
    prover->stuck = "the work allowed is spent";
  return prover->stuck != NULL;
}

typedef struct walk {
  gs_prover *prover;
  const gs_subject *leader;
  gs_examiner *examine;
  size_t *layout;
} walk;

static gs_path *new_path(gs_prover *prover, gs_trail *trail) {
  gs_arena_reset(prover->scratch);
  prover->work++;
  return gs_path_new(prover->scratch, trail);
}

static bool is_rejected_already(const walk *w, size_t decided) {
  gs_path *path = new_path(w->prover, NULL);
  path->explaining = false;
  gs_exec exec = gs_subject_exec(path, w->leader, w->leader->first);
  gs_call call = gs_layout_call(path, &w->prover->space, w->layout, decided);
  gs_apply_rule(&exec, w->leader->rule, &call);
  return path->dead && path->constraints.items[path->constraints.count - 1].kind == GS_NEED_RULE;
}

static void examine_layout(const walk *w) {
  gs_prover *prover = w->prover;
  const gs_space *space = &prover->space;
  size_t level = 1;
  prover->sampled = NULL;
  for (size_t slot = space->first_form_slot; slot < space->slot_count; slot++) {
    const gs_form *form = gs_slot_form(space, w->layout, slot);
    if (form && form->level > level)
      level = form->level;
    if (form && (form->example || (form->real && gs_slot_parameter(space, slot)->sampled)))
      prover->sampled = gs_slot_parameter(space, slot)->name;
  }
  if (level < prover->level)
    return;
  gs_trail *trail = gs_trail_new(prover->own, NULL);
  do {
    gs_path *path = new_path(prover, trail);
    gs_exec exec = gs_subject_exec(path, w->leader, w->leader->first);
    gs_call call = gs_layout_call(path, space, w->layout, space->slot_count);
    w->examine(prover, &exec, &call);
  } while (!out_of_work(prover) && gs_trail_next(trail));
}

static void walk_from(const walk *w, size_t slot) {
  const gs_space *space = &w->prover->space;
  if (slot == space->slot_count) {
    examine_layout(w);
    return;
  }
  size_t options = gs_slot_options(space, w->layout, slot);
  if (slot >= space->first_form_slot && options > 1 && is_rejected_already(w, slot))
    return;
  for (size_t option = 0; option < options && !out_of_work(w->prover); option++) {
    w->layout[slot] = option;
    const gs_form *form = gs_slot_form(space, w->layout, slot);
    if (!form || form->level <= w->prover->level)
      walk_from(w, slot + 1);
  }
}

void gs_walk_level(gs_prover *prover, const gs_subject *leader, gs_examiner *examine) {
  walk w = {prover, leader, examine, GS_ARRAY(prover->own, size_t, prover->space.slot_count)};
  walk_from(&w, 0);
}

bool gs_next_level(gs_prover *prover) {
  if (prover->stuck || prover->level >= prover->budget.max_rank)
    return false;
  prover->level++;
  return true;
}

// The solver remembers its answers, so a goal that comes again costs little.
static bool is_repeated(gs_prover *prover, const gs_path *path, gs_term goal) {
  const char *text = gs_term_text(&path->terms, goal);
  if (gs_map_get(&prover->goals, text))
    return true;
  gs_map_set(&prover->goals, gs_strdup(prover->own, text), prover);
  return false;
}

bool gs_is_possible(gs_prover *prover, gs_path *path, gs_term goal) {
  if (gs_is(goal, 0) || prover->stuck)
    return false;
  gs_solver *solver = prover->budget.solver;
  uint64_t before = solver_work(solver);
  gs_answer answer = gs_solve(solver, path, &(gs_question){.goals = &goal, .goal_count = 1}, NULL);
  uint64_t work = solver_work(solver) - before;
  prover->work += work == WORK_PER_Z3_CALL && is_repeated(prover, path, goal) ? WORK_PER_REPEAT : work;
  if (answer == GS_UNKNOWN_ANSWER)
    prover->stuck = gs_format(prover->arena, "the solver gave no answer (%s)", gs_solver_reason(prover->budget.solver));
  return answer == GS_SAT;
}

void gs_note_accepted(gs_prover *prover, gs_path *path, gs_term condition) {
  if (!prover->satisfied && gs_is_possible(prover, path, condition))
    prover->satisfied = prover->level;
}

// A smallest witness, without empty dimensions if it can be.
static const int64_t *small_witness(gs_prover *prover, gs_path *path, gs_term goal) {
  gs_term goals[2] = {goal, GS_TRUE};
  GS_EACH (var, path->terms.vars)
    if ((*var)->kind == GS_VAR_DIM)
      goals[1] = gs_and(&path->terms, goals[1], gs_le(&path->terms, gs_const(1), (*var)->term));
  const gs_question questions[] = {
      {.goals = goals, .goal_count = 2, .smallest = true},
      {.goals = goals, .goal_count = 1, .smallest = true},
      {.goals = goals, .goal_count = 1},
  };
  int64_t *witness = NULL;
  for (size_t i = 0; i < GS_COUNT(questions); i++)
    if (gs_solve(prover->budget.solver, path, &questions[i], &witness) == GS_SAT)
      return witness;
  return NULL;
}

const int64_t *gs_seek_fault(gs_prover *prover, gs_fault_kind kind, const gs_exec *exec, const gs_call *call,
                             gs_term goal) {
  struct gs_finding *best = &prover->findings[kind];
  size_t variables = exec->path->terms.vars.count;
  if (best->level && (best->level < prover->level || best->variables < variables))
    return NULL;
  const int64_t *witness = gs_is_possible(prover, exec->path, goal) ? small_witness(prover, exec->path, goal) : NULL;
  if (!witness)
    return NULL;
  const gs_model *example = gs_realise_case(prover->arena, &prover->space, exec, call, witness);
  if (best->example && (!example || gs_case_weight(example) >= gs_case_weight(best->example)))
    return NULL;
  *best = (struct gs_finding){prover->subject.rule->span, NULL, example, prover->level, variables};
  return witness;
}

bool gs_note_path(gs_prover *prover, const gs_exec *exec, const gs_call *call) {
  gs_path *path = exec->path;
  GS_EACH (doubt, path->doubts)
    if (doubt->is_error) {
      if (gs_seek_fault(prover, GS_FAULT_ERROR, exec, call, GS_TRUE)) {
        prover->findings[GS_FAULT_ERROR].message = gs_strdup(prover->arena, doubt->reason);
        if (doubt->span.source)
          prover->findings[GS_FAULT_ERROR].span = doubt->span;
      }
      return false;
    }
  prover->clipped |= path->clipped;
  if (path->dead)
    return false;
  if (path->terms.overflowed)
    prover->stuck = "arithmetic left 64 bits";
  if (!prover->undecided && (path->doubts.count || prover->sampled) && gs_is_possible(prover, path, GS_TRUE))
    prover->undecided = path->doubts.count
                            ? gs_strdup(prover->arena, path->doubts.items[0].reason)
                            : gs_format(prover->arena, "'%s' is sampled, not solved for", prover->sampled);
  return !path->doubts.count;
}

gs_term *gs_own_terms(const gs_path *path) {
  gs_term *terms = GS_ARRAY(path->arena, gs_term, path->terms.vars.count);
  GS_EACH (var, path->terms.vars)
    terms[(*var)->index] = (*var)->term;
  return terms;
}

gs_term gs_recorded(gs_path *path, size_t from, bool invariants) {
  gs_term all = GS_TRUE;
  for (size_t i = from; i < path->constraints.count; i++) {
    const gs_constraint *claim = &path->constraints.items[i];
    bool is_new = !claim->assumed && claim->kind != GS_NEED_DATA && (claim->kind == GS_NEED_INVARIANT) == invariants;
    for (size_t j = 0; is_new && j < path->constraints.count; j++)
      is_new = !path->constraints.items[j].assumed || !gs_same_term(path->constraints.items[j].term, claim->term);
    if (is_new)
      all = gs_and(&path->terms, all, claim->term);
  }
  return all;
}

static gs_fault fault_of(const gs_prover *prover, gs_fault_kind kind) {
  const struct gs_finding *finding = &prover->findings[kind];
  gs_fault fault = {.kind = kind, .span = finding->span, .message = finding->message};
  if (!finding->example)
    return fault;
  gs_prediction said = gs_predict(prover->arena, &prover->subject, finding->example, NULL), reference = {0};
  if (kind >= GS_FAULT_TOO_MUCH) {
    reference = gs_predict(prover->arena, &prover->reference, finding->example, NULL);
    fault.said = gs_prediction_text(prover->arena, &said);
    fault.reference = gs_prediction_text(prover->arena, &reference);
  }
  if (kind == GS_FAULT_UNSAFE && said.broken && said.broken->kind == GS_NEED_SAFETY)
    fault.message = said.reason;
  if (kind == GS_FAULT_TOO_LITTLE && said.broken && said.broken->clause)
    fault.span = said.broken->clause->span;
  fault.example = gs_case_text(prover->arena, finding->example, reference.outputs ? &reference : &said);
  return fault;
}

static const char *bounds_text(const gs_prover *prover, size_t rank) {
  gs_text out = {.arena = prover->arena};
  gs_putf(&out, "ranks up to %zu, lists of up to %zu items, up to %d tensors in a variadic list, numbers below 2^31",
          rank, gs_longest_list(rank), GS_MAX_REPEAT);
  if (prover->clipped)
    gs_putf(&out, ", or within %d of zero where they decide a length", GS_MAX_CHOICE);
  return gs_text_string(&out);
}

gs_rule_proof gs_prover_finish(gs_prover *prover) {
  gs_arena_free(prover->scratch);
  gs_arena_free(prover->own);
  gs_rule_proof proof = {.verdict = GS_PROVED, .max_rank = prover->level - (prover->stuck != NULL)};
  proof.bounds = bounds_text(prover, proof.max_rank);
  for (gs_fault_kind kind = 0; kind < GS_FAULT_KIND_COUNT; kind++)
    if (prover->findings[kind].message)
      GS_PUSH(prover->arena, &proof.faults, fault_of(prover, kind));
  if (proof.faults.count) {
    proof.verdict = GS_REFUTED;
    return proof;
  }
  proof.reason = prover->undecided;
  if (!proof.reason && prover->stuck &&
      (proof.max_rank < LEAST_RANK || !prover->satisfied || prover->satisfied > proof.max_rank))
    proof.reason = gs_format(prover->arena, "at rank %zu, %s", prover->level, prover->stuck);
  if (proof.reason)
    proof.verdict = GS_UNDECIDED;
  return proof;
}

gs_rule_proof gs_join_proofs(gs_arena *arena, const gs_rule_proof *a, const gs_rule_proof *b) {
  gs_rule_proof both =
      a->max_rank < b->max_rank || (a->max_rank == b->max_rank && strlen(a->bounds) > strlen(b->bounds)) ? *a : *b;
  both.verdict = gs_worse_verdict(a->verdict, b->verdict);
  both.reason = both.verdict != GS_UNDECIDED ? NULL : a->reason ? a->reason : b->reason;
  both.faults = a->faults;
  GS_UNSHARE(arena, &both.faults);
  GS_EACH (fault, b->faults)
    GS_PUSH(arena, &both.faults, *fault);
  return both;
}
