// Copying, pruning, proving and recording tests. unwrap.c has the rest of surgery.h.
#include "triage/surgery.h"

#include "symexec/elements/elements.h"

#include "frontend/frontend.h"
// Inputs this small may be shapes, axes or pads, on whose values validity depends.
enum { LONGEST_PARAMETER = 12 };

gs_strings gs_operator_list(gs_arena *arena, const gs_target *target, const char *name) {
  return gs_defined_names(arena, target->support.declarations, name);
}

bool gs_is_listed(gs_arena *arena, const gs_target *target, const char *list, const gs_node *node) {
  gs_strings operators = gs_operator_list(arena, target, list);
  return gs_contains(&operators, gs_qualified_op(arena, node));
}

const gs_node *gs_maker_of(const gs_graph *graph, const char *name) {
  GS_EACH (node, graph->nodes)
    if (*name && gs_contains(&node->outputs, name))
      return node;
  return NULL;
}

typedef GS_VEC(const gs_graph *) graph_list;

static void collect_graphs(gs_arena *arena, const gs_graph *graph, graph_list *graphs) {
  GS_PUSH(arena, graphs, graph);
  GS_EACH (node, graph->nodes)
    GS_EACH (attr, node->attrs)
      GS_EACH (inner, attr->graphs)
        collect_graphs(arena, *inner, graphs);
}

static graph_list every_graph(gs_arena *arena, const gs_model *model) {
  graph_list graphs = {0};
  collect_graphs(arena, &model->graph, &graphs);
  GS_EACH (function, model->functions)
    collect_graphs(arena, &function->body, &graphs);
  return graphs;
}

gs_strings gs_model_operators(gs_arena *arena, const gs_model *model) {
  gs_strings operators = {0};
  graph_list graphs = every_graph(arena, model);
  GS_EACH (graph, graphs)
    GS_EACH (node, (*graph)->nodes) {
      const char *op = gs_qualified_op(arena, node);
      if (!gs_contains(&operators, op))
        GS_PUSH(arena, &operators, op);
    }
  gs_sort_strings(&operators);
  return operators;
}

gs_test *gs_copy_test(gs_arena *arena, const gs_test *test) {
  gs_test *copy = gs_duplicate(arena, test, 1, sizeof *test);
  copy->model = gs_copy_model(arena, test->model);
  GS_UNSHARE(arena, &copy->inputs);
  GS_UNSHARE(arena, &copy->outputs);
  GS_UNSHARE(arena, &copy->config);
  copy->expected = (gs_tensors){0};
  copy->more = (gs_data_sets){0};
  return copy;
}

gs_map gs_tensor_names(gs_arena *arena, const gs_model *model) {
  gs_map names = {.arena = arena};
  graph_list graphs = every_graph(arena, model);
  GS_EACH (graph, graphs) {
    GS_EACH (input, (*graph)->inputs)
      gs_map_set(&names, input->name, input->name);
    GS_EACH (initializer, (*graph)->initializers)
      gs_map_set(&names, initializer->name, initializer->name);
    GS_EACH (node, (*graph)->nodes)
      GS_EACH (output, node->outputs)
        gs_map_set(&names, *output, *output);
  }
  return names;
}

const char *gs_fresh_name(gs_map *names, const char *stem) {
  const char *name = stem;
  for (unsigned number = 1; gs_map_get(names, name); number++)
    name = gs_format(names->arena, "%s_%u", stem, number);
  gs_map_set(names, name, name);
  return name;
}

void gs_add_source(gs_arena *arena, gs_test *test, gs_tensor tensor, bool constant) {
  gs_graph *graph = &test->model->graph;
  if (constant) {
    GS_PUSH(arena, &graph->initializers, tensor);
    if (test->model->ir_version < 4) // Before that, every initializer had to be an input too.
      test->model->ir_version = 4;
    return;
  }
  gs_type type = gs_tensor_type(arena, tensor.dtype, tensor.dims.items, tensor.dims.count);
  GS_PUSH(arena, &graph->inputs, (gs_value){.name = tensor.name, .type = type});
  GS_PUSH(arena, &test->inputs, tensor);
}

