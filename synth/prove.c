// Tries a pattern on every host of a seed, along every path.
//
// For each host: first the sites at which the result has the replaced tensor's type, then those at which the rest of
// the seed accepts another. Adapters come only if no host will do. A refusal needs every case to be unsatisfiable.
#include "synth/replica.h"

enum {
  WORK_LIMIT = 400000, // for one pattern, in nodes run
  WORK_OF_A_QUESTION = 10,
  WORK_FOR_FEWER_ADAPTERS = 40000, // after which the best that has been found is taken
  MOST_REFUSALS = 4,               // that are explained
};

// Why hosts of one type do not take the pattern: the conflict on the path that got furthest.
struct refusal {
  size_t host, alike;
  bool accepted; // by the pattern, whose result then has no place
  size_t progress;
  gs_diags conflict;
};

struct prover {
  gs_arena *arena, *scratch;
  const gs_graft_question *question;
  gs_replica replica;
  gs_instance instance;
  size_t lead, work;
  GS_VEC(struct refusal) refusals;
  gs_doubt doubt; // the first reason why a refusal would not be a proof
  gs_graft_proof proof;
};

static void doubt(struct prover *prover, gs_span span, const char *reason) {
  if (!prover->doubt.reason)
    prover->doubt = (gs_doubt){.span = span, .reason = gs_strdup(prover->arena, reason)};
}

static bool may_go_on(struct prover *prover) {
  if (prover->work >= WORK_LIMIT)
    doubt(prover, prover->question->pattern->span, "there are too many cases to try them all");
  return prover->work < WORK_LIMIT;
}

static gs_answer ask(struct prover *prover, gs_term goal, bool smallest, int64_t **witness) {
  gs_path *path = prover->replica.path;
  gs_solver *solver = prover->replica.verifier->solver;
  if (path->dead || gs_is(goal, 0))
    return GS_UNSAT;
  prover->work += WORK_OF_A_QUESTION;
  gs_answer answer = gs_solve(solver, path, &(gs_question){&goal, 1, .smallest = smallest}, witness);
  if (answer == GS_UNKNOWN_ANSWER)
    doubt(prover, prover->question->pattern->span, gs_solver_reason(solver));
  return answer;
}

// Whether the path so far has an instance. A path that is left in doubt has none, but spoils a refusal.
static gs_answer ask_path(struct prover *prover) {
  const gs_path *path = prover->replica.path;
  gs_answer answer = ask(prover, GS_TRUE, false, NULL);
  if (path->clipped)
    doubt(prover, prover->question->pattern->span, "a length or a position has too many values to try them all");
  if (answer != GS_SAT || !path->doubts.count)
    return answer;
  doubt(prover, path->doubts.items[0].span, path->doubts.items[0].reason);
  return GS_UNKNOWN_ANSWER;
}

// Starts a new path. `host` is SIZE_MAX for none.
static gs_answer run_pattern(struct prover *prover, gs_trail *trail, size_t host) {
  const gs_verifier *verifier = prover->replica.verifier;
  const gs_pattern *pattern = prover->question->pattern;
  gs_arena_reset(prover->scratch);
  gs_start_replica(&prover->replica, prover->scratch, trail, NULL, NULL);
  const gs_fact **hosts = GS_ARRAY(prover->scratch, const gs_fact *, pattern->body.inputs.count);
  if (host != SIZE_MAX)
    hosts[prover->lead] = gs_replica_fact(&prover->replica, host);
  gs_exec *exec = GS_NEW(prover->scratch, gs_exec);
  *exec =
      (gs_exec){prover->replica.path, verifier->rules, .support = verifier->support, .zero_dims = verifier->zero_dims};
  gs_pattern_setup setup = {gs_opset_version(&prover->replica.seed->model->opsets, ""), verifier->max_rank, GS_ASSUME,
                            GS_ASSUME, .hosts = hosts};
  prover->work += 1 + pattern->body.nodes.count;
  prover->instance = (gs_instance){0};
  bool ran = gs_exec_pattern(exec, pattern, &setup, &prover->instance);
  gs_answer answer = ask_path(prover);
  return ran || answer == GS_UNSAT ? answer : GS_UNKNOWN_ANSWER;
}

