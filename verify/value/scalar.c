// What each operation on elements is as a term, and where it is undefined.
#include <math.h>

#include "verify/value/expand.h"

#define ANY \
  { -INFINITY, INFINITY }

static const gs_real_function functions[GS_OP_COUNT] = {
    [GS_OP_ERF] = {erf, -1, true, {-1, 1}},  [GS_OP_SIN] = {sin, -1, false, {-1, 1}},
    [GS_OP_COS] = {cos, 1, false, {-1, 1}},  [GS_OP_ASIN] = {asin, -1, false, {-2, 2}},
    [GS_OP_ACOS] = {acos, 0, false, {0, 4}}, [GS_OP_ATAN] = {atan, -1, true, {-2, 2}},
    [GS_OP_ASINH] = {asinh, -1, true, ANY},  [GS_OP_ACOSH] = {acosh, 0, false, {0, INFINITY}},
    [GS_OP_ATANH] = {atanh, -1, false, ANY},
};

static gs_poly negation(gs_polys *store, gs_poly a) {
  return gs_poly_select(store, a, gs_poly_int(store, 0), gs_poly_int(store, 1));
}

static gs_poly either(gs_polys *store, gs_poly a, gs_poly b) {
  return gs_poly_select(store, a, gs_poly_int(store, 1), b);
}

static gs_poly outside(gs_polys *store, gs_poly a, gs_range range) {
  return either(store, gs_poly_less(store, a, gs_poly_real(store, range.low, 0)),
                gs_poly_less(store, gs_poly_real(store, range.high, 0), a));
}

static gs_poly extreme_of_two(gs_polys *store, gs_scalar_op op, gs_dtype dtype, const gs_poly *args) {
  const gs_dtype_info *about = gs_dtype_about(dtype);
  long double value;
  // No finite float is beyond its dtype's end.
  for (size_t i = 0; i < 2 && gs_dtype_is_float(dtype); i++)
    if (gs_poly_constant(args[i], &value) && value == (op == GS_OP_MIN ? about->highest : about->lowest) &&
        !gs_poly_is_special(args[!i]))
      return args[!i];
  return op == GS_OP_MAX
             ? gs_poly_max(store, args, 2)
             : gs_poly_neg(
                   store, gs_poly_max(store, (gs_poly[]){gs_poly_neg(store, args[0]), gs_poly_neg(store, args[1])}, 2));
}

static gs_poly cast(gs_expander *expander, gs_dtype from, gs_dtype to, gs_poly a, gs_failure *failure) {
  gs_polys *store = expander->store;
  gs_term size;
  if (to == GS_BOOL)
    return negation(store, gs_poly_equals(store, a, gs_poly_int(store, 0)));
  if (gs_dtype_is_float(to)) {
    gs_poly nearest = gs_dtype_fits(from, to) ? a : gs_poly_narrow(store, to, a);
    bool exact = expander->takes_sizes && nearest != a && from == GS_INT64 && gs_dtype_fits(GS_FLOAT, to) &&
                 gs_index_form(store, a, &size) && size.node && (size.node->var || size.node->kind == GS_TERM_PRODUCT);
    expander->large_sizes |= exact;
    return exact ? a : nearest;
  }
  if (gs_dtype_is_float(from)) {
    a = gs_poly_round(store, GS_TOWARD_ZERO, a);
    failure->condition = outside(store, a, gs_dtype_range(to));
  }
  return gs_poly_wrap(store, to, a);
}

static gs_poly real_function(gs_polys *store, gs_scalar_op op, gs_poly a, gs_failure *failure) {
  gs_poly zero = gs_poly_int(store, 0), one = gs_poly_int(store, 1);
  switch (op) {
  case GS_OP_FLOOR:
  case GS_OP_ROUND:
    return gs_poly_round(store, op == GS_OP_FLOOR ? GS_DOWNWARD : GS_TO_EVEN, a);
  case GS_OP_CEIL:
    return gs_poly_neg(store, gs_poly_round(store, GS_DOWNWARD, gs_poly_neg(store, a)));
  case GS_OP_SQRT:
    failure->condition = gs_poly_less(store, a, zero);
    return gs_poly_sqrt(store, a);
  case GS_OP_EXP:
    return gs_poly_exp(store, a);
  case GS_OP_LOG:
    failure->condition = gs_poly_at_most(store, a, zero);
    return gs_poly_log(store, a);
  case GS_OP_TANH:
    return gs_poly_tanh(store, a);
  case GS_OP_TAN:
    return gs_poly_mul(store, gs_poly_call(store, &functions[GS_OP_SIN], a),
                       gs_poly_inverse(store, gs_poly_call(store, &functions[GS_OP_COS], a)));
  case GS_OP_SINH:
  case GS_OP_COSH:
    a = (op == GS_OP_SINH ? gs_poly_sub : gs_poly_add)(store, gs_poly_exp(store, a),
                                                       gs_poly_exp(store, gs_poly_neg(store, a)));
    return gs_poly_mul(store, a, gs_poly_real(store, 0.5L, 0));
  default:
    failure->condition = op == GS_OP_ASIN || op == GS_OP_ACOS ? gs_poly_less(store, one, gs_poly_abs(store, a))
                         : op == GS_OP_ATANH                  ? gs_poly_at_most(store, one, gs_poly_abs(store, a))
                         : op == GS_OP_ACOSH                  ? gs_poly_less(store, a, one)
                                                              : NULL;
    return gs_poly_call(store, &functions[op], a);
  }
}

