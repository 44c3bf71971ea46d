// graftsmith run: a campaign, with its progress line, its signals and its exit status.
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/output.h"
#include "cli/campaign_report.h"
#include "cli/inputs.h"
#include "cli/search_flags.h"
#include "cli/setup.h"
#include "cli/tools.h"
#include "jobs/campaign/campaign.h"
#include "jobs/campaign/loop/replay.h"
#include "jobs/cluster/cluster.h"
#include "worker/target/patterns.h"

enum { LOG_SECONDS = 10, LONGEST_LOG_SECONDS = 600, SIGNAL_STATUS = 128 };
static const double NEAR_MISS_SHARE = 0.7;

static const struct {
  const char *name;
  double seconds;
} PROFILES[] = {{"precommit", 45 * 60}, {"nightly", 12 * 3600}, {"release", 7 * 24 * 3600}};

typedef struct run_flags {
  cli_generator_flags generator;
  cli_report_flags report;
  cli_search_flags search;
  const char *folder, *profile;
  uint64_t tests;
  double seconds;
  gs_strings disabled, replay_first, operators;
  gs_cluster cluster;
  const char *cluster_task;
} run_flags;

// Signals and progress

static volatile sig_atomic_t stop_signal;

static void ask_to_stop(int number) { stop_signal = number; }

// A second signal ends the program at once, which is safe too.
static void catch_signals(void) {
  struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART | SA_RESETHAND};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
}

typedef struct progress_line {
  bool terminal, on_cluster;
  double next_line; // in a log, lines get rarer as the run gets longer
  gs_progress latest;
} progress_line;

static void print_progress(const progress_line *display, const char *ending) {
  const gs_progress *progress = &display->latest;
  uint64_t seconds = (uint64_t)progress->seconds;
  fprintf(stderr, "%s%" PRIu64 ":%02" PRIu64 ":%02" PRIu64 "  tests %" PRIu64, display->terminal ? "\r\033[K" : "",
          seconds / 3600, seconds / 60 % 60, seconds % 60, progress->done);
  if (progress->planned != UINT64_MAX)
    fprintf(stderr, " of %" PRIu64, progress->planned);
  if (display->on_cluster)
    fprintf(stderr, " on %" PRIu64 " threads", progress->threads);
  fprintf(stderr, " (%.0f a second)  passes %" PRIu64 "  findings %" PRIu64 "%s",
          (double)(progress->done - progress->resumed_at) / progress->seconds, progress->passes, progress->findings,
          ending);
}

static void print_cpu(const gs_progress *progress) {
  static const char *const names[GS_ACTIVITIES] = {"new tests", "proofs", "blame", "reduction", "guards"};
  fputs("CPU seconds:", stderr);
  for (size_t i = 0; i < GS_ACTIVITIES; i++)
    fprintf(stderr, " %s %.1f%s", names[i], progress->cpu[i], i + 1 < GS_ACTIVITIES ? "," : "\n");
}

static bool watch(void *data, const gs_progress *progress) {
  progress_line *display = data;
  display->latest = *progress;
  if (progress->seconds <= 0) {
    if (progress->resumed_at)
      fprintf(stderr, "resuming after %" PRIu64 " tests\n", progress->resumed_at);
  } else if (display->terminal) {
    print_progress(display, "");
  } else if (progress->seconds >= display->next_line && progress->done < progress->planned) {
    print_progress(display, "\n");
    double pause = LOG_SECONDS + progress->seconds / LOG_SECONDS;
    display->next_line = progress->seconds + (pause < LONGEST_LOG_SECONDS ? pause : LONGEST_LOG_SECONDS);
  }
  return !stop_signal;
}

// Options

static bool apply_profile(cli *cli, run_flags *flags) {
  for (size_t i = 0; i < GS_COUNT(PROFILES); i++)
    if (gs_same(PROFILES[i].name, flags->profile)) {
      flags->seconds = flags->seconds > 0 ? flags->seconds : PROFILES[i].seconds;
      return true;
    }
  return !cli_usage_error(cli, "--profile needs precommit, nightly or release, not '%s'", flags->profile);
}

