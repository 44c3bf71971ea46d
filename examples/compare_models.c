// Proves two models equal with libgraftsmith, or prints inputs on which they differ.
//
//   cc compare_models.c $(pkg-config --cflags --libs graftsmith) -o compare_models
#include <stdio.h>

#include <graftsmith.h>

int main(int argc, char **argv) {
  int status = 2;
  if (argc != 3) {
    fputs("usage: compare_models BEFORE AFTER\n", stderr);
    return status;
  }
  gs_arena *arena = gs_arena_root(NULL, NULL);
  gs_diags diags = {.arena = arena};
  const gs_model *before = gs_load_model(arena, argv[1], &diags), *after = gs_load_model(arena, argv[2], &diags);
  gs_verifier verifier = {.rules = gs_builtin_rulebook(arena, &diags), .solver = gs_solver_new(arena)};
  if (before && after && verifier.rules) {
    gs_equivalence result = gs_equiv(arena, &verifier, before, after, NULL);
    printf("%s: %s\n", gs_verdict_name(result.verdict), result.reason);
    GS_EACH (input, result.inputs)
      printf("  with %s\n", *input);
    status = (int)result.verdict;
  }
  fputs(gs_render_diags(arena, &diags), stderr);
  gs_arena_free(arena);
  return status;
}
