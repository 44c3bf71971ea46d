// Editing a draft, and proving what changed.
#include "synth/draft.h"

#include <string.h>

gs_form gs_form_of(gs_arena *arena, const gs_fact *fact, const int64_t *witness) {
  int64_t dtype = GS_UNDEFINED, *dims = GS_ARRAY(arena, int64_t, fact->rank);
  gs_evaluate(fact->dtype, witness, &dtype);
  for (size_t i = 0; i < fact->rank; i++)
    if (!gs_evaluate(fact->dims[i], witness, &dims[i]))
      dims[i] = INT64_MAX;
  return (gs_form){(gs_dtype)dtype, fact->rank, dims};
}

size_t gs_form_size(gs_form form) {
  size_t count;
  return gs_element_count(form.dims, form.rank, &count) ? count : SIZE_MAX;
}

size_t gs_fact_size(const gs_fact *concrete) {
  size_t count = 1;
  for (size_t i = 0; i < concrete->rank; i++)
    if (__builtin_mul_overflow(count, concrete->dims[i].value, &count))
      return SIZE_MAX;
  return count;
}

static bool is_concrete_tensor(const gs_fact *fact) {
  return fact->kind == GS_TYPE_TENSOR && gs_fact_is_concrete(fact);
}

bool gs_same_form(const gs_fact *a, const gs_fact *b) {
  if (!is_concrete_tensor(a) || !is_concrete_tensor(b) || a->dtype.value != b->dtype.value || a->rank != b->rank)
    return false;
  for (size_t i = 0; i < a->rank; i++)
    if (a->dims[i].value != b->dims[i].value)
      return false;
  return true;
}

bool gs_is_exchangeable_dtype(gs_dtype dtype) { return dtype >= GS_FLOAT && dtype <= GS_UINT64; }

bool gs_is_exchangeable(const gs_fact *fact) {
  return is_concrete_tensor(fact) && gs_is_exchangeable_dtype((gs_dtype)fact->dtype.value);
}

gs_draft gs_copy_draft(gs_arena *arena, const gs_draft *draft) {
  gs_draft copy = *draft;
  GS_UNSHARE(arena, &copy.opsets);
  GS_UNSHARE(arena, &copy.functions);
  GS_UNSHARE(arena, &copy.config);
  GS_UNSHARE(arena, &copy.slots);
  GS_UNSHARE(arena, &copy.steps);
  GS_UNSHARE(arena, &copy.outputs);
  GS_UNSHARE(arena, &copy.grafts);
  return copy;
}

size_t gs_add_slot(gs_arena *arena, gs_draft *draft, gs_slot slot) {
  GS_PUSH(arena, &draft->slots, slot);
  return draft->slots.count - 1;
}

void gs_name_slot(gs_names *names, const char *name, size_t slot) {
  gs_map_set(names, name, gs_duplicate(names->arena, &slot, 1, sizeof slot));
}

size_t gs_named_slot(const gs_names *names, const char *name) { return *(const size_t *)gs_map_get(names, name); }

static size_t define_slot(gs_arena *arena, gs_draft *draft, gs_slot slot, gs_names *names, const gs_scope *scope) {
  slot.fact = scope ? gs_lookup(scope, slot.name) : NULL;
  size_t id = gs_add_slot(arena, draft, slot);
  gs_name_slot(names, slot.name, id);
  return id;
}

void gs_insert_graph(gs_arena *arena, gs_draft *draft, const gs_graph *graph, size_t position, unsigned owner,
                     gs_names *names, const gs_scope *scope) {
  GS_EACH (tensor, graph->initializers)
    define_slot(arena, draft, (gs_slot){.name = tensor->name, .data = tensor, .origin = GS_STORED, .owner = owner},
                names, scope);
  size_t added = graph->nodes.count, total = draft->steps.count + added;
  gs_step *steps = GS_ARRAY(arena, gs_step, total);
  for (size_t i = 0; i < draft->steps.count; i++)
    steps[i < position ? i : i + added] = draft->steps.items[i];
  for (size_t i = 0; i < added; i++) {
    gs_step *step = &steps[position + i];
    *step = (gs_step){.node = &graph->nodes.items[i], .owner = owner};
    gs_strings reads = {0};
    gs_node_reads(arena, step->node, &reads);
    GS_EACH (name, reads)
      if (**name)
        GS_PUSH(arena, &step->reads, gs_named_slot(names, *name));
    GS_EACH (name, step->node->outputs)
      if (**name)
        GS_PUSH(arena, &step->writes,
                define_slot(arena, draft, (gs_slot){.name = *name, .owner = owner}, names, scope));
  }
  draft->steps.items = steps;
  draft->steps.count = draft->steps.capacity = total;
}

