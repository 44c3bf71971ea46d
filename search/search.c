// Asking and telling, whatever the method: walks, exploration, repeats, the scale of rewards, and rehearsals.
#include <math.h>
#include <stdlib.h>

#include "search/engine.h"

enum {
  LONGEST_STATE = 4096, // a space that goes on for longer counts as a dead end
  TRIES = 200,          // for one state that is complete and new
  TRIES_BY_METHOD = 4,
  TRIES_BY_MUTATION = 40,
  FIRST_AT_RANDOM = 6, // rewards that a method waits for
  FADE_EVERY = 16,     // rewards
  MOST_ENTRIES = 3000,
  REHEARSAL_BATCH = 16,
};
static const double CHANCE_TO_EXPLORE = 0.05, CHANCE_UNSCREENED = 0.1, LARGEST_ADVANTAGE = 4, LEAST_RATE = 1.0 / 64;

static size_t pick_at_random(void *data, gs_search *search, const gs_state *state, const gs_fork *fork) {
  (void)data, (void)state;
  return gs_draw_alternative(search, fork, NULL);
}

static bool propose_at_random(gs_search *search, gs_state *state) {
  return gs_walk(search, pick_at_random, NULL, state);
}

static const struct method {
  const char *name;
  gs_propose *propose;
  gs_learn *learn;
} METHODS[GS_SEARCH_METHODS] = {
    [GS_SEARCH_RANDOM] = {"random", propose_at_random, NULL},
    [GS_SEARCH_GREEDY] = {"greedy", gs_propose_greedy, gs_learn_pool},
    [GS_SEARCH_BEAM] = {"beam", gs_propose_beam, gs_learn_pool},
    [GS_SEARCH_MCTS] = {"mcts", gs_propose_by_tree, gs_learn_tree},
    [GS_SEARCH_GENETIC] = {"genetic", gs_propose_genetic, gs_learn_pool},
    [GS_SEARCH_RL] = {"rl", gs_propose_by_policy, gs_learn_policy},
};

const char *gs_search_name(gs_search_method method) { return METHODS[method].name; }

bool gs_search_named(const char *name, gs_search_method *method, gs_diags *diags) {
  for (gs_search_method each = 0; each < GS_SEARCH_METHODS; each++)
    if (gs_same(METHODS[each].name, name)) {
      *method = each;
      return true;
    }
  return gs_error(diags, GS_NOWHERE, "there is no search '%s'; use random, greedy, beam, mcts, genetic or rl", name);
}

// States

uint64_t gs_move_hash(uint64_t hash, gs_move move) {
  return gs_hash_mix(gs_hash_mix(hash, move.decision), (uint64_t)move.value);
}

uint64_t gs_state_hash(const gs_state *state) {
  uint64_t hash = 1;
  GS_EACH (move, *state)
    hash = gs_move_hash(hash, *move);
  return hash;
}

int64_t gs_state_value(const gs_state *state, uint32_t decision, int64_t otherwise) {
  GS_EACH (move, *state)
    if (move->decision == decision)
      return move->value;
  return otherwise;
}

size_t gs_find_alternative(const gs_fork *fork, int64_t value) {
  for (size_t i = 0; i < fork->alternatives.count; i++)
    if (fork->alternatives.items[i].value == value)
      return i;
  return SIZE_MAX;
}

size_t gs_draw_alternative(gs_search *search, const gs_fork *fork, const double *factors) {
  size_t last = fork->alternatives.count - 1;
  double total = 0;
  for (size_t i = 0; i <= last; i++)
    total += fork->alternatives.items[i].weight * (factors ? factors[i] : 1);
  double left = gs_random_unit(&search->random) * total;
  for (size_t i = 0; i < last; i++)
    if ((left -= fork->alternatives.items[i].weight * (factors ? factors[i] : 1)) < 0)
      return i;
  return last;
}

bool gs_walk(gs_search *search, gs_picker *pick, void *data, gs_state *state) {
  *state = (gs_state){0};
  while (state->count < LONGEST_STATE) {
    gs_fork fork = {0};
    if (!search->space.moves(search->space.data, search->scratch, state, &fork))
      return false;
    if (!fork.alternatives.count)
      return true;
    gs_move move = {fork.decision, fork.alternatives.items[pick(data, search, state, &fork)].value};
    GS_PUSH(search->scratch, state, move);
  }
  return false;
}

// Asking

gs_search *gs_search_new(gs_arena *arena, const gs_search_space *space, const gs_search_options *options) {
  gs_search *search = GS_NEW(arena, gs_search);
  *search =
      (gs_search){arena, gs_arena_child(arena), *space, *options, gs_random_start(options->seed, options->method)};
  search->scores.arena = search->seen.arena = arena;
  return search;
}

static bool is_new(const gs_search *search, const gs_state *state) {
  return gs_scores_get(&search->seen, gs_state_hash(state)).asked == 0;
}

