// A finding's folder: the model, its inputs and config, a reproducer, and a report that is ready to file.
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/version.h"
#include "frontend/frontend.h"
#include "ir/json.h"
#include "triage/cause.h"
#include "triage/compare.h"
#include "triage/title.h"
#include "worker/service/protocol.h"

enum { SHOWN_ELEMENTS = 16, SHOWN_MODEL_BYTES = 8000 };

// The fence is longer than any run of backticks in the text, so no name or message can break out.
static void put_fenced(gs_text *out, const char *text) {
  size_t longest = 2;
  for (const char *at = strchr(text, '`'); at; at = strchr(at + strspn(at, "`"), '`'))
    longest = strspn(at, "`") > longest ? strspn(at, "`") : longest;
  char *fence = memset(GS_ARRAY(out->arena, char, longest + 2), '`', longest + 1);
  size_t size = strlen(text);
  gs_putf(out, "%s\n%s%s%s\n\n", fence, text, size && text[size - 1] == '\n' ? "" : "\n", fence);
}

// With the wrong element in view, if `difference` is in one of them.
static void put_tensors(gs_text *out, const gs_tensors *tensors, const gs_difference *difference) {
  gs_text text = {.arena = out->arena};
  GS_EACH (tensor, *tensors) {
    size_t wrong = difference->kind && gs_same(tensor->name, difference->output) ? difference->element : 0;
    gs_putf(&text, "%s %s = ", gs_tensor_type_text(out->arena, tensor), tensor->name);
    gs_print_elements(&text, tensor, wrong - wrong % SHOWN_ELEMENTS, SHOWN_ELEMENTS);
    gs_put(&text, "\n");
  }
  put_fenced(out, gs_text_string(&text));
}

static void put_facts(gs_text *out, const gs_target *target, const gs_finding *finding) {
  gs_arena *arena = out->arena;
  const char *passes = gs_join(arena, &finding->passes, " and ");
  bool when_plain = finding->trial.plain.inspection.defect || finding->trial.unoptimised;
  gs_putf(out, "# %s\n\n", gs_title(arena, finding));
  gs_putf(out, "- Compiler: %s %s\n", target->name, target->version);
  if (!when_plain)
    gs_putf(out, *passes ? "- Cured by switching off %s\n" : "- No pass that can be switched off cures it%s\n", passes);
  if (finding->wrong_side && !when_plain)
    gs_putf(out, "- By the operators' definitions, the %s result is the wrong one\n", finding->wrong_side);
  gs_putf(out, "- The model %s with optimisation off, %s\n", when_plain ? "fails even" : "runs",
          finding->proved ? "and is proved valid" : "but is not proved valid");
  gs_put(out, "- Found by Graftsmith " GS_VERSION "\n\n");
  gs_text notes = {.arena = arena};
  GS_EACH (setting, finding->test.config)
    gs_putf(&notes, "config: %s = %s\n", setting->key, setting->value);
  if (finding->disabled.count)
    gs_putf(&notes, "always off: %s\n", gs_join(arena, &finding->disabled, ", "));
  if (notes.size)
    put_fenced(out, gs_text_string(&notes));
}

static const char *model_text(gs_arena *arena, const gs_model *model) {
  gs_text text = {.arena = arena};
  gs_print_model(&text, model);
  return gs_text_string(&text);
}

static void put_model(gs_text *out, const gs_model *model, const char *file) {
  const char *text = model_text(out->arena, model);
  if (strlen(text) <= SHOWN_MODEL_BYTES)
    put_fenced(out, text);
  else
    gs_putf(out, "See `%s`.\n\n", file);
}

// NULL too where only the inputs differ.
static const gs_model *passing_model(gs_arena *arena, const gs_finding *finding) {
  const gs_model *model = finding->passing ? finding->passing->model : NULL;
  return model && !gs_same(model_text(arena, model), model_text(arena, finding->test.model)) ? model : NULL;
}

