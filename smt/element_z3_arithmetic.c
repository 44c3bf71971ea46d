// Elements in Z3's reals and integers. A function that Z3 lacks is uninterpreted, with some true facts about it.
#include <stdlib.h>

#include "smt/element_z3.h"
#include "smt/z3_encode.h"

enum { MOST_ORDERED = 24, MOST_TABULATED = 64, MOST_POWER = 256 };

typedef struct point {
  Z3_ast at, value;
} point;

typedef struct function {
  const gs_atom *like;
  Z3_func_decl declaration;
  GS_VEC(point) points; // of one that rises
} function;

typedef struct encoder {
  gs_poly_query *query;
  Z3_context context;
  Z3_sort integer, real;
  Z3_ast *indices; // by the id of an index term
  GS_VEC(function) functions;
  GS_VEC(long double) constants; // the arguments that are numbers
  Z3_func_decl inverse;
} encoder;

static Z3_ast number(const encoder *to, long double value, Z3_sort sort) {
  return gs_z3_number(to->query, value, sort);
}
static Z3_sort sort_of(const encoder *to, gs_traits is) { return is.integral ? to->integer : to->real; }
static Z3_ast plus(const encoder *to, Z3_ast a, Z3_ast b) { return Z3_mk_add(to->context, 2, (Z3_ast[]){a, b}); }
static Z3_ast times(const encoder *to, Z3_ast a, Z3_ast b) { return Z3_mk_mul(to->context, 2, (Z3_ast[]){a, b}); }
static Z3_ast minus(const encoder *to, Z3_ast a) { return Z3_mk_unary_minus(to->context, a); }
static Z3_ast zero_like(const encoder *to, Z3_ast a) { return Z3_mk_int(to->context, 0, Z3_get_sort(to->context, a)); }
static Z3_ast is_zero(const encoder *to, Z3_ast a) { return Z3_mk_eq(to->context, a, zero_like(to, a)); }
static Z3_ast is_positive(const encoder *to, Z3_ast a) { return Z3_mk_gt(to->context, a, zero_like(to, a)); }
static Z3_ast is_natural(const encoder *to, Z3_ast a) { return Z3_mk_ge(to->context, a, zero_like(to, a)); }

static Z3_ast as(const encoder *to, Z3_ast a, Z3_sort sort) {
  return Z3_get_sort(to->context, a) == sort ? a : (sort == to->real ? Z3_mk_int2real : Z3_mk_real2int)(to->context, a);
}

static Z3_ast one_if(const encoder *to, Z3_ast condition) {
  return Z3_mk_ite(to->context, condition, Z3_mk_int(to->context, 1, to->integer),
                   Z3_mk_int(to->context, 0, to->integer));
}

static void assert_if(const encoder *to, Z3_ast condition, Z3_ast fact) {
  gs_z3_assert(to->query, Z3_mk_implies(to->context, condition, fact));
}

static Z3_ast inverse_of(const encoder *to, Z3_ast a) {
  a = as(to, a, to->real);
  Z3_ast inverse = Z3_mk_app(to->context, to->inverse, 1, &a);
  assert_if(to, Z3_mk_not(to->context, is_zero(to, a)),
            Z3_mk_eq(to->context, times(to, a, inverse), Z3_mk_real(to->context, 1, 1)));
  assert_if(to, is_positive(to, a), is_positive(to, inverse));
  assert_if(to, is_positive(to, minus(to, a)), is_positive(to, minus(to, inverse)));
  return inverse;
}

