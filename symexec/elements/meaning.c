// What the language's operators, functions and reductions mean when their operands are elements.
#include "symexec/elements/builder.h"

// A list of integers that is longer than this is looked up in a table, not by a chain of conditions.
enum { MAX_CHAIN = 16 };

static bool is_index(gs_val value) { return value.kind == GS_VAL_INT && value.term.node; }

// Whether the ordinary evaluator can do nothing with these: a tensor's element, or an index beside a real.
static bool needs_elements(const gs_val *args, size_t count, bool on_reals) {
  bool index = false;
  for (size_t i = 0; i < count; i++) {
    if (args[i].kind == GS_VAL_FACT)
      return true;
    index |= is_index(args[i]);
    on_reals |= args[i].kind == GS_VAL_REAL;
  }
  return index && on_reals;
}

static const gs_element *number(gs_builder *builder, int64_t value) {
  return gs_lift(builder, gs_int_val(gs_const(value)));
}

static const gs_element *negation(gs_builder *builder, const gs_element *a) {
  return gs_apply(builder, GS_OP_NOT, a, NULL);
}

// With the sign of the divisor, as `%` has on indices.
static const gs_element *modulo(gs_builder *builder, const gs_element *a, const gs_element *b) {
  const gs_element *rest = gs_apply(builder, GS_OP_REM, a, b), *zero = number(builder, 0);
  if (!rest || gs_dtype_about(rest->dtype)->kind == GS_CLASS_UNSIGNED)
    return rest;
  const gs_element *crosses =
      gs_choice(builder, gs_apply(builder, GS_OP_LT, b, zero), gs_apply(builder, GS_OP_LT, zero, rest),
                gs_apply(builder, GS_OP_LT, rest, zero));
  return gs_choice(builder, crosses, gs_apply(builder, GS_OP_ADD, rest, b), rest);
}

// Indices round down wherever they come from; the integers of a tensor truncate.
static const gs_element *quotient(gs_builder *builder, const gs_element *a, const gs_element *b) {
  if (a && b && gs_is_weak(a) && gs_is_weak(b) && a->dtype == GS_INT64 && b->dtype == GS_INT64)
    a = gs_apply(builder, GS_OP_SUB, a, modulo(builder, a, b));
  return gs_apply(builder, GS_OP_DIV, a, b);
}

static const gs_element *operation(gs_builder *builder, gs_expr_kind kind, const gs_element *a, const gs_element *b) {
  static const gs_scalar_op plain[] = {
      [GS_EXPR_NEG] = GS_OP_NEG, [GS_EXPR_NOT] = GS_OP_NOT, [GS_EXPR_ADD] = GS_OP_ADD, [GS_EXPR_SUB] = GS_OP_SUB,
      [GS_EXPR_MUL] = GS_OP_MUL, [GS_EXPR_EQ] = GS_OP_EQ,   [GS_EXPR_LT] = GS_OP_LT,   [GS_EXPR_LE] = GS_OP_LE,
      [GS_EXPR_AND] = GS_OP_AND, [GS_EXPR_OR] = GS_OP_OR};
  switch (kind) {
  case GS_EXPR_DIV:
    return quotient(builder, a, b);
  case GS_EXPR_MOD:
    return modulo(builder, a, b);
  case GS_EXPR_NE:
    return negation(builder, gs_apply(builder, GS_OP_EQ, a, b));
  case GS_EXPR_GT:
  case GS_EXPR_GE:
    return gs_apply(builder, kind == GS_EXPR_GT ? GS_OP_LT : GS_OP_LE, b, a);
  default:
    return gs_apply(builder, plain[kind], a, b);
  }
}

