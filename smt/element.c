// Sums and products of elements.
#include <stdlib.h>

#include "smt/element_store.h"

// Multiplying out two sums stops here; past it they stay factors.
enum { MAX_EXPANSION = 4096 };

static const gs_real_function not_a_number = {0}, undefined = {0};

gs_poly gs_opaque(gs_polys *store, const gs_real_function *function, const gs_poly *args, size_t count, gs_traits is) {
  return gs_atom_poly(store, (gs_atom){GS_ATOM_CALL, .about = function, .count = count, .args = args, .is = is});
}

gs_poly gs_poly_real(gs_polys *store, long double value, double error) {
  if (isnan(value))
    return gs_opaque(store, &not_a_number, NULL, 0, (gs_traits){GS_ANY_REAL, .special = true});
  if (!isinf(value))
    return gs_monomial_poly(store, store->unit, gs_coefficient_of(store, value, error));
  gs_poly infinity = gs_atom_poly(store, (gs_atom){GS_ATOM_INFINITY, .is = {GS_ANY_REAL, .special = true}});
  return value > 0 ? infinity : gs_poly_neg(store, infinity);
}

gs_poly gs_poly_int(gs_polys *store, int64_t value) { return gs_poly_real(store, (long double)value, 0); }

gs_poly gs_poly_undefined(gs_polys *store) {
  return gs_opaque(store, &undefined, NULL, 0, (gs_traits){GS_ANY_REAL, .integral = true});
}

gs_poly gs_poly_load(gs_polys *store, const gs_leaf *leaf, gs_term at) {
  bool integral = !gs_dtype_is_float(leaf->dtype);
  if (leaf->range.low == leaf->range.high && !leaf->special)
    return gs_poly_real(store, leaf->range.low, 0);
  return gs_atom_poly(store, (gs_atom){GS_ATOM_LOAD, leaf->dtype, .about = leaf, .index = gs_plain_index(store, at),
                                       .is = {leaf->range, .integral = integral, .special = leaf->special}});
}

bool gs_poly_constant(gs_poly a, long double *value) {
  *value = a->count ? a->summands[0].coefficient.ratio->value : 0;
  const gs_monomial *monomial = a->count == 1 ? a->summands[0].monomial : NULL;
  if (monomial && monomial->count == 1 && monomial->factors[0].atom->kind == GS_ATOM_INFINITY &&
      monomial->factors[0].power == 1) {
    *value *= INFINITY;
    return true;
  }
  return gs_is_number(a);
}

bool gs_poly_is_zero(gs_poly a) { return !a->count; }

gs_range gs_poly_range(gs_poly a) { return a->is.range; }

bool gs_poly_is_special(gs_poly a) { return a->is.special; }

gs_poly gs_poly_add_all(gs_polys *store, const gs_poly *parts, size_t count) {
  size_t total = 0;
  gs_range range = {0, 0};
  for (size_t i = 0; i < count; i++) {
    total += parts[i]->count;
    range = gs_range_add(range, parts[i]->is.range);
  }
  if (count == 1 || !gs_polys_charge(store, total / 2))
    return count == 1 ? parts[0] : store->zero;
  gs_summand *summands = GS_ARRAY(store->arena, gs_summand, total);
  for (size_t i = 0, at = 0; i < count; i++)
    for (size_t j = 0; j < parts[i]->count; j++)
      summands[at++] = parts[i]->summands[j];
  return gs_within(store, gs_polynomial_of(store, summands, total), range);
}

gs_poly gs_poly_add(gs_polys *store, gs_poly a, gs_poly b) {
  return !a->count ? b : !b->count ? a : gs_poly_add_all(store, (gs_poly[]){a, b}, 2);
}

gs_poly gs_scaled(gs_polys *store, gs_poly a, gs_coefficient factor) {
  if (gs_is_exactly(factor, 1) || store->status.spent)
    return store->status.spent ? store->zero : a;
  gs_summand *summands = gs_duplicate(store->arena, a->summands, a->count, sizeof *summands);
  for (size_t i = 0; i < a->count; i++)
    summands[i].coefficient = gs_coefficient_mul(store, summands[i].coefficient, factor);
  return gs_within(store, gs_polynomial_of(store, summands, a->count),
                   gs_range_mul(a->is.range, gs_ratio_range(factor.ratio)));
}

