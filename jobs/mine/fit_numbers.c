// Explains the attributes, sizes and small integer constants of a rewrite by those of its pattern.
#include <math.h>

#include "jobs/mine/becomes.h"

enum { MOST_ITEMS = 8, ROUNDINGS = 8 };

bool gs_nearly(gs_dtype dtype, double a, double b, double scale) {
  if (a == b || !gs_dtype_is_float(dtype))
    return a == b || fmod(a - b, ldexp(1, (int)gs_dtype_about(dtype)->bits)) == 0;
  unsigned bits = gs_dtype_about(dtype == GS_DOUBLE ? GS_FLOAT : dtype)->mantissa_bits; // attributes are floats
  return isfinite(a) && isfinite(b) && fabs(a - b) <= ldexp(ROUNDINGS * fmax(fabs(b), scale), -(int)bits);
}

gs_numbers gs_numbers_of(gs_arena *arena, const int64_t *items, size_t count) {
  gs_numbers numbers = {0};
  for (size_t i = 0; i < count; i++)
    GS_PUSH(arena, &numbers, (double)items[i]);
  return numbers;
}

static double number_in(const gs_lesson *lesson, gs_val value) {
  int64_t integer;
  if (value.kind == GS_VAL_INT && gs_evaluate(value.term, lesson->fit.witness, &integer))
    return (double)integer;
  return value.kind == GS_VAL_REAL ? value.real : NAN;
}

static bool varies(const double *values, size_t count) {
  for (size_t i = 1; i < count; i++)
    if (values[i] != values[0])
      return true;
  return false;
}

// One that never varies could explain anything.
static void add_quantity(gs_clues *clues, gs_quantity quantity) {
  size_t count = clues->lessons.count;
  for (size_t i = 0; i < count; i++)
    if (isnan(quantity.values[i]))
      return;
  GS_EACH (other, clues->quantities)
    if (other->real == quantity.real && !memcmp(other->values, quantity.values, count * sizeof(double)))
      return;
  if (varies(quantity.values, count))
    GS_PUSH(clues->arena, &clues->quantities, quantity);
}

static void add_clue(gs_clues *clues, const char *text) {
  gs_arena *arena = clues->arena;
  size_t count = clues->lessons.count, lists = 0;
  const gs_expr *expr = gs_written_expr(arena, text);
  gs_quantity quantity = {text, GS_ARRAY(arena, double, count)};
  gs_series series = {text, GS_ARRAY(arena, gs_numbers, count)};
  for (size_t i = 0; i < count; i++) {
    gs_lesson *lesson = &clues->lessons.items[i];
    gs_val value = gs_instance_evaluate(&lesson->fit.instance, expr);
    quantity.values[i] = number_in(lesson, value);
    quantity.real |= value.kind == GS_VAL_REAL;
    lists += value.kind == GS_VAL_LIST;
    for (size_t k = 0; value.kind == GS_VAL_LIST && k < value.list.count; k++)
      GS_PUSH(arena, &series.values[i], number_in(lesson, value.list.items[k]));
  }
  if (lists == count)
    GS_PUSH(arena, &clues->series, series);
  else
    add_quantity(clues, quantity);
}

static void add_scalar_constant(gs_clues *clues, const gs_value *input) {
  gs_quantity quantity = {gs_format(clues->arena, "values(%s)[0]", input->name),
                          GS_ARRAY(clues->arena, double, clues->lessons.count)};
  for (size_t i = 0; i < clues->lessons.count; i++) {
    const gs_tensor *tensor = gs_find_tensor(&clues->lessons.items[i].before->initializers, input->name);
    quantity.values[i] = tensor && gs_tensor_count(tensor) == 1 ? gs_tensor_real(tensor, 0) : NAN;
    quantity.real |= tensor && gs_dtype_is_float(tensor->dtype);
  }
  add_quantity(clues, quantity);
}

static void add_input_clues(gs_clues *clues, const gs_value *input) {
  gs_arena *arena = clues->arena;
  if (input->type.dtype_variable)
    add_clue(clues, input->type.dtype_variable);
  GS_EACH (dim, input->type.dims)
    if (dim->kind == GS_DIM_NAMED)
      add_clue(clues, dim->name);
  add_clue(clues, gs_format(arena, "rank(%s)", input->name));
  add_clue(clues, gs_format(arena, "shape(%s)", input->name));
  if (!input->is_const)
    return;
  add_scalar_constant(clues, input);
  if (input->type.dtype != GS_INT64 || input->type.dims.count != 1)
    return;
  add_clue(clues, gs_format(arena, "values(%s)", input->name));
  for (int64_t i = 0; i < input->type.dims.items[0].size && i < MOST_ITEMS; i++)
    add_clue(clues, gs_format(arena, "values(%s)[%d]", input->name, (int)i));
}

gs_clues gs_gather_clues(gs_arena *arena, const gs_pattern *pattern, gs_lessons lessons) {
  gs_clues clues = {arena, pattern, lessons};
  GS_EACH (variable, pattern->variables)
    add_clue(&clues, variable->name);
  GS_EACH (node, pattern->body.nodes)
    GS_EACH (attr, node->attrs)
      if (attr->expr && attr->expr->kind == GS_EXPR_LIST)
        add_clue(&clues, gs_expr_text(arena, attr->expr));
  GS_EACH (input, pattern->body.inputs)
    add_input_clues(&clues, input);
  GS_EACH (node, pattern->body.nodes)
    if (node->outputs.count && *node->outputs.items[0])
      add_clue(&clues, gs_format(arena, "shape(%s)", node->outputs.items[0]));
  return clues;
}

