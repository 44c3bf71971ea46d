// Random formulas, each built twice: as a term, and as SMT-LIB text that no code of ours has simplified. Z3's reading
// of the text is the reference.
#include <stdlib.h>
#include <z3.h>

#include "smt/z3_backend.h"
#include "tests/unit/harness.h"

enum { VARIABLES = 3 };

typedef struct formula {
  gs_term term;
  const char *text;
} formula;

typedef struct maker {
  gs_arena *arena;
  gs_random random;
  gs_path *path;
  gs_terms *terms;
  gs_term vars[VARIABLES];
  gs_text script; // declares and bounds the variables
} maker;

// Python's division, in other words than those that the solver prints.
static const char prelude[] = "(define-fun fdiv ((a Int) (b Int)) Int (ite (= b 0) 0 "
                              "(ite (and (< b 0) (not (= (mod a b) 0))) (- (div a b) 1) (div a b))))"
                              "(define-fun fmod ((a Int) (b Int)) Int (ite (= b 0) 0 (- a (* b (fdiv a b)))))"
                              "(define-fun lo ((a Int) (b Int)) Int (ite (< a b) a b))"
                              "(define-fun hi ((a Int) (b Int)) Int (ite (< a b) b a))";

static const char *numeral(gs_arena *arena, int64_t value) {
  return gs_format(arena, value < 0 ? "(- %lld)" : "%lld", llabs(value));
}

// With `wide`, some variables have a dimension's whole range.
static maker start(gs_arena *arena, uint64_t seed, bool wide) {
  maker m = {arena, gs_random_start(seed, wide), gs_path_new(arena, NULL), .script = {arena}};
  m.terms = &m.path->terms;
  for (int i = 0; i < VARIABLES; i++) {
    int64_t low = gs_random_between(&m.random, -24, 3), high = low + gs_random_between(&m.random, 1, 40);
    if (wide && gs_random_chance(&m.random, 0.5)) {
      low = gs_random_chance(&m.random, 0.7) ? 1 : -GS_MAX_DIM;
      high = GS_MAX_DIM;
    }
    m.vars[i] = gs_new_var(m.terms, low < 0 ? GS_VAR_INT : GS_VAR_DIM, gs_format(arena, "x%d", i), low, high);
    gs_putf(&m.script, "(declare-const x%d Int)(assert (<= %s x%d %s))", i, numeral(arena, low), i,
            numeral(arena, high));
  }
  return m;
}

typedef struct operation {
  const char *name;
  gs_term (*build)(gs_terms *terms, gs_term a, gs_term b);
} operation;

static formula apply(maker *m, operation op, formula a, formula b) {
  return (formula){op.build(m->terms, a.term, b.term), gs_format(m->arena, "(%s %s %s)", op.name, a.text, b.text)};
}

static formula condition(maker *m, int depth);

static formula integer(maker *m, int depth) {
  static const operation operations[] = {{"+", gs_add},    {"-", gs_sub},  {"*", gs_mul}, {"fdiv", gs_div},
                                         {"fmod", gs_mod}, {"lo", gs_min}, {"hi", gs_max}};
  if (!depth || gs_random_chance(&m->random, 0.2)) {
    int64_t value = gs_random_between(&m->random, -4, 8);
    size_t var = gs_random_below(&m->random, VARIABLES + 2);
    return var < VARIABLES ? (formula){m->vars[var], gs_format(m->arena, "x%zu", var)}
                           : (formula){gs_const(value), numeral(m->arena, value)};
  }
  formula a = integer(m, depth - 1), b = integer(m, depth - 1);
  size_t pick = gs_random_below(&m->random, GS_COUNT(operations) + 1);
  if (pick < GS_COUNT(operations))
    return apply(m, operations[pick], a, b);
  formula test = condition(m, depth - 1);
  return (formula){gs_if(m->terms, test.term, a.term, b.term),
                   gs_format(m->arena, "(ite %s %s %s)", test.text, a.text, b.text)};
}