static bool parse(cli *cli, run_flags *flags) {
  cli_options options = {0};
  *flags = (run_flags){.folder = "graftsmith-campaign", .tests = UINT64_MAX};
  CLI_OPTIONS(
      cli, &options,
      {"-o", CLI_TEXT, &flags->folder, "DIR",
       "the campaign's folder (default graftsmith-campaign); one that exists is resumed"},
      {"-n", CLI_COUNT, &flags->tests, "N", "stop when the campaign has N tests, over all its runs and shards"},
      {"--timeout", CLI_DURATION, &flags->seconds, "TIME", "stop this run after 90s, 10m, 12h..."},
      {"--profile", CLI_TEXT, &flags->profile, "NAME",
       "precommit (45m), nightly (12h) or release (7d); replays DIR's findings first"},
      {"--replay-first", CLI_TEXTS, &flags->replay_first, "DIR", "first replay another campaign's findings"},
      {"--disable", CLI_TEXTS, &flags->disabled, "PASS", "keep a pass switched off; may be repeated"},
      {"--operator", CLI_TEXTS, &flags->operators, "NAME", "test it alone, at the edges of its rule; may be repeated"},
      {"--coverage", CLI_FLAG, &flags->generator.worker.coverage.on, NULL, "measure the branches that tests take"},
      {"--scheduler", CLI_TEXT, &flags->cluster.scheduler, "ADDRESS", "run the tests on this Dask cluster"},
      {"--dask-python", CLI_TEXT, &flags->cluster.python, "PATH", "the interpreter that has the cluster's Dask"},
      {"--cluster-task", CLI_TEXT, &flags->cluster_task, "DIR", "what --scheduler starts on the cluster"});
  cli_search_options(cli, &options, &flags->search);
  cli_report_options(cli, &options, &flags->report);
  cli_generator_options(cli, &options, NEAR_MISS_SHARE, &flags->generator);
  cli_sanitizer_options(cli, &options, &flags->generator.worker);
  cli_coverage_options(cli, &options, &flags->generator.worker);
  if (!cli_parse(cli, &options, 0, 0, NULL))
    return false;
  for (int i = 0; i < cli->argc; i++)
    GS_PUSH(cli->arena, &flags->cluster.arguments, cli->argv[i]);
  return !flags->profile || apply_profile(cli, flags);
}

// A compiler may accept a misspelt name in silence.
static bool check_disabled(cli *cli, const gs_target *target, const gs_strings *disabled) {
  GS_EACH (pass, *disabled) {
    if (gs_contains(&target->passes, *pass) || gs_contains(&target->pass_groups, *pass))
      continue;
    const char *closest = gs_closest(*pass, &target->passes);
    return gs_error(&cli->diags, GS_NOWHERE, "%s %s has no pass '%s'%s", target->name, target->version, *pass,
                    closest ? gs_format(cli->arena, "; did you mean '%s'?", closest) : "");
  }
  return true;
}

static bool check_outputs(cli *cli, run_flags *flags) {
  gs_strings inputs = cli_generator_inputs(cli, &flags->generator);
  GS_PUSH(cli->arena, &inputs, flags->search.cost_model);
  const char *debug = gs_format(cli->arena, "%s/debug", flags->folder), *saved = flags->search.save_cost_model;
  if (flags->generator.debug && gs_file_exists(debug) && !gs_is_campaign(cli->arena, flags->folder))
    return gs_error(&cli->diags, gs_file_span(cli->arena, debug), "--debug would write here; choose another folder");
  if (!cli_prepare_report(cli, &flags->report, inputs))
    return false;
  inputs.count--; // The cost model has a message of its own.
  GS_PUSH(cli->arena, &inputs, flags->report.known);
  return !saved || gs_is_folder(saved) || gs_check_output(cli->arena, saved, &inputs, &cli->diags);
}

static bool prepare(cli *cli, run_flags *flags, gs_campaign *campaign) {
  gs_generator_options *options = GS_NEW(cli->arena, gs_generator_options);
  *campaign = (gs_campaign){
      .generator_options = options,
      .worker = &flags->generator.worker,
      .disabled = flags->disabled,
      .rule_files = flags->generator.proof.rules,
      .shard = flags->generator.shard.index,
      .shards = flags->generator.shard.count,
      .tests = flags->tests,
      .seconds = flags->seconds,
      .threads = flags->generator.threads,
  };
  if (!cli_settle_tools(cli, &flags->generator.worker) ||
      !cli_load_generator_options(cli, &flags->generator, flags->folder, &campaign->target, options) ||
      !check_disabled(cli, campaign->target, &flags->disabled) || !cli_warn_if_unchecked(cli, campaign->worker))
    return false;
  if (flags->operators.count) {
    options->patterns.count = options->corpus.count = 0;
    campaign->boundaries = gs_boundaries_new(cli->arena, options, &flags->operators, &cli->diags);
  } else {
    if (!flags->generator.patterns.count && !gs_same(flags->search.search, gs_search_name(GS_SEARCH_RANDOM)))
      options->borrowed = gs_patterns_to_borrow(cli->arena, campaign->worker, options->rules, &options->patterns);
    campaign->generator = gs_generator_new(cli->arena, options, &cli->diags);
  }
  return (campaign->generator || campaign->boundaries) && cli_apply_search(cli, &flags->search, campaign);
}

