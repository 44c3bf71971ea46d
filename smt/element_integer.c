// Roundings, wrap-around, and the operations that only integers have.
#include "smt/element_store.h"

static gs_poly exact_scratch(gs_polys *store) { return gs_monomial_poly(store, store->unit, gs_keep_scratch(store)); }

static gs_poly rounded_number(gs_polys *store, gs_rounding_mode mode, const gs_ratio *ratio) {
  mpq_t view;
  mpq_srcptr number = gs_ratio_view(ratio, view);
  mpz_ptr whole = mpq_numref(store->scratch), twice_rest = mpq_numref(store->other);
  (mode == GS_TOWARD_ZERO ? mpz_tdiv_qr : mpz_fdiv_qr)(whole, twice_rest, mpq_numref(number), mpq_denref(number));
  mpz_mul_2exp(twice_rest, twice_rest, 1);
  int side = mpz_cmp(twice_rest, mpq_denref(number));
  if (mode == GS_TO_EVEN && (side > 0 || (side == 0 && mpz_odd_p(whole))))
    mpz_add_ui(whole, whole, 1);
  mpz_set_ui(mpq_denref(store->scratch), 1);
  return exact_scratch(store);
}

// Rounding keeps order, so it moves into a maximum. NULL unless `a` is one, times something that is not negative.
static gs_poly rounded_inside(gs_polys *store, gs_rounding_mode mode, gs_poly a) {
  if (a->count != 1 || a->is.special || gs_sign(gs_leading(a)) < 0)
    return NULL;
  const gs_atom *most = NULL;
  gs_factors scale = {0};
  for (size_t i = 0; i < a->summands[0].monomial->count; i++) {
    gs_factor factor = a->summands[0].monomial->factors[i];
    if (factor.atom->kind == GS_ATOM_MAX && factor.power == 1 && !most)
      most = factor.atom;
    else if (factor.atom->is.positive && factor.atom->kind == GS_ATOM_LOAD)
      GS_PUSH(store->arena, &scale, factor);
    else
      return NULL;
  }
  if (!most || most->is.integral)
    return NULL;
  gs_poly times = gs_monomial_poly(store, gs_monomial_of(store, scale.items, scale.count), gs_leading(a));
  gs_poly *parts = GS_ARRAY(store->arena, gs_poly, most->count);
  for (size_t i = 0; i < most->count; i++)
    parts[i] = gs_poly_round(store, mode, gs_poly_mul(store, times, most->args[i]));
  return gs_poly_max(store, parts, most->count);
}

gs_poly gs_poly_round(gs_polys *store, gs_rounding_mode mode, gs_poly a) {
  long double value;
  if (a->is.integral || (gs_poly_constant(a, &value) && isinf(value)))
    return a;
  if (gs_is_number(a))
    return rounded_number(store, mode, gs_leading(a).ratio);
  if (mode == GS_TOWARD_ZERO && a->is.range.low >= 0)
    mode = GS_DOWNWARD;
  if (mode != GS_DOWNWARD && !a->is.tabular && gs_sign(gs_leading(a)) < 0)
    return gs_poly_neg(store, gs_poly_round(store, mode, gs_poly_neg(store, a)));
  gs_poly inside = rounded_inside(store, mode, a);
  if (inside)
    return inside;
  gs_summands whole = {0}, rest = {0};
  for (size_t i = 0; i < a->count; i++) {
    gs_summand summand = a->summands[i];
    bool moves = mode == GS_DOWNWARD && summand.monomial->is.integral && summand.coefficient.ratio->is_integer;
    GS_PUSH(store->arena, moves ? &whole : &rest, summand);
  }
  gs_poly inner = whole.count ? gs_polynomial_of(store, rest.items, rest.count) : a;
  long double (*compute)(long double) = mode == GS_DOWNWARD ? floorl : mode == GS_TO_EVEN ? rintl : truncl;
  gs_traits is = {{compute(inner->is.range.low), compute(inner->is.range.high)}, .integral = true};
  gs_poly rounded =
      gs_is_number(inner) && inner->count
          ? rounded_number(store, mode, gs_leading(inner).ratio)
          : gs_atom_poly(store, (gs_atom){GS_ATOM_ROUND, .mode = mode, .count = 1, .args = &inner, .is = is});
  return gs_within(store, gs_poly_add(store, rounded, gs_polynomial_of(store, whole.items, whole.count)),
                   (gs_range){compute(a->is.range.low), compute(a->is.range.high)});
}

