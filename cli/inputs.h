// The files that a command reads, which none of its outputs may replace.
#pragma once

#include "cli/setup.h"

// Every file of the patterns, the corpus and the rules, and the worker's own.
gs_strings cli_generator_inputs(cli *cli, const cli_generator_flags *flags);
