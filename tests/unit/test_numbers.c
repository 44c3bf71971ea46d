// Whatever an operation in float gives for operands within their bounds lies within the bounds of the result.
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "symexec/elements/elements.h"
#include "tests/unit/harness.h"

enum { TRIALS = 4000 };

static float in_float(gs_scalar_op op, float a, float b) {
  static float (*const unary[GS_OP_COUNT])(float) = {
      [GS_OP_ABS] = fabsf,  [GS_OP_FLOOR] = floorf, [GS_OP_CEIL] = ceilf,   [GS_OP_ROUND] = nearbyintf,
      [GS_OP_SQRT] = sqrtf, [GS_OP_EXP] = expf,     [GS_OP_LOG] = logf,     [GS_OP_TANH] = tanhf,
      [GS_OP_ERF] = erff,   [GS_OP_SIN] = sinf,     [GS_OP_COS] = cosf,     [GS_OP_TAN] = tanf,
      [GS_OP_ASIN] = asinf, [GS_OP_ACOS] = acosf,   [GS_OP_ATAN] = atanf,   [GS_OP_SINH] = sinhf,
      [GS_OP_COSH] = coshf, [GS_OP_ASINH] = asinhf, [GS_OP_ACOSH] = acoshf, [GS_OP_ATANH] = atanhf};
  if (unary[op])
    return unary[op](a);
  const float results[] = {[GS_OP_NEG] = -a,
                           [GS_OP_ADD] = a + b,
                           [GS_OP_SUB] = a - b,
                           [GS_OP_MUL] = a * b,
                           [GS_OP_DIV] = a / b,
                           [GS_OP_REM] = fmodf(a, b),
                           [GS_OP_MIN] = isunordered(a, b) ? NAN : fminf(a, b),
                           [GS_OP_MAX] = isunordered(a, b) ? NAN : fmaxf(a, b),
                           [GS_OP_POW] = powf(a, b)};
  return results[op];
}

static float draw_float(gs_random *random) {
  static const float special[] = {0, 0.5F, 1, 2, 3, 1e-40F, FLT_MIN, FLT_MAX, INFINITY, NAN};
  uint64_t kind = gs_random_below(random, 3);
  double size = kind == 0   ? special[gs_random_below(random, GS_COUNT(special))]
                : kind == 1 ? 4 * gs_random_unit(random)
                            : exp2(276 * gs_random_unit(random) - 149);
  return (float)(gs_random_below(random, 2) ? size : -size);
}

// A number that admits the point: exact, narrow or wide.
static gs_number around(gs_random *random, float point) {
  gs_number number = gs_exact_real(point);
  for (uint64_t more = gs_random_below(random, 3); more > 0; more--) {
    float other =
        gs_random_below(random, 2) ? draw_float(random) : point * (float)(0.999 + gs_random_unit(random) / 500);
    number = gs_number_hull(GS_FLOAT, gs_exact_real(other), number);
  }
  return number;
}

static void bounds_hold_what_float_gives(void **state) {
  (void)state;
  gs_random random = gs_random_start(0, 1);
  for (gs_scalar_op op = GS_OP_NEG; op <= GS_OP_ATANH; op++)
    for (int trial = 0; trial < TRIALS; trial++) {
      float a = draw_float(&random), b = draw_float(&random), found = in_float(op, a, b);
      gs_number x[] = {around(&random, a), around(&random, b)};
      gs_number result = gs_number_apply(&(gs_rounding){0}, op, GS_FLOAT, GS_FLOAT, x);
      if (!gs_numbers_meet(GS_FLOAT, result, gs_exact_real(found)))
        fail_msg("%s of %g in [%g, %g] and %g in [%g, %g] is %.9g, outside [%.9g, %.9g]", gs_scalar_name(op), a,
                 x[0].low, x[0].high, b, x[1].low, x[1].high, found, result.low, result.high);
    }
}

static void bounds_of_exact_operands_are_narrow(void **state) {
  (void)state;
  gs_number x[] = {gs_exact_real(0.7F), gs_exact_real(1.3F)};
  for (gs_scalar_op op = GS_OP_NEG; op <= GS_OP_ATANH; op++) {
    gs_number result = gs_number_apply(&(gs_rounding){0}, op, GS_FLOAT, GS_FLOAT, &x[0]);
    assert_true(op == GS_OP_ACOSH ? result.maybe_nan : !result.maybe_nan);
    assert_true(result.high - result.low <= 20 * FLT_EPSILON);
  }
}

static void ranges_hold_what_int8_gives(void **state) {
  (void)state;
  gs_random random = gs_random_start(0, 2);
  for (int trial = 0; trial < 10 * TRIALS; trial++) {
    int v[2];
    gs_number x[2];
    for (size_t i = 0; i < 2; i++) {
      v[i] = (int)gs_random_below(&random, 256) - 128;
      int8_t other = (int8_t)(v[i] + (int)gs_random_below(&random, 7) - 3);
      x[i] = gs_number_hull(GS_INT8, gs_exact_integer(other), gs_exact_integer(v[i]));
    }
    int a = v[0], b = v[1];
    const int results[] = {-a, abs(a), a + b, a - b, a * b, b ? a / b : 0, b ? a % b : 0, a < b ? a : b, a > b ? a : b};
    for (gs_scalar_op op = GS_OP_NEG; op <= GS_OP_MAX; op++)
      if (!gs_numbers_meet(GS_INT8, gs_number_apply(&(gs_rounding){0}, op, GS_INT8, GS_INT8, x),
                           gs_exact_integer((int8_t)results[op])))
        fail_msg("%s of %d and %d", gs_scalar_name(op), a, b);
  }
}

static void values_alone_are_those_with_bounds(void **state) {
  gs_arena *arena = *state;
  gs_unit unit =
      load_text(arena, "<ir_version: 8, opset_import: [\"\" : 17]> g (float[7, 11] a, float[11, 13] b) => (y)"
                       "{ y = MatMul(a, b) }");
  const gs_rulebook *rules = gs_builtin_rulebook(arena, NULL);
  gs_random random = gs_random_start(0, 3);
  gs_map given = {arena};
  gs_tensor inputs[] = {gs_tensor_new(arena, "a", GS_FLOAT, (int64_t[]){7, 11}, 2),
                        gs_tensor_new(arena, "b", GS_FLOAT, (int64_t[]){11, 13}, 2)};
  for (size_t i = 0; i < 2; i++) {
    gs_array *array = gs_array_of_tensor(arena, &inputs[i]);
    for (size_t k = 0; k < array->count; k++)
      gs_tensor_set_real(&inputs[i], k, k == 5 ? NAN : (double)gs_random_between(&random, -99, 99) / 8);
    gs_map_set(&given, inputs[i].name, array);
  }
  const gs_array *results[2];
  for (size_t i = 0; i < 2; i++) {
    gs_evaluator_options options = {.rounding.values_only = i};
    gs_map arrays = gs_evaluate_model(gs_evaluator_new(arena, rules, unit.models.items[0], &options), arena, &given);
    results[i] = gs_map_get(&arrays, "y");
    assert_int_equal(results[i]->count, 7 * 13);
  }
  for (size_t k = 0; k < results[0]->count; k++) {
    double bounded = gs_number_at(results[0], k).value, alone = gs_number_at(results[1], k).value;
    assert_true(k < 13 || k % 13 == 5 ? isnan(bounded) && isnan(alone) : bounded == alone);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bounds_hold_what_float_gives), cmocka_unit_test(bounds_of_exact_operands_are_narrow),
      cmocka_unit_test(ranges_hold_what_int8_gives), ARENA_TEST(values_alone_are_those_with_bounds)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
