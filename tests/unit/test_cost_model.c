// The cost model, on made-up machines whose times are known.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "search/cost_model.h"
#include "tests/unit/harness.h"

enum { WIDTH = 4, UNSEEN = 100 };

// The last feature matters only with a `penalty`.
static gs_cost_samples measure(gs_arena *arena, uint64_t seed, size_t count, double penalty) {
  gs_random random = gs_random_start(seed, 0);
  gs_cost_samples samples = {.width = WIDTH};
  for (size_t i = 0; i < count; i++) {
    float row[WIDTH];
    for (size_t j = 0; j < WIDTH; j++)
      row[j] = (float)gs_random_unit(&random);
    double seconds = 1e-3 * exp(4.0 * row[0]) / (row[1] > 0.5 ? 4 : 1) * (1 + 0.2 * gs_random_unit(&random));
    row[2] = i % 3 ? row[2] : i % 2 ? NAN : INFINITY;
    gs_add_cost_sample(arena, &samples, row, row[3] > 0.5 ? seconds * penalty : seconds);
  }
  return samples;
}

static double *predict(gs_arena *arena, gs_cost_model *model, const gs_cost_samples *samples) {
  double *seconds = GS_ARRAY(arena, double, samples->seconds.count);
  assert_true(gs_cost_model_predict(model, samples->features.items, samples->seconds.count, seconds, NULL));
  return seconds;
}

static double correlation(gs_arena *arena, gs_cost_model *model, double penalty) {
  gs_cost_samples unseen = measure(arena, 99, UNSEEN, penalty);
  return gs_rank_correlation(arena, predict(arena, model, &unseen), unseen.seconds.items, UNSEEN);
}

static gs_cost_model *trained(gs_arena *arena) {
  gs_cost_model *model = gs_cost_model_new(arena, "toy 1", WIDTH);
  gs_cost_samples samples = measure(arena, 1, 200, 1);
  assert_true(gs_cost_model_train(model, &samples, NULL));
  return model;
}

static void it_predicts_unseen_samples_in_seconds(void **state) {
  gs_cost_model *model = trained(*state);
  gs_cost_samples unseen = measure(*state, 2, UNSEEN, 1);
  const double *seconds = predict(*state, model, &unseen);
  double error = 0;
  for (size_t i = 0; i < UNSEEN; i++)
    error += fabs(log(seconds[i] / unseen.seconds.items[i])) / UNSEEN;
  assert_true(error < 0.2);
  assert_true(correlation(*state, model, 1) > 0.95);
  assert_memory_equal(seconds, predict(*state, trained(*state), &unseen), UNSEEN * sizeof *seconds);
}

static void refining_corrects_it_and_replaces_the_last_refinement(void **state) {
  gs_cost_model *model = trained(*state), *blank = gs_cost_model_new(*state, "toy 1", WIDTH);
  gs_cost_samples few = measure(*state, 3, 30, 50), others = measure(*state, 4, 30, 0.02);
  assert_true(correlation(*state, model, 50) < 0.7);
  assert_true(gs_cost_model_refine(model, &few, NULL));
  double refined = correlation(*state, model, 50);
  assert_true(refined > 0.9);
  assert_true(gs_cost_model_refine(model, &others, NULL) && gs_cost_model_refine(model, &few, NULL));
  assert_true(correlation(*state, model, 50) == refined);
  assert_false(gs_cost_model_is_trained(blank));
  assert_true(gs_cost_model_refine(blank, &few, NULL));
  assert_true(correlation(*state, blank, 50) > 0.8);
}

static void assert_refused(gs_arena *arena, gs_cost_model *model, const char *path, const char *text, const char *from,
                           const char *to, const char *message) {
  const char *at = strstr(text, from);
  assert_non_null(at);
  const char *changed = gs_format(arena, "%.*s%s%s", (int)(at - text), text, to, at + strlen(from));
  gs_diags diags = {.arena = arena};
  assert_true(gs_write_file(path, changed, strlen(changed), NULL));
  assert_false(gs_cost_model_load(model, path, &diags));
  assert_contains(gs_render_diags(arena, &diags), gs_format(arena, "%s: error: %s", path, message));
}

static void a_saved_model_loads_and_a_wrong_file_does_not(void **state) {
  char path[] = P_tmpdir "/graftsmith-cost-XXXXXX";
  close(mkstemp(path));
  gs_cost_model *model = trained(*state), *loaded = gs_cost_model_new(*state, "toy 1", WIDTH);
  gs_cost_samples few = measure(*state, 3, 30, 50);
  assert_true(gs_cost_model_refine(model, &few, NULL) && gs_cost_model_save(model, path, NULL));
  assert_true(gs_cost_model_load(loaded, path, NULL));
  const char *text = gs_read_file(*state, path, SIZE_MAX / 2, NULL)->text;
  assert_refused(*state, loaded, path, text, "\"version\": 1", "\"version\": 2", "the cost model has version 2");
  assert_refused(*state, loaded, path, text, "toy 1", "toy 2", "the cost model is for 'toy 2' with 4 features");
  assert_refused(*state, loaded, path, text, "left_children", "left_childrem", "the cost model is damaged");
  assert_refused(*state, loaded, path, text, "{", "[", "this is not a cost model");
  assert_memory_equal(predict(*state, model, &few), predict(*state, loaded, &few), 30 * sizeof(double));
  unlink(path);
}

static void ranks_share_ties(void **state) {
  const double rising[] = {1, 2, 3, 4, 5}, falling[] = {9, 7, 2, 1, -5}, tied[] = {5, 6, 7, 8, 7}, flat[5] = {0};
  assert_true(gs_rank_correlation(*state, rising, falling, 5) == -1);
  assert_true(fabs(gs_rank_correlation(*state, rising, tied, 5) - 8 / sqrt(95)) < 1e-12);
  assert_true(isnan(gs_rank_correlation(*state, rising, flat, 5)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(it_predicts_unseen_samples_in_seconds),
      ARENA_TEST(refining_corrects_it_and_replaces_the_last_refinement),
      ARENA_TEST(a_saved_model_loads_and_a_wrong_file_does_not),
      ARENA_TEST(ranks_share_ties),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