static gs_poly division(gs_polys *store, gs_scalar_op op, gs_dtype dtype, const gs_poly *args, gs_failure *failure) {
  bool real = gs_dtype_is_float(dtype);
  *failure = (gs_failure){NULL, gs_poly_equals(store, args[1], gs_poly_int(store, 0)), !real};
  if (gs_dtype_about(dtype)->kind == GS_CLASS_SIGNED) {
    gs_poly lowest = gs_poly_equals(store, args[0], gs_poly_real(store, gs_dtype_range(dtype).low, 0));
    failure->condition = either(store, failure->condition,
                                gs_poly_mul(store, lowest, gs_poly_equals(store, args[1], gs_poly_int(store, -1))));
  }
  return op == GS_OP_REM ? gs_poly_remainder(store, args[0], args[1])
         : real          ? gs_poly_mul(store, args[0], gs_poly_inverse(store, args[1]))
                         : gs_poly_quotient(store, args[0], args[1]);
}

static gs_poly power(gs_polys *store, gs_dtype dtype, const gs_poly *args, gs_failure *failure) {
  gs_poly value = gs_poly_pow(store, args[0], args[1]);
  failure->condition = gs_dtype_is_float(dtype) ? gs_poly_pow_fails(store, args[0], args[1])
                                                : either(store, gs_poly_less(store, args[1], gs_poly_int(store, 0)),
                                                         outside(store, value, gs_dtype_range(dtype)));
  return value;
}

// Before any wrap-around.
static gs_poly arithmetic(gs_polys *store, gs_scalar_op op, gs_dtype dtype, const gs_poly *args, gs_failure *failure) {
  switch (op) {
  case GS_OP_NEG:
    return gs_poly_neg(store, args[0]);
  case GS_OP_ABS:
    return gs_poly_abs(store, args[0]);
  case GS_OP_ADD:
    return gs_poly_add(store, args[0], args[1]);
  case GS_OP_SUB:
    return gs_poly_sub(store, args[0], args[1]);
  case GS_OP_MUL:
    return gs_poly_mul(store, args[0], args[1]);
  case GS_OP_MIN:
  case GS_OP_MAX:
    return extreme_of_two(store, op, dtype, args);
  case GS_OP_POW:
    return power(store, dtype, args, failure);
  default:
    return division(store, op, dtype, args, failure);
  }
}

static gs_poly logic(gs_polys *store, gs_scalar_op op, const gs_poly *args) {
  switch (op) {
  case GS_OP_EQ:
    return gs_poly_equals(store, args[0], args[1]);
  case GS_OP_LT:
    return gs_poly_less(store, args[0], args[1]);
  case GS_OP_LE:
    return gs_poly_at_most(store, args[0], args[1]);
  case GS_OP_IS_NAN:
    return gs_poly_is_nan(store, args[0]);
  case GS_OP_NOT:
    return negation(store, args[0]);
  case GS_OP_AND:
    return gs_poly_mul(store, args[0], args[1]);
  case GS_OP_OR:
    return either(store, args[0], args[1]);
  default:
    return gs_poly_select(store, args[0], args[1], args[2]);
  }
}

