// Runs both models on one sample, and says how their outputs differ.
//
// A small model runs with a bound on the rounding of every element, so a difference is beyond doubt. Through many
// layers such bounds come to admit anything. There the difference must be many times the noise that shows when every
// result is shaken by a few units in its last place.
#include <math.h>

#include "verify/value/refuter.h"
#include "verify/value/words.h"

// A difference shows on a runtime if it is this many units in the last place of 1 + |value|.
#define VISIBLE 128
#define NOISE_MARGIN 4

static double magnitude(gs_dtype dtype, gs_number number) {
  return gs_dtype_is_float(dtype) ? number.value : (double)number.integer;
}

double gs_visible_share(gs_dtype dtype) {
  return gs_dtype_is_float(dtype) ? fmin(ldexp(VISIBLE, -(int)gs_dtype_about(dtype)->mantissa_bits), 1) : 0;
}

static double least_visible(gs_dtype dtype, gs_number a, gs_number b) {
  return gs_visible_share(dtype) *
         (1 + fmax(fabs(magnitude(dtype, a)), fabs(magnitude(dtype, b))) * (gs_visible_share(dtype) < 1));
}

static bool is_finite(gs_dtype dtype, gs_number number) {
  return !gs_dtype_is_float(dtype) || (!number.maybe_nan && isfinite(number.low) && isfinite(number.high));
}

static const char *number_text(gs_arena *arena, gs_dtype dtype, gs_number number) {

  return gs_dtype_is_float(dtype) ? gs_float_text(arena, dtype, number.value)
                                  : gs_integer_text(arena, dtype, number.integer);
}

static gs_parting parting_at(const gs_refuter *refuter, const gs_sample *sample, gs_parting_kind kind, size_t output) {
  gs_arena *arena = refuter->arena;
  const gs_net *net = refuter->net;
  gs_parting parting = {kind, .sizes = gs_named_sizes(arena, net, sample->sizes), .output = output};
  for (size_t i = 0; i < net->ports.count; i++) {
    gs_tensor tensor = sample->tensors[i];
    if (net->ports.items[i].usual && tensor.data == net->ports.items[i].usual->data)
      continue;
    tensor.name = gs_strdup(arena, tensor.name);
    tensor.data = gs_duplicate(arena, tensor.data, tensor.size, 1);
    GS_UNSHARE(arena, &tensor.dims);
    GS_PUSH(arena, &parting.inputs, tensor);
  }
  return parting;
}

static void put_in_words(const gs_refuter *refuter, gs_parting *parting) {
  parting->text = gs_format(refuter->arena, "%s%s is %s before and %s after",
                            refuter->net->sides[0].model->graph.outputs.items[parting->output].name,
                            gs_index_text(refuter->arena, parting->index.items, parting->index.count), parting->before,
                            parting->after);
}

static gs_parting type_parting(const gs_refuter *refuter, const gs_sample *sample, size_t output,
                               const gs_array *const *arrays) {
  gs_parting parting = parting_at(refuter, sample, GS_DIFFERENT_TYPE, output);
  for (size_t i = 0; i < 2; i++)
    *(i ? &parting.after : &parting.before) =
        gs_format(refuter->arena, "%s%s", gs_dtype_name(arrays[i]->dtype),
                  gs_index_text(refuter->arena, arrays[i]->dims.items, arrays[i]->dims.count));
  put_in_words(refuter, &parting);
  return parting;
}

static gs_parting value_parting(const gs_refuter *refuter, const gs_sample *sample, gs_parting_kind kind, size_t output,
                                const gs_array *const *arrays, size_t at) {
  gs_parting parting = parting_at(refuter, sample, kind, output);
  parting.before = number_text(refuter->arena, arrays[0]->dtype, gs_number_at(arrays[0], at));
  parting.after = number_text(refuter->arena, arrays[1]->dtype, gs_number_at(arrays[1], at));
  parting.index = arrays[0]->dims;
  GS_UNSHARE(refuter->arena, &parting.index);
  for (size_t i = parting.index.count; i-- > 0; at /= (size_t)arrays[0]->dims.items[i])
    parting.index.items[i] = (int64_t)(at % (size_t)arrays[0]->dims.items[i]);
  put_in_words(refuter, &parting);
  return parting;
}

static void note_error(gs_refuter *refuter, const gs_sample *sample, const char *refusal, const char *invalid) {
  if ((!refusal && !invalid) || refuter->stops)
    return;
  refuter->stops = true;
  refuter->failure = parting_at(refuter, sample, refusal ? GS_DIFFERENT_INPUTS : GS_SECOND_FAILS, 0);
  refuter->failure.text = gs_format(refuter->arena, "only the second model fails: %s", refusal ? refusal : invalid);
}

