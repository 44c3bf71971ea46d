// Loads a model with libgraftsmith, and prints the type that it infers for each output.
//
//   cc print_types.c $(pkg-config --cflags --libs graftsmith) -o print_types
#include <stdio.h>

#include <graftsmith.h>

enum { BAD_INPUT = 2 };

static int print_types(gs_arena *arena, const char *path, gs_diags *diags) {
  const gs_model *model = gs_load_model(arena, path, diags);
  const gs_rulebook *rules = gs_builtin_rulebook(arena, diags);
  if (!model || !rules)
    return BAD_INPUT;
  gs_verifier verifier = {.rules = rules, .solver = gs_solver_new(arena), .max_rank = 6};
  gs_inference inference = gs_infer(arena, &verifier, model, NULL, diags);
  GS_EACH (output, inference.outputs) {
    gs_text type = {.arena = arena};
    gs_print_type(&type, &output->type);
    printf("%s: %s\n", output->name, gs_text_string(&type));
  }
  puts(gs_verdict_name(inference.verdict));
  return (int)inference.verdict;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: print_types MODEL\n", stderr);
    return BAD_INPUT;
  }
  gs_arena *arena = gs_arena_root(NULL, NULL);
  gs_diags diags = {.arena = arena};
  int status = print_types(arena, argv[1], &diags);
  fputs(gs_render_diags(arena, &diags), stderr);
  gs_arena_free(arena);
  return status;
}
