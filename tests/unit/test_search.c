// The search engine on toy spaces.
#include <math.h>

#include "base/random.h"
#include "search/search.h"
#include "tests/unit/harness.h"

enum { DECISIONS = 8, VALUES = 6, SEEDS = 12, BATCH = 8 };

typedef struct toy {
  size_t decisions;
  bool dead_ends; // two equal moves in a row
} toy;

static bool toy_moves(void *data, gs_arena *arena, const gs_state *state, gs_fork *fork) {
  const toy *space = data;
  size_t depth = state->count;
  if (space->dead_ends && depth > 1 && state->items[depth - 1].value == state->items[depth - 2].value)
    return false;
  fork->decision = (uint32_t)depth;
  for (int64_t value = 0; depth < space->decisions && value < VALUES; value++)
    GS_PUSH(arena, &fork->alternatives, (gs_alternative){value, 1});
  return true;
}

// One for each decision that has its own best value, and a little for being close.
static double toy_reward(const gs_state *state, int64_t shift) {
  double reward = 0;
  GS_EACH (move, *state) {
    double away = fabs((double)(move->value - (move->decision * 5 + shift) % VALUES));
    reward += 1 / (1 + 3 * away);
  }
  return reward;
}

static bool toy_estimate(void *data, gs_arena *arena, const gs_states *states, double *rewards) {
  (void)data, (void)arena;
  for (size_t i = 0; i < states->count; i++)
    rewards[i] = toy_reward(&states->items[i], 0) + (double)(gs_state_hash(&states->items[i]) % 100) / 100;
  return true;
}

static gs_search *open_toy(gs_arena *arena, toy shape, gs_search_options options) {
  gs_search_space space = {gs_duplicate(arena, &shape, 1, sizeof shape), toy_moves, toy_estimate};
  return gs_search_new(arena, &space, &options);
}

static double mean_best(gs_arena *arena, gs_search_method method, size_t trials, size_t rehearsals) {
  double total = 0;
  for (uint64_t seed = 0; seed < SEEDS; seed++) {
    gs_search *search = open_toy(arena, (toy){DECISIONS}, (gs_search_options){method, seed, 0, rehearsals});
    double best = 0;
    for (size_t done = 0; done < trials; done += BATCH) {
      gs_states batch = gs_search_ask(arena, search, BATCH);
      assert_int_equal(batch.count, BATCH);
      GS_EACH (asked, batch) {
        gs_search_tell(search, asked, toy_reward(asked, 0));
        best = fmax(best, toy_reward(asked, 0));
      }
    }
    total += best;
  }
  return total / SEEDS;
}

static void every_method_beats_random(void **state) {
  double random = mean_best(*state, GS_SEARCH_RANDOM, 160, 0);
  for (gs_search_method method = GS_SEARCH_GREEDY; method < GS_SEARCH_METHODS; method++) {
    double best = mean_best(*state, method, 160, 0);
    if (best < 1.2 * random)
      fail_msg("%s reaches %.2f, and random %.2f", gs_search_name(method), best, random);
  }
}

static void estimates_save_trials(void **state) {
  for (gs_search_method method = GS_SEARCH_GREEDY; method < GS_SEARCH_METHODS; method++)
    assert_true(mean_best(*state, method, 24, 20) > 1.2 * mean_best(*state, method, 24, 0));
  assert_true(mean_best(*state, GS_SEARCH_RANDOM, 24, 20) == mean_best(*state, GS_SEARCH_RANDOM, 24, 0));
}

// The best moves change half way. Returns the mean reward, without its noise, of the last quarter.
static double late_reward(gs_arena *arena, gs_search_method method) {
  enum { TRIALS = 2400 };
  gs_search *search = open_toy(arena, (toy){DECISIONS}, (gs_search_options){method, 1, 200});
  gs_random noise = gs_random_start(2, 0);
  double total = 0;
  for (size_t done = 0; done < TRIALS; done += BATCH) {
    gs_states batch = gs_search_ask(arena, search, BATCH);
    GS_EACH (asked, batch) {
      double reward = toy_reward(asked, done < TRIALS / 2 ? 0 : 3);
      gs_search_tell(search, asked, reward * 2 * gs_random_unit(&noise));
      total += done >= TRIALS * 3 / 4 ? reward : 0;
    }
  }
  return total * 4 / TRIALS;
}

