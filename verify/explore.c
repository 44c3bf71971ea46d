#include "verify/explore.h"

gs_explorer gs_explorer_new(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                            gs_pattern_setup setup, size_t budget) {
  setup.max_rank = verifier->max_rank;
  return (gs_explorer){
      verifier, pattern, setup, budget, .scratch = gs_arena_child(arena), .trail = gs_trail_new(arena, NULL)};
}

static bool rank_varies(const gs_type *type) {
  GS_EACH (dim, type->dims)
    if (dim->kind == GS_DIM_PACK)
      return true;
  return type->kind == GS_TYPE_TENSOR && !type->ranked;
}

static const gs_fact **unranked_hosts(gs_path *path, const gs_values *inputs) {
  const gs_fact **hosts = GS_ARRAY(path->arena, const gs_fact *, inputs->count);
  for (size_t i = 0; i < inputs->count; i++) {
    const gs_type *type = &inputs->items[i].type;
    if (!rank_varies(type))
      continue;
    gs_fact *host = gs_type_fact(path, &(gs_type){GS_TYPE_TENSOR, type->dtype});
    if (!type->dtype)
      host->dtype = gs_new_var(&path->terms, GS_VAR_DTYPE, "dtype", 1, GS_DTYPE_COUNT - 1);
    hosts[i] = host;
  }
  return hosts;
}

static void execute(gs_explorer *explorer, bool with_reasons) {
  gs_arena_reset(explorer->scratch);
  gs_path *path = explorer->path = gs_path_new(explorer->scratch, explorer->trail);
  path->explaining = with_reasons;
  path->narrowing = !explorer->explaining;
  gs_exec *exec = GS_NEW(explorer->scratch, gs_exec);
  *exec = (gs_exec){path, explorer->verifier->rules, .support = explorer->verifier->support,
                    .zero_dims = explorer->verifier->zero_dims};
  if (explorer->any_rank)
    explorer->setup.hosts = unranked_hosts(path, &explorer->pattern->body.inputs);
  explorer->instance = (gs_instance){0};
  gs_exec_pattern(exec, explorer->pattern, &explorer->setup, &explorer->instance);
  explorer->clipped |= path->clipped;
}

bool gs_explore(gs_explorer *explorer) {
  if (explorer->path && !gs_trail_next(explorer->trail))
    return false;
  if (!explorer->budget) {
    explorer->cut_short = true;
    return false;
  }
  explorer->budget--;
  execute(explorer, explorer->explaining);
  return true;
}

void gs_explore_again(gs_explorer *explorer) { execute(explorer, true); }

gs_answer gs_path_is_possible(const gs_explorer *explorer) {
  return explorer->path->dead ? GS_UNSAT : gs_solve(explorer->verifier->solver, explorer->path, NULL, NULL);
}

gs_term gs_declared_types_hold(const gs_explorer *explorer) {
  gs_term all = GS_TRUE;
  GS_EACH (constraint, explorer->path->constraints)
    if (constraint->kind == GS_NEED_DECLARED && !constraint->assumed)
      all = gs_and(&explorer->path->terms, all, constraint->term);
  return all;
}

gs_answer gs_has_instance(const gs_arena *like, const gs_verifier *verifier, const gs_pattern *pattern,
                          gs_treatment whens, const gs_opset_classes *classes, size_t *budget) {
  gs_arena *arena = gs_arena_new(like);
  gs_answer answer = GS_UNSAT;
  // Newer opsets allow more.
  for (size_t i = classes->count; i-- > 0 && answer != GS_SAT;) {
    gs_pattern_setup setup = {classes->items[i].last, .whens = whens, .declared = GS_RECORD};
    gs_explorer explorer = gs_explorer_new(arena, verifier, pattern, setup, *budget);
    while (answer != GS_SAT && gs_explore(&explorer)) {
      gs_answer possible = gs_path_is_possible(&explorer);
      if (possible == GS_UNKNOWN_ANSWER)
        explorer.budget = 0; // the next path is likely as hard
      if (possible != GS_UNSAT)
        answer = explorer.path->doubts.count ? GS_UNKNOWN_ANSWER : possible;
    }
    if (explorer.cut_short || (explorer.clipped && answer == GS_UNSAT))
      answer = GS_UNKNOWN_ANSWER;
    *budget = explorer.budget;
    gs_arena_reset(arena);
  }
  gs_arena_free(arena);
  return answer;
}