static const char *literal_text(gs_arena *arena, double number, bool real) {
  gs_text text = {.arena = arena};
  if (!real)
    return number >= 0x1p63 ? "9223372036854775807" : gs_format(arena, "%.0f", number);
  if (isinf(number))
    return number > 0 ? "inf" : "-inf";
  gs_print_real(&text, number, true);
  return text.data;
}

static double combined(char op, double a, double b) {
  return op == '+' ? a + b : op == '-' ? a - b : op == '*' ? a * b : a / b;
}

// `second` may be NULL for the number `constant`.
static bool gives(const gs_clues *clues, const double *wanted, bool real, const double *first, char op,
                  const double *second, double constant) {
  for (size_t i = 0; i < clues->lessons.count; i++) {
    double value = combined(op, first ? first[i] : constant, second ? second[i] : constant);
    if (!gs_nearly(real ? GS_FLOAT : GS_INT64, value, wanted[i], 0))
      return false;
  }
  return true;
}

static const char *fit_with_constant(const gs_clues *clues, const double *wanted, bool real, const gs_quantity *a) {
  gs_arena *arena = clues->arena;
  double rest = wanted[0] - a->values[0], total = wanted[0] + a->values[0];
  if (gives(clues, wanted, real, a->values, '+', NULL, rest))
    return gs_format(arena, "%s %c %s", a->text, rest < 0 ? '-' : '+', literal_text(arena, fabs(rest), real));
  if (gives(clues, wanted, real, NULL, '-', a->values, total))
    return gs_format(arena, "%s - %s", literal_text(arena, total, real), a->text);
  if (real && gives(clues, wanted, real, NULL, '/', a->values, 1))
    return gs_format(arena, "1 / %s", a->text);
  return gives(clues, wanted, real, a->values, '*', NULL, 2) ? gs_format(arena, "2 * %s", a->text) : NULL;
}

static bool is_item_of(const gs_clues *clues, const double *wanted, const gs_series *list, const double *index,
                       double constant) {
  for (size_t i = 0; i < clues->lessons.count; i++) {
    double count = (double)list->values[i].count, at = index ? index[i] : constant;
    if (at < -count || at >= count || list->values[i].items[(size_t)(at < 0 ? at + count : at)] != wanted[i])
      return false;
  }
  return true;
}

static const char *fit_item(const gs_clues *clues, const double *wanted) {
  GS_EACH (list, clues->series) {
    for (int at = -MOST_ITEMS / 2; at < MOST_ITEMS / 2; at++)
      if (is_item_of(clues, wanted, list, NULL, at))
        return gs_format(clues->arena, "%s[%d]", list->text, at);
    GS_EACH (index, clues->quantities)
      if (!index->real && is_item_of(clues, wanted, list, index->values, 0))
        return gs_format(clues->arena, "%s[%s]", list->text, index->text);
  }
  return NULL;
}

const char *gs_fit_number(const gs_clues *clues, const double *wanted, bool real) {
  if (!varies(wanted, clues->lessons.count))
    return isnan(wanted[0]) ? NULL : literal_text(clues->arena, wanted[0], real);
  GS_EACH (a, clues->quantities)
    if (a->real == real && gives(clues, wanted, real, a->values, '+', NULL, 0))
      return a->text;
  const char *text = NULL;
  GS_EACH (a, clues->quantities)
    text = !text && a->real == real ? fit_with_constant(clues, wanted, real, a) : text;
  GS_EACH (a, clues->quantities)
    GS_EACH (b, clues->quantities)
      for (const char *op = real ? "+-*/" : "+-*"; !text && *op && a->real == real && b->real == real; op++)
        if (gives(clues, wanted, real, a->values, *op, b->values, 0))
          text = gs_format(clues->arena, "%s %c %s", a->text, *op, b->text);
  return text || real ? text : fit_item(clues, wanted);
}

static bool same_lists(const gs_clues *clues, const gs_numbers *wanted, const gs_numbers *other) {
  for (size_t i = 0; i < clues->lessons.count; i++)
    if (wanted[i].count != other[i].count ||
        (wanted[i].count && memcmp(wanted[i].items, other[i].items, wanted[i].count * sizeof(double)) != 0))
      return false;
  return true;
}

static const char *fit_items(const gs_clues *clues, const gs_numbers *wanted, bool real) {
  gs_strings items = {0};
  double *column = GS_ARRAY(clues->arena, double, clues->lessons.count);
  for (size_t i = 0; i < clues->lessons.count; i++)
    if (wanted[i].count != wanted[0].count)
      return NULL;
  for (size_t k = 0; k < wanted[0].count; k++) {
    for (size_t i = 0; i < clues->lessons.count; i++)
      column[i] = wanted[i].items[k];
    GS_PUSH(clues->arena, &items, gs_fit_number(clues, column, real));
    if (!items.items[k])
      return NULL;
  }
  return gs_format(clues->arena, "[%s]", gs_join(clues->arena, &items, ", "));
}

const char *gs_fit_list(const gs_clues *clues, const gs_numbers *wanted, bool real) {
  const char *text = fit_items(clues, wanted, real);
  GS_EACH (list, clues->series)
    if (!text && !real && same_lists(clues, wanted, list->values))
      text = list->text;
  return text;
}