static void note_conflict(struct prover *prover, struct refusal *refusal) {
  gs_path *path = prover->replica.path;
  size_t progress = 1 + !path->dead + (prover->instance.scope ? prover->instance.scope->facts.entries.count : 0);
  if (progress <= refusal->progress)
    return;
  refusal->progress = progress;
  refusal->conflict = (gs_diags){.arena = prover->arena};
  gs_core core = {0};
  if (path->dead)
    GS_PUSH(path->arena, &core, &path->constraints.items[path->constraints.count - 1]);
  else
    core = gs_unsat_core(prover->replica.verifier->solver, path, NULL);
  GS_EACH (item, core) {
    const gs_constraint *constraint = *item;
    if (constraint->kind != GS_NEED_CHOICE && constraint->node)
      gs_note(&refusal->conflict, constraint->span, "%s: %s", gs_describe_node(path->arena, constraint->node),
              gs_explain(path, constraint));
    else if (constraint->kind != GS_NEED_CHOICE)
      gs_note(&refusal->conflict, constraint->span, "%s", gs_explain(path, constraint));
  }
}

// Solves for the goal, and confirms the smallest instance.
static bool try_site(struct prover *prover, gs_site site, gs_term goal, bool changes_type, gs_placement *placement) {
  int64_t *witness;
  if (ask(prover, goal, true, &witness) != GS_SAT)
    return false;
  gs_candidate candidate = {&prover->replica, &prover->instance, witness, site, changes_type};
  if (gs_confirm_candidate(prover->arena, &candidate, placement))
    return true;
  doubt(prover, prover->question->pattern->span, "an instance that fits could not be proved once it was built");
  return false;
}

static bool same_seed_type(const struct prover *prover, size_t a, size_t b) {
  const gs_slot *slots = prover->replica.outline->slots.items;
  return gs_is(gs_same_type(prover->replica.seed->exec.path, slots[a].fact, slots[b].fact), 1);
}

// The first site for each type of replaced tensor.
static gs_sites distinct_sites(struct prover *prover, gs_sites sites) {
  gs_sites distinct = {0};
  GS_EACH (site, sites) {
    bool is_new = true;
    GS_EACH (known, distinct)
      is_new = is_new && !same_seed_type(prover, known->replaced, site->replaced);
    if (is_new)
      GS_PUSH(prover->arena, &distinct, *site);
  }
  return distinct;
}

static gs_sites sites_of(struct prover *prover, size_t host) {
  const gs_pattern *pattern = prover->question->pattern;
  const gs_draft *outline = prover->replica.outline;
  gs_sites sites = {0};
  if (gs_can_host(outline, host))
    sites = gs_sites_of(prover->arena, outline, host,
                        gs_pattern_asks(pattern, "single_use", pattern->body.inputs.items[prover->lead].name));
  // The host's own site is the plainest answer.
  GS_EACH (site, sites)
    if (site->replaced == host) {
      gs_site own = *site;
      *site = sites.items[0];
      sites.items[0] = own;
      break;
    }
  return sites;
}

static bool keep_type(struct prover *prover, gs_sites sites, struct refusal *refusal, gs_placement *placement) {
  gs_trail *trail = gs_trail_new(prover->arena, NULL);
  gs_sites distinct = distinct_sites(prover, sites);
  do {
    gs_answer answer = run_pattern(prover, trail, refusal->host);
    if (answer == GS_UNSAT && !refusal->accepted)
      note_conflict(prover, refusal);
    refusal->accepted |= answer == GS_SAT;
    for (size_t i = 0; answer == GS_SAT && i < distinct.count; i++) {
      const gs_fact *replaced = gs_replica_fact(&prover->replica, distinct.items[i].replaced);
      if (try_site(prover, distinct.items[i], gs_same_type(prover->replica.path, prover->instance.outputs[0], replaced),
                   false, placement))
        return true;
    }
  } while (gs_trail_next(trail) && may_go_on(prover));
  return false;
}

