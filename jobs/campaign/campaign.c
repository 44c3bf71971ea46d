// Drives a campaign. Threads make and try tests; this file chooses which failures are worth reducing, and writes the
// records to the store in the order of their indices, a few transactions a second.
#include "jobs/campaign/campaign.h"

#include <math.h>
#include <time.h>

#include "ir/random.h"
#include "jobs/campaign/pipeline.h"
#include "jobs/campaign/record.h"

enum { MOST_INVALID_EXAMPLES = 100 };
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
  gs_progress progress;
  uint64_t digest;
  // Used by `choose` alone, which runs ahead of the store.
  gs_map repeats; // signature to uint64_t: how often it has been met
  uint64_t invalid_examples;
} run_state;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static uint64_t *repeat_count(run_state *run, const char *signature) {
  uint64_t *count = gs_map_get(&run->repeats, signature);
  if (!count) {
    count = GS_NEW(run->repeats.arena, uint64_t);
    gs_map_set(&run->repeats, gs_strdup(run->repeats.arena, signature), count);
  }
  return count;
}

// The pipeline's steps

static void *attempt(void *data, size_t thread, uint64_t position, bool *heavy) {
  const run_state *run = data;
  uint64_t index = position * run->campaign->shards + run->campaign->shard - 1;
  gs_test_record *record = gs_record_attempt(run->arena, &run->lanes[thread], index);
  *heavy = record->category && !record->diags.errors;
  return record;
}

// The n-th failure with a signature is reduced with a chance of 1/n, so a known bug costs about log n reductions, and a
// second bug behind the same signature still comes out. The draw depends on the test alone and n is never larger in a
// shard, so shards together reduce every test that the unsharded campaign would.
static bool is_worth_reducing(const gs_test_record *record, uint64_t count) {
  gs_random random = gs_random_start(record->digest, record->index);
  return gs_random_unit(&random) * (double)count < 1;
}

static bool choose(void *data, void *item) {
  run_state *run = data;
  gs_test_record *record = item;
  uint64_t count = ++*repeat_count(run, record->signature);
  bool chosen = gs_same(record->category, GS_TALLY_INVALID)
                    ? count == 1 && run->invalid_examples++ < MOST_INVALID_EXAMPLES
                    : is_worth_reducing(record, count);
  if (!chosen)
    gs_record_drop_evidence(record);
  return chosen;
}

static void examine(void *data, size_t thread, void *item) {
  gs_record_examine(item, &((run_state *)data)->lanes[thread]);
}
static void discard(void *item) { gs_record_free(item); }
// A worker dies with the thread that started it, so that thread stops it in good order.
static void leave(void *data, size_t thread) { gs_arena_reset(((run_state *)data)->lanes[thread].arena); }

// The store

static void add_to_tally(const run_state *run, const gs_test_record *record, const char *kind, const char *name) {
  GS_EXECUTE(run->store->database,
             "INSERT INTO tallies VALUES (?, ?, ?, 1, ?) ON CONFLICT DO UPDATE SET count = count + 1", "ttii", kind,
             name, run->campaign->shard, record->index);
}

// A failure that was not reduced counts for the bucket of the latest one with its signature that was.
static void store_failure(const run_state *run, const gs_test_record *record) {
  gs_database *database = run->store->database;
  if (record->example)
    gs_store_offer(record->arena, run->store, record->example);
  sqlite3_stmt *row =
      gs_query(database,
               "INSERT INTO repeats VALUES (?1, ?2, 1, ?3) ON CONFLICT DO UPDATE"
               " SET count = count + 1, bucket = coalesce(?3, bucket) RETURNING bucket",
               "itt", run->campaign->shard, record->signature, record->example ? record->example->bucket : NULL);
  const char *bucket = NULL;
  while (gs_next_row(database, row))
    bucket = gs_column_text(record->arena, row, 0);
  if (bucket && *bucket)
    add_to_tally(run, record, record->category, bucket);
}

static bool store_record(run_state *run, const gs_test_record *record) {
  if (record->diags.errors) {
    // Spans may point into the record, so only the path is passed on.
    GS_EACH (diag, record->diags.list)
      if (diag->severity == GS_ERROR)
        gs_error(run->diags,
                 diag->span.source
                     ? gs_file_span(run->diags->arena, gs_strdup(run->diags->arena, diag->span.source->path))
                     : GS_NOWHERE,
                 "%s", diag->message);
    return false;
  }
  GS_EACH (mark, record->marks)
    add_to_tally(run, record, mark->kind, mark->name);
  if (record->category)
    store_failure(run, record);
  run->digest += record->digest; // a sum, so that the shards' digests add up to that of the whole
  return true;
}

