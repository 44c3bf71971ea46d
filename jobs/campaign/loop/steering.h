// What one machine and a cluster share: the books of a shard, and the plan that says which tests come next.
#pragma once

#include "jobs/campaign/guide/guide.h"
#include "jobs/campaign/ledger.h"

typedef struct gs_steering {
  gs_ledger ledger;
  gs_costs *costs; // NULL unless they are predicted or measured
  gs_guide *guide; // NULL when the search is random
} gs_steering;

// Reads where the shard stopped. It lasts as long as the arena.
bool gs_steering_open(gs_arena *arena, const gs_campaign *campaign, gs_store *store, gs_steering *steering,
                      gs_diags *diags);
// Positions from this one on must wait until more tests are stored.
uint64_t gs_steering_horizon(const gs_steering *steering);
// Of a position below the horizon that is not yet stored. Any thread may call it.
gs_request gs_steering_request(gs_arena *arena, const gs_steering *steering, uint64_t position);
// In a transaction, and in the order of positions. False if the record holds an error, or the store has failed.
bool gs_steering_store(gs_steering *steering, gs_test_record *record);
// Writes the cost model, if the campaign asks for one.
bool gs_steering_close(gs_steering *steering);
