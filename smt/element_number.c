// The numbers in elements: exact fractions with the error that folding could make, and ranges that round outwards.
#include "smt/element_store.h"

enum { MOST_LIMBS = 512, NO_FLOAT = 1000 };

static void clear_numbers(void *object) {
  gs_polys *store = object;
  mpq_clears(store->scratch, store->other, NULL);
}

void gs_start_numbers(gs_polys *store) {
  mpq_inits(store->scratch, store->other, NULL);
  gs_arena_defer(store->arena, clear_numbers, store);
  store->one = gs_coefficient_of(store, 1, 0);
  store->minus_one = gs_coefficient_of(store, -1, 0);
}

mpq_srcptr gs_ratio_view(const gs_ratio *ratio, mpq_ptr view) {
  int size = ratio->numerator_size;
  mpz_roinit_n(mpq_numref(view), ratio->limbs, size);
  mpz_roinit_n(mpq_denref(view), ratio->limbs + (size < 0 ? -size : size), ratio->denominator_size);
  return view;
}

gs_coefficient gs_keep_scratch(gs_polys *store) {
  mpz_srcptr numerator = mpq_numref(store->scratch), denominator = mpq_denref(store->scratch);
  size_t above = mpz_size(numerator), below = mpz_size(denominator);
  if (above + below > MOST_LIMBS) {
    store->status.spent = true;
    return store->one;
  }
  gs_polys_charge(store, (above + below) / 4);
  gs_ratio *ratio = gs_alloc(store->arena, 1, sizeof *ratio + (above + below) * sizeof(mp_limb_t));
  memcpy(ratio->limbs, mpz_limbs_read(numerator), above * sizeof(mp_limb_t));
  memcpy(ratio->limbs + above, mpz_limbs_read(denominator), below * sizeof(mp_limb_t));
  ratio->numerator_size = (int)above * mpz_sgn(numerator);
  ratio->denominator_size = (int)below;
  ratio->is_integer = mpz_cmp_ui(denominator, 1) == 0;
  ratio->bits = !above                           ? 0
                : mpz_popcount(denominator) == 1 ? (unsigned)(mpz_sizeinbase(numerator, 2) - mpz_scan1(numerator, 0))
                                                 : NO_FLOAT;
  if (above <= 1 && below == 1) {
    ratio->value = above ? mpz_sgn(numerator) * (long double)ratio->limbs[0] / (long double)ratio->limbs[1] : 0;
    ratio->is_exact = ratio->bits != NO_FLOAT;
  } else {
    long high, low;
    long double head = mpz_get_d_2exp(&high, numerator) / (long double)mpz_get_d_2exp(&low, denominator);
    ratio->value = ldexpl(head, (int)(high - low));
    ratio->is_exact = ratio->bits <= DBL_MANT_DIG && isnormal(ratio->value);
    store->status.spent |= !isnormal(ratio->value);
  }
  return (gs_coefficient){ratio};
}

gs_coefficient gs_coefficient_of(gs_polys *store, long double value, double error) {
  double head = (double)value;
  mpq_set_d(store->scratch, head);
  if (head != value) {
    mpq_set_d(store->other, (double)(value - head));
    mpq_add(store->scratch, store->scratch, store->other);
  }
  return (gs_coefficient){gs_keep_scratch(store).ratio, isfinite(error) ? error : 0};
}

bool gs_same_ratio(const gs_ratio *a, const gs_ratio *b) {
  mpq_t left, right;
  return a == b || (a->value == b->value && mpq_equal(gs_ratio_view(a, left), gs_ratio_view(b, right)));
}

double gs_rounding_error(gs_dtype dtype, long double size) {
  const gs_dtype_info *about = gs_dtype_about(dtype);
  if (about->kind != GS_CLASS_FLOAT)
    return 0;
  return (double)ldexpl(fmaxl(fabsl(size), ldexpl(1, 1 - about->bias)), -(int)about->mantissa_bits - 1);
}

// The result of an operation on constants. Exact operands whose result the dtype holds leave nothing to round.
static gs_coefficient folded(gs_polys *store, long double inherited, long double size) {
  gs_coefficient result = gs_keep_scratch(store);
  const gs_dtype_info *about = gs_dtype_about(store->precision);
  bool held = result.ratio->bits <= about->mantissa_bits + 1 &&
              (!result.ratio->bits || fabsl(result.ratio->value) >= ldexpl(1, 1 - about->bias));
  result.error = (double)inherited;
  if (inherited > 0 || !held)
    result.error += gs_rounding_error(store->precision, fmaxl(size, fabsl(result.ratio->value)));
  if (!isfinite(result.error))
    result.error = 0;
  return result;
}

gs_coefficient gs_coefficient_add(gs_polys *store, gs_coefficient a, gs_coefficient b) {
  mpq_t left, right;
  mpq_add(store->scratch, gs_ratio_view(a.ratio, left), gs_ratio_view(b.ratio, right));
  return folded(store, a.error + b.error, fmaxl(fabsl(a.ratio->value), fabsl(b.ratio->value)));
}

