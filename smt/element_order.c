// Magnitudes, maxima and comparisons in normal form, and reductions over an index.
#include <stdlib.h>

#include "smt/element_store.h"

enum { MOST_FACTORED = 64 };

// With an infinity or a NaN in them, comparisons follow no algebra.
static const gs_real_function wild_less = {0}, wild_at_most = {0}, wild_equals = {0}, wild_is_nan = {0};
#define CONDITION ((gs_traits){{0, 1}, .integral = true})

static gs_poly magnitude_of_factor(gs_polys *store, gs_factor factor, const void *context) {
  (void)context;
  if (factor.power % 2 == 0 || factor.atom->is.range.low >= 0)
    return NULL;
  return gs_raised(store, gs_poly_abs(store, gs_atom_power(store, factor.atom, 1)), factor.power);
}

gs_poly gs_poly_abs(gs_polys *store, gs_poly a) {
  long double value = 0;
  gs_range range = a->is.range;
  if (range.low >= 0 || range.high <= 0 || gs_poly_constant(a, &value))
    return range.high <= 0 || (range.low < 0 && value < 0) ? gs_poly_neg(store, a) : a;
  if (!a->is.tabular && gs_sign(gs_leading(a)) < 0)
    return gs_poly_abs(store, gs_poly_neg(store, a));
  range = (gs_range){0, fmaxl(-range.low, range.high)};
  if (a->count == 1 && !a->is.tabular && !gs_lone_atom(a))
    return gs_within(store, gs_replace_factors(store, a, magnitude_of_factor, NULL), range);
  return gs_atom_poly(store, (gs_atom){GS_ATOM_ABS, .count = 1, .args = &a, .is = {range, .integral = a->is.integral}});
}

static int by_id(const void *a, const void *b) {
  uint32_t left = (*(const gs_poly *)a)->id, right = (*(const gs_poly *)b)->id;
  return (left > right) - (left < right);
}

// A term as scale * core + offset, with a positive scale. Quantised values are integers only under such a map, so a
// maximum takes it outside.
typedef struct affine {
  gs_poly core, offset;
  gs_coefficient scale;
} affine;

static gs_poly restored(gs_polys *store, affine form, gs_poly core) {
  gs_dtype precision = store->precision;
  store->precision = GS_UNDEFINED;
  gs_poly whole = gs_poly_add(store, gs_scaled(store, core, form.scale), form.offset);
  store->precision = precision;
  return whole;
}

static gs_poly core_of(gs_polys *store, affine form, gs_poly a) {
  gs_dtype precision = store->precision;
  store->precision = GS_UNDEFINED;
  gs_poly core = gs_poly_sub(store, a, form.offset);
  core = gs_is_exactly(form.scale, 1) ? core : gs_scaled(store, core, gs_coefficient_inverse(store, form.scale));
  store->precision = precision;
  return core;
}

// Its core is the term itself, unless that is one integer under a map.
static affine affine_form(gs_polys *store, gs_poly a) {
  affine form = {a, store->zero, store->one};
  bool shifted = a->count == 2 && !a->summands[0].monomial->count;
  if (a->count != 1u + shifted || gs_is_number(a) || !a->summands[shifted].monomial->is.integral)
    return form;
  form.offset = shifted ? gs_monomial_poly(store, store->unit, a->summands[0].coefficient) : store->zero;
  gs_coefficient sign = gs_sign(gs_leading(a)) < 0 ? store->minus_one : store->one;
  form.scale = a->is.integral ? store->one : gs_coefficient_mul(store, gs_leading(a), sign);
  form.core = gs_monomial_poly(store, a->summands[shifted].monomial, a->is.integral ? gs_leading(a) : sign);
  return form;
}

static bool same_map(affine a, affine b) {
  return gs_same_ratio(a.scale.ratio, b.scale.ratio) && a.offset->count == b.offset->count &&
         (!a.offset->count || gs_same_ratio(gs_leading(a.offset).ratio, gs_leading(b.offset).ratio));
}

// Takes out the map that all the parts but the numbers have in common.
static affine take_common_map(gs_polys *store, gs_poly_list parts) {
  affine none = {NULL, store->zero, store->one}, common = none;
  GS_EACH (part, parts) {
    affine form = affine_form(store, *part);
    if (!gs_is_number(*part) && common.core && !same_map(common, form))
      return none;
    common = gs_is_number(*part) ? common : form;
  }
  GS_EACH (part, parts)
    *part = gs_is_number(*part) ? core_of(store, common, *part) : affine_form(store, *part).core;
  return common;
}

