#include "jobs/campaign/guide/moves.h"

#include <math.h>

// Grafts share a test's fixed costs, but one failure hides the others, and blame pays for them all.
static const gs_alternative GRAFT_COUNTS[] = {{1, 8}, {2, 16}, {3, 12}, {4, 4}, {6, 1}, {8, 0.5}};
// A seed costs as much as several grafts, and most failures lie within one graft.
static const double SEEDLESS_SHARE = 0.8;
enum { SEEDLESS_GRAFTS = 8 };
static const double UNMET_BONUS = 1;

typedef struct source {
  const gs_menu *menu;
  const gs_effort *effort;
  const gs_priors *priors;
} source;

static void offer(gs_arena *arena, gs_fork *fork, size_t value, double weight) {
  if (weight > 0)
    GS_PUSH(arena, &fork->alternatives, (gs_alternative){(int64_t)value, weight});
}

static int64_t opset_of(const gs_state *state) { return gs_state_value(state, GS_DECIDE_OPSET, 0); }

static bool is_opt_in(const source *from, size_t pass) {
  GS_EACH (entry, from->menu->generator->passes.items[pass])
    if (!(*entry)->pattern->config.count)
      return false;
  return true;
}

// Where the target asks for tests under its default settings, the first graft decides whether this is one.
static bool keeps_defaults(const source *from, const gs_state *state) {
  GS_EACH (move, *state)
    if (move->decision == GS_DECIDE_PATTERN)
      return from->menu->generator->default_share > 0 &&
             !from->menu->generator->entries[move->value].pattern->config.count;
  return false;
}

// What the prior of an opt-in pass is multiplied by.
static double opt_in_factor(const source *from, const gs_state *state, bool first) {
  double share = fmin(1, from->menu->generator->default_share), priors[2] = {0};
  if (!first || share <= 0)
    return !keeps_defaults(from, state);
  for (size_t pass = 0; pass < from->menu->generator->passes.count; pass++)
    priors[is_opt_in(from, pass)] += from->priors->passes[opset_of(state)][pass];
  return priors[0] && priors[1] ? (1 - share) / share * priors[0] / priors[1] : 1;
}

// A pass is likelier beside those that it has not met, provided that both have fired at all.
static void offer_passes(const source *from, gs_arena *arena, const gs_state *state, bool first, gs_fork *fork) {
  double factor = opt_in_factor(from, state, first);
  for (size_t pass = 0; pass < from->menu->generator->passes.count; pass++) {
    double unmet = 0;
    GS_EACH (move, *state) {
      size_t other = (size_t)move->value;
      unmet += move->decision == GS_DECIDE_PASS && !gs_have_met(from->effort, pass, other) &&
               gs_have_met(from->effort, pass, pass) && gs_have_met(from->effort, other, other);
    }
    double prior = from->priors->passes[opset_of(state)][pass] * (factor != 1 && is_opt_in(from, pass) ? factor : 1);
    offer(arena, fork, pass, prior * (1 + UNMET_BONUS * unmet));
  }
}

// Of the patterns that suit the opset.
static void offer_patterns(const source *from, gs_arena *arena, const gs_state *state, size_t pass, gs_fork *fork) {
  const gs_generator *generator = from->menu->generator;
  GS_EACH (entry, generator->passes.items[pass])
    if ((*entry)->opsets & GS_OPSET_BIT(opset_of(state)))
      offer(arena, fork, (size_t)(*entry - generator->entries), from->priors->patterns[*entry - generator->entries]);
}

static bool is_seedless(const source *from, const gs_state *state) {
  return from->menu->seeds.items[gs_state_value(state, GS_DECIDE_SEED, 0)] == from->menu->generator->empty;
}

static void offer_seeds(const gs_menu *menu, gs_arena *arena, gs_fork *fork) {
  double for_empty = SEEDLESS_SHARE / (1 - SEEDLESS_SHARE) * (double)(menu->seeds.count - 1);
  for (size_t seed = 0; seed < menu->seeds.count; seed++)
    offer(arena, fork, seed, menu->seeds.items[seed] == menu->generator->empty ? for_empty : 1);
}

static void offer_opsets(const source *from, gs_arena *arena, const gs_seed *seed, gs_fork *fork) {
  for (size_t opset = 0; opset <= GS_LAST_OPSET; opset++)
    offer(arena, fork, opset, seed->opsets & GS_OPSET_BIT(opset) ? from->priors->opsets[opset] : 0);
}

static void offer_counts(const source *from, gs_arena *arena, const gs_state *state, gs_fork *fork) {
  size_t fixed = from->menu->generator->packed_grafts;
  if (fixed || is_seedless(from, state))
    offer(arena, fork, fixed ? fixed : SEEDLESS_GRAFTS, 1);
  else
    for (size_t i = 0; i < GS_COUNT(GRAFT_COUNTS); i++)
      GS_PUSH(arena, &fork->alternatives, GRAFT_COUNTS[i]);
}

static void offer_sites(const source *from, gs_arena *arena, const gs_state *state, bool first, gs_fork *fork) {
  bool seedless = is_seedless(from, state);
  GS_EACH (site, from->menu->sites)
    if (!first || site->region != GS_AFTER_GRAFT)
      offer(arena, fork, (size_t)(site - from->menu->sites.items), seedless ? site->share_without_seed : site->share);
}

static gs_decision next_decision(const gs_state *state) {
  gs_decision last = state->count ? state->items[state->count - 1].decision : GS_DECIDE_SITE;
  return !state->count ? GS_DECIDE_SEED : last == GS_DECIDE_SITE ? GS_DECIDE_PASS : last + 1;
}

bool gs_list_moves(const gs_menu *menu, const gs_effort *effort, gs_arena *arena, const gs_state *state,
                   gs_fork *fork) {
  const source *from = &(source){menu, effort, gs_effort_priors(effort)};
  size_t last = state->count ? (size_t)state->items[state->count - 1].value : 0;
  int64_t grafts = 0;
  GS_EACH (move, *state)
    grafts += move->decision == GS_DECIDE_SITE;
  switch (fork->decision = next_decision(state)) {
  case GS_DECIDE_SEED:
    offer_seeds(menu, arena, fork);
    break;
  case GS_DECIDE_OPSET:
    offer_opsets(from, arena, menu->seeds.items[last], fork);
    break;
  case GS_DECIDE_USAGES:
    for (size_t usages = 0; usages < menu->usages.count; usages++)
      offer(arena, fork, usages, 1);
    break;
  case GS_DECIDE_GRAFTS:
    offer_counts(from, arena, state, fork);
    break;
  case GS_DECIDE_PASS:
    if (grafts == gs_state_value(state, GS_DECIDE_GRAFTS, 0))
      return true;
    offer_passes(from, arena, state, !grafts, fork);
    break;
  case GS_DECIDE_PATTERN:
    offer_patterns(from, arena, state, last, fork);
    break;
  case GS_DECIDE_NEAR_MISS:
    for (size_t kind = 0; kind < menu->kinds.count; kind++)
      offer(arena, fork, kind, menu->kinds.items[kind].share * from->priors->kinds[kind]);
    break;
  default:
    offer_sites(from, arena, state, !grafts, fork);
  }
  return fork->alternatives.count;
}