static formula condition(maker *m, int depth) {
  static const operation comparisons[] = {{"=", gs_eq}, {"<=", gs_le}, {"<", gs_lt}};
  static const operation connectives[] = {{"and", gs_and}, {"or", gs_or}, {"=>", gs_implies}};
  size_t pick = gs_random_below(&m->random, depth ? 8 : 3);
  formula a = pick < 6 ? integer(m, depth) : condition(m, depth - 1);
  if (pick == 6)
    return (formula){gs_not(m->terms, a.term), gs_format(m->arena, "(not %s)", a.text)};
  formula b = pick < 6 ? integer(m, depth) : condition(m, depth - 1);
  return apply(m, pick < 6 ? comparisons[pick % 3] : connectives[gs_random_below(&m->random, 3)], a, b);
}

static void assume_some(maker *m) {
  for (int i = 0; i < 3 && !m->path->dead; i++) {
    formula assumed = condition(m, 2);
    gs_constrain(m->path, (gs_constraint){assumed.term});
    gs_putf(&m->script, "(assert %s)", assumed.text);
  }
}

static void delete_context(void *context) { Z3_del_context(context); }

static Z3_context open_reference(gs_arena *arena) {
  Z3_config config = Z3_mk_config();
  Z3_context context = Z3_mk_context(config);
  Z3_del_config(config);
  gs_arena_defer(arena, delete_context, context);
  Z3_eval_smtlib2_string(context, "(set-option :rlimit 100000)");
  Z3_eval_smtlib2_string(context, prelude);
  return context;
}

static gs_answer ask_reference(Z3_context context, gs_arena *arena, const char *script) {
  const char *reply = Z3_eval_smtlib2_string(context, gs_format(arena, "(push)%s(pop)", script));
  assert_null(strstr(reply, "error"));
  return gs_starts_with(reply, "sat") ? GS_SAT : gs_starts_with(reply, "unsat") ? GS_UNSAT : GS_UNKNOWN_ANSWER;
}

// The text with the variables at the witness, as Z3 evaluates it.
static const char *value_of(Z3_context context, const maker *m, const char *text, const int64_t *witness) {
  return Z3_eval_smtlib2_string(context, gs_format(m->arena, "(simplify (let ((x0 %s) (x1 %s) (x2 %s)) %s))",
                                                   numeral(m->arena, witness[0]), numeral(m->arena, witness[1]),
                                                   numeral(m->arena, witness[2]), text));
}

static void simplified_terms_have_the_values_that_z3_gives(void **state) {
  Z3_context reference = open_reference(*state);
  for (uint64_t seed = 0; seed < 1500; seed++) {
    maker m = start(*state, seed, seed % 2);
    formula made = integer(&m, 3);
    int64_t witness[VARIABLES], value;
    for (int i = 0; i < VARIABLES; i++) {
      gs_interval range = m.vars[i].node->var->declared;
      witness[i] = gs_random_between(&m.random, range.low < -30 ? -30 : range.low, range.high > 50 ? 50 : range.high);
    }
    assert_true(gs_evaluate(made.term, witness, &value));
    if (!gs_same(value_of(reference, &m, made.text, witness), gs_format(*state, "%s\n", numeral(*state, value))))
      fail_msg("seed %d: %s is not %s", (int)seed, made.text, gs_term_text(m.terms, made.term));
  }
}

static void expect_same(gs_answer ours, gs_answer wanted, uint64_t seed, const char *who) {
  if (ours != GS_UNKNOWN_ANSWER && wanted != GS_UNKNOWN_ANSWER && ours != wanted)
    fail_msg("seed %d: %s says %d, Z3 says %d", (int)seed, who, ours, wanted);
}

