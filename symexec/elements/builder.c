#include "symexec/elements/builder.h"

#include <math.h>

#include "symexec/elements/number.h"

// How far back an equal element is looked for.
enum { SHARING_WINDOW = 128 };

typedef struct built {
  gs_element element;
  gs_fact fact;
  bool weak, reads_input;
} built;

static const built *built_of(const gs_element *element) { return (const built *)element; }

bool gs_is_weak(const gs_element *element) { return built_of(element)->weak; }

const gs_element *gs_no_formula(gs_builder *builder, const char *reason) {
  if (!builder->reason)
    builder->reason = reason;
  return NULL;
}

static bool same_subscripts(const gs_element *a, const gs_element *b) {
  for (size_t i = 0; i < a->count; i++)
    if (a->subscripts[i].computed != b->subscripts[i].computed ||
        !gs_same_term(a->subscripts[i].index, b->subscripts[i].index))
      return false;
  return true;
}

static bool same_element(const gs_element *a, const gs_element *b) {
  if (a->kind != b->kind || a->dtype != b->dtype || a->op != b->op || a->args[0] != b->args[0] ||
      a->args[1] != b->args[1] || a->args[2] != b->args[2] || !gs_same_term(a->term, b->term))
    return false;
  if (a->kind == GS_ELEMENT_LOAD)
    return a->input == b->input && a->flat == b->flat && same_subscripts(a, b);
  return a->kind != GS_ELEMENT_TABLE && a->kind != GS_ELEMENT_REDUCE && a->kind != GS_ELEMENT_UNDEFINED &&
         a->as_written == b->as_written && a->real == b->real && !signbit(a->real) == !signbit(b->real);
}

static const gs_element *make(gs_builder *builder, gs_element element, bool weak) {
  gs_arena *arena = builder->eval->path->arena;
  size_t count = builder->elements.count;
  for (size_t i = count; i > 0 && i + SHARING_WINDOW > count; i--)
    if (same_element(builder->elements.items[i - 1], &element) && gs_is_weak(builder->elements.items[i - 1]) == weak)
      return builder->elements.items[i - 1];
  built *made = GS_NEW(arena, built);
  element.id = (uint32_t)count;
  *made = (built){element,
                  {GS_TYPE_TENSOR, gs_const(element.dtype), true, 0, &builder->mark},
                  weak,
                  element.kind == GS_ELEMENT_LOAD};
  for (size_t i = 0; i < GS_COUNT(element.args); i++)
    made->reads_input |= element.args[i] && built_of(element.args[i])->reads_input;
  GS_PUSH(arena, &builder->elements, &made->element);
  return &made->element;
}

gs_val gs_element_val(const gs_element *element) {
  if (!element)
    return GS_UNKNOWN;
  if (element->kind == GS_ELEMENT_TERM && element->dtype == GS_BOOL)
    return gs_bool_val(element->term);
  if (gs_is_weak(element) && (element->kind == GS_ELEMENT_TERM || element->kind == GS_ELEMENT_REAL))
    return element->kind == GS_ELEMENT_TERM ? gs_int_val(element->term) : gs_real_val(element->real);
  return gs_fact_val(&built_of(element)->fact);
}

bool gs_is_element(const gs_builder *builder, gs_val value) {
  return value.kind == GS_VAL_FACT && value.fact->dims == &builder->mark;
}

static const gs_element *mistake(gs_builder *builder, const char *what, gs_val value) {
  gs_fault(builder->eval, "%s, not %s", what, gs_val_text(builder->eval, value));
  return NULL;
}

