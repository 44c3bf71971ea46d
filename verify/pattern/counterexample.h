// Diagnostics for an instance of a pattern that breaks a claim.
#pragma once

#include "verify/pattern/rewrite.h"

// The variables that the inputs and attributes bind, as `T = float, M = 1, S = [2, 1]`. It lasts as long as the path.
const char *gs_variables_text(const gs_explorer *explorer, const int64_t *witness);

// Each takes an explorer at the path, with its reasons, and a witness that breaks the claim.
void gs_report_wrong_output(const gs_explorer *explorer, const int64_t *witness, gs_diags *diags);
void gs_report_wrong_rewrite(const gs_explorer *explorer, const int64_t *witness, gs_diags *diags);
// Why values are refuted or undecided, or where a NaN or an infinity changes.
void gs_report_values(gs_arena *arena, const gs_pattern *pattern, const gs_rewrite_proof *proof, gs_diags *diags);
void gs_report_guards(const gs_pattern *pattern, const gs_strings *guards, gs_diags *diags);