// The arguments of a maximum, without those that another always matches. NULL, or the result if it is infinite.
static gs_poly contenders(gs_polys *store, const gs_poly *parts, size_t count, gs_poly_list *list) {
  long double value;
  for (size_t i = 0; i < count; i++) {
    affine form = affine_form(store, parts[i]);
    const gs_atom *atom = gs_lone_atom(form.core);
    bool infinite = gs_poly_constant(parts[i], &value) && isinf(value);
    if (infinite && value > 0)
      return parts[i];
    for (size_t j = 0; atom && atom->kind == GS_ATOM_MAX && j < atom->count; j++)
      GS_PUSH(store->arena, list, restored(store, form, atom->args[j]));
    if (!infinite && !(atom && atom->kind == GS_ATOM_MAX))
      GS_PUSH(store->arena, list, parts[i]);
  }
  if (!list->count)
    return gs_poly_real(store, -INFINITY, 0);
  gs_poly floor = list->items[0];
  GS_EACH (part, *list)
    floor = (*part)->is.range.low > floor->is.range.low ? *part : floor;
  GS_KEEP(part, *list, *part == floor || (*part)->is.range.high > floor->is.range.low);
  return NULL;
}

// The positive factors of every summand, but for those that vary with the bound variables in `levels`.
static gs_factors positive_factors(gs_polys *store, gs_poly a, uint64_t levels) {
  gs_factors factors = a->is.special || a->count > MOST_FACTORED ? (gs_factors){0} : gs_common_factors(store, a);
  GS_KEEP(factor, factors,
          factor->atom->is.positive && factor->atom->is.varying && !(factor->atom->is.levels & levels) &&
              factor->atom->kind == GS_ATOM_LOAD);
  return factors;
}

static bool has_summand(gs_poly a, gs_summand summand) {
  for (size_t i = 0; i < a->count; i++)
    if (a->summands[i].monomial == summand.monomial)
      return gs_same_ratio(a->summands[i].coefficient.ratio, summand.coefficient.ratio);
  return false;
}

// The maximum, with what all its arguments add or are scaled by taken outside. NULL if there is no such thing.
static gs_poly factored_max(gs_polys *store, gs_poly_list parts) {
  gs_summands added = {0}, all = {0};
  GS_EACH (part, parts) {
    if ((*part)->is.special || gs_is_number(*part) || (*part)->count > MOST_FACTORED)
      return NULL;
    for (size_t i = 0; i < (*part)->count; i++)
      GS_PUSH(store->arena, part == parts.items ? &added : &all, (*part)->summands[i]);
  }
  GS_EACH (summand, added)
    GS_PUSH(store->arena, &all, *summand);
  GS_EACH (part, parts)
    GS_KEEP(summand, added, summand->monomial->count && !summand->monomial->is.tabular && has_summand(*part, *summand));
  gs_poly offset = gs_polynomial_of(store, added.items, added.count);
  gs_factors scale =
      added.count ? (gs_factors){0} : positive_factors(store, &(struct gs_polynomial){all.count, all.items}, 0);
  if ((!offset->count && !scale.count) || store->status.spent)
    return NULL;
  GS_EACH (part, parts)
    *part = gs_times_monomial(store, core_of(store, (affine){NULL, offset, store->one}, *part),
                              gs_reciprocal_of(store, scale));
  gs_poly most = gs_poly_max(store, parts.items, parts.count);
  return gs_poly_add(store, gs_times_monomial(store, most, gs_monomial_of(store, scale.items, scale.count)), offset);
}

gs_poly gs_poly_max(gs_polys *store, const gs_poly *parts, size_t count) {
  gs_poly_list list = {0};
  gs_poly infinite = contenders(store, parts, count, &list);
  if (infinite || list.count == 1)
    return infinite ? infinite : list.items[0];
  gs_range range = {-INFINITY, -INFINITY};
  GS_EACH (part, list)
    range = (gs_range){fmaxl(range.low, (*part)->is.range.low), fmaxl(range.high, (*part)->is.range.high)};
  gs_poly factored = factored_max(store, list);
  if (factored)
    return gs_within(store, factored, range);
  affine form = take_common_map(store, list);
  gs_traits is = {{-INFINITY, -INFINITY}, .integral = true};
  GS_EACH (part, list) {
    is.range = (gs_range){fmaxl(is.range.low, (*part)->is.range.low), fmaxl(is.range.high, (*part)->is.range.high)};
    is.integral &= (*part)->is.integral;
    *part = gs_shared(store, *part);
  }
  qsort(list.items, list.count, sizeof(gs_poly), by_id);
  size_t kept = 1;
  for (size_t i = 1; i < list.count; i++)
    if (list.items[i]->id != list.items[kept - 1]->id)
      list.items[kept++] = list.items[i];
  gs_poly most = kept == 1 ? list.items[0]
                           : gs_atom_poly(store, (gs_atom){GS_ATOM_MAX, .count = kept, .args = list.items, .is = is});
  return gs_within(store, restored(store, form, most), range);
}