// With bounds

typedef struct bounded_run {
  gs_map arrays;
  const char *invalid; // why, or NULL
  bool undefined;      // some element is, or a tensor is too large to tell
} bounded_run;

static bounded_run run_with_bounds(gs_arena *arena, const gs_refuter *refuter, size_t side, const gs_sample *sample) {
  const gs_net *net = refuter->net;
  gs_map given = {arena};
  for (size_t i = 0; i < net->ports.count; i++)
    if (!side || net->ports.items[i].shared)
      gs_map_set(&given, net->ports.items[i].wire->name, gs_array_of_tensor(arena, &sample->tensors[i]));
  bounded_run run = {gs_evaluate_model(refuter->evaluators[side], arena, &given)};
  GS_EACH (entry, run.arrays.entries) {
    const gs_array *array = entry->value;
    run.invalid = !run.invalid && array && array->invalid ? array->reason : run.invalid;
    run.undefined |= array && (gs_has_undefined(array) ||
                               (array->kind != GS_ARRAY_NUMBERS && (double)array->count > GS_MOST_BOUNDED_WORK));
  }
  return run;
}

// NULL unless what is first undefined is a division or an index. After a Cast out of range, say, a runtime goes on with
// any value.
static const char *why_it_stops(gs_arena *arena, const gs_graph *graph, const gs_map *arrays) {
  GS_EACH (node, graph->nodes)
    GS_EACH (name, node->outputs) {
      const gs_array *array = gs_map_get(arrays, *name);
      if (!array || !gs_has_undefined(array))
        continue;
      const char *cause = gs_same(node->op, "Div") || gs_same(node->op, "Mod") ? "divides by 0, or overflows"
                          : gs_starts_with(node->op, "Gather")                 ? "reads out of range"
                                                                               : NULL;
      return cause ? gs_format(arena, "%s %s", gs_describe_node(arena, node), cause) : NULL;
    }
  return NULL;
}

// For each kind of difference, the element that shows it best, counted from 1.
typedef struct differences {
  size_t visible, faint, failing, special;
  bool suspect; // values are far apart, though their bounds meet
  double gap;
} differences;

static differences differences_of(const gs_array *first, const gs_array *second) {
  gs_dtype dtype = first->dtype;
  differences found = {0};
  double widest = 0;
  for (size_t i = 0; i < first->count; i++) {
    gs_number a = gs_number_at(first, i), b = gs_number_at(second, i);
    bool meet = gs_numbers_meet(dtype, a, b);
    double least = least_visible(dtype, a, b);
    if (!meet && is_finite(dtype, a) && !isfinite(magnitude(dtype, b)) && gs_number_is_exact(dtype, b))
      found.failing = found.failing ? found.failing : i + 1;
    if (meet) {
      found.suspect |= fabs(magnitude(dtype, a) - magnitude(dtype, b)) > least;
    } else if (!is_finite(dtype, a) || !is_finite(dtype, b)) {
      found.special = found.special ? found.special : i + 1;
    } else {
      double gap = gs_dtype_is_float(dtype) ? fmax(a.low - b.high, b.low - a.high) / least : 2;
      found.faint = gap > found.gap ? i + 1 : found.faint;
      found.gap = fmax(found.gap, gap);
      found.visible = gap > fmax(widest * 4, 1) ? i + 1 : found.visible;
      widest = found.visible == i + 1 ? gap : widest;
    }
  }
  return found;
}

static void compare_output(gs_refuter *refuter, const gs_sample *sample, size_t output, const gs_array *const *arrays,
                           gs_outcome *outcome) {
  if (arrays[0]->dtype != arrays[1]->dtype || !gs_same_dims(arrays[0], arrays[1])) {
    outcome->found = type_parting(refuter, sample, output, arrays);
    return;
  }
  if (arrays[0]->kind == GS_ARRAY_UNKNOWN || arrays[1]->kind == GS_ARRAY_UNKNOWN)
    return;
  differences found = differences_of(arrays[0], arrays[1]);
  outcome->suspect |= found.suspect;
  outcome->gap = fmax(outcome->gap, found.gap);
  size_t shown = found.visible ? found.visible : outcome->seeks_special ? found.special : 0;
  if (shown)
    outcome->found = value_parting(refuter, sample, GS_DIFFERENT_VALUE, output, arrays, shown - 1);
  else if (found.failing && !refuter->failure.kind && outcome->moderate)
    refuter->failure = value_parting(refuter, sample, GS_SECOND_FAILS, output, arrays, found.failing - 1);
  else if (found.faint && !refuter->faint)
    refuter->faint = value_parting(refuter, sample, GS_DIFFERENT_VALUE, output, arrays, found.faint - 1).text;
}