void gs_add_output(gs_arena *arena, gs_graph *graph, const char *name) {
  if (*name && !gs_find_value(&graph->outputs, name))
    GS_PUSH(arena, &graph->outputs, (gs_value){.name = name});
}

static gs_map reads_of(gs_arena *arena, const gs_nodes *nodes) {
  gs_map names = {.arena = arena};
  GS_EACH (node, *nodes) {
    gs_strings reads = {0};
    gs_node_reads(arena, node, &reads);
    GS_EACH (name, reads)
      gs_map_set(&names, *name, node);
  }
  return names;
}

bool gs_keep_nodes(gs_arena *arena, gs_test *test, const bool *marked, const gs_recording *recording) {
  gs_graph *graph = &test->model->graph;
  gs_nodes kept = {0}, removed = {0};
  for (size_t i = 0; i < graph->nodes.count; i++)
    GS_PUSH(arena, marked[i] ? &kept : &removed, graph->nodes.items[i]);
  if (!kept.count || !removed.count)
    return false;
  gs_map needed = reads_of(arena, &kept), lost = reads_of(arena, &removed);
  GS_EACH (node, removed)
    GS_EACH (name, node->outputs) {
      GS_KEEP(output, graph->outputs, !gs_same(output->name, *name));
      GS_KEEP(info, graph->value_infos, !gs_same(info->name, *name));
      if (!**name || !gs_map_get(&needed, *name))
        continue;
      const gs_tensor *value = gs_map_get(&recording->values, *name);
      if (!value)
        return false;
      gs_add_source(arena, test, *value, gs_map_get(&recording->constants, *name));
    }
  GS_EACH (node, kept)
    GS_EACH (name, node->outputs)
      if (gs_map_get(&lost, *name) && !gs_map_get(&needed, *name))
        gs_add_output(arena, graph, *name);
  graph->nodes = kept;
  return true;
}

static bool is_called(const gs_model *model, const graph_list *graphs, const gs_function *function) {
  GS_EACH (graph, *graphs)
    GS_EACH (node, (*graph)->nodes)
      if (gs_find_function(&model->functions, node) == function)
        return true;
  return false;
}

static bool uses_domain(const graph_list *graphs, const char *domain) {
  GS_EACH (graph, *graphs)
    GS_EACH (node, (*graph)->nodes)
      if (gs_same(node->domain, domain))
        return true;
  return false;
}

static void prune_domains(gs_arena *arena, gs_model *model) {
  graph_list graphs = every_graph(arena, model);
  GS_KEEP(opset, model->opsets, !*opset->domain || uses_domain(&graphs, opset->domain));
}

void gs_prune_test(gs_arena *arena, gs_test *test) {
  gs_model *model = test->model;
  gs_prune_graph(arena, &model->graph);
  GS_KEEP(input, test->inputs, gs_find_value(&model->graph.inputs, input->name));
  graph_list graphs = every_graph(arena, model);
  prune_domains(arena, model);
  gs_functions called = {0};
  GS_EACH (function, model->functions)
    if (is_called(model, &graphs, function))
      GS_PUSH(arena, &called, *function);
  model->functions = called;
}

static bool are_as_declared(const gs_tensors *tensors, const gs_values *inputs) {
  GS_EACH (tensor, *tensors) {
    const gs_value *input = gs_find_value(inputs, tensor->name);
    if (!input || input->type.kind != GS_TYPE_TENSOR)
      continue;
    const gs_type *type = &input->type;
    if (type->dtype != tensor->dtype || (type->ranked && type->dims.count != tensor->dims.count))
      return false;
    for (size_t i = 0; i < type->dims.count; i++)
      if (type->dims.items[i].kind == GS_DIM_FIXED && type->dims.items[i].size != tensor->dims.items[i])
        return false;
  }
  return true;
}

