// Decides by proof which inputs may take any value and which sizes are valid, and makes sets of them.
#include "synth/data_sets.h"

#include <math.h>

#include "symexec/elements/elements.h"
#include "synth/draft.h"

enum {
  LONGEST_PARAMETER = 12, // inputs this small may be shapes, scales or limits
  MOST_LONE_PROOFS = 8,
  THOROUGH_ROUNDS = 3,
  MOST_SYMBOLS = 4,           // that are resized one at a time
  ELEMENT_BUDGET = 1 << 23,   // of all sets together, beyond one of each kind
  LARGEST_RESIZED = 1 << 20,  // elements of one set
  SETS_IN_A_BATCH = 3,        // besides the first
  STEPS_IN_A_BATCH = 1 << 18, // for one node
};

typedef struct variation {
  gs_arena *arena;
  const gs_variety *variety;
  const gs_test *test;
  gs_random random;
  bool proved;  // on the test's own inputs
  bool *free;   // for each input: any values are valid
  size_t spent; // elements
  gs_data_sets sets;
} variation;

typedef enum validity { REFUTED, OPEN, PROVED } validity;

// Inputs that are not free have the values, or at least the range, that they have in `inputs`.
static validity prove(const variation *vary, const gs_tensors *inputs, const gs_support *support) {
  gs_arena_mark mark = gs_arena_now(vary->arena);
  gs_path *path = gs_path_new(vary->arena, NULL);
  path->explaining = false;
  gs_exec exec = gs_exec_for(path, vary->variety->rules, vary->test->model);
  exec.ranges = true;
  exec.support = support;
  exec.skip_kernels = true;
  gs_scope *scope = gs_scope_new(path, NULL);
  for (size_t i = 0; i < inputs->count; i++) {
    const gs_tensor *input = &inputs->items[i];
    gs_fact *fact = vary->free[i] ? gs_concrete_fact(path, input->dtype, input->dims.items, input->dims.count)
                                  : gs_constant_fact(path, input);
    if (vary->free[i] || !gs_bound_by_contents(fact)) {
      fact->low = gs_dtype_about(input->dtype)->lowest;
      fact->high = gs_dtype_about(input->dtype)->highest;
    }
    fact->constant = false;
    gs_define(scope, input->name, fact);
  }
  bool ran = gs_exec_graph(&exec, scope, &vary->test->model->graph) && !path->dead;
  validity result = !ran ? REFUTED : gs_path_is_proof(path, NULL) ? PROVED : OPEN;
  gs_arena_rewind(vary->arena, &mark);
  return result;
}

// Marks what decides how long a Loop runs: its count, or without one all that it reads.
static void mark_loop_limits(gs_arena *arena, const gs_model *model, const gs_graph *graph, gs_map *limits) {
  for (size_t i = graph->nodes.count; i-- > 0;) {
    const gs_node *node = &graph->nodes.items[i];
    bool is_loop = gs_same(node->op, "Loop") && node->inputs.count, decides = is_loop && !*node->inputs.items[0];
    if (is_loop && !decides)
      gs_map_set(limits, node->inputs.items[0], node);
    GS_EACH (attr, node->attrs)
      GS_EACH (inner, attr->graphs)
        mark_loop_limits(arena, model, *inner, limits);
    const gs_function *function = gs_find_function(&model->functions, node);
    gs_map inside = {.arena = arena};
    if (function)
      mark_loop_limits(arena, model, &function->body, &inside);
    for (size_t k = 0; function && k < node->inputs.count && k < function->body.inputs.count; k++)
      if (gs_map_get(&inside, function->body.inputs.items[k].name))
        gs_map_set(limits, node->inputs.items[k], node);
    GS_EACH (output, node->outputs)
      decides = decides || (gs_map_get(limits, *output) && !gs_same(node->op, "Shape"));
    gs_strings reads = {0};
    if (decides)
      gs_node_reads(arena, node, &reads);
    GS_EACH (name, reads)
      gs_map_set(limits, *name, node);
  }
}

