// Copies a seed's facts from path to path, and confirms a candidate by running what would be built.
#include "synth/replica.h"

#include "synth/finish.h"

static const gs_fact *import_fact(gs_path *path, const gs_fact *fact, const gs_term *variables);

static gs_val import_val(gs_path *path, gs_val value, const gs_term *variables) {
  if (value.kind == GS_VAL_FACT)
    return gs_fact_val(import_fact(path, value.fact, variables));
  if (value.kind == GS_VAL_INT || value.kind == GS_VAL_BOOL)
    value.term = gs_substitute(&path->terms, value.term, variables);
  if (value.kind != GS_VAL_LIST)
    return value;
  gs_val *items = GS_ARRAY(path->arena, gs_val, value.list.count);
  for (size_t i = 0; i < value.list.count; i++)
    items[i] = import_val(path, value.list.items[i], variables);
  return gs_list_val(items, value.list.count);
}

static const gs_fact *import_fact(gs_path *path, const gs_fact *fact, const gs_term *variables) {
  gs_fact *copy = gs_duplicate(path->arena, fact, 1, sizeof *fact);
  gs_term *dims = GS_ARRAY(path->arena, gs_term, fact->rank);
  for (size_t i = 0; i < fact->rank; i++)
    dims[i] = gs_substitute(&path->terms, fact->dims[i], variables);
  copy->dims = dims;
  copy->dtype = gs_substitute(&path->terms, fact->dtype, variables);
  copy->element = fact->element ? import_fact(path, fact->element, variables) : NULL;
  copy->values = import_val(path, fact->values, variables);
  return copy;
}

void gs_start_replica(gs_replica *replica, gs_arena *arena, gs_trail *trail, const bool *pinned,
                      const int64_t *witness) {
  const gs_path *original = replica->seed->exec.path;
  gs_path *path = replica->path = gs_path_new(arena, trail);
  replica->variables = GS_ARRAY(arena, gs_term, original->terms.vars.count);
  for (size_t i = 0; i < original->terms.vars.count; i++) {
    const gs_var *var = original->terms.vars.items[i];
    replica->variables[i] = gs_new_var(&path->terms, var->kind, var->name, var->current.low, var->current.high);
    if (pinned && pinned[i])
      replica->variables[i] = gs_const(witness[i]);
  }
  GS_EACH (constraint, original->constraints) {
    gs_constraint copy = *constraint;
    copy.term = gs_substitute(&path->terms, copy.term, replica->variables);
    if (copy.assumed)
      gs_constrain(path, copy);
  }
  replica->inherited = path->constraints.count;
}

const gs_fact *gs_replica_fact(const gs_replica *replica, size_t slot) {
  return import_fact(replica->path, replica->outline->slots.items[slot].fact, replica->variables);
}

static gs_exec exec_of(const gs_replica *replica) {
  gs_exec exec = gs_exec_for(replica->path, replica->verifier->rules, replica->seed->model);
  exec.support = replica->verifier->support;
  exec.zero_dims = replica->verifier->zero_dims;
  return exec;
}

bool gs_rerun_downstream(const gs_replica *replica, gs_site site, const gs_fact *result, size_t *work) {
  const gs_draft *outline = replica->outline;
  gs_exec exec = exec_of(replica);
  gs_scope *changed = gs_scope_new(replica->path, NULL);
  gs_define(changed, outline->slots.items[site.replaced].name, result);
  for (size_t i = site.position; i < outline->steps.count; i++) {
    const gs_step *step = &outline->steps.items[i];
    bool affected = false;
    GS_EACH (read, step->reads)
      affected |= gs_lookup(changed, outline->slots.items[*read].name) != NULL;
    if (!affected)
      continue;
    gs_scope *scope = gs_scope_new(replica->path, changed);
    GS_EACH (read, step->reads)
      if (!gs_lookup(changed, outline->slots.items[*read].name))
        gs_define(scope, outline->slots.items[*read].name, gs_replica_fact(replica, *read));
    ++*work;
    if (!gs_exec_node(&exec, scope, step->node))
      return false;
    GS_EACH (write, step->writes)
      gs_define(changed, outline->slots.items[*write].name, gs_lookup(scope, outline->slots.items[*write].name));
  }
  return true;
}