static void count_discoveries(run_state *run) {
  gs_database *database = run->store->database;
  const char *sql = "SELECT count(DISTINCT name) FROM tallies WHERE kind = ?";
  run->progress.passes = gs_only_number(database, gs_query(database, sql, "t", GS_TALLY_PASS));
  run->progress.findings = gs_only_number(database, gs_query(database, sql, "t", GS_TALLY_FINDING));
}

// Commits every record that is ready, up to the first that holds an error.
static bool store_finished(run_state *run) {
  gs_test_record *record = gs_pipeline_take(run->pipeline);
  if (!record)
    return true;
  gs_store_begin(run->store);
  uint64_t done = run->progress.done;
  bool sound = true;
  for (; record; record = sound ? gs_pipeline_take(run->pipeline) : NULL) {
    sound = store_record(run, record);
    done += sound;
    gs_record_free(record);
  }
  GS_EXECUTE(run->store->database, "REPLACE INTO shards VALUES (?, ?, ?)", "iii", run->campaign->shard, done,
             run->digest);
  count_discoveries(run);
  if (!gs_store_commit(run->store))
    return false;
  run->progress.done = done;
  return sound;
}

static void store_target_passes(const run_state *run) {
  const gs_target *target = run->campaign->target;
  GS_EACH (pass, target->passes) {
    const char *trigger = gs_format(run->arena, "%s.%s", target->name, *pass);
    uint64_t patterns = 0;
    GS_EACH (pattern, run->campaign->generator_options->patterns)
      patterns += gs_contains(&(*pattern)->triggers, trigger);
    if (!gs_contains(&run->campaign->disabled, *pass))
      GS_EXECUTE(run->store->database, "INSERT OR IGNORE INTO passes VALUES (?, ?)", "ti", *pass, patterns);
  }
}

static bool resume(run_state *run) {
  gs_database *database = run->store->database;
  uint64_t shard = run->campaign->shard;
  gs_store_begin(run->store);
  store_target_passes(run);
  sqlite3_stmt *row = gs_query(database, "SELECT done, digest FROM shards WHERE shard = ?", "i", shard);
  while (gs_next_row(database, row)) {
    run->progress.done = run->progress.resumed_at = gs_column_number(row, 0);
    run->digest = gs_column_number(row, 1);
  }
  row = gs_query(database, "SELECT signature, count FROM repeats WHERE shard = ?", "i", shard);
  while (gs_next_row(database, row))
    *repeat_count(run, gs_column_text(run->arena, row, 0)) = gs_column_number(row, 1);
  row = gs_query(database, "SELECT count(*) FROM tallies WHERE kind = ? AND shard = ?", "ti", GS_TALLY_INVALID, shard);
  run->invalid_examples = gs_only_number(database, row);
  count_discoveries(run);
  return gs_store_commit(run->store);
}

// The run

static uint64_t planned_tests(const gs_campaign *campaign) {
  if (campaign->tests == UINT64_MAX)
    return UINT64_MAX;
  return campaign->tests / campaign->shards + (campaign->shard <= campaign->tests % campaign->shards);
}

static void free_arena(void *arena) { gs_arena_free(arena); }

static gs_arena *child_arena(gs_arena *parent) {
  gs_arena *arena = gs_arena_new(parent);
  gs_arena_defer(parent, free_arena, arena);
  return arena;
}

static bool report_progress(const run_state *run) {
  return !run->campaign->watch || run->campaign->watch(run->campaign->watch_data, &run->progress);
}

// The clock only decides how long a prefix of the tests gets stored.
static bool supervise(run_state *run, double began) {
  double limit = run->campaign->seconds > 0 ? run->campaign->seconds : INFINITY;
  double grace = fmin(fmax(limit * GRACE_SHARE, LEAST_GRACE), MOST_GRACE);
  while (gs_pipeline_wait(run->pipeline, COMMIT_SECONDS)) {
    if (!store_finished(run))
      return false;
    run->progress.seconds = now() - began;
    if (!report_progress(run) || run->progress.seconds >= limit + grace)
      break;
    if (run->progress.seconds >= limit)
      gs_pipeline_drain(run->pipeline);
  }
  return true;
}

static bool run_tests(run_state *run) {
  double began = now();
  const gs_progress *progress = &run->progress;
  if (!report_progress(run) || progress->done >= progress->planned)
    return true;
  size_t threads = run->campaign->threads ? run->campaign->threads : 1;
  if (threads > progress->planned - progress->done)
    threads = progress->planned - progress->done;
  run->lanes = GS_ARRAY(run->arena, gs_lane, threads);
  for (size_t i = 0; i < threads; i++)
    run->lanes[i] = (gs_lane){run->campaign, run->store->scratch, child_arena(run->arena)};
  gs_pipeline_steps steps = {run, attempt, choose, examine, discard, leave};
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
  run.repeats.arena = child_arena(run.arena);
  run.progress.planned = planned_tests(campaign);
  bool sound = resume(&run) && run_tests(&run);
  gs_arena_free(run.arena);
  return sound;
}
