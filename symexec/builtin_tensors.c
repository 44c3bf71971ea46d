// The language's functions on tensors, containers and subgraphs.
#include <math.h>

#include "symexec/eval.h"

enum { MAX_ROUNDS = 16 };

static gs_val truth(bool value) { return gs_bool_val(gs_const(value)); }

static gs_val rank(GS_BUILTIN_PARAMETERS) {
  return args[0].fact->ranked ? gs_int_val(gs_const((int64_t)args[0].fact->rank)) : GS_UNKNOWN;
}

static gs_val shape(GS_BUILTIN_PARAMETERS) {
  return args[0].fact->ranked ? gs_dims_val(eval->path, args[0].fact->dims, args[0].fact->rank) : GS_UNKNOWN;
}

static gs_val size(GS_BUILTIN_PARAMETERS) {
  const gs_fact *fact = args[0].fact;
  return fact->ranked ? gs_int_val(gs_product(&eval->path->terms, fact->dims, fact->rank)) : GS_UNKNOWN;
}

static gs_val dtype(GS_BUILTIN_PARAMETERS) {
  gs_term term = gs_element_dtype(args[0].fact);
  return gs_is(term, GS_UNDEFINED) ? GS_UNKNOWN : gs_int_val(term);
}

static gs_val values(GS_BUILTIN_PARAMETERS) {
  gs_fact *fact = (gs_fact *)args[0].fact;
  if (fact->values.kind == GS_VAL_LIST || eval->quiet || !gs_fact_is_concrete(fact))
    return fact->values;
  const gs_dtype_info *info = gs_dtype_about(fact->dtype.value);
  int64_t elements = gs_product(&eval->path->terms, fact->dims, fact->rank).value;
  if (fact->stand_ins.kind == GS_VAL_LIST || elements < 0 || elements > GS_MAX_VALUES ||
      (elements && (info->kind == GS_CLASS_FLOAT || info->kind == GS_CLASS_OTHER)))
    return fact->stand_ins;
  gs_val *items = GS_ARRAY(eval->path->arena, gs_val, (size_t)elements);
  for (int64_t i = 0; i < elements; i++)
    items[i] = gs_int_val(gs_new_var(&eval->path->terms, GS_VAR_DATA, "?", (int64_t)fmax(info->lowest, -GS_MAX_DIM),
                                     (int64_t)fmin(info->highest, GS_MAX_DIM)));
  return fact->stand_ins = gs_list_val(items, (size_t)elements);
}

static gs_val known(GS_BUILTIN_PARAMETERS) {
  return truth((args[0].kind == GS_VAL_FACT ? args[0].fact->values.kind : args[0].kind) > GS_VAL_ABSENT);
}

static gs_val given(GS_BUILTIN_PARAMETERS) { return truth(args[0].kind != GS_VAL_ABSENT); }

static bool is_concrete(gs_val value) {
  if (value.kind == GS_VAL_INT || value.kind == GS_VAL_BOOL || value.kind == GS_VAL_STRING)
    return !value.term.node;
  for (size_t i = 0; value.kind == GS_VAL_LIST && i < value.list.count; i++)
    if (!is_concrete(value.list.items[i]))
      return false;
  return value.kind == GS_VAL_FACT ? gs_fact_is_concrete(value.fact) : value.kind != GS_VAL_UNKNOWN;
}

static gs_val concrete(GS_BUILTIN_PARAMETERS) { return truth(is_concrete(args[0])); }

static gs_val is_constant(GS_BUILTIN_PARAMETERS) { return truth(args[0].fact->constant); }

static gs_val low(GS_BUILTIN_PARAMETERS) { return gs_real_val(args[0].fact->low); }

static gs_val high(GS_BUILTIN_PARAMETERS) { return gs_real_val(args[0].fact->high); }

// These are about where a pattern is placed, which the generator sees to.
static gs_val placement(GS_BUILTIN_PARAMETERS) { return truth(true); }

static gs_val data_size(GS_BUILTIN_PARAMETERS) {
  gs_terms *terms = &eval->path->terms;
  if (count == 2 && gs_same_val(args[0], args[1]))
    return args[0];
  gs_term dim = gs_data_dim(eval->path);
  for (size_t i = 0; i < count; i++)
    if (gs_expect(eval, args[i], GS_VAL_INT, "data_size"))
      gs_demand(eval, GS_NEED_DATA, i ? gs_le(terms, dim, args[i].term) : gs_le(terms, args[i].term, dim),
                "no size is possible");
  return gs_int_val(dim);
}

static gs_val tensor(GS_BUILTIN_PARAMETERS) {
  gs_fact *fact = gs_make_tensor(eval, args[0], args[1]);
  if (count == 3)
    gs_give_values(eval->path, fact, args[2]);
  return gs_fact_val(fact);
}

