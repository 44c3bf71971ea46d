// The generator follows a request's seed, patterns, near misses and sites.
#include "tests/unit/harness.h"

#include "frontend/frontend.h"
#include "jobs/campaign/guide/changes.h"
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

static const gs_generator *with_builtin_seed(gs_arena *arena) {
  gs_unit corpus = {0};
  assert_true(gs_load_builtin(arena, "corpus/", &corpus, NULL));
  corpus.models.count = 1;
  gs_generator_options options = {gs_builtin_rulebook(arena, NULL),
                                  NULL,
                                  load_text(arena, SOURCE).patterns,
                                  corpus.models,
                                  .max_rank = 4,
                                  .near_misses = 0.7};
  const gs_generator *generator = gs_generator_new(arena, &options, NULL);
  assert_non_null(generator);
  return generator;
}

static void grafts_stand_without_a_seed_unless_the_user_gave_seeds(void **state) {
  assert_null(open_generator(*state)->empty);
  const gs_generator *generator = with_builtin_seed(*state);
  gs_solver *solver = gs_solver_new(*state);
  for (gs_enclosure enclosure = GS_IN_GRAPH; enclosure <= GS_IN_FUNCTION; enclosure++) {
    gs_request request = {.seed = generator->empty, .opset = 17};
    GS_PUSH(*state, &request.wishes, (gs_wish){generator->options.patterns.items[0], NULL, GS_APART, enclosure});
    GS_PUSH(*state, &request.wishes, (gs_wish){generator->options.patterns.items[1], NULL, GS_APART});
    gs_test *tests = GS_ARRAY(*state, gs_test, TESTS);
    for (size_t i = 0; i < TESTS; i++) {
      assert_true(gs_generate(*state, generator, solver, i, &request, &tests[i], NULL));
      assert_string_equal(tests[i].seed, "empty");
      assert_int_equal(gs_opset_version(&tests[i].model->opsets, ""), 17);
    }
    ASSERT_MOSTLY(tests, test->grafts.items[0].enclosure == enclosure);
  }
}

static const char *change_of(gs_arena *arena, const gs_menu *menu, const gs_ingredient *graft) {
  gs_wish wish = gs_ingredient_wish(menu, graft);
  gs_near_miss miss = {.description = "as written"};
  assert_true(!wish.near_miss || gs_wished_near_miss(arena, menu->generator, &wish, 17, &miss));
  return miss.description;
}

static void untried_changes_come_first_and_one_that_failed_is_rare(void **state) {
  const gs_menu *menu = gs_menu_new(*state, with_builtin_seed(*state), &(gs_target){.name = "any"});
  gs_changes *changes = gs_changes_new(*state, menu);
  double *lifts = GS_ARRAY(*state, double, menu->kinds.count);
  for (size_t kind = 0; kind < menu->kinds.count; kind++)
    lifts[kind] = 1;
  gs_random random = gs_random_start(1, 0);
  gs_strings tried = {0};
  size_t failed_again = 0;
  for (size_t i = 0; i < TESTS; i++) {
    gs_ingredient graft = {.pattern = 1, .kind = 1};
    gs_choose_change(changes, &random, lifts, 17, &graft);
    const char *change = change_of(*state, menu, &graft);
    assert_false(i < 4 && gs_contains(&tried, change));
    failed_again += i && gs_same(change, tried.items[0]);
    GS_PUSH(*state, &tried, change);
    gs_note_fate(changes, 17, &graft, i ? GS_FIRED : GS_AT_FAULT);
  }
  assert_in_range(failed_again, 0, TESTS / 10); // It is taken only when no other draw applies.
}

static void no_near_miss_takes_the_trip_count_from_a_loop(void **state) {
  gs_unit unit = load_text(*state, "pattern counted (float[N] x, const int64 rounds = 2) => (y) {\n"
                                   "  y = Loop <body = round (int64 i, bool go, value) => (bool again, next) {\n"
                                   "    again = Identity(go) next = Neg(value) }> (rounds, \"\", x) }\n");
  gs_random random = gs_random_start(1, 0);
  size_t drawn = 0;
  for (size_t i = 0; i < TESTS; i++) {
    gs_near_miss miss;
    if (!gs_draw_near_miss(*state, &random, gs_builtin_rulebook(*state, NULL), &unit.patterns, unit.patterns.items[0],
                           17, "optional", &miss))
      continue;
    drawn++;
    GS_EACH (node, miss.pattern->body.nodes)
      assert_true(!gs_same(node->op, "Loop") || *node->inputs.items[0]);
  }
  assert_true(drawn);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(seed_near_miss_and_enclosure_are_as_wished),
      ARENA_TEST(hosts_are_in_the_wished_region),
      ARENA_TEST(grafts_stand_without_a_seed_unless_the_user_gave_seeds),
      ARENA_TEST(untried_changes_come_first_and_one_that_failed_is_rare),
      ARENA_TEST(no_near_miss_takes_the_trip_count_from_a_loop),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
