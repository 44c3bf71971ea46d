// Branch coverage, added up by file (docs/reference/coverage.md).
#pragma once

#include <jansson.h>

#include "base/map.h"
#include "base/text.h"

typedef struct gs_file_coverage {
  const char *path;
  uint64_t branches, taken;
} gs_file_coverage;

// Start with `{.index.arena = arena}`.
typedef struct gs_coverage {
  gs_map index; // path to gs_file_coverage
  // Set by gs_rank_coverage.
  GS_VEC(gs_file_coverage) files; // the least covered first
  const char *folder;             // that they all lie in, with its slash; or ""
  uint64_t branches, taken;
} gs_coverage;

// The file's entry, which starts as zeros.
gs_file_coverage *gs_coverage_of(gs_coverage *coverage, const char *path);
void gs_rank_coverage(gs_coverage *coverage);
double gs_percent_taken(uint64_t taken, uint64_t branches);

// The total, and at most `most` files.
void gs_print_coverage(gs_text *out, const gs_coverage *coverage, size_t most);
json_t *gs_coverage_json(const gs_coverage *coverage);
