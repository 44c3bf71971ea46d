// graftsmith replay: models, or the findings of a campaign, through the oracle.
#include <stdio.h>

#include "cli/bench.h"
#include "cli/tools.h"
#include "jobs/campaign/loop/replay.h"

// The oracle's own run lists only the passes that are cheap to detect.
static gs_strings passes_that_fire(cli *cli, const gs_bench *bench, const gs_finding *finding) {
  gs_result result = finding->trial.result;
  if (result == GS_INVALID || result == GS_CRASH || result == GS_HANG || finding->trial.defect)
    return finding->trial.optimised.passes;
  gs_job job = {.test = &finding->test,
                .mode = GS_OPTIMISED,
                .disabled = bench->disabled,
                .every_pass = true,
                .compile_only = true};
  gs_outcome outcome = gs_worker_run(cli->arena, bench->worker, &job);
  return outcome.status < GS_CRASHED ? outcome.passes : finding->trial.optimised.passes;
}

static int exit_status(const gs_trial *trial) {
  if (trial->unchecked || (trial->result == GS_INVALID && trial->plain.status == GS_UNSUPPORTED))
    return CLI_UNDECIDED;
  return trial->result == GS_OK ? CLI_OK : CLI_FAILED;
}

static int replay_model(cli *cli, const cli_bench_flags *flags, const gs_bench *bench, const char *path) {
  gs_finding finding;
  if (!cli_find_failure(cli, flags, bench, path, &finding))
    return CLI_BAD_INPUT;
  gs_ask_third_opinion(cli->arena, bench, &finding);
  gs_strings fired = passes_that_fire(cli, bench, &finding);
  finding.trial.optimised.passes = fired;
  if (cli->json) {
    cli_print_json(gs_finding_json(cli->arena, bench->target, &finding));
  } else {
    cli_print_finding(cli, bench->target, &finding);
    if (fired.count)
      printf("  passes that fired: %s\n", gs_join(cli->arena, &fired, ", "));
  }
  return exit_status(&finding.trial);
}

static int replay_campaign(cli *cli, const gs_bench *bench, const char *folder) {
  gs_replays replays = {0};
  if (!gs_replay_campaign(cli->arena, bench, folder, &replays, &cli->diags))
    return CLI_BAD_INPUT;
  if (cli->json) {
    cli_print_json(gs_replays_json(&replays));
  } else {
    gs_text text = {.arena = cli->arena};
    gs_print_replays(&text, &replays);
    fputs(gs_text_string(&text), stdout);
  }
  if (gs_replays_failing(&replays))
    return CLI_FAILED;
  return gs_replays_undecided(&replays) ? CLI_UNDECIDED : CLI_OK;
}

static int run(cli *cli) {
  cli_options options = {0};
  cli_bench_flags flags;
  cli_bench_options(cli, &options, &flags);
  cli_sanitizer_options(cli, &options, &flags.worker);
  gs_strings words = {0};
  if (!cli_parse(cli, &options, 1, SIZE_MAX, &words))
    return cli->status;
  gs_bench bench;
  if (!cli_open_bench(cli, &flags, &bench))
    return CLI_BAD_INPUT;
  int worst = CLI_OK;
  GS_EACH (path, words) {
    if (words.count > 1 && !cli->json)
      printf("%s: ", *path);
    int status = gs_is_campaign(cli->arena, *path) ? replay_campaign(cli, &bench, *path)
                                                   : replay_model(cli, &flags, &bench, *path);
    if (status == CLI_BAD_INPUT)
      return status;
    worst = worst == CLI_FAILED || status == CLI_OK ? worst : status;
  }
  return worst;
}

const cli_command cli_cmd_replay = {
    "replay", "MODEL|DIR... [options]",
    "Run models, or a campaign's findings, with optimisation off and on, and blame passes.", run};