gs_poly gs_poly_neg(gs_polys *store, gs_poly a) { return gs_scaled(store, a, store->minus_one); }

gs_poly gs_poly_sub(gs_polys *store, gs_poly a, gs_poly b) { return gs_poly_add(store, a, gs_poly_neg(store, b)); }

gs_poly gs_monic(gs_polys *store, gs_poly a) {
  if (!a->count || gs_is_exactly(gs_leading(a), 1))
    return a;
  gs_poly scaled = gs_scaled(store, a, gs_coefficient_inverse(store, gs_leading(a)));
  if (!scaled->count)
    return scaled;
  gs_summand *summands = gs_duplicate(store->arena, scaled->summands, scaled->count, sizeof *summands);
  summands[scaled->count - 1].coefficient = store->one;
  return gs_within(store, gs_polynomial_of(store, summands, scaled->count), scaled->is.range);
}

static const gs_monomial *product_of(gs_polys *store, const gs_monomial *a, const gs_monomial *b) {
  if (!a->count || !b->count)
    return a->count ? a : b;
  gs_factor few[16], *factors = few;
  if (a->count + b->count > GS_COUNT(few)) {
    gs_polys_charge(store, (a->count + b->count) / 4);
    factors = GS_ARRAY(store->arena, gs_factor, a->count + b->count);
  }
  size_t count = 0;
  for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
    bool from_a = j == b->count || (i < a->count && a->factors[i].atom->id <= b->factors[j].atom->id);
    bool from_b = i == a->count || (j < b->count && b->factors[j].atom->id <= a->factors[i].atom->id);
    const gs_atom *atom = from_a ? a->factors[i].atom : b->factors[j].atom;
    int power = (from_a ? a->factors[i++].power : 0) + (from_b ? b->factors[j++].power : 0);
    factors[count] = (gs_factor){atom, power > 1 && gs_is_condition(atom->is) ? 1 : power};
    count += power != 0;
  }
  return gs_monomial_of(store, factors, count);
}

gs_poly gs_replace_factors(gs_polys *store, gs_poly a, gs_replacer *replace, const void *context) {
  GS_VEC(gs_poly) parts = {0};
  gs_summands untouched = {0};
  for (size_t i = 0; i < a->count && gs_polys_charge(store, 1); i++) {
    const gs_monomial *monomial = a->summands[i].monomial;
    gs_poly product = NULL;
    gs_factors kept = {0};
    for (size_t j = 0; j < monomial->count; j++) {
      gs_poly factor = replace(store, monomial->factors[j], context);
      if (factor)
        product = product ? gs_poly_mul(store, product, factor) : factor;
      else
        GS_PUSH(store->arena, &kept, monomial->factors[j]);
    }
    if (!product) {
      GS_PUSH(store->arena, &untouched, a->summands[i]);
      continue;
    }
    product = gs_times_monomial(store, product, gs_monomial_of(store, kept.items, kept.count));
    GS_PUSH(store->arena, &parts, gs_scaled(store, product, a->summands[i].coefficient));
  }
  if (!parts.count)
    return a;
  GS_PUSH(store->arena, &parts, gs_polynomial_of(store, untouched.items, untouched.count));
  return gs_poly_add_all(store, parts.items, parts.count);
}

static gs_poly without_squares(gs_polys *store, gs_factor factor, const void *context) {
  (void)context;
  const gs_atom *atom = factor.atom;
  if ((atom->kind != GS_ATOM_SQRT && atom->kind != GS_ATOM_ABS) || abs(factor.power) < 2)
    return NULL;
  store->lost_roots += atom->kind == GS_ATOM_SQRT && atom->args[0]->is.range.low < 0;
  int odd = factor.power % 2, power = atom->kind == GS_ATOM_SQRT ? factor.power / 2 : factor.power - odd;
  return gs_poly_mul(store, gs_raised(store, atom->args[0], power), gs_atom_power(store, atom, odd));
}