bool gs_step_reads(const gs_step *step, size_t slot) {
  GS_EACH (read, step->reads)
    if (*read == slot)
      return true;
  return false;
}

static bool is_open(const gs_step *step) { return step->owner == GS_SEED && !step->frozen; }

void gs_redirect_slot(gs_arena *arena, gs_draft *draft, size_t position, bool alone, size_t from, size_t to) {
  for (size_t i = position; i < (alone ? position + 1 : draft->steps.count); i++) {
    gs_step *step = &draft->steps.items[i];
    if (!is_open(step) || !gs_step_reads(step, from))
      continue;
    gs_node *node = GS_NEW(arena, gs_node);
    *node = gs_copy_node(arena, step->node);
    gs_redirect_reads(node, draft->slots.items[from].name, draft->slots.items[to].name);
    step->node = node;
    GS_UNSHARE(arena, &step->reads);
    GS_EACH (read, step->reads)
      if (*read == from)
        *read = to;
  }
}

void gs_export_slot(gs_arena *arena, gs_draft *draft, size_t slot) {
  if (!draft->slots.items[slot].exported)
    GS_PUSH(arena, &draft->outputs, slot);
  draft->slots.items[slot].exported = true;
}

static size_t variety_of(const gs_fact *fact, size_t of_sources) {
  if (!fact || !is_concrete_tensor(fact))
    return of_sources;
  size_t size = gs_fact_size(fact);
  return fact->low == fact->high && fact->dtype.value != GS_STRING ? 1 : size < of_sources ? size : of_sources;
}

void gs_index_draft(gs_draft *draft) {
  gs_slot *slots = draft->slots.items;
  GS_EACH (slot, draft->slots) {
    slot->ready = 0;
    slot->first_reader = SIZE_MAX;
    slot->held = false;
    slot->variety = variety_of(slot->fact, SIZE_MAX);
  }
  for (size_t i = 0; i < draft->steps.count; i++) {
    const gs_step *step = &draft->steps.items[i];
    GS_EACH (read, step->reads)
      if (!is_open(step))
        slots[*read].held = true;
      else if (slots[*read].first_reader == SIZE_MAX)
        slots[*read].first_reader = i;
    size_t variety = 1;
    GS_EACH (read, step->reads)
      if (slots[*read].variety > variety && slots[*read].fact &&
          (!slots[*read].fact->constant || slots[*read].origin == GS_DRAWN))
        variety = slots[*read].variety;
    GS_EACH (write, step->writes) {
      slots[*write].ready = i + 1;
      slots[*write].variety = variety_of(slots[*write].fact, variety);
    }
  }
}

void gs_retarget_draft(gs_arena *arena, gs_draft *draft, int64_t opset) {
  gs_set_opset(arena, &draft->opsets, "", opset);
  GS_EACH (function, draft->functions) {
    GS_UNSHARE(arena, &function->opsets);
    gs_set_opset(arena, &function->opsets, "", opset);
  }
}

static bool is_obligation(const gs_constraint *constraint) {
  return constraint->kind != GS_NEED_DATA && constraint->kind != GS_NEED_CHOICE &&
         constraint->kind != GS_NEED_INVARIANT;
}

static bool report(gs_diags *why, gs_arena *arena, const gs_node *node, gs_span span, const char *reason) {
  if (!why)
    return false;
  return node ? gs_error(why, span, "%s: %s", gs_describe_node(arena, node), reason)
              : gs_error(why, span, "%s", reason);
}

bool gs_path_is_proof(const gs_path *path, gs_diags *why) {
  if (path->doubts.count) {
    const gs_doubt *doubt = path->doubts.items;
    return report(why, path->arena, doubt->node, doubt->span, doubt->reason);
  }
  for (size_t i = path->constraints.count; i-- > 0;) {
    const gs_constraint *constraint = &path->constraints.items[i];
    if (is_obligation(constraint))
      return why && report(why, path->arena, constraint->node, constraint->span, gs_explain(path, constraint));
  }
  return !path->terms.overflowed || gs_error(why, GS_NOWHERE, "a size does not fit in 64 bits");
}

// Whether the fact holds no term of its path, so that another path can use it.
static bool is_portable(const gs_fact *fact) {
  if (!is_concrete_tensor(fact))
    return false;
  for (size_t i = 0; fact->values.kind == GS_VAL_LIST && i < fact->values.list.count; i++) {
    const gs_val *item = &fact->values.list.items[i];
    if (item->kind != GS_VAL_REAL && !gs_is_const(item->term))
      return false;
  }
  return true;
}

static bool says_the_same(const gs_fact *a, const gs_fact *b) {
  return a && gs_same_form(a, b) && a->low == b->low && a->high == b->high && a->constant == b->constant &&
         a->values.kind == GS_VAL_UNKNOWN && b->values.kind == GS_VAL_UNKNOWN && a->data == b->data;
}

