// Element types, numbered as in ONNX's TensorProto.
#pragma once

#include "base/arena.h"

typedef enum gs_dtype {
  GS_UNDEFINED,
  GS_FLOAT,
  GS_UINT8,
  GS_INT8,
  GS_UINT16,
  GS_INT16,
  GS_INT32,
  GS_INT64,
  GS_STRING,
  GS_BOOL,
  GS_FLOAT16,
  GS_DOUBLE,
  GS_UINT32,
  GS_UINT64,
  GS_COMPLEX64,
  GS_COMPLEX128,
  GS_BFLOAT16,
  GS_FLOAT8E4M3FN,
  GS_FLOAT8E4M3FNUZ,
  GS_FLOAT8E5M2,
  GS_FLOAT8E5M2FNUZ,
  GS_UINT4,
  GS_INT4,
  GS_FLOAT4E2M1,
  GS_FLOAT8E8M0,
  GS_UINT2,
  GS_INT2,
  GS_FLOAT6E2M3,
  GS_FLOAT6E3M2,
  GS_DTYPE_COUNT,
} gs_dtype;

typedef enum gs_dtype_class {
  GS_CLASS_OTHER,
  GS_CLASS_FLOAT,
  GS_CLASS_SIGNED,
  GS_CLASS_UNSIGNED,
  GS_CLASS_BOOL,
} gs_dtype_class;

typedef struct gs_dtype_info {
  const char *name; // as in ONNX's text syntax
  unsigned bits;    // 0 for strings
  gs_dtype_class kind;
  double lowest, highest;                // finite values
  unsigned exponent_bits, mantissa_bits; // floats only
  int bias;
} gs_dtype_info;

// Bit `d` stands for dtype `d`.
typedef uint64_t gs_dtype_set;
#define GS_DTYPE_BIT(dtype) ((gs_dtype_set)1 << (dtype))
#define GS_ALL_DTYPES (GS_DTYPE_BIT(GS_DTYPE_COUNT) - 2)

// A number that is no dtype gets the entry of GS_UNDEFINED.
const gs_dtype_info *gs_dtype_about(int64_t dtype);
const char *gs_dtype_name(int64_t dtype);
gs_dtype gs_dtype_named(const char *name); // GS_UNDEFINED if there is none
bool gs_dtype_is_float(int64_t dtype);
bool gs_dtype_is_integer(int64_t dtype); // bool is not

// Bit patterns of the float types narrower than 32 bits. Encoding rounds to nearest even, and gives infinity or, in
// a type without one, the largest value.
double gs_decode_float(gs_dtype dtype, uint32_t bits);
uint32_t gs_encode_float(gs_dtype dtype, double value);
