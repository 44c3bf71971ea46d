// The keys that tell one bug from another.
#pragma once

#include "triage/triage.h"

#define GS_LARGE_INPUT "a large input" // a condition

// "wrong values", "killed by SIGSEGV", or an error's normalised message.
const char *gs_failure_key(gs_arena *arena, const gs_trial *trial);
// Whether the graft aims at one of the passes.
bool gs_graft_is_blamed(gs_arena *arena, const gs_target *target, const gs_graft *graft, const gs_strings *passes);
// A graft that aims at no pass of this target may be the work of any.
bool gs_graft_may_have_fired(gs_arena *arena, const gs_target *target, const gs_graft *graft, const gs_strings *fired);
// A stage such as code generation has code of its own for each operator, so its name tells no two bugs apart.
bool gs_blames_a_stage(gs_arena *arena, const gs_target *target, const gs_finding *finding);
const char *gs_symptom(gs_arena *arena, const gs_target *target, const gs_finding *finding);
// The text, followed by ", with backward=1" or whatever usages the finding needs.
const char *gs_with_usages(gs_arena *arena, const gs_finding *finding, const char *text);
// Of a reduced finding, whose `conditions` and `usages` are set.
const char *gs_bucket(gs_arena *arena, const gs_target *target, const gs_finding *finding);
// The buckets that the same bug has under the other name of its pass, where the target lists `twin_passes`.
gs_strings gs_twin_buckets(gs_arena *arena, const gs_target *target, const gs_finding *finding);
