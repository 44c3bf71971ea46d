// Reciprocals, roots, powers, exponentials and logarithms in normal form.
#include <stdlib.h>

#include "smt/element_store.h"

enum { MOST_SPELT_POWER = 64 };

// What is applied to an infinity or a NaN, or is undefined, follows no algebra.
static const gs_real_function wild_inverse = {0}, wild_sqrt = {0}, wild_exp = {0}, wild_log = {0}, any_power = {0};

static gs_poly wild(gs_polys *store, const gs_real_function *function, gs_poly a) {
  return gs_opaque(store, function, &a, 1, (gs_traits){GS_ANY_REAL, .special = true});
}

// A function's value at a constant, which is only as exact as a fold.
static gs_poly folded(gs_polys *store, double (*compute)(double), gs_poly a) {
  double at = a->count ? (double)gs_leading(a).ratio->value : 0, doubt = a->count ? gs_leading(a).error : 0;
  double value = compute(at), moved = fmax(fabs(compute(at + doubt) - value), fabs(compute(at - doubt) - value));
  if (!isfinite(value) || (value == 0 && at != 0 && at != 1))
    return NULL;
  if (doubt == 0 && (at == 0 || at == 1) && (value == 0 || value == 1))
    return gs_poly_real(store, value, 0);
  store->status.rounded = true;
  return gs_poly_real(store, value, fmin(moved, fabs(value) / 64) + 4 * gs_rounding_error(store->precision, value));
}

static int power_in(const gs_monomial *monomial, const gs_atom *atom) {
  for (size_t i = 0; i < monomial->count; i++)
    if (monomial->factors[i].atom == atom)
      return monomial->factors[i].power;
  return 0;
}

static int by_atom(const void *a, const void *b) {
  uint32_t left = ((const gs_factor *)a)->atom->id, right = ((const gs_factor *)b)->atom->id;
  return (left > right) - (left < right);
}

gs_factors gs_common_factors(gs_polys *store, gs_poly a) {
  gs_factors candidates = {0}, common = {0};
  for (size_t i = 0; i < a->count; i++)
    for (size_t j = 0; j < a->summands[i].monomial->count; j++) {
      gs_factor factor = a->summands[i].monomial->factors[j];
      // Clearing a divisor that is a sum would multiply everything out.
      bool divisor = factor.power < 0 && factor.atom->kind != GS_ATOM_GROUP && factor.atom->kind != GS_ATOM_SQRT;
      if ((!i || divisor) && !gs_is_condition(factor.atom->is))
        GS_PUSH(store->arena, &candidates, factor);
    }
  if (candidates.count)
    qsort(candidates.items, candidates.count, sizeof(gs_factor), by_atom);
  for (size_t k = 0; k < candidates.count && gs_polys_charge(store, a->count / 4); k++) {
    gs_factor factor = candidates.items[k];
    if (k && candidates.items[k - 1].atom == factor.atom)
      continue;
    for (size_t i = 0; i < a->count; i++) {
      int power = power_in(a->summands[i].monomial, factor.atom);
      factor.power = power < factor.power ? power : factor.power;
    }
    if (factor.power)
      GS_PUSH(store->arena, &common, factor);
  }
  return common;
}

const gs_monomial *gs_reciprocal_of(gs_polys *store, gs_factors factors) {
  GS_UNSHARE(store->arena, &factors);
  GS_EACH (factor, factors)
    factor->power = -factor->power;
  return gs_monomial_of(store, factors.items, factors.count);
}

static gs_poly ungrouped(gs_polys *store, gs_factor factor, const void *context) {
  (void)context;
  return factor.atom->kind == GS_ATOM_GROUP && factor.power > 0 ? gs_raised(store, factor.atom->args[0], factor.power)
                                                                : NULL;
}

gs_poly gs_poly_inverse(gs_polys *store, gs_poly a) {
  if (!a->count || a->is.special)
    return wild(store, &wild_inverse, a);
  const gs_monomial *outside = gs_reciprocal_of(store, gs_common_factors(store, a));
  gs_poly rest = gs_times_monomial(store, a, outside);
  if (!rest->count)
    return wild(store, &wild_inverse, a);
  gs_poly result = gs_monomial_poly(store, store->unit, gs_coefficient_inverse(store, gs_leading(rest)));
  result = gs_replace_factors(store, gs_times_monomial(store, result, outside), ungrouped, NULL);
  if (!gs_is_number(rest)) {
    rest = gs_monic(store, rest);
    gs_atom divisor = {GS_ATOM_GROUP, .count = 1, .args = &rest, .is = {rest->is.range}};
    result = gs_poly_mul(store, result, gs_atom_power(store, gs_atom_of(store, divisor), -1));
  }
  return gs_within(store, result, gs_range_power(a->is.range, -1));
}

