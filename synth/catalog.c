// Makes a generator: proves each seed, and finds the opsets of each pattern.
#include "synth/catalog.h"

#include <math.h>

#include "frontend/builtin.h"
#include "synth/fit.h"
#include "synth/site.h"
#include "verify/pattern/pinned.h"

enum {
  PATHS_AT_AN_OPSET = 24, // enough where a neighbouring opset has shown the way
  PATHS_AT_FIRST = 600,   // in all, before a pattern is given up
  EXPLAINED_PATTERNS = 8, // of those left out; each costs a proof
};

gs_workshop gs_workshop_for(gs_arena *arena, const gs_generator_options *options, gs_solver *solver,
                            gs_random *random) {
  if (options->z3_only)
    gs_solver_use_z3(solver);
  return (gs_workshop){arena,
                       options->rules,
                       options->support,
                       solver,
                       random,
                       options->max_rank,
                       options->zero_dims,
                       options->exports,
                       options->near_misses > 0};
}

static gs_opset_set allowed_opsets(const gs_generator_options *options, gs_diags *diags) {
  int64_t oldest = GS_OLDEST_OPSET, newest = gs_newest_opset(options->rules, "");
  if (options->support && options->support->oldest_opset > oldest)
    oldest = options->support->oldest_opset;
  if (options->support && options->support->newest_opset < newest)
    newest = options->support->newest_opset;
  gs_opset_set opsets = 0;
  for (int64_t opset = oldest; opset <= newest && opset <= GS_LAST_OPSET; opset++)
    if (!options->opset || opset == options->opset)
      opsets |= GS_OPSET_BIT(opset);
  if (!opsets)
    gs_error(diags, GS_NOWHERE, "opset %lld is not among those that the target and the rules cover, %lld to %lld",
             (long long)options->opset, (long long)oldest, (long long)newest);
  return opsets;
}

static void add_homes(gs_arena *arena, gs_generator *generator, const gs_seed *seed) {
  const gs_draft *draft = seed->drafts.items;
  gs_dtype_set seen[GS_INDEXED_RANKS] = {0};
  for (size_t slot = 0; slot < draft->slots.count; slot++) {
    const gs_fact *fact = draft->slots.items[slot].fact;
    if (!gs_can_host(draft, slot))
      continue;
    gs_home home = {seed, fact->rank < GS_INDEXED_RANKS ? fact->rank : GS_INDEXED_RANKS - 1,
                    (gs_dtype)fact->dtype.value};
    if (seen[home.rank] & GS_DTYPE_BIT(home.dtype))
      continue;
    seen[home.rank] |= GS_DTYPE_BIT(home.dtype);
    GS_PUSH(arena, &generator->homes, home);
    GS_PUSH(arena, &generator->homes_by_rank[home.rank], home);
  }
}

static bool is_builtin(gs_span span) {
  for (size_t i = 0; i < gs_builtin_file_count; i++)
    if (span.source == &gs_builtin_files[i])
      return true;
  return false;
}

// A user can do nothing about a built-in seed, so one that is left out only adds its name to `builtins`.
static gs_opset_set add_seed(const gs_workshop *shop, gs_generator *generator, const gs_model *model,
                             gs_opset_set opsets, gs_strings *builtins, gs_diags *diags) {
  gs_seed *seed = GS_NEW(shop->arena, gs_seed);
  gs_diags why = {.arena = shop->arena};
  if (gs_prepare_seed(shop, model, opsets, seed, &why)) {
    add_homes(shop->arena, generator, seed);
    return seed->opsets;
  }
  if (is_builtin(model->graph.span)) {
    GS_PUSH(shop->arena, builtins, seed->name);
    return 0;
  }
  GS_EACH (diag, why.list) {
    gs_span span = diag->span.source ? diag->span : model->graph.span;
    if (diag == why.list.items)
      gs_warning(diags, span, "seed '%s' is left out: %s", seed->name, diag->message);
    else
      gs_note(diags, span, "%s", diag->message);
  }
  return 0;
}

// Random choices that led to an instance at one opset mostly lead to one at the next, so they are tried again first.
struct scout {
  gs_workshop shop;
  gs_arena *scratch;
  const gs_pattern *pattern;
  uint64_t streams, lucky;
};

