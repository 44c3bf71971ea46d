// Diagnostics for an instance of a pattern that breaks a claim.
#pragma once

#include "verify/explore.h"

// Each takes an explorer at the path, with its reasons, and a witness that breaks the claim.
void gs_report_wrong_output(const gs_explorer *explorer, const int64_t *witness, gs_diags *diags);
void gs_report_wrong_rewrite(const gs_explorer *explorer, const int64_t *witness, gs_diags *diags);
