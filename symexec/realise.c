// From a symbolic instance and a witness to an ordinary graph.
#include <math.h>

#include "symexec/instance_state.h"

enum { OPEN_REACH = 3 }; // how far values are drawn towards an end of their range that is open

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
  for (size_t i = 0; i < 2; i++)
    if (range.kind != GS_VAL_LIST || !number_of(job, range.list.items[i], &ends[i]))
      return NULL;
  for (size_t i = 0; i < 2; i++) {
    double other;
    if (ends[i].kind == GS_VAL_REAL && isinf(ends[i].real) && gs_as_real(ends[!i], &other) && isfinite(other))
      ends[i].real = i ? fmax(other, 0) + OPEN_REACH : fmin(other, 0) - OPEN_REACH;
    exprs[i] = ends[i].kind == GS_VAL_REAL ? gs_expr_real(job->arena, ends[i].real)
                                           : gs_expr_int(job->arena, ends[i].term.value);
  }
  return gs_expr_binary(job->arena, GS_EXPR_LIST, exprs[0], exprs[1]);
}

static gs_attr_kind declared_kind(const realiser *job, const gs_node *node, const gs_attr *attr) {
  const gs_exec *exec = job->eval->exec;
  const char *op = gs_qualified_op(job->arena, node);
  int64_t version = gs_opset_version(&exec->opsets, node->domain);
  version += !version; // a domain that only the rewrite uses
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

static bool add_input(const realiser *job, const gs_value *declared, const gs_fact *fact, const gs_input_state *made,
                      gs_graph *graph) {
  gs_value input = {declared->name, gs_fact_type(job->arena, job->eval->path, fact, job->witness), declared->is_const,
                    .range = range_in_numbers(job, made->range), .span = declared->span};
  bool filled = made->fill.kind != GS_VAL_ABSENT;
  if (filled) {
    gs_tensor tensor;
    if (!fill_tensor(job, &input, made->fill, &tensor))
      return false;
    GS_PUSH(job->arena, &graph->initializers, tensor);
  }
  if (!filled || !input.is_const)
    GS_PUSH(job->arena, &graph->inputs, input);
  return true;
}

// `graph` is a copy of the body, with other nodes if `results` are those of the rewrite.
static bool realise(gs_arena *arena, const gs_instance *instance, const gs_fact *const *results, const int64_t *witness,
                    gs_graph *graph) {
  struct gs_instance_state *state = instance->state;
  const gs_graph *body = &instance->pattern->body;
  realiser job = {arena, &state->eval, witness};
  graph->name = instance->pattern->name;
  graph->inputs.count = 0;
  for (size_t i = 0; i < body->inputs.count; i++)
    if (!add_input(&job, &body->inputs.items[i], instance->inputs[i], &state->inputs[i], graph))
      return false;
  for (size_t i = 0; i < body->outputs.count; i++)
    graph->outputs.items[i].type = gs_fact_type(arena, state->eval.path, results[i], witness);
  return fix_attributes(&job, graph);
}

bool gs_realise(gs_arena *arena, const gs_instance *instance, const int64_t *witness, gs_graph *graph) {
  *graph = gs_copy_graph(arena, &instance->pattern->body);
  return realise(arena, instance, instance->outputs, witness, graph);
}

bool gs_realise_rewrite(gs_arena *arena, const gs_instance *instance, const int64_t *witness, gs_graph *graph) {
  struct gs_instance_state *state = instance->state;
  const gs_graph *becomes = instance->pattern->becomes;
  gs_graph rewritten = instance->pattern->body;
  rewritten.nodes = becomes->nodes;
  rewritten.value_infos.count = 0;
  *graph = gs_copy_graph(arena, &rewritten);
  bool realised = realise(arena, instance, instance->rewritten, witness, graph);
  realiser job = {arena, &state->eval, witness};
  for (size_t i = 0; realised && i < becomes->inputs.count; i++) {
    const gs_value *constant = &becomes->inputs.items[i];
    realised = add_input(&job, constant, gs_lookup(state->rewritten, constant->name), &state->new_constants[i], graph);
  }
  return realised;
}

bool gs_input_bounds(const gs_instance *instance, size_t position, const int64_t *witness, double *low, double *high) {
  gs_val range = instance->state->inputs[position].range, end;
  realiser job = {.witness = witness};
  *low = -INFINITY;
  *high = INFINITY;
  return range.kind == GS_VAL_ABSENT ||
         (range.kind == GS_VAL_LIST && number_of(&job, range.list.items[0], &end) && gs_as_real(end, low) &&
          number_of(&job, range.list.items[1], &end) && gs_as_real(end, high));
}
