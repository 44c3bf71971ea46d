// graftsmith infer: the dtype and shape of every tensor of a model, and what it requires of its inputs.
#include "cli/inference.h"
#include "cli/setup.h"
#include "cli/sizes.h"
#include "frontend/frontend.h"
#include "ir/json.h"

static void print_values(cli *cli, const char *heading, const gs_values *values) {
  cli_print_line(cli, "%s", heading);
  GS_EACH (value, *values) {
    gs_text type = {.arena = cli->arena};
    gs_print_type(&type, &value->type);
    cli_print_line(cli, "  %s: %s", value->name, value->type.kind == GS_TYPE_NONE ? "unknown" : gs_text_string(&type));
  }
}

static void print_inference(cli *cli, const gs_inference *inference) {
  if (cli->json) {
    json_t *result = json_object();
    cli_add_inference(cli, result, inference);
    json_object_set_new(result, "outputs", gs_json_values(&inference->outputs));
    json_object_set_new(result, "values", gs_json_values(&inference->values));
    json_object_set_new(result, "diagnostics", cli_diags_json(&cli->diags));
    cli_print_json(result);
    return;
  }
  print_values(cli, "values", &inference->values);
  print_values(cli, "outputs", &inference->outputs);
  cli_print_requirements(cli, inference, "");
  cli_print_line(cli, "%s", gs_verdict_name(inference->verdict));
}

static int run(cli *cli) {
  cli_options options = {0};
  gs_strings dims = {0}, words;
  cli_proof_flags flags;
  CLI_OPTIONS(cli, &options,
              {"--dim", CLI_TEXTS, &dims, "NAME=SIZE", "fix a symbolic dimension; an unnamed one is like x[0]"});
  cli_proof_options(cli, &options, &flags);
  if (!cli_parse(cli, &options, 1, 1, &words))
    return cli->status;
  gs_model *model = gs_load_model(cli->arena, words.items[0], &cli->diags);
  gs_sizes pinned = {0};
  gs_verifier verifier;
  if (!model || !cli_read_sizes(cli, &dims, model, &pinned) || !cli_load_verifier(cli, &flags, NULL, &verifier))
    return CLI_BAD_INPUT;
  gs_inference inference = gs_infer(cli->arena, &verifier, model, &pinned, &cli->diags);
  print_inference(cli, &inference);
  return (int)inference.verdict;
}

const cli_command cli_cmd_infer = {"infer", "MODEL [--dim N=4]... [options]",
                                   "Infer the dtype and shape of every tensor, and what the inputs must meet.", run};