static void find_free_inputs(variation *vary) {
  const gs_test *test = vary->test;
  size_t count = test->inputs.count;
  gs_map limits = {.arena = vary->arena};
  mark_loop_limits(vary->arena, test->model, &test->model->graph, &limits);
  bool *open = GS_ARRAY(vary->arena, bool, count);
  for (size_t i = 0; i < count; i++) {
    const char *name = test->inputs.items[i].name;
    open[i] = !gs_map_get(&limits, name) && !gs_contains(&test->confined, name);
  }
  vary->free = open;
  if ((vary->proved = prove(vary, &test->inputs, NULL) == PROVED))
    return;
  vary->free = GS_ARRAY(vary->arena, bool, count);
  vary->proved = prove(vary, &test->inputs, NULL) == PROVED;
  for (size_t i = 0, proofs = 0; i < count; i++) {
    const gs_tensor *input = &test->inputs.items[i];
    if (!vary->proved) { // Floats that are too many for parameters are seldom the reason.
      vary->free[i] = open[i] && gs_dtype_is_float(input->dtype) &&
                      (input->dims.count > 1 || gs_tensor_count(input) > LONGEST_PARAMETER);
    } else if (open[i] && proofs++ < MOST_LONE_PROOFS) {
      vary->free[i] = true;
      vary->free[i] = prove(vary, &test->inputs, NULL) == PROVED;
    }
  }
}

static void flush_subnormals(gs_tensor *tensor) {
  const gs_dtype_info *about = gs_dtype_about(tensor->dtype);
  for (size_t i = 0, count = about->kind == GS_CLASS_FLOAT ? gs_tensor_count(tensor) : 0; i < count; i++)
    if (fabs(gs_tensor_real(tensor, i)) < ldexp(1, 1 - about->bias))
      gs_tensor_set_real(tensor, i, 0);
}

// The first round changes every input. One NaN or infinity in a row spoils the row, so those are few.
static void add_special(variation *vary, gs_special special, const gs_reals *constants, unsigned round) {
  gs_data_set set = {.inputs = vary->test->inputs};
  GS_UNSHARE(vary->arena, &set.inputs);
  bool sparse = special == GS_INFINITIES || special == GS_NANS;
  bool whole = special == GS_LARGE_MEAN || special == GS_ALL_EQUAL;
  size_t first = gs_random_below(&vary->random, set.inputs.count), changed = 0;
  bool floats = false;
  for (size_t turn = 0; turn < set.inputs.count; turn++) {
    size_t i = (first + turn) % set.inputs.count, count = gs_tensor_count(&set.inputs.items[i]);
    if (!vary->free[i] || (changed && (round || sparse) && gs_random_chance(&vary->random, 0.6)))
      continue;
    double share = sparse ? (round == 2 ? 0.7 : fmin(0.25, 2.0 / (double)count)) : round == 1 && !whole ? 0.3 : 1;
    const gs_tensor *usual = &vary->test->inputs.items[i];
    if (!gs_draw_special(vary->arena, &vary->random, special, constants, share, usual, &set.inputs.items[i]))
      continue;
    if (vary->variety->normal)
      flush_subnormals(&set.inputs.items[i]);
    changed++;
    floats = floats || gs_dtype_is_float(usual->dtype);
    vary->spent += count;
  }
  set.kind = gs_special_name(special, floats);
  if (changed)
    GS_PUSH(vary->arena, &vary->sets, set);
}

// Unnamed dimensions on one axis are taken to be one symbol, since they mostly are.
static const char *symbol_of(const variation *vary, const gs_tensor *input, size_t axis) {
  const gs_graph *graph = &vary->test->model->graph;
  const gs_value *declared = gs_find_value(&graph->inputs, input->name);
  if (!declared || declared->type.dims.count != input->dims.count ||
      declared->type.dims.items[axis].kind == GS_DIM_FIXED)
    return NULL;
  const gs_dim *dim = &declared->type.dims.items[axis];
  return dim->kind == GS_DIM_NAMED ? dim->name : gs_format(vary->arena, "?%zu", axis);
}

