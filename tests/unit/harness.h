// What every unit test includes: cmocka, and an arena for each test.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "ir/arena.h"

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

static inline void assert_contains(const char *text, const char *part) {
  if (!strstr(text, part))
    fail_msg("expected \"%s\" in:\n%s", part, text);
}
