// Makes one test. The pattern is drawn first, so that every pass gets its share; then seeds are tried until one takes
// it as it is, and only then adapters. Further grafts go into the same seed.
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "frontend/frontend.h"
#include "synth/catalog.h"
#include "synth/finish.h"
#include "synth/near_miss.h"
#include "synth/place.h"
#include "synth/usage.h"

enum {
  TEST_ATTEMPTS = 40,
  WISH_ATTEMPTS = 2, // before the test is left to chance
  ROUNDS = 8,        // fits that are opened for a first graft
  ROUNDS_WITHOUT_ADAPTERS = 2,
  NEAR_MISS_ROUNDS = 24, // most near misses have no valid instance
  ROUNDS_FOR_ONE_KIND =
      12, // of near miss; without this, the kinds that are easy to make valid would crowd out the rest
  DRAWS_FOR_A_KIND = 40,
  ROUNDS_FOR_A_WISH = 6, // at a near miss, or at a further graft
  ROUNDS_FOR_A_FIXED_WISH = 3,
  LATER_PATTERNS = 3, // that are tried for a further graft
  PATHS = 36,
  NEAR_MISS_PATHS = 12,
  HOMES_TO_TRY = 5,
  HOME_DRAWS = 64,
  SCRUPLES = 4,
  MOST_GRAFTS = 4,
  DRAWS_FOR_DEFAULTS = 32,
};
static const double CHANCE_OF_ANOTHER_GRAFT = 0.35, CHANCE_OF_OWN_OPSET = 0.25, CHANCE_OF_OWN_DTYPE = 0.15,
                    CHANCE_OF_OWN_SHAPE = 0.08, CHANCE_TO_ADAPT_LATER = 0.15, CHANCE_OF_ANY_RANK = 0.3,
                    CHANCE_OF_ANY_OPSET = 0.1, CHANCE_TO_PACK_IN_SEED = 0.5;
static const double ENCLOSURE_CHANCES[] = {[GS_IN_IF] = 0.02, [GS_IN_LOOP] = 0.07, [GS_IN_FUNCTION] = 0.04};

typedef struct debug_file {
  const char *name, *text;
} debug_file;

struct job {
  const gs_generator *generator;
  gs_workshop shop;
  gs_arena *scratch; // for the current fit
  gs_request request;
  bool keeps_defaults; // of the compiler's settings
  // The test so far.
  const gs_seed *seed;
  gs_draft draft;
  GS_VEC(debug_file) debug_files;
  // The graft being looked for.
  const gs_wish *wish; // may be NULL
  gs_enclosure enclosure;
  bool near_miss;
  const char *wanted_kind; // the description of the first near miss drawn
  unsigned scruples;
};

const gs_rulebook *gs_near_miss_rules(const gs_generator_options *options) {
  return options->support && options->support->declarations ? options->support->declarations : options->rules;
}

const gs_entry *gs_entry_of(const gs_generator *generator, const gs_pattern *pattern) {
  for (size_t i = 0; i < generator->options.patterns.count; i++)
    if (generator->entries[i].pattern == pattern && generator->entries[i].opsets)
      return &generator->entries[i];
  return NULL;
}

static const gs_entry *draw_entry(struct job *job) {
  for (int draw = 1;; draw++) {
    const gs_entries *pass =
        &job->generator->passes.items[gs_random_below(job->shop.random, job->generator->passes.count)];
    const gs_entry *entry = pass->items[gs_random_below(job->shop.random, pass->count)];
    if (!job->keeps_defaults || !entry->pattern->config.count || draw == DRAWS_FOR_DEFAULTS)
      return entry;
  }
}

