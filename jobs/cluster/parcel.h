// A run of consecutive tests as it travels: the order to the cluster, and the result back.
//
// Whether a failure is reduced depends on how often its symptom came before. An order carries those counts as they
// are when it is sent, which is too low, so the parcel reduces every failure that one machine would, and perhaps more.
// Storing the results in order makes the choice again with the true counts.
#pragma once

#include "jobs/campaign/ledger.h"
#include "worker/service/protocol.h"

// Positions `first` to `end - 1` of the ledger's campaign, as text for gs_serve_parcel.
const char *gs_parcel_order(gs_arena *arena, const gs_ledger *ledger, const gs_settings *settings, uint64_t first,
                            uint64_t end);
// Adds the result of the parcel that starts where the store ends, in one transaction.
bool gs_store_parcel(gs_arena *arena, gs_ledger *ledger, const gs_message *result, uint64_t end, gs_diags *diags);
