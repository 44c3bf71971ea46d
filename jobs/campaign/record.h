// The work that a campaign does on one test, and what is left of it for the store.
#pragma once

#include "jobs/campaign/campaign.h"

// What one thread works with. The first four are given; the thread starts the rest when it first needs them.
typedef struct gs_lane {
  const gs_campaign *campaign;
  const char *scratch; // a folder
  gs_arena *arena;
  size_t number;
  gs_solver *solver;
  gs_bench bench;
  bool warm;                   // its worker has compiled before
  _Atomic(gs_worker *) worker; // the bench's, for other threads to cancel
} gs_lane;

typedef struct gs_mark {
  const char *kind, *name; // of a tally that the test adds one to
} gs_mark;

typedef struct gs_recorded_graft {
  const char *pattern, *near_miss; // the kind, or "none"
  gs_enclosure enclosure;
  bool blamed; // it aims at a pass that is
} gs_recorded_graft;

typedef struct gs_test_record {
  gs_arena *arena; // holds the record itself
  uint64_t index;
  uint64_t digest; // of the model, its result and the passes that fired
  GS_VEC(gs_mark) marks;
  gs_diags diags;      // an error here stops the campaign, and the test is not recorded
  const char *failure; // how it failed at first, if it did; even if its triage is cut off
  // For guidance and cost models.
  const char *seed;
  GS_VEC(gs_recorded_graft) grafts;
  double seconds; // of CPU, with optimisation off and on; 0 if that says little about the test
  // Of a test that failed or was refused.
  const char *category; // GS_TALLY_FINDING or GS_TALLY_INVALID; else NULL
  const char *symptom;  // equal for failures that are probably repeats of each other
  gs_arena *evidence;   // holds `finding`, until it is examined or dropped
  gs_finding finding;
  gs_example *example; // once examined
} gs_test_record;

// Makes the test and tries it. A failure is confirmed and blamed. The record is in a new arena like `parent`.
gs_test_record *gs_record_attempt(const gs_arena *parent, gs_lane *lane, uint64_t index);
// The same, for a test that is made as requested. `request` may be NULL.
gs_test_record *gs_record_request(const gs_arena *parent, gs_lane *lane, uint64_t index, const gs_request *request);
// Reduces a failure, and gives the record an example. Any lane will do.
void gs_record_examine(gs_test_record *record, gs_lane *lane);
// A bucket as the store has it, which is a line of a file of known findings.
const char *gs_bucket_line(gs_arena *arena, const char *text);
// False if it holds errors, which are copied to `diags`.
bool gs_record_is_sound(const gs_test_record *record, gs_diags *diags);
void gs_record_drop_evidence(gs_test_record *record);
void gs_record_free(gs_test_record *record);
