// A pattern's variables and inputs. Each is made when first used, so that a choice which a clause or a rule rejects is
// among the latest ones, and the trail soon tries another.
#include <math.h>

#include "symexec/instance_state.h"

enum { MAX_STRINGS = 4095, MAX_WAITING = 100 };

static gs_val new_var(gs_eval *eval, gs_var_kind kind, const char *name) {
  int64_t low = kind == GS_VAR_INT ? -GS_MAX_DIM : kind == GS_VAR_DIM ? !eval->exec->zero_dims : kind == GS_VAR_DTYPE;
  int64_t high = kind == GS_VAR_DTYPE ? GS_DTYPE_COUNT - 1 : kind == GS_VAR_STRING ? MAX_STRINGS : GS_MAX_DIM;
  return (gs_val){kind == GS_VAR_STRING ? GS_VAL_STRING : GS_VAL_INT,
                  .term = gs_new_var(&eval->path->terms, kind, name, low, high)};
}

static gs_val new_vars(gs_eval *eval, gs_var_kind kind, const char *name, size_t count) {
  gs_val *items = GS_ARRAY(eval->path->arena, gs_val, count);
  for (size_t i = 0; i < count; i++)
    items[i] = new_var(eval, kind, gs_format(eval->path->arena, "%s[%zu]", name, i));
  return gs_list_val(items, count);
}

static gs_val with_usual(gs_val variable, gs_val usual) {
  if (usual.kind == variable.kind) {
    variable.term.node->var->has_usual = true;
    variable.term.node->var->usual = usual.term.value;
  }
  return variable;
}

static gs_val attribute_variable(gs_eval *eval, const gs_attr *attr) {
  const struct gs_instance_state *state = eval->owner;
  gs_val usual = attr->no_default ? GS_ABSENT : gs_attr_val(eval->path, attr);
  if (attr->kind == GS_ATTR_INT || attr->kind == GS_ATTR_STRING)
    return with_usual(new_var(eval, attr->kind == GS_ATTR_INT ? GS_VAR_INT : GS_VAR_STRING, attr->name), usual);
  if (attr->kind == GS_ATTR_FLOAT)
    return gs_choose_float(eval, attr->name, usual.kind == GS_VAL_REAL ? usual.real : 1);
  if (attr->kind != GS_ATTR_INTS)
    return attr->no_default
               ? gs_fault(eval, "'%s' needs a value: only int, ints, float and string variables vary", attr->name)
               : usual;
  gs_val list = new_vars(eval, GS_VAR_INT, attr->name, gs_choose(eval->path, 2 * state->setup.max_rank + 1));
  for (size_t i = 0; usual.kind == GS_VAL_LIST && i < usual.list.count && i < list.list.count; i++)
    with_usual(list.list.items[i], usual.list.items[i]);
  return list;
}

bool gs_pattern_defines(const gs_eval *eval, const char *name) {
  const gs_pattern *pattern = ((const struct gs_instance_state *)eval->owner)->pattern;
  GS_EACH (clause, pattern->clauses)
    if (clause->kind == GS_CLAUSE_LET && gs_same(clause->name, name))
      return true;
  return gs_bound(eval, name) || gs_find_attr(&pattern->variables, name);
}

