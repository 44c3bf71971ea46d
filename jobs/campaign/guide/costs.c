// A recipe's features are the sums of those of its seed and its patterns, so a cost is known before the test is made.
#include "jobs/campaign/guide/costs.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "search/cost_model.h"

enum {
  NODES,
  SEED_NODES,
  SEED_ELEMENTS,
  SYMBOLIC,
  GRAFTS,
  NEAR_MISSES,
  SETTINGS,
  SUBGRAPHS,
  OPERATORS, // the first of the counts of operators and usages, by their hashes
  WIDTH = OPERATORS + 96,
};
enum { MOST_SAMPLES = 4096, USAGE_WEIGHT = 1000 };
// As on ONNX Runtime.
static const double SECONDS_A_TEST = 3e-3, SECONDS_A_NODE = 4e-4;

typedef struct row {
  float features[WIDTH];
} row;

struct gs_costs {
  gs_arena *arena;
  const gs_campaign *campaign;
  const gs_menu *menu;
  gs_cost_model *model;
  row *seeds, *patterns;
  gs_cost_samples samples;
  uint64_t measured;
  double *relative; // for each pattern; NULL without a model
};

static float *count_of(row *counts, const char *name) {
  return &counts->features[OPERATORS + gs_hash_string(name) % (WIDTH - OPERATORS)];
}

// A usage can cost more than all the operators, so it must stand out from those that share its hash.
static void count_usage(row *counts, const char *key) { *count_of(counts, key) += USAGE_WEIGHT; }

static void count_graph(row *counts, const gs_graph *graph) {
  GS_EACH (node, graph->nodes) {
    counts->features[NODES]++;
    ++*count_of(counts, node->op);
    GS_EACH (attr, node->attrs)
      GS_EACH (subgraph, attr->graphs) {
        counts->features[SUBGRAPHS]++;
        count_graph(counts, *subgraph);
      }
  }
}

static void count_seed(row *counts, const gs_seed *seed) {
  count_graph(counts, &seed->model->graph);
  GS_EACH (function, seed->model->functions)
    count_graph(counts, &function->body);
  counts->features[SEED_NODES] = counts->features[NODES];
  counts->features[SYMBOLIC] = seed->symbolic;
  GS_EACH (slot, seed->drafts.items[0].slots)
    if (gs_is_exchangeable(slot->fact))
      counts->features[SEED_ELEMENTS] += (float)gs_fact_size(slot->fact);
}

static bool compare_patterns(gs_costs *costs, gs_diags *diags) {
  const gs_generator *generator = costs->menu->generator;
  size_t count = generator->options.patterns.count;
  gs_recipe *recipes = GS_ARRAY(costs->arena, gs_recipe, count);
  for (size_t i = 0; i < count; i++) {
    recipes[i].seed = (uint32_t)costs->menu->seeds.count - 1;
    do
      recipes[i].grafts[recipes[i].count++].pattern = (uint32_t)i;
    while (recipes[i].count < generator->packed_grafts);
  }
  double *seconds = costs->relative = GS_ARRAY(costs->arena, double, count), mean = 0;
  if (!gs_predict_costs(costs, recipes, count, seconds, diags))
    return false;
  for (size_t i = 0; i < count; i++)
    mean += seconds[i] / (double)count;
  for (size_t i = 0; i < count; i++)
    seconds[i] /= mean;
  return true;
}

double gs_relative_cost(const gs_costs *costs, size_t pattern) {
  return costs->relative ? costs->relative[pattern] : 1;
}

