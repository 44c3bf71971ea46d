// The types that rules and patterns declare: matching them against facts, and building facts from them.
#include <math.h>

#include "symexec/eval.h"

static gs_val variable(gs_eval *eval, const char *name) {
  return gs_eval_expr(eval, &(gs_expr){GS_EXPR_NAME, .name = name, .key = gs_key_of(name)});
}

// Whether a match gives the name its value.
static bool is_open(gs_eval *eval, const char *name) {
  const gs_val *bound = gs_bound(eval, name);
  return bound ? bound->kind == GS_VAL_UNKNOWN : !eval->defines || !eval->defines(eval, name);
}

void gs_bind_variables(gs_eval *eval, const gs_type *type, gs_val value) {
  if (type->dtype_variable && !gs_bound(eval, type->dtype_variable))
    gs_bind(eval, type->dtype_variable, value);
  GS_EACH (dim, type->dims)
    if (gs_dim_variable(dim) && !gs_bound(eval, gs_dim_variable(dim)))
      gs_bind(eval, gs_dim_variable(dim), value);
  if (type->element)
    gs_bind_variables(eval, type->element, value);
}

typedef struct match {
  gs_eval *eval;
  const gs_type *type;
  const gs_fact *fact;
  const char *name;
} match;

// "b is float[4, 3], which does not fit T[K, N], where K = 5"
static bool demand(const match *job, gs_term condition, const char *variable_name, gs_val value) {
  gs_eval *eval = job->eval;
  if (!gs_is(condition, 0) || !eval->path->explaining)
    return gs_demand(eval, eval->kind, condition, "a type does not fit");
  gs_text text = {.arena = eval->path->arena};
  gs_putf(&text, "%s is %s, which does not fit ", job->name, gs_val_text(eval, gs_fact_val(job->fact)));
  gs_print_type(&text, job->type);
  if (variable_name && variable_name == job->type->dtype_variable && value.kind == GS_VAL_INT && !value.term.node)
    gs_putf(&text, ", where %s = %s", variable_name, gs_dtype_name(value.term.value));
  else if (variable_name)
    gs_putf(&text, ", where %s = %s", variable_name, gs_val_text(eval, value));
  return gs_demand(eval, eval->kind, condition, "%s", text.data);
}

static bool agree(const match *job, const char *name, gs_val declared, gs_val actual) {
  gs_val same = gs_compare_vals(job->eval, GS_EXPR_EQ, declared, actual);
  if (same.kind == GS_VAL_BOOL)
    return demand(job, same.term, name, declared);
  gs_give_up(job->eval, NULL);
  return !job->eval->stopped;
}

static bool match_variable(const match *job, const char *name, gs_val actual) {
  if (!is_open(job->eval, name))
    return agree(job, name, variable(job->eval, name), actual);
  gs_bind(job->eval, name, actual);
  return !job->eval->stopped;
}

// How many dimensions each item of the declared shape stands for. The one pack that is open takes the rest.
static bool share_dims(const match *job, size_t *widths) {
  const gs_type *type = job->type;
  size_t taken = 0, open = SIZE_MAX;
  for (size_t i = 0; i < type->dims.count; i++) {
    const gs_dim *dim = &type->dims.items[i];
    if (dim->kind == GS_DIM_PACK && gs_dim_variable(dim) && is_open(job->eval, gs_dim_variable(dim))) {
      // Several open packs can share the dimensions in several ways.
      if (open < i && !job->eval->path->trail)
        return false;
      if (open < i)
        taken += widths[open] = gs_choose(job->eval->path, job->fact->rank + 1);
      open = i;
      continue;
    }
    gs_val pack = dim->kind == GS_DIM_PACK ? gs_eval_expr(job->eval, dim->expr) : gs_list_val(NULL, 1);
    if (!gs_expect(job->eval, pack, GS_VAL_LIST, "'...'"))
      return false;
    taken += widths[i] = pack.list.count;
  }
  if (open != SIZE_MAX && taken <= job->fact->rank)
    widths[open] = job->fact->rank - taken;
  else if (taken != job->fact->rank)
    return demand(job, GS_FALSE, NULL, GS_UNKNOWN);
  return true;
}

// Bare variables first, since the expressions may use them.
static void match_dims(const match *job, const size_t *widths, bool bare) {
  gs_eval *eval = job->eval;
  size_t at = 0;
  for (size_t i = 0; i < job->type->dims.count && !eval->stopped; at += widths[i++]) {
    const gs_dim *dim = &job->type->dims.items[i];
    if ((gs_dim_variable(dim) != NULL) != bare || dim->kind == GS_DIM_UNKNOWN)
      continue;
    gs_val actual = dim->kind != GS_DIM_PACK
                        ? gs_int_val(job->fact->dims[at])
                        : gs_dims_val(eval->path, widths[i] ? job->fact->dims + at : NULL, widths[i]);
    if (bare)
      match_variable(job, gs_dim_variable(dim), actual);
    else
      agree(job, NULL, dim->kind == GS_DIM_FIXED ? gs_int_val(gs_const(dim->size)) : gs_eval_expr(eval, dim->expr),
            actual);
  }
}

static void match_shape(const match *job) {
  const gs_type *type = job->type;
  size_t *widths = GS_ARRAY(job->eval->path->arena, size_t, type->dims.count);
  if (job->fact->ranked && share_dims(job, widths)) {
    match_dims(job, widths, true);
    match_dims(job, widths, false);
    return;
  }
  const char *lone_pack =
      type->dims.count == 1 && type->dims.items[0].kind == GS_DIM_PACK ? gs_dim_variable(type->dims.items) : NULL;
  if (!lone_pack || gs_bound(job->eval, lone_pack))
    gs_give_up(job->eval, NULL);
  gs_bind_variables(job->eval, type, GS_UNKNOWN);
}

