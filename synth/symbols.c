// Decides which symbolic dimensions of the seed a grafted model keeps.
//
// The seed is run with them symbolic, and what it requires is assumed. The grafted model is then run in the same path,
// and what it requires is only recorded. A dimension is pinned if it occurs in a condition that does not follow.
#include "synth/finish.h"

struct restorer {
  const gs_workshop *shop;
  const gs_seed *seed;
  gs_map pinned; // names of dimensions; any value but NULL
  gs_survey *survey;
};

// The model's inputs, with the names of the dimensions that are not pinned. Pinned ones are bound in `exec`.
static bool symbolic_inputs(struct restorer *restorer, const gs_model *model, gs_exec *exec, gs_values *inputs) {
  gs_arena *arena = restorer->shop->arena;
  bool any = false;
  *inputs = model->graph.inputs;
  GS_UNSHARE(arena, inputs);
  GS_EACH (input, *inputs) {
    const gs_value *original = gs_find_value(&restorer->seed->model->graph.inputs, input->name);
    GS_UNSHARE(arena, &input->type.dims);
    for (size_t i = 0; original && i < input->type.dims.count; i++) {
      gs_dim *dim = &input->type.dims.items[i];
      const gs_dim *declared = &original->type.dims.items[i];
      if (declared->kind == GS_DIM_NAMED && gs_map_get(&restorer->pinned, declared->name)) {
        gs_bind_symbol(exec, declared->name, gs_const(dim->size));
      } else if (declared->kind == GS_DIM_NAMED) {
        *dim = *declared;
        any = true;
      }
    }
  }
  return any;
}

bool gs_is_implied(gs_solver *solver, gs_path *path, size_t assumed, gs_term term, bool thorough) {
  for (size_t i = 0; i < assumed; i++)
    if (gs_same_term(path->constraints.items[i].term, term))
      return true;
  gs_term broken = gs_not(&path->terms, term);
  gs_question question = {&broken, 1, .search_only = !thorough};
  return (assumed || thorough) && gs_solve(solver, path, &question, NULL) == GS_UNSAT;
}

// False if the term has none.
static bool pin_symbols_of(struct restorer *restorer, const gs_exec *exec, gs_term term) {
  bool *seen = GS_ARRAY(restorer->shop->arena, bool, exec->path->terms.vars.count), any = false;
  gs_mark_vars(term, seen);
  GS_EACH (var, exec->path->terms.vars)
    if (seen[(*var)->index] && gs_map_get(&exec->symbols, (*var)->name)) {
      gs_map_set(&restorer->pinned, (*var)->name, *var);
      any = true;
    }
  return any;
}

enum outcome { KEPT, PINNED_MORE, NONE_LEFT };

static enum outcome try_symbols(struct restorer *restorer, gs_model *model) {
  const gs_workshop *shop = restorer->shop;
  const gs_model *seed = restorer->seed->model;
  gs_path *path = gs_path_new(shop->arena, NULL);
  path->explaining = false;
  gs_exec of_seed = gs_exec_for(path, shop->rules, seed);
  of_seed.zero_dims = shop->zero_dims;
  of_seed.ignore_declared = true;
  gs_graph graph = model->graph;
  if (!symbolic_inputs(restorer, model, &of_seed, &graph.inputs) ||
      (restorer->seed->demanding && !gs_exec_graph(&of_seed, gs_scope_new(path, NULL), &seed->graph)))
    return NONE_LEFT;
  size_t assumed = path->constraints.count, pinned = restorer->pinned.entries.count;
  gs_survey *survey = restorer->survey;
  *survey = (gs_survey){model, gs_exec_for(path, shop->rules, model), gs_scope_new(path, NULL)};
  survey->exec.symbols = of_seed.symbols;
  survey->exec.support = shop->support;
  survey->exec.zero_dims = shop->zero_dims;
  path->assuming = false;
  if (!gs_exec_graph(&survey->exec, survey->scope, &graph) || path->doubts.count || path->terms.overflowed)
    return NONE_LEFT;
  bool holds = true;
  for (size_t i = assumed; i < path->constraints.count; i++) {
    gs_constraint constraint = path->constraints.items[i];
    if (constraint.assumed || gs_is_implied(shop->solver, path, assumed, constraint.term, false))
      continue;
    holds = false;
    if (!pin_symbols_of(restorer, &survey->exec, constraint.term))
      return NONE_LEFT;
  }
  if (holds)
    model->graph.inputs = graph.inputs;
  return holds ? KEPT : restorer->pinned.entries.count > pinned ? PINNED_MORE : NONE_LEFT;
}

bool gs_restore_symbols(const gs_workshop *shop, const gs_seed *seed, gs_model *model, gs_survey *survey) {
  struct restorer restorer = {shop, seed, {.arena = shop->arena}, survey};
  // A constant has one size.
  GS_EACH (input, seed->model->graph.inputs)
    GS_EACH (dim, input->type.dims)
      if (input->is_const && dim->kind == GS_DIM_NAMED)
        gs_map_set(&restorer.pinned, dim->name, dim);
  enum outcome outcome = PINNED_MORE;
  while (outcome == PINNED_MORE)
    outcome = try_symbols(&restorer, model);
  return outcome == KEPT;
}
