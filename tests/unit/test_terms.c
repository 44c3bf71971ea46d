// Simplifying a term never changes its value, and a trail takes every path once.
#include "smt/path.h"
#include "smt/term_store.h"
#include "tests/unit/harness.h"

enum { VARS = 3 };

// A term, and the value that plain arithmetic gives it.
typedef struct sample {
  gs_term term;
  int64_t value;
} sample;

typedef struct maker {
  gs_terms terms;
  gs_random random;
  int64_t witness[VARS];
} maker;

static sample integer(maker *make, int depth);

static sample condition(maker *make, int depth) {
  gs_terms *terms = &make->terms;
  size_t form = gs_random_below(&make->random, depth > 0 ? 6 : 3);
  sample a = form < 3 ? integer(make, depth) : condition(make, depth - 1);
  sample b = form < 3 ? integer(make, depth - 1) : condition(make, depth - 1);
  sample forms[] = {{GS_FALSE, a.value == b.value}, {GS_FALSE, a.value <= b.value}, {GS_FALSE, a.value < b.value},
                    {GS_FALSE, a.value && b.value}, {GS_FALSE, a.value || b.value}, {GS_FALSE, !a.value || b.value}};
  gs_term (*const builders[])(gs_terms *, gs_term, gs_term) = {gs_eq, gs_le, gs_lt, gs_and, gs_or, gs_implies};
  return (sample){builders[form](terms, a.term, b.term), forms[form].value};
}

static sample integer(maker *make, int depth) {
  gs_terms *terms = &make->terms;
  if (depth <= 0) {
    size_t index = gs_random_below(&make->random, VARS + 2);
    int64_t constant = gs_random_between(&make->random, -4, 6);
    return index < VARS ? (sample){terms->vars.items[index]->term, make->witness[index]}
                        : (sample){gs_const(constant), constant};
  }
  sample a = integer(make, depth - 1), b = integer(make, depth - 1 - (int)gs_random_below(&make->random, 2));
  size_t form = gs_random_below(&make->random, 9);
  if (form == 7) {
    sample test = condition(make, depth - 2);
    return (sample){gs_if(terms, test.term, a.term, b.term), test.value ? a.value : b.value};
  }
  if (form == 8)
    return (sample){gs_div(terms, gs_mul(terms, a.term, b.term), b.term), b.value ? a.value : 0};
  gs_term (*const builders[])(gs_terms *, gs_term, gs_term) = {gs_add, gs_sub, gs_mul, gs_div, gs_mod, gs_min, gs_max};
  int64_t values[] = {a.value + b.value,
                      a.value - b.value,
                      a.value * b.value,
                      b.value ? gs_floor_div(a.value, b.value) : 0,
                      b.value ? gs_floor_mod(a.value, b.value) : 0,
                      a.value < b.value ? a.value : b.value,
                      a.value > b.value ? a.value : b.value};
  return (sample){builders[form](terms, a.term, b.term), values[form]};
}

static void simplifying_keeps_the_value(void **state) {
  const int64_t lows[VARS] = {1, 0, -GS_MAX_DIM};
  for (uint64_t seed = 0; seed < 20000; seed++) {
    gs_arena_reset(*state);
    maker make = {{.arena = *state}, gs_random_start(1, seed)};
    gs_interval points[VARS];
    gs_term constants[VARS];
    for (size_t i = 0; i < VARS; i++) {
      gs_new_var(&make.terms, GS_VAR_INT, (const char *[]){"A", "B", "C"}[i], lows[i], seed % 2 ? 9 : GS_MAX_DIM);
      make.witness[i] = gs_random_between(&make.random, lows[i] < 0 ? -9 : lows[i], 9);
      points[i] = (gs_interval){make.witness[i], make.witness[i]};
      constants[i] = gs_const(make.witness[i]);
    }
    sample made = seed % 3 ? integer(&make, 3) : condition(&make, 2);
    int64_t value;
    assert_true(gs_evaluate(made.term, make.witness, &value));
    gs_interval bounds = gs_bounds(made.term), estimate = gs_estimate(made.term, points);
    if (value != made.value || value < bounds.low || value > bounds.high || estimate.low != value ||
        estimate.high != value || !gs_is(gs_substitute(&make.terms, made.term, constants), value))
      fail_msg("seed %d: %s", (int)seed, gs_term_text(&make.terms, made.term));
  }
}

