// Setting up a worker from the command line, and running one model of the user's on it.
#include "cli/bench.h"

#include <stdio.h>
#include <string.h>

#include "cli/tools.h"
#include "triage/bounds.h"
#include "triage/proof.h"

void cli_bench_options(cli *cli, cli_options *options, cli_bench_flags *flags) {
  *flags = (cli_bench_flags){.draws = 8};
  CLI_OPTIONS(cli, options, {"--disable", CLI_TEXTS, &flags->disabled, "PASS", "switch a pass off; may be repeated"},
              {"--config", CLI_TEXTS, &flags->config, "KEY=VALUE", "a setting of the compiler; may be repeated"},
              {"--draws", CLI_COUNT, &flags->draws, "N", "draws of ordinary inputs when none is stored (default 8)"});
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

typedef struct peers {
  gs_arena *arena;
  const gs_bench *own;
  gs_strings untried;
  GS_VEC(gs_bench *) started;
} peers;

// Each is started when first asked for, which is rare. One that runs another compiler's kernels is no further opinion.
static const gs_bench *peer(void *context, size_t index) {
  peers *known = context;
  gs_arena *arena = known->arena;
  while (index >= known->started.count && known->untried.count) {
    gs_worker_options *options = GS_NEW(arena, gs_worker_options);
    options->target = known->untried.items[--known->untried.count];
    gs_diags quiet = {.arena = arena};
    gs_bench *bench = GS_NEW(arena, gs_bench);
    bench->rules = known->own->rules;
    if (!gs_same(options->target, known->own->target->name) &&
        (bench->target = gs_describe_target(arena, options, bench->rules, &quiet)) &&
        gs_has_own_kernels(bench->target) && (bench->worker = gs_worker_start(arena, options, &quiet)))
      GS_PUSH(arena, &known->started, bench);
  }
  return index < known->started.count ? known->started.items[index] : NULL;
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
  peers *others = GS_NEW(cli->arena, peers);
  *others = (peers){cli->arena, bench, gs_builtin_targets(cli->arena)};
  *bench = (gs_bench){.rules = verifier.rules, .disabled = flags->disabled, .peer = peer, .context = others};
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

// The optimised graph may part from the model on inputs that no draw hits.
static void try_by_proof(gs_arena *arena, const gs_bench *bench, gs_finding *finding) {
  if (finding->test.scrutiny != GS_THOROUGH)
    return;
  gs_proof_trial proof = gs_try_proof(arena, bench, &finding->test, 0);
  gs_finding found;
  if (proof.test && gs_confirm(arena, bench, proof.test, &proof.trial, &found))
    *finding = found;
}

bool cli_find_failure(cli *cli, const cli_bench_flags *flags, const gs_bench *bench, const char *path,
                      gs_finding *finding) {
  gs_arena *arena = cli->arena;
  gs_tests tests = {0};
  if (!gs_load_tests(arena, bench->rules, path, flags->draws, &tests, &cli->diags))
    return false;
  size_t sets = 0;
  GS_EACH (test, tests) {
    cli_apply_config(arena, flags, test);
    gs_trial trial = gs_try(arena, bench, test);
    if (gs_confirm(arena, bench, test, &trial, finding))
      break;
    sets += trial.sets;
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
  if (finding->trial.result == GS_OK && finding->trial.optimised.status == GS_RAN && !finding->trial.unchecked) {
    finding->trial.sets = sets;
    try_by_proof(arena, bench, finding);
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
  else if (trial->op)
    printf("  %s is wrong with optimisation off too\n", trial->op);
  else if (trial->plain.inspection.defect || trial->unoptimised)
    printf("  it happens with optimisation off\n");
  else if (cli_is_failure(finding))
    printf("  no pass that can be switched off cures it\n");
  if (finding->wrong_side && !trial->unoptimised)
    printf("  by the specification, the %s result is the wrong one\n", finding->wrong_side);
  if (cli_is_failure(finding) && finding->test.kind)
    printf("  the inputs that show it: %s\n", finding->test.kind);
  else if (trial->result == GS_OK && trial->sets)
    printf("  compared on %zu sets of inputs\n", trial->sets);
  print_inspection(trial);
}
