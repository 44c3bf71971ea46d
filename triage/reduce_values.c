// The steps that make values ordinary and easy to read. Those that must stay special are a condition of the failure.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "triage/cause.h"
#include "triage/reducer.h"

// A part of a tensor is halved this many times at most, which singles out one element among 16.
enum { MOST_HALVINGS = 4 };

typedef double simplification(double value, size_t index);

static double counting(double value, size_t index) { return copysign((double)(index % 9 + 1), value); }

static double whole(double value, size_t index) {
  (void)index;
  return round(value);
}

static double two_digits(double value, size_t index) {
  (void)index;
  char text[32];
  snprintf(text, sizeof text, "%.2g", value);
  return strtod(text, NULL);
}

static double finite_value(double value, size_t index) { return isfinite(value) ? value : counting(value, index); }

static double moderate(double value, size_t index) {
  return isfinite(value) && fabs(value) > 1e4 ? counting(value, index) : value;
}

// Still larger than most constants, which the first few numbers are not.
static double middling(double value, size_t index) {
  return isfinite(value) && fabs(value) > 1e4 ? copysign(100 + (double)(index % 27), value) : value;
}

static double small(double value, size_t index) {
  return isfinite(value) && fabs(value) >= 100 ? counting(value, index) : value;
}

static double negative_counting(double value, size_t index) {
  (void)value;
  return counting(-1, index);
}

static double not_tiny(double value, size_t index) {
  return value != 0 && fabs(value) < 1e-12 ? counting(value, index) : value;
}

static double not_zero(double value, size_t index) { return value == 0 ? counting(1, index) : value; }

static double positive(double value, size_t index) {
  (void)index;
  return fabs(value);
}

// Applies the simplification to the elements from `begin` to `end`, and says whether that changed any.
static bool simplify(gs_arena *arena, gs_tensor *tensor, simplification *simpler, size_t begin, size_t end) {
  if (!gs_dtype_is_float(tensor->dtype) && !gs_dtype_is_integer(tensor->dtype))
    return false;
  gs_tensor simple = *tensor;
  simple.data = gs_duplicate(arena, tensor->data, tensor->size, 1);
  double highest = gs_dtype_about(tensor->dtype)->highest;
  for (size_t i = begin; i < end; i++) {
    double value = gs_tensor_real(tensor, i), next = simpler(value, i);
    if (next != value && !isnan(next))
      gs_tensor_set_real(&simple, i, isfinite(next) ? fmin(next, highest) : next);
  }
  bool changed = !gs_tensor_equal(tensor, &simple);
  *tensor = simple;
  return changed;
}

// Returns true too when the values are as simple already.
static bool simplify_part(gs_reducer *reducer, size_t index, simplification *simpler, size_t begin, size_t end) {
  gs_tensor *tensor = gs_source_at(gs_begin_step(reducer), index);
  return !simplify(reducer->scratch, tensor, simpler, begin, end) || gs_try_change(reducer);
}

// What the failure needs of a tensor is often one element, which then stands out.
static void simplify_halves(gs_reducer *reducer, size_t index, size_t begin, size_t end, int halvings) {
  if (end - begin < 2 || !halvings)
    return;
  size_t middle = begin + (end - begin) / 2;
  if (simplify_part(reducer, index, counting, middle, end))
    simplify_halves(reducer, index, begin, middle, halvings - 1);
  else if (simplify_part(reducer, index, counting, begin, middle))
    simplify_halves(reducer, index, middle, end, halvings - 1);
}

// A constant of one element is a parameter, such as an exponent or a scale, so it is only rounded. Integer constants
// are mostly axes and shapes.
void gs_simplify_values(gs_reducer *reducer) {
  const gs_test *test = &reducer->finding->test;
  for (size_t i = 0; i < gs_source_count(test); i++) {
    size_t count = gs_tensor_count(gs_source_at(test, i));
    bool constant = i >= test->inputs.count;
    if (constant && !gs_dtype_is_float(gs_source_at(test, i)->dtype))
      continue;
    bool is_parameter = constant && count == 1;
    if (!is_parameter && simplify_part(reducer, i, counting, 0, count))
      continue;
    simplify_halves(reducer, i, 0, count, MOST_HALVINGS);
    if (is_parameter || !simplify_part(reducer, i, whole, 0, count))
      simplify_part(reducer, i, two_digits, 0, count);
  }
}

typedef struct oddity {
  simplification *remedy;
  const char *key, *words;
} oddity;

static const oddity extremes[] = {
    {finite_value, "an input that is not finite", "is infinite or NaN"},
    {moderate, GS_LARGE_INPUT, "is large"},
    {middling, GS_LARGE_INPUT, "is large"},
    {not_tiny, "a tiny input", "is tiny"},
};