static gs_poly exact_root(gs_polys *store, gs_coefficient square) {
  mpq_t view;
  mpq_srcptr number = gs_ratio_view(square.ratio, view);
  if (square.error > 0 || !mpz_perfect_square_p(mpq_numref(number)) || !mpz_perfect_square_p(mpq_denref(number)))
    return NULL;
  mpz_sqrt(mpq_numref(store->scratch), mpq_numref(number));
  mpz_sqrt(mpq_denref(store->scratch), mpq_denref(number));
  return gs_monomial_poly(store, store->unit, gs_keep_scratch(store));
}

// Of a product of squares and of factors that are not negative. NULL if that gains nothing.
static gs_poly root_of_product(gs_polys *store, gs_summand product) {
  const gs_monomial *monomial = product.monomial;
  if (gs_sign(product.coefficient) < 0 ||
      (monomial->count == 1 && monomial->factors[0].power == 1 && gs_is_exactly(product.coefficient, 1)))
    return NULL;
  for (size_t i = 0; i < monomial->count; i++)
    if (monomial->factors[i].power % 2 && monomial->factors[i].atom->is.range.low < 0 && monomial->count > 1)
      return NULL;
  gs_poly root = gs_poly_sqrt(store, gs_monomial_poly(store, store->unit, product.coefficient));
  for (size_t i = 0; i < monomial->count; i++) {
    gs_factor factor = monomial->factors[i];
    gs_poly base = gs_atom_power(store, factor.atom, 1);
    root = gs_poly_mul(store, root,
                       factor.power % 2 ? gs_raised(store, gs_poly_sqrt(store, base), factor.power)
                                        : gs_raised(store, gs_poly_abs(store, base), factor.power / 2));
  }
  return root;
}

gs_poly gs_poly_sqrt(gs_polys *store, gs_poly a) {
  if (!a->count || store->status.spent)
    return a;
  gs_poly root = NULL;
  if (gs_is_number(a)) {
    root = exact_root(store, gs_leading(a));
    root = root ? root : folded(store, sqrt, a);
  }
  if (gs_is_number(a) || a->is.special)
    return root ? root : wild(store, &wild_sqrt, a);
  if (a->count == 1 && (root = root_of_product(store, a->summands[0])))
    return root;
  gs_range range = {sqrtl(fmaxl(a->is.range.low, 0)), sqrtl(fmaxl(a->is.range.high, 0))};
  return gs_atom_poly(store, (gs_atom){GS_ATOM_SQRT, .count = 1, .args = &a, .is = {gs_range_widen(range, 0x1p-60L)}});
}

static bool is_small_integer(gs_coefficient a) {
  return a.ratio->is_integer && fabsl(a.ratio->value) <= MOST_SPELT_POWER;
}

gs_poly gs_poly_pow(gs_polys *store, gs_poly a, gs_poly b) {
  long double base, exponent;
  if (gs_is_number(b) && gs_poly_constant(b, &exponent) && fabsl(exponent) <= MOST_SPELT_POWER &&
      (!b->count || gs_leading(b).ratio->is_exact)) {
    if (exponent == truncl(exponent))
      return gs_raised(store, a, (int)exponent);
    if (2 * exponent == truncl(2 * exponent))
      return gs_raised(store, gs_poly_sqrt(store, a), (int)(2 * exponent));
  }
  bool whole = a->is.integral && b->is.integral && !gs_dtype_is_float(store->precision);
  if (!whole && (a->is.range.low > 0 || (gs_is_number(a) && gs_poly_constant(a, &base) && base > 0)))
    return gs_poly_exp(store, gs_poly_mul(store, b, gs_poly_log(store, a)));
  gs_range range = {a->is.range.low >= 0 ? 0 : -INFINITY, INFINITY};
  return gs_opaque(store, &any_power, (gs_poly[]){a, b}, 2, (gs_traits){range, .integral = whole});
}

gs_poly gs_poly_pow_fails(gs_polys *store, gs_poly a, gs_poly b) {
  static const gs_real_function no_power = {0};
  long double exponent;
  if (gs_is_number(b) && gs_poly_constant(b, &exponent)) {
    if (b->is.integral)
      return exponent < 0 ? gs_poly_equals(store, a, store->zero) : store->zero;
    return (exponent < 0 ? gs_poly_at_most : gs_poly_less)(store, a, store->zero);
  }
  gs_poly fails = gs_opaque(store, &no_power, (gs_poly[]){a, b}, 2, (gs_traits){{0, 1}, .integral = true});
  return gs_poly_mul(store, gs_poly_at_most(store, a, store->zero), fails);
}

static gs_poly exp_atom(gs_polys *store, gs_poly a, int power) {
  gs_range range = {expl(fminl(a->is.range.low, 1e4L)), expl(fmaxl(a->is.range.high, -1e4L))};
  gs_atom key = {GS_ATOM_EXP, .count = 1, .args = &a, .is = {gs_range_widen(range, 0x1p-50L)}};
  return gs_atom_power(store, gs_atom_of(store, key), power);
}