// Whether the float dtype holds every value that the term can have.
static bool is_held(gs_dtype dtype, gs_poly a) {
  const gs_dtype_info *about = gs_dtype_about(dtype);
  const gs_atom *atom = gs_lone_atom(a);
  long double limit = fminl(ldexpl(1, (int)about->mantissa_bits + 1), about->highest);
  if (a->is.integral && about->lowest < 0 && a->is.range.low >= -limit && a->is.range.high <= limit)
    return true;
  return atom && atom->kind != GS_ATOM_BITS && atom->dtype && gs_dtype_fits(atom->dtype, dtype);
}

gs_poly gs_poly_narrow(gs_polys *store, gs_dtype dtype, gs_poly a) {
  const gs_dtype_info *about = gs_dtype_about(dtype);
  long double value;
  if (is_held(dtype, a))
    return a;
  if (gs_poly_constant(a, &value) && fabsl(value) <= about->highest && about->lowest < 0) {
    long double nearest = dtype == GS_DOUBLE  ? (double)value
                          : dtype == GS_FLOAT ? (float)value
                                              : gs_decode_float(dtype, gs_encode_float(dtype, (double)value));
    double error = a->count ? gs_leading(a).error : 0;
    return gs_poly_real(store, nearest, error > 0 ? error + 2 * gs_rounding_error(dtype, value) : 0);
  }
  if (about->lowest < 0 && !a->is.tabular && a->count && gs_sign(gs_leading(a)) < 0)
    return gs_poly_neg(store, gs_poly_narrow(store, dtype, gs_poly_neg(store, a)));
  gs_range range = a->is.range;
  long double reach = fmaxl(-range.low, range.high);
  reach = reach <= about->highest ? reach + gs_rounding_error(dtype, reach) * 2 : INFINITY;
  gs_traits is = {{range.low >= 0 ? 0 : -reach, range.high <= 0 ? 0 : reach}, .special = gs_is_number(a)};
  if (about->lowest >= 0)
    is.range = GS_ANY_REAL;
  return gs_atom_poly(store, (gs_atom){GS_ATOM_NARROW, dtype, .count = 1, .args = &a, .is = is});
}

bool gs_poly_is_narrowed(gs_poly a, gs_dtype dtype) {
  const gs_monomial *monomial = a->count == 1 ? a->summands[0].monomial : NULL;
  return monomial && monomial->count == 1 && monomial->factors[0].atom->kind == GS_ATOM_NARROW &&
         monomial->factors[0].atom->dtype == dtype;
}

static gs_poly unwrapped_factor(gs_polys *store, gs_factor factor, const void *context) {
  const gs_atom *atom = factor.atom;
  if (atom->kind != GS_ATOM_WRAP || gs_dtype_about(atom->dtype)->bits < *(const unsigned *)context)
    return NULL;
  return gs_raised(store, gs_replace_factors(store, atom->args[0], unwrapped_factor, context), factor.power);
}

// The integer from -2^(bits - 1) on, or from 0, that wraps to the same.
static gs_coefficient residue(gs_polys *store, const gs_ratio *integer, unsigned bits, bool is_signed) {
  mpq_t view;
  mpz_ptr rest = mpq_numref(store->scratch);
  mpz_fdiv_r_2exp(rest, mpq_numref(gs_ratio_view(integer, view)), bits);
  if (is_signed && mpz_tstbit(rest, bits - 1))
    mpz_cdiv_r_2exp(rest, rest, bits);
  mpz_set_ui(mpq_denref(store->scratch), 1);
  return gs_keep_scratch(store);
}

gs_poly gs_poly_unwrap(gs_polys *store, gs_dtype dtype, gs_poly a) {
  unsigned bits = gs_dtype_about(dtype)->bits;
  if (!a->is.integral)
    return a;
  a = gs_replace_factors(store, a, unwrapped_factor, &bits);
  gs_summand *summands = gs_duplicate(store->arena, a->summands, a->count, sizeof *summands);
  for (size_t i = 0; i < a->count; i++)
    summands[i].coefficient = residue(store, summands[i].coefficient.ratio, bits, true);
  return gs_polynomial_of(store, summands, a->count);
}

static bool is_inside(gs_range inner, gs_range outer) { return inner.low >= outer.low && inner.high <= outer.high; }

gs_poly gs_poly_wrap(gs_polys *store, gs_dtype dtype, gs_poly a) {
  gs_range range = gs_dtype_range(dtype);
  if (is_inside(a->is.range, range))
    return a;
  a = gs_poly_unwrap(store, dtype, a);
  if (is_inside(a->is.range, range))
    return a;
  if (gs_is_number(a) && a->is.integral)
    return gs_monomial_poly(store, store->unit,
                            residue(store, gs_leading(a).ratio, gs_dtype_about(dtype)->bits, range.low < 0));
  return gs_atom_poly(store, (gs_atom){GS_ATOM_WRAP, dtype, .count = 1, .args = &a, .is = {range, .integral = true}});
}

