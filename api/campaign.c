// Campaigns of the public interface.
#include <unistd.h>

#include "api/public.h"
#include "frontend/frontend.h"
#include "jobs/campaign/campaign.h"
#include "jobs/campaign/report/summary.h"
#include "symexec/instance.h"
#include "worker/target/patterns.h"

struct public_campaign {
  gs_arena *arena;
  gs_diags *diags;
  gs_worker_options worker;
  gs_generator_options generator;
  gs_campaign plan;
  gs_store *store;
};

gs_campaign_options gs_campaign_defaults(void) {
  return (gs_campaign_options){"onnxruntime", .near_misses = 0.7, .threads = (size_t)sysconf(_SC_NPROCESSORS_ONLN)};
}

static gs_strings copied(gs_arena *arena, gs_string_list list) {
  gs_strings strings = {0};
  GS_EACH (string, list)
    GS_PUSH(arena, &strings, gs_strdup(arena, *string));
  return strings;
}

static bool load_paths(const public_campaign *campaign, gs_string_list paths, gs_unit *unit) {
  gs_strings kept = copied(campaign->arena, paths);
  GS_EACH (path, kept)
    if (!gs_load_path(campaign->arena, *path, unit, campaign->diags))
      return false;
  return true;
}

// The rules in the patterns' files go on top of the user's, and those on top of the built-in ones.
static const gs_rulebook *load_rules(const public_campaign *campaign, gs_string_list paths, const gs_unit *library) {
  gs_unit own = {0};
  const gs_rulebook *rules = gs_builtin_rulebook(campaign->arena, campaign->diags);
  if (!rules || !load_paths(campaign, paths, &own))
    return NULL;
  const gs_unit *layers[] = {&own, library};
  for (size_t i = 0; i < GS_COUNT(layers); i++) {
    gs_rulebook *book = gs_rulebook_new(campaign->arena, rules);
    if (!gs_rulebook_add(book, layers[i], campaign->diags))
      return NULL;
    rules = book;
  }
  return rules;
}

static bool load(public_campaign *campaign, const gs_campaign_options *options) {
  gs_arena *arena = campaign->arena;
  gs_diags *diags = campaign->diags;
  gs_unit library = {0}, corpus = {0};
  if (!(options->patterns.count ? load_paths(campaign, options->patterns, &library)
                                : gs_load_target_patterns(arena, &campaign->worker, &library, diags)) ||
      !(options->corpus.count ? load_paths(campaign, options->corpus, &corpus)
                              : gs_load_builtin(arena, "corpus/", &corpus, diags)))
    return false;
  const gs_rulebook *rules = load_rules(campaign, options->rules, &library);
  const gs_target *target = rules ? gs_describe_target(arena, &campaign->worker, rules, diags) : NULL;
  if (!target)
    return false;
  GS_EACH (pattern, library.patterns)
    if (!gs_check_pattern_names(arena, rules, *pattern, diags))
      return false;
  GS_EACH (pass, options->disable)
    if (!gs_contains(&target->passes, *pass) && !gs_contains(&target->pass_groups, *pass))
      return gs_error(diags, GS_NOWHERE, "%s %s has no pass '%s'", target->name, target->version, *pass);
  campaign->generator = (gs_generator_options){.rules = rules,
                                               .support = &target->support,
                                               .patterns = library.patterns,
                                               .corpus = corpus.models,
                                               .seed = options->seed,
                                               .max_rank = GS_DEFAULT_MAX_RANK,
                                               .near_misses = options->near_misses};
  if (!options->patterns.count)
    campaign->generator.borrowed = gs_patterns_to_borrow(arena, &campaign->worker, rules, &library.patterns);
  campaign->plan.target = target;
  campaign->plan.generator = gs_generator_new(arena, &campaign->generator, diags);
  return campaign->plan.generator;
}

public_campaign *gs_campaign_open(gs_arena *arena, const char *folder, const gs_campaign_options *options,
                                  public_diags *diags) {
  public_campaign *campaign = GS_NEW(arena, public_campaign);
  public_diags unread = {arena};
  *campaign = (public_campaign){arena,
                                gs_inner_diags(diags ? diags : &unread),
                                {gs_strdup(arena, options->target), gs_strdup(arena, options->python)}};
  if (!options->target || !(options->near_misses >= 0 && options->near_misses <= 1)) {
    gs_error(campaign->diags, GS_NOWHERE, "a campaign needs a target, and a share of near misses from 0 to 1");
    return NULL;
  }
  campaign->plan = (gs_campaign){.generator_options = &campaign->generator,
                                 .worker = &campaign->worker,
                                 .disabled = copied(arena, options->disable),
                                 .rule_files = copied(arena, options->rules),
                                 .shard = 1,
                                 .shards = 1,
                                 .threads = options->threads,
                                 .search = GS_SEARCH_RL};
  gs_settings settings = {0};
  if (!load(campaign, options) || !gs_campaign_settings(arena, &campaign->plan, &settings, campaign->diags))
    return NULL;
  campaign->store = gs_store_write(arena, gs_strdup(arena, folder), &settings, campaign->diags);
  return campaign->store ? campaign : NULL;
}

bool gs_campaign_run(public_campaign *campaign, uint64_t tests, double seconds) {
  campaign->plan.tests = tests;
  campaign->plan.seconds = seconds;
  gs_arena *scratch = gs_arena_new(campaign->arena);
  gs_summary summary;
  bool done = gs_run_campaign(scratch, &campaign->plan, campaign->store, campaign->diags) &&
              gs_summarise(scratch, campaign->store, &summary) &&
              gs_write_reports(scratch, &summary, NULL, campaign->diags);
  gs_arena_free(scratch);
  return done;
}

const gs_report *gs_read_report(gs_arena *arena, const char *folder, public_diags *diags) {
  gs_store *store = gs_store_read(arena, folder, gs_inner_diags(diags));
  gs_summary summary;
  if (!store || !gs_summarise(arena, store, &summary))
    return NULL;
  public_finding *findings = GS_ARRAY(arena, public_finding, summary.findings.count);
  GS_EACH (found, summary.findings)
    findings[found - summary.findings.items] = (public_finding){
        .title = gs_title_text(found),
        .kind = found->kind,
        .bucket = found->bucket,
        .folder = gs_format(arena, "%s/%s", folder, gs_example_folder(arena, found)),
        .passes = gs_listed(found->passes),
        .count = found->count,
        .fixed = found->status == GS_FIXED,
    };
  gs_report *report = GS_NEW(arena, gs_report);
  *report = (gs_report){summary.tests, summary.valid, {findings, summary.findings.count}};
  return report;
}
