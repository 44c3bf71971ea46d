// Changes to a pattern's inputs: dtypes, constants, ranks and dimensions.
#include <math.h>
#include <string.h>

#include "synth/near_miss/change.h"

#define WITH_INFINITY \
  (GS_DTYPE_BIT(GS_FLOAT) | GS_DTYPE_BIT(GS_DOUBLE) | GS_DTYPE_BIT(GS_FLOAT16) | GS_DTYPE_BIT(GS_BFLOAT16))
static const double CHANCE_OF_NON_FINITE = 0.2;

static gs_value *pick_input(gs_change *change) {
  gs_value *input = GS_PICK(change, change->pattern->body.inputs);
  return input && input->type.kind == GS_TYPE_TENSOR ? input : NULL;
}

static const char *describe_type(gs_change *change, const gs_value *input) {
  gs_text text = {.arena = change->arena};
  gs_putf(&text, "%s is ", input->name);
  gs_print_type(&text, &input->type);
  return text.data;
}

// A dtype that the nodes which read the input accept, and that the pattern does not spell out for it.
static gs_dtype other_dtype(gs_change *change, const gs_value *input) {
  static const gs_dtype dtypes[] = {GS_DOUBLE, GS_DOUBLE, GS_DOUBLE, GS_FLOAT16, GS_FLOAT16, GS_INT32, GS_INT32,
                                    GS_INT32,  GS_INT64,  GS_INT64,  GS_FLOAT,   GS_INT8,    GS_UINT8, GS_INT16,
                                    GS_UINT16, GS_UINT32, GS_UINT64, GS_BOOL,    GS_INT4,    GS_UINT4};
  gs_dtype_set allowed = GS_ALL_DTYPES & ~GS_DTYPE_BIT(input->type.dtype_variable ? GS_FLOAT : input->type.dtype);
  GS_EACH (node, change->pattern->body.nodes)
    for (size_t i = 0; i < node->inputs.count; i++)
      if (gs_same(node->inputs.items[i], input->name))
        allowed &= gs_dtypes_at(change, node, i);
  GS_VEC(gs_dtype) options = {0};
  for (size_t i = 0; i < GS_COUNT(dtypes); i++)
    if (allowed & GS_DTYPE_BIT(dtypes[i]))
      GS_PUSH(change->arena, &options, dtypes[i]);
  return options.count ? *GS_PICK(change, options) : GS_UNDEFINED;
}

const char *gs_change_dtype(gs_change *change) {
  gs_value *input = pick_input(change);
  gs_dtype dtype = input ? other_dtype(change, input) : GS_UNDEFINED;
  if (!dtype)
    return NULL;
  gs_type old = input->type, type = old;
  type.dtype = dtype;
  type.dtype_variable = NULL;
  if (gs_random_chance(change->random, 0.15))
    return gs_retype(change, input, type)
               ? gs_format(change->arena, "%s alone is %s", input->name, gs_dtype_name(dtype))
               : NULL;
  if (old.dtype_variable) {
    gs_drop_whens(change, old.dtype_variable);
    gs_add_requirement(change, GS_EXPR_EQ, gs_name_expr(change, old.dtype_variable),
                       gs_name_expr(change, gs_dtype_name(dtype)));
    return gs_format(change->arena, "%s is %s", old.dtype_variable, gs_dtype_name(dtype));
  }
  gs_drop_whens(change, gs_dtype_name(old.dtype));
  GS_EACH (other, change->pattern->body.inputs)
    if (other->type.dtype == old.dtype)
      other->type.dtype = dtype;
  return gs_format(change->arena, "%s for %s", gs_dtype_name(dtype), gs_dtype_name(old.dtype));
}

static const gs_expr *nearby_value(gs_change *change, const gs_expr *value, bool whole) {
  gs_arena *arena = change->arena;
  switch (gs_random_below(change->random, whole ? 7 : 11)) {
  case 0:
    return gs_expr_int(arena, 0);
  case 1:
    return gs_expr_unary(arena, GS_EXPR_NEG, value);
  case 2:
    return gs_expr_binary(arena, GS_EXPR_ADD, value, gs_expr_int(arena, 1));
  case 3:
    return gs_expr_binary(arena, GS_EXPR_SUB, value, gs_expr_int(arena, 1));
  case 4:
  case 5:
    return gs_expr_binary(arena, GS_EXPR_MUL, value, gs_expr_int(arena, 2));
  case 6:
    return gs_expr_int(arena, gs_random_chance(change->random, 0.5) ? 1 : -1);
  case 7:
    return gs_expr_real(arena, 0.5);
  case 8:
    return gs_expr_binary(arena, GS_EXPR_MUL, value, gs_expr_real(arena, 1.25));
  default: // A hair off, for matchers that compare with a tolerance.
    return gs_expr_binary(arena, GS_EXPR_ADD, gs_expr_binary(arena, GS_EXPR_MUL, value, gs_expr_real(arena, 1.0005)),
                          gs_expr_real(arena, 1e-9));
  }
}

