// graftsmith gen: writes a batch of proved tests.
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/json.h"
#include "base/output.h"
#include "cli/inputs.h"
#include "synth/batch.h"

static void show_progress(void *data, uint64_t written, uint64_t total) {
  uint64_t *shown = data, percent = 100 * written / total;
  if (percent != *shown)
    fprintf(stderr, written < total ? "\r%" PRIu64 " of %" PRIu64 " tests" : "\r\033[K", written, total);
  *shown = percent;
}

static json_t *summary_json(const char *folder, const gs_batch_summary *summary) {
  json_t *strategies = json_object();
  for (gs_strategy strategy = GS_REUSE; strategy <= GS_BRANCH; strategy++)
    json_object_set_new(strategies, gs_strategy_name(strategy),
                        json_integer((json_int_t)summary->strategies[strategy]));
  const gs_solver_counts *questions = &summary->questions;
  return json_pack("{so sI sI so sI sI s{sI sI sI sI sI}}", "folder", gs_json_string(folder), "tests",
                   (json_int_t)summary->tests, "grafts", (json_int_t)summary->grafts, "strategies", strategies,
                   "adapters", (json_int_t)summary->adapters, "near_misses", (json_int_t)summary->near_misses, "solver",
                   "folded", (json_int_t)questions->folded, "searched", (json_int_t)questions->searched, "z3",
                   (json_int_t)questions->z3, "z3_calls", (json_int_t)questions->z3_calls, "cache_hits",
                   (json_int_t)questions->cache_hits);
}

static void print_summary(const char *folder, const gs_batch_summary *summary) {
  printf("%s: %" PRIu64 " tests with %" PRIu64 " grafts (", folder, summary->tests, summary->grafts);
  for (gs_strategy strategy = GS_REUSE; strategy <= GS_BRANCH; strategy++)
    printf("%s%" PRIu64 " %s", strategy == GS_REUSE ? "" : ", ", summary->strategies[strategy],
           gs_strategy_name(strategy));
  printf("), %" PRIu64 " near misses, %" PRIu64 " adapters\n", summary->near_misses, summary->adapters);
}

// The batch is checked again when it is replaced.
static bool check_folder(cli *command, const char *folder) {
  gs_arena *locked = gs_arena_new(command->arena);
  bool usable = (!gs_is_folder(folder) || gs_lock_folder(locked, folder, &command->diags)) &&
                gs_can_write_batch(command->arena, folder, &command->diags);
  gs_arena_free(locked);
  return usable;
}

static bool check_inputs(cli *command, const cli_generator_flags *flags, const char *folder) {
  gs_strings inputs = cli_generator_inputs(command, flags);
  GS_EACH (input, inputs)
    if (gs_is_within(command->arena, *input, folder))
      return gs_error(&command->diags, gs_file_span(command->arena, *input),
                      "this is an input of the command, so its folder is left alone; choose another with -o");
  return true;
}

static int run(cli *command) {
  uint64_t shown = 0;
  gs_batch batch = {.count = 100, .progress = isatty(STDERR_FILENO) ? show_progress : NULL, .data = &shown};
  cli_options options = {0};
  cli_generator_flags flags;
  gs_strings words = {0};
  CLI_OPTIONS(command, &options, {"-n", CLI_COUNT, &batch.count, "N", "how many tests (default 100)"},
              {"-o", CLI_TEXT, &batch.folder, "DIR", "a new or empty folder, or a batch to replace"},
              {"--inputs-only", CLI_FLAG, &batch.inputs_only, NULL,
               "write one set of inputs and no expected outputs, which is faster"});
  cli_generator_options(command, &options, 0, &flags);
  if (!cli_parse(command, &options, 0, 0, &words))
    return command->status;
  if (!batch.folder || !*batch.folder)
    return cli_usage_error(command, "-o DIR is needed");
  if (!batch.count)
    return cli_usage_error(command, "-n must be at least 1");
  batch.shards = flags.shard.count ? flags.shard.count : 1;
  batch.shard = flags.shard.count ? flags.shard.index - 1 : 0;
  batch.threads = flags.threads;

  const gs_target *target;
  gs_generator_options settings;
  if (!check_inputs(command, &flags, batch.folder) || !check_folder(command, batch.folder) ||
      !cli_load_generator_options(command, &flags, batch.folder, &target, &settings))
    return CLI_BAD_INPUT;
  const gs_generator *generator = gs_generator_new(command->arena, &settings, &command->diags);
  cli_flush(command);
  gs_batch_summary summary;
  if (!generator || !gs_write_batch(command->arena, generator, &batch, &summary, &command->diags))
    return CLI_BAD_INPUT;
  if (command->json)
    cli_print_json(summary_json(batch.folder, &summary));
  else
    print_summary(batch.folder, &summary);
  return CLI_OK;
}

const cli_command cli_cmd_gen = {"gen", "-n N -o DIR [options]", "Write a batch of proved tests.", run};
