// What every unit test includes: cmocka, and an arena for each test.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "frontend/frontend.h"

static inline int open_arena(void **state) {
  *state = gs_arena_root(NULL, NULL);
  return 0;
}

static inline int close_arena(void **state) {
  gs_arena_free(*state);
  return 0;
}

// A test whose `*state` is a new arena.
#define ARENA_TEST(function) cmocka_unit_test_setup_teardown(function, open_arena, close_arena)

// Fails the test unless the text is well formed.
static inline gs_unit load_text(gs_arena *arena, const char *text) {
  gs_diags diags = {.arena = arena};
  gs_unit unit = {0};
  gs_source *source = gs_duplicate(arena, &(gs_source){"t.gs", text, strlen(text)}, 1, sizeof *source);
  if (!gs_load_source(arena, source, &unit, &diags))
    fail_msg("%s", gs_render_diags(arena, &diags));
  return unit;
}

static inline void assert_contains(const char *text, const char *part) {
  if (!strstr(text, part))
    fail_msg("expected \"%s\" in:\n%s", part, text);
}
