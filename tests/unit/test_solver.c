#include "smt/solver.h"
#include "tests/unit/harness.h"

static gs_path *whole_path(gs_arena *arena) {
  gs_path *path = gs_path_new(arena, NULL);
  path->narrowing = false;
  return path;
}

static gs_term dim(gs_path *path, const char *name) {
  return gs_new_var(&path->terms, GS_VAR_DIM, name, 1, GS_MAX_DIM);
}
static void assume(gs_path *path, gs_term term) { gs_constrain(path, (gs_constraint){term}); }
static void assume_equal(gs_path *path, gs_term a, gs_term b) { assume(path, gs_eq(&path->terms, a, b)); }

static gs_term broadcast(gs_path *path, gs_term a, gs_term b) {
  gs_terms *t = &path->terms;
  gs_term a_is_one = gs_eq(t, a, gs_const(1));
  assume(path, gs_or(t, gs_eq(t, a, b), gs_or(t, a_is_one, gs_eq(t, b, gs_const(1)))));
  return gs_if(t, a_is_one, b, a);
}

static int64_t *draw(gs_solver *solver, gs_path *path, gs_random *random) {
  int64_t *witness;
  assert_int_equal(gs_solve(solver, path, &(gs_question){.random = random, .search_only = true}, &witness), GS_SAT);
  return witness;
}

static void the_search_fits_a_host_in_many_ways(void **state) {
  gs_path *path = whole_path(*state);
  gs_terms *t = &path->terms;
  gs_term heads = dim(path, "heads"), size = dim(path, "size"), h = dim(path, "H"), kernel = dim(path, "k");
  gs_term stride = gs_new_var(t, GS_VAR_INT, "stride", 1, 4), bias = dim(path, "B");
  assume_equal(path, gs_mul(t, heads, size), gs_const(384));
  assume_equal(path, gs_div(t, gs_sub(t, h, kernel), stride), gs_const(55));
  broadcast(path, bias, gs_mul(t, heads, size));
  gs_solver *solver = gs_solver_new(*state);
  gs_random random = gs_random_start(1, 0);
  bool splits[385] = {0}, strides[5] = {0}, biases[385] = {0};
  for (int i = 0; i < 400; i++) {
    int64_t *w = draw(solver, path, &random);
    assert_true(w[0] * w[1] == 384 && (w[2] - w[3]) / w[4] == 55 && (w[5] == 1 || w[5] == 384));
    splits[w[0]] = strides[w[4]] = biases[w[5]] = true;
  }
  assert_true(splits[1] && splits[2] && splits[12] && splits[48] && splits[384]);
  assert_true(strides[1] && strides[2] && strides[3] && strides[4] && biases[1] && biases[384]);
}

static void free_dimensions_are_small_and_often_on_a_boundary(void **state) {
  gs_path *path = whole_path(*state);
  dim(path, "M");
  dim(path, "N");
  gs_new_var(&path->terms, GS_VAR_DIM, "Z", 0, GS_MAX_DIM);
  gs_solver *solver = gs_solver_new(*state);
  gs_random random = gs_random_start(2, 0);
  int ones = 0, equal = 0, large = 0, zeros = 0;
  for (int i = 0; i < 1000; i++) {
    int64_t *w = draw(solver, path, &random);
    assert_in_range(w[0], 1, 64);
    ones += w[0] == 1;
    large += w[0] > 8;
    equal += w[0] == w[1] && w[0] > 1;
    zeros += w[2] == 0;
  }
  assert_in_range(ones, 100, 300);
  assert_in_range(equal, 150, 400);
  assert_in_range(large, 10, 100);
  assert_in_range(zeros, 30, 200);
}

static void every_allowed_dtype_occurs_and_free_strings_stay_usual(void **state) {
  gs_path *path = whole_path(*state);
  gs_terms *t = &path->terms;
  gs_dtype_set allowed = GS_DTYPE_BIT(GS_FLOAT) | GS_DTYPE_BIT(GS_INT16) | GS_DTYPE_BIT(GS_INT4), seen = 0;
  assume(path, gs_member(t, gs_new_var(t, GS_VAR_DTYPE, "T", 1, GS_DTYPE_COUNT - 1), allowed));
  gs_string_number(t, "constant");
  gs_var *mode = gs_new_var(t, GS_VAR_STRING, "mode", 0, GS_MAX_DIM).node->var;
  mode->has_usual = true;
  mode->usual = gs_string_number(t, "edge");
  gs_solver *solver = gs_solver_new(*state);
  gs_random random = gs_random_start(3, 0);
  int floats = 0;
  for (int i = 0; i < 300; i++) {
    int64_t *w = draw(solver, path, &random);
    seen |= GS_DTYPE_BIT(w[0]);
    floats += w[0] == GS_FLOAT;
    assert_int_equal(w[1], mode->usual);
  }
  assert_int_equal(seen, allowed);
  assert_true(floats > 150);
}

