// Interval arithmetic on numbers, by dtype. Private to this folder.
#pragma once

#include <math.h>

#include "symexec/elements/number.h"

// How a float dtype rounds, with the slack that is allowed.
typedef struct gs_precision {
  const gs_rounding *rounding;
  gs_dtype dtype;
  double ulp;      // the relative error of one operation
  double tiny;     // its absolute error near zero, where subnormal numbers may be flushed
  double normal;   // the least normal number
  double highest;  // finite value
  double integers; // every integer below this is exact
} gs_precision;

gs_precision gs_precision_of(const gs_rounding *rounding, gs_dtype dtype);
// The nearest value of the dtype, as GS_OP_CAST gives it.
double gs_round_to(gs_dtype dtype, double value);

static inline double gs_lesser(double a, double b) { return a < b ? a : b; }
static inline double gs_greater(double a, double b) { return a > b ? a : b; }
static inline double gs_magnitude(const gs_number *x) { return gs_greater(-x->low, x->high); }
static inline bool gs_only_nan(const gs_number *x) { return x->low > x->high; }
static inline bool gs_is_finite(const gs_number *x) {
  return !x->maybe_nan && x->low > -INFINITY && x->high < INFINITY;
}

// Floats (reals.c).
// Moves each end out by `relative` times itself and by `absolute`, and to infinity once it is past the dtype's range.
void gs_widen(const gs_precision *precision, gs_number *x, double relative, double absolute);
// From GS_OP_NEG to GS_OP_ATANH. `b` is ignored by those with one operand. If `a == b`, the operands are one value.
gs_number gs_real_apply(const gs_precision *precision, gs_scalar_op op, const gs_number *a, const gs_number *b);
gs_number gs_real_difference(const gs_precision *precision, const gs_number *a, const gs_number *b);
// A number that was not read from a tensor, which an implementation may or may not round to the dtype.
gs_number gs_real_adopt(const gs_precision *precision, gs_number x);

// Integers and bools (integers.c).
__extension__ typedef __int128 gs_wide;
static inline gs_wide gs_widened(gs_dtype dtype, int64_t bits) {
  return dtype == GS_UINT64 ? (gs_wide)(uint64_t)bits : bits;
}
gs_wide gs_least_integer(gs_dtype dtype);
gs_wide gs_greatest_integer(gs_dtype dtype);
// The number with this value and these ends, wrapped into the dtype.
gs_number gs_wrapped(gs_dtype dtype, gs_wide value, gs_wide least, gs_wide most);
// From GS_OP_NEG to GS_OP_POW, and the operations on bits.
gs_number gs_integer_apply(gs_dtype dtype, gs_scalar_op op, const gs_number *a, const gs_number *b);
