// Adapters, and tests made of plain models.
#include "tests/unit/harness.h"

#include "frontend/frontend.h"
#include "synth/adapter.h"

static const gs_rulebook *builtin_rules(gs_arena *arena) {
  const gs_rulebook *rules = gs_builtin_rulebook(arena, NULL);
  assert_non_null(rules);
  return rules;
}

static gs_form draw_form(gs_arena *arena, gs_random *random, int64_t least) {
  size_t rank = gs_random_below(random, 5);
  int64_t *dims = GS_ARRAY(arena, int64_t, rank);
  for (size_t i = 0; i < rank; i++)
    dims[i] = gs_random_between(random, least, 5);
  return (gs_form){gs_random_chance(random, 0.7) ? GS_FLOAT : GS_DOUBLE, rank, dims};
}

static void adapters_join_any_two_types_within_the_cost_of_their_link(void **state) {
  gs_arena *arena = *state;
  const gs_rulebook *rules = builtin_rules(arena);
  gs_random random = gs_random_start(1, 0);
  for (int i = 0; i < 2000; i++) {
    gs_form from = draw_form(arena, &random, i % 4 != 0), to = draw_form(arena, &random, i % 4 != 0);
    gs_graph graph = {0};
    gs_strings names = {0};
    gs_chain chain = {arena, &graph, gs_random_between(&random, 7, 21), "adapter", &names, "x", from};
    gs_adapt(&chain, to);

    gs_path *path = gs_path_new(arena, NULL);
    gs_model model = {0};
    gs_set_opset(arena, &model.opsets, "", chain.opset);
    gs_exec exec = gs_exec_for(path, rules, &model);
    gs_scope *scope = gs_scope_new(path, NULL);
    const gs_fact *start = gs_concrete_fact(path, from.dtype, from.dims, from.rank);
    const gs_fact *end = gs_concrete_fact(path, to.dtype, to.dims, to.rank);
    gs_define(scope, "x", start);
    assert_true(gs_exec_graph(&exec, scope, &graph) && gs_path_is_proof(path, NULL));
    assert_true(gs_same_form(gs_lookup(scope, chain.tensor), end));
    for (size_t k = 0; k < GS_LINK_COUNT && gs_form_size(from) && gs_form_size(to); k++)
      if (gs_is(gs_linked(path, start, end, gs_links[k]), 1))
        assert_in_range(names.count, 0, gs_links[k].cost);
  }
}

static bool test_of(gs_arena *arena, const char *graph, gs_test *test, gs_diags *diags) {
  const char *text = gs_format(arena, "<ir_version: 8, opset_import: [\"\" : 17]>\n%s", graph);
  gs_source *source = GS_NEW(arena, gs_source);
  *source = (gs_source){"model.gs", text, strlen(text)};
  gs_unit unit = {0};
  assert_true(gs_load_source(arena, source, &unit, diags));
  gs_random random = gs_random_start(1, 0);
  return gs_test_from_model(arena, builtin_rules(arena), NULL, unit.models.items[0], &random, test, diags);
}

static void assert_within(const gs_tensor *tensor, double low, double high) {
  assert_true(gs_tensor_count(tensor) > 0);
  for (size_t i = 0; i < gs_tensor_count(tensor); i++)
    assert_true(gs_tensor_real(tensor, i) >= low && gs_tensor_real(tensor, i) <= high);
}

static void only_the_inputs_that_need_it_lose_their_sign(void **state) {
  gs_test test;
  assert_true(test_of(*state,
                      "m (float[3] table, int64[50] at, float[50] x, float[50] free) => (y) {"
                      "  g = Gather(table, at) l = Log(x) y = Sum(g, l, free) }",
                      &test, NULL));
  assert_within(&test.inputs.items[1], -3, 2);
  assert_within(&test.inputs.items[2], 0.01, 100);
  bool has_negative = false;
  for (size_t i = 0; i < 50; i++)
    has_negative |= gs_tensor_real(&test.inputs.items[3], i) < 0;
  assert_true(has_negative);
}

static void sizes_meet_the_models_requirements(void **state) {
  gs_test test;
  assert_true(test_of(*state,
                      "m (float[N] x, const float16[7] w in [0.1, 0.2]) => (y, z) <int64[2] s = {-1, 7}> {"
                      "  y = Reshape(x, s) z = Neg(w) }",
                      &test, NULL));
  assert_int_equal(test.inputs.count, 1);
  assert_int_equal(test.inputs.items[0].dims.items[0], 7 * test.outputs.items[0].type.dims.items[0].size);
  assert_within(gs_find_tensor(&test.model->graph.initializers, "w"), 0.1, 0.2);
}

static void a_model_that_no_values_suit_is_refused(void **state) {
  gs_test test;
  gs_diags diags = {.arena = *state};
  assert_false(test_of(*state, "m (float[3] t, int64[2] i in [0, 3]) => (y) { y = Gather(t, i) }", &test, &diags));
  assert_contains(gs_render_diags(*state, &diags), "model.gs:2:51: error: Gather");
  assert_contains(gs_render_diags(*state, &diags), "an index may be out of bounds");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(adapters_join_any_two_types_within_the_cost_of_their_link),
      ARENA_TEST(only_the_inputs_that_need_it_lose_their_sign),
      ARENA_TEST(sizes_meet_the_models_requirements),
      ARENA_TEST(a_model_that_no_values_suit_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
