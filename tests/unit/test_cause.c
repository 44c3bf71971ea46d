// The keys that tell bugs apart, and the comparison of outputs.
#include "tests/unit/harness.h"

#include <math.h>

#include "triage/cause.h"
#include "triage/compare.h"
#include "worker/wording.h"

static void messages_lose_what_varies(void **state) {
  const char *first = "[E] : 1 : /src/clip.cc:103 Node input 'a b' (n_1) can't be float: got {2,{3}} and 11.";
  const char *second = "[E] : 2 : /other/clip.cc:99 Node input 'q' (x) can't be int32: got {} and -4.5.";
  assert_string_equal(gs_normalise_message(*state, first), "Node input can't be got and");
  assert_string_equal(gs_normalise_message(*state, second), "Node input can't be got and");
  assert_string_equal(gs_normalise_message(*state, "while it ran the body: data must have rank 1\nmore lines follow"),
                      "data must have rank");
  assert_string_equal(gs_normalise_message(*state, "rank < 2 in (an open \"bracket"), "rank in an open bracket");
  assert_string_equal(gs_normalise_message(*state, "Variable sum is in no group"), "Variable is in no group");
  assert_string_equal(gs_normalise_message(*state, "Variable lv2 is in no group"), "Variable is in no group");
}

static gs_tensors reals(gs_arena *arena, gs_dtype dtype, const double *values, int64_t count) {
  gs_tensors outputs = {0};
  GS_PUSH(arena, &outputs, gs_tensor_new(arena, "y", dtype, &count, 1));
  for (int64_t i = 0; i < count; i++)
    gs_tensor_set_real(outputs.items, (size_t)i, values[i]);
  return outputs;
}

static void the_gravest_difference_is_named(void **state) {
  gs_tensors expected = reals(*state, GS_FLOAT, (double[]){1, NAN, INFINITY}, 3);
  gs_tensors close = reals(*state, GS_FLOAT, (double[]){1, NAN, INFINITY}, 3);
  gs_tensors finite = reals(*state, GS_FLOAT, (double[]){1, NAN, 5}, 3);
  gs_tensors shorter = reals(*state, GS_FLOAT, (double[]){1, NAN}, 2);
  gs_tensors wider = reals(*state, GS_DOUBLE, (double[]){1, NAN, INFINITY}, 3);
  assert_int_equal(gs_compare(*state, &expected, &close, NULL).kind, GS_AGREE);
  assert_string_equal(gs_compare(*state, &expected, &finite, NULL).text,
                      "output 'y' has 1 of 3 elements wrong; element 2 is 5, not inf");
  assert_string_equal(gs_compare(*state, &expected, &shorter, NULL).text, "output 'y' has type float[2], not float[3]");
  assert_int_equal(gs_compare(*state, &expected, &wider, NULL).kind, GS_DTYPES_DIFFER);
  assert_string_equal(gs_compare(*state, &expected, &(gs_tensors){0}, NULL).text, "output 'y' has no value");
}

static void one_unsteady_element_does_not_excuse_many(void **state) {
  gs_tensors expected = reals(*state, GS_BOOL, (double[8]){0}, 8);
  gs_tensors one = reals(*state, GS_BOOL, (double[8]){1}, 8);
  gs_tensors many = reals(*state, GS_BOOL, (double[8]){1, 1, 1, 1, 1, 1}, 8);
  const gs_slack slack = {.reach = (double[8]){1}};
  assert_int_equal(gs_compare(*state, &expected, &one, &slack).kind, GS_AGREE);
  assert_int_equal(gs_compare(*state, &expected, &many, &slack).kind, GS_VALUES_DIFFER);
}

static void large_integers_are_compared_exactly(void **state) {
  gs_tensor a = gs_tensor_of_ints(*state, "y", (int64_t[]){INT64_MAX}, 1);
  gs_tensor b = gs_tensor_of_ints(*state, "y", (int64_t[]){INT64_MAX - 1}, 1);
  assert_int_equal(gs_compare(*state, &(gs_tensors){&a, 1}, &(gs_tensors){&b, 1}, NULL).kind, GS_VALUES_DIFFER);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(messages_lose_what_varies),
      ARENA_TEST(the_gravest_difference_is_named),
      ARENA_TEST(one_unsteady_element_does_not_excuse_many),
      ARENA_TEST(large_integers_are_compared_exactly),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
