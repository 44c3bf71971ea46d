// Keeps a cluster supplied with parcels, and stores their results in order. The clock decides where parcels begin and
// end, which no result depends on.
#include "jobs/cluster/cluster.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "jobs/cluster/parcel.h"
#include "worker/service/locate.h"

enum { FIRST_PARCEL_TESTS = 4, MOST_GROWTH = 8, PARCELS_A_THREAD = 3, MOST_PARCELS_OUT = 1 << 16 };
// A parcel should take long beside sending it, and little beside the time limit.
static const double PARCEL_SECONDS = 20, SHARE_OF_LIMIT = 0.01, WAIT_SECONDS = 0.25, CALL_SECONDS = 120;
static const double CENSUS_SECONDS = 2;

typedef struct dispatch {
  const gs_cluster *cluster;
  gs_arena *scratch; // for one round
  gs_steering steering;
  gs_lane lane; // for the work that a parcel has left out
  gs_settings settings;
  gs_worker *courier;
  uint64_t *ends; // of the parcels that are out: a ring
  uint64_t sent, stored;
  uint64_t next, parcel_tests; // the first position that has not been sent, and how many tests to send with it
} dispatch;

static bool ask(dispatch *run, const gs_message *request, gs_message *reply) {
  gs_outcome outcome = gs_worker_call(run->scratch, run->courier, request, CALL_SECONDS, reply);
  if (outcome.status != GS_RAN)
    return gs_error(run->steering.ledger.diags, GS_NOWHERE, "the cluster at %s: %s", run->cluster->scheduler,
                    outcome.message);
  const json_t *threads = json_object_get(reply->header, "threads");
  if (threads)
    run->steering.ledger.progress.threads = (uint64_t)json_integer_value(threads);
  return true;
}

static void attach(gs_arena *arena, gs_message *request, const char *text) {
  GS_PUSH(arena, &request->blobs, (gs_bytes){text, strlen(text)});
}

static bool connect_courier(gs_arena *arena, dispatch *run) {
  const gs_cluster *cluster = run->cluster;
  gs_worker_options options = {.service = "dask", .python = cluster->python};
  if (!(run->courier = gs_worker_start(arena, &options, run->steering.ledger.diags)))
    return false;
  gs_message request = gs_request_new(run->scratch, "connect"), reply;
  json_object_set_new(request.header, "scheduler", gs_json_string(cluster->scheduler));
  const char *program = gs_program_path(run->scratch);
  attach(run->scratch, &request, program ? program : "graftsmith");
  GS_EACH (word, cluster->arguments)
    attach(run->scratch, &request, *word);
  return ask(run, &request, &reply);
}

// A cluster without workers gets parcels too, since an adaptive one starts workers only for waiting tasks.
static bool send_parcels(dispatch *run) {
  const gs_progress *progress = &run->steering.ledger.progress;
  uint64_t threads = progress->threads ? progress->threads : 1, wanted = threads * PARCELS_A_THREAD;
  uint64_t horizon = gs_steering_horizon(&run->steering),
           limit = horizon < progress->planned ? horizon : progress->planned;
  while (run->next < limit && run->sent - run->stored < wanted && run->sent - run->stored < MOST_PARCELS_OUT) {
    // The tests that may run now are shared, so that every thread has parcels waiting, and all finish together.
    uint64_t left = limit - run->next, tests = (limit - progress->done) / wanted;
    tests = tests < FIRST_PARCEL_TESTS ? FIRST_PARCEL_TESTS : tests;
    tests = tests < run->parcel_tests ? tests : run->parcel_tests;
    uint64_t end = run->next + (tests < left ? tests : left);
    gs_arena_reset(run->scratch);
    gs_message request = gs_request_new(run->scratch, "submit"), reply;
    json_object_set_new(request.header, "first", json_integer((json_int_t)run->next));
    attach(run->scratch, &request, gs_parcel_order(run->scratch, &run->steering, &run->settings, run->next, end));
    if (!ask(run, &request, &reply))
      return false;
    run->ends[run->sent++ % MOST_PARCELS_OUT] = run->next = end;
  }
  return true;
}

static void resize_parcels(dispatch *run, double tests, double seconds) {
  double limit = run->steering.ledger.campaign->seconds;
  double aim = limit > 0 ? fmin(PARCEL_SECONDS, limit * SHARE_OF_LIMIT) : PARCEL_SECONDS;
  run->parcel_tests = (uint64_t)ceil(tests * fmin(aim / seconds, MOST_GROWTH));
}

// Waits a moment for the oldest parcel, and stores it if it has come.
static bool collect_parcel(dispatch *run) {
  gs_message request = gs_request_new(run->scratch, "collect"), reply;
  json_object_set_new(request.header, "seconds", json_real(WAIT_SECONDS));
  if (!ask(run, &request, &reply))
    return false;
  reply.header = json_object_get(reply.header, "parcel");
  if (!reply.header)
    return true;
  uint64_t end = run->ends[run->stored++ % MOST_PARCELS_OUT];
  resize_parcels(run, (double)(end - run->steering.ledger.progress.done),
                 fmax(json_number_value(json_object_get(reply.header, "seconds")), 1e-3));
  return gs_store_parcel(&run->steering, &run->lane, &reply, end);
}

static bool count_threads(dispatch *run) {
  gs_message request = gs_request_new(run->scratch, "threads"), reply;
  return ask(run, &request, &reply);
}

static bool supervise(dispatch *run) {
  const gs_campaign *campaign = run->steering.ledger.campaign;
  gs_progress *progress = &run->steering.ledger.progress;
  double began = gs_now(), census = CENSUS_SECONDS;
  while (progress->done < progress->planned && (campaign->seconds <= 0 || progress->seconds < campaign->seconds)) {
    if (!send_parcels(run) || !collect_parcel(run))
      return false;
    progress->seconds = gs_now() - began;
    if (progress->seconds >= census) {
      census = progress->seconds + CENSUS_SECONDS;
      if (!count_threads(run))
        return false;
    }
    gs_arena_reset(run->scratch);
    if (campaign->watch && !campaign->watch(campaign->watch_data, progress))
      break;
  }
  return true;
}

bool gs_run_on_cluster(gs_arena *arena, const gs_campaign *campaign, const gs_cluster *cluster, gs_store *store,
                       gs_diags *diags) {
  gs_arena *own = gs_arena_new(arena);
  dispatch run = {.cluster = cluster,
                  .scratch = gs_arena_new(arena),
                  .lane = {campaign, store->scratch, gs_arena_child(own)},
                  .settings = gs_store_settings(own, store),
                  .ends = GS_ARRAY(own, uint64_t, MOST_PARCELS_OUT),
                  .parcel_tests = FIRST_PARCEL_TESTS};
  const gs_progress *progress = &run.steering.ledger.progress;
  bool sound = gs_steering_open(own, campaign, store, &run.steering, diags);
  run.next = progress->done;
  if (sound && (!campaign->watch || campaign->watch(campaign->watch_data, progress)) &&
      progress->done < progress->planned)
    sound = connect_courier(own, &run) && supervise(&run);
  sound = sound && gs_steering_close(&run.steering);
  gs_arena_free(run.scratch);
  gs_arena_free(own);
  return sound;
}
