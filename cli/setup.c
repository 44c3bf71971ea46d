#include "cli/setup.h"

#include <inttypes.h>
#include <unistd.h>

#include "frontend/frontend.h"
#include "jobs/library/library.h"
#include "worker/target/patterns.h"

enum { MAX_THREADS = 1024, MAX_PATTERN_RANK = 16 };

void cli_solver_option(cli *cli, cli_options *options, const char **name) {
  *name = NULL;
  CLI_OPTIONS(cli, options,
              {"--solver", CLI_TEXT, name, "NAME", "z3 sends every query to Z3; auto (default) tries a search first"});
}

gs_solver *cli_load_solver(cli *cli, const char *name) {
  gs_solver *solver = gs_solver_new(cli->arena);
  if (name && gs_same(name, "z3")) {
    gs_solver_use_z3(solver);
  } else if (name && !gs_same(name, "auto")) {
    gs_error(&cli->diags, GS_NOWHERE, "--solver must be auto or z3, not '%s'", name);
    return NULL;
  }
  return solver;
}

void cli_proof_options(cli *cli, cli_options *options, cli_proof_flags *flags) {
  *flags = (cli_proof_flags){.max_rank = GS_DEFAULT_MAX_RANK};
  CLI_OPTIONS(cli, options,
              {"--rules", CLI_TEXTS, &flags->rules, "PATH", "rules for your own operators; may be repeated"},
              {"--max-rank", CLI_COUNT, &flags->max_rank, "N", "the highest rank of a pattern's inputs (default 6)"},
              {"--zero-dims", CLI_FLAG, &flags->zero_dims, NULL, "let a symbolic dimension be 0"},
              {"--opset", CLI_COUNT, &flags->opset, "N", "use this version of ai.onnx alone"});
  cli_solver_option(cli, options, &flags->solver);
}

static bool load_paths(cli *cli, const gs_strings *paths, const char *builtin, gs_unit *unit) {
  if (!paths->count && builtin)
    return gs_load_builtin(cli->arena, builtin, unit, &cli->diags);
  bool loaded = true;
  GS_EACH (path, *paths)
    loaded &= gs_load_path(cli->arena, *path, unit, &cli->diags);
  return loaded;
}

static bool extend(cli *cli, const gs_rulebook **rules, const gs_unit *unit) {
  if (!unit || (!unit->rules.count && !unit->defs.count))
    return true;
  gs_rulebook *book = gs_rulebook_new(cli->arena, *rules);
  *rules = book;
  return gs_rulebook_add(book, unit, &cli->diags);
}

bool cli_load_verifier(cli *cli, const cli_proof_flags *flags, const gs_unit *beside, gs_verifier *verifier) {
  if (flags->max_rank < 1 || flags->max_rank > MAX_PATTERN_RANK)
    return gs_error(&cli->diags, GS_NOWHERE, "--max-rank must be from 1 to %d", MAX_PATTERN_RANK);
  const gs_rulebook *rules = gs_builtin_rulebook(cli->arena, &cli->diags);
  gs_unit own = {0};
  if (!rules || !load_paths(cli, &flags->rules, NULL, &own) || !extend(cli, &rules, &own) ||
      !extend(cli, &rules, beside))
    return false;
  int64_t newest = gs_newest_opset(rules, "");
  if (flags->opset && (flags->opset < GS_OLDEST_OPSET || flags->opset > (uint64_t)newest))
    return gs_error(&cli->diags, GS_NOWHERE, "--opset must be from %d to %" PRId64, GS_OLDEST_OPSET, newest);
  gs_solver *solver = cli_load_solver(cli, flags->solver);
  *verifier = (gs_verifier){rules, NULL, solver, flags->max_rank, flags->zero_dims, (int64_t)flags->opset};
  return solver;
}

void cli_worker_options(cli *cli, cli_options *options, const char *target, gs_worker_options *flags) {
  *flags = (gs_worker_options){.target = target};
  CLI_OPTIONS(
      cli, options,
      {"--target", CLI_TEXT, &flags->target, "T",
       gs_format(cli->arena, "a compiler's name, a worker script, module:function or 'cmd:tool {in} {out}'%s%s%s",
                 target ? " (default " : "", target ? target : "", target ? ")" : "")},
      {"--python", CLI_TEXT, &flags->python, "PATH", "the interpreter that has the compiler"},
      {"--custom-ops", CLI_TEXTS, &flags->custom_ops, "LIB", "a library of your own operators; may be repeated"},
      {"--memory", CLI_SIZE, &flags->memory, "SIZE", "the most memory that the compiler may take, such as 8G"},
      {"--gpus", CLI_COUNT, &flags->gpus, "N", "compile for CUDA, and spread the workers over N devices"},
      {"--test-timeout", CLI_DURATION, &flags->seconds, "TIME", "how long one compilation and run may take"});
}

