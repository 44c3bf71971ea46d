// What the commands share. A command is one file, cli/cmd_NAME.c, that defines `const cli_command cli_cmd_NAME`;
// the build lists them.
#pragma once

#include <jansson.h>

#include "ir/unit.h"

enum { CLI_OK = 0, CLI_FAILED = 1, CLI_BAD_INPUT = 2, CLI_UNDECIDED = 3 };

typedef struct cli {
  gs_arena *arena; // lives as long as the command
  gs_diags diags;  // printed to standard error by cli_flush, and when the command returns
  const struct cli_command *command;
  int argc; // the words after the command's name
  char **argv;
  bool json;  // --json, which every command takes
  int status; // what to return when cli_parse fails
} cli;

typedef struct cli_command {
  const char *name;    // "infer", or "rules check"
  const char *usage;   // "MODEL [options]"
  const char *summary; // one line
  int (*run)(cli *cli);
} cli_command;

typedef enum cli_option_kind {
  CLI_FLAG,     // bool
  CLI_TEXT,     // const char *
  CLI_TEXTS,    // gs_strings; may be repeated
  CLI_COUNT,    // uint64_t
  CLI_SHARE,    // double, 0 to 1
  CLI_DURATION, // double, in seconds: 90, 30s, 10m, 12h, 7d
  CLI_SIZE,     // uint64_t, in bytes: 512M, 128G
  CLI_SHARD,    // cli_shard: I/N
} cli_option_kind;

typedef struct cli_shard {
  uint64_t index, count; // index counts from 1
} cli_shard;

typedef struct cli_option {
  const char *name; // "-n", "--seed"
  cli_option_kind kind;
  void *value;          // left alone unless the option is given
  const char *argument; // "N"; NULL for a flag
  const char *help;
} cli_option;

typedef GS_VEC(cli_option) cli_options;

void cli_add_options(cli *cli, cli_options *options, const cli_option *list, size_t count);
#define CLI_OPTIONS(cli, options, ...) \
  cli_add_options(cli, options, (const cli_option[]){__VA_ARGS__}, GS_COUNT(((const cli_option[]){__VA_ARGS__})))
// Reads the options, and between `least` and `most` other words. False after --help or a mistake: return cli->status.
bool cli_parse(cli *cli, const cli_options *options, size_t least, size_t most, gs_strings *words);
// Reports a mistake in the command line, and returns CLI_BAD_INPUT.
int cli_usage_error(cli *cli, const char *format, ...) GS_PRINTF(2, 3);

// Prints the diagnostics gathered so far, and forgets them.
void cli_flush(cli *cli);
// Prints the value on one line of standard output, and releases it.
void cli_print_json(json_t *value);