static void every_method_follows_noisy_rewards_that_drift(void **state) {
  double random = late_reward(*state, GS_SEARCH_RANDOM);
  for (gs_search_method method = GS_SEARCH_GREEDY; method < GS_SEARCH_METHODS; method++) {
    double reward = late_reward(*state, method);
    if (reward < 1.3 * random)
      fail_msg("%s earns %.2f, and random %.2f", gs_search_name(method), reward, random);
  }
}

static void a_small_space_is_exhausted_without_repeats_or_dead_ends(void **state) {
  for (gs_search_method method = 0; method < GS_SEARCH_METHODS; method++) {
    gs_search *search = open_toy(*state, (toy){2, true}, (gs_search_options){method, 3, 0, method % 2 ? 4 : 0});
    bool seen[VALUES][VALUES] = {0};
    size_t count = 0;
    for (gs_states batch; (batch = gs_search_ask(*state, search, 4)).count; count += batch.count)
      GS_EACH (asked, batch) {
        int64_t first = gs_state_value(asked, 0, -1), second = gs_state_value(asked, 1, -1);
        assert_int_equal(asked->count, 2);
        assert_true(first != second && !seen[first][second]);
        seen[first][second] = true;
        gs_search_tell(search, asked, toy_reward(asked, 0));
      }
    assert_int_equal(count, VALUES * (VALUES - 1));
  }
}

static uint64_t run_batches(gs_arena *arena, gs_search *search, size_t batches) {
  uint64_t digest = 0;
  for (size_t i = 0; i < batches; i++) {
    gs_states batch = gs_search_ask(arena, search, BATCH);
    GS_EACH (asked, batch) {
      digest = gs_hash_mix(digest, gs_state_hash(asked));
      gs_search_tell(search, asked, (double)(gs_state_hash(asked) % 7));
    }
  }
  return digest;
}

static void a_restored_search_goes_on_alike(void **state) {
  for (gs_search_method method = 0; method < GS_SEARCH_METHODS; method++)
    for (int half_life = 0; half_life <= 50; half_life += 50) {
      gs_search_options options = {method, 7, half_life};
      gs_search *first = open_toy(*state, (toy){DECISIONS}, options),
                *second = open_toy(*state, (toy){DECISIONS}, options);
      run_batches(*state, first, 11);
      assert_true(gs_search_restore(second, gs_search_save(*state, first), NULL));
      assert_int_equal(run_batches(*state, first, 9), run_batches(*state, second, 9));
    }
}

static void memory_is_bounded_with_a_half_life(void **state) {
  gs_search *search = open_toy(*state, (toy){DECISIONS}, (gs_search_options){GS_SEARCH_MCTS, 1, 1e6});
  run_batches(*state, search, 2000);
  assert_true(gs_search_save(*state, search).size < 100000);
}

static void damaged_and_foreign_saves_are_refused(void **state) {
  gs_search *search = open_toy(*state, (toy){DECISIONS}, (gs_search_options){GS_SEARCH_GENETIC});
  run_batches(*state, search, 2);
  gs_bytes saved = gs_search_save(*state, search);
  for (size_t size = 0; size < saved.size; size++) {
    gs_diags diags = {.arena = *state};
    assert_false(gs_search_restore(search, (gs_bytes){saved.data, size}, &diags));
    assert_contains(gs_render_diags(*state, &diags), "damaged");
  }
  gs_diags diags = {.arena = *state};
  assert_false(gs_search_restore(open_toy(*state, (toy){1}, (gs_search_options){GS_SEARCH_RL}), saved, &diags));
  assert_false(gs_search_restore(search, (gs_bytes){(const void *)"\2", 1}, &diags));
  assert_false(gs_search_named("annealing", &(gs_search_method){0}, &diags));
  assert_contains(gs_render_diags(*state, &diags), "not of the method 'rl'");
  assert_contains(gs_render_diags(*state, &diags), "has version 2");
  assert_contains(gs_render_diags(*state, &diags), "no search 'annealing'; use random, greedy");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(every_method_beats_random),
      ARENA_TEST(estimates_save_trials),
      ARENA_TEST(every_method_follows_noisy_rewards_that_drift),
      ARENA_TEST(a_small_space_is_exhausted_without_repeats_or_dead_ends),
      ARENA_TEST(a_restored_search_goes_on_alike),
      ARENA_TEST(memory_is_bounded_with_a_half_life),
      ARENA_TEST(damaged_and_foreign_saves_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
