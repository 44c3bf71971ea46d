// Shrinks a case by small steps, keeping each one after which the rule and the target still differ in the same way.
#include "jobs/rules/trial.h"

#include <string.h>

enum { MAX_TRIALS = 60, MAX_CRASHES = 3 };

static void remove_item(void *items, size_t *count, size_t index, size_t size) {
  char *at = (char *)items + index * size;
  memmove(at, at + size, (--*count - index) * size);
}
#define REMOVE(vec, index) remove_item((vec).items, &(vec).count, index, sizeof *(vec).items)

typedef GS_VEC(int64_t *) places;

typedef struct shrinker {
  gs_arena *arena;
  const gs_bench *bench;
  const gs_subject *subject;
  const gs_model *best;
  gs_trial wanted;
  const char **theirs;
  size_t trials;
} shrinker;

// A copy whose numbers can be changed, with the place of each: dimensions first.
static gs_model *editable(const shrinker *s, places *numbers) {
  gs_model *model = gs_copy_model(s->arena, s->best);
  GS_EACH (input, model->graph.inputs) {
    GS_UNSHARE(s->arena, &input->type.dims);
    GS_EACH (dim, input->type.dims)
      GS_PUSH(s->arena, numbers, &dim->size);
  }
  GS_EACH (attr, gs_case_node(model)->attrs) {
    GS_UNSHARE(s->arena, &attr->ints);
    GS_EACH (number, attr->ints)
      GS_PUSH(s->arena, numbers, number);
  }
  GS_EACH (tensor, model->graph.initializers) {
    tensor->data = gs_duplicate(s->arena, tensor->data, tensor->size, 1);
    for (size_t i = 0; tensor->dtype == GS_INT64 && i < gs_tensor_count(tensor); i++)
      GS_PUSH(s->arena, numbers, (int64_t *)tensor->data + i);
  }
  return model;
}

static bool offer(shrinker *s, const gs_model *model) {
  size_t limit = s->wanted.kind == GS_CRASHES_ON_VALID ? MAX_CRASHES : MAX_TRIALS;
  if (s->trials >= limit || gs_case_weight(model) >= gs_case_weight(s->best))
    return false;
  // The rule alone turns most steps down, at no cost.
  gs_exec kernels = {.support = &s->bench->side->target->support, .skip_corners = true};
  gs_prediction ours = gs_predict(s->arena, s->subject, model, &kernels);
  if (ours.verdict != s->wanted.ours.verdict || !gs_same(ours.cause, s->wanted.ours.cause))
    return false;
  s->trials++;
  gs_trial trial = gs_try_case(s->arena, s->bench, s->subject, model);
  if (!gs_same_disagreement(&trial, &s->wanted))
    return false;
  s->best = model;
  *s->theirs = trial.theirs;
  return true;
}

static void drop_parts(shrinker *s) {
  for (size_t i = gs_case_node(s->best)->attrs.count; i-- > 0;) {
    gs_model *model = gs_copy_model(s->arena, s->best);
    REMOVE(gs_case_node(model)->attrs, i);
    offer(s, model);
  }
  for (size_t i = gs_case_node(s->best)->inputs.count; i-- > 1;) {
    gs_model *model = gs_copy_model(s->arena, s->best);
    gs_strings *inputs = &gs_case_node(model)->inputs;
    if (i >= inputs->count)
      continue;
    inputs->items[i] = "";
    while (inputs->count && !*inputs->items[inputs->count - 1])
      inputs->count--;
    gs_prune_graph(s->arena, &model->graph);
    offer(s, model);
  }
  while (s->best->graph.outputs.count > 1) {
    gs_model *model = gs_copy_model(s->arena, s->best);
    gs_case_node(model)->outputs.count = --model->graph.outputs.count;
    if (!offer(s, model))
      break;
  }
}

// Lists that may have one item, or two, for each of the last axes lose the last.
static void shorten_lists(const gs_model *model, size_t rank) {
  size_t shortest = rank;
  GS_EACH (attr, gs_case_node(model)->attrs)
    if (attr->kind == GS_ATTR_INTS && attr->ints.count && attr->ints.count < shortest)
      shortest = attr->ints.count;
  GS_EACH (attr, gs_case_node(model)->attrs) {
    if (attr->kind != GS_ATTR_INTS || !attr->ints.count)
      continue;
    if (attr->ints.count-- == 2 * shortest)
      REMOVE(attr->ints, shortest - 1);
  }
}

