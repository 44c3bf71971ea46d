// Whole files and folders. Failures become diagnostics that name the path and the cause.
#pragma once

#include "base/diag.h"

// NULL on failure. The text is NUL-terminated. A file larger than `limit` bytes is refused.
gs_source *gs_read_file(gs_arena *arena, const char *path, size_t limit, gs_diags *diags);
bool gs_write_file(const char *path, const void *data, size_t size, gs_diags *diags);
// Writes beside `path`, syncs and renames, so that a failure or a crash leaves the old file whole.
bool gs_replace_file(gs_arena *arena, const char *path, const void *data, size_t size, gs_diags *diags);
// Makes the folder and any missing parents.
bool gs_make_folder(gs_arena *arena, const char *path, gs_diags *diags);
// Removes the folder and what it holds, as far as it can. Links are not followed.
void gs_remove_folder(const char *folder);
bool gs_is_folder(const char *path);
bool gs_file_exists(const char *path);
// Ignores case. `extension` includes its dot.
bool gs_has_extension(const char *path, const char *extension);
const char *gs_base_name(const char *path);
const char *gs_parent_folder(gs_arena *arena, const char *path);
// Appends `path` if it is a file; for a folder, every file below it that has one of the extensions (a list that ends
// in NULL), sorted, skipping hidden entries.
bool gs_list_files(gs_arena *arena, const char *path, const char *const *extensions, gs_strings *files,
                   gs_diags *diags);