static void assert_solution(const gs_path *path, const int64_t *witness) {
  int64_t holds;
  GS_EACH (constraint, path->constraints)
    assert_true(gs_evaluate(constraint->term, witness, &holds) && holds);
  GS_EACH (var, path->terms.vars)
    assert_true((*var)->declared.low <= witness[(*var)->index] && witness[(*var)->index] <= (*var)->declared.high);
}

static gs_answer ask_backend(gs_z3 *z3, gs_arena *arena, const gs_path *path) {
  gs_literals literals = gs_question_literals(arena, path, NULL);
  gs_problem problem =
      gs_compile_problem(arena, &path->terms, &literals, GS_ARRAY(arena, uint32_t, path->terms.node_count));
  return gs_z3_solve(z3, arena, &problem, GS_ARRAY(arena, int64_t, problem.cells.count)).answer;
}

static void the_search_the_translation_and_the_script_agree_with_z3(void **state) {
  Z3_context reference = open_reference(*state);
  gs_solver *solver = gs_solver_new(*state);
  gs_z3 *z3 = gs_z3_new(*state);
  size_t answers[3] = {0};
  for (uint64_t seed = 0; seed < 240; seed++) {
    maker m = start(*state, seed, seed % 4 == 3);
    assume_some(&m);
    gs_answer wanted = ask_reference(reference, *state, gs_format(*state, "%s(check-sat)", m.script.data));
    int64_t *witness;
    gs_question question = {.random = seed % 2 ? &m.random : NULL, .search_only = true};
    gs_answer searched = gs_solve(solver, m.path, &question, &witness);
    expect_same(searched, wanted, seed, "the search");
    if (searched == GS_SAT)
      assert_solution(m.path, witness);
    answers[searched]++;
    if (seed % 4 || m.path->dead)
      continue;
    gs_text script = {*state};
    gs_print_smtlib(&script, m.path, NULL);
    expect_same(ask_reference(reference, *state, script.data), wanted, seed, "the printed script");
    expect_same(ask_backend(z3, *state, m.path), wanted, seed, "the translation");
  }
  assert_true(answers[GS_SAT] > 50 && answers[GS_UNSAT] > 50);
}

// The least total magnitude of a solution, or -1 if there is none.
static int64_t least_total(const maker *m) {
  gs_interval ranges[VARIABLES];
  for (int i = 0; i < VARIABLES; i++)
    ranges[i] = m->vars[i].node->var->declared;
  int64_t least = -1, at[VARIABLES], holds;
  for (at[0] = ranges[0].low; at[0] <= ranges[0].high; at[0]++)
    for (at[1] = ranges[1].low; at[1] <= ranges[1].high; at[1]++)
      for (at[2] = ranges[2].low; at[2] <= ranges[2].high; at[2]++) {
        int64_t total = llabs(at[0]) + llabs(at[1]) + llabs(at[2]);
        bool solves = least < 0 || total < least;
        GS_EACH (constraint, m->path->constraints)
          solves = solves && gs_evaluate(constraint->term, at, &holds) && holds;
        least = solves ? total : least;
      }
  return least;
}

static void answers_and_smallest_witnesses_agree_with_enumeration(void **state) {
  gs_solver *solver = gs_solver_new(*state);
  for (uint64_t seed = 1000; seed < 1600; seed++) {
    maker m = start(*state, seed, false);
    assume_some(&m);
    int64_t least = least_total(&m), *witness;
    gs_answer answer = gs_solve(solver, m.path, &(gs_question){.smallest = true}, &witness);
    assert_int_equal(answer, least < 0 ? GS_UNSAT : GS_SAT);
    if (answer == GS_SAT) {
      assert_solution(m.path, witness);
      assert_int_equal(llabs(witness[0]) + llabs(witness[1]) + llabs(witness[2]), least);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(simplified_terms_have_the_values_that_z3_gives),
      ARENA_TEST(the_search_the_translation_and_the_script_agree_with_z3),
      ARENA_TEST(answers_and_smallest_witnesses_agree_with_enumeration),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
