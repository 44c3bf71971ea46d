// How a guided campaign shares its effort: priors that follow what each pass, pattern and kind of near miss has
// yielded. The search then learns on top of those.
#pragma once

#include "jobs/campaign/guide/costs.h"

typedef enum gs_harvest {
  GS_NO_FAILURE,
  GS_REPEAT, // a failure that gave no new finding
  GS_NEW_FINDING,
} gs_harvest;

// What a guided campaign keeps of a test until it next learns.
typedef struct gs_lesson {
  gs_recipe made;
  gs_harvest harvest;
  unsigned blamed, fired; // a bit for each graft
  double gain;            // from all that is new but its path
  uint64_t strays;        // see gs_note_strays
  uint64_t path;          // 0 if no pass fired
} gs_lesson;

typedef struct gs_effort gs_effort;
gs_effort *gs_effort_new(gs_arena *arena, const gs_menu *menu, const gs_costs *costs);

// Notes that both passes fired in one test; they may be the same. This is not saved.
void gs_note_meeting(gs_effort *effort, size_t pass, size_t other);
// Notes a test. Returns how many of its near misses got past their pass's guards for the first time.
double gs_note_effort(gs_effort *effort, const gs_recipe *asked, const gs_lesson *lesson);
// Notes the passes that fired in a test though no pattern aims at them, as with a user's own optimiser: a bit for each,
// by its name's hash. While such a pass is rare, the test's patterns get the credit.
enum { GS_STRAY_CLASSES = 64 };
void gs_note_strays(gs_effort *effort, const gs_recipe *made, uint64_t strays);
// Brings the priors up to date with what has been noted.
void gs_share_effort(gs_effort *effort);

typedef struct gs_priors {
  double opsets[GS_LAST_OPSET + 1];
  double *passes[GS_LAST_OPSET + 1]; // at each opset
  double *patterns;
  double *kinds; // what the share of each kind of near miss is multiplied by
} gs_priors;
const gs_priors *gs_effort_priors(const gs_effort *effort);
bool gs_have_met(const gs_effort *effort, size_t pass, size_t other);

// Settles the near misses of a recipe that the search has made, and counts them as asked for.
void gs_choose_changes(gs_effort *effort, gs_random *random, gs_recipe *recipe);
// How many of the passes that the recipe aims at, and of their pairs, have not been met.
size_t gs_count_unmet(const gs_effort *effort, const gs_recipe *recipe);

void gs_pack_effort(gs_text *out, const gs_effort *effort);
void gs_unpack_effort(gs_packed *in, gs_effort *effort);
