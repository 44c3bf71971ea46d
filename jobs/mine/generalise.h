// From a cut's body to a proved pattern, with the conditions that the pass was seen to need.
#pragma once

#include "jobs/mine/probe.h"

typedef struct gs_generalised {
  gs_pattern *pattern;    // without a name, triggers or config; NULL if there is none
  gs_ints opsets;         // at which it is proved
  const char *problem;    // why there is none
  const char *no_rewrite; // why it has no `becomes`
} gs_generalised;

// `samples` instances confirm each step.
gs_generalised gs_generalise(gs_arena *arena, gs_probe *probe, const gs_model *body, const gs_aim *aim, size_t samples);
