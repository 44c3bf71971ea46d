// Evaluates cases in the layout of ONNX's node tests, and prints a line of JSON for each output that they store.
//
// Usage: judge [RULES.gs] FOLDER...
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "base/json.h"
#include "frontend/frontend.h"
#include "symexec/elements/elements.h"

// NULL if the file is missing, or holds something other than a tensor.
static const gs_tensor *stored(gs_arena *arena, const char *folder, const char *kind, size_t position,
                               const gs_value *value) {
  gs_diags ignored = {.arena = arena};
  const char *path = gs_format(arena, "%s/%s_%zu.pb", folder, kind, position);
  gs_source *file = gs_read_file(arena, path, SIZE_MAX / 2, &ignored);
  gs_tensor *tensor = GS_NEW(arena, gs_tensor);
  bool plain = value->type.kind == GS_TYPE_TENSOR || value->type.kind == GS_TYPE_NONE;
  return plain && file && gs_decode_tensor(arena, (gs_bytes){file->text, file->size}, path, tensor, &ignored) ? tensor
                                                                                                              : NULL;
}

static const char *shown(gs_arena *arena, gs_dtype dtype, gs_number x) {
  if (!gs_dtype_is_float(dtype))
    return gs_format(arena, "%lld in [%lld, %lld]", (long long)x.integer, (long long)x.least, (long long)x.most);
  return gs_format(arena, "%.10g in [%.10g, %.10g]%s", x.value, x.low, x.high, x.maybe_nan ? " or NaN" : "");
}

// Counts the elements that are `outside` their bounds, and those of them that are also `far` by the tolerance of ONNX's
// runner. Bounds are `vague` if wider than 1 for an integer, and for a float than 1024 units in the last place of the
// greatest element.
static json_t *compared(gs_arena *arena, const gs_array *found, const gs_tensor *tensor) {
  const gs_array *expected = gs_array_of_tensor(arena, tensor);
  if (found->dtype != expected->dtype || found->dims.count != expected->dims.count || found->count != expected->count)
    return json_pack("{s:i, s:i, s:s}", "outside", 1, "far", 1, "first", "the types differ");
  bool real = gs_dtype_is_float(found->dtype);
  double peak = 0x1p-10;
  for (size_t i = 0; real && i < found->count; i++)
    peak = isfinite(gs_number_at(expected, i).value) ? fmax(peak, fabs(gs_number_at(expected, i).value)) : peak;
  double width = fmin(ldexp(1024, -(int)gs_dtype_about(found->dtype)->mantissa_bits), 0.5) * peak;
  json_int_t outside = 0, far = 0, vague = 0;
  const char *first = "";
  for (size_t i = 0; i < found->count; i++) {
    gs_number x = gs_number_at(found, i);
    vague += real ? x.high - x.low > width : (uint64_t)x.most - (uint64_t)x.least > 1;
    if (gs_array_admits(found, tensor, i))
      continue;
    double wanted = gs_number_at(expected, i).value;
    far += !real || !(fabs(x.value - wanted) <= 1e-7 + 1e-3 * fabs(wanted));
    if (!outside++)
      first = gs_format(arena, "element %zu is %s, and not %s", i, shown(arena, found->dtype, x),
                        shown(arena, found->dtype, gs_number_at(expected, i)));
  }
  return json_pack("{s:I, s:I, s:I, s:I, s:s}", "elements", (json_int_t)found->count, "outside", outside, "far", far,
                   "vague", vague, "first", first);
}

static void judge_set(gs_arena *arena, gs_evaluator *evaluator, const gs_graph *graph, const char *folder) {
  gs_map given = {arena};
  for (size_t i = 0; i < graph->inputs.count; i++) {
    const gs_tensor *input = stored(arena, folder, "input", i, &graph->inputs.items[i]);
    if (input)
      gs_map_set(&given, graph->inputs.items[i].name, gs_array_of_tensor(arena, input));
  }
  gs_map arrays = gs_evaluate_model(evaluator, arena, &given);
  for (size_t i = 0; i < graph->outputs.count; i++) {
    const gs_value *output = &graph->outputs.items[i];
    const gs_array *found = gs_map_get(&arrays, output->name);
    const gs_tensor *expected = stored(arena, folder, "output", i, output);
    json_t *line = found->kind == GS_ARRAY_UNKNOWN
                       ? json_pack("{s:s, s:b}", "reason", found->reason, "invalid", found->invalid)
                   : expected ? compared(arena, found, expected)
                              : json_pack("{s:s}", "reason", "no tensor is stored");
    json_object_set_new(line, "folder", gs_json_string(folder));
    json_object_set_new(line, "output", gs_json_string(output->name));
    puts(gs_json_text(arena, line));
    json_decref(line);
  }
}

static void judge_case(gs_arena *arena, const gs_rulebook *rules, const char *folder, gs_diags *diags) {
  const gs_model *model = gs_load_model(arena, gs_format(arena, "%s/model.onnx", folder), diags);
  gs_evaluator *evaluator = model ? gs_evaluator_new(arena, rules, model, NULL) : NULL;
  for (int set = 0; model; set++) {
    const char *data = gs_format(arena, "%s/test_data_set_%d", folder, set);
    if (!gs_is_folder(data))
      break;
    judge_set(arena, evaluator, &model->graph, data);
  }
}

int main(int count, char **arguments) {
  gs_arena *arena = gs_arena_root(NULL, NULL), *scratch = gs_arena_child(arena);
  gs_diags diags = {.arena = arena};
  gs_rulebook *rules = gs_builtin_rulebook(arena, &diags);
  for (int i = 1; i < count && !diags.errors; i++) {
    gs_unit *unit = GS_NEW(arena, gs_unit);
    if (!gs_has_extension(arguments[i], ".gs"))
      judge_case(scratch, rules, arguments[i], &diags);
    else if (gs_load_path(arena, arguments[i], unit, &diags))
      gs_rulebook_add(rules = gs_rulebook_new(arena, rules), unit, &diags);
    if (!diags.errors)
      gs_arena_reset(scratch);
  }
  bool failed = diags.errors;
  fputs(gs_render_diags(arena, &diags), stderr);
  gs_arena_free(arena);
  return failed;
}
