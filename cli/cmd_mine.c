// graftsmith mine: extracts patterns from models, or from a compiler's tests.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "cli/setup.h"
#include "frontend/frontend.h"
#include "jobs/library/library.h"
#include "jobs/mine/mine.h"

enum { MOST_SAMPLES = 1000 };

typedef struct tally {
  size_t count, nodes, instances, fired;
} tally;

static tally tally_of(const gs_mining *mining, gs_granularity granularity) {
  tally sum = {0};
  GS_EACH (find, mining->finds)
    if (find->granularity == granularity)
      sum = (tally){sum.count + 1, sum.nodes + find->nodes, sum.instances + find->instances, sum.fired + find->fired};
  return sum;
}

static gs_strings mined_passes(gs_arena *arena, const gs_mining *mining) {
  gs_strings passes = {0};
  GS_EACH (find, mining->finds)
    if (!gs_contains(&passes, find->pass))
      GS_PUSH(arena, &passes, find->pass);
  gs_sort_strings(&passes);
  return passes;
}

static json_t *ratio_json(size_t part, size_t whole) {
  return whole ? json_real((double)part / (double)whole) : json_null();
}

static json_t *find_json(const gs_mining *mining, const gs_find *find) {
  return json_pack("{so so ss sI so sI sI sb so}", "name", gs_json_string(find->pattern->name), "pass",
                   gs_json_string(find->pass), "granularity", gs_granularity_name(find->granularity), "nodes",
                   (json_int_t)find->nodes, "model", gs_json_string(mining->models.items[find->source].path),
                   "instances", (json_int_t)find->instances, "fired", (json_int_t)find->fired, "becomes",
                   !find->no_rewrite, "no_becomes", gs_json_string(find->no_rewrite));
}

static json_t *mining_json(gs_arena *arena, const gs_mining *mining, const char *folder) {
  json_t *patterns = json_array(), *models = json_array();
  GS_EACH (find, mining->finds)
    json_array_append_new(patterns, find_json(mining, find));
  GS_EACH (model, mining->models)
    json_array_append_new(models, json_pack("{so so sI so}", "path", gs_json_string(model->path), "passes",
                                            gs_json_strings(&model->passes), "patterns", (json_int_t)model->patterns,
                                            "problems", gs_json_strings(&model->problems)));
  gs_strings passes = mined_passes(arena, mining);
  json_t *result =
      json_pack("{so so so sI}", "folder", gs_json_string(folder), "target", gs_json_string(mining->target->name),
                "passes", gs_json_strings(&passes), "compilations", (json_int_t)mining->questions);
  for (gs_granularity granularity = 0; granularity < GS_GRANULARITY_COUNT; granularity++) {
    tally sum = tally_of(mining, granularity);
    json_object_set_new(result, gs_granularity_name(granularity),
                        json_pack("{sI so so}", "count", (json_int_t)sum.count, "firing_rate",
                                  ratio_json(sum.fired, sum.instances), "mean_nodes",
                                  ratio_json(sum.nodes, sum.count)));
  }
  json_object_update_new(result, json_pack("{so so}", "patterns", patterns, "models", models));
  return result;
}

static void print_finds(const gs_mining *mining) {
  int width = 0;
  GS_EACH (find, mining->finds)
    width = (int)strlen(find->pattern->name) > width ? (int)strlen(find->pattern->name) : width;
  GS_EACH (find, mining->finds)
    printf("%-*s  %2zu %s  fired %zu/%zu  %s%s%s\n", width, find->pattern->name, find->nodes,
           find->nodes == 1 ? "node " : "nodes", find->fired, find->instances, find->pass,
           find->no_rewrite ? "; no `becomes`: " : "", find->no_rewrite ? find->no_rewrite : "");
}

static void print_mining(gs_arena *arena, const gs_mining *mining, const char *folder) {
  print_finds(mining);
  GS_EACH (model, mining->models)
    GS_EACH (problem, model->problems)
      printf("%s: %s\n", model->path, *problem);
  for (gs_granularity granularity = 0; granularity < GS_GRANULARITY_COUNT; granularity++) {
    tally sum = tally_of(mining, granularity);
    printf("%s: %zu", gs_granularity_name(granularity), sum.count);
    if (sum.count)
      printf(", mean size %.1f nodes, fired in %zu of %zu grafts", (double)sum.nodes / (double)sum.count, sum.fired,
             sum.instances);
    if (sum.instances)
      printf(" (%.0f%%)", 100.0 * (double)sum.fired / (double)sum.instances);
    printf("\n");
  }
  size_t passes = mined_passes(arena, mining).count, models = mining->models.count;
  printf("%s: patterns for %zu %s, from %zu %s\n", folder, passes, passes == 1 ? "pass" : "passes", models,
         models == 1 ? "model" : "models");
}

