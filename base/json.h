// Any text as JSON.
#pragma once

#include <jansson.h>

#include "base/text.h"

// Each returns a new reference. Bytes that are not UTF-8 become U+FFFD; NULL becomes null.
json_t *gs_json_string(const char *string);
json_t *gs_json_strings(const gs_strings *strings);
// On one line, in the arena.
const char *gs_json_text(gs_arena *arena, const json_t *value);
