// graftsmith check: the verdict on each graph and pattern in some files.
#include <unistd.h>

#include "base/json.h"
#include "cli/inference.h"
#include "cli/library_table.h"
#include "cli/rewrites.h"
#include "cli/setup.h"
#include "frontend/frontend.h"
#include "verify/explain.h"

typedef struct tally {
  gs_verdict worst;
  size_t counts[GS_UNDECIDED + 1], approximate;
  json_t *graphs, *patterns; // NULL without --json
} tally;

static void count(cli *cli, tally *totals, gs_verdict verdict) {
  totals->worst = gs_worse_verdict(totals->worst, verdict);
  totals->counts[verdict]++;
  cli_flush(cli);
}

static const char *file_of(gs_span span) { return span.source ? span.source->path : ""; }

static json_t *add_entry(cli *cli, json_t *list, const char *name, gs_span span) {
  json_t *entry = json_pack("{s:o, s:o, s:o}", "name", gs_json_string(name), "file", gs_json_string(file_of(span)),
                            "diagnostics", cli_diags_json(&cli->diags));
  json_array_append_new(list, entry);
  return entry;
}

static void check_graph(cli *cli, const gs_verifier *verifier, const gs_model *model, tally *totals) {
  gs_arena *scratch = gs_arena_new(cli->arena);
  const gs_graph *graph = &model->graph;
  gs_inference inference = gs_infer(scratch, verifier, model, NULL, &cli->diags);
  if (cli->json) {
    cli_add_inference(cli, add_entry(cli, totals->graphs, graph->name, graph->span), &inference);
  } else {
    cli_print_line(cli, "%-9s graph %s (%s)", gs_verdict_name(inference.verdict), graph->name ? graph->name : "",
                   file_of(graph->span));
    cli_print_requirements(cli, &inference, "          ");
  }
  count(cli, totals, inference.verdict);
  gs_arena_free(scratch);
}

static void report_pattern(cli *cli, const gs_pattern *pattern, const gs_pattern_report *report, bool with_line,
                           tally *totals) {
  const gs_pattern_proof *proof = &report->proof;
  gs_copy_diags(&cli->diags, &report->diags);
  if (cli->json) {
    json_t *entry = add_entry(cli, totals->patterns, pattern->name, pattern->span), *opsets = json_array();
    GS_EACH (opset, proof->opsets)
      json_array_append_new(opsets, json_integer(*opset));
    json_object_set_new(entry, "verdict", json_string(gs_proof_name(proof)));
    json_object_set_new(entry, "opsets", opsets);
    json_object_set_new(entry, "bounds", json_string(proof->bounds));
    cli_add_rewrite(cli, entry, proof);
  } else if (with_line) {
    cli_print_line(cli, "%-9s pattern %s (%s)", gs_proof_name(proof), pattern->name,
                   proof->verdict == GS_PROVED ? proof->bounds : file_of(pattern->span));
    if (proof->guards.count)
      cli_print_line(cli, "          proved if you add: when %s", proof->guards.items[0]);
  }
  count(cli, totals, proof->verdict);
  totals->approximate += proof->values == GS_VALUES_APPROXIMATE;
}

// Goes on after a file that does not load, so that one run shows every error.
static bool load(cli *cli, const gs_strings *paths, const cli_proof_flags *flags, gs_unit *unit,
                 gs_verifier *verifier) {
  bool loaded = true;
  GS_EACH (path, *paths)
    loaded &= gs_load_path(cli->arena, *path, unit, &cli->diags);
  if (!loaded || !cli_load_verifier(cli, flags, unit, verifier))
    return false;
  GS_EACH (pattern, unit->patterns)
    loaded &= gs_check_pattern_names(cli->arena, verifier->rules, *pattern, &cli->diags);
  if (unit->rules.count)
    gs_note(&cli->diags, GS_NOWHERE, "rules are only read here: `graftsmith rules check` proves them");
  else if (!unit->models.count && !unit->patterns.count && !unit->defs.count)
    loaded = gs_error(&cli->diags, GS_NOWHERE, "no graph or pattern to check in %s", gs_join(cli->arena, paths, ", "));
  cli_flush(cli);
  return loaded;
}

typedef struct check_flags {
  cli_proof_flags proof;
  gs_worker_options worker;
  uint64_t threads, instances, examples;
  bool types_only;
  const char *output;
} check_flags;