void cli_generator_options(cli *cli, cli_options *options, double near_misses, cli_generator_flags *flags) {
  long cores = sysconf(_SC_NPROCESSORS_ONLN);
  *flags = (cli_generator_flags){
      .threads = cores > 0 ? (uint64_t)cores : 1, .near_misses = near_misses, .exports = -1, .shard = {1, 1}};
  CLI_OPTIONS(
      cli, options, {"--seed", CLI_COUNT, &flags->seed, "S", "the random seed (default 0)"},
      {"--patterns", CLI_TEXTS, &flags->patterns, "PATH", "patterns in place of the built-in ones; may be repeated"},
      {"--corpus", CLI_TEXTS, &flags->corpus, "PATH", "seed graphs in place of the built-in ones; may be repeated"},
      {"--near-misses", CLI_SHARE, &flags->near_misses, "SHARE",
       gs_format(cli->arena, "the share of grafts that are near misses (default %g)", near_misses)},
      {"--exports", CLI_SHARE, &flags->exports, "SHARE",
       "the share of tests that look like exported models (default: the target's)"},
      {"--threads", CLI_COUNT, &flags->threads, "N", "default: one for each core"},
      {"--shard", CLI_SHARD, &flags->shard, "I/N", "make only the I-th of N shares of the tests"},
      {"--debug", CLI_FLAG, &flags->debug, NULL, "write the intermediate graphs, and each query as SMT-LIB"});
  cli_proof_options(cli, options, &flags->proof);
  cli_worker_options(cli, options, "onnxruntime", &flags->worker);
}

static bool load_patterns(cli *cli, const cli_generator_flags *flags, gs_unit *unit) {
  if (!flags->patterns.count)
    return gs_load_target_patterns(cli->arena, &flags->worker, unit, &cli->diags);
  if (!load_paths(cli, &flags->patterns, NULL, unit))
    return false;
  return unit->patterns.count || gs_error(&cli->diags, GS_NOWHERE, "--patterns: there is no pattern in %s",
                                          gs_join(cli->arena, &flags->patterns, ", "));
}

bool cli_load_generator_options(cli *cli, const cli_generator_flags *flags, const char *folder,
                                const gs_target **target, gs_generator_options *options) {
  if (flags->threads < 1 || flags->threads > MAX_THREADS)
    return gs_error(&cli->diags, GS_NOWHERE, "--threads must be from 1 to %d", MAX_THREADS);
  gs_unit library = {0}, corpus = {0};
  gs_verifier verifier;
  if (!load_patterns(cli, flags, &library) || !load_paths(cli, &flags->corpus, "corpus/", &corpus) ||
      !cli_load_verifier(cli, &flags->proof, &library, &verifier))
    return false;
  if (!corpus.models.count)
    return gs_error(&cli->diags, GS_NOWHERE, "--corpus: there is no graph in %s",
                    gs_join(cli->arena, &flags->corpus, ", "));
  bool named = true;
  GS_EACH (pattern, library.patterns)
    named &= gs_check_pattern_names(cli->arena, verifier.rules, *pattern, &cli->diags);
  if (!named || !(*target = gs_describe_target(cli->arena, &flags->worker, verifier.rules, &cli->diags)))
    return false;
  if (flags->patterns.count)
    gs_warn_of_unknown_passes(cli->arena, *target, &library.patterns, &cli->diags);
  *options = (gs_generator_options){
      verifier.rules,
      &(*target)->support,
      library.patterns,
      corpus.models,
      flags->seed,
      verifier.opset,
      verifier.max_rank,
      verifier.zero_dims,
      flags->near_misses,
      flags->debug ? gs_format(cli->arena, "%s/debug", folder) : NULL,
      gs_solver_uses_z3(verifier.solver),
      flags->exports < 0 ? gs_defined_number((*target)->support.declarations, "exports", 0) : flags->exports};
  return true;
}
