#include "base/map.h"

// The slot that holds the key's entry number plus one, or the empty slot where it belongs.
static inline uint32_t *find_slot(const gs_map *map, const char *key, gs_key word) {
  for (size_t i = (word.bits ^ word.bits >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32;; i++) {
    uint32_t *slot = &map->slots[i & (map->slot_count - 1)];
    if (!*slot)
      return slot;
    const gs_map_entry *entry = &map->entries.items[*slot - 1];
    if (gs_same_keyed(entry->word, entry->key, word, key))
      return slot;
  }
}

void *gs_map_get(const gs_map *map, const char *key) { return gs_map_get_keyed(map, key, gs_key_of(key)); }

void *gs_map_get_keyed(const gs_map *map, const char *key, gs_key word) {
  if (!map->slot_count)
    return NULL;
  uint32_t slot = *find_slot(map, key, word);
  return slot ? map->entries.items[slot - 1].value : NULL;
}

static void grow(gs_map *map) {
  map->slot_count = map->slot_count ? 4 * map->slot_count : 32;
  map->slots = GS_ARRAY(map->arena, uint32_t, map->slot_count);
  for (uint32_t i = 0; i < map->entries.count; i++)
    *find_slot(map, map->entries.items[i].key, map->entries.items[i].word) = i + 1;
}

void gs_map_set(gs_map *map, const char *key, const void *value) {
  if (2 * map->entries.count >= map->slot_count)
    grow(map);
  gs_key word = gs_key_of(key);
  uint32_t *slot = find_slot(map, key, word);
  if (*slot) {
    map->entries.items[*slot - 1].value = (void *)value;
    return;
  }
  GS_PUSH(map->arena, &map->entries, (gs_map_entry){key, (void *)value, word});
  *slot = (uint32_t)map->entries.count;
}
