// Puts what an execution found into diagnostics, in the user's names.
#pragma once

#include "smt/solver.h"
#include "symexec/fact.h"

// An error with the message `headline` at the last constraint of a conflict among the path's assumed ones, and a note
// at each of the others. With `name_node`, the message also names the node that fails.
void gs_report_conflict(gs_solver *solver, gs_path *path, const char *headline, bool name_node, gs_span fallback,
                        gs_diags *diags);
// A warning for each of the first few distinct doubts; an error where a rule or the pattern is itself at fault.
void gs_report_doubts(const gs_path *path, const char *headline, gs_span fallback, gs_diags *diags);
// Appends the diagnostics of `from`, with copies of their text. `to` may be NULL.
void gs_copy_diags(gs_diags *to, const gs_diags *from);
// The fact's type as source text. The witness may be NULL.
const char *gs_fact_text(const gs_path *path, const gs_fact *fact, const int64_t *witness);

static inline gs_span gs_span_or(gs_span span, gs_span fallback) { return span.source ? span : fallback; }