static const gs_fact *fact_of(gs_eval *eval, gs_val value) {
  return gs_expect(eval, value, GS_VAL_FACT, "this function") ? value.fact : gs_unknown_fact(eval->path);
}

static gs_fact *container(gs_eval *eval, gs_type_kind kind, const gs_fact *element) {
  gs_fact *fact = gs_unknown_fact(eval->path), *common = gs_duplicate(eval->path->arena, element, 1, sizeof *element);
  if (common->kind == GS_TYPE_TENSOR)
    common->values = common->stand_ins = GS_UNKNOWN;
  common->data = NULL;
  fact->kind = kind;
  fact->element = common;
  return fact;
}

static gs_val sequence(GS_BUILTIN_PARAMETERS) {
  bool listed = gs_expect(eval, args[0], GS_VAL_LIST, "sequence");
  size_t length = listed ? args[0].list.count : 0;
  gs_val *items = GS_ARRAY(eval->path->arena, gs_val, length);
  const gs_fact *element = length ? NULL : fact_of(eval, count == 2 ? args[1] : GS_UNKNOWN);
  for (size_t i = 0; i < length; i++) {
    items[i] = gs_fact_val(fact_of(eval, args[0].list.items[i]));
    element = gs_merge_facts(eval->path, element, items[i].fact);
  }
  gs_fact *fact = container(eval, GS_TYPE_SEQUENCE, element);
  fact->values = listed ? gs_list_val(items, length) : GS_UNKNOWN;
  return gs_fact_val(fact);
}

static gs_val sequence_of(GS_BUILTIN_PARAMETERS) {
  return gs_fact_val(container(eval, GS_TYPE_SEQUENCE, fact_of(eval, args[0])));
}

static gs_val optional_of(GS_BUILTIN_PARAMETERS) {
  gs_val item = gs_fact_val(fact_of(eval, args[0]));
  gs_fact *fact = container(eval, GS_TYPE_OPTIONAL, item.fact);
  if (count == 2 && gs_expect(eval, args[1], GS_VAL_BOOL, "optional_of") && !args[1].term.node)
    fact->values = gs_list_val(gs_duplicate(eval->path->arena, &item, 1, sizeof item), (size_t)args[1].term.value);
  return gs_fact_val(fact);
}

static gs_val map_of(GS_BUILTIN_PARAMETERS) {
  gs_fact *fact = container(eval, GS_TYPE_MAP, fact_of(eval, args[1]));
  fact->dtype = args[0].term;
  return gs_fact_val(fact);
}

static gs_val kind(GS_BUILTIN_PARAMETERS) {
  static const char *const names[] = {NULL, "tensor", "sequence", "optional", "map", "tensor"};
  return args[0].fact->kind ? gs_string_val(eval->path, names[args[0].fact->kind]) : GS_UNKNOWN;
}

static gs_val items(GS_BUILTIN_PARAMETERS) { return args[0].fact->element ? args[0].fact->values : GS_UNKNOWN; }

static gs_val element(GS_BUILTIN_PARAMETERS) {
  const gs_fact *common = args[0].fact->element;
  return common ? gs_fact_val(gs_duplicate(eval->path->arena, common, 1, sizeof *common)) : GS_UNKNOWN;
}

static gs_val merge(GS_BUILTIN_PARAMETERS) {
  return gs_fact_val(gs_merge_facts(eval->path, args[0].fact, args[1].fact));
}

static gs_val run(GS_BUILTIN_PARAMETERS) { return gs_run_subgraph(eval, args[0].graph, args[1]); }

static gs_val inputs_of(GS_BUILTIN_PARAMETERS) { return gs_int_val(gs_const((int64_t)args[0].graph->inputs.count)); }

static gs_val outputs_of(GS_BUILTIN_PARAMETERS) { return gs_int_val(gs_const((int64_t)args[0].graph->outputs.count)); }

static gs_val declared_input(GS_BUILTIN_PARAMETERS) {
  const gs_values *inputs = &args[0].graph->inputs;
  int64_t position;
  if (!gs_pin_val(eval, args[1], &position) || position < 0 || (size_t)position >= inputs->count)
    return GS_UNKNOWN;
  return gs_fact_val(gs_type_fact(eval->path, &inputs->items[position].type));
}

