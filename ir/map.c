#include "ir/map.h"

#include <string.h>

#include "ir/text.h"

// The slot that holds the key's entry number plus one, or the empty slot where it belongs.
static uint32_t *find_slot(const gs_map *map, const char *key, uint64_t hash) {
  for (size_t i = hash ^ (hash >> 32);; i++) {
    uint32_t *slot = &map->slots[i & (map->slot_count - 1)];
    if (!*slot)
      return slot;
    const gs_map_entry *entry = &map->entries.items[*slot - 1];
    if (entry->hash == hash && strcmp(entry->key, key) == 0)
      return slot;
  }
}

void *gs_map_get(const gs_map *map, const char *key) { return gs_map_get_hashed(map, key, gs_hash_string(key)); }

void *gs_map_get_hashed(const gs_map *map, const char *key, uint64_t hash) {
  if (!map->slot_count)
    return NULL;
  uint32_t slot = *find_slot(map, key, hash);
  return slot ? map->entries.items[slot - 1].value : NULL;
}

static void grow(gs_map *map) {
  map->slot_count = map->slot_count ? 4 * map->slot_count : 32;
  map->slots = GS_ARRAY(map->arena, uint32_t, map->slot_count);
  for (uint32_t i = 0; i < map->entries.count; i++)
    *find_slot(map, map->entries.items[i].key, map->entries.items[i].hash) = i + 1;
}

void gs_map_set(gs_map *map, const char *key, const void *value) {
  if (2 * map->entries.count >= map->slot_count)
    grow(map);
  uint64_t hash = gs_hash_string(key);
  uint32_t *slot = find_slot(map, key, hash);
  if (*slot) {
    map->entries.items[*slot - 1].value = (void *)value;
    return;
  }
  GS_PUSH(map->arena, &map->entries, (gs_map_entry){key, (void *)value, hash});
  *slot = (uint32_t)map->entries.count;
}
