// Options, help and output.
#include "cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void cli_add_options(cli *cli, cli_options *options, const cli_option *list, size_t count) {
  for (size_t i = 0; i < count; i++)
    GS_PUSH(cli->arena, options, list[i]);
}

int cli_usage_error(cli *cli, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  gs_error(&cli->diags, GS_NOWHERE, "%s", gs_vformat(cli->arena, format, arguments));
  va_end(arguments);
  gs_note(&cli->diags, GS_NOWHERE, "usage: graftsmith %s %s (--help says more)", cli->command->name,
          cli->command->usage);
  return cli->status = CLI_BAD_INPUT;
}

static void print_help(cli *cli, const cli_options *options) {
  printf("usage: graftsmith %s %s\n\n%s\n\n", cli->command->name, cli->command->usage, cli->command->summary);
  GS_EACH (option, *options)
    printf("  %-24s %s\n", gs_format(cli->arena, "%s %s", option->name, option->argument ? option->argument : ""),
           option->help);
}

// Reads digits, and moves `*text` past them.
static bool read_count(const char **text, uint64_t *count) {
  if (!isdigit((unsigned char)**text))
    return false;
  char *end;
  errno = 0;
  *count = strtoull(*text, &end, 10);
  *text = end;
  return errno == 0;
}

// A number that is not negative, times the factor of the letter of `units` that follows it, if one does.
static bool read_quantity(const char **text, const char *units, const double *factors, double *quantity) {
  if (!isdigit((unsigned char)**text) && **text != '.')
    return false;
  char *end;
  *quantity = strtod(*text, &end);
  const char *unit = *end && end != *text ? strchr(units, tolower((unsigned char)*end)) : NULL;
  if (unit)
    *quantity *= factors[unit - units];
  *text = end + (unit != NULL);
  return *quantity < 0x1p63;
}

// NULL if the text suits the option, else what it should have been.
static const char *set_option(cli *cli, const cli_option *option, const char *text) {
  double quantity = 0;
  cli_shard *shard = option->value;
  switch (option->kind) {
  case CLI_FLAG:
    return "no value";
  case CLI_TEXT:
    *(const char **)option->value = text;
    return *text ? NULL : "a value";
  case CLI_TEXTS:
    GS_PUSH(cli->arena, (gs_strings *)option->value, text);
    return *text ? NULL : "a value";
  case CLI_COUNT:
    return read_count(&text, option->value) && !*text ? NULL : "a whole number";
  case CLI_SHARE:
    if (!read_quantity(&text, "", &quantity, &quantity) || *text || quantity > 1)
      return "a number from 0 to 1";
    *(double *)option->value = quantity;
    return NULL;
  case CLI_DURATION:
    if (!read_quantity(&text, "smhdw", (const double[]){1, 60, 3600, 86400, 604800}, &quantity) || *text ||
        quantity <= 0)
      return "a duration such as 90s, 10m or 12h";
    *(double *)option->value = quantity;
    return NULL;
  case CLI_SIZE:
    if (!read_quantity(&text, "kmgt", (const double[]){0x1p10, 0x1p20, 0x1p30, 0x1p40}, &quantity) ||
        (*text && !gs_same(text, "B") && !gs_same(text, "iB")) || quantity < 1)
      return "a size such as 512M or 128G";
    *(uint64_t *)option->value = (uint64_t)quantity;
    return NULL;
  case CLI_SHARD:
    if (!read_count(&text, &shard->index) || *text++ != '/' || !read_count(&text, &shard->count) || *text ||
        shard->index < 1 || shard->index > shard->count)
      return "I/N, with I from 1 to N";
    return NULL;
  }
  return NULL;
}

static const cli_option *find_option(cli *cli, const cli_options *options, const char *name) {
  gs_strings names = {0};
  GS_EACH (option, *options) {
    if (gs_same(option->name, name))
      return option;
    GS_PUSH(cli->arena, &names, option->name);
  }
  const char *closest = strlen(name) > 2 ? gs_closest(name, &names) : NULL;
  cli_usage_error(cli, "unknown option '%s'%s", name,
                  closest ? gs_format(cli->arena, "; did you mean '%s'?", closest) : "");
  return NULL;
}

// Reads the option at argv[*at], written `--name value`, `--name=value` or `-nvalue`.
static bool read_option(cli *cli, const cli_options *options, int *at) {
  const char *word = cli->argv[*at];
  size_t size = word[1] != '-' && isdigit((unsigned char)word[2]) ? 2 : strcspn(word, "=");
  const cli_option *option = find_option(cli, options, gs_strndup(cli->arena, word, size));
  if (!option)
    return false;
  const char *text = word[size] ? word + size + (word[size] == '=') : NULL;
  if (option->kind == CLI_FLAG) {
    *(bool *)option->value = true;
    return !text || !cli_usage_error(cli, "%s takes no value", option->name);
  }
  if (!text) {
    if (++*at == cli->argc)
      return !cli_usage_error(cli, "%s needs a value", option->name);
    text = cli->argv[*at];
  }
  const char *wanted = set_option(cli, option, text);
  return !wanted || !cli_usage_error(cli, "%s needs %s, not '%s'", option->name, wanted, text);
}

bool cli_parse(cli *cli, const cli_options *options, size_t least, size_t most, gs_strings *words) {
  cli_options all = options ? *options : (cli_options){0};
  GS_UNSHARE(cli->arena, &all);
  bool help = false, options_ended = false;
  CLI_OPTIONS(cli, &all, {"--json", CLI_FLAG, &cli->json, NULL, "print the result as JSON"},
              {"--help", CLI_FLAG, &help, NULL, "print this text"});
  gs_strings found = {0};
  for (int i = 0; i < cli->argc && !help; i++) {
    const char *word = cli->argv[i];
    if (options_ended || word[0] != '-' || !word[1])
      GS_PUSH(cli->arena, &found, word);
    else if (gs_same(word, "--"))
      options_ended = true;
    else if (gs_same(word, "-h"))
      help = true;
    else if (!read_option(cli, &all, &i))
      return false;
  }
  if (help) {
    print_help(cli, &all);
    cli->status = CLI_OK;
    return false;
  }
  if (found.count < least)
    return !cli_usage_error(cli, "too few arguments");
  if (found.count > most)
    return !cli_usage_error(cli, "unexpected argument '%s'", found.items[most]);
  if (words)
    *words = found;
  return true;
}

void cli_flush(cli *cli) {
  if (!cli->diags.list.count)
    return;
  fflush(stdout);
  gs_arena *scratch = gs_arena_new(cli->arena);
  fputs(gs_render_diags(scratch, &cli->diags), stderr);
  gs_arena_free(scratch);
  cli->diags.list.count = 0;
}

void cli_print_json(json_t *value) {
  json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
  putchar('\n');
  json_decref(value);
}
