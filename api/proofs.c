// Models, rules and proofs of the public interface.
#include "api/public.h"
#include "frontend/frontend.h"
#include "verify/value/equiv.h"

struct gs_dtype_and_shape {
  gs_type type;
};

gs_model *public_load_model(gs_arena *arena, const char *path, public_diags *diags) {
  return gs_load_model(arena, path, gs_inner_diags(diags));
}

bool public_save_model(gs_arena *arena, const gs_model *model, const char *path, public_diags *diags) {
  return gs_save_model(arena, model, path, gs_inner_diags(diags));
}

gs_rulebook *public_builtin_rulebook(gs_arena *arena, public_diags *diags) {
  return gs_builtin_rulebook(arena, gs_inner_diags(diags));
}

gs_rulebook *public_load_rules(gs_arena *arena, const gs_rulebook *base, const char *path, public_diags *diags) {
  gs_unit unit = {0};
  gs_rulebook *book = gs_rulebook_new(arena, base);
  gs_diags *inner = gs_inner_diags(diags);
  return gs_load_path(arena, path, &unit, inner) && gs_rulebook_add(book, &unit, inner) ? book : NULL;
}

const char *public_verdict_name(public_verdict verdict) { return gs_verdict_name((gs_verdict)verdict); }

void public_print_type(public_text *text, const public_type *type) {
  gs_print_type(gs_inner_text(text), &type->description->type);
}

static gs_verifier inner_verifier(const public_verifier *verifier) {
  return (gs_verifier){.rules = verifier->rules,
                       .solver = verifier->solver,
                       .max_rank = verifier->max_rank ? verifier->max_rank : GS_DEFAULT_MAX_RANK,
                       .zero_dims = verifier->zero_dims};
}

static gs_sizes inner_sizes(gs_arena *arena, const public_sizes *sizes) {
  gs_sizes inner = {0};
  for (size_t i = 0; sizes && i < sizes->count; i++)
    GS_PUSH(arena, &inner, (gs_size){sizes->items[i].name, sizes->items[i].value});
  return inner;
}

static gs_value_list listed_values(gs_arena *arena, const gs_values *values) {
  public_value *list = GS_ARRAY(arena, public_value, values->count);
  struct gs_dtype_and_shape *types = GS_ARRAY(arena, struct gs_dtype_and_shape, values->count);
  for (size_t i = 0; i < values->count; i++) {
    types[i].type = values->items[i].type;
    list[i] = (public_value){values->items[i].name, {&types[i]}};
  }
  return (gs_value_list){list, values->count};
}

public_inference public_infer(gs_arena *arena, const public_verifier *verifier, const gs_model *model,
                              const public_sizes *pinned, public_diags *diags) {
  gs_verifier inner = inner_verifier(verifier);
  gs_sizes sizes = inner_sizes(arena, pinned);
  gs_inference inference = gs_infer(arena, &inner, model, &sizes, gs_inner_diags(diags));
  gs_strings conditions = {0};
  GS_EACH (requirement, inference.requires)
    GS_PUSH(arena, &conditions, requirement->condition);
  return (public_inference){(public_verdict)inference.verdict, listed_values(arena, &inference.outputs),
                            listed_values(arena, &inference.values), gs_listed(conditions)};
}

public_equivalence public_equiv(gs_arena *arena, const public_verifier *verifier, const gs_model *before,
                                const gs_model *after, const public_sizes *pinned) {
  gs_verifier inner = inner_verifier(verifier);
  gs_equiv_options options = {.pinned = inner_sizes(arena, pinned)};
  gs_equivalence result = gs_prove_equivalent(arena, &inner, before, after, &options);
  gs_strings inputs = {0};
  GS_EACH (input, result.difference.inputs)
    GS_PUSH(arena, &inputs, gs_input_text(arena, input));
  return (public_equivalence){(public_verdict)result.verdict, result.reason, gs_listed(result.bounds),
                              gs_listed(inputs)};
}
