// Finds the passes that change a model, and for each pass the different blocks that it changes.
//
// A large model is compiled whole only once. The work is done on windows of it, leaving out those that hold nothing
// new, and the blocks that are known are taken out of a window before the rest is searched.
#include "jobs/mine/harvest.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "frontend/frontend.h"
#include "jobs/mine/generalise.h"
#include "triage/surgery.h"

enum {
  WINDOW = 48,              // nodes; windows overlap by half
  MOST_BLOCKS_A_WINDOW = 6, // for one pass
  LARGEST_PATTERN = 100,    // nodes
  LARGEST_TEST = 16,        // nodes of a test that is kept whole
  SMALL_CONSTANT = 1 << 16, // elements that a constant may have in a window
  LARGE_CONSTANT = 1 << 20, // elements that a constant may have when the whole model is compiled
  OPERATORS_IN_A_NAME = 4,
};

typedef struct harvest {
  gs_harvester *harvester;
  gs_probe *probe;
  const gs_specimen *specimen;
  gs_settings config, every_opt_in;
  gs_strings applied; // empty unless a test chose the passes
  gs_mined_model *record;
  const char *refusal; // why the target last refused a window
} harvest;

static void add_problem(const harvest *job, const char *pass, const char *problem) {
  gs_arena *arena = job->harvester->arena;
  const char *text =
      gs_format(arena, "%s%s%.*s", pass ? pass : "", pass ? ": " : "", (int)strcspn(problem, "\n"), problem);
  if (!gs_contains(&job->record->problems, text))
    GS_PUSH(arena, &job->record->problems, text);
}

// "conv_bn_fusion" for ConvBNFusion.
static const char *snake_case(gs_arena *arena, const char *pass) {
  gs_text name = {.arena = arena};
  gs_put(&name, isalpha((unsigned char)*pass) ? "" : "pass_");
  for (const unsigned char *at = (const unsigned char *)pass; *at; at++) {
    if (name.size && name.data[name.size - 1] != '_' && isupper(*at) && (islower(at[-1]) || islower(at[1])))
      gs_put(&name, "_");
    gs_putf(&name, "%c", isalnum(*at) ? tolower(*at) : '_');
  }
  return gs_text_string(&name);
}

// "Relu_Clip": it tells the patterns apart where the target has only one pass.
static const char *first_operators(gs_arena *arena, const gs_pattern *pattern) {
  gs_strings operators = {0};
  GS_EACH (node, pattern->body.nodes)
    if (operators.count < OPERATORS_IN_A_NAME)
      GS_PUSH(arena, &operators, node->op);
  return gs_join(arena, &operators, "_");
}

// By way of its text, which proves that what will be written can be read.
static const gs_pattern *keep_pattern(gs_arena *arena, const char *text) {
  gs_source *source = GS_NEW(arena, gs_source);
  *source = (gs_source){"<mined>", text, strlen(text)};
  gs_unit unit = {0};
  return gs_load_source(arena, source, &unit, &(gs_diags){.arena = arena}) ? unit.patterns.items[0] : NULL;
}

static size_t nested_size(const gs_model *body) {
  size_t size = 0;
  GS_EACH (node, body->graph.nodes)
    size += gs_nested_size(body, node);
  return size;
}

static gs_sightings *sightings_of(gs_harvester *harvester, const char *pass) {
  if (!gs_map_get(&harvester->sightings, pass))
    gs_map_set(&harvester->sightings, pass, GS_NEW(harvester->arena, gs_sightings));
  return gs_map_get(&harvester->sightings, pass);
}

static const gs_sighting *find_sighting(const harvest *job, const gs_sightings *sightings, const gs_cut *cut) {
  gs_arena_reset(job->probe->scratch);
  GS_EACH (sighting, *sightings)
    if (gs_cut_has_wiring(job->probe->scratch, cut, sighting->wiring))
      return sighting;
  return NULL;
}

