// Building and comparing strings.
#pragma once

#include "base/arena.h"

// Start with `gs_text text = {.arena = arena}`. `data` is NULL while empty, else NUL-terminated.
typedef struct gs_text {
  gs_arena *arena;
  char *data;
  size_t size, capacity;
} gs_text;

void gs_put(gs_text *text, const char *string);
void gs_put_bytes(gs_text *text, const void *bytes, size_t size);
void gs_putf(gs_text *text, const char *format, ...) GS_PRINTF(2, 3);
const char *gs_text_string(const gs_text *text); // never NULL

gs_strings gs_copy_strings(gs_arena *arena, const gs_strings *strings); // the texts too
bool gs_same(const char *a, const char *b);                             // NULL equals ""
bool gs_starts_with(const char *text, const char *prefix);
bool gs_contains(const gs_strings *strings, const char *string);
const char *gs_join(gs_arena *arena, const gs_strings *strings, const char *separator);
void gs_sort_strings(gs_strings *strings);
// The candidate that `word` is most likely a misspelling of, or NULL.
const char *gs_closest(const char *word, const gs_strings *candidates);

// Stable across runs and machines; not cryptographic.
uint64_t gs_hash_bytes(const void *bytes, size_t size);
uint64_t gs_hash_string(const char *string);
uint64_t gs_hash_mix(uint64_t hash, uint64_t value);
