// Symptoms and buckets: the blamed passes, the kind of failure, and as little else as tells two bugs apart.
#include "triage/cause.h"

#include <string.h>

#include "triage/surgery.h"
#include "worker/wording.h"

const char *gs_failure_key(gs_arena *arena, const gs_trial *trial) {
  static const char *const differences[] = {
      [GS_VALUES_DIFFER] = "wrong values", [GS_SHAPES_DIFFER] = "wrong shape", [GS_DTYPES_DIFFER] = "wrong dtype"};
  if (trial->result == GS_MISMATCH)
    return trial->difference.effect == GS_CHANGES_INPUT ? "overwritten input" : differences[trial->difference.kind];
  if (trial->result == GS_OPTIMISER_ERROR)
    return gs_format(arena, "error: %s", gs_normalise_message(arena, trial->detail));
  return trial->result == GS_CRASH || trial->defect ? trial->detail : gs_result_name(trial->result);
}

bool gs_graft_is_blamed(gs_arena *arena, const gs_target *target, const gs_graft *graft, const gs_strings *passes) {
  gs_strings aimed = gs_aimed_passes(arena, target, graft);
  GS_EACH (pass, aimed)
    if (gs_contains(passes, *pass))
      return true;
  return false;
}

bool gs_graft_may_have_fired(gs_arena *arena, const gs_target *target, const gs_graft *graft, const gs_strings *fired) {
  return !gs_aimed_passes(arena, target, graft).count || gs_graft_is_blamed(arena, target, graft, fired);
}

// A near miss is "kind: what was changed", or several of those.
static const char *change_key(gs_arena *arena, const char *near_miss, bool in_detail) {
  if (!near_miss)
    return "as written";
  if (strstr(near_miss, "; "))
    return "several changes";
  size_t length = strcspn(near_miss, ":");
  const char *kind = gs_strndup(arena, near_miss, length);
  return in_detail ? gs_format(arena, "%s %s", kind, gs_normalise_message(arena, near_miss + length)) : kind;
}

static const char *culprit(gs_arena *arena, const gs_finding *finding) {
  if (finding->trial.op)
    return gs_format(arena, "%s kernel", finding->trial.op);
  return finding->passes.count ? finding->passes.items[0] : finding->trial.unoptimised ? "unoptimised" : "no pass";
}

// A kernel has no graft to tell its bugs apart, but it has a dtype, and fails in one way.
static const char *kernel_symptom(gs_arena *arena, const gs_finding *finding) {
  const gs_trial *trial = &finding->trial;
  const gs_tensors *inputs = &finding->test.inputs;
  return gs_format(arena, "%s: %s; effect %d; %s", culprit(arena, finding), gs_failure_key(arena, trial),
                   trial->difference.effect, inputs->count ? gs_dtype_name(inputs->items[0].dtype) : "");
}

static gs_strings operators_except(gs_arena *arena, const gs_target *target, const gs_model *model, const char *list) {
  gs_strings operators = gs_model_operators(arena, model), excepted = gs_operator_list(arena, target, list);
  GS_KEEP(op, operators, !gs_contains(&excepted, *op));
  return operators;
}

// A pass that handles one operator which only moves data tends to handle them all, in the same code.
static const char *in_operators(gs_arena *arena, const gs_target *target, const gs_model *model, const char *failure) {
  gs_strings operators = operators_except(arena, target, model, "exact_operators");
  if (!operators.count)
    operators = operators_except(arena, target, model, "neutral_operators");
  return operators.count ? gs_format(arena, "%s in %s", failure, gs_join(arena, &operators, ", ")) : failure;
}

bool gs_blames_a_stage(gs_arena *arena, const gs_target *target, const gs_finding *finding) {
  gs_strings stages = gs_operator_list(arena, target, "stages");
  return stages.count && (!finding->passes.count || gs_contains(&stages, finding->passes.items[0]));
}

