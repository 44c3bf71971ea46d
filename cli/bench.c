// Setting up a worker from the command line, and running one model of the user's on it.
#include "cli/bench.h"

#include <stdio.h>
#include <string.h>

#include "cli/tools.h"

void cli_bench_options(cli *cli, cli_options *options, cli_bench_flags *flags) {
  *flags = (cli_bench_flags){.draws = 8};
  CLI_OPTIONS(cli, options, {"--disable", CLI_TEXTS, &flags->disabled, "PASS", "switch a pass off; may be repeated"},
              {"--config", CLI_TEXTS, &flags->config, "KEY=VALUE", "a setting of the compiler; may be repeated"},
              {"--draws", CLI_COUNT, &flags->draws, "N", "sets of inputs to try when none is stored (default 8)"});
  cli_worker_options(cli, options, "onnxruntime", &flags->worker);
  cli_proof_options(cli, options, &flags->proof);
}

// Compilers tend to ignore a name that they do not know, and the user would think the pass innocent. But a newer
// compiler may have passes that its worker does not list.
static void warn_of_unknown_passes(cli *cli, const gs_bench *bench) {
  const gs_target *target = bench->target;
  GS_EACH (pass, bench->disabled) {
    if (gs_contains(&target->passes, *pass) || gs_contains(&target->pass_groups, *pass))
      continue;
    const char *meant = gs_closest(*pass, &target->passes);
    gs_warning(&cli->diags, GS_NOWHERE, "%s %s lists no pass '%s'%s", target->name, target->version, *pass,
               meant ? gs_format(cli->arena, "; did you mean '%s'?", meant) : "");
  }
}

bool cli_open_bench(cli *cli, cli_bench_flags *flags, gs_bench *bench) {
  GS_EACH (setting, flags->config)
    if (!strchr(*setting, '=') || **setting == '=')
      return gs_error(&cli->diags, GS_NOWHERE, "--config needs KEY=VALUE, not '%s'", *setting);
  if (!flags->draws)
    return gs_error(&cli->diags, GS_NOWHERE, "--draws must be at least 1");
  gs_verifier verifier;
  if (!cli_settle_tools(cli, &flags->worker) || !cli_load_verifier(cli, &flags->proof, NULL, &verifier))
    return false;
  *bench = (gs_bench){.rules = verifier.rules, .disabled = flags->disabled};
  bench->target = gs_describe_target(cli->arena, &flags->worker, bench->rules, &cli->diags);
  bench->worker = bench->target ? gs_worker_start(cli->arena, &flags->worker, &cli->diags) : NULL;
  if (bench->worker)
    warn_of_unknown_passes(cli, bench);
  return bench->worker;
}

bool cli_worker_held(cli *cli, const gs_bench *bench) {
  const char *fault = gs_worker_fault(bench->worker);
  return !fault || gs_error(&cli->diags, GS_NOWHERE, "%s", fault);
}

bool cli_is_failure(const gs_finding *finding) {
  return finding->trial.result != GS_OK && finding->trial.result != GS_INVALID;
}

void cli_apply_config(gs_arena *arena, const cli_bench_flags *flags, gs_test *test) {
  GS_EACH (setting, flags->config) {
    size_t length = strcspn(*setting, "=");
    gs_set_config(arena, test, (gs_setting){gs_strndup(arena, *setting, length), *setting + length + 1});
  }
}

bool cli_find_failure(cli *cli, const cli_bench_flags *flags, const gs_bench *bench, const char *path,
                      gs_finding *finding) {
  gs_arena *arena = cli->arena;
  gs_tests tests = {0};
  if (!gs_load_tests(arena, bench->rules, path, flags->draws, &tests, &cli->diags))
    return false;
  GS_EACH (test, tests) {
    cli_apply_config(arena, flags, test);
    gs_trial trial = gs_try(arena, bench, test);
    if (gs_confirm(arena, bench, test, &trial, finding))
      break;
    if (trial.result != GS_OK && trial.result != GS_INVALID) {
      gs_warning(&cli->diags, gs_file_span(arena, path), "a failure did not repeat: %s", trial.detail);
      trial = (gs_trial){
          .result = GS_OK, .plain = trial.plain, .unchecked = trial.defect ? "its report did not repeat" : NULL};
    }
    if (test == tests.items || trial.unchecked || (finding->trial.result == GS_INVALID && trial.result == GS_OK))
      *finding = (gs_finding){.test = *test, .trial = trial};
    // Other inputs do not make a model load, and would each take as long to hang.
    if (trial.plain.status != GS_RAN && trial.plain.status != GS_FAILED && trial.plain.status != GS_CRASHED)
      break;
  }
  return cli_worker_held(cli, bench);
}

static void print_inspection(const gs_trial *trial) {
  const gs_inspection *inspection = &trial->optimised.inspection;
  if (trial->defect)
    printf("\n%s\n", trial->defect->text);
  else if (trial->unchecked)
    printf("  the outputs agree, but the sanitizer vouches for nothing: %s\n", trial->unchecked);
  else if (inspection->scope)
    printf("  %s reported nothing in %s\n", inspection->tool, inspection->scope);
  GS_EACH (key, inspection->ignored)
    printf("  ignored, since a trivial model has it too: %s\n", *key);
}

void cli_print_finding(cli *cli, const gs_target *target, const gs_finding *finding) {
  const gs_trial *trial = &finding->trial;
  printf("%s on %s %s\n", gs_verdict_name_of(trial), target->name, target->version);
  if (trial->detail)
    printf("  %s%s\n", trial->result == GS_INVALID ? "with optimisation off: " : "", trial->detail);
  if (finding->passes.count)
    printf("  cured by switching off %s\n", gs_join(cli->arena, &finding->passes, " and "));
  else if (trial->plain.inspection.defect)
    printf("  it happens with optimisation off\n");
  else if (cli_is_failure(finding))
    printf("  no pass that can be switched off cures it\n");
  if (finding->wrong_side)
    printf("  by ONNX's reference evaluator, the %s result is the wrong one\n", finding->wrong_side);
  print_inspection(trial);
}
