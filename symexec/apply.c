// Applies to one call what is declared of its operator: signature, rule, kernels, corners and ranges.
#include <math.h>

#include "symexec/eval.h"

// An integer written for a float attribute.
static gs_val as_declared(gs_val value, gs_attr_kind kind) {
  double real;
  return kind == GS_ATTR_FLOAT && gs_as_real(value, &real) ? gs_real_val(real) : value;
}

static void bind_attributes(gs_eval *eval, const gs_rule *rule) {
  GS_EACH (attr, rule->attrs) {
    const gs_argument *given = NULL;
    GS_EACH (argument, eval->call->attrs)
      if (gs_same(argument->name, attr->name))
        given = argument;
    gs_bind(eval, attr->name,
            given              ? as_declared(given->value, attr->kind)
            : attr->no_default ? GS_ABSENT
                               : gs_attr_val(eval->path, attr));
  }
}

// The parameter's value, out of a list of facts.
static gs_val argument_for(gs_eval *eval, const gs_value *parameter, const gs_fact *const *facts, size_t count,
                           size_t position) {
  if (!parameter->variadic)
    return position < count && facts[position] ? gs_fact_val(facts[position]) : GS_ABSENT;
  size_t rest = count > position ? count - position : 0;
  gs_val *items = GS_ARRAY(eval->path->arena, gs_val, rest);
  for (size_t i = 0; i < rest; i++)
    items[i] = facts[position + i] ? gs_fact_val(facts[position + i]) : GS_ABSENT;
  return gs_list_val(items, rest);
}

static const char *argument_name(const gs_eval *eval, const gs_value *parameter, size_t position) {
  const gs_node *node = eval->call->node;
  return node && position < node->inputs.count ? node->inputs.items[position] : parameter->name;
}

static bool bind_inputs(gs_eval *eval, const gs_rule *rule) {
  const gs_call *call = eval->call;
  bind_attributes(eval, rule);
  for (size_t i = 0; i < rule->inputs.count; i++) {
    const gs_value *parameter = &rule->inputs.items[i];
    gs_bind(eval, parameter->name, argument_for(eval, parameter, call->inputs.items, call->inputs.count, i));
    for (size_t k = i; k < call->inputs.count && (k == i || parameter->variadic); k++)
      if (call->inputs.items[k] &&
          !gs_match_type(eval, &parameter->type, call->inputs.items[k], argument_name(eval, parameter, k)))
        return false;
  }
  GS_EACH (parameter, rule->inputs)
    if (parameter->optional || parameter->variadic)
      gs_bind_variables(eval, &parameter->type, GS_ABSENT);
  return true;
}

static void bind_outputs(gs_eval *eval, const gs_rule *rule) {
  const gs_call *call = eval->call;
  for (size_t i = 0; i < rule->outputs.count; i++)
    gs_bind(eval, rule->outputs.items[i].name,
            argument_for(eval, &rule->outputs.items[i], (const gs_fact *const *)call->outputs, call->output_count, i));
}

// The fact for one output; `item` counts within a variadic one.
static gs_fact *make_output(gs_eval *eval, const gs_value *output, size_t item) {
  if (output->type.kind != GS_TYPE_NONE)
    return gs_build_fact(eval, &output->type);
  const gs_val *bound = gs_bound(eval, output->name);
  gs_val value = bound ? *bound : gs_fault(eval, "output '%s' has neither a type nor a `let`", output->name);
  if (output->variadic && gs_expect(eval, value, GS_VAL_LIST, "a variadic output"))
    value = item < value.list.count ? value.list.items[item] : gs_fault(eval, "'%s' has too few items", output->name);
  if (!gs_expect(eval, value, GS_VAL_FACT, "an output"))
    return gs_unknown_fact(eval->path);
  return gs_duplicate(eval->path->arena, value.fact, 1, sizeof(gs_fact));
}

static bool make_outputs(gs_eval *eval, const gs_rule *rule, gs_call *call) {
  gs_fact **outputs = GS_ARRAY(eval->path->arena, gs_fact *, call->output_count);
  size_t declared = rule->outputs.count;
  bool variadic = declared && rule->outputs.items[declared - 1].variadic;
  for (size_t i = 0; i < call->output_count; i++) {
    size_t position = i >= declared && variadic ? declared - 1 : i;
    outputs[i] = position < declared ? make_output(eval, &rule->outputs.items[position], i - position)
                                     : gs_unknown_fact(eval->path);
    bool open = outputs[i]->kind == GS_TYPE_NONE ||
                (outputs[i]->kind == GS_TYPE_TENSOR && (!outputs[i]->ranked || gs_is(outputs[i]->dtype, GS_UNDEFINED)));
    if (open)
      gs_give_up(eval, NULL);
  }
  call->outputs = outputs;
  return !eval->stopped;
}