static int64_t draw_opset(struct job *job, const gs_seed *seed, gs_opset_set opsets) {
  int64_t own = gs_opset_version(&seed->model->opsets, "");
  if (own > 0 && own <= GS_LAST_OPSET && opsets & GS_OPSET_BIT(own) &&
      gs_random_chance(job->shop.random, CHANCE_OF_OWN_OPSET))
    return own;
  for (size_t skipped = gs_random_below(job->shop.random, (size_t)__builtin_popcountll(opsets)); skipped > 0; skipped--)
    opsets &= opsets - 1;
  return __builtin_ctzll(opsets);
}

static void begin_graft(struct job *job, const gs_wish *wish) {
  job->wish = wish;
  job->wanted_kind = NULL;
  job->scruples = SCRUPLES;
  if (wish) {
    job->near_miss = wish->near_miss != NULL;
    job->enclosure = wish->enclosure;
    return;
  }
  job->near_miss = gs_random_chance(job->shop.random, job->generator->options.near_misses);
  job->enclosure = GS_IN_GRAPH;
  double left = gs_random_unit(job->shop.random);
  for (gs_enclosure enclosure = GS_IN_IF; enclosure <= GS_IN_FUNCTION && left >= 0; enclosure++)
    if ((left -= ENCLOSURE_CHANCES[enclosure]) < 0)
      job->enclosure = enclosure;
}

bool gs_wished_near_miss(gs_arena *arena, const gs_generator *generator, const gs_wish *wish, int64_t opset,
                         gs_near_miss *miss) {
  const gs_generator_options *options = &generator->options;
  gs_random random = gs_random_start(options->seed, ~(uint64_t)wish->draw);
  return gs_draw_near_miss(arena, &random, gs_near_miss_rules(options), &options->patterns, wish->pattern, opset,
                           wish->near_miss, miss);
}

static bool take_near_miss(gs_fit *fit, const gs_near_miss *miss) {
  fit->pattern = miss->pattern;
  fit->near_miss = miss->description;
  fit->breaks_rewrite = miss->breaks_rewrite;
  return true;
}

static bool is_fixed(const struct job *job) { return job->wish && job->wish->draw; }

static bool draw_near_miss(struct job *job, gs_fit *fit, int round) {
  const gs_generator_options *options = &job->generator->options;
  gs_near_miss miss;
  if (is_fixed(job))
    return gs_wished_near_miss(job->shop.arena, job->generator, job->wish, fit->opset, &miss) &&
           take_near_miss(fit, &miss);
  bool any_kind = job->wish || round >= ROUNDS_FOR_ONE_KIND;
  for (int draw = 0; draw < DRAWS_FOR_A_KIND; draw++) {
    const char *kind = job->wish && round < ROUNDS_FOR_A_WISH && draw == 0 ? job->wish->near_miss : NULL;
    if (!gs_draw_near_miss(job->shop.arena, job->shop.random, gs_near_miss_rules(options), &options->patterns,
                           fit->pattern, fit->opset, kind, &miss))
      continue;
    if (!job->wanted_kind)
      job->wanted_kind = miss.description;
    if (any_kind || !strncmp(miss.description, job->wanted_kind, strcspn(job->wanted_kind, ":") + 1))
      return take_near_miss(fit, &miss);
  }
  return false;
}

static bool open_fit(struct job *job, gs_fit *fit, int round) {
  if (!job->near_miss)
    return gs_open_fit(&job->shop, job->scratch, fit, PATHS, round == ROUNDS - 1);
  if (gs_random_chance(job->shop.random, CHANCE_OF_ANY_RANK))
    fit->rank = GS_ANY_RANK;
  return draw_near_miss(job, fit, round) && gs_open_fit(&job->shop, job->scratch, fit, NEAR_MISS_PATHS, false);
}

static void keep_debug_file(struct job *job, const char *name, const char *text) {
  GS_PUSH(job->shop.arena, &job->debug_files, (debug_file){name, text});
}

static void keep_debug_graph(struct job *job, const gs_draft *draft, const char *what) {
  gs_text text = {.arena = job->shop.arena};
  gs_print_model(&text, gs_draft_model(text.arena, draft, job->seed->name));
  keep_debug_file(job, gs_format(text.arena, "%zu-%s.gs", draft->grafts.count, what), gs_text_string(&text));
}

