// Proposes guards, and proves the rewrite under each. Those about types and attributes come from a survey of small
// instances. Those about an input's elements are tried in turn, from the weakest.
#include <math.h>
#include <stdlib.h>

#include "verify/pattern/allowance.h"
#include "verify/pattern/check.h"
#include "verify/pattern/condition.h"
#include "verify/pattern/rewrite.h"
#include "verify/pattern/survey.h"

enum { MOST_GUARDS = 3, MOST_LANDMARKS = 8, MOST_ORDERED = 4, SCREENING_DRAWS = 6, MOST_FAILED_PROOFS = 12 };
// A compiler cannot see the elements of an input that is no constant, so such a guard comes last.
static const double SHARE_OF_A_BOUND = 0.5, SHARE_OF_A_VALUE = 0.25, SHARE_AT_RUN_TIME = 0.001;

typedef struct searcher {
  gs_arena *arena, *scratch;
  const gs_verifier *verifier;
  const gs_pattern *pattern;
  const gs_opset_classes *valid;
  GS_VEC(double) landmarks; // numbers to compare elements with, ascending
  size_t failed_proofs;
  gs_guards guards;
} searcher;

static bool try_guard(searcher *job, const char *condition, double share) {
  gs_arena_reset(job->scratch);
  const gs_pattern *guarded = gs_with_when(job->scratch, job->pattern, condition);
  if (job->failed_proofs >= MOST_FAILED_PROOFS || !gs_spend(job->verifier, 0) ||
      gs_find_counterexample(job->scratch, job->verifier, guarded, (gs_glance){*job->valid, SCREENING_DRAWS}))
    return false;
  gs_pattern_proof proof = gs_try_pattern(job->scratch, job->verifier, guarded, NULL).proof;
  job->failed_proofs += proof.verdict == GS_UNDECIDED ? MOST_FAILED_PROOFS / 2 : 0;
  if (proof.verdict != GS_PROVED)
    return false;
  GS_PUSH(job->arena, &job->guards, (gs_guard){0});
  size_t at = job->guards.count - 1;
  for (; at > 0 && job->guards.items[at - 1].share < share; at--)
    job->guards.items[at] = job->guards.items[at - 1];
  job->guards.items[at] = (gs_guard){gs_strdup(job->arena, condition), share};
  return true;
}

// Returns whether the types are wrong in some instance.
static bool guard_types(searcher *job) {
  gs_arena *arena = gs_arena_new(job->arena);
  gs_survey survey = {0};
  gs_strings tried = {0};
  for (int proving = 0; proving < 2 && !job->guards.count; proving++) {
    survey = gs_survey_rewrite(arena, job->verifier, job->pattern, job->valid, proving);
    gs_candidates candidates = survey.wrong_count ? gs_separate_rows(arena, &survey) : (gs_candidates){0};
    GS_EACH (candidate, candidates) {
      if (!gs_contains(&tried, candidate->condition) &&
          try_guard(job, candidate->condition, (double)candidate->kept / (double)survey.wrong.count))
        break;
      GS_PUSH(arena, &tried, candidate->condition);
    }
    if (survey.wrong_count && !candidates.count)
      break; // proofs can only find more wrong rows
  }
  gs_arena_free(arena);
  return survey.wrong_types;
}

static void add_landmark(searcher *job, double number) {
  size_t at = 0, count = job->landmarks.count;
  while (at < count && job->landmarks.items[at] < number)
    at++;
  if (count == MOST_LANDMARKS || !isfinite(number) || (at < count && job->landmarks.items[at] == number))
    return;
  GS_PUSH(job->arena, &job->landmarks, 0);
  memmove(job->landmarks.items + at + 1, job->landmarks.items + at, (count - at) * sizeof number);
  job->landmarks.items[at] = number;
}

static void add_landmarks(searcher *job, const gs_graph *graph) {
  double number;
  GS_EACH (input, graph->inputs)
    if (input->fill && gs_is_literal_number(input->fill, &number))
      add_landmark(job, number);
  GS_EACH (node, graph->nodes)
    GS_EACH (attr, node->attrs)
      if (attr->kind == GS_ATTR_FLOAT && !attr->expr)
        add_landmark(job, attr->floats.items[0]);
}