static const gs_expr *changed_fill(gs_change *change, const gs_value *input) {
  bool whole = gs_dtype_is_integer(input->type.dtype);
  if (input->fill->kind != GS_EXPR_LIST)
    return nearby_value(change, input->fill, whole);
  gs_expr *list = gs_duplicate(change->arena, input->fill, 1, sizeof *list);
  GS_UNSHARE(change->arena, &list->operands);
  const gs_expr **item = GS_PICK(change, list->operands);
  if (!item || (*item)->kind == GS_EXPR_SPLICE)
    return NULL;
  *item = nearby_value(change, *item, whole);
  return list;
}

// Algebra that holds for every finite number, such as moving a factor into a sum, may not hold for these.
static const char *make_non_finite(gs_change *change, gs_value *input) {
  static const double values[] = {INFINITY, INFINITY, -INFINITY, -INFINITY, NAN};
  const char *variable = input->type.dtype_variable;
  if (variable)
    gs_add_requirement(change, GS_EXPR_IN, gs_name_expr(change, variable), gs_name_expr(change, "ieee_floats"));
  input->range = NULL;
  input->fill = gs_expr_real(change->arena, GS_PICK_FROM(change, values));
  return gs_format(change->arena, "%s = %s", input->name, gs_expr_text(change->arena, input->fill));
}

const char *gs_change_constant(gs_change *change) {
  gs_arena *arena = change->arena;
  gs_value *input = pick_input(change);
  if (!input || !input->is_const)
    return NULL;
  gs_drop_whens(change, input->name);
  if ((input->type.dtype_variable || GS_DTYPE_BIT(input->type.dtype) & WITH_INFINITY) &&
      gs_random_chance(change->random, CHANCE_OF_NON_FINITE))
    return make_non_finite(change, input);
  const gs_expr *old = input->fill;
  if (old && gs_random_chance(change->random, input->type.dtype == GS_INT64 ? 0.5 : 0.15)) {
    input->fill = NULL;
    return gs_format(arena, "%s has any values, not %s", input->name, gs_expr_text(arena, old));
  }
  if (!old && gs_random_chance(change->random, 0.5)) {
    static const double ranges[][2] = {{-4, -0.25}, {0.25, 4}, {-40, 40}, {8, 100}, {-0.01, 0.01}};
    const double *range = GS_PICK_FROM(change, ranges);
    input->range = gs_expr_binary(arena, GS_EXPR_LIST, gs_expr_real(arena, range[0]), gs_expr_real(arena, range[1]));
    return gs_format(arena, "%s is in %s", input->name, gs_expr_text(arena, input->range));
  }
  input->range = NULL;
  input->fill = old ? changed_fill(change, input) : gs_expr_int(arena, gs_random_between(change->random, -1, 1));
  if (!input->fill || (old && gs_same(gs_expr_text(arena, old), gs_expr_text(arena, input->fill))))
    return NULL;
  return gs_format(arena, "%s = %s", input->name, gs_expr_text(arena, input->fill));
}

const char *gs_change_constness(gs_change *change) {
  gs_values *inputs = &change->pattern->body.inputs;
  gs_value *input = pick_input(change);
  size_t variable = 0;
  GS_EACH (other, *inputs)
    variable += !other->is_const;
  if (!input || (!input->is_const && variable < 2))
    return NULL;
  input->is_const = !input->is_const;
  if (input->is_const)
    return gs_format(change->arena, "%s is a constant", input->name);
  // Last, so that it does not become the input that is bound to the seed.
  gs_value moved = *input, *last = &inputs->items[inputs->count - 1];
  memmove(input, input + 1, (size_t)(last - input) * sizeof moved);
  *last = moved;
  return gs_format(change->arena, "%s is a run-time input", moved.name);
}

static void insert_dim(gs_change *change, gs_type *type, size_t at, gs_dim dim) {
  GS_UNSHARE(change->arena, &type->dims);
  GS_PUSH(change->arena, &type->dims, dim);
  memmove(type->dims.items + at + 1, type->dims.items + at, (type->dims.count - 1 - at) * sizeof dim);
  type->dims.items[at] = dim;
}

const char *gs_change_rank(gs_change *change) {
  gs_value *input = pick_input(change);
  if (!input || !input->type.ranked)
    return NULL;
  gs_type type = input->type;
  gs_dim one = {GS_DIM_FIXED, 1};
  size_t way = gs_random_below(change->random, type.dims.count ? 8 : 4);
  if (way < 4) {
    for (size_t added = 0; added <= way; added++)
      insert_dim(change, &type, 0, one);
  } else if (way == 4) {
    insert_dim(change, &type, gs_random_below(change->random, type.dims.count) + 1, one);
  } else if (way == 5) {
    insert_dim(change, &type, 0, (gs_dim){GS_DIM_UNKNOWN});
  } else if (type.dims.items[0].kind == GS_DIM_PACK && type.dims.items[0].expr->kind == GS_EXPR_NAME) {
    // The least ranks that the pack allows, which a `when` may have ruled out.
    const char *pack = type.dims.items[0].expr->name;
    gs_drop_whens(change, pack);
    gs_drop_whens(change, input->name);
    gs_add_requirement(change, GS_EXPR_LE, gs_call_on(change, "rank", input->name), gs_expr_int(change->arena, 1));
    return gs_format(change->arena, "%s has rank 0 or 1", input->name);
  } else {
    type.dims.items += way == 6;
    type.dims.capacity = --type.dims.count;
  }
  return gs_retype(change, input, type) ? describe_type(change, input) : NULL;
}

