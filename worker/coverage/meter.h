// Measures which branches of a compiler a worker's jobs take (docs/reference/coverage.md).
#pragma once

#include "worker/service/service.h"

typedef struct gs_meter gs_meter;

// Prepares the service, which has not started yet. Counters are written below `folder`, an empty one.
gs_meter *gs_meter_new(gs_arena *arena, const gs_coverage_options *options, const char *folder, gs_service *service);
// Appends the files that have news since the last call. False, with a diagnostic, when nothing can be measured.
bool gs_meter_read(gs_arena *arena, gs_meter *meter, gs_covered_files *files, gs_diags *diags);
