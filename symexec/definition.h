// Calls a definition of the language from C, for settings that are data.
#pragma once

#include "symexec/exec.h"

// `arguments` has a value for each parameter. What the definition requires goes to the path, and a mistake in it
// becomes a doubt. False when it stopped at a mistake, or at a `require` that is plainly false.
bool gs_call_definition(gs_path *path, const gs_rulebook *rules, const gs_def *definition, const gs_val *arguments,
                        gs_val *result);
