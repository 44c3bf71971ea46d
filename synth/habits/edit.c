// Finding places for habits, and adding nodes, constants and inputs to a test.
#include "synth/habits/habit.h"

static const double CHANCE_TO_MISS = 0.5;

const char *gs_export_name(gs_exporter *exporter, const char *stem) {
  return gs_format(exporter->arena, "%s_%s_%u", exporter->draft->grafts.items[0].prefix, stem, exporter->names_made++);
}

const gs_fact *gs_plain_fact(const gs_exporter *exporter, const char *name) {
  const gs_fact *fact = *name ? gs_lookup(exporter->proof.survey.scope, name) : NULL;
  return fact && gs_is_exchangeable(fact) && fact->dtype.value != GS_STRING && gs_fact_size(fact) ? fact : NULL;
}

gs_graft *gs_graft_of(const gs_exporter *exporter, const gs_node *node) {
  GS_EACH (graft, exporter->test.grafts)
    if (node->name && (gs_contains(&graft->nodes, node->name) || gs_contains(&graft->adapters, node->name) ||
                       gs_contains(&graft->probes, node->name)))
      return graft;
  return NULL;
}

static bool feeds(const gs_exporter *exporter, const gs_node *maker, const gs_node *reader) {
  gs_strings reads = {0};
  gs_node_reads(exporter->arena, reader, &reads);
  GS_EACH (output, maker->outputs)
    if (**output && gs_contains(&reads, *output))
      return true;
  return false;
}

bool gs_is_free_node(const gs_exporter *exporter, const gs_node *node) {
  if (gs_graft_of(exporter, node))
    return false;
  GS_EACH (other, exporter->graph->nodes) {
    const gs_graft *graft = gs_graft_of(exporter, other);
    if (graft && !graft->near_miss && (other < node ? feeds(exporter, other, node) : feeds(exporter, node, other)))
      return false;
  }
  return true;
}

bool gs_may_change_constants(const gs_exporter *exporter, const gs_node *node) {
  const gs_graft *graft = gs_graft_of(exporter, node);
  return !graft || graft->near_miss || !gs_contains(&graft->nodes, node->name) ||
         (exporter->may_miss && gs_random_chance(exporter->random, CHANCE_TO_MISS));
}

void gs_note_miss(gs_exporter *exporter, const gs_node *node, const char *description) {
  gs_graft *graft = gs_graft_of(exporter, node);
  if (graft && gs_contains(&graft->nodes, node->name))
    graft->near_miss =
        graft->near_miss ? gs_format(exporter->arena, "%s; %s", graft->near_miss, description) : description;
}

size_t gs_pick_node(gs_exporter *exporter, bool (*suits)(const gs_exporter *exporter, const gs_node *node)) {
  enum { DRAWS = 24 };
  const gs_nodes *nodes = &exporter->graph->nodes;
  for (int draw = 0; draw < DRAWS; draw++) {
    size_t at = gs_random_below(exporter->random, nodes->count);
    if (suits(exporter, &nodes->items[at]))
      return at;
  }
  return GS_NO_PLACE;
}

bool gs_reads_data(const gs_exporter *exporter, const gs_node *node) {
  const gs_fact *fact = node->inputs.count ? gs_plain_fact(exporter, node->inputs.items[0]) : NULL;
  return fact && fact->rank && !fact->constant && gs_is_free_node(exporter, node);
}

gs_node *gs_emit_node(gs_exporter *exporter, const char *op, const char *const *inputs, size_t count) {
  gs_node node = gs_node_new(exporter->arena, op, inputs, count, gs_export_name(exporter, op));
  node.name = gs_made_by(&node);
  GS_PUSH(exporter->arena, &exporter->pending, node);
  return &exporter->pending.items[exporter->pending.count - 1];
}

void gs_place_pending(gs_exporter *exporter, size_t at, size_t count) {
  gs_nodes old = exporter->graph->nodes, nodes = {0};
  for (size_t i = 0; i < at; i++)
    GS_PUSH(exporter->arena, &nodes, old.items[i]);
  GS_EACH (node, exporter->pending)
    GS_PUSH(exporter->arena, &nodes, *node);
  for (size_t i = at + count; i < old.count; i++)
    GS_PUSH(exporter->arena, &nodes, old.items[i]);
  exporter->graph->nodes = nodes;
  exporter->pending = (gs_nodes){0};
}

const char *gs_store_scalar(gs_exporter *exporter, gs_dtype dtype, int64_t value) {
  gs_tensor tensor = gs_tensor_new(exporter->arena, gs_export_name(exporter, "scalar"), dtype, NULL, 0);
  gs_tensor_set_int(&tensor, 0, value);
  GS_PUSH(exporter->arena, &exporter->graph->initializers, tensor);
  return tensor.name;
}

const char *gs_store_ints(gs_exporter *exporter, const int64_t *values, size_t count) {
  gs_tensor tensor = gs_tensor_of_ints(exporter->arena, gs_export_name(exporter, "ints"), values, count);
  GS_PUSH(exporter->arena, &exporter->graph->initializers, tensor);
  return tensor.name;
}

void gs_feed_input(gs_exporter *exporter, gs_tensor value, double low, double high) {
  gs_arena *arena = exporter->arena;
  gs_fact *fact = gs_concrete_fact(exporter->proof.survey.exec.path, value.dtype, value.dims.items, value.dims.count);
  fact->low = low;
  fact->high = high;
  GS_PUSH(arena, &exporter->graph->inputs,
          (gs_value){value.name, gs_tensor_type(arena, value.dtype, value.dims.items, value.dims.count)});
  GS_PUSH(arena, &exporter->test.inputs, value);
  GS_PUSH(arena, &exporter->proof.fed, (gs_fed){value.name, fact});
}

void gs_export_tensor(gs_exporter *exporter, const char *name) {
  if (!gs_find_value(&exporter->graph->outputs, name))
    GS_PUSH(exporter->arena, &exporter->graph->outputs, (gs_value){.name = name});
}
