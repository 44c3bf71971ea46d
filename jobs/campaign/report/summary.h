// What a campaign has found, read from its store in one state, and the forms in which that is shown.
#pragma once

#include <jansson.h>

#include "jobs/campaign/store/coverage.h"
#include "jobs/campaign/store/editions.h"

typedef struct gs_tally {
  const char *name;
  uint64_t count, first_test;
} gs_tally;

typedef GS_VEC(gs_tally) gs_tallies;

// Of the changes that one pass had a part in.
typedef struct gs_pass_proofs {
  const char *pass;
  uint64_t proved, refuted, undecided;
} gs_pass_proofs;

typedef struct gs_summary {
  const char *folder;
  gs_settings settings;
  gs_editions editions; // the earlier settings
  uint64_t tests;       // that were made and tried
  uint64_t valid;       // of those, the ones that the unoptimised compiler ran
  uint64_t failing;     // of those, the ones that count for a finding
  uint64_t extent;      // every test's index is below this
  uint64_t shards_present, shards;
  uint64_t digest;
  uint64_t paths; // distinct sequences of passes; an estimate from GS_KEPT_PATHS on
  gs_tallies results, passes, pairs, patterns, near_misses; // the commonest first
  gs_tallies unreached;                                     // passes, with the number of patterns aimed at each
  gs_tallies checked, unchecked, ignored;                   // what a sanitizer made of the tests
  gs_tallies branches;                                      // that were taken; only `first_test` is of any meaning
  GS_VEC(gs_pass_proofs) proofs;                            // by name; empty if the target hands back no graph
  gs_tallies undecided_reasons;                             // of proofs
  gs_coverage coverage;                                     // without files unless it was measured
  // Ranked: those of one pass together, the pass that fails most often first, and then by frequency. Of their files,
  // all are loaded but inputs of more than a kilobyte.
  gs_examples findings;
  gs_examples invalid;
  gs_strings known; // buckets that are not news; the caller may add to it
} gs_summary;

bool gs_summarise(gs_arena *arena, gs_store *store, gs_summary *summary);
uint64_t gs_tally_count(const gs_tallies *tallies, const char *name); // 0 when absent
bool gs_is_known(const gs_summary *summary, const gs_example *finding);
size_t gs_new_findings(const gs_summary *summary); // neither known nor fixed
size_t gs_fixed_findings(const gs_summary *summary);
// The settings under which the example's test was made.
const gs_settings *gs_made_with(const gs_summary *summary, const gs_example *example);
// Its title, or else its bucket.
const char *gs_title_text(const gs_example *finding);
// The condition that the finding's rewrite lacks, as the text of a `when`; or NULL.
const char *gs_guard_text(gs_arena *arena, const gs_example *finding);
// "FuseReluClip", "A + B", or "no pass".
const char *gs_blame_text(gs_arena *arena, const gs_strings *passes);
// Its title, or else its bucket without the passes that it starts with.
const char *gs_cause_text(const gs_example *finding);
// The strategy that chose the tests.
const char *gs_search_text(const gs_summary *summary);
// "12 sequences", or "about 5000 sequences".
const char *gs_paths_text(gs_arena *arena, const gs_summary *summary);
// "1 test", "2 tests".
const char *gs_counted(gs_arena *arena, uint64_t count, const char *noun);
// The start of a compiler's message as one indented line, without control characters, which a terminal would obey.
void gs_print_excerpt(gs_text *out, const char *text);

void gs_print_summary(gs_text *out, const gs_summary *summary);
json_t *gs_summary_json(gs_arena *arena, const gs_summary *summary);
void gs_print_junit(gs_text *out, const gs_summary *summary);
// One page that needs no other file, and runs no script.
void gs_print_page(gs_text *out, const gs_summary *summary);
// DIR/report.html and, unless `junit` names another file, DIR/junit.xml. One that the user has edited is left alone.
bool gs_write_reports(gs_arena *arena, const gs_summary *summary, const char *junit, gs_diags *diags);

// A file of known findings is `version 1`, then a bucket a line; a line that starts with # is a comment.
bool gs_read_known(gs_arena *arena, const char *path, gs_strings *buckets, gs_diags *diags);
// Appends the findings that the file lacks, and makes it if need be.
bool gs_write_known(gs_arena *arena, const char *path, const gs_summary *summary, gs_diags *diags);
