// Integer elements in Z3's bit-vectors. Each atom is signed, and as wide as its range needs. One that has no place
// here, as an index or a comparison of reals, is free within its range.
#include "smt/element_z3.h"

enum { MOST_BITS = 256 };

// 0 when there are too many.
static unsigned bits_for(gs_range range) {
  for (unsigned bits = 2; bits <= MOST_BITS; bits++)
    if (range.low >= -ldexpl(1, (int)bits - 1) && range.high < ldexpl(1, (int)bits - 1))
      return bits;
  return 0;
}

static Z3_ast resized(Z3_context context, Z3_ast a, unsigned bits, bool is_signed) {
  unsigned have = Z3_get_bv_sort_size(context, Z3_get_sort(context, a));
  return have >= bits ? Z3_mk_extract(context, bits - 1, 0, a)
                      : (is_signed ? Z3_mk_sign_ext : Z3_mk_zero_ext)(context, bits - have, a);
}

static bool is_encoded(const gs_poly_query *query, gs_poly a) {
  for (size_t i = 0; i < a->count && a->is.integral; i++)
    for (size_t j = 0; j < a->summands[i].monomial->count; j++) {
      gs_factor factor = a->summands[i].monomial->factors[j];
      if (!query->values[factor.atom->id] || factor.power > 8)
        return false;
    }
  return a->is.integral;
}

// Its low bits.
static Z3_ast encode_poly(const gs_poly_query *query, gs_poly a, unsigned bits) {
  Z3_context context = query->session.context;
  Z3_sort sort = Z3_mk_bv_sort(context, bits);
  Z3_ast zero = Z3_mk_int(context, 0, sort), sum = zero;
  for (size_t i = 0; i < a->count && gs_polys_charge(query->store, 8); i++) {
    const gs_monomial *monomial = a->summands[i].monomial;
    Z3_ast product = gs_z3_ratio(query, a->summands[i].coefficient.ratio, sort);
    for (size_t j = 0; j < monomial->count; j++) {
      gs_factor factor = monomial->factors[j];
      Z3_ast value = resized(context, query->values[factor.atom->id], bits, true);
      for (int k = 0; k < factor.power; k++)
        product = gs_is_condition(factor.atom->is) ? Z3_mk_ite(context, Z3_mk_eq(context, value, zero), zero, product)
                                                   : Z3_mk_bvmul(context, product, value);
    }
    sum = Z3_mk_bvadd(context, sum, product);
  }
  return sum;
}

// The floor of a sum whose coefficients have a power of two below the line, as after a shift to the right.
static Z3_ast encode_shift(const gs_poly_query *query, gs_poly a) {
  Z3_context context = query->session.context;
  for (int distance = 1; distance < 64; distance++) {
    gs_poly whole = gs_poly_mul(query->store, a, gs_poly_real(query->store, ldexpl(1, distance), 0));
    unsigned bits = bits_for(whole->is.range);
    if (whole->is.integral)
      return bits && is_encoded(query, whole)
                 ? Z3_mk_bvashr(context, encode_poly(query, whole, bits + 8),
                                Z3_mk_int(context, distance, Z3_mk_bv_sort(context, bits + 8)))
                 : NULL;
  }
  return NULL;
}

static Z3_ast encode_wrapping(const gs_poly_query *query, const gs_atom *atom) {
  Z3_context context = query->session.context;
  unsigned bits = gs_dtype_about(atom->dtype)->bits;
  bool is_signed = gs_dtype_about(atom->dtype)->kind == GS_CLASS_SIGNED;
  Z3_ast (*const operations[])(Z3_context, Z3_ast, Z3_ast) = {Z3_mk_bvand, Z3_mk_bvor, Z3_mk_bvxor, Z3_mk_bvshl,
                                                              is_signed ? Z3_mk_bvashr : Z3_mk_bvlshr};
  Z3_ast value = encode_poly(query, atom->args[0], bits);
  if (atom->kind == GS_ATOM_BITS)
    value = operations[atom->mode](context, value, encode_poly(query, atom->args[1], bits));
  return resized(context, value, bits + 1, is_signed);
}

