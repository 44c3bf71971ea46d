// graftsmith targets: which compilers are ready, and at what version.
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "cli/cli.h"
#include "worker/worker.h"

static const char *problems(gs_arena *arena, const gs_diags *diags) {
  gs_strings messages = {0};
  GS_EACH (diag, diags->list)
    GS_PUSH(arena, &messages, diag->message);
  return gs_join(arena, &messages, "\n");
}

static json_t *target_json(const char *name, const gs_target *target, const char *problem) {
  if (!target)
    return json_pack("{so sb so}", "name", gs_json_string(name), "ready", false, "problem", gs_json_string(problem));
  return json_pack("{so sb so so s[II] so}", "name", gs_json_string(target->name), "ready", true, "version",
                   gs_json_string(target->version), "python", gs_json_string(target->python), "opsets",
                   (json_int_t)target->support.oldest_opset, (json_int_t)target->support.newest_opset, "passes",
                   gs_json_strings(&target->passes));
}

static void print_target(const char *name, const gs_target *target, const char *problem, bool passes) {
  if (!target) {
    printf("%-12s not ready\n", name);
    for (const char *line = problem; *line;) {
      int length = (int)strcspn(line, "\n");
      printf("  %.*s\n", length, line);
      line += length + (line[length] == '\n');
    }
    return;
  }
  printf("%-12s %-10s opsets %d to %d, %zu passes, in %s\n", target->name, target->version,
         (int)target->support.oldest_opset, (int)target->support.newest_opset, target->passes.count, target->python);
  for (size_t i = 0; passes && i < target->passes.count; i++)
    printf("  %s\n", target->passes.items[i]);
}

static int run(cli *cli) {
  gs_worker_options worker = {0};
  bool passes = false;
  cli_options options = {0};
  CLI_OPTIONS(cli, &options,
              {"--python", CLI_TEXT, (void *)&worker.python, "PATH", "the interpreter that has the compiler"},
              {"--passes", CLI_FLAG, &passes, NULL, "list each target's passes, in running order"});
  gs_strings named = {0};
  if (!cli_parse(cli, &options, 0, SIZE_MAX, &named))
    return cli->status;
  const gs_rulebook *rules = gs_builtin_rulebook(cli->arena, &cli->diags);
  if (!rules)
    return CLI_BAD_INPUT;
  gs_strings names = named.count ? named : gs_builtin_targets(cli->arena);
  json_t *listed = json_array();
  bool all_ready = true;
  GS_EACH (name, names) {
    gs_diags diags = {.arena = cli->arena};
    worker.target = *name;
    const gs_target *target = gs_describe_target(cli->arena, &worker, rules, &diags);
    all_ready = all_ready && target;
    if (cli->json)
      json_array_append_new(listed, target_json(*name, target, problems(cli->arena, &diags)));
    else
      print_target(*name, target, problems(cli->arena, &diags), passes);
  }
  if (cli->json)
    cli_print_json(json_pack("{sO}", "targets", listed));
  json_decref(listed);
  return all_ready || !named.count ? CLI_OK : CLI_FAILED;
}

const cli_command cli_cmd_targets = {
    "targets", "[TARGET...] [options]",
    "Say which compilers are ready, and at what version; fail if one that is named is not.", run};
