// The indices of elements: variables with extents, and the way between index terms and elements.
#include "smt/element_store.h"
#include "smt/term_store.h"

// Beside the bits of the bound variables, a term's summary says whether an index comes from data that they select.
#define FROM_DATA (UINT64_C(1) << 63)

static gs_term add_variable(gs_polys *store, gs_index_variable variable) {
  int64_t most = gs_bounds(variable.extent).high;
  const char *name = gs_format(store->terms->arena, "i%zu", store->variables.count);
  variable.variable = gs_new_var(store->terms, GS_VAR_INT, name, 0, most == INT64_MAX ? most : most > 0 ? most - 1 : 0);
  // The path may have made variables of its own meanwhile.
  while (store->first_variable + store->variables.count < variable.variable.node->var->index)
    GS_PUSH(store->arena, &store->variables, (gs_index_variable){0});
  GS_PUSH(store->arena, &store->variables, variable);
  return variable.variable;
}

const gs_index_variable *gs_index_variable_of(const gs_polys *store, const gs_var *var) {
  size_t at = var->index - store->first_variable;
  return at < store->variables.count && store->variables.items[at].variable.node ? &store->variables.items[at] : NULL;
}

gs_term gs_free_index(gs_polys *store, gs_term extent) {
  return gs_is(extent, 1) ? gs_const(0) : add_variable(store, (gs_index_variable){.extent = extent});
}

gs_term gs_bound_index(gs_polys *store, uint64_t levels, gs_term extent) {
  levels |= gs_index_levels(store, extent);
  uint64_t level = levels ? UINT64_C(1) << (63 - __builtin_clzll(levels)) << 1 : 1;
  store->status.spent |= level == FROM_DATA || !level;
  gs_polys_charge(store, store->variables.count / 16);
  GS_EACH (known, store->variables)
    if (known->level == level && !known->element && gs_same_term(known->extent, extent))
      return known->variable;
  return add_variable(store, (gs_index_variable){.extent = extent, .level = level});
}

static uint64_t summary(gs_polys *store, gs_term index) {
  const gs_term_node *node = index.node;
  if (!node)
    return 0;
  if (node->var) {
    const gs_index_variable *known = gs_index_variable_of(store, node->var);
    return !known ? 0 : known->element && known->level ? known->level | FROM_DATA : known->level;
  }
  for (const gs_link *bucket = gs_chain_of(&store->index_levels, node->id); bucket; bucket = bucket->next)
    if (bucket->hash == node->id)
      return *(const uint64_t *)bucket->item;
  uint64_t *bits = GS_NEW(store->arena, uint64_t);
  for (size_t i = 0; i < node->count; i++)
    *bits |= summary(store, node->args[i]);
  gs_polys_charge(store, 4);
  gs_chain_add(store->arena, &store->index_levels, node->id, bits);
  return *bits;
}

uint64_t gs_index_levels(gs_polys *store, gs_term index) { return summary(store, index) & ~FROM_DATA; }

bool gs_index_has_data(gs_polys *store, gs_term index) { return summary(store, index) & FROM_DATA; }

uint64_t gs_poly_levels(gs_poly a) { return a->is.levels; }

// The greatest or the least that a product of factors that are not negative can be, in terms of the dimensions.
static gs_term product_end(gs_polys *store, gs_term product, bool greatest) {
  bool several = gs_is_kind(product, GS_TERM_PRODUCT);
  gs_term end = gs_const(1);
  for (size_t i = 0; i < (several ? product.node->count : 1); i++) {
    gs_term factor = several ? product.node->args[i] : product;
    if (gs_bounds(factor).low < 0)
      return product;
    const gs_index_variable *known = factor.node->var ? gs_index_variable_of(store, factor.node->var) : NULL;
    if (known)
      factor = greatest ? gs_sub(store->terms, known->extent, gs_const(1)) : gs_const(0);
    else if (gs_is_kind(factor, GS_TERM_MOD) && gs_bounds(factor.node->args[1]).low > 0)
      factor = greatest ? gs_sub(store->terms, factor.node->args[1], gs_const(1)) : gs_const(0);
    end = gs_mul(store->terms, end, factor);
  }
  return end;
}

