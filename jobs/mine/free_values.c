// Generalises a sketch's constants, attributes and dtypes.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "jobs/mine/sketch.h"

static const gs_expr *range_of(gs_arena *arena, const gs_expr *low, const gs_expr *high) {
  return gs_expr_binary(arena, GS_EXPR_LIST, low, high);
}

static const gs_expr *rounded(gs_arena *arena, double value) {
  return gs_expr_real(arena, strtod(gs_format(arena, "%.2g", value), NULL));
}

// Values of the same sign and about the same size, or NULL. Bytes stay within what int8 and uint8 share.
static const gs_expr *range_around(gs_arena *arena, const gs_value *input) {
  const gs_expr *fill = input->fill;
  const gs_dtype_info *about = gs_dtype_about(input->type.dtype);
  if (fill->kind == GS_EXPR_REAL && fill->real == 0)
    return range_of(arena, gs_expr_real(arena, -1), gs_expr_real(arena, 1));
  if (fill->kind == GS_EXPR_REAL && 2 * fabs(fill->real) < about->highest)
    return range_of(arena, rounded(arena, fmin(fill->real / 2, fill->real * 2)),
                    rounded(arena, fmax(fill->real / 2, fill->real * 2)));
  if (fill->kind != GS_EXPR_INT || about->kind == GS_CLASS_BOOL || input->type.dtype == GS_INT64)
    return NULL;
  double value = (double)fill->integer, spread = fmax(fabs(value) / 2, 4);
  double low = fmax(value - spread, value < 0 ? about->lowest : 0);
  double high = fmin(value + spread, about->bits == 8 ? INT8_MAX : about->highest);
  return range_of(arena, gs_expr_int(arena, (int64_t)fmin(low, high - 1)), gs_expr_int(arena, (int64_t)high));
}

static void free_constant(gs_sketch *sketch, size_t position) {
  gs_arena *arena = sketch->arena;
  gs_pattern *copy = gs_copy_pattern(arena, sketch->pattern);
  gs_value *input = &copy->body.inputs.items[position];
  if (!input->is_const || !input->fill)
    return;
  // The solver picks the values of such a constant, and so can be told to pick others.
  bool solved = input->type.dtype == GS_INT64 && input->type.dims.count <= 1;
  const char *format = input->fill->kind == GS_EXPR_LIST ? "" : "[0]";
  const char *condition =
      solved ? gs_format(arena, "values(%s)%s != %s", input->name, format, gs_expr_text(arena, input->fill)) : NULL;
  input->range = range_around(arena, input);
  if (!input->range && !solved && input->fill->kind != GS_EXPR_LIST)
    return;
  input->fill = NULL;
  // Values matter together with other values, and few of their combinations may miss.
  if (gs_sample(sketch, copy, (gs_experiment){condition, 2 * sketch->samples}) == GS_ALL_FIRE)
    sketch->pattern = copy;
}

void gs_free_constants(gs_sketch *sketch) {
  for (size_t i = 0; i < sketch->pattern->body.inputs.count; i++)
    free_constant(sketch, i);
}

static bool same_number(const gs_attr *a, const gs_attr *b) {
  if (a->expr || !gs_same(a->name, b->name) || a->kind != b->kind || a->ints.count != b->ints.count)
    return false;
  if (a->kind == GS_ATTR_FLOAT)
    return a->floats.items[0] == b->floats.items[0];
  return !a->ints.count || !memcmp(a->ints.items, b->ints.items, a->ints.count * sizeof *a->ints.items);
}

// Nodes that agree on an attribute go on agreeing. Without `expr`, the attribute is dropped.
static void replace_attribute(gs_pattern *pattern, const gs_attr *old, const gs_expr *expr) {
  GS_EACH (node, pattern->body.nodes) {
    GS_KEEP(attr, node->attrs, expr || !same_number(attr, old));
    GS_EACH (attr, node->attrs)
      if (same_number(attr, old))
        *attr = (gs_attr){old->name, .expr = expr};
  }
}

