// A campaign's folder: the SQLite store, and a subfolder for each example that it holds (docs/reference/campaigns.md).
//
// The store holds counts, not a row for each test, so its size follows the findings and not the length of the run.
// Counts are kept by shard, and a shard's are always those of its first `done` tests. Nothing in it comes from a clock.
#pragma once

#include "ir/graph.h"
#include "jobs/campaign/store/database.h"
#include "jobs/campaign/store/folder.h"

// The newest version of the store that this build reads and writes.
#define GS_STORE_VERSION 1

// What the store counts. A count has one of these kinds, and a name.
#define GS_TALLY_RESULT "result"       // how a test ended
#define GS_TALLY_PASS "pass"           // tests in which it fired
#define GS_TALLY_PAIR "pair"           // "A > B": tests in which A fired before B
#define GS_TALLY_PATH "path"           // a hash, in hexadecimal, of all the passes that fired in a test, in order
#define GS_TALLY_BRANCH "branch"       // "FILE:NAME", of the compiler's code; its count means nothing
#define GS_TALLY_SOURCE "source"       // "COUNT FILE": a file, and how many branches it has
#define GS_TALLY_PATTERN "pattern"     // tests that hold it
#define GS_TALLY_NEAR_MISS "near_miss" // tests with that kind of near miss
#define GS_TALLY_FINDING "finding"     // tests that fell into the bucket
#define GS_TALLY_INVALID "invalid"     // likewise, of tests that the unoptimised compiler refused
#define GS_TALLY_OBSTACLE "obstacle"   // proofs that were undecided for that reason
// The name of each verdict is a kind too: the proofs with that verdict in which the pass had a part.

#define GS_PAIR_SEPARATOR " > "
// Of the paths, a shard keeps this many: those with the smallest hashes.
#define GS_KEPT_PATHS 2048

// Results other than those of gs_result_name.
#define GS_RESULT_SKIPPED "skipped"         // no pattern fitted, so there was no test
#define GS_RESULT_UNSUPPORTED "unsupported" // the compiler says that it lacks something
#define GS_RESULT_DISMISSED "dismissed"     // it failed, but not again, or only by rounding

// From the best example of a bucket to the worst. The store holds these numbers.
typedef enum gs_finding_status {
  GS_FAILING,
  GS_NOT_DECIDED, // the compiler no longer runs its model, or it fails only now and then
  GS_FIXED,
  GS_NOT_REPLAYED, // since the settings changed
} gs_finding_status;

const char *gs_status_name(gs_finding_status status); // "failing", "undecided", "fixed", "not replayed"

// The smallest test met so far of one bucket.
typedef struct gs_example {
  const char *category; // GS_TALLY_FINDING or GS_TALLY_INVALID
  const char *bucket;
  const char *kind, *detail;
  const char *wrong_side; // "" when there is no third opinion
  gs_strings passes;
  const char *manifest; // as JSON
  uint64_t test, nodes;
  gs_kept_files files;
  // Of a finding.
  const char *title; // may be empty
  bool by_proof;     // only proofs have met it: the tests' own inputs passed
  gs_finding_status status;
  const char *remark; // why it is undecided
  gs_strings aliases; // its bucket under a twin pass's name, and in a later Graftsmith
  // Set by the store.
  uint64_t number, count, first_test;
} gs_example;

typedef GS_VEC(gs_example) gs_examples;

typedef struct gs_store {
  const char *folder;
  const char *scratch; // a writer's folder for temporary files, emptied when the store is opened and closed
  gs_database *database;
} gs_store;

bool gs_is_campaign(gs_arena *arena, const char *folder);
// Opens a store to read it, also while a campaign writes to it. It is closed with the arena. NULL on failure.
gs_store *gs_store_read(gs_arena *arena, const char *folder, gs_diags *diags);
// Opens or makes a store as its only writer, and brings the examples' folders into line with it. Refuses one whose
// settings differ in more than what may change (editions.h), and else takes the new ones.
gs_store *gs_store_write(gs_arena *arena, const char *folder, const gs_settings *settings, gs_diags *diags);
// The same, but a store that has tests keeps its settings.
gs_store *gs_store_join(gs_arena *arena, const char *folder, const gs_settings *settings, gs_diags *diags);

// Everything between these two is read from one state, and is written whole or not at all. Once something has failed,
// the store does nothing more, and gs_store_commit returns false.
void gs_store_begin(gs_store *store);
bool gs_store_commit(gs_store *store);

gs_settings gs_store_settings(gs_arena *arena, gs_store *store);
const char *gs_setting_value(const gs_settings *settings, const char *key); // "" when absent

// How many distinct paths there were. From GS_KEPT_PATHS on it is an estimate, with a standard error of 2.2%.
uint64_t gs_store_count_paths(gs_arena *arena, gs_store *store);

// A list, such as the setting "disabled", is stored as lines. Empty lines are left out.
gs_strings gs_split_lines(gs_arena *arena, const char *text);

// In order of number, without their files.
gs_examples gs_store_examples(gs_arena *arena, gs_store *store, const char *category);
// Without `with_inputs`, inputs of more than a kilobyte are left out.
void gs_store_load_files(gs_arena *arena, gs_store *store, gs_example *example, bool with_inputs);
// The bucket that `key` is an alias of, or else `key`.
const char *gs_store_bucket(gs_arena *arena, gs_store *store, const char *key);
// Keeps an example that has files if its bucket has none, or a worse one. The commit writes its folder.
void gs_store_offer(gs_arena *arena, gs_store *store, const gs_example *example);
// Stores the title, status, remark and aliases of a finding that the store has.
void gs_store_update_finding(gs_store *store, const gs_example *finding);
// Of the examples that have changed; a part of gs_store_commit. Users' files and edits are left alone.
bool gs_store_write_folders(gs_store *store);
const char *gs_category_folder(const char *category); // "findings" or "invalid"
// "findings/3", relative to the campaign's folder.
const char *gs_example_folder(gs_arena *arena, const gs_example *example);
gs_bytes gs_example_file(const gs_example *example, const char *path); // empty when absent
