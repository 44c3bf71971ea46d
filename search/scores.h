// What a search remembers of moves and of the nodes of its tree, each under a hash.
#pragma once

#include "base/arena.h"

typedef struct gs_score {
  uint64_t key;
  float asked, told; // how often
  float sum;         // of advantages, or a weight of the policy
} gs_score;

// Start with `gs_scores scores = {.arena = arena}`. Entries stay in the order in which they were added.
typedef struct gs_scores {
  gs_arena *arena;
  GS_VEC(gs_score) entries;
  uint32_t *slots;
  size_t slot_count;
} gs_scores;

gs_score gs_scores_get(const gs_scores *scores, uint64_t key); // all zeros when absent
// Adds the entry if need be. The pointer lasts until the next one is added.
gs_score *gs_scores_at(gs_scores *scores, uint64_t key);
// Scales every entry by `factor`, and then keeps at most the `most` weightiest.
void gs_scores_fade(gs_scores *scores, gs_arena *scratch, float factor, size_t most);
