// Runs a pattern's clauses, body and rewrite. Each clause runs as soon as the tensors that it mentions exist.
#include "symexec/instance_state.h"

static void import_domains(gs_arena *arena, const gs_graph *graph, gs_opsets *opsets) {
  GS_EACH (node, graph->nodes) {
    if (!gs_opset_version(opsets, node->domain))
      gs_set_opset(arena, opsets, node->domain, 1);
    GS_EACH (attr, node->attrs)
      GS_EACH (inner, attr->graphs)
        import_domains(arena, *inner, opsets);
  }
}

gs_opsets gs_pattern_opsets(gs_arena *arena, const gs_pattern *pattern, int64_t opset) {
  gs_opsets opsets = {0};
  gs_set_opset(arena, &opsets, "", opset);
  GS_EACH (import, pattern->imports)
    if (*import->domain)
      gs_set_opset(arena, &opsets, import->domain, import->version);
  import_domains(arena, &pattern->body, &opsets);
  GS_EACH (function, pattern->functions)
    import_domains(arena, &function->body, &opsets);
  return opsets;
}

gs_opsets gs_rewrite_opsets(gs_arena *arena, const gs_pattern *pattern, int64_t opset) {
  gs_opsets opsets = gs_pattern_opsets(arena, pattern, opset);
  import_domains(arena, pattern->becomes, &opsets);
  return opsets;
}

// `names` has, for each name that is not there from the start, the stage after which it is: node i is stage i + 1,
// and the declared outputs come after the last node.
static size_t stage_of(const gs_map *names, const gs_expr *expr) {
  if (!expr)
    return 0;
  const size_t *own = expr->kind == GS_EXPR_NAME ? gs_map_get_keyed(names, expr->name, expr->key) : NULL;
  size_t latest = own ? *own : 0;
  GS_EACH (operand, expr->operands) {
    size_t stage = stage_of(names, *operand);
    latest = stage > latest ? stage : latest;
  }
  return latest;
}

static size_t *plan_clauses(gs_arena *arena, const gs_pattern *pattern) {
  const gs_graph *body = &pattern->body;
  size_t count = body->nodes.count, *numbers = GS_ARRAY(arena, size_t, count + 2);
  size_t *plan = GS_ARRAY(arena, size_t, pattern->clauses.count);
  gs_map names = {.arena = arena};
  for (size_t i = 0; i < count + 2; i++)
    numbers[i] = i;
  gs_strings late = {0}, early = {0};
  GS_EACH (output, body->outputs)
    gs_type_names(arena, &output->type, true, &late);
  GS_EACH (input, body->inputs) {
    gs_type_names(arena, &input->type, false, &early);
    gs_expr_free_names(arena, input->fill, &early);
  }
  GS_EACH (name, late)
    if (!gs_contains(&early, *name) && !gs_find_attr(&pattern->variables, *name))
      gs_map_set(&names, *name, &numbers[count + 1]);
  for (size_t i = 0; i < count; i++)
    GS_EACH (name, body->nodes.items[i].outputs)
      gs_map_set(&names, *name, &numbers[i + 1]);
  for (size_t i = 0; i < pattern->clauses.count; i++) {
    const gs_clause *clause = &pattern->clauses.items[i];
    plan[i] = stage_of(&names, clause->expr);
    if (clause->kind == GS_CLAUSE_LET)
      gs_map_set(&names, clause->name, &plan[i]);
  }
  return plan;
}

static bool has_mistake(const gs_path *path) {
  return path->doubts.count && path->doubts.items[path->doubts.count - 1].is_error;
}

// Starts a part of the pattern whose constraints have one kind and one treatment.
static void begin(gs_eval *eval, gs_constraint_kind kind, gs_span span, gs_treatment treatment) {
  const struct gs_instance_state *state = eval->owner;
  eval->kind = eval->safety_kind = kind;
  eval->span = span;
  eval->path->assuming = state->assuming && treatment == GS_ASSUME;
}

// A false constraint that was only recorded does not end the run.
static bool end(gs_eval *eval, gs_treatment treatment) {
  const struct gs_instance_state *state = eval->owner;
  if (treatment != GS_ASSUME)
    eval->stopped = eval->path->dead || has_mistake(eval->path);
  eval->path->assuming = state->assuming;
  return !eval->stopped;
}

