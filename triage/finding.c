// A finding's folder: the model, its inputs and config, a reproducer, and a report that is ready to file.
#include <string.h>

#include "base/file.h"
#include "base/version.h"
#include "frontend/frontend.h"
#include "ir/json.h"
#include "triage/cause.h"
#include "triage/compare.h"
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

static const char *headline(const gs_trial *trial) {
  static const char *const differences[] = {[GS_VALUES_DIFFER] = "changes the values of an output",
                                            [GS_SHAPES_DIFFER] = "changes the shape of an output",
                                            [GS_DTYPES_DIFFER] = "changes the dtype of an output"};
  if (trial->result == GS_MISMATCH)
    return differences[trial->difference.kind];
  if (trial->result == GS_OPTIMISER_ERROR)
    return trial->optimised.status == GS_REJECTED ? "makes a model fail to load" : "makes a model fail to run";
  return trial->result == GS_CRASH ? "makes a model crash" : "makes a model hang";
}

static void put_title(gs_text *out, const gs_finding *finding) {
  const gs_trial *trial = &finding->trial;
  const char *blamed = finding->passes.count ? gs_join(out->arena, &finding->passes, " + ") : "Optimisation";
  if (!trial->defect)
    gs_putf(out, "# %s %s\n\n", blamed, headline(trial));
  else if (trial->plain.inspection.defect)
    gs_putf(out, "# %s reports: %s\n\n", trial->plain.inspection.tool, trial->defect->what);
  else
    gs_putf(out, "# %s makes %s report: %s\n\n", blamed, trial->optimised.inspection.tool, trial->defect->what);
}

static void put_facts(gs_text *out, const gs_target *target, const gs_finding *finding) {
  gs_arena *arena = out->arena;
  const char *passes = gs_join(arena, &finding->passes, " and ");
  bool when_plain = finding->trial.plain.inspection.defect;
  put_title(out, finding);
  gs_putf(out, "- Compiler: %s %s\n", target->name, target->version);
  if (!when_plain)
    gs_putf(out, *passes ? "- Cured by switching off %s\n" : "- No pass that can be switched off cures it%s\n", passes);
  if (finding->wrong_side)
    gs_putf(out, "- ONNX's reference evaluator says that the %s result is the wrong one\n", finding->wrong_side);
  gs_putf(out, "- The model %s with optimisation off, %s\n", when_plain ? "has it even" : "runs",
          finding->proved ? "and is proved valid" : "but is not proved valid");
  gs_put(out, "- Found by Graftsmith " GS_VERSION "\n\n");
  gs_text notes = {.arena = arena};
  GS_EACH (setting, finding->test.config)
    gs_putf(&notes, "config: %s = %s\n", setting->key, setting->value);
  if (finding->disabled.count)
    gs_putf(&notes, "always off: %s\n", gs_join(arena, &finding->disabled, ", "));
  GS_EACH (condition, finding->conditions)
    gs_putf(&notes, "the pass is right without: %s\n", *condition);
  if (notes.size)
    put_fenced(out, gs_text_string(&notes));
}

static const char *report(gs_arena *arena, const gs_target *target, const gs_finding *finding, const gs_text *model) {
  const gs_trial *trial = &finding->trial;
  gs_text out = {.arena = arena};
  put_facts(&out, target, finding);
  gs_put(&out, "## Model\n\n");
  if (model->size <= SHOWN_MODEL_BYTES)
    put_fenced(&out, gs_text_string(model));
  else
    gs_put(&out, "See `model.onnxtxt`.\n\n");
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
  gs_put(&out, "## Expected: optimisation off\n\n");
  put_tensors(&out, &trial->plain.outputs, &trial->difference);
  gs_put(&out, "## Actual: optimisation on\n\n");
  if (trial->result == GS_MISMATCH)
    put_tensors(&out, &trial->optimised.outputs, &trial->difference);
  put_fenced(&out, trial->result == GS_MISMATCH ? trial->detail : trial->optimised.message);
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

bool gs_write_finding(gs_arena *arena, const gs_target *target, const gs_finding *finding, const char *folder,
                      gs_diags *diags) {
  gs_text model = {.arena = arena};
  gs_print_model(&model, finding->test.model);
  const json_t *config = gs_json_keep(
      arena, json_pack("{si so}", "version", GS_CONFIG_VERSION, "config", gs_json_settings(&finding->test.config)));
  return gs_make_folder(arena, folder, diags) && gs_write_test(arena, &finding->test, folder, diags) &&
         write_text(arena, folder, "model.onnxtxt", gs_text_string(&model), diags) &&
         write_text(arena, folder, "config.json", gs_format(arena, "%s\n", gs_json_text(arena, config)), diags) &&
         write_text(arena, folder, "report.md", report(arena, target, finding, &model), diags) &&
         (!finding->reproducer || write_text(arena, folder, "repro.py", finding->reproducer, diags));
}

static json_t *inspection_json(const gs_trial *trial) {
  const gs_inspection *inspection = &trial->optimised.inspection;
  return json_pack("{so so so so so}", "name", gs_json_string(inspection->tool), "checked",
                   gs_json_string(trial->unchecked ? NULL : inspection->scope), "unchecked",
                   gs_json_string(trial->unchecked), "report",
                   gs_json_string(trial->defect ? trial->defect->text : NULL), "ignored",
                   gs_json_strings(&inspection->ignored));
}

json_t *gs_finding_json(const gs_target *target, const gs_finding *finding) {
  const gs_trial *trial = &finding->trial;
  json_t *result =
      json_pack("{ss so so so so s{so so}}", "verdict", gs_verdict_name_of(trial), "passes",
                gs_json_strings(&finding->passes), "detail", gs_json_string(trial->detail), "fired",
                gs_json_strings(&trial->optimised.passes), "wrong_side", gs_json_string(finding->wrong_side), "target",
                "name", gs_json_string(target->name), "version", gs_json_string(target->version));
  if (trial->optimised.inspection.tool || trial->unchecked)
    json_object_set_new(result, "sanitizer", inspection_json(trial));
  return result;
}