static long double reach_of(gs_poly a) { return fmaxl(-a->is.range.low, a->is.range.high); }

gs_poly gs_poly_quotient(gs_polys *store, gs_poly a, gs_poly b) {
  gs_term dividend, divisor;
  if (!b->count)
    return gs_poly_undefined(store);
  bool natural = a->is.range.low >= 0 && b->is.range.low >= 0;
  if (natural && gs_index_form(store, a, &dividend) && gs_index_form(store, b, &divisor))
    return gs_poly_of_index(store, gs_index_div(store, dividend, divisor));
  if (gs_is_number(b)) {
    gs_poly exact = gs_poly_mul(store, a, gs_poly_inverse(store, b));
    if (exact->is.integral || gs_is_number(exact))
      return gs_poly_round(store, GS_TOWARD_ZERO, exact);
  }
  if (!a->count)
    return a;
  long double least = fmaxl(1, fmaxl(b->is.range.low, -b->is.range.high)), reach = ceill(reach_of(a) / least);
  gs_traits is = {{natural ? 0 : -reach, reach}, .integral = true};
  return gs_atom_poly(store, (gs_atom){GS_ATOM_QUOTIENT, .count = 2, .args = (gs_poly[]){a, b}, .is = is});
}

gs_poly gs_poly_remainder(gs_polys *store, gs_poly a, gs_poly b) {
  bool integers = !gs_dtype_is_float(store->precision);
  gs_poly times = integers ? gs_poly_quotient(store, a, b)
                           : gs_poly_round(store, GS_TOWARD_ZERO, gs_poly_mul(store, a, gs_poly_inverse(store, b)));
  long double reach = fminl(reach_of(a), fmaxl(0, reach_of(b) - integers));
  gs_range range = {a->is.range.low >= 0 ? 0 : -reach, a->is.range.high <= 0 ? 0 : reach};
  return gs_within(store, gs_poly_sub(store, a, gs_poly_mul(store, times, b)), b->count ? range : GS_ANY_REAL);
}

static gs_poly combined_numbers(gs_polys *store, gs_bit_op op, gs_poly a, gs_poly b) {
  mpq_t left, right;
  (op == GS_BITS_AND  ? mpz_and
   : op == GS_BITS_OR ? mpz_ior
                      : mpz_xor)(mpq_numref(store->scratch), mpq_numref(gs_ratio_view(gs_leading(a).ratio, left)),
                                 mpq_numref(gs_ratio_view(gs_leading(b).ratio, right)));
  mpz_set_ui(mpq_denref(store->scratch), 1);
  return exact_scratch(store);
}

gs_poly gs_poly_bits(gs_polys *store, gs_bit_op op, gs_dtype dtype, gs_poly a, gs_poly b) {
  long double distance;
  if (op >= GS_BITS_LEFT && gs_poly_constant(b, &distance)) {
    if (distance < 0 || distance >= gs_dtype_about(dtype)->bits)
      return gs_poly_undefined(store);
    gs_poly moved = gs_poly_mul(store, a, gs_poly_real(store, exp2l(op == GS_BITS_LEFT ? distance : -distance), 0));
    return op == GS_BITS_LEFT ? gs_poly_wrap(store, dtype, moved) : gs_poly_round(store, GS_DOWNWARD, moved);
  }
  gs_poly args[] = {gs_shared(store, a), gs_shared(store, b)};
  if (op < GS_BITS_LEFT) {
    if (!a->count || !b->count)
      return op == GS_BITS_AND ? store->zero : a->count ? a : b;
    if (gs_is_number(a) && gs_is_number(b))
      return combined_numbers(store, op, a, b);
    if (args[0]->id == args[1]->id)
      return op == GS_BITS_XOR ? store->zero : a;
    if (args[0]->id > args[1]->id)
      return gs_poly_bits(store, op, dtype, args[1], args[0]);
  }
  gs_traits is = {gs_dtype_range(dtype), .integral = true};
  if (op == GS_BITS_AND && (a->is.range.low >= 0 || b->is.range.low >= 0))
    is.range = (gs_range){0, fminl(a->is.range.low >= 0 ? a->is.range.high : INFINITY,
                                   b->is.range.low >= 0 ? b->is.range.high : INFINITY)};
  return gs_atom_poly(store, (gs_atom){GS_ATOM_BITS, dtype, op, .count = 2, .args = args, .is = is});
}
