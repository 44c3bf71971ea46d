// graftsmith tune: search for the fastest correct schedule of a model, or train the cost model that guides it.
#include <dirent.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/output.h"
#include "cli/bench.h"
#include "cli/inference.h"
#include "cli/sizes.h"
#include "frontend/frontend.h"
#include "jobs/tune/tune.h"

#define DEFAULT_SEARCH "genetic"
enum { TUNING_TRIALS = 64, TRAINING_TRIALS = 24, MOST_PROGRAMS = 10000, LOG_EVERY = 32 };

typedef struct flags {
  cli_bench_flags bench;
  const char *output, *search, *cost_model;
  gs_strings hardware, primitives, dims;
  uint64_t trials, seed, programs;
} flags;

typedef struct setting {
  gs_bench bench;
  gs_hardware hardware;
  gs_primitives primitives;
  gs_tuning_options options;
} setting;

typedef struct progress {
  cli *cli;
  size_t done, total;
} progress;

static volatile sig_atomic_t interrupted;

static void interrupt(int number) {
  interrupted = 1;
  signal(number, SIG_DFL);
}

static bool watch(void *data, const gs_tuning_trials *trials) {
  progress *shown = data;
  const gs_measurement *latest = &trials->items[trials->count - 1].measured;
  bool terminal = isatty(STDERR_FILENO), last = ++shown->done == shown->total || interrupted;
  cli_flush(shown->cli);
  if (terminal || last || shown->done % LOG_EVERY == 0)
    fprintf(stderr, "trial %zu of %zu: %-12s%s", shown->done, shown->total,
            latest->fate == GS_MEASURED ? gs_seconds_text(shown->cli->arena, latest->seconds) : "rejected",
            terminal && !last ? "\r" : "\n");
  return !interrupted;
}

// Results of an earlier search are never overwritten, nor mixed with these.
static bool check_folder(cli *cli, const char *path) {
  if (!gs_lock_folder(cli->arena, path, &cli->diags))
    return false;
  DIR *folder = opendir(path);
  size_t entries = 0;
  while (folder && readdir(folder))
    entries++;
  if (folder)
    closedir(folder);
  if (entries > 2)
    return gs_error(&cli->diags, gs_file_span(cli->arena, path), "this folder is not empty: give a new one with -o");
  return true;
}

// A schedule is for fixed sizes.
static bool fix_sizes(cli *cli, const flags *given, gs_model *model) {
  gs_sizes sizes = {0};
  if (!cli_read_sizes(cli, &given->dims, model, &sizes))
    return false;
  gs_values *lists[] = {&model->graph.inputs, &model->graph.outputs, &model->graph.value_infos};
  for (size_t list = 0; list < GS_COUNT(lists); list++)
    GS_EACH (value, *lists[list])
      GS_EACH (dim, value->type.dims) {
        const char *name = dim->kind == GS_DIM_NAMED
                               ? dim->name
                               : gs_format(cli->arena, "%s[%td]", value->name, dim - value->type.dims.items);
        GS_EACH (size, sizes)
          if (gs_same(size->name, name))
            *dim = (gs_dim){GS_DIM_FIXED, size->value};
        if (list == 0 && dim->kind != GS_DIM_FIXED)
          return gs_error(&cli->diags, value->span, "a schedule is for fixed sizes: give --dim '%s=SIZE'", name);
      }
  return true;
}

static bool load_test(cli *cli, const flags *given, const gs_rulebook *rules, const char *path, gs_test *test) {
  gs_model *model = gs_load_model(cli->arena, path, &cli->diags);
  gs_random random = gs_random_start(0, 0);
  if (!model || !fix_sizes(cli, given, model) ||
      !(given->dims.count ? gs_test_from_model(cli->arena, rules, NULL, model, &random, test, &cli->diags)
                          : gs_load_test(cli->arena, rules, path, test, &cli->diags)))
    return false;
  test->seed = gs_base_name(path);
  cli_apply_config(cli->arena, &given->bench, test);
  return true;
}

static json_t *findings_json(cli *cli, const gs_lab *lab) {
  json_t *list = json_array();
  GS_EACH (entry, lab->findings) {
    const gs_finding *finding = &entry->finding;
    json_array_append_new(list,
                          json_pack("{ss so so sI ss}", "kind", gs_result_name(finding->trial.result), "passes",
                                    gs_json_strings(&finding->passes), "detail", gs_json_string(finding->trial.detail),
                                    "count", (json_int_t)entry->count, "model",
                                    gs_format(cli->arena, "findings/%zu/model.onnx", json_array_size(list) + 1)));
  }
  return list;
}

