#include "jobs/campaign/store/coverage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

gs_file_coverage *gs_coverage_of(gs_coverage *coverage, const char *path) {
  gs_file_coverage *file = gs_map_get(&coverage->index, path);
  if (!file) {
    file = GS_NEW(coverage->index.arena, gs_file_coverage);
    file->path = gs_strdup(coverage->index.arena, path);
    gs_map_set(&coverage->index, file->path, file);
  }
  return file;
}

double gs_percent_taken(uint64_t taken, uint64_t branches) {
  return branches ? 100 * (double)taken / (double)branches : 0;
}

// By whole percents, so that among files which are hardly reached the large ones come first.
static int by_need(const void *left, const void *right) {
  const gs_file_coverage *a = left, *b = right;
  int difference = (int)gs_percent_taken(a->taken, a->branches) - (int)gs_percent_taken(b->taken, b->branches);
  if (difference)
    return difference;
  return a->branches != b->branches ? (a->branches > b->branches ? -1 : 1) : strcmp(a->path, b->path);
}

void gs_rank_coverage(gs_coverage *coverage) {
  gs_arena *arena = coverage->index.arena;
  char *folder = NULL;
  GS_EACH (entry, coverage->index.entries) {
    gs_file_coverage file = *(gs_file_coverage *)entry->value;
    file.branches = file.branches > file.taken ? file.branches : file.taken;
    GS_PUSH(arena, &coverage->files, file);
    coverage->branches += file.branches;
    coverage->taken += file.taken;
    folder = folder ? folder : gs_strdup(arena, file.path);
    for (size_t size = strlen(folder); size && (folder[size - 1] != '/' || !gs_starts_with(file.path, folder));)
      folder[--size] = '\0';
  }
  coverage->folder = folder ? folder : "";
  if (coverage->files.count)
    qsort(coverage->files.items, coverage->files.count, sizeof *coverage->files.items, by_need);
}

void gs_print_coverage(gs_text *out, const gs_coverage *coverage, size_t most) {
  gs_putf(out, "%" PRIu64 " of %" PRIu64 " branches taken (%.1f%%)%s%s%s\n", coverage->taken, coverage->branches,
          gs_percent_taken(coverage->taken, coverage->branches), *coverage->folder ? " in " : "", coverage->folder,
          coverage->files.count > most ? "; the least covered files are" : "");
  for (size_t i = 0; i < coverage->files.count && i < most; i++) {
    const gs_file_coverage *file = &coverage->files.items[i];
    gs_putf(out, "  %3d%% %6" PRIu64 " of %-6" PRIu64 " %s\n", (int)gs_percent_taken(file->taken, file->branches),
            file->taken, file->branches, file->path + strlen(coverage->folder));
  }
}

json_t *gs_coverage_json(const gs_coverage *coverage) {
  json_t *files = json_array();
  GS_EACH (file, coverage->files)
    json_array_append_new(files, json_pack("{so sI sI}", "path", gs_json_string(file->path), "branches",
                                           (json_int_t)file->branches, "taken", (json_int_t)file->taken));
  return json_pack("{sI sI so}", "branches", (json_int_t)coverage->branches, "taken", (json_int_t)coverage->taken,
                   "files", files);
}
