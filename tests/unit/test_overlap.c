// Which of two patterns has every instance of the other. Each case asks in both directions.
#include "frontend/frontend.h"
#include "jobs/library/overlap.h"
#include "tests/unit/harness.h"

typedef enum relation { APART, FIRST_COVERS, SECOND_COVERS, SAME } relation;

typedef struct example {
  const char *first, *second; // patterns, from after their names
  relation expected;
} example;

static void check_examples(gs_arena *arena, const example *examples, size_t count) {
  gs_diags diags = {.arena = arena};
  gs_verifier verifier = {.rules = gs_builtin_rulebook(arena, &diags), .solver = gs_solver_new(arena), .max_rank = 3};
  for (const example *given = examples; given < examples + count; given++) {
    const char *text = gs_format(arena, "pattern first %s\npattern second %s\n", given->first, given->second);
    gs_unit unit = load_text(arena, text);
    unsigned found = APART;
    for (size_t general = 0; general < 2; general++) {
      const gs_pattern *special = unit.patterns.items[1 - general];
      gs_pattern_proof proof = gs_check_pattern(arena, &verifier, special, &diags);
      if (proof.verdict != GS_PROVED)
        fail_msg("%s", gs_render_diags(arena, &diags));
      if (gs_pattern_covers(arena, &verifier, unit.patterns.items[general], special, &proof.opsets))
        found |= general ? SECOND_COVERS : FIRST_COVERS;
    }
    if (found != given->expected)
      fail_msg("expected relation %d, found %u:\n%s", given->expected, found, text);
  }
}

#define CHECK(state, ...) \
  check_examples(*(state), (const example[]){__VA_ARGS__}, GS_COUNT(((const example[]){__VA_ARGS__})))

static void names_and_order_do_not_matter(void **state) {
  CHECK(state,
        {"(T[M, N] a, T[N] b) => (y) { p = Neg(a)  q = Abs(b)  y = Sub(p, q) }",
         "(U[K] v, U[J, K] u) => (w) { s = Abs(v)  r = Neg(u)  w = Sub(r, s) }", SAME},
        {"(T[2 * N] x) => (y) { y = Neg(x) }", "(T[2 * rows] x) => (y) { y = Neg(x) }", SAME});
}

static void wiring_and_operators_do(void **state) {
  CHECK(state, {"(T[N] x) => (y) { y = Neg(x) }", "(T[N] x) => (y) { y = Abs(x) }", APART},
        {"(T[N] x) => (y) { n = Neg(x)  y = Sub(n, x) }", "(T[N] x) => (y) { n = Neg(x)  y = Sub(x, n) }", APART},
        {"(T[N] a, T[N] b) => (y) { y = Sum(a, b, a) }", "(T[N] a, T[N] b) => (y) { y = Sum(a, b, b) }", APART},
        {"(T[N] a, T[N] b) => (y) { y = Sub(a, b) }", "(T[N] a, const T[N] b) => (y) { y = Sub(a, b) }", APART});
}

static void types_and_conditions_are_compared_by_meaning(void **state) {
  CHECK(state, {"(T[S...] x) => (y) { y = Neg(x) }", "(float[M, 3] x) => (y) { y = Neg(x) }", FIRST_COVERS},
        {"(T[N, N] x) => (y) { y = Neg(x) }", "(T[M, N] x) => (y) when M <= N && N <= M { y = Neg(x) }", SAME},
        {"(T[N] x) => (y) when N > 100 { y = Neg(x) }", "(T[N] x) => (y) when N > 99 { y = Neg(x) }", SECOND_COVERS},
        {"(T[N] x) => (y) when N != 1000 { y = Neg(x) }", "(T[N] x) => (y) when N != 1001 { y = Neg(x) }", APART},
        {"(float[S...] x) => (y) { y = Neg(x) }", "(T[M, N] x) => (y) { y = Neg(x) }", APART},
        {"(T[N] x) => (y) { y = Neg(x) }", "(T[N] x) => (y) when opset >= 13 { y = Neg(x) }", FIRST_COVERS});
}

static void attribute_variables_cover_their_values(void **state) {
  const char *any_axis = "<int a> (T[M, N] x) => (y) { y = Flatten <axis = @a> (x) }";
  const char *axis_one = "(T[M, N] x) => (y) { y = Flatten <axis = 1> (x) }";
  CHECK(state, {any_axis, axis_one, FIRST_COVERS},
        {"(T[M, N] x) => (y) { y = Flatten <axis = 0> (x) }", axis_one, APART},
        {"<int b> (T[M, N] x) => (y) when b != 1 { y = Flatten <axis = @b> (x) }", axis_one, APART},
        {"<ints p> (T[S...] x) => (y) { y = Transpose <perm = @p> (x) }",
         "(T[M, N] x) => (y) { y = Transpose <perm = [1, 0]> (x) }", FIRST_COVERS},
        {"<int s> (T[N, 1, 8, 8] x) => (y) { y = MaxPool <kernel_shape = [@s, @s]> (x) }",
         "(T[N, 1, 8, 8] x) => (y) { y = MaxPool <kernel_shape = [2, 3]> (x) }", APART},
        {"(T[N] x) => (y) { y = Elu <alpha = 0.5> (x) }", "(T[N] x) => (y) { y = Elu <alpha = 2.0> (x) }", APART});
}

static void constants_must_agree_unless_solved_for(void **state) {
  const char *times_two = "(T[N] x, const T c = 2) => (y) { y = Mul(x, c) }";
  CHECK(state, {times_two, times_two, SAME}, {times_two, "(T[N] x, const T c = 3) => (y) { y = Mul(x, c) }", APART},
        {times_two, "(T[N] x, const T c) => (y) { y = Mul(x, c) }", APART},
        {"(T[N] x, const T c in [1, 2]) => (y) { y = Mul(x, c) }",
         "(T[N] x, const T c in [3, 4]) => (y) { y = Mul(x, c) }", APART},
        {"(T[N] x, const int64[1] axes) => (y) { y = Unsqueeze(x, axes) }",
         "(T[N] x, const int64[1] axes = 0) => (y) { y = Unsqueeze(x, axes) }", FIRST_COVERS});
}

static void demands_on_the_model_count(void **state) {
  const char *plain = "(T[N] x) => (y) { n = Neg(x)  y = Abs(n) }";
  CHECK(state, {plain, "(T[N] x) => (y) when single_use(m) { m = Neg(x)  y = Abs(m) }", FIRST_COVERS},
        {plain, "(T[N] x) => (y) config \"key\" = \"1\" { n = Neg(x)  y = Abs(n) }", APART});
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(names_and_order_do_not_matter),
      ARENA_TEST(wiring_and_operators_do),
      ARENA_TEST(types_and_conditions_are_compared_by_meaning),
      ARENA_TEST(attribute_variables_cover_their_values),
      ARENA_TEST(constants_must_agree_unless_solved_for),
      ARENA_TEST(demands_on_the_model_count),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
