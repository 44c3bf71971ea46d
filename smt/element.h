// Terms for the elements of tensors. They are put in normal form as they are built.
//
// An element is a real number, written as a sum of monomials with exact rational coefficients. What is no sum or
// product is an atom: an element of an input, `1/s`, `sqrt(s)`, `exp(s)`, a maximum, a sum over an index. Integers are
// the same numbers, with an atom for wrap-around where their bounds do not rule it out. A condition is 0 or 1. Indices
// are gs_terms. Equalities hold wherever both sides are defined: `x * (1/x)` is 1.
//
// A coefficient that comes from arithmetic on constants carries the error that folding them could make. Two terms are
// the same if their coefficients agree within that, and the store then says so in `rounded`.
#pragma once

#include "base/map.h"
#include "smt/solver.h"

typedef const struct gs_polynomial *gs_poly;
typedef struct gs_polys gs_polys;
typedef GS_VEC(gs_poly) gs_poly_list;

typedef struct gs_range {
  long double low, high; // both included
} gs_range;

// A tensor whose elements are read. It is known by its address.
typedef struct gs_leaf {
  gs_dtype dtype;
  gs_range range;
  bool nonzero;
  bool special; // it is a constant with an infinity or a NaN
  // Of a constant, else NULL. False if the element is out of range, or is not a finite number.
  bool (*read)(const struct gs_leaf *leaf, int64_t at, long double *value, double *error);
  const void *owner;
} gs_leaf;

// A function of reals that has no algebra of its own here. It is known by its address.
typedef struct gs_real_function {
  double (*compute)(double); // NULL if it has several arguments, or must not be folded
  int parity;                // -1: odd; 1: even
  bool rising;               // over all reals
  gs_range range;
} gs_real_function;

typedef struct gs_poly_status {
  uint64_t steps; // left of the budget
  bool spent;     // the terms that were built since mean nothing, and are equal to nothing
  bool rounded;   // constants that differ by rounding were taken as equal
} gs_poly_status;

// Freed with the arena. Index terms and their variables go to the path.
gs_polys *gs_polys_new(gs_arena *arena, gs_path *path, uint64_t steps);
gs_poly_status *gs_polys_status(gs_polys *store);
bool gs_polys_charge(gs_polys *store, uint64_t steps); // false once the budget is spent
// Later arithmetic on constants may be folded in this dtype.
void gs_polys_round_in(gs_polys *store, gs_dtype dtype);
gs_range gs_dtype_range(gs_dtype dtype); // a float's has no ends
// Whether every value of `narrow` is one of the float dtype `wide`.
bool gs_dtype_fits(gs_dtype narrow, gs_dtype wide);

// Indices (element_index.c). Each variable runs from 0 to one less than its extent.
gs_term gs_free_index(gs_polys *store, gs_term extent);
// The variable for a reduction whose body otherwise uses the bound variables in `levels`. Equal reductions get the
// same.
gs_term gs_bound_index(gs_polys *store, uint64_t levels, gs_term extent);
uint64_t gs_index_levels(gs_polys *store, gs_term index);
uint64_t gs_poly_levels(gs_poly a);
// As gs_div and gs_mod, but they know the variables' extents, and so undo the flattening of an index.
gs_term gs_index_div(gs_polys *store, gs_term a, gs_term b);
gs_term gs_index_mod(gs_polys *store, gs_term a, gs_term b);
gs_term gs_index_le(gs_polys *store, gs_term a, gs_term b);
gs_poly gs_poly_of_index(gs_polys *store, gs_term index);       // a condition too
bool gs_index_form(gs_polys *store, gs_poly a, gs_term *index); // false unless it is made of indices alone
// An index that is the integer where that is from 0 to below `extent`. Elsewhere it means nothing.
gs_term gs_poly_as_index(gs_polys *store, gs_poly integer, gs_term extent);

// Sums and products (element.c).
gs_poly gs_poly_int(gs_polys *store, int64_t value);
// May be infinite or NaN. `error` is how far from it a folded constant may be.
gs_poly gs_poly_real(gs_polys *store, long double value, double error);
gs_poly gs_poly_undefined(gs_polys *store);
gs_poly gs_poly_load(gs_polys *store, const gs_leaf *leaf, gs_term at);
bool gs_poly_constant(gs_poly a, long double *value); // infinities too
bool gs_poly_is_zero(gs_poly a);
gs_range gs_poly_range(gs_poly a);
bool gs_poly_is_special(gs_poly a);                            // it may be infinite or NaN
uint32_t gs_poly_id(gs_polys *store, gs_poly a);               // the same for terms that are the same; small
gs_poly gs_within(gs_polys *store, gs_poly a, gs_range range); // which the caller knows to hold it
gs_poly gs_poly_add_all(gs_polys *store, const gs_poly *parts, size_t count);
gs_poly gs_poly_add(gs_polys *store, gs_poly a, gs_poly b);
gs_poly gs_poly_sub(gs_polys *store, gs_poly a, gs_poly b);
gs_poly gs_poly_neg(gs_polys *store, gs_poly a);
gs_poly gs_poly_mul(gs_polys *store, gs_poly a, gs_poly b);
gs_poly gs_poly_select(gs_polys *store, gs_poly condition, gs_poly then, gs_poly otherwise);

