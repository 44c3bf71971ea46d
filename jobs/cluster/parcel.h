// A run of consecutive tests as it travels: the order to the cluster, and the result back.
//
// Whether a test is proved or reduced depends on what came before it. An order carries the tests' plan, and what is
// known when it is sent. That is too little, so a parcel does some work that one machine would not, and rarely leaves
// some out. Storing the results in order makes each choice again: it drops what is not wanted, and does what is
// missing.
#pragma once

#include "jobs/campaign/loop/steering.h"
#include "worker/service/protocol.h"

// Positions `first` to `end - 1` of the campaign, which are below its horizon, as text for gs_serve_parcels.
const char *gs_parcel_order(gs_arena *arena, const gs_steering *steering, const gs_settings *settings, uint64_t first,
                            uint64_t end);
// Adds the result of the parcel that starts where the store ends, in one transaction. Missing work is done on `lane`.
bool gs_store_parcel(gs_steering *steering, gs_lane *lane, const gs_message *result, uint64_t end);
