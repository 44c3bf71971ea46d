// What a pattern says of the elements of its inputs: the bounds that a `when` sets, and the values that a float
// variable, or a constant whose values are read, is given in turn.
#include <math.h>

#include "symexec/instance_state.h"

enum { LEAST_EXPONENT = -20, GREATEST_EXPONENT = 14 }; // of numbers that float16 holds

typedef GS_VEC(double) numbers;

static bool is_name(const gs_expr *expr, const char *name) {
  return expr->kind == GS_EXPR_NAME && gs_same(expr->name, name);
}

static bool is_call_on(const gs_expr *expr, const char *function, const char *name) {
  return expr->kind == GS_EXPR_CALL && gs_same(expr->name, function) && expr->operands.count == 1 &&
         is_name(expr->operands.items[0], name);
}

bool gs_is_literal_number(const gs_expr *expr, double *number) {
  if (expr->kind == GS_EXPR_NEG && gs_is_literal_number(expr->operands.items[0], number)) {
    *number = -*number;
    return true;
  }
  *number = expr->kind == GS_EXPR_REAL ? expr->real : (double)expr->integer;
  return expr->kind == GS_EXPR_REAL || expr->kind == GS_EXPR_INT;
}

static bool has_one_element(const gs_type *type) {
  GS_EACH (dim, type->dims)
    if (dim->kind != GS_DIM_FIXED || dim->size != 1)
      return false;
  return type->ranked;
}

bool gs_is_solved_for(const gs_value *input) {
  return input->is_const && !input->fill && input->type.dtype == GS_INT64 && input->type.ranked &&
         input->type.dims.count <= 1;
}

typedef struct bound {
  gs_expr_kind comparison; // of each element with the number
  double number;
} bound;

// `low(t) >= 0`, `high(t) < 1`, or `values(t)[0] != 2` of a single element; either way round.
static bool is_bound_on(const gs_expr *expr, const gs_value *input, bound *found) {
  static const gs_expr_kind mirrored[] = {GS_EXPR_EQ, GS_EXPR_NE, GS_EXPR_GT, GS_EXPR_GE, GS_EXPR_LT, GS_EXPR_LE};
  if (expr->kind < GS_EXPR_EQ || expr->kind > GS_EXPR_GE || input->fill)
    return false;
  bool flipped = !gs_is_literal_number(expr->operands.items[1], &found->number);
  if (flipped && !gs_is_literal_number(expr->operands.items[0], &found->number))
    return false;
  const gs_expr *subject = expr->operands.items[flipped];
  gs_expr_kind kind = found->comparison = flipped ? mirrored[expr->kind - GS_EXPR_EQ] : expr->kind;
  if (is_call_on(subject, "low", input->name))
    return kind == GS_EXPR_GE || kind == GS_EXPR_GT;
  if (is_call_on(subject, "high", input->name))
    return kind == GS_EXPR_LE || kind == GS_EXPR_LT;
  double index;
  return subject->kind == GS_EXPR_INDEX && is_call_on(subject->operands.items[0], "values", input->name) &&
         gs_is_literal_number(subject->operands.items[1], &index) && index == 0 && has_one_element(&input->type) &&
         !gs_is_solved_for(input);
}

const gs_expr *gs_without_bounds(gs_arena *arena, const gs_pattern *pattern, const gs_expr *expr) {
  if (expr->kind == GS_EXPR_AND) {
    const gs_expr *left = gs_without_bounds(arena, pattern, expr->operands.items[0]);
    const gs_expr *right = gs_without_bounds(arena, pattern, expr->operands.items[1]);
    if (left == expr->operands.items[0] && right == expr->operands.items[1])
      return expr;
    return !left ? right : !right ? left : gs_expr_binary(arena, GS_EXPR_AND, left, right);
  }
  bound found;
  GS_EACH (input, pattern->body.inputs)
    if (is_bound_on(expr, input, &found))
      return NULL;
  return expr;
}

static bool is_assumed(const struct gs_instance_state *state, const gs_clause *clause) {
  return clause->kind == GS_CLAUSE_REQUIRE || (clause->kind == GS_CLAUSE_WHEN && state->setup.whens == GS_ASSUME);
}

// False if the condition sets no bound on the input.
static bool narrow(gs_eval *eval, const gs_expr *expr, const gs_value *input, double range[2]) {
  if (expr->kind == GS_EXPR_AND) {
    bool first = narrow(eval, expr->operands.items[0], input, range);
    return narrow(eval, expr->operands.items[1], input, range) || first;
  }
  bound found;
  if (!is_bound_on(expr, input, &found))
    return false;
  gs_expr_kind kind = found.comparison;
  if (kind == GS_EXPR_NE)
    kind = gs_choose(eval->path, 2) ? GS_EXPR_LT : GS_EXPR_GT;
  if (kind != GS_EXPR_LE && kind != GS_EXPR_LT)
    range[0] = fmax(range[0], kind == GS_EXPR_GT ? nextafter(found.number, INFINITY) : found.number);
  if (kind != GS_EXPR_GE && kind != GS_EXPR_GT)
    range[1] = fmin(range[1], kind == GS_EXPR_LT ? nextafter(found.number, -INFINITY) : found.number);
  return true;
}

