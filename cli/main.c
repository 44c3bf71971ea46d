// Picks the command, runs it, and prints what it left in its diagnostics.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/version.h"
#include "cli/cli.h"

#define COMMAND(name) extern const cli_command cli_cmd_##name;
#include "commands.h"
#undef COMMAND

static const cli_command *const commands[] = {
#define COMMAND(name) &cli_cmd_##name,
#include "commands.h"
#undef COMMAND
    NULL};

static _Noreturn void out_of_memory(void *data) {
  (void)data;
  fputs("graftsmith: error: out of memory\n", stderr);
  _exit(CLI_BAD_INPUT);
}

static void *allocate_json(size_t size) {
  void *memory = malloc(size);
  if (!memory)
    out_of_memory(NULL);
  return memory;
}

static void print_commands(FILE *stream, const char *prefix) {
  fputs("usage: graftsmith COMMAND [options]\n\nProves that operator patterns fit seed graphs, and tests "
        "deep-learning compilers with the result.\n\n",
        stream);
  for (const cli_command *const *command = commands; *command; command++)
    if (gs_starts_with((*command)->name, prefix))
      fprintf(stream, "  %-12s %s\n", (*command)->name, (*command)->summary);
  fputs("\n`graftsmith COMMAND --help` lists a command's options.\n"
        "Exit status: 0 all is well, 1 refuted or a finding, 2 bad usage or input, 3 undecided.\n",
        stream);
}

static bool asks_for_help(const char *word) {
  return gs_same(word, "--help") || gs_same(word, "-h") || gs_same(word, "help");
}

// A command's name is one word or two.
static int dispatch(cli *cli, int argc, char **argv) {
  const char *group = gs_format(cli->arena, "%s ", argv[1]);
  const char *both = argc > 2 ? gs_format(cli->arena, "%s%s", group, argv[2]) : argv[1];
  bool is_group = false;
  gs_strings names = {0};
  for (const cli_command *const *command = commands; *command; command++) {
    int words = gs_same((*command)->name, argv[1]) ? 1 : gs_same((*command)->name, both) ? 2 : 0;
    if (words) {
      cli->command = *command;
      cli->argc = argc - 1 - words;
      cli->argv = argv + 1 + words;
      return (*command)->run(cli);
    }
    is_group |= gs_starts_with((*command)->name, group);
    GS_PUSH(cli->arena, &names, (*command)->name);
  }
  if (is_group && (argc == 2 || asks_for_help(argv[2]))) {
    print_commands(argc == 2 ? stderr : stdout, group);
    return argc == 2 ? CLI_BAD_INPUT : CLI_OK;
  }
  const char *word = is_group ? both : argv[1], *closest = gs_closest(word, &names);
  gs_error(&cli->diags, GS_NOWHERE, "unknown command '%s'; %s", word,
           closest ? gs_format(cli->arena, "did you mean '%s'?", closest) : "see `graftsmith --help`");
  return CLI_BAD_INPUT;
}

int main(int argc, char **argv) {
  if (argc > 2 && asks_for_help(argv[1])) { // `help gen` is `gen --help`.
    memmove(argv + 1, argv + 2, (size_t)(argc - 2) * sizeof *argv);
    argv[argc - 1] = "--help";
  }
  if (argc < 2 || asks_for_help(argv[1])) {
    print_commands(argc < 2 ? stderr : stdout, "");
    return argc < 2 ? CLI_BAD_INPUT : CLI_OK;
  }
  if (gs_same(argv[1], "--version")) {
    puts("graftsmith " GS_VERSION);
    return CLI_OK;
  }
  json_set_alloc_funcs(allocate_json, free);
  gs_arena *arena = gs_arena_root(out_of_memory, NULL);
  cli cli = {.arena = arena, .diags = {.arena = arena}};
  int status = dispatch(&cli, argc, argv);
  if (fflush(stdout) != 0 || ferror(stdout)) {
    gs_error(&cli.diags, GS_NOWHERE, "cannot write to standard output: %s", strerror(errno));
    status = CLI_BAD_INPUT;
  }
  cli_flush(&cli);
  gs_arena_free(arena);
  return status;
}
