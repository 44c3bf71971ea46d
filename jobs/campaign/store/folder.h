// Small folders held in memory, so that the store can keep them and put them back whole.
#pragma once

#include "base/file.h"
#include "ir/tensor.h"

typedef struct gs_kept_file {
  const char *path; // relative to the folder
  gs_bytes bytes;
} gs_kept_file;

typedef GS_VEC(gs_kept_file) gs_kept_files;

// Appends every file below the folder, sorted by path.
bool gs_read_folder(gs_arena *arena, const char *folder, gs_kept_files *files, gs_diags *diags);
// A path may come from someone else's store, and must not lead out of the folder.
bool gs_check_kept_files(const gs_kept_files *files, gs_diags *diags);
// Into a folder that is the program's own.
bool gs_write_kept_files(gs_arena *arena, const gs_kept_files *files, const char *folder, gs_diags *diags);