// Returns NULL, or why there is no pattern.
static const char *make_find(const harvest *job, const gs_cut *cut, const gs_aim *aim, gs_granularity granularity) {
  gs_harvester *harvester = job->harvester;
  gs_arena *arena = job->specimen->arena;
  const gs_model *body = gs_cut_body(arena, job->probe, cut);
  if (nested_size(body) > LARGEST_PATTERN)
    return gs_format(arena, "its block has more than %d nodes", LARGEST_PATTERN);
  gs_generalised made = gs_generalise(arena, job->probe, body, aim, harvester->options->samples);
  gs_pattern *pattern = made.pattern;
  if (!pattern)
    return job->specimen->doubt ? gs_format(arena, "%s (%s)", made.problem, job->specimen->doubt) : made.problem;
  GS_UNSHARE(harvester->arena, &made.opsets);
  const char *stem =
      snake_case(arena, job->probe->target->passes.count > 1 ? aim->pass : first_operators(arena, pattern));
  pattern->name = gs_fresh_name(
      &harvester->names, gs_format(harvester->arena, "%s%s", stem, granularity == GS_BLOCK ? "" : "_in_context"));
  pattern->config = aim->config;
  GS_PUSH(arena, &pattern->triggers, gs_format(arena, "%s.%s", job->probe->target->name, aim->pass));
  gs_text text = {.arena = harvester->arena};
  gs_print_pattern(&text, pattern);
  gs_find find = {keep_pattern(harvester->arena, text.data),
                  text.data,
                  gs_strdup(harvester->arena, made.no_rewrite),
                  made.opsets,
                  granularity,
                  aim->pass,
                  harvester->mining->models.count - 1,
                  pattern->body.nodes.count + nested_size(body) - body->graph.nodes.count};
  if (!find.pattern)
    return "its pattern cannot be written in the language";
  GS_PUSH(harvester->arena, &harvester->mining->finds, find);
  return NULL;
}

// The same, but once for each wiring: different blocks may grow into one subgraph.
static const char *add_find(const harvest *job, const gs_cut *cut, const gs_aim *aim, gs_granularity granularity) {
  gs_arena *lasting = job->harvester->arena;
  gs_sightings *tried = sightings_of(job->harvester, gs_format(lasting, "%s, generalised", aim->pass));
  const gs_sighting *known = find_sighting(job, tried, cut);
  if (known)
    return known->problem;
  const char *problem = gs_strdup(lasting, make_find(job, cut, aim, granularity));
  GS_PUSH(lasting, tried, (gs_sighting){gs_wiring_of(lasting, cut), problem});
  return problem;
}

static void drop_needless_settings(const harvest *job, const gs_cut *cut, gs_aim *aim) {
  if (aim->config.count && gs_cut_fires(job->probe, cut, &(gs_aim){aim->pass}))
    aim->config.count = 0;
  for (size_t i = aim->config.count; i-- > 0;) {
    gs_aim fewer = *aim;
    GS_UNSHARE(job->specimen->arena, &fewer.config);
    GS_KEEP(setting, fewer.config, setting->key != aim->config.items[i].key);
    if (fewer.config.count && gs_cut_fires(job->probe, cut, &fewer))
      *aim = fewer;
  }
}

static bool wraps_nodes(const gs_cut *cut) {
  const gs_model *model = cut->specimen->model;
  GS_EACH (node, cut->nodes)
    if (gs_wraps_nodes(model, &model->graph.nodes.items[*node]))
      return true;
  return false;
}

static bool has_find(const gs_mining *mining, const char *pass) {
  GS_EACH (find, mining->finds)
    if (gs_same(find->pass, pass))
      return true;
  return false;
}

// A real neighbour may be just what stood in for it.
static bool same_operators(const harvest *job, const gs_cut *a, const gs_cut *b) {
  gs_nodes first = gs_cut_body(job->specimen->arena, job->probe, a)->graph.nodes;
  gs_nodes second = gs_cut_body(job->specimen->arena, job->probe, b)->graph.nodes;
  bool same = first.count == second.count;
  for (size_t i = 0; same && i < first.count; i++)
    same = gs_same(first.items[i].op, second.items[i].op);
  return same;
}

// `found` is the block as it stands in the model, before any node was skipped.
static const char *add_finds(const harvest *job, gs_cut block, gs_cut found, gs_aim aim) {
  // A pass that pairs any two nodes, such as those with equal constants, would give a pattern for every pair.
  if (has_find(job->harvester->mining, aim.pass) && !gs_cut_is_connected(job->specimen->arena, &block))
    return NULL;
  drop_needless_settings(job, &block, &aim);
  if (!gs_anchor_cut(job->probe, &block, &aim))
    return "its block reads nothing but constants, so no seed can feed it";
  gs_bare_cut(job->probe, &block, &aim);
  if (wraps_nodes(&block)) {
    const char *problem = add_find(job, &block, &aim, GS_SUBGRAPH);
    return problem ? gs_format(job->specimen->arena, "with the control flow or call around it, %s", problem) : NULL;
  }
  const char *problem = add_find(job, &block, &aim, GS_BLOCK);
  gs_cut subgraph = block;
  if (block.skipped.count && gs_cut_fires(job->probe, &found, &aim) && gs_anchor_cut(job->probe, &found, &aim)) {
    subgraph = found;
    gs_bare_cut(job->probe, &subgraph, &aim);
  }
  gs_surround_cut(job->probe, &subgraph, &aim);
  if (subgraph.nodes.count > block.nodes.count && !same_operators(job, &block, &subgraph) &&
      !add_find(job, &subgraph, &aim, GS_SUBGRAPH))
    return NULL;
  return problem;
}