gs_poly gs_poly_masked(gs_polys *store, gs_poly condition, gs_poly a) {
  static const gs_real_function masked = {0};
  affine form = affine_form(store, a);
  gs_traits is = {{-INFINITY, form.core->is.range.high}, .integral = form.core->is.integral};
  return restored(store, form, gs_opaque(store, &masked, (gs_poly[]){condition, form.core}, 2, is));
}

// a - b, for a comparison: no fold rounds it.
static gs_poly excess(gs_polys *store, gs_poly a, gs_poly b) {
  gs_dtype precision = store->precision;
  store->precision = GS_UNDEFINED;
  gs_poly difference = gs_poly_sub(store, a, b);
  store->precision = precision;
  return difference;
}

// It has the same sign.
static gs_poly unscaled(gs_polys *store, gs_poly a) {
  gs_factors scale = positive_factors(store, a, 0);
  return scale.count ? gs_times_monomial(store, a, gs_reciprocal_of(store, scale)) : a;
}

static gs_poly positive(gs_polys *store, gs_poly a) {
  gs_term index;
  a = a->is.range.low > 0 || a->is.range.high <= 0 ? a : unscaled(store, a);
  if (gs_is_number(a) || a->is.range.low > 0 || a->is.range.high <= 0)
    return gs_poly_int(store, gs_is_number(a) ? a->count && gs_sign(gs_leading(a)) > 0 : a->is.range.low > 0);
  if (gs_is_condition(a->is) || a->is.positive)
    return a->is.positive ? gs_poly_int(store, 1) : a;
  if (gs_index_form(store, a, &index))
    return gs_poly_of_index(store, gs_index_le(store, gs_const(1), index));
  bool falling = gs_sign(gs_leading(a)) < 0;
  gs_poly one = gs_poly_int(store, 1);
  if (a->is.integral && falling)
    return excess(store, one, positive(store, excess(store, one, a)));
  if (!a->is.integral && !a->is.tabular) {
    a = falling ? gs_poly_neg(store, gs_monic(store, a)) : gs_monic(store, a);
    if (a->is.integral)
      return positive(store, a);
  }
  return gs_atom_poly(store, (gs_atom){GS_ATOM_POSITIVE, .count = 1, .args = &a, .is = CONDITION});
}

// Against an infinity, any real number stands in for one that is not known.
static bool settled(gs_poly a, gs_poly b, long double *left, long double *right) {
  bool first = gs_poly_constant(a, left), second = gs_poly_constant(b, right);
  *left = first ? *left : 0;
  *right = second ? *right : 0;
  return (first || !a->is.special) && (second || !b->is.special);
}

gs_poly gs_poly_less(gs_polys *store, gs_poly a, gs_poly b) {
  long double left, right;
  if (!a->is.special && !b->is.special)
    return positive(store, excess(store, b, a));
  return settled(a, b, &left, &right) ? gs_poly_int(store, left < right)
                                      : gs_opaque(store, &wild_less, (gs_poly[]){a, b}, 2, CONDITION);
}

gs_poly gs_poly_at_most(gs_polys *store, gs_poly a, gs_poly b) {
  long double left, right;
  if (!a->is.special && !b->is.special)
    return excess(store, gs_poly_int(store, 1), gs_poly_less(store, b, a));
  return settled(a, b, &left, &right) ? gs_poly_int(store, left <= right)
                                      : gs_opaque(store, &wild_at_most, (gs_poly[]){a, b}, 2, CONDITION);
}

static bool never_zero(gs_poly a) {
  const gs_atom *atom =
      a->count == 1 && a->summands[0].monomial->count == 1 ? a->summands[0].monomial->factors->atom : NULL;
  return a->is.positive || a->is.range.low > 0 || a->is.range.high < 0 ||
         (atom && atom->kind == GS_ATOM_LOAD && ((const gs_leaf *)atom->about)->nonzero);
}

