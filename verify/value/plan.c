// What is worked out once for a wire, when a proof first needs it: its formula, and what holds of all its elements.
#include <math.h>

#include "verify/value/expand.h"

enum { SUMMARY_STEPS = 20000 };

typedef struct gs_plan {
  gs_recipe *recipes;
} gs_plan;

static void note_variable(gs_arena *arena, gs_ints *variables, int64_t variable) {
  GS_EACH (known, *variables)
    if (*known == variable)
      return;
  GS_PUSH(arena, variables, variable);
}

static void note_term(gs_arena *arena, const gs_recipe *recipe, gs_term term, gs_ints *variables) {
  if (!term.node || term.node->id < recipe->first_term)
    return;
  if (term.node->var)
    note_variable(arena, variables, (int64_t)(term.node->var->index - recipe->first_variable));
  for (size_t i = 0; i < term.node->count; i++)
    note_term(arena, recipe, term.node->args[i], variables);
}

static void survey(gs_arena *arena, gs_recipe *recipe, const gs_element *element, gs_ints *outer) {
  if (!element)
    return;
  struct gs_usage *usage = &recipe->usages[element->id];
  if (!usage->readers++) {
    if (element->kind == GS_ELEMENT_LOAD)
      recipe->reads[element->input] = true;
    note_term(arena, recipe, element->term, &usage->variables);
    for (size_t i = 0; i < GS_COUNT(element->args); i++)
      survey(arena, recipe, element->args[i], &usage->variables);
    for (size_t i = 0; element->kind == GS_ELEMENT_LOAD && i < element->count; i++) {
      note_term(arena, recipe, element->subscripts[i].index, &usage->variables);
      survey(arena, recipe, element->subscripts[i].computed, &usage->variables);
    }
    for (size_t i = 0; element->kind == GS_ELEMENT_REDUCE && i < element->count; i++) {
      const gs_term_node *bound = element->loops[i].index.node;
      GS_KEEP(variable, usage->variables, !bound || (size_t)*variable != bound->var->index - recipe->first_variable);
    }
  }
  GS_EACH (variable, usage->variables)
    note_variable(arena, outer, *variable);
}

static bool has_type(const gs_formula *formula, const gs_fact *fact) {
  bool same = gs_is_plain(fact) && gs_same_term(formula->type->dtype, fact->dtype) && formula->type->rank == fact->rank;
  for (size_t i = 0; same && i < fact->rank; i++)
    same = gs_same_term(formula->type->dims[i], fact->dims[i]);
  return same;
}

static gs_plan *make_plan(gs_net *net, const gs_step *step) {
  gs_path *path = net->path;
  const gs_fact **facts = GS_ARRAY(net->arena, const gs_fact *, step->inputs.count);
  for (size_t i = 0; i < step->inputs.count; i++)
    facts[i] = step->inputs.items[i] ? step->inputs.items[i]->fact : NULL;
  gs_recipe common = {.first_variable = path->terms.vars.count, .first_term = path->terms.node_count};
  // The path has the rule's conditions already.
  size_t constraints = path->constraints.count;
  path->assuming = !step->second && !step->conditional;
  const gs_formula *formulas = gs_compile_node(&step->side->exec, step->node, facts);
  path->constraints.count = constraints;
  common.variables = path->terms.vars.count - common.first_variable;
  gs_plan *plan = GS_NEW(net->arena, gs_plan);
  plan->recipes = GS_ARRAY(net->arena, gs_recipe, step->outputs.count);
  for (size_t i = 0; i < step->outputs.count; i++) {
    gs_recipe *recipe = &plan->recipes[i];
    *recipe = common;
    if (formulas && formulas[i].root && has_type(&formulas[i], step->outputs.items[i]->fact) &&
        !path->terms.overflowed) {
      recipe->formula = formulas[i];
      recipe->reads = GS_ARRAY(net->arena, bool, step->inputs.count);
      recipe->usages = GS_ARRAY(net->arena, struct gs_usage, formulas[i].size);
      survey(net->arena, recipe, formulas[i].root, &(gs_ints){0});
    } else {
      recipe->formula.reason = formulas && !formulas[i].root && formulas[i].reason
                                   ? formulas[i].reason
                                   : gs_format(net->arena, "no formula for %s with these sizes", step->node->op);
    }
  }
  return plan;
}

const gs_recipe *gs_recipe_of(gs_net *net, const gs_wire *wire) {
  if (!wire->step->plan)
    wire->step->plan = make_plan(net, wire->step);
  return &wire->step->plan->recipes[wire->output];
}