static bool has_instance(struct scout *scout, int64_t opset, uint64_t stream, size_t paths, bool thorough) {
  *scout->shop.random = gs_random_start(gs_hash_string(scout->pattern->name), stream);
  gs_fit fit = {.pattern = scout->pattern, .opset = opset, .rank = GS_ANY_RANK};
  bool found = gs_open_fit(&scout->shop, scout->scratch, &fit, paths, thorough);
  if (found)
    scout->lucky = stream;
  return found;
}

static gs_opset_set scout_opsets(struct scout *scout, gs_opset_set wanted, size_t paths, bool thorough) {
  gs_opset_set found = 0;
  for (int64_t opset = GS_LAST_OPSET; opset >= GS_OLDEST_OPSET; opset--)
    if (wanted & GS_OPSET_BIT(opset) &&
        has_instance(scout, opset, scout->lucky ? scout->lucky : ++scout->streams, paths, thorough))
      found |= GS_OPSET_BIT(opset);
  return found;
}

static gs_opset_set pattern_opsets(const gs_workshop *shop, const gs_pattern *pattern, gs_opset_set wanted) {
  struct scout scout = {*shop, gs_arena_new(shop->arena), pattern};
  scout.shop.arena = gs_arena_new(shop->arena);
  gs_opset_set found = scout_opsets(&scout, wanted, PATHS_AT_AN_OPSET, false);
  if (!found)
    found = scout_opsets(&scout, wanted, PATHS_AT_FIRST, true);
  // Those that were tried before the way was known.
  gs_opset_set newer = wanted;
  for (int64_t opset = GS_OLDEST_OPSET; opset <= GS_LAST_OPSET; opset++)
    if (found >> opset)
      newer &= ~GS_OPSET_BIT(opset);
  if (found)
    found |= scout_opsets(&scout, newer, PATHS_AT_AN_OPSET, false);
  gs_arena_free(scout.shop.arena);
  gs_arena_free(scout.scratch);
  return found;
}

static const char *pass_of(const gs_generator *generator, const gs_pattern *pattern) {
  const gs_support *support = generator->options.support;
  GS_EACH (trigger, pattern->triggers)
    if (support && gs_starts_with(*trigger, support->target))
      return *trigger;
  return pattern->triggers.count ? pattern->triggers.items[0] : pattern->name;
}

// Gives the reason that `check` would, if the fault is the pattern's and not the target's.
static bool explain_pattern(const gs_workshop *shop, const gs_pattern *pattern, gs_diags *diags) {
  gs_verifier verifier = {.rules = shop->rules,
                          .solver = shop->solver,
                          .max_rank = shop->max_rank,
                          .zero_dims = shop->zero_dims,
                          .types_only = true};
  gs_diags why = {.arena = shop->arena};
  if (gs_check_pattern(shop->arena, &verifier, pattern, &why).verdict == GS_PROVED || !why.list.count)
    return false;
  gs_warning(diags, pattern->span, "pattern '%s' is left out: it is not proved", pattern->name);
  GS_EACH (diag, why.list) {
    gs_note(diags, diag->span, "%s", diag->message);
    if (diag->label)
      gs_label(diags, "%s", diag->label);
  }
  return true;
}

static void warn_of_patterns(const gs_workshop *shop, const gs_patterns *left_out, bool briefly, gs_diags *diags) {
  static const char cause[] = "found no instance that the target can run at an opset of the seeds";
  GS_EACH (pattern, *left_out) {
    size_t done = (size_t)(pattern - left_out->items), more = left_out->count - done - 1;
    if (done < EXPLAINED_PATTERNS && !is_builtin((*pattern)->span) && explain_pattern(shop, *pattern, diags))
      continue;
    if (briefly && more) {
      gs_warning(diags, (*pattern)->span, "pattern '%s' and %zu more are left out: %s", (*pattern)->name, more, cause);
      return;
    }
    gs_warning(diags, (*pattern)->span, "pattern '%s' is left out: %s", (*pattern)->name, cause);
  }
}

