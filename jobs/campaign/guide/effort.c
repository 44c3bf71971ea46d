// Effort is counted in grafts that were asked for. Each pattern gets it in proportion to its size and its findings, and
// known failures count against it, since blaming them is effort too. Counts fade, so nothing is given up.
#include "jobs/campaign/guide/effort.h"

#include <math.h>

#include "jobs/campaign/guide/changes.h"

enum { FADE_EVERY = 20000 }; // tests, after which counts are halved
// A pattern's worth is counted in nodes, since each node has its near misses and its guards.
static const double FINDING_WORTH = 3;
static const double HEAD_START = 2;       // tests a node, which each pattern counts as having had
static const double TESTS_A_REPEAT = 15;  // its blame, and the grafts that it hides
static const double PASS_HOPE = 2;        // findings at the mean rate, which each pass counts as having had
static const double BORROWED_SIZE = 0.25; // of all borrowed patterns, against the target's own
static const double EVEN_SHARE = 0.05;    // of the effort, which all passes share alike
static const double UNREACHED_BONUS = 2;
static const double PROMISE_RATE = 0.1; // at which the promise of a pattern follows that of its latest near misses
static const double LEAST_PROMISE = 0.01;
// A kind is judged over all patterns, as if it had already had this many findings at the mean rate.
static const double KIND_HOPE = 1.5, FINDINGS_A_REPEAT = 0.25;

// A stray pass that has hardly fired is worth this share of a finding, and half of that once it fires in 8% of tests.
static const double STRAY_WORTH = 0.5, STRAY_STEEPNESS = 8;

typedef struct yield {
  double tests, findings, repeats, strays;
} yield;

struct gs_effort {
  const gs_menu *menu;
  const gs_costs *costs;
  size_t passes, patterns;
  bool *met; // passes by passes
  gs_priors priors;
  double *sizes; // of each pattern, in nodes, less for what it shares with others
  // These are saved.
  uint64_t noted;
  uint64_t stray_tests[GS_STRAY_CLASSES];
  yield *yields;     // of each pattern, then of each kind
  double *staleness; // of each pattern: 1 less the promise of its latest near misses
  gs_changes *changes;
};

// The more patterns a pass has, the more they are alike.
static double *sizes_of(gs_arena *arena, const gs_generator *generator) {
  double *sizes = GS_ARRAY(arena, double, generator->options.patterns.count), totals[2] = {0};
  GS_EACH (pass, generator->passes)
    GS_EACH (entry, *pass)
      totals[(*entry)->borrowed] += sizes[*entry - generator->entries] =
          fmax(1, (double)(*entry)->pattern->body.nodes.count) / pow((double)pass->count, 0.25);
  for (size_t i = 0; i < generator->options.patterns.count; i++)
    if (generator->entries[i].borrowed && sizes[i] > 0 && totals[0] > 0)
      sizes[i] *= BORROWED_SIZE * totals[0] / totals[1];
  return sizes;
}

gs_effort *gs_effort_new(gs_arena *arena, const gs_menu *menu, const gs_costs *costs) {
  size_t passes = menu->generator->passes.count, patterns = menu->generator->options.patterns.count;
  gs_effort *effort = GS_NEW(arena, gs_effort);
  *effort = (gs_effort){menu, costs, passes, patterns};
  effort->met = gs_alloc(arena, passes, passes * sizeof(bool));
  effort->sizes = sizes_of(arena, menu->generator);
  for (size_t opset = 0; opset <= GS_LAST_OPSET; opset++)
    effort->priors.passes[opset] = GS_ARRAY(arena, double, passes);
  effort->priors.patterns = GS_ARRAY(arena, double, patterns);
  effort->priors.kinds = GS_ARRAY(arena, double, menu->kinds.count);
  effort->yields = GS_ARRAY(arena, yield, patterns + menu->kinds.count);
  effort->staleness = GS_ARRAY(arena, double, patterns);
  effort->changes = gs_changes_new(arena, menu);
  return effort;
}

static yield *yield_of_kind(const gs_effort *effort, size_t kind) { return &effort->yields[effort->patterns + kind]; }
static size_t yield_count(const gs_effort *effort) { return effort->patterns + effort->menu->kinds.count; }
bool gs_have_met(const gs_effort *effort, size_t pass, size_t other) {
  return effort->met[pass * effort->passes + other];
}

const gs_priors *gs_effort_priors(const gs_effort *effort) { return &effort->priors; }

// Noting

void gs_note_meeting(gs_effort *effort, size_t pass, size_t other) {
  if (pass < effort->passes && other < effort->passes)
    effort->met[pass * effort->passes + other] = effort->met[other * effort->passes + pass] = true;
}

static void fade(gs_effort *effort) {
  for (yield *each = effort->yields; each < effort->yields + yield_count(effort); each++)
    *each = (yield){each->tests / 2, each->findings / 2, each->repeats / 2, each->strays / 2};
  gs_fade_changes(effort->changes);
}

// The grafts that were made are in the order in which they were asked for. `next` is the first that is not yet matched.
static gs_fate fate_of(const gs_ingredient *asked, const gs_lesson *lesson, size_t *next) {
  size_t i = *next;
  if (i == lesson->made.count || lesson->made.grafts[i].pattern != asked->pattern)
    return GS_LEFT_OUT;
  ++*next;
  if (lesson->harvest != GS_NO_FAILURE)
    return lesson->blamed >> i & 1 ? GS_AT_FAULT : GS_HIDDEN;
  return lesson->fired >> i & 1 ? GS_FIRED : GS_GUARDED;
}

static void note_failure(yield *counts, gs_harvest harvest, double share) {
  *(harvest == GS_NEW_FINDING ? &counts->findings : &counts->repeats) += share;
}

