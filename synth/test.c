// A test as files: ONNX's backend-test layout, and a line of the manifest (docs/reference/generating.md).
#include "synth/test.h"

#include <inttypes.h>

#include "base/file.h"
#include "frontend/frontend.h"
#include "ir/json.h"

#define ID_FORMAT "%06" PRIu64

const char *gs_strategy_name(gs_strategy strategy) {
  static const char *const names[] = {[GS_REUSE] = "reuse", [GS_ADAPT] = "adapt", [GS_BRANCH] = "branch"};
  return names[strategy];
}

const char *gs_test_id(gs_arena *arena, uint64_t index) { return gs_format(arena, ID_FORMAT, index); }

static json_t *graft_json(const gs_graft *graft) {
  static const char *const enclosures[] = {[GS_IN_IF] = "If", [GS_IN_LOOP] = "Loop", [GS_IN_FUNCTION] = "function"};
  json_t *object = json_object();
  json_object_set_new(object, "pattern", gs_json_string(graft->pattern));
  json_object_set_new(object, "triggers", gs_json_strings(&graft->triggers));
  json_object_set_new(object, "strategy", json_string(gs_strategy_name(graft->strategy)));
  json_object_set_new(object, "near_miss", gs_json_string(graft->near_miss));
  json_object_set_new(object, "nodes", gs_json_strings(&graft->nodes));
  json_object_set_new(object, "adapters", gs_json_strings(&graft->adapters));
  if (graft->enclosure != GS_IN_GRAPH)
    json_object_set_new(object, "inside", json_string(enclosures[graft->enclosure]));
  if (graft->probes.count)
    json_object_set_new(object, "probes", gs_json_strings(&graft->probes));
  return object;
}

json_t *gs_test_manifest(const gs_test *test) {
  json_t *line = json_object(), *grafts = json_array();
  GS_EACH (graft, test->grafts)
    json_array_append_new(grafts, graft_json(graft));
  json_object_set_new(line, "version", json_integer(GS_BATCH_VERSION));
  json_object_set_new(line, "id", json_sprintf(ID_FORMAT, test->index));
  json_object_set_new(line, "model", json_sprintf(ID_FORMAT "/model.onnx", test->index));
  json_object_set_new(line, "seed", gs_json_string(test->seed));
  if (test->habits.count)
    json_object_set_new(line, "habits", gs_json_strings(&test->habits));
  json_object_set_new(line, "outputs", gs_json_values(&test->outputs));
  json_object_set_new(line, "grafts", grafts);
  if (test->expected.count) {
    json_t *kinds = json_pack("[s]", "ordinary values");
    GS_EACH (set, test->more)
      json_array_append_new(kinds, gs_json_string(set->kind));
    json_object_set_new(line, "data_sets", kinds);
  }
  if (test->config.count)
    json_object_set_new(line, "config", gs_json_settings(&test->config));
  return line;
}

// A new folder needs none of the care with which gs_save_model replaces a file.
static bool write_model(gs_arena *arena, const gs_model *model, const char *path, gs_diags *diags) {
  gs_bytes bytes;
  if (gs_needs_external_data(arena, model))
    return gs_save_model(arena, model, path, diags);
  return gs_encode_model(arena, model, &bytes, diags) && gs_write_file(path, bytes.data, bytes.size, diags);
}

static bool write_tensors(gs_arena *arena, const gs_tensors *tensors, const char *stem, gs_diags *diags) {
  for (size_t i = 0; i < tensors->count; i++) {
    gs_bytes bytes = gs_encode_tensor(arena, &tensors->items[i]);
    if (!gs_write_file(gs_format(arena, "%s_%zu.pb", stem, i), bytes.data, bytes.size, diags))
      return false;
  }
  return true;
}

gs_tensors gs_earlier_inputs(gs_arena *arena, const gs_test *test) {
  gs_tensors inputs = test->inputs;
  GS_UNSHARE(arena, &inputs);
  GS_EACH (input, inputs) {
    const gs_tensor *earlier = gs_find_tensor(&test->earlier, input->name);
    const gs_value *declared = gs_find_value(&test->model->graph.inputs, input->name);
    bool fits = earlier && declared && earlier->dtype == input->dtype && earlier->dims.count == input->dims.count;
    for (size_t i = 0; fits && i < input->dims.count && i < declared->type.dims.count; i++)
      fits = declared->type.dims.items[i].kind != GS_DIM_FIXED || earlier->dims.items[i] == input->dims.items[i];
    if (fits)
      *input = *earlier;
  }
  return inputs;
}

bool gs_write_test(gs_arena *arena, const gs_test *test, const char *folder, gs_diags *diags) {
  if (!gs_make_folder(arena, folder, diags) ||
      !write_model(arena, test->model, gs_format(arena, "%s/model.onnx", folder), diags))
    return false;
  gs_data_sets sets = {0};
  for (size_t i = 0; test->earlier.count && i <= test->more_earlier_runs; i++)
    GS_PUSH(arena, &sets, (gs_data_set){.inputs = gs_earlier_inputs(arena, test)});
  GS_PUSH(arena, &sets, (gs_data_set){.inputs = test->inputs, .expected = test->expected});
  GS_EACH (set, test->more)
    GS_PUSH(arena, &sets, *set);
  for (size_t i = 0; i < sets.count; i++) {
    const char *data = gs_format(arena, "%s/test_data_set_%zu", folder, i);
    if (!gs_make_folder(arena, data, diags) ||
        !write_tensors(arena, &sets.items[i].inputs, gs_format(arena, "%s/input", data), diags) ||
        !write_tensors(arena, &sets.items[i].expected, gs_format(arena, "%s/output", data), diags))
      return false;
  }
  const char *limits = gs_format(arena, "{\"rtol\": %g, \"atol\": %g}\n", test->rtol, test->atol);
  return !test->expected.count || !test->rtol ||
         gs_write_file(gs_format(arena, "%s/data.json", folder), limits, strlen(limits), diags);
}