// A user's rewriter may have a rule for the very operator that stands in for a neighbour. Then another takes over.
static bool fires_by_its_stand_in(gs_probe *probe, const gs_cut *cut, const gs_aim *aim) {
  uint64_t spoilt = probe->spoilt;
  bool blamed = gs_spoil_stand_in(probe->scratch, probe, gs_opset_version(&cut->specimen->model->opsets, "")) &&
                !gs_cut_fires(probe, cut, aim);
  probe->spoilt = blamed ? probe->spoilt : spoilt;
  return blamed;
}

// Cuts one block out of a window that fires. Afterwards the pass's last sighting is that block as the window has it.
// False if the window only fired because of a stand-in.
static bool take_block(const harvest *job, gs_cut window, const gs_aim *aim) {
  gs_arena *lasting = job->harvester->arena;
  gs_sightings *sightings = sightings_of(job->harvester, aim->pass);
  gs_cut found = window;
  gs_shrink_cut(job->probe, &found, aim);
  if (fires_by_its_stand_in(job->probe, &found, aim))
    return gs_cut_fires(job->probe, &window, aim) && take_block(job, window, aim);
  gs_cut block = found;
  gs_skip_nodes(job->probe, &block, aim);
  const gs_sighting *known = find_sighting(job, sightings, &block);
  const char *problem = known ? known->problem : gs_strdup(lasting, add_finds(job, block, found, *aim));
  if (!known && block.skipped.count)
    GS_PUSH(lasting, sightings, (gs_sighting){gs_wiring_of(lasting, &block), problem});
  GS_PUSH(lasting, sightings, (gs_sighting){gs_wiring_of(lasting, &found), problem});
  return true;
}

// Returns whether the window had the sighting.
static bool remove_sighting(const harvest *job, gs_cut *window, const char *pass, const gs_sighting *sighting) {
  gs_arena_reset(job->probe->scratch);
  bool occurs = gs_remove_occurrences(job->probe->scratch, window, sighting->wiring) > 0;
  if (occurs && sighting->problem)
    add_problem(job, pass, sighting->problem);
  return occurs;
}

// What a test's author put around a block is the surroundings that matter to its pass, such as the operators that a
// change of layout has to pass through.
static void take_whole_test(const harvest *job, gs_cut test, gs_aim aim) {
  if (test.nodes.count > LARGEST_TEST)
    return;
  drop_needless_settings(job, &test, &aim);
  const char *problem = gs_anchor_cut(job->probe, &test, &aim) ? add_find(job, &test, &aim, GS_SUBGRAPH) : NULL;
  if (problem)
    add_problem(job, aim.pass, gs_format(job->specimen->arena, "as a whole, %s", problem));
}

static void harvest_pass(const harvest *job, gs_cut window, gs_aim aim) {
  gs_harvester *harvester = job->harvester;
  const gs_strings *wanted = &harvester->options->passes;
  if (wanted->count && !gs_contains(wanted, aim.pass))
    return;
  aim.pass = gs_strdup(harvester->arena, aim.pass);
  if (!gs_contains(&job->record->passes, aim.pass))
    GS_PUSH(harvester->arena, &job->record->passes, aim.pass);
  const gs_sightings *sightings = sightings_of(harvester, aim.pass);
  job->probe->spoilt = 0;
  gs_cut whole = window;
  bool changed = false;
  GS_EACH (sighting, *sightings)
    changed |= remove_sighting(job, &window, aim.pass, sighting);
  for (int i = 0; i < MOST_BLOCKS_A_WINDOW && (!changed || gs_cut_fires(job->probe, &window, &aim)); i++) {
    if (!take_block(job, window, &aim))
      break;
    changed = true;
    remove_sighting(job, &window, aim.pass, &sightings->items[sightings->count - 1]);
  }
  if (job->applied.count && whole.nodes.count == job->specimen->model->graph.nodes.count)
    take_whole_test(job, whole, aim);
}

static gs_strings passes_of(harvest *job, const gs_cut *cut, gs_settings config, bool every_pass) {
  gs_arena *arena = job->specimen->arena;
  gs_arena_reset(job->probe->scratch);
  gs_test test = gs_cut_test(job->probe->scratch, job->probe, cut, NULL);
  gs_outcome outcome = gs_probe_passes(arena, job->probe, &test, config, job->applied, every_pass);
  if (outcome.status != GS_RAN)
    job->refusal = outcome.message ? outcome.message : "no reason given";
  return outcome.passes;
}