static gs_poly exp_of_summand(gs_polys *store, gs_summand summand) {
  int sign = gs_sign(summand.coefficient);
  if (!is_small_integer(summand.coefficient) || !summand.monomial->count) {
    gs_poly whole = gs_monomial_poly(store, summand.monomial, summand.coefficient);
    return exp_atom(store, sign < 0 ? gs_poly_neg(store, whole) : whole, sign);
  }
  gs_poly bare = gs_monomial_poly(store, summand.monomial, store->one);
  const gs_atom *atom = gs_lone_atom(bare);
  int power = (int)summand.coefficient.ratio->value;
  return atom && atom->kind == GS_ATOM_LOG ? gs_raised(store, atom->args[0], power) : exp_atom(store, bare, power);
}

// The exponential of a sum is a product. The summands that read constants stay together, since only their total can be
// compared with folded ones.
gs_poly gs_poly_exp(gs_polys *store, gs_poly a) {
  long double value;
  if (gs_poly_constant(a, &value) && isinf(value))
    return value > 0 ? a : store->zero;
  gs_poly product = gs_is_number(a) ? folded(store, exp, a) : NULL;
  if (product || a->is.special)
    return product ? product : wild(store, &wild_exp, a);
  product = gs_poly_int(store, 1);
  gs_summands together = {0};
  for (size_t i = 0; i < a->count && !store->status.spent; i++)
    if (a->summands[i].monomial->is.tabular || (a->is.tabular && !a->summands[i].monomial->count))
      GS_PUSH(store->arena, &together, a->summands[i]);
    else
      product = gs_poly_mul(store, product, exp_of_summand(store, a->summands[i]));
  if (together.count)
    product = gs_poly_mul(store, product, exp_atom(store, gs_polynomial_of(store, together.items, together.count), 1));
  return product;
}

static gs_poly log_atom(gs_polys *store, gs_poly a) {
  const gs_atom *atom = gs_lone_atom(a);
  if (atom && atom->kind == GS_ATOM_EXP)
    return atom->args[0];
  if (atom && (atom->kind == GS_ATOM_GROUP || atom->kind == GS_ATOM_SQRT)) {
    gs_poly inner = gs_poly_log(store, atom->args[0]);
    return atom->kind == GS_ATOM_GROUP ? inner : gs_poly_mul(store, inner, gs_poly_real(store, 0.5L, 0));
  }
  gs_range range = {a->is.range.low >= 1 ? 0 : -INFINITY, a->is.range.high <= 1 ? 0 : INFINITY};
  return gs_atom_poly(store, (gs_atom){GS_ATOM_LOG, .count = 1, .args = &a, .is = {range}});
}

gs_poly gs_poly_log(gs_polys *store, gs_poly a) {
  gs_poly sum = gs_is_number(a) ? folded(store, log, a) : NULL;
  if (gs_is_number(a) || a->is.special)
    return sum ? sum : wild(store, &wild_log, a);
  gs_factors positive = gs_common_factors(store, a);
  GS_KEEP(factor, positive, factor->atom->is.range.low >= 0 && (a->count == 1 || factor->atom->kind == GS_ATOM_EXP));
  gs_poly rest = gs_times_monomial(store, a, gs_reciprocal_of(store, positive));
  sum = gs_is_number(rest) ? gs_poly_log(store, rest) : log_atom(store, rest);
  GS_EACH (factor, positive) {
    gs_poly part = log_atom(store, gs_atom_power(store, factor->atom, 1));
    sum = gs_poly_add(store, sum, gs_poly_mul(store, part, gs_poly_int(store, factor->power)));
  }
  return sum;
}

gs_poly gs_poly_tanh(gs_polys *store, gs_poly a) {
  gs_poly constant = gs_is_number(a) ? folded(store, tanh, a) : NULL;
  if (constant)
    return constant;
  if (!a->is.tabular && a->count && gs_sign(gs_leading(a)) < 0)
    return gs_poly_neg(store, gs_poly_tanh(store, gs_poly_neg(store, a)));
  gs_poly one = gs_poly_int(store, 1), two = gs_poly_int(store, 2);
  gs_poly below = gs_poly_add(store, gs_poly_exp(store, gs_poly_mul(store, two, a)), one);
  return gs_within(store, gs_poly_sub(store, one, gs_poly_mul(store, two, gs_poly_inverse(store, below))),
                   (gs_range){a->is.range.low >= 0 ? 0 : -1, a->is.range.high <= 0 ? 0 : 1});
}

gs_poly gs_poly_call(gs_polys *store, const gs_real_function *function, gs_poly a) {
  gs_poly constant = gs_is_number(a) ? folded(store, function->compute, a) : NULL;
  if (constant)
    return constant;
  if (function->parity && !a->is.tabular && a->count && gs_sign(gs_leading(a)) < 0) {
    gs_poly mirrored = gs_poly_call(store, function, gs_poly_neg(store, a));
    return function->parity < 0 ? gs_poly_neg(store, mirrored) : mirrored;
  }
  return gs_opaque(store, function, &a, 1, (gs_traits){function->range, .special = gs_is_number(a)});
}