static bool is_current(const gs_draft *draft, const gs_step *step) {
  for (size_t i = 0; step->seen && i < step->reads.count; i++)
    if (step->seen[i] != draft->slots.items[step->reads.items[i]].fact)
      return false;
  return step->seen;
}

static bool prove_step(gs_exec *exec, gs_draft *draft, gs_step *step) {
  gs_scope *scope = gs_scope_new(exec->path, NULL);
  const gs_fact **seen = GS_ARRAY(exec->path->arena, const gs_fact *, step->reads.count);
  for (size_t i = 0; i < step->reads.count; i++) {
    gs_slot *slot = &draft->slots.items[step->reads.items[i]];
    seen[i] = slot->fact;
    gs_define(scope, slot->name, slot->fact);
  }
  step->seen = NULL;
  exec->risks.count = 0;
  if (!gs_exec_node(exec, scope, step->node) || !gs_path_is_proof(exec->path, NULL))
    return false;
  step->seen = seen;
  step->risk = 0;
  GS_EACH (risk, exec->risks)
    step->risk += risk->clause ? GS_RISK_OF_NAN : GS_RISK_OF_OVERFLOW;
  GS_EACH (write, step->writes) {
    gs_slot *slot = &draft->slots.items[*write];
    const gs_fact *fact = gs_lookup(scope, slot->name);
    if (!is_portable(fact))
      step->seen = NULL;
    if (!says_the_same(slot->fact, fact))
      slot->fact = fact;
  }
  return true;
}

static bool keeps_promise(const gs_slot *slot) {
  const gs_fact *fact = slot->fact, *promise = slot->promise;
  return !promise ||
         (gs_same_form(fact, promise) && !fact->constant && fact->low >= promise->low && fact->high <= promise->high);
}

bool gs_prove_draft(const gs_workshop *shop, gs_draft *draft, gs_diags *why) {
  gs_path *path = gs_path_new(shop->arena, NULL);
  path->explaining = why;
  gs_exec exec = {.path = path,
                  .rules = shop->rules,
                  .opsets = draft->opsets,
                  .functions = draft->functions,
                  .support = shop->support,
                  .ranges = true};
  GS_EACH (slot, draft->slots)
    if (slot->origin == GS_STORED && !slot->fact) {
      gs_fact *fact = gs_constant_fact(path, slot->data);
      gs_bound_by_contents(fact);
      slot->fact = fact;
    }
  draft->risk = 0;
  draft->values_at_fault = false;
  for (draft->proved_steps = 0; draft->proved_steps < draft->steps.count; draft->proved_steps++) {
    gs_step *step = &draft->steps.items[draft->proved_steps];
    if (!is_current(draft, step) && !prove_step(&exec, draft, step)) {
      draft->values_at_fault =
          path->dead && path->constraints.items[path->constraints.count - 1].kind == GS_NEED_VALUES;
      gs_path_is_proof(path, why);
      return false;
    }
    draft->risk += step->risk;
  }
  GS_EACH (slot, draft->slots)
    if (!keeps_promise(slot))
      return gs_error(why, GS_NOWHERE, "'%s' no longer suits the graft that reads it", slot->name);
  return true;
}

static gs_value declare(gs_arena *arena, const gs_slot *slot) {
  gs_value value = {.name = slot->name, .is_const = slot->origin == GS_DRAWN};
  if (is_concrete_tensor(slot->fact)) {
    gs_form form = gs_form_of(arena, slot->fact, NULL);
    value.type = gs_tensor_type(arena, form.dtype, form.dims, form.rank);
  }
  return value;
}

gs_model *gs_draft_model(gs_arena *arena, const gs_draft *draft, const char *name) {
  gs_model *model = GS_NEW(arena, gs_model);
  *model = (gs_model){.opsets = draft->opsets, .functions = draft->functions, .graph.name = name};
  GS_UNSHARE(arena, &model->opsets);
  GS_UNSHARE(arena, &model->functions);
  gs_graph *graph = &model->graph;
  GS_EACH (slot, draft->slots)
    if (slot->origin == GS_STORED)
      GS_PUSH(arena, &graph->initializers, *slot->data);
    else if (slot->origin != GS_COMPUTED)
      GS_PUSH(arena, &graph->inputs, declare(arena, slot));
  GS_EACH (step, draft->steps)
    GS_PUSH(arena, &graph->nodes, *step->node);
  GS_EACH (output, draft->outputs) {
    gs_value value = declare(arena, &draft->slots.items[*output]);
    value.is_const = false;
    GS_PUSH(arena, &graph->outputs, value);
  }
  return model;
}
