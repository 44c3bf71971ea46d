// Loads the rules that a `rules` command works on.
#include "cli/rules_setup.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/setup.h"
#include "frontend/frontend.h"

enum { MAX_RANK = 10, MAX_THREADS = 256, DEFAULT_THREADS = 8 };

void cli_rule_options(cli *cli, cli_options *options, cli_rule_flags *flags) {
  long cores = sysconf(_SC_NPROCESSORS_ONLN);
  flags->threads = cores < 1 ? 1 : cores > DEFAULT_THREADS ? DEFAULT_THREADS : (uint64_t)cores;
  const char *ranks = gs_format(cli->arena, "the highest rank of an input (default %d)", (int)flags->max_rank);
  CLI_OPTIONS(cli, options, {"--rules", CLI_TEXTS, &flags->paths, "PATH", "the same as a PATH"},
              {"--op", CLI_TEXTS, &flags->ops, "NAME",
               "only this operator, or with NAME* those that start so; may be repeated"},
              {"--opset", CLI_COUNT, &flags->opset, "N", "only this version of an operator's domain"},
              {"--max-rank", CLI_COUNT, &flags->max_rank, "N", ranks},
              {"--threads", CLI_COUNT, &flags->threads, "N", "default: one a core, up to 8"});
  cli_solver_option(cli, options, &flags->solver);
}

static const gs_rulebook *load_book(cli *cli, const gs_strings *paths, const gs_rulebook *builtin) {
  gs_unit unit = {0};
  bool loaded = true;
  GS_EACH (path, *paths)
    loaded &= gs_load_path(cli->arena, *path, &unit, &cli->diags);
  gs_rulebook *book = gs_rulebook_new(cli->arena, builtin);
  return loaded && gs_rulebook_add(book, &unit, &cli->diags) ? book : NULL;
}

static bool is_named(const char *op, const char *wanted) {
  size_t length = strlen(wanted);
  return length && wanted[length - 1] == '*' ? !strncmp(op, wanted, length - 1) : gs_same(op, wanted);
}

static bool names_any(const gs_strings *wanted, const gs_strings *ops) {
  GS_EACH (name, *wanted)
    GS_EACH (op, *ops)
      if (is_named(*op, *name))
        return true;
  return false;
}

static bool has_operators(cli *cli, const gs_strings *wanted, const gs_strings *ops) {
  GS_EACH (op, *wanted) {
    if (names_any(&(gs_strings){op, 1}, ops))
      continue;
    gs_error(&cli->diags, GS_NOWHERE, "there is no rule for operator '%s'", *op);
    if (gs_closest(*op, ops))
      gs_note(&cli->diags, GS_NOWHERE, "did you mean '%s'?", gs_closest(*op, ops));
    return false;
  }
  return true;
}

static void select_subjects(cli *cli, const cli_rule_flags *flags, const gs_rulebook *book, const gs_rulebook *builtin,
                            const char *op, gs_subjects *subjects) {
  gs_subjects all = {0};
  gs_list_subjects(cli->arena, book, book == builtin ? NULL : builtin, op, &all);
  GS_EACH (subject, all) {
    if (flags->opset && (flags->opset < (uint64_t)subject->first || flags->opset > (uint64_t)subject->last))
      continue;
    if (flags->opset)
      subject->first = subject->last = (int64_t)flags->opset;
    if (book == builtin || gs_subject_departs(cli->arena, subject, builtin))
      GS_PUSH(cli->arena, subjects, *subject);
  }
}

bool cli_load_subjects(cli *cli, const cli_rule_flags *flags, const gs_strings *words, const gs_rulebook **builtin,
                       gs_subjects *subjects) {
  if (flags->max_rank < 1 || flags->max_rank > MAX_RANK)
    return gs_error(&cli->diags, GS_NOWHERE, "--max-rank must be from 1 to %d", MAX_RANK);
  if (flags->threads < 1 || flags->threads > MAX_THREADS)
    return gs_error(&cli->diags, GS_NOWHERE, "--threads must be from 1 to %d", MAX_THREADS);
  gs_strings paths = flags->paths;
  GS_EACH (word, *words)
    GS_PUSH(cli->arena, &paths, *word);
  *builtin = gs_builtin_rulebook(cli->arena, &cli->diags);
  const gs_rulebook *book = *builtin && paths.count ? load_book(cli, &paths, *builtin) : *builtin;
  if (!book)
    return false;
  gs_strings ops = gs_rulebook_ops(cli->arena, book, GS_RULE_SHAPES);
  if (!has_operators(cli, &flags->ops, &ops))
    return false;
  GS_EACH (op, ops)
    if (!flags->ops.count || names_any(&flags->ops, &(gs_strings){op, 1}))
      select_subjects(cli, flags, book, *builtin, *op, subjects);
  if (!subjects->count)
    return gs_error(&cli->diags, GS_NOWHERE, "there is no rule%s%s%s", paths.count ? " in " : "",
                    gs_join(cli->arena, &paths, ", "),
                    flags->ops.count || flags->opset ? " for that operator and opset" : "");
  return true;
}

const char *cli_place(cli *cli, gs_span span) {
  size_t line, column;
  return gs_span_position(span, &line, &column) ? gs_format(cli->arena, "%s:%zu:%zu", span.source->path, line, column)
                                                : "";
}

void cli_print_indented(const char *text, int margin) {
  for (; *text; text += strspn(text, "\n")) {
    int length = (int)strcspn(text, "\n");
    printf("%*s%.*s\n", margin, "", length, text);
    text += length;
  }
}
