// Adds wires and steps to the network, each only once.
#include "verify/value/net.h"

#include <math.h>

enum { MOST_FOLDED = 1 << 22, HASHED_BYTES = 256 };

typedef struct known_tensor {
  const gs_tensor *tensor;
  gs_wire *wire;
  struct known_tensor *next;
} known_tensor;

void gs_obstruct(gs_net *net, const char *reason) { net->obstacle = net->obstacle ? net->obstacle : reason; }

bool gs_is_plain(const gs_fact *fact) {
  return fact->kind != GS_TYPE_NONE && fact->kind != GS_TYPE_SPARSE && fact->ranked && !fact->dtype.node &&
         gs_dtype_about(fact->dtype.value)->kind != GS_CLASS_OTHER;
}

gs_wire *gs_new_wire(gs_net *net, const char *name, const gs_fact *fact) {
  gs_wire *wire = gs_duplicate(net->arena, &(gs_wire){net->wires.count, name, fact, gs_as_vector(net->path, fact)}, 1,
                               sizeof *wire);
  wire->marks = wire->truths = (gs_leaf){GS_BOOL, {0, 1}};
  GS_PUSH(net->arena, &net->wires, wire);
  return wire;
}

static gs_wire *fold_like(gs_net *net, const gs_tensor *tensor) {
  GS_EACH (fold, net->folds) {
    const gs_array *array = (*fold)->constant;
    bool alike = array->dtype == tensor->dtype && array->dims.count == tensor->dims.count;
    for (size_t i = 0; alike && i < array->dims.count; i++)
      alike = array->dims.items[i] == tensor->dims.items[i];
    for (size_t i = 0; alike && i < array->count; i++)
      alike = gs_array_admits(array, tensor, i);
    if (alike) {
      net->rounded = true;
      return *fold;
    }
  }
  return NULL;
}

static const char *tensor_key(gs_arena *arena, const gs_tensor *tensor) {
  size_t size = tensor->dtype == GS_STRING ? 0 : tensor->size, part = size < HASHED_BYTES ? size : HASHED_BYTES;
  const char *bytes = size ? tensor->data : "";
  uint64_t hash = gs_hash_mix(gs_hash_bytes(bytes, part), gs_hash_bytes(bytes + (size - part) / 2, part));
  return gs_format(arena, "%llx", (unsigned long long)gs_hash_mix(hash, size));
}

gs_wire *gs_constant_wire(gs_net *net, const char *name, const gs_tensor *tensor) {
  if (tensor->missing)
    return gs_new_wire(net, name, gs_constant_fact(net->path, tensor));
  const char *key = tensor_key(net->arena, tensor);
  known_tensor *first = gs_map_get(&net->known_tensors, key);
  for (const known_tensor *known = first; known; known = known->next)
    if (gs_tensor_equal(known->tensor, tensor))
      return known->wire;
  gs_wire *wire = fold_like(net, tensor);
  if (wire)
    return wire;
  wire = gs_new_wire(net, name, gs_constant_fact(net->path, tensor));
  const gs_array *array = gs_array_of_tensor(net->arena, tensor);
  wire->constant = array->kind == GS_ARRAY_NUMBERS ? array : NULL;
  gs_map_set(&net->known_tensors, key,
             gs_duplicate(net->arena, &(known_tensor){tensor, wire, first}, 1, sizeof *first));
  return wire;
}

const char *gs_step_key(gs_arena *arena, const gs_step *step) {
  if (!step->fingerprint)
    return NULL;
  gs_text key = {arena};
  gs_put(&key, step->fingerprint);
  size_t count = step->inputs.count;
  while (count && !step->inputs.items[count - 1])
    count--;
  for (size_t i = 0; i < count; i++)
    gs_putf(&key, " %zu", step->inputs.items[i] ? gs_canonical(step->inputs.items[i])->id + 1 : 0);
  return key.data;
}

gs_map gs_run_step(gs_arena *arena, const gs_step *step, const gs_array *const *inputs, bool quickly) {
  gs_map given = {arena};
  for (size_t i = 0; i < step->names.count; i++)
    if (inputs[i])
      gs_map_set(&given, step->names.items[i], inputs[i]);
  return gs_evaluate_nodes(step->side->evaluators[quickly], arena, &given, &step->node, 1);
}

// What a rule demands is assumed only of a node that the first model surely runs.
static gs_scope *apply_rule(gs_net *net, gs_step *step) {
  gs_path *path = net->path;
  gs_scope *scope = gs_scope_new(path, NULL);
  for (size_t i = 0; i < step->names.count; i++)
    if (step->inputs.items[i])
      gs_define(scope, step->names.items[i], step->inputs.items[i]->type);
  size_t constraints = path->constraints.count, doubts = path->doubts.count;
  path->assuming = !step->second && !step->conditional;
  bool valid = gs_exec_node(&step->side->exec, scope, step->node);
  step->needs = GS_TRUE;
  for (size_t i = constraints; i < path->constraints.count; i++)
    if (step->second && !path->constraints.items[i].assumed)
      step->needs = gs_and(&path->terms, step->needs, path->constraints.items[i].term);
  if (!valid && path->constraints.count > constraints)
    gs_obstruct(net, gs_format(net->arena, "the %s model is not valid: %s: %s", step->second ? "second" : "first",
                               gs_describe_node(net->arena, step->node),
                               gs_explain(path, &path->constraints.items[path->constraints.count - 1])));
  if (!valid)
    gs_obstruct(net, "a model is not valid");
  if (path->doubts.count > doubts && !step->fingerprint)
    gs_obstruct(net, path->doubts.items[doubts].reason);
  if (path->doubts.count > doubts && step->second) {
    step->needs = GS_FALSE;
    step->doubt = path->doubts.items[doubts].reason;
  }
  return scope;
}