// With elements picked from the usual ones, which keeps them in their range.
static gs_tensor resized(variation *vary, const gs_tensor *usual, const gs_ints *dims) {
  gs_tensor tensor = gs_tensor_new(vary->arena, usual->name, usual->dtype, dims->items, dims->count);
  size_t available = gs_tensor_count(usual), width = gs_data_size(usual->dtype, 8) / 8;
  for (size_t i = 0, count = available ? gs_tensor_count(&tensor) : 0; i < count; i++) {
    size_t picked = gs_random_below(&vary->random, available);
    if (width)
      memcpy((char *)tensor.data + i * width, (const char *)usual->data + picked * width, width);
    else
      gs_tensor_set_real(&tensor, i, gs_tensor_real(usual, picked));
  }
  return tensor;
}

// `symbol` is NULL for all of them. False if the model is not valid at that size.
static bool add_size(variation *vary, const char *symbol, int64_t size) {
  gs_data_set set = {.kind = gs_format(vary->arena, "size %lld", (long long)size), .inputs = vary->test->inputs};
  GS_UNSHARE(vary->arena, &set.inputs);
  size_t elements = 0, changed = 0;
  GS_EACH (input, set.inputs) {
    gs_ints dims = input->dims;
    GS_UNSHARE(vary->arena, &dims);
    size_t before = changed, count;
    for (size_t axis = 0; axis < dims.count; axis++) {
      const char *own = symbol_of(vary, input, axis);
      if (own && (!symbol || gs_same(own, symbol)) && dims.items[axis] != size) {
        dims.items[axis] = size;
        changed++;
      }
    }
    if (changed == before)
      continue;
    if (!gs_element_count(dims.items, dims.count, &count) || (elements += count) > LARGEST_RESIZED)
      return false;
    *input = resized(vary, input, &dims);
  }
  if (changed && prove(vary, &set.inputs, vary->variety->support) < (vary->proved ? PROVED : OPEN))
    return false;
  if (changed)
    GS_PUSH(vary->arena, &vary->sets, set);
  return true;
}

// 17, 65 and 257 are one past the widths of vectors and tiles.
static void add_sizes(variation *vary) {
  static const int64_t sizes[] = {65, 17, 257, 4};
  gs_strings symbols = {0};
  GS_EACH (input, vary->test->inputs)
    for (size_t axis = 0; axis < input->dims.count; axis++) {
      const char *symbol = symbol_of(vary, input, axis);
      if (symbol && !gs_contains(&symbols, symbol))
        GS_PUSH(vary->arena, &symbols, symbol);
    }
  if (!symbols.count)
    return;
  gs_random_shuffle(&vary->random, symbols.items, symbols.count, sizeof *symbols.items);
  bool thorough = vary->variety->thorough, all_one = add_size(vary, NULL, 1);
  for (size_t i = 0; i < symbols.count && i < (thorough ? MOST_SYMBOLS : 1); i++) {
    if (symbols.count > 1 && (thorough || !all_one))
      add_size(vary, symbols.items[i], 1);
    for (size_t k = 0; k < (thorough ? GS_COUNT(sizes) : 1); k++)
      add_size(vary, symbols.items[i], sizes[thorough ? k : gs_random_below(&vary->random, 2)]);
  }
}

gs_data_sets gs_vary_inputs(gs_arena *arena, const gs_variety *variety, const gs_test *test) {
  variation vary = {arena, variety, test, gs_random_start(test->index, 1)};
  if (!test->inputs.count)
    return vary.sets;
  find_free_inputs(&vary);
  gs_reals constants = gs_model_constants(arena, test->model);
  for (unsigned round = 0; round < (variety->thorough ? THOROUGH_ROUNDS : 1); round++)
    for (gs_special special = 0; special < (variety->thorough ? GS_SPECIAL_COUNT : GS_ALL_EQUAL); special++)
      if ((!variety->finite || (special != GS_INFINITIES && special != GS_NANS)) &&
          (!round || vary.spent < ELEMENT_BUDGET))
        add_special(&vary, special, &constants, round);
  add_sizes(&vary);
  return vary.sets;
}

