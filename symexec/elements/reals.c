// Floats: the value in double, and an interval that holds whatever the dtype's rounding can make of it.
//
// The interval also holds the exact result, since an implementation may keep more precision than the dtype has.
#include <float.h>

#include "symexec/elements/arithmetic.h"

// In units of the last place.
enum { DIVISION_ERROR = 2, FUNCTION_ERROR = 4 };

gs_precision gs_precision_of(const gs_rounding *rounding, gs_dtype dtype) {
  const gs_dtype_info *info = gs_dtype_about(dtype);
  int mantissa = (int)info->mantissa_bits;
  // In double, this evaluation errs as much as the one that it judges.
  double slack = (rounding->slack > 0 ? rounding->slack : 1) * (dtype == GS_DOUBLE ? 2 : 1);
  bool flushes = info->exponent_bits >= 8;
  return (gs_precision){rounding,
                        dtype,
                        slack * ldexp(1, -mantissa),
                        ldexp(1, 1 - info->bias - (flushes ? 0 : mantissa)),
                        ldexp(1, 1 - info->bias),
                        info->highest,
                        ldexp(1, mantissa + 1)};
}

double gs_round_to(gs_dtype dtype, double value) {
  if (dtype == GS_DOUBLE || isnan(value))
    return value;
  if (dtype == GS_FLOAT)
    return (float)value;
  const gs_dtype_info *info = gs_dtype_about(dtype);
  double half_step = ldexp(1, ilogb(info->highest) - (int)info->mantissa_bits - 1), size = fabs(value);
  double rounded = gs_decode_float(dtype, gs_encode_float(dtype, value));
  bool odd = fmod(info->highest, 4 * half_step) != 0;
  bool overflows = size > info->highest + half_step || (odd && size == info->highest + half_step);
  // The dtypes of fewer than 8 bits have no NaN either, and stop at their ends.
  return overflows && isfinite(rounded) && info->bits >= 8 ? NAN : rounded;
}

static gs_number not_a_number(double value) {
  return (gs_number){.value = value, .low = INFINITY, .high = -INFINITY, .maybe_nan = true};
}

void gs_widen(const gs_precision *precision, gs_number *x, double relative, double absolute) {
  if (gs_only_nan(x))
    return;
  if (isfinite(x->low))
    x->low -= fabs(x->low) * relative + absolute;
  if (isfinite(x->high))
    x->high += fabs(x->high) * relative + absolute;
  // Implementations differ in the signs of the zeros that they compute.
  x->low = x->low < -precision->highest ? -INFINITY : x->low == 0 ? -0.0 : x->low;
  x->high = x->high > precision->highest ? INFINITY : x->high == 0 ? 0.0 : x->high;
}

// Rounding and underflow, which never change a sign. Only where `finite` can an infinite end be this code's overflow.
static gs_number rounded(const gs_precision *precision, gs_number x, double ulps, bool finite) {
  if (gs_only_nan(&x))
    return x;
  bool none_below = x.low >= 0, none_above = x.high <= 0;
  if (finite) {
    x.low = gs_lesser(x.low, DBL_MAX);
    x.high = gs_greater(x.high, -DBL_MAX);
  }
  gs_widen(precision, &x, ulps * precision->ulp, precision->tiny);
  if (none_below && !none_above && x.low < 0)
    x.low = -0.0;
  if (none_above && !none_below && x.high > 0)
    x.high = 0.0;
  return x;
}

static gs_number exactly(double value) {
  return value == 0 ? (gs_number){.value = value, .low = -0.0, .high = 0.0} : gs_exact_real(value);
}

static void include(gs_number *x, double value) {
  x->maybe_nan |= isnan(value);
  x->low = value < x->low ? value : x->low;
  x->high = value > x->high ? value : x->high;
}

static double multiply(double a, double b) { return a * b; }
static double divide(double a, double b) { return a / b; }
static double add(double a, double b) { return a + b; }

static inline gs_number corners(double (*function)(double, double), const gs_number *a, const gs_number *b) {
  gs_number result = not_a_number(function(a->value, b->value));
  if (gs_only_nan(a) || gs_only_nan(b))
    return result;
  result.maybe_nan = a->maybe_nan || b->maybe_nan;
  include(&result, function(a->low, b->low));
  include(&result, function(a->low, b->high));
  include(&result, function(a->high, b->low));
  include(&result, function(a->high, b->high));
  return result;
}