typedef bool placer(const gs_workshop *shop, const gs_placing *placing, gs_draft *grafted);

static bool place(struct job *job, gs_fit *fit, placer *how) {
  gs_placing placing = {job->seed,      &job->draft,    fit,
                        job->enclosure, &job->scruples, job->wish ? job->wish->region : GS_ANY_REGION};
  // Further outputs could not leave an enclosure, and inference in a function's body knows only ONNX's own operators.
  if (fit->pattern->body.outputs.count > 1 ||
      (job->enclosure == GS_IN_FUNCTION && gs_pattern_opsets(job->scratch, fit->pattern, fit->opset).count > 1))
    placing.enclosure = GS_IN_GRAPH;
  gs_draft grafted;
  if (!gs_draft_allows(&job->draft, fit->pattern) || !how(&job->shop, &placing, &grafted))
    return false;
  if (job->generator->options.debug_folder) {
    gs_arena *arena = job->shop.arena;
    if (!job->draft.grafts.count)
      keep_debug_graph(job, &job->draft, "seed");
    keep_debug_file(job, gs_format(arena, "%zu-query.smt2", grafted.grafts.count), gs_fit_smtlib(arena, fit));
    keep_debug_graph(job, &grafted, "grafted");
  }
  job->draft = grafted;
  return true;
}

static void begin_draft(struct job *job, const gs_seed *seed, int64_t opset) {
  job->seed = seed;
  job->draft = seed->drafts.items[gs_random_below(job->shop.random, seed->drafts.count)];
  GS_UNSHARE(job->shop.arena, &job->draft.opsets);
  GS_UNSHARE(job->shop.arena, &job->draft.functions);
  gs_retarget_draft(job->shop.arena, &job->draft, opset);
}

static bool place_in_seed(struct job *job, gs_fit *fit, const gs_seed *seed, bool adapt) {
  begin_draft(job, seed, fit->opset);
  return place(job, fit, adapt ? gs_place_with_adapters : gs_place_by_reuse);
}

// Whether a tensor of that rank and dtype could have the declared type, as far as that is plain to see.
static bool suits(const gs_type *declared, size_t rank, gs_dtype dtype) {
  size_t singles = 0;
  GS_EACH (dim, declared->dims)
    singles += dim->kind != GS_DIM_PACK;
  return (declared->dtype_variable || !declared->dtype || declared->dtype == dtype) &&
         (!declared->ranked || rank == singles || (rank > singles && singles < declared->dims.count));
}

static const gs_type *lead_type(const gs_pattern *pattern) {
  return &pattern->body.inputs.items[gs_lead_input(pattern)].type;
}

// A home at one of the opsets, if possible one that suits the pattern. There is always one.
static const gs_home *draw_anchor(struct job *job, const gs_pattern *pattern, gs_opset_set opsets) {
  const gs_homes *homes = &job->generator->homes;
  const gs_type *declared = lead_type(pattern);
  for (int draw = 0;; draw++) {
    const gs_home *home = &homes->items[gs_random_below(job->shop.random, homes->count)];
    if (home->seed->opsets & opsets && (draw >= HOME_DRAWS || suits(declared, home->rank, home->dtype)))
      return home;
  }
}

// A seed with a host of the fit's rank and, if `exact`, of a dtype that it takes. NULL if none turns up.
static const gs_seed *draw_seed(struct job *job, gs_fit *fit, bool exact) {
  const gs_homes *homes = &job->generator->homes_by_rank[fit->lead->rank < GS_INDEXED_RANKS ? fit->lead->rank : 0];
  for (int draw = 0; homes->count && draw < HOME_DRAWS; draw++) {
    const gs_home *home = &homes->items[gs_random_below(job->shop.random, homes->count)];
    if (home->seed->opsets & GS_OPSET_BIT(fit->opset) && (!exact || gs_fit_takes(&job->shop, fit, home->dtype)))
      return home->seed;
  }
  return NULL;
}

