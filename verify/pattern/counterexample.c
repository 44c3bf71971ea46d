#include "verify/pattern/counterexample.h"

#include "verify/explain.h"

static void put_value(gs_text *out, const gs_path *path, gs_val value, const int64_t *witness) {
  int64_t number;
  if (value.kind == GS_VAL_LIST) {
    gs_put(out, "[");
    for (size_t i = 0; i < value.list.count; i++) {
      gs_put(out, i ? ", " : "");
      put_value(out, path, value.list.items[i], witness);
    }
    gs_put(out, "]");
    return;
  }
  bool has_term = value.kind == GS_VAL_INT || value.kind == GS_VAL_BOOL || value.kind == GS_VAL_STRING;
  if (has_term && gs_evaluate(value.term, witness, &number))
    value.term = gs_const(number);
  gs_print_val(out, path, value);
}

static void put_variable(gs_text *out, const gs_explorer *explorer, const char *name, bool is_dtype,
                         const int64_t *witness) {
  const gs_val *value = gs_map_get(&explorer->instance.variables, name);
  int64_t dtype;
  if (!value || value->kind == GS_VAL_FACT)
    return;
  gs_putf(out, "%s%s = ", out->size ? ", " : "", name);
  if (is_dtype && value->kind == GS_VAL_INT && gs_evaluate(value->term, witness, &dtype))
    gs_put(out, gs_dtype_name(dtype));
  else
    put_value(out, explorer->path, *value, witness);
}

const char *gs_variables_text(const gs_explorer *explorer, const int64_t *witness) {
  gs_arena *arena = explorer->path->arena;
  gs_text text = {.arena = arena};
  gs_strings dtypes = {0}, names = {0};
  GS_EACH (input, explorer->pattern->body.inputs) {
    if (input->type.dtype_variable && !gs_contains(&dtypes, input->type.dtype_variable))
      GS_PUSH(arena, &dtypes, input->type.dtype_variable);
    GS_EACH (dim, input->type.dims)
      gs_expr_free_names(arena, dim->kind == GS_DIM_NAMED ? gs_expr_named(arena, GS_EXPR_NAME, dim->name) : dim->expr,
                         &names);
    gs_expr_free_names(arena, input->fill, &names);
  }
  GS_EACH (attr, explorer->pattern->variables)
    gs_expr_free_names(arena, gs_expr_named(arena, GS_EXPR_NAME, attr->name), &names);
  GS_EACH (name, dtypes)
    put_variable(&text, explorer, *name, true, witness);
  GS_EACH (name, names)
    put_variable(&text, explorer, *name, false, witness);
  return gs_text_string(&text);
}

static const char *inputs_text(const gs_explorer *explorer, const int64_t *witness) {
  gs_text text = {.arena = explorer->path->arena};
  const gs_values *inputs = &explorer->pattern->body.inputs;
  for (size_t i = 0; i < inputs->count; i++) {
    const gs_fact *fact = explorer->instance.inputs[i];
    gs_putf(&text, "%s%s %s", i ? ", " : "", gs_fact_text(explorer->path, fact, witness), inputs->items[i].name);
    if (inputs->items[i].is_const && fact->values.kind == GS_VAL_LIST && gs_is(fact->dtype, GS_INT64)) {
      gs_put(&text, " = ");
      put_value(&text, explorer->path, fact->values, witness);
    }
  }
  return gs_text_string(&text);
}

static void note_instance(const gs_explorer *explorer, const int64_t *witness, gs_diags *diags) {
  const char *variables = gs_variables_text(explorer, witness);
  gs_note(diags, explorer->pattern->span, "counterexample in opset %lld%s%s", (long long)explorer->setup.opset,
          *variables ? ": " : "", variables);
  gs_label(diags, "with %s", inputs_text(explorer, witness));
}

static bool is_false_at(gs_term term, const int64_t *witness) {
  int64_t holds;
  return gs_evaluate(term, witness, &holds) && !holds;
}

static bool contains(gs_span outer, gs_span inner) {
  return outer.source == inner.source && outer.begin <= inner.begin && inner.end <= outer.end;
}

void gs_report_wrong_output(const gs_explorer *explorer, const int64_t *witness, gs_diags *diags) {
  const gs_pattern *pattern = explorer->pattern;
  GS_EACH (claim, explorer->path->constraints) {
    if (claim->kind != GS_NEED_DECLARED || claim->assumed || !is_false_at(claim->term, witness))
      continue;
    gs_error(diags, gs_span_or(claim->span, pattern->span),
             "pattern '%s' declares a type that does not follow from its body", pattern->name);
    gs_label(diags, "%s", gs_explain(explorer->path, claim));
    note_instance(explorer, witness, diags);
    GS_EACH (output, pattern->body.outputs) {
      const gs_fact *fact = gs_lookup(explorer->instance.scope, output->name);
      if (fact && contains(output->span, claim->span))
        gs_label(diags, "with %s, '%s' is %s", inputs_text(explorer, witness), output->name,
                 gs_fact_text(explorer->path, fact, witness));
    }
    return;
  }
  gs_error(diags, pattern->span, "pattern '%s' declares a type that does not follow from its body", pattern->name);
}

