// graftsmith check: the verdict on each graph and pattern in some files.
#include <unistd.h>

#include "cli/inference.h"
#include "cli/setup.h"
#include "frontend/frontend.h"
#include "ir/json.h"
#include "verify/explain.h"

typedef struct tally {
  gs_verdict worst;
  size_t counts[GS_UNDECIDED + 1];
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

static void report_pattern(cli *cli, const gs_pattern *pattern, const gs_pattern_report *report, tally *totals) {
  const gs_pattern_proof *proof = &report->proof;
  gs_copy_diags(&cli->diags, &report->diags);
  if (cli->json) {
    json_t *entry = add_entry(cli, totals->patterns, pattern->name, pattern->span), *opsets = json_array();
    GS_EACH (opset, proof->opsets)
      json_array_append_new(opsets, json_integer(*opset));
    json_object_set_new(entry, "verdict", json_string(gs_verdict_name(proof->verdict)));
    json_object_set_new(entry, "opsets", opsets);
    json_object_set_new(entry, "bounds", json_string(proof->bounds));
  } else {
    cli_print_line(cli, "%-9s pattern %s (%s)", gs_verdict_name(proof->verdict), pattern->name,
                   proof->verdict == GS_PROVED ? proof->bounds : file_of(pattern->span));
  }
  count(cli, totals, proof->verdict);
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

static int run(cli *cli) {
  cli_options options = {0};
  cli_proof_flags flags;
  gs_strings paths;
  long processors = sysconf(_SC_NPROCESSORS_ONLN);
  uint64_t threads = processors > 0 ? (uint64_t)processors : 1;
  cli_proof_options(cli, &options, &flags);
  CLI_OPTIONS(cli, &options,
              {"--threads", CLI_COUNT, &threads, "N", "patterns to check at once (default: one a processor)"});
  if (!cli_parse(cli, &options, 1, SIZE_MAX, &paths))
    return cli->status;
  gs_unit unit = {0};
  gs_verifier verifier;
  if (!load(cli, &paths, &flags, &unit, &verifier))
    return CLI_BAD_INPUT;
  tally totals = {.graphs = cli->json ? json_array() : NULL, .patterns = cli->json ? json_array() : NULL};
  GS_EACH (model, unit.models)
    check_graph(cli, &verifier, *model, &totals);
  gs_pattern_report *reports = gs_check_patterns(cli->arena, &verifier, &unit.patterns, threads);
  for (size_t i = 0; i < unit.patterns.count; i++)
    report_pattern(cli, unit.patterns.items[i], &reports[i], &totals);
  if (cli->json)
    cli_print_json(json_pack("{s:s, s:o, s:o}", "verdict", gs_verdict_name(totals.worst), "graphs", totals.graphs,
                             "patterns", totals.patterns));
  else
    cli_print_line(cli, "%zu proved, %zu refuted, %zu undecided", totals.counts[GS_PROVED], totals.counts[GS_REFUTED],
                   totals.counts[GS_UNDECIDED]);
  return (int)totals.worst;
}

const cli_command cli_cmd_check = {"check", "PATH... [options]", "Validate graphs and patterns.", run};