// The number, or the end that was declared where that is as tight. An end that is symbolic becomes a choice.
static gs_val tighter(gs_eval *eval, gs_val declared, double number, bool is_low) {
  int64_t pinned;
  if (isinf(number) && declared.kind > GS_VAL_ABSENT)
    return declared;
  if (declared.kind == GS_VAL_INT && gs_pin_val(eval, declared, &pinned))
    declared = gs_int_val(gs_const(pinned));
  double end;
  return gs_as_real(declared, &end) && (is_low ? end >= number : end <= number) ? declared : gs_real_val(number);
}

gs_val gs_narrow_range(gs_eval *eval, const gs_value *input, gs_val declared) {
  const struct gs_instance_state *state = eval->owner;
  double range[2] = {-INFINITY, INFINITY};
  bool narrowed = false;
  GS_EACH (clause, state->pattern->clauses)
    narrowed |= is_assumed(state, clause) && narrow(eval, clause->expr, input, range);
  if (!narrowed)
    return declared;
  gs_val *ends = GS_ARRAY(eval->path->arena, gs_val, 2);
  for (size_t i = 0; i < 2; i++) {
    ends[i] = tighter(eval, declared.kind == GS_VAL_LIST ? declared.list.items[i] : GS_ABSENT, range[i], !i);
    gs_as_real(ends[i], &range[i]);
  }
  gs_demand(eval, GS_NEED_WHEN, gs_const(range[0] <= range[1]), "no value of '%s' is within all its bounds",
            input->name);
  return gs_list_val(ends, 2);
}

static bool reads(const gs_expr *expr, const gs_value *input) {
  if (!expr)
    return false;
  if (is_call_on(expr, "values", input->name) || is_call_on(expr, "low", input->name) ||
      is_call_on(expr, "high", input->name))
    return true;
  GS_EACH (operand, expr->operands)
    if (reads(*operand, input))
      return true;
  return false;
}

static bool graph_reads(const gs_graph *graph, const gs_value *input) {
  GS_EACH (value, graph->inputs)
    if (reads(value->fill, input) || reads(value->range, input))
      return true;
  GS_EACH (node, graph->nodes)
    GS_EACH (attr, node->attrs) {
      if (reads(attr->expr, input))
        return true;
      GS_EACH (inner, attr->graphs)
        if (graph_reads(*inner, input))
          return true;
    }
  return false;
}

bool gs_values_are_read(gs_arena *arena, const gs_pattern *pattern, const gs_value *input, bool by_rewrite_too) {
  GS_EACH (clause, pattern->clauses)
    if (reads(clause->expr, input) &&
        (clause->kind == GS_CLAUSE_LET || reads(gs_without_bounds(arena, pattern, clause->expr), input)))
      return true;
  return graph_reads(&pattern->body, input) ||
         (by_rewrite_too && pattern->becomes && graph_reads(pattern->becomes, input));
}

static void offer(gs_arena *arena, numbers *options, double number) {
  GS_EACH (option, *options)
    if (*option == number)
      return;
  GS_PUSH(arena, options, number);
}

static void offer_literals(gs_arena *arena, const gs_expr *expr, numbers *options) {
  double number;
  if (gs_is_literal_number(expr, &number))
    offer(arena, options, number);
  else if (expr->kind == GS_EXPR_LIST)
    GS_EACH (item, expr->operands)
      offer_literals(arena, *item, options);
}

// The numbers that the condition compares the name, or its elements, with.
static void offer_compared(gs_arena *arena, const gs_expr *expr, const char *name, numbers *options) {
  if (!expr)
    return;
  for (size_t i = 0; i < 2 && expr->kind >= GS_EXPR_EQ && expr->kind <= GS_EXPR_IN; i++)
    if (is_name(expr->operands.items[i], name) || reads(expr->operands.items[i], &(gs_value){name}))
      offer_literals(arena, expr->operands.items[!i], options);
  GS_EACH (operand, expr->operands)
    offer_compared(arena, *operand, name, options);
}

