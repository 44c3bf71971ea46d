// Integer and boolean terms that simplify as they are built.
//
// A constant is a term without a node, so evaluating a rule on concrete shapes allocates no terms and needs no solver.
// Other terms are shared: equal structure means an equal pointer. Sums are polynomials in a normal form, and each
// node carries an interval that holds its value. Booleans are 0 and 1; dtypes and strings are their numbers.
#pragma once

#include "base/text.h"
#include "ir/dtype.h"

// The bound on a dimension or an integer attribute that is a variable.
#define GS_MAX_DIM INT64_C(2147483647)

typedef struct gs_term_node gs_term_node;

typedef struct gs_term {
  const gs_term_node *node; // NULL for a constant
  int64_t value;            // the constant
} gs_term;

typedef enum gs_term_kind {
  GS_TERM_VAR,
  GS_TERM_SUM,     // constant + the sum of coefficients[i] * args[i]; no argument is a constant or a sum
  GS_TERM_PRODUCT, // of two or more arguments, none a constant or a product
  GS_TERM_DIV,     // rounds down, as in Python; 0 when the divisor is 0
  GS_TERM_MOD,     // has the sign of the divisor, as in Python; 0 when the divisor is 0
  GS_TERM_MIN,
  GS_TERM_MAX,
  GS_TERM_IF, // args[0] ? args[1] : args[2], an integer
  // Booleans from here on. They are arguments only of booleans and of a GS_TERM_IF's condition.
  GS_TERM_ZERO,    // args[0] == 0
  GS_TERM_AT_MOST, // args[0] <= 0
  GS_TERM_MEMBER,  // args[0] is a dtype in the set `constant`
  GS_TERM_NOT,
  GS_TERM_AND,
  GS_TERM_OR, // two arguments
} gs_term_kind;

// Both ends included. INT64_MIN and INT64_MAX mean no bound.
typedef struct gs_interval {
  int64_t low, high;
} gs_interval;

typedef enum gs_var_kind {
  GS_VAR_DIM,
  GS_VAR_INT, // an attribute, or an element of a constant
  GS_VAR_DTYPE,
  GS_VAR_STRING, // its value indexes gs_terms.strings; a witness must keep it below their count
  GS_VAR_DATA,   // depends on run-time data, or on something that could not be inferred
} gs_var_kind;

typedef struct gs_var {
  const char *name; // the user's: "N", "S[1]"
  gs_var_kind kind;
  uint32_t index;       // in gs_terms.vars, and in a witness
  gs_interval declared; // part of every query
  gs_interval current;  // narrowed by what has been assumed
  bool has_usual;
  int64_t usual; // the default that the pattern gives it
  gs_term term;
} gs_var;

struct gs_term_node {
  gs_term_kind kind;
  uint32_t id; // counts from 0; arguments have smaller ids
  size_t count;
  const gs_term *args;
  const int64_t *coefficients;
  int64_t constant;
  gs_var *var;
  gs_interval bounds;
  bool has_data;     // a GS_VAR_DATA occurs in it
  bool is_broadcast; // `x == 1 ? y : x`, where the path assumes that x and y broadcast
  uint32_t weight;   // its size as a tree, which stops growing at a million
  uint32_t height;
  uint64_t hash;
};

// Owns terms. Start with `gs_terms terms = {.arena = arena}`.
typedef struct gs_terms {
  gs_arena *arena;
  GS_VEC(gs_var *) vars;
  gs_strings strings;
  gs_term_node **table;
  size_t table_size;
  uint32_t node_count;
  bool overflowed; // some arithmetic left 64 bits, or a term grew too deep to walk: terms built since then mean nothing
} gs_terms;

static inline gs_term gs_const(int64_t value) { return (gs_term){NULL, value}; }
static inline bool gs_is_const(gs_term term) { return !term.node; }
static inline bool gs_is(gs_term term, int64_t value) { return !term.node && term.value == value; }
static inline bool gs_same_term(gs_term a, gs_term b) { return a.node == b.node && (a.node || a.value == b.value); }
static inline bool gs_has_data(gs_term term) { return term.node && term.node->has_data; }
#define GS_TRUE gs_const(1)
#define GS_FALSE gs_const(0)

// The values of GS_TERM_DIV and GS_TERM_MOD.
static inline int64_t gs_floor_mod(int64_t a, int64_t b) {
  int64_t rest = b == 0 || b == -1 ? 0 : a % b;
  return rest && (rest < 0) != (b < 0) ? rest + b : rest;
}

static inline int64_t gs_floor_div(int64_t a, int64_t b) {
  if (b == 0 || b == -1)
    return b ? (int64_t) - (uint64_t)a : 0;
  return a / b - (a % b && (a < 0) != (b < 0));
}

gs_term gs_new_var(gs_terms *terms, gs_var_kind kind, const char *name, int64_t low, int64_t high);
int64_t gs_string_number(gs_terms *terms, const char *string);

static inline gs_interval gs_bounds(gs_term term) {
  if (!term.node)
    return (gs_interval){term.value, term.value};
  return term.node->var ? term.node->var->current : term.node->bounds;
}

gs_term gs_add(gs_terms *terms, gs_term a, gs_term b);
gs_term gs_sub(gs_terms *terms, gs_term a, gs_term b);
gs_term gs_mul(gs_terms *terms, gs_term a, gs_term b);
gs_term gs_div(gs_terms *terms, gs_term a, gs_term b);
gs_term gs_mod(gs_terms *terms, gs_term a, gs_term b);
gs_term gs_min(gs_terms *terms, gs_term a, gs_term b);
gs_term gs_max(gs_terms *terms, gs_term a, gs_term b);
gs_term gs_product(gs_terms *terms, const gs_term *factors, size_t count);
gs_term gs_if(gs_terms *terms, gs_term condition, gs_term then, gs_term otherwise); // of integers

gs_term gs_eq(gs_terms *terms, gs_term a, gs_term b); // of integers
gs_term gs_le(gs_terms *terms, gs_term a, gs_term b);
gs_term gs_lt(gs_terms *terms, gs_term a, gs_term b);
gs_term gs_member(gs_terms *terms, gs_term dtype, gs_dtype_set set);
gs_term gs_not(gs_terms *terms, gs_term a);
gs_term gs_and(gs_terms *terms, gs_term a, gs_term b);
gs_term gs_or(gs_terms *terms, gs_term a, gs_term b);
gs_term gs_implies(gs_terms *terms, gs_term a, gs_term b);

// Builds the term again with `replacements[var->index]` for each variable; with NULL, only for the variables whose
// current interval is a single value.
gs_term gs_substitute(gs_terms *terms, gs_term term, const gs_term *replacements);
// The term's value when variable i is witness[i]. False when arithmetic overflows.
bool gs_evaluate(gs_term term, const int64_t *witness, int64_t *value);
// An interval that holds the term when variable i is within ranges[i]; exact when those are single values, unless
// arithmetic overflows. A boolean gives [0, 0], [1, 1] or [0, 1].
gs_interval gs_estimate(gs_term term, const gs_interval *ranges);
// Sets seen[var->index] for each variable in the term.
void gs_mark_vars(gs_term term, bool *seen);

// In the syntax of the language: `2*N+1`, `K == J`, `T in [float, double]`.
void gs_print_term(gs_text *out, const gs_terms *terms, gs_term term);
const char *gs_term_text(const gs_terms *terms, gs_term term);
