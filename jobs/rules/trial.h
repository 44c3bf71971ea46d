// One case on one target: what the rule predicts, what the target does, and whether a difference is known.
#pragma once

#include "jobs/rules/known.h"
#include "verify/rule/case.h"
#include "worker/worker.h"

// A target that rules are tested against.
typedef struct gs_side {
  gs_worker_options options;
  const gs_target *target;
  gs_settings config; // of every case
  gs_rulings known;
  bool use_known; // false: neither `known` nor the target's corners excuse anything
} gs_side;

typedef enum gs_trial_kind {
  GS_AGREES,
  GS_NOT_RUN, // the rule is undecided, an output is too large, or the worker is broken
  // Worth a note, but they say nothing against the rule.
  GS_LACKS,
  GS_CRASHES_ON_INVALID,
  // What the target does, as the rule sees it.
  GS_ACCEPTS_INVALID,
  GS_REJECTS_VALID,
  GS_CRASHES_ON_VALID,
  GS_OTHER_TYPE,
  GS_OTHER_VALUES,
  GS_RULE_FAILS, // to evaluate
  GS_TRIAL_KIND_COUNT,
} gs_trial_kind;

#define GS_FIRST_DISAGREEMENT GS_ACCEPTS_INVALID

const char *gs_trial_kind_name(gs_trial_kind kind);

typedef struct gs_trial {
  gs_trial_kind kind;
  gs_prediction ours;
  const char *theirs; // the output types, or the target's message
  const char *cause;  // the condition or the corner that the case breaks, else the target's message without its numbers
  bool empty;         // an input has no elements
  const char *side, *why; // both NULL unless the disagreement is known
} gs_trial;

// One thread's means of running trials.
typedef struct gs_bench {
  const gs_side *side;
  gs_worker *worker;
  const gs_rulebook *builtin; // a disagreement is known only if these rules have it too
} gs_bench;

gs_trial gs_try_case(gs_arena *arena, const gs_bench *bench, const gs_subject *subject, const gs_model *model);
// The reason of a corner of the target in which the case lies, or NULL.
const char *gs_corner_of(gs_arena *arena, const gs_side *side, const gs_subject *subject, const gs_model *model);
// Whether two rules say the same of a case.
bool gs_same_prediction(gs_arena *arena, const gs_prediction *a, const gs_prediction *b);
// A case that is as light as it can be made by small steps, and still gives a trial like that one. If it is not
// `model`, then `*theirs` is what the target made of it.
const gs_model *gs_shrink_case(gs_arena *arena, const gs_bench *bench, const gs_subject *subject, const gs_model *model,
                               const gs_trial *like, const char **theirs);
// Of the same kind and cause, and both known or both new.
bool gs_same_disagreement(const gs_trial *a, const gs_trial *b);
