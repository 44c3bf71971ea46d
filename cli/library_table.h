// The part of `check` that runs patterns on a target.
#pragma once

#include "cli/cli.h"
#include "jobs/library/library.h"

// Prints the table, or adds it to `result` under --json, and returns the exit status of this part alone. `proofs` has
// an entry for each pattern. With 0 `instances` or `threads`, it takes the default.
int cli_check_on_target(cli *cli, const gs_verifier *verifier, const gs_worker_options *worker,
                        const gs_patterns *patterns, const gs_pattern_proof *proofs, uint64_t instances,
                        uint64_t threads, json_t *result);
