#include "verify/pattern/condition.h"

#include "frontend/frontend.h"

const gs_expr *gs_written_expr(gs_arena *arena, const char *text) {
  gs_source *source = GS_NEW(arena, gs_source);
  source->path = "<written>";
  source->text = gs_format(arena, "def written = %s", text);
  source->size = strlen(source->text);
  gs_unit unit = {0};
  bool parsed = gs_parse(arena, source, &unit, &(gs_diags){.arena = arena});
  return parsed ? unit.defs.items[0]->result : gs_expr_named(arena, GS_EXPR_NAME, "false");
}

gs_pattern *gs_with_when(gs_arena *arena, const gs_pattern *pattern, const char *condition) {
  gs_pattern *copy = gs_copy_pattern(arena, pattern);
  GS_PUSH(arena, &copy->clauses, (gs_clause){GS_CLAUSE_WHEN, .expr = gs_written_expr(arena, condition)});
  return copy;
}
