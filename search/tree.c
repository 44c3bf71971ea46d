// Monte Carlo tree search. Inside the tree a move is picked by its upper confidence bound, weighted by its prior
// (PUCT). Each reward adds one node. Trials are few, so a move's mean advantage over all states stands in for a node's
// until that has its own, and also steers the playout below the tree.
#include <math.h>

#include "search/engine.h"

enum { ROOT = 1, ANYWHERE = 2 }; // where the hashes of nodes and of moves start
static const double EXPLORATION = 1.5, TRUST_IN_MOVE = 3, PLAYOUT_SHARPNESS = 3;
static const double DOUBT = 2, DOUBT_WITH_NOISE = 10; // rewards of no advantage that each move starts with

static double move_value(const gs_search *search, gs_move move) {
  gs_score entry = gs_scores_get(&search->scores, gs_move_hash(ANYWHERE, move));
  return entry.sum / (entry.told + (search->options.half_life > 0 ? DOUBT_WITH_NOISE : DOUBT));
}

static gs_move move_at(const gs_fork *fork, size_t index) {
  return (gs_move){fork->decision, fork->alternatives.items[index].value};
}

static size_t play_out(gs_search *search, const gs_fork *fork) {
  double *factors = GS_ARRAY(search->scratch, double, fork->alternatives.count);
  for (size_t i = 0; i < fork->alternatives.count; i++)
    factors[i] = exp(PLAYOUT_SHARPNESS * move_value(search, move_at(fork, i)));
  return gs_draw_alternative(search, fork, factors);
}

// States that were asked count as visits at once, which spreads a batch over the tree.
static double visits_of(gs_score node) { return fmaxf(node.asked, node.told); }

static size_t select_child(gs_search *search, uint64_t node, const gs_fork *fork) {
  double total = 0, best_bound = -INFINITY;
  GS_EACH (alternative, fork->alternatives)
    total += alternative->weight;
  double urge = EXPLORATION * sqrt(visits_of(gs_scores_get(&search->scores, node))) / total;
  size_t count = fork->alternatives.count, first = gs_random_below(&search->random, count), best = first;
  for (size_t step = 0; step < count; step++) {
    size_t i = (first + step) % count;
    gs_score child = gs_scores_get(&search->scores, gs_move_hash(node, move_at(fork, i)));
    double visits = visits_of(child);
    double value = (child.sum + TRUST_IN_MOVE * move_value(search, move_at(fork, i))) / (visits + TRUST_IN_MOVE);
    double bound = value + urge * fork->alternatives.items[i].weight / (1 + visits);
    if (bound > best_bound)
      best_bound = bound, best = i;
  }
  return best;
}

// A node is opened once it has had about as many rewards as it has children.
static size_t pick(void *data, gs_search *search, const gs_state *state, const gs_fork *fork) {
  (void)state;
  uint64_t *node = data;
  if (!*node || gs_scores_get(&search->scores, *node).told < (float)fork->alternatives.count) {
    *node = 0;
    return play_out(search, fork);
  }
  size_t choice = select_child(search, *node, fork);
  *node = gs_move_hash(*node, move_at(fork, choice));
  gs_scores_at(&search->scores, *node)->asked++;
  return choice;
}

bool gs_propose_by_tree(gs_search *search, gs_state *state) {
  uint64_t node = ROOT;
  gs_scores_at(&search->scores, node)->asked++;
  return gs_walk(search, pick, &node, state);
}

// Whether the entry had been told of before.
static bool credit(gs_search *search, uint64_t key, double advantage) {
  gs_score *entry = gs_scores_at(&search->scores, key);
  entry->sum += (float)advantage;
  return entry->told++ > 0;
}

void gs_learn_tree(gs_search *search, const gs_state *state, double reward, double advantage) {
  (void)reward;
  uint64_t node = ROOT;
  bool inside = credit(search, node, advantage);
  GS_EACH (move, *state) {
    node = gs_move_hash(node, *move);
    inside = inside && credit(search, node, advantage);
    credit(search, gs_move_hash(ANYWHERE, *move), advantage);
  }
}
