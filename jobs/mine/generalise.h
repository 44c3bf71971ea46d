// From a cut's body to a proved pattern, with the conditions that the pass was seen to need.
#pragma once

#include "jobs/mine/probe.h"

// `samples` instances confirm each step. The pattern has no name, triggers or config yet. NULL, with the reason in
// `*why`, if not even the body as it stands makes a pattern that fires.
gs_pattern *gs_generalise(gs_arena *arena, gs_probe *probe, const gs_model *body, const gs_aim *aim, size_t samples,
                          const char **why);
