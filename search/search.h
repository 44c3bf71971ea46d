// One engine for every search: which test to run next, and which schedule to measure (docs/reference/search.md).
//
// A space is a tree of decisions. A state is the moves made so far, and is complete when no decision is left. The
// caller asks for a batch of complete states, tries them, and tells their rewards. What is asked depends on the
// options, the space and the calls so far alone.
#pragma once

#include "base/diag.h"
#include "ir/tensor.h"

// What is learnt of a move carries over to every state that has the same decision and value. So let `value` be the
// thing chosen (a tile size of 8), not its place in a list that depends on the state. A decision may recur in a state.
typedef struct gs_move {
  uint32_t decision;
  int64_t value;
} gs_move;

typedef GS_VEC(gs_move) gs_state;
typedef GS_VEC(gs_state) gs_states;

typedef struct gs_alternative {
  int64_t value;
  double weight; // its share of random draws; above 0
} gs_alternative;

// The next decision in a state.
typedef struct gs_fork {
  uint32_t decision;
  GS_VEC(gs_alternative) alternatives; // none when the state is complete
} gs_fork;

typedef struct gs_search_space {
  void *data;
  // Fills `fork`, which starts as all zeros. `arena` is for scratch. False if the state cannot be completed.
  bool (*moves)(void *data, gs_arena *arena, const gs_state *state, gs_fork *fork);
  // Optional: predicts the rewards of complete states, on the scale of the real ones. False if it cannot tell yet.
  bool (*estimate)(void *data, gs_arena *arena, const gs_states *states, double *rewards);
} gs_search_space;

typedef enum gs_search_method {
  GS_SEARCH_RANDOM, // never looks at rewards or estimates
  GS_SEARCH_GREEDY,
  GS_SEARCH_BEAM,
  GS_SEARCH_MCTS,
  GS_SEARCH_GENETIC,
  GS_SEARCH_RL,
  GS_SEARCH_METHODS,
} gs_search_method;

const char *gs_search_name(gs_search_method method); // "random", "greedy", "beam", "mcts", "genetic", "rl"
// The error lists the names.
bool gs_search_named(const char *name, gs_search_method *method, gs_diags *diags);

typedef struct gs_search_options {
  gs_search_method method;
  uint64_t seed;
  // 0 for a space in which a state always has the same reward: none is then asked twice. Otherwise rewards are noisy
  // and drift, states may repeat, and what was told counts half after this many more rewards.
  double half_life;
  // With `estimate`: for each state asked, the method first tries this many on estimates alone, and the batch is the
  // best of them, with a few unscreened ones. Estimates are forgotten after each batch.
  size_t rehearsals;
  bool good_priors; // the space's weights already follow the rewards, so `rl` stays nearer to them
} gs_search_options;

// One thread uses a search at a time. It is freed with its arena. With a half-life its memory is bounded.
typedef struct gs_search gs_search;
gs_search *gs_search_new(gs_arena *arena, const gs_search_space *space, const gs_search_options *options);

// Complete states, in `arena`. Fewer than `count` only when the space seems to hold no more.
gs_states gs_search_ask(gs_arena *arena, gs_search *search, size_t count);
// A higher reward is better, on any scale; it must be finite. The state need not have been asked for, and states may
// be told late, in any order, or never.
void gs_search_tell(gs_search *search, const gs_state *state, double reward);

// All that the search has learnt. One with the same space and options that restores it asks the same from then on.
gs_bytes gs_search_save(gs_arena *arena, const gs_search *search);
bool gs_search_restore(gs_search *search, gs_bytes saved, gs_diags *diags);

uint64_t gs_state_hash(const gs_state *state);
// The value of the first move for that decision, or `otherwise`.
int64_t gs_state_value(const gs_state *state, uint32_t decision, int64_t otherwise);
