// Drives a campaign. Threads make and try tests; this file hands their records to the ledger in the order of their
// indices, a few transactions a second.
#include "jobs/campaign/campaign.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "jobs/campaign/guide/guide.h"
#include "jobs/campaign/ledger.h"
#include "jobs/campaign/loop/pipeline.h"
#include "jobs/campaign/loop/replay.h"

static const double COMMIT_SECONDS = 0.25;
// After the time limit, tests in progress get this share of it to finish, within these bounds in seconds.
static const double GRACE_SHARE = 0.02, LEAST_GRACE = 3, MOST_GRACE = 60;

typedef struct run_state {
  const gs_campaign *campaign;
  gs_store *store;
  gs_arena *arena; // threads use it only as a parent for others
  gs_diags *diags;
  gs_lane *lanes;
  gs_pipeline *pipeline;
  gs_ledger ledger;
  gs_costs *costs; // NULL unless they are predicted or measured
  gs_guide *guide; // NULL when the search is random
  bool lost_failure;
} run_state;

// The pipeline's steps

static void *attempt(void *data, size_t thread, uint64_t position, bool *heavy) {
  const run_state *run = data;
  uint64_t index = gs_test_index(run->campaign, position);
  gs_arena *scratch = gs_arena_new(run->arena);
  gs_request request = run->guide ? gs_guide_request(scratch, run->guide, index) : (gs_request){0};
  gs_test_record *record = gs_record_request(run->arena, &run->lanes[thread], index, &request);
  gs_arena_free(scratch);
  *heavy = record->category && !record->diags.errors;
  return record;
}

static bool choose(void *data, void *item) { return gs_ledger_choose(&((run_state *)data)->ledger, item); }

static void examine(void *data, size_t thread, void *item) {
  gs_record_examine(item, &((run_state *)data)->lanes[thread]);
}

static void discard(void *data, void *item) {
  run_state *run = data;
  const gs_test_record *record = item;
  if (record->failure && !run->lost_failure)
    gs_warning(run->diags, GS_NOWHERE,
               "test %" PRIu64 " failed (%s), but the run ended before that was stored; the same command finishes it",
               record->index, record->failure);
  run->lost_failure |= record->failure != NULL;
  gs_record_free(item);
}

// A worker dies with the thread that started it, so that thread stops it in good order.
static void leave(void *data, size_t thread) { gs_arena_reset(((run_state *)data)->lanes[thread].arena); }

// The store

static bool store_record(run_state *run, const gs_test_record *record) {
  if (!gs_ledger_add(&run->ledger, record))
    return false;
  if (run->campaign->save_cost_model)
    gs_note_cost(run->costs, record);
  if (run->guide) {
    gs_guide_note(run->guide, record);
    gs_pipeline_open(run->pipeline, gs_guide_horizon(run->guide));
  }
  return !run->store->database->failed;
}

// Commits every record that is ready, up to the first that holds an error.
static bool store_finished(run_state *run) {
  gs_test_record *record = gs_pipeline_take(run->pipeline);
  if (!record)
    return true;
  gs_store_begin(run->store);
  uint64_t done = run->ledger.progress.done;
  bool sound = true;
  for (; record; record = sound ? gs_pipeline_take(run->pipeline) : NULL) {
    sound = store_record(run, record);
    done += sound;
    gs_record_free(record);
  }
  return gs_ledger_commit(&run->ledger, done) && sound;
}

// The run

static bool report_progress(const run_state *run) {
  return !run->campaign->watch || run->campaign->watch(run->campaign->watch_data, &run->ledger.progress);
}

// The clock only decides how long a prefix of the tests gets stored.
static bool supervise(run_state *run, double began) {
  double limit = run->campaign->seconds > 0 ? run->campaign->seconds : INFINITY;
  double grace = fmin(fmax(limit * GRACE_SHARE, LEAST_GRACE), MOST_GRACE);
  while (gs_pipeline_wait(run->pipeline, COMMIT_SECONDS)) {
    if (!store_finished(run))
      return false;
    run->ledger.progress.seconds = gs_now() - began;
    if (!report_progress(run) || run->ledger.progress.seconds >= limit + grace)
      break;
    if (run->ledger.progress.seconds >= limit)
      gs_pipeline_drain(run->pipeline);
  }
  return true;
}

static bool run_tests(run_state *run) {
  double began = gs_now();
  const gs_progress *progress = &run->ledger.progress;
  if (!report_progress(run) || progress->done >= progress->planned)
    return true;
  size_t threads = run->campaign->threads ? run->campaign->threads : 1;
  if (threads > progress->planned - progress->done)
    threads = progress->planned - progress->done;
  run->lanes = GS_ARRAY(run->arena, gs_lane, threads);
  for (size_t i = 0; i < threads; i++)
    run->lanes[i] = (gs_lane){run->campaign, run->store->scratch, gs_arena_child(run->arena), i};
  gs_pipeline_steps steps = {
      run, attempt, choose, examine, discard, leave, run->guide ? gs_guide_horizon(run->guide) : 0};
  run->pipeline = gs_pipeline_start(run->arena, &steps, threads, progress->done, progress->planned);
  if (!run->pipeline)
    return gs_error(run->diags, GS_NOWHERE, "cannot start a thread");
  bool sound = supervise(run, began);
  gs_pipeline_drain(run->pipeline);
  for (size_t i = 0; i < threads; i++)
    if (run->lanes[i].worker)
      gs_worker_cancel(run->lanes[i].worker);
  gs_pipeline_stop(run->pipeline);
  return sound;
}

static bool open_guidance(run_state *run) {
  const gs_campaign *campaign = run->campaign;
  bool guided = campaign->search != GS_SEARCH_RANDOM;
  if (!guided && !campaign->save_cost_model)
    return true;
  if (!campaign->generator || (guided && campaign->shards > 1))
    return gs_error(run->diags, GS_NOWHERE, "guidance needs a generator, and a campaign of one shard");
  const gs_menu *menu = gs_menu_new(run->arena, campaign->generator, campaign->target);
  run->costs = gs_costs_new(run->arena, campaign, menu, run->diags);
  if (!run->costs || !guided)
    return run->costs != NULL;
  run->guide = gs_guide_open(run->arena, campaign, menu, run->costs, run->store, run->ledger.progress.done);
  return run->guide != NULL;
}

bool gs_run_campaign(gs_arena *arena, const gs_campaign *campaign, gs_store *store, gs_diags *diags) {
  run_state run = {.campaign = campaign, .store = store, .arena = gs_arena_new(arena), .diags = diags};
  run.ledger = gs_ledger_open(run.arena, campaign, store, diags);
  bool sound = gs_replay_before_run(run.arena, campaign, store, &(gs_strings){0}, &(gs_replays){0}, diags) &&
               gs_ledger_resume(&run.ledger) && open_guidance(&run) && run_tests(&run) &&
               (!campaign->save_cost_model || gs_save_costs(run.costs, campaign->save_cost_model, diags));
  gs_arena_free(run.arena);
  return sound;
}