// An extreme value may show by chance what needs only a negative one.
static bool try_negatives(gs_reducer *reducer, const char *name) {
  gs_tensor *input = gs_find_tensor(&gs_begin_step(reducer)->inputs, name);
  return gs_dtype_is_float(input->dtype) &&
         simplify(reducer->scratch, input, negative_counting, 0, gs_tensor_count(input)) && gs_try_change(reducer);
}

static bool tame_inputs(gs_reducer *reducer, const oddity *odd) {
  gs_test *test = gs_begin_step(reducer);
  const char *first = NULL;
  GS_EACH (input, test->inputs)
    if (simplify(reducer->scratch, input, odd->remedy, 0, gs_tensor_count(input)) && !first)
      first = input->name;
  if (!first)
    return false;
  gs_namer namer = gs_step_namer(reducer);
  gs_step_takes(reducer, GS_GIVEN_EXTREME, odd->key,
                gs_format(reducer->scratch, "%s %s", gs_name_use(&namer, first), odd->words));
  return gs_try_change(reducer) || (!reducer->probing && try_negatives(reducer, first));
}

bool gs_tame_inputs(gs_reducer *reducer) {
  bool any = false;
  for (size_t kind = 0; kind < GS_COUNT(extremes); kind++)
    any |= tame_inputs(reducer, &extremes[kind]);
  return any;
}

void gs_probe_middling_inputs(gs_reducer *reducer) {
  tame_inputs(reducer, &(oddity){small, GS_LARGE_INPUT, "is large"});
}

static const oddity oddities[] = {
    {finite_value, "a constant that is not finite", "is infinite or NaN"},
    {not_zero, "a constant of 0", "is 0"},
    {positive, "a negative constant", "is negative"},
};

static double two(double value, size_t index) {
  (void)value, (void)index;
  return 2;
}

// Weights are often negative, but a scale or a bound seldom is.
static bool is_odd(const gs_tensor *constant, const oddity *odd) {
  return gs_dtype_is_float(constant->dtype) &&
         (odd->remedy == finite_value || (odd->remedy == positive && gs_tensor_count(constant) == 1));
}

static bool tame_constant(gs_reducer *reducer, size_t index, const oddity *odd) {
  gs_tensor *constant = &gs_begin_step(reducer)->model->graph.initializers.items[index];
  if (!simplify(reducer->scratch, constant, odd->remedy, 0, gs_tensor_count(constant)))
    return false;
  gs_namer namer = gs_step_namer(reducer);
  gs_step_takes(reducer, is_odd(constant, odd) ? GS_GIVEN_ODD_CONSTANT : GS_GIVEN_VALUE, odd->key,
                gs_format(reducer->scratch, "%s %s", gs_name_use(&namer, constant->name), odd->words));
  return gs_try_change(reducer);
}

void gs_probe_odd_constants(gs_reducer *reducer) {
  const gs_tensors *constants = &gs_current_graph(reducer)->initializers;
  for (const oddity *odd = oddities; odd < oddities + GS_COUNT(oddities); odd++)
    for (size_t i = 0; i < constants->count && !reducer->conditions[GS_GIVEN_ODD_CONSTANT].count; i++)
      if (is_odd(&constants->items[i], odd))
        tame_constant(reducer, i, odd);
}

static bool is_exponent(const gs_reducer *reducer, const char *name) {
  GS_EACH (node, gs_current_graph(reducer)->nodes)
    if (node->inputs.count == 2 && gs_same(node->inputs.items[1], name) &&
        gs_is_listed(reducer->arena, reducer->bench->target, "raising_operators", node))
      return true;
  return false;
}

bool gs_tame_constants(gs_reducer *reducer) {
  bool any = false;
  for (size_t i = gs_current_graph(reducer)->initializers.count; i-- > 0;)
    for (size_t kind = 0; kind < GS_COUNT(oddities) && i < gs_current_graph(reducer)->initializers.count; kind++)
      any |= tame_constant(reducer, i, &oddities[kind]);
  // The exponent of a square is the commonest constant that a pass takes for granted.
  for (size_t i = 0; reducer->probing && i < gs_current_graph(reducer)->initializers.count; i++) {
    const gs_tensor *constant = &gs_current_graph(reducer)->initializers.items[i];
    if (gs_tensor_count(constant) == 1 && is_exponent(reducer, constant->name) &&
        !reducer->conditions[GS_GIVEN_VALUE].count)
      tame_constant(
          reducer, i,
          &(oddity){two, "the value of a constant", gs_format(reducer->arena, "is %g", gs_tensor_real(constant, 0))});
  }
  return any;
}
