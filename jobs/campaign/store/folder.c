#include "jobs/campaign/store/folder.h"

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

bool gs_check_kept_files(const gs_kept_files *files, gs_diags *diags) {
  GS_EACH (file, *files)
    if (!gs_stays_inside(file->path))
      return gs_error(diags, GS_NOWHERE, "the stored file '%s' lies outside its folder", file->path);
  return true;
}

bool gs_write_kept_files(gs_arena *arena, const gs_kept_files *files, const char *folder, gs_diags *diags) {
  if (!gs_check_kept_files(files, diags))
    return false;
  GS_EACH (file, *files) {
    const char *path = gs_format(arena, "%s/%s", folder, file->path);
    if (!gs_make_folder(arena, gs_parent_folder(arena, path), diags) ||
        !gs_write_file(path, file->bytes.data, file->bytes.size, diags))
      return false;
  }
  return true;
}
