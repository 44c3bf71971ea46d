// A hash map from strings to pointers, which iterates in insertion order.
#pragma once

#include "base/arena.h"
#include "base/key.h"

typedef struct gs_map_entry {
  const char *key; // not copied: it must outlive the map
  void *value;
  gs_key word; // gs_key_of(key)
} gs_map_entry;

// Start with `gs_map map = {.arena = arena}`. Iterate with `GS_EACH(entry, map.entries)`.
typedef struct gs_map {
  gs_arena *arena;
  GS_VEC(gs_map_entry) entries;
  uint32_t *slots;
  size_t slot_count;
} gs_map;

void *gs_map_get(const gs_map *map, const char *key);                    // NULL when absent
void *gs_map_get_keyed(const gs_map *map, const char *key, gs_key word); // `word` is gs_key_of(key)
void gs_map_set(gs_map *map, const char *key, const void *value);
