// Replays stored findings through the oracle, and says which still fail.
#include "jobs/campaign/loop/replay.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "jobs/campaign/record.h"
#include "jobs/campaign/report/summary.h"
#include "jobs/campaign/store/editions.h"
#include "triage/title.h"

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

typedef struct replayer {
  gs_arena *arena; // of the replays
  gs_bench bench;
  const char *sanitizer; // that the findings were made with
  bool renames;          // they come from another Graftsmith, which may have given other buckets
  gs_diags *diags;
} replayer;

// What this Graftsmith calls the finding, so that it is recognised when a test meets it again.
static void rename_finding(const replayer *replayer, gs_arena *scratch, gs_finding *now, gs_example *stored) {
  gs_arena *arena = replayer->arena;
  gs_reduce(scratch, &replayer->bench, now);
  if (!gs_same(now->passes.count ? now->passes.items[0] : "", stored->passes.count ? stored->passes.items[0] : ""))
    return;
  if (!*stored->title)
    stored->title = gs_bucket_line(arena, gs_title(scratch, now));
  gs_strings buckets = gs_bucket_lines(arena, replayer->bench.target, now);
  GS_EACH (bucket, buckets)
    if (!gs_same(*bucket, stored->bucket) && !gs_contains(&stored->aliases, *bucket))
      GS_PUSH(arena, &stored->aliases, *bucket);
}

static void judge(const replayer *replayer, gs_arena *scratch, gs_test *test, gs_replay *replay) {
  gs_arena *arena = replayer->arena;
  const gs_bench *bench = &replayer->bench;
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
    replay->detail = why_not_fixed(arena, &trial, replayer->sanitizer);
    replay->result = replay->detail ? GS_INVALID : GS_OK;
  }
  GS_EACH (pass, finding.passes)
    GS_PUSH(arena, &replay->passes, gs_strdup(arena, *pass));
  if (replayer->renames && gs_same(gs_result_name(replay->result), replay->finding.kind))
    rename_finding(replayer, scratch, &finding, &replay->finding);
}

static void remove_copy(void *folder) { gs_remove_folder(folder); }

