// Folders through which Graftsmith and a worker pass files.
#pragma once

#include "base/diag.h"

// A new private folder in $TMPDIR, or NULL. It is removed when the arena ends, or the program does, even by a signal.
const char *gs_scratch_folder(gs_arena *arena, const char *purpose, gs_diags *diags);
