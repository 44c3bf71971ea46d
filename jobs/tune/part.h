// A part of a model that is tuned on its own: one kernel's loops, or a session's passes and options.
#pragma once

#include "jobs/tune/kernel.h"
#include "jobs/tune/primitives.h"
#include "search/search.h"

typedef struct gs_part gs_part;
struct gs_part {
  const char *name;
  double seconds;      // without a schedule
  const char *subject; // what the features are; parts with the same one share a cost model
  size_t width;        // how many there are
  bool (*moves)(gs_part *part, gs_arena *arena, const gs_state *state, gs_fork *fork);
  // The rest take complete states. Returns a first estimate in seconds, which the cost model learns to correct.
  double (*features)(gs_part *part, gs_arena *arena, const gs_state *state, float *features);
  // What the worker applies, released with the arena. NULL after a diagnostic.
  json_t *(*schedule)(gs_part *part, gs_arena *arena, const gs_state *state, gs_diags *diags);
  const char *(*summary)(gs_part *part, gs_arena *arena, const gs_state *state);
};

typedef GS_VEC(gs_part *) gs_parts;

// Their arguments must outlive them.
gs_part *gs_loop_part(gs_arena *arena, const gs_kernel *kernel, const gs_hardware *hardware,
                      const gs_primitives *primitives);
// `passes` are those that change the model. NULL after a diagnostic.
gs_part *gs_session_part(gs_arena *arena, const gs_strings *passes, const gs_hardware *hardware,
                         const gs_primitives *primitives, gs_diags *diags);