static bool never_above(gs_polys *store, gs_term a, gs_term b) {
  gs_terms *terms = store->terms;
  bool overflowed = terms->overflowed;
  gs_term excess = gs_sub(terms, a, b);
  gs_linear sum = gs_linear_of(&excess);
  gs_term most = gs_const(sum.constant);
  for (size_t i = 0; i < sum.count; i++)
    most =
        gs_add(terms, most,
               gs_mul(terms, gs_const(sum.coefficients[i]), product_end(store, sum.args[i], sum.coefficients[i] > 0)));
  bool never = gs_is(gs_le(terms, most, gs_const(0)), 1) && !terms->overflowed;
  terms->overflowed = overflowed;
  return never;
}

gs_term gs_index_le(gs_polys *store, gs_term a, gs_term b) {
  gs_term condition = gs_le(store->terms, a, b);
  if (!condition.node || never_above(store, a, b))
    return condition.node ? GS_TRUE : condition;
  return !gs_is(b, INT64_MAX) && never_above(store, gs_add(store->terms, b, gs_const(1)), a) ? GS_FALSE : condition;
}

static gs_term without_remainder(gs_polys *store, gs_term factor) {
  gs_terms *terms = store->terms;
  if (!gs_is_kind(factor, GS_TERM_MOD) || gs_bounds(factor.node->args[1]).low <= 0)
    return factor;
  const gs_term *args = factor.node->args;
  return gs_sub(terms, gs_plain_index(store, args[0]), gs_mul(terms, args[1], gs_div(terms, args[0], args[1])));
}

gs_term gs_plain_index(gs_polys *store, gs_term index) {
  gs_linear sum = gs_linear_of(&index);
  gs_term plain = gs_const(sum.constant);
  for (size_t i = 0; i < sum.count && gs_polys_charge(store, 2); i++) {
    bool several = gs_is_kind(sum.args[i], GS_TERM_PRODUCT);
    gs_term product = gs_const(sum.coefficients[i]);
    for (size_t j = 0; j < (several ? sum.args[i].node->count : 1); j++)
      product =
          gs_mul(store->terms, product, without_remainder(store, several ? sum.args[i].node->args[j] : sum.args[i]));
    plain = gs_add(store->terms, plain, product);
  }
  return plain;
}

typedef struct division {
  gs_term whole, rest; // a = whole * b + rest
  bool finished;       // the rest is the remainder
} division;

static division divide(gs_polys *store, gs_term a, gs_term b) {
  gs_terms *terms = store->terms;
  gs_term plain = gs_plain_index(store, a);
  if (!plain.node || plain.node->weight < a.node->weight)
    a = plain;
  gs_linear sum = gs_linear_of(&a);
  division result = {gs_const(0), a};
  for (size_t i = 0; i < sum.count; i++) {
    gs_term part = gs_mul(terms, gs_const(sum.coefficients[i]), sum.args[i]), times = gs_div(terms, part, b);
    if (gs_same_term(gs_mul(terms, times, b), part))
      result = (division){gs_add(terms, result.whole, times), gs_sub(terms, result.rest, part)};
  }
  if (!b.node) {
    gs_term times = gs_const(gs_floor_div(sum.constant, b.value));
    result = (division){gs_add(terms, result.whole, times), gs_sub(terms, result.rest, gs_mul(terms, times, b))};
  }
  result.finished =
      never_above(store, gs_const(0), result.rest) && never_above(store, gs_add(terms, result.rest, gs_const(1)), b);
  return result;
}

gs_term gs_index_div(gs_polys *store, gs_term a, gs_term b) {
  if (!a.node || gs_bounds(b).low <= 0)
    return gs_div(store->terms, a, b);
  division parts = divide(store, a, b);
  return parts.finished ? parts.whole : gs_add(store->terms, parts.whole, gs_div(store->terms, parts.rest, b));
}

