// graftsmith convert: between ONNX's protobuf and text.
#include "cli/cli.h"
#include "frontend/frontend.h"
#include "frontend/limits.h"
#include "ir/file.h"
#include "ir/json.h"

// What the input has and the output will lack.
static gs_strings dropped_parts(cli *cli, const char *input, const gs_model *model, const char *output) {
  gs_strings dropped = {0};
  if (gs_has_extension(input, ".onnx")) {
    gs_arena *scratch = gs_arena_new(cli->arena);
    const gs_source *file = gs_read_file(scratch, input, GS_MAX_BINARY_SIZE, &cli->diags);
    if (file)
      dropped = gs_unheld_fields(cli->arena, (gs_bytes){file->text, file->size});
    gs_arena_free(scratch);
  }
  GS_EACH (value, model->graph.inputs)
    if ((value->is_const || value->range) && gs_has_extension(output, ".onnx"))
      GS_PUSH(cli->arena, &dropped,
              gs_format(cli->arena, "the %s of input '%s'", value->is_const ? "`const`" : "bounds", value->name));
  return dropped;
}

static int run_convert(cli *cli) {
  const char *output = NULL;
  cli_options options = {0};
  gs_strings words = {0};
  CLI_OPTIONS(cli, &options, {"-o", CLI_TEXT, &output, "OUT", "the file to write: .onnx, .gs or .onnxtxt"});
  if (!cli_parse(cli, &options, 1, 1, &words))
    return cli->status;
  if (!output)
    return cli_usage_error(cli, "-o is needed");
  const char *input = words.items[0];
  const gs_model *model = gs_load_model(cli->arena, input, &cli->diags);
  if (!model || !gs_check_data(model, &cli->diags))
    return CLI_BAD_INPUT;
  gs_strings dropped = dropped_parts(cli, input, model, output);
  if (!gs_save_model(cli->arena, model, output, &cli->diags))
    return CLI_BAD_INPUT;
  if (dropped.count > 0)
    gs_warning(&cli->diags, gs_file_span(cli->arena, input), "not carried over: %s",
               gs_join(cli->arena, &dropped, ", "));
  if (cli->json)
    cli_print_json(json_pack("{s:o, s:o}", "output", gs_json_string(output), "dropped", gs_json_strings(&dropped)));
  return CLI_OK;
}

const cli_command cli_cmd_convert = {"convert", "MODEL -o OUT", "Convert a model between .onnx and text, by extension.",
                                     run_convert};