// The candidate as three graphs to be run one after the other.
struct build {
  gs_graph before, instance, after;
  const char *adapted_host, *adapted_result;
};

static const char *add_adapters(gs_arena *arena, const gs_candidate *candidate, gs_graph *graph, const gs_fact *from,
                                const gs_fact *to) {
  gs_strings names = {0};
  gs_chain chain = {arena,
                    graph,
                    gs_opset_version(&candidate->replica->seed->model->opsets, ""),
                    "adapter",
                    &names,
                    "start",
                    gs_form_of(arena, from, candidate->witness)};
  gs_adapt(&chain, gs_form_of(arena, to, candidate->witness));
  return chain.tensor;
}

static const gs_fact *run_adapters(gs_exec *exec, const gs_graph *graph, const gs_fact *start, const char *end) {
  gs_scope *scope = gs_scope_new(exec->path, NULL);
  gs_define(scope, "start", start);
  return gs_exec_graph(exec, scope, graph) ? gs_lookup(scope, end) : NULL;
}

// Inputs other than constants may follow the seed's sizes.
static const gs_fact *run_instance(const gs_replica *replica, const gs_candidate *candidate, const gs_graph *graph,
                                   const gs_fact *lead) {
  const gs_pattern *pattern = candidate->instance->pattern;
  size_t count = candidate->replica->path->terms.vars.count, inherited = replica->seed->exec.path->terms.vars.count;
  gs_term *variables = GS_ARRAY(replica->path->arena, gs_term, count);
  for (size_t i = 0; i < count; i++)
    variables[i] = i < inherited ? replica->variables[i] : gs_const(candidate->witness[i]);
  gs_exec exec = exec_of(replica);
  exec.opsets = gs_pattern_opsets(replica->path->arena, pattern, gs_opset_version(&exec.opsets, ""));
  exec.functions = pattern->functions;
  exec.ignore_declared = true;
  gs_scope *scope = gs_scope_new(replica->path, NULL);
  for (size_t i = 0; i < pattern->body.inputs.count; i++)
    if (!pattern->body.inputs.items[i].is_const)
      gs_define(scope, pattern->body.inputs.items[i].name,
                i == gs_lead_input(pattern) ? lead
                                            : import_fact(replica->path, candidate->instance->inputs[i], variables));
  return gs_exec_graph(&exec, scope, graph) ? gs_lookup(scope, graph->outputs.items[0].name) : NULL;
}

static bool run_build(const gs_replica *replica, const gs_candidate *candidate, const struct build *build) {
  gs_path *path = replica->path;
  gs_exec exec = exec_of(replica);
  size_t work = 0;
  const gs_fact *fact =
      run_adapters(&exec, &build->before, gs_replica_fact(replica, candidate->site.host), build->adapted_host);
  fact = fact ? run_instance(replica, candidate, &build->instance, fact) : NULL;
  fact = fact ? run_adapters(&exec, &build->after, fact, build->adapted_result) : NULL;
  if (!fact)
    return false;
  if (candidate->changes_type)
    return gs_rerun_downstream(replica, candidate->site, fact, &work);
  gs_term same = gs_same_type(path, fact, gs_replica_fact(replica, candidate->site.replaced));
  return gs_constrain(path, (gs_constraint){.term = same, .kind = GS_NEED_HOST});
}

