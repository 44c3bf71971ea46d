// Builds the model of a cut. shrink.c has the searches of cut.h.
#include "jobs/mine/cut.h"

#include "triage/surgery.h"

enum {
  FIRST_PLAIN_IR_VERSION = 4, // from which an initializer need not be an input
  LARGEST_FED = 1 << 16,      // elements
};

static bool makes_large_constant(const gs_cut *cut, const gs_node *node) {
  GS_EACH (name, node->outputs) {
    const gs_strand *strand = gs_strand_named(cut->specimen, *name);
    if (strand && strand->constant && gs_strand_size(strand) > cut->constant_limit)
      return true;
  }
  return false;
}

gs_cut gs_cut_range(gs_arena *arena, const gs_specimen *specimen, size_t first, size_t end, size_t constant_limit) {
  gs_cut cut = {specimen, .constant_limit = constant_limit};
  const gs_nodes *nodes = &specimen->model->graph.nodes;
  for (size_t i = first; i < end && i < nodes->count; i++)
    if (!makes_large_constant(&cut, &nodes->items[i]))
      GS_PUSH(arena, &cut.nodes, i);
  return cut;
}

bool gs_has_node(const gs_node_ids *nodes, size_t node) {
  GS_EACH (id, *nodes)
    if (*id == node)
      return true;
  return false;
}

static bool same_sizes(const gs_type *a, const gs_type *b) {
  bool same = a->kind == GS_TYPE_TENSOR && b->kind == a->kind && a->dtype == b->dtype && a->dims.count == b->dims.count;
  for (size_t i = 0; same && i < a->dims.count; i++)
    same = a->dims.items[i].size == b->dims.items[i].size;
  return same;
}

const char *gs_passed_input(const gs_specimen *specimen, size_t node) {
  const gs_node *passer = &specimen->model->graph.nodes.items[node];
  const gs_strand *result = passer->outputs.count == 1 ? gs_strand_named(specimen, passer->outputs.items[0]) : NULL;
  GS_EACH (name, passer->inputs) {
    const gs_strand *input = gs_strand_named(specimen, *name);
    if (result && input && input->constant == result->constant && same_sizes(&input->sized, &result->sized))
      return *name;
  }
  return NULL;
}

gs_nodes gs_cut_nodes(gs_arena *arena, const gs_cut *cut) {
  const gs_node *all = cut->specimen->model->graph.nodes.items;
  gs_nodes nodes = {0};
  GS_EACH (id, cut->nodes) {
    gs_node node = gs_copy_node(arena, &all[*id]);
    for (size_t i = cut->skipped.count; i-- > 0;) {
      size_t skipped = cut->skipped.items[i];
      gs_redirect_reads(&node, all[skipped].outputs.items[0], gs_passed_input(cut->specimen, skipped));
    }
    GS_PUSH(arena, &nodes, node);
  }
  return nodes;
}

// Adds the node's tensors to `reached`, if it has one of them or is the first.
static bool join(gs_arena *arena, const gs_node *node, gs_map *reached) {
  gs_strings touched = {0};
  gs_node_reads(arena, node, &touched);
  GS_EACH (name, node->outputs)
    if (**name)
      GS_PUSH(arena, &touched, *name);
  bool joins = !reached->entries.count;
  GS_EACH (name, touched)
    joins = joins || gs_map_get(reached, *name);
  for (size_t i = 0; joins && i < touched.count; i++)
    gs_map_set(reached, touched.items[i], touched.items[i]);
  return joins;
}

bool gs_cut_is_connected(gs_arena *arena, const gs_cut *cut) {
  gs_nodes apart = gs_cut_nodes(arena, cut);
  gs_map reached = {.arena = arena};
  for (size_t before = SIZE_MAX; apart.count < before;) {
    before = apart.count;
    GS_KEEP(node, apart, !join(arena, node, &reached));
  }
  return !apart.count;
}

typedef struct builder {
  gs_arena *arena;
  const gs_probe *probe;
  const gs_cut *cut;
  bool for_pattern;
  gs_test test;
  gs_map names, read; // the tensors that have been defined, and read
  gs_strings severed;
} builder;

static gs_value declaration(const builder *build, const gs_strand *strand, const char *name) {
  return (gs_value){.name = name, .type = build->for_pattern || strand->constant ? strand->sized : strand->type};
}

static bool add_neutral_node(builder *build, const gs_strand *strand, const char *input, const char *output) {
  gs_model *model = build->test.model;
  gs_node node;
  if (strand->sized.kind != GS_TYPE_TENSOR || gs_contains(&build->cut->bare, strand->name) ||
      !gs_neutral_node(build->arena, build->probe, strand->sized.dtype, gs_opset_version(&model->opsets, ""), input,
                       output, &node))
    return false;
  GS_PUSH(build->arena, &model->graph.nodes, node);
  GS_PUSH(build->arena, &build->severed, strand->name);
  return true;
}

static const char *outer_name(const builder *build, const gs_strand *strand) {
  return gs_format(build->arena, "%s/beyond the cut", strand->name);
}

// Nothing is run, so zeros will do, and a large input can go without.
static void feed(builder *build, const gs_strand *strand, const char *name) {
  if (strand->sized.kind != GS_TYPE_TENSOR || !strand->sized.dtype || gs_strand_size(strand) > LARGEST_FED)
    return;
  gs_ints dims = {0};
  GS_EACH (dim, strand->sized.dims)
    GS_PUSH(build->arena, &dims, dim->size);
  GS_PUSH(build->arena, &build->test.inputs,
          gs_tensor_new(build->arena, name, strand->sized.dtype, dims.items, dims.count));
}