bool gs_has_declared_sizes(gs_arena *arena, const gs_graph *graph, const gs_map *arrays) {
  gs_map symbols = {.arena = arena};
  const gs_values lists[] = {graph->inputs, graph->value_infos, graph->outputs};
  for (size_t list = 0; list < GS_COUNT(lists); list++)
    GS_EACH (declared, lists[list]) {
      const gs_array *array = gs_map_get(arrays, declared->name);
      for (size_t i = 0; array && i < array->dims.count && i < declared->type.dims.count; i++) {
        const gs_dim *dim = &declared->type.dims.items[i];
        const int64_t *size = &array->dims.items[i];
        if (dim->kind == GS_DIM_NAMED && !gs_map_get(&symbols, dim->name))
          gs_map_set(&symbols, dim->name, size);
        const int64_t *wanted = dim->kind == GS_DIM_NAMED ? gs_map_get(&symbols, dim->name) : &dim->size;
        if ((dim->kind == GS_DIM_NAMED || dim->kind == GS_DIM_FIXED) && *size != *wanted)
          return false;
      }
    }
  return true;
}

static bool is_within(const gs_test *test, gs_dtype dtype, gs_number number) {
  if (number.undefined)
    return false;
  if (!gs_dtype_is_float(dtype))
    return number.least == number.most;
  if (number.maybe_nan)
    return number.low > number.high;
  double allowed = test->atol + test->rtol * fabs(number.value);
  return number.low == number.high || number.high - number.low <= allowed;
}

// Empty unless every element is known that well.
static gs_tensors expected_outputs(gs_arena *arena, gs_evaluator *evaluator, const gs_test *test,
                                   const gs_tensors *inputs) {
  gs_map given = {.arena = arena};
  GS_EACH (input, *inputs)
    gs_map_set(&given, input->name, gs_array_of_tensor(arena, input));
  gs_map arrays = gs_evaluate_model(evaluator, arena, &given);
  gs_tensors expected = {0};
  if (!gs_has_declared_sizes(arena, &test->model->graph, &arrays))
    return expected;
  GS_EACH (output, test->model->graph.outputs) {
    const gs_array *array = gs_map_get(&arrays, output->name);
    if (!array || array->kind != GS_ARRAY_NUMBERS)
      return (gs_tensors){0};
    for (size_t i = 0; i < array->count; i++)
      if (!is_within(test, array->dtype, gs_number_at(array, i)))
        return (gs_tensors){0};
    GS_PUSH(arena, &expected, gs_array_tensor(arena, array, output->name));
  }
  return expected;
}

void gs_add_data_sets(gs_arena *arena, const gs_variety *variety, gs_test *test) {
  const gs_evaluator_options options = {.max_steps = STEPS_IN_A_BATCH};
  gs_evaluator *evaluator = gs_evaluator_new(arena, variety->rules, test->model, &options);
  bool narrow = false;
  GS_EACH (output, test->outputs)
    narrow = narrow || output->type.dtype == GS_FLOAT16;
  test->rtol = narrow ? 2e-2 : 1e-3;
  test->atol = narrow ? 2e-2 : 1e-3;
  test->expected = expected_outputs(arena, evaluator, test, &test->inputs);
  if (!test->expected.count)
    return;
  gs_data_sets sets = gs_vary_inputs(arena, variety, test);
  gs_random random = gs_random_start(test->index, 2);
  gs_random_shuffle(&random, sets.items, sets.count, sizeof *sets.items);
  for (size_t i = 0; i < sets.count && i < SETS_IN_A_BATCH; i++)
    if ((sets.items[i].expected = expected_outputs(arena, evaluator, test, &sets.items[i].inputs)).count)
      GS_PUSH(arena, &test->more, sets.items[i]);
}
