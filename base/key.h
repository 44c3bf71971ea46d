// A name as one word, for quick look-up. A name of up to seven bytes is its own key, and needs no further comparing.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct gs_key {
  uint64_t bits;
} gs_key;

#define GS_KEY_IS_HASH (UINT64_C(1) << 63)

static inline gs_key gs_key_of(const char *name) {
  uint64_t bits = 0;
  for (size_t i = 0; i < 8; i++) {
    if (!name[i])
      return (gs_key){bits};
    bits = bits << 8 | (uint8_t)name[i];
  }
  for (const char *rest = name + 8; *rest; rest++)
    bits = ((bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15)) ^ (uint8_t)*rest;
  return (gs_key){bits | GS_KEY_IS_HASH};
}

static inline bool gs_same_keyed(gs_key key, const char *name, gs_key other_key, const char *other) {
  return key.bits == other_key.bits && (!(key.bits & GS_KEY_IS_HASH) || name == other || strcmp(name, other) == 0);
}