gs_poly gs_apply_scalar(gs_expander *expander, const gs_element *element, const gs_poly *args, gs_failure *failure) {
  gs_polys *store = expander->store;
  gs_scalar_op op = element->op;
  gs_dtype dtype = element->dtype;
  gs_polys_round_in(store, dtype);
  if (op == GS_OP_CAST)
    return cast(expander, element->args[0]->dtype, dtype, args[0], failure);
  if (op >= GS_OP_EQ)
    return logic(store, op, args);
  if (op >= GS_OP_SHIFT_LEFT)
    failure->condition = outside(store, args[1], (gs_range){0, gs_dtype_about(dtype)->bits - 1});
  if (op >= GS_OP_BIT_AND)
    return gs_poly_bits(store, (gs_bit_op)(op - GS_OP_BIT_AND), dtype, args[0], args[1]);
  if (op >= GS_OP_FLOOR)
    return real_function(store, op, args[0], failure);
  gs_poly value = arithmetic(store, op, dtype, args, failure);
  // A quotient that does not fit is undefined.
  return gs_dtype_is_float(dtype) ? value
         : op == GS_OP_DIV        ? gs_within(store, value, gs_dtype_range(dtype))
                                  : gs_poly_wrap(store, dtype, value);
}

static gs_poly over_variables(const gs_expander *expander, const gs_reduction_terms *terms, gs_poly body,
                              gs_poly (*reduce)(gs_polys *, gs_term, gs_poly)) {
  for (size_t i = terms->depth; i-- > 0;)
    body = reduce(expander->store, terms->variables[i], body);
  return body;
}

// Of the values, one for each term, where they count.
static gs_poly greatest(const gs_expander *expander, const gs_reduction_terms *terms, gs_poly *values) {
  gs_polys *store = expander->store;
  gs_range range = {INFINITY, INFINITY};
  long double always;
  for (size_t i = 0; i < terms->list.count; i++) {
    range.low = fminl(range.low, gs_poly_range(values[i]).low);
    if (!gs_poly_constant(terms->list.items[i].counts, &always))
      values[i] = gs_poly_masked(store, terms->list.items[i].counts, values[i]);
  }
  return gs_within(
      store, over_variables(expander, terms, gs_poly_max(store, values, terms->list.count), gs_poly_max_over), range);
}

static gs_poly extreme(const gs_expander *expander, const gs_reduction_terms *terms, gs_poly *values) {
  gs_polys *store = expander->store;
  gs_reduction kind = terms->element->reduction;
  size_t count = terms->list.count;
  bool lowest = kind == GS_REDUCE_MIN || kind == GS_REDUCE_ARGMIN;
  gs_range ends = gs_dtype_range(terms->element->dtype);
  if (!count)
    return gs_poly_real(store, lowest ? ends.high : ends.low, 0);
  for (size_t i = 0; i < count; i++)
    values[i] = lowest ? gs_poly_neg(store, terms->list.items[i].value) : terms->list.items[i].value;
  gs_poly best = greatest(expander, terms, values);
  best = lowest ? gs_poly_neg(store, best) : best;
  if (kind < GS_REDUCE_ARGMIN)
    return best;
  gs_poly beyond = gs_poly_of_index(store, terms->count);
  for (size_t i = 0; i < count; i++) {
    const gs_reduction_term *term = &terms->list.items[i];
    values[i] = gs_poly_neg(store, gs_poly_select(store, gs_poly_equals(store, term->value, best),
                                                  gs_poly_of_index(store, term->position), beyond));
  }
  return gs_poly_neg(store, greatest(expander, terms, values));
}

gs_poly gs_reduce_terms(const gs_expander *expander, const gs_reduction_terms *terms) {
  gs_polys *store = expander->store;
  gs_reduction kind = terms->element->reduction;
  gs_dtype dtype = terms->element->dtype;
  size_t count = terms->list.count;
  gs_poly *values = GS_ARRAY(expander->arena, gs_poly, count), zero = gs_poly_int(store, 0),
          one = gs_poly_int(store, 1);
  gs_polys_round_in(store, dtype);
  if (kind == GS_REDUCE_MIN || kind == GS_REDUCE_MAX || kind >= GS_REDUCE_ARGMIN)
    return extreme(expander, terms, values);
  gs_poly total = one;
  for (size_t i = 0; i < count; i++) {
    const gs_reduction_term *term = &terms->list.items[i];
    values[i] = gs_poly_select(store, term->counts, kind == GS_REDUCE_ALL ? negation(store, term->value) : term->value,
                               kind == GS_REDUCE_PRODUCT ? one : zero);
    total = kind == GS_REDUCE_PRODUCT ? gs_poly_mul(store, total, values[i]) : total;
  }
  total = kind == GS_REDUCE_PRODUCT
              ? over_variables(expander, terms, total, gs_poly_product_over)
              : over_variables(expander, terms, gs_poly_add_all(store, values, count), gs_poly_sum_over);
  if (dtype == GS_BOOL)
    return kind == GS_REDUCE_ALL ? gs_poly_at_most(store, total, zero) : gs_poly_less(store, zero, total);
  return gs_dtype_is_float(dtype) ? total : gs_poly_wrap(store, dtype, total);
}