// Takes the first or the last axis from the input at `which`; from every input of the first one's rank, if there is
// none.
static bool drop_axis(shrinker *s, size_t which, bool last) {
  places numbers = {0};
  gs_model *model = editable(s, &numbers);
  const gs_values *inputs = &model->graph.inputs;
  size_t rank = inputs->count ? inputs->items[which < inputs->count ? which : 0].type.dims.count : 0;
  for (size_t i = 0; rank && i < inputs->count; i++)
    if (i == which || (which == inputs->count && inputs->items[i].type.dims.count == rank))
      REMOVE(inputs->items[i].type.dims, last ? rank - 1 : 0);
  if (last && which == inputs->count)
    shorten_lists(model, rank);
  return offer(s, model);
}

static void drop_axes(shrinker *s) {
  for (size_t which = s->best->graph.inputs.count + 1; which-- > 0;)
    while (drop_axis(s, which, true) || drop_axis(s, which, false))
      continue;
}

// Turns the node's first operand from a constant into an input, unless its elements decide what the rule says.
static void prefer_input(shrinker *s) {
  gs_model *model = gs_copy_model(s->arena, s->best);
  const gs_strings *operands = &gs_case_node(model)->inputs;
  gs_graph *graph = &model->graph;
  if (!operands->count || !graph->initializers.count || !gs_same(graph->initializers.items[0].name, operands->items[0]))
    return;
  const gs_tensor *constant = &graph->initializers.items[0];
  gs_type type = gs_tensor_type(s->arena, constant->dtype, constant->dims.items, constant->dims.count);
  graph->inputs = (gs_values){0};
  GS_PUSH(s->arena, &graph->inputs, (gs_value){.name = constant->name, .type = type});
  GS_EACH (input, s->best->graph.inputs)
    GS_PUSH(s->arena, &graph->inputs, *input);
  REMOVE(graph->initializers, 0);
  gs_prediction ours = gs_predict(s->arena, s->subject, model, NULL);
  if (gs_same_prediction(s->arena, &ours, &s->wanted.ours))
    offer(s, model);
}

// Turns the first input, and those of its dtype, into floats.
static void prefer_float(shrinker *s) {
  gs_model *model = gs_copy_model(s->arena, s->best);
  gs_dtype first = model->graph.inputs.count ? model->graph.inputs.items[0].type.dtype : GS_FLOAT;
  GS_EACH (input, model->graph.inputs)
    if (input->type.dtype == first)
      input->type.dtype = GS_FLOAT;
  offer(s, model);
}

// Sets one number, or with `together` all that equal it.
static bool set_number(shrinker *s, size_t index, int64_t to, bool together) {
  places numbers = {0};
  gs_model *model = editable(s, &numbers);
  int64_t from = *numbers.items[index];
  for (size_t i = index; i < (together ? numbers.count : index + 1); i++)
    if (*numbers.items[i] == from)
      *numbers.items[i] = to;
  return offer(s, model);
}

static bool lower_numbers(shrinker *s) {
  places numbers = {0};
  editable(s, &numbers);
  const gs_model *before = s->best;
  for (size_t i = 0; i < numbers.count; i++) {
    int64_t from = *numbers.items[i], steps[] = {1, 0, 2, from / 2, from > 0 ? from - 1 : from + 1};
    for (size_t j = 0; j < 2 * GS_COUNT(steps); j++)
      if (set_number(s, i, steps[j / 2], j % 2 == 0))
        break;
  }
  return s->best != before;
}

const gs_model *gs_shrink_case(gs_arena *arena, const gs_bench *bench, const gs_subject *subject, const gs_model *model,
                               const gs_trial *like, const char **theirs) {
  shrinker s = {arena, bench, subject, model, *like, theirs};
  s.wanted.ours = gs_predict(arena, subject, model, NULL);
  prefer_input(&s);
  prefer_float(&s);
  do {
    drop_parts(&s);
    drop_axes(&s);
  } while (lower_numbers(&s));
  return s.best;
}
