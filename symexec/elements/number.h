// One element as a number, together with everything that a correct implementation may give in its place.
#pragma once

#include "symexec/elements/scalar.h"

typedef struct gs_number {
  union {
    // Of a float dtype. `value` is computed in double, and only a Cast rounds it. What rounding can make of it lies in
    // [low, high], whose ends may be infinite. Where nothing but NaN is right, low > high.
    struct {
      double value, low, high;
    };
    // Of an integer dtype, or bool. The ends differ only after a comparison, a rounding or a cast that sat on its edge.
    // A uint64 is kept as its bit pattern.
    struct {
      int64_t integer, least, most;
    };
  };
  bool maybe_nan;
  bool undefined; // the specification gives it no value, as after an integer division by 0: the bounds admit anything
} gs_number;

// What an implementation is allowed. All zeros is the default.
typedef struct gs_rounding {
  double slack;          // multiplies every rounding error; 0 means 1
  double function_slack; // multiplies again those of exp, tanh, erf and the like; 0 means 1
  bool strict_nan;       // a minimum or maximum with NaN is NaN; otherwise it may also be the other operand
  bool strict_casts;     // a Cast to float16 or bfloat16 rounds; otherwise it may also keep the precision that it had
  bool values_only;      // the caller reads no bounds, so sums of products of float tensors may get false ones
} gs_rounding;

gs_number gs_exact_real(double value);
gs_number gs_exact_integer(int64_t value);
gs_number gs_any_number(gs_dtype dtype); // admits everything
bool gs_number_is_exact(gs_dtype dtype, gs_number number);
// Whether some value is admitted by both. With an exact number: whether that one is within the other's bounds.
bool gs_numbers_meet(gs_dtype dtype, gs_number a, gs_number b);
// Admits what either does, and has the value of `a`.
gs_number gs_number_hull(gs_dtype dtype, gs_number a, gs_number b);
// One operation. `from` is the dtype of the last operand, and `to` that of the result.
gs_number gs_number_apply(const gs_rounding *rounding, gs_scalar_op op, gs_dtype from, gs_dtype to,
                          const gs_number *operands);