// Conditions select, so that a choice between linear terms stays linear.
static Z3_ast encode_summand(const encoder *to, gs_summand summand, Z3_sort sort) {
  const gs_monomial *monomial = summand.monomial;
  Z3_ast product = gs_z3_ratio(to->query, summand.coefficient.ratio, sort), condition = NULL;
  for (size_t i = 0; i < monomial->count; i++) {
    gs_factor factor = monomial->factors[i];
    Z3_ast value = to->query->values[factor.atom->id];
    if (factor.power > 0 && gs_is_condition(factor.atom->is)) {
      value = is_positive(to, value);
      condition = condition ? Z3_mk_and(to->context, 2, (Z3_ast[]){condition, value}) : value;
      continue;
    }
    value = factor.power < 0 ? inverse_of(to, value) : as(to, value, sort);
    to->query->store->status.spent |= abs(factor.power) > MOST_POWER;
    for (int k = 0; k < abs(factor.power) && k < MOST_POWER; k++)
      product = times(to, product, value);
  }
  return condition ? Z3_mk_ite(to->context, condition, product, zero_like(to, product)) : product;
}

static Z3_ast encode_poly(const encoder *to, gs_poly a, Z3_sort wanted) {
  Z3_sort sort = sort_of(to, a->is);
  gs_polys_charge(to->query->store, 8 * a->count);
  Z3_ast *parts = GS_ARRAY(to->query->arena, Z3_ast, a->count + 1);
  parts[a->count] = Z3_mk_int(to->context, 0, sort);
  for (size_t i = 0; i < a->count; i++)
    parts[i] = to->query->store->status.spent ? parts[a->count] : encode_summand(to, a->summands[i], sort);
  return as(to, Z3_mk_add(to->context, (unsigned)a->count + 1, parts), wanted ? wanted : sort);
}

static Z3_ast encode_index(const encoder *to, gs_term index) {
  return index.node ? to->indices[index.node->id] : Z3_mk_int64(to->context, index.value, to->integer);
}

static function *function_for(encoder *to, const gs_atom *atom, size_t arity, Z3_sort domain) {
  GS_EACH (known, to->functions)
    if (known->like->kind == atom->kind && known->like->about == atom->about && known->like->dtype == atom->dtype &&
        known->like->is.integral == atom->is.integral)
      return known;
  Z3_sort domains[] = {domain, domain, domain};
  Z3_func_decl declaration = Z3_mk_fresh_func_decl(to->context, "f", (unsigned)arity, domains, sort_of(to, atom->is));
  GS_PUSH(to->query->arena, &to->functions, (function){atom, declaration});
  return &to->functions.items[to->functions.count - 1];
}

static void add_point(encoder *to, function *rising, point added) {
  Z3_context context = to->context;
  bool strictly = rising->like->kind != GS_ATOM_NARROW;
  GS_EACH (known, rising->points) {
    Z3_ast defined = rising->like->kind != GS_ATOM_LOG
                         ? Z3_mk_true(context)
                         : Z3_mk_and(context, 2, (Z3_ast[]){is_positive(to, known->at), is_positive(to, added.at)});
    for (int turn = 0; turn < 2; turn++) {
      point low = turn ? added : *known, high = turn ? *known : added;
      assert_if(to, Z3_mk_and(context, 2, (Z3_ast[]){defined, Z3_mk_lt(context, low.at, high.at)}),
                (strictly ? Z3_mk_lt : Z3_mk_le)(context, low.value, high.value));
    }
  }
  if (rising->points.count < MOST_ORDERED)
    GS_PUSH(to->query->arena, &rising->points, added);
}

static void add_known_point(encoder *to, function *rising, long double at, long double value) {
  point known = {number(to, at, to->real), number(to, value, to->real)};
  gs_z3_assert(to->query,
               Z3_mk_eq(to->context, Z3_mk_app(to->context, rising->declaration, 1, &known.at), known.value));
  add_point(to, rising, known);
}

static void add_first_points(encoder *to, function *rising) {
  const gs_atom *atom = rising->like;
  gs_polys *store = to->query->store;
  add_known_point(to, rising, atom->kind == GS_ATOM_LOG, atom->kind == GS_ATOM_EXP);
  long double nearest;
  GS_EACH (constant, to->constants)
    if (atom->kind == GS_ATOM_NARROW && fabsl(*constant) <= gs_dtype_about(atom->dtype)->highest &&
        gs_poly_constant(gs_poly_narrow(store, atom->dtype, gs_poly_real(store, *constant, 0)), &nearest))
      add_known_point(to, rising, *constant, nearest);
}