gs_costs *gs_costs_new(gs_arena *arena, const gs_campaign *campaign, const gs_menu *menu, gs_diags *diags) {
  const gs_patterns *patterns = &menu->generator->options.patterns;
  const char *subject = gs_format(arena, "%s tests 1", campaign->target->name);
  gs_costs *costs = GS_NEW(arena, gs_costs);
  *costs = (gs_costs){arena,
                      campaign,
                      menu,
                      gs_cost_model_new(arena, subject, WIDTH),
                      GS_ARRAY(arena, row, menu->seeds.count),
                      GS_ARRAY(arena, row, patterns->count),
                      {.width = WIDTH}};
  for (size_t i = 0; i < menu->seeds.count; i++)
    count_seed(&costs->seeds[i], menu->seeds.items[i]);
  for (size_t i = 0; i < patterns->count; i++) {
    count_graph(&costs->patterns[i], &patterns->items[i]->body);
    costs->patterns[i].features[SETTINGS] = (float)patterns->items[i]->config.count;
  }
  if (!campaign->cost_model)
    return costs;
  return gs_cost_model_load(costs->model, campaign->cost_model, diags) && compare_patterns(costs, diags) ? costs : NULL;
}

static row row_of(const gs_costs *costs, const gs_recipe *recipe) {
  row sum = costs->seeds[recipe->seed];
  for (const gs_ingredient *graft = recipe->grafts; graft < recipe->grafts + recipe->count; graft++) {
    for (size_t i = 0; i < WIDTH; i++)
      sum.features[i] += costs->patterns[graft->pattern].features[i];
    sum.features[GRAFTS]++;
    sum.features[NEAR_MISSES] += graft->kind ? 1 : 0;
    sum.features[SUBGRAPHS] += costs->menu->sites.items[graft->site].enclosure == GS_IN_GRAPH ? 0 : 1;
  }
  if (sum.features[SETTINGS] == 0)
    GS_EACH (usage, costs->menu->usages.items[recipe->usages])
      count_usage(&sum, usage->key);
  return sum;
}

bool gs_predict_costs(gs_costs *costs, const gs_recipe *recipes, size_t count, double *seconds, gs_diags *diags) {
  gs_arena *scratch = gs_arena_new(costs->arena);
  gs_cost_samples rows = {.width = WIDTH};
  for (size_t i = 0; i < count; i++) {
    row each = row_of(costs, &recipes[i]);
    seconds[i] = SECONDS_A_TEST + SECONDS_A_NODE * each.features[NODES];
    gs_add_cost_sample(scratch, &rows, each.features, seconds[i]);
  }
  bool sound =
      !costs->campaign->cost_model || gs_cost_model_predict(costs->model, rows.features.items, count, seconds, diags);
  gs_arena_free(scratch);
  return sound;
}

// Blame bisects the passes, with one optimised run a step.
double gs_blame_factor(const gs_costs *costs) {
  return 1.5 + log2(1 + (double)costs->campaign->target->passes.count) / 2;
}

void gs_note_cost(gs_costs *costs, const gs_test_record *record) {
  if (record->seconds <= 0)
    return;
  gs_recipe recipe = gs_recipe_of_record(costs->menu, record);
  row measured = row_of(costs, &recipe);
  GS_EACH (key, record->usages)
    count_usage(&measured, *key);
  gs_random random = gs_random_start(0, ++costs->measured);
  size_t place = gs_random_below(&random, costs->measured);
  if (costs->samples.seconds.count < MOST_SAMPLES) {
    gs_add_cost_sample(costs->arena, &costs->samples, measured.features, record->seconds);
  } else if (place < MOST_SAMPLES) {
    memcpy(&costs->samples.features.items[place * WIDTH], measured.features, sizeof measured.features);
    costs->samples.seconds.items[place] = record->seconds;
  }
}

bool gs_save_costs(gs_costs *costs, const char *path, gs_diags *diags) {
  if (!costs->measured) {
    gs_warning(diags, gs_file_span(diags->arena, path), "this run timed no test, so the cost model was not written");
    return true;
  }
  return (costs->campaign->cost_model ? gs_cost_model_refine : gs_cost_model_train)(costs->model, &costs->samples,
                                                                                    diags) &&
         gs_cost_model_save(costs->model, path, diags);
}