static const gs_expr *some_dimension(gs_change *change, const gs_value *input) {
  static const int64_t positions[] = {-1, -1, -2, 0, 1};
  const gs_expr *position = gs_expr_int(change->arena, GS_PICK_FROM(change, positions));
  return gs_expr_binary(change->arena, GS_EXPR_INDEX, gs_call_on(change, "shape", input->name), position);
}

static const char *empty_dimension(gs_change *change, gs_value *input) {
  gs_type type = input->type;
  GS_UNSHARE(change->arena, &type.dims);
  gs_dim *dim = GS_PICK(change, type.dims), zero = {GS_DIM_FIXED, 0};
  if (dim->kind == GS_DIM_NAMED && !gs_find_attr(&change->pattern->variables, dim->name)) {
    gs_drop_whens(change, dim->name);
    gs_add_let(change, dim->name, gs_expr_int(change->arena, 0));
    return gs_format(change->arena, "%s == 0", dim->name);
  }
  if (dim->kind == GS_DIM_PACK)
    insert_dim(change, &type, 0, zero);
  else
    *dim = zero;
  return gs_retype(change, input, type) ? describe_type(change, input) : NULL;
}

// One that the pattern fixes, or ties to another, takes any other size.
static const char *untie_dimension(gs_change *change, gs_value *input) {
  gs_type type = input->type;
  GS_UNSHARE(change->arena, &type.dims);
  gs_dim *dim = GS_PICK(change, type.dims);
  if (dim->kind == GS_DIM_PACK || dim->kind == GS_DIM_UNKNOWN)
    return NULL;
  const gs_expr *old = gs_dim_expr(change, dim);
  const char *name = gs_new_name(change, "size");
  *dim = (gs_dim){GS_DIM_NAMED, .name = name};
  if (!gs_retype(change, input, type))
    return NULL;
  gs_add_requirement(change, GS_EXPR_NE, gs_name_expr(change, name), old);
  return gs_format(change->arena, "%s has another size for %s", input->name, gs_expr_text(change->arena, old));
}

const char *gs_change_dimension(gs_change *change) {
  gs_value *input = pick_input(change), *other = pick_input(change);
  if (!input || !other || !input->type.dims.count)
    return NULL;
  size_t way = gs_random_below(change->random, 8);
  if (way < 4)
    return way == 0 ? empty_dimension(change, input) : untie_dimension(change, input);
  const gs_expr *one = gs_expr_int(change->arena, 1), *left = some_dimension(change, input);
  const gs_expr *right = way < 6 ? one : some_dimension(change, way == 6 ? input : other);
  const char *left_text = gs_expr_text(change->arena, left), *right_text = gs_expr_text(change->arena, right);
  if (gs_same(left_text, right_text))
    return NULL;
  gs_add_requirement(change, GS_EXPR_EQ, left, right);
  return gs_format(change->arena, "%s == %s", left_text, right_text);
}

static bool calls_broadcast(const gs_expr *expr) {
  if (!expr)
    return false;
  GS_EACH (operand, expr->operands)
    if (calls_broadcast(*operand))
      return true;
  return expr->kind == GS_EXPR_CALL && gs_starts_with(expr->name, "broadcast");
}

static bool broadcasts(const gs_rule *rule) {
  GS_EACH (clause, rule->clauses)
    if (calls_broadcast(clause->expr))
      return true;
  GS_EACH (output, rule->outputs)
    GS_EACH (dim, output->type.dims)
      if (calls_broadcast(dim->expr))
        return true;
  return false;
}

const char *gs_change_broadcast(gs_change *change) {
  const gs_node *node = GS_PICK(change, change->pattern->body.nodes);
  const gs_rule *rule = node && node->inputs.count > 1 ? gs_rule_of(change, GS_RULE_SHAPES, node) : NULL;
  if (!rule || !broadcasts(rule))
    return NULL;
  const char *name = *GS_PICK(change, node->inputs), *other = *GS_PICK(change, node->inputs);
  gs_value *input = gs_find_value(&change->pattern->body.inputs, name);
  if (!input || !*other || gs_same(name, other) || (input->fill && input->fill->kind == GS_EXPR_LIST) ||
      !gs_free_shape(change, input, input->type.dims.count && gs_random_chance(change->random, 0.6)))
    return NULL;
  bool widens = gs_random_chance(change->random, 0.7);
  gs_add_requirement(change, GS_EXPR_GT, gs_call_on(change, "size", node->outputs.items[0]),
                     gs_call_on(change, "size", widens ? other : name));
  return gs_format(change->arena, widens ? "%s widens %s in %s" : "%s is stretched to %s in %s", name, other, node->op);
}
