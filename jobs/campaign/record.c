// Takes one test from its index to a record: generated, tried and confirmed, and when asked proved and reduced.
#include "jobs/campaign/record.h"
#include "worker/wording.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "frontend/frontend.h"
#include "jobs/campaign/observe.h"
#include "jobs/campaign/proofs.h"
#include "synth/usage.h"
#include "triage/cause.h"
#include "triage/oracle.h"
#include "triage/split.h"
#include "triage/title.h"

// From this test on most failures are repeats, and are blamed in the short way.
enum { FIRST_SHORT_BLAME = 200 };

static void mark(gs_test_record *record, const char *kind, const char *name) {
  GS_EACH (earlier, record->marks)
    if (gs_same(earlier->kind, kind) && gs_same(earlier->name, name))
      return;
  GS_PUSH(record->arena, &record->marks, (gs_mark){kind, gs_strdup(record->arena, name)});
  record->digest = gs_hash_mix(record->digest, gs_hash_string(name));
}

static const char *near_miss_kind(gs_arena *arena, const gs_graft *graft) {
  return graft->near_miss ? gs_strndup(arena, graft->near_miss, strcspn(graft->near_miss, ":")) : "none";
}

static void mark_test(gs_test_record *record, const gs_test *test) {
  gs_bytes model = {0};
  if (gs_encode_model(record->evidence, test->model, &model, NULL))
    record->digest = gs_hash_mix(record->digest, gs_hash_bytes(model.data, model.size));
  GS_EACH (graft, test->grafts) {
    mark(record, GS_TALLY_PATTERN, graft->pattern);
    mark(record, GS_TALLY_NEAR_MISS, near_miss_kind(record->evidence, graft));
  }
}

static void mark_passes(gs_test_record *record, const gs_strings *fired) {
  gs_strings earlier = {0};
  uint64_t path = 0;
  GS_EACH (pass, *fired) {
    GS_EACH (before, earlier)
      if (!gs_same(*before, *pass))
        mark(record, GS_TALLY_PAIR, gs_format(record->evidence, "%s" GS_PAIR_SEPARATOR "%s", *before, *pass));
    if (!gs_contains(&earlier, *pass))
      GS_PUSH(record->evidence, &earlier, *pass);
    mark(record, GS_TALLY_PASS, *pass);
    path = gs_hash_mix(path, gs_hash_string(*pass));
  }
  if (fired->count)
    mark(record, GS_TALLY_PATH, gs_format(record->evidence, "%016" PRIx64, path));
}

// Blames only among the passes that fired or were aimed at, which takes fewer compilations, and is enough to recognise
// a known cause. It falls back on all of them.
static bool confirm(gs_test_record *record, const gs_bench *bench, const gs_test *test, const gs_trial *trial) {
  gs_arena *arena = record->evidence;
  gs_strings suspects =
      trial->optimised.passes.count ? trial->optimised.passes : gs_passes_aimed_at(arena, bench->target, test);
  gs_target *target = gs_duplicate(arena, bench->target, 1, sizeof *target);
  GS_UNSHARE(arena, &target->passes);
  GS_KEEP(pass, target->passes, gs_contains(&suspects, *pass));
  target->pass_groups.count = 0;
  if (record->index >= FIRST_SHORT_BLAME && !gs_packs_grafts(target) && target->passes.count && !trial->unoptimised) {
    gs_bench *narrow = gs_duplicate(arena, bench, 1, sizeof *bench);
    narrow->target = target;
    if (!gs_confirm(arena, narrow, test, trial, &record->finding))
      return false;
    record->blamed_briefly = record->finding.passes.count;
  }
  return record->blamed_briefly || gs_confirm(arena, bench, test, trial, &record->finding);
}

static void blame_fully(gs_test_record *record, const gs_bench *bench) {
  gs_finding *finding = &record->finding;
  gs_oracle oracle = gs_oracle_for(record->evidence, bench, &finding->test);
  oracle.impatient = finding->trial.result == GS_HANG;
  gs_strings passes = gs_blame(&oracle, &finding->trial);
  finding->passes = passes.count ? passes : finding->passes;
}

