// What the methods share. A method proposes a state by walking down the space, and learns from a reward.
#pragma once

#include "base/random.h"
#include "search/scores.h"
#include "search/search.h"

enum { GS_POOL_SIZE = 24 };

typedef struct gs_member {
  gs_state state;
  double fitness;
} gs_member;

struct gs_search {
  gs_arena *arena, *scratch;
  gs_search_space space;
  gs_search_options options;
  // The rest is what gs_search_save writes.
  gs_random random;
  uint64_t proposed, told;
  double mean, variance;        // of recent rewards
  gs_scores scores;             // the method's own
  gs_scores seen;               // states, in a space without repeats
  gs_member pool[GS_POOL_SIZE]; // the fittest first
  size_t pool_count;
};

// Returns the index of the alternative to take after `state`. There is at least one.
typedef size_t gs_picker(void *data, gs_search *search, const gs_state *state, const gs_fork *fork);
// Makes moves until the state, which is in the search's scratch arena, is complete. False at a dead end.
bool gs_walk(gs_search *search, gs_picker *pick, void *data, gs_state *state);
// Draws an alternative in proportion to its weight times `factors[i]`, which may be NULL.
size_t gs_draw_alternative(gs_search *search, const gs_fork *fork, const double *factors);
size_t gs_find_alternative(const gs_fork *fork, int64_t value); // SIZE_MAX when absent
uint64_t gs_move_hash(uint64_t hash, gs_move move);

// A method's two halves. `advantage` is the reward in standard deviations above the recent mean.
typedef bool gs_propose(gs_search *search, gs_state *state);
typedef void gs_learn(gs_search *search, const gs_state *state, double reward, double advantage);

gs_propose gs_propose_greedy, gs_propose_beam, gs_propose_genetic, gs_propose_by_tree, gs_propose_by_policy;
gs_learn gs_learn_pool, gs_learn_tree, gs_learn_policy;
// A state like `parent` in which about `changes` decisions went another way.
bool gs_vary_state(gs_search *search, const gs_state *parent, size_t changes, gs_state *state);
// Takes a copy of the state. `place` is at most `pool_count`.
void gs_insert_member(gs_search *search, size_t place, const gs_state *state, double fitness);
