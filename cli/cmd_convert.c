// graftsmith convert: between ONNX's protobuf and text, and from either to a format that a target writes.
#include "base/json.h"
#include "base/output.h"
#include "cli/setup.h"
#include "frontend/builtin.h"
#include "frontend/frontend.h"
#include "frontend/limits.h"
#include "worker/service/protocol.h"

static bool is_text(const char *path) { return gs_has_extension(path, ".gs") || gs_has_extension(path, ".onnxtxt"); }

// The built-in target whose `converts_to` has the path's extension, or NULL.
static const char *target_that_writes(cli *cli, const char *path) {
  gs_strings targets =
      is_text(path) || gs_has_extension(path, ".onnx") ? (gs_strings){0} : gs_builtin_targets(cli->arena);
  GS_EACH (target, targets) {
    gs_unit unit = {0};
    gs_load_builtin(cli->arena, gs_format(cli->arena, GS_TARGET_FILES "%s/declarations/", *target), &unit, &cli->diags);
    GS_EACH (def, unit.defs)
      if (gs_same((*def)->name, "converts_to"))
        GS_EACH (extension, (*def)->result->operands)
          if ((*extension)->name && gs_has_extension(path, (*extension)->name))
            return *target;
  }
  return NULL;
}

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
    if ((value->is_const || value->range) && !is_text(output))
      GS_PUSH(cli->arena, &dropped,
              gs_format(cli->arena, "the %s of input '%s'", value->is_const ? "`const`" : "bounds", value->name));
  return dropped;
}

// The target's own importer writes it, so it is the text that a campaign compiles.
static bool export_model(cli *cli, const char *input, const gs_model *model, const gs_worker_options *options,
                         const char *output) {
  gs_worker *worker = gs_worker_start(cli->arena, options, &cli->diags);
  gs_message request = gs_request_new(cli->arena, "export"), reply;
  gs_bytes bytes;
  if (!worker || !gs_encode_model(cli->arena, model, &bytes, &cli->diags))
    return false;
  GS_PUSH(cli->arena, &request.blobs, bytes);
  gs_outcome outcome = gs_worker_call(cli->arena, worker, &request, 0, &reply);
  if (outcome.status != GS_RAN || reply.blobs.count != 1)
    return gs_error(&cli->diags, gs_file_span(cli->arena, input), "cannot be written as %s: %s", strrchr(output, '.'),
                    outcome.message ? outcome.message : "the worker sent none");
  return gs_replace_file(cli->arena, output, reply.blobs.items[0].data, reply.blobs.items[0].size, &cli->diags);
}

static int run_convert(cli *cli) {
  const char *output = NULL, *python = NULL;
  cli_options options = {0};
  gs_strings words = {0};
  CLI_OPTIONS(cli, &options, {"-o", CLI_TEXT, &output, "OUT", "the file to write: .onnx, .gs, .onnxtxt or .mlir"},
              {"--python", CLI_TEXT, &python, "PATH", "for .mlir, the interpreter that has the compiler"});
  if (!cli_parse(cli, &options, 1, 1, &words))
    return cli->status;
  if (!output)
    return cli_usage_error(cli, "-o is needed");
  const char *input = words.items[0];
  if (!gs_check_output(cli->arena, output, &words, &cli->diags))
    return CLI_BAD_INPUT;
  const gs_model *model = gs_load_model(cli->arena, input, &cli->diags);
  if (!model || !gs_check_data(model, &cli->diags))
    return CLI_BAD_INPUT;
  gs_strings dropped = dropped_parts(cli, input, model, output);
  const gs_worker_options exporter = {.target = target_that_writes(cli, output), .python = python};
  if (exporter.target ? !export_model(cli, input, model, &exporter, output)
                      : !gs_save_model(cli->arena, model, output, &cli->diags))
    return CLI_BAD_INPUT;
  if (dropped.count > 0)
    gs_warning(&cli->diags, gs_file_span(cli->arena, input), "not carried over: %s",
               gs_join(cli->arena, &dropped, ", "));
  if (cli->json)
    cli_print_json(json_pack("{s:o, s:o}", "output", gs_json_string(output), "dropped", gs_json_strings(&dropped)));
  return CLI_OK;
}

const cli_command cli_cmd_convert = {"convert", "MODEL -o OUT",
                                     "Convert a model between .onnx and text, or to .mlir, by extension.", run_convert};