static Z3_ast encode_call(encoder *to, const gs_atom *atom) {
  Z3_context context = to->context;
  Z3_ast args[3] = {0};
  for (size_t i = 0; i < atom->count; i++)
    args[i] = encode_poly(to, atom->args[i], to->real);
  function *called = function_for(to, atom, atom->count, to->real);
  Z3_ast value = Z3_mk_app(context, called->declaration, (unsigned)atom->count, args);
  const gs_real_function *about = atom->about;
  bool narrows = atom->kind == GS_ATOM_NARROW && gs_dtype_about(atom->dtype)->lowest < 0;
  int parity = about ? about->parity : -narrows;
  if (atom->count != 1 || atom->is.special)
    return value;
  if (parity) {
    Z3_ast mirrored = Z3_mk_app(context, called->declaration, 1, (Z3_ast[]){minus(to, args[0])});
    gs_z3_assert(to->query, Z3_mk_eq(context, mirrored, parity > 0 ? value : minus(to, value)));
  }
  if (atom->kind == GS_ATOM_SQRT)
    assert_if(to, is_natural(to, args[0]), Z3_mk_eq(context, times(to, value, value), args[0]));

  if (narrows)
    gs_z3_assert(to->query, Z3_mk_eq(context, Z3_mk_app(context, called->declaration, 1, &value), value));
  if (about ? about->rising && parity < 0 : narrows || atom->kind == GS_ATOM_EXP || atom->kind == GS_ATOM_LOG) {
    if (!called->points.count)
      add_first_points(to, called);
    add_point(to, called, (point){args[0], value});
  }
  return value;
}

static Z3_ast encode_load(encoder *to, const gs_atom *atom) {
  const gs_leaf *leaf = atom->about;
  size_t known = to->functions.count;
  Z3_func_decl tensor = function_for(to, atom, 1, to->integer)->declaration;
  long double value;
  double error;
  for (int at = 0; leaf->read && to->functions.count > known && at < MOST_TABULATED; at++)
    if (leaf->read(leaf, at, &value, &error) && error == 0) {
      Z3_ast entry = Z3_mk_app(to->context, tensor, 1, (Z3_ast[]){Z3_mk_int(to->context, at, to->integer)});
      gs_z3_assert(to->query, Z3_mk_eq(to->context, entry, number(to, value, sort_of(to, atom->is))));
    }
  return Z3_mk_app(to->context, tensor, 1, (Z3_ast[]){encode_index(to, atom->index)});
}

static Z3_ast encode_rounding(const encoder *to, const gs_atom *atom) {
  Z3_context context = to->context;
  Z3_ast a = encode_poly(to, atom->args[0], to->real);
  if (atom->mode == GS_DOWNWARD)
    return as(to, a, to->integer);
  if (atom->mode == GS_TOWARD_ZERO)
    return Z3_mk_ite(context, is_natural(to, a), as(to, a, to->integer), minus(to, as(to, minus(to, a), to->integer)));
  Z3_ast raised = plus(to, a, Z3_mk_real(context, 1, 2)), up = as(to, raised, to->integer);
  Z3_ast odd_tie[] = {Z3_mk_eq(context, as(to, up, to->real), raised),
                      is_positive(to, Z3_mk_mod(context, up, number(to, 2, to->integer)))};
  return Z3_mk_ite(context, Z3_mk_and(context, 2, odd_tie), plus(to, up, number(to, -1, to->integer)), up);
}

