// From a symbolic instance and a witness to an ordinary graph.
#include "symexec/instance_state.h"

typedef struct realiser {
  gs_arena *arena;
  gs_eval *eval;
  const int64_t *witness;
} realiser;

static bool number_of(const realiser *job, gs_val value, gs_val *number) {
  int64_t integer;
  if ((value.kind == GS_VAL_INT || value.kind == GS_VAL_BOOL) && gs_evaluate(value.term, job->witness, &integer))
    *number = gs_int_val(gs_const(integer));
  else if (value.kind == GS_VAL_REAL)
    *number = value;
  else
    return false;
  return true;
}

static bool fill_tensor(const realiser *job, const gs_value *input, gs_val fill, gs_tensor *tensor) {
  gs_ints dims = {0};
  size_t count;
  GS_EACH (dim, input->type.dims)
    GS_PUSH(job->arena, &dims, dim->kind == GS_DIM_FIXED ? dim->size : -1);
  if (!gs_element_count(dims.items, dims.count, &count) || count > (size_t)GS_MAX_DIM / 8 ||
      gs_dtype_about(input->type.dtype)->kind == GS_CLASS_OTHER ||
      (fill.kind == GS_VAL_LIST && fill.list.count != count))
    return false;
  *tensor = gs_tensor_new(job->arena, input->name, input->type.dtype, dims.items, dims.count);
  for (size_t i = 0; i < count; i++) {
    gs_val number;
    if (!number_of(job, fill.kind == GS_VAL_LIST ? fill.list.items[i] : fill, &number))
      return false;
    if (number.kind == GS_VAL_REAL)
      gs_tensor_set_real(tensor, i, number.real);
    else
      gs_tensor_set_int(tensor, i, number.term.value);
  }
  return true;
}

static const gs_expr *range_in_numbers(const realiser *job, gs_val range) {
  gs_val ends[2];
  const gs_expr *exprs[2];
  for (size_t i = 0; i < 2; i++) {
    if (range.kind != GS_VAL_LIST || !number_of(job, range.list.items[i], &ends[i]))
      return NULL;
    exprs[i] = ends[i].kind == GS_VAL_REAL ? gs_expr_real(job->arena, ends[i].real)
                                           : gs_expr_int(job->arena, ends[i].term.value);
  }
  return gs_expr_binary(job->arena, GS_EXPR_LIST, exprs[0], exprs[1]);
}

static gs_attr_kind declared_kind(const realiser *job, const gs_node *node, const gs_attr *attr) {
  const gs_exec *exec = job->eval->exec;
  const char *op = gs_qualified_op(job->arena, node);
  int64_t version = gs_opset_version(&exec->opsets, node->domain);
  const gs_rule *rule = gs_find_rule(exec->rules, GS_RULE_SIGNATURE, op, version);
  if (!rule)
    rule = gs_find_rule(exec->rules, GS_RULE_SHAPES, op, version);
  const gs_attr *declared = rule ? gs_find_attr(&rule->attrs, attr->name) : NULL;
  return declared ? declared->kind : attr->kind;
}

static bool fix_attributes(const realiser *job, gs_graph *graph) {
  GS_EACH (node, graph->nodes)
    GS_EACH (attr, node->attrs) {
      // Evaluating again gives the same terms: the variables exist, and what needed a choice has been chosen.
      if (attr->expr && !gs_val_attr(job->arena, job->eval->path, gs_eval_quietly(job->eval, attr->expr), job->witness,
                                     declared_kind(job, node, attr), attr))
        return false;
      GS_EACH (inner, attr->graphs)
        if (!fix_attributes(job, *inner))
          return false;
    }
  return true;
}

bool gs_realise(gs_arena *arena, const gs_instance *instance, const int64_t *witness, gs_graph *graph) {
  struct gs_instance_state *state = instance->state;
  const gs_graph *body = &instance->pattern->body;
  const gs_path *path = state->eval.path;
  realiser job = {arena, &state->eval, witness};
  *graph = gs_copy_graph(arena, body);
  graph->name = instance->pattern->name;
  graph->inputs.count = 0;
  for (size_t i = 0; i < body->inputs.count; i++) {
    const gs_value *declared = &body->inputs.items[i];
    const gs_input_state *made = &state->inputs[i];
    gs_value input = {declared->name, gs_fact_type(arena, path, instance->inputs[i], witness), declared->is_const,
                      .range = range_in_numbers(&job, made->range), .span = declared->span};
    bool filled = made->fill.kind != GS_VAL_ABSENT;
    if (filled) {
      gs_tensor tensor;
      if (!fill_tensor(&job, &input, made->fill, &tensor))
        return false;
      GS_PUSH(arena, &graph->initializers, tensor);
    }
    if (!filled || !input.is_const)
      GS_PUSH(arena, &graph->inputs, input);
  }
  for (size_t i = 0; i < body->outputs.count; i++)
    graph->outputs.items[i].type = gs_fact_type(arena, path, instance->outputs[i], witness);
  return fix_attributes(&job, graph);
}
