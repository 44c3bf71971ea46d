// Numbers of any dtype: comparisons, choices and casts.
#include "symexec/elements/arithmetic.h"

gs_number gs_exact_real(double value) {
  return isnan(value) ? (gs_number){.value = value, .low = INFINITY, .high = -INFINITY, .maybe_nan = true}
                      : (gs_number){.value = value, .low = value, .high = value};
}

gs_number gs_exact_integer(int64_t value) { return (gs_number){.integer = value, .least = value, .most = value}; }

gs_number gs_any_number(gs_dtype dtype) {
  if (gs_dtype_is_float(dtype))
    return (gs_number){.low = -INFINITY, .high = INFINITY, .maybe_nan = true, .undefined = true};
  return (gs_number){
      .least = (int64_t)gs_least_integer(dtype), .most = (int64_t)gs_greatest_integer(dtype), .undefined = true};
}

bool gs_number_is_exact(gs_dtype dtype, gs_number number) {
  if (!gs_dtype_is_float(dtype))
    return number.least == number.most;
  return number.maybe_nan ? gs_only_nan(&number) : number.low == number.high;
}

static bool at_most(gs_dtype dtype, int64_t a, int64_t b) { return gs_widened(dtype, a) <= gs_widened(dtype, b); }

bool gs_numbers_meet(gs_dtype dtype, gs_number a, gs_number b) {
  if (!gs_dtype_is_float(dtype))
    return at_most(dtype, a.least, b.most) && at_most(dtype, b.least, a.most);
  return (a.maybe_nan && b.maybe_nan) || (!gs_only_nan(&a) && !gs_only_nan(&b) && a.low <= b.high && b.low <= a.high);
}

gs_number gs_number_hull(gs_dtype dtype, gs_number a, gs_number b) {
  a.undefined |= b.undefined;
  a.maybe_nan |= b.maybe_nan;
  if (gs_dtype_is_float(dtype)) {
    a.low = b.low < a.low || (b.low == a.low && signbit(b.low)) ? b.low : a.low;
    a.high = b.high > a.high || (b.high == a.high && !signbit(b.high)) ? b.high : a.high;
  } else {
    a.least = at_most(dtype, a.least, b.least) ? a.least : b.least;
    a.most = at_most(dtype, a.most, b.most) ? b.most : a.most;
  }
  return a;
}

static gs_number truth(bool value, bool can_hold, bool can_fail, bool undefined) {
  return (gs_number){.integer = can_hold && (value || !can_fail),
                     .least = !can_fail,
                     .most = can_hold,
                     .undefined = undefined && can_hold && can_fail};
}

static gs_number compare_reals(gs_scalar_op op, const gs_number *a, const gs_number *b) {
  bool nan = a->maybe_nan || b->maybe_nan, undefined = a->undefined || b->undefined;
  if (gs_only_nan(a) || gs_only_nan(b))
    return gs_exact_integer(0);
  if (op == GS_OP_EQ)
    return truth(a->value == b->value, a->low <= b->high && b->low <= a->high,
                 nan || a->low < b->high || b->low < a->high, undefined);
  if (op == GS_OP_LT)
    return truth(a->value < b->value, a->low < b->high, nan || a->high >= b->low, undefined);
  return truth(a->value <= b->value, a->low <= b->high, nan || a->high > b->low, undefined);
}

static gs_number compare_integers(gs_dtype dtype, gs_scalar_op op, const gs_number *a, const gs_number *b) {
  bool can_be_less = !at_most(dtype, b->most, a->least), can_be_more = !at_most(dtype, a->most, b->least);
  bool can_be_equal = gs_numbers_meet(dtype, *a, *b), undefined = a->undefined || b->undefined;
  if (op == GS_OP_EQ)
    return truth(a->integer == b->integer, can_be_equal, can_be_less || can_be_more, undefined);
  if (op == GS_OP_LT)
    return truth(!at_most(dtype, b->integer, a->integer), can_be_less, can_be_equal || can_be_more, undefined);
  return truth(at_most(dtype, a->integer, b->integer), can_be_less || can_be_equal, can_be_more, undefined);
}

static gs_number negation(gs_number x) { return truth(!x.integer, !x.least, x.most, x.undefined); }

