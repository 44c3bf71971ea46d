// A shard's books: which failures are worth reducing, and what each record adds to the store.
#pragma once

#include "jobs/campaign/record.h"

typedef struct gs_ledger {
  const gs_campaign *campaign;
  gs_store *store; // may be NULL for gs_ledger_choose and gs_ledger_repeats
  gs_arena *arena;
  gs_diags *diags;
  gs_progress progress;
  uint64_t digest;
  // Used by gs_ledger_choose alone, which may run ahead of the store and on another thread.
  gs_map repeats; // symptom to uint64_t
  uint64_t invalid_examples, families;
} gs_ledger;

// An empty one, which lasts as long as the arena.
gs_ledger gs_ledger_open(gs_arena *arena, const gs_campaign *campaign, gs_store *store, gs_diags *diags);
// Reads where the shard stopped, in a transaction of its own.
bool gs_ledger_resume(gs_ledger *ledger);

// How often the symptom has been met.
uint64_t *gs_ledger_repeats(gs_ledger *ledger, const char *symptom);
// Whether to examine a record that has a category; if not, its evidence is dropped. Call it in the order of indices.
bool gs_ledger_choose(gs_ledger *ledger, gs_test_record *record);

// These come after gs_store_begin. Records are added in the order of their indices; false if one holds an error.
bool gs_ledger_add(gs_ledger *ledger, const gs_test_record *record);
void gs_ledger_count(const gs_ledger *ledger, const char *kind, const char *name, uint64_t count, uint64_t first_test);
// Ends the transaction, with `done` tests of the shard stored.
bool gs_ledger_commit(gs_ledger *ledger, uint64_t done);
