// What a test shows that no earlier one did.
#pragma once

#include "jobs/campaign/guide/effort.h"

typedef struct gs_novelty gs_novelty;

// Starts from what the store has counted. It tells `effort` which passes meet.
gs_novelty *gs_novelty_new(gs_arena *arena, gs_store *store, const gs_menu *menu, gs_effort *effort);
// Call it for each record, in order.
gs_lesson gs_judge_novelty(gs_novelty *novelty, const gs_test_record *record);

void gs_pack_lesson(gs_text *out, const gs_menu *menu, const gs_lesson *lesson);
gs_lesson gs_unpack_lesson(gs_arena *arena, const gs_menu *menu, gs_packed *in);

// The latest hashes, in fixed space: a bit each, all cleared when a quarter are set. All zeros is empty.
typedef struct gs_recent {
  uint64_t count, bits[512];
} gs_recent;

bool gs_is_recent(const gs_recent *recent, uint64_t hash);
void gs_add_recent(gs_recent *recent, uint64_t hash);
void gs_pack_recent(gs_text *out, const gs_recent *recent);
void gs_unpack_recent(gs_packed *in, gs_recent *recent);
