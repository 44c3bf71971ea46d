#include "cli/tools.h"

#include "worker/sanitizer/loaded.h"
#include "worker/sanitizer/tools.h"

void cli_sanitizer_options(cli *cli, cli_options *options, gs_worker_options *flags) {
  gs_sanitizer_options *sanitizer = &flags->sanitizer;
  CLI_OPTIONS(cli, options,
              {"--sanitizer", CLI_TEXT, &sanitizer->name, "NAME",
               "valgrind, asan, tsan, ubsan, compute-sanitizer[:TOOL] or mssanitizer[:TOOL,...]"},
              {"--sanitizer-path", CLI_TEXT, &sanitizer->path, "PATH", "its program or runtime, if not the usual one"},
              {"--sanitizer-option", CLI_TEXTS, &sanitizer->words, "WORD", "an option for it; may be repeated"});
}

void cli_coverage_options(cli *cli, cli_options *options, gs_worker_options *flags) {
  gs_coverage_options *coverage = &flags->coverage;
  CLI_OPTIONS(cli, options,
              {"--cover", CLI_TEXTS, &coverage->sources, "PATH",
               "a file, folder or Python module whose branches count; may be repeated"},
              {"--lcov", CLI_TEXT, &coverage->lcov, "COMMAND", "prints a tracefile of the counters in the folder $1"},
              {"--coverage-every", CLI_COUNT, &coverage->every, "N", "read compiled code's counters after N tests"});
}

bool cli_settle_tools(cli *cli, gs_worker_options *flags) {
  const gs_sanitizer_options *sanitizer = &flags->sanitizer;
  flags->coverage.on |= flags->coverage.sources.count || flags->coverage.lcov || flags->coverage.every;
  if (!sanitizer->name && (sanitizer->path || sanitizer->words.count))
    return gs_error(&cli->diags, GS_NOWHERE, "--sanitizer-path and --sanitizer-option need --sanitizer");
  if (sanitizer->name && flags->coverage.on)
    return gs_error(&cli->diags, GS_NOWHERE, "--sanitizer and --coverage each need a campaign of their own");
  if (!sanitizer->name)
    return true;
  const gs_tool *tool = gs_find_tool(cli->arena, sanitizer->name, &cli->diags);
  // On a service that is never started, only to learn whether the tool is there.
  return tool && gs_install_tool(cli->arena, tool, sanitizer, "", &(gs_service){0}, &cli->diags);
}

bool cli_warn_if_unchecked(cli *cli, const gs_worker_options *flags) {
  const gs_tool *tool = flags->sanitizer.name ? gs_find_tool(cli->arena, flags->sanitizer.name, NULL) : NULL;
  if (!tool || tool->style != GS_PRELOADED)
    return true;
  GS_EACH (library, flags->custom_ops)
    if (gs_object_needs(cli->arena, *library, tool->proof, false))
      return true;
  gs_arena *arena = gs_arena_new(cli->arena);
  gs_worker *worker = gs_worker_start(arena, flags, &cli->diags);
  const char *gap = worker ? gs_worker_unchecked(arena, worker) : NULL;
  if (gap)
    gs_warning(&cli->diags, GS_NOWHERE, "%s has nothing to check so far: %s", tool->name, gap);
  gs_arena_free(arena);
  return worker != NULL;
}
