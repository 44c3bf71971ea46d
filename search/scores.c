#include "search/scores.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The slot that holds the key's entry number plus one, or the empty slot where it belongs.
static uint32_t *find_slot(const gs_scores *scores, uint64_t key) {
  for (size_t i = key ^ (key >> 32);; i++) {
    uint32_t *slot = &scores->slots[i & (scores->slot_count - 1)];
    if (!*slot || scores->entries.items[*slot - 1].key == key)
      return slot;
  }
}

static void index_entries(gs_scores *scores) {
  memset(scores->slots, 0, scores->slot_count * sizeof *scores->slots);
  for (uint32_t i = 0; i < scores->entries.count; i++)
    *find_slot(scores, scores->entries.items[i].key) = i + 1;
}

gs_score gs_scores_get(const gs_scores *scores, uint64_t key) {
  uint32_t slot = scores->slot_count ? *find_slot(scores, key) : 0;
  return slot ? scores->entries.items[slot - 1] : (gs_score){0};
}

gs_score *gs_scores_at(gs_scores *scores, uint64_t key) {
  if (2 * scores->entries.count >= scores->slot_count) {
    scores->slot_count = scores->slot_count ? 2 * scores->slot_count : 256;
    scores->slots = GS_ARRAY(scores->arena, uint32_t, scores->slot_count);
    index_entries(scores);
  }
  uint32_t *slot = find_slot(scores, key);
  if (!*slot) {
    GS_PUSH(scores->arena, &scores->entries, (gs_score){key});
    *slot = (uint32_t)scores->entries.count;
  }
  return &scores->entries.items[*slot - 1];
}

static float weight_of(const gs_score *entry) { return entry->asked + entry->told + fabsf(entry->sum); }

static int weightier_first(const void *a, const void *b) {
  float x = *(const float *)a, y = *(const float *)b;
  return (x < y) - (x > y);
}

void gs_scores_fade(gs_scores *scores, gs_arena *scratch, float factor, size_t most) {
  GS_EACH (entry, scores->entries)
    *entry = (gs_score){entry->key, entry->asked * factor, entry->told * factor, entry->sum * factor};
  size_t count = scores->entries.count;
  if (count <= most)
    return;
  float *weights = GS_ARRAY(scratch, float, count);
  for (size_t i = 0; i < count; i++)
    weights[i] = weight_of(&scores->entries.items[i]);
  qsort(weights, count, sizeof *weights, weightier_first);
  GS_KEEP(entry, scores->entries, weight_of(entry) > weights[most]);
  index_entries(scores);
}
