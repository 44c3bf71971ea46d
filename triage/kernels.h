// Whether the unoptimised run is right itself: by the operators' formulas, by stored outputs, and by other compilers.
#pragma once

#include "triage/oracle.h"

// The verdict on the oracle's test as a whole.
gs_trial gs_judge_kernels(gs_oracle *oracle);
// The same, but a failure has a `test` of the first node that fails alone, if there is one. With `every_node`, nodes
// are checked even if the outputs look right.
gs_trial gs_find_faulty_kernel(gs_oracle *oracle, bool every_node);
// Whether some node of the unoptimised run is beyond its formula, even if the outputs do not show it.
bool gs_has_faulty_node(gs_oracle *oracle);
// For a rewriter, whose result runs on another's kernels: whether the outputs would agree if those kept to the
// formulas.
bool gs_runtime_is_at_fault(gs_oracle *oracle, const gs_outcome *optimised);
