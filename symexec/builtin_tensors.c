// The language's functions on tensors, containers and subgraphs.
#include <math.h>

#include "symexec/loops.h"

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
    {"iterate", "gllli", 5, 5, gs_iterate},
    {"may_unroll", "a", 0, 0, gs_may_unroll},
    {0},
};
