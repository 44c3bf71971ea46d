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
  if (test->config.count)
    json_object_set_new(line, "config", gs_json_settings(&test->config));
  return line;
}

bool gs_write_test(gs_arena *arena, const gs_test *test, const char *folder, gs_diags *diags) {
  const char *data = gs_format(arena, "%s/test_data_set_0", folder);
  gs_bytes bytes;
  if (!gs_encode_model(arena, test->model, &bytes, diags) || !gs_make_folder(arena, folder, diags) ||
      !gs_make_folder(arena, data, diags) ||
      !gs_write_file(gs_format(arena, "%s/model.onnx", folder), bytes.data, bytes.size, diags))
    return false;
  for (size_t i = 0; i < test->inputs.count; i++) {
    bytes = gs_encode_tensor(arena, &test->inputs.items[i]);
    if (!gs_write_file(gs_format(arena, "%s/input_%zu.pb", data, i), bytes.data, bytes.size, diags))
      return false;
  }
  return true;
}
