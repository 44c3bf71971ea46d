// Effort is counted in tests. A pass's prior grows with the new findings that one more test is expected to yield, and
// known buckets lower that, since confirming and blaming them is effort too. Counts fade, so nothing is given up.
#include "jobs/campaign/guide/effort.h"

#include <math.h>

enum { FADE_EVERY = 20000 }; // tests, after which counts are halved
// Grafts share a test's fixed costs, but one failure hides the others, and blame pays for them all.
static const gs_alternative GRAFT_COUNTS[] = {{1, 8}, {2, 16}, {3, 12}, {4, 4}, {6, 1}, {8, 0.5}};
// Before its first test, a pass is credited with this share of a finding in this many tests.
static const double HOPE = 0.3, HOPE_TESTS = 10;
static const double REPEATS_A_FINDING = 2; // with more, a pass promises ever less
static const double EVEN_SHARE = 0.1;      // of the effort, which all passes share alike
static const double UNREACHED_BONUS = 2, UNMET_BONUS = 1;
static const double TRIES_TO_HALVE = 2, REPEATS_TO_HALVE = 0.5; // the prior of a pattern's kind of near miss
static const uint32_t TRIES_A_REFUSAL = 8;                      // of a kind that a pattern did not take
// A kind is judged over all patterns, as if it had already had this many findings at the mean rate.
static const double KIND_HOPE = 1.5, FINDINGS_A_REPEAT = 0.25;

// A stray pass that has hardly fired is worth this share of a finding, and half of that once it fires in 8% of tests.
static const double STRAY_WORTH = 0.5, STRAY_STEEPNESS = 8;

typedef struct yield {
  double tests, findings, repeats, strays;
} yield;

typedef struct cell {
  uint32_t tries, repeats;
} cell;

struct gs_effort {
  const gs_menu *menu;
  const gs_costs *costs;
  size_t passes, patterns;
  bool *met; // passes by passes
  double *pass_priors, *pattern_priors, *kind_priors;
  // These are saved.
  uint64_t noted;
  uint64_t stray_tests[GS_STRAY_CLASSES];
  yield *yields; // of each pattern, then of each kind
  cell *cells;   // patterns by kinds
};

gs_effort *gs_effort_new(gs_arena *arena, const gs_menu *menu, const gs_costs *costs) {
  size_t passes = menu->generator->passes.count, patterns = menu->generator->options.patterns.count;
  gs_effort *effort = GS_NEW(arena, gs_effort);
  *effort = (gs_effort){menu, costs, passes, patterns};
  effort->met = gs_alloc(arena, passes, passes * sizeof(bool));
  effort->pass_priors = GS_ARRAY(arena, double, passes);
  effort->pattern_priors = GS_ARRAY(arena, double, patterns);
  effort->kind_priors = GS_ARRAY(arena, double, menu->kinds.count);
  effort->yields = GS_ARRAY(arena, yield, patterns + menu->kinds.count);
  effort->cells = gs_alloc(arena, patterns, menu->kinds.count * sizeof(cell));
  return effort;
}

static cell *cell_of(const gs_effort *effort, size_t pattern, size_t kind) {
  return &effort->cells[pattern * effort->menu->kinds.count + kind];
}

static yield *yield_of_kind(const gs_effort *effort, size_t kind) { return &effort->yields[effort->patterns + kind]; }
static size_t yield_count(const gs_effort *effort) { return effort->patterns + effort->menu->kinds.count; }
static size_t cell_count(const gs_effort *effort) { return effort->patterns * effort->menu->kinds.count; }
static bool have_met(const gs_effort *effort, size_t pass, size_t other) {
  return effort->met[pass * effort->passes + other];
}

// Noting

void gs_note_meeting(gs_effort *effort, size_t pass, size_t other) {
  if (pass < effort->passes && other < effort->passes)
    effort->met[pass * effort->passes + other] = effort->met[other * effort->passes + pass] = true;
}