// An opt-in pass may take the work of another, so the window is compiled without them too.
static void harvest_window(harvest *job, gs_cut window) {
  gs_strings opted = passes_of(job, &window, job->every_opt_in, true), plain = {0};
  if (job->every_opt_in.count > job->config.count)
    plain = passes_of(job, &window, job->config, false);
  GS_EACH (pass, plain)
    harvest_pass(job, window, (gs_aim){*pass, job->config});
  GS_EACH (pass, opted)
    if (!gs_contains(&plain, *pass))
      harvest_pass(job, window, (gs_aim){*pass, job->every_opt_in});
}

static bool holds_something_new(gs_harvester *harvester, const gs_cut *window, const uint64_t *neighbourhoods) {
  bool novel = false;
  GS_EACH (node, window->nodes) {
    const char *key = gs_format(window->specimen->arena, "%" PRIx64, neighbourhoods[*node]);
    if (gs_map_get(&harvester->neighbourhoods, key))
      continue;
    gs_map_set(&harvester->neighbourhoods, gs_strdup(harvester->arena, key), harvester);
    novel = true;
  }
  return novel;
}

// The whole model shows the passes whose blocks are wider than a window, or need larger constants.
static void harvest_whole(harvest *job) {
  gs_cut whole = gs_cut_range(job->specimen->arena, job->specimen, 0, SIZE_MAX, LARGE_CONSTANT);
  gs_strings passes = passes_of(job, &whole, job->config, whole.nodes.count <= WINDOW);
  GS_EACH (pass, passes) {
    const gs_sightings *sightings = gs_map_get(&job->harvester->sightings, *pass);
    if (!sightings)
      harvest_pass(job, whole, (gs_aim){*pass, job->config});
    else if (!gs_contains(&job->record->passes, *pass))
      GS_PUSH(job->harvester->arena, &job->record->passes, gs_strdup(job->harvester->arena, *pass));
  }
}

static bool has_large_constant(const gs_specimen *specimen) {
  GS_EACH (entry, specimen->strands.entries) {
    const gs_strand *strand = entry->value;
    if (strand->constant && gs_strand_size(strand) > SMALL_CONSTANT)
      return true;
  }
  return false;
}

static void harvest_specimen(harvest *job, gs_arena *scratch, const gs_model *model) {
  const char *why = NULL;
  job->specimen = model ? gs_specimen_new(scratch, job->probe, model, &why) : NULL;
  if (why)
    add_problem(job, NULL, why);
  if (!job->specimen)
    return;
  size_t count = job->specimen->model->graph.nodes.count;
  const uint64_t *neighbourhoods = gs_neighbourhoods(scratch, job->specimen);
  for (size_t first = 0; first < count && (!first || first + WINDOW / 2 < count); first += WINDOW / 2) {
    gs_cut window = gs_cut_range(scratch, job->specimen, first, first + WINDOW, SMALL_CONSTANT);
    if (window.nodes.count && (count <= WINDOW || holds_something_new(job->harvester, &window, neighbourhoods)))
      harvest_window(job, window);
  }
  if (count > WINDOW || has_large_constant(job->specimen))
    harvest_whole(job);
}

void gs_harvest_model(gs_harvester *harvester, gs_arena *scratch, const gs_model *model, const gs_provenance *origin) {
  const gs_strings *wanted = &harvester->options->passes;
  gs_strings applied = origin->passes;
  GS_UNSHARE(scratch, &applied);
  GS_KEEP(pass, applied, !wanted->count || gs_contains(wanted, *pass));
  if (origin->passes.count && !applied.count)
    return;
  gs_test opted = {.config = origin->passes.count ? (gs_settings){0} : harvester->probe.target->opt_ins};
  GS_EACH (setting, origin->config)
    gs_set_config(scratch, &opted, *setting);
  gs_mining *mining = harvester->mining;
  harvest job = {harvester,
                 &harvester->probe,
                 .config = origin->config,
                 .every_opt_in = opted.config,
                 .applied = applied,
                 .record = &mining->models.items[mining->models.count - 1]};
  harvest_specimen(&job, scratch, model);
  if (job.specimen) {
    harvest_specimen(&job, scratch, gs_unwrapped_model(scratch, model, true));
    gs_strings operators = gs_model_operators(scratch, model);
    if (gs_contains(&operators, "If"))
      harvest_specimen(&job, scratch, gs_unwrapped_model(scratch, model, false));
  }
  if (job.refusal && !job.record->passes.count)
    add_problem(&job, NULL,
                gs_format(scratch, "%s does not compile it: %s", harvester->probe.target->name, job.refusal));
}