void gs_compare_with_bounds(gs_arena *arena, gs_refuter *refuter, const gs_sample *sample, gs_outcome *outcome) {
  const gs_side *sides = refuter->net->sides;
  bounded_run first = run_with_bounds(arena, refuter, 0, sample);
  if (!(outcome->valid = !first.invalid && !first.undefined))
    return;
  bounded_run second = run_with_bounds(arena, refuter, 1, sample);
  if (second.undefined && !second.invalid &&
      !(second.invalid = why_it_stops(arena, &sides[1].model->graph, &second.arrays)))
    return;
  const char *refusal = gs_refusal(arena, refuter->net, sample);
  note_error(refuter, sample, refusal, second.invalid);
  for (size_t i = 0; i < sides[0].model->graph.outputs.count && !outcome->found.kind && !refusal && !second.invalid;
       i++) {
    const gs_array *arrays[] = {gs_map_get(&first.arrays, sides[0].model->graph.outputs.items[i].name),
                                gs_map_get(&second.arrays, sides[1].model->graph.outputs.items[i].name)};
    outcome->suspect |=
        arrays[0] && arrays[1] && (arrays[0]->kind == GS_ARRAY_UNKNOWN || arrays[1]->kind == GS_ARRAY_UNKNOWN);
    if (arrays[0] && arrays[1] && arrays[0]->dtype && arrays[1]->dtype)
      compare_output(refuter, sample, i, arrays, outcome);
  }
}

// By emulation

static const gs_array *emulated(const gs_net *net, const gs_emulation *run, size_t side, size_t output) {
  const gs_wire *wire = gs_canonical(net->sides[side].outputs.items[output]);
  return run->valid && !run->invented[wire->id] ? run->arrays[wire->id] : NULL;
}

// The element at which they are furthest apart, beyond what shows or in all.
static double distance(const gs_array *first, const gs_array *second, bool beyond_visible, size_t *at) {
  double most = 0;
  for (size_t i = 0; i < first->count; i++) {
    gs_number a = gs_number_at(first, i), b = gs_number_at(second, i);
    double apart = fabs(magnitude(first->dtype, a) - magnitude(first->dtype, b));
    apart -= beyond_visible ? least_visible(first->dtype, a, b) : 0;
    if (apart > most && (!beyond_visible || isfinite(apart))) {
      most = apart;
      *at = i;
    }
  }
  return most;
}

static bool stands_out(gs_arena *like, gs_refuter *refuter, const gs_sample *sample, size_t output,
                       const gs_array *const *arrays, double apart) {
  gs_arena *scratch = gs_arena_child(like);
  bool out = true;
  for (int turn = 0; out && turn < (refuter->heavy ? 1 : 8); turn++) {
    gs_arena_reset(scratch);
    gs_emulation shaken = gs_emulate(scratch, refuter->net, sample, &refuter->random);
    refuter->work_done += gs_work_at(refuter->net, sample->sizes);
    for (size_t side = 0, at; out && side < 2; side++) {
      const gs_array *array = emulated(refuter->net, &shaken, side, output);
      out = array && gs_same_dims(array, arrays[side]) &&
            NOISE_MARGIN * distance(array, arrays[side], false, &at) < apart;
    }
  }
  return out;
}

void gs_compare_by_emulation(gs_arena *arena, gs_refuter *refuter, const gs_sample *sample, gs_outcome *outcome) {
  const gs_net *net = refuter->net;

  gs_emulation run = gs_emulate(arena, net, sample, NULL);
  const char *refusal = gs_refusal(arena, net, sample);
  if ((outcome->valid = run.valid || run.second_invalid))
    note_error(refuter, sample, refusal, run.second_invalid);
  for (size_t i = 0, at = 0; i < net->sides[0].outputs.count && !outcome->found.kind && !refusal; i++) {
    const gs_array *arrays[] = {emulated(net, &run, 0, i), emulated(net, &run, 1, i)};
    if (!arrays[0] || !arrays[1])
      continue;
    bool typed_alike = arrays[0]->dtype == arrays[1]->dtype && gs_same_dims(arrays[0], arrays[1]);
    double apart = typed_alike ? distance(arrays[0], arrays[1], true, &at) : INFINITY;
    if (apart > 0 && stands_out(arena, refuter, sample, i, arrays, apart))
      outcome->found = typed_alike ? value_parting(refuter, sample, GS_DIFFERENT_VALUE, i, arrays, at)
                                   : type_parting(refuter, sample, i, arrays);
  }
}