static json_t *real_or_null(double number, bool known) { return known ? json_real(number) : json_null(); }

static void print_tuning(cli *cli, const flags *given, const gs_lab *lab, const gs_tuning *tuning) {
  bool tuned = tuning->default_seconds > 0;
  const char *clock = lab->hardware.cores == 1 ? "cpu" : "wall";
  if (cli->json) {
    cli_print_json(json_pack(
        "{so so sI sI ss? ss? sI ss ss so so}", "default_seconds", real_or_null(tuning->default_seconds, tuned),
        "best_seconds", real_or_null(tuning->best_seconds, tuned), "trials", (json_int_t)tuning->trials.count,
        "incorrect", (json_int_t)lab->incorrect, "schedule", tuned ? "best.json" : NULL, "plot",
        tuned ? "search.svg" : NULL, "refused", (json_int_t)tuning->refused, "search", given->search, "clock", clock,
        "hardware", gs_hardware_json(&lab->hardware), "findings", findings_json(cli, lab)));
    return;
  }
  if (tuned) {
    printf("default  %s of %s time\n", gs_seconds_text(cli->arena, tuning->default_seconds),
           lab->hardware.cores == 1 ? "CPU" : "wall");
    if (json_object_size(tuning->best))
      printf("best     %s, %.3g times as fast\n", gs_seconds_text(cli->arena, tuning->best_seconds),
             tuning->default_seconds / tuning->best_seconds);
    else
      printf("best     the default: no schedule was faster\n");
    printf("trials   %zu, of which %zu incorrect\n", tuning->trials.count, lab->incorrect);
    cli_print_line(cli, "%s has best.json, apply.py and search.svg", given->output);
  }
  GS_EACH (entry, lab->findings) {
    cli_print_line(cli, "%s/findings/%td:", given->output, entry - lab->findings.items + 1);
    cli_print_finding(cli, lab->bench.target, &entry->finding);
  }
}

static int tune(cli *cli, const flags *given, const setting *ready, const char *path) {
  gs_test test = {0};
  if (!load_test(cli, given, ready->bench.rules, path, &test) || !check_folder(cli, given->output))
    return CLI_BAD_INPUT;
  gs_lab *lab = gs_open_lab(cli->arena, &ready->bench, &test, &ready->hardware, &ready->primitives, &cli->diags);
  gs_tuning tuning = {0};
  if (!lab)
    return CLI_BAD_INPUT;
  bool sound =
      !lab->parts.count || (gs_tune(lab, &ready->options, &tuning) && gs_finish_tuning(lab, &tuning, given->output));
  if (!gs_export_findings(lab, given->output) || !sound)
    return CLI_BAD_INPUT;
  cli_flush(cli);
  print_tuning(cli, given, lab, &tuning);
  return lab->incorrect ? CLI_FAILED : tuning.trials.count ? CLI_OK : CLI_UNDECIDED;
}

static int train(cli *cli, const flags *given, const setting *ready) {
  gs_training done;
  if (!check_folder(cli, given->output) ||
      !gs_train_cost_model(cli->arena, &ready->bench, &ready->hardware, &ready->primitives, given->programs,
                           &ready->options, given->output, &done, &cli->diags))
    return CLI_BAD_INPUT;
  bool examined = done.held_out_kernels;
  if (cli->json) {
    cli_print_json(json_pack("{sI sI sI ss so s{sI sI so so so so}}", "programs", (json_int_t)done.programs, "samples",
                             (json_int_t)done.samples, "incorrect", (json_int_t)done.incorrect, "cost_model",
                             "cost-model.json", "findings", gs_json_strings(&done.findings), "held_out", "kernels",
                             (json_int_t)done.held_out_kernels, "samples", (json_int_t)done.held_out_samples,
                             "rank_correlation", real_or_null(done.correlation, examined), "least",
                             real_or_null(done.least_correlation, examined), "estimate_alone",
                             real_or_null(done.estimate_correlation, examined), "pooled",
                             real_or_null(done.pooled_correlation, examined && isfinite(done.pooled_correlation))));
  } else {
    cli_print_line(cli, "%s/cost-model.json: %zu schedules of %zu programs, and %zu incorrect ones", given->output,
                   done.samples, done.programs, done.incorrect);
    if (examined)
      printf("rank correlation within each of %zu held-out kernels: median %.2f, least %.2f\n", done.held_out_kernels,
             done.correlation, done.least_correlation);
    else
      printf("too few programs or trials to measure it on some that it has not seen\n");
    GS_EACH (finding, done.findings)
      cli_print_line(cli, "finding: %s/%s", given->output, *finding);
  }
  return done.incorrect ? CLI_FAILED : CLI_OK;
}

