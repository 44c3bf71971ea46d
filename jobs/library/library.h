// Tests a library of patterns on a target: whether each makes its pass fire, which say nothing that another does not,
// and which passes are left out. The answer depends on the options alone, whatever the number of threads.
#pragma once

#include "verify/verify.h"
#include "worker/worker.h"

#define GS_LIBRARY_INSTANCES 8
#define GS_UNKNOWN_PASS_FORMAT "pattern '%s' names a pass that %s does not have: '%s'"

typedef struct gs_library_options {
  const gs_verifier *verifier;
  const gs_worker_options *worker;
  gs_patterns patterns;
  const gs_pattern_proof *proofs; // one for each pattern
  gs_models corpus;               // the seeds that instances are grafted into
  size_t instances, threads;      // at least 1
  bool comparing;                 // also compare each `becomes` with what the target makes
} gs_library_options;

typedef enum gs_firing {
  GS_FIRES,        // on at least one instance
  GS_NEVER_FIRES,  // instances were compiled, and none made it fire
  GS_NO_INSTANCE,  // none could be made and compiled
  GS_MASKED,       // it fired, but only where the seed may be the cause
  GS_UNKNOWN_PASS, // the target has never heard of a pass that the pattern names
  GS_ABSENT_PASS,  // the pass exists, but not on this machine or in this build
  GS_TOO_NEW,      // the pattern needs a newer opset than the target reads
  GS_NO_PASS,      // the pattern names no pass of this target
  GS_UNPROVED,     // not tried, since the pattern is not proved
} gs_firing;

// An instance that did not make the pass fire.
typedef struct gs_miss {
  const char *seed;
  int64_t opset;
  const char *error; // why the target did not compile it, or NULL if it did
} gs_miss;

// Of a pattern's `becomes` with the graphs that the target made. All zeros where it hands back none.
typedef struct gs_comparison {
  size_t compared, alike; // instances; those with the same operators
  const char *other_form; // NULL, or the operators of one that is not alike
  const char *difference; // NULL, or where the values of one differ
} gs_comparison;

typedef struct gs_library_entry {
  const gs_pattern *pattern;
  gs_firing firing;
  const char *pass;       // without the target's prefix: the one that counts, or the unknown one; may be NULL
  const char *suggestion; // for an unknown pass; may be NULL
  size_t instances, fired;
  GS_VEC(gs_miss) misses;
  gs_strings reached; // those of its passes that an instance made fire
  // NULL, or a pattern for the same pass that is proved to have every instance of this one.
  const gs_pattern *covered_by;
  bool duplicate; // `covered_by` comes earlier, and has no other instance
  gs_comparison comparison;
} gs_library_entry;

typedef struct gs_library_report {
  const gs_target *target;
  GS_VEC(gs_library_entry) entries; // in the order of the patterns
  gs_strings unreached;             // the target's passes that no pattern made fire
} gs_library_report;

// False when the target cannot be started, or its worker breaks.
bool gs_check_library(gs_arena *arena, const gs_library_options *options, gs_library_report *report, gs_diags *diags);

// For commands that use a library without testing it.
void gs_warn_of_unknown_passes(gs_arena *arena, const gs_target *target, const gs_patterns *patterns, gs_diags *diags);

// "fires", "never fires"...
const char *gs_firing_name(gs_firing firing);
// Refuted for a pattern that is no use on this target, undecided for one that may be none.
gs_verdict gs_firing_verdict(gs_firing firing);
