// Runs a case on a target without optimisation, and holds the result against the rule's prediction.
#include "jobs/rules/trial.h"

#include <math.h>
#include <string.h>

enum { MAX_OUTPUT_ELEMENTS = 1 << 20, MAX_MESSAGE = 240 };

const char *gs_trial_kind_name(gs_trial_kind kind) {
  static const char *const names[] = {"agrees",          "not run",       "unsupported",      "crashes on invalid",
                                      "accepts invalid", "rejects valid", "crashes on valid", "other type",
                                      "other values",    "rule fails"};
  return names[kind];
}

static int64_t version_of(const gs_model *model) {
  return gs_opset_version(&model->opsets, gs_case_node(model)->domain);
}

// Whether the operator takes nothing but indices where the node reads the tensor.
static bool is_index(const gs_subject *subject, const gs_model *model, const char *name) {
  const gs_strings *inputs = &gs_case_node(model)->inputs;
  for (size_t i = 0; i < inputs->count; i++)
    if (gs_same(inputs->items[i], name))
      return !(gs_allowed_dtypes(subject->book, subject->op, version_of(model), false, i) &
               ~(GS_DTYPE_BIT(GS_INT32) | GS_DTYPE_BIT(GS_INT64)));
  return false;
}

// A word that the node lists, such as a stop word or a key, since those are the ones that it acts on.
static gs_bytes word_for(const gs_node *node, int number) {
  GS_EACH (attr, node->attrs)
    if (number && attr->kind == GS_ATTR_STRINGS && attr->strings.count)
      return attr->strings.items[0];
  return (gs_bytes){number ? "1" : "0", 1};
}

static gs_tensor filled(gs_arena *arena, const gs_node *node, const gs_value *input, int number) {
  gs_ints dims = {0};
  GS_EACH (dim, input->type.dims)
    GS_PUSH(arena, &dims, dim->size);
  gs_tensor tensor = gs_tensor_new(arena, input->name, input->type.dtype, dims.items, dims.count);
  for (size_t i = gs_tensor_count(&tensor); i-- > 0;)
    if (tensor.dtype == GS_STRING)
      ((gs_bytes *)tensor.data)[i] = word_for(node, number);
    else if (gs_dtype_about(tensor.dtype)->kind != GS_CLASS_OTHER)
      gs_tensor_set_real(&tensor, i, number);
  return tensor;
}

// Indices are 0 and everything else is 1; or, if `swapped`, the other way round.
static gs_outcome run_case(gs_arena *arena, const gs_bench *bench, const gs_subject *subject, const gs_model *model,
                           bool swapped) {
  gs_test test = {.model = gs_copy_model(arena, model), .config = bench->side->config};
  if (model->ir_version > bench->side->target->support.newest_ir_version)
    test.model->ir_version = bench->side->target->support.newest_ir_version;
  GS_EACH (input, model->graph.inputs)
    if (input->type.kind == GS_TYPE_TENSOR)
      GS_PUSH(arena, &test.inputs,
              filled(arena, gs_case_node(model), input, is_index(subject, model, input->name) == swapped));
  return gs_worker_run(arena, bench->worker, &(gs_job){.test = &test, .mode = GS_PLAIN, .skip_passes = true});
}

static bool is_too_large(const gs_prediction *ours) {
  for (size_t i = 0; i < ours->output_count; i++) {
    double count = 1;
    for (size_t j = 0; ours->outputs[i]->ranked && j < ours->outputs[i]->rank; j++)
      count *= fmax(1, (double)gs_bounds(ours->outputs[i]->dims[j]).low);
    if (count > MAX_OUTPUT_ELEMENTS)
      return true;
  }
  return false;
}

static bool has_empty_input(const gs_model *model) {
  GS_EACH (input, model->graph.inputs)
    GS_EACH (dim, input->type.dims)
      if (!dim->size)
        return true;
  GS_EACH (tensor, model->graph.initializers)
    if (!gs_tensor_count(tensor))
      return true;
  return false;
}