// Capitals are for dimensions and dtypes, and a name that ends in a digit is a tensor's.
static const char *variable_name(gs_arena *arena, const gs_pattern *pattern, const char *attribute) {
  size_t length = strspn(attribute, "abcdefghijklmnopqrstuvwxyz_");
  const char *stem = length > 1 ? gs_strndup(arena, attribute, length) : "n";
  const char *name = stem;
  for (char letter = 'b'; gs_find_attr(&pattern->variables, name) && letter <= 'z'; letter++)
    name = gs_format(arena, "%s_%c", stem, letter);
  return name;
}

static const gs_expr *add_variable(gs_arena *arena, gs_pattern *pattern, gs_attr variable) {
  variable.name = variable_name(arena, pattern, variable.name);
  GS_PUSH(arena, &pattern->variables, variable);
  return gs_expr_named(arena, GS_EXPR_NAME, variable.name);
}

// Items that are equal share a variable.
static const gs_expr *list_of_variables(gs_arena *arena, gs_pattern *pattern, const gs_attr *attr,
                                        gs_strings *changes) {
  gs_expr *list = GS_NEW(arena, gs_expr);
  list->kind = GS_EXPR_LIST;
  for (size_t i = 0; i < attr->ints.count; i++) {
    size_t first = 0;
    while (attr->ints.items[first] != attr->ints.items[i])
      first++;
    const gs_expr *item = first < i ? list->operands.items[first]
                                    : add_variable(arena, pattern, gs_int_attr(arena, attr->name, attr->ints.items[i]));
    GS_PUSH(arena, &list->operands, item);
    GS_PUSH(arena, changes, gs_format(arena, "%s != %" PRId64, item->name, attr->ints.items[i]));
  }
  return list;
}

static void free_attribute(gs_sketch *sketch, gs_attr attr) {
  gs_arena *arena = sketch->arena;
  bool integers = (attr.kind == GS_ATTR_INT || attr.kind == GS_ATTR_INTS) && attr.ints.count;
  if (attr.expr || gs_starts_with(attr.name, "__") || (!integers && attr.kind != GS_ATTR_FLOAT) ||
      attr.ints.count > 2 * sketch->probe->verifier.max_rank)
    return;
  gs_pattern *copy = gs_copy_pattern(arena, sketch->pattern);
  gs_strings changes = {0};
  const gs_expr *expr = integers ? list_of_variables(arena, copy, &attr, &changes) : add_variable(arena, copy, attr);
  replace_attribute(copy, &attr, attr.kind == GS_ATTR_INT ? expr->operands.items[0] : expr);
  gs_try_step(sketch, copy, integers ? gs_join(arena, &changes, " || ") : NULL);
}

void gs_free_attributes(gs_sketch *sketch) {
  for (size_t node = 0; node < sketch->pattern->body.nodes.count; node++)
    for (size_t i = 0; i < sketch->pattern->body.nodes.items[node].attrs.count; i++)
      free_attribute(sketch, sketch->pattern->body.nodes.items[node].attrs.items[i]);
}

// With `in_attributes`, an attribute that has the dtype's number follows the variable, as the target of a Cast may.
// NULL if that changes nothing. Constants of int64 are mostly axes and sizes, so they keep their dtype.
static gs_pattern *with_dtype_variable(gs_arena *arena, const gs_pattern *pattern, gs_dtype dtype, const char *name,
                                       bool in_attributes) {
  gs_pattern *copy = gs_copy_pattern(arena, pattern);
  bool changed = false;
  GS_EACH (input, copy->body.inputs)
    if (input->type.kind == GS_TYPE_TENSOR && input->type.dtype == dtype &&
        (dtype != GS_INT64 || (!input->is_const && !input->fill))) {
      input->type.dtype = GS_UNDEFINED;
      input->type.dtype_variable = name;
      changed = !in_attributes;
    }
  GS_EACH (node, copy->body.nodes)
    GS_EACH (attr, node->attrs)
      if (in_attributes && attr->kind == GS_ATTR_INT && !attr->expr && attr->ints.items[0] == dtype) {
        *attr = (gs_attr){attr->name, .expr = gs_expr_named(arena, GS_EXPR_NAME, name)};
        changed = true;
      }
  return changed ? copy : NULL;
}

