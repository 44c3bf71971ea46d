// graftsmith report: what a campaign has found so far.
#include "cli/campaign_report.h"

static int run(cli *cli) {
  cli_options options = {0};
  cli_report_flags flags;
  const char *write_known = NULL;
  gs_strings words;
  cli_report_options(cli, &options, &flags);
  CLI_OPTIONS(cli, &options,
              {"--write-known", CLI_TEXT, &write_known, "FILE", "add the findings to FILE, for --known"});
  if (!cli_parse(cli, &options, 1, 1, &words))
    return cli->status;
  gs_summary summary;
  if (!cli_prepare_report(cli, &flags, (gs_strings){&write_known, 1}) ||
      !cli_summarise(cli, words.items[0], &flags, &summary))
    return CLI_BAD_INPUT;
  if (write_known && !gs_write_known(cli->arena, write_known, &summary, &cli->diags))
    return CLI_BAD_INPUT;
  if (!cli_report(cli, &summary, &flags, NULL))
    return CLI_BAD_INPUT;
  return flags.known && gs_new_findings(&summary) ? CLI_FAILED : CLI_OK;
}

const cli_command cli_cmd_report = {"report", "DIR [options]",
                                    "Summarise a campaign, and write DIR/report.html and DIR/junit.xml.", run};
