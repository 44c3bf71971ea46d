// Cells to Z3's integers. This is the only file that includes z3.h.
//
// What Z3 answers within a budget, and which model it gives, depends on what its context has seen before. So each
// problem gets a new context, with one exception that saves most of their cost: a context that is kept may refute a
// linear problem with a small part of the budget, as a new one would with all of it.
#include "smt/z3_backend.h"

#include <string.h>
#include <z3.h>

#include "smt/watchdog.h"

enum {
  BUDGET = 2000000, // in Z3's resource units, which do not depend on the machine
  SMALL_BUDGET = BUDGET / 50,
  CPU_SECONDS = 4,              // for the procedures that spend time without counting it
  TIMEOUT_MILLISECONDS = 60000, // where no watchdog runs
  USES_OF_A_CONTEXT = 500,      // it frees nothing until it is deleted
};

struct gs_z3 {
  Z3_context kept;
  Z3_solver kept_solver;
  unsigned uses;
};

typedef struct translation {
  gs_arena *arena;
  const gs_problem *problem;
  Z3_context context;
  Z3_solver solver;
  Z3_sort integer;
  Z3_ast *cells;
} translation;

static Z3_ast number(const translation *to, int64_t value) { return Z3_mk_int64(to->context, value, to->integer); }

static Z3_ast translate_sum(const translation *to, const gs_cell *cell, Z3_ast *args) {
  unsigned count = cell->count;
  for (unsigned i = 0; i < count; i++)
    if (cell->coefficients[i] != 1)
      args[i] = Z3_mk_mul(to->context, 2, (Z3_ast[]){number(to, cell->coefficients[i]), args[i]});
  if (cell->constant || !count)
    args[count++] = number(to, cell->constant);
  return count == 1 ? args[0] : Z3_mk_add(to->context, count, args);
}