static bool change_type(struct prover *prover, gs_sites sites, struct refusal *refusal, gs_placement *placement) {
  gs_trail *trail = gs_trail_new(prover->arena, NULL);
  refusal->progress = 0;
  do {
    if (run_pattern(prover, trail, refusal->host) != GS_SAT)
      continue;
    gs_site site = sites.items[gs_choose(prover->replica.path, sites.count)];
    gs_rerun_downstream(&prover->replica, site, prover->instance.outputs[0], &prover->work);
    gs_answer answer = ask_path(prover);
    if (answer == GS_UNSAT)
      note_conflict(prover, refusal);
    if (answer == GS_SAT && try_site(prover, site, GS_TRUE, true, placement))
      return true;
  } while (gs_trail_next(trail) && may_go_on(prover));
  return false;
}

static void try_host(struct prover *prover, size_t host) {
  const gs_draft *outline = prover->replica.outline;
  bool is_read = gs_can_host(outline, host) && outline->slots.items[host].first_reader != SIZE_MAX;
  GS_EACH (refusal, prover->refusals)
    if (!refusal->accepted && is_read && same_seed_type(prover, refusal->host, host)) {
      refusal->alike++;
      return;
    }
  gs_sites sites = sites_of(prover, host);
  struct refusal refusal = {host};
  gs_placement placement;
  if (!sites.count)
    return;
  if (keep_type(prover, sites, &refusal, &placement) ||
      (refusal.accepted && change_type(prover, sites, &refusal, &placement)))
    GS_PUSH(prover->arena, &prover->proof.placements, placement);
  else
    GS_PUSH(prover->arena, &prover->refusals, refusal);
}

// Looks for links with fewer adapters than the best so far, on the current path.
static void adapt_site(struct prover *prover, gs_site site, size_t *fewest, gs_placement *best) {
  gs_path *path = prover->replica.path;
  const gs_fact *host = gs_replica_fact(&prover->replica, site.host);
  const gs_fact *replaced = gs_replica_fact(&prover->replica, site.replaced);
  for (const gs_link *in = gs_links; in < gs_links + GS_LINK_COUNT && in->cost < *fewest; in++) {
    gs_term enters = gs_linked(path, host, prover->instance.inputs[prover->lead], *in);
    if (ask(prover, enters, false, NULL) != GS_SAT)
      continue;
    for (const gs_link *out = gs_links; out < gs_links + GS_LINK_COUNT && in->cost + out->cost < *fewest; out++) {
      gs_term goal = gs_and(&path->terms, enters, gs_linked(path, prover->instance.outputs[0], replaced, *out));
      gs_placement placement;
      if (try_site(prover, site, goal, false, &placement) && placement.before.count + placement.after.count < *fewest) {
        *best = placement;
        *fewest = placement.before.count + placement.after.count;
      }
    }
  }
}

// Adapters join any two tensors, so this fails only if the pattern has no instance at all.
static void try_adapters(struct prover *prover) {
  gs_sites sites = {0};
  GS_EACH (refusal, prover->refusals) {
    gs_sites distinct = distinct_sites(prover, sites_of(prover, refusal->host));
    GS_EACH (site, distinct)
      GS_PUSH(prover->arena, &sites, *site);
  }
  gs_trail *trail = gs_trail_new(prover->arena, NULL);
  struct refusal refusal = {SIZE_MAX};
  size_t fewest = SIZE_MAX;
  gs_placement best;
  prover->work = 0;
  prover->doubt = (gs_doubt){0};
  do {
    gs_answer answer = run_pattern(prover, trail, SIZE_MAX);
    if (answer == GS_UNSAT)
      note_conflict(prover, &refusal);
    if (answer == GS_SAT && !(prover->instance.inputs[prover->lead]->ranked && prover->instance.outputs[0]->ranked))
      doubt(prover, prover->question->pattern->span, "adapters need tensors of known rank");
    else if (answer == GS_SAT)
      GS_EACH (site, sites)
        if (fewest == SIZE_MAX || (fewest > 1 && prover->work < WORK_FOR_FEWER_ADAPTERS))
          adapt_site(prover, *site, &fewest, &best);
  } while (gs_trail_next(trail) && (fewest == SIZE_MAX ? may_go_on(prover) : prover->work < WORK_FOR_FEWER_ADAPTERS));
  if (fewest != SIZE_MAX)
    GS_PUSH(prover->arena, &prover->proof.placements, best);
  prover->refusals.count = 0;
  GS_PUSH(prover->arena, &prover->refusals, refusal);
}

