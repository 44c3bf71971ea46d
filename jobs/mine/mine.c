// Mines each file in turn, then measures the patterns in seeds and drops those that are of no use there.
#include "base/file.h"
#include "frontend/frontend.h"
#include "jobs/library/library.h"
#include "jobs/mine/harvest.h"
#include "triage/triage.h"
#include "worker/service/protocol.h"

enum { CONFIG_LIMIT = 1 << 20 };

static void add_problem(gs_arena *arena, gs_mined_model *model, const char *problem) {
  if (!gs_contains(&model->problems, problem))
    GS_PUSH(arena, &model->problems, gs_strdup(arena, problem));
}

// A recorded model, like a finding's, has the settings that it was compiled with beside it.
static bool load_config(gs_arena *arena, const char *path, gs_provenance *origin, gs_diags *diags) {
  const char *beside = gs_format(arena, "%s/config.json", gs_parent_folder(arena, path));
  const gs_source *file =
      gs_same(gs_base_name(path), "model.onnx") ? gs_read_file(arena, beside, CONFIG_LIMIT, NULL) : NULL;
  const json_t *stored = file ? gs_json_keep(arena, json_loadb(file->text, file->size, 0, NULL)) : NULL;
  *origin = (gs_provenance){gs_member_settings(arena, stored, "config"), gs_member_strings(arena, stored, "passes")};
  return json_integer_value(json_object_get(stored, "version")) <= GS_CONFIG_VERSION ||
         gs_error(diags, GS_NOWHERE, "its config.json is newer than this Graftsmith reads");
}

static const char *first_error(gs_arena *arena, const gs_diags *diags) {
  size_t line, column;
  GS_EACH (diag, diags->list)
    if (diag->severity == GS_ERROR)
      return gs_span_position(diag->span, &line, &column)
                 ? gs_format(arena, "it cannot be read: line %zu, column %zu: %s", line, column, diag->message)
                 : gs_format(arena, "it cannot be read: %s", diag->message);
  return "it holds no graph";
}

static void mine_file(gs_harvester *harvester, gs_arena *scratch, const char *path) {
  gs_mining *mining = harvester->mining;
  GS_PUSH(harvester->arena, &mining->models, (gs_mined_model){path});
  gs_diags diags = {.arena = scratch};
  gs_unit unit = {0};
  gs_provenance origin;
  if (!gs_load_path(scratch, path, &unit, &diags) || !load_config(scratch, path, &origin, &diags) ||
      !unit.models.count) {
    add_problem(harvester->arena, &mining->models.items[mining->models.count - 1], first_error(scratch, &diags));
    return;
  }
  GS_EACH (model, unit.models)
    gs_harvest_model(harvester, scratch, *model, &origin);
}

static bool mine_files(gs_harvester *harvester, gs_diags *diags) {
  const gs_mine_options *options = harvester->options;
  gs_arena *scratch = gs_arena_new(harvester->arena);
  const char *fault = NULL;
  for (size_t i = 0; i < options->files.count && !fault; i++) {
    if (options->progress)
      options->progress(i, options->files.count, options->files.items[i]);
    gs_arena_reset(scratch);
    mine_file(harvester, scratch, options->files.items[i]);
    fault = gs_worker_fault(harvester->probe.worker);
  }
  gs_arena_free(scratch);
  return !fault || gs_error(diags, GS_NOWHERE, "%s", fault);
}

static void keep_useful(gs_arena *arena, gs_mining *mining, const gs_library_report *report) {
  for (size_t i = 0; i < report->entries.count; i++) {
    const gs_library_entry *entry = &report->entries.items[i];
    gs_find *find = &mining->finds.items[i];
    gs_mined_model *source = &mining->models.items[find->source];
    find->instances = entry->instances;
    find->fired = entry->fired;
    find->masked = entry->firing == GS_MASKED;
    if (entry->firing == GS_FIRES || find->masked) {
      source->patterns++;
      continue;
    }
    add_problem(arena, source,
                gs_format(arena, "%s: a pattern for it %s", find->pass,
                          entry->firing == GS_NEVER_FIRES ? "fired in no seed" : "fits no seed"));
    find->pattern = NULL;
  }
  GS_KEEP(find, mining->finds, find->pattern);
}

static bool measure(gs_arena *arena, const gs_mine_options *options, gs_mining *mining, gs_diags *diags) {
  gs_pattern_proof *proofs = GS_ARRAY(arena, gs_pattern_proof, mining->finds.count);
  gs_library_options library = {options->verifier,         options->worker,    .proofs = proofs,
                                .corpus = options->corpus, options->instances, .threads = 1};
  GS_EACH (find, mining->finds) {
    proofs[library.patterns.count] = (gs_pattern_proof){GS_PROVED, find->opsets};
    GS_PUSH(arena, &library.patterns, gs_copy_pattern(arena, find->pattern));
  }
  gs_library_report report;
  gs_diags said = {.arena = arena};
  if (!gs_check_library(arena, &library, &report, &said))
    return gs_error(diags, GS_NOWHERE, "%s", said.list.count ? said.list.items[said.list.count - 1].message : "");
  keep_useful(arena, mining, &report);
  return true;
}

static void explain_empty_models(gs_arena *arena, gs_mining *mining, bool some_passes) {
  GS_EACH (model, mining->models)
    if (!model->patterns && !model->problems.count)
      add_problem(arena, model,
                  model->passes.count ? "all that is changed in it was found in an earlier model"
                  : some_passes       ? "none of the chosen passes changes it"
                                      : "no pass changes it");
}

static bool knows_passes(const gs_target *target, const gs_strings *passes, gs_diags *diags) {
  GS_EACH (pass, *passes) {
    if (gs_contains(&target->passes, *pass))
      continue;
    const char *closest = gs_closest(*pass, &target->passes);
    return gs_error(diags, GS_NOWHERE, "%s has no pass '%s'%s%s%s", target->name, *pass,
                    closest ? "; did you mean '" : "", closest ? closest : "", closest ? "'?" : "");
  }
  return true;
}

bool gs_mine(gs_arena *arena, const gs_mine_options *options, gs_mining *mining, gs_diags *diags) {
  *mining = (gs_mining){gs_describe_target(arena, options->worker, options->verifier->rules, diags)};
  if (!mining->target || !knows_passes(mining->target, &options->passes, diags))
    return false;
  gs_arena *for_worker = gs_arena_new(arena);
  gs_probe probe = {*options->verifier, mining->target, gs_worker_start(for_worker, options->worker, diags),
                    gs_arena_new(arena)};
  probe.verifier.support = &mining->target->support;
  gs_harvester harvester = {arena, options, probe, mining, {.arena = arena}, {.arena = arena}, {.arena = arena}};
  bool mined = probe.worker && mine_files(&harvester, diags);
  mining->questions = harvester.probe.questions;
  gs_arena_free(probe.scratch);
  gs_arena_free(for_worker);
  if (!mined || (mining->finds.count && !measure(arena, options, mining, diags)))
    return false;
  explain_empty_models(arena, mining, options->passes.count);
  return true;
}
