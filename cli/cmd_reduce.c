// graftsmith reduce: shrink a failing model.
#include <stdio.h>

#include "base/json.h"
#include "base/output.h"
#include "cli/bench.h"
#include "cli/tools.h"
#include "frontend/frontend.h"
#include "triage/title.h"

static bool names_a_model(const char *path) {
  return gs_has_extension(path, ".onnx") || gs_has_extension(path, ".gs") || gs_has_extension(path, ".onnxtxt");
}

typedef struct destination {
  gs_arena *arena;
  const char *path;
  gs_strings inputs;
  const gs_target *target;
  const gs_finding *finding;
} destination;

static gs_file_set set_of(const destination *to) { return (gs_file_set){to->path, "finding", &to->inputs}; }

static bool may_save(const destination *to, gs_diags *diags) {
  if (names_a_model(to->path))
    return gs_check_output(to->arena, to->path, &to->inputs, diags);
  gs_file_set set = set_of(to);
  return gs_check_set_file(to->arena, &set, "model.onnx", diags) &&
         gs_check_set_file(to->arena, &set, "report.md", diags);
}

static bool write_draft(void *data, const char *draft, gs_diags *diags) {
  const destination *to = data;
  return gs_write_finding(to->arena, to->target, to->finding, draft, diags);
}

static bool save(destination *to, gs_diags *diags) {
  gs_file_set set = set_of(to);
  if (!names_a_model(to->path))
    return gs_write_set(to->arena, &set, write_draft, to, diags);
  return gs_make_folder(to->arena, gs_parent_folder(to->arena, to->path), diags) &&
         gs_save_model(to->arena, to->finding->test.model, to->path, diags);
}

// `path` is NULL when nothing was written.
static void print_result(cli *cli, const gs_bench *bench, const gs_finding *finding, size_t before, const char *path) {
  size_t after = finding->test.model->graph.nodes.count;
  if (cli->json) {
    json_t *result = gs_finding_json(cli->arena, bench->target, finding);
    json_object_update_new(result, json_pack("{sI sI so sb so}", "nodes_before", (json_int_t)before, "nodes",
                                             (json_int_t)after, "bucket", gs_json_string(finding->bucket), "proved",
                                             finding->proved, "output", gs_json_string(path)));
    cli_print_json(result);
    return;
  }
  if (path)
    printf("%s\n", gs_title(cli->arena, finding));
  cli_print_finding(cli, bench->target, finding);
  if (finding->guard)
    printf("  the missing guard: when %s\n", finding->guard);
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
  destination to = {cli->arena, output, words, .finding = &finding};
  if (!may_save(&to, &cli->diags) || !cli_open_bench(cli, &flags, &bench) ||
      !cli_find_failure(cli, &flags, &bench, words.items[0], &finding))
    return CLI_BAD_INPUT;
  size_t before = finding.test.model->graph.nodes.count;
  if (!cli_is_failure(&finding)) {
    print_result(cli, &bench, &finding, before, NULL);
    return finding.trial.result == GS_OK && !finding.trial.unchecked ? CLI_OK : CLI_UNDECIDED;
  }
  gs_reduce(cli->arena, &bench, &finding);
  gs_name_guard(cli->arena, &bench, &finding);
  to.target = bench.target;
  if (!cli_worker_held(cli, &bench) || !save(&to, &cli->diags))
    return CLI_BAD_INPUT;
  print_result(cli, &bench, &finding, before, output);
  return CLI_FAILED;
}

const cli_command cli_cmd_reduce = {"reduce", "MODEL -o OUT [options]",
                                    "Shrink a failing model, proving each step valid.", run};
