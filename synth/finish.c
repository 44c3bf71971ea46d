// The last step of every test: the model is proved whole, with its real constants, as it will be written.
#include "synth/finish.h"

#include "base/version.h"
#include "ir/versions.h"
#include "synth/habits.h"
#include "synth/values.h"

static const double CHANCE_TO_KEEP_SYMBOLS = 0.4, CHANCE_OF_DYNAMIC_EXPORT = 0.6, CHANCE_TO_DECLARE_ALL = 0.3;

static int64_t ir_version_for(const gs_workshop *shop, const gs_model *model) {
  int64_t version = gs_ir_version_for(model, GS_IR_WITH_DEFAULTS);
  return shop->support && version > shop->support->newest_ir_version ? shop->support->newest_ir_version : version;
}

bool gs_prove_whole(const gs_workshop *shop, gs_model *model, gs_test_proof *proof, gs_diags *why) {
  gs_survey *survey = &proof->survey;
  model->ir_version = ir_version_for(shop, model);
  gs_path *path = gs_path_new(shop->arena, NULL);
  path->explaining = why;
  *survey = (gs_survey){model, gs_exec_for(path, shop->rules, model), gs_scope_new(path, NULL)};
  survey->exec.support = shop->support;
  survey->exec.ranges = true;
  GS_EACH (input, proof->fed)
    gs_define(survey->scope, input->name, input->fact);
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

// As exporters that have run shape inference do.
static void declare_all(gs_arena *arena, const gs_survey *survey, gs_graph *graph) {
  GS_EACH (node, graph->nodes)
    GS_EACH (name, node->outputs) {
      const gs_fact *fact = **name ? gs_lookup(survey->scope, *name) : NULL;
      if (fact && fact->kind == GS_TYPE_TENSOR && fact->dtype.value && !gs_find_value(&graph->outputs, *name) &&
          !gs_find_value(&graph->value_infos, *name))
        GS_PUSH(arena, &graph->value_infos, typed(arena, survey, *name));
    }
}

// Whether the model now has symbolic dimensions. An export may have them though its seed has none.
static bool add_symbols(const gs_workshop *shop, const gs_seed *seed, const gs_draft *draft, bool exported,
                        gs_model *model, gs_survey *survey) {
  GS_EACH (placed, draft->grafts)
    if (placed->needs_static)
      return false;
  if (!gs_random_chance(shop->random, exported ? CHANCE_OF_DYNAMIC_EXPORT : CHANCE_TO_KEEP_SYMBOLS))
    return false;
  if (exported && !seed->symbolic)
    seed = gs_with_dynamic_sizes(shop->arena, seed, model);
  return seed->symbolic && gs_restore_symbols(shop, seed, model, survey);
}

bool gs_finish_test(const gs_workshop *shop, const gs_seed *seed, const gs_draft *draft, gs_test *test) {
  gs_arena *arena = shop->arena;
  *test = (gs_test){.seed = seed->name, .model = gs_draft_model(arena, draft, seed->name), .config = draft->config};
  test->inputs = gs_draw_inputs(shop, draft, test->model);
  GS_EACH (placed, draft->grafts)
    GS_PUSH(arena, &test->grafts, placed->record);
  gs_enclose_grafts(arena, draft, test);
  test->model->producer_name = "graftsmith";
  test->model->producer_version = GS_VERSION;
  GS_EACH (output, test->model->graph.outputs)
    output->type = (gs_type){0};
  gs_test_proof proof = {0};
  GS_EACH (slot, draft->slots)
    if (slot->origin == GS_FED)
      GS_PUSH(arena, &proof.fed, (gs_fed){slot->name, slot->fact});
  if (!gs_prove_whole(shop, test->model, &proof, NULL))
    return false;
  bool exported = gs_random_chance(shop->random, shop->exports);
  if (exported)
    gs_add_habits(shop, draft, shop->near_misses, test, &proof);
  gs_graph *graph = &test->model->graph;
  GS_EACH (output, graph->outputs)
    GS_PUSH(arena, &test->outputs, typed(arena, &proof.survey, output->name));
  gs_survey symbolic;
  const gs_survey *survey =
      add_symbols(shop, seed, draft, exported, test->model, &symbolic) ? &symbolic : &proof.survey;
  declare_types(arena, draft, survey, graph);
  if (exported && survey == &symbolic)
    GS_PUSH(arena, &test->habits, "dynamic sizes");
  if (exported && gs_random_chance(shop->random, CHANCE_TO_DECLARE_ALL)) {
    declare_all(arena, survey, graph);
    GS_PUSH(arena, &test->habits, "declared types");
  }
  return true;
}
