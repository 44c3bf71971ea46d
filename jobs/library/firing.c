// Compiles grafts of one pattern. A seed may fire a pass by itself, so each firing is traced to its cause by cutting
// the model in two: the graft, and the rest.
#include "jobs/library/firing.h"

#include <string.h>

// Grafts that do not compile or are masked by their seed do not count, so more are drawn.
enum { DRAWS_PER_INSTANCE = 4 };

gs_strings gs_pattern_passes(gs_arena *arena, const gs_pattern *pattern, const char *target) {
  const char *prefix = gs_format(arena, "%s.", target);
  gs_strings passes = {0};
  GS_EACH (trigger, pattern->triggers)
    if (gs_starts_with(*trigger, prefix))
      GS_PUSH(arena, &passes, *trigger + strlen(prefix));
  return passes;
}

static bool holds_any(const gs_model *model, const gs_graph *graph, const gs_strings *names);

// Whether the node has one of the names, or runs a subgraph or a function in which a node does.
static bool runs_any(const gs_model *model, const gs_node *node, const gs_strings *names) {
  if (node->name && gs_contains(names, node->name))
    return true;
  GS_EACH (attr, node->attrs)
    GS_EACH (graph, attr->graphs)
      if (holds_any(model, *graph, names))
        return true;
  const gs_function *function = gs_find_function(&model->functions, node);
  return function && holds_any(model, &function->body, names);
}

static bool holds_any(const gs_model *model, const gs_graph *graph, const gs_strings *names) {
  GS_EACH (node, graph->nodes)
    if (runs_any(model, node, names))
      return true;
  return false;
}

// Removes the graft's nodes, or all the others. What those made becomes an input, and what they read an output.
static void cut(gs_arena *arena, gs_model *model, const gs_graft *graft, bool keep_graft, const gs_values *types) {
  gs_graph *graph = &model->graph;
  gs_strings made = {0}, read = {0};
  GS_EACH (node, graph->nodes) {
    if (runs_any(model, node, &graft->nodes) == keep_graft)
      continue;
    gs_node_reads(arena, node, &read);
    GS_EACH (output, node->outputs)
      GS_PUSH(arena, &made, *output);
  }
  GS_KEEP(node, graph->nodes, runs_any(model, node, &graft->nodes) == keep_graft);
  GS_KEEP(output, graph->outputs, !gs_contains(&made, output->name));
  GS_KEEP(info, graph->value_infos, !gs_contains(&made, info->name));
  GS_EACH (value, *types) {
    bool computed = !gs_find_value(&graph->inputs, value->name) && !gs_find_tensor(&graph->initializers, value->name);
    if (gs_contains(&made, value->name))
      GS_PUSH(arena, &graph->inputs, *value);
    else if (computed && gs_contains(&read, value->name) && !gs_find_value(&graph->outputs, value->name))
      GS_PUSH(arena, &graph->outputs, *value);
  }
  gs_prune_graph(arena, graph);
}

static gs_outcome compile(const gs_bench *bench, const gs_test *test, gs_strings passes) {
  gs_job job = {.test = test, .mode = GS_OPTIMISED, .asked = passes, .compile_only = true};
  return gs_worker_run(bench->scratch, bench->worker, &job);
}

// Compiles the graft alone, or the seed without it.
static gs_outcome compile_part(const gs_bench *bench, const gs_test *test, bool keep_graft, gs_strings passes) {
  gs_arena *arena = bench->scratch;
  gs_inference inferred = gs_infer(arena, &bench->verifier, test->model, NULL, NULL);
  gs_model *model = gs_copy_model(arena, test->model);
  cut(arena, model, &test->grafts.items[0], keep_graft, &inferred.values);
  gs_random random = gs_random_start(0, test->index);
  gs_test part = {0};
  if (!gs_test_from_model(arena, bench->verifier.rules, bench->verifier.support, model, &random, &part, NULL))
    return (gs_outcome){.status = GS_UNSUPPORTED};
  part.config = test->config;
  return compile(bench, &part, passes);
}

// Of the passes that fired, leaves those that the seed does not fire without the graft, or the graft fires alone.
static void discount_seed(const gs_bench *bench, const gs_test *test, gs_strings *passes) {
  gs_outcome seed = compile_part(bench, test, false, *passes);
  gs_strings doubtful = {0};
  GS_EACH (pass, *passes)
    if (seed.status != GS_RAN || gs_contains(&seed.passes, *pass))
      GS_PUSH(bench->scratch, &doubtful, *pass);
  if (!doubtful.count)
    return;
  gs_outcome graft = compile_part(bench, test, true, doubtful);
  GS_KEEP(pass, *passes, !gs_contains(&doubtful, *pass) || gs_contains(&graft.passes, *pass));
}

static void add_miss(const gs_bench *bench, const gs_test *test, const char *error, gs_library_entry *entry) {
  gs_miss miss = {.seed = gs_strdup(bench->arena, test->seed),
                  .opset = gs_opset_version(&test->model->opsets, ""),
                  .error = gs_strdup(bench->arena, error)};
  GS_PUSH(bench->arena, &entry->misses, miss);
}

// What this one test shows of the pattern's first pass.
static gs_firing try_instance(const gs_bench *bench, const gs_test *test, gs_library_entry *entry) {
  gs_strings passes = gs_pattern_passes(bench->scratch, entry->pattern, bench->verifier.support->target);
  gs_outcome outcome = compile(bench, test, passes);
  if (outcome.status != GS_RAN) {
    add_miss(bench, test, outcome.message, entry);
    return GS_NO_INSTANCE;
  }
  if (!gs_contains(&outcome.passes, entry->pass)) {
    add_miss(bench, test, NULL, entry);
    return GS_NEVER_FIRES;
  }
  GS_KEEP(pass, passes, gs_contains(&outcome.passes, *pass));
  discount_seed(bench, test, &passes);
  GS_EACH (pass, passes)
    if (!gs_contains(&entry->reached, *pass))
      GS_PUSH(bench->arena, &entry->reached, *pass);
  return gs_contains(&passes, entry->pass) ? GS_FIRES : GS_MASKED;
}

void gs_measure_firing(const gs_bench *bench, size_t instances, gs_library_entry *entry) {
  // Tests are numbered from the name, so that adding a pattern to the library changes no other's figures.
  uint64_t first = gs_hash_string(entry->pattern->name) & UINT32_MAX;
  gs_request request = {.pattern = entry->pattern, .grafts = 1};
  bool masked = false;
  for (size_t draw = 0; draw / DRAWS_PER_INSTANCE < instances && entry->instances < instances; draw++) {
    gs_arena_reset(bench->scratch);
    gs_test test;
    if (!gs_generate(bench->scratch, bench->generator, bench->verifier.solver, first + draw, &request, &test, NULL))
      break; // It has tried many seeds already.
    gs_firing firing = try_instance(bench, &test, entry);
    if (gs_worker_fault(bench->worker))
      return;
    entry->instances += firing == GS_FIRES || firing == GS_NEVER_FIRES;
    entry->fired += firing == GS_FIRES;
    masked |= firing == GS_MASKED;
  }
  if (entry->instances)
    entry->firing = entry->fired ? GS_FIRES : GS_NEVER_FIRES;
  else
    entry->firing = masked ? GS_MASKED : GS_NO_INSTANCE;
}
