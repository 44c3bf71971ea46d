#include "jobs/campaign/proofs.h"

#include <inttypes.h>
#include <string.h>

#include "base/random.h"
#include "frontend/frontend.h"
#include "triage/cause.h"
#include "triage/proof.h"
#include "triage/surgery.h"

enum { EFFORT = 1 }; // per cent of that of `equiv`: a proof that needs more would cost hundreds of tests
// The share of tests that are proved even if their kind of change is known. It is half at this many tests, and falls.
static const double LEAST_SAMPLE = 0.01, SAMPLE_TESTS = 30;
// The share of tests that offer their whole model although a graft was changed. A graft alone has fixed sizes.
static const double WHOLE_SHARE = 0.1, WHOLE_SHARE_IF_SYMBOLIC = 0.5;

// Whether the compiler hands back its graph of a single Relu.
static bool hands_back_graphs(gs_arena *arena, const gs_bench *bench) {
  static const char text[] =
      "<ir_version: 7, opset_import: [\"\" : 13]> probe (float[1] x) => (float[1] y) {y = Relu(x)}";
  gs_unit unit = {0};
  gs_test test = {0};
  gs_random random = {0};
  gs_diags diags = {.arena = arena};
  const gs_source source = {.path = "probe.gs", .text = text, .size = sizeof text - 1};
  if (!gs_load_source(arena, &source, &unit, &diags) ||
      !gs_test_from_model(arena, bench->rules, NULL, unit.models.items[0], &random, &test, &diags))
    return false;
  const gs_job job = {.test = &test,
                      .mode = GS_OPTIMISED,
                      .disabled = bench->disabled,
                      .compile_only = true,
                      .skip_passes = true,
                      .wants_model = true};
  return gs_worker_run(arena, bench->worker, &job).model.size > 0;
}

static bool can_prove(gs_arena *arena, gs_lane *lane) {
  if (!lane->probed && !lane->campaign->worker->sanitizer.name)
    lane->proves = hands_back_graphs(arena, &lane->bench);
  lane->probed = true;
  return lane->proves;
}

// Hashed, since the store keeps every kind that has been met.
static void set_change(gs_test_record *record, const char *place, const char *variant) {
  record->change =
      gs_format(record->arena, "change %016" PRIx64, gs_hash_mix(gs_hash_string(place), gs_hash_string(variant)));
}

static bool may_have_changed(gs_arena *arena, const gs_target *target, const gs_graft *graft, const gs_strings *fired) {
  return graft->enclosure == GS_IN_GRAPH && gs_graft_may_have_fired(arena, target, graft, fired);
}

static bool has_symbolic_size(const gs_model *model) {
  GS_EACH (input, model->graph.inputs)
    GS_EACH (dim, input->type.dims)
      if (dim->kind != GS_DIM_FIXED)
        return true;
  return false;
}

// One change of each test is drawn, so that the choice does not depend on what has been proved before.
static void draw_change(gs_test_record *record, const gs_target *target, const gs_test *test, const gs_strings *fired) {
  gs_random random = gs_random_start(record->digest, ~record->index);
  GS_VEC(size_t) changed = {0};
  for (size_t i = 0; i < test->grafts.count; i++)
    if (may_have_changed(record->evidence, target, &test->grafts.items[i], fired))
      GS_PUSH(record->evidence, &changed, i);
  bool symbolic = has_symbolic_size(test->model);
  if (!changed.count || gs_random_chance(&random, symbolic ? WHOLE_SHARE_IF_SYMBOLIC : WHOLE_SHARE)) {
    record->changed_graft = SIZE_MAX;
    set_change(record, fired->items[gs_random_below(&random, fired->count)], symbolic ? "symbolic" : "fixed");
  } else {
    record->changed_graft = changed.items[gs_random_below(&random, changed.count)];
    const gs_graft *graft = &test->grafts.items[record->changed_graft];
    set_change(record, graft->pattern, graft->near_miss ? "a near miss" : "as written");
  }
  record->sampled = gs_random_chance(&random, LEAST_SAMPLE + SAMPLE_TESTS / (SAMPLE_TESTS + (double)record->index));
}

