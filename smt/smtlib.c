// A question as an SMT-LIB script, with one definition for each shared term, so that its size is linear.
#include "smt/problem.h"

#include <inttypes.h>

static void put_number(gs_text *out, int64_t value) {
  if (value < 0)
    gs_putf(out, "(- %" PRIu64 ")", -(uint64_t)value);
  else
    gs_putf(out, "%" PRId64, value);
}

// Printable ASCII that can end neither a quoted symbol nor a comment.
static void put_plain(gs_text *out, const char *text) {
  for (const char *at = text ? text : ""; *at; at++)
    gs_put_bytes(out, *at >= ' ' && *at <= '~' && *at != '|' && *at != '\\' ? at : "_", 1);
}

static void put_cell(gs_text *out, const gs_problem *problem, uint32_t index) {
  const gs_cell *cell = &problem->cells.items[index];
  if (cell->var) {
    // The number keeps apart equal names, and those that SMT-LIB reserves.
    gs_putf(out, "|v%" PRIu32 " ", cell->var->index);
    put_plain(out, cell->var->name);
    gs_put(out, "|");
  } else if (cell->count) {
    gs_putf(out, "t%" PRIu32, index);
  } else {
    put_number(out, cell->constant);
  }
}

static void put_sum(gs_text *out, const gs_problem *problem, const gs_cell *cell) {
  gs_put(out, "(+ ");
  put_number(out, cell->constant);
  for (uint32_t i = 0; i < cell->count; i++) {
    gs_put(out, " (* ");
    put_number(out, cell->coefficients[i]);
    gs_put(out, " ");
    put_cell(out, problem, cell->args[i]);
    gs_put(out, ")");
  }
  gs_put(out, ")");
}

static void put_member(gs_text *out, const gs_problem *problem, const gs_cell *cell) {
  gs_put(out, "(or false");
  for (int member = 0; member < 64; member++)
    if ((uint64_t)cell->constant >> member & 1) {
      gs_putf(out, " (= %d ", member);
      put_cell(out, problem, cell->args[0]);
      gs_put(out, ")");
    }
  gs_put(out, ")");
}

static void put_application(gs_text *out, const gs_problem *problem, const gs_cell *cell) {
  static const char *const heads[] = {
      [GS_TERM_PRODUCT] = "*", [GS_TERM_DIV] = "floor_div", [GS_TERM_MOD] = "floor_mod", [GS_TERM_MIN] = "least",
      [GS_TERM_MAX] = "most",  [GS_TERM_IF] = "ite",        [GS_TERM_ZERO] = "= 0",      [GS_TERM_AT_MOST] = ">= 0",
      [GS_TERM_NOT] = "not",   [GS_TERM_AND] = "and",       [GS_TERM_OR] = "or",
  };
  gs_putf(out, "(%s", heads[cell->kind]);
  for (uint32_t i = 0; i < cell->count; i++) {
    gs_put(out, " ");
    put_cell(out, problem, cell->args[i]);
  }
  gs_put(out, ")");
}

static void put_bound(gs_text *out, const gs_problem *problem, uint32_t var, const char *relation, int64_t bound) {
  gs_putf(out, "(assert (%s ", relation);
  put_cell(out, problem, var);
  gs_put(out, " ");
  put_number(out, bound);
  gs_put(out, "))\n");
}

static void put_declaration(gs_text *out, const gs_problem *problem, uint32_t index) {
  const gs_cell *cell = &problem->cells.items[index];
  if (cell->var) {
    gs_put(out, "(declare-const ");
    put_cell(out, problem, index);
    gs_put(out, " Int)\n");
    if (cell->range.low != INT64_MIN)
      put_bound(out, problem, index, ">=", cell->range.low);
    if (cell->range.high != INT64_MAX)
      put_bound(out, problem, index, "<=", cell->range.high);
  } else if (cell->count) {
    gs_putf(out, "(define-fun t%" PRIu32 " () %s ", index, cell->kind >= GS_TERM_ZERO ? "Bool" : "Int");
    (cell->kind == GS_TERM_SUM      ? put_sum
     : cell->kind == GS_TERM_MEMBER ? put_member
                                    : put_application)(out, problem, cell);
    gs_put(out, ")\n");
  }
}

static void put_demand(gs_text *out, const gs_problem *problem, gs_demand demand, const gs_constraint *origin) {
  const gs_cell *cell = &problem->cells.items[demand.cell];
  gs_put(out, demand.holds ? "(assert " : "(assert (not ");
  if (cell->count)
    put_cell(out, problem, demand.cell);
  else
    gs_put(out, cell->constant ? "true" : "false");
  gs_put(out, demand.holds ? ")" : "))");
  if (!origin || origin->node) {
    gs_put(out, " ; ");
    put_plain(out, origin ? origin->node->op : "goal");
  }
  gs_put(out, "\n");
}

void gs_print_smtlib(gs_text *out, const gs_path *path, const gs_question *question) {
  gs_arena *arena = gs_arena_new(path->arena);
  gs_literals literals = gs_question_literals(arena, path, question);
  gs_problem problem =
      gs_compile_problem(arena, &path->terms, &literals, GS_ARRAY(arena, uint32_t, path->terms.node_count));
  gs_put(out, "(define-fun floor_div ((a Int) (b Int)) Int (ite (> b 0) (div a b) (ite (< b 0) (div (- a) (- b)) 0)))\n"
              "(define-fun floor_mod ((a Int) (b Int)) Int (ite (> b 0) (mod a b) (ite (< b 0) (- (mod (- a) (- b))) "
              "0)))\n"
              "(define-fun least ((a Int) (b Int)) Int (ite (<= a b) a b))\n"
              "(define-fun most ((a Int) (b Int)) Int (ite (>= a b) a b))\n");
  for (uint32_t i = 0; i < problem.cells.count; i++)
    put_declaration(out, &problem, i);
  for (size_t i = 0; i < problem.demands.count; i++)
    put_demand(out, &problem, problem.demands.items[i], literals.items[i].origin);
  gs_put(out, "(check-sat)\n");
  gs_arena_free(arena);
}