// Those of the opsets that suit as many of the wishes as can be, the earlier ones first.
static gs_opset_set opsets_for_wishes(const struct job *job, gs_opset_set opsets) {
  if (job->request.opset && opsets & GS_OPSET_BIT(job->request.opset))
    return GS_OPSET_BIT(job->request.opset);
  GS_EACH (wish, job->request.wishes) {
    const gs_entry *entry = gs_entry_of(job->generator, wish->pattern);
    if (entry && opsets & entry->opsets)
      opsets &= entry->opsets;
  }
  return opsets;
}

// A home in the seed that the request names, if one suits the pattern; else `otherwise`.
static const gs_home *wished_home(struct job *job, const gs_pattern *pattern, gs_opset_set opsets,
                                  const gs_home *otherwise) {
  const gs_seed *seed = job->request.seed;
  size_t candidates = 0;
  if (seed && seed->opsets & opsets)
    GS_EACH (home, job->generator->homes)
      if (home->seed == seed && suits(lead_type(pattern), home->rank, home->dtype) &&
          gs_random_below(job->shop.random, ++candidates) == 0)
        otherwise = home;
  return otherwise;
}

// Otherwise only the dtypes and shapes of the corpus would ever be tested.
static bool keeps_own_lead(struct job *job, gs_fit *fit) {
  bool own_shape = gs_random_chance(job->shop.random, CHANCE_OF_OWN_SHAPE);
  bool own_dtype = own_shape || gs_random_chance(job->shop.random, CHANCE_OF_OWN_DTYPE);
  if (own_dtype)
    gs_keep_lead(fit, own_shape);
  return own_dtype;
}

static bool first_round(struct job *job, const gs_entry *entry, int round) {
  gs_random *random = job->shop.random;
  gs_opset_set opsets = job->near_miss && gs_random_chance(random, CHANCE_OF_ANY_OPSET)
                            ? UINT64_MAX
                            : opsets_for_wishes(job, entry->opsets);
  const gs_home *anchor = draw_anchor(job, entry->pattern, opsets);
  if (round < ROUNDS_WITHOUT_ADAPTERS)
    anchor = wished_home(job, entry->pattern, opsets, anchor);
  gs_fit fit = {.pattern = entry->pattern, .opset = draw_opset(job, anchor->seed, anchor->seed->opsets & opsets)};
  fit.rank = round < ROUNDS / 2 || job->near_miss ? anchor->rank : GS_ANY_RANK;
  if (!open_fit(job, &fit, round))
    return false;
  bool own_dtype = round == 0 && keeps_own_lead(job, &fit);
  if (anchor->seed == job->request.seed && place_in_seed(job, &fit, anchor->seed, false))
    return true;
  const gs_seed *closest = NULL, *seed;
  for (int i = 0; i < HOMES_TO_TRY && (seed = draw_seed(job, &fit, true)); i++) {
    if (place_in_seed(job, &fit, seed, false))
      return true;
    closest = seed;
  }
  if (round < ROUNDS_WITHOUT_ADAPTERS && !own_dtype && !job->near_miss)
    return false;
  if (!closest)
    closest = draw_seed(job, &fit, false);
  return place_in_seed(job, &fit, closest ? closest : anchor->seed, true);
}

static bool first_graft(struct job *job, const gs_entry *entry, const gs_wish *wish) {
  begin_graft(job, wish);
  job->debug_files.count = 0;
  int rounds = is_fixed(job) ? ROUNDS_FOR_A_FIXED_WISH : job->near_miss ? NEAR_MISS_ROUNDS : ROUNDS;
  for (int round = 0; round < rounds; round++) {
    if (round == rounds / 2)
      job->enclosure = GS_IN_GRAPH;
    if (first_round(job, entry, round))
      return true;
  }
  return false;
}