// The store's copy is run, since the folder is the user's to edit. NULL on failure.
static const char *unpack(gs_arena *arena, gs_store *store, gs_example example, gs_diags *diags) {
  gs_store_load_files(arena, store, &example, true);
  const char *parent = getenv("TMPDIR");
  char *folder = gs_format(arena, "%s/graftsmith-replay-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
  if (!mkdtemp(folder)) {
    gs_file_error(diags, folder, "make the folder", errno);
    return NULL;
  }
  gs_arena_defer(arena, remove_copy, folder);
  return !store->database->failed && gs_write_kept_files(arena, &example.files, folder, diags) ? folder : NULL;
}

static bool replay_finding(const replayer *replayer, gs_store *store, const gs_example *finding, gs_replay *replay) {
  gs_arena *arena = replayer->arena, *scratch = gs_arena_new(arena);
  *replay =
      (gs_replay){*finding, gs_format(arena, "%s/%s", store->folder, gs_example_folder(arena, finding)), GS_INVALID};
  const char *copy = unpack(scratch, store, *finding, replayer->diags);
  gs_diags problems = {.arena = scratch};
  gs_test test = {0};
  if (copy && gs_load_test(scratch, replayer->bench.rules, gs_format(scratch, "%s/model.onnx", copy), &test, &problems))
    judge(replayer, scratch, &test, replay);
  else if (problems.list.count)
    replay->detail = gs_strdup(arena, problems.list.items[0].message);
  gs_arena_free(scratch);
  replay->finding.status = replay->result == GS_OK ? GS_FIXED : gs_still_fails(replay) ? GS_FAILING : GS_NOT_DECIDED;
  replay->finding.remark = replay->result == GS_INVALID ? replay->detail : NULL;
  const char *fault = gs_worker_fault(replayer->bench.worker);
  return copy &&
         (!fault || gs_error(replayer->diags, GS_NOWHERE, "the worker failed on %s: %s", replay->folder, fault));
}

static bool is_other_graftsmith(gs_arena *arena, const gs_settings *then, const gs_settings *now) {
  gs_strings changed = gs_differing_settings(arena, then, now);
  return gs_contains(&changed, "graftsmith") || gs_contains(&changed, "rules");
}

// `now` may be NULL, and then no finding gets an alias.
static bool replay_folder(replayer replayer, const char *folder, const gs_settings *now, gs_replays *replays) {
  gs_arena *arena = replayer.arena;
  gs_store *store = gs_store_read(arena, folder, replayer.diags);
  if (!store)
    return false;
  gs_store_begin(store);
  gs_settings settings = gs_store_settings(arena, store);
  gs_examples findings = gs_store_examples(arena, store, GS_TALLY_FINDING);
  if (!gs_store_commit(store))
    return false;
  gs_strings disabled = gs_split_lines(arena, gs_setting_value(&settings, "disabled"));
  GS_EACH (pass, replayer.bench.disabled)
    GS_PUSH(arena, &disabled, *pass);
  replayer.bench.disabled = disabled;
  replayer.sanitizer = gs_setting_value(&settings, "sanitizer");
  replayer.renames = now && is_other_graftsmith(arena, &settings, now);
  GS_EACH (finding, findings) {
    gs_replay replay;
    if (!replay_finding(&replayer, store, finding, &replay))
      return false;
    GS_PUSH(arena, replays, replay);
  }
  return true;
}

bool gs_replay_campaign(gs_arena *arena, const gs_bench *bench, const char *folder, gs_replays *replays,
                        gs_diags *diags) {
  return replay_folder((replayer){arena, *bench, .diags = diags}, folder, NULL, replays);
}

// A failure that looks like one that no longer fails is reduced again.
static bool store_replay(gs_store *store, const gs_example *finding) {
  gs_store_begin(store);
  gs_store_update_finding(store, finding);
  if (finding->status != GS_FAILING)
    GS_EXECUTE(store->database, "DELETE FROM repeats WHERE bucket = ?", "t", finding->bucket);
  return gs_store_commit(store);
}

static bool replay_own(replayer replayer, gs_store *store, const gs_examples *findings, gs_replays *replays) {
  gs_settings settings = gs_store_settings(replayer.arena, store);
  gs_editions editions = gs_store_editions(replayer.arena, store);
  const gs_settings *before = editions.count ? &editions.items[editions.count - 1].settings : &settings;
  replayer.sanitizer = gs_setting_value(&settings, "sanitizer");
  GS_EACH (finding, *findings) {
    replayer.renames = finding->status == GS_NOT_REPLAYED && is_other_graftsmith(replayer.arena, before, &settings);
    gs_replay replay;
    if (!replay_finding(&replayer, store, finding, &replay) || !store_replay(store, &replay.finding))
      return false;
    GS_PUSH(replayer.arena, replays, replay);
  }
  return true;
}

bool gs_replay_before_run(gs_arena *arena, const gs_campaign *campaign, gs_store *store, const gs_strings *folders,
                          gs_replays *replays, gs_diags *diags) {
  gs_strings others = {0};
  GS_EACH (folder, *folders)
    if (!gs_is_same_file(*folder, store->folder))
      GS_PUSH(arena, &others, *folder);
  gs_settings settings = gs_store_settings(arena, store);
  gs_examples own = gs_store_examples(arena, store, GS_TALLY_FINDING);
  GS_KEEP(finding, own, others.count < folders->count || finding->status == GS_NOT_REPLAYED);
  if (store->database->failed || own.count + others.count == 0)
    return !store->database->failed;
  gs_arena *held = gs_arena_new(arena);
  gs_bench bench = {gs_worker_start(held, campaign->worker, diags), campaign->target,
                    campaign->generator_options->rules, campaign->disabled};
  const replayer replayer = {arena, bench, .diags = diags};
  bool replayed = bench.worker != NULL;
  GS_EACH (folder, others)
    replayed = replayed && replay_folder(replayer, *folder, &settings, replays);
  replayed = replayed && replay_own(replayer, store, &own, replays);
  gs_arena_free(held);
  return replayed;
}

void gs_print_replays(gs_text *out, const gs_replays *replays) {
  GS_EACH (replay, *replays) {
    const char *before = gs_blame_text(out->arena, &replay->finding.passes);
    const char *now = gs_blame_text(out->arena, &replay->passes), *kind = gs_result_name(replay->result);
    gs_putf(out, "%-9s  %s: %s in %s", gs_status_name(replay->finding.status), replay->folder, replay->finding.kind,
            before);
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
    json_array_append_new(
        list, json_pack("{s:I, s:o, s:o, s:s, s:s, s:o, s:o}", "id", (json_int_t)replay->finding.number, "folder",
                        gs_json_string(replay->folder), "bucket", gs_json_string(replay->finding.bucket), "status",
                        gs_status_name(replay->finding.status), "verdict", gs_result_name(replay->result), "passes",
                        gs_json_strings(&replay->passes), "detail", gs_json_string(replay->detail)));
  return json_pack("{s:I, s:I, s:I, s:o}", "failing", (json_int_t)gs_replays_failing(replays), "fixed",
                   (json_int_t)count_fixed(replays), "undecided", (json_int_t)gs_replays_undecided(replays), "findings",
                   list);
}