gs_coefficient gs_coefficient_mul(gs_polys *store, gs_coefficient a, gs_coefficient b) {
  if (gs_is_exactly(a, 1) || gs_is_exactly(b, 1))
    return gs_is_exactly(a, 1) ? b : a;
  mpq_t left, right;
  mpq_mul(store->scratch, gs_ratio_view(a.ratio, left), gs_ratio_view(b.ratio, right));
  if (gs_is_exactly(a, -1) || gs_is_exactly(b, -1))
    return (gs_coefficient){gs_keep_scratch(store).ratio, a.error + b.error};
  return folded(store, a.error * fabsl(b.ratio->value) + b.error * fabsl(a.ratio->value), 0);
}

gs_coefficient gs_coefficient_inverse(gs_polys *store, gs_coefficient a) {
  mpq_t view;
  mpq_inv(store->scratch, gs_ratio_view(a.ratio, view));
  // A divisor that cancellation left in doubt must not make every quotient equal.
  long double size = fabsl(a.ratio->value);
  return folded(store, fminl(a.error / size, 0x1p-6L) / size, 0);
}

gs_range gs_range_widen(gs_range a, long double share) {
  return (gs_range){isinf(a.low) ? a.low : a.low - fabsl(a.low) * share,
                    isinf(a.high) ? a.high : a.high + fabsl(a.high) * share};
}

gs_range gs_ratio_range(const gs_ratio *ratio) {
  return gs_range_widen((gs_range){ratio->value, ratio->value}, ratio->is_exact ? 0 : 0x1p-50L);
}

static gs_range around(long double value, bool exact) {
  if (!exact && fabsl(value) < LDBL_MIN)
    return (gs_range){signbit(value) ? -LDBL_MIN : 0, signbit(value) ? 0 : LDBL_MIN};
  if (!exact && isinf(value))
    return value > 0 ? (gs_range){LDBL_MAX, INFINITY} : (gs_range){-INFINITY, -LDBL_MAX};
  return gs_range_widen((gs_range){value, value}, exact ? 0 : 0x1p-60L);
}

static gs_range end_sum(long double a, long double b) {
  long double sum = a + b;
  return isnan(sum) ? GS_ANY_REAL : around(sum, isinf(a) || isinf(b) || (sum - a == b && sum - b == a));
}

gs_range gs_range_add(gs_range a, gs_range b) {
  return (gs_range){end_sum(a.low, b.low).low, end_sum(a.high, b.high).high};
}

static gs_range end_product(long double a, long double b) {
  if (a == 0 || b == 0)
    return (gs_range){0, 0};
  long double product = a * b;
  return around(product, isinf(a) || isinf(b) || fabsl(a) == 1 || fabsl(b) == 1 || ((float)a == a && (float)b == b) ||
                             (fabsl(product) < 0x1p64L && truncl(a) == a && truncl(b) == b));
}

gs_range gs_range_mul(gs_range a, gs_range b) {
  gs_range ends[] = {end_product(a.low, b.low), end_product(a.low, b.high), end_product(a.high, b.low),
                     end_product(a.high, b.high)};
  for (size_t i = 1; i < GS_COUNT(ends); i++) {
    ends[0].low = ends[i].low < ends[0].low ? ends[i].low : ends[0].low;
    ends[0].high = ends[i].high > ends[0].high ? ends[i].high : ends[0].high;
  }
  return ends[0];
}

gs_range gs_range_power(gs_range a, int power) {
  if (power < 0) {
    a = gs_range_power(a, -power);
    if (a.low < 0 && a.high > 0)
      return GS_ANY_REAL;
    return (gs_range){a.high == 0 ? -INFINITY : around(1 / a.high, isinf(a.high) || fabsl(a.high) == 1).low,
                      a.low == 0 ? INFINITY : around(1 / a.low, isinf(a.low) || fabsl(a.low) == 1).high};
  }
  if (power <= 1)
    return power ? a : (gs_range){1, 1};
  gs_range half = gs_range_power(a, power / 2), square = gs_range_mul(half, half);
  square.low = fmaxl(square.low, 0);
  return power % 2 ? gs_range_mul(square, a) : square;
}

gs_range gs_dtype_range(gs_dtype dtype) {
  const gs_dtype_info *about = gs_dtype_about(dtype);
  long double values = ldexpl(1, (int)about->bits);
  return about->kind == GS_CLASS_BOOL       ? (gs_range){0, 1}
         : about->kind == GS_CLASS_UNSIGNED ? (gs_range){0, values - 1}
         : about->kind == GS_CLASS_SIGNED   ? (gs_range){-values / 2, values / 2 - 1}
                                            : GS_ANY_REAL;
}

bool gs_dtype_fits(gs_dtype narrow, gs_dtype wide) {
  const gs_dtype_info *from = gs_dtype_about(narrow), *to = gs_dtype_about(wide);
  if (narrow == wide || from->kind == GS_CLASS_OTHER || from->lowest < to->lowest || from->highest > to->highest)
    return narrow == wide;
  if (from->kind != GS_CLASS_FLOAT)
    return to->lowest < 0 && from->highest <= ldexp(1, (int)to->mantissa_bits + 1);
  return from->mantissa_bits <= to->mantissa_bits &&
         from->bias + (int)from->mantissa_bits <= to->bias + (int)to->mantissa_bits;
}
