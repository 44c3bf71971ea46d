// The plan of a guided campaign: a recipe for each of the next tests (docs/reference/search.md).
//
// At fixed test counts the guide learns from the tests stored since the last such count, and plans further. The plan
// runs ahead of the store, so that threads need not wait for it. It is written in the same transactions as the results.
#pragma once

#include "jobs/campaign/guide/costs.h"

// It numbers tests by their positions in the shard. One thread uses it, except as gs_guide_request says. A failure
// marks the store as failed.
typedef struct gs_guide gs_guide;

// Reads the plan of a store that has `done` tests, or makes the first. NULL on failure.
gs_guide *gs_guide_open(gs_arena *arena, const gs_campaign *campaign, const gs_menu *menu, gs_costs *costs,
                        gs_store *store, uint64_t done);
// Tests below this index are planned.
uint64_t gs_guide_horizon(const gs_guide *guide);
// Of a planned test that is not yet stored. Any thread may call it.
gs_request gs_guide_request(gs_arena *arena, const gs_guide *guide, uint64_t index);
// The same test as bytes, for gs_request_of_order on another machine.
gs_bytes gs_guide_order(gs_arena *arena, const gs_guide *guide, uint64_t index);
// False if the order is not on the menu.
bool gs_request_of_order(gs_arena *arena, const gs_menu *menu, gs_bytes order, gs_request *request);
// Call it for each record, in order, in the transaction that stores the record.
void gs_guide_note(gs_guide *guide, const gs_test_record *record);
