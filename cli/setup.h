// Groups of options that several commands take, and what they load. Each `cli_*_options` sets the defaults and adds
// the options; each loader returns NULL or false after adding a diagnostic.
#pragma once

#include "cli/cli.h"
#include "synth/generator.h"
#include "verify/verify.h"
#include "worker/worker.h"

// --rules, --max-rank, --zero-dims, --opset, --solver
typedef struct cli_proof_flags {
  gs_strings rules;
  uint64_t max_rank, opset;
  bool zero_dims;
  const char *solver;
} cli_proof_flags;

// --solver alone. `name` is NULL until the option is given.
void cli_solver_option(cli *cli, cli_options *options, const char **name);
gs_solver *cli_load_solver(cli *cli, const char *name);

void cli_proof_options(cli *cli, cli_options *options, cli_proof_flags *flags);
// The built-in rules with the user's on top, a new solver, and no target. The rules and definitions of `beside` (may be
// NULL), which are those in the files that the command works on, go on top too.
bool cli_load_verifier(cli *cli, const cli_proof_flags *flags, const gs_unit *beside, gs_verifier *verifier);

// --target, --python, --memory, --test-timeout. The default target is `target`, which may be NULL.
void cli_worker_options(cli *cli, cli_options *options, const char *target, gs_worker_options *flags);

// --seed, --patterns, --corpus, --near-misses, --exports, --threads, --shard, --debug, and both groups above
typedef struct cli_generator_flags {
  cli_proof_flags proof;
  gs_worker_options worker;
  gs_strings patterns, corpus;
  uint64_t seed, threads;
  double near_misses, exports; // `exports` is negative until it is given
  cli_shard shard;
  bool debug;
} cli_generator_flags;

void cli_generator_options(cli *cli, cli_options *options, double near_misses, cli_generator_flags *flags);
// Loads the rules, the patterns and the corpus, and describes the target. Debug files go below `folder`.
bool cli_load_generator_options(cli *cli, const cli_generator_flags *flags, const char *folder,
                                const gs_target **target, gs_generator_options *options);
