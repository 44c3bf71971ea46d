// The two encodings of elements for Z3: in arithmetic, and in bit-vectors.
#pragma once

#include "smt/element_store.h"
#include "smt/z3_session.h"

typedef GS_VEC(const gs_atom *) gs_atoms;

typedef struct gs_poly_query {
  gs_arena *arena;
  gs_polys *store;
  gs_z3_session session;
  gs_poly a, b;
  gs_poly_list zeros;
  gs_atoms atoms; // those that the two depend on, outside reductions; arguments come first
  // Set by an encoding.
  Z3_ast *values;     // by atom id
  Z3_ast *variables;  // by the index of a variable of the path; NULL for one that does not occur
  Z3_ast apart;       // that the two differ
  Z3_ast left, right; // the two as reals, or NULL
} gs_poly_query;

// Each asserts what is known of the atoms. False when Z3 refuses it, or the encoding does not suit.
bool gs_encode_arithmetic(gs_poly_query *query);
bool gs_encode_bit_vectors(gs_poly_query *query);

Z3_ast gs_z3_ratio(const gs_poly_query *query, const gs_ratio *ratio, Z3_sort sort);
Z3_ast gs_z3_number(const gs_poly_query *query, long double value, Z3_sort sort);
static inline void gs_z3_assert(const gs_poly_query *query, Z3_ast fact) {
  Z3_solver_assert(query->session.context, query->session.solver, fact);
}
// A text that says all of a question that no shape enters: its atoms are independent of each other but for their
// arguments. NULL for any other, and for a long one.
const char *gs_query_key(const gs_poly_query *query, uint64_t budget);