// An integer dtype cannot hold a real constant, nor a narrow float a tiny one.
static bool holds_constants(const gs_pattern *pattern, const char *variable, gs_dtype dtype) {
  const gs_dtype_info *about = gs_dtype_about(dtype);
  GS_EACH (input, pattern->body.inputs) {
    const gs_expr *values = input->fill ? input->fill : input->range;
    if (!values || !gs_same(input->type.dtype_variable, variable))
      continue;
    for (size_t i = 0; i < (values->kind == GS_EXPR_LIST ? values->operands.count : 1); i++) {
      const gs_expr *item = values->kind == GS_EXPR_LIST ? values->operands.items[i] : values;
      double value = item->kind == GS_EXPR_REAL ? item->real : (double)item->integer;
      if (value < about->lowest || value > about->highest || (about->kind != GS_CLASS_FLOAT && value != trunc(value)))
        return false;
    }
  }
  return true;
}

// Where the operators allow no other dtype, a `when` would say nothing. One that the target lacks counts, since a
// `becomes` would make a claim about it.
static bool has_other_dtype(const gs_sketch *on_target, const gs_pattern *freed, const char *listed) {
  gs_probe probe = *on_target->probe;
  probe.verifier.support = NULL;
  gs_sketch by_specification = *on_target, *sketch = &by_specification;
  sketch->probe = &probe;
  gs_experiment other = {gs_format(sketch->arena, "!(%s)", listed)};
  gs_graph instance;
  for (other.opset = GS_LAST_OPSET; other.opset > 0; other.opset--)
    if (sketch->opsets & GS_OPSET_BIT(other.opset) && gs_draw_instance(sketch, sketch->arena, freed, &other, &instance))
      return true;
  return false;
}

static bool try_dtypes(gs_sketch *sketch, const gs_pattern *freed, gs_dtype own, const char *variable) {
  static const gs_dtype candidates[] = {GS_FLOAT16, GS_FLOAT, GS_DOUBLE, GS_INT8, GS_UINT8, GS_INT32, GS_INT64};
  gs_arena *arena = sketch->arena;
  gs_strings dtypes = {0};
  GS_PUSH(arena, &dtypes, gs_dtype_name(own));
  for (size_t i = 0; freed && i < GS_COUNT(candidates); i++) {
    const char *name = gs_dtype_name(candidates[i]);
    if (candidates[i] != own && holds_constants(freed, variable, candidates[i]) &&
        gs_sample(sketch, freed, (gs_experiment){gs_format(arena, "%s == %s", variable, name)}) == GS_ALL_FIRE)
      GS_PUSH(arena, &dtypes, name);
  }
  if (dtypes.count == 1)
    return false;
  const char *listed = gs_format(arena, "%s in [%s]", variable, gs_join(arena, &dtypes, ", "));
  sketch->pattern =
      has_other_dtype(sketch, freed, listed) ? gs_with_when(arena, freed, listed) : gs_copy_pattern(arena, freed);
  return true;
}

void gs_free_dtypes(gs_sketch *sketch) {
  static const char *const names[] = {"T", "U", "V"};
  gs_dtype_set tried = GS_DTYPE_BIT(GS_UNDEFINED) | GS_DTYPE_BIT(GS_BOOL) | GS_DTYPE_BIT(GS_STRING);
  size_t used = 0;
  for (size_t i = 0; i < sketch->pattern->body.inputs.count && used < GS_COUNT(names); i++) {
    gs_dtype dtype = sketch->pattern->body.inputs.items[i].type.dtype;
    if (tried & GS_DTYPE_BIT(dtype))
      continue;
    tried |= GS_DTYPE_BIT(dtype);
    const char *name = names[used];
    const gs_pattern *plain = with_dtype_variable(sketch->arena, sketch->pattern, dtype, name, false);
    used += plain &&
            (try_dtypes(sketch, plain, dtype, name) ||
             try_dtypes(sketch, with_dtype_variable(sketch->arena, sketch->pattern, dtype, name, true), dtype, name));
  }
}
