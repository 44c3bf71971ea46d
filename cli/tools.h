// The options of the tools that watch a compiler: sanitizers and coverage. Call these after cli_worker_options.
#pragma once

#include "cli/cli.h"
#include "worker/worker.h"

// --sanitizer, --sanitizer-path, --sanitizer-option
void cli_sanitizer_options(cli *cli, cli_options *options, gs_worker_options *flags);
// --cover, --lcov, --coverage-every
void cli_coverage_options(cli *cli, cli_options *options, gs_worker_options *flags);
// Checks what was given to both, and turns coverage on if one of its options was. False after a diagnostic.
bool cli_settle_tools(cli *cli, gs_worker_options *flags);
// Says so now if the sanitizer has nothing to check, rather than when a long campaign ends.
bool cli_warn_if_unchecked(cli *cli, const gs_worker_options *flags);