// Whether `wide` already allows whatever `next` can be. A data variable is one fixed size, except that
// those that widening made stand for any.
static bool covers(const gs_fact *wide, const gs_fact *next, const bool *free_dims) {
  if (wide->kind == GS_TYPE_NONE || wide == next)
    return true;
  if (wide->kind != next->kind || (wide->values.kind == GS_VAL_LIST && !gs_same_val(wide->values, next->values)) ||
      (!gs_is(wide->dtype, GS_UNDEFINED) && !wide->dtype.node && !gs_same_term(wide->dtype, next->dtype)))
    return false;
  if (wide->element)
    return covers(wide->element, next->element, free_dims);
  bool same = !wide->ranked || (next->ranked && wide->rank == next->rank);
  for (size_t i = 0; same && i < wide->rank; i++) {
    const gs_var *var = wide->dims[i].node ? wide->dims[i].node->var : NULL;
    same = gs_same_term(wide->dims[i], next->dims[i]) || (var && free_dims[var->index]);
  }
  return same && wide->low <= next->low && next->high <= wide->high;
}

// Merges, and opens a range that is still growing, so that a few rounds reach the fixed point.
static const gs_fact *widen(gs_eval *eval, const gs_fact *wide, const gs_fact *next) {
  gs_fact *merged = (gs_fact *)gs_merge_facts(eval->path, wide, next);
  const gs_dtype_info *info = gs_dtype_about(merged->dtype.node ? GS_UNDEFINED : merged->dtype.value);
  if (merged->low < wide->low)
    merged->low = fmin(merged->low, info->lowest);
  if (merged->high > wide->high)
    merged->high = fmax(merged->high, info->highest);
  if (merged->element) {
    merged->values = GS_UNKNOWN;
    merged->element = wide->element == next->element ? wide->element : widen(eval, wide->element, next->element);
  }
  return merged;
}

static gs_val iterate(GS_BUILTIN_PARAMETERS) {
  gs_arena *arena = eval->path->arena;
  size_t before = args[1].list.count, carried = args[2].list.count;
  gs_val inputs = gs_arithmetic(eval, GS_EXPR_ADD, gs_arithmetic(eval, GS_EXPR_ADD, args[1], args[2]), args[3]);
  int64_t at;
  if (inputs.kind != GS_VAL_LIST || !gs_pin_val(eval, args[4], &at))
    return GS_UNKNOWN;
  if (at < 0 || (size_t)at + carried > args[0].graph->outputs.count)
    return gs_fault(eval, "iterate needs an output for each carried value");
  gs_val *state = gs_duplicate(arena, inputs.list.items, inputs.list.count, sizeof *state);
  GS_VEC(size_t) made = {0}; // the variables that widening has made
  for (int round = 0; round < MAX_ROUNDS; round++) {
    gs_val results = gs_run_subgraph(eval, args[0].graph, gs_list_val(state, inputs.list.count));
    if (results.kind != GS_VAL_LIST)
      return GS_UNKNOWN;
    size_t var_count = eval->path->terms.vars.count;
    bool stable = true, *free_dims = GS_ARRAY(arena, bool, var_count);
    GS_EACH (index, made)
      free_dims[*index] = true;
    for (size_t i = 0; i < carried; i++) {
      const gs_fact *wide = fact_of(eval, state[before + i]), *next = results.list.items[(size_t)at + i].fact;
      if (!covers(wide, next, free_dims)) {
        state[before + i] = gs_fact_val(widen(eval, wide, next));
        stable = false;
      }
    }
    if (stable)
      return results;
    for (size_t index = var_count; index < eval->path->terms.vars.count; index++)
      GS_PUSH(arena, &made, index);
  }
  return gs_give_up(eval, "the types that its body carries do not settle");
}

const gs_builtin gs_tensor_builtins[] = {
    {"rank", "t", 1, 1, rank},
    {"shape", "t", 1, 1, shape},
    {"size", "t", 1, 1, size},
    {"dtype", "t", 1, 1, dtype},
    {"values", "t", 1, 1, values},
    {"known", "a", 1, 1, known},
    {"given", "a", 1, 1, given},
    {"concrete", "a", 1, 1, concrete},
    {"is_constant", "t", 1, 1, is_constant},
    {"low", "t", 1, 1, low},
    {"high", "t", 1, 1, high},
    {"single_use", "t", 1, 1, placement},
    {"static", "t", 1, 1, placement},
    {"fresh", "t", 1, 1, placement},
    {"data_size", "a", 1, 2, data_size},
    {"tensor", "a", 2, 3, tensor},
    {"sequence", "a", 1, 2, sequence},
    {"sequence_of", "a", 1, 1, sequence_of},
    {"optional_of", "a", 1, 2, optional_of},
    {"map_of", "ia", 2, 2, map_of},
    {"kind", "t", 1, 1, kind},
    {"items", "t", 1, 1, items},
    {"element", "t", 1, 1, element},
    {"merge", "t", 2, 2, merge},
    {"run", "gl", 2, 2, run},
    {"inputs_of", "g", 1, 1, inputs_of},
    {"outputs_of", "g", 1, 1, outputs_of},
    {"declared_input", "gi", 2, 2, declared_input},
    {"iterate", "gllli", 5, 5, iterate},
    {0},
};