static long double value_of(gs_dtype dtype, gs_number number, double *error) {
  bool real = gs_dtype_is_float(dtype);
  *error = real && isfinite(number.value) ? fmax(number.high - number.value, number.value - number.low) : 0;
  return real ? number.value : dtype == GS_UINT64 ? (long double)(uint64_t)number.integer : (long double)number.integer;
}

static bool read_constant(const gs_leaf *leaf, int64_t at, long double *value, double *error) {
  const gs_array *array = ((const gs_wire *)leaf->owner)->constant;
  *value = at >= 0 && (size_t)at < array->count ? value_of(array->dtype, gs_number_at(array, (size_t)at), error) : NAN;
  return isfinite(*value);
}

static void summarise_constant(gs_wire *wire) {
  const gs_array *array = wire->constant;
  gs_leaf *leaf = &wire->leaf;
  *leaf = (gs_leaf){array->dtype, {INFINITY, -INFINITY}, true, .read = read_constant, .owner = wire};
  for (size_t i = 0; i < array->count; i++) {
    double error;
    long double value = value_of(array->dtype, gs_number_at(array, i), &error);
    leaf->range.low = value < leaf->range.low ? value : leaf->range.low;
    leaf->range.high = value > leaf->range.high ? value : leaf->range.high;
    leaf->nonzero &= value != 0;
    leaf->special |= !isfinite(value);
  }
  if (leaf->special || !array->count)
    leaf->range = gs_dtype_range(array->dtype);
}

// Its inputs are summarised.
static void summarise_result(gs_net *net, gs_wire *wire, gs_arena *scratch) {
  gs_dtype dtype = gs_wire_dtype(wire);
  gs_leaf leaf = {dtype, gs_dtype_range(dtype), .owner = wire};
  bool partial = wire->step && (wire->step->second || wire->step->conditional);
  for (size_t i = 0; wire->step && i < wire->step->inputs.count; i++) {
    const gs_wire *input = gs_canonical(wire->step->inputs.items[i]);
    leaf.special |= input && input->leaf.special;
    partial |= input && input->partial;
  }
  if (wire->step && gs_recipe_of(net, wire)->formula.root) {
    partial = true;
    gs_arena_reset(scratch);
    gs_polys *store = gs_polys_new(scratch, net->path, SUMMARY_STEPS);
    gs_expander expander = {scratch, net, store};
    gs_term *index = GS_ARRAY(scratch, gs_term, wire->fact->rank);
    for (size_t i = 0; i < wire->fact->rank; i++)
      index[i] = gs_free_index(store, wire->fact->dims[i]);
    gs_element_term element = gs_expand_formula(&expander, wire, index);
    gs_failures failures = gs_list_failures(&expander, element.hazards);
    GS_KEEP(failure, failures, !failure->fatal || wire->step->second || wire->step->conditional);
    gs_poly zero = gs_poly_equals(store, element.value, gs_poly_int(store, 0));
    gs_range range = gs_poly_range(element.value);
    if (gs_polys_charge(store, 1)) {
      leaf.range = (gs_range){fmaxl(range.low, leaf.range.low), fminl(range.high, leaf.range.high)};
      leaf.nonzero = gs_poly_is_zero(zero);
      leaf.special = gs_poly_is_special(element.value);
      partial = failures.count;
    }
  }
  leaf.special &= gs_dtype_is_float(dtype);
  wire->leaf = leaf;
  wire->partial = partial;
}

// A network may be too deep to recurse over.
void gs_summarise_wire(gs_net *net, gs_wire *wire) {
  if (wire->summarised)
    return;
  if (wire->constant) {
    summarise_constant(wire);
    wire->summarised = true;
    return;
  }
  gs_arena *arena = gs_arena_new(net->arena), *scratch = gs_arena_child(arena);
  gs_wires waiting = {0};
  GS_PUSH(arena, &waiting, wire);
  while (waiting.count) {
    size_t count = waiting.count;
    wire = waiting.items[count - 1];
    for (size_t i = 0; wire->step && !wire->summarised && i < wire->step->inputs.count; i++) {
      gs_wire *input = gs_canonical(wire->step->inputs.items[i]);
      if (input && input->constant)
        gs_summarise_wire(net, input);
      else if (input && !input->summarised)
        GS_PUSH(arena, &waiting, input);
    }
    if (waiting.count > count)
      continue;
    if (!wire->summarised)
      summarise_result(net, wire, scratch);
    wire->summarised = true;
    waiting.count--;
  }
  gs_arena_free(arena);
}
