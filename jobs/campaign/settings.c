// Lists what a campaign's results depend on, so that a store never mixes results of different settings.
#include <inttypes.h>

#include "base/file.h"
#include "base/version.h"
#include "frontend/builtin.h"
#include "frontend/frontend.h"
#include "jobs/campaign/observe.h"
#include "synth/catalog.h"

static const char *fingerprint(gs_arena *arena, size_t count, uint64_t hash) {
  return gs_format(arena, "%zu with hash %016" PRIx64, count, hash);
}

// Printed, so that comments, layout and file names do not count.
static const char *patterns_fingerprint(gs_arena *arena, const gs_patterns *patterns) {
  gs_text text = {.arena = arena};
  GS_EACH (pattern, *patterns)
    gs_print_pattern(&text, *pattern);
  return fingerprint(arena, patterns->count, gs_hash_string(gs_text_string(&text)));
}

static const char *corpus_fingerprint(gs_arena *arena, const gs_models *corpus) {
  gs_arena *scratch = gs_arena_new(arena);
  uint64_t hash = 0;
  GS_EACH (model, *corpus) {
    gs_text text = {.arena = scratch};
    gs_print_model(&text, *model);
    hash = gs_hash_mix(hash, gs_hash_string(gs_text_string(&text)));
    gs_arena_reset(scratch);
  }
  gs_arena_free(scratch);
  return fingerprint(arena, corpus->count, hash);
}

static const char *rules_fingerprint(gs_arena *arena, const gs_strings *paths, gs_diags *diags) {
  gs_unit unit = {0};
  GS_EACH (path, *paths)
    if (!gs_load_path(arena, *path, &unit, diags))
      return NULL;
  gs_text text = {.arena = arena};
  gs_print_unit(&text, &unit);
  uint64_t hash = gs_hash_string(gs_text_string(&text));
  for (const gs_source *file = gs_builtin_files; file < gs_builtin_files + gs_builtin_file_count; file++)
    if (gs_has_extension(file->path, ".gs") && !gs_starts_with(file->path, "patterns/") &&
        !gs_starts_with(file->path, "corpus/"))
      hash = gs_hash_mix(hash, gs_hash_bytes(file->text, file->size));
  return gs_format(arena, "hash %016" PRIx64, hash);
}

static const char *as_set(gs_arena *arena, gs_strings names) {
  gs_strings distinct = {0};
  GS_EACH (name, names)
    if (!gs_contains(&distinct, *name))
      GS_PUSH(arena, &distinct, *name);
  gs_sort_strings(&distinct);
  return gs_join(arena, &distinct, "\n");
}

// An option that is off has the value "", as has a setting that is absent.
static const char *number_or_off(gs_arena *arena, double number) {
  return number > 0 ? gs_format(arena, "%.15g", number) : "";
}

// A model that is only refined has no say in the results.
static const char *cost_model_fingerprint(gs_arena *arena, const gs_campaign *campaign, gs_diags *diags) {
  if (!campaign->cost_model || campaign->search == GS_SEARCH_RANDOM)
    return "";
  const gs_source *file = gs_read_file(arena, campaign->cost_model, INT32_MAX, diags);
  return file ? gs_format(arena, "hash %016" PRIx64, gs_hash_bytes(file->text, file->size)) : NULL;
}

bool gs_campaign_settings(gs_arena *arena, const gs_campaign *campaign, gs_settings *settings, gs_diags *diags) {
  const gs_generator_options *options = campaign->generator_options;
  const char *rules = rules_fingerprint(arena, &campaign->rule_files, diags);
  const char *cost_model = cost_model_fingerprint(arena, campaign, diags);
  const gs_setting list[] = {
      {"graftsmith", GS_VERSION},
      {"target", campaign->target->name},
      {"target_version", campaign->target->version},
      {"device", campaign->worker->gpus ? "cuda" : ""},
      {"seed", gs_format(arena, "%" PRIu64, options->seed)},
      {"shards", gs_format(arena, "%" PRIu64, campaign->shards)},
      {"search", campaign->search == GS_SEARCH_RANDOM ? "" : gs_search_name(campaign->search)},
      {"cost_model", cost_model},
      {"near_misses", gs_format(arena, "%.15g", options->near_misses)},
      {"opset", number_or_off(arena, (double)options->opset)},
      {"max_rank", gs_format(arena, "%zu", options->max_rank)},
      {"zero_dims", options->zero_dims ? "on" : ""},
      {"solver", options->z3_only ? "z3" : ""},
      {"memory", number_or_off(arena, (double)campaign->worker->memory)},
      {"test_timeout", number_or_off(arena, campaign->worker->seconds)},
      {"disabled", as_set(arena, campaign->disabled)},
      {"patterns",
       patterns_fingerprint(arena, campaign->generator ? &campaign->generator->options.patterns : &options->patterns)},
      {"corpus", corpus_fingerprint(arena, &options->corpus)},
      {"rules", rules},
      {"operators", gs_boundary_operators(campaign->boundaries)},
  };
  for (size_t i = 0; i < GS_COUNT(list); i++)
    GS_PUSH(arena, settings, list[i]);
  return rules && cost_model && gs_add_tool_settings(arena, campaign->worker, settings, diags);
}
