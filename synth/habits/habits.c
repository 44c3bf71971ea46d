// Draws the habits of a test, and has those that concern the edges of the graph.
#include "ir/versions.h"
#include "synth/habits/habit.h"

static bool is_plain_input(const gs_exporter *exporter, const gs_value *input) {
  return gs_plain_fact(exporter, input->name) && !gs_find_value(&exporter->graph->outputs, input->name);
}

// An output is an input or an initializer, as it is or through an Identity; or two outputs are one tensor.
bool gs_pass_inputs_through(gs_exporter *exporter) {
  const gs_graph *graph = exporter->graph;
  const gs_value *input = &graph->inputs.items[gs_random_below(exporter->random, graph->inputs.count)];
  size_t way = gs_random_below(exporter->random, 6);
  const char *name = is_plain_input(exporter, input) ? input->name : NULL;
  if (way == 0)
    name = graph->outputs.items[gs_random_below(exporter->random, graph->outputs.count)].name;
  else if (way == 1)
    name = gs_store_scalar(exporter, GS_INT64, (int64_t)graph->outputs.count);
  if (!name)
    return false;
  gs_export_tensor(exporter, way == 0 || way == 2 ? gs_made_by(GS_EMIT(exporter, "Identity", name)) : name);
  gs_place_pending(exporter, graph->nodes.count, 0);
  return true;
}

// Nodes and an initializer that nothing reads.
bool gs_leave_dead_code(gs_exporter *exporter) {
  size_t at = gs_pick_node(exporter, gs_reads_data);
  if (at == GS_NO_PLACE)
    return false;
  gs_emit_dim(exporter, exporter->graph->nodes.items[at].inputs.items[0], 0);
  gs_store_scalar(exporter, GS_FLOAT, 1);
  gs_place_pending(exporter, at, 0);
  return true;
}

// In this order, so that the later ones apply to what the earlier ones add.
static const struct habit {
  const char *name;
  bool (*apply)(gs_exporter *exporter);
  double chance;
} habits[] = {
    {"shared weights", gs_share_weights, 0.25},
    {"defaults", gs_make_defaults, 0.3},
    {"computed shapes", gs_trace_shapes, 0.55},
    {"computed shapes", gs_trace_shapes, 0.2},
    {"dead code", gs_leave_dead_code, 0.1},
    {"function", gs_nest_in_function, 0.2},
    {"If", gs_nest_in_if, 0.25},
    {"Loop", gs_nest_in_loop, 0.15},
    {"outputs that are inputs", gs_pass_inputs_through, 0.2},
    {"Constant nodes", gs_use_constant_nodes, 0.45},
    {"function", gs_nest_in_function, 0.12},
};

static void try_habit(gs_exporter *kept, const struct habit *habit) {
  gs_arena *arena = kept->arena;
  gs_exporter trial = *kept;
  trial.test.model = gs_copy_model(arena, kept->test.model);
  trial.graph = &trial.test.model->graph;
  GS_UNSHARE(arena, &trial.test.inputs);
  GS_UNSHARE(arena, &trial.test.grafts);
  GS_UNSHARE(arena, &trial.proof.fed);
  if (!habit->apply(&trial) || !gs_prove_whole(trial.shop, trial.test.model, &trial.proof, NULL))
    return;
  if (!gs_contains(&trial.test.habits, habit->name))
    GS_PUSH(arena, &trial.test.habits, habit->name);
  *kept = trial;
}

void gs_add_habits(const gs_workshop *shop, const gs_draft *draft, bool may_miss, gs_test *test, gs_test_proof *proof) {
  gs_exporter exporter = {shop,     shop->arena, shop->random,    draft,
                          may_miss, *test,       .proof = *proof, .opset = gs_opset_version(&test->model->opsets, "")};
  for (size_t i = 0; i < GS_COUNT(habits); i++)
    if (gs_random_chance(shop->random, habits[i].chance))
      try_habit(&exporter, &habits[i]);
  *test = exporter.test;
  *proof = exporter.proof;
}

// A dimension gets its name in every input where it has the size that it has in the first.
const gs_seed *gs_with_dynamic_sizes(gs_arena *arena, const gs_seed *seed, const gs_model *model) {
  static const char *const names[] = {"batch", "sequence"};
  gs_model *named = GS_NEW(arena, gs_model);
  int64_t sizes[GS_COUNT(names)] = {0};
  GS_EACH (input, model->graph.inputs) {
    gs_value value = *input;
    GS_UNSHARE(arena, &value.type.dims);
    for (size_t i = 0; i < GS_COUNT(names) && i + 1 < value.type.dims.count && !gs_is_default(model, value.name); i++) {
      gs_dim *dim = &value.type.dims.items[i];
      sizes[i] = sizes[i] ? sizes[i] : dim->size;
      if (dim->size && dim->size == sizes[i])
        *dim = (gs_dim){GS_DIM_NAMED, .name = names[i]};
    }
    GS_PUSH(arena, &named->graph.inputs, value);
  }
  return gs_duplicate(arena, &(gs_seed){seed->name, named, .symbolic = true}, 1, sizeof *seed);
}