static bool run_clauses(gs_eval *eval, const size_t *plan, size_t stage) {
  const struct gs_instance_state *state = eval->owner;
  for (size_t i = 0; i < state->pattern->clauses.count; i++) {
    const gs_clause *clause = &state->pattern->clauses.items[i];
    gs_treatment treatment = clause->kind == GS_CLAUSE_WHEN ? state->setup.whens : GS_ASSUME;
    if (plan[i] != stage || clause->kind == GS_CLAUSE_LET || treatment == GS_IGNORE)
      continue;
    // The inputs' ranges see to the bounds that are assumed.
    const gs_expr *rest =
        treatment == GS_ASSUME ? gs_without_bounds(eval->path->arena, state->pattern, clause->expr) : clause->expr;
    if (!rest)
      continue;
    if (rest != clause->expr)
      clause = gs_duplicate(eval->path->arena, &(gs_clause){clause->kind, NULL, rest, clause->message, clause->span}, 1,
                            sizeof *clause);
    begin(eval, clause->kind == GS_CLAUSE_WHEN ? GS_NEED_WHEN : GS_NEED_REQUIRE, clause->span, treatment);
    gs_eval_clause(eval, clause);
    if (!end(eval, treatment))
      return false;
  }
  return true;
}

static bool run_node(gs_eval *eval, const gs_node *node) {
  const struct gs_instance_state *state = eval->owner;
  const gs_values *inputs = &state->pattern->body.inputs;
  gs_strings reads = {0};
  gs_node_reads(eval->path->arena, node, &reads);
  GS_EACH (name, reads) {
    const gs_value *input = gs_find_value(inputs, *name);
    if (input && !gs_need_input(eval, (size_t)(input - inputs->items)))
      return false;
  }
  begin(eval, GS_NEED_REQUIRE, node->span, GS_ASSUME);
  return gs_exec_node(eval->exec, state->scope, node);
}

static bool run_body(gs_eval *eval, gs_instance *instance) {
  const struct gs_instance_state *state = eval->owner;
  const gs_graph *body = &state->pattern->body;
  const size_t *plan = plan_clauses(eval->path->arena, state->pattern);
  GS_EACH (tensor, body->initializers)
    gs_define(state->scope, tensor->name, gs_constant_fact(eval->path, tensor));
  for (size_t i = 0; state->setup.hosts && i < body->inputs.count; i++)
    if (state->setup.hosts[i] && !gs_need_input(eval, i))
      return false;
  for (size_t i = 0; i < body->nodes.count; i++)
    if (!run_clauses(eval, plan, i) || !run_node(eval, &body->nodes.items[i]))
      return false;
  for (size_t i = 0; i < body->inputs.count; i++) {
    if (!gs_need_input(eval, i))
      return false;
    instance->inputs[i] = gs_lookup(state->scope, body->inputs.items[i].name);
  }
  if (!run_clauses(eval, plan, body->nodes.count))
    return false;
  for (size_t i = 0; i < body->outputs.count; i++) {
    const gs_value *output = &body->outputs.items[i];
    const gs_fact *fact = gs_lookup(state->scope, output->name);
    instance->outputs[i] = fact ? fact : gs_unknown_fact(eval->path);
    begin(eval, GS_NEED_DECLARED, output->span, state->setup.declared);
    eval->quiet = state->setup.declared == GS_IGNORE;
    gs_match_type(eval, &output->type, instance->outputs[i], output->name);
    gs_bind_variables(eval, &output->type, GS_UNKNOWN);
    eval->quiet = false;
    if (!end(eval, state->setup.declared))
      return false;
  }
  return run_clauses(eval, plan, body->nodes.count + 1);
}

