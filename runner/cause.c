// Symptoms and buckets: the blamed passes, the kind of failure, and as little else as tells two bugs apart.
#include "runner/cause.h"

#include <ctype.h>
#include <string.h>

#include "runner/surgery.h"

enum { MOST_WORDS = 40 };

// The end of the quotation or the brackets that open at `at`; `at` if there are none.
static const char *end_of_aside(const char *start, const char *at) {
  static const char openers[] = "([{<", closers[] = ")]}>";
  if (*at == '"' || (*at == '\'' && (at == start || !isalnum((unsigned char)at[-1])))) {
    const char *end = strchr(at + 1, *at);
    return end ? end : at;
  }
  const char *opener = strchr(openers, *at);
  int depth = 0;
  for (const char *end = at; opener && *end; end++) {
    depth += (*end == *opener) - (*end == closers[opener - openers]);
    if (!depth)
      return end;
  }
  return at;
}

static bool in_word(const char *at) {
  bool joins = *at == '.' && isalnum((unsigned char)at[1]);
  return isalnum((unsigned char)*at) || *at == '_' || *at == '/' || *at == '\'' || joins;
}

static bool is_plain_word(const char *word) {
  for (const char *at = word; *at; at++)
    if (!isalpha((unsigned char)*at) && *at != '\'')
      return false;
  return !gs_dtype_named(word);
}

const char *gs_normalise_message(gs_arena *arena, const char *message) {
  gs_strings words = {0};
  for (const char *at = message; *at && words.count < MOST_WORDS;) {
    const char *end = end_of_aside(message, at);
    if (end > at || !in_word(at)) {
      at = end + 1;
      continue;
    }
    while (in_word(end))
      end++;
    const char *word = gs_strndup(arena, at, (size_t)(end - at));
    if (is_plain_word(word))
      GS_PUSH(arena, &words, word);
    at = end;
  }
  return gs_join(arena, &words, " ");
}

const char *gs_failure_key(gs_arena *arena, const gs_trial *trial) {
  static const char *const differences[] = {
      [GS_VALUES_DIFFER] = "wrong values", [GS_SHAPES_DIFFER] = "wrong shape", [GS_DTYPES_DIFFER] = "wrong dtype"};
  if (trial->result == GS_MISMATCH)
    return differences[trial->difference.kind];
  if (trial->result == GS_OPTIMISER_ERROR)
    return gs_format(arena, "error: %s", gs_normalise_message(arena, trial->detail));
  return trial->result == GS_CRASH ? trial->detail : gs_result_name(trial->result);
}

bool gs_graft_is_blamed(gs_arena *arena, const gs_target *target, const gs_graft *graft, const gs_strings *passes) {
  gs_strings aimed = gs_aimed_passes(arena, target, graft);
  GS_EACH (pass, aimed)
    if (gs_contains(passes, *pass))
      return true;
  return false;
}

static const char *passes_and_failure(gs_arena *arena, const gs_finding *finding) {
  return gs_format(arena, "%s: %s", finding->passes.count ? gs_join(arena, &finding->passes, " + ") : "no pass",
                   gs_failure_key(arena, &finding->trial));
}

// An error's message tells its cause. For other failures, the best guess before reduction is how the test was made.
const char *gs_symptom(gs_arena *arena, const gs_target *target, const gs_finding *finding) {
  gs_text symptom = {.arena = arena};
  gs_put(&symptom, passes_and_failure(arena, finding));
  if (finding->trial.result == GS_OPTIMISER_ERROR)
    return gs_text_string(&symptom);
  bool any_blamed = false;
  GS_EACH (graft, finding->test.grafts)
    any_blamed = any_blamed || gs_graft_is_blamed(arena, target, graft, &finding->passes);
  GS_EACH (graft, finding->test.grafts)
    if (!any_blamed || gs_graft_is_blamed(arena, target, graft, &finding->passes))
      gs_putf(&symptom, "; %s (%s)", graft->pattern, graft->near_miss ? gs_normalise_message(arena, graft->near_miss) : "");
  return gs_text_string(&symptom);
}

// One bug can fail in many ways, so what the pass overlooks comes before how it fails. Passes after the first only take
// its pattern over.
const char *gs_bucket(gs_arena *arena, const gs_target *target, const gs_finding *finding) {
  const char *pass = finding->passes.count ? finding->passes.items[0] : "no pass";
  if (finding->conditions.count)
    return gs_format(arena, "%s: fails given %s", pass, gs_join(arena, &finding->conditions, " and "));
  const char *failure = gs_format(arena, "%s: %s", pass, gs_failure_key(arena, &finding->trial));
  if (finding->trial.difference.kind != GS_VALUES_DIFFER)
    return failure;
  gs_strings operators = gs_model_operators(arena, finding->test.model);
  gs_strings neutral = gs_operator_list(arena, target, "neutral_operators");
  GS_KEEP(op, operators, !gs_contains(&neutral, *op));
  return operators.count ? gs_format(arena, "%s in %s", failure, gs_join(arena, &operators, ", ")) : failure;
}