// Of any width that holds it, or NULL.
static Z3_ast encode_operation(const gs_poly_query *query, const gs_atom *atom) {
  Z3_context context = query->session.context;
  if (atom->kind == GS_ATOM_ROUND && atom->mode == GS_DOWNWARD)
    return encode_shift(query, atom->args[0]);
  if (!atom->count || atom->kind >= GS_ATOM_SUM)
    return NULL;
  bool wraps = atom->kind == GS_ATOM_WRAP || atom->kind == GS_ATOM_BITS;
  unsigned bits = 0;
  for (size_t i = 0; i < atom->count; i++) {
    unsigned needed = bits_for(atom->args[i]->is.range);
    if (!is_encoded(query, atom->args[i]) || (!needed && !wraps))
      return NULL;
    bits = needed + 1 > bits ? needed + 1 : bits;
  }
  if (wraps)
    return encode_wrapping(query, atom);
  Z3_sort sort = Z3_mk_bv_sort(context, bits);
  Z3_ast value = encode_poly(query, atom->args[0], bits), zero = Z3_mk_int(context, 0, sort), other;
  switch (atom->kind) {
  case GS_ATOM_GROUP:
    return value;
  case GS_ATOM_ABS:
    return Z3_mk_ite(context, Z3_mk_bvslt(context, value, zero), Z3_mk_bvneg(context, value), value);
  case GS_ATOM_MAX:
    for (size_t i = 1; i < atom->count; i++) {
      other = encode_poly(query, atom->args[i], bits);
      value = Z3_mk_ite(context, Z3_mk_bvslt(context, value, other), other, value);
    }
    return value;
  case GS_ATOM_POSITIVE:
  case GS_ATOM_ZERO:
    return Z3_mk_ite(context, (atom->kind == GS_ATOM_ZERO ? Z3_mk_eq : Z3_mk_bvsgt)(context, value, zero),
                     Z3_mk_int(context, 1, sort), zero);
  case GS_ATOM_QUOTIENT:
    other = encode_poly(query, atom->args[1], bits);

    return Z3_mk_bvsdiv(context, value, other);
  default:
    return NULL;
  }
}

static Z3_ast encode_atom(const gs_poly_query *query, const gs_atom *atom) {
  Z3_context context = query->session.context;
  unsigned bits = atom->is.integral ? bits_for(atom->is.range) : 0;
  Z3_ast value = bits ? encode_operation(query, atom) : NULL;
  if (value || !bits)
    return value ? resized(context, value, bits, true) : NULL;
  Z3_sort sort = Z3_mk_bv_sort(context, bits);
  value = Z3_mk_fresh_const(context, "b", sort);
  gs_z3_assert(query, Z3_mk_bvsge(context, value, gs_z3_number(query, ceill(atom->is.range.low), sort)));
  gs_z3_assert(query, Z3_mk_bvsle(context, value, gs_z3_number(query, floorl(atom->is.range.high), sort)));
  if (atom->kind == GS_ATOM_LOAD && ((const gs_leaf *)atom->about)->nonzero)
    gs_z3_assert(query, Z3_mk_not(context, Z3_mk_eq(context, value, Z3_mk_int(context, 0, sort))));
  return value;
}

bool gs_encode_bit_vectors(gs_poly_query *query) {
  Z3_context context = query->session.context;
  gs_range a = query->a->is.range, b = query->b->is.range;
  unsigned bits = bits_for((gs_range){fminl(a.low, b.low), fmaxl(a.high, b.high)});
  GS_EACH (atom, query->atoms)
    if ((*atom)->kind == GS_ATOM_LOAD && !(*atom)->is.integral)
      return false;
  query->variables = GS_ARRAY(query->arena, Z3_ast, query->store->terms->vars.count);
  GS_EACH (atom, query->atoms)
    query->values[(*atom)->id] = encode_atom(query, *atom);
  if (!bits || !is_encoded(query, query->a) || !is_encoded(query, query->b))
    return false;
  GS_EACH (zero, query->zeros) {
    unsigned width = bits_for((*zero)->is.range);
    if (width && is_encoded(query, *zero))
      gs_z3_assert(query,
                   Z3_mk_eq(context, encode_poly(query, *zero, width), encode_poly(query, query->store->zero, width)));
  }
  query->apart =
      Z3_mk_not(context, Z3_mk_eq(context, encode_poly(query, query->a, bits), encode_poly(query, query->b, bits)));
  return query->apart;
}
