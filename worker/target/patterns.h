// The built-in patterns that suit a target.
#pragma once

#include "ir/unit.h"
#include "worker/worker.h"

// A built-in target gets those in patterns/NAME/, and every other that triggers one of its passes. Nothing is known of
// a user's target: it gets those of ONNX Runtime, and a rewriter those of the other rewriters too.
bool gs_load_target_patterns(gs_arena *arena, const gs_worker_options *options, gs_unit *unit, gs_diags *diags);
// For a built-in target, the other built-in patterns that are plain ONNX and need no setting. A guided campaign turns
// to them as the target's `own` go stale.
gs_patterns gs_patterns_to_borrow(gs_arena *arena, const gs_worker_options *options, const gs_rulebook *rules,
                                  const gs_patterns *own);