gs_term gs_index_mod(gs_polys *store, gs_term a, gs_term b) {
  if (!a.node || gs_bounds(b).low <= 0)
    return gs_mod(store->terms, a, b);
  division parts = divide(store, a, b);
  return parts.finished ? parts.rest : gs_mod(store->terms, parts.rest, b);
}

gs_poly gs_poly_of_index(gs_polys *store, gs_term index) {
  const gs_term_node *node = index.node;
  if (!node || !gs_polys_charge(store, 1))
    return gs_poly_int(store, index.value);
  const gs_index_variable *known = node->var ? gs_index_variable_of(store, node->var) : NULL;
  if (known && known->element)
    return known->element;
  gs_interval bounds = gs_bounds(index);
  gs_range range = {bounds.low == INT64_MIN ? -INFINITY : (long double)bounds.low,
                    bounds.high == INT64_MAX ? INFINITY : (long double)bounds.high};
  gs_term_kind kind = node->kind;
  if (kind == GS_TERM_NOT)
    return gs_poly_sub(store, gs_poly_int(store, 1), gs_poly_of_index(store, node->args[0]));
  if (kind != GS_TERM_SUM && kind != GS_TERM_PRODUCT && kind != GS_TERM_AND)
    return gs_atom_poly(store, (gs_atom){GS_ATOM_INDEX, .index = index, .is = {range, .integral = true}});
  gs_dtype precision = store->precision;
  store->precision = GS_UNDEFINED;
  gs_poly result = gs_poly_int(store, kind == GS_TERM_SUM ? node->constant : 1);
  for (size_t i = 0; i < node->count; i++) {
    gs_poly part = gs_poly_of_index(store, node->args[i]);
    result = kind == GS_TERM_SUM
                 ? gs_poly_add(store, result, gs_poly_mul(store, part, gs_poly_int(store, node->coefficients[i])))
                 : gs_poly_mul(store, result, part);
  }
  store->precision = precision;
  return gs_within(store, result, range);
}

bool gs_index_form(gs_polys *store, gs_poly a, gs_term *index) {
  gs_terms *terms = store->terms;
  bool overflowed = terms->overflowed, whole = a->is.integral;
  *index = gs_const(0);
  for (size_t i = 0; i < a->count && whole; i++) {
    const gs_summand *summand = &a->summands[i];
    long double coefficient = summand->coefficient.ratio->value;
    whole = coefficient >= -0x1p63L && coefficient < 0x1p63L;
    gs_term product = gs_const(whole ? (int64_t)coefficient : 0);
    for (size_t j = 0; j < summand->monomial->count && whole; j++) {
      gs_factor factor = summand->monomial->factors[j];
      gs_term term = factor.atom->index;
      whole = factor.atom->kind == GS_ATOM_INDEX && factor.power <= 8;
      if (whole && term.node->kind >= GS_TERM_ZERO)
        term = gs_if(terms, term, gs_const(1), gs_const(0));
      for (int k = 0; k < factor.power && whole; k++)
        product = gs_mul(terms, product, term);
    }
    *index = gs_add(terms, *index, product);
  }
  whole &= !terms->overflowed;
  terms->overflowed = overflowed;
  return whole;
}

gs_term gs_poly_as_index(gs_polys *store, gs_poly integer, gs_term extent) {
  gs_term index;
  if (gs_index_form(store, integer, &index))
    return index;
  gs_poly shared = gs_shared(store, integer);
  gs_polys_charge(store, 8 + store->variables.count / 16);
  GS_EACH (known, store->variables)
    if (known->element && known->element->id == shared->id && gs_same_term(known->extent, extent))
      return known->variable;
  return add_variable(store, (gs_index_variable){.extent = extent, .level = shared->is.levels, .element = shared});
}