// Whether the numbers say no less than a float does: each is defined, and only rounding leaves it in doubt.
static bool is_settled(const gs_array *array, bool *exact) {
  double size = 0, doubt = 0;
  for (size_t i = 0; array->numbers && i < array->count; i++) {
    gs_number number = array->numbers[i];
    if (!number.undefined && gs_number_is_exact(array->dtype, number)) {
      size = gs_dtype_is_float(array->dtype) && isfinite(number.value) ? fmax(size, fabs(number.value)) : size;
      continue;
    }
    if (!gs_dtype_is_float(array->dtype) || number.undefined || number.maybe_nan || !isfinite(number.high - number.low))
      return false;
    size = fmax(size, fabs(number.value));
    doubt = fmax(doubt, number.high - number.low);
    *exact = false;
  }
  return doubt <= size * fmin(ldexp(1, 12 - (int)gs_dtype_about(array->dtype)->mantissa_bits), 0x1p-6);
}

static gs_wire *tensor_wire(gs_net *net, const char *name, gs_tensor tensor) {
  return gs_constant_wire(net, name, gs_duplicate(net->arena, &tensor, 1, sizeof tensor));
}

static gs_wire *folded_wire(gs_net *net, const char *name, const gs_fact *fact, const gs_array *array) {
  bool exact = true;
  if (!array || array->kind != GS_ARRAY_NUMBERS || !is_settled(array, &exact))
    return NULL;
  if (exact)
    return tensor_wire(net, name, gs_array_tensor(net->arena, array, name));
  gs_array *kept = gs_array_of_numbers(net->arena, array->dtype, array->dims.items, array->dims.count);
  memcpy(kept->numbers, array->numbers, array->count * sizeof(gs_number));
  gs_wire *wire = gs_new_wire(net, name, fact);
  wire->constant = kept;
  GS_PUSH(net->arena, &net->folds, wire);
  return wire;
}

// Integers that the rule itself gives, as it does for a fixed shape.
static gs_wire *listed_wire(gs_net *net, const char *name, const gs_fact *fact) {
  if (!gs_is_plain(fact) || !gs_fact_is_concrete(fact) || fact->values.kind != GS_VAL_LIST ||
      (!gs_is(fact->dtype, GS_INT64) && !gs_is(fact->dtype, GS_BOOL)))
    return NULL;
  int64_t *dims = GS_ARRAY(net->arena, int64_t, fact->rank);
  for (size_t i = 0; i < fact->rank; i++)
    dims[i] = fact->dims[i].value;
  gs_tensor tensor = gs_tensor_new(net->arena, name, (gs_dtype)fact->dtype.value, dims, fact->rank);
  for (size_t i = 0; i < fact->values.list.count; i++) {
    gs_val item = fact->values.list.items[i];
    if (item.kind != GS_VAL_INT || item.term.node)
      return NULL;
    gs_tensor_set_int(&tensor, i, item.term.value);
  }
  return tensor_wire(net, name, tensor);
}

static bool is_foldable(const gs_step *step, const gs_scope *scope) {
  GS_EACH (input, step->inputs)
    if (*input && !(*input)->constant)
      return false;
  GS_EACH (name, step->node->outputs) {
    const gs_fact *fact = gs_lookup(scope, *name);
    double count = 1;
    for (size_t i = 0; fact && i < fact->rank; i++)
      count *= (double)fact->dims[i].value;
    if (count > MOST_FOLDED)
      return false;
  }
  return true;
}

static void add_outputs(gs_net *net, gs_step *step, const gs_scope *scope) {
  gs_arena *scratch = is_foldable(step, scope) ? gs_arena_new(net->arena) : NULL;
  gs_map arrays = {scratch};

  if (scratch) {
    const gs_array **inputs = GS_ARRAY(scratch, const gs_array *, step->inputs.count);
    for (size_t i = 0; i < step->inputs.count; i++)
      inputs[i] = step->inputs.items[i] ? step->inputs.items[i]->constant : NULL;
    arrays = gs_run_step(scratch, step, inputs, false);
  }
  for (size_t i = 0; i < step->node->outputs.count; i++) {
    const char *name = step->node->outputs.items[i];
    const gs_fact *fact = *name ? gs_lookup(scope, name) : NULL;
    fact = fact ? fact : gs_unknown_fact(net->path);
    gs_wire *wire = !step->inputs.count && fact->data ? gs_constant_wire(net, name, fact->data)
                    : scratch                         ? folded_wire(net, name, fact, gs_map_get(&arrays, name))
                                                      : listed_wire(net, name, fact);
    if (!wire) {
      wire = gs_new_wire(net, name, fact);
      wire->step = step;
      wire->output = i;
    }
    GS_PUSH(net->arena, &step->outputs, wire);
  }
  if (scratch)
    gs_arena_free(scratch);
}

const gs_step *gs_add_step(gs_net *net, gs_step wanted) {
  wanted.fingerprint = gs_fingerprint(net, wanted.side, wanted.node, &wanted.names);
  const char *key = gs_step_key(net->arena, &wanted);
  gs_step *step = key ? gs_map_get(&net->known_steps, key) : NULL;
  if (step && (!step->conditional || (wanted.conditional && wanted.second == step->second)))
    return step;
  step = gs_duplicate(net->arena, &wanted, 1, sizeof wanted);
  add_outputs(net, step, apply_rule(net, step));
  GS_PUSH(net->arena, &net->steps, step);
  if (key)
    gs_map_set(&net->known_steps, key, step);
  return step;
}
