#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Room for `size` more bytes and a NUL.
static char *reserve(gs_text *text, size_t size) {
  if (!text->data || text->size + size >= text->capacity) {
    text->capacity = 2 * text->size + size + 64;
    char *grown = gs_alloc(text->arena, text->capacity, 1);
    if (text->data)
      memcpy(grown, text->data, text->size);
    text->data = grown;
  }
  return text->data + text->size;
}

void gs_put_bytes(gs_text *text, const void *bytes, size_t size) {
  if (!size)
    return;
  memcpy(reserve(text, size), bytes, size);
  text->size += size;
  text->data[text->size] = '\0';
}

void gs_put(gs_text *text, const char *string) { gs_put_bytes(text, string, strlen(string)); }

void gs_putf(gs_text *text, const char *format, ...) {
  char buffer[256];
  va_list arguments;
  va_start(arguments, format);
  int size = vsnprintf(buffer, sizeof buffer, format, arguments);
  va_end(arguments);
  if (size < (int)sizeof buffer) {
    gs_put_bytes(text, buffer, size < 0 ? 0 : (size_t)size);
    return;
  }
  va_start(arguments, format);
  vsnprintf(reserve(text, (size_t)size), (size_t)size + 1, format, arguments);
  va_end(arguments);
  text->size += (size_t)size;
}

const char *gs_text_string(const gs_text *text) { return text->data ? text->data : ""; }

gs_strings gs_copy_strings(gs_arena *arena, const gs_strings *strings) {
  gs_strings copy = {0};
  GS_EACH (string, *strings)
    GS_PUSH(arena, &copy, gs_strdup(arena, *string));
  return copy;
}

bool gs_same(const char *a, const char *b) {
  a = a ? a : "";
  b = b ? b : "";
  return a == b || (*a == *b && strcmp(a, b) == 0);
}

bool gs_starts_with(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

bool gs_contains(const gs_strings *strings, const char *string) {
  GS_EACH (item, *strings)
    if (gs_same(*item, string))
      return true;
  return false;
}

const char *gs_join(gs_arena *arena, const gs_strings *strings, const char *separator) {
  gs_text text = {.arena = arena};
  for (size_t i = 0; i < strings->count; i++) {
    gs_put(&text, i ? separator : "");
    gs_put(&text, strings->items[i]);
  }
  return gs_text_string(&text);
}

static int compare_strings(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void gs_sort_strings(gs_strings *strings) {
  if (strings->count)
    qsort(strings->items, strings->count, sizeof *strings->items, compare_strings);
}

enum { LONGEST_WORD = 63 };

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static bool same_letter(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
static size_t edit_distance(const char *a, const char *b) {
  size_t rows = strlen(a), columns = strlen(b);
  if (rows > LONGEST_WORD || columns > LONGEST_WORD)
    return SIZE_MAX;
  uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
  for (size_t i = 0; i <= rows; i++)
    for (size_t j = 0; j <= columns; j++) {
      size_t best = i + j;
      if (i && j)
        best = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                       cost[i - 1][j - 1] + (size_t)!same_letter(a[i - 1], b[j - 1]));
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
        best = smaller(best, cost[i - 2][j - 2] + 1U);
      cost[i][j] = (uint8_t)best;
    }
  return cost[rows][columns];
}

const char *gs_closest(const char *word, const gs_strings *candidates) {
  const char *closest = NULL;
  size_t limit = smaller((strlen(word) + 1) / 3, 4) + 1;
  GS_EACH (candidate, *candidates) {
    size_t distance = edit_distance(word, *candidate);
    if (closest && distance == limit && strlen(*candidate) == strlen(word) && strlen(closest) != strlen(word))
      closest = *candidate;
    if (distance < limit) {
      limit = distance;
      closest = *candidate;
    }
  }
  return closest;
}

// FNV-1a.
uint64_t gs_hash_bytes(const void *bytes, size_t size) {
  uint64_t hash = UINT64_C(0xcbf29ce484222325);
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
  return hash;
}

uint64_t gs_hash_string(const char *string) { return gs_hash_bytes(string, strlen(string)); }

// SplitMix64's finaliser.
uint64_t gs_hash_mix(uint64_t hash, uint64_t value) {
  uint64_t mixed = hash * UINT64_C(0x9e3779b97f4a7c15) + value + UINT64_C(0x632be59bd9b4e019);
  mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
  return mixed ^ (mixed >> 31);
}
