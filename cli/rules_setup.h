// What `rules check` and `rules test` share: which rules they work on.
#pragma once

#include "cli/cli.h"
#include "verify/rule/scan.h"

typedef struct cli_rule_flags {
  gs_strings paths, ops;
  uint64_t max_rank, opset, threads;
  const char *solver;
} cli_rule_flags;

// --rules, --op, --opset, --max-rank, --threads, --solver. The caller sets the default of `max_rank`.
void cli_rule_options(cli *cli, cli_options *options, cli_rule_flags *flags);
// The rules that the files of `words` and --rules add or change; without any files, the built-in ones.
bool cli_load_subjects(cli *cli, const cli_rule_flags *flags, const gs_strings *words, const gs_rulebook **builtin,
                       gs_subjects *subjects);
// "FILE:LINE:COLUMN"
const char *cli_place(cli *cli, gs_span span);
// Prints each line of the text after `margin` spaces.
void cli_print_indented(const char *text, int margin);
