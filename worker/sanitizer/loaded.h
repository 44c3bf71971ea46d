// Which of the libraries in a running process were built for a sanitizer.
#pragma once

#include <sys/types.h>

#include "base/map.h"

// The paths of the files that the process has mapped as code.
gs_strings gs_loaded_objects(gs_arena *arena, pid_t pid);
// Whether the ELF file needs a symbol whose name starts with `prefix`. With `or_defines`, it may have it itself.
bool gs_object_needs(gs_arena *arena, const char *path, const char *prefix, bool or_defines);
