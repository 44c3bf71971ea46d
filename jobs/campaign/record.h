// The work that a campaign does on one test, and what is left of it for the store.
#pragma once

#include "jobs/campaign/campaign.h"
#include "verify/verify.h"

// What one thread works with. The first four are given; the thread starts the rest when it first needs them.
typedef struct gs_lane {
  const gs_campaign *campaign;
  const char *scratch; // a folder
  gs_arena *arena;
  size_t number;
  gs_solver *solver;
  gs_bench bench;
  bool warm;                   // its worker has compiled before
  double charged;              // the CPU time of its thread and worker that records account for
  bool probed, proves;         // whether it has asked if the compiler hands back graphs, and the answer
  _Atomic(gs_worker *) worker; // the bench's, for other threads to cancel
} gs_lane;

typedef struct gs_mark {
  const char *kind, *name; // of a tally that the test adds one to
} gs_mark;

typedef struct gs_recorded_graft {
  const char *pattern, *near_miss; // the kind, or "none"
  gs_enclosure enclosure;
  bool blamed, fired; // it aims at a pass that is blamed, and at one that fired
} gs_recorded_graft;

// What may follow a test's attempt, in this order. The ledger chooses the records that go through each.
typedef enum gs_stage {
  GS_PROVING,    // for one that has a `change`; it may make a failure of a test that passed
  GS_REDUCING,   // for one that has a `category`; it gives an `example` without files
  GS_DESCRIBING, // for one that has an `example`: its missing guard and its files
  GS_STAGES,
} gs_stage;

typedef struct gs_recorded_proof {
  bool tried; // without this, the rest means nothing
  gs_verdict verdict;
  gs_strings passes;   // that the verdict counts for
  const char *reason;  // why it is undecided
  const char *failure; // how the compiler failed on the prover's inputs, if the test's own had passed; else NULL
} gs_recorded_proof;

typedef struct gs_test_record {
  gs_arena *arena; // holds the record itself
  uint64_t index;
  gs_request request;
  uint64_t digest;    // of the model, the result of its attempt and the passes that fired
  const char *result; // of its attempt
  GS_VEC(gs_mark) marks;
  gs_diags diags;      // an error here stops the campaign, and the test is not recorded
  const char *failure; // how it failed at first, if it did; even if its triage is cut off
  double cpu[GS_ACTIVITIES];
  // For guidance and cost models.
  const char *seed;
  GS_VEC(gs_recorded_graft) grafts;
  gs_strings usages; // their keys
  double seconds;    // of CPU, with optimisation off and on; 0 if that says little about the test
  // Where the compiler hands back its graph.
  const char *change;   // a key for the kind of one change that the compiler made; or NULL
  size_t changed_graft; // that it was made to; SIZE_MAX for the whole model
  bool sampled;         // it is proved even if the kind is known
  gs_recorded_proof proof;
  // Of a test that failed or was refused.
  const char *category; // GS_TALLY_FINDING or GS_TALLY_INVALID; else NULL
  const char *symptom;  // equal for failures that are probably repeats of each other
  gs_arena *evidence;   // holds `finding`, until it is described or dropped
  gs_finding finding;
  bool blamed_briefly; // only some passes were tried
  gs_example *example;
  const char *bucket; // that it counts for, once it is stored; NULL if none
} gs_test_record;

// An empty one, in a new arena like `parent`.
gs_test_record *gs_record_new(const gs_arena *parent, uint64_t index);
// Makes the test as its `request` says, and tries it. A failure is confirmed and blamed.
void gs_record_attempt(gs_test_record *record, gs_lane *lane);
// Any lane will do. It does nothing to a record that lacks what the stage needs.
void gs_record_advance(gs_test_record *record, gs_lane *lane, gs_stage stage);
// A bucket as the store has it, which is a line of a file of known findings.
const char *gs_bucket_line(gs_arena *arena, const char *text);
// Those of a reduced finding, under each name that its pass has. The store uses the first, and the others are aliases.
gs_strings gs_bucket_lines(gs_arena *arena, const gs_target *target, const gs_finding *finding);
// False if it holds errors, which are copied to `diags`.
bool gs_record_is_sound(const gs_test_record *record, gs_diags *diags);
void gs_record_drop_evidence(gs_test_record *record);
void gs_record_free(gs_test_record *record);
