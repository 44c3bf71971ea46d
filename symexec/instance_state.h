// What running a pattern keeps for gs_realise. Private to this folder.
#pragma once

#include "symexec/eval.h"
#include "symexec/instance.h"

typedef struct gs_input_state {
  bool started;
  gs_val fill, range; // absent unless the input has them; `fill` also holds elements that are solved for
} gs_input_state;

struct gs_instance_state {
  gs_exec exec; // as it was when the pattern had run
  gs_eval eval;
  gs_pattern_setup setup;
  gs_input_state *inputs;
  gs_scope *scope;
  gs_input_state *new_constants; // of `becomes`, once it has run
  gs_scope *rewritten;           // too
  const gs_pattern *pattern;
  bool assuming;  // the path's setting when the pattern started
  unsigned depth; // of names that wait for other names
};

// Gives a pattern's name its value, making it if it is a variable or an input: see gs_eval.resolve.
bool gs_resolve_pattern_name(gs_eval *eval, const char *name, gs_val *value);
// Whether the name is bound, or is an attribute variable or a `let`: see gs_eval.defines.
bool gs_pattern_defines(const gs_eval *eval, const char *name);
// Makes the input's fact, unless it exists. False when evaluation has stopped.
bool gs_need_input(gs_eval *eval, size_t position);
// Defines one of the constants of `becomes` in its scope. False when evaluation has stopped.
bool gs_make_new_constant(gs_eval *eval, size_t position, gs_scope *scope);

// The elements of inputs (instance_values.c).
bool gs_is_solved_for(const gs_value *input); // by its declaration
// The condition without the conjuncts that bound an input's elements, such as `low(x) >= 0`. NULL if nothing is left.
const gs_expr *gs_without_bounds(gs_arena *arena, const gs_pattern *pattern, const gs_expr *expr);
// The input's range, which may be absent, within the bounds that assumed clauses set.
gs_val gs_narrow_range(gs_eval *eval, const gs_value *input, gs_val declared);
// One of a few numbers: for a float variable, and for every element of a constant. The second pins the dtype.
gs_val gs_choose_float(gs_eval *eval, const char *name, double usual);
gs_val gs_choose_fill(gs_eval *eval, const char *name, gs_fact *fact);
