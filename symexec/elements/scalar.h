// The operations on single elements that every formula comes down to.
#pragma once

#include "ir/dtype.h"

// Operands have one dtype, and so has the result, except where a comment says otherwise. Integers wrap around.
typedef enum gs_scalar_op {
  // Floats and integers.
  GS_OP_NEG,
  GS_OP_ABS,
  GS_OP_ADD,
  GS_OP_SUB,
  GS_OP_MUL,
  GS_OP_DIV, // integers truncate; undefined for an integer divisor of 0, and for the lowest value over -1
  GS_OP_REM, // C's % and fmod: has the sign of the dividend; undefined where an integer GS_OP_DIV is
  GS_OP_MIN, // NaN if either is
  GS_OP_MAX,
  GS_OP_POW, // of integers: undefined for a negative exponent, and where the result does not fit
  // Floats.
  GS_OP_FLOOR,
  GS_OP_CEIL,
  GS_OP_ROUND, // halves go to even
  GS_OP_SQRT,
  GS_OP_EXP,
  GS_OP_LOG,
  GS_OP_TANH,
  GS_OP_ERF,
  GS_OP_SIN,
  GS_OP_COS,
  GS_OP_TAN,
  GS_OP_ASIN,
  GS_OP_ACOS,
  GS_OP_ATAN,
  GS_OP_SINH,
  GS_OP_COSH,
  GS_OP_ASINH,
  GS_OP_ACOSH,
  GS_OP_ATANH,
  // Integers.
  GS_OP_BIT_AND,
  GS_OP_BIT_OR,
  GS_OP_BIT_XOR,
  GS_OP_SHIFT_LEFT, // both shifts are undefined unless the distance is from 0 to one less than the width
  GS_OP_SHIFT_RIGHT,
  // These give a bool.
  GS_OP_EQ, // of bools too
  GS_OP_LT,
  GS_OP_LE,
  GS_OP_IS_NAN,
  GS_OP_NOT,
  GS_OP_AND,
  GS_OP_OR,
  // A bool, then two operands of the result's dtype.
  GS_OP_SELECT,
  // To another dtype. To a float: the nearest value, halves to even, and infinity (or NaN, in a dtype without it) past
  // the end. From a float to an integer: truncates; undefined if that does not fit. Between integers: wraps. To bool:
  // whether it is not 0.
  GS_OP_CAST,
  GS_OP_COUNT,
} gs_scalar_op;

const char *gs_scalar_name(gs_scalar_op op); // "add", "sqrt"...
size_t gs_scalar_arity(gs_scalar_op op);
