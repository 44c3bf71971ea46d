// What the files that build elements share.
#pragma once

#include <float.h>
#include <gmp.h>
#include <math.h>

#include "smt/element.h"

_Static_assert(LDBL_MANT_DIG >= 64, "a range must hold every 64-bit integer exactly");

// Two folds of the same constants may be this many times their estimated errors apart.
#define GS_FOLDING_MARGIN 2
#define GS_ANY_REAL ((gs_range){-INFINITY, INFINITY})

// A fraction in lowest terms.
typedef struct gs_ratio {
  long double value; // the nearest, or nearly
  bool is_exact, is_integer;
  unsigned bits;                        // that a float needs to hold it; many if none can
  int numerator_size, denominator_size; // in limbs; the first has the sign
  mp_limb_t limbs[];
} gs_ratio;

typedef struct gs_coefficient {
  const gs_ratio *ratio;
  double error; // that folding could make
} gs_coefficient;

typedef enum gs_atom_kind {
  GS_ATOM_LOAD,     // of the gs_leaf `about`, at `index`
  GS_ATOM_INDEX,    // `index`, which may be a condition
  GS_ATOM_INFINITY, //
  GS_ATOM_CALL,     // of the gs_real_function `about`
  GS_ATOM_GROUP,    // its argument: a divisor, or a factor that is too large to multiply out
  GS_ATOM_SQRT,     //
  GS_ATOM_EXP,      //
  GS_ATOM_LOG,      //
  GS_ATOM_ABS,      //
  GS_ATOM_MAX,      //
  GS_ATOM_POSITIVE, // whether its argument is
  GS_ATOM_ZERO,     // likewise
  GS_ATOM_ROUND,    // `mode` is a gs_rounding_mode
  GS_ATOM_NARROW,   // to `dtype`
  GS_ATOM_WRAP,     // to `dtype`
  GS_ATOM_QUOTIENT, //
  GS_ATOM_BITS,     // `mode` is a gs_bit_op
  GS_ATOM_SUM,      // over the variable `index`, of one monomial
  GS_ATOM_MAX_OVER, // the variable `index`
  GS_ATOM_PRODUCT,  // over the variable `index`
} gs_atom_kind;

// What holds of a term.
typedef struct gs_traits {
  gs_range range;
  uint64_t levels; // a bit for each bound variable that is free in it
  bool integral;   // by its form: integer coefficients, and integral atoms to positive powers
  bool positive;   // even where its range starts at 0
  bool special;    // an infinity or a NaN is spelled out in it
  bool varying;    // its value takes more than the constants to compute
  bool tabular;    // some factor is a constant that depends on an index
} gs_traits;

// Equal atoms, and equal monomials, have one address.
typedef struct gs_atom {
  gs_atom_kind kind;
  gs_dtype dtype; // that holds its value, if known
  int mode;
  const void *about;
  gs_term index;
  size_t count;
  const gs_poly *args;
  gs_traits is;
  uint32_t id;
  uint64_t outline; // a hash that leaves out the constants
} gs_atom;

typedef struct gs_factor {
  const gs_atom *atom;
  int power;
} gs_factor;

typedef struct gs_monomial {
  size_t count;
  const gs_factor *factors; // in order of id
  gs_traits is;
  bool reducible; // it has the square of a root or of a magnitude
  uint32_t id;    // 0 for the empty one
  uint64_t outline;
} gs_monomial;

typedef struct gs_summand {
  const gs_monomial *monomial;
  gs_coefficient coefficient;
} gs_summand;

typedef GS_VEC(gs_summand) gs_summands;
typedef GS_VEC(gs_factor) gs_factors;

// Only the arguments of atoms are shared, and have an id.
struct gs_polynomial {
  size_t count;
  const gs_summand *summands; // in order of id; no coefficient is 0
  gs_traits is;
  uint32_t id;
};

typedef struct gs_link {
  struct gs_link *next;
  uint64_t hash;
  const void *item;
} gs_link;

typedef struct gs_chains {
  gs_link **buckets;
  size_t size, count;
} gs_chains;

typedef struct gs_index_variable {
  gs_term variable, extent;
  uint64_t level;  // its bit, if it is bound
  gs_poly element; // what it stands for, if it comes from data
} gs_index_variable;

typedef struct gs_index_value {
  gs_term variable;
  int64_t value;
} gs_index_value;

struct gs_polys {
  gs_arena *arena;
  gs_path *path;
  gs_terms *terms;
  gs_poly_status status;
  gs_dtype precision;
  mpq_t scratch, other;
  gs_chains atoms, monomials, arguments, index_levels;
  size_t first_variable; // of those in the path that are this store's
  GS_VEC(gs_index_variable) variables;
  const gs_monomial *unit;
  gs_coefficient one, minus_one;
  gs_poly zero;
  size_t lost_roots; // squares of roots that were dropped, and with them the sign of what was under the root
  GS_VEC(gs_index_value) mismatch; // where tables of constants last differed
};

