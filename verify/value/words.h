// Numbers in words. Private to this folder.
#pragma once

#include "ir/dtype.h"

const char *gs_float_text(gs_arena *arena, gs_dtype dtype, double value); // with no more digits than the dtype has
const char *gs_integer_text(gs_arena *arena, gs_dtype dtype, int64_t value);
const char *gs_index_text(gs_arena *arena, const int64_t *index, size_t rank); // "[0, 2]"; "" for a scalar