const gs_element *gs_lift(gs_builder *builder, gs_val value) {
  if (gs_is_element(builder, value))
    return (const gs_element *)((const char *)value.fact - offsetof(built, fact));
  if (value.kind == GS_VAL_INT || value.kind == GS_VAL_BOOL)
    return make(builder,
                (gs_element){GS_ELEMENT_TERM, value.kind == GS_VAL_INT ? GS_INT64 : GS_BOOL, .term = value.term},
                value.kind == GS_VAL_INT);
  if (value.kind == GS_VAL_REAL)
    return make(builder, (gs_element){GS_ELEMENT_REAL, GS_DOUBLE, .real = value.real}, true);
  if (value.kind == GS_VAL_FACT && value.fact->ranked &&
      gs_is(gs_product(&builder->eval->path->terms, value.fact->dims, value.fact->rank), 1))
    return gs_load(builder, value.fact, (gs_val[]){gs_int_val(gs_const(0))}, 1, true);
  return value.kind == GS_VAL_UNKNOWN ? NULL : mistake(builder, "a formula needs one element here", value);
}

// Rounding to float8e8m0 has several modes, and the type has no zero.
static bool has_numbers(gs_dtype dtype) {
  return gs_dtype_about(dtype)->kind != GS_CLASS_OTHER && dtype != GS_FLOAT8E8M0;
}

static const gs_element *unsupported(gs_builder *builder, const char *what, gs_dtype dtype) {
  return gs_no_formula(builder, gs_format(builder->eval->path->arena, "%s %s", what, gs_dtype_name(dtype)));
}

// A dtype's ends, which `lowest` and `highest` give as reals, also stand for the infinities.
static const gs_element *whole_constant(gs_builder *builder, const gs_element *constant, gs_dtype dtype) {
  const gs_dtype_info *info = gs_dtype_about(dtype);
  bool real = constant->kind == GS_ELEMENT_REAL;
  double value = real ? constant->real : (double)constant->term.value;
  if (isinf(value))
    value = value < 0 ? info->lowest : info->highest;
  if (value != floor(value) || value < info->lowest || value > info->highest)
    return unsupported(builder, "one of its constants is no", dtype);
  int64_t whole = !real               ? constant->term.value
                  : value < 0x1p63    ? (int64_t)value
                  : dtype == GS_INT64 ? INT64_MAX
                  : value < 0x1p64    ? (int64_t)(uint64_t)value
                                      : -1;
  return make(builder, (gs_element){GS_ELEMENT_TERM, dtype, .term = gs_const(whole)}, false);
}

static const gs_element *convert_weak(gs_builder *builder, const gs_element *element, gs_dtype dtype, bool weak) {
  bool constant = element->kind == GS_ELEMENT_REAL || (element->kind == GS_ELEMENT_TERM && !element->term.node);
  if (!has_numbers(dtype))
    return unsupported(builder, "formulas do not compute in", dtype);
  if (element->dtype == dtype && weak)
    return element;
  if (constant && !gs_dtype_is_float(dtype))
    return whole_constant(builder, element, dtype);
  if (constant) {
    double real = element->kind == GS_ELEMENT_REAL ? element->real : (double)element->term.value;
    return make(builder, (gs_element){GS_ELEMENT_REAL, dtype, .real = real}, weak);
  }
  gs_element result = *element;
  result.dtype = dtype;
  if (element->kind == GS_ELEMENT_APPLY && element->op == GS_OP_SELECT) {
    for (size_t i = 1; i < 3; i++)
      if (!(result.args[i] = convert_weak(builder, element->args[i], dtype, weak)))
        return NULL;
  } else if (gs_dtype_is_float(dtype)) {
    result = (gs_element){GS_ELEMENT_ADOPT, dtype, .args = {element}};
  } else if (element->dtype != dtype) {
    result = (gs_element){GS_ELEMENT_APPLY, dtype, .op = GS_OP_CAST, .args = {element}};
  }
  return make(builder, result, weak);
}

const gs_element *gs_adopt(gs_builder *builder, const gs_element *element, gs_dtype dtype) {
  if (!element || gs_is_weak(element))
    return element ? convert_weak(builder, element, dtype, false) : NULL;
  if (element->dtype == dtype)
    return element;
  gs_fault(builder->eval, "an element of %s stands where one of %s is needed: use `cast`",
           gs_dtype_name(element->dtype), gs_dtype_name(dtype));
  return NULL;
}