// Passes after the first only take its pattern over, or fail elsewhere in the test, so they make no new symptom.
static const char *symptom_of(const gs_test_record *record, const gs_target *target) {
  gs_finding first = record->finding;
  first.passes.count = first.passes.count > 0;
  return gs_strdup(record->arena, gs_symptom(record->evidence, target, &first));
}

// Sets the record's category and symptom if there is something to examine. Returns the name of the result.
static const char *triage(gs_test_record *record, const gs_lane *lane, const gs_test *test, const gs_trial *trial) {
  if ((trial->plain.status == GS_RAN ? trial->optimised.status : trial->plain.status) == GS_UNSUPPORTED)
    return GS_RESULT_UNSUPPORTED;
  if (trial->result == GS_OK)
    return gs_verdict_name_of(trial);
  if (trial->result == GS_INVALID) {
    record->finding = (gs_finding){.test = *test, .trial = *trial};
    record->category = GS_TALLY_INVALID;
    record->symptom = gs_format(record->arena, "refused: %s", gs_normalise_message(record->evidence, trial->detail));
    return gs_result_name(GS_INVALID);
  }
  if (!confirm(record, &lane->bench, test, trial))
    return GS_RESULT_DISMISSED;
  record->category = GS_TALLY_FINDING;
  record->symptom = symptom_of(record, lane->campaign->target);
  return gs_result_name(record->finding.trial.result);
}

// With a broken or cancelled worker, no answer says anything about the compiler.
static bool check_worker(gs_test_record *record, const gs_lane *lane) {
  const char *fault = gs_worker_fault(lane->bench.worker);
  return !fault ||
         gs_error(&record->diags, GS_NOWHERE, "the worker failed at test %" PRIu64 ": %s", record->index, fault);
}

static bool open_lane(gs_lane *lane, gs_diags *diags) {
  const gs_campaign *campaign = lane->campaign;
  if (!lane->solver)
    lane->solver = gs_solver_new(lane->arena);
  if (!lane->bench.worker) {
    gs_worker_options *worker = gs_duplicate(lane->arena, campaign->worker, 1, sizeof *worker);
    worker->lane = lane->number;
    lane->bench = (gs_bench){gs_worker_start(lane->arena, worker, diags), campaign->target,
                             campaign->generator_options->rules, campaign->disabled};
    lane->worker = lane->bench.worker;
    lane->charged = gs_thread_seconds();
  }
  return lane->bench.worker != NULL;
}

// Adds the CPU time since the last call to the record's.
static void charge(gs_test_record *record, gs_lane *lane, gs_activity activity) {
  double now = gs_thread_seconds() + gs_worker_cpu_seconds(lane->bench.worker);
  record->cpu[activity] += fmax(now - lane->charged, 0);
  lane->charged = fmax(now, lane->charged);
}

// A graft that is left after a split had a part in the failure, whichever pass it aims at.
static bool is_to_blame(const gs_test_record *record, const gs_target *target, const gs_graft *graft) {
  const gs_finding *finding = &record->finding;
  if (finding->trial.op) {
    const char *node = finding->test.model->graph.nodes.items[0].name;
    return node && gs_contains(&graft->nodes, node);
  }
  GS_EACH (left, finding->test.grafts)
    if (left->nodes.items == graft->nodes.items)
      return gs_packs_grafts(target) || finding->test.grafts.count == 1 ||
             gs_graft_is_blamed(record->evidence, target, graft, &finding->passes);
  return false;
}

static void describe_test(gs_test_record *record, gs_lane *lane, const gs_test *test, const gs_trial *trial) {
  gs_arena *arena = record->arena;
  record->seed = gs_strdup(arena, test->seed);
  GS_EACH (graft, test->grafts)
    GS_PUSH(arena, &record->grafts,
            (gs_recorded_graft){
                gs_strdup(arena, graft->pattern), near_miss_kind(arena, graft), graft->enclosure,
                is_to_blame(record, lane->campaign->target, graft),
                gs_graft_may_have_fired(record->evidence, lane->campaign->target, graft, &trial->optimised.passes)});
  gs_strings usages = gs_usages_in(record->evidence, &lane->campaign->target->support, &test->config);
  GS_EACH (usage, usages)
    GS_PUSH(arena, &record->usages, gs_strndup(arena, *usage, strcspn(*usage, "=")));
  if (lane->warm && trial->optimised.status == GS_RAN)
    record->seconds = trial->plain.seconds + trial->optimised.seconds;
  lane->warm = trial->optimised.status != GS_CRASHED && trial->optimised.status != GS_HUNG &&
               (lane->warm || trial->optimised.status == GS_RAN);
}

