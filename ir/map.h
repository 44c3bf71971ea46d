// A hash map from strings to pointers, which iterates in insertion order.
#pragma once

#include "ir/arena.h"

typedef struct gs_map_entry {
  const char *key; // not copied: it must outlive the map
  void *value;
  uint64_t hash;
} gs_map_entry;

// Start with `gs_map map = {.arena = arena}`. Iterate with `GS_EACH(entry, map.entries)`.
typedef struct gs_map {
  gs_arena *arena;
  GS_VEC(gs_map_entry) entries;
  uint32_t *slots;
  size_t slot_count;
} gs_map;

void *gs_map_get(const gs_map *map, const char *key);                       // NULL when absent
void *gs_map_get_hashed(const gs_map *map, const char *key, uint64_t hash); // hash is gs_hash_string(key)
void gs_map_set(gs_map *map, const char *key, const void *value);