static void show_progress(size_t done, size_t total, const char *path) {
  fprintf(stderr, "%zu of %zu: %s\n", done + 1, total, path);
}

static bool list_models(cli *cli, const gs_strings *paths, gs_strings *files) {
  static const char *const extensions[] = {".onnx", ".gs", ".onnxtxt", NULL};
  bool listed = true;
  GS_EACH (path, *paths)
    listed &= gs_list_files(cli->arena, *path, extensions, files, &cli->diags);
  return listed && (files->count ||
                    gs_error(&cli->diags, GS_NOWHERE, "there is no model in %s", gs_join(cli->arena, paths, ", ")));
}

static bool record_models(cli *cli, const gs_worker_options *worker, gs_strings arguments, const gs_strings *paths,
                          const char *output, gs_strings *files) {
  const char *folder = gs_format(cli->arena, "%s/recorded", output);
  GS_EACH (path, *paths)
    GS_PUSH(cli->arena, &arguments, *path);
  return gs_record_tests(cli->arena, worker, &arguments, folder, &cli->diags) &&
         list_models(cli, &(gs_strings){&folder, 1}, files);
}

static int run(cli *cli) {
  const char *output = NULL;
  bool pytest = false;
  uint64_t samples = GS_MINE_SAMPLES, instances = GS_LIBRARY_INSTANCES;
  gs_strings pytest_arguments = {0}, paths = {0};
  gs_worker_options worker;
  gs_verifier verifier;
  gs_mine_options settings = {&verifier, &worker, .progress = isatty(STDERR_FILENO) ? show_progress : NULL};
  cli_proof_flags proof = {.max_rank = GS_DEFAULT_MAX_RANK};
  cli_options options = {0};
  CLI_OPTIONS(
      cli, &options, {"-o", CLI_TEXT, (void *)&output, "DIR", "the folder for blocks.gs and subgraphs.gs"},
      {"--pytest", CLI_FLAG, &pytest, NULL, "the paths are tests: run them, and mine the models that they compile"},
      {"--pytest-arg", CLI_TEXTS, &pytest_arguments, "WORD", "a further argument for pytest; may be repeated"},
      {"--pass", CLI_TEXTS, &settings.passes, "NAME", "mine only this pass; may be repeated"},
      {"--samples", CLI_COUNT, &samples, "N", "instances that must fire to confirm a generalisation (default 4)"},
      {"--instances", CLI_COUNT, &instances, "N", "grafts that measure each pattern's firing (default 8)"},
      {"--rules", CLI_TEXTS, &proof.rules, "PATH", "rules for your own operators; may be repeated"});
  cli_worker_options(cli, &options, "onnxruntime", &worker);
  if (!cli_parse(cli, &options, 1, SIZE_MAX, &paths))
    return cli->status;
  if (!output || !*output)
    return cli_usage_error(cli, "-o DIR is needed");
  if (!samples || !instances || samples > MOST_SAMPLES || instances > MOST_SAMPLES)
    return cli_usage_error(cli, "--samples and --instances must be from 1 to %d", MOST_SAMPLES);
  pytest |= pytest_arguments.count || gs_has_extension(paths.items[0], ".py");

  gs_unit corpus = {0};
  if (!gs_can_write_mining(cli->arena, output, NULL, &cli->diags) || !cli_load_verifier(cli, &proof, NULL, &verifier) ||
      !gs_load_builtin(cli->arena, "corpus/", &corpus, &cli->diags) ||
      !(pytest ? record_models(cli, &worker, pytest_arguments, &paths, output, &settings.files)
               : list_models(cli, &paths, &settings.files)) ||
      !gs_can_write_mining(cli->arena, output, &settings.files, &cli->diags) ||
      !gs_make_folder(cli->arena, output, &cli->diags))
    return CLI_BAD_INPUT;
  cli_flush(cli);
  settings.corpus = corpus.models;
  settings.samples = samples;
  settings.instances = instances;
  gs_mining mining;
  if (!gs_mine(cli->arena, &settings, &mining, &cli->diags) ||
      !gs_write_mining(cli->arena, &mining, output, &settings.files, &cli->diags))
    return CLI_BAD_INPUT;
  if (cli->json)
    cli_print_json(mining_json(cli->arena, &mining, output));
  else
    print_mining(cli->arena, &mining, output);
  return CLI_OK;
}

const cli_command cli_cmd_mine = {"mine", "PATH... -o DIR [options]",
                                  "Extract patterns from models, or from a compiler's tests.", run};