gs_test_record *gs_record_new(const gs_arena *parent, uint64_t index) {
  gs_arena *arena = gs_arena_new(parent);
  gs_test_record *record = GS_NEW(arena, gs_test_record);
  *record = (gs_test_record){.arena = arena, .index = index, .digest = index, .diags = {.arena = arena}};
  return record;
}

// A test that cannot be made is only counted, unless the user is debugging the generator.
static bool make_test(gs_test_record *record, gs_lane *lane, gs_test *test) {
  const gs_campaign *campaign = lane->campaign;
  gs_diags *diags = campaign->generator_options->debug_folder ? &record->diags : NULL;
  record->evidence = gs_arena_new(lane->arena);
  return campaign->boundaries ? gs_boundary_test(record->evidence, campaign->boundaries, record->index, test)
                              : gs_generate(record->evidence, campaign->generator, lane->solver, record->index,
                                            &record->request, test, diags);
}

void gs_record_attempt(gs_test_record *record, gs_lane *lane) {
  if (!open_lane(lane, &record->diags))
    return;
  gs_test test = {0};
  record->result = GS_RESULT_SKIPPED;
  if (make_test(record, lane, &test)) {
    gs_trial trial = gs_try_observed(record, &lane->bench, &test);
    record->failure = trial.result == GS_OK || trial.result == GS_INVALID ? NULL : gs_result_name(trial.result);
    mark_test(record, &test);
    mark_passes(record, &trial.optimised.passes);
    if (record->failure)
      charge(record, lane, GS_ON_TESTS);
    record->result = triage(record, lane, &test, &trial);
    describe_test(record, lane, &test, &trial);
    gs_note_change(record, lane, &test, &trial);
    check_worker(record, lane);
  }
  record->digest = gs_hash_mix(record->digest, gs_hash_string(record->result));
  if (!record->category && !record->diags.errors)
    gs_record_drop_evidence(record);
  charge(record, lane, record->failure ? GS_ON_BLAME : GS_ON_TESTS);
}

// Few tests are proved, so the test is made again rather than kept. One that has failed is its own counterexample.
static void prove(gs_test_record *record, gs_lane *lane) {
  record->proof.tried = true;
  if (record->category)
    return;
  gs_test test = {0};
  if (make_test(record, lane, &test) && gs_prove_change(record, lane, &test)) {
    record->failure = record->proof.failure;
    record->category = GS_TALLY_FINDING;
    record->symptom = gs_format(record->arena, "by proof: %s", symptom_of(record, lane->campaign->target));
  } else if (!record->diags.errors) {
    gs_record_drop_evidence(record);
  }
}

static uint64_t count_nodes(const gs_graph *graph) {
  uint64_t count = graph->nodes.count;
  GS_EACH (node, graph->nodes)
    GS_EACH (attr, node->attrs)
      GS_EACH (subgraph, attr->graphs)
        count += count_nodes(*subgraph);
  return count;
}

const char *gs_bucket_line(gs_arena *arena, const char *text) {
  char *line = gs_strdup(arena, text + strspn(text, " \t\r\n#"));
  for (char *at = line; *at; at++)
    if (iscntrl((unsigned char)*at))
      *at = ' ';
  for (size_t size = strlen(line); size && line[size - 1] == ' '; size--)
    line[size - 1] = '\0';
  return line;
}

gs_strings gs_bucket_lines(gs_arena *arena, const gs_target *target, const gs_finding *finding) {
  gs_strings lines = gs_twin_buckets(arena, target, finding);
  GS_PUSH(arena, &lines, finding->bucket);
  GS_EACH (line, lines)
    *line = gs_bucket_line(arena, *line);
  gs_sort_strings(&lines);
  return lines;
}