static bool parse(cli *cli, check_flags *flags, gs_strings *paths) {
  cli_options options = {0};
  cli_proof_options(cli, &options, &flags->proof);
  cli_worker_options(cli, &options, NULL, &flags->worker);
  CLI_OPTIONS(
      cli, &options,
      {"--types-only", CLI_FLAG, &flags->types_only, NULL, "prove the types of each rewrite, and not its values"},
      {"-o", CLI_TEXT, &flags->output, "DIR", "write each counterexample there, as two models and their inputs"},
      {"--examples", CLI_COUNT, &flags->examples, "N", "with -o, also write N instances of each rewrite"},
      {"--instances", CLI_COUNT, &flags->instances, "N",
       "instances of each pattern to compile with --target (default 8)"},
      {"-n", CLI_COUNT, &flags->instances, "N", "the same"},
      {"--threads", CLI_COUNT, &flags->threads, "N", "patterns to check at once (default: one a processor)"});
  if (!cli_parse(cli, &options, 1, SIZE_MAX, paths))
    return false;
  if (flags->examples && !flags->output)
    cli->status = cli_usage_error(cli, "--examples needs -o");
  return !flags->examples || flags->output;
}

static gs_pattern_proof *check_patterns(cli *cli, const check_flags *flags, const gs_verifier *verifier,
                                        const gs_patterns *patterns, tally *totals) {
  long processors = sysconf(_SC_NPROCESSORS_ONLN);
  size_t threads = flags->threads ? flags->threads : processors > 0 ? (size_t)processors : 1;
  gs_pattern_report *reports = gs_check_patterns(cli->arena, verifier, patterns, threads);
  gs_pattern_proof *proofs = GS_ARRAY(cli->arena, gs_pattern_proof, patterns->count);
  for (size_t i = 0; i < patterns->count; i++) {
    proofs[i] = reports[i].proof;
    // The target's table has a column for the proof.
    report_pattern(cli, patterns->items[i], &reports[i], !flags->worker.target, totals);
  }
  return proofs;
}

static int run(cli *cli) {
  check_flags flags = {0};
  gs_strings paths;
  if (!parse(cli, &flags, &paths))
    return cli->status;
  gs_unit unit = {0};
  gs_verifier verifier;
  if (!load(cli, &paths, &flags.proof, &unit, &verifier))
    return CLI_BAD_INPUT;
  verifier.types_only = flags.types_only;
  json_t *result = cli->json ? json_pack("{s:n, s:[], s:[]}", "verdict", "graphs", "patterns") : NULL;
  tally totals = {.graphs = json_object_get(result, "graphs"), .patterns = json_object_get(result, "patterns")};
  GS_EACH (model, unit.models)
    check_graph(cli, &verifier, *model, &totals);
  gs_pattern_proof *proofs = check_patterns(cli, &flags, &verifier, &unit.patterns, &totals);
  if (!cli->json)
    cli_print_line(cli, "%zu proved, %zu refuted, %zu undecided%s", totals.counts[GS_PROVED] - totals.approximate,
                   totals.counts[GS_REFUTED], totals.counts[GS_UNDECIDED],
                   totals.approximate ? gs_format(cli->arena, ", %zu approximate", totals.approximate) : "");
  bool written = !flags.output || cli_write_rewrites(cli, &(gs_file_set){flags.output, "rewrites", &paths}, &verifier,
                                                     &unit.patterns, proofs, flags.examples);
  int on_target = flags.worker.target ? cli_check_on_target(cli, &verifier, &flags.worker, &unit.patterns, proofs,
                                                            flags.instances, flags.threads, result)
                                      : CLI_OK;
  gs_verdict verdict =
      gs_worse_verdict(totals.worst, on_target == CLI_BAD_INPUT ? GS_UNDECIDED : (gs_verdict)on_target);
  if (cli->json) {
    json_object_set_new(
        result, "verdict",
        json_string(verdict == GS_PROVED && totals.approximate ? "approximate" : gs_verdict_name(verdict)));
    cli_print_json(result);
  }
  return on_target == CLI_BAD_INPUT || !written ? CLI_BAD_INPUT : (int)verdict;
}

const cli_command cli_cmd_check = {"check", "PATH... [options]",
                                   "Validate graphs and patterns. With --target, also confirm that each pass fires.",
                                   run};
