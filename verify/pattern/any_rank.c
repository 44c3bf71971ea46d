// The body is executed on inputs whose rank is unknown. What a rule gives for those holds for every rank, and what it
// cannot say is unknown, so a dtype that comes out is the dtype of every instance.
#include "verify/pattern/any_rank.h"

#include "symexec/eval.h"

enum { MOST_PATHS = 200 };

// The name of the pack, if that is the type's whole shape.
static const char *lone_pack(const gs_type *type) {
  const gs_dim *dim = type->dims.count == 1 ? type->dims.items : NULL;
  return dim && dim->kind == GS_DIM_PACK && dim->expr->kind == GS_EXPR_NAME ? dim->expr->name : NULL;
}

// Whether each output's shape is left open, or is a pack of its own that nothing else mentions.
static bool claims_only_dtypes(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern) {
  gs_strings taken = {0};
  GS_EACH (input, pattern->body.inputs) {
    GS_PUSH(arena, &taken, input->name);
    gs_type_names(arena, &input->type, false, &taken);
    gs_expr_free_names(arena, input->fill, &taken);
    gs_expr_free_names(arena, input->range, &taken);
  }
  GS_EACH (attr, pattern->variables)
    GS_PUSH(arena, &taken, attr->name);
  GS_EACH (clause, pattern->clauses)
    if (clause->name)
      GS_PUSH(arena, &taken, clause->name);
  GS_EACH (output, pattern->body.outputs) {
    const char *pack = lone_pack(&output->type);
    if (output->type.kind > GS_TYPE_TENSOR ||
        (output->type.ranked && (!pack || gs_contains(&taken, pack) || gs_find_def(verifier->rules, pack))))
      return false;
    if (pack)
      GS_PUSH(arena, &taken, pack);
  }
  return !pattern->body.value_infos.count;
}

static bool dtypes_follow(const gs_explorer *explorer) {
  const gs_values *outputs = &explorer->pattern->body.outputs;
  for (size_t i = 0; i < outputs->count; i++) {
    const gs_fact *fact = explorer->instance.outputs[i];
    bool has_dtype = fact && fact->kind == GS_TYPE_TENSOR && !gs_is(fact->dtype, GS_UNDEFINED);
    if (outputs->items[i].type.kind != GS_TYPE_NONE && !has_dtype)
      return false;
  }
  GS_EACH (doubt, explorer->path->doubts)
    if (doubt->is_error)
      return false;
  gs_term broken = gs_not(&explorer->path->terms, gs_declared_types_hold(explorer));
  return gs_solve(explorer->verifier->solver, explorer->path, &(gs_question){&broken, 1}, NULL) == GS_UNSAT;
}

bool gs_declared_types_hold_at_any_rank(const gs_arena *like, const gs_verifier *verifier, const gs_pattern *pattern,
                                        int64_t opset) {
  gs_arena *arena = gs_arena_new(like);
  gs_explorer explorer = gs_explorer_new(
      arena, verifier, pattern, (gs_pattern_setup){opset, .whens = GS_IGNORE, .declared = GS_RECORD}, MOST_PATHS);
  explorer.any_rank = true;
  bool proved = claims_only_dtypes(arena, verifier, pattern);
  while (proved && gs_explore(&explorer))
    proved = explorer.path->dead || dtypes_follow(&explorer);
  proved = proved && !explorer.cut_short && !explorer.clipped;
  gs_arena_free(arena);
  return proved;
}
