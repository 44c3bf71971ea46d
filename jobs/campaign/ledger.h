// A shard's books: which tests are worth proving and reducing, and what each record adds to the store.
#pragma once

#include "jobs/campaign/record.h"

typedef struct gs_ledger {
  const gs_campaign *campaign;
  gs_store *store; // may be NULL for gs_ledger_choose and gs_ledger_number
  gs_arena *arena;
  gs_diags *diags;
  gs_progress progress;
  uint64_t digest;
  // Used by gs_ledger_choose alone, which may run ahead of the store and on another thread.
  gs_map repeats;  // a symptom, or a kind of change, to a uint64_t
  gs_map smallest; // a failing finding's bucket or alias to a uint64_t: the nodes of its example, plus one
  uint64_t invalid_examples, families;
} gs_ledger;

// An empty one, which lasts as long as the arena.
gs_ledger gs_ledger_open(gs_arena *arena, const gs_campaign *campaign, gs_store *store, gs_diags *diags);
// Reads where the shard stopped, in a transaction of its own.
bool gs_ledger_resume(gs_ledger *ledger);

// The number that one of the ledger's maps has for the key, which starts as 0.
uint64_t *gs_ledger_number(gs_ledger *ledger, gs_map *map, const char *key);
// Whether the record goes through the stage. For each stage, call it for every record in the order of their indices.
// A failure that is left out loses its evidence.
bool gs_ledger_choose(gs_ledger *ledger, gs_test_record *record, gs_stage stage);

// These come after gs_store_begin. Records are added in the order of their indices; false if one holds an error.
bool gs_ledger_add(gs_ledger *ledger, gs_test_record *record);
// Ends the transaction, with `done` tests of the shard stored.
bool gs_ledger_commit(gs_ledger *ledger, uint64_t done);
