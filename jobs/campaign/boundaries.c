// The solver gives cases at the edge of each condition of a rule. A kernel also has edges that no rule knows, where a
// size crosses a vector's width or a tile's. So other tests stretch a case to such a size, and are proved again.
#include "jobs/campaign/boundaries.h"

#include "jobs/rules/cases.h"

enum { ROUNDS = 4, HIGHEST_RANK = 5, ATTEMPTS = 12, LARGEST_POWER = 12 };

typedef struct operator_cases {
  gs_subject subject;
  gs_models cases;
} operator_cases;

struct gs_boundaries {
  const gs_generator_options *options;
  const char *names;
  GS_VEC(operator_cases) operators;
};

static bool has_empty_input(const gs_model *model) {
  GS_EACH (input, model->graph.inputs)
    GS_EACH (dim, input->type.dims)
      if (!dim->size)
        return true;
  return false;
}

static bool is_valid(gs_arena *arena, const gs_boundaries *boundaries, const gs_subject *subject,
                     const gs_model *model) {
  gs_arena *scratch = gs_arena_new(arena);
  const gs_exec on_target = {.support = boundaries->options->support};
  bool valid = (boundaries->options->zero_dims || !has_empty_input(model)) && gs_case_is_small(model) &&
               gs_predict(scratch, subject, model, &on_target).verdict == GS_PROVED;
  gs_arena_free(scratch);
  return valid;
}

static bool add_operator(gs_arena *arena, gs_boundaries *boundaries, const char *op, gs_diags *diags) {
  const gs_generator_options *options = boundaries->options;
  gs_subjects subjects = {0};
  gs_list_subjects(arena, options->rules, NULL, op, &subjects);
  if (!subjects.count)
    return gs_error(diags, GS_NOWHERE, "there is no rule for operator '%s': give its file with --rules", op);
  gs_widen_subjects(arena, &subjects);
  gs_case_options wanted = {options->support, true, options->max_rank < HIGHEST_RANK ? options->max_rank : HIGHEST_RANK,
                            ROUNDS, .z3_only = options->z3_only};
  size_t before = boundaries->operators.count;
  const char *why = NULL;
  GS_EACH (subject, subjects) {
    if (options->opset && !*gs_op_domain(arena, op)) {
      if (options->opset < subject->first || options->opset > subject->last)
        continue;
      subject->first = subject->last = options->opset;
    }
    gs_random random = gs_random_start(options->seed, gs_hash_mix(gs_hash_string(op), (uint64_t)subject->first));
    gs_models cases = gs_make_cases(arena, subject, &wanted, &random, &why);
    GS_KEEP(model, cases, is_valid(arena, boundaries, subject, *model));
    if (cases.count)
      GS_PUSH(arena, &boundaries->operators, (operator_cases){*subject, cases});
  }
  if (boundaries->operators.count > before)
    return true;
  gs_error(diags, GS_NOWHERE, "%s has no valid case on %s%s%s", op, options->support->target, why ? ": " : "",
           why ? why : "");
  if (*gs_op_domain(arena, op))
    gs_note(diags, GS_NOWHERE, "if a library of yours has it, add `kernel %s () => ()` to its rules", op);
  return false;
}

gs_boundaries *gs_boundaries_new(gs_arena *arena, const gs_generator_options *options, const gs_strings *operators,
                                 gs_diags *diags) {
  gs_boundaries *boundaries = GS_NEW(arena, gs_boundaries);
  *boundaries = (gs_boundaries){options, gs_join(arena, operators, "\n")};
  GS_EACH (op, *operators)
    if (!add_operator(arena, boundaries, *op, diags))
      return NULL;
  return boundaries;
}

const char *gs_boundary_operators(const gs_boundaries *boundaries) { return boundaries ? boundaries->names : ""; }

// A power of two or three times one, or a neighbour of that.
static int64_t edge_size(gs_random *random) {
  int64_t tile = INT64_C(1) << gs_random_between(random, 2, LARGEST_POWER);
  return tile * (gs_random_chance(random, 0.2) ? 3 : 1) + gs_random_between(random, -1, 1);
}

// Gives one dimension a new size, and perhaps all that had its old one, since the rule may tie them to it.
static void stretch(gs_arena *arena, gs_model *model, gs_random *random) {
  GS_VEC(gs_dim *) dims = {0};
  GS_EACH (input, model->graph.inputs) {
    GS_UNSHARE(arena, &input->type.dims);
    GS_EACH (dim, input->type.dims)
      GS_PUSH(arena, &dims, dim);
  }
  if (!dims.count)
    return;
  gs_dim *chosen = dims.items[gs_random_below(random, dims.count)];
  int64_t old = chosen->size, size = edge_size(random);
  bool with_equals = gs_random_chance(random, 0.5);
  GS_EACH (dim, dims)
    if (*dim == chosen || (with_equals && (*dim)->size == old))
      (*dim)->size = size;
}

// Every other test of an operator is the next of its cases as it is, until none is left.
bool gs_boundary_test(gs_arena *arena, const gs_boundaries *boundaries, uint64_t index, gs_test *test) {
  const gs_generator_options *options = boundaries->options;
  const operator_cases *own = &boundaries->operators.items[index % boundaries->operators.count];
  uint64_t turn = index / boundaries->operators.count;
  gs_random random = gs_random_start(options->seed, index);
  bool as_it_is = turn % 2 == 0 && turn / 2 < own->cases.count;
  gs_model *model = gs_copy_model(arena, own->cases.items[turn / 2 % own->cases.count]);
  for (size_t attempt = 0; !as_it_is && attempt < ATTEMPTS; attempt++) {
    gs_model *stretched = gs_copy_model(arena, own->cases.items[gs_random_below(&random, own->cases.count)]);
    do
      stretch(arena, stretched, &random);
    while (gs_random_chance(&random, 0.3));
    if (is_valid(arena, boundaries, &own->subject, stretched)) {
      model = stretched;
      break;
    }
  }
  if (model->ir_version > options->support->newest_ir_version)
    model->ir_version = options->support->newest_ir_version;
  if (!gs_test_from_model(arena, options->rules, options->support, model, &random, test, &(gs_diags){.arena = arena}))
    return false;
  test->index = index;
  test->seed = own->subject.op;
  return true;
}