static void put_relatives(gs_text *out, const gs_finding *finding) {
  if (finding->optimised) {
    gs_put(out, "## What the optimiser made of it\n\n");
    put_model(out, finding->optimised, "optimised.onnx");
  }
  if (finding->guard) {
    gs_put(out, "## The missing guard\n\nThe rewrite is proved if it applies only under this condition:\n\n");
    put_fenced(out, gs_format(out->arena, "when %s", finding->guard));
    gs_put(out, "This is the whole rewrite, as a pattern for `graftsmith check`:\n\n");
    put_fenced(out, finding->guarded_rewrite);
  }
  if (!finding->passing)
    return;
  if (!passing_model(out->arena, finding)) {
    gs_put(out, "## The nearest inputs that pass\n\n");
    put_tensors(out, &finding->passing->inputs, &(gs_difference){0});
    return;
  }
  gs_putf(out, "## The nearest model that passes\n\n%s\n\n",
          finding->trial.unoptimised ? "The result is right here. This is no longer so:"
          : finding->passing_fires   ? "The pass fires here too, and is right. This is no longer so:"
                                     : "The pass does not fire here. This is no longer so:");
  put_fenced(out, finding->passing_lacks);
  put_model(out, finding->passing->model, "passing.onnxtxt");
}

static const gs_tensors *expected_outputs(const gs_trial *trial) {
  return trial->unoptimised ? &trial->expected : &trial->plain.outputs;
}

static const char *report(gs_arena *arena, const gs_target *target, const gs_finding *finding) {
  const gs_trial *trial = &finding->trial;
  gs_text out = {.arena = arena};
  put_facts(&out, target, finding);
  gs_put(&out, "## Model\n\n");
  put_model(&out, finding->test.model, "model.onnxtxt");
  if (finding->test.inputs.count) {
    gs_put(&out, "## Inputs\n\n");
    put_tensors(&out, &finding->test.inputs, &(gs_difference){0});
  }
  if (trial->defect) {
    gs_put(&out, "## The sanitizer's report\n\n");
    put_fenced(&out, trial->defect->text);
    gs_putf(
        &out,
        "## To reproduce\n\n`graftsmith replay model.onnx --sanitizer %s`, with your `--target`, `--custom-ops` and "
        "`--rules`.\n",
        trial->optimised.inspection.tool);
    return gs_text_string(&out);
  }
  if (finding->test.earlier.count) {
    gs_put(&out, "## The inputs of the run before it, on the same compiled model\n\n");
    gs_tensors earlier = gs_earlier_inputs(arena, &finding->test);
    put_tensors(&out, &earlier, &(gs_difference){0});
  }
  if (expected_outputs(trial)->count) {
    gs_put(&out, trial->unoptimised ? "## Expected\n\n" : "## Expected: optimisation off\n\n");
    put_tensors(&out, expected_outputs(trial), &trial->difference);
  }
  gs_putf(&out, "## Actual: optimisation %s\n\n", trial->unoptimised ? "off" : "on");
  if (trial->result == GS_MISMATCH)
    put_tensors(&out, &trial->optimised.outputs, &trial->difference);
  put_fenced(&out, trial->result == GS_MISMATCH ? trial->detail : trial->optimised.message);
  put_relatives(&out, finding);
  gs_put(&out, "## To reproduce\n\n");
  if (finding->reproducer)
    gs_put(&out,
           "`python repro.py` needs only the compiler and `model.onnx`, and fails for as long as the bug lives.\n");
  gs_put(&out, "`graftsmith replay model.onnx`, with your `--target`, also blames the passes.\n");
  return gs_text_string(&out);
}

static bool write_text(gs_arena *arena, const char *folder, const char *name, const char *text, gs_diags *diags) {
  return gs_write_file(gs_format(arena, "%s/%s", folder, name), text, strlen(text), diags);
}

static bool write_json(gs_arena *arena, const char *folder, const char *name, json_t *json, gs_diags *diags) {
  return write_text(arena, folder, name, gs_format(arena, "%s\n", gs_json_text(arena, gs_json_keep(arena, json))),
                    diags);
}

static bool write_relatives(gs_arena *arena, const gs_finding *finding, const char *folder, gs_diags *diags) {
  const gs_model *passing = passing_model(arena, finding);
  const struct {
    const gs_model *model;
    const char *name;
  } files[] = {{finding->optimised, "optimised.onnx"}, {passing, "passing.onnx"}, {passing, "passing.onnxtxt"}};
  for (size_t i = 0; i < GS_COUNT(files); i++)
    if (files[i].model &&
        !gs_save_model(arena, files[i].model, gs_format(arena, "%s/%s", folder, files[i].name), diags))
      return false;
  return true;
}

