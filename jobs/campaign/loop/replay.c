// Replays stored findings through the oracle, and says which still fail.
#include "jobs/campaign/loop/replay.h"

#include <inttypes.h>

#include "base/json.h"
#include "jobs/campaign/report/summary.h"

bool gs_still_fails(const gs_replay *replay) { return replay->result != GS_OK && replay->result != GS_INVALID; }

size_t gs_replays_failing(const gs_replays *replays) {
  size_t count = 0;
  GS_EACH (replay, *replays)
    count += gs_still_fails(replay);
  return count;
}

size_t gs_replays_undecided(const gs_replays *replays) {
  size_t count = 0;
  GS_EACH (replay, *replays)
    count += replay->result == GS_INVALID;
  return count;
}

static size_t count_fixed(const gs_replays *replays) {
  return replays->count - gs_replays_failing(replays) - gs_replays_undecided(replays);
}

// A sanitizer's finding is fixed only if that sanitizer has looked again. NULL if so.
static const char *why_not_fixed(gs_arena *arena, const gs_trial *trial, const char *sanitizer) {
  if (!gs_same(trial->optimised.inspection.tool, sanitizer))
    return gs_format(arena, "it was found with --sanitizer %s", sanitizer);
  return gs_strdup(arena, trial->unchecked);
}

static void judge(gs_arena *arena, gs_arena *scratch, const gs_bench *bench, const char *sanitizer, gs_test *test,
                  gs_replay *replay) {
  int64_t opset = gs_opset_version(&test->model->opsets, ""), newest = bench->target->support.newest_opset;
  if (opset > newest) {
    replay->result = GS_INVALID;
    replay->detail =
        gs_format(arena, "the model has opset %" PRId64 ", and the compiler reads up to %" PRId64, opset, newest);
    return;
  }
  // An older compiler refuses a newer IR version even where the model uses nothing of it.
  if (test->model->ir_version > bench->target->support.newest_ir_version)
    test->model->ir_version = bench->target->support.newest_ir_version;
  gs_trial trial = gs_try(scratch, bench, test);
  replay->result = trial.result;
  gs_finding finding = {0};
  if (gs_still_fails(replay) && !gs_confirm(scratch, bench, test, &trial, &finding))
    replay->result = GS_INVALID; // failing now and then is not being fixed
  replay->detail = gs_strdup(arena, trial.detail);
  if (trial.result == GS_OK && gs_names_a_defect(replay->finding.kind)) {
    replay->detail = why_not_fixed(arena, &trial, sanitizer);
    replay->result = replay->detail ? GS_INVALID : GS_OK;
  }
  GS_EACH (pass, finding.passes)
    GS_PUSH(arena, &replay->passes, gs_strdup(arena, *pass));
}

static bool replay_finding(gs_arena *arena, const gs_bench *bench, const char *sanitizer, gs_replay *replay,
                           gs_diags *diags) {
  gs_test test = {0};
  if (!gs_load_test(arena, bench->rules, gs_format(arena, "%s/model.onnx", replay->folder), &test, diags))
    return false;
  gs_arena *scratch = gs_arena_new(arena);
  judge(arena, scratch, bench, sanitizer, &test, replay);
  gs_arena_free(scratch);
  const char *fault = gs_worker_fault(bench->worker);
  return !fault || gs_error(diags, GS_NOWHERE, "the worker failed on %s: %s", replay->folder, fault);
}

bool gs_replay_campaign(gs_arena *arena, const gs_bench *bench, const char *folder, gs_replays *replays,
                        gs_diags *diags) {
  gs_store *store = gs_store_read(arena, folder, diags);
  if (!store)
    return false;
  gs_store_begin(store);
  gs_settings settings = gs_store_settings(arena, store);
  gs_examples findings = gs_store_examples(arena, store, GS_TALLY_FINDING);
  if (!gs_store_commit(store))
    return false;
  gs_bench same = *bench;
  same.disabled = gs_split_lines(arena, gs_setting_value(&settings, "disabled"));
  GS_EACH (pass, bench->disabled)
    GS_PUSH(arena, &same.disabled, *pass);
  GS_EACH (finding, findings) {
    gs_replay replay = {*finding, gs_format(arena, "%s/%s", folder, gs_example_folder(arena, finding))};
    if (!replay_finding(arena, &same, gs_setting_value(&settings, "sanitizer"), &replay, diags))
      return false;
    GS_PUSH(arena, replays, replay);
  }
  return true;
}

static const char *status_of(const gs_replay *replay) {
  return replay->result == GS_OK ? "fixed" : replay->result == GS_INVALID ? "undecided" : "failing";
}

void gs_print_replays(gs_text *out, const gs_replays *replays) {
  GS_EACH (replay, *replays) {
    const char *before = gs_blame_text(out->arena, &replay->finding.passes);
    const char *now = gs_blame_text(out->arena, &replay->passes), *kind = gs_result_name(replay->result);
    gs_putf(out, "%-9s  %s: %s in %s", status_of(replay), replay->folder, replay->finding.kind, before);
    if (gs_still_fails(replay) && !(gs_same(kind, replay->finding.kind) && gs_same(now, before)))
      gs_putf(out, "; now %s in %s", kind, now);
    gs_put(out, "\n");
    if (replay->result == GS_INVALID)
      gs_print_excerpt(out, replay->detail ? replay->detail : "");
  }
  gs_putf(out, "%s replayed: %zu still failing, %zu fixed, %zu undecided\n",
          gs_counted(out->arena, replays->count, "finding"), gs_replays_failing(replays), count_fixed(replays),
          gs_replays_undecided(replays));
}

json_t *gs_replays_json(const gs_replays *replays) {
  json_t *list = json_array();
  GS_EACH (replay, *replays)
    json_array_append_new(list, json_pack("{s:I, s:o, s:o, s:s, s:s, s:o, s:o}", "id",
                                          (json_int_t)replay->finding.number, "folder", gs_json_string(replay->folder),
                                          "bucket", gs_json_string(replay->finding.bucket), "status", status_of(replay),
                                          "verdict", gs_result_name(replay->result), "passes",
                                          gs_json_strings(&replay->passes), "detail", gs_json_string(replay->detail)));
  return json_pack("{s:I, s:I, s:I, s:o}", "failing", (json_int_t)gs_replays_failing(replays), "fixed",
                   (json_int_t)count_fixed(replays), "undecided", (json_int_t)gs_replays_undecided(replays), "findings",
                   list);
}
