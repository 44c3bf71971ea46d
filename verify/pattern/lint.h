// Warnings about clauses of a pattern that do not do what their author probably meant.
#pragma once

#include "verify/opsets.h"

// Warns of each dtype that a clause names and no valid instance has, and of each `when` that no valid instance breaks.
// `classes` are those in which the pattern is valid. What is not proved within a budget gets no warning.
void gs_lint_pattern(gs_arena *scratch, const gs_verifier *verifier, const gs_pattern *pattern,
                     const gs_opset_classes *classes, gs_diags *diags);
