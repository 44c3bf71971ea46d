// The property that both fuzzers check.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "frontend/frontend.h"

// No such folder exists, so no input makes a reader open a file for external data.
#define INPUT_PATH "no such folder/input"

// What was loaded prints as text that parses, and that text then prints the same.
static inline void check_reprint(gs_arena *arena, const gs_unit *unit) {
  gs_text first = {.arena = arena}, second = {.arena = arena};
  gs_diags diags = {.arena = arena};
  gs_unit again = {0};
  gs_print_unit(&first, unit);
  gs_source source = {INPUT_PATH, gs_text_string(&first), first.size};
  bool parsed = gs_parse(arena, &source, &again, &diags);
  gs_print_unit(&second, &again);
  if (parsed && first.size == second.size && memcmp(source.text, gs_text_string(&second), first.size) == 0)
    return;
  fprintf(stderr, "%s\nprinted as\n%s\n%s", source.text, gs_text_string(&second), gs_render_diags(arena, &diags));
  abort();
}