double gs_note_effort(gs_effort *effort, const gs_recipe *asked, const gs_lesson *lesson) {
  const gs_recipe *made = &lesson->made;
  gs_harvest harvest = lesson->harvest;
  unsigned blamed = lesson->blamed;
  double news = 0;
  size_t matched = 0;
  for (const gs_ingredient *graft = asked->grafts; graft < asked->grafts + asked->count; graft++) {
    effort->yields[graft->pattern].tests++;
    news += gs_note_fate(effort->changes, asked->opset, graft, fate_of(graft, lesson, &matched));
  }
  for (const gs_ingredient *graft = made->grafts; graft < made->grafts + made->count; graft++)
    yield_of_kind(effort, graft->kind)->tests++;
  // When no graft aims at the blamed passes, they share the failure.
  double share = 1.0 / (blamed ? __builtin_popcount(blamed) : fmax(made->count, 1));
  for (size_t i = 0; harvest != GS_NO_FAILURE && i < made->count; i++) {
    if (blamed && !(blamed >> i & 1))
      continue;
    gs_ingredient graft = made->grafts[i];
    note_failure(&effort->yields[graft.pattern], harvest, share);
    note_failure(yield_of_kind(effort, graft.kind), harvest, share);
  }
  if (++effort->noted % FADE_EVERY == 0)
    fade(effort);
  return news;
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
    effort->priors.kinds[kind] = lift;
  }
}

// What a pass has yielded for its size, against the others. A pass with one bug tends to have more.
static double lift_of(const gs_effort *effort, size_t pass, double findings_a_size) {
  const gs_generator *generator = effort->menu->generator;
  double findings = 0, size = 0;
  GS_EACH (entry, generator->passes.items[pass]) {
    findings += effort->yields[*entry - generator->entries].findings;
    size += effort->sizes[*entry - generator->entries];
  }
  return (findings + PASS_HOPE) / (size * findings_a_size + PASS_HOPE);
}

// The effort that a pattern has had settles in proportion to its worth. A failure that was known counts as effort.
static double prior_of(const gs_effort *effort, size_t pattern, double lift) {
  yield counts = effort->yields[pattern];
  double worth = effort->sizes[pattern] * lift + FINDING_WORTH * (counts.findings + STRAY_WORTH * counts.strays);
  double cost = gs_relative_cost(effort->costs, pattern) + TESTS_A_REPEAT * counts.repeats / (counts.tests + 1);
  double rate = 1 / (HEAD_START + counts.tests * cost / worth);
  return worth * rate * rate / cost * fmax(1 - effort->staleness[pattern], LEAST_PROMISE);
}

// A pass has the priors of those of its patterns that suit the opset, and an opset those of its passes.
static void share_at_opset(gs_effort *effort, int64_t opset) {
  const gs_generator *generator = effort->menu->generator;
  double *priors = effort->priors.passes[opset], total = 0;
  for (size_t pass = 0; pass < effort->passes; pass++) {
    priors[pass] = 0;
    GS_EACH (entry, generator->passes.items[pass])
      if ((*entry)->opsets & GS_OPSET_BIT(opset))
        priors[pass] += effort->priors.patterns[*entry - generator->entries];
    total += priors[pass];
  }
  effort->priors.opsets[opset] = total * total;
  for (double *prior = priors; prior < priors + effort->passes; prior++)
    *prior = *prior > 0 ? (1 - EVEN_SHARE) * *prior / total + EVEN_SHARE / (double)effort->passes : 0;
}

void gs_share_effort(gs_effort *effort) {
  const gs_generator *generator = effort->menu->generator;
  share_among_kinds(effort);
  double findings = 0, size = 0;
  for (size_t pattern = 0; pattern < effort->patterns; pattern++) {
    findings += effort->yields[pattern].findings;
    size += effort->sizes[pattern];
  }
  for (size_t pass = 0; pass < effort->passes; pass++) {
    double lift = lift_of(effort, pass, findings / size);
    GS_EACH (entry, generator->passes.items[pass]) {
      size_t pattern = (size_t)(*entry - generator->entries);
      bool is_reached = gs_have_met(effort, pass, pass) || (*entry)->borrowed;
      effort->priors.patterns[pattern] = prior_of(effort, pattern, lift) * (is_reached ? 1 : UNREACHED_BONUS);
    }
  }
  for (int64_t opset = 0; opset <= GS_LAST_OPSET; opset++)
    share_at_opset(effort, opset);
}

void gs_choose_changes(gs_effort *effort, gs_random *random, gs_recipe *recipe) {
  for (gs_ingredient *graft = recipe->grafts; graft < recipe->grafts + recipe->count; graft++) {
    double promise = fmin(1, gs_choose_change(effort->changes, random, effort->priors.kinds, recipe->opset, graft));
    double *staleness = &effort->staleness[graft->pattern];
    *staleness += PROMISE_RATE * (1 - promise - *staleness);
  }
}

size_t gs_count_unmet(const gs_effort *effort, const gs_recipe *recipe) {
  const size_t *pass_of = effort->menu->pass_of;
  size_t unmet = 0;
  for (size_t i = 0; i < recipe->count; i++)
    for (size_t j = 0; j <= i; j++)
      unmet += !gs_have_met(effort, pass_of[recipe->grafts[i].pattern], pass_of[recipe->grafts[j].pattern]);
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
  for (size_t i = 0; i < effort->patterns; i++)
    gs_pack_real(out, effort->staleness[i]);
  gs_pack_changes(out, effort->changes);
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
  for (size_t i = 0; i < effort->patterns; i++)
    effort->staleness[i] = gs_unpack_real(in);
  gs_unpack_changes(in, effort->changes);
}
