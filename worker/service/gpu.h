// The machine's NVIDIA GPUs, asked of the driver. Nothing of CUDA is needed to build or to run without them.
#pragma once

#include "base/diag.h"

// The value of CUDA_VISIBLE_DEVICES that shows a process only device `index % wanted` of those that this one sees.
// NULL, with the reason, when there are fewer than `wanted`.
const char *gs_pick_gpu(gs_arena *arena, uint64_t wanted, uint64_t index, gs_diags *diags);
