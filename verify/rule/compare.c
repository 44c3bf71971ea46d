// Proves two rules equivalent. Both run on the same symbolic call: one is assumed, and the other's conditions are
// claims. Then they change places.
#include "verify/rule/prover.h"

typedef struct comparison {
  gs_path *path;
  gs_term *renamed; // each variable's stand-in: the second rule's data-dependent sizes become the first's
  bool open;        // something could not be compared
} comparison;

static bool is_data(gs_term term) { return term.node && term.node->kind == GS_TERM_VAR && term.node->has_data; }

static gs_term same_dim(comparison *c, gs_term first, gs_term second) {
  gs_terms *terms = &c->path->terms;
  if (!gs_has_data(second) || !gs_has_data(first) || gs_same_term(first, second))
    return gs_eq(terms, first, second);
  if (is_data(second) && gs_same_term(c->renamed[second.node->var->index], second)) {
    gs_interval allowed = second.node->var->declared;
    c->renamed[second.node->var->index] = first;
    return gs_and(terms, gs_le(terms, gs_const(allowed.low), first),
                  allowed.high >= GS_MAX_DIM ? GS_TRUE : gs_le(terms, first, gs_const(allowed.high)));
  }
  return gs_eq(terms, first, gs_substitute(terms, second, c->renamed));
}

static gs_term same_fact(comparison *c, const gs_fact *first, const gs_fact *second);

static gs_term same_container(comparison *c, const gs_fact *first, const gs_fact *second) {
  if (first->values.kind != GS_VAL_LIST || second->values.kind != GS_VAL_LIST) {
    c->open |= first->values.kind != second->values.kind;
    return first->element && second->element ? same_fact(c, first->element, second->element) : GS_TRUE;
  }
  gs_term same = gs_const(first->values.list.count == second->values.list.count);
  for (size_t i = 0; !gs_is(same, 0) && i < first->values.list.count; i++)
    same = gs_and(&c->path->terms, same,
                  same_fact(c, first->values.list.items[i].fact, second->values.list.items[i].fact));
  return same;
}

static gs_term same_fact(comparison *c, const gs_fact *first, const gs_fact *second) {
  gs_terms *terms = &c->path->terms;
  if (first->kind == GS_TYPE_NONE || second->kind == GS_TYPE_NONE) {
    c->open = true;
    return GS_TRUE;
  }
  if (first->kind != second->kind)
    return GS_FALSE;
  if (first->kind != GS_TYPE_TENSOR)
    return same_container(c, first, second);
  gs_term same = gs_eq(terms, first->dtype, second->dtype);
  c->open |= first->ranked != second->ranked;
  if (!first->ranked || !second->ranked)
    return same;
  if (first->rank != second->rank)
    return GS_FALSE;
  for (size_t i = 0; i < first->rank; i++)
    same = gs_and(terms, same, same_dim(c, first->dims[i], second->dims[i]));
  return same;
}

// Pairs the data-dependent sizes in the order in which the rules made them, if they made equally many.
static void pair_data_sizes(comparison *c, size_t first_from, size_t second_from) {
  const gs_terms *terms = &c->path->terms;
  GS_VEC(gs_var *) made[2] = {0};
  for (size_t i = first_from; i < terms->vars.count; i++)
    if (terms->vars.items[i]->kind == GS_VAR_DATA)
      GS_PUSH(c->path->arena, &made[i >= second_from], terms->vars.items[i]);
  for (size_t i = 0; made[0].count == made[1].count && i < made[0].count; i++)
    if (made[0].items[i]->declared.low == made[1].items[i]->declared.low &&
        made[0].items[i]->declared.high == made[1].items[i]->declared.high)
      c->renamed[made[1].items[i]->index] = made[0].items[i]->term;
}

// Every output that the first rule allows, the second allows too.
static gs_term same_outputs(comparison *c, const gs_call *first, const gs_call *second, size_t from) {
  gs_terms *terms = &c->path->terms;
  gs_term same = GS_TRUE;
  for (size_t i = 0; i < first->output_count; i++)
    same = gs_and(terms, same, same_fact(c, first->outputs[i], second->outputs[i]));
  for (size_t i = from; i < c->path->constraints.count; i++) {
    const gs_constraint *bound = &c->path->constraints.items[i];
    gs_term renamed = bound->kind == GS_NEED_DATA ? gs_substitute(terms, bound->term, c->renamed) : bound->term;
    if (!gs_same_term(renamed, bound->term))
      same = gs_and(terms, same, renamed);
  }
  return same;
}

static void refute(gs_prover *prover, gs_fault_kind kind, const gs_exec *exec, const gs_call *call, gs_term goal) {
  static const char *const messages[] = {
      [GS_FAULT_TOO_MUCH] = "it accepts a node that the built-in rule rejects",
      [GS_FAULT_TOO_LITTLE] = "it rejects a node that the built-in rule accepts",
      [GS_FAULT_OTHER_SHAPE] = "it gives an output another type than the built-in rule does",
  };
  if (gs_seek_fault(prover, kind, exec, call, goal))
    prover->findings[kind].message = messages[kind];
}

static void examine(gs_prover *prover, gs_exec *exec, gs_call *call, const gs_subject *first, const gs_subject *second,
                    gs_fault_kind one_sided) {
  gs_path *path = exec->path;
  gs_terms *terms = &path->terms;
  gs_call again = *call;
  size_t call_variables = terms->vars.count;
  if (!gs_apply_rule(exec, first->rule, call)) {
    gs_note_path(prover, exec, call);
    return;
  }
  size_t from = path->constraints.count, first_variables = terms->vars.count;
  gs_exec other = gs_subject_exec(path, second, second->first);
  path->assuming = false;
  bool ran = gs_apply_rule(&other, second->rule, &again);
  for (size_t i = from; i < path->constraints.count; i++)
    path->constraints.items[i].assumed &= path->constraints.items[i].kind != GS_NEED_DATA;
  if (!gs_note_path(prover, exec, call))
    return;
  gs_term accepted = ran ? gs_recorded(path, from, false) : GS_FALSE;
  refute(prover, one_sided, exec, call, gs_not(terms, accepted));
  if (!ran)
    return;
  gs_note_accepted(prover, path, accepted);
  comparison c = {path, gs_own_terms(path)};
  pair_data_sizes(&c, call_variables, first_variables);
  gs_term same = same_outputs(&c, call, &again, from);
  refute(prover, GS_FAULT_OTHER_SHAPE, exec, call, gs_and(terms, accepted, gs_not(terms, same)));
  if (c.open && !prover->undecided && gs_is_possible(prover, path, accepted))
    prover->undecided = "one of the rules leaves an output unknown";
}

static void assume_subject(gs_prover *prover, gs_exec *exec, gs_call *call) {
  examine(prover, exec, call, &prover->subject, &prover->reference, GS_FAULT_TOO_MUCH);
}

static void assume_reference(gs_prover *prover, gs_exec *exec, gs_call *call) {
  examine(prover, exec, call, &prover->reference, &prover->subject, GS_FAULT_TOO_LITTLE);
}

gs_rule_proof gs_compare_rules(gs_arena *arena, const gs_subject *subject, const gs_subject *reference,
                               gs_rule_budget budget) {
  gs_prover prover = gs_prover_start(arena, subject, reference, budget);
  do {
    gs_walk_level(&prover, &prover.reference, assume_reference);
    gs_walk_level(&prover, &prover.subject, assume_subject);
  } while (gs_next_level(&prover));
  return gs_prover_finish(&prover);
}