bool gs_write_finding(gs_arena *arena, const gs_target *target, const gs_finding *finding, const char *folder,
                      gs_diags *diags) {
  return gs_make_folder(arena, folder, diags) && gs_write_test(arena, &finding->test, folder, diags) &&
         write_text(arena, folder, "model.onnxtxt", model_text(arena, finding->test.model), diags) &&
         write_json(
             arena, folder, "config.json",
             json_pack("{si so}", "version", GS_CONFIG_VERSION, "config", gs_json_settings(&finding->test.config)),
             diags) &&
         write_json(arena, folder, "finding.json", gs_finding_json(arena, target, finding), diags) &&
         write_relatives(arena, finding, folder, diags) &&
         write_text(arena, folder, "report.md", report(arena, target, finding), diags) &&
         (!finding->reproducer || write_text(arena, folder, "repro.py", finding->reproducer, diags));
}

static json_t *element_json(gs_arena *arena, const gs_tensor *tensor, size_t index) {
  if (tensor->dtype == GS_STRING)
    return json_null();
  double value = gs_tensor_real(tensor, index);
  if (!gs_dtype_is_float(tensor->dtype) && tensor->dtype != GS_UINT64)
    return json_integer(gs_tensor_int(tensor, index));
  return isfinite(value) ? json_real(value) : json_string(isnan(value) ? "nan" : gs_format(arena, "%f", value));
}

// Null unless values differ.
static json_t *difference_json(gs_arena *arena, const gs_trial *trial) {
  const gs_difference *difference = &trial->difference;
  if (trial->result != GS_MISMATCH || difference->kind != GS_VALUES_DIFFER)
    return json_null();
  const gs_tensor *expected = gs_find_tensor(expected_outputs(trial), difference->output);
  const gs_tensor *actual = gs_find_tensor(&trial->optimised.outputs, difference->output);
  if (!expected || !actual || difference->element >= gs_tensor_count(expected) ||
      difference->element >= gs_tensor_count(actual))
    return json_null();
  json_t *index = json_array();
  for (size_t axis = expected->dims.count, rest = difference->element; axis-- > 0;
       rest /= (size_t)expected->dims.items[axis])
    json_array_insert_new(index, 0, json_integer((json_int_t)(rest % (size_t)expected->dims.items[axis])));
  return json_pack("{so so so so}", "output", gs_json_string(difference->output), "index", index, "expected",
                   element_json(arena, expected, difference->element), "actual",
                   element_json(arena, actual, difference->element));
}

static json_t *account_json(gs_arena *arena, const gs_finding *finding) {
  return json_pack("{so so so so so so}", "title", gs_json_string(gs_title(arena, finding)), "operator",
                   gs_json_string(finding->trial.op), "condition", gs_json_string(finding->circumstance), "guard",
                   gs_json_string(finding->guard), "passing_lacks", gs_json_string(finding->passing_lacks),
                   "difference", difference_json(arena, &finding->trial));
}

static json_t *inspection_json(const gs_trial *trial) {
  const gs_inspection *inspection = &trial->optimised.inspection;
  return json_pack("{so so so so so}", "name", gs_json_string(inspection->tool), "checked",
                   gs_json_string(trial->unchecked ? NULL : inspection->scope), "unchecked",
                   gs_json_string(trial->unchecked), "report",
                   gs_json_string(trial->defect ? trial->defect->text : NULL), "ignored",
                   gs_json_strings(&inspection->ignored));
}

json_t *gs_finding_json(gs_arena *arena, const gs_target *target, const gs_finding *finding) {
  const gs_trial *trial = &finding->trial;
  json_t *result =
      json_pack("{ss so so so so s{so so}}", "verdict", gs_verdict_name_of(trial), "passes",
                gs_json_strings(&finding->passes), "detail", gs_json_string(trial->detail), "fired",
                gs_json_strings(&trial->optimised.passes), "wrong_side", gs_json_string(finding->wrong_side), "target",
                "name", gs_json_string(target->name), "version", gs_json_string(target->version));
  if (trial->result != GS_OK && trial->result != GS_INVALID)
    json_object_update_new(result, account_json(arena, finding));
  if (trial->optimised.inspection.tool || trial->unchecked)
    json_object_set_new(result, "sanitizer", inspection_json(trial));
  return result;
}