static void shapes_come_out_simple(void **state) {
  gs_terms store = {.arena = *state}, *terms = &store;
  gs_term n = gs_new_var(terms, GS_VAR_DIM, "N", 1, GS_MAX_DIM), m = gs_new_var(terms, GS_VAR_DIM, "M", 1, GS_MAX_DIM);
  gs_term one = gs_const(1), two = gs_const(2), six_nm = gs_mul(terms, gs_const(6), gs_mul(terms, n, m));
  assert_string_equal(gs_term_text(terms, gs_add(terms, gs_add(terms, n, one), n)), "2*N+1");
  assert_string_equal(gs_term_text(terms, gs_div(terms, six_nm, gs_mul(terms, n, two))), "3*M");
  assert_string_equal(gs_term_text(terms, gs_div(terms, gs_div(terms, n, two), two)), "N/4");
  assert_string_equal(gs_term_text(terms, gs_mul(terms, gs_div(terms, n, two), two)), "2*(N/2)");
  assert_string_equal(gs_term_text(terms, gs_min(terms, gs_const(INT64_MAX), n)), "N");
  assert_string_equal(gs_term_text(terms, gs_lt(terms, n, gs_const(513))), "N <= 512");
  assert_true(gs_is(gs_mod(terms, six_nm, gs_const(3)), 0));
  assert_false(terms->overflowed);
  gs_mul(terms, gs_const(INT64_MAX), two);
  assert_true(terms->overflowed);
}

static void comparing_with_the_ends_of_int64_is_exact(void **state) {
  const int64_t values[] = {INT64_MIN + 1, -5, 0, 7, INT64_MAX - 1, INT64_MAX};
  gs_terms terms = {.arena = *state};
  gs_term x = gs_new_var(&terms, GS_VAR_INT, "x", -9, 9);
  for (size_t i = 0; i < GS_COUNT(values); i++)
    for (int64_t witness = -9; witness <= 9; witness++) {
      int64_t less, equal;
      assert_true(gs_evaluate(gs_lt(&terms, x, gs_const(values[i])), &witness, &less));
      assert_true(gs_evaluate(gs_eq(&terms, gs_const(values[i]), x), &witness, &equal));
      assert_int_equal(less, witness < values[i]);
      assert_int_equal(equal, witness == values[i]);
    }
  assert_false(terms.overflowed);
}

static void pinning_takes_each_possible_value_once(void **state) {
  gs_random random = gs_random_start(3, 0);
  gs_trail *trail = gs_trail_new(*state, &random);
  int64_t sum = 0, paths = 0;
  do {
    gs_path *path = gs_path_new(*state, trail);
    gs_terms *terms = &path->terms;
    gs_term axis = gs_new_var(terms, GS_VAR_INT, "axis", -GS_MAX_DIM, GS_MAX_DIM);
    gs_constrain(path,
                 (gs_constraint){gs_and(terms, gs_le(terms, gs_const(-1), axis), gs_lt(terms, axis, gs_const(4)))});
    gs_constrain(path, (gs_constraint){gs_not(terms, gs_eq(terms, axis, gs_const(2)))});
    int64_t value;
    assert_true(gs_pin(path, gs_mul(terms, axis, gs_const(10)), &value));
    assert_false(path->clipped);
    sum += value;
    paths++;
  } while (gs_trail_next(trail));
  assert_int_equal(paths, 4);
  assert_int_equal(sum, -10 + 0 + 10 + 30);
}

int main(void) {
  const struct CMUnitTest tests[] = {ARENA_TEST(simplifying_keeps_the_value), ARENA_TEST(shapes_come_out_simple),
                                     ARENA_TEST(comparing_with_the_ends_of_int64_is_exact),
                                     ARENA_TEST(pinning_takes_each_possible_value_once)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