const gs_element *gs_cast(gs_builder *builder, const gs_element *element, gs_dtype dtype) {
  if (element && gs_is_weak(element))
    element = gs_adopt(builder, element, gs_dtype_is_float(dtype) ? dtype : element->dtype);
  if (!element || element->dtype == dtype)
    return element;
  if (!has_numbers(dtype))
    return unsupported(builder, "formulas do not cast to", dtype);
  return make(builder, (gs_element){GS_ELEMENT_APPLY, dtype, .op = GS_OP_CAST, .args = {element}}, false);
}

static bool is_float_function(const gs_element *shape) {
  return shape->kind == GS_ELEMENT_APPLY &&
         ((shape->op >= GS_OP_FLOOR && shape->op <= GS_OP_ATANH) || shape->op == GS_OP_IS_NAN);
}

static bool takes(const gs_element *shape, gs_dtype dtype) {
  if (shape->kind == GS_ELEMENT_REDUCE)
    return (dtype == GS_BOOL) == (shape->reduction == GS_REDUCE_ALL || shape->reduction == GS_REDUCE_ANY);
  gs_scalar_op op = shape->op;
  if (shape->kind != GS_ELEMENT_APPLY || op == GS_OP_EQ || op == GS_OP_SELECT)
    return true;
  if (is_float_function(shape))
    return gs_dtype_is_float(dtype);
  if (op >= GS_OP_BIT_AND && op <= GS_OP_SHIFT_RIGHT)
    return gs_dtype_is_integer(dtype);
  return (dtype == GS_BOOL) == (op >= GS_OP_NOT && op <= GS_OP_OR);
}

static gs_dtype result_dtype(const gs_element *shape, gs_dtype operands) {
  if (shape->kind == GS_ELEMENT_REDUCE)
    return shape->reduction >= GS_REDUCE_ARGMIN ? GS_INT64 : operands;
  return shape->kind == GS_ELEMENT_APPLY && shape->op >= GS_OP_EQ && shape->op <= GS_OP_OR ? GS_BOOL : operands;
}

// An operation on weak reals that are all constants.
static const gs_element *fold(gs_builder *builder, const gs_element *shape, size_t arity) {
  gs_number operands[2] = {0};
  for (size_t i = 0; i < arity; i++)
    operands[i] = gs_exact_real(shape->args[i]->real);
  gs_number result = gs_number_apply(&(gs_rounding){0}, shape->op, GS_DOUBLE, shape->dtype, operands);
  return gs_lift(builder, shape->dtype == GS_BOOL ? gs_bool_val(gs_const(result.integer)) : gs_real_val(result.value));
}

const gs_element *gs_combine(gs_builder *builder, gs_element shape, size_t arity) {
  size_t first = shape.kind == GS_ELEMENT_APPLY && shape.op == GS_OP_SELECT;
  gs_dtype dtype = is_float_function(&shape) ? GS_DOUBLE : GS_INT64;
  bool weak = true, reads_input = false, constant = shape.kind == GS_ELEMENT_APPLY && !first;
  for (size_t i = first; i < arity; i++) {
    const gs_element *arg = shape.args[i];
    if (!arg)
      return NULL;
    if (weak && (!gs_is_weak(arg) || arg->dtype == GS_DOUBLE))
      dtype = arg->dtype;
    weak &= gs_is_weak(arg);
    reads_input |= built_of(arg)->reads_input;
  }
  if (weak && reads_input && !first && dtype == GS_DOUBLE) {
    gs_fault(builder->eval, "a real that depends on the inputs needs a dtype: use `cast`");
    return NULL;
  }
  weak &= first || !reads_input;
  for (size_t i = first; i < arity; i++) {
    shape.args[i] = weak ? convert_weak(builder, shape.args[i], dtype, true) : gs_adopt(builder, shape.args[i], dtype);
    if (!shape.args[i])
      return NULL;
    constant &= shape.args[i]->kind == GS_ELEMENT_REAL;
  }
  if (!takes(&shape, dtype))
    return unsupported(builder,
                       gs_format(builder->eval->path->arena, "it takes the %s of",
                                 shape.kind == GS_ELEMENT_REDUCE ? "reduction" : gs_scalar_name(shape.op)),
                       dtype);
  shape.dtype = result_dtype(&shape, dtype);
  return weak && constant ? fold(builder, &shape, arity) : make(builder, shape, weak && shape.dtype != GS_BOOL);
}

