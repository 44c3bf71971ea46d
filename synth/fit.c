// Opens a path through a pattern, and solves it for a site.
#include "synth/fit.h"

#include "synth/site.h"

// A trail backtracks over its last choices first. Starting afresh gives the early ones another chance.
enum { PATHS_PER_TRAIL = 12 };

static bool has_fixed_rank(const gs_type *type) {
  GS_EACH (dim, type->dims)
    if (dim->kind == GS_DIM_PACK)
      return false;
  return type->ranked;
}

// A tensor of which only the rank is decided.
static const gs_fact *any_tensor(const gs_workshop *shop, gs_path *path, const gs_value *input, const gs_fit *fit) {
  gs_terms *terms = &path->terms;
  gs_term dtype = input->type.dtype_variable || input->type.kind != GS_TYPE_TENSOR
                      ? gs_new_var(terms, GS_VAR_DTYPE, "dtype", 1, GS_DTYPE_COUNT - 1)
                      : gs_const(input->type.dtype);
  gs_term *dims = GS_ARRAY(path->arena, gs_term, fit->rank);
  for (size_t i = 0; i < fit->rank; i++)
    dims[i] =
        gs_new_var(terms, GS_VAR_DIM, gs_format(path->arena, "%s[%zu]", input->name, i), !shop->zero_dims, GS_MAX_DIM);
  return gs_tensor_fact(path, dtype, dims, fit->rank);
}

static bool demand(gs_path *path, gs_term term) {
  return gs_constrain(path, (gs_constraint){.term = term, .kind = GS_NEED_HOST});
}

static bool is_predictable(const gs_fact *fact) {
  if (fact->kind != GS_TYPE_TENSOR || !fact->ranked)
    return false;
  for (size_t i = 0; i < fact->rank; i++)
    if (gs_has_data(fact->dims[i]))
      return false;
  return true;
}

// An empty tensor compares equal to anything, so only a pattern that spells out a 0 gets one.
static bool avoid_empty_tensors(gs_path *path, const gs_instance *instance) {
  GS_EACH (entry, instance->scope->facts.entries) {
    const gs_fact *fact = entry->value;
    for (size_t i = 0; is_predictable(fact) && i < fact->rank; i++)
      if (!gs_is_const(fact->dims[i]) && !demand(path, gs_le(&path->terms, gs_const(1), fact->dims[i])))
        return false;
  }
  return true;
}

static bool run_pattern(const gs_workshop *shop, gs_fit *fit) {
  gs_path *path = fit->path;
  const gs_values *inputs = &fit->pattern->body.inputs;
  size_t lead = gs_lead_input(fit->pattern);
  const gs_fact **hosts = GS_ARRAY(path->arena, const gs_fact *, inputs->count);
  if (fit->rank != GS_ANY_RANK && !has_fixed_rank(&inputs->items[lead].type))
    hosts[lead] = any_tensor(shop, path, &inputs->items[lead], fit);
  gs_exec *exec = GS_NEW(path->arena, gs_exec);
  *exec = (gs_exec){.path = path, .rules = shop->rules, .support = shop->support, .zero_dims = shop->zero_dims};
  gs_pattern_setup setup = {.opset = fit->opset,
                            .max_rank = shop->max_rank,
                            .whens = GS_ASSUME,
                            .declared = GS_ASSUME,
                            .rewrite = fit->breaks_rewrite,
                            .hosts = hosts};
  if (!gs_exec_pattern(exec, fit->pattern, &setup, &fit->instance) || path->doubts.count)
    return false;
  fit->lead = fit->instance.inputs[lead];
  fit->result = fit->instance.outputs[0];
  if (fit->breaks_rewrite && !demand(path, gs_not(&path->terms, fit->instance.rewrite_holds)))
    return false;
  return is_predictable(fit->lead) && is_predictable(fit->result) &&
         (shop->zero_dims || fit->near_miss || avoid_empty_tensors(path, &fit->instance));
}

static bool solve(const gs_workshop *shop, gs_fit *fit, gs_term first, gs_term second, bool thorough) {
  gs_term goals[] = {first, second};
  gs_question question = {goals, GS_COUNT(goals), .random = shop->random, .search_only = !thorough};
  int64_t *witness;
  if (gs_is(first, 0) || gs_is(second, 0) || gs_solve(shop->solver, fit->path, &question, &witness) != GS_SAT)
    return false;
  fit->goals[0] = first;
  fit->goals[1] = second;
  fit->witness = witness;
  return true;
}

static gs_dtype lead_dtype(const gs_fit *fit) {
  int64_t dtype = GS_UNDEFINED;
  gs_evaluate(fit->lead->dtype, fit->witness, &dtype);
  return (gs_dtype)dtype;
}

bool gs_open_fit(const gs_workshop *shop, gs_arena *scratch, gs_fit *fit, size_t paths, bool thorough) {
  if (gs_lead_input(fit->pattern) == SIZE_MAX || !fit->pattern->body.outputs.count)
    return false;
  gs_trail *trail = NULL;
  for (size_t i = 0; i < paths; i++) {
    if (i % PATHS_PER_TRAIL == 0)
      trail = gs_trail_new(shop->arena, shop->random);
    gs_arena_reset(scratch);
    fit->path = gs_path_new(scratch, trail);
    fit->path->explaining = false;
    if (run_pattern(shop, fit) && solve(shop, fit, GS_TRUE, GS_TRUE, thorough)) {
      fit->asked = fit->taken = GS_DTYPE_BIT(lead_dtype(fit));
      return true;
    }
    if (!gs_trail_next(trail))
      break;
  }
  return false;
}

bool gs_fit_takes(const gs_workshop *shop, gs_fit *fit, gs_dtype dtype) {
  if (!(fit->asked & GS_DTYPE_BIT(dtype)) &&
      solve(shop, fit, gs_eq(&fit->path->terms, fit->lead->dtype, gs_const(dtype)), GS_TRUE, false))
    fit->taken |= GS_DTYPE_BIT(dtype);
  fit->asked |= GS_DTYPE_BIT(dtype);
  return fit->taken & GS_DTYPE_BIT(dtype);
}

void gs_keep_lead(gs_fit *fit, bool shape_too) {
  gs_path *path = fit->path;
  gs_form form = gs_form_of(path->arena, fit->lead, fit->witness);
  const gs_fact *kept = gs_concrete_fact(path, form.dtype, form.dims, form.rank);
  demand(path, gs_linked(path, kept, fit->lead, (gs_link){shape_too ? GS_SAME_SHAPE : GS_ANY_SHAPE}));
  fit->asked = GS_ALL_DTYPES;
  fit->taken = GS_DTYPE_BIT(form.dtype);
}

bool gs_solve_fit(const gs_workshop *shop, gs_fit *fit, const gs_fact *host, gs_link in, const gs_fact *replaced,
                  gs_link out) {
  gs_term leaves = replaced ? gs_linked(fit->path, fit->result, replaced, out) : GS_TRUE;
  return !gs_is(leaves, 0) && solve(shop, fit, gs_linked(fit->path, host, fit->lead, in), leaves, false);
}

const char *gs_fit_smtlib(gs_arena *arena, const gs_fit *fit) {
  gs_text text = {.arena = arena};
  gs_print_smtlib(&text, fit->path, &(gs_question){fit->goals, GS_COUNT(fit->goals)});
  return gs_text_string(&text);
}
