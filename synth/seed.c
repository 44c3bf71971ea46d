// Proves a model once, and prepares what every test of it starts from.
#include "synth/seed.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "frontend/frontend.h"
#include "ir/versions.h"
#include "synth/site.h"
#include "synth/values.h"

enum {
  SIZE_DRAWS = 4,          // before settling for the smallest sizes
  SIZES_FOR_A_SEED = 6,    // drafts of a seed with symbolic dimensions
  STEPS_FOR_SIZES = 10000, // no further draft is made once they have this many nodes together
  TUNING_STEPS = 40000,    // a draft's tries of other ranges, times its nodes
  MOST_TUNING_TRIES = 200,
  LARGEST_INPUT = 1 << 28, // elements
};

gs_model *gs_without_overrides(gs_arena *arena, const gs_model *model) {
  gs_model *copy = gs_copy_model(arena, model);
  gs_map stored = {.arena = arena};
  GS_EACH (tensor, model->graph.initializers)
    gs_map_set(&stored, tensor->name, tensor);
  copy->graph.inputs = (gs_values){0};
  GS_EACH (input, model->graph.inputs)
    if (!gs_map_get(&stored, input->name))
      GS_PUSH(arena, &copy->graph.inputs, *input);
  return copy;
}

bool gs_survey_model(const gs_workshop *shop, const gs_model *model, gs_survey *survey, gs_diags *why) {
  gs_path *path = gs_path_new(shop->arena, NULL);
  *survey = (gs_survey){model, gs_exec_for(path, shop->rules, model), gs_scope_new(path, NULL)};
  survey->exec.zero_dims = shop->zero_dims;
  GS_EACH (input, model->graph.inputs) {
    gs_fact *fact = gs_input_fact(&survey->exec, input);
    fact->constant = input->is_const;
    gs_define(survey->scope, input->name, fact);
  }
  if (gs_exec_graph(&survey->exec, survey->scope, &model->graph))
    return true;
  gs_path_is_proof(path, why);
  return false;
}

// The draft has a slot for each input already.
static void add_body(gs_arena *arena, gs_draft *draft, const gs_model *model, const gs_scope *scope) {
  gs_names names = {.arena = arena};
  for (size_t i = 0; i < draft->slots.count; i++)
    gs_name_slot(&names, draft->slots.items[i].name, i);
  draft->opsets = model->opsets;
  draft->functions = model->functions;
  gs_insert_graph(arena, draft, &model->graph, 0, GS_SEED, &names, scope);
  GS_EACH (output, model->graph.outputs)
    gs_export_slot(arena, draft, gs_named_slot(&names, output->name));
  gs_index_draft(draft);
}

gs_draft gs_outline(gs_arena *arena, const gs_survey *survey) {
  gs_draft draft = {0};
  GS_EACH (input, survey->model->graph.inputs)
    gs_add_slot(arena, &draft,
                (gs_slot){.name = input->name,
                          .fact = gs_lookup(survey->scope, input->name),
                          .origin = input->is_const ? GS_DRAWN : GS_FED});
  add_body(arena, &draft, survey->model, survey->scope);
  return draft;
}

static bool draft_at(const gs_workshop *shop, const gs_survey *survey, const int64_t *witness, gs_draft *draft,
                     gs_diags *why) {
  gs_arena *arena = shop->arena;
  const gs_model *model = survey->model;
  gs_exec exec = gs_exec_for(gs_path_new(arena, NULL), shop->rules, model);
  exec.ranges = true;
  *draft = (gs_draft){0};
  GS_EACH (input, model->graph.inputs) {
    const gs_fact *fact = gs_lookup(survey->scope, input->name);
    if (fact->kind != GS_TYPE_TENSOR || !fact->ranked)
      return gs_error(why, input->span, "input '%s' is not a tensor of known rank", input->name);
    gs_form form = gs_form_of(arena, fact, witness);
    if (gs_form_size(form) > LARGEST_INPUT)
      return gs_error(why, input->span, "input '%s' has more than %d elements", input->name, LARGEST_INPUT);
    gs_value sized = *input;
    sized.type = gs_tensor_type(arena, form.dtype, form.dims, form.rank);
    gs_add_input(shop, draft, input, gs_input_fact(&exec, &sized), GS_SEED);
  }
  add_body(arena, draft, model, NULL);
  size_t tries = 4 + TUNING_STEPS / (draft->steps.count + 1);
  if (!gs_tune_ranges(shop, draft, tries < MOST_TUNING_TRIES ? tries : MOST_TUNING_TRIES))
    return gs_prove_draft(shop, draft, why);
  gs_index_draft(draft);
  return true;
}