static void z3_proves_what_the_search_cannot_whatever_came_before(void **state) {
  gs_path *path = whole_path(*state);
  gs_terms *t = &path->terms;
  gs_term a = dim(path, "a"), b = dim(path, "b");
  gs_term differ = gs_not(t, gs_eq(t, broadcast(path, a, b), gs_max(t, a, b)));
  gs_solver *solver = gs_solver_new(*state);
  for (int i = 0; i < 2; i++) {
    assert_int_equal(gs_solve(solver, path, &(gs_question){&differ, 1, .search_only = true}, NULL), GS_UNKNOWN_ANSWER);
    assert_int_equal(gs_solve(solver, path, &(gs_question){&differ, 1, .quick = true}, NULL), GS_UNKNOWN_ANSWER);
    assert_contains(gs_solver_reason(solver), "Z3 was not asked");
    assert_int_equal(gs_solve(solver, path, &(gs_question){&differ, 1}, NULL), GS_UNSAT);
  }
  assert_int_equal(gs_solver_counted(solver).z3, 2);
}

static void a_core_has_only_what_conflicts_and_a_prefix_leaves_it_out(void **state) {
  gs_path *path = whole_path(*state);
  gs_terms *t = &path->terms;
  gs_term j = dim(path, "J"), k = dim(path, "K"), m = dim(path, "M");
  assume(path, gs_le(t, m, gs_const(9)));
  assume_equal(path, j, gs_add(t, k, gs_const(1)));
  assume(path, gs_le(t, m, j));
  assume_equal(path, j, k);
  gs_solver *solver = gs_solver_new(*state);
  assert_int_equal(gs_solve(solver, path, NULL, NULL), GS_UNSAT);
  gs_core core = gs_unsat_core(solver, path, NULL);
  assert_int_equal(core.count, 2);
  assert_ptr_equal(core.items[0], &path->constraints.items[1]);
  assert_ptr_equal(core.items[1], &path->constraints.items[3]);
  assert_int_equal(gs_solve(solver, path, &(gs_question){.prefix = 4}, NULL), GS_SAT);
}

static void a_solution_beyond_64_bits_is_neither_given_nor_denied(void **state) {
  gs_path *path = whole_path(*state);
  gs_terms *t = &path->terms;
  gs_term sides[] = {dim(path, "a"), dim(path, "b"), dim(path, "c")};
  for (size_t i = 0; i < GS_COUNT(sides); i++)
    assume(path, gs_le(t, gs_const(1 << 30), sides[i]));
  assume_equal(path, gs_mod(t, gs_product(t, sides, 3), gs_const(2)), gs_const(0));
  assert_int_equal(gs_solve(gs_solver_new(*state), path, NULL, NULL), GS_UNKNOWN_ANSWER);
}

static void names_cannot_break_out_of_a_script(void **state) {
  gs_path *path = whole_path(*state);
  gs_term hostile = dim(path, "a| (exit)\n\\"), reserved = dim(path, "div");
  assume(path, gs_lt(&path->terms, hostile, reserved));
  gs_text script = {*state};
  gs_print_smtlib(&script, path, NULL);
  assert_contains(script.data, "(declare-fun |v0 a_ (exit)__| () Int)");
  assert_contains(script.data, "(declare-fun |v1 div| () Int)");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(the_search_fits_a_host_in_many_ways),
      ARENA_TEST(free_dimensions_are_small_and_often_on_a_boundary),
      ARENA_TEST(every_allowed_dtype_occurs_and_free_strings_stay_usual),
      ARENA_TEST(z3_proves_what_the_search_cannot_whatever_came_before),
      ARENA_TEST(a_core_has_only_what_conflicts_and_a_prefix_leaves_it_out),
      ARENA_TEST(a_solution_beyond_64_bits_is_neither_given_nor_denied),
      ARENA_TEST(names_cannot_break_out_of_a_script),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
