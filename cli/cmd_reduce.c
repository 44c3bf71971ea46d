// graftsmith reduce: shrink a failing model.
#include <stdio.h>

#include "base/file.h"
#include "base/json.h"
#include "cli/bench.h"
#include "cli/tools.h"
#include "frontend/frontend.h"

static bool names_a_model(const char *path) {
  return gs_has_extension(path, ".onnx") || gs_has_extension(path, ".gs") || gs_has_extension(path, ".onnxtxt");
}

static bool save(cli *cli, const gs_bench *bench, const gs_finding *finding, const char *path) {
  if (!names_a_model(path))
    return gs_write_finding(cli->arena, bench->target, finding, path, &cli->diags);
  return gs_make_folder(cli->arena, gs_parent_folder(cli->arena, path), &cli->diags) &&
         gs_save_model(cli->arena, finding->test.model, path, &cli->diags);
}

// `path` is NULL when nothing was written.
static void print_result(cli *cli, const gs_bench *bench, const gs_finding *finding, size_t before, const char *path) {
  size_t after = finding->test.model->graph.nodes.count;
  if (cli->json) {
    json_t *result = gs_finding_json(bench->target, finding);
    json_object_update_new(result, json_pack("{sI sI so sb so}", "nodes_before", (json_int_t)before, "nodes",
                                             (json_int_t)after, "bucket", gs_json_string(finding->bucket), "proved",
                                             finding->proved, "output", gs_json_string(path)));
    cli_print_json(result);
    return;
  }
  cli_print_finding(cli, bench->target, finding);
  if (path)
    printf("reduced from %zu to %zu nodes%s: %s\n", before, after, finding->proved ? "" : " (not proved valid)", path);
  else
    printf("nothing to reduce\n");
}

static int run(cli *cli) {
  const char *output = NULL;
  cli_options options = {0};
  CLI_OPTIONS(cli, &options,
              {"-o", CLI_TEXT, (void *)&output, "OUT",
               "a model file, or a folder for the model, its inputs, a reproducer and a report"});
  cli_bench_flags flags;
  cli_bench_options(cli, &options, &flags);
  cli_sanitizer_options(cli, &options, &flags.worker);
  gs_strings words = {0};
  if (!cli_parse(cli, &options, 1, 1, &words))
    return cli->status;
  if (!output)
    return cli_usage_error(cli, "give the output with -o");
  gs_bench bench;
  gs_finding finding;
  if (!cli_open_bench(cli, &flags, &bench) || !cli_find_failure(cli, &flags, &bench, words.items[0], &finding))
    return CLI_BAD_INPUT;
  size_t before = finding.test.model->graph.nodes.count;
  if (!cli_is_failure(&finding)) {
    print_result(cli, &bench, &finding, before, NULL);
    return finding.trial.result == GS_OK && !finding.trial.unchecked ? CLI_OK : CLI_UNDECIDED;
  }
  gs_reduce(cli->arena, &bench, &finding);
  if (!cli_worker_held(cli, &bench) || !save(cli, &bench, &finding, output))
    return CLI_BAD_INPUT;
  print_result(cli, &bench, &finding, before, output);
  return CLI_FAILED;
}

const cli_command cli_cmd_reduce = {"reduce", "MODEL -o OUT [options]",
                                    "Shrink a failing model, proving each step valid.", run};