static bool has_type(const gs_tensor *tensor, const gs_fact *fact) {
  if (gs_is_const(fact->dtype) && fact->dtype.value && fact->dtype.value != tensor->dtype)
    return false;
  if (fact->ranked && fact->rank != tensor->dims.count)
    return false;
  for (size_t i = 0; fact->ranked && i < fact->rank; i++) {
    gs_interval bounds = gs_bounds(fact->dims[i]);
    int64_t size = tensor->dims.items[i];
    if (size >= 0 && (size < bounds.low || size > bounds.high))
      return false;
  }
  return true;
}

static bool has_values(const gs_tensor *tensor, const gs_fact *fact) {
  if (tensor->missing || fact->values.kind != GS_VAL_LIST || !gs_dtype_is_integer(tensor->dtype))
    return true;
  for (size_t i = 0; i < fact->values.list.count && i < gs_tensor_count(tensor); i++) {
    gs_val value = fact->values.list.items[i];
    if (value.kind == GS_VAL_INT && gs_is_const(value.term) && value.term.value != gs_tensor_int(tensor, i))
      return false;
  }
  return true;
}

// What the target does not report, such as an output that it cannot infer, is not compared.
static gs_trial_kind compare_output(gs_arena *arena, const gs_tensors *reported, const char *name,
                                    const gs_fact *fact) {
  const gs_tensor *tensor = gs_find_tensor(reported, name);
  if (fact->kind == GS_TYPE_TENSOR && tensor)
    return !has_type(tensor, fact) ? GS_OTHER_TYPE : !has_values(tensor, fact) ? GS_OTHER_VALUES : GS_AGREES;
  if (fact->kind != GS_TYPE_SEQUENCE || fact->values.kind != GS_VAL_LIST)
    return GS_AGREES;
  for (size_t i = 0;; i++) {
    const char *item = gs_format(arena, "%s[%zu]", name, i);
    if (!gs_find_tensor(reported, item))
      return i == 0 || i == fact->values.list.count ? GS_AGREES : GS_OTHER_TYPE;
    gs_trial_kind kind = i < fact->values.list.count
                             ? compare_output(arena, reported, item, fact->values.list.items[i].fact)
                             : GS_OTHER_TYPE;
    if (kind != GS_AGREES)
      return kind;
  }
}

static gs_trial_kind judge(gs_arena *arena, const gs_model *model, const gs_prediction *ours,
                           const gs_outcome *outcome) {
  bool valid = ours->verdict == GS_PROVED;
  switch (outcome->status) {
  case GS_WORKER_BROKEN:
    return GS_NOT_RUN;
  case GS_UNSUPPORTED:
    return valid ? GS_LACKS : GS_NOT_RUN;
  case GS_REJECTED:
  case GS_FAILED:
    return valid ? GS_REJECTS_VALID : GS_AGREES;
  case GS_CRASHED:
  case GS_HUNG:
    return valid ? GS_CRASHES_ON_VALID : GS_CRASHES_ON_INVALID;
  case GS_RAN:
    break;
  }
  gs_trial_kind kind = valid ? GS_AGREES : GS_ACCEPTS_INVALID;
  for (size_t i = 0; kind == GS_AGREES && i < ours->output_count; i++)
    kind = compare_output(arena, &outcome->outputs, model->graph.outputs.items[i].name, ours->outputs[i]);
  return kind;
}

// On one line, and no longer than its end needs: compilers put the cause last.
static const char *short_message(gs_arena *arena, const char *message) {
  gs_text out = {.arena = arena};
  for (const char *word = message; *(word += strspn(word, " \t\r\n")); word += strcspn(word, " \t\r\n"))
    gs_putf(&out, "%s%.*s", out.size ? " " : "", (int)strcspn(word, " \t\r\n"), word);
  const char *cut = out.size > MAX_MESSAGE ? strchr(out.data + out.size - MAX_MESSAGE, ' ') : NULL;
  return cut ? gs_format(arena, "...%s", cut) : gs_text_string(&out);
}