// The facts of the main graph on the test's inputs, or NULL when the model is less valid than wanted. Inputs
// whose values are known count as constants from there on.
static const gs_scope *execute(gs_path *path, const gs_bench *bench, const gs_test *test, gs_validity wanted,
                               bool know_values) {
  // An initializer that is also an input has two values, and a step may have changed only one.
  const gs_graph *graph = &test->model->graph;
  if (!are_as_declared(&test->inputs, &graph->inputs) || !are_as_declared(&graph->initializers, &graph->inputs))
    return NULL;
  path->explaining = false;
  gs_exec exec = gs_exec_for(path, bench->rules, test->model);
  exec.support = wanted == GS_VALID_ON_TARGET ? &bench->target->support : NULL;
  gs_scope *scope = gs_scope_new(path, NULL);
  GS_EACH (input, test->inputs)
    gs_define(scope, input->name,
              know_values && gs_tensor_count(input) <= LONGEST_PARAMETER
                  ? gs_constant_fact(path, input)
                  : gs_concrete_fact(path, input->dtype, input->dims.items, input->dims.count));
  gs_graph undeclared = test->model->graph;
  undeclared.value_infos.count = 0;
  GS_UNSHARE(path->arena, &undeclared.outputs);
  GS_EACH (output, undeclared.outputs)
    output->type = (gs_type){0};
  if (!gs_exec_graph(&exec, scope, gs_duplicate(path->arena, &undeclared, 1, sizeof undeclared)) || path->dead)
    return NULL;
  bool open = path->doubts.count > 0;
  GS_EACH (constraint, path->constraints)
    open = open || (constraint->assumed && constraint->kind != GS_NEED_DATA);
  return open && wanted >= GS_VALID ? NULL : scope;
}

static bool has_symbolic_inputs(const gs_graph *graph) {
  GS_EACH (input, graph->inputs)
    GS_EACH (dim, input->type.dims)
      if (dim->kind != GS_DIM_FIXED)
        return true;
  return false;
}

// A type that could not be inferred stays as it was declared.
static void declare(gs_path *path, const gs_scope *scope, gs_values *values, bool with_sizes) {
  GS_EACH (value, *values) {
    const gs_fact *fact = gs_lookup(scope, value->name);
    if (!fact || fact->kind == GS_TYPE_NONE)
      continue;
    value->type = gs_fact_type(path->arena, path, fact, NULL);
    GS_EACH (dim, value->type.dims)
      if (!with_sizes)
        *dim = (gs_dim){0};
  }
}

bool gs_prove_test(gs_arena *arena, const gs_bench *bench, gs_test *test, gs_validity wanted) {
  gs_path *path = gs_path_new(arena, NULL);
  const gs_scope *scope = execute(path, bench, test, wanted, true);
  if (!scope)
    return false;
  gs_graph *graph = &test->model->graph;
  declare(path, scope, &graph->outputs, !has_symbolic_inputs(graph));
  declare(path, scope, &graph->value_infos, !has_symbolic_inputs(graph));
  test->outputs = graph->outputs;
  GS_UNSHARE(arena, &test->outputs);
  declare(path, scope, &test->outputs, true);
  return true;
}

static bool is_bfloat16(const gs_fact *fact) {
  return fact && fact->kind == GS_TYPE_TENSOR && fact->dtype.value == GS_BFLOAT16;
}

static bool is_recordable(const gs_fact *fact) {
  return !fact || fact->kind == GS_TYPE_NONE || (fact->kind == GS_TYPE_TENSOR && fact->dtype.value <= GS_UINT64);
}

static gs_outcome run_first_nodes(gs_arena *arena, const gs_bench *bench, const gs_test *exposed, size_t count) {
  gs_test *test = gs_copy_test(arena, exposed);
  gs_graph *graph = &test->model->graph;
  for (size_t i = count; i < graph->nodes.count; i++)
    GS_KEEP(output, graph->outputs, !gs_contains(&graph->nodes.items[i].outputs, output->name));
  graph->nodes.count = count;
  return gs_worker_run(arena, bench->worker, &(gs_job){.test = test, .mode = GS_PLAIN});
}