static bool is_exact(const gs_number *x) { return x->low == x->high && gs_is_finite(x); }
static bool is_zero(const gs_number *x) { return is_exact(x) && x->low == 0; }
static bool spans_zero(const gs_number *x) { return x->low <= 0 && x->high >= 0; }
static bool reaches_infinity(const gs_number *x) { return x->low == -INFINITY || x->high == INFINITY; }

static bool holds(const gs_precision *precision, double value) {
  return isfinite(value) && fabs(value) >= precision->tiny && gs_round_to(precision->dtype, value) == value;
}

// Sums of such numbers are exact in whatever order an optimiser adds them.
static bool is_plain(const gs_precision *precision, double value) {
  double scaled = value == floor(value) ? value : value * 256;
  return scaled == floor(scaled) && fabs(scaled) < precision->integers / 4;
}

static gs_number negated(const gs_number *x) {
  return (gs_number){.value = -x->value, .low = -x->high, .high = -x->low, .maybe_nan = x->maybe_nan};
}

// An optimiser may regroup a sum, so its error follows the size of the operands, not that of the result.
static gs_number sum(const gs_precision *precision, const gs_number *a, const gs_number *b) {
  gs_number result = corners(add, a, b);
  if (is_zero(a) || is_zero(b) ||
      (is_exact(a) && is_exact(b) && is_plain(precision, a->low) && is_plain(precision, b->low) &&
       (result.low == 0 || holds(precision, result.low)))) {
    gs_widen(precision, &result, 0, 0);
    return result;
  }
  double low = result.low, high = result.high;
  if (isfinite(low))
    result.low -= precision->ulp * gs_greater(fabs(low), gs_greater(fabs(a->low), fabs(b->low)));
  if (isfinite(high))
    result.high += precision->ulp * gs_greater(fabs(high), gs_greater(fabs(a->high), fabs(b->high)));
  return rounded(precision, result, 0, gs_is_finite(a) && gs_is_finite(b));
}

gs_number gs_real_difference(const gs_precision *precision, const gs_number *a, const gs_number *b) {
  gs_number minus = negated(b), result = corners(add, a, &minus);
  result.undefined = a->undefined || b->undefined;
  return is_zero(&result) ? exactly(result.value) : rounded(precision, result, 1, gs_is_finite(a) && gs_is_finite(b));
}

static gs_number absolute(const gs_number *x) {
  gs_number result = x->high <= 0 ? negated(x) : *x;
  result.value = fabs(x->value);
  if (spans_zero(x)) {
    result.high = fabs(gs_magnitude(x));
    result.low = -0.0;
  }
  return result;
}

static gs_number product(const gs_precision *precision, const gs_number *a, const gs_number *b) {
  gs_number size = a == b ? absolute(a) : *a;
  gs_number result = corners(multiply, &size, a == b ? &size : b);
  if (gs_only_nan(a) || gs_only_nan(b))
    return result;
  result.maybe_nan |= (a != b) && ((spans_zero(a) && reaches_infinity(b)) || (spans_zero(b) && reaches_infinity(a)));
  if (gs_only_nan(&result) && (a->low < a->high || b->low < b->high))
    include(&result, 0);
  if (a == b)
    result.maybe_nan = a->maybe_nan;
  bool exact = is_zero(a) || is_zero(b) ||
               (is_exact(a) && is_exact(b) && holds(precision, result.low) && fma(a->low, b->low, -result.low) == 0);
  if (!exact)
    return rounded(precision, result, 1, gs_is_finite(a) && gs_is_finite(b));
  gs_widen(precision, &result, 0, 0);
  return result;
}

// An implementation may multiply by the reciprocal, which is exact only for a power of two.
static gs_number quotient(const gs_precision *precision, const gs_number *a, const gs_number *b) {
  gs_number result = corners(divide, a, b);
  if (gs_only_nan(a) || gs_only_nan(b))
    return result;
  bool may_be_zero = spans_zero(b);
  result.maybe_nan |= may_be_zero && spans_zero(a);
  if (gs_only_nan(&result) && a->low < a->high)
    include(&result, 0);
  if (may_be_zero && !is_zero(a) && (b->low < b->high || signbit(b->low) != signbit(b->high))) {
    result.low = -INFINITY;
    result.high = INFINITY;
  }
  int exponent;
  if (is_zero(a) ||
      (is_exact(a) && is_exact(b) && fabs(frexp(b->low, &exponent)) == 0.5 && holds(precision, result.low))) {
    gs_widen(precision, &result, 0, 0);
    return result;
  }
  if (gs_is_finite(a) && gs_is_finite(b) && gs_magnitude(b) > 1 / precision->normal) // the reciprocal underflows
    gs_widen(precision, &result, 0, gs_lesser(gs_magnitude(a) * precision->tiny, gs_magnitude(&result)));
  return rounded(precision, result, DIVISION_ERROR, gs_is_finite(a) && !may_be_zero);
}