// The rank of some host in the draft that suits the pattern, or GS_ANY_RANK.
static size_t draw_rank(struct job *job, const gs_pattern *pattern) {
  const gs_type *declared = lead_type(pattern);
  size_t rank = GS_ANY_RANK, candidates = 0;
  for (size_t slot = 0; slot < job->draft.slots.count; slot++) {
    const gs_fact *fact = job->draft.slots.items[slot].fact;
    if (gs_can_host(&job->draft, slot) && suits(declared, fact->rank, (gs_dtype)fact->dtype.value) &&
        gs_random_below(job->shop.random, ++candidates) == 0)
      rank = fact->rank;
  }
  return rank;
}

// A seed has few sites, so a packed test gives a graft one of its own in place of adapters.
static bool place_further(struct job *job, gs_fit *fit, bool may_adapt) {
  if (job->seed == job->generator->empty)
    return (job->wish->region != GS_APART && place(job, fit, gs_place_by_reuse)) || place(job, fit, gs_place_apart);
  if (!job->generator->packed_grafts)
    return place(job, fit, gs_place_by_reuse) || (may_adapt && place(job, fit, gs_place_with_adapters));
  job->enclosure = GS_IN_GRAPH;
  return (gs_random_chance(job->shop.random, CHANCE_TO_PACK_IN_SEED) && place(job, fit, gs_place_by_reuse)) ||
         place(job, fit, gs_place_apart);
}

static bool further_graft(struct job *job) {
  begin_graft(job, NULL);
  int64_t opset = gs_opset_version(&job->draft.opsets, "");
  bool may_adapt =
      job->near_miss || job->generator->packed_grafts || gs_random_chance(job->shop.random, CHANCE_TO_ADAPT_LATER);
  for (int i = 0; i < LATER_PATTERNS; i++) {
    const gs_entry *entry = draw_entry(job);
    gs_fit fit = {.pattern = entry->pattern, .opset = opset, .rank = draw_rank(job, entry->pattern)};
    if (entry->opsets & GS_OPSET_BIT(opset) && (may_adapt || fit.rank != GS_ANY_RANK) && open_fit(job, &fit, 0) &&
        place_further(job, &fit, may_adapt))
      return true;
  }
  return false;
}

static bool further_wish(struct job *job, const gs_entry *entry, const gs_wish *wish) {
  begin_graft(job, wish);
  int64_t opset = gs_opset_version(&job->draft.opsets, "");
  if (!(entry->opsets & GS_OPSET_BIT(opset)) || !gs_draft_allows(&job->draft, entry->pattern))
    return false;
  for (int round = 0; round < (is_fixed(job) ? ROUNDS_FOR_A_FIXED_WISH : ROUNDS_FOR_A_WISH); round++) {
    job->enclosure = round < ROUNDS_FOR_A_WISH / 2 ? job->enclosure : GS_IN_GRAPH;
    job->near_miss &= round < ROUNDS_FOR_A_WISH - 1 || job->generator->options.near_misses >= 1;
    bool apart = wish->region == GS_APART || (round && job->seed == job->generator->empty);
    gs_fit fit = {
        .pattern = entry->pattern, .opset = opset, .rank = apart ? GS_ANY_RANK : draw_rank(job, entry->pattern)};
    if (!open_fit(job, &fit, round))
      continue;
    if (round == 0 && !apart)
      keeps_own_lead(job, &fit);
    if (place_further(job, &fit, true))
      return true;
  }
  return false;
}

static const char *ranges_text(gs_arena *arena, const gs_draft *draft) {
  json_t *ranges = json_array();
  GS_EACH (slot, draft->slots)
    if (slot->fact->kind == GS_TYPE_TENSOR && slot->fact->dtype.value != GS_STRING)
      json_array_append_new(ranges, json_pack("{so so? so?}", "name", gs_json_string(slot->name), "low",
                                              json_real(slot->fact->low), "high", json_real(slot->fact->high)));
  const char *text = gs_json_text(arena, ranges);
  json_decref(ranges);
  return text;
}

