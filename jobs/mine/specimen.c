// Types a model twice, with its symbolic dimensions and with small sizes for them, and indexes its tensors.
#include "jobs/mine/specimen.h"

#include "synth/seed.h"
#include "triage/surgery.h"
#include "verify/pattern/literal.h"

enum { SIZE_FOR_UNKNOWN = 2, MOST_UNWRAPPED = 2000 };

typedef struct typing {
  gs_path *path;
  gs_scope *scope;
  bool valid;
} typing;

static typing type_model(gs_arena *arena, const gs_probe *probe, const gs_model *model, const gs_sizes *sizes) {
  gs_path *path = gs_path_new(arena, NULL);
  gs_exec exec = gs_exec_for(path, probe->verifier.rules, model);
  exec.ignore_declared = true;
  GS_EACH (size, *sizes)
    gs_bind_symbol(&exec, size->name, gs_const(size->value));
  gs_scope *scope = gs_scope_new(path, NULL);
  return (typing){path, scope, gs_exec_graph(&exec, scope, &model->graph) && !path->dead};
}

// Sizes that differ from one another and from 1 hide the least. Not every model takes them.
static typing type_at_small_sizes(gs_arena *arena, const gs_probe *probe, const gs_model *model) {
  gs_strings symbols = gs_input_symbols(arena, model);
  gs_sizes sizes = {0};
  GS_EACH (symbol, symbols)
    GS_PUSH(arena, &sizes, (gs_size){*symbol, 2 + 3 * (int64_t)(sizes.count % 4)});
  typing sized = type_model(arena, probe, model, &sizes);
  if (sized.valid || !sizes.count)
    return sized;
  gs_verifier by_specification = probe->verifier;
  by_specification.support = NULL;
  gs_inference inferred = gs_infer(arena, &by_specification, model, NULL, &(gs_diags){.arena = arena});
  return inferred.example.count ? type_model(arena, probe, model, &inferred.example) : sized;
}

static gs_type type_in(gs_arena *arena, const typing *typed, const char *name) {
  const gs_fact *fact = gs_lookup(typed->scope, name);
  return fact ? gs_fact_type(arena, typed->path, fact, NULL) : (gs_type){0};
}

static bool are_numbers(gs_val values) {
  for (size_t i = 0; values.kind == GS_VAL_LIST && i < values.list.count; i++) {
    gs_val item = values.list.items[i];
    if (item.kind != GS_VAL_REAL && (item.kind != GS_VAL_INT || !gs_is_const(item.term)))
      return false;
  }
  return values.kind == GS_VAL_LIST;
}

// What follows from a symbolic size is no constant to a compiler.
static bool is_constant(const gs_fact *fact) {
  return fact && fact->constant && fact->kind == GS_TYPE_TENSOR && gs_fact_is_concrete(fact) &&
         (fact->values.kind != GS_VAL_LIST || are_numbers(fact->values));
}

static void add_strands(gs_specimen *specimen, const typing *open, const typing *sized) {
  gs_arena *arena = specimen->arena;
  GS_EACH (entry, sized->scope->facts.entries) {
    const gs_fact *fact = entry->value;
    gs_strand *strand = GS_NEW(arena, gs_strand);
    *strand = (gs_strand){.name = entry->key,
                          .type = type_in(arena, open->valid ? open : sized, entry->key),
                          .sized = type_in(arena, sized, entry->key),
                          .maker = GS_NO_NODE,
                          .values = are_numbers(fact->values) ? fact->values : GS_UNKNOWN};
    strand->constant = is_constant(fact) && (!open->valid || is_constant(gs_lookup(open->scope, entry->key)));
    GS_EACH (dim, strand->sized.dims)
      if (dim->kind != GS_DIM_FIXED)
        *dim = (gs_dim){GS_DIM_FIXED, .size = SIZE_FOR_UNKNOWN};
    gs_map_set(&specimen->strands, strand->name, strand);
  }
}

static uint64_t label_of(gs_arena *arena, const gs_model *model, const gs_node *node);

static uint64_t mix_labels(gs_arena *arena, const gs_model *model, const gs_graph *graph, uint64_t hash) {
  GS_EACH (node, graph->nodes)
    hash = gs_hash_mix(hash, label_of(arena, model, node));
  return hash;
}

static uint64_t label_of(gs_arena *arena, const gs_model *model, const gs_node *node) {
  const gs_function *function = gs_find_function(&model->functions, node);
  if (function)
    return mix_labels(arena, model, &function->body, 0);
  uint64_t label = gs_hash_string(gs_qualified_op(arena, node));
  GS_EACH (attr, node->attrs)
    GS_EACH (graph, attr->graphs)
      label = mix_labels(arena, model, *graph, label);
  return label;
}

static void link_node(gs_specimen *specimen, size_t index) {
  const gs_node *node = &specimen->model->graph.nodes.items[index];
  specimen->labels[index] = label_of(specimen->arena, specimen->model, node);
  gs_strings reads = {0};
  gs_node_reads(specimen->arena, node, &reads);
  GS_EACH (name, reads)
    GS_PUSH(specimen->arena, &gs_strand_named(specimen, *name)->readers, index);
  GS_EACH (name, node->outputs)
    if (**name)
      gs_strand_named(specimen, *name)->maker = index;
}

