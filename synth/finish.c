// The last step of every test: the model is proved whole, with its real constants, as it will be written.
#include "synth/finish.h"

#include "base/version.h"
#include "ir/versions.h"
#include "synth/values.h"

static const double CHANCE_TO_KEEP_SYMBOLS = 0.4;

static int64_t ir_version_for(const gs_workshop *shop, const gs_model *model) {
  int64_t version = gs_ir_version_for(model, GS_IR_WITH_DEFAULTS);
  return shop->support && version > shop->support->newest_ir_version ? shop->support->newest_ir_version : version;
}

static bool prove_model(const gs_workshop *shop, const gs_draft *draft, const gs_model *model, gs_survey *survey,
                        gs_diags *why) {
  gs_path *path = gs_path_new(shop->arena, NULL);
  path->explaining = why;
  *survey = (gs_survey){model, gs_exec_for(path, shop->rules, model), gs_scope_new(path, NULL)};
  survey->exec.support = shop->support;
  survey->exec.ranges = true;
  GS_EACH (slot, draft->slots)
    if (slot->origin == GS_FED)
      gs_define(survey->scope, slot->name, slot->fact);
  bool ran = gs_exec_graph(&survey->exec, survey->scope, &model->graph);
  if (!gs_path_is_proof(path, why) || !ran)
    return false;
  GS_EACH (output, model->graph.outputs)
    if (!gs_is_exchangeable(gs_lookup(survey->scope, output->name)))
      return gs_error(why, GS_NOWHERE, "the type of '%s' cannot be predicted", output->name);
  return true;
}

static gs_value typed(gs_arena *arena, const gs_survey *survey, const char *name) {
  return (gs_value){.name = name, .type = gs_fact_type(arena, survey->exec.path, gs_lookup(survey->scope, name), NULL)};
}

// What a graft reads is declared too: many passes need its shape, which a compiler cannot always infer.
static void declare_types(gs_arena *arena, const gs_draft *draft, const gs_survey *survey, gs_graph *graph) {
  GS_EACH (output, graph->outputs)
    *output = typed(arena, survey, output->name);
  GS_EACH (slot, draft->slots)
    if (slot->promise && slot->origin == GS_COMPUTED && !slot->exported && gs_lookup(survey->scope, slot->name))
      GS_PUSH(arena, &graph->value_infos, typed(arena, survey, slot->name));
}

bool gs_finish_test(const gs_workshop *shop, const gs_seed *seed, const gs_draft *draft, gs_test *test, gs_diags *why) {
  gs_arena *arena = shop->arena;
  gs_model *model = gs_draft_model(arena, draft, seed->name);
  *test = (gs_test){.seed = seed->name, .model = model, .config = draft->config};
  test->inputs = gs_draw_inputs(shop, draft, model);
  bool may_keep_symbols = seed->symbolic && gs_random_chance(shop->random, CHANCE_TO_KEEP_SYMBOLS);
  GS_EACH (placed, draft->grafts) {
    GS_PUSH(arena, &test->grafts, placed->record);
    may_keep_symbols &= !placed->needs_static;
  }
  gs_enclose_grafts(arena, draft, test);
  model->ir_version = ir_version_for(shop, model);
  model->producer_name = "graftsmith";
  model->producer_version = GS_VERSION;
  GS_EACH (output, model->graph.outputs)
    output->type = (gs_type){0};
  gs_survey concrete, symbolic;
  if (!prove_model(shop, draft, model, &concrete, why))
    return false;
  GS_EACH (output, model->graph.outputs)
    GS_PUSH(arena, &test->outputs, typed(arena, &concrete, output->name));
  bool keeps_symbols = may_keep_symbols && gs_restore_symbols(shop, seed, model, &symbolic);
  declare_types(arena, draft, keeps_symbols ? &symbolic : &concrete, &model->graph);
  return true;
}