static gs_number remainder_of(const gs_precision *precision, const gs_number *a, const gs_number *b) {
  double value = fmod(a->value, b->value);
  if (gs_only_nan(a) || gs_only_nan(b) || (a->low == a->high && isinf(a->low)) || is_zero(b))
    return not_a_number(value);
  if (is_exact(a) && b->low == b->high && !b->maybe_nan)
    return exactly(value);
  gs_number size = absolute(b), result = corners(fmod, a, b);
  result.maybe_nan |= spans_zero(b);
  double turns = trunc(a->low / b->low);
  bool one_period = !result.maybe_nan && fabs(turns) < 0x1p40 && turns == trunc(a->high / b->low) &&
                    turns == trunc(a->low / b->high) && turns == trunc(a->high / b->high) &&
                    result.high - result.low < size.low / 2;
  if (!one_period) {
    result.low = a->low < 0 ? gs_greater(a->low, -size.high) : 0;
    result.high = a->high > 0 ? gs_lesser(a->high, size.high) : 0;
  }
  gs_widen(precision, &result, 0, 0);
  return result;
}

static gs_number extreme(const gs_precision *precision, bool least, const gs_number *a, const gs_number *b) {
  double (*pick)(double, double) = least ? gs_lesser : gs_greater;
  gs_number result = corners(pick, a, b);
  if (isnan(a->value))
    result.value = a->value;
  for (size_t i = 0; i < 2 && !precision->rounding->strict_nan; i++) {
    const gs_number *other = i ? a : b;
    if ((i ? b : a)->maybe_nan && !gs_only_nan(other)) {
      include(&result, other->low);
      include(&result, other->high);
    }
  }
  result.low = result.low == 0 ? -0.0 : result.low;
  result.high = result.high == 0 ? 0.0 : result.high;
  return result;
}

static double function_error(const gs_precision *precision) {
  return FUNCTION_ERROR * (precision->rounding->function_slack > 0 ? precision->rounding->function_slack : 1);
}

static gs_number power(const gs_precision *precision, const gs_number *a, const gs_number *b) {
  double value = pow(a->value, b->value);
  if (is_zero(b) || (is_exact(a) && a->low == 1))
    return gs_exact_real(1);
  if (gs_only_nan(a) || gs_only_nan(b)) {
    gs_number result = not_a_number(value);
    if (spans_zero(b) || (a->low <= 1 && a->high >= 1))
      include(&result, 1);
    return result;
  }
  bool whole = is_exact(b) && b->low == floor(b->low);
  gs_number size = absolute(a);
  size.low = fabs(size.low);
  gs_number result = corners(pow, &size, b);
  if (a->low < 0 && is_exact(b) && !whole) {
    // Optimisers take an exponent of 0.5 for a square root, which is NaN at minus infinity too.
    if (a->high < 0 && a->low > -INFINITY)
      return not_a_number(value);
    result.maybe_nan = true;
  } else if (signbit(a->low) && (whole ? fmod(b->low, 2) != 0 : a->low < 0 || (b->low < 0 && !is_exact(b)))) {
    result.maybe_nan |= !whole && a->low < 0;
    if (whole && a->high < 0)
      result = negated(&result);
    else if (whole && b->low > 0)
      result = corners(pow, a, b);
    else
      result.low = -result.high;
  }
  result.value = value;
  // As exp(b * log(a)), or by repeated multiplication.
  double logarithm = fabs(log(gs_magnitude(&result)));
  double ulps = function_error(precision) + (isfinite(logarithm) ? gs_lesser(logarithm, 750) : 0) +
                (whole ? gs_lesser(fabs(b->low), 16) : 0);
  return rounded(precision, result, ulps, gs_is_finite(a) && gs_is_finite(b) && size.low > 0);
}

