// Names from models as JSON.
#pragma once

#include <jansson.h>

#include "ir/graph.h"

// Each returns a new reference. Bytes that are not UTF-8 become U+FFFD; NULL becomes null.
json_t *gs_json_string(const char *string);
json_t *gs_json_strings(const gs_strings *strings);
json_t *gs_json_settings(const gs_settings *settings);
// {"name": "y", "dtype": "float", "shape": [2, "N", null]}, with null for what is not known. A value that is no tensor
// has null for both, and its "type" as text.
json_t *gs_json_value(const gs_value *value);
json_t *gs_json_values(const gs_values *values);
// On one line, in the arena.
const char *gs_json_text(gs_arena *arena, const json_t *value);