// The outputs that a `value` or `range` clause names, as [first, end).
static size_t named_outputs(const gs_eval *eval, const gs_rule *rule, const gs_clause *clause, size_t *end) {
  const gs_value *output = gs_find_value(&rule->outputs, clause->name);
  size_t count = eval->call->output_count, first = output ? (size_t)(output - rule->outputs.items) : count;
  *end = first < count && !output->variadic ? first + 1 : count;
  return first;
}

static bool is_small(const gs_fact *fact) {
  int64_t size = fact->kind == GS_TYPE_TENSOR && fact->ranked ? 1 : GS_MAX_DIM;
  for (size_t i = 0; i < fact->rank; i++) {
    if (fact->dims[i].node || fact->dims[i].value > GS_MAX_VALUES || size > GS_MAX_VALUES)
      return false;
    size *= fact->dims[i].value;
  }
  return size <= GS_MAX_VALUES;
}

// For a variadic output, the clause gives a list for each.
static void give_values(gs_eval *eval, const gs_rule *rule, const gs_clause *clause) {
  size_t end, first = named_outputs(eval, rule, clause, &end);
  for (size_t i = first; i < end; i++)
    if (!is_small(eval->call->outputs[i]))
      return;
  if (first >= end)
    return;
  eval->clause = clause;
  gs_val values = gs_eval_quietly(eval, clause->expr);
  eval->clause = NULL;
  if (!rule->outputs.items[first].variadic)
    gs_give_values(eval->path, eval->call->outputs[first], values);
  else if (values.kind == GS_VAL_LIST && values.list.count == end - first)
    for (size_t i = first; i < end; i++)
      gs_give_values(eval->path, eval->call->outputs[i], values.list.items[i - first]);
}

static bool run_rule(gs_eval *eval, const gs_rule *rule, gs_call *call) {
  if (!bind_inputs(eval, rule))
    return false;
  GS_EACH (clause, rule->clauses)
    if ((clause->kind == GS_CLAUSE_LET || clause->kind == GS_CLAUSE_REQUIRE) && !gs_eval_clause(eval, clause))
      return false;
  if (!make_outputs(eval, rule, call))
    return false;
  bind_outputs(eval, rule);
  GS_EACH (clause, rule->clauses) {
    if (clause->kind == GS_CLAUSE_VALUE) {
      give_values(eval, rule, clause);
    } else if (clause->kind == GS_CLAUSE_ENSURE && eval->exec->invariants) {
      gs_eval claim = *eval;
      claim.kind = claim.safety_kind = GS_NEED_INVARIANT;
      gs_eval_clause(&claim, clause);
    }
  }
  return !eval->stopped;
}

static void add_risk(gs_eval *eval, const gs_clause *clause) {
  GS_PUSH(eval->path->arena, &eval->exec->risks, (gs_risk){eval->call->node, clause});
}

static void bound_output(gs_eval *eval, gs_fact *fact, double low, double high);

// The items are shared with other facts, so copies are bounded.
static void bound_items(gs_eval *eval, gs_fact *sequence, double low, double high) {
  size_t count = sequence->values.list.count;
  gs_val *items = GS_ARRAY(eval->path->arena, gs_val, count);
  for (size_t i = 0; i < count; i++) {
    gs_fact *item = gs_duplicate(eval->path->arena, sequence->values.list.items[i].fact, 1, sizeof *item);
    bound_output(eval, item, low, high);
    items[i] = gs_fact_val(item);
  }
  sequence->values = gs_list_val(items, count);
}

static void bound_output(gs_eval *eval, gs_fact *fact, double low, double high) {
  if (fact->kind == GS_TYPE_SEQUENCE && fact->values.kind == GS_VAL_LIST)
    bound_items(eval, fact, low, high);
  if (fact->kind != GS_TYPE_TENSOR || fact->dtype.node ||
      (fact->values.kind == GS_VAL_LIST && gs_bound_by_contents(fact)))
    return;
  const gs_dtype_info *info = gs_dtype_about(fact->dtype.value);
  bool inside = low >= info->lowest && high <= info->highest, real = info->kind == GS_CLASS_FLOAT;
  if (real && !inside)
    add_risk(eval, NULL);
  // Integers wrap around, so a bound past either end says nothing.
  fact->low = inside || (real && low >= info->lowest) ? fmin(low, info->highest) : info->lowest;
  fact->high = inside || (real && high <= info->highest) ? fmax(high, info->lowest) : info->highest;
}

