// The hardware target: what schedules are built for, and what their footprints must fit.
#pragma once

#include "base/diag.h"
#include "base/json.h"

typedef struct gs_hardware {
  const char *cpu; // LLVM's name
  int64_t cores, vector_bytes, registers, l1_bytes, l2_bytes;
} gs_hardware;

// This machine's cores and caches. The rest is left unset, for the compiler to tell.
gs_hardware gs_host_hardware(void);
// From `KEY=VALUE`, where KEY is a field's name.
bool gs_set_hardware(gs_arena *arena, gs_hardware *hardware, const char *setting, gs_diags *diags);
// The fields that are set. The caller owns the reference.
json_t *gs_hardware_json(const gs_hardware *hardware);
// Takes the fields that the object has.
void gs_read_hardware(gs_arena *arena, const json_t *object, gs_hardware *hardware);
