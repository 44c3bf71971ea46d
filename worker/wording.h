// The words of a compiler or a sanitizer that name a cause.
#pragma once

#include "base/text.h"

// A compiler's message without what varies between two models that meet one bug: names, numbers, shapes and dtypes.
const char *gs_normalise_message(gs_arena *arena, const char *message);
// The part of the message that those words come from, as it stands, or its end if it is long.
const char *gs_cause_clause(gs_arena *arena, const char *message);