static bool report_invalid_rewrite(const gs_explorer *explorer, const int64_t *witness, gs_diags *diags) {
  const gs_path *path = explorer->path;
  for (size_t i = explorer->instance.rewrite_from; i < path->constraints.count; i++) {
    const gs_constraint *claim = &path->constraints.items[i];
    if (claim->assumed || !is_false_at(claim->term, witness))
      continue;
    gs_error(diags, gs_span_or(claim->span, explorer->pattern->span),
             "pattern '%s' becomes an invalid graph, with every `when` true", explorer->pattern->name);
    gs_label(diags, "%s", gs_explain(path, claim));
    return true;
  }
  return false;
}

static gs_span maker_of(const gs_pattern *pattern, const char *name) {
  GS_EACH (node, pattern->becomes->nodes)
    if (gs_contains(&node->outputs, name))
      return node->span;
  return pattern->span;
}

static bool report_changed_type(const gs_explorer *explorer, const int64_t *witness, gs_diags *diags) {
  const gs_pattern *pattern = explorer->pattern;
  for (size_t i = 0; explorer->instance.rewritten && i < pattern->body.outputs.count; i++) {
    const char *name = pattern->body.outputs.items[i].name;
    const char *before = gs_fact_text(explorer->path, explorer->instance.outputs[i], witness);
    const char *after = gs_fact_text(explorer->path, explorer->instance.rewritten[i], witness);
    if (gs_same(before, after))
      continue;
    gs_error(diags, maker_of(pattern, name),
             "the rewrite of pattern '%s' changes the type of '%s', with every `when` true", pattern->name, name);
    gs_label(diags, "gives %s, where the body gives %s", after, before);
    return true;
  }
  return false;
}

void gs_report_wrong_rewrite(const gs_explorer *explorer, const int64_t *witness, gs_diags *diags) {
  if (!report_invalid_rewrite(explorer, witness, diags) && !report_changed_type(explorer, witness, diags))
    gs_error(diags, explorer->pattern->span, "the rewrite of pattern '%s' does not keep its types",
             explorer->pattern->name);
  note_instance(explorer, witness, diags);
}

// The constants are those of the first model that the pattern does not spell out.
static void note_inputs(gs_arena *arena, const gs_pattern *pattern, const gs_counterexample *example, gs_diags *diags) {
  const gs_model *before = &example->pair.before;
  gs_strings inputs = {0};
  GS_EACH (tensor, example->difference.inputs)
    GS_PUSH(arena, &inputs, gs_input_text(arena, tensor));
  GS_EACH (tensor, before->graph.initializers) {
    const gs_value *declared = gs_find_value(&pattern->body.inputs, tensor->name);
    if (declared && !declared->fill)
      GS_PUSH(arena, &inputs, gs_input_text(arena, tensor));
  }
  const char *variables = example->pair.variables;
  gs_note(diags, pattern->span, "counterexample in opset %lld%s%s", (long long)gs_opset_version(&before->opsets, ""),
          *variables ? ": " : "", variables);
  if (inputs.count)
    gs_label(diags, "with %s", gs_join(arena, &inputs, ", "));
}

void gs_report_values(gs_arena *arena, const gs_pattern *pattern, const gs_rewrite_proof *proof, gs_diags *diags) {
  if (proof->verdict == GS_UNDECIDED)
    gs_warning(diags, pattern->span, "the values of pattern '%s' are undecided: %s", pattern->name, proof->reason);
  const gs_counterexample *example = proof->counterexample ? proof->counterexample : proof->special;
  if (!example)
    return;
  const char *output = pattern->body.outputs.items[example->difference.output].name;
  if (proof->counterexample)
    gs_error(diags, maker_of(pattern, output),
             "the rewrite of pattern '%s' changes the value of '%s', with every `when` true", pattern->name, output);
  else
    gs_warning(diags, maker_of(pattern, output),
               "the rewrite of pattern '%s' holds for real numbers, but changes a NaN or an infinity", pattern->name);
  gs_label(diags, "%s", example->difference.text);
  note_inputs(arena, pattern, example, diags);
}

void gs_report_guards(const gs_pattern *pattern, const gs_strings *guards, gs_diags *diags) {
  GS_EACH (guard, *guards)
    gs_note(diags, pattern->becomes->span, "%s: when %s",
            guard == guards->items ? "it is proved with one more line" : "or else with", *guard);
}