static Z3_ast encode_integer(const encoder *to, const gs_atom *atom) {
  Z3_context context = to->context;
  Z3_ast a = encode_poly(to, atom->args[0], to->integer);
  gs_range range = gs_dtype_range(atom->dtype);
  if (atom->kind == GS_ATOM_WRAP) {
    Z3_ast low = number(to, range.low, to->integer), size = number(to, range.high - range.low + 1, to->integer);
    return plus(to, Z3_mk_mod(context, plus(to, a, minus(to, low)), size), low);
  }
  Z3_ast b = encode_poly(to, atom->args[1], to->integer);
  if (atom->kind == GS_ATOM_QUOTIENT) {

    return Z3_mk_ite(context, is_natural(to, a), Z3_mk_div(context, a, b),
                     minus(to, Z3_mk_div(context, minus(to, a), b)));
  }
  Z3_ast (*const operations[])(Z3_context, Z3_ast, Z3_ast) = {Z3_mk_bvand, Z3_mk_bvor, Z3_mk_bvxor, Z3_mk_bvshl,
                                                              range.low < 0 ? Z3_mk_bvashr : Z3_mk_bvlshr};
  unsigned bits = gs_dtype_about(atom->dtype)->bits;
  return Z3_mk_bv2int(context,
                      operations[atom->mode](context, Z3_mk_int2bv(context, bits, a), Z3_mk_int2bv(context, bits, b)),
                      range.low < 0);
}

static Z3_ast encode_maximum(const encoder *to, const gs_atom *atom) {
  Z3_ast most = encode_poly(to, atom->args[0], sort_of(to, atom->is));
  if (atom->kind == GS_ATOM_ABS)
    return Z3_mk_ite(to->context, is_natural(to, most), most, minus(to, most));
  for (size_t i = 1; i < atom->count; i++) {
    Z3_ast next = encode_poly(to, atom->args[i], sort_of(to, atom->is));
    most = Z3_mk_ite(to->context, Z3_mk_ge(to->context, most, next), most, next);
  }
  return most;
}

static Z3_ast within_range(const encoder *to, const gs_atom *atom, Z3_ast value) {
  gs_range range = atom->is.range;
  if (fabsl(range.low) < 0x1p200L && (range.low == 0 || fabsl(range.low) > 0x1p-200L))
    gs_z3_assert(to->query, Z3_mk_ge(to->context, as(to, value, to->real), number(to, range.low, to->real)));
  else if (range.low > 0)
    gs_z3_assert(to->query, is_natural(to, value));
  if (fabsl(range.high) < 0x1p200L && (range.high == 0 || fabsl(range.high) > 0x1p-200L))
    gs_z3_assert(to->query, Z3_mk_le(to->context, as(to, value, to->real), number(to, range.high, to->real)));
  if (atom->is.positive)
    gs_z3_assert(to->query, is_positive(to, value));
  if (atom->kind == GS_ATOM_LOAD && ((const gs_leaf *)atom->about)->nonzero)
    gs_z3_assert(to->query, Z3_mk_not(to->context, is_zero(to, value)));
  return value;
}

static Z3_ast encode_atom(encoder *to, const gs_atom *atom) {
  switch (atom->kind) {
  case GS_ATOM_LOAD:
    return within_range(to, atom, encode_load(to, atom));
  case GS_ATOM_INDEX:
    return atom->index.node->kind >= GS_TERM_ZERO ? one_if(to, encode_index(to, atom->index))
                                                  : encode_index(to, atom->index);
  case GS_ATOM_GROUP:
    return encode_poly(to, atom->args[0], sort_of(to, atom->is));
  case GS_ATOM_CALL:
  case GS_ATOM_SQRT:
  case GS_ATOM_EXP:
  case GS_ATOM_LOG:
  case GS_ATOM_NARROW:
    return within_range(to, atom, encode_call(to, atom));
  case GS_ATOM_ABS:
  case GS_ATOM_MAX:
    return encode_maximum(to, atom);
  case GS_ATOM_POSITIVE:
  case GS_ATOM_ZERO:
    return one_if(to, (atom->kind == GS_ATOM_ZERO ? is_zero : is_positive)(to, encode_poly(to, atom->args[0], NULL)));
  case GS_ATOM_ROUND:
    return encode_rounding(to, atom);
  case GS_ATOM_WRAP:
  case GS_ATOM_QUOTIENT:
  case GS_ATOM_BITS:
    return encode_integer(to, atom);
  default:
    return within_range(to, atom, Z3_mk_fresh_const(to->context, "a", sort_of(to, atom->is)));
  }
}

