// graftsmith prove: where each pattern fits a seed and how, or why it cannot.
#include <stdio.h>

#include "cli/setup.h"
#include "frontend/frontend.h"
#include "ir/json.h"
#include "synth/prove.h"

static void put_value(gs_text *out, const gs_value *value) {
  gs_print_type(out, &value->type);
  gs_putf(out, " %s", value->name);
}

static void put_placement(gs_text *out, const gs_placement *placement) {
  gs_putf(out, "  %s: %s reads ", gs_strategy_name(placement->strategy), placement->lead);
  put_value(out, &placement->host);
  if (placement->before.count)
    gs_putf(out, " through %s", gs_join(out->arena, &placement->before, ", "));
  gs_putf(out, "; %s replaces ", placement->instance.items[placement->instance.count - 1].name);
  put_value(out, &placement->replaced);
  if (placement->after.count)
    gs_putf(out, " through %s", gs_join(out->arena, &placement->after, ", "));
  gs_putf(out, " from the %s on%s\n    for instance (", gs_describe_node(out->arena, placement->reader),
          placement->changes_type ? ", which accepts another type" : "");
  for (size_t i = 0; i < placement->instance.count; i++) {
    gs_put(out, i + 1 == placement->instance.count ? ") => (" : i ? ", " : "");
    put_value(out, &placement->instance.items[i]);
  }
  gs_put(out, ")");
  GS_EACH (size, placement->pinned)
    gs_putf(out, "%s %s = %lld", size == placement->pinned.items ? ", which pins" : ",", size->name,
            (long long)size->value);
  gs_put(out, "\n");
}

static void print_proof(gs_arena *arena, const gs_pattern *pattern, const gs_graft_proof *proof) {
  gs_text out = {.arena = arena};
  gs_putf(&out, "%s: %s\n", pattern->name, gs_verdict_name(proof->verdict));
  GS_EACH (placement, proof->placements)
    put_placement(&out, placement);
  if (proof->placements.count && !proof->complete)
    gs_put(&out, "  it may fit elsewhere too\n");
  fputs(out.data, stdout);
  fflush(stdout);
}

static json_t *placement_json(gs_arena *arena, const gs_placement *placement) {
  json_t *pinned = json_object();
  GS_EACH (size, placement->pinned)
    json_object_set_new(pinned, size->name, json_integer(size->value));
  return json_pack(
      "{ss so so so so sb so so so so}", "strategy", gs_strategy_name(placement->strategy), "input",
      gs_json_string(placement->lead), "host", gs_json_value(&placement->host), "replaces",
      gs_json_value(&placement->replaced), "from", gs_json_string(gs_describe_node(arena, placement->reader)),
      "changes_type", placement->changes_type, "adapters_before", gs_json_strings(&placement->before), "adapters_after",
      gs_json_strings(&placement->after), "instance", gs_json_values(&placement->instance), "pinned", pinned);
}

static json_t *proof_json(gs_arena *arena, const gs_pattern *pattern, const gs_graft_proof *proof,
                          const gs_diags *why) {
  json_t *fits = json_array(), *reasons = json_array();
  GS_EACH (placement, proof->placements)
    json_array_append_new(fits, placement_json(arena, placement));
  GS_EACH (diag, why->list)
    json_array_append_new(reasons, gs_json_string(diag->message));
  return json_pack("{so ss so sb so}", "pattern", gs_json_string(pattern->name), "verdict",
                   gs_verdict_name(proof->verdict), "fits", fits, "complete", proof->complete, "reasons", reasons);
}

static gs_verdict prove_patterns(cli *command, const gs_verifier *verifier, const gs_patterns *patterns,
                                 gs_graft_question question, json_t *results) {
  gs_verdict verdict = GS_PROVED;
  gs_arena *arena = gs_arena_new(command->arena);
  GS_EACH (pattern, *patterns) {
    question.pattern = *pattern;
    gs_graft_proof proof = gs_prove_graft(arena, verifier, &question, &command->diags);
    verdict = gs_worse_verdict(verdict, proof.verdict);
    if (command->json)
      json_array_append_new(results, proof_json(arena, *pattern, &proof, &command->diags));
    else
      print_proof(arena, *pattern, &proof);
    cli_flush(command);
    gs_arena_reset(arena);
  }
  gs_arena_free(arena);
  return verdict;
}

static bool load(cli *command, const gs_strings *words, cli_proof_flags *flags, gs_unit *unit, gs_model **model,
                 gs_verifier *verifier) {
  gs_arena *arena = command->arena;
  gs_diags *diags = &command->diags;
  bool loaded = gs_load_path(arena, words->items[0], unit, diags);
  *model = gs_load_model(arena, words->items[1], diags);
  if (!loaded || !*model || !cli_load_verifier(command, flags, unit, verifier))
    return false;
  if (!unit->patterns.count)
    return gs_error(diags, gs_file_span(arena, words->items[0]), "there is no pattern here");
  GS_EACH (pattern, unit->patterns)
    loaded &= gs_check_pattern_names(arena, verifier->rules, *pattern, diags);
  *model = gs_without_overrides(arena, *model);
  if (flags->opset)
    gs_set_opset(arena, &(*model)->opsets, "", (int64_t)flags->opset);
  return loaded;
}

static int run(cli *command) {
  bool no_adapters = false;
  uint64_t limit = 10;
  cli_options options = {0};
  cli_proof_flags flags;
  gs_strings words = {0};
  CLI_OPTIONS(command, &options, {"--no-adapters", CLI_FLAG, &no_adapters, NULL, "allow the reuse strategy alone"},
              {"--limit", CLI_COUNT, &limit, "N", "list at most N places for each pattern (default 10)"});
  cli_proof_options(command, &options, &flags);
  if (!cli_parse(command, &options, 2, 2, &words))
    return command->status;
  if (!limit)
    return cli_usage_error(command, "--limit must be at least 1");
  gs_unit unit = {0};
  gs_model *model;
  gs_verifier verifier;
  if (!load(command, &words, &flags, &unit, &model, &verifier))
    return CLI_BAD_INPUT;

  gs_workshop shop = {command->arena, verifier.rules, .zero_dims = verifier.zero_dims};
  gs_survey survey;
  gs_verdict of_seed = gs_infer(command->arena, &verifier, model, NULL, &command->diags).verdict, verdict = of_seed;
  if (of_seed == GS_PROVED && !gs_survey_model(&shop, model, &survey, &command->diags))
    verdict = of_seed = GS_UNDECIDED;
  cli_flush(command);
  json_t *results = json_array();
  if (of_seed == GS_PROVED)
    verdict = prove_patterns(command, &verifier, &unit.patterns,
                             (gs_graft_question){&survey, NULL, !no_adapters, limit}, results);
  const char *bounds = gs_format(
      command->arena, "types and shapes at opset %lld, with pattern inputs of rank up to %zu",
      (long long)gs_opset_version(&model->opsets, ""), verifier.max_rank ? verifier.max_rank : GS_DEFAULT_MAX_RANK);
  if (command->json)
    cli_print_json(json_pack("{ss ss ss sO}", "verdict", gs_verdict_name(verdict), "seed", gs_verdict_name(of_seed),
                             "bounds", bounds, "patterns", results));
  else if (of_seed == GS_PROVED)
    printf("bounds: %s\n", bounds);
  else
    printf("the seed itself is %s\n", gs_verdict_name(of_seed));
  json_decref(results);
  return (int)verdict;
}

const cli_command cli_cmd_prove = {"prove", "PATTERN_FILE MODEL [options]",
                                   "Show where each pattern fits a seed and how, or why it cannot.", run};