static gs_poly multiplied_out(gs_polys *store, const gs_summand *a, size_t a_count, gs_poly b) {
  if (!gs_polys_charge(store, a_count * b->count))
    return store->zero;
  gs_summand *summands = GS_ARRAY(store->arena, gs_summand, a_count * b->count), *next = summands;
  bool reducible = false;
  for (size_t i = 0; i < a_count; i++)
    for (size_t j = 0; j < b->count; j++, next++) {
      *next = (gs_summand){product_of(store, a[i].monomial, b->summands[j].monomial),
                           gs_coefficient_mul(store, a[i].coefficient, b->summands[j].coefficient)};
      reducible |= next->monomial->reducible;
    }
  gs_poly product = gs_polynomial_of(store, summands, a_count * b->count);
  return reducible ? gs_replace_factors(store, product, without_squares, NULL) : product;
}

gs_poly gs_times_monomial(gs_polys *store, gs_poly a, const gs_monomial *monomial) {
  return monomial->count ? multiplied_out(store, &(gs_summand){monomial, store->one}, 1, a) : a;
}

static gs_poly grouped(gs_polys *store, gs_poly a) {
  gs_poly inner = a->is.integral ? a : gs_monic(store, a);
  gs_poly group = gs_atom_poly(store, (gs_atom){GS_ATOM_GROUP, .count = 1, .args = &inner,
                                                .is = {inner->is.range, .integral = inner->is.integral}});
  return a->is.integral ? group : gs_scaled(store, group, gs_leading(a));
}

gs_poly gs_poly_mul(gs_polys *store, gs_poly a, gs_poly b) {
  if (!a->count || !b->count)
    return store->zero;
  if (gs_is_number(a) || gs_is_number(b))
    return gs_is_number(a) ? gs_scaled(store, b, gs_leading(a)) : gs_scaled(store, a, gs_leading(b));
  gs_range range = a == b ? gs_range_power(a->is.range, 2) : gs_range_mul(a->is.range, b->is.range);
  if (a->count > 2 && b->count > 2 && a->count * b->count > MAX_EXPANSION) {
    a = grouped(store, a);
    b = grouped(store, b);
  }
  size_t lost_roots = store->lost_roots;
  gs_poly product = multiplied_out(store, a->summands, a->count, b);
  return store->lost_roots == lost_roots ? gs_within(store, product, range) : product;
}

gs_poly gs_raised(gs_polys *store, gs_poly a, int power) {
  if (power < 0)
    return gs_raised(store, gs_poly_inverse(store, a), -power);
  if (power <= 1)
    return power ? a : gs_poly_int(store, 1);
  gs_poly half = gs_raised(store, a, power / 2), square = gs_poly_mul(store, half, half);
  return power % 2 ? gs_poly_mul(store, square, a) : square;
}

gs_poly gs_poly_select(gs_polys *store, gs_poly condition, gs_poly then, gs_poly otherwise) {
  if (gs_is_number(condition) || then == otherwise)
    return condition->count ? then : otherwise;
  gs_dtype precision = store->precision;
  store->precision = GS_UNDEFINED; // nobody folds the two arms together
  gs_poly opposite = gs_poly_sub(store, gs_poly_int(store, 1), condition);
  gs_poly either = gs_poly_add(store, gs_poly_mul(store, condition, then), gs_poly_mul(store, opposite, otherwise));
  store->precision = precision;
  if (then->is.special || otherwise->is.special) {
    static const gs_real_function choice = {0};
    bool negated = !condition->summands[0].monomial->count;
    gs_poly args[] = {negated ? opposite : condition, negated ? otherwise : then, negated ? then : otherwise};
    return gs_opaque(store, &choice, args, 3, (gs_traits){GS_ANY_REAL});
  }
  gs_range a = then->is.range, b = otherwise->is.range;
  return gs_within(store, either, (gs_range){fminl(a.low, b.low), fmaxl(a.high, b.high)});
}