static void add_source(builder *build, gs_strand *strand) {
  gs_graph *graph = &build->test.model->graph;
  gs_map_set(&build->names, strand->name, strand);
  if (strand->constant && gs_strand_size(strand) <= build->cut->constant_limit) {
    GS_PUSH(build->arena, &graph->initializers, gs_strand_data(build->cut->specimen, strand));
    return;
  }
  const char *name = outer_name(build, strand);
  bool holds_sizes = !strand->constant && strand->values.kind == GS_VAL_LIST;
  if (holds_sizes && build->for_pattern)
    GS_PUSH(build->arena, &graph->initializers, gs_strand_data(build->cut->specimen, strand));
  if (strand->constant || holds_sizes || strand->maker == GS_NO_NODE ||
      !add_neutral_node(build, strand, name, strand->name))
    name = strand->name;
  gs_value input = declaration(build, strand, name);
  input.is_const = build->for_pattern && strand->constant;
  GS_PUSH(build->arena, &graph->inputs, input);
  feed(build, strand, name);
}

static void add_node(builder *build, const gs_node *node) {
  gs_strings reads = {0};
  gs_node_reads(build->arena, node, &reads);
  GS_EACH (name, reads) {
    gs_map_set(&build->read, *name, *name);
    if (!gs_map_get(&build->names, *name))
      add_source(build, gs_strand_named(build->cut->specimen, *name));
  }
  GS_EACH (name, node->outputs)
    gs_map_set(&build->names, *name, *name);
  GS_PUSH(build->arena, &build->test.model->graph.nodes, *node);
}

static bool join_to_input(builder *build, const gs_strand *strand, const char *output) {
  gs_model *model = build->test.model;
  const char *inputs[] = {gs_format(build->arena, "%s/joined", strand->name), strand->name};
  gs_node node;
  if (strand->sized.kind != GS_TYPE_TENSOR ||
      !gs_joining_node(build->arena, build->probe, strand->sized.dtype, gs_opset_version(&model->opsets, ""), inputs,
                       output, &node))
    return false;
  GS_PUSH(build->arena, &model->graph.inputs, declaration(build, strand, inputs[0]));
  feed(build, strand, inputs[0]);
  GS_PUSH(build->arena, &model->graph.nodes, node);
  return true;
}

static void add_result(builder *build, const gs_strand *strand) {
  gs_graph *graph = &build->test.model->graph;
  const char *name = outer_name(build, strand);
  bool first = !graph->outputs.count, joined = first && build->cut->joined && join_to_input(build, strand, name);
  if (!joined &&
      (!strand->readers.count || (build->for_pattern && first) || !add_neutral_node(build, strand, strand->name, name)))
    name = strand->name;
  GS_PUSH(build->arena, &graph->outputs, declaration(build, strand, name));
}

// An output that the model never used stays unused, unless the node has no other.
static void add_results(builder *build, const gs_node *node) {
  const gs_strand *first = NULL;
  bool live = false;
  GS_EACH (name, node->outputs) {
    const gs_strand *strand = gs_strand_named(build->cut->specimen, *name);
    if (!strand)
      continue;
    first = first ? first : strand;
    bool used = strand->exported || strand->readers.count;
    live |= used;
    if (used && !gs_map_get(&build->read, *name))
      add_result(build, strand);
  }
  if (first && !live)
    add_result(build, first);
}

static void keep_what_is_used(builder *build) {
  gs_test *test = &build->test;
  GS_UNSHARE(build->arena, &test->model->opsets);
  size_t functions;
  do { // A function may be called only by another that is dropped.
    functions = test->model->functions.count;
    gs_prune_test(build->arena, test);
  } while (test->model->functions.count < functions);
}

static void build_cut(builder *build) {
  gs_arena *arena = build->arena;
  const gs_model *whole = build->cut->specimen->model;
  gs_model *model = build->test.model = GS_NEW(arena, gs_model);
  *model =
      (gs_model){.ir_version = whole->ir_version < FIRST_PLAIN_IR_VERSION ? FIRST_PLAIN_IR_VERSION : whole->ir_version,
                 .opsets = whole->opsets,
                 .graph.name = "cut",
                 .functions = whole->functions};
  build->names.arena = build->read.arena = arena;
  gs_nodes nodes = gs_cut_nodes(arena, build->cut);
  GS_EACH (node, nodes)
    add_node(build, node);
  for (size_t i = nodes.count; i-- > 0;)
    add_results(build, &nodes.items[i]);
  keep_what_is_used(build);
}

gs_test gs_cut_test(gs_arena *arena, const gs_probe *probe, const gs_cut *cut, gs_strings *severed) {
  builder build = {arena, probe, cut};
  build_cut(&build);
  if (severed)
    *severed = build.severed;
  return build.test;
}

gs_model *gs_cut_body(gs_arena *arena, const gs_probe *probe, const gs_cut *cut) {
  builder build = {arena, probe, cut, .for_pattern = true};
  build_cut(&build);
  return build.test.model;
}

bool gs_cut_fires(gs_probe *probe, const gs_cut *cut, const gs_aim *aim) {
  if (!cut->nodes.count)
    return false;
  gs_arena_reset(probe->scratch);
  gs_test test = gs_cut_test(probe->scratch, probe, cut, NULL);
  // A tuple or a sequence cannot stand in for a tensor of a seed, so the node that takes it apart must stay.
  const gs_values *outputs = &test.model->graph.outputs;
  return outputs->count && outputs->items[0].type.kind != GS_TYPE_SEQUENCE && gs_probe_fires(probe, &test, aim);
}