static void fade(gs_effort *effort) {
  for (yield *each = effort->yields; each < effort->yields + yield_count(effort); each++)
    *each = (yield){each->tests / 2, each->findings / 2, each->repeats / 2, each->strays / 2};
  for (cell *each = effort->cells; each < effort->cells + cell_count(effort); each++)
    *each = (cell){each->tries / 2, each->repeats / 2};
}

static bool has_graft(const gs_recipe *recipe, const gs_ingredient *wanted) {
  for (const gs_ingredient *graft = recipe->grafts; graft < recipe->grafts + recipe->count; graft++)
    if (graft->pattern == wanted->pattern && graft->kind == wanted->kind)
      return true;
  return false;
}

static void note_failure(yield *counts, gs_harvest harvest, double share) {
  *(harvest == GS_NEW_FINDING ? &counts->findings : &counts->repeats) += share;
}

void gs_note_effort(gs_effort *effort, const gs_recipe *asked, const gs_recipe *made, gs_harvest harvest,
                    unsigned blamed) {
  for (const gs_ingredient *graft = asked->grafts; graft < asked->grafts + asked->count; graft++) {
    effort->yields[graft->pattern].tests++;
    cell_of(effort, graft->pattern, graft->kind)->tries += has_graft(made, graft) ? 1 : TRIES_A_REFUSAL;
  }
  for (const gs_ingredient *graft = made->grafts; graft < made->grafts + made->count; graft++)
    yield_of_kind(effort, graft->kind)->tests++;
  // When no graft aims at the blamed passes, they share the failure.
  double share = 1.0 / (blamed ? __builtin_popcount(blamed) : fmax(made->count, 1));
  for (size_t i = 0; harvest != GS_NO_FAILURE && i < made->count; i++) {
    if (blamed && !(blamed >> i & 1))
      continue;
    gs_ingredient graft = made->grafts[i];
    yield *counts = &effort->yields[graft.pattern];
    counts->tests += share * gs_blame_factor(effort->costs);
    counts->tests += harvest == GS_REDUCED_REPEAT ? share * gs_reduction_factor(effort->costs, graft.pattern) : 0;
    note_failure(counts, harvest, share);
    note_failure(yield_of_kind(effort, graft.kind), harvest, share);
    cell_of(effort, graft.pattern, graft.kind)->repeats += blamed != 0;
  }
  if (++effort->noted % FADE_EVERY == 0)
    fade(effort);
}

void gs_note_strays(gs_effort *effort, const gs_recipe *made, uint64_t strays) {
  double rarity = 0;
  for (size_t i = 0; i < GS_STRAY_CLASSES; i++)
    if (strays >> i & 1)
      rarity = fmax(rarity, 1 - (double)++effort->stray_tests[i] / (double)(effort->noted + 1));
  for (const gs_ingredient *graft = made->grafts; graft < made->grafts + made->count; graft++)
    effort->yields[graft->pattern].strays += pow(rarity, STRAY_STEEPNESS) / made->count;
}

// Priors

static double freshness(double findings, double repeats) {
  return fmin(1, REPEATS_A_FINDING * findings / fmax(repeats, 1));
}

// New findings for each test of effort, their reduction included.
static double rate_of(yield counts, double hope, double reduction) {
  double expected = counts.findings * freshness(counts.findings, counts.repeats) +
                    (hope + STRAY_WORTH * counts.strays) * freshness(fmax(counts.findings, 1), counts.repeats);
  return 1 / ((counts.tests + HOPE_TESTS) / expected + reduction);
}

static double worth_of(const yield *counts) { return counts->findings + FINDINGS_A_REPEAT * counts->repeats; }

static void share_among_kinds(gs_effort *effort) {
  double worth = 0, tests = 1;
  for (size_t kind = 0; kind < effort->menu->kinds.count; kind++) {
    worth += worth_of(yield_of_kind(effort, kind));
    tests += yield_of_kind(effort, kind)->tests;
  }
  for (size_t kind = 0; kind < effort->menu->kinds.count; kind++) {
    const yield *counts = yield_of_kind(effort, kind);
    double lift = (worth_of(counts) + KIND_HOPE) / (counts->tests * worth / tests + KIND_HOPE);
    effort->kind_priors[kind] = effort->menu->kinds.items[kind].share * lift * lift;
  }
}

