// Prints a campaign's summary and writes its reports.
#include "cli/campaign_report.h"

#include <stdio.h>

#include "base/file.h"

void cli_report_options(cli *cli, cli_options *options, cli_report_flags *flags) {
  *flags = (cli_report_flags){0};
  CLI_OPTIONS(cli, options, {"--known", CLI_TEXT, &flags->known, "FILE", "exit 1 only for findings that FILE lacks"},
              {"--junit", CLI_TEXT, &flags->junit, "FILE", "write the JUnit XML here (default DIR/junit.xml)"});
}

bool cli_load_known(cli *cli, cli_report_flags *flags) {
  return !flags->known || gs_read_known(cli->arena, flags->known, &flags->known_buckets, &cli->diags);
}

bool cli_summarise(cli *cli, const char *folder, const cli_report_flags *flags, gs_summary *summary) {
  gs_store *store = gs_store_read(cli->arena, folder, &cli->diags);
  if (!store || !gs_summarise(cli->arena, store, summary))
    return false;
  summary->known = flags->known_buckets;
  return true;
}

static bool write_report(cli *cli, const char *path, void (*print)(gs_text *, const gs_summary *),
                         const gs_summary *summary) {
  gs_text text = {.arena = cli->arena};
  print(&text, summary);
  return gs_replace_file(cli->arena, path, text.data, text.size, &cli->diags);
}

bool cli_report(cli *cli, const gs_summary *summary, const cli_report_flags *flags, json_t *extra) {
  const char *page = gs_format(cli->arena, "%s/report.html", summary->folder);
  const char *junit = flags->junit ? flags->junit : gs_format(cli->arena, "%s/junit.xml", summary->folder);
  bool page_written = write_report(cli, page, gs_print_page, summary);
  bool junit_written = write_report(cli, junit, gs_print_junit, summary);
  if (cli->json) {
    json_t *result = gs_summary_json(cli->arena, summary);
    json_object_update(result, extra);
    cli_print_json(result);
  } else {
    gs_text text = {.arena = cli->arena};
    gs_print_summary(&text, summary);
    if (page_written)
      gs_putf(&text, "\nReport: %s\n", page);
    fputs(text.data, stdout);
  }
  json_decref(extra);
  return page_written && junit_written;
}
