#include "symexec/elements/node.h"

#include <inttypes.h>

#include "symexec/elements/program.h"

// Each number takes 32 bytes.
#define MAX_CELLS 0x1p25

// Which of the small inputs' values the rule is shown. The fewer, the more runs share a plan.
typedef enum insight { SEES_TYPES, SEES_INTEGERS, SEES_ALL } insight;

typedef struct planned {
  const gs_array *array; // the output, if there is no program; else its type
  const gs_program *program;
} planned;

typedef struct plan {
  bool complete;
  planned *outputs;
} plan;

gs_array *gs_unknown_array(gs_arena *arena, const gs_array *like, const gs_node *origin, const char *reason) {
  gs_array array = {GS_ARRAY_UNKNOWN, .reason = reason, .origin = origin};
  if (like) {
    array.dtype = like->dtype;
    array.dims = like->dims;
    array.count = like->count;
    array.container = like->container;
    array.items = like->items;
  }
  return gs_duplicate(arena, &array, 1, sizeof array);
}

// An array of the type with these elements, which are a tensor's or are numbers.
static gs_array *filled(gs_arena *arena, const gs_array *type, const gs_tensor *tensor, gs_number *numbers) {
  gs_array *array = gs_unknown_array(arena, type, NULL, NULL);
  array->kind = type->container ? GS_ARRAY_ITEMS : GS_ARRAY_NUMBERS;
  array->numbers = numbers;
  if (tensor) {
    gs_tensor *reshaped = gs_duplicate(arena, tensor, 1, sizeof *tensor);
    reshaped->dims = type->dims;
    array->tensor = reshaped;
  }
  return array;
}

static bool shows_values(const gs_array *array, insight level) {
  if (!array || array->kind != GS_ARRAY_NUMBERS || array->count > GS_MAX_VALUES ||
      level < (gs_dtype_is_float(array->dtype) ? SEES_ALL : SEES_INTEGERS))
    return false;
  for (size_t i = 0; i < array->count; i++) {
    gs_number number = gs_number_at(array, i);
    if (!gs_number_is_exact(array->dtype, number) || (array->dtype == GS_UINT64 && number.integer < 0))
      return false;
  }
  return true;
}

static const gs_fact *container_fact(gs_path *path, const gs_array *array) {
  gs_fact *fact = gs_unknown_fact(path), *unranked = gs_unknown_fact(path);
  unranked->kind = GS_TYPE_TENSOR;
  unranked->dtype = gs_const(array->dtype);
  gs_val *items = GS_ARRAY(path->arena, gs_val, array->items.count);
  for (size_t i = 0; i < array->items.count; i++) {
    const gs_ints *dims = &array->items.items[i];
    items[i] = gs_fact_val(gs_concrete_fact(path, array->dtype, dims->items, dims->count));
    fact->element = gs_merge_facts(path, fact->element, items[i].fact);
  }
  fact->kind = array->container;
  fact->element = fact->element ? fact->element : unranked;
  fact->values = gs_list_val(items, array->items.count);
  return gs_as_vector(path, fact);
}

static const gs_fact *fact_of(gs_path *path, const gs_array *array, insight level) {
  if (!array || array->container)
    return array ? container_fact(path, array) : NULL;
  gs_fact *fact = gs_concrete_fact(path, array->dtype, array->dims.items, array->dims.count);
  if (!shows_values(array, level))
    return fact;
  gs_val *items = GS_ARRAY(path->arena, gs_val, array->count);
  for (size_t i = 0; i < array->count; i++) {
    gs_number number = gs_number_at(array, i);
    items[i] = gs_dtype_is_float(array->dtype) ? gs_real_val(number.value) : gs_int_val(gs_const(number.integer));
  }
  fact->values = gs_list_val(items, array->count);
  return fact;
}

static void put_number(gs_text *key, uint64_t number) {
  char digits[17];
  size_t size = 0;
  for (; number; number >>= 4)
    digits[size++] = (char)('a' + (number & 15));
  digits[size++] = ' ';
  gs_put_bytes(key, digits, size);
}

