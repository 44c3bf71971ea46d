// Asks the solver for instances of a pattern that suit given tensors.
//
// A fit is one path through the pattern, with its sizes and dtypes still open. Running the pattern is paid for once;
// each site then costs one question.
#pragma once

#include "symexec/instance.h"
#include "synth/adapter.h"

#define GS_ANY_RANK SIZE_MAX

typedef struct gs_fit {
  // Set these, and leave the rest zero.
  const gs_pattern *pattern;
  const char *near_miss;
  bool breaks_rewrite;
  int64_t opset;
  size_t rank; // of the lead input

  gs_path *path;
  gs_instance instance;
  const gs_fact *lead, *result;
  gs_dtype_set asked, taken; // of the lead input
  // The latest question that was satisfiable, and its answer.
  gs_term goals[2];
  int64_t *witness;
} gs_fit;

// Looks for a path that has an instance, among at most `paths` drawn at random. The fit lives in `scratch`, which is
// reset. `thorough` lets Z3 answer what the search in C cannot.
bool gs_open_fit(const gs_workshop *shop, gs_arena *scratch, gs_fit *fit, size_t paths, bool thorough);
// Whether the lead input can have that dtype.
bool gs_fit_takes(const gs_workshop *shop, gs_fit *fit, gs_dtype dtype);
// Allows the lead input no other dtype, or no other dtype and shape, than it has in the latest instance.
void gs_keep_lead(gs_fit *fit, bool shape_too);
// Draws an instance whose lead input can be made from `host` and, unless `replaced` is NULL, whose result can be made
// into that. Both must be concrete.
bool gs_solve_fit(const gs_workshop *shop, gs_fit *fit, const gs_fact *host, gs_link in, const gs_fact *replaced,
                  gs_link out);
const char *gs_fit_smtlib(gs_arena *arena, const gs_fit *fit);
