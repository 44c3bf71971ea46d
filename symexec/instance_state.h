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
