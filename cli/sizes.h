// --dim NAME=SIZE
#pragma once

#include "cli/cli.h"
#include "verify/verify.h"

// False after a usage error, such as a name that no input of the model has.
bool cli_read_sizes(cli *cli, const gs_strings *texts, const gs_model *model, gs_sizes *sizes);