// A sanitizer may end the run at a faulty node. The values that the nodes before it make are still of use.
static gs_outcome run_as_far_as_possible(gs_arena *arena, const gs_bench *bench, const gs_test *exposed) {
  gs_outcome furthest = gs_worker_run(arena, bench->worker, &(gs_job){.test = exposed, .mode = GS_PLAIN});
  bool was_ended = furthest.status != GS_RAN && furthest.inspection.defect;
  for (size_t runs = 0, fails = exposed->model->graph.nodes.count; was_ended && runs + 1 < fails;) {
    size_t middle = (runs + fails) / 2;
    gs_outcome outcome = run_first_nodes(arena, bench, exposed, middle);
    *(outcome.status == GS_RAN ? &runs : &fails) = middle;
    furthest = outcome.status == GS_RAN ? outcome : furthest;
  }
  return furthest;
}

static void record_by_formulas(gs_arena *arena, const gs_bench *bench, const gs_test *test, gs_map *values) {
  gs_map given = {.arena = arena};
  GS_EACH (input, test->inputs)
    gs_map_set(&given, input->name, gs_array_of_tensor(arena, input));
  gs_evaluator *evaluator = gs_evaluator_new(arena, bench->rules, test->model, GS_NEW(arena, gs_evaluator_options));
  gs_map arrays = gs_evaluate_model(evaluator, arena, &given);
  GS_EACH (entry, arrays.entries) {
    const gs_array *array = entry->value;
    if (array->kind != GS_ARRAY_NUMBERS || gs_map_get(values, entry->key))
      continue;
    gs_tensor tensor = gs_array_tensor(arena, array, entry->key);
    gs_map_set(values, entry->key, gs_duplicate(arena, &tensor, 1, sizeof tensor));
  }
}

gs_recording gs_record(gs_arena *arena, const gs_bench *bench, const gs_test *test) {
  gs_recording recording = {.values.arena = arena, .constants.arena = arena};
  gs_test *exposed = gs_copy_test(arena, test);
  gs_graph *graph = &exposed->model->graph;
  GS_EACH (initializer, graph->initializers) {
    gs_map_set(&recording.values, initializer->name, initializer);
    gs_map_set(&recording.constants, initializer->name, initializer);
  }
  GS_EACH (input, exposed->inputs)
    gs_map_set(&recording.values, input->name, input);
  gs_path *path = gs_path_new(arena, NULL);
  const gs_scope *scope = execute(path, bench, exposed, GS_MAYBE_VALID, false);
  gs_strings optional = {0}; // Not every worker can hand these over.
  GS_EACH (node, graph->nodes)
    GS_EACH (output, node->outputs) {
      const gs_fact *fact = scope ? gs_lookup(scope, *output) : NULL;
      if (fact && fact->constant)
        gs_map_set(&recording.constants, *output, fact);
      if (is_bfloat16(fact) && !gs_find_value(&graph->outputs, *output))
        GS_PUSH(arena, &optional, *output);
      if (is_recordable(fact) || is_bfloat16(fact))
        gs_add_output(arena, graph, *output);
    }
  graph->value_infos.count = 0;
  if (scope)
    declare(path, scope, &graph->outputs, !has_symbolic_inputs(graph));
  gs_outcome outcome = run_as_far_as_possible(arena, bench, exposed);
  if (outcome.status != GS_RAN && optional.count) {
    GS_KEEP(output, graph->outputs, !gs_contains(&optional, output->name));
    outcome = run_as_far_as_possible(arena, bench, exposed);
  }
  GS_EACH (output, outcome.outputs)
    if (!output->missing)
      gs_map_set(&recording.values, output->name, output);
  if (outcome.status != GS_RAN && !outcome.inspection.defect)
    record_by_formulas(arena, bench, test, &recording.values);
  return recording;
}

const gs_model *gs_optimised_model(gs_arena *arena, const gs_bench *bench, const gs_test *test) {
  gs_job job = {.test = test,
                .mode = GS_OPTIMISED,
                .disabled = bench->disabled,
                .compile_only = true,
                .skip_passes = true,
                .wants_model = true};
  gs_outcome outcome = gs_worker_run(arena, bench->worker, &job);
  gs_model *model = outcome.model.size ? gs_decode_model(arena, outcome.model, "optimised.onnx", NULL) : NULL;
  if (model)
    prune_domains(arena, model);
  return model;
}
