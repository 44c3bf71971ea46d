// Exact integers, and ranges of them where an operand is not certain.
#include "symexec/elements/arithmetic.h"

gs_wide gs_least_integer(gs_dtype dtype) {
  const gs_dtype_info *info = gs_dtype_about(dtype);
  return info->kind == GS_CLASS_SIGNED ? -((gs_wide)1 << (info->bits - 1)) : 0;
}

gs_wide gs_greatest_integer(gs_dtype dtype) {
  const gs_dtype_info *info = gs_dtype_about(dtype);
  return dtype == GS_BOOL ? 1 : ((gs_wide)1 << (info->bits - (info->kind == GS_CLASS_SIGNED))) - 1;
}

static int64_t wrap(const gs_dtype_info *info, gs_wide value) {
  unsigned unused = 64 - info->bits;
  uint64_t top = (uint64_t)value << unused;
  return info->kind == GS_CLASS_SIGNED ? (int64_t)top >> unused : (int64_t)(top >> unused);
}

gs_number gs_wrapped(gs_dtype dtype, gs_wide value, gs_wide least, gs_wide most) {
  int64_t wrapped = wrap(gs_dtype_about(dtype), value);
  if (least == most)
    return gs_exact_integer(wrapped);
  gs_wide bottom = gs_least_integer(dtype), top = gs_greatest_integer(dtype);
  bool fits = least >= bottom && most <= top;
  return (gs_number){
      .integer = wrapped, .least = (int64_t)(fits ? least : bottom), .most = (int64_t)(fits ? most : top)};
}

static bool power(gs_dtype dtype, gs_wide base, gs_wide exponent, gs_wide *result) {
  if (exponent < 0)
    return false;
  if (base >= -1 && base <= 1 && exponent > 2)
    exponent = 2 - (exponent & 1);
  for (*result = 1; exponent > 0; exponent--)
    if (__builtin_mul_overflow(*result, base, result) || *result < gs_least_integer(dtype) ||
        *result > gs_greatest_integer(dtype))
      return false;
  return true;
}

// The result before it wraps. False where there is none.
static bool compute(gs_dtype dtype, gs_scalar_op op, gs_wide a, gs_wide b, gs_wide *result) {
  switch (op) {
  case GS_OP_NEG:
  case GS_OP_ABS:
    *result = op == GS_OP_NEG || a < 0 ? -a : a;
    return true;
  case GS_OP_ADD:
  case GS_OP_SUB:
    *result = op == GS_OP_ADD ? a + b : a - b;
    return true;
  case GS_OP_MUL:
    (void)__builtin_mul_overflow(a, b, result); // only two large uint64 overflow, and their low bits stay right
    return true;
  case GS_OP_DIV:
  case GS_OP_REM:
    if (b == 0 || (b == -1 && a == gs_least_integer(dtype)))
      return false;
    *result = op == GS_OP_DIV ? a / b : a % b;
    return true;
  case GS_OP_MIN:
  case GS_OP_MAX:
    *result = (a < b) == (op == GS_OP_MIN) ? a : b;
    return true;
  case GS_OP_POW:
    return power(dtype, a, b, result);
  case GS_OP_SHIFT_LEFT:
  case GS_OP_SHIFT_RIGHT:
    if (b < 0 || b >= gs_dtype_about(dtype)->bits)
      return false;
    *result = op == GS_OP_SHIFT_LEFT ? a * ((gs_wide)1 << b) : a >> b;
    return true;
  default:
    *result = op == GS_OP_BIT_AND ? a & b : op == GS_OP_BIT_OR ? a | b : a ^ b;
    return true;
  }
}

gs_number gs_integer_apply(gs_dtype dtype, gs_scalar_op op, const gs_number *a, const gs_number *b) {
  gs_wide value;
  if (!compute(dtype, op, gs_widened(dtype, a->integer), gs_widened(dtype, b->integer), &value))
    return gs_any_number(dtype);
  if (a->least == a->most && b->least == b->most)
    return gs_wrapped(dtype, value, value, value);
  gs_wide left[] = {gs_widened(dtype, a->least), gs_widened(dtype, a->most)};
  gs_wide right[] = {gs_widened(dtype, b->least), gs_widened(dtype, b->most)};
  // These take their extremes at the corners, apart from an absolute value's 0.
  bool monotonic = op <= GS_OP_MAX && op != GS_OP_REM && (op != GS_OP_DIV || right[0] > 0 || right[1] < 0);
  gs_wide least = op == GS_OP_ABS && left[0] < 0 && left[1] > 0 ? 0 : value, most = value;
  for (size_t i = 0; i < 4 && monotonic; i++) {
    gs_wide corner = 0;
    monotonic = compute(dtype, op, left[i / 2], right[i % 2], &corner);
    least = corner < least ? corner : least;
    most = corner > most ? corner : most;
  }
  bool undefined = (a->undefined || b->undefined) && (!monotonic || least != most);
  gs_number result = monotonic && !undefined
                         ? gs_wrapped(dtype, value, least, most)
                         : gs_wrapped(dtype, value, gs_least_integer(dtype), gs_greatest_integer(dtype));
  result.undefined = undefined;
  return result;
}
