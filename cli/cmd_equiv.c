// graftsmith equiv: proves two models equal, or shows inputs on which they differ.
#include "base/json.h"
#include "base/output.h"
#include "cli/inference.h"
#include "cli/setup.h"
#include "cli/sizes.h"
#include "frontend/frontend.h"
#include "verify/value/equiv.h"

enum { MOST_EFFORT = 100000 };

typedef struct data_set {
  gs_arena *arena;
  const gs_tensors *inputs;
} data_set;

static bool write_inputs(void *data, const char *draft, gs_diags *diags) {
  const data_set *set = data;
  const char *folder = gs_format(set->arena, "%s/test_data_set_0", draft);
  bool written = !set->inputs->count || gs_make_folder(set->arena, folder, diags);
  for (size_t i = 0; written && i < set->inputs->count; i++) {
    gs_bytes bytes = gs_encode_tensor(set->arena, &set->inputs->items[i]);
    written = gs_write_file(gs_format(set->arena, "%s/input_%zu.pb", folder, i), bytes.data, bytes.size, diags);
  }
  return written;
}

static json_t *parting_json(gs_arena *arena, const gs_parting *parting) {
  static const char *const kinds[] = {[GS_DIFFERENT_INPUTS] = "inputs",
                                      [GS_DIFFERENT_OUTPUTS] = "outputs",
                                      [GS_DIFFERENT_TYPE] = "type",
                                      [GS_DIFFERENT_VALUE] = "value",
                                      [GS_SECOND_FAILS] = "fails"};
  if (!parting->kind)
    return json_null();
  json_t *inputs = json_array(), *index = json_array(), *sizes = json_object();
  GS_EACH (input, parting->inputs)
    json_array_append_new(inputs, json_pack("{so so}", "name", gs_json_string(input->name), "text",
                                            gs_json_string(gs_input_text(arena, input))));
  GS_EACH (position, parting->index)
    json_array_append_new(index, json_integer(*position));
  GS_EACH (size, parting->sizes)
    json_object_set_new(sizes, size->name, json_integer(size->value));
  return json_pack("{ss so so so so so so so}", "kind", kinds[parting->kind], "text", gs_json_string(parting->text),
                   "output", parting->before ? json_integer((json_int_t)parting->output) : json_null(), "index", index,
                   "before", gs_json_string(parting->before), "after", gs_json_string(parting->after), "sizes", sizes,
                   "inputs", inputs);
}

static void print_inputs(cli *cli, const gs_parting *parting) {
  if (parting->sizes.count)
    cli_print_line(cli, "  at %s", gs_sizes_text(cli->arena, &parting->sizes));
  GS_EACH (input, parting->inputs)
    cli_print_line(cli, "  with %s", gs_input_text(cli->arena, input));
}

static void print_result(cli *cli, const gs_equivalence *result) {
  if (cli->json) {
    cli_print_json(json_pack("{ss so so so so}", "verdict", gs_verdict_name(result->verdict), "reason",
                             gs_json_string(result->reason), "bounds", gs_json_strings(&result->bounds),
                             "counterexample", parting_json(cli->arena, &result->difference), "special",
                             parting_json(cli->arena, &result->special)));
    return;
  }
  cli_print_line(cli, "%s: %s", gs_verdict_name(result->verdict), result->reason);
  GS_EACH (bound, result->bounds)
    cli_print_line(cli, "  where %s", *bound);
  print_inputs(cli, &result->difference);
  if (result->special.kind) {
    cli_print_line(cli, "a NaN or an infinity changes: %s", result->special.text);
    print_inputs(cli, &result->special);
  }
}

static int run(cli *cli) {
  cli_options options = {0};
  gs_strings dims = {0}, words;
  const char *folder = NULL;
  uint64_t effort = 100;
  cli_proof_flags flags;
  CLI_OPTIONS(
      cli, &options, {"-o", CLI_TEXT, &folder, "DIR", "write the inputs that part them to DIR/test_data_set_0"},
      {"--dim", CLI_TEXTS, &dims, "NAME=SIZE", "fix a symbolic dimension of BEFORE; an unnamed one is like x[0]"},
      {"--effort", CLI_COUNT, &effort, "PERCENT", "scale the budgets (default 100)"});
  cli_proof_options(cli, &options, &flags);
  // These are about patterns.
  GS_KEEP(option, options, !gs_same(option->name, "--max-rank") && !gs_same(option->name, "--opset"));
  if (!cli_parse(cli, &options, 2, 2, &words))
    return cli->status;
  if (!effort || effort > MOST_EFFORT)
    return cli_usage_error(cli, "--effort needs a number from 1 to %d", MOST_EFFORT);
  gs_model *before = gs_load_model(cli->arena, words.items[0], &cli->diags);
  gs_model *after = gs_load_model(cli->arena, words.items[1], &cli->diags);
  gs_equiv_options wanted = {.effort = (unsigned)effort, .special_values = true};
  gs_file_set set = {folder, "counterexample", &words};
  gs_verifier verifier;
  if (!before || !after || !cli_read_sizes(cli, &dims, before, &wanted.pinned) ||
      !cli_load_verifier(cli, &flags, NULL, &verifier) ||
      (folder && !gs_check_set_file(cli->arena, &set, "test_data_set_0/input_0.pb", &cli->diags)))
    return CLI_BAD_INPUT;
  gs_equivalence result = gs_prove_equivalent(cli->arena, &verifier, before, after, &wanted);
  print_result(cli, &result);
  // An earlier counterexample must not outlive its verdict.
  data_set inputs = {cli->arena, &result.difference.inputs};
  if (folder && (inputs.inputs->count || gs_is_folder(folder)) &&
      !gs_write_set(cli->arena, &set, write_inputs, &inputs, &cli->diags))
    return CLI_BAD_INPUT;
  return (int)result.verdict;
}

const cli_command cli_cmd_equiv = {"equiv", "BEFORE AFTER [-o DIR] [options]",
                                   "Prove that two models compute the same values, or find inputs that part them.",
                                   run};