const gs_element *gs_apply(gs_builder *builder, gs_scalar_op op, const gs_element *a, const gs_element *b) {
  return gs_combine(builder, (gs_element){GS_ELEMENT_APPLY, .op = op, .args = {a, b}}, gs_scalar_arity(op));
}

const gs_element *gs_choice(gs_builder *builder, const gs_element *condition, const gs_element *then,
                            const gs_element *otherwise) {
  if (!condition)
    return NULL;
  if (condition->dtype != GS_BOOL)
    return mistake(builder, "'?' needs a condition", gs_element_val(condition));
  if (condition->kind == GS_ELEMENT_TERM && !condition->term.node)
    return condition->term.value ? then : otherwise;
  return gs_combine(builder, (gs_element){GS_ELEMENT_APPLY, .op = GS_OP_SELECT, .args = {condition, then, otherwise}},
                    3);
}

const gs_element *gs_load(gs_builder *builder, const gs_fact *input, const gs_val *subscripts, size_t count,
                          bool flat) {
  const gs_call *call = builder->eval->call;
  size_t position = 0;
  while (position < call->inputs.count && call->inputs.items[position] != input)
    position++;
  if (position == call->inputs.count)
    return mistake(builder, "only an input has elements to read", gs_fact_val(input));
  if (!gs_has_elements(input))
    return gs_no_formula(builder, "an input is no tensor of a known dtype and rank");
  gs_dtype dtype = (gs_dtype)input->dtype.value;
  if (gs_dtype_about(dtype)->kind == GS_CLASS_OTHER)
    return unsupported(builder, "formulas do not read", dtype);
  if (!flat && count != input->rank) {
    gs_fault(builder->eval, "a tensor of rank %zu is read with %zu subscript%s", input->rank, count,
             count == 1 ? "" : "s");
    return NULL;
  }
  gs_subscript *made = GS_ARRAY(builder->eval->path->arena, gs_subscript, count);
  for (size_t i = 0; i < count; i++) {
    if (subscripts[i].kind == GS_VAL_INT) {
      made[i].index = subscripts[i].term;
      continue;
    }
    const gs_element *computed = gs_lift(builder, subscripts[i]);
    if (computed && !gs_dtype_is_integer(computed->dtype))
      return mistake(builder, "a subscript needs an integer", subscripts[i]);
    if (!(made[i].computed = gs_cast(builder, computed, GS_INT64)))
      return NULL;
  }
  return make(builder,
              (gs_element){GS_ELEMENT_LOAD, dtype, .flat = flat, .input = position, .count = count, .subscripts = made},
              false);
}

const gs_element *gs_table(gs_builder *builder, gs_val numbers, gs_term position) {
  gs_dtype dtype = GS_INT64;
  for (size_t i = 0; i < numbers.list.count; i++)
    dtype = numbers.list.items[i].kind == GS_VAL_REAL ? GS_DOUBLE : dtype;
  return make(builder, (gs_element){GS_ELEMENT_TABLE, dtype, .term = position, .table = numbers}, true);
}

const gs_element *gs_undefined(gs_builder *builder, gs_dtype dtype) {
  return has_numbers(dtype) ? make(builder, (gs_element){GS_ELEMENT_UNDEFINED, dtype}, false)
                            : unsupported(builder, "formulas do not compute in", dtype);
}

gs_loop gs_new_loop(gs_builder *builder, gs_term limit) {
  gs_path *path = builder->eval->path;
  int64_t most = gs_bounds(limit).high;
  gs_loop loop = {gs_const(0), gs_max(&path->terms, limit, gs_const(0))};
  if (!gs_is(limit, 1))
    loop.index = gs_new_var(&path->terms, GS_VAR_INT, gs_format(path->arena, "i%zu", builder->loops.count), 0,
                            most > 2 ? most - 1 : 1);
  GS_PUSH(path->arena, &builder->loops, loop);
  return loop;
}
