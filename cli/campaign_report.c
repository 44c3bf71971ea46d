// Prints a campaign's summary and writes its reports.
#include "cli/campaign_report.h"

#include <stdio.h>

#include "base/output.h"

void cli_report_options(cli *cli, cli_options *options, cli_report_flags *flags) {
  *flags = (cli_report_flags){0};
  CLI_OPTIONS(cli, options, {"--known", CLI_TEXT, &flags->known, "FILE", "exit 1 only for findings that FILE lacks"},
              {"--junit", CLI_TEXT, &flags->junit, "FILE", "write the JUnit XML here (default DIR/junit.xml)"});
}

bool cli_prepare_report(cli *cli, cli_report_flags *flags, gs_strings inputs) {
  GS_UNSHARE(cli->arena, &inputs);
  GS_PUSH(cli->arena, &inputs, flags->known);
  if (flags->junit && !gs_check_output(cli->arena, flags->junit, &inputs, &cli->diags))
    return false;
  return !flags->known || gs_read_known(cli->arena, flags->known, &flags->known_buckets, &cli->diags);
}

bool cli_summarise(cli *cli, const char *folder, const cli_report_flags *flags, gs_summary *summary) {
  gs_store *store = gs_store_read(cli->arena, folder, &cli->diags);
  if (!store || !gs_summarise(cli->arena, store, summary))
    return false;
  summary->known = flags->known_buckets;
  return true;
}

bool cli_report(cli *cli, const gs_summary *summary, const cli_report_flags *flags, json_t *extra) {
  bool written = gs_write_reports(cli->arena, summary, flags->junit, &cli->diags);
  if (cli->json) {
    json_t *result = gs_summary_json(cli->arena, summary);
    json_object_update(result, extra);
    cli_print_json(result);
  } else {
    gs_text text = {.arena = cli->arena};
    gs_print_summary(&text, summary);
    if (written)
      gs_putf(&text, "\nReport: %s/report.html\n", summary->folder);
    fputs(text.data, stdout);
  }
  json_decref(extra);
  return written;
}