static void run_rewrite(gs_eval *eval, gs_instance *instance) {
  const gs_pattern *pattern = instance->pattern;
  gs_path *path = eval->path;
  gs_exec exec = *eval->exec; // the compiler makes these nodes itself, so the target's limits do not apply
  exec.support = NULL;
  exec.ranges = false;
  exec.opsets = gs_rewrite_opsets(path->arena, pattern, instance->state->setup.opset);
  gs_scope *scope = gs_scope_new(path, instance->scope);
  struct gs_instance_state *state = instance->state;
  state->new_constants = GS_ARRAY(path->arena, gs_input_state, pattern->becomes->inputs.count);
  state->rewritten = scope;
  bool valid = true;
  begin(eval, GS_NEED_RULE, pattern->span, GS_RECORD);
  GS_EACH (constant, pattern->becomes->inputs)
    valid = valid && gs_make_new_constant(eval, (size_t)(constant - pattern->becomes->inputs.items), scope);
  GS_EACH (node, pattern->becomes->nodes)
    valid = valid && gs_exec_node(&exec, scope, node);
  GS_EACH (declared, pattern->becomes->value_infos) {
    eval->span = declared->span;
    valid = valid && gs_match_type(eval, &declared->type, gs_lookup(scope, declared->name), declared->name);
  }
  end(eval, GS_RECORD);
  instance->rewrite_holds = gs_const(valid);
  for (size_t i = instance->rewrite_from; i < path->constraints.count; i++)
    if (!path->constraints.items[i].assumed && path->constraints.items[i].kind != GS_NEED_INVARIANT)
      instance->rewrite_holds = gs_and(&path->terms, instance->rewrite_holds, path->constraints.items[i].term);
  if (!valid)
    return;
  instance->rewritten = GS_ARRAY(path->arena, const gs_fact *, pattern->body.outputs.count);
  for (size_t i = 0; i < pattern->body.outputs.count; i++) {
    instance->rewritten[i] = gs_lookup(scope, pattern->body.outputs.items[i].name);
    instance->rewrite_holds =
        gs_and(&path->terms, instance->rewrite_holds, gs_same_type(path, instance->outputs[i], instance->rewritten[i]));
  }
}

static void list_variables(gs_map *variables, const gs_binding *binding) {
  if (!binding)
    return;
  list_variables(variables, binding->next);
  gs_map_set(variables, binding->name, &binding->value);
}

bool gs_exec_pattern(gs_exec *exec, const gs_pattern *pattern, const gs_pattern_setup *setup, gs_instance *instance) {
  gs_path *path = exec->path;
  gs_arena *arena = path->arena;
  exec->opsets = gs_pattern_opsets(arena, pattern, setup->opset);
  exec->functions = pattern->functions;
  struct gs_instance_state *state = GS_NEW(arena, struct gs_instance_state);
  *state = (struct gs_instance_state){.eval = gs_eval_for(exec, NULL),
                                      .setup = *setup,
                                      .inputs = GS_ARRAY(arena, gs_input_state, pattern->body.inputs.count),
                                      .scope = gs_scope_new(path, NULL),
                                      .pattern = pattern,
                                      .assuming = path->assuming};
  state->setup.max_rank = setup->max_rank ? setup->max_rank : GS_DEFAULT_MAX_RANK;
  gs_eval *eval = &state->eval;
  eval->resolve = gs_resolve_pattern_name;
  eval->defines = gs_pattern_defines;
  eval->owner = state;
  *instance = (gs_instance){pattern,
                            state->scope,
                            GS_ARRAY(arena, const gs_fact *, pattern->body.inputs.count),
                            GS_ARRAY(arena, const gs_fact *, pattern->body.outputs.count),
                            {.arena = arena},
                            .rewrite_holds = GS_TRUE,
                            .state = state};
  gs_eval *outer = exec->attributes;
  exec->attributes = eval;
  bool valid = run_body(eval, instance);
  instance->rewrite_from = path->constraints.count;
  if (valid && setup->rewrite && pattern->becomes)
    run_rewrite(eval, instance);
  exec->attributes = outer;
  path->assuming = state->assuming;
  state->exec = *exec;
  eval->exec = &state->exec;
  valid = valid && !eval->stopped;
  if (valid || path->explaining)
    list_variables(&instance->variables, eval->bindings);
  return valid;
}

gs_val gs_instance_evaluate(gs_instance *instance, const gs_expr *expr) {
  return gs_eval_quietly(&instance->state->eval, expr);
}
