// The methods that vary the fittest states met so far: greedy, beam and genetic.
#include <math.h>
#include <string.h>

#include "search/engine.h"

enum { BEAM_WIDTH = 4, TOURNAMENT = 3 };
static const double CHANCE_OF_CROSSOVER = 0.7, CHANCE_OF_MUTATION = 0.6;
// A noisy reward is mostly luck, so a member's fitness fades this much faster than the half-life.
static const double FASTER_FADING = 8;

void gs_insert_member(gs_search *search, size_t place, const gs_state *state, double fitness) {
  search->pool_count += search->pool_count < GS_POOL_SIZE;
  gs_member member = {search->pool[search->pool_count - 1].state, fitness}; // the last one's memory is used again
  member.state.count = 0;
  GS_EACH (move, *state)
    GS_PUSH(search->arena, &member.state, *move);
  memmove(&search->pool[place + 1], &search->pool[place], (search->pool_count - 1 - place) * sizeof member);
  search->pool[place] = member;
}

void gs_learn_pool(gs_search *search, const gs_state *state, double reward, double advantage) {
  double half_life = search->options.half_life, fitness = half_life > 0 ? advantage : reward;
  for (size_t i = 0; half_life > 0 && i < search->pool_count; i++)
    search->pool[i].fitness *= exp2(-FASTER_FADING / half_life);
  size_t place = 0;
  while (place < search->pool_count && search->pool[place].fitness > fitness)
    place++;
  if (place < GS_POOL_SIZE)
    gs_insert_member(search, place, state, fitness);
}

// Following a parent

typedef struct lineage {
  const gs_state *parents[2];
  size_t change_from; // the first decision from this depth on that can go another way does
  double change_rate; // and so does each other one, with this chance
} lineage;

// The parent's choice at the same occurrence of the decision, if it is still on offer.
static size_t inherited(const gs_state *parent, const gs_state *state, const gs_fork *fork) {
  size_t earlier = 0;
  GS_EACH (move, *state)
    earlier += move->decision == fork->decision;
  GS_EACH (move, *parent)
    if (move->decision == fork->decision && earlier-- == 0)
      return gs_find_alternative(fork, move->value);
  return SIZE_MAX;
}

// Alternatives often come in order of size, so the next ones are likelier.
static size_t draw_another(gs_search *search, const gs_fork *fork, size_t current) {
  size_t count = fork->alternatives.count;
  double *factors = GS_ARRAY(search->scratch, double, count);
  for (size_t i = 0; i < count; i++)
    factors[i] = i == current ? 0 : i + 1 == current || i == current + 1 ? 3 : 1;
  return gs_draw_alternative(search, fork, factors);
}

static size_t pick_like_parents(void *data, gs_search *search, const gs_state *state, const gs_fork *fork) {
  lineage *line = data;
  size_t first = gs_random_below(&search->random, 2), choice = inherited(line->parents[first], state, fork);
  if (choice == SIZE_MAX)
    choice = inherited(line->parents[1 - first], state, fork);
  if (choice == SIZE_MAX)
    return gs_draw_alternative(search, fork, NULL);
  if (fork->alternatives.count == 1)
    return choice;
  if (state->count >= line->change_from)
    line->change_from = SIZE_MAX;
  else if (!gs_random_chance(&search->random, line->change_rate))
    return choice;
  return draw_another(search, fork, choice);
}

static size_t any_depth(gs_search *search, const gs_state *parent) {
  return parent->count ? gs_random_below(&search->random, parent->count) : 0;
}

bool gs_vary_state(gs_search *search, const gs_state *parent, size_t changes, gs_state *state) {
  lineage line = {{parent, parent}, any_depth(search, parent), (double)(changes - 1) / (double)(parent->count + 1)};
  return gs_walk(search, pick_like_parents, &line, state);
}

// The methods

bool gs_propose_greedy(gs_search *search, gs_state *state) {
  return search->pool_count && gs_vary_state(search, &search->pool[0].state, 1, state);
}

// The beam sweeps the decisions from first to last, again and again. At each, every member tries another move, and is
// completed as it was before.
bool gs_propose_beam(gs_search *search, gs_state *state) {
  size_t width = search->pool_count < BEAM_WIDTH ? search->pool_count : BEAM_WIDTH;
  if (!width)
    return false;
  const gs_state *parent = &search->pool[search->proposed % width].state;
  lineage line = {{parent, parent}, parent->count ? search->proposed / width % parent->count : 0};
  return gs_walk(search, pick_like_parents, &line, state);
}

static const gs_state *win_tournament(gs_search *search) {
  size_t best = SIZE_MAX;
  for (int i = 0; i < TOURNAMENT; i++) {
    size_t rival = gs_random_below(&search->random, search->pool_count);
    best = rival < best ? rival : best;
  }
  return &search->pool[best].state;
}

bool gs_propose_genetic(gs_search *search, gs_state *state) {
  if (!search->pool_count)
    return false;
  const gs_state *mother = win_tournament(search);
  const gs_state *father = gs_random_chance(&search->random, CHANCE_OF_CROSSOVER) ? win_tournament(search) : mother;
  lineage line = {{mother, father}, SIZE_MAX, 0.5 / (double)(mother->count + 1)};
  if (father == mother || gs_random_chance(&search->random, CHANCE_OF_MUTATION))
    line.change_from = any_depth(search, mother);
  return gs_walk(search, pick_like_parents, &line, state);
}