static bool write_debug_files(struct job *job, uint64_t index, gs_diags *diags) {
  gs_arena *arena = job->shop.arena;
  keep_debug_file(job, "ranges.json", ranges_text(arena, &job->draft));
  const char *folder = gs_format(arena, "%s/%s", job->generator->options.debug_folder, gs_test_id(arena, index));
  if (!gs_make_folder(arena, folder, diags))
    return false;
  GS_EACH (file, job->debug_files)
    if (!gs_write_file(gs_format(arena, "%s/%s", folder, file->name), file->text, strlen(file->text), diags))
      return false;
  return true;
}

static bool finish(struct job *job, const gs_entry *first, gs_test *test) {
  if (!gs_finish_test(&job->shop, job->seed, &job->draft, test))
    return false;
  if (job->keeps_defaults && !first->pattern->config.count)
    test->config = job->request.usages ? *job->request.usages
                                       : gs_draw_usages(job->shop.arena, job->shop.random, job->shop.support);
  GS_UNSHARE(job->shop.arena, &test->config);
  return true;
}

static bool attempt(struct job *job, const gs_entry *entry, gs_test *test) {
  if (!first_graft(job, entry, NULL))
    return false;
  size_t packed = job->generator->packed_grafts;
  size_t most = job->request.grafts ? job->request.grafts : packed ? packed : MOST_GRAFTS;
  for (size_t tries = 0; tries < 2 * packed && job->draft.grafts.count < most; tries++)
    further_graft(job);
  while (!packed && job->draft.grafts.count < most && gs_random_chance(job->shop.random, CHANCE_OF_ANOTHER_GRAFT) &&
         further_graft(job))
    continue;
  return finish(job, entry, test);
}

static bool grant_wishes(struct job *job, gs_test *test) {
  const gs_entry *first = NULL;
  bool seedless = job->request.seed && job->request.seed == job->generator->empty && job->request.opset;
  if (seedless)
    begin_draft(job, job->request.seed, job->request.opset);
  GS_EACH (wish, job->request.wishes) {
    const gs_entry *entry = gs_entry_of(job->generator, wish->pattern);
    if (entry && first)
      further_wish(job, entry, wish);
    else if (entry && (seedless ? further_wish : first_graft)(job, entry, wish))
      first = entry;
  }
  return first && finish(job, first, test);
}

bool gs_generate(gs_arena *arena, const gs_generator *generator, gs_solver *solver, uint64_t index,
                 const gs_request *request, gs_test *test, gs_diags *diags) {
  gs_random random = gs_random_start(generator->options.seed, index);
  struct job job = {generator, gs_workshop_for(arena, &generator->options, solver, &random),
                    .request = request ? *request : (gs_request){0}};
  const gs_pattern *pattern = job.request.pattern;
  const gs_entry *requested = pattern ? gs_entry_of(generator, pattern) : NULL;
  if (pattern && !requested)
    return gs_error(diags, pattern->span, "pattern '%s' has no instance that the target can run", pattern->name);
  job.scratch = gs_arena_new(arena);
  job.keeps_defaults =
      generator->default_share > 0 && (job.request.wishes.count || gs_random_chance(&random, generator->default_share));
  bool made = false;
  for (int i = 0; i < WISH_ATTEMPTS && !made; i++)
    made = grant_wishes(&job, test);
  for (int i = 0; i < TEST_ATTEMPTS && !made; i++)
    made = attempt(&job, requested ? requested : draw_entry(&job), test);
  gs_arena_free(job.scratch);
  if (!made)
    return gs_error(diags, pattern ? pattern->span : GS_NOWHERE, "test %s: %s fitted no seed in %d attempts",
                    gs_test_id(arena, index), pattern ? "this pattern" : "the patterns", TEST_ATTEMPTS);
  test->index = index;
  return !generator->options.debug_folder || write_debug_files(&job, index, diags);
}
