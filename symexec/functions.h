// What ONNX demands of a model's local functions, whether or not anything calls them.
#pragma once

#include "symexec/exec.h"

// Each imports the domains that it uses, at versions where its operators are the model's, and each node suits its
// operator's signature. False when it met a false constraint, as in exec.h.
bool gs_check_functions(gs_exec *exec);