static void link_strands(gs_specimen *specimen) {
  const gs_graph *graph = &specimen->model->graph;
  for (size_t i = 0; i < graph->nodes.count; i++)
    link_node(specimen, i);
  GS_EACH (output, graph->outputs)
    gs_strand_named(specimen, output->name)->exported = true;
  GS_EACH (input, graph->inputs)
    gs_strand_named(specimen, input->name)->constant |= input->is_const;
  GS_EACH (tensor, graph->initializers)
    gs_strand_named(specimen, tensor->name)->data = tensor->missing ? NULL : tensor;
}

static const char *fault_of(gs_arena *arena, const gs_path *path) {
  if (!path->dead)
    return path->doubts.count ? path->doubts.items[path->doubts.count - 1].reason : "its types cannot be inferred";
  const gs_constraint *broken = &path->constraints.items[path->constraints.count - 1];
  return gs_format(arena, "it is not valid: %s%s%s", broken->node ? gs_describe_node(arena, broken->node) : "",
                   broken->node ? ": " : "", gs_explain(path, broken));
}

gs_specimen *gs_specimen_new(gs_arena *arena, const gs_probe *probe, const gs_model *model, const char **why) {
  gs_model *plain = gs_without_overrides(arena, model);
  gs_hoist_constants(arena, &plain->graph);
  typing open = type_model(arena, probe, plain, &(gs_sizes){0});
  typing sized = type_at_small_sizes(arena, probe, plain);
  if (!sized.valid) {
    *why = fault_of(arena, sized.path);
    return NULL;
  }
  gs_specimen *specimen = GS_NEW(arena, gs_specimen);
  *specimen = (gs_specimen){arena,
                            plain,
                            {.arena = arena},
                            GS_ARRAY(arena, uint64_t, plain->graph.nodes.count),
                            sized.path->doubts.count ? sized.path->doubts.items[0].reason : NULL};
  add_strands(specimen, &open, &sized);
  link_strands(specimen);
  return specimen;
}

gs_strand *gs_strand_named(const gs_specimen *specimen, const char *name) {
  return *name ? gs_map_get(&specimen->strands, name) : NULL;
}

size_t gs_strand_size(const gs_strand *strand) {
  size_t size = 1;
  GS_EACH (dim, strand->sized.dims)
    if (__builtin_mul_overflow(size, (size_t)dim->size, &size))
      return SIZE_MAX;
  return size;
}

// Stand-in floats differ, lest a pass take them for equal constants. Integers are 0, which suits indices.
static void fill_stand_in(const gs_strand *strand, gs_tensor *tensor) {
  gs_random random = gs_random_start(gs_hash_string(strand->name), 0);
  size_t count = gs_tensor_count(tensor);
  bool known = strand->values.kind == GS_VAL_LIST && strand->values.list.count == count;
  for (size_t i = 0; i < count && (known || gs_dtype_is_float(tensor->dtype)); i++)
    if (!known)
      gs_tensor_set_real(tensor, i, 0.25 + 0.75 * gs_random_unit(&random));
    else if (strand->values.list.items[i].kind == GS_VAL_REAL)
      gs_tensor_set_real(tensor, i, strand->values.list.items[i].real);
    else
      gs_tensor_set_int(tensor, i, strand->values.list.items[i].term.value);
}

gs_tensor gs_strand_data(const gs_specimen *specimen, gs_strand *strand) {
  if (!strand->data) {
    gs_ints dims = {0};
    GS_EACH (dim, strand->sized.dims)
      GS_PUSH(specimen->arena, &dims, dim->size);
    gs_tensor tensor = gs_tensor_new(specimen->arena, strand->name, strand->sized.dtype, dims.items, dims.count);
    fill_stand_in(strand, &tensor);
    strand->data = gs_duplicate(specimen->arena, &tensor, 1, sizeof tensor);
  }
  return *strand->data;
}

static size_t graph_size(const gs_model *model, const gs_graph *graph) {
  size_t size = 0;
  GS_EACH (node, graph->nodes)
    size += gs_nested_size(model, node);
  return size;
}

size_t gs_nested_size(const gs_model *model, const gs_node *node) {
  const gs_function *function = gs_find_function(&model->functions, node);
  size_t size = 1 + (function ? graph_size(model, &function->body) : 0);
  GS_EACH (attr, node->attrs)
    GS_EACH (graph, attr->graphs)
      size += graph_size(model, *graph);
  return size;
}

// The first input of an If is its condition, and that of a Loop its number of rounds.
static bool unwrap(gs_arena *arena, gs_test *test, size_t index, bool condition) {
  const gs_node *node = &test->model->graph.nodes.items[index];
  gs_recording recording = {.values.arena = arena, .constants.arena = arena};
  gs_tensor choice = gs_tensor_new(arena, "", GS_INT64, NULL, 0);
  gs_tensor_set_int(&choice, 0, condition || !gs_same(node->op, "If"));
  if (node->inputs.count)
    gs_map_set(&recording.values, node->inputs.items[0], &choice);
  return gs_unwrap_node(arena, test, index, &recording);
}

gs_model *gs_unwrapped_model(gs_arena *arena, const gs_model *model, bool condition) {
  gs_test test = {.model = gs_copy_model(arena, model)};
  const gs_nodes *nodes = &test.model->graph.nodes;
  size_t unwrapped = 0;
  for (size_t i = 0; i < nodes->count && unwrapped < MOST_UNWRAPPED;)
    if (gs_wraps_nodes(test.model, &nodes->items[i]) && unwrap(arena, &test, i, condition))
      unwrapped++;
    else
      i++;
  return unwrapped ? test.model : NULL;
}
