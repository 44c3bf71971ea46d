// What `replay` and `reduce` share: their options, a worker, and the search for a model's failure.
#pragma once

#include "cli/setup.h"
#include "triage/triage.h"

typedef struct cli_bench_flags {
  cli_proof_flags proof;
  gs_worker_options worker;
  gs_strings disabled, config;
  uint64_t draws;
} cli_bench_flags;

// --disable, --config, --draws, and the groups for proofs and workers
void cli_bench_options(cli *cli, cli_options *options, cli_bench_flags *flags);
bool cli_open_bench(cli *cli, cli_bench_flags *flags, gs_bench *bench);
// Sets the entries of --config.
void cli_apply_config(gs_arena *arena, const cli_bench_flags *flags, gs_test *test);
// Tries the model on its stored inputs, or on drawn ones until it fails. `finding` gets the first failure that repeats,
// with its blame; else the first run that was valid; else the first. False after a diagnostic.
bool cli_find_failure(cli *cli, const cli_bench_flags *flags, const gs_bench *bench, const char *path,
                      gs_finding *finding);
// False, after a diagnostic, when the worker broke, so that no verdict can be trusted.
bool cli_worker_held(cli *cli, const gs_bench *bench);
bool cli_is_failure(const gs_finding *finding);
// The verdict, the blame and the detail.
void cli_print_finding(cli *cli, const gs_target *target, const gs_finding *finding);