bool gs_draft_of(const gs_workshop *shop, const gs_survey *survey, gs_draft *draft, gs_diags *why) {
  gs_path *path = survey->exec.path;
  int64_t *witness = NULL;
  if (!gs_check_data(survey->model, why))
    return false;
  if (!path->terms.vars.count)
    return draft_at(shop, survey, NULL, draft, why);
  for (int draw = 0; draw < SIZE_DRAWS; draw++)
    if (gs_solve(shop->solver, path, &(gs_question){.random = shop->random, .search_only = true}, &witness) == GS_SAT &&
        draft_at(shop, survey, witness, draft, NULL))
      return true;
  gs_answer answer = gs_solve(shop->solver, path, &(gs_question){.smallest = true}, &witness);
  if (answer == GS_SAT)
    return draft_at(shop, survey, witness, draft, why);
  return gs_error(why, survey->model->graph.span, "found no sizes for its symbolic dimensions: %s",
                  answer == GS_UNSAT ? "none is valid" : gs_solver_reason(shop->solver));
}

static bool lacks_shape(const gs_type *type) {
  return type->kind == GS_TYPE_NONE || (type->kind == GS_TYPE_TENSOR && !type->ranked);
}

bool gs_test_from_model(gs_arena *arena, const gs_rulebook *rules, const gs_support *support, const gs_model *model,
                        gs_random *random, gs_test *test, gs_diags *diags) {
  gs_workshop shop = {arena, rules, support, gs_solver_new(arena), random};
  gs_model *plain = gs_without_overrides(arena, model);
  gs_survey survey;
  gs_draft draft;
  if (!gs_survey_model(&shop, plain, &survey, diags) || !gs_draft_of(&shop, &survey, &draft, diags))
    return false;
  *test = (gs_test){.seed = model->graph.name, .model = gs_copy_model(arena, plain)};
  gs_graph *graph = &test->model->graph;
  test->inputs = gs_draw_inputs(&shop, &draft, test->model);
  // An initializer that can be overridden is no constant to a compiler, so it stays an input, fed with its default.
  if (model->ir_version >= GS_IR_WITH_DEFAULTS && plain->graph.inputs.count < model->graph.inputs.count) {
    GS_EACH (input, model->graph.inputs) {
      const gs_tensor *stored = gs_find_tensor(&model->graph.initializers, input->name);
      if (stored) {
        GS_PUSH(arena, &graph->inputs, *input);
        GS_PUSH(arena, &test->inputs, *stored);
      }
    }
  } else if (model->ir_version < GS_IR_WITH_DEFAULTS) {
    test->model->ir_version = GS_IR_WITH_DEFAULTS;
  }
  gs_values predicted = gs_draft_model(arena, &draft, NULL)->graph.outputs;
  GS_EACH (output, graph->outputs) {
    gs_type inferred = gs_fact_type(arena, survey.exec.path, gs_lookup(survey.scope, output->name), NULL);
    gs_value value = *gs_find_value(&predicted, output->name);
    if (value.type.kind == GS_TYPE_NONE)
      value.type = inferred;
    if (lacks_shape(&output->type))
      output->type = lacks_shape(&inferred) ? value.type : inferred;
    GS_PUSH(arena, &test->outputs, value);
  }
  return true;
}

// Exporters give every graph the same name, so a binary model goes by its file's.
static const char *seed_name(gs_arena *arena, const gs_graph *graph) {
  const gs_source *source = graph->span.source;
  if (!source || source->text)
    return graph->name && *graph->name ? graph->name : "seed";
  const char *base = gs_base_name(source->path), *dot = strrchr(base, '.');
  return dot && dot != base ? gs_strndup(arena, base, (size_t)(dot - base)) : base;
}

static void avoid_prefix(gs_seed *seed, const char *name) {
  if (!name || name[0] != 'g' || name[1] < '0' || name[1] > '9')
    return;
  char *end;
  unsigned long number = strtoul(name + 1, &end, 10);
  if (*end == '_' && number >= seed->first_prefix && number < 1000000000)
    seed->first_prefix = (unsigned)number + 1;
}

// A generated test can be a seed in its turn.
static void avoid_prefixes(gs_seed *seed, const gs_graph *graph) {
  GS_EACH (input, graph->inputs)
    avoid_prefix(seed, input->name);
  GS_EACH (tensor, graph->initializers)
    avoid_prefix(seed, tensor->name);
  GS_EACH (node, graph->nodes) {
    avoid_prefix(seed, node->name);
    GS_EACH (output, node->outputs)
      avoid_prefix(seed, *output);
    GS_EACH (attr, node->attrs)
      GS_EACH (inner, attr->graphs)
        avoid_prefixes(seed, *inner);
  }
}

