#include "ir/dtype.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const gs_dtype_info dtypes[GS_DTYPE_COUNT] = {
    [GS_UNDEFINED] = {"undefined", 0, GS_CLASS_OTHER, -DBL_MAX, DBL_MAX},
    [GS_FLOAT] = {"float", 32, GS_CLASS_FLOAT, -FLT_MAX, FLT_MAX, 8, 23, 127},
    [GS_UINT8] = {"uint8", 8, GS_CLASS_UNSIGNED, 0, UINT8_MAX},
    [GS_INT8] = {"int8", 8, GS_CLASS_SIGNED, INT8_MIN, INT8_MAX},
    [GS_UINT16] = {"uint16", 16, GS_CLASS_UNSIGNED, 0, UINT16_MAX},
    [GS_INT16] = {"int16", 16, GS_CLASS_SIGNED, INT16_MIN, INT16_MAX},
    [GS_INT32] = {"int32", 32, GS_CLASS_SIGNED, INT32_MIN, INT32_MAX},
    [GS_INT64] = {"int64", 64, GS_CLASS_SIGNED, -0x1p63, 0x1p63},
    [GS_STRING] = {"string", 0, GS_CLASS_OTHER, -DBL_MAX, DBL_MAX},
    [GS_BOOL] = {"bool", 8, GS_CLASS_BOOL, 0, 1},
    [GS_FLOAT16] = {"float16", 16, GS_CLASS_FLOAT, -65504, 65504, 5, 10, 15},
    [GS_DOUBLE] = {"double", 64, GS_CLASS_FLOAT, -DBL_MAX, DBL_MAX, 11, 52, 1023},
    [GS_UINT32] = {"uint32", 32, GS_CLASS_UNSIGNED, 0, UINT32_MAX},
    [GS_UINT64] = {"uint64", 64, GS_CLASS_UNSIGNED, 0, 0x1p64},
    [GS_COMPLEX64] = {"complex64", 64, GS_CLASS_OTHER, -FLT_MAX, FLT_MAX},
    [GS_COMPLEX128] = {"complex128", 128, GS_CLASS_OTHER, -DBL_MAX, DBL_MAX},
    [GS_BFLOAT16] = {"bfloat16", 16, GS_CLASS_FLOAT, -0x1.fep127, 0x1.fep127, 8, 7, 127},
    [GS_FLOAT8E4M3FN] = {"float8e4m3fn", 8, GS_CLASS_FLOAT, -448, 448, 4, 3, 7},
    [GS_FLOAT8E4M3FNUZ] = {"float8e4m3fnuz", 8, GS_CLASS_FLOAT, -240, 240, 4, 3, 8},
    [GS_FLOAT8E5M2] = {"float8e5m2", 8, GS_CLASS_FLOAT, -57344, 57344, 5, 2, 15},
    [GS_FLOAT8E5M2FNUZ] = {"float8e5m2fnuz", 8, GS_CLASS_FLOAT, -57344, 57344, 5, 2, 16},
    [GS_UINT4] = {"uint4", 4, GS_CLASS_UNSIGNED, 0, 15},
    [GS_INT4] = {"int4", 4, GS_CLASS_SIGNED, -8, 7},
    [GS_FLOAT4E2M1] = {"float4e2m1", 4, GS_CLASS_FLOAT, -6, 6, 2, 1, 1},
    [GS_FLOAT8E8M0] = {"float8e8m0", 8, GS_CLASS_FLOAT, 0x1p-127, 0x1p127, 8, 0, 127},
    [GS_UINT2] = {"uint2", 2, GS_CLASS_UNSIGNED, 0, 3},
    [GS_INT2] = {"int2", 2, GS_CLASS_SIGNED, -2, 1},
    [GS_FLOAT6E2M3] = {"float6e2m3", 6, GS_CLASS_FLOAT, -7.5, 7.5, 2, 3, 1},
    [GS_FLOAT6E3M2] = {"float6e3m2", 6, GS_CLASS_FLOAT, -28, 28, 3, 2, 3},
};

const gs_dtype_info *gs_dtype_about(int64_t dtype) {
  return &dtypes[dtype > 0 && dtype < GS_DTYPE_COUNT ? dtype : GS_UNDEFINED];
}

const char *gs_dtype_name(int64_t dtype) { return gs_dtype_about(dtype)->name; }

gs_dtype gs_dtype_named(const char *name) {
  for (int dtype = 1; dtype < GS_DTYPE_COUNT; dtype++)
    if (name[0] == dtypes[dtype].name[0] && strcmp(name, dtypes[dtype].name) == 0)
      return (gs_dtype)dtype;
  return GS_UNDEFINED;
}

bool gs_dtype_is_float(int64_t dtype) { return gs_dtype_about(dtype)->kind == GS_CLASS_FLOAT; }

bool gs_dtype_is_integer(int64_t dtype) {
  gs_dtype_class kind = gs_dtype_about(dtype)->kind;
  return kind == GS_CLASS_SIGNED || kind == GS_CLASS_UNSIGNED;
}

static bool has_infinity(gs_dtype dtype) {
  return dtype == GS_FLOAT16 || dtype == GS_BFLOAT16 || dtype == GS_FLOAT8E5M2;
}

// In these, the pattern of a negative zero is the only NaN.
static bool has_unsigned_zero(gs_dtype dtype) { return dtype == GS_FLOAT8E4M3FNUZ || dtype == GS_FLOAT8E5M2FNUZ; }

double gs_decode_float(gs_dtype dtype, uint32_t bits) {
  if (dtype == GS_FLOAT8E8M0)
    return bits == 0xff ? NAN : ldexp(1, (int)bits - 127);
  const gs_dtype_info *info = &dtypes[dtype];
  uint32_t sign = 1U << (info->bits - 1), unit = 1U << info->mantissa_bits;
  uint32_t mantissa = bits & (unit - 1);
  int exponent = (int)((bits & (sign - 1)) >> info->mantissa_bits);
  if (bits == sign && has_unsigned_zero(dtype))
    return NAN;
  int power = (exponent ? exponent : 1) - info->bias - (int)info->mantissa_bits;
  double magnitude = ldexp(exponent ? unit + mantissa : mantissa, power);
  if (magnitude > info->highest)
    magnitude = has_infinity(dtype) && !mantissa ? INFINITY : NAN;
  return bits & sign ? -magnitude : magnitude;
}

uint32_t gs_encode_float(gs_dtype dtype, double value) {
  const gs_dtype_info *info = &dtypes[dtype];
  if (dtype == GS_FLOAT8E8M0)
    return isnan(value) ? 0xff : (uint32_t)(lround(log2(fmin(fmax(value, info->lowest), info->highest))) + 127);
  uint32_t sign = 1U << (info->bits - 1);
  int mantissa_bits = (int)info->mantissa_bits;
  if (isnan(value))
    return has_unsigned_zero(dtype) ? sign : sign - 1;
  double magnitude = fmin(fabs(value), has_infinity(dtype) ? ldexp(1, info->bias + 1) : info->highest);
  int exponent = magnitude < ldexp(1, 1 - info->bias) ? 1 - info->bias : ilogb(magnitude);
  // The significand's leading bit, and any carry from rounding, spill into the exponent field.
  uint32_t bits = ((uint32_t)(exponent + info->bias - 1) << mantissa_bits) +
                  (uint32_t)nearbyint(ldexp(magnitude, mantissa_bits - exponent));
  return signbit(value) && (bits || !has_unsigned_zero(dtype)) ? bits | sign : bits;
}
