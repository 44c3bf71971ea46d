// Where a target's script and interpreter are.
#pragma once

#include "worker/worker.h"

typedef struct gs_location {
  const char *name;     // of a built-in target; NULL for a user's script
  const char *script;   // absolute
  const char *rewriter; // "module:function" or "cmd:...", which the script serves; else NULL
  const char *python;   // a path, or a name for PATH
  const char *modules;  // the folder that holds the built-in scripts, and the cached descriptions
  const char *gpu;      // its CUDA_VISIBLE_DEVICES; NULL for the CPU
  const char *install;  // the checkout's command that installs the target, or NULL
} gs_location;

// Whether a --target is module:function or cmd:..., and so neither a name nor a script.
bool gs_is_rewriter(const char *target);
// Unpacks the built-in scripts if they are not there yet.
bool gs_locate_target(gs_arena *arena, const gs_worker_options *options, gs_location *location, gs_diags *diags);
// $GRAFTSMITH_PYTHON, else the project's environment for the target `name` (may be NULL), else python3.
const char *gs_default_python(gs_arena *arena, const char *name);
// The absolute path of this program, or NULL.
const char *gs_program_path(gs_arena *arena);
