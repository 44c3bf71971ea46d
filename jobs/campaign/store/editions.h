// A campaign goes on when Graftsmith, the compiler or the files that make its tests have changed. The tests between two
// such changes are an edition, and the store keeps the settings of each.
#pragma once

#include "jobs/campaign/store/store.h"

// The shard's tests from the end of its previous edition to index `until - 1`.
typedef struct gs_edition {
  uint64_t shard, until;
  gs_settings settings;
} gs_edition;

typedef GS_VEC(gs_edition) gs_editions;

// Whether a campaign goes on when this setting changes. Any other change would make it a different campaign.
bool gs_setting_may_change(const char *key);
// The keys whose values differ.
gs_strings gs_differing_settings(gs_arena *arena, const gs_settings *a, const gs_settings *b);
// Reports each setting in which the store differs from those of `whose`, except, if `lenient`, those that may change.
bool gs_store_check_settings(gs_arena *arena, gs_store *store, const gs_settings *settings, const char *whose,
                             bool lenient);
// In a transaction. If the settings differ, it ends every shard's edition and marks the findings for replay.
void gs_store_take_settings(gs_arena *arena, gs_store *store, const gs_settings *settings);

// Those that have ended, by shard and then in order.
gs_editions gs_store_editions(gs_arena *arena, gs_store *store);
// What the test with that index was made with: the settings of one of the editions, or else `current`.
const gs_settings *gs_settings_of_test(const gs_editions *editions, const gs_settings *current, uint64_t index);