static void put_dims(gs_text *key, const gs_ints *dims) {
  GS_EACH (dim, *dims)
    put_number(key, (uint64_t)*dim);
  gs_put(key, "=");
}

static const char *plan_key(gs_arena *arena, const char *identity, const gs_array *const *inputs, size_t count,
                            insight level) {
  gs_text key = {.arena = arena};
  gs_put(&key, identity);
  put_number(&key, level);
  for (size_t i = 0; i < count; i++) {
    gs_put(&key, ";");
    if (!inputs[i])
      continue;
    put_number(&key, inputs[i]->dtype);
    put_number(&key, inputs[i]->container);
    put_dims(&key, &inputs[i]->dims);
    GS_EACH (dims, inputs[i]->items)
      put_dims(&key, dims);
    for (size_t k = 0, shown = shows_values(inputs[i], level) ? inputs[i]->count : 0; k < shown; k++)
      put_number(&key, (uint64_t)gs_number_at(inputs[i], k).integer);
  }
  return key.data;
}

// False unless they are all constants.
static bool read_dims(gs_arena *arena, const gs_fact *fact, gs_ints *dims) {
  for (size_t i = 0; i < fact->rank; i++) {
    if (fact->dims[i].node)
      return false;
    GS_PUSH(arena, dims, fact->dims[i].value);
  }
  return fact->ranked;
}

// An unknown array with the fact's type, if that is concrete.
static gs_array *typed_like(gs_arena *arena, const gs_fact *fact, const gs_node *node, const char *reason) {
  gs_array type = {.dtype = (gs_dtype)fact->dtype.value, .container = fact->element ? fact->kind : GS_TYPE_NONE};
  bool concrete = (fact->kind == GS_TYPE_TENSOR || fact->element) && !fact->dtype.node && type.dtype &&
                  read_dims(arena, fact, &type.dims) && gs_element_count(type.dims.items, type.dims.count, &type.count);
  for (size_t i = 0; concrete && type.container && i < fact->values.list.count; i++) {
    GS_PUSH(arena, &type.items, (gs_ints){0});
    concrete = read_dims(arena, fact->values.list.items[i].fact, &type.items.items[i]);
  }
  return gs_unknown_array(arena, concrete ? &type : NULL, node, gs_strdup(arena, reason));
}

static planned plan_output(gs_evaluator *evaluator, gs_path *path, const gs_node *node, const gs_formula *formula,
                           const gs_fact *const *inputs) {
  gs_arena *arena = evaluator->arena;
  if (!node->inputs.count && formula->type->data) {
    gs_array *constant = gs_array_of_tensor(arena, gs_duplicate(arena, formula->type->data, 1, sizeof(gs_tensor)));
    constant->origin = constant->kind == GS_ARRAY_UNKNOWN ? node : NULL;
    return (planned){constant};
  }
  gs_array *array = typed_like(arena, formula->type, node, formula->reason);
  const gs_program *program = formula->root && array->dtype ? gs_lower(arena, path, formula, inputs, node->inputs.count,
                                                                       &evaluator->options.rounding)
                                                            : NULL;
  if (formula->root && !program)
    array->reason = gs_format(arena, "%s depends on values that are not known exactly", node->op);
  return (planned){array, program};
}