// Makes the variables that the type is the first to mention.
static void introduce(gs_eval *eval, const gs_type *type) {
  const struct gs_instance_state *state = eval->owner;
  if (type->dtype_variable && !gs_pattern_defines(eval, type->dtype_variable))
    gs_bind(eval, type->dtype_variable, new_var(eval, GS_VAR_DTYPE, type->dtype_variable));
  size_t rank = 0;
  GS_EACH (dim, type->dims) {
    const gs_val *pack =
        dim->kind == GS_DIM_PACK && dim->expr->kind == GS_EXPR_NAME ? gs_bound(eval, dim->expr->name) : NULL;
    rank += dim->kind != GS_DIM_PACK ? 1 : pack && pack->kind == GS_VAL_LIST ? pack->list.count : 0;
  }
  GS_EACH (dim, type->dims) {
    if (dim->kind == GS_DIM_NAMED && !gs_pattern_defines(eval, dim->name))
      gs_bind(eval, dim->name, new_var(eval, GS_VAR_DIM, dim->name));
    if (dim->kind != GS_DIM_PACK || dim->expr->kind != GS_EXPR_NAME || gs_pattern_defines(eval, dim->expr->name))
      continue;
    size_t count = gs_choose(eval->path, rank < state->setup.max_rank ? state->setup.max_rank - rank + 1 : 1);
    gs_bind(eval, dim->expr->name, new_vars(eval, GS_VAR_DIM, dim->expr->name, count));
    rank += count;
  }
  if (type->element)
    introduce(eval, type->element);
}

// The input's type, with a variable of its own for each part that it leaves open.
static gs_type spelt_out(gs_arena *arena, const gs_value *input) {
  gs_type type = input->type;
  if (type.kind == GS_TYPE_NONE)
    type = (gs_type){GS_TYPE_TENSOR, .dtype_variable = gs_format(arena, "dtype(%s)", input->name)};
  GS_UNSHARE(arena, &type.dims);
  for (size_t i = 0; i < type.dims.count; i++)
    if (type.dims.items[i].kind == GS_DIM_UNKNOWN)
      type.dims.items[i] = (gs_dim){GS_DIM_NAMED, .name = gs_format(arena, "shape(%s)[%zu]", input->name, i)};
  if (type.kind == GS_TYPE_TENSOR && !type.ranked) {
    type.ranked = true;
    GS_PUSH(
        arena, &type.dims,
        (gs_dim){GS_DIM_PACK, .expr = gs_expr_named(arena, GS_EXPR_NAME, gs_format(arena, "shape(%s)", input->name))});
  }
  return type;
}

static void fix_length(gs_eval *eval, gs_fact *fact, size_t count) {
  gs_terms *terms = &eval->path->terms;
  gs_term size = gs_const((int64_t)count);
  gs_demand(eval, eval->kind, gs_eq(terms, gs_product(terms, fact->dims, fact->rank), size),
            "its shape does not hold %zu values", count);
  if (fact->rank == 1)
    fact->dims = gs_duplicate(eval->path->arena, &size, 1, sizeof size);
}

// How many elements of an int64 vector the rules get to see; false if it is too long.
static bool choose_length(gs_eval *eval, gs_fact *fact, size_t *count) {
  gs_terms *terms = &eval->path->terms;
  gs_term size = gs_substitute(terms, gs_product(terms, fact->dims, fact->rank), NULL);
  int64_t least = gs_bounds(size).low;
  if (least > GS_MAX_SOLVED)
    return false;
  *count = (size_t)(least < 0 ? 0 : least);
  if (size.node) {
    *count += gs_choose(eval->path, GS_MAX_SOLVED - *count + 1);
    eval->path->clipped |= gs_bounds(size).high > GS_MAX_SOLVED;
    gs_demand(eval, GS_NEED_CHOICE, gs_eq(terms, size, gs_const((int64_t)*count)), "no length is possible");
  }
  fix_length(eval, fact, *count);
  return true;
}

static void solve_for_values(gs_eval *eval, const gs_value *input, gs_fact *fact, gs_input_state *made) {
  size_t count;
  if ((input->range && !gs_fact_is_concrete(fact)) || !choose_length(eval, fact, &count))
    return;
  made->fill = new_vars(eval, GS_VAR_INT, input->name, count);
  for (size_t i = 0; made->range.kind == GS_VAL_LIST && i < 2 * count; i++) {
    gs_val end = made->range.list.items[i % 2];
    if (end.kind == GS_VAL_REAL)
      end = gs_int_val(gs_const((int64_t)fmax(fmin(i % 2 ? floor(end.real) : ceil(end.real), 0x1p62), -0x1p62)));
    gs_val inside = gs_compare_vals(eval, i % 2 ? GS_EXPR_LE : GS_EXPR_GE, made->fill.list.items[i / 2], end);
    if (inside.kind == GS_VAL_BOOL)
      gs_demand(eval, eval->kind, inside.term, "its range is empty");
  }
}