static void add_patterns(const gs_workshop *shop, gs_generator *generator, gs_opset_set opsets, gs_diags *diags) {
  gs_arena *arena = shop->arena;
  const gs_patterns *patterns = &generator->options.patterns;
  gs_map passes = {.arena = arena};
  // Where only some opsets are on offer, it is no surprise that patterns are left out.
  gs_generator_options any_opset = generator->options;
  any_opset.opset = 0;
  bool narrowed = opsets != allowed_opsets(&any_opset, NULL);
  gs_patterns left_out = {0};
  generator->entries = GS_ARRAY(arena, gs_entry, patterns->count);
  for (size_t i = 0; i < patterns->count; i++) {
    gs_entry *entry = &generator->entries[i];
    const gs_pattern *pattern = entry->pattern = patterns->items[i];
    entry->borrowed = i + generator->options.borrowed.count >= patterns->count;
    if (gs_lead_input(pattern) == SIZE_MAX) {
      gs_warning(diags, pattern->span, "pattern '%s' is left out: no input can read a tensor of a seed", pattern->name);
      continue;
    }
    entry->opsets = pattern_opsets(shop, pattern, opsets);
    if (!entry->opsets && !entry->borrowed)
      GS_PUSH(arena, &left_out, patterns->items[i]);
    if (entry->opsets) {
      const char *pass = entry->borrowed ? pattern->span.source->path : pass_of(generator, pattern);
      if (!gs_map_get(&passes, pass))
        gs_map_set(&passes, pass, GS_NEW(arena, gs_entries));
      GS_PUSH(arena, (gs_entries *)gs_map_get(&passes, pass), entry);
    }
  }
  warn_of_patterns(shop, &left_out, narrowed, diags);
  GS_EACH (pass, passes.entries)
    GS_PUSH(arena, &generator->passes, *(gs_entries *)pass->value);
}

static const gs_seed *empty_seed(gs_arena *arena, const gs_models *corpus, gs_opset_set opsets) {
  GS_EACH (model, *corpus)
    if (!is_builtin((*model)->graph.span))
      return NULL;
  gs_seed *seed = GS_NEW(arena, gs_seed);
  *seed = (gs_seed){"empty", GS_NEW(arena, gs_model), .opsets = opsets};
  GS_PUSH(arena, &seed->drafts, (gs_draft){0});
  return seed;
}

gs_generator *gs_generator_new(gs_arena *arena, const gs_generator_options *options, gs_diags *diags) {
  gs_generator *generator = GS_NEW(arena, gs_generator);
  generator->options = *options;
  const gs_rulebook *declared = options->support ? options->support->declarations : NULL;
  generator->packed_grafts = (size_t)fmax(0, fmin(gs_defined_number(declared, "grafts_a_test", 0), GS_MOST_GRAFTS));
  generator->default_share = gs_defined_number(declared, "default_share", 0);
  gs_opset_set allowed = allowed_opsets(options, diags), of_seeds = 0;
  if (!allowed)
    return NULL;
  gs_arena *for_solver = gs_arena_new(arena);
  gs_random random;
  gs_workshop shop = gs_workshop_for(arena, options, gs_solver_new(for_solver), &random);
  gs_verifier verifier = {options->rules,    options->support,   shop.solver,
                          options->max_rank, options->zero_dims, options->opset};
  generator->options.patterns = gs_with_counterexamples(arena, &verifier, options->patterns);
  GS_UNSHARE(arena, &generator->options.patterns);
  GS_EACH (pattern, options->borrowed)
    GS_PUSH(arena, &generator->options.patterns, *pattern);
  gs_strings builtins = {0};
  for (size_t i = 0; i < options->corpus.count; i++) {
    random = gs_random_start(~options->seed, i);
    of_seeds |= add_seed(&shop, generator, options->corpus.items[i], allowed, &builtins, diags);
  }
  if (builtins.count)
    gs_warning(diags, GS_NOWHERE, "built-in seeds that do not suit the target or the opset are left out: %s",
               gs_join(arena, &builtins, ", "));
  generator->empty = empty_seed(arena, &options->corpus, of_seeds);
  if (of_seeds)
    add_patterns(&shop, generator, of_seeds, diags);
  gs_arena_free(for_solver);
  if (generator->passes.count)
    return generator;
  gs_error(diags, GS_NOWHERE, "no usable %s", of_seeds ? "pattern" : "seed");
  return NULL;
}