static void explain_refusal(const struct prover *prover, const struct refusal *refusal, gs_diags *diags) {
  gs_text subject = {.arena = prover->arena};
  if (refusal->host == SIZE_MAX) {
    gs_putf(&subject, "it has no instance at opset %lld",
            (long long)gs_opset_version(&prover->replica.seed->model->opsets, ""));
  } else {
    const gs_slot *host = &prover->replica.outline->slots.items[refusal->host];
    gs_type type = gs_fact_type(prover->arena, prover->replica.seed->exec.path, host->fact, NULL);
    gs_put(&subject, "on ");
    gs_print_type(&subject, &type);
    gs_putf(&subject, " '%s'", host->name);
    if (refusal->alike)
      gs_putf(&subject, " and %zu more of that type", refusal->alike);
    if (refusal->accepted)
      gs_put(&subject, ", the seed cannot use its result");
  }
  GS_EACH (diag, refusal->conflict.list)
    gs_note(diags, diag->span, "%s: %s", diag == refusal->conflict.list.items ? subject.data : "together with",
            diag->message);
}

static gs_verdict explain(const struct prover *prover, gs_diags *diags) {
  const gs_pattern *pattern = prover->question->pattern;
  if (prover->doubt.reason) {
    gs_warning(diags, prover->doubt.span.source ? prover->doubt.span : pattern->span,
               "cannot decide whether pattern '%s' fits: %s", pattern->name, prover->doubt.reason);
    return GS_UNDECIDED;
  }
  gs_error(diags, pattern->span, "pattern '%s' fits nowhere in the seed%s", pattern->name,
           prover->question->adapters ? "" : " without adapters");
  if (prover->lead == SIZE_MAX)
    gs_note(diags, pattern->span, "every input is `const`, filled or `fresh`, so none can read a tensor of the seed");
  else if (!prover->refusals.count)
    gs_note(diags, prover->replica.seed->model->graph.span,
            "the seed has no place for it: a graft goes between a node that computes from an input and one that reads "
            "that");
  for (size_t i = 0; i < prover->refusals.count && i < MOST_REFUSALS; i++)
    explain_refusal(prover, &prover->refusals.items[i], diags);
  if (prover->refusals.count > MOST_REFUSALS)
    gs_note(diags, pattern->span, "likewise on the other hosts (%zu more cases)",
            prover->refusals.count - MOST_REFUSALS);
  return GS_REFUTED;
}

gs_graft_proof gs_prove_graft(gs_arena *arena, const gs_verifier *verifier, const gs_graft_question *question,
                              gs_diags *diags) {
  gs_draft outline = gs_outline(arena, question->seed);
  struct prover prover = {arena,
                          gs_arena_new(arena),
                          question,
                          {verifier, question->seed, &outline},
                          .lead = gs_lead_input(question->pattern)};
  size_t host = 0;
  while (prover.lead != SIZE_MAX && host < outline.slots.count && prover.proof.placements.count < question->limit &&
         may_go_on(&prover))
    try_host(&prover, host++);
  prover.proof.complete = host == outline.slots.count && !prover.doubt.reason;
  if (!prover.proof.placements.count && question->adapters && prover.refusals.count)
    try_adapters(&prover);
  prover.proof.verdict = prover.proof.placements.count ? GS_PROVED : explain(&prover, diags);
  gs_arena_free(prover.scratch);
  return prover.proof;
}