// Pins the variables of what does not follow from the seed's own requirements, until everything does.
static bool prove_build(gs_arena *arena, const gs_candidate *candidate, const struct build *build, bool *pinned) {
  gs_replica replica = *candidate->replica;
  const gs_terms *terms = &replica.seed->exec.path->terms;
  for (size_t round = 0; round <= terms->vars.count; round++) {
    gs_start_replica(&replica, arena, NULL, pinned, candidate->witness);
    gs_path *path = replica.path;
    path->assuming = false;
    bool ran = run_build(&replica, candidate, build) && !path->doubts.count, holds = ran;
    bool *seen = GS_ARRAY(arena, bool, path->terms.vars.count), pins_more = false;
    for (size_t i = replica.inherited; ran && i < path->constraints.count; i++) {
      gs_constraint constraint = path->constraints.items[i];
      if (!constraint.assumed &&
          !gs_is_implied(replica.verifier->solver, path, replica.inherited, constraint.term, true)) {
        gs_mark_vars(constraint.term, seen);
        holds = false;
      }
    }
    if (holds)
      return true;
    for (size_t i = 0; i < terms->vars.count; i++)
      if ((seen[i] || !ran) && !pinned[i] && terms->vars.items[i]->kind == GS_VAR_DIM)
        pinned[i] = pins_more = true;
    if (!pins_more)
      break;
  }
  return false;
}

static gs_value seed_value(gs_arena *arena, const gs_replica *replica, size_t slot) {
  const gs_slot *tensor = &replica->outline->slots.items[slot];
  return (gs_value){.name = tensor->name, .type = gs_fact_type(arena, replica->seed->exec.path, tensor->fact, NULL)};
}

static gs_strings operators_of(gs_arena *arena, const gs_graph *graph) {
  gs_strings operators = {0};
  GS_EACH (node, graph->nodes)
    GS_PUSH(arena, &operators, node->op);
  return operators;
}

static gs_values instance_types(gs_arena *arena, const gs_candidate *candidate) {
  const gs_graph *body = &candidate->instance->pattern->body;
  gs_values values = {0};
  for (size_t i = 0; i <= body->inputs.count; i++) {
    bool is_input = i < body->inputs.count;
    const gs_fact *fact = is_input ? candidate->instance->inputs[i] : candidate->instance->outputs[0];
    GS_PUSH(arena, &values,
            (gs_value){.name = is_input ? body->inputs.items[i].name : body->outputs.items[0].name,
                       .type = gs_fact_type(arena, candidate->replica->path, fact, candidate->witness)});
  }
  return values;
}

bool gs_confirm_candidate(gs_arena *arena, const gs_candidate *candidate, gs_placement *placement) {
  const gs_replica *replica = candidate->replica;
  const gs_instance *instance = candidate->instance;
  const gs_terms *terms = &replica->seed->exec.path->terms;
  gs_arena *scratch = replica->path->arena;
  size_t lead = gs_lead_input(instance->pattern);
  const gs_fact *result = instance->outputs[0];
  struct build build = {0};
  build.adapted_host = add_adapters(scratch, candidate, &build.before, gs_replica_fact(replica, candidate->site.host),
                                    instance->inputs[lead]);
  build.adapted_result =
      add_adapters(scratch, candidate, &build.after, result,
                   candidate->changes_type ? result : gs_replica_fact(replica, candidate->site.replaced));
  bool *pinned = GS_ARRAY(scratch, bool, terms->vars.count);
  if (!gs_realise(scratch, instance, candidate->witness, &build.instance) ||
      !prove_build(scratch, candidate, &build, pinned))
    return false;
  *placement = (gs_placement){build.before.nodes.count || build.after.nodes.count ? GS_ADAPT : GS_REUSE,
                              instance->pattern->body.inputs.items[lead].name,
                              seed_value(arena, replica, candidate->site.host),
                              seed_value(arena, replica, candidate->site.replaced),
                              replica->outline->steps.items[candidate->site.position].node,
                              candidate->changes_type,
                              instance_types(arena, candidate),
                              operators_of(arena, &build.before),
                              operators_of(arena, &build.after)};
  for (size_t i = 0; i < terms->vars.count; i++)
    if (pinned[i])
      GS_PUSH(arena, &placement->pinned, (gs_size){terms->vars.items[i]->name, candidate->witness[i]});
  return true;
}
