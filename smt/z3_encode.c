#include "smt/z3_encode.h"

static Z3_ast number(const gs_z3_encoding *to, int64_t value) { return Z3_mk_int64(to->context, value, to->integer); }

static Z3_ast encode_sum(const gs_z3_encoding *to, const gs_cell *cell, Z3_ast *args) {
  unsigned count = cell->count;
  for (unsigned i = 0; i < count; i++)
    if (cell->coefficients[i] != 1)
      args[i] = Z3_mk_mul(to->context, 2, (Z3_ast[]){number(to, cell->coefficients[i]), args[i]});
  if (cell->constant || !count)
    args[count++] = number(to, cell->constant);
  return count == 1 ? args[0] : Z3_mk_add(to->context, count, args);
}

// Z3's `div` and `mod` round down only for a positive divisor, and are free for a zero one.
static Z3_ast encode_division(const gs_z3_encoding *to, const gs_cell *cell, const Z3_ast *args) {
  Z3_context context = to->context;
  Z3_ast (*divide)(Z3_context, Z3_ast, Z3_ast) = cell->kind == GS_TERM_DIV ? Z3_mk_div : Z3_mk_mod;
  Z3_ast positive = divide(context, args[0], args[1]), zero = number(to, 0);
  const gs_cell *divisor = &to->problem->cells.items[cell->args[1]];
  if (divisor->var ? divisor->range.low > 0 : !divisor->count && divisor->constant > 0)
    return positive;
  Z3_ast negative = divide(context, Z3_mk_unary_minus(context, args[0]), Z3_mk_unary_minus(context, args[1]));
  if (cell->kind == GS_TERM_MOD)
    negative = Z3_mk_unary_minus(context, negative);
  return Z3_mk_ite(context, Z3_mk_gt(context, args[1], zero), positive,
                   Z3_mk_ite(context, Z3_mk_lt(context, args[1], zero), negative, zero));
}

static Z3_ast encode_extreme(const gs_z3_encoding *to, const gs_cell *cell, const Z3_ast *args) {
  Z3_ast result = args[0];
  for (uint32_t i = 1; i < cell->count; i++) {
    Z3_ast keep = (cell->kind == GS_TERM_MIN ? Z3_mk_le : Z3_mk_ge)(to->context, result, args[i]);
    result = Z3_mk_ite(to->context, keep, result, args[i]);
  }
  return result;
}

static Z3_ast encode_member(const gs_z3_encoding *to, const gs_cell *cell, Z3_ast dtype) {
  Z3_ast options[65] = {Z3_mk_false(to->context)};
  unsigned count = 1;
  for (int member = 0; member < 64; member++)
    if ((uint64_t)cell->constant >> member & 1)
      options[count++] = Z3_mk_eq(to->context, dtype, number(to, member));
  return Z3_mk_or(to->context, count, options);
}

// The number keeps apart equal names, and those that SMT-LIB reserves. What could end a quoted symbol is replaced.
static Z3_symbol name_of(const gs_z3_encoding *to, const gs_var *var) {
  char *name = gs_strdup(to->arena, gs_format(to->arena, "v%u %s", (unsigned)var->index, var->name ? var->name : ""));
  for (char *at = name; *at; at++)
    if (*at < ' ' || *at > '~' || *at == '|' || *at == '\\')
      *at = '_';
  return Z3_mk_string_symbol(to->context, name);
}

static Z3_ast encode_cell(const gs_z3_encoding *to, uint32_t index) {
  Z3_context context = to->context;
  const gs_cell *cell = &to->problem->cells.items[index];
  Z3_ast *args = GS_ARRAY(to->arena, Z3_ast, cell->count + 1);
  for (uint32_t i = 0; i < cell->count; i++)
    args[i] = to->cells[cell->args[i]];
  switch (cell->kind) {
  case GS_TERM_VAR:
    return Z3_mk_const(context, to->named ? name_of(to, cell->var) : Z3_mk_int_symbol(context, (int)index),
                       to->integer);
  case GS_TERM_SUM:
    return encode_sum(to, cell, args);
  case GS_TERM_PRODUCT:
    return Z3_mk_mul(context, cell->count, args);
  case GS_TERM_DIV:
  case GS_TERM_MOD:
    return encode_division(to, cell, args);
  case GS_TERM_MIN:
  case GS_TERM_MAX:
    return encode_extreme(to, cell, args);
  case GS_TERM_IF:
    return Z3_mk_ite(context, args[0], args[1], args[2]);
  case GS_TERM_ZERO:
    return Z3_mk_eq(context, args[0], number(to, 0));
  case GS_TERM_AT_MOST:
    return Z3_mk_le(context, args[0], number(to, 0));
  case GS_TERM_MEMBER:
    return encode_member(to, cell, args[0]);
  case GS_TERM_NOT:
    return Z3_mk_not(context, args[0]);
  case GS_TERM_AND:
    return Z3_mk_and(context, cell->count, args);
  case GS_TERM_OR:
    return Z3_mk_or(context, cell->count, args);
  }
  return NULL;
}

void gs_z3_encode_range(gs_z3_encoding *to, uint32_t cell, gs_interval range) {
  if (range.low != INT64_MIN)
    GS_PUSH(to->arena, &to->assertions, Z3_mk_ge(to->context, to->cells[cell], number(to, range.low)));
  if (range.high != INT64_MAX)
    GS_PUSH(to->arena, &to->assertions, Z3_mk_le(to->context, to->cells[cell], number(to, range.high)));
}

static Z3_ast encode_demand(const gs_z3_encoding *to, gs_demand demand) {
  const gs_cell *cell = &to->problem->cells.items[demand.cell];
  Z3_ast condition = cell->count ? to->cells[demand.cell] : (cell->constant ? Z3_mk_true : Z3_mk_false)(to->context);
  return demand.holds ? condition : Z3_mk_not(to->context, condition);
}

bool gs_z3_encode(gs_z3_encoding *to) {
  to->integer = Z3_mk_int_sort(to->context);
  to->cells = GS_ARRAY(to->arena, Z3_ast, to->problem->cells.count);
  for (uint32_t i = 0; i < to->problem->cells.count; i++) {
    to->cells[i] = encode_cell(to, i);
    if (!to->cells[i])
      return false;
  }
  GS_EACH (var, to->problem->vars)
    gs_z3_encode_range(to, *var, to->problem->cells.items[*var].range);
  GS_EACH (demand, to->problem->demands)
    GS_PUSH(to->arena, &to->assertions, encode_demand(to, *demand));
  GS_EACH (assertion, to->assertions)
    if (!*assertion)
      return false;
  return true;
}

void gs_print_smtlib(gs_text *out, const gs_path *path, const gs_question *question) {
  gs_arena *arena = gs_arena_new(path->arena);
  gs_literals literals = gs_question_literals(arena, path, question);
  gs_problem problem =
      gs_compile_problem(arena, &path->terms, &literals, GS_ARRAY(arena, uint32_t, path->terms.node_count));
  gs_z3_session session = gs_z3_open(arena);
  gs_z3_encoding to = {arena, &problem, session.context, .named = true};
  const char *script = gs_z3_encode(&to) ? Z3_benchmark_to_smtlib_string(to.context, "", "", "unknown", "",
                                                                         (unsigned)to.assertions.count,
                                                                         to.assertions.items, Z3_mk_true(to.context))
                                         : NULL;
  if (!script)
    gs_arena_fail(arena);
  gs_put(out, script);
  gs_z3_close(&session);
  gs_arena_free(arena);
}
