// Whole files and folders. Failures become diagnostics that name the path and the cause.
#pragma once

#include "base/diag.h"

// NULL on failure. The text is NUL-terminated. A file larger than `limit` bytes is refused.
gs_source *gs_read_file(gs_arena *arena, const char *path, size_t limit, gs_diags *diags);
// For a folder that is the program's own. Where users keep files, see base/output.h.
bool gs_write_file(const char *path, const void *data, size_t size, gs_diags *diags);
// Writes beside `path`, syncs and renames, so that a failure or a crash leaves the old file whole. The file
// keeps its mode, and a link to it stays a link.
bool gs_replace_file(gs_arena *arena, const char *path, const void *data, size_t size, gs_diags *diags);
// The same, for a file that is already written, on the same file system.
bool gs_move_file(const char *from, const char *to, gs_diags *diags);
// Reports "cannot ACTION: CAUSE", where `cause` is an errno, and returns false.
bool gs_file_error(gs_diags *diags, const char *path, const char *action, int cause);
// Makes the folder and any missing parents.
bool gs_make_folder(gs_arena *arena, const char *path, gs_diags *diags);
// Removes the folder and what it holds, as far as it can. Links are not followed.
void gs_remove_folder(const char *folder);
bool gs_is_folder(const char *path);
bool gs_file_exists(const char *path);
bool gs_is_same_file(const char *a, const char *b);
// Absolute and without links. NULL if there is no such file.
const char *gs_real_path(gs_arena *arena, const char *path);
// Whether the path is relative, and no part of it is empty, `.` or `..`.
bool gs_stays_inside(const char *path);
// Ignores case. `extension` includes its dot.
bool gs_has_extension(const char *path, const char *extension);
const char *gs_base_name(const char *path);
const char *gs_parent_folder(gs_arena *arena, const char *path);
// Appends `path` if it is a file; for a folder, every file below it that has one of the extensions (a list that ends
// in NULL), sorted, skipping hidden entries.
bool gs_list_files(gs_arena *arena, const char *path, const char *const *extensions, gs_strings *files,
                   gs_diags *diags);
