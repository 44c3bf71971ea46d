// How `run`, `merge` and `report` end: with the same summary and the same files.
#pragma once

#include "cli/cli.h"
#include "jobs/campaign/report/summary.h"

typedef struct cli_report_flags {
  const char *known, *junit;
  gs_strings known_buckets; // what cli_prepare_report read
} cli_report_flags;

// --known, --junit
void cli_report_options(cli *cli, cli_options *options, cli_report_flags *flags);
// Reads the known findings, and refuses a --junit that would replace them, one of the other `inputs` or a store.
bool cli_prepare_report(cli *cli, cli_report_flags *flags, gs_strings inputs);
bool cli_summarise(cli *cli, const char *folder, const cli_report_flags *flags, gs_summary *summary);
// Prints the summary, with the members of `extra` (may be NULL; released) if as JSON. Writes report.html and the JUnit
// file; false if it cannot.
bool cli_report(cli *cli, const gs_summary *summary, const cli_report_flags *flags, json_t *extra);