static bool can_be_a_test(const gs_draft *draft, const gs_graph *graph, gs_diags *why) {
  GS_EACH (slot, draft->slots)
    if ((slot->exported || slot->origin == GS_FED) && !gs_is_exchangeable(slot->fact))
      return gs_error(why, graph->span, "'%s' is not a tensor with a predictable shape and a dtype that NumPy has",
                      slot->name);
  return gs_has_site(draft) ||
         gs_error(why, graph->span, "it has no place for a graft: no node reads what another computes from an input");
}

static bool proved_at(const gs_workshop *shop, const gs_draft *draft, int64_t opset, gs_diags *why) {
  gs_draft moved = gs_copy_draft(shop->arena, draft);
  gs_retarget_draft(shop->arena, &moved, opset);
  GS_EACH (step, moved.steps)
    step->seen = NULL;
  if (!gs_prove_draft(shop, &moved, why))
    return false;
  for (size_t i = 0; i < draft->slots.count; i++)
    if (gs_is_exchangeable(draft->slots.items[i].fact) &&
        !gs_same_form(draft->slots.items[i].fact, moved.slots.items[i].fact))
      return gs_error(why, GS_NOWHERE, "'%s' has another type there", draft->slots.items[i].name);
  return true;
}

static gs_opset_set proved_opsets(const gs_workshop *shop, const gs_draft *draft, gs_opset_set wanted) {
  gs_workshop trial = *shop;
  trial.arena = gs_arena_new(shop->arena);
  gs_opset_set proved = 0;
  for (int64_t opset = 1; opset <= GS_LAST_OPSET; opset++) {
    if (wanted & GS_OPSET_BIT(opset) && proved_at(&trial, draft, opset, NULL))
      proved |= GS_OPSET_BIT(opset);
    gs_arena_reset(trial.arena);
  }
  gs_arena_free(trial.arena);
  return proved;
}

static int64_t nearest_opset(gs_opset_set opsets, int64_t own) {
  int64_t nearest = 0;
  for (int64_t opset = 1; opset <= GS_LAST_OPSET; opset++)
    if (opsets & GS_OPSET_BIT(opset) && (!nearest || llabs(opset - own) <= llabs(nearest - own)))
      nearest = opset;
  return nearest;
}

bool gs_prepare_seed(const gs_workshop *shop, const gs_model *model, gs_opset_set opsets, gs_seed *seed,
                     gs_diags *why) {
  gs_arena *arena = shop->arena;
  gs_model *plain = gs_without_overrides(arena, model);
  gs_prune_graph(arena, &plain->graph);
  *seed = (gs_seed){.name = seed_name(arena, &model->graph), .model = plain};
  // The target may lack the seed's own opset, and yet run it at another.
  int64_t own = gs_opset_version(&plain->opsets, "");
  gs_workshop at_home = *shop;
  if (own < 1 || own > GS_LAST_OPSET || !(opsets & GS_OPSET_BIT(own)))
    at_home.support = NULL;
  gs_survey survey;
  gs_draft draft;
  if (!gs_survey_model(shop, plain, &survey, why) || !gs_draft_of(&at_home, &survey, &draft, why) ||
      !can_be_a_test(&draft, &plain->graph, why))
    return false;
  seed->opsets = proved_opsets(shop, &draft, opsets);
  if (!seed->opsets) {
    int64_t nearest = nearest_opset(opsets, own);
    proved_at(shop, &draft, nearest, why);
    gs_note(why, model->graph.span, "it is written for opset %lld, and was tried at opset %lld", (long long)own,
            (long long)nearest);
    return false;
  }
  GS_EACH (input, plain->graph.inputs)
    GS_EACH (dim, input->type.dims)
      seed->symbolic |= dim->kind == GS_DIM_NAMED;
  seed->demanding = survey.exec.path->constraints.count;
  GS_PUSH(arena, &seed->drafts, draft);
  size_t sizes = survey.exec.path->terms.vars.count ? SIZES_FOR_A_SEED : 1;
  for (size_t i = 1; i < sizes && i * plain->graph.nodes.count < STEPS_FOR_SIZES; i++)
    if (gs_draft_of(&at_home, &survey, &draft, NULL) && can_be_a_test(&draft, &plain->graph, NULL))
      GS_PUSH(arena, &seed->drafts, draft);

  avoid_prefixes(seed, &plain->graph);
  GS_EACH (function, plain->functions)
    avoid_prefixes(seed, &function->body);
  return true;
}
