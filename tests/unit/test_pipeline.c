// The pipeline gives the outcome of one thread, however its threads are scheduled.
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/text.h"
#include "jobs/campaign/loop/pipeline.h"
#include "tests/unit/harness.h"

enum { FIRST = 100, END = 9000 };

typedef struct census {
  atomic_int alive, heavy, most_heavy, left;
  uint64_t choices; // only `choose` touches it
} census;

typedef struct item {
  census *census;
  uint64_t position, choice;
  bool heavy, examined;
} item;

static bool is_heavy(uint64_t position) { return gs_hash_mix(1, position) % 3 == 0; }
static bool is_chosen(uint64_t choice) { return choice % 7 == 0; }

static void *attempt(void *data, size_t thread, uint64_t position) {
  (void)thread;
  census *counts = data;
  if (position % 50 == 0)
    sched_yield();
  item *made = calloc(1, sizeof *made);
  *made = (item){counts, position};
  counts->alive++;
  made->heavy = is_heavy(position);
  int held = atomic_fetch_add(&counts->heavy, made->heavy) + made->heavy;
  if (held > counts->most_heavy)
    counts->most_heavy = held;
  return made;
}

static bool choose(void *data, void *object, size_t stage) {
  (void)stage;
  census *counts = data;
  item *candidate = object;
  if (!candidate->heavy)
    return false;
  candidate->choice = ++counts->choices;
  candidate->heavy = is_chosen(candidate->choice);
  counts->heavy -= !candidate->heavy;
  return candidate->heavy;
}

static bool holds_much(const void *object) { return ((const item *)object)->heavy; }

static void examine(void *data, size_t thread, void *object, size_t stage) {
  (void)thread;
  (void)stage;
  sched_yield();
  ((item *)object)->examined = true;
  ((item *)object)->heavy = false;
  ((census *)data)->heavy--;
}

static void discard(void *data, void *object) {
  (void)data;
  ((item *)object)->census->alive--;
  free(object);
}

static void leave(void *data, size_t thread) {
  (void)thread;
  ((census *)data)->left++;
}

static gs_pipeline *start(gs_arena *arena, census *counts, size_t threads, uint64_t end) {
  gs_pipeline_steps steps = {counts, 1, attempt, choose, holds_much, examine, discard, leave, UINT64_MAX};
  return gs_pipeline_start(arena, &steps, threads, FIRST, end);
}

// Returns the position after the last item.
static uint64_t take_all(gs_pipeline *pipeline, uint64_t drain_at) {
  uint64_t position = FIRST, choices = 0;
  while (gs_pipeline_wait(pipeline, 1))
    for (item *next; (next = gs_pipeline_take(pipeline)); discard(NULL, next)) {
      assert_int_equal(next->position, position);
      assert_int_equal(next->choice, is_heavy(position) ? ++choices : 0);
      assert_int_equal(next->examined, is_heavy(position) && is_chosen(choices));
      if (++position == drain_at)
        gs_pipeline_drain(pipeline);
    }
  return position;
}

static void items_come_in_order(void **state) {
  for (size_t threads = 1; threads <= 7; threads += 3) {
    census counts = {0};
    gs_pipeline *pipeline = start(*state, &counts, threads, END);
    assert_int_equal(take_all(pipeline, 0), END);
    gs_pipeline_stop(pipeline);
    assert_int_equal(counts.left, threads);
    assert_in_range(counts.most_heavy, 1, 33 * threads);
  }
}

static void draining_finishes_what_was_begun(void **state) {
  census counts = {0};
  gs_pipeline *pipeline = start(*state, &counts, 3, UINT64_MAX);
  assert_in_range(take_all(pipeline, END), END, END + 3 * 1024);
  assert_int_equal(counts.alive, 0);
  gs_pipeline_stop(pipeline);
}

static void stopping_discards_what_was_not_taken(void **state) {
  census counts = {0};
  gs_pipeline *pipeline = start(*state, &counts, 3, UINT64_MAX);
  while (counts.alive < 500)
    sched_yield();
  gs_pipeline_stop(pipeline);
  assert_int_equal(counts.alive, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {ARENA_TEST(items_come_in_order), ARENA_TEST(draining_finishes_what_was_begun),
                                     ARENA_TEST(stopping_discards_what_was_not_taken)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