static bool prepare(cli *cli, flags *given, setting *ready) {
  ready->hardware = gs_host_hardware();
  GS_EACH (entry, given->hardware)
    if (!gs_set_hardware(cli->arena, &ready->hardware, *entry, &cli->diags))
      return false;
  return gs_search_named(given->search, &ready->options.method, &cli->diags) &&
         cli_open_bench(cli, &given->bench, &ready->bench) &&
         gs_load_primitives(cli->arena, ready->bench.rules, ready->bench.target->name, &given->primitives,
                            &ready->primitives, &cli->diags);
}

static int run(cli *cli) {
  flags given = {.bench.draws = 1, .search = DEFAULT_SEARCH, .trials = UINT64_MAX};
  cli_options options = {0};
  CLI_OPTIONS(
      cli, &options, {"-o", CLI_TEXT, (void *)&given.output, "DIR", "a new folder for the results"},
      {"-n", CLI_COUNT, &given.trials, "N", "measured trials (default 64; with --train, 24 for each program)"},
      {"--search", CLI_TEXT, (void *)&given.search, "NAME",
       "random, greedy, beam, mcts, genetic or rl (default " DEFAULT_SEARCH ")"},
      {"--seed", CLI_COUNT, &given.seed, "S", "the random seed (default 0)"},
      {"--hardware", CLI_TEXTS, &given.hardware, "KEY=VALUE",
       "cpu, cores, vector_bytes, registers, l1_bytes or l2_bytes (default: this machine's)"},
      {"--primitives", CLI_TEXTS, &given.primitives, "PATH", "further primitives or session options"},
      {"--cost-model", CLI_TEXT, (void *)&given.cost_model, "FILE", "start from a saved cost model"},
      {"--train", CLI_COUNT, &given.programs, "N", "in place of a model: train a cost model on N random programs"},
      {"--dim", CLI_TEXTS, &given.dims, "NAME=SIZE", "fix a symbolic dimension; an unnamed one is like x[0]"},
      {"--config", CLI_TEXTS, &given.bench.config, "KEY=VALUE", "a setting of the compiler; may be repeated"});
  cli_worker_options(cli, &options, "onnxruntime", &given.bench.worker);
  cli_proof_options(cli, &options, &given.bench.proof);
  gs_strings words = {0};
  if (!cli_parse(cli, &options, 0, 1, &words))
    return cli->status;
  if (!words.count == !given.programs)
    return cli_usage_error(cli, "give either a model or --train N");
  if (given.programs && (given.cost_model || given.dims.count || given.bench.config.count))
    return cli_usage_error(cli, "--cost-model, --dim and --config are for a model, not for --train");
  if (given.programs > MOST_PROGRAMS)
    return cli_usage_error(cli, "--train takes at most %d programs", MOST_PROGRAMS);
  if (given.bench.worker.gpus)
    return cli_usage_error(cli, "schedules are for the CPU, so --gpus does not apply");
  if (!given.output)
    return cli_usage_error(cli, "give the output folder with -o");
  if (!given.trials)
    return cli_usage_error(cli, "-n must be at least 1");
  if (given.trials == UINT64_MAX)
    given.trials = given.programs ? TRAINING_TRIALS : TUNING_TRIALS;
  progress shown = {cli, .total = given.trials * (given.programs ? given.programs : 1)};
  setting ready = {.options = {given.trials, .seed = given.seed, .cost_model = given.cost_model, .watch = watch,
                               .watch_data = &shown}};
  if (!prepare(cli, &given, &ready))
    return CLI_BAD_INPUT;
  signal(SIGINT, interrupt);
  signal(SIGTERM, interrupt);
  return given.programs ? train(cli, &given, &ready) : tune(cli, &given, &ready, words.items[0]);
}

const cli_command cli_cmd_tune = {"tune", "MODEL -o DIR [options]",
                                  "Search for the fastest correct schedule, or train the cost model for it.", run};