// The path's constraints and the extents, as the solver of shapes encodes them, and with them every index in the atoms.
static bool encode_indices(encoder *to) {
  gs_poly_query *query = to->query;
  gs_terms *terms = query->store->terms;
  gs_literals wanted = {0};
  GS_EACH (atom, query->atoms)
    if ((*atom)->kind <= GS_ATOM_INDEX && (*atom)->index.node)
      GS_PUSH(query->arena, &wanted, (gs_literal){(*atom)->index});
  query->variables = GS_ARRAY(query->arena, Z3_ast, terms->vars.count);
  if (!wanted.count)
    return true;
  gs_literals literals = gs_question_literals(query->arena, query->store->path, NULL);
  GS_EACH (known, query->store->variables)
    if (known->element && known->extent.node)
      GS_PUSH(query->arena, &wanted, (gs_literal){known->extent});
    else if (known->variable.node && !known->level && !known->element)
      gs_add_conjuncts(query->arena, &literals, (gs_literal){gs_lt(terms, known->variable, known->extent), true});
  size_t facts = literals.count;
  GS_EACH (literal, wanted)
    GS_PUSH(query->arena, &literals, *literal);
  gs_problem problem =
      gs_compile_problem(query->arena, terms, &literals, GS_ARRAY(query->arena, uint32_t, terms->node_count));
  problem.demands.count = facts;
  gs_z3_encoding indices = {query->arena, &problem, to->context};
  if (!gs_z3_encode(&indices))
    return false;
  GS_EACH (fact, indices.assertions)
    gs_z3_assert(query, *fact);
  to->indices = GS_ARRAY(query->arena, Z3_ast, terms->node_count);
  for (size_t i = facts; i < literals.count; i++)
    to->indices[literals.items[i].term.node->id] = indices.cells[problem.demands.items[i].cell];
  GS_EACH (cell, problem.vars)
    query->variables[problem.cells.items[*cell].var->index] = indices.cells[*cell];
  return true;
}

static void collect_constants(encoder *to) {
  GS_EACH (atom, to->query->atoms)
    for (size_t i = 0; (*atom)->kind == GS_ATOM_MAX && i < (*atom)->count; i++) {
      gs_poly arg = (*atom)->args[i];
      if (arg->count && gs_is_number(arg) && gs_leading(arg).ratio->is_exact &&
          to->constants.count < MOST_ORDERED / 2) {
        GS_PUSH(to->query->arena, &to->constants, gs_leading(arg).ratio->value);
        GS_PUSH(to->query->arena, &to->constants, -gs_leading(arg).ratio->value);
      }
    }
}

bool gs_encode_arithmetic(gs_poly_query *query) {
  Z3_context context = query->session.context;
  encoder to = {query, context, Z3_mk_int_sort(context), Z3_mk_real_sort(context)};
  to.inverse = Z3_mk_fresh_func_decl(context, "inverse", 1, &to.real, to.real);
  if (!encode_indices(&to))
    return false;
  collect_constants(&to);
  GS_EACH (atom, query->atoms)
    if (!(query->values[(*atom)->id] = encode_atom(&to, *atom)))
      return false;
  GS_EACH (known, query->store->variables) {
    Z3_ast variable = known->element && !known->level ? query->variables[known->variable.node->var->index] : NULL;
    if (!variable)
      continue;
    Z3_ast value = encode_poly(&to, known->element, to.integer);
    Z3_ast inside[] = {is_natural(&to, value), Z3_mk_lt(context, value, encode_index(&to, known->extent))};
    assert_if(&to, Z3_mk_and(context, 2, inside), Z3_mk_eq(context, variable, value));
  }
  GS_EACH (zero, query->zeros)
    gs_z3_assert(query, is_zero(&to, encode_poly(&to, *zero, NULL)));
  query->left = encode_poly(&to, query->a, to.real);
  query->right = encode_poly(&to, query->b, to.real);
  query->apart = Z3_mk_not(context, Z3_mk_eq(context, query->left, query->right));
  return query->apart;
}
