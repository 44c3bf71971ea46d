// Drives a campaign. Threads make and try tests; this file hands their records to the ledger in the order of their
// indices, a few transactions a second.
#include "jobs/campaign/campaign.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "jobs/campaign/loop/pipeline.h"
#include "jobs/campaign/loop/replay.h"
#include "jobs/campaign/loop/steering.h"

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
  gs_steering steering;
  bool lost_failure;
} run_state;

// The pipeline's steps

static void *attempt(void *data, size_t thread, uint64_t position) {
  const run_state *run = data;
  gs_test_record *record = gs_record_new(run->arena, gs_test_index(run->campaign, position));
  record->request = gs_steering_request(record->arena, &run->steering, position);
  gs_record_attempt(record, &run->lanes[thread]);
  return record;
}

static bool choose(void *data, void *item, size_t stage) {
  return gs_ledger_choose(&((run_state *)data)->steering.ledger, item, (gs_stage)stage);
}

static bool is_heavy(const void *item) { return ((const gs_test_record *)item)->evidence; }

static void advance(void *data, size_t thread, void *item, size_t stage) {
  gs_record_advance(item, &((run_state *)data)->lanes[thread], (gs_stage)stage);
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

// Commits every record that is ready, up to the first that holds an error.
static bool store_finished(run_state *run) {
  gs_test_record *record = gs_pipeline_take(run->pipeline);
  if (!record)
    return true;
  gs_store_begin(run->store);
  uint64_t done = run->steering.ledger.progress.done;
  bool sound = true;
  for (; record; record = sound ? gs_pipeline_take(run->pipeline) : NULL) {
    sound = gs_steering_store(&run->steering, record);
    gs_pipeline_open(run->pipeline, gs_steering_horizon(&run->steering));
    done += sound;
    gs_record_free(record);
  }
  return gs_ledger_commit(&run->steering.ledger, done) && sound;
}

// The run

static bool report_progress(const run_state *run) {
  return !run->campaign->watch || run->campaign->watch(run->campaign->watch_data, &run->steering.ledger.progress);
}

// The clock only decides how long a prefix of the tests gets stored.
static bool supervise(run_state *run, double began) {
  double limit = run->campaign->seconds > 0 ? run->campaign->seconds : INFINITY;
  double grace = fmin(fmax(limit * GRACE_SHARE, LEAST_GRACE), MOST_GRACE);
  while (gs_pipeline_wait(run->pipeline, COMMIT_SECONDS)) {
    if (!store_finished(run))
      return false;
    run->steering.ledger.progress.seconds = gs_now() - began;
    if (!report_progress(run) || run->steering.ledger.progress.seconds >= limit + grace)
      break;
    if (run->steering.ledger.progress.seconds >= limit)
      gs_pipeline_drain(run->pipeline);
  }
  return true;
}

static bool run_tests(run_state *run) {
  double began = gs_now();
  const gs_progress *progress = &run->steering.ledger.progress;
  if (!report_progress(run) || progress->done >= progress->planned)
    return true;
  size_t threads = run->campaign->threads ? run->campaign->threads : 1;
  if (threads > progress->planned - progress->done)
    threads = progress->planned - progress->done;
  run->lanes = GS_ARRAY(run->arena, gs_lane, threads);
  for (size_t i = 0; i < threads; i++)
    run->lanes[i] = (gs_lane){run->campaign, run->store->scratch, gs_arena_child(run->arena), i};
  gs_pipeline_steps steps = {
      run, GS_STAGES, attempt, choose, is_heavy, advance, discard, leave, gs_steering_horizon(&run->steering)};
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

bool gs_run_campaign(gs_arena *arena, const gs_campaign *campaign, gs_store *store, gs_diags *diags) {
  run_state run = {.campaign = campaign, .store = store, .arena = gs_arena_new(arena), .diags = diags};
  bool sound = gs_replay_before_run(run.arena, campaign, store, &(gs_strings){0}, &(gs_replays){0}, diags) &&
               gs_steering_open(run.arena, campaign, store, &run.steering, diags) && run_tests(&run) &&
               gs_steering_close(&run.steering);
  gs_arena_free(run.arena);
  return sound;
}
