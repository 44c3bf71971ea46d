// The generator follows a request's seed, patterns, near misses and sites.
#include "tests/unit/harness.h"

#include "synth/catalog.h"

enum { TESTS = 60 };

static const char SOURCE[] =
    "pattern absolute (float[S...] x) => (float[S...] y) { y = Abs(x) }\n"
    "pattern leaky (T[S...] x) => (T[S...] y) { y = LeakyRelu(x) }\n"
    "<ir_version: 8, opset_import: [\"\" : 17]>\n"
    "short (float[2, 3] x) => (float[2, 3] y) { a = Sin(x) y = Cos(a) }\n"
    "<ir_version: 8, opset_import: [\"\" : 17]>\n"
    "long (float[2, 3] x) => (float[2, 3] y) {\n"
    "  a = Sin(x) b = Cos(a) c = Sin(b) d = Cos(c) e = Sin(d) f = Cos(e) g = Sin(f) y = Cos(g) }\n";

static const gs_generator *open_generator(gs_arena *arena) {
  gs_unit unit = load_text(arena, SOURCE);
  gs_generator_options options = {gs_builtin_rulebook(arena, NULL), NULL, unit.patterns, unit.models, .max_rank = 4};
  const gs_generator *generator = gs_generator_new(arena, &options, NULL);
  assert_non_null(generator);
  return generator;
}

// Of the long seed, with `first` for the pattern `leaky` and then `second` for `absolute`.
static gs_test *grant(gs_arena *arena, gs_wish first, gs_wish second) {
  const gs_generator *generator = open_generator(arena);
  gs_request request = {.seed = generator->homes.items[generator->homes.count - 1].seed};
  first.pattern = generator->options.patterns.items[1];
  second.pattern = generator->options.patterns.items[0];
  GS_PUSH(arena, &request.wishes, first);
  GS_PUSH(arena, &request.wishes, second);
  gs_solver *solver = gs_solver_new(arena);
  gs_test *tests = GS_ARRAY(arena, gs_test, TESTS);
  for (size_t i = 0; i < TESTS; i++) {
    assert_true(gs_generate(arena, generator, solver, i, &request, &tests[i], NULL));
    assert_string_equal(tests[i].grafts.items[0].pattern, "leaky");
    assert_true(tests[i].grafts.count == 1 || gs_same(tests[i].grafts.items[1].pattern, "absolute"));
  }
  return tests;
}

static const gs_node *node_of(const gs_test *test, const char *op) {
  GS_EACH (node, test->model->graph.nodes)
    if (gs_same(node->op, op))
      return node;
  fail_msg("no %s", op);
  return test->model->graph.nodes.items;
}

// Some grafts keep a type of their own, and so go to the short seed, which has no room for a second.
#define ASSERT_MOSTLY(tests, condition) \
  do { \
    size_t count = 0; \
    for (const gs_test *test = tests; test < tests + TESTS; test++) \
      count += test->grafts.count == 2 && (condition); \
    assert_in_range(count, TESTS / 2, TESTS); \
  } while (0)

static void seed_near_miss_and_enclosure_are_as_wished(void **state) {
  const gs_test *tests = grant(*state, (gs_wish){.near_miss = "attribute"}, (gs_wish){.enclosure = GS_IN_FUNCTION});
  ASSERT_MOSTLY(tests, gs_same(test->seed, "long"));
  ASSERT_MOSTLY(tests, gs_starts_with(test->grafts.items[0].near_miss, "attribute:"));
  ASSERT_MOSTLY(tests, !test->grafts.items[1].near_miss && test->grafts.items[1].enclosure == GS_IN_FUNCTION);
}

static void hosts_are_in_the_wished_region(void **state) {
  const gs_test *tests = grant(*state, (gs_wish){.region = GS_FIRST_HALF}, (gs_wish){.region = GS_AFTER_GRAFT});
  ASSERT_MOSTLY(tests, strspn(node_of(test, "LeakyRelu")->inputs.items[0], "abcd") == 1);
  ASSERT_MOSTLY(tests, gs_same(node_of(test, "Abs")->inputs.items[0], node_of(test, "LeakyRelu")->outputs.items[0]));
  tests = grant(*state, (gs_wish){.region = GS_SECOND_HALF}, (gs_wish){0});
  ASSERT_MOSTLY(tests, strspn(node_of(test, "LeakyRelu")->inputs.items[0], "efg") == 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(seed_near_miss_and_enclosure_are_as_wished),
      ARENA_TEST(hosts_are_in_the_wished_region),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