// Fractions and ranges (element_number.c).
void gs_start_numbers(gs_polys *store);
mpq_srcptr gs_ratio_view(const gs_ratio *ratio, mpq_ptr view);
gs_coefficient gs_keep_scratch(gs_polys *store); // the number in `store->scratch`
gs_coefficient gs_coefficient_of(gs_polys *store, long double value, double error);
bool gs_same_ratio(const gs_ratio *a, const gs_ratio *b);
static inline int gs_sign(gs_coefficient a) { return (a.ratio->numerator_size > 0) - (a.ratio->numerator_size < 0); }
static inline bool gs_is_exactly(gs_coefficient a, int value) {
  return a.ratio->is_exact && a.ratio->value == value && a.error == 0;
}
// Of one operation in the dtype, whose result has that size. 0 unless it is a float.
double gs_rounding_error(gs_dtype dtype, long double size);
gs_coefficient gs_coefficient_add(gs_polys *store, gs_coefficient a, gs_coefficient b);
gs_coefficient gs_coefficient_mul(gs_polys *store, gs_coefficient a, gs_coefficient b);
gs_coefficient gs_coefficient_inverse(gs_polys *store, gs_coefficient a);
gs_range gs_ratio_range(const gs_ratio *ratio);
gs_range gs_range_add(gs_range a, gs_range b);
gs_range gs_range_mul(gs_range a, gs_range b);
gs_range gs_range_power(gs_range a, int power);
gs_range gs_range_widen(gs_range a, long double share);

// Sharing (element_store.c).
gs_link *gs_chain_of(const gs_chains *table, uint64_t hash); // of a chain that may hold other hashes too
void gs_chain_add(gs_arena *arena, gs_chains *table, uint64_t hash, const void *item);
const gs_monomial *gs_monomial_of(gs_polys *store, const gs_factor *factors, size_t count);
// Sorts and merges the summands, and keeps the array.
gs_poly gs_polynomial_of(gs_polys *store, gs_summand *summands, size_t count);
gs_poly gs_monomial_poly(gs_polys *store, const gs_monomial *monomial, gs_coefficient coefficient);
gs_poly gs_shared(gs_polys *store, gs_poly a); // the first term that was the same
// The key's `is` gives the range, and says whether the atom is integral or special by itself.
const gs_atom *gs_atom_of(gs_polys *store, gs_atom key);
gs_poly gs_atom_power(gs_polys *store, const gs_atom *atom, int power);
gs_poly gs_atom_poly(gs_polys *store, gs_atom key);
const gs_atom *gs_lone_atom(gs_poly a); // NULL unless `a` is just that

static inline bool gs_is_condition(gs_traits is) { return is.integral && is.range.low >= 0 && is.range.high <= 1; }
static inline bool gs_is_number(gs_poly a) { return !a->count || (a->count == 1 && !a->summands[0].monomial->count); }

// Algebra (element.c).
gs_poly gs_scaled(gs_polys *store, gs_poly a, gs_coefficient factor);
gs_poly gs_raised(gs_polys *store, gs_poly a, int power);
gs_poly gs_times_monomial(gs_polys *store, gs_poly a, const gs_monomial *monomial);
// The coefficient that normal forms make 1, or positive. `a` is not 0.
static inline gs_coefficient gs_leading(gs_poly a) { return a->summands[a->count - 1].coefficient; }
gs_poly gs_monic(gs_polys *store, gs_poly a); // over its leading coefficient
// The term with each factor for which `replace` gives a term replaced by that.
typedef gs_poly gs_replacer(gs_polys *store, gs_factor factor, const void *context);
gs_poly gs_replace_factors(gs_polys *store, gs_poly a, gs_replacer *replace, const void *context);
// A function about which nothing is known.
gs_poly gs_opaque(gs_polys *store, const gs_real_function *function, const gs_poly *args, size_t count, gs_traits is);

// Factors (element_real.c).
// Each atom to the least power that it has in any summand. Conditions stay in, since they cannot be divided by.
gs_factors gs_common_factors(gs_polys *store, gs_poly a);
const gs_monomial *gs_reciprocal_of(gs_polys *store, gs_factors factors);

// Indices (element_index.c).
const gs_index_variable *gs_index_variable_of(const gs_polys *store, const gs_var *var); // NULL for a dimension
gs_term gs_plain_index(gs_polys *store, gs_term index);                                  // without remainders

bool gs_index_has_data(gs_polys *store, gs_term index); // that varies with a bound variable

// Whether two terms are the same summand by summand, or once the constants in them are read (element_equal.c).
bool gs_alike(gs_polys *store, gs_poly a, gs_poly b);
// Whether a difference is 0 once nested reductions are taken in any order (element_sums.c).
bool gs_same_in_any_order(gs_polys *store, gs_poly difference);