static gs_example *describe_example(const gs_test_record *record, const gs_target *target) {
  gs_arena *arena = record->arena;
  const gs_finding *finding = &record->finding;
  json_t *manifest = gs_test_manifest(&finding->test);
  gs_example *example = GS_NEW(arena, gs_example);
  *example = (gs_example){
      .category = record->category,
      .bucket = gs_bucket_line(arena, record->symptom),
      .kind = gs_result_name(finding->trial.result),
      .detail = gs_strdup(arena, finding->trial.detail),
      .wrong_side = gs_strdup(arena, finding->wrong_side),
      .manifest = gs_json_text(arena, manifest),
      .test = record->index,
      .by_proof = record->proof.failure,
      .nodes = count_nodes(&finding->test.model->graph),
  };
  json_decref(manifest);
  if (gs_same(record->category, GS_TALLY_FINDING)) {
    example->title = gs_bucket_line(arena, gs_title(arena, finding));
    gs_strings lines = gs_bucket_lines(arena, target, finding);
    example->bucket = lines.items[0];
    example->aliases = (gs_strings){lines.items + 1, lines.count - 1};
  }
  example->passes = gs_copy_strings(arena, &finding->passes);
  return example;
}

static bool write_refused(gs_test_record *record, const char *folder) {
  gs_arena *arena = record->evidence;
  const gs_test *test = &record->finding.test;
  const char *message = gs_format(arena, "%s\n", record->example->detail);
  return gs_write_test(arena, test, folder, &record->diags) &&
         gs_save_model(arena, test->model, gs_format(arena, "%s/model.onnxtxt", folder), &record->diags) &&
         gs_write_file(gs_format(arena, "%s/message.txt", folder), message, strlen(message), &record->diags);
}

static void reduce(gs_test_record *record, gs_lane *lane) {
  bool refused = gs_same(record->category, GS_TALLY_INVALID);
  if (record->blamed_briefly)
    blame_fully(record, &lane->bench);
  if (!refused)
    gs_reduce(record->evidence, &lane->bench, &record->finding);
  else if (gs_packs_grafts(lane->bench.target))
    gs_split(record->evidence, &lane->bench, &record->finding.test, &record->finding.trial);
  record->example = describe_example(record, lane->campaign->target);
}

static void write_example(gs_test_record *record, gs_lane *lane) {
  bool refused = gs_same(record->category, GS_TALLY_INVALID);
  if (!refused)
    gs_name_guard(record->evidence, &lane->bench, &record->finding);
  const char *folder = gs_format(record->arena, "%s/%" PRIu64, lane->scratch, record->index);
  bool written =
      gs_make_folder(record->arena, folder, &record->diags) &&
      (refused ? write_refused(record, folder)
               : gs_write_finding(record->evidence, lane->campaign->target, &record->finding, folder, &record->diags));
  if (written && gs_read_folder(record->arena, folder, &record->example->files, &record->diags))
    gs_record_drop_evidence(record);
  gs_remove_folder(folder);
}

void gs_record_advance(gs_test_record *record, gs_lane *lane, gs_stage stage) {
  static const struct {
    void (*work)(gs_test_record *record, gs_lane *lane);
    gs_activity activity;
  } stages[] = {[GS_PROVING] = {prove, GS_ON_PROOFS},
                [GS_REDUCING] = {reduce, GS_ON_REDUCTION},
                [GS_DESCRIBING] = {write_example, GS_ON_GUARDS}};
  bool is_ready = stage == GS_PROVING || (record->evidence && (stage == GS_REDUCING || record->example));
  if (!is_ready || record->diags.errors || !open_lane(lane, &record->diags))
    return;
  stages[stage].work(record, lane);
  check_worker(record, lane);
  charge(record, lane, stages[stage].activity);
}

// Spans may point into the record, so only the path is passed on.
bool gs_record_is_sound(const gs_test_record *record, gs_diags *diags) {
  GS_EACH (diag, record->diags.list)
    if (diag->severity == GS_ERROR)
      gs_error(diags,
               diag->span.source ? gs_file_span(diags->arena, gs_strdup(diags->arena, diag->span.source->path))
                                 : GS_NOWHERE,
               "%s", diag->message);
  return !record->diags.errors;
}

void gs_record_drop_evidence(gs_test_record *record) {
  if (record->evidence)
    gs_arena_free(record->evidence);
  record->evidence = NULL;
  record->finding = (gs_finding){0};
}

void gs_record_free(gs_test_record *record) {
  gs_record_drop_evidence(record);
  gs_arena_free(record->arena);
}
