// Reinforcement learning: a softmax policy over moves, trained by the policy gradient (REINFORCE) with the recent mean
// as its baseline. A move's score is the logarithm of its prior, plus one weight of its own and one for following the
// move before it.
#include <math.h>

#include "search/engine.h"

enum { ALONE = 1, AFTER = 2 }; // where the hashes of the two weights start
static const double RATE = 0.35, RATE_WITH_NOISE = 0.08, SHARE_OF_CONTEXT = 0.3;
// With noise, leaving the prior has a price, so that a weight settles at its move's advantage over this.
static const double TEMPERATURE = 0.25, TEMPERATURE_WITH_GOOD_PRIORS = 0.5;
static const double LARGEST_WEIGHT = 3; // no move dies out
static const double LEAST_STEP = 1e-3;  // a smaller one makes no new entry

static uint64_t context_of(const gs_state *state) {
  return state->count ? gs_move_hash(AFTER, state->items[state->count - 1]) : AFTER;
}

static double *factors_of(gs_search *search, const gs_state *state, const gs_fork *fork) {
  double *factors = GS_ARRAY(search->scratch, double, fork->alternatives.count);
  uint64_t context = context_of(state);
  for (size_t i = 0; i < fork->alternatives.count; i++) {
    gs_move move = {fork->decision, fork->alternatives.items[i].value};
    factors[i] = exp((double)gs_scores_get(&search->scores, gs_move_hash(ALONE, move)).sum +
                     gs_scores_get(&search->scores, gs_move_hash(context, move)).sum);
  }
  return factors;
}

static size_t pick(void *data, gs_search *search, const gs_state *state, const gs_fork *fork) {
  (void)data;
  return gs_draw_alternative(search, fork, factors_of(search, state, fork));
}

bool gs_propose_by_policy(gs_search *search, gs_state *state) { return gs_walk(search, pick, NULL, state); }

static void nudge(gs_search *search, uint64_t key, double step) {
  if (fabs(step) < LEAST_STEP && !gs_scores_get(&search->scores, key).key)
    return;
  gs_score *weight = gs_scores_at(&search->scores, key);
  weight->sum = (float)fmax(-LARGEST_WEIGHT, fmin(weight->sum + step, LARGEST_WEIGHT));
}

static void follow_gradient(gs_search *search, const gs_state *before, const gs_fork *fork, size_t chosen,
                            double step) {
  double *chances = factors_of(search, before, fork), total = 0;
  for (size_t i = 0; i < fork->alternatives.count; i++)
    total += chances[i] *= fork->alternatives.items[i].weight;
  for (size_t i = 0; i < fork->alternatives.count; i++) {
    gs_move move = {fork->decision, fork->alternatives.items[i].value};
    double change = step * ((i == chosen) - chances[i] / total);
    nudge(search, gs_move_hash(ALONE, move), change);
    nudge(search, gs_move_hash(context_of(before), move), change * SHARE_OF_CONTEXT);
  }
}

void gs_learn_policy(gs_search *search, const gs_state *state, double reward, double advantage) {
  (void)reward;
  double temperature = search->options.good_priors ? TEMPERATURE_WITH_GOOD_PRIORS : TEMPERATURE;
  for (gs_state before = {state->items}; before.count < state->count; before.count++) {
    gs_move move = state->items[before.count];
    gs_fork fork = {0};
    if (!search->space.moves(search->space.data, search->scratch, &before, &fork) || fork.decision != move.decision)
      return;
    size_t chosen = gs_find_alternative(&fork, move.value);
    if (chosen == SIZE_MAX)
      return;
    double weight = gs_scores_get(&search->scores, gs_move_hash(ALONE, move)).sum;
    double step =
        search->options.half_life > 0 ? RATE_WITH_NOISE * (advantage - temperature * weight) : RATE * advantage;
    follow_gradient(search, &before, &fork, chosen, step);
  }
}
