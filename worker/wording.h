// The words of a compiler or a sanitizer that name a cause.
#pragma once

#include "base/text.h"

// A compiler's message without what varies between two models that meet one bug: names, numbers, shapes and dtypes.
const char *gs_normalise_message(gs_arena *arena, const char *message);