static void give_contents(gs_eval *eval, const gs_value *input, gs_fact *fact, gs_input_state *made) {
  const struct gs_instance_state *state = eval->owner;
  bool integer_vector = input->type.dtype == GS_INT64 && fact->ranked && fact->rank <= 1;
  size_t count = 0;
  if (input->fill)
    made->fill = gs_eval_expr(eval, input->fill);
  else if (input->is_const && integer_vector)
    solve_for_values(eval, input, fact, made);
  else if (input->is_const && fact->low == fact->high)
    made->fill = gs_real_val(fact->low);
  else if (input->is_const && gs_values_are_read(eval->path->arena, state->pattern, input, state->setup.rewrite))
    made->fill = gs_choose_fill(eval, input->name, fact);
  if (made->fill.kind == GS_VAL_LIST && fact->ranked) {
    fix_length(eval, fact, made->fill.list.count);
    gs_give_values(eval->path, fact, made->fill);
  } else if (made->fill.kind != GS_VAL_ABSENT && fact->ranked) {
    gs_term size = gs_product(&eval->path->terms, fact->dims, fact->rank);
    count = size.node || size.value < 0 ? SIZE_MAX : (size_t)size.value;
    if (count > GS_MAX_VALUES && !(integer_vector && choose_length(eval, fact, &count)))
      return;
    gs_val items[GS_MAX_VALUES];
    for (size_t i = 0; i < count; i++)
      items[i] = made->fill;
    gs_give_values(eval->path, fact, gs_list_val(items, count));
  }
}

static const gs_fact *make_input(gs_eval *eval, size_t position) {
  struct gs_instance_state *state = eval->owner;
  const gs_value *input = &state->pattern->body.inputs.items[position];
  const gs_fact *host = state->setup.hosts ? state->setup.hosts[position] : NULL;
  gs_input_state *made = &state->inputs[position];
  gs_fact *fact = NULL;
  if (host) {
    eval->kind = eval->safety_kind = GS_NEED_HOST;
    gs_match_type(eval, &input->type, host, input->name);
  } else {
    gs_type type = spelt_out(eval->path->arena, input);
    introduce(eval, &type);
    fact = gs_build_fact(eval, &type);
    fact->constant = input->is_const;
  }
  made->fill = GS_ABSENT;
  made->range = input->range ? gs_eval_expr(eval, input->range) : GS_ABSENT;
  if (made->range.kind > GS_VAL_ABSENT && (made->range.kind != GS_VAL_LIST || made->range.list.count != 2))
    made->range = gs_fault(eval, "the range of '%s' must be [low, high]", input->name);
  if (!eval->stopped)
    made->range = gs_narrow_range(eval, input, made->range);
  if (host || eval->stopped)
    return host ? host : fact;
  if (made->range.kind == GS_VAL_LIST) {
    gs_as_real(made->range.list.items[0], &fact->low);
    gs_as_real(made->range.list.items[1], &fact->high);
  }
  give_contents(eval, input, fact, made);
  return fact;
}

// A name's value holds wherever it is first used: outside any guard, and assumed even inside a `when`.
typedef struct context {
  gs_eval eval;
  gs_term guard;
  bool assuming;
} context;

static context enter(gs_eval *eval, gs_span span) {
  struct gs_instance_state *state = eval->owner;
  context outer = {*eval, eval->path->guard, eval->path->assuming};
  eval->kind = eval->safety_kind = GS_NEED_REQUIRE;
  eval->clause = NULL;
  eval->span = span;
  eval->quiet = false;
  eval->path->guard = GS_TRUE;
  eval->path->assuming = state->assuming;
  if (++state->depth > MAX_WAITING)
    gs_fault(eval, "a name is defined in terms of itself");
  return outer;
}