static gs_val choose(gs_builder *builder, gs_val condition, gs_val then, gs_val otherwise) {
  if (then.kind == GS_VAL_LIST && otherwise.kind == GS_VAL_LIST && then.list.count == otherwise.list.count) {
    gs_val *items = GS_ARRAY(builder->eval->path->arena, gs_val, then.list.count);
    for (size_t i = 0; i < then.list.count; i++)
      items[i] = choose(builder, condition, then.list.items[i], otherwise.list.items[i]);
    return gs_list_val(items, then.list.count);
  }
  if (condition.kind == GS_VAL_BOOL && then.kind == otherwise.kind &&
      (then.kind == GS_VAL_INT || then.kind == GS_VAL_BOOL))
    return gs_select(builder->eval, condition.term, then, otherwise);
  const gs_element *test = gs_lift(builder, condition), *first = gs_lift(builder, then);
  return gs_element_val(gs_choice(builder, test, first, gs_lift(builder, otherwise)));
}

static bool pick(gs_builder *builder, gs_val list, gs_val position, gs_val *result) {
  size_t count = list.list.count;
  bool integers = true, numbers = true;
  for (size_t i = 0; i < count; i++) {
    double real;
    integers &= list.list.items[i].kind == GS_VAL_INT;
    numbers &= gs_as_real(list.list.items[i], &real);
  }
  if (!count || (integers && (!numbers || count <= MAX_CHAIN)))
    return false;
  gs_terms *terms = &builder->eval->path->terms;
  gs_term at = position.term;
  at = gs_if(terms, gs_lt(terms, at, gs_const(0)), gs_add(terms, at, gs_const((int64_t)count)), at);
  *result = numbers ? gs_element_val(gs_table(builder, list, at)) : list.list.items[count - 1];
  for (size_t i = count - 1; !numbers && i-- > 0;)
    *result = choose(builder, gs_bool_val(gs_eq(terms, at, gs_const((int64_t)i))), list.list.items[i], *result);
  return true;
}

static bool subscript(gs_builder *builder, gs_val what, gs_val at, gs_val *result) {
  if (what.kind != GS_VAL_FACT)
    return what.kind == GS_VAL_LIST && is_index(at) && pick(builder, what, at, result);
  bool several = at.kind == GS_VAL_LIST;
  *result = at.kind == GS_VAL_UNKNOWN ? at
                                      : gs_element_val(gs_load(builder, what.fact, several ? at.list.items : &at,
                                                               several ? at.list.count : 1, false));
  return true;
}

static bool operate(gs_eval *eval, gs_expr_kind kind, const gs_val *args, gs_val *result) {
  gs_builder *builder = eval->owner;
  if (kind == GS_EXPR_INDEX)
    return subscript(builder, args[0], args[1], result);
  if (kind == GS_EXPR_IF) {
    *result = choose(builder, args[0], args[1], args[2]);
    return true;
  }
  bool unary = kind == GS_EXPR_NEG || kind == GS_EXPR_NOT, comparison = kind >= GS_EXPR_EQ && kind <= GS_EXPR_GE;
  if (kind == GS_EXPR_SLICE || kind == GS_EXPR_IN || !needs_elements(args, 2, false) ||
      (comparison && args[0].kind != GS_VAL_FACT && args[1].kind != GS_VAL_FACT))
    return false;
  const gs_element *first = gs_lift(builder, args[0]);
  *result = gs_element_val(operation(builder, kind, first, unary ? NULL : gs_lift(builder, args[1])));
  return true;
}

static const struct {
  const char *name;
  gs_scalar_op op;
} folds[] = {
    [GS_REDUCE_SUM] = {"sum", GS_OP_ADD}, [GS_REDUCE_PRODUCT] = {"product", GS_OP_MUL},
    [GS_REDUCE_MIN] = {"min", GS_OP_MIN}, [GS_REDUCE_MAX] = {"max", GS_OP_MAX},
    [GS_REDUCE_ALL] = {"all", GS_OP_AND}, [GS_REDUCE_ANY] = {"any", GS_OP_OR},
    [GS_REDUCE_ARGMIN] = {"argmin"},      [GS_REDUCE_ARGMAX] = {"argmax"},
};

static size_t fold_named(const char *name) {
  size_t i = 0;
  while (i < GS_COUNT(folds) && !gs_same(name, folds[i].name))
    i++;
  return i;
}

static bool fold_list(gs_builder *builder, gs_scalar_op op, gs_val list, gs_val *result) {
  if (!needs_elements(list.list.items, list.list.count, false))
    return false;
  const gs_element *total = gs_lift(builder, list.list.items[0]);
  for (size_t i = 1; i < list.list.count; i++)
    total = gs_apply(builder, op, total, gs_lift(builder, list.list.items[i]));
  *result = gs_element_val(total);
  return true;
}

