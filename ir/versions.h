// What depends on the version of ONNX's format, its "IR version".
#pragma once

#include "ir/graph.h"

#define GS_IR_WITH_DEFAULTS 4  // an initializer need not be an input, and one that is can be overridden
#define GS_IR_WITH_FUNCTIONS 8 // local functions

// The oldest version, from `least` on, that has the model's opsets and its kinds of function.
int64_t gs_ir_version_for(const gs_model *model, int64_t least);
// Whether the main graph has an initializer of that name which is only an input's default: a caller may feed any other
// value of the input's type, so nothing may be concluded from its data. Every other initializer is a constant.
bool gs_is_default(const gs_model *model, const char *name);
