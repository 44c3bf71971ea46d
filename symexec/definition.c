#include "symexec/definition.h"

#include "symexec/eval.h"

bool gs_call_definition(gs_path *path, const gs_rulebook *rules, const gs_def *definition, const gs_val *arguments,
                        gs_val *result) {
  gs_exec exec = {.path = path, .rules = rules};
  gs_eval eval = gs_eval_for(&exec, NULL);
  eval.span = definition->span;
  for (size_t i = 0; i < definition->parameters.count; i++)
    gs_bind(&eval, definition->parameters.items[i], arguments[i]);
  GS_EACH (clause, definition->clauses)
    if (!gs_eval_clause(&eval, clause))
      return false;
  eval.clause = NULL;
  *result = gs_eval_expr(&eval, definition->result);
  return !eval.stopped;
}