static const char *number_text(gs_arena *arena, double number) {
  gs_text text = {.arena = arena};
  if (number == trunc(number) && fabs(number) < 0x1p53)
    gs_putf(&text, "%.0f", number);
  else
    gs_print_real(&text, number, false);
  return gs_text_string(&text);
}

static bool is_scalar(const gs_value *input) { return input->type.ranked && !input->type.dims.count; }

// A condition on one number is likelier to be the forgotten one than a condition on every weight.
static double share_of(const gs_value *input, double share) {
  return !input->is_const ? SHARE_AT_RUN_TIME : is_scalar(input) ? share : share / 4;
}

static bool try_bound(searcher *job, const gs_value *input, const char *end, const char *relation, double number) {
  if (gs_dtype_is_integer(input->type.dtype) && !strchr(relation, '='))
    return false; // the next number says it better
  return try_guard(job,
                   gs_format(job->arena, "%s(%s) %s %s", end, input->name, relation, number_text(job->arena, number)),
                   share_of(input, SHARE_OF_A_BOUND));
}

static bool try_value(searcher *job, const gs_value *input, double number) {
  const char *name = input->name, *text = number_text(job->arena, number);
  return try_guard(job,
                   is_scalar(input) ? gs_format(job->arena, "values(%s)[0] == %s", name, text)
                                    : gs_format(job->arena, "low(%s) >= %s && high(%s) <= %s", name, text, name, text),
                   share_of(input, SHARE_OF_A_VALUE));
}

// Whether the number lies within the range that the input declares.
static bool is_in_range(const gs_value *input, double number) {
  double low, high;
  return !input->range || !gs_is_literal_number(input->range->operands.items[0], &low) ||
         !gs_is_literal_number(input->range->operands.items[1], &high) || (low <= number && number <= high);
}

static bool guard_elements(searcher *job, const gs_value *input) {
  const double *marks = job->landmarks.items;
  size_t count = job->landmarks.count;
  if (input->is_const && is_scalar(input) && is_in_range(input, 0) &&
      try_guard(job, gs_format(job->arena, "values(%s)[0] != 0", input->name), SHARE_OF_A_BOUND))
    return true;
  for (size_t i = 0; i < count; i++)
    if (is_in_range(input, marks[i]) &&
        (try_bound(job, input, "low", ">=", marks[i]) || try_bound(job, input, "low", ">", marks[i])))
      return true;
  for (size_t i = count; i-- > 0;)
    if (is_in_range(input, marks[i]) &&
        (try_bound(job, input, "high", "<=", marks[i]) || try_bound(job, input, "high", "<", marks[i])))
      return true;
  static const double notable[] = {2, 0.5, 3};
  for (size_t i = 0; input->is_const && i < count + GS_COUNT(notable); i++) {
    double number = i < count ? marks[i] : notable[i - count];
    if (is_in_range(input, number) && try_value(job, input, number))
      return true;
  }
  return false;
}

// As between the bounds of a Clip.
static void guard_order(searcher *job) {
  gs_strings scalars = {0};
  GS_EACH (input, job->pattern->body.inputs)
    if (input->is_const && !input->fill && is_scalar(input) && scalars.count < MOST_ORDERED)
      GS_PUSH(job->arena, &scalars, input->name);
  GS_EACH (less, scalars)
    GS_EACH (more, scalars)
      if (less != more && !job->guards.count)
        try_guard(job, gs_format(job->arena, "values(%s)[0] <= values(%s)[0]", *less, *more), SHARE_OF_A_BOUND);
}

gs_guards gs_search_guards(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                           const gs_opset_classes *valid) {
  searcher job = {arena, gs_arena_new(arena), verifier, pattern, valid};
  bool by_elements = !guard_types(&job) && !pattern->approximates;
  for (int number = -1; number <= 1; number++)
    add_landmark(&job, number);
  add_landmarks(&job, &pattern->body);
  add_landmarks(&job, pattern->becomes);
  for (int constants = 1; by_elements && constants >= 0; constants--)
    GS_EACH (input, pattern->body.inputs)
      if (input->is_const == constants && !input->fill && job.guards.count < MOST_GUARDS)
        guard_elements(&job, input);
  if (by_elements)
    guard_order(&job);
  gs_arena_free(job.scratch);
  return job.guards;
}
