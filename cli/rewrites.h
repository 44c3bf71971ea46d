// Shows what `check` found out about the values of rewrites: as JSON, and as models.
#pragma once

#include "base/output.h"
#include "cli/cli.h"
#include "verify/verify.h"

// Adds `types`, `values`, `counterexample`, `guards` and the like to a pattern's entry.
void cli_add_rewrite(cli *cli, json_t *entry, const gs_pattern_proof *proof);
// Writes each counterexample, and `examples` more instances of each rewrite, as a folder with two models.
bool cli_write_rewrites(cli *cli, const gs_file_set *set, const gs_verifier *verifier, const gs_patterns *patterns,
                        const gs_pattern_proof *proofs, size_t examples);
