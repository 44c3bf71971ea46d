// The constants that a `becomes` computes from those of its pattern, such as `const folded = w * gain`.
#pragma once

#include "ir/unit.h"

// Turns each into ONNX nodes at the head of the rewrite, and each number in them into a constant of its own. Afterwards
// the rewrite's inputs are plain fills, and a type that was declared for a computed constant is among its value_infos.
bool gs_lower_computed_constants(gs_arena *arena, gs_pattern *pattern, gs_diags *diags);
