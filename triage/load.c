// Makes tests of a user's model: with the inputs and config stored beside it, or with drawn inputs.
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "frontend/frontend.h"
#include "triage/triage.h"
#include "worker/service/protocol.h"

#define FILE_LIMIT ((size_t)2 << 30)
#define DRAWN_ELEMENT_LIMIT ((size_t)1 << 28)

static bool read_config(gs_arena *arena, const char *path, const json_t *stored, gs_test *test, gs_diags *diags) {
  json_int_t version = json_integer_value(json_object_get(stored, "version"));
  if (version < 1)
    return gs_error(diags, gs_file_span(arena, path), "expected a JSON object with a \"version\"");
  if (version > GS_CONFIG_VERSION)
    return gs_error(diags, gs_file_span(arena, path), "version %lld is newer than this Graftsmith reads", version);
  test->config = gs_member_settings(arena, stored, "config");
  return true;
}

// A finding has a config.json; a test of a batch has a line in the manifest above it.
static bool load_config(gs_arena *arena, const char *folder, gs_test *test, gs_diags *diags) {
  const char *own = gs_format(arena, "%s/config.json", folder),
             *manifest = gs_format(arena, "%s/../manifest.jsonl", folder);
  const char *path = gs_file_exists(own) ? own : manifest;
  if (!gs_file_exists(path))
    return true;
  const gs_source *file = gs_read_file(arena, path, FILE_LIMIT, diags);
  if (!file)
    return false;
  if (path == own)
    return read_config(arena, path, gs_json_keep(arena, json_loadb(file->text, file->size, 0, NULL)), test, diags);
  char resolved[PATH_MAX];
  const char *id = realpath(folder, resolved) ? gs_base_name(resolved) : "";
  const char *line = strstr(file->text, gs_format(arena, "\"%s/model.onnx\"", id));
  if (!line)
    return true;
  while (line > file->text && line[-1] != '\n')
    line--;
  return read_config(arena, path, gs_json_keep(arena, json_loadb(line, strcspn(line, "\n"), 0, NULL)), test, diags);
}

static const char *input_path(gs_arena *arena, const char *folder, size_t index) {
  return gs_format(arena, "%s/test_data_set_0/input_%zu.pb", folder, index);
}

// A stored tensor without a name belongs to the input at its position, not counting those that have an initializer.
static bool load_inputs(gs_arena *arena, const char *folder, gs_test *test, gs_diags *diags) {
  const gs_graph *graph = &test->model->graph;
  gs_values fed = graph->inputs;
  GS_UNSHARE(arena, &fed);
  GS_KEEP(input, fed, !gs_find_tensor(&graph->initializers, input->name));
  for (size_t i = 0; i < fed.count || gs_file_exists(input_path(arena, folder, i)); i++) {
    const char *path = input_path(arena, folder, i);
    const gs_source *file = gs_read_file(arena, path, FILE_LIMIT, diags);
    gs_tensor tensor;
    if (!file || !gs_decode_tensor(arena, (gs_bytes){file->text, file->size}, path, &tensor, diags))
      return false;
    if (gs_same(tensor.name, "") && i < fed.count)
      tensor.name = fed.items[i].name;
    if (!gs_find_value(&graph->inputs, tensor.name))
      return gs_error(diags, gs_file_span(arena, path), "the model has no input '%s'", tensor.name ? tensor.name : "");
    GS_PUSH(arena, &test->inputs, tensor);
  }
  return true;
}

// For a model that the rules do not prove, about whose inputs nothing is known but their types. Integers are 0 or 1 in
// even draws, which suits indices, and 1 or 2 in odd ones, which suits divisors.
static bool draw_blindly(gs_arena *arena, const gs_value *input, size_t draw, gs_random *random, gs_test *test,
                         gs_diags *diags) {
  gs_ints dims = {0};
  GS_EACH (dim, input->type.dims)
    GS_PUSH(arena, &dims, dim->kind == GS_DIM_FIXED ? dim->size : (int64_t)(1 + draw % 3));
  size_t count;
  if (input->type.kind != GS_TYPE_TENSOR || !gs_element_count(dims.items, dims.count, &count) ||
      count > DRAWN_ELEMENT_LIMIT)
    return gs_error(diags, input->span, "cannot draw a value for the input '%s': it is no tensor, or too large",
                    input->name);
  gs_tensor tensor = gs_tensor_new(arena, input->name, input->type.dtype, dims.items, dims.count);
  for (size_t i = 0; i < count && gs_dtype_about(tensor.dtype)->kind != GS_CLASS_OTHER; i++)
    if (gs_dtype_is_float(tensor.dtype))
      gs_tensor_set_real(&tensor, i, 4 * gs_random_unit(random) - 2);
    else
      gs_tensor_set_int(&tensor, i, gs_random_between(random, 0, 1) + (tensor.dtype != GS_BOOL && draw % 2));
  GS_PUSH(arena, &test->inputs, tensor);
  return true;
}

static bool draw_inputs(gs_arena *arena, const gs_rulebook *rules, size_t draw, gs_test *test, gs_diags *diags) {
  gs_random random = gs_random_start(0, draw);
  gs_test drawn = {0};
  if (gs_test_from_model(arena, rules, NULL, test->model, &random, &drawn, &(gs_diags){.arena = arena})) {
    drawn.config = test->config;
    *test = drawn;
    return true;
  }
  const gs_graph *graph = &test->model->graph;
  GS_EACH (input, graph->inputs)
    if (!gs_find_tensor(&graph->initializers, input->name) && !draw_blindly(arena, input, draw, &random, test, diags))
      return false;
  return true;
}

bool gs_load_tests(gs_arena *arena, const gs_rulebook *rules, const char *path, size_t draws, gs_tests *tests,
                   gs_diags *diags) {
  if (gs_is_folder(path))
    path = gs_format(arena, "%s/model.onnx", path);
  gs_test bare = {.seed = gs_base_name(path), .model = gs_load_model(arena, path, diags)};
  gs_bytes encoded;
  if (!bare.model || !gs_encode_model(arena, bare.model, &encoded, diags))
    return false;
  bare.outputs = bare.model->graph.outputs;
  const char *folder = gs_parent_folder(arena, path);
  if (gs_starts_with(bare.seed, "model.") && gs_is_folder(gs_format(arena, "%s/test_data_set_0", folder))) {
    if (!load_config(arena, folder, &bare, diags) || !load_inputs(arena, folder, &bare, diags))
      return false;
    GS_PUSH(arena, tests, bare);
    return true;
  }
  for (size_t draw = 0; draw < draws; draw++) {
    gs_test test = bare;
    if (!draw_inputs(arena, rules, draw, &test, diags))
      return false;
    GS_PUSH(arena, tests, test);
  }
  return true;
}

bool gs_load_test(gs_arena *arena, const gs_rulebook *rules, const char *path, gs_test *test, gs_diags *diags) {
  gs_tests tests = {0};
  if (!gs_load_tests(arena, rules, path, 1, &tests, diags))
    return false;
  *test = tests.items[0];
  return true;
}
