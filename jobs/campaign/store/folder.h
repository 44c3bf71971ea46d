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
// Makes `folder` hold exactly these files, in one step: they are first written to `staging`, on the same file system.
bool gs_publish_folder(gs_arena *arena, const gs_kept_files *files, const char *staging, const char *folder,
                       gs_diags *diags);
