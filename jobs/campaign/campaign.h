// Runs a campaign: makes tests, tries them on a compiler, triages the failures and stores the results
// (docs/reference/campaigns.md). What is stored depends on the settings and the tests' indices alone.
#pragma once

#include "jobs/campaign/boundaries.h"
#include "jobs/campaign/store/store.h"
#include "search/search.h"
#include "synth/generator.h"
#include "triage/triage.h"

// What a test's CPU time goes to.
typedef enum gs_activity {
  GS_ON_TESTS,
  GS_ON_PROOFS,
  GS_ON_BLAME,
  GS_ON_REDUCTION,
  GS_ON_GUARDS,
  GS_ACTIVITIES
} gs_activity;

// What is safe in the store, of this shard.
typedef struct gs_progress {
  uint64_t done, planned; // tests; `planned` is UINT64_MAX when there is no limit
  uint64_t resumed_at;    // how many were done before this run
  uint64_t passes, findings;
  double seconds;            // since this run began
  uint64_t threads;          // of a cluster's workers
  double cpu[GS_ACTIVITIES]; // seconds, of the tests that this run has stored
} gs_progress;

typedef struct gs_campaign {
  const gs_generator *generator;
  const gs_boundaries *boundaries; // in place of the generator, with --operator
  const gs_generator_options *generator_options;
  const gs_target *target;
  const gs_worker_options *worker;
  gs_strings disabled;    // passes that are always off
  gs_strings rule_files;  // the user's, which went into the generator's rules
  uint64_t shard, shards; // it runs the tests whose index modulo `shards` is `shard - 1`
  uint64_t tests;         // it stops before this index; UINT64_MAX for no limit
  double seconds;         // or after this long; 0 for no limit
  size_t threads;
  // Any but random makes it a guided campaign, which needs a generator (docs/reference/search.md).
  gs_search_method search;
  const char *cost_model;      // a file, or NULL
  const char *save_cost_model; // likewise; it is written when the run ends
  // Called on the caller's thread several times a second. Returning false stops the campaign at once.
  bool (*watch)(void *data, const gs_progress *progress);
  void *watch_data;
} gs_campaign;

// The index of the shard's test at that position.
static inline uint64_t gs_test_index(const gs_campaign *campaign, uint64_t position) {
  return position * campaign->shards + campaign->shard - 1;
}

// All that the campaign's results depend on, for gs_store_write.
bool gs_campaign_settings(gs_arena *arena, const gs_campaign *campaign, gs_settings *settings, gs_diags *diags);
// Carries on from where the store's shard stopped. False when a worker, the generator or the store failed; what was
// recorded until then stays.
bool gs_run_campaign(gs_arena *arena, const gs_campaign *campaign, gs_store *store, gs_diags *diags);
// Adds the campaigns in `sources` to the one in `folder`, which is made if need be. Safe to repeat.
bool gs_merge_campaigns(gs_arena *arena, const gs_strings *sources, const char *folder, gs_diags *diags);