static void leave(gs_eval *eval, context outer) {
  struct gs_instance_state *state = eval->owner;
  outer.eval.bindings = eval->bindings;
  outer.eval.stopped = eval->stopped;
  outer.eval.steps = eval->steps;
  *eval = outer.eval;
  eval->path->guard = outer.guard;
  eval->path->assuming = outer.assuming;
  state->depth--;
}

bool gs_need_input(gs_eval *eval, size_t position) {
  struct gs_instance_state *state = eval->owner;
  const gs_value *input = &state->pattern->body.inputs.items[position];
  if (state->inputs[position].started || eval->stopped)
    return !eval->stopped;
  state->inputs[position].started = true;
  context outer = enter(eval, input->span);
  gs_define(state->scope, input->name, make_input(eval, position));
  leave(eval, outer);
  return !eval->stopped;
}

bool gs_make_new_constant(gs_eval *eval, size_t position, gs_scope *scope) {
  struct gs_instance_state *state = eval->owner;
  const gs_value *constant = &state->pattern->becomes->inputs.items[position];
  eval->span = constant->span;
  gs_fact *fact = gs_build_fact(eval, &constant->type);
  fact->constant = true;
  if (!eval->stopped)
    give_contents(eval, constant, fact, &state->new_constants[position]);
  gs_define(scope, constant->name, fact);
  return !eval->stopped;
}

static bool resolve_definition(gs_eval *eval, const char *name) {
  const gs_pattern *pattern = ((struct gs_instance_state *)eval->owner)->pattern;
  const gs_attr *variable = gs_find_attr(&pattern->variables, name);
  const gs_clause *let = NULL;
  GS_EACH (clause, pattern->clauses)
    if (clause->kind == GS_CLAUSE_LET && gs_same(clause->name, name))
      let = clause;
  if (!variable && !let)
    return false;
  context outer = enter(eval, variable ? variable->span : let->span);
  gs_bind(eval, name, variable ? attribute_variable(eval, variable) : gs_eval_expr(eval, let->expr));
  leave(eval, outer);
  return true;
}

// A variable that an input's type binds comes with that input. Any other that is left is a new dimension.
static bool resolve_variable(gs_eval *eval, const char *name) {
  struct gs_instance_state *state = eval->owner;
  const gs_values *inputs = &state->pattern->body.inputs;
  for (size_t i = 0; i < inputs->count && !gs_bound(eval, name); i++) {
    gs_strings names = {0};
    if (!state->inputs[i].started)
      gs_type_names(eval->path->arena, &inputs->items[i].type, true, &names);
    if (gs_contains(&names, name))
      gs_need_input(eval, i);
  }
  if (gs_bound(eval, name))
    return true;
  const gs_meaning *meaning = gs_find_meaning(eval->exec->rules, name, gs_key_of(name));
  if ((meaning && !meaning->builtin) || gs_same(name, "opset"))
    return false;
  gs_bind(eval, name, new_var(eval, GS_VAR_DIM, name));
  return true;
}

bool gs_resolve_pattern_name(gs_eval *eval, const char *name, gs_val *value) {
  struct gs_instance_state *state = eval->owner;
  if (resolve_definition(eval, name)) {
    *value = *gs_bound(eval, name);
    return true;
  }
  const gs_value *input = gs_find_value(&state->pattern->body.inputs, name);
  if (input)
    gs_need_input(eval, (size_t)(input - state->pattern->body.inputs.items));
  const gs_fact *fact = gs_lookup(state->scope, name);
  if (fact || input) {
    *value = fact ? gs_fact_val(fact) : gs_fault(eval, "the type of '%s' depends on itself", name);
    return true;
  }
  if (!resolve_variable(eval, name))
    return false;
  *value = *gs_bound(eval, name);
  return true;
}
