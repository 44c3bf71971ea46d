#include "verify/pattern/survey.h"

#include <math.h>

#include "verify/pattern/allowance.h"
#include "verify/pattern/condition.h"
#include "verify/pattern/rewrite.h"

enum {
  WANTED_ROWS = 200,
  MOST_ROWS = 3000,
  MOST_PROVED_ROWS = 400,
  RANDOM_ROWS = 32,
  MOST_TENSORS = 8, // whose shapes are asked about
  MOST_ITEMS = 4,   // of a list
  EFFORT = 10,      // per cent
  MOST_DOUBTS = 12, // undecided rows, after which the others are only run
};

typedef struct surveyor {
  gs_arena *arena, *scratch;
  const gs_verifier *verifier;
  const gs_pattern *pattern;
  bool proving;
  size_t limit; // of rows
  size_t doubts;
  gs_survey survey;
} surveyor;

GS_PRINTF(3, 4) static void ask(surveyor *job, gs_sort sort, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = gs_vformat(job->arena, format, arguments);
  va_end(arguments);
  GS_EACH (column, job->survey.columns)
    if (gs_same(column->text, text))
      return;
  GS_PUSH(job->arena, &job->survey.columns, (gs_column){text, gs_written_expr(job->arena, text), sort});
}

static bool names_a_dtype(const gs_pattern *pattern, const char *variable) {
  GS_EACH (node, pattern->body.nodes) {
    const gs_attr *target = gs_find_attr(&node->attrs, "to");
    if (target && target->expr && target->expr->kind == GS_EXPR_NAME && gs_same(target->expr->name, variable))
      return true;
  }
  return false;
}

static void ask_about_integer(surveyor *job, const char *text) {
  const char *first = job->pattern->body.inputs.count ? job->pattern->body.inputs.items[0].name : NULL;
  ask(job, GS_SORT_INTEGER, "%s", text);
  if (first) {
    ask(job, GS_SORT_TRUTH, "%s in [-1, rank(%s) - 1]", text, first);
    ask(job, GS_SORT_TRUTH, "%s in [0, -rank(%s)]", text, first);
  }
}

static void ask_about_list(surveyor *job, const char *text) {
  ask(job, GS_SORT_TRUTH, "%s == range(len(%s))", text, text);
  ask(job, GS_SORT_TRUTH, "all([i == 0 for i in %s])", text);
  ask(job, GS_SORT_TRUTH, "all([i == 1 for i in %s])", text);
  ask(job, GS_SORT_TRUTH, "all([i >= 0 for i in %s])", text);
  ask(job, GS_SORT_TRUTH, "%s[-1] == len(%s) - 1", text, text);
  for (int i = 0; i < MOST_ITEMS; i++)
    ask(job, GS_SORT_INTEGER, "%s[%d]", text, i);
}

static void ask_about_variables(surveyor *job) {
  const gs_attrs *variables = &job->pattern->variables;
  GS_EACH (variable, *variables) {
    const char *name = variable->name;
    if (variable->kind == GS_ATTR_INT && names_a_dtype(job->pattern, name))
      ask(job, GS_SORT_DTYPE, "%s", name);
    else if (variable->kind == GS_ATTR_INT)
      ask_about_integer(job, name);
    else if (variable->kind == GS_ATTR_FLOAT || variable->kind == GS_ATTR_STRING)
      ask(job, variable->kind == GS_ATTR_FLOAT ? GS_SORT_REAL : GS_SORT_STRING, "%s", name);
    if (variable->kind != GS_ATTR_INTS)
      continue;
    for (const gs_attr *other = variables->items; other < variable; other++)
      if (other->kind == GS_ATTR_INTS) {
        ask(job, GS_SORT_TRUTH, "[%s[i] for i in %s] == range(len(%s))", other->name, name, name);
        ask(job, GS_SORT_TRUTH, "%s == %s", other->name, name);
      }
    ask_about_list(job, name);
  }
}

static bool has_fixed_rank(const gs_type *type) {
  GS_EACH (dim, type->dims)
    if (dim->kind == GS_DIM_PACK)
      return false;
  return type->ranked;
}

static void ask_about_input(surveyor *job, const gs_value *input) {
  const gs_type *type = &input->type;
  if (type->dtype_variable)
    ask(job, GS_SORT_DTYPE, "%s", type->dtype_variable);
  GS_EACH (dim, type->dims)
    if (dim->kind == GS_DIM_NAMED)
      ask(job, GS_SORT_SIZE, "%s", dim->name);
  if (!has_fixed_rank(type)) {
    ask(job, GS_SORT_RANK, "rank(%s)", input->name);
    ask(job, GS_SORT_SIZE, "size(%s)", input->name);
    ask(job, GS_SORT_SIZE, "shape(%s)[0]", input->name);
    ask(job, GS_SORT_SIZE, "shape(%s)[-1]", input->name);
  }
  if (input->fill && input->fill->kind == GS_EXPR_LIST)
    GS_EACH (item, input->fill->operands)
      if ((*item)->kind == GS_EXPR_NAME)
        ask(job, GS_SORT_SIZE, "%s", (*item)->name);
  if (!input->is_const || input->fill)
    return;
  const char *values = gs_format(job->arena, "values(%s)", input->name);
  bool solved = type->dtype == GS_INT64 && type->ranked && type->dims.count <= 1;
  if (solved && (!type->dims.count || type->dims.items[0].size == 1))
    ask_about_integer(job, gs_format(job->arena, "%s[0]", values));
  else if (solved)
    ask_about_list(job, values);
  else if (gs_values_are_read(job->arena, job->pattern, input, true))
    ask(job, GS_SORT_REAL, "%s[0]", values);
}