static numbers usual_numbers(const gs_eval *eval, const char *name, double first) {
  static const double few[] = {0.5, 2, -1.5}, neutral[] = {1, 0};
  const struct gs_instance_state *state = eval->owner;
  gs_arena *arena = eval->path->arena;
  numbers options = {0};
  offer(arena, &options, first);
  for (size_t i = 0; i < GS_COUNT(few); i++)
    offer(arena, &options, few[i]);
  for (size_t i = 0; state->setup.rewrite && i < GS_COUNT(neutral); i++)
    offer(arena, &options, neutral[i]);
  numbers compared = {0};
  GS_EACH (clause, state->pattern->clauses)
    offer_compared(arena, clause->expr, name, &compared);
  GS_EACH (number, compared)
    offer(arena, &options, *number);
  // A condition that is off by a little shows next to its number.
  for (size_t i = 0; state->setup.rewrite && i < 2 * compared.count; i++)
    offer(arena, &options, compared.items[i / 2] + (i % 2 ? 0.25 : -0.25));
  return options;
}

gs_val gs_choose_float(gs_eval *eval, const char *name, double usual) {
  numbers options = usual_numbers(eval, name, usual);
  return gs_real_val(options.items[gs_choose(eval->path, options.count)]);
}

// The numbers nearest to each end that are one or one and a half times a power of two, which every common float holds.
static void offer_round_ends(gs_arena *arena, double low, double high, numbers *options) {
  double least = INFINITY, greatest = -INFINITY;
  for (int step = 2 * LEAST_EXPONENT; step <= 2 * GREATEST_EXPONENT; step++)
    for (int sign = -1; sign <= 1; sign += 2) {
      double number = sign * ldexp(step & 1 ? 1.5 : 1, (int)gs_floor_div(step, 2));
      least = number >= low ? fmin(least, number) : least;
      greatest = number <= high ? fmax(greatest, number) : greatest;
    }
  bool some = least <= greatest;
  if (isfinite(low))
    offer(arena, options, some ? least : low);
  if (isfinite(high))
    offer(arena, options, some ? greatest : high);
}

gs_val gs_choose_fill(gs_eval *eval, const char *name, gs_fact *fact) {
  int64_t dtype;
  if (!gs_pin_val(eval, gs_int_val(fact->dtype), &dtype))
    return GS_ABSENT;
  fact->dtype = gs_const(dtype);
  const gs_dtype_info *about = gs_dtype_about(dtype);
  bool real = about->kind == GS_CLASS_FLOAT;
  numbers options = usual_numbers(eval, name, 3);
  offer(eval->path->arena, &options, 1);
  offer(eval->path->arena, &options, real ? 0 : -1);
  offer_round_ends(eval->path->arena, real ? fact->low : ceil(fact->low), real ? fact->high : floor(fact->high),
                   &options);
  GS_KEEP(option, options,
          *option >= fmax(fact->low, about->lowest) && *option <= fmin(fact->high, about->highest) &&
              (real || (*option == trunc(*option) && fabs(*option) < 0x1p63)));
  if (!gs_demand(eval, GS_NEED_CHOICE, gs_const(options.count > 0), "no value of '%s' is within its bounds", name))
    return GS_ABSENT;
  double chosen = options.items[gs_choose(eval->path, options.count)];
  return real ? gs_real_val(chosen) : gs_int_val(gs_const((int64_t)chosen));
}

static void mark_sizes(const gs_scope *scope, bool *seen) {
  GS_EACH (entry, scope->facts.entries) {
    const gs_fact *fact = entry->value;
    for (size_t i = 0; fact && fact->ranked && i < fact->rank; i++)
      gs_mark_vars(fact->dims[i], seen);
  }
}

void gs_free_idle_constants(gs_instance *instance) {
  struct gs_instance_state *state = instance->state;
  gs_path *path = state->eval.path;
  bool *seen = GS_ARRAY(path->arena, bool, path->terms.vars.count);
  GS_EACH (constraint, path->constraints)
    gs_mark_vars(constraint->term, seen);
  mark_sizes(state->scope, seen);
  if (state->rewritten)
    mark_sizes(state->rewritten, seen);
  GS_EACH (input, instance->pattern->body.inputs) {
    gs_val *fill = &state->inputs[input - instance->pattern->body.inputs.items].fill;
    bool idle = gs_is_solved_for(input) && fill->kind == GS_VAL_LIST && fill->list.count &&
                !gs_values_are_read(path->arena, instance->pattern, input, true);
    for (size_t i = 0; idle && i < fill->list.count; i++)
      idle = !seen[fill->list.items[i].term.node->var->index];
    for (size_t i = 0; idle && i < fill->list.count; i++)
      gs_constrain(path, (gs_constraint){gs_eq(&path->terms, fill->list.items[i].term, gs_const(0)), GS_NEED_CHOICE});
    if (idle)
      *fill = GS_ABSENT;
  }
}
