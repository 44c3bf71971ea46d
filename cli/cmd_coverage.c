// graftsmith coverage: the branches of a compiler that given models take, to hold beside a campaign's.
#include <signal.h>
#include <stdio.h>

#include "base/file.h"
#include "cli/bench.h"
#include "cli/tools.h"
#include "jobs/campaign/store/coverage.h"

enum { SIGNAL_STATUS = 128 };

typedef struct measure {
  gs_coverage coverage;
  gs_map taken; // "FILE:NAME"
  size_t models, valid;
} measure;

static volatile sig_atomic_t stop_signal;

static void ask_to_stop(int number) { stop_signal = number; }

static void add_news(measure *sum, const gs_covered_file *news) {
  gs_file_coverage *file = gs_coverage_of(&sum->coverage, news->path);
  file->branches = news->branches > file->branches ? news->branches : file->branches;
  GS_EACH (name, news->taken) {
    const char *branch = gs_format(sum->taken.arena, "%s:%s", news->path, *name);
    file->taken += !gs_map_get(&sum->taken, branch);
    gs_map_set(&sum->taken, branch, file);
  }
}

static bool measure_model(cli *cli, gs_arena *arena, const cli_bench_flags *flags, const gs_bench *bench,
                          const char *path, measure *sum) {
  gs_test test;
  gs_diags diags = {.arena = arena};
  if (!gs_load_test(arena, bench->rules, path, &test, &diags)) {
    gs_warning(&cli->diags, gs_file_span(cli->arena, path), "left out: %s", diags.list.items[0].message);
    return true;
  }
  cli_apply_config(arena, flags, &test);
  gs_covered_files files = {0};
  gs_worker_begin_measuring(bench->worker);
  gs_trial trial = gs_try(arena, bench, &test);
  if (!gs_worker_end_measuring(arena, bench->worker, &files, &cli->diags))
    return false;
  GS_EACH (file, files)
    add_news(sum, file);
  sum->models++;
  sum->valid += trial.result != GS_INVALID && trial.optimised.status != GS_UNSUPPORTED;
  return cli_worker_held(cli, bench);
}

static void print_result(cli *cli, const gs_target *target, const measure *sum) {
  if (cli->json) {
    cli_print_json(json_pack("{sI sI so}", "tests", (json_int_t)sum->models, "valid", (json_int_t)sum->valid,
                             "coverage", gs_coverage_json(&sum->coverage)));
    return;
  }
  gs_text text = {.arena = cli->arena};
  gs_print_coverage(&text, &sum->coverage, SIZE_MAX);
  printf("%s %s ran %zu of %zu models\n%s", target->name, target->version, sum->valid, sum->models, text.data);
}

// A batch or a finding has each model in two forms.
static bool list_models(cli *cli, const gs_strings *paths, gs_strings *models) {
  static const char *const extensions[] = {".onnx", ".gs", ".onnxtxt", NULL};
  GS_EACH (path, *paths)
    if (!gs_list_files(cli->arena, *path, extensions, models, &cli->diags))
      return false;
  const char *previous = "";
  GS_EACH (path, *models) {
    bool is_copy = gs_same(*path, gs_format(cli->arena, "%stxt", previous));
    previous = *path;
    *path = is_copy ? NULL : *path;
  }
  GS_KEEP(path, *models, *path);
  return models->count ||
         gs_error(&cli->diags, GS_NOWHERE, "there is no model in %s", gs_join(cli->arena, paths, ", "));
}

static int run(cli *cli) {
  cli_options options = {0};
  cli_bench_flags flags;
  cli_bench_options(cli, &options, &flags);
  cli_coverage_options(cli, &options, &flags.worker);
  flags.worker.coverage.on = true;
  gs_strings words = {0}, models = {0};
  if (!cli_parse(cli, &options, 1, SIZE_MAX, &words))
    return cli->status;
  gs_bench bench;
  if (!list_models(cli, &words, &models) || !cli_open_bench(cli, &flags, &bench))
    return CLI_BAD_INPUT;
  sigaction(SIGINT, &(struct sigaction){.sa_handler = ask_to_stop, .sa_flags = SA_RESTART | SA_RESETHAND}, NULL);
  measure sum = {.coverage.index.arena = cli->arena, .taken.arena = cli->arena};
  for (size_t i = 0; i < models.count && !stop_signal; i++) {
    gs_arena *arena = gs_arena_new(cli->arena);
    bool measured = measure_model(cli, arena, &flags, &bench, models.items[i], &sum);
    gs_arena_free(arena);
    if (!measured)
      return CLI_BAD_INPUT;
  }
  gs_rank_coverage(&sum.coverage);
  print_result(cli, bench.target, &sum);
  return stop_signal ? SIGNAL_STATUS + stop_signal : sum.valid ? CLI_OK : CLI_UNDECIDED;
}

const cli_command cli_cmd_coverage = {"coverage", "PATH... [options]",
                                      "Measure which branches of a compiler's passes the given models take.", run};