static void remember(gs_search *search, const gs_state *state) {
  if (search->options.half_life <= 0)
    gs_scores_at(&search->seen, gs_state_hash(state))->asked = 1;
}

// A method that keeps proposing what has been tried is first nudged aside, ever further, and then replaced by chance.
static bool propose(gs_search *search, gs_state *state) {
  bool explore = search->told < FIRST_AT_RANDOM || gs_random_chance(&search->random, CHANCE_TO_EXPLORE);
  gs_state repeated = {0};
  for (size_t attempt = 0; attempt < TRIES; attempt++) {
    bool complete;
    if (explore || attempt >= TRIES_BY_MUTATION || search->options.method == GS_SEARCH_RANDOM) {
      complete = propose_at_random(search, state);
    } else if (attempt < TRIES_BY_METHOD || !repeated.count) {
      complete = METHODS[search->options.method].propose(search, state);
      repeated = complete ? *state : repeated;
    } else {
      complete = gs_vary_state(search, &repeated, attempt / TRIES_BY_METHOD, state);
    }
    if (complete && is_new(search, state))
      return true;
  }
  return false;
}

static void hand_out(gs_arena *arena, gs_search *search, gs_state state, gs_states *states) {
  remember(search, &state);
  search->proposed++;
  GS_UNSHARE(arena, &state);
  GS_PUSH(arena, states, state);
}

static void fill(gs_arena *arena, gs_search *search, size_t count, gs_states *states) {
  for (bool more = true; more && states->count < count; gs_arena_reset(search->scratch)) {
    gs_state state;
    if ((more = propose(search, &state)))
      hand_out(arena, search, state, states);
  }
}

typedef struct guess {
  gs_state state;
  double reward;
  size_t order;
} guess;

static int better_first(const void *a, const void *b) {
  const guess *x = a, *y = b;
  if (x->reward != y->reward)
    return x->reward < y->reward ? 1 : -1;
  return (x->order > y->order) - (x->order < y->order);
}

// A copy of the search runs on estimates, and its best states are handed out.
static void rehearse(gs_arena *arena, gs_search *search, size_t count, gs_states *states) {
  gs_arena *stage = gs_arena_new(arena);
  gs_search *copy = gs_search_new(stage, &search->space, &search->options);
  gs_search_restore(copy, gs_search_save(stage, search), NULL);
  copy->random = gs_random_start(gs_random_next(&search->random), 0);
  GS_VEC(guess) guesses = {0};
  for (size_t left = count * search->options.rehearsals; left > 0;) {
    gs_states batch = {0};
    double rewards[REHEARSAL_BATCH] = {0};
    fill(stage, copy, left < REHEARSAL_BATCH ? left : REHEARSAL_BATCH, &batch);
    if (!batch.count || !search->space.estimate(search->space.data, stage, &batch, rewards))
      break;
    for (size_t i = 0; i < batch.count; i++) {
      double reward = isfinite(rewards[i]) ? rewards[i] : copy->mean;
      gs_search_tell(copy, &batch.items[i], reward);
      GS_PUSH(stage, &guesses, (guess){batch.items[i], reward, guesses.count});
    }
    left -= batch.count;
  }
  if (guesses.count)
    qsort(guesses.items, guesses.count, sizeof *guesses.items, better_first);
  for (size_t i = 0; i < count && states->count < guesses.count; i++)
    if (!gs_random_chance(&search->random, CHANCE_UNSCREENED))
      hand_out(arena, search, guesses.items[states->count].state, states);
  gs_arena_free(stage);
}

gs_states gs_search_ask(gs_arena *arena, gs_search *search, size_t count) {
  gs_states states = {0};
  if (search->space.estimate && search->options.rehearsals && search->options.method != GS_SEARCH_RANDOM)
    rehearse(arena, search, count, &states);
  fill(arena, search, count, &states);
  return states;
}

// Telling

static double advantage_of(gs_search *search, double reward) {
  double rate = fmax(1 / (double)++search->told, LEAST_RATE), above = reward - search->mean;
  search->mean += rate * above;
  search->variance = (1 - rate) * (search->variance + rate * above * above);
  double advantage = search->variance > 0 ? (reward - search->mean) / sqrt(search->variance) : 0;
  return fmax(-LARGEST_ADVANTAGE, fmin(advantage, LARGEST_ADVANTAGE));
}

void gs_search_tell(gs_search *search, const gs_state *state, double reward) {
  remember(search, state);
  double advantage = advantage_of(search, reward), half_life = search->options.half_life;
  if (METHODS[search->options.method].learn)
    METHODS[search->options.method].learn(search, state, reward, advantage);
  if (half_life > 0 && search->told % FADE_EVERY == 0)
    gs_scores_fade(&search->scores, search->scratch, (float)exp2(-FADE_EVERY / half_life), MOST_ENTRIES);
  gs_arena_reset(search->scratch);
}