// Z3's `div` and `mod` round down only for a positive divisor, and are free for a zero one.
static Z3_ast translate_division(const translation *to, const gs_cell *cell, const Z3_ast *args) {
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

static Z3_ast translate_extreme(const translation *to, const gs_cell *cell, const Z3_ast *args) {
  Z3_ast result = args[0];
  for (uint32_t i = 1; i < cell->count; i++) {
    Z3_ast keep = (cell->kind == GS_TERM_MIN ? Z3_mk_le : Z3_mk_ge)(to->context, result, args[i]);
    result = Z3_mk_ite(to->context, keep, result, args[i]);
  }
  return result;
}

static Z3_ast translate_member(const translation *to, const gs_cell *cell, Z3_ast dtype) {
  Z3_ast options[65] = {Z3_mk_false(to->context)};
  unsigned count = 1;
  for (int member = 0; member < 64; member++)
    if ((uint64_t)cell->constant >> member & 1)
      options[count++] = Z3_mk_eq(to->context, dtype, number(to, member));
  return Z3_mk_or(to->context, count, options);
}

static void assert_within(const translation *to, Z3_ast var, gs_interval range) {
  if (range.low != INT64_MIN)
    Z3_solver_assert(to->context, to->solver, Z3_mk_ge(to->context, var, number(to, range.low)));
  if (range.high != INT64_MAX)
    Z3_solver_assert(to->context, to->solver, Z3_mk_le(to->context, var, number(to, range.high)));
}

static Z3_ast translate_cell(const translation *to, uint32_t index) {
  Z3_context context = to->context;
  const gs_cell *cell = &to->problem->cells.items[index];
  Z3_ast *args = GS_ARRAY(to->arena, Z3_ast, cell->count + 1);
  for (uint32_t i = 0; i < cell->count; i++)
    args[i] = to->cells[cell->args[i]];
  switch (cell->kind) {
  case GS_TERM_VAR:
    return Z3_mk_const(context, Z3_mk_int_symbol(context, (int)index), to->integer);
  case GS_TERM_SUM:
    return translate_sum(to, cell, args);
  case GS_TERM_PRODUCT:
    return Z3_mk_mul(context, cell->count, args);
  case GS_TERM_DIV:
  case GS_TERM_MOD:
    return translate_division(to, cell, args);
  case GS_TERM_MIN:
  case GS_TERM_MAX:
    return translate_extreme(to, cell, args);
  case GS_TERM_IF:
    return Z3_mk_ite(context, args[0], args[1], args[2]);
  case GS_TERM_ZERO:
    return Z3_mk_eq(context, args[0], number(to, 0));
  case GS_TERM_AT_MOST:
    return Z3_mk_le(context, args[0], number(to, 0));
  case GS_TERM_MEMBER:
    return translate_member(to, cell, args[0]);
  case GS_TERM_NOT:
    return Z3_mk_not(context, args[0]);
  case GS_TERM_AND:
    return Z3_mk_and(context, cell->count, args);
  case GS_TERM_OR:
    return Z3_mk_or(context, cell->count, args);
  }
  return NULL;
}

// Asserts the problem. False when Z3 refuses it, as it does when memory runs out.
static bool translate(translation *to) {
  to->integer = Z3_mk_int_sort(to->context);
  to->cells = GS_ARRAY(to->arena, Z3_ast, to->problem->cells.count);
  for (uint32_t i = 0; i < to->problem->cells.count; i++) {
    to->cells[i] = translate_cell(to, i);
    if (!to->cells[i])
      return false;
  }
  GS_EACH (var, to->problem->vars)
    assert_within(to, to->cells[*var], to->problem->cells.items[*var].range);
  GS_EACH (demand, to->problem->demands) {
    Z3_ast condition = to->cells[demand->cell];
    Z3_solver_assert(to->context, to->solver, demand->holds ? condition : Z3_mk_not(to->context, condition));
  }
  return Z3_get_error_code(to->context) == Z3_OK;
}

static Z3_context open_context(const gs_arena *arena) {
  Z3_config config = Z3_mk_config();
  Z3_context context = config ? Z3_mk_context(config) : NULL;
  if (!context)
    gs_arena_fail(arena);
  Z3_del_config(config);
  Z3_set_error_handler(context, NULL); // the default one exits
  return context;
}

static void set_budget(Z3_context context, Z3_solver solver, unsigned budget) {
  Z3_params params = Z3_mk_params(context);
  Z3_params_inc_ref(context, params);
  Z3_params_set_uint(context, params, Z3_mk_string_symbol(context, "rlimit"), budget);
  Z3_params_set_uint(context, params, Z3_mk_string_symbol(context, "timeout"), TIMEOUT_MILLISECONDS);
  Z3_params_set_bool(context, params, Z3_mk_string_symbol(context, "ctrl_c"), false); // signals are the program's
  Z3_solver_set_params(context, solver, params);
  Z3_params_dec_ref(context, params);
}

static Z3_solver open_solver(Z3_context context, unsigned budget) {
  Z3_solver solver = Z3_mk_simple_solver(context);
  Z3_solver_inc_ref(context, solver);
  set_budget(context, solver, budget);
  return solver;
}

static void close_context(Z3_context context, Z3_solver solver) {
  Z3_solver_dec_ref(context, solver);
  Z3_del_context(context);
}

static void drop_kept(void *object) {
  gs_z3 *z3 = object;
  if (z3->kept)
    close_context(z3->kept, z3->kept_solver);
  *z3 = (gs_z3){0};
}

gs_z3 *gs_z3_new(gs_arena *arena) {
  gs_z3 *z3 = GS_NEW(arena, gs_z3);
  gs_arena_defer(arena, drop_kept, z3);
  return z3;
}

static bool is_linear(const gs_problem *problem) {
  GS_EACH (cell, problem->cells) {
    const gs_cell *divisor =
        cell->kind == GS_TERM_DIV || cell->kind == GS_TERM_MOD ? &problem->cells.items[cell->args[1]] : NULL;
    if (cell->kind == GS_TERM_PRODUCT || (divisor && (divisor->var || divisor->count)))
      return false;
  }
  return true;
}

static bool refuted_in_kept(gs_z3 *z3, gs_arena *scratch, const gs_problem *problem) {
  if (z3->uses++ == USES_OF_A_CONTEXT)
    drop_kept(z3);
  if (!z3->kept) {
    z3->kept = open_context(scratch);
    z3->kept_solver = open_solver(z3->kept, SMALL_BUDGET);
  }
  translation to = {scratch, problem, z3->kept, z3->kept_solver};
  Z3_solver_push(to.context, to.solver);
  bool refuted = translate(&to) && Z3_solver_check(to.context, to.solver) == Z3_L_FALSE;
  Z3_solver_pop(to.context, to.solver, 1);
  return refuted;
}

// After a satisfiable check. Leaves `values` alone unless the model is a solution in 64 bits.
static bool read_model(const translation *to, int64_t *values) {
  Z3_model model = Z3_solver_get_model(to->context, to->solver);
  if (!model)
    return false;
  Z3_model_inc_ref(to->context, model);
  int64_t *read = GS_ARRAY(to->arena, int64_t, to->problem->cells.count);
  bool whole = true;
  GS_EACH (var, to->problem->vars) {
    Z3_ast value;
    whole = whole && Z3_model_eval(to->context, model, to->cells[*var], true, &value) &&
            Z3_get_numeral_int64(to->context, value, &read[*var]);
  }
  Z3_model_dec_ref(to->context, model);
  if (!whole || gs_check_values(to->problem, read) != GS_SAT)
    return false;
  memcpy(values, read, to->problem->cells.count * sizeof *read);
  return true;
}

static bool is_within(const gs_problem *problem, const int64_t *values, int64_t limit) {
  GS_EACH (var, problem->vars)
    if (gs_has_magnitude(problem->cells.items[*var].var) && (values[*var] > limit || values[*var] < -limit))
      return false;
  return true;
}

// Z3 is as glad to answer with a dimension of a billion as with 2.
static bool read_small_model(const translation *to, int64_t *values) {
  static const int64_t limits[] = {8, 64, 4096};
  bool found = read_model(to, values);
  set_budget(to->context, to->solver, BUDGET / 10);
  for (size_t i = 0; i < GS_COUNT(limits) && !(found && is_within(to->problem, values, limits[i])); i++) {
    Z3_solver_push(to->context, to->solver);
    GS_EACH (var, to->problem->vars)
      if (gs_has_magnitude(to->problem->cells.items[*var].var))
        assert_within(to, to->cells[*var], (gs_interval){-limits[i], limits[i]});
    found |= Z3_solver_check(to->context, to->solver) == Z3_L_TRUE && read_model(to, values);
    Z3_solver_pop(to->context, to->solver, 1);
  }
  return found;
}

static gs_answer decide(translation *to, int64_t *values, const char **reason) {
  *reason = "Z3 could not take the question";
  if (!translate(to))
    return GS_UNKNOWN_ANSWER;
  Z3_lbool answer = Z3_solver_check(to->context, to->solver);
  if (answer == Z3_L_FALSE)
    return GS_UNSAT;
  *reason = answer == Z3_L_TRUE ? "the only solutions found overflow 64 bits" : "the solver's budget is spent";
  return answer == Z3_L_TRUE && read_small_model(to, values) ? GS_SAT : GS_UNKNOWN_ANSWER;
}

static uint64_t work_done(const translation *to) {
  Z3_stats stats = Z3_solver_get_statistics(to->context, to->solver);
  uint64_t work = 0;
  for (unsigned i = 0; stats && i < Z3_stats_size(to->context, stats); i++)
    if (gs_same(Z3_stats_get_key(to->context, stats, i), "rlimit count") && Z3_stats_is_uint(to->context, stats, i))
      work = Z3_stats_get_uint_value(to->context, stats, i);
  return work;
}

static void interrupt(void *context) { Z3_interrupt(context); }

gs_z3_result gs_z3_solve(gs_z3 *z3, gs_arena *scratch, const gs_problem *problem, int64_t *values) {
  gs_z3_result result = {GS_UNSAT};
  bool linear = is_linear(problem);
  if (linear && refuted_in_kept(z3, scratch, problem))
    return result;
  Z3_context context = open_context(scratch);
  translation to = {scratch, problem, context, open_solver(context, BUDGET)};
  gs_watchdog dog;
  gs_watchdog_start(&dog, CPU_SECONDS, interrupt, context);
  result.answer = decide(&to, values, &result.reason);
  if (gs_watchdog_stop(&dog) && result.answer == GS_UNKNOWN_ANSWER)
    result.reason = "the solver stalled, and was stopped";
  result.hard_work = linear ? 0 : work_done(&to);
  close_context(context, to.solver);
  return result;
}