static void give_range(gs_eval *eval, const gs_rule *rule, const gs_clause *clause) {
  size_t end, first = named_outputs(eval, rule, clause, &end);
  gs_val range = first < end ? gs_eval_quietly(eval, clause->expr) : GS_UNKNOWN;
  double low, high;
  if (range.kind == GS_VAL_LIST && range.list.count == 2 && gs_as_real(range.list.items[0], &low) &&
      gs_as_real(range.list.items[1], &high))
    for (size_t i = first; i < end; i++)
      bound_output(eval, eval->call->outputs[i], low, high);
}

// A `corner` or a `ranges`, which sees the outputs too.
static bool run_note(const gs_eval *main, const gs_rule *note, gs_constraint_kind kind) {
  gs_eval eval = gs_eval_for(main->exec, main->call);
  eval.kind = eval.safety_kind = kind;
  if (note->kind == GS_RULE_CORNER)
    eval.rules = eval.exec->support->declarations;
  if (!bind_inputs(&eval, note))
    return false;
  bind_outputs(&eval, note);
  GS_EACH (clause, note->clauses) {
    if (clause->kind == GS_CLAUSE_RANGE) {
      give_range(&eval, note, clause);
    } else if (clause->kind == GS_CLAUSE_PREFER) {
      gs_val holds = gs_eval_quietly(&eval, clause->expr);
      if (holds.kind != GS_VAL_BOOL || !gs_is(holds.term, 1))
        add_risk(&eval, clause);
    } else if (!gs_eval_clause(&eval, clause)) {
      return false;
    }
  }
  return true;
}

static bool run_notes(gs_eval *eval) {
  const gs_exec *exec = eval->exec;
  const gs_call *call = eval->call;
  if (exec->support && !exec->skip_corners) {
    gs_declarations corners =
        gs_find_declarations(eval->path->arena, exec->support->declarations, GS_RULE_CORNER, call->op, call->version);
    GS_EACH (corner, corners)
      if (!run_note(eval, corner->rule, GS_NEED_TARGET))
        return false;
  }
  const gs_rule *ranges = exec->ranges ? gs_find_rule(exec->rules, GS_RULE_RANGES, call->op, call->version) : NULL;
  return !ranges || run_note(eval, ranges, GS_NEED_VALUES);
}

static void mark_constants(const gs_call *call) {
  bool constant = call->inputs.count > 0;
  GS_EACH (input, call->inputs)
    constant &= !*input || (*input)->constant;
  for (size_t i = 0; i < call->output_count; i++) {
    gs_fact *output = call->outputs[i];
    output->constant =
        constant || output->data || (output->kind == GS_TYPE_TENSOR && output->values.kind == GS_VAL_LIST);
  }
}

bool gs_enter_rule(gs_eval *eval, const gs_rule *rule, gs_call *call) {
  const gs_declaration *signature = gs_find_declaration(eval->exec->rules, GS_RULE_SIGNATURE, call->op, call->version),
                       own = {rule};
  return gs_check_signature(eval, signature ? signature : &own) && run_rule(eval, rule, call);
}

static bool apply(gs_eval *eval, const gs_rule *rule, gs_call *call) {
  const gs_exec *exec = eval->exec;
  const gs_declaration *signature = gs_find_declaration(exec->rules, GS_RULE_SIGNATURE, call->op, call->version),
                       own = {rule};
  bool kernels = exec->support && !exec->skip_kernels;
  if (!gs_check_signature(eval, signature ? signature : &own) || (kernels && !gs_check_kernels(eval)) ||
      !run_rule(eval, rule, call) || (signature && !gs_check_output_dtypes(eval, signature)) ||
      (kernels && !gs_check_kernels(eval)))
    return false;
  mark_constants(call);
  for (size_t i = 0; exec->ranges && i < call->output_count; i++)
    if (call->outputs[i]->data && !call->inputs.count)
      gs_bound_by_contents(call->outputs[i]);
  return run_notes(eval);
}

bool gs_apply_rule(gs_exec *exec, const gs_rule *rule, gs_call *call) {
  gs_path *path = exec->path;
  gs_eval eval = gs_eval_for(exec, call);
  size_t doubts = path->doubts.count;
  call->outputs = NULL;
  if (apply(&eval, rule, call))
    return true;
  call->outputs = GS_ARRAY(path->arena, gs_fact *, call->output_count);
  for (size_t i = 0; i < call->output_count; i++)
    call->outputs[i] = gs_unknown_fact(path);
  // A mistake in the rule leaves the node undecided, not invalid.
  return !path->dead && path->doubts.count > doubts && path->doubts.items[path->doubts.count - 1].is_error;
}
