// Values and settings as JSON. Each function returns a new reference.
#pragma once

#include "base/json.h"
#include "ir/graph.h"

json_t *gs_json_settings(const gs_settings *settings);
// {"name": "y", "dtype": "float", "shape": [2, "N", null]}, with null for what is not known. A value that is no tensor
// has null for both, and its "type" as text.
json_t *gs_json_value(const gs_value *value);
json_t *gs_json_values(const gs_values *values);