static void ask_about_shapes(surveyor *job) {
  const gs_graph *body = &job->pattern->body;
  gs_strings tensors = {0};
  GS_EACH (input, body->inputs)
    if (!input->type.ranked || input->type.dims.count)
      GS_PUSH(job->arena, &tensors, input->name);
  for (size_t i = body->nodes.count; i-- > 0;)
    if (body->nodes.items[i].outputs.count && *body->nodes.items[i].outputs.items[0])
      GS_PUSH(job->arena, &tensors, body->nodes.items[i].outputs.items[0]);
  for (size_t i = 1; i < tensors.count && i < MOST_TENSORS; i++)
    for (size_t j = 0; j < i; j++)
      ask(job, GS_SORT_TRUTH, "shape(%s) == shape(%s)", tensors.items[i], tensors.items[j]);
}

static double string_number(surveyor *job, const char *string) {
  gs_strings *strings = &job->survey.strings;
  size_t at = 0;
  while (at < strings->count && !gs_same(strings->items[at], string))
    at++;
  if (at == strings->count)
    GS_PUSH(job->arena, strings, gs_strdup(job->arena, string));
  return (double)at;
}

static double value_at(surveyor *job, gs_explorer *explorer, const gs_column *column, const int64_t *witness) {
  size_t known = explorer->path->terms.vars.count;
  if (column->sort == GS_SORT_OPSET)
    return (double)explorer->setup.opset;
  // A variable that nothing uses has no value, and asking for it would make one.
  gs_strings names = {0};
  gs_expr_free_names(job->scratch, column->expr, &names);
  GS_EACH (name, names)
    if (gs_find_attr(&job->pattern->variables, *name) && !gs_map_get(&explorer->instance.variables, *name))
      return NAN;
  gs_val value = gs_instance_evaluate(&explorer->instance, column->expr);
  int64_t number;
  if (value.kind == GS_VAL_REAL)
    return value.real;
  if (value.kind < GS_VAL_INT || value.kind > GS_VAL_STRING || explorer->path->terms.vars.count > known ||
      !gs_evaluate(value.term, witness, &number))
    return NAN;
  return value.kind == GS_VAL_STRING ? string_number(job, explorer->path->terms.strings.items[number]) : (double)number;
}

static void add_row(surveyor *job, gs_explorer *explorer, const int64_t *witness, bool wrong) {
  GS_EACH (column, job->survey.columns)
    GS_PUSH(job->arena, &column->values, value_at(job, explorer, column, witness));
  GS_PUSH(job->arena, &job->survey.wrong, wrong);
  job->survey.wrong_count += wrong;
}

// The types may go wrong only at sizes that no box has.
static void add_wrong_types(surveyor *job, gs_explorer *explorer) {
  gs_term broken = gs_not(&explorer->path->terms, explorer->instance.rewrite_holds);
  int64_t *witness;
  if (!gs_is(broken, 0) && gs_solve_within(job->verifier, explorer->path, &(gs_question){&broken, 1, .smallest = true},
                                           &witness) == GS_SAT) {
    job->survey.wrong_types = true;
    add_row(job, explorer, witness, true);
  }
}

static bool survey_instance(void *data, const gs_visit *visit) {
  surveyor *job = data;
  gs_arena_reset(job->scratch);
  if (visit->new_path)
    add_wrong_types(job, visit->explorer);
  gs_rewrite_pair pair;
  gs_pairing pairing = gs_pair_instance(job->scratch, visit, &pair);
  bool wrong = pairing != GS_PAIRED;
  if (!wrong && !job->pattern->approximates) {
    gs_equiv_options options = {.assumptions = pair.assumptions, .effort = EFFORT, .numbers_only = !job->proving};
    gs_verdict verdict = gs_prove_within(job->scratch, job->verifier, &pair.before, &pair.after, options).verdict;
    wrong = job->proving ? verdict != GS_PROVED : verdict == GS_REFUTED;
    job->proving = job->proving && (verdict != GS_UNDECIDED || ++job->doubts < MOST_DOUBTS);
  }
  if (pairing != GS_NO_VALUES)
    add_row(job, visit->explorer, visit->witness, wrong);
  return job->survey.wrong.count < job->limit;
}

gs_survey gs_survey_rewrite(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                            const gs_opset_classes *valid, bool proving) {
  surveyor job = {arena, gs_arena_new(arena), verifier, pattern, proving, proving ? MOST_PROVED_ROWS : MOST_ROWS};
  GS_EACH (input, pattern->body.inputs)
    ask_about_input(&job, input);
  ask_about_variables(&job);
  ask_about_shapes(&job);
  ask(&job, GS_SORT_OPSET, "opset");
  gs_sweep sweep = {verifier, pattern, valid, survey_instance, &job};
  gs_box box;
  gs_choose_box(arena, &(gs_sweep){verifier, pattern, valid}, WANTED_ROWS, job.limit, &box);
  gs_sweep_box(arena, &sweep, box);
  job.proving = false;
  job.limit = SIZE_MAX;
  gs_sweep_larger(arena, &sweep, RANDOM_ROWS);
  gs_arena_free(job.scratch);
  return job.survey;
}