void gs_share_effort(gs_effort *effort) {
  share_among_kinds(effort);
  const gs_generator *generator = effort->menu->generator;
  double total = 0;
  for (size_t pass = 0; pass < effort->passes; pass++) {
    const gs_entries *entries = &generator->passes.items[pass];
    yield sum = {0};
    double reduction = 0;
    GS_EACH (entry, *entries) {
      size_t pattern = (size_t)(*entry - generator->entries);
      yield counts = effort->yields[pattern];
      sum = (yield){sum.tests + counts.tests, sum.findings + counts.findings, sum.repeats + counts.repeats,
                    sum.strays + counts.strays};
      reduction += gs_reduction_factor(effort->costs, pattern) / (double)entries->count;
      effort->pattern_priors[pattern] = rate_of(counts, HOPE, gs_reduction_factor(effort->costs, pattern));
    }
    double rate = rate_of(sum, HOPE * sqrt((double)entries->count), reduction);
    total += effort->pass_priors[pass] = rate * rate * (have_met(effort, pass, pass) ? 1 : UNREACHED_BONUS);
  }
  for (double *prior = effort->pass_priors; prior < effort->pass_priors + effort->passes; prior++)
    *prior = (1 - EVEN_SHARE) * *prior / total + EVEN_SHARE / (double)effort->passes;
}

// Moves

static void offer(gs_arena *arena, gs_fork *fork, size_t value, double weight) {
  if (weight > 0)
    GS_PUSH(arena, &fork->alternatives, (gs_alternative){(int64_t)value, weight});
}

static bool is_opt_in(const gs_effort *effort, size_t pass) {
  GS_EACH (entry, effort->menu->generator->passes.items[pass])
    if (!(*entry)->pattern->config.count)
      return false;
  return true;
}

// Where the target asks for tests under its default settings, the first graft decides whether this is one.
static bool keeps_defaults(const gs_effort *effort, const gs_state *state) {
  GS_EACH (move, *state)
    if (move->decision == GS_DECIDE_PATTERN)
      return effort->menu->generator->default_share > 0 &&
             !effort->menu->generator->entries[move->value].pattern->config.count;
  return false;
}

// What the prior of an opt-in pass is multiplied by.
static double opt_in_factor(const gs_effort *effort, const gs_state *state, bool first) {
  double share = fmin(1, effort->menu->generator->default_share), priors[2] = {0};
  if (!first || share <= 0)
    return !keeps_defaults(effort, state);
  for (size_t pass = 0; pass < effort->passes; pass++)
    priors[is_opt_in(effort, pass)] += effort->pass_priors[pass];
  return priors[0] && priors[1] ? (1 - share) / share * priors[0] / priors[1] : 1;
}

// A pass is likelier beside those that it has not met, provided that both have fired at all.
static void offer_passes(const gs_effort *effort, gs_arena *arena, const gs_state *state, bool first, gs_fork *fork) {
  double factor = opt_in_factor(effort, state, first);
  for (size_t pass = 0; pass < effort->passes; pass++) {
    double unmet = 0;
    GS_EACH (move, *state) {
      size_t other = (size_t)move->value;
      unmet += move->decision == GS_DECIDE_PASS && !have_met(effort, pass, other) && have_met(effort, pass, pass) &&
               have_met(effort, other, other);
    }
    double prior = effort->pass_priors[pass] * (factor != 1 && is_opt_in(effort, pass) ? factor : 1);
    offer(arena, fork, pass, prior * (1 + UNMET_BONUS * unmet));
  }
}

static void offer_kinds(const gs_effort *effort, gs_arena *arena, size_t pattern, gs_fork *fork) {
  for (size_t kind = 0; kind < effort->menu->kinds.count; kind++) {
    const cell *counts = cell_of(effort, pattern, kind);
    double staleness = (1 + counts->tries / TRIES_TO_HALVE) * (1 + counts->repeats / REPEATS_TO_HALVE);
    offer(arena, fork, kind, effort->kind_priors[kind] / staleness);
  }
}

