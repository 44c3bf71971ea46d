#include "smt/z3_session.h"

#include <string.h>

#include "smt/watchdog.h"

gs_z3_session gs_z3_open(const gs_arena *arena) {
  Z3_config config = Z3_mk_config();
  Z3_context context = config ? Z3_mk_context(config) : NULL;
  if (!context)
    gs_arena_fail(arena);
  Z3_del_config(config);
  Z3_set_error_handler(context, NULL);
  Z3_solver solver = Z3_mk_simple_solver(context);
  Z3_solver_inc_ref(context, solver);
  return (gs_z3_session){context, solver};
}

void gs_z3_close(gs_z3_session *session) {
  if (session->context) {
    Z3_solver_dec_ref(session->context, session->solver);
    Z3_del_context(session->context);
  }
  *session = (gs_z3_session){0};
}

// Z3's own timeout follows the wall clock, so it is set only where no watchdog runs.
static void set_limits(const gs_z3_session *session, unsigned budget, unsigned milliseconds) {
  Z3_context context = session->context;
  Z3_params params = Z3_mk_params(context);
  Z3_params_inc_ref(context, params);
  Z3_params_set_uint(context, params, Z3_mk_string_symbol(context, "rlimit"), budget);
  Z3_params_set_uint(context, params, Z3_mk_string_symbol(context, "timeout"), milliseconds);
  Z3_params_set_bool(context, params, Z3_mk_string_symbol(context, "ctrl_c"), false); // signals are the program's
  Z3_solver_set_params(context, session->solver, params);
  Z3_params_dec_ref(context, params);
}

// The resource units that the context has used so far.
static uint64_t work_done(const gs_z3_session *session) {
  Z3_context context = session->context;
  Z3_stats stats = Z3_solver_get_statistics(context, session->solver);
  if (!stats)
    return 0;
  Z3_stats_inc_ref(context, stats);
  uint64_t work = 0;
  for (unsigned i = 0; i < Z3_stats_size(context, stats); i++)
    if (gs_same(Z3_stats_get_key(context, stats, i), "rlimit count") && Z3_stats_is_uint(context, stats, i))
      work = Z3_stats_get_uint_value(context, stats, i);
  Z3_stats_dec_ref(context, stats);
  return work;
}

// Z3 says "canceled" both of a spent budget and of an interrupt, so those two are told by what was measured.
static const char *why_unknown(const gs_z3_session *session, const gs_z3_result *result, unsigned budget) {
  const char *said = Z3_solver_get_reason_unknown(session->context, session->solver);
  said = said ? said : "";
  if (result->stalled || strstr(said, "timeout"))
    return "the solver stalled, and was stopped";
  if (result->work >= budget || strstr(said, "resource"))
    return "the solver's budget is spent";
  if (strstr(said, "memory"))
    return "the solver ran out of memory";
  return strstr(said, "incomplete") ? "the solver has no complete method for this non-linear arithmetic"
                                    : "the solver gave up within its budget";
}

static void interrupt(void *context) { Z3_interrupt(context); }

gs_z3_result gs_z3_check(const gs_z3_session *session, unsigned budget, double seconds) {
  uint64_t before = work_done(session);
  gs_watchdog dog;
  gs_watchdog_start(&dog, seconds, interrupt, session->context);
  set_limits(session, budget, dog.started ? UINT32_MAX : (unsigned)(seconds * 1000));
  Z3_lbool answer = Z3_solver_check(session->context, session->solver);
  gs_z3_result result = {answer == Z3_L_TRUE    ? GS_SAT
                         : answer == Z3_L_FALSE ? GS_UNSAT
                                                : GS_UNKNOWN_ANSWER,
                         .stalled = gs_watchdog_stop(&dog)};
  result.work = work_done(session) - before;
  if (result.answer == GS_UNKNOWN_ANSWER)
    result.reason = why_unknown(session, &result, budget);
  return result;
}