static const char *outcome_text(gs_arena *arena, const gs_outcome *outcome, bool with_values) {
  if (outcome->status != GS_RAN)
    return short_message(arena, outcome->message);
  gs_text out = {.arena = arena};
  GS_EACH (tensor, outcome->outputs) {
    gs_type type = gs_tensor_type(arena, tensor->dtype, tensor->dims.items, tensor->dims.count);
    GS_EACH (dim, type.dims)
      dim->kind = dim->size < 0 ? GS_DIM_UNKNOWN : dim->kind;
    gs_put(&out, out.size ? ", " : "");
    gs_print_type(&out, &type);
    for (size_t i = 0; with_values && i < gs_tensor_count(tensor) && i < GS_MAX_VALUES; i++)
      gs_putf(&out, "%s%lld", i ? ", " : " = ", (long long)gs_tensor_int(tensor, i));
  }
  return out.size ? out.data : "accepted";
}

bool gs_same_prediction(gs_arena *arena, const gs_prediction *a, const gs_prediction *b) {
  return a->verdict == b->verdict &&
         (a->verdict != GS_PROVED || gs_same(gs_prediction_text(arena, a), gs_prediction_text(arena, b)));
}

bool gs_same_disagreement(const gs_trial *a, const gs_trial *b) {
  return a->kind == b->kind && gs_same(a->cause, b->cause) && !a->why == !b->why;
}

const char *gs_corner_of(gs_arena *arena, const gs_side *side, const gs_subject *subject, const gs_model *model) {
  gs_prediction within =
      gs_predict(arena, subject, model, &(gs_exec){.support = &side->target->support, .skip_kernels = true});
  return within.broken && within.broken->kind == GS_NEED_TARGET ? within.cause : NULL;
}

static void look_up(gs_arena *arena, const gs_bench *bench, const gs_subject *subject, const gs_model *model,
                    gs_trial *trial) {
  gs_subject builtin = gs_subject_in(&(gs_subject){.op = subject->op, .first = version_of(model)}, bench->builtin);
  gs_prediction usual = trial->ours;
  if (builtin.rule && (builtin.rule != subject->rule || builtin.book != subject->book))
    usual = gs_predict(arena, &builtin, model, NULL);
  if (!gs_same_prediction(arena, &usual, &trial->ours))
    return;
  const char *corner = usual.verdict == GS_PROVED ? gs_corner_of(arena, bench->side, subject, model) : NULL;
  const char *cause = corner ? corner : usual.cause ? usual.cause : trial->cause;
  const gs_ruling *known = gs_find_ruling(&bench->side->known, subject->op, version_of(model),
                                          gs_trial_kind_name(trial->kind), cause, trial->empty);
  if (!known && !corner)
    return;
  trial->cause = known ? known->cause : cause;
  trial->side = known ? known->side : "rule";
  trial->why = known ? known->why : "it is one of the target's corners";
}

gs_trial gs_try_case(gs_arena *arena, const gs_bench *bench, const gs_subject *subject, const gs_model *model) {
  gs_trial trial = {GS_NOT_RUN, gs_predict(arena, subject, model, NULL), .empty = has_empty_input(model)};
  trial.cause = trial.ours.cause;
  GS_EACH (doubt, trial.ours.path->doubts)
    trial.kind = doubt->is_error ? GS_RULE_FAILS : trial.kind;
  if (trial.kind == GS_RULE_FAILS || trial.ours.verdict == GS_UNDECIDED || is_too_large(&trial.ours))
    return trial;
  const gs_def *judges = gs_find_def(bench->side->target->support.declarations, "judges_validity");
  if (trial.ours.verdict != GS_PROVED && judges && gs_same(judges->result->name, "false"))
    return trial; // What it makes of an invalid node says nothing of the rule.
  gs_outcome outcome = run_case(arena, bench, subject, model, false);
  if (outcome.status == GS_FAILED && trial.ours.verdict == GS_PROVED) {
    gs_outcome again = run_case(arena, bench, subject, model, true);
    outcome = again.status == GS_RAN ? again : outcome;
  }
  trial.kind = judge(arena, model, &trial.ours, &outcome);
  if (trial.kind <= GS_NOT_RUN)
    return trial;
  trial.theirs = outcome_text(arena, &outcome, trial.kind == GS_OTHER_VALUES);
  if (!trial.cause)
    trial.cause = outcome.status == GS_RAN ? "" : gs_without_numbers(arena, trial.theirs);
  if (bench->side->use_known)
    look_up(arena, bench, subject, model, &trial);
  return trial;
}
