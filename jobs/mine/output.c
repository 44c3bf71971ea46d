// Writes mined patterns, one file for each granularity.
#include "base/file.h"
#include "frontend/frontend.h"
#include "jobs/mine/mine.h"

#define HEADING "# Written by `graftsmith mine`, which replaces this file for as long as it starts with this line.\n"

enum { FILE_LIMIT = 1 << 30 };

const char *gs_granularity_name(gs_granularity granularity) { return granularity == GS_BLOCK ? "blocks" : "subgraphs"; }

static const char *file_path(gs_arena *arena, const char *folder, gs_granularity granularity) {
  return gs_format(arena, "%s/%s.gs", folder, gs_granularity_name(granularity));
}

bool gs_can_write_mining(gs_arena *arena, const char *folder, gs_diags *diags) {
  for (gs_granularity granularity = 0; granularity < GS_GRANULARITY_COUNT; granularity++) {
    const char *path = file_path(arena, folder, granularity);
    if (!gs_file_exists(path))
      continue;
    const gs_source *file = gs_read_file(arena, path, FILE_LIMIT, diags);
    if (!file)
      return false;
    if (!gs_starts_with(file->text, HEADING))
      return gs_error(diags, gs_file_span(arena, path), "this file was not written by `mine`; choose another folder");
  }
  return true;
}

// A line break in a file's name would end the comment.
static void put_in_comment(gs_text *out, const char *text) {
  for (; *text; text++)
    gs_putf(out, "%c", (unsigned char)*text < ' ' ? '?' : *text);
}

static void print_find(gs_text *out, const gs_mining *mining, const gs_find *find) {
  const char *path = mining->models.items[find->source].path;
  gs_put(out, "\n# From ");
  put_in_comment(out,
                 gs_base_name(gs_same(gs_base_name(path), "model.onnx") ? gs_parent_folder(out->arena, path) : path));
  if (find->masked)
    gs_put(out, ". The seeds that were tried fire this pass by themselves.\n");
  else
    gs_putf(out, ". Fired in %zu of %zu seeds.\n", find->fired, find->instances);
  gs_print_pattern(out, find->pattern);
}

bool gs_write_mining(gs_arena *arena, const gs_mining *mining, const char *folder, gs_diags *diags) {
  if (!gs_can_write_mining(arena, folder, diags) || !gs_make_folder(arena, folder, diags))
    return false;
  for (gs_granularity granularity = 0; granularity < GS_GRANULARITY_COUNT; granularity++) {
    gs_text text = {.arena = arena};
    gs_put(&text, HEADING "# Confirmed on ");
    put_in_comment(&text, gs_format(arena, "%s %s.", mining->target->name, mining->target->version));
    gs_putf(&text, "\nversion %d\n", GS_LANGUAGE_VERSION);
    GS_EACH (find, mining->finds)
      if (find->granularity == granularity)
        print_find(&text, mining, find);
    if (!gs_replace_file(arena, file_path(arena, folder, granularity), text.data, text.size, diags))
      return false;
  }
  return true;
}