static const struct {
  double (*at)(double);
  double from, to; // where it has a value
  bool absolute;   // common approximations err by a part of 1, however small the result
} functions[] = {
    [GS_OP_FLOOR] = {floor, -INFINITY, INFINITY},
    [GS_OP_CEIL] = {ceil, -INFINITY, INFINITY},
    [GS_OP_ROUND] = {nearbyint, -INFINITY, INFINITY},
    [GS_OP_SQRT] = {sqrt, 0, INFINITY},
    [GS_OP_EXP] = {exp, -INFINITY, INFINITY},
    [GS_OP_LOG] = {log, 0, INFINITY},
    [GS_OP_TANH] = {tanh, -INFINITY, INFINITY, true},
    [GS_OP_ERF] = {erf, -INFINITY, INFINITY, true},
    [GS_OP_SIN] = {sin, -DBL_MAX, DBL_MAX, true},
    [GS_OP_COS] = {cos, -DBL_MAX, DBL_MAX, true},
    [GS_OP_TAN] = {tan, -DBL_MAX, DBL_MAX},
    [GS_OP_ASIN] = {asin, -1, 1},
    [GS_OP_ACOS] = {acos, -1, 1, true},
    [GS_OP_ATAN] = {atan, -INFINITY, INFINITY},
    [GS_OP_SINH] = {sinh, -INFINITY, INFINITY, true},
    [GS_OP_COSH] = {cosh, -INFINITY, INFINITY},
    [GS_OP_ASINH] = {asinh, -INFINITY, INFINITY, true},
    [GS_OP_ACOSH] = {acosh, 1, INFINITY, true},
    [GS_OP_ATANH] = {atanh, -1, 1, true},
};

// Whether the interval holds `point` plus some multiple of `period`.
static bool passes(double low, double high, double point, double period) {
  return low < high && (high - low >= period || gs_greater(-low, high) > 0x1p40 ||
                        floor((high - point) / period) >= ceil((low - point) / period));
}

static void include_turning_points(gs_number *result, gs_scalar_op op, double low, double high) {
  double top = op == GS_OP_SIN ? M_PI_2 : 0;
  if ((op == GS_OP_SIN || op == GS_OP_COS) && passes(low, high, top, 2 * M_PI))
    include(result, 1);
  if ((op == GS_OP_SIN || op == GS_OP_COS) && passes(low, high, top + M_PI, 2 * M_PI))
    include(result, -1);
  if (op == GS_OP_COSH && low < 0 && high > 0)
    include(result, 1);
  if (op == GS_OP_TAN && passes(low, high, M_PI_2, M_PI)) {
    include(result, -INFINITY);
    include(result, INFINITY);
  }
}

static gs_number function(const gs_precision *precision, gs_scalar_op op, const gs_number *x) {
  double (*at)(double) = functions[op].at;
  double low = gs_greater(functions[op].from, x->low), high = gs_lesser(functions[op].to, x->high);
  gs_number result = not_a_number(at(x->value));
  if (low > high)
    return result;
  result.maybe_nan = x->maybe_nan || low > x->low || high < x->high;
  include(&result, low == x->value ? result.value : at(low));
  include(&result, high == x->value ? result.value : at(high));
  if (op <= GS_OP_ROUND || (op == GS_OP_SQRT && is_zero(x))) {
    gs_widen(precision, &result, 0, 0);
    return result;
  }
  include_turning_points(&result, op, low, high);
  double ulps = op == GS_OP_SQRT ? DIVISION_ERROR : function_error(precision);
  if (functions[op].absolute)
    gs_widen(precision, &result, 0, ulps / FUNCTION_ERROR * precision->ulp);
  return rounded(precision, result, ulps, gs_is_finite(x) && op != GS_OP_LOG && op != GS_OP_ATANH);
}

static gs_number dispatch(const gs_precision *precision, gs_scalar_op op, const gs_number *a, const gs_number *b) {
  switch (op) {
  case GS_OP_NEG: {
    gs_number result = negated(a);
    return is_zero(a) ? exactly(result.value) : result;
  }
  case GS_OP_ABS:
    return absolute(a);
  case GS_OP_ADD:
    return sum(precision, a, b);
  case GS_OP_SUB: {
    gs_number minus = negated(b);
    return sum(precision, a, &minus);
  }
  case GS_OP_MUL:
    return product(precision, a, b);
  case GS_OP_DIV:
    return quotient(precision, a, b);
  case GS_OP_REM:
    return remainder_of(precision, a, b);
  case GS_OP_MIN:
  case GS_OP_MAX:
    return extreme(precision, op == GS_OP_MIN, a, b);
  case GS_OP_POW:
    return power(precision, a, b);
  default:
    return function(precision, op, a);
  }
}

gs_number gs_real_apply(const gs_precision *precision, gs_scalar_op op, const gs_number *a, const gs_number *b) {
  return a->undefined || b->undefined ? gs_any_number(precision->dtype) : dispatch(precision, op, a, b);
}

gs_number gs_real_adopt(const gs_precision *precision, gs_number x) {
  if (gs_only_nan(&x))
    return x;
  double low = x.low, high = x.high;
  include(&x, gs_round_to(precision->dtype, low));
  include(&x, gs_round_to(precision->dtype, high));
  return x;
}