static bool runs_over(const gs_builder *builder, gs_val index, gs_term limit) {
  GS_EACH (loop, builder->loops)
    if (is_index(index) && gs_same_term(loop->index, index.term))
      return gs_same_term(loop->limit, limit);
  return false;
}

static const gs_element *broadcast_load(gs_builder *builder, gs_val tensor, gs_val indices) {
  gs_eval *eval = builder->eval;
  if (!gs_expect(eval, tensor, GS_VAL_FACT, "at") || !gs_expect(eval, indices, GS_VAL_LIST, "at"))
    return NULL;
  size_t rank = tensor.fact->rank, count = indices.list.count;
  if (count < rank)
    return gs_load(builder, tensor.fact, indices.list.items, count, false);
  gs_val *subscripts = gs_duplicate(eval->path->arena, indices.list.items + (count - rank), rank, sizeof(gs_val));
  for (size_t i = 0; i < rank; i++) {
    gs_term dim = tensor.fact->dims[i], single = gs_eq(&eval->path->terms, dim, gs_const(1));
    if (!gs_is(single, 0) && !runs_over(builder, subscripts[i], dim))
      subscripts[i] = gs_is(single, 1) ? gs_int_val(gs_const(0))
                                       : choose(builder, gs_bool_val(single), gs_int_val(gs_const(0)), subscripts[i]);
  }
  return gs_load(builder, tensor.fact, subscripts, rank, false);
}

static gs_dtype dtype_of(gs_builder *builder, gs_val value) {
  int64_t dtype;
  return gs_pin_val(builder->eval, value, &dtype) && dtype > 0 && dtype < GS_DTYPE_COUNT ? (gs_dtype)dtype
                                                                                         : GS_UNDEFINED;
}

static const gs_element *combined(gs_builder *builder, gs_element shape, const gs_val *args, size_t count) {
  for (size_t i = 0; i < count; i++)
    shape.args[i] = gs_lift(builder, args[i]);
  return gs_combine(builder, shape, count);
}

// The functions that are no scalar operation. False for any other name.
static bool call_special(gs_builder *builder, const char *name, const gs_val *args, const gs_element **result) {
  if (gs_same(name, "at"))
    *result = broadcast_load(builder, args[0], args[1]);
  else if (gs_same(name, "flat"))
    *result =
        gs_expect(builder->eval, args[0], GS_VAL_FACT, name) ? gs_load(builder, args[0].fact, &args[1], 1, true) : NULL;
  else if (gs_same(name, "cast"))
    *result = gs_cast(builder, gs_lift(builder, args[0]), dtype_of(builder, args[1]));
  else if (gs_same(name, "undefined"))
    *result = gs_undefined(builder, dtype_of(builder, args[0]));
  else if (gs_same(name, "either"))
    *result = combined(builder, (gs_element){GS_ELEMENT_EITHER}, args, 2);
  else if (gs_same(name, "roughly"))
    *result = combined(builder, (gs_element){GS_ELEMENT_ROUGHLY}, args, 2);
  else if (gs_same(name, "stably"))
    *result = combined(builder, (gs_element){GS_ELEMENT_STABLY}, args, 2);
  else if (gs_same(name, "within"))
    *result = combined(builder, (gs_element){GS_ELEMENT_WITHIN}, args, 3);
  else if (gs_same(name, "difference"))
    *result = combined(builder, (gs_element){GS_ELEMENT_APPLY, .op = GS_OP_SUB, .as_written = true}, args, 2);
  else if (gs_same(name, "integer") && args[0].kind == GS_VAL_FACT)
    *result = gs_cast(builder, gs_lift(builder, args[0]), GS_INT64);
  else if (gs_same(name, "real") && is_index(args[0]))
    *result = gs_apply(builder, GS_OP_MUL, gs_lift(builder, args[0]), gs_lift(builder, gs_real_val(1)));
  else
    return false;
  return true;
}