// The run

static bool replay_stored(cli *cli, const run_flags *flags, const gs_campaign *campaign, gs_store *store,
                          gs_replays *replays) {
  gs_strings folders = flags->replay_first;
  if (flags->profile)
    GS_PUSH(cli->arena, &folders, flags->folder);
  cli_flush(cli);
  bool replayed = gs_replay_before_run(cli->arena, campaign, store, &folders, replays, &cli->diags);
  if (replayed && replays->count && !cli->json) {
    gs_text text = {.arena = cli->arena};
    gs_print_replays(&text, replays);
    puts(text.data);
    fflush(stdout);
  }
  return replayed;
}

static bool run_campaign(cli *cli, const gs_cluster *cluster, gs_campaign campaign, gs_store *store) {
  progress_line display = {
      .terminal = isatty(STDERR_FILENO), .on_cluster = cluster->scheduler, .next_line = LOG_SECONDS};
  campaign.watch = watch;
  campaign.watch_data = &display;
  cli_flush(cli);
  catch_signals();
  bool sound = cluster->scheduler ? gs_run_on_cluster(cli->arena, &campaign, cluster, store, &cli->diags)
                                  : gs_run_campaign(cli->arena, &campaign, store, &cli->diags);
  if (display.latest.seconds > 0) {
    print_progress(&display, "\n");
    print_cpu(&display.latest);
  }
  if (!sound || stop_signal)
    gs_note(&cli->diags, GS_NOWHERE, "stopped with %" PRIu64 " tests stored; the same command resumes",
            display.latest.done);
  return sound;
}

// A known finding of another campaign is also known by what this Graftsmith calls it.
static void add_known_aliases(gs_arena *arena, gs_summary *summary, const gs_replays *replays) {
  GS_EACH (replay, *replays)
    if (gs_is_known(summary, &replay->finding))
      GS_EACH (alias, replay->finding.aliases)
        GS_PUSH(arena, &summary->known, *alias);
}

static int exit_status(cli *cli, const run_flags *flags, const gs_summary *summary, const gs_replays *replays) {
  if (stop_signal)
    return SIGNAL_STATUS + stop_signal;
  if (gs_new_findings(summary))
    return CLI_FAILED;
  GS_EACH (replay, *replays)
    if (gs_still_fails(replay) && !gs_is_known(summary, &replay->finding))
      return CLI_FAILED;
  if (summary->unchecked.count) {
    gs_warning(&cli->diags, GS_NOWHERE, "the sanitizer did not check every test: %s", summary->unchecked.items[0].name);
    return CLI_UNDECIDED;
  }
  if (summary->valid || !flags->tests)
    return CLI_OK;
  gs_warning(&cli->diags, GS_NOWHERE, "the compiler ran none of the tests, so nothing was checked");
  return CLI_UNDECIDED;
}

static int run(cli *cli) {
  run_flags flags;
  if (!parse(cli, &flags))
    return cli->status;
  signal(SIGXFSZ, SIG_IGN); // a limit on file sizes then shows as a failed write, like a full disk
  gs_campaign campaign;
  gs_settings settings = {0};
  if (flags.cluster_task)
    prctl(PR_SET_PDEATHSIG, SIGKILL); // Dask gives the parcel to another worker.
  if ((!flags.cluster_task && !check_outputs(cli, &flags)) || !prepare(cli, &flags, &campaign) ||
      !gs_campaign_settings(cli->arena, &campaign, &settings, &cli->diags))
    return CLI_BAD_INPUT;
  if (flags.cluster_task)
    return gs_serve_parcels(cli->arena, &campaign, &settings, flags.cluster_task, &cli->diags) ? CLI_OK : CLI_BAD_INPUT;
  gs_store *store = gs_store_write(cli->arena, flags.folder, &settings, &cli->diags);
  gs_replays replays = {0};
  gs_summary summary;
  if (!store || !replay_stored(cli, &flags, &campaign, store, &replays) ||
      !run_campaign(cli, &flags.cluster, campaign, store) || !cli_summarise(cli, flags.folder, &flags.report, &summary))
    return CLI_BAD_INPUT;
  add_known_aliases(cli->arena, &summary, &replays);
  json_t *extra = replays.count ? json_pack("{s:o}", "replayed", gs_replays_json(&replays)) : NULL;
  return cli_report(cli, &summary, &flags.report, extra) ? exit_status(cli, &flags, &summary, &replays) : CLI_BAD_INPUT;
}

const cli_command cli_cmd_run = {"run", "[-o DIR] [-n N] [--timeout TIME] [options]",
                                 "Run a campaign: generate tests, try them on a compiler, and reduce what fails.", run};
