#include "jobs/campaign/observe.h"

#include <inttypes.h>

#define LIBRARY_LIMIT ((size_t)8 << 30)

static void note(gs_test_record *record, const char *kind, const char *name) {
  GS_PUSH(record->arena, &record->marks, (gs_mark){kind, gs_strdup(record->arena, name)});
}

gs_trial gs_try_observed(gs_test_record *record, const gs_bench *bench, const gs_test *test) {
  gs_arena *arena = record->evidence;
  gs_covered_files files = {0};
  gs_worker_begin_measuring(bench->worker);
  gs_trial trial = gs_try(arena, bench, test);
  gs_worker_end_measuring(arena, bench->worker, &files, &record->diags);
  GS_EACH (file, files) {
    if (file->branches)
      note(record, GS_TALLY_SOURCE, gs_format(arena, "%zu %s", file->branches, file->path));
    GS_EACH (branch, file->taken)
      note(record, GS_TALLY_BRANCH, gs_format(arena, "%s:%s", file->path, *branch));
  }
  const gs_inspection *inspection = &trial.optimised.inspection;
  if (trial.unchecked && trial.optimised.status == GS_RAN)
    note(record, GS_TALLY_UNCHECKED, trial.unchecked);
  else if (trial.result == GS_OK && !trial.unchecked && inspection->scope)
    note(record, GS_TALLY_CHECKED, inspection->scope);
  GS_EACH (key, inspection->ignored)
    note(record, GS_TALLY_IGNORED, *key);
  return trial;
}

// A rebuilt library is another compiler.
static const char *libraries_text(gs_arena *arena, const gs_strings *paths, gs_diags *diags) {
  gs_strings lines = {0};
  GS_EACH (path, *paths) {
    gs_arena *scratch = gs_arena_new(arena);
    const gs_source *file = gs_read_file(scratch, *path, LIBRARY_LIMIT, diags);
    uint64_t hash = file ? gs_hash_bytes(file->text, file->size) : 0;
    gs_arena_free(scratch);
    if (!file)
      return NULL;
    GS_PUSH(arena, &lines, gs_format(arena, "%s with hash %016" PRIx64, gs_base_name(*path), hash));
  }
  return gs_join(arena, &lines, "\n");
}

bool gs_add_tool_settings(gs_arena *arena, const gs_worker_options *worker, gs_settings *settings, gs_diags *diags) {
  const gs_strings *sources = &worker->coverage.sources;
  const char *covered = sources->count ? gs_join(arena, sources, "\n") : "on";
  const char *libraries = libraries_text(arena, &worker->custom_ops, diags);
  const gs_setting list[] = {
      {"sanitizer", worker->sanitizer.name ? worker->sanitizer.name : ""},
      {"sanitizer_options", gs_join(arena, &worker->sanitizer.words, "\n")},
      {"custom_ops", libraries},
      {"coverage", worker->coverage.on ? covered : ""},
  };
  for (size_t i = 0; libraries && i < GS_COUNT(list); i++)
    if (*list[i].value)
      GS_PUSH(arena, settings, list[i]);
  return libraries != NULL;
}