// Functions of reals (element_real.c).
gs_poly gs_poly_inverse(gs_polys *store, gs_poly a);
gs_poly gs_poly_pow(gs_polys *store, gs_poly a, gs_poly b);
gs_poly gs_poly_sqrt(gs_polys *store, gs_poly a);
gs_poly gs_poly_exp(gs_polys *store, gs_poly a);
gs_poly gs_poly_log(gs_polys *store, gs_poly a);
gs_poly gs_poly_tanh(gs_polys *store, gs_poly a);
gs_poly gs_poly_pow_fails(gs_polys *store, gs_poly a, gs_poly b); // whether the power is no real number
gs_poly gs_poly_call(gs_polys *store, const gs_real_function *function, gs_poly a);

// Order, and reductions over a variable of gs_bound_index (element_order.c).
gs_poly gs_poly_abs(gs_polys *store, gs_poly a);
gs_poly gs_poly_max(gs_polys *store, const gs_poly *parts, size_t count);
// For a maximum: `a` where the condition holds, and elsewhere a number that is below all others.
gs_poly gs_poly_masked(gs_polys *store, gs_poly condition, gs_poly a);
gs_poly gs_poly_less(gs_polys *store, gs_poly a, gs_poly b);
gs_poly gs_poly_at_most(gs_polys *store, gs_poly a, gs_poly b);
gs_poly gs_poly_equals(gs_polys *store, gs_poly a, gs_poly b);
gs_poly gs_poly_is_nan(gs_polys *store, gs_poly a);
gs_poly gs_poly_sum_over(gs_polys *store, gs_term variable, gs_poly body);
gs_poly gs_poly_max_over(gs_polys *store, gs_term variable, gs_poly body);
gs_poly gs_poly_product_over(gs_polys *store, gs_term variable, gs_poly body);

// Roundings and integers (element_integer.c).
typedef enum gs_rounding_mode { GS_DOWNWARD, GS_TO_EVEN, GS_TOWARD_ZERO } gs_rounding_mode;
typedef enum gs_bit_op { GS_BITS_AND, GS_BITS_OR, GS_BITS_XOR, GS_BITS_LEFT, GS_BITS_RIGHT } gs_bit_op;
gs_poly gs_poly_round(gs_polys *store, gs_rounding_mode mode, gs_poly a);
gs_poly gs_poly_narrow(gs_polys *store, gs_dtype dtype, gs_poly a); // the nearest float
bool gs_poly_is_narrowed(gs_poly a, gs_dtype dtype);                // it is such a result, or minus one
gs_poly gs_poly_wrap(gs_polys *store, gs_dtype dtype, gs_poly a);
// An integer that wraps to the same value as `a` does, with less wrapping inside.
gs_poly gs_poly_unwrap(gs_polys *store, gs_dtype dtype, gs_poly a);
gs_poly gs_poly_quotient(gs_polys *store, gs_poly a, gs_poly b); // truncates
gs_poly gs_poly_remainder(gs_polys *store, gs_poly a, gs_poly b);
gs_poly gs_poly_bits(gs_polys *store, gs_bit_op op, gs_dtype dtype, gs_poly a, gs_poly b);

// Whether the normal forms show two values of the dtype equal, for every index (element_equal.c).
bool gs_polys_same(gs_polys *store, gs_dtype dtype, gs_poly a, gs_poly b);

// After that failed: appends terms that are 0 at an index where two tables of constants differed, if it met one.
void gs_polys_aim(gs_polys *store, gs_poly_list *zeros);

// Z3 (element_z3.c).
typedef struct gs_leaf_value {
  const gs_leaf *leaf;
  int64_t at;
  long double value;
} gs_leaf_value;

// Only a candidate: Z3 knows little of `exp`, of sums over an index, and of constants that are read at a variable.
typedef struct gs_poly_model {
  GS_VEC(gs_leaf_value) values;
  int64_t *witness; // a value for each variable of the path
} gs_poly_model;

// Starts nothing until the first question. It is freed with its arena. Answers depend on the earlier questions.
typedef struct gs_poly_solver gs_poly_solver;
// The budget is in Z3's units, for all questions. `memory` keeps the answers to those that no shape enters.
gs_poly_solver *gs_poly_solver_new(gs_arena *arena, uint64_t budget, gs_map *memory);
uint64_t gs_poly_solver_work(const gs_poly_solver *solver);
bool gs_poly_solver_spent(const gs_poly_solver *solver);
// Whether the two can differ where the path's assumed constraints hold and each of `zeros` is 0. On GS_SAT, fills
// `model` (may be NULL) in the store's arena, with small values that part them by `margin` * (1 + |a|) if there are
// such.
gs_answer gs_polys_differ(gs_poly_solver *solver, gs_polys *store, gs_poly a, gs_poly b, gs_poly_list zeros,
                          double margin, gs_poly_model *model);