static gs_decision next_decision(const gs_state *state) {
  gs_decision last = state->count ? state->items[state->count - 1].decision : GS_DECIDE_SITE;
  return !state->count ? GS_DECIDE_GRAFTS : last == GS_DECIDE_SITE ? GS_DECIDE_PASS : last + 1;
}

void gs_effort_moves(const gs_effort *effort, gs_arena *arena, const gs_state *state, gs_fork *fork) {
  const gs_menu *menu = effort->menu;
  size_t last = state->count ? (size_t)state->items[state->count - 1].value : 0;
  int64_t grafts = 0;
  GS_EACH (move, *state)
    grafts += move->decision == GS_DECIDE_SITE;
  switch (fork->decision = next_decision(state)) {
  case GS_DECIDE_GRAFTS:
    if (menu->generator->packed_grafts)
      offer(arena, fork, menu->generator->packed_grafts, 1);
    else
      for (size_t i = 0; i < GS_COUNT(GRAFT_COUNTS); i++)
        GS_PUSH(arena, &fork->alternatives, GRAFT_COUNTS[i]);
    break;
  case GS_DECIDE_SEED:
    for (size_t seed = 0; seed < menu->seeds.count; seed++)
      offer(arena, fork, seed, 1);
    break;
  case GS_DECIDE_PASS:
    if (grafts < gs_state_value(state, GS_DECIDE_GRAFTS, 0))
      offer_passes(effort, arena, state, !grafts, fork);
    break;
  case GS_DECIDE_PATTERN:
    GS_EACH (entry, menu->generator->passes.items[last]) {
      size_t pattern = (size_t)(*entry - menu->generator->entries);
      offer(arena, fork, pattern, effort->pattern_priors[pattern]);
    }
    break;
  case GS_DECIDE_NEAR_MISS:
    offer_kinds(effort, arena, last, fork);
    break;
  default:
    for (size_t site = 0; site < menu->sites.count; site++)
      if (grafts || menu->sites.items[site].region != GS_AFTER_GRAFT)
        offer(arena, fork, site, menu->sites.items[site].share);
  }
}

size_t gs_count_unmet(const gs_effort *effort, const gs_recipe *recipe) {
  const size_t *pass_of = effort->menu->pass_of;
  size_t unmet = 0;
  for (size_t i = 0; i < recipe->count; i++)
    for (size_t j = 0; j <= i; j++)
      unmet += !have_met(effort, pass_of[recipe->grafts[i].pattern], pass_of[recipe->grafts[j].pattern]);
  return unmet;
}

// Saving

void gs_pack_effort(gs_text *out, const gs_effort *effort) {
  gs_pack_word(out, effort->noted);
  for (size_t i = 0; i < GS_STRAY_CLASSES; i++)
    gs_pack_word(out, effort->stray_tests[i]);
  for (const yield *each = effort->yields; each < effort->yields + yield_count(effort); each++) {
    gs_pack_real(out, each->tests);
    gs_pack_real(out, each->findings);
    gs_pack_real(out, each->repeats);
    gs_pack_real(out, each->strays);
  }
  for (const cell *each = effort->cells; each < effort->cells + cell_count(effort); each++) {
    gs_pack_word(out, each->tries);
    gs_pack_word(out, each->repeats);
  }
}

void gs_unpack_effort(gs_packed *in, gs_effort *effort) {
  effort->noted = gs_unpack_word(in);
  for (size_t i = 0; i < GS_STRAY_CLASSES; i++)
    effort->stray_tests[i] = gs_unpack_word(in);
  for (yield *each = effort->yields; each < effort->yields + yield_count(effort); each++) {
    each->tests = gs_unpack_real(in);
    each->findings = gs_unpack_real(in);
    each->repeats = gs_unpack_real(in);
    each->strays = gs_unpack_real(in);
    in->damaged |= each->tests < 0 || each->findings < 0;
  }
  for (cell *each = effort->cells; each < effort->cells + cell_count(effort); each++) {
    each->tries = (uint32_t)gs_unpack_word(in);
    each->repeats = (uint32_t)gs_unpack_word(in);
  }
}