static gs_number cast_to_real(const gs_rounding *rounding, gs_dtype from, gs_dtype to, gs_number x) {
  const gs_dtype_info *source = gs_dtype_about(from), *target = gs_dtype_about(to);
  if (source->kind != GS_CLASS_FLOAT) {
    gs_number real = {.value = (double)gs_widened(from, x.integer),
                      .low = (double)gs_widened(from, x.least),
                      .high = (double)gs_widened(from, x.most),
                      .undefined = x.undefined};
    // Going through double rounds a large integer twice.
    if (to != GS_DOUBLE && gs_magnitude(&real) > 0x1p53) {
      real.low = nextafter(real.low, -INFINITY);
      real.high = nextafter(real.high, INFINITY);
    }
    x = real;
  } else if (target->mantissa_bits >= source->mantissa_bits && target->exponent_bits > source->exponent_bits) {
    return x;
  }
  if (gs_only_nan(&x) || x.undefined)
    return target->bits < 8 || x.undefined ? gs_any_number(to) : x;
  gs_number result = {.value = gs_round_to(to, x.value), .low = INFINITY, .high = -INFINITY, .maybe_nan = x.maybe_nan};
  for (size_t i = 0; i < 2; i++) {
    double end = i ? x.high : x.low;
    result = gs_number_hull(to, result, gs_exact_real(gs_round_to(to, end)));
    if (target->bits < 32) // many implementations go through float
      result = gs_number_hull(to, result, gs_exact_real(gs_round_to(to, (float)end)));
    if (target->bits == 16 && !rounding->strict_casts)
      result = gs_number_hull(to, result, gs_exact_real(end));
    if (x.low < x.high && isnan(gs_round_to(to, end)))
      result = gs_number_hull(to, result, gs_exact_real(copysign(target->highest, end)));
  }
  return result;
}

static gs_number cast(const gs_rounding *rounding, gs_dtype from, gs_dtype to, gs_number x) {
  bool real = gs_dtype_is_float(from);
  if (from == to)
    return x;
  if (gs_dtype_is_float(to))
    return cast_to_real(rounding, from, to, x);
  if (to == GS_BOOL)
    return negation(real ? compare_reals(GS_OP_EQ, &x, &(gs_number){0})
                         : compare_integers(from, GS_OP_EQ, &x, &(gs_number){0}));
  if (x.undefined)
    return gs_any_number(to);
  if (!real)
    return gs_wrapped(to, gs_widened(from, x.integer), gs_widened(from, x.least), gs_widened(from, x.most));
  bool moderate = gs_is_finite(&x) && gs_magnitude(&x) < 0x1p65 && fabs(x.value) < 0x1p65;
  if (!moderate || (gs_wide)x.low < gs_least_integer(to) || (gs_wide)x.high > gs_greatest_integer(to))
    return gs_any_number(to);
  return gs_wrapped(to, (gs_wide)x.value, (gs_wide)x.low, (gs_wide)x.high);
}

gs_number gs_number_apply(const gs_rounding *rounding, gs_scalar_op op, gs_dtype from, gs_dtype to,
                          const gs_number *operands) {
  const gs_number *a = &operands[0], *b = &operands[gs_scalar_arity(op) > 1];
  bool undefined = a->undefined || b->undefined;
  switch (op) {
  case GS_OP_EQ:
  case GS_OP_LT:
  case GS_OP_LE:
    return gs_dtype_is_float(from) ? compare_reals(op, a, b) : compare_integers(from, op, a, b);
  case GS_OP_IS_NAN:
    return truth(isnan(a->value), a->maybe_nan, !gs_only_nan(a), undefined);
  case GS_OP_NOT:
    return negation(*a);
  case GS_OP_AND:
    return truth(a->integer && b->integer, a->most && b->most, !a->least || !b->least, undefined);
  case GS_OP_OR:
    return truth(a->integer || b->integer, a->most || b->most, !a->least && !b->least, undefined);
  case GS_OP_SELECT: {
    gs_number taken = operands[a->integer ? 1 : 2];
    return a->least == a->most ? taken
           : a->undefined      ? gs_any_number(to)
                               : gs_number_hull(to, taken, operands[a->integer ? 2 : 1]);
  }
  case GS_OP_CAST:
    return cast(rounding, from, to, *a);
  default:
    if (!gs_dtype_is_float(to))
      return gs_integer_apply(to, op, a, b);
    gs_precision precision = gs_precision_of(rounding, to);
    return gs_real_apply(&precision, op, a, b);
  }
}