gs_poly gs_poly_equals(gs_polys *store, gs_poly a, gs_poly b) {
  long double left, right;
  if (a->is.special || b->is.special)
    return settled(a, b, &left, &right) ? gs_poly_int(store, left == right)
                                        : gs_opaque(store, &wild_equals, (gs_poly[]){a, b}, 2, CONDITION);
  gs_poly apart = excess(store, a, b);
  apart = never_zero(apart) ? apart : unscaled(store, apart);
  gs_term index;
  if (gs_is_number(apart) || never_zero(apart))
    return gs_poly_int(store, !apart->count);
  if (gs_is_condition(a->is) && gs_is_condition(b->is)) {
    apart = excess(store, a, b);
    return gs_within(store, excess(store, gs_poly_int(store, 1), gs_poly_mul(store, apart, apart)), (gs_range){0, 1});
  }
  if (gs_index_form(store, apart, &index))
    return gs_poly_of_index(store, gs_eq(store->terms, index, gs_const(0)));
  if (!apart->is.integral && !apart->is.tabular)
    apart = gs_monic(store, apart);
  else if (gs_sign(gs_leading(apart)) < 0)
    apart = gs_poly_neg(store, apart);
  return gs_atom_poly(store, (gs_atom){GS_ATOM_ZERO, .count = 1, .args = &apart, .is = CONDITION});
}

gs_poly gs_poly_is_nan(gs_polys *store, gs_poly a) {
  long double value;
  return !a->is.special || gs_poly_constant(a, &value) ? store->zero : gs_opaque(store, &wild_is_nan, &a, 1, CONDITION);
}

static gs_poly count_of(gs_polys *store, const gs_index_variable *bound) {
  return gs_poly_of_index(store, gs_max(store->terms, bound->extent, gs_const(0)));
}

// A sum is linear: each summand is summed alone, and what does not depend on the variable moves out.
gs_poly gs_poly_sum_over(gs_polys *store, gs_term variable, gs_poly body) {
  gs_index_variable bound = *gs_index_variable_of(store, variable.node->var);
  gs_poly count = count_of(store, &bound), *parts = GS_ARRAY(store->arena, gs_poly, body->count);
  for (size_t i = 0; i < body->count; i++) {
    const gs_monomial *monomial = body->summands[i].monomial;
    gs_factors inside = {0}, outside = {0};
    for (size_t j = 0; j < monomial->count; j++) {
      gs_factors *side = monomial->factors[j].atom->is.levels & bound.level ? &inside : &outside;
      GS_PUSH(store->arena, side, monomial->factors[j]);
    }
    gs_poly sum = count;
    if (inside.count) {
      gs_poly term = gs_monomial_poly(store, gs_monomial_of(store, inside.items, inside.count), store->one);
      gs_traits is = {gs_range_mul(term->is.range, count->is.range), .integral = term->is.integral};
      sum = gs_atom_poly(store, (gs_atom){GS_ATOM_SUM, .index = variable, .count = 1, .args = &term, .is = is});
    }
    sum = gs_times_monomial(store, sum, gs_monomial_of(store, outside.items, outside.count));
    parts[i] = gs_scaled(store, sum, body->summands[i].coefficient);
  }
  return gs_within(store, gs_poly_add_all(store, parts, body->count), gs_range_mul(body->is.range, count->is.range));
}

// The caller sees to it that there is something to take the maximum of, or that the result then does not count.
gs_poly gs_poly_max_over(gs_polys *store, gs_term variable, gs_poly body) {
  uint64_t level = gs_index_variable_of(store, variable.node->var)->level;
  gs_summands inside = {0}, outside = {0};
  for (size_t i = 0; i < body->count; i++)
    GS_PUSH(store->arena, body->summands[i].monomial->is.levels & level ? &inside : &outside, body->summands[i]);
  if (!inside.count)
    return body;
  gs_poly varying = gs_polynomial_of(store, inside.items, inside.count);
  gs_factors scale = positive_factors(store, varying, level);
  affine form = affine_form(store, gs_times_monomial(store, varying, gs_reciprocal_of(store, scale)));
  gs_poly term = form.core;
  gs_poly most = gs_atom_poly(store, (gs_atom){GS_ATOM_MAX_OVER, .index = variable, .count = 1, .args = &term,
                                               .is = {term->is.range, .integral = term->is.integral}});
  most = gs_times_monomial(store, restored(store, form, most), gs_monomial_of(store, scale.items, scale.count));
  return gs_within(store, gs_poly_add(store, most, gs_polynomial_of(store, outside.items, outside.count)),
                   body->is.range);
}

gs_poly gs_poly_product_over(gs_polys *store, gs_term variable, gs_poly body) {
  gs_range range = body->is.range;
  range = (gs_range){range.low >= 0 ? 0 : -INFINITY, range.low >= 0 && range.high <= 1 ? 1 : INFINITY};
  return gs_atom_poly(store, (gs_atom){GS_ATOM_PRODUCT, .index = variable, .count = 1, .args = &body,
                                       .is = {range, .integral = body->is.integral}});
}
