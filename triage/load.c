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

static const char *set_folder(gs_arena *arena, const char *folder, size_t index) {
  return gs_format(arena, "%s/test_data_set_%zu", folder, index);
}

// Reads `STEM_N.pb`. A tensor without a name belongs to the value at its position among `places`.
static bool load_tensor(gs_arena *arena, const char *stem, size_t index, const gs_values *places,
                        const gs_values *declared, gs_tensors *tensors, gs_diags *diags) {
  const char *path = gs_format(arena, "%s_%zu.pb", stem, index);
  const gs_source *file = gs_read_file(arena, path, FILE_LIMIT, diags);
  gs_tensor tensor;
  if (!file || !gs_decode_tensor(arena, (gs_bytes){file->text, file->size}, path, &tensor, diags))
    return false;
  if ((!tensor.name || !*tensor.name) && index < places->count)
    tensor.name = places->items[index].name;
  if (!tensor.name || !gs_find_value(declared, tensor.name))
    return gs_error(diags, gs_file_span(arena, path), "the model has no %s '%s'", gs_base_name(stem),
                    tensor.name ? tensor.name : "");
  GS_PUSH(arena, tensors, tensor);
  return true;
}

// Inputs that have an initializer have no position. Outputs are optional, and only tensors are compared.
static bool load_set(gs_arena *arena, const char *folder, const gs_graph *graph, gs_data_set *set, gs_diags *diags) {
  const char *input = gs_format(arena, "%s/input", folder), *output = gs_format(arena, "%s/output", folder);
  gs_values fed = graph->inputs;
  GS_UNSHARE(arena, &fed);
  GS_KEEP(value, fed, !gs_find_tensor(&graph->initializers, value->name));
  for (size_t i = 0; i < fed.count || gs_file_exists(gs_format(arena, "%s_%zu.pb", input, i)); i++)
    if (!load_tensor(arena, input, i, &fed, &graph->inputs, &set->inputs, diags))
      return false;
  for (size_t i = 0; i < graph->outputs.count; i++)
    if (graph->outputs.items[i].type.kind <= GS_TYPE_TENSOR &&
        gs_file_exists(gs_format(arena, "%s_%zu.pb", output, i)) &&
        !load_tensor(arena, output, i, &graph->outputs, &graph->outputs, &set->expected, diags))
      return false;
  return true;
}

static bool load_tolerances(gs_arena *arena, const char *path, gs_test *test, gs_diags *diags) {
  const gs_source *file = gs_read_file(arena, path, FILE_LIMIT, diags);
  if (!file)
    return false;
  json_error_t error;
  const json_t *stored = gs_json_keep(arena, json_loadb(file->text, file->size, 0, &error));
  test->rtol = json_number_value(json_object_get(stored, "rtol"));
  test->atol = json_number_value(json_object_get(stored, "atol"));
  return stored || gs_error(diags, gs_file_span(arena, path), "line %d: %s", error.line, error.text);
}

// A finding is about its own inputs; on others it might only show another bug.
static bool load_sets(gs_arena *arena, const char *folder, gs_test *test, gs_diags *diags) {
  for (size_t i = 0; gs_is_folder(set_folder(arena, folder, i)); i++) {
    gs_data_set set = {0};
    if (!load_set(arena, set_folder(arena, folder, i), &test->model->graph, &set, diags))
      return false;
    if (i) {
      GS_PUSH(arena, &test->more, set);
    } else {
      test->inputs = set.inputs;
      test->expected = set.expected;
    }
  }
  if (gs_file_exists(gs_format(arena, "%s/config.json", folder)))
    test->scrutiny = GS_AS_STORED;
  const char *tolerances = gs_format(arena, "%s/data.json", folder);
  return !gs_file_exists(tolerances) || load_tolerances(arena, tolerances, test, diags);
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
    drawn.confined = test->confined;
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
  if (!bare.model || !gs_check_data(bare.model, diags) ||
      (!gs_needs_external_data(arena, bare.model) && !gs_encode_model(arena, bare.model, &encoded, diags)))
    return false;
  bare.outputs = bare.model->graph.outputs;
  bare.scrutiny = GS_THOROUGH;
  GS_EACH (input, bare.model->graph.inputs)
    if (input->range)
      GS_PUSH(arena, &bare.confined, input->name);
  const char *folder = gs_parent_folder(arena, path);
  bool has_folder = gs_starts_with(bare.seed, "model.");
  if (has_folder && !load_config(arena, folder, &bare, diags))
    return false;
  if (has_folder && gs_is_folder(set_folder(arena, folder, 0))) {
    if (!load_sets(arena, folder, &bare, diags))
      return false;
    GS_PUSH(arena, tests, bare);
    return true;
  }
  for (size_t draw = 0; draw < draws; draw++) {
    gs_test test = bare;
    if (!draw_inputs(arena, rules, draw, &test, diags))
      return false;
    test.index = draw;
    test.scrutiny = draw ? GS_USUAL : GS_THOROUGH;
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
