// Runs the network step by step, and keeps each tensor as a runtime would: in its dtype, with no bounds.
#include <math.h>

#include "verify/value/refuter.h"

#define JITTER 2 // units in the last place

bool gs_same_dims(const gs_array *a, const gs_array *b) {
  return a->dims.count == b->dims.count &&
         (!a->dims.count || memcmp(a->dims.items, b->dims.items, a->dims.count * sizeof(int64_t)) == 0);
}

bool gs_has_undefined(const gs_array *array) {
  for (size_t i = 0; array->numbers && i < array->count; i++)
    if (array->numbers[i].undefined)
      return true;
  return false;
}

// A sum that cancels errs by as much as the tensor's usual element does.
static void shake(gs_tensor *tensor, const gs_array *array, gs_random *random) {
  double squares = 0, finite = 0;
  for (size_t i = 0; i < array->count; i++) {
    double value = array->numbers[i].value;
    squares += isfinite(value * value) ? value * value : 0;
    finite += isfinite(value * value);
  }
  double usual = sqrt(squares / fmax(finite, 1)),
         unit = ldexp(JITTER, -(int)gs_dtype_about(array->dtype)->mantissa_bits);
  for (size_t i = 0; i < array->count; i++) {
    gs_number number = array->numbers[i];
    if (isfinite(number.value) && (number.low < number.high || gs_tensor_real(tensor, i) != number.value)) {
      double reach =
          fmin(number.low < number.high ? number.high - number.low : INFINITY, unit * (fabs(number.value) + usual));
      gs_tensor_set_real(tensor, i, number.value + reach * (2 * gs_random_unit(random) - 1));
    }
  }
}

static const gs_array *kept(gs_arena *arena, const gs_array *array, gs_random *jitter) {
  gs_tensor *tensor = GS_NEW(arena, gs_tensor);
  *tensor = gs_array_tensor(arena, array, "");
  if (jitter && array->numbers && gs_dtype_is_float(array->dtype))
    shake(tensor, array, jitter);
  gs_array *copy = gs_array_of_tensor(arena, tensor);
  copy->kind = array->kind;
  copy->container = array->container;
  copy->items = array->items;
  GS_UNSHARE(arena, &copy->items);
  GS_EACH (item, copy->items)
    GS_UNSHARE(arena, item);
  return copy;
}

// The same for steps that are alike.
static const gs_array *invented(gs_arena *arena, const gs_wire *wire, const gs_array *type) {
  if (gs_dtype_about(type->dtype)->kind == GS_CLASS_OTHER || type->container || type->count > UINT32_MAX)
    return NULL;
  gs_random random = gs_random_start(gs_hash_string(wire->step->node->op), wire->output);
  gs_tensor *tensor = GS_NEW(arena, gs_tensor);
  *tensor = gs_tensor_new(arena, "", type->dtype, type->dims.items, type->dims.count);
  for (size_t i = 0; gs_dtype_is_float(type->dtype) && i < type->count; i++)
    gs_tensor_set_real(tensor, i, 2 * gs_random_unit(&random) - 1);
  return gs_array_of_tensor(arena, tensor);
}

static bool is_needed(const gs_step *step) {
  GS_EACH (output, step->outputs)
    if ((*output)->step == step && !(*output)->same)
      return true;
  return false;
}

static void emulate_step(gs_arena *arena, gs_arena *scratch, const gs_step *step, gs_emulation *run,
                         gs_random *jitter) {
  const gs_array **inputs = GS_ARRAY(scratch, const gs_array *, step->inputs.count);
  bool made_up = false;
  for (size_t i = 0; i < step->inputs.count; i++) {
    const gs_wire *input = gs_canonical(step->inputs.items[i]);
    inputs[i] = input ? run->arrays[input->id] : NULL;
    made_up |= input && run->invented[input->id];
  }
  gs_map results = gs_run_step(scratch, step, inputs, true);
  for (size_t i = 0; i < step->outputs.count; i++) {
    const gs_wire *wire = step->outputs.items[i];
    const gs_array *array = wire->step == step ? gs_map_get(&results, step->node->outputs.items[i]) : NULL;
    if (!array)
      continue;
    run->valid &= made_up || step->conditional || !(array->invalid || gs_has_undefined(array));
    if (!run->valid && step->second && array->invalid)
      run->second_invalid = gs_strdup(arena, array->reason);
    run->invented[wire->id] = made_up || array->kind == GS_ARRAY_UNKNOWN;
    run->arrays[wire->id] = array->kind != GS_ARRAY_UNKNOWN ? kept(arena, array, jitter) : invented(arena, wire, array);
  }
}

gs_emulation gs_emulate(gs_arena *arena, const gs_net *net, const gs_sample *sample, gs_random *jitter) {
  gs_emulation run = {GS_ARRAY(arena, const gs_array *, net->wires.count), GS_ARRAY(arena, bool, net->wires.count),
                      true};
  GS_EACH (wire, net->wires)
    run.arrays[(*wire)->id] =
        (*wire)->constant && (*wire)->constant->numbers ? kept(arena, (*wire)->constant, NULL) : (*wire)->constant;
  for (size_t i = 0; i < net->ports.count; i++)
    run.arrays[net->ports.items[i].wire->id] = gs_array_of_tensor(arena, &sample->tensors[i]);
  gs_arena *scratch = gs_arena_new(arena);
  for (size_t i = 0; i < net->steps.count && run.valid; i++)
    if (is_needed(net->steps.items[i])) {
      gs_arena_reset(scratch);
      emulate_step(arena, scratch, net->steps.items[i], &run, jitter);
    }
  gs_arena_free(scratch);
  return run;
}
