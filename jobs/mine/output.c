// Writes mined patterns, one file for each granularity.
#include "base/output.h"
#include "jobs/mine/mine.h"

const char *gs_granularity_name(gs_granularity granularity) { return granularity == GS_BLOCK ? "blocks" : "subgraphs"; }

static const char *file_name(gs_arena *arena, gs_granularity granularity) {
  return gs_format(arena, "%s.gs", gs_granularity_name(granularity));
}

static gs_file_set file_set(const char *folder, const gs_strings *inputs) {
  return (gs_file_set){folder, "patterns", inputs};
}

bool gs_can_write_mining(gs_arena *arena, const char *folder, const gs_strings *inputs, gs_diags *diags) {
  gs_file_set set = file_set(folder, inputs);
  for (gs_granularity granularity = 0; granularity < GS_GRANULARITY_COUNT; granularity++)
    if (!gs_check_set_file(arena, &set, file_name(arena, granularity), diags))
      return false;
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
  if (find->no_rewrite) {
    gs_put(out, "# No `becomes`: ");
    put_in_comment(out, find->no_rewrite);
    gs_put(out, ".\n");
  }
  gs_put(out, find->text);
}

typedef struct writing {
  gs_arena *arena;
  const gs_mining *mining;
} writing;

static bool write_files(void *data, const char *draft, gs_diags *diags) {
  const writing *job = data;
  const gs_mining *mining = job->mining;
  for (gs_granularity granularity = 0; granularity < GS_GRANULARITY_COUNT; granularity++) {
    gs_text text = {.arena = job->arena};
    gs_put(&text, "# Written by `graftsmith mine`, and confirmed on ");
    put_in_comment(&text, gs_format(job->arena, "%s %s.", mining->target->name, mining->target->version));
    gs_putf(&text, "\nversion %d\n", GS_LANGUAGE_VERSION);
    GS_EACH (find, mining->finds)
      if (find->granularity == granularity)
        print_find(&text, mining, find);
    if (!gs_write_file(gs_format(job->arena, "%s/%s", draft, file_name(job->arena, granularity)), text.data, text.size,
                       diags))
      return false;
  }
  return true;
}

bool gs_write_mining(gs_arena *arena, const gs_mining *mining, const char *folder, const gs_strings *inputs,
                     gs_diags *diags) {
  gs_file_set set = file_set(folder, inputs);
  return gs_write_set(arena, &set, write_files, &(writing){arena, mining}, diags);
}
