// What Z3 answers within a budget, and which model it gives, depends on what its context has seen before. So each
// problem gets a new context, with one exception that saves most of their cost: a context that is kept may refute a
// linear problem with a small part of the budget, as a new one would with all of it.
#include "smt/z3_backend.h"

#include <string.h>

#include "smt/z3_encode.h"

enum {
  BUDGET = 2000000, // in Z3's resource units
  SMALL_BUDGET = BUDGET / 50,
  CPU_SECONDS = 4,
  SMALL_CPU_SECONDS = 1,
  USES_OF_A_CONTEXT = 500,
};

struct gs_z3 {
  gs_z3_session kept;
  unsigned uses;
};

static void drop_kept(void *object) {
  gs_z3 *z3 = object;
  gs_z3_close(&z3->kept);
  z3->uses = 0;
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

// Moves the encoding's assertions to the solver, and checks.
static gs_z3_result check(const gs_z3_session *session, gs_z3_encoding *to, unsigned budget, double seconds) {
  GS_EACH (assertion, to->assertions)
    Z3_solver_assert(session->context, session->solver, *assertion);
  to->assertions.count = 0;
  return gs_z3_check(session, budget, seconds);
}

static bool refuted_in_kept(gs_z3 *z3, gs_arena *scratch, const gs_problem *problem) {
  if (!z3->kept.context)
    z3->kept = gs_z3_open(scratch);
  gs_z3_encoding to = {scratch, problem, z3->kept.context};
  gs_z3_result result = {GS_UNKNOWN_ANSWER};
  Z3_solver_push(to.context, z3->kept.solver);
  if (gs_z3_encode(&to))
    result = check(&z3->kept, &to, SMALL_BUDGET, SMALL_CPU_SECONDS);
  if (result.stalled || ++z3->uses == USES_OF_A_CONTEXT)
    drop_kept(z3);
  else
    Z3_solver_pop(to.context, z3->kept.solver, 1);
  return result.answer == GS_UNSAT;
}

// After a satisfiable check. Leaves `values` alone unless the model is a solution in 64 bits.
static bool read_model(const gs_z3_encoding *to, Z3_solver solver, int64_t *values) {
  Z3_model model = Z3_solver_get_model(to->context, solver);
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
static bool read_small_model(const gs_z3_session *session, gs_z3_encoding *to, int64_t *values, uint64_t *work) {
  static const int64_t limits[] = {8, 64, 4096};
  bool found = read_model(to, session->solver, values);
  for (size_t i = 0; i < GS_COUNT(limits) && !(found && is_within(to->problem, values, limits[i])); i++) {
    Z3_solver_push(to->context, session->solver);
    GS_EACH (var, to->problem->vars)
      if (gs_has_magnitude(to->problem->cells.items[*var].var))
        gs_z3_encode_range(to, *var, (gs_interval){-limits[i], limits[i]});
    gs_z3_result small = check(session, to, BUDGET / 10, SMALL_CPU_SECONDS);
    *work += small.work;
    if (small.stalled)
      break;
    found |= small.answer == GS_SAT && read_model(to, session->solver, values);
    Z3_solver_pop(to->context, session->solver, 1);
  }
  return found;
}

gs_z3_answer gs_z3_solve(gs_z3 *z3, gs_arena *scratch, const gs_problem *problem, int64_t *values) {
  bool linear = is_linear(problem);
  if (linear && refuted_in_kept(z3, scratch, problem))
    return (gs_z3_answer){GS_UNSAT};
  gs_z3_session session = gs_z3_open(scratch);
  gs_z3_encoding to = {scratch, problem, session.context};
  gs_z3_result result = {GS_UNKNOWN_ANSWER, "Z3 could not take the question"};
  if (gs_z3_encode(&to))
    result = check(&session, &to, BUDGET, CPU_SECONDS);
  if (result.answer == GS_SAT && !read_small_model(&session, &to, values, &result.work))
    result = (gs_z3_result){GS_UNKNOWN_ANSWER, "the only solutions found overflow 64 bits", result.work};
  gs_z3_close(&session);
  return (gs_z3_answer){result.answer, result.reason, linear ? 0 : result.work};
}