static bool call(gs_eval *eval, const char *name, const gs_val *args, size_t count, gs_val *result) {
  gs_builder *builder = eval->owner;
  const gs_element *element = NULL;
  size_t fold = fold_named(name);
  if (fold < GS_COUNT(folds))
    return fold_list(builder, folds[fold].op,
                     count == 1 && args[0].kind == GS_VAL_LIST ? args[0] : gs_list_val(args, count), result);
  if (!call_special(builder, name, args, &element)) {
    gs_scalar_op op = 0;
    while (op < GS_OP_COUNT && !gs_same(name, gs_scalar_name(op)))
      op++;
    if (op == GS_OP_COUNT || (gs_find_meaning(eval->rules, name, gs_key_of(name))->builtin->call &&
                              !needs_elements(args, count, op >= GS_OP_POW && op != GS_OP_FLOOR && op != GS_OP_CEIL)))
      return false;
    element = combined(builder, (gs_element){GS_ELEMENT_APPLY, .op = op}, args, count);
  }
  *result = gs_element_val(element);
  return true;
}

static const gs_clause *helper(gs_eval *eval, const char *name) {
  const gs_builder *builder = eval->owner;
  GS_EACH (clause, builder->rule->formulas)
    if (clause->parameters.count && gs_same(clause->name, name))
      return clause;
  return NULL;
}

static gs_val index_below(gs_builder *builder, gs_val limit, gs_loops *loops) {
  gs_arena *arena = builder->eval->path->arena;
  if (limit.kind == GS_VAL_LIST) {
    gs_val *items = GS_ARRAY(arena, gs_val, limit.list.count);
    for (size_t i = 0; i < limit.list.count; i++)
      items[i] = index_below(builder, limit.list.items[i], loops);
    return gs_list_val(items, limit.list.count);
  }
  bool known = gs_expect(builder->eval, limit, GS_VAL_INT, "the limit of an index");
  GS_EACH (loop, builder->loops)
    if (known && limit.term.node && loop->index.node) {
      bool *seen = GS_ARRAY(arena, bool, builder->eval->path->terms.vars.count);
      gs_mark_vars(limit.term, seen);
      if (seen[loop->index.node->var->index])
        return gs_fault(builder->eval, "the limit of an index depends on another index: use `if`");
    }
  if (!known) {
    gs_no_formula(builder, "the limit of a reduction is not known");
    return GS_UNKNOWN;
  }
  GS_PUSH(arena, loops, gs_new_loop(builder, limit.term));
  return gs_int_val(loops->items[loops->count - 1].index);
}

static size_t enter(gs_eval *eval, gs_val *limits, size_t count) {
  gs_builder *builder = eval->owner;
  gs_loops loops = {0};
  for (size_t i = 0; i < count; i++)
    limits[i] = index_below(builder, limits[i], &loops);
  GS_PUSH(eval->path->arena, &builder->entered, loops);
  return builder->entered.count - 1;
}

static gs_val reduce(gs_eval *eval, const char *name, size_t loop, gs_val filter, gs_val body) {
  gs_builder *builder = eval->owner;
  if (filter.kind == GS_VAL_FACT)
    return gs_fault(eval, "the `if` of a reduction may test only indices: use `?` on elements");
  if (!gs_expect(eval, filter, GS_VAL_BOOL, "'if'"))
    return GS_UNKNOWN;
  gs_loops loops = builder->entered.items[loop];
  gs_element shape = {GS_ELEMENT_REDUCE,    .reduction = (gs_reduction)fold_named(name),
                      .term = filter.term,  .args = {gs_lift(builder, body)},
                      .count = loops.count, .loops = loops.items};
  if (shape.args[0] && shape.args[0]->dtype == GS_BOOL &&
      (shape.reduction == GS_REDUCE_MIN || shape.reduction == GS_REDUCE_MAX))
    shape.reduction = shape.reduction == GS_REDUCE_MIN ? GS_REDUCE_ALL : GS_REDUCE_ANY;
  return gs_element_val(gs_combine(builder, shape, 1));
}

const gs_formula_hooks gs_element_hooks = {operate, call, helper, enter, reduce};
