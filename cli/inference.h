// What `infer` and `check` both say of a graph.
#pragma once

#include "cli/cli.h"
#include "verify/verify.h"

// Sets "verdict", "requires" and "example".
void cli_add_inference(cli *cli, json_t *object, const gs_inference *inference);
// [{"severity": "error", "file": "a.gs", "line": 3, "column": 7, "message": "..."}]
json_t *cli_diags_json(const gs_diags *diags);
// A line for each requirement.
void cli_print_requirements(cli *cli, const gs_inference *inference, const char *indent);
// Prints the line, with `?` for each control character that a name in it may hold.
void cli_print_line(cli *cli, const char *format, ...) GS_PRINTF(2, 3);
