// One element of a wire, as a term over the elements of earlier wires. Private to this folder.
#pragma once

#include "verify/value/net.h"

// The ways in which an element may be undefined, as a graph that shares its parts. NULL: there is none.
typedef struct gs_hazard gs_hazard;

typedef struct gs_element_term {
  gs_poly value;
  gs_hazard *hazards;
} gs_element_term;

// Set the fields down to `takes_sizes`, and leave the rest zero.
typedef struct gs_expander {
  gs_arena *arena;
  gs_net *net;
  gs_polys *store;
  const bool *opened;     // by wire id: whether to follow its formula. Other wires are read as they are. May be NULL.
  size_t unrolls;         // a reduction with no more terms than this is spelled out
  bool takes_sizes;       // as exact when they are cast to floats
                          // What it met.
  size_t least_reduction; // the terms in the least of a fixed size that was not spelled out, or 0
  const char *no_formula; // why an opened wire could not be followed, or NULL
  bool met_floats;
  bool large_sizes; // a size was taken to be exact as a float
  struct gs_memo **memos;
  size_t memo_slots, memo_count;
  unsigned listings;
} gs_expander;

gs_element_term gs_expand(gs_expander *expander, gs_wire *wire, const gs_term *index);
// The element by the wire's own formula, which must exist.
gs_element_term gs_expand_formula(gs_expander *expander, gs_wire *wire, const gs_term *index);

// One way to be undefined: both conditions are 1.
typedef struct gs_failure {
  gs_poly guard, condition;
  bool fatal; // a runtime then stops, rather than go on with a NaN
} gs_failure;

typedef GS_VEC(gs_failure) gs_failures;
gs_failures gs_list_failures(gs_expander *expander, gs_hazard *hazards);

// plan.c
// A formula, and for each of its elements by id, what saves expanding it twice.
typedef struct gs_recipe {
  gs_formula formula;
  struct gs_usage {
    size_t readers;
    gs_ints variables; // those that are free in it, counted from `first_variable`
  } * usages;
  bool *reads;                      // for each input of the step
  size_t first_variable, variables; // in the path: those that compiling the step made
  uint32_t first_term;              // no earlier term has any of them
} gs_recipe;

// Of a wire that a step makes. Its `formula.root` is NULL if there is none, and `formula.reason` then says why.
const gs_recipe *gs_recipe_of(gs_net *net, const gs_wire *wire);
// Sets the wire's `leaf` and `partial`.
void gs_summarise_wire(gs_net *net, gs_wire *wire);

// scalar.c
// Sets the failure's `condition` if the operation can be undefined.
gs_poly gs_apply_scalar(gs_expander *expander, const gs_element *element, const gs_poly *args, gs_failure *failure);

typedef struct gs_reduction_term {
  gs_poly value, counts; // the second is a condition
  gs_term position;
} gs_reduction_term;

// A reduction's terms one by one, or one term that stands for all values of some bound variables.
typedef struct gs_reduction_terms {
  const gs_element *element;
  GS_VEC(gs_reduction_term) list;
  gs_term count;      // of all that there are
  gs_term *variables; // the outermost first
  size_t depth;
} gs_reduction_terms;

gs_poly gs_reduce_terms(const gs_expander *expander, const gs_reduction_terms *terms);