static plan *make_plan(gs_evaluator *evaluator, const gs_opsets *opsets, const gs_node *node,
                       const gs_array *const *inputs, insight level) {
  gs_path *path = gs_path_new(evaluator->scratch, NULL);
  gs_exec exec = {path, evaluator->rules, *opsets};
  const gs_fact **facts = GS_ARRAY(path->arena, const gs_fact *, node->inputs.count);
  for (size_t i = 0; i < node->inputs.count; i++)
    facts[i] = fact_of(path, inputs[i], level);
  const gs_formula *formulas = gs_compile_node(&exec, node, facts);
  plan *made = GS_NEW(evaluator->arena, plan);
  *made = (plan){true, GS_ARRAY(evaluator->arena, planned, node->outputs.count)};
  for (size_t i = 0; i < node->outputs.count; i++) {
    if (formulas) {
      made->outputs[i] = plan_output(evaluator, path, node, &formulas[i], facts);
      made->complete &= made->outputs[i].program || !node->inputs.count || !*node->outputs.items[i];
      continue;
    }
    const char *why = path->constraints.count ? gs_explain(path, &path->constraints.items[path->constraints.count - 1])
                                              : "it breaks its rule";
    gs_array *array = gs_unknown_array(evaluator->arena, NULL, node,
                                       gs_format(evaluator->arena, "%s is not valid here: %s", node->op, why));
    array->invalid = true;
    made->outputs[i].array = array;
  }
  return made;
}

static const plan *find_plan(gs_evaluator *evaluator, const gs_opsets *opsets, const gs_node *node,
                             const char *identity, const gs_array *const *inputs) {
  const plan *found = NULL;
  for (insight level = SEES_TYPES; level <= SEES_ALL && !(found && found->complete); level++) {
    gs_arena_reset(evaluator->scratch);
    const char *key = plan_key(evaluator->scratch, identity, inputs, node->inputs.count, level);
    if (!(found = gs_map_get(&evaluator->plans, key))) {
      found = make_plan(evaluator, opsets, node, inputs, level);
      gs_map_set(&evaluator->plans, gs_strdup(evaluator->arena, key), found);
    }
  }
  return found;
}

static const gs_array *inherit(gs_arena *arena, const gs_array *type, const gs_array *unknown) {
  gs_array *array = gs_unknown_array(arena, type, unknown->origin, unknown->reason);
  array->invalid = unknown->invalid;
  return array;
}

static const gs_array *run(gs_evaluator *evaluator, gs_arena *arena, const gs_node *node, const planned *output,
                           const gs_array *const *inputs) {
  const gs_program *program = output->program;
  const gs_array *type = output->array, *read = NULL;
  for (size_t i = 0; i < node->inputs.count; i++) {
    if (inputs[i] && inputs[i]->kind == GS_ARRAY_UNKNOWN && (program ? program->reads[i] && type->count : !type->dtype))
      return inherit(arena, type, inputs[i]);
    read = program && program->reads[i] ? inputs[i] : read;
  }
  if (!program)
    return type;
  if (program->copies && read && type->count)
    return filled(arena, type, read->tensor, read->numbers);
  uint64_t most = evaluator->options.max_steps ? evaluator->options.max_steps : UINT64_C(1) << 32;
  if (program->steps > (double)most || program->cells > MAX_CELLS)
    return gs_unknown_array(arena, type, node,
                            gs_format(arena,
                                      "%s is too large to evaluate: the limits are %" PRIu64 " steps and %.0f elements",
                                      node->op, most, MAX_CELLS));
  gs_array *array = filled(arena, type, NULL, GS_ARRAY(arena, gs_number, type->count));
  gs_arena_reset(evaluator->scratch);
  gs_run_program(evaluator->scratch, program, inputs, array->numbers);
  return array;
}

void gs_compute_node(gs_evaluator *evaluator, gs_arena *arena, const gs_opsets *opsets, const gs_node *node,
                     const char *identity, const gs_array *const *inputs, const gs_array **outputs) {
  const gs_array *untyped = NULL;
  for (size_t i = node->inputs.count; i-- > 0;)
    untyped = inputs[i] && !inputs[i]->dtype ? inputs[i] : untyped;
  for (size_t i = 0; untyped && i < node->outputs.count; i++)
    outputs[i] = inherit(arena, NULL, untyped);
  const plan *found = untyped ? NULL : find_plan(evaluator, opsets, node, identity, inputs);
  for (size_t i = 0; found && i < node->outputs.count; i++)
    outputs[i] = *node->outputs.items[i] ? run(evaluator, arena, node, &found->outputs[i], inputs) : NULL;
}