// Before reduction, the best guess at a cause is how the test was made. Wrong values say least for themselves, and so
// need most of that.
const char *gs_symptom(gs_arena *arena, const gs_target *target, const gs_finding *finding) {
  if (finding->trial.unoptimised)
    return kernel_symptom(arena, finding);
  const char *failure =
      gs_format(arena, "%s: %s", gs_join(arena, &finding->passes, " + "), gs_failure_key(arena, &finding->trial));
  if (finding->trial.defect && !gs_is_uninitialised_output(finding->trial.defect))
    return failure; // Its stack says more.
  bool in_detail = finding->trial.difference.kind == GS_VALUES_DIFFER;
  if (gs_blames_a_stage(arena, target, finding))
    return in_detail ? in_operators(arena, target, finding->test.model, failure) : failure;
  GS_EACH (graft, finding->test.grafts)
    if (gs_graft_is_blamed(arena, target, graft, &finding->passes))
      return gs_format(arena, "%s; %s; %s", failure, in_detail ? graft->pattern : "",
                       change_key(arena, graft->near_miss, in_detail));
  return failure;
}

// One bug can fail in many ways, so what the pass overlooks comes before how it fails. Passes after the first only take
// its pattern over.
static const char *cause_of(gs_arena *arena, const gs_target *target, const gs_finding *finding) {
  const char *pass = culprit(arena, finding);
  const gs_defect *defect = finding->trial.defect;
  if (finding->test.earlier.count && !defect)
    return gs_format(arena, "%s: fails given an earlier run", pass);
  // A kernel that loses digits does so on large inputs first, and on others by chance.
  bool loses_digits =
      finding->trial.op && finding->conditions.count == 1 && gs_same(finding->conditions.items[0], GS_LARGE_INPUT);
  if (finding->conditions.count && !defect && !loses_digits &&
      (finding->trial.op || !gs_blames_a_stage(arena, target, finding)))
    return gs_format(arena, "%s: fails given %s", pass, gs_join(arena, &finding->conditions, " and "));
  const char *failure = gs_format(arena, "%s: %s", pass, gs_failure_key(arena, &finding->trial));
  // Whichever node reads a damaged tensor complains of it, so the words of a checker say little.
  bool invalid = finding->trial.result == GS_OPTIMISER_ERROR && finding->trial.optimised.flaw == GS_INVALID_MODEL;
  if (finding->trial.op)
    return failure;
  // The reducer leaves much inside a subgraph or a function that has no part in the failure.
  GS_EACH (node, finding->test.model->graph.nodes)
    if (invalid && gs_wraps_nodes(finding->test.model, node))
      return gs_format(arena, "%s: invalid model with a subgraph or a function", pass);
  if (invalid)
    failure = gs_format(arena, "%s: invalid model", pass);
  else if (finding->trial.difference.kind != GS_VALUES_DIFFER && !(defect && gs_is_uninitialised_output(defect)))
    return failure;
  return in_operators(arena, target, finding->test.model, failure);
}

const char *gs_with_usages(gs_arena *arena, const gs_finding *finding, const char *text) {
  return finding->usages.count ? gs_format(arena, "%s, with %s", text, gs_join(arena, &finding->usages, " and "))
                               : text;
}

const char *gs_bucket(gs_arena *arena, const gs_target *target, const gs_finding *finding) {
  return gs_with_usages(arena, finding, cause_of(arena, target, finding));
}

gs_strings gs_twin_buckets(gs_arena *arena, const gs_target *target, const gs_finding *finding) {
  gs_strings twins = gs_operator_list(arena, target, "twin_passes"), buckets = {0};
  for (size_t i = 0; finding->passes.count && i < twins.count / 2 * 2; i++)
    if (gs_same(twins.items[i], finding->passes.items[0]))
      GS_PUSH(arena, &buckets, gs_format(arena, "%s%s", twins.items[i ^ 1], finding->bucket + strlen(twins.items[i])));
  return buckets;
}
