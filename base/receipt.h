// What the program wrote into a folder: the hidden file `.graftsmith-KIND`, with a hash and a relative path a line.
// A file is the program's for as long as it has such a hash. A path may have several while it is being replaced.
#pragma once

#include "base/diag.h"
#include "base/map.h"

#define GS_PRIVATE_PREFIX ".graftsmith-"

typedef struct gs_receipt {
  const char *path;
  gs_map lines; // each to its relative path
} gs_receipt;

gs_receipt gs_receipt_new(gs_arena *arena, const char *folder, const char *kind);
// Adds the lines on disk, if there are any.
bool gs_receipt_read(gs_receipt *receipt, gs_diags *diags);
// In one step, by the holder of the folder's lock. Without lines, the file is removed.
bool gs_receipt_write(const gs_receipt *receipt, gs_diags *diags);
// For a receipt too long to hold: write its lines, each with a line break, to a file, and move that to `path`.
const char *gs_receipt_line(gs_arena *arena, const char *name, uint64_t hash);
void gs_receipt_add(gs_receipt *receipt, const char *name, uint64_t hash);
bool gs_receipt_has(const gs_receipt *receipt, const char *name, uint64_t hash);

// Takes little memory, whatever the size of the file.
bool gs_hash_file(const char *path, uint64_t *hash, gs_diags *diags);
