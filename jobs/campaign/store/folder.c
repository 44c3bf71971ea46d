// Reads, replaces and removes whole folders.
#include "jobs/campaign/store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"

enum { LARGEST_FILE = 900 << 20 }; // SQLite refuses a value of a billion bytes

bool gs_read_folder(gs_arena *arena, const char *folder, gs_kept_files *files, gs_diags *diags) {
  gs_strings paths = {0};
  if (!gs_list_files(arena, folder, (const char *const[]){"", NULL}, &paths, diags))
    return false;
  GS_EACH (path, paths) {
    const gs_source *source = gs_read_file(arena, *path, LARGEST_FILE, diags);
    if (!source)
      return false;
    GS_PUSH(arena, files, (gs_kept_file){*path + strlen(folder) + 1, {source->text, source->size}});
  }
  return true;
}

static bool write_below(gs_arena *arena, const char *folder, const gs_kept_file *file, gs_diags *diags) {
  // The name may come from someone else's store.
  if (strstr(gs_format(arena, "/%s/", file->path), "/../"))
    return gs_error(diags, GS_NOWHERE, "the stored file '%s' lies outside its folder", file->path);
  const char *path = gs_format(arena, "%s/%s", folder, file->path);
  return gs_make_folder(arena, gs_parent_folder(arena, path), diags) &&
         gs_replace_file(arena, path, file->bytes.data, file->bytes.size, diags);
}

static bool move_into_place(const char *staging, const char *folder) {
  if (renameat2(AT_FDCWD, staging, AT_FDCWD, folder, RENAME_EXCHANGE) == 0)
    return true;
  // There is no older folder, or the file system cannot exchange two.
  gs_remove_folder(folder);
  return rename(staging, folder) == 0;
}

bool gs_publish_folder(gs_arena *arena, const gs_kept_files *files, const char *staging, const char *folder,
                       gs_diags *diags) {
  bool done = gs_make_folder(arena, staging, diags) && gs_make_folder(arena, gs_parent_folder(arena, folder), diags);
  GS_EACH (file, *files)
    done = done && write_below(arena, staging, file, diags);
  if (done && !move_into_place(staging, folder))
    done = gs_error(diags, gs_file_span(diags->arena, folder), "cannot write the folder: %s", strerror(errno));
  gs_remove_folder(staging);
  return done;
}
