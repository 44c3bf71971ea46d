// graftsmith merge: the shards of a campaign as one.
#include "cli/campaign_report.h"
#include "jobs/campaign/campaign.h"

static int run(cli *cli) {
  cli_options options = {0};
  cli_report_flags flags;
  const char *folder = NULL;
  gs_strings sources;
  CLI_OPTIONS(cli, &options, {"-o", CLI_TEXT, &folder, "DIR", "the merged campaign; one that exists is added to"});
  cli_report_options(cli, &options, &flags);
  if (!cli_parse(cli, &options, 1, SIZE_MAX, &sources))
    return cli->status;
  if (!folder)
    return cli_usage_error(cli, "-o is required");
  gs_summary summary;
  if (!cli_prepare_report(cli, &flags, (gs_strings){0}) ||
      !gs_merge_campaigns(cli->arena, &sources, folder, &cli->diags) || !cli_summarise(cli, folder, &flags, &summary) ||
      !cli_report(cli, &summary, &flags, NULL))
    return CLI_BAD_INPUT;
  return flags.known && gs_new_findings(&summary) ? CLI_FAILED : CLI_OK;
}

const cli_command cli_cmd_merge = {"merge", "SHARD_DIR... -o DIR [options]",
                                   "Merge the shards of a campaign into one. Safe to repeat.", run};