static bool is_wrong_change(const gs_finding *finding) {
  return finding->passes.count && (finding->trial.result == GS_MISMATCH || finding->trial.optimised.flaw);
}

void gs_note_change(gs_test_record *record, gs_lane *lane, const gs_test *test, const gs_trial *trial) {
  const gs_strings *fired = &trial->optimised.passes;
  bool passed = trial->result == GS_OK && trial->optimised.status == GS_RAN && fired->count;
  if ((!passed && !is_wrong_change(&record->finding)) || !can_prove(record->evidence, lane))
    return;
  if (passed) {
    draw_change(record, lane->campaign->target, test, fired);
    return;
  }
  record->proof.verdict = GS_REFUTED;
  record->proof.passes = gs_copy_strings(record->arena, &(gs_strings){record->finding.passes.items, 1});
  set_change(record, record->symptom, "");
}

// Cut out of its seed, a graft has inputs that take any value, and the prover has little else to see through. The
// whole test if it cannot be cut out.
static const gs_test *graft_alone(gs_arena *arena, const gs_bench *bench, const gs_test *whole, const gs_graft *graft) {
  const gs_nodes *nodes = &whole->model->graph.nodes;
  bool *marked = GS_ARRAY(arena, bool, nodes->count);
  for (size_t i = 0; i < nodes->count; i++)
    marked[i] = gs_contains(&graft->nodes, nodes->items[i].name) || gs_contains(&graft->probes, nodes->items[i].name);
  gs_recording recording = gs_record(arena, bench, whole);
  gs_test *test = gs_copy_test(arena, whole);
  if (!gs_keep_nodes(arena, test, marked, &recording))
    return whole;
  test->grafts.items = gs_duplicate(arena, graft, 1, sizeof *graft);
  test->grafts.count = 1;
  gs_prune_test(arena, test);
  return test->model->graph.nodes.count && gs_prove_test(arena, bench, test, GS_VALID_ON_TARGET) ? test : whole;
}

// Without the output that it starts with, and the examples that it ends with.
static const char *general_reason(gs_arena *arena, const char *reason) {
  const char *rest = *reason == '\'' ? strstr(reason, "': ") : NULL;
  reason = rest ? rest + strlen("': ") : reason;
  return gs_strndup(arena, reason, strcspn(reason, ":;\n"));
}

// A refutation counts only if the compiler's own runs part. They do not where it approximates on purpose.
bool gs_prove_change(gs_test_record *record, gs_lane *lane, const gs_test *test) {
  gs_arena *arena = record->evidence;
  if (record->changed_graft < test->grafts.count)
    test = graft_alone(arena, &lane->bench, test, &test->grafts.items[record->changed_graft]);
  gs_proof_trial tried = gs_try_proof(arena, &lane->bench, test, EFFORT);
  bool fails = tried.test && gs_confirm(arena, &lane->bench, tried.test, &tried.trial, &record->finding);
  gs_recorded_proof *proof = &record->proof;
  proof->verdict = tried.verdict;
  if (fails) {
    tried.passes = record->finding.passes;
    tried.passes.count = tried.passes.count > 0;
    proof->failure = gs_result_name(record->finding.trial.result);
  } else if (tried.verdict == GS_REFUTED) {
    proof->verdict = GS_UNDECIDED;
    proof->reason = "the graphs differ, but the compiler's two runs agree";
  } else if (tried.verdict == GS_UNDECIDED) {
    proof->reason = gs_bucket_line(record->arena, general_reason(arena, tried.reason));
  }
  GS_EACH (pass, tried.passes)
    if (!gs_contains(&proof->passes, *pass))
      GS_PUSH(record->arena, &proof->passes, gs_strdup(record->arena, *pass));
  return fails;
}