bool gs_match_type(gs_eval *eval, const gs_type *type, const gs_fact *fact, const char *name) {
  match job = {eval, type, fact, name};
  if (type->kind == GS_TYPE_NONE || eval->stopped)
    return !eval->stopped;
  if (fact->kind == GS_TYPE_NONE) {
    gs_give_up(eval, NULL);
    gs_bind_variables(eval, type, GS_UNKNOWN);
    return true;
  }
  if (fact->kind != (type->kind == GS_TYPE_SPARSE ? GS_TYPE_TENSOR : type->kind))
    return demand(&job, GS_FALSE, NULL, GS_UNKNOWN);
  gs_val dtype = gs_is(fact->dtype, GS_UNDEFINED) ? GS_UNKNOWN : gs_int_val(fact->dtype);
  if (type->dtype_variable)
    match_variable(&job, type->dtype_variable, dtype);
  else if (type->dtype)
    agree(&job, NULL, gs_int_val(gs_const(type->dtype)), dtype);
  if (type->element)
    return gs_match_type(eval, type->element, fact->element, name);
  if (type->ranked && !eval->stopped)
    match_shape(&job);
  return !eval->stopped;
}

gs_fact *gs_make_tensor(gs_eval *eval, gs_val dtype, gs_val dims) {
  gs_terms *terms = &eval->path->terms;
  bool ranked = gs_expect(eval, dims, GS_VAL_LIST, "a shape");
  size_t rank = ranked ? dims.list.count : 0;
  gs_term *sizes = GS_ARRAY(eval->path->arena, gs_term, rank);
  for (size_t i = 0; i < rank; i++) {
    sizes[i] = gs_expect(eval, dims.list.items[i], GS_VAL_INT, "a dimension") ? dims.list.items[i].term
                                                                              : gs_data_dim(eval->path);
    gs_term valid = gs_le(terms, gs_const(0), sizes[i]);
    if (!gs_is(valid, 1))
      gs_demand(eval, eval->safety_kind, valid, "dimension %zu would be %s", i,
                gs_is(valid, 0) ? gs_term_text(terms, sizes[i]) : "");
  }
  gs_fact *fact = gs_tensor_fact(
      eval->path, gs_expect(eval, dtype, GS_VAL_INT, "a dtype") ? dtype.term : gs_const(GS_UNDEFINED), sizes, rank);
  fact->ranked = ranked;
  return fact;
}

static gs_val build_dims(gs_eval *eval, const gs_type *type) {
  gs_val dims = gs_list_val(NULL, 0);
  GS_EACH (dim, type->dims) {
    gs_val part = dim->kind == GS_DIM_FIXED     ? gs_int_val(gs_const(dim->size))
                  : dim->kind == GS_DIM_NAMED   ? variable(eval, dim->name)
                  : dim->kind == GS_DIM_UNKNOWN ? GS_UNKNOWN
                                                : gs_eval_expr(eval, dim->expr);
    if (dim->kind != GS_DIM_PACK)
      part = gs_list_val(gs_duplicate(eval->path->arena, &part, 1, sizeof part), 1);
    dims = gs_arithmetic(eval, GS_EXPR_ADD, dims, part);
  }
  return type->ranked ? dims : GS_UNKNOWN;
}

gs_fact *gs_build_fact(gs_eval *eval, const gs_type *type) {
  if (type->kind == GS_TYPE_NONE)
    return gs_unknown_fact(eval->path);
  gs_val dtype = type->dtype_variable ? variable(eval, type->dtype_variable) : gs_int_val(gs_const(type->dtype));
  gs_fact *fact = gs_make_tensor(eval, dtype, build_dims(eval, type));
  if (type->element) {
    fact->kind = type->kind;
    fact->element = gs_build_fact(eval, type->element);
  }
  return fact;
}

// An element as the tensor's dtype holds it: reals for floats, unless symbolic, and integers for the rest.
static gs_val element_value(gs_path *path, const gs_fact *fact, gs_val item) {
  bool real = !fact->dtype.node && gs_dtype_is_float(fact->dtype.value);
  if (item.kind == GS_VAL_BOOL)
    item = gs_int_val(gs_if(&path->terms, item.term, gs_const(1), gs_const(0)));
  if (item.kind == GS_VAL_INT)
    return real && !item.term.node ? gs_real_val((double)item.term.value) : item;
  if (item.kind != GS_VAL_REAL || real)
    return item.kind == GS_VAL_REAL ? item : GS_UNKNOWN;
  return item.real == trunc(item.real) && fabs(item.real) < 0x1p63 ? gs_int_val(gs_const((int64_t)item.real))
                                                                   : GS_UNKNOWN;
}

void gs_give_values(gs_path *path, gs_fact *fact, gs_val values) {
  if (values.kind != GS_VAL_LIST || values.list.count > GS_MAX_VALUES || !fact->ranked ||
      !gs_is(gs_product(&path->terms, fact->dims, fact->rank), (int64_t)values.list.count))
    return;
  gs_val *items = GS_ARRAY(path->arena, gs_val, values.list.count);
  for (size_t i = 0; i < values.list.count; i++)
    if ((items[i] = element_value(path, fact, values.list.items[i])).kind == GS_VAL_UNKNOWN)
      return;
  fact->values = gs_list_val(items, values.list.count);
  gs_bound_by_contents(fact);
}
