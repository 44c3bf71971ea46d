// Scopes, nodes, graphs, subgraphs and local functions.
#include <inttypes.h>
#include <string.h>

#include "ir/versions.h"
#include "symexec/loops.h"

// Loops and calls multiply the work of a small file.
enum { MAX_DEPTH = 64, MAX_NESTED_NODES = 1000000 };
enum { MAX_PLAIN_RANK = 8 };

gs_scope *gs_scope_new(gs_path *path, const gs_scope *parent) {
  return gs_duplicate(path->arena, &(gs_scope){parent, {.arena = path->arena}}, 1, sizeof(gs_scope));
}

const gs_fact *gs_lookup(const gs_scope *scope, const char *name) {
  const gs_fact *fact = NULL;
  for (gs_key key = gs_key_of(name); scope && !fact; scope = scope->parent)
    fact = gs_map_get_keyed(&scope->facts, name, key);
  return fact;
}

void gs_define(gs_scope *scope, const char *name, const gs_fact *fact) { gs_map_set(&scope->facts, name, fact); }

gs_exec gs_exec_for(gs_path *path, const gs_rulebook *rules, const gs_model *model) {
  return (gs_exec){path,
                   rules,
                   model->opsets,
                   model->functions,
                   .defaults = model->ir_version >= GS_IR_WITH_DEFAULTS,
                   .symbols = {.arena = path->arena}};
}

void gs_bind_symbol(gs_exec *exec, const char *name, gs_term value) {
  exec->symbols.arena = exec->path->arena;
  gs_map_set(&exec->symbols, name, gs_duplicate(exec->path->arena, &value, 1, sizeof value));
}

static gs_term symbol(gs_exec *exec, const char *name) {
  if (!gs_map_get(&exec->symbols, name))
    gs_bind_symbol(exec, name, gs_new_var(&exec->path->terms, GS_VAR_DIM, name, !exec->zero_dims, GS_MAX_DIM));
  return *(const gs_term *)gs_map_get(&exec->symbols, name);
}

gs_fact *gs_input_fact(gs_exec *exec, const gs_value *input) {
  gs_path *path = exec->path;
  const gs_type *type = &input->type;
  if (type->kind != GS_TYPE_TENSOR || !type->ranked)
    return gs_type_fact(path, type);
  gs_term *dims = GS_ARRAY(path->arena, gs_term, type->dims.count);
  for (size_t i = 0; i < type->dims.count; i++) {
    const gs_dim *dim = &type->dims.items[i];
    dims[i] =
        dim->kind == GS_DIM_FIXED && dim->size >= 0
            ? gs_const(dim->size)
            : symbol(exec, dim->kind == GS_DIM_NAMED ? dim->name : gs_format(path->arena, "%s[%zu]", input->name, i));
  }
  gs_fact *fact = gs_tensor_fact(path, gs_const(type->dtype), dims, type->dims.count);
  if (input->range) {
    gs_eval eval = gs_eval_for(exec, NULL);
    eval.span = input->span;
    gs_val range = gs_eval_quietly(&eval, input->range);
    if (range.kind == GS_VAL_LIST && range.list.count == 2) {
      gs_as_real(range.list.items[0], &fact->low);
      gs_as_real(range.list.items[1], &fact->high);
    }
  }
  return fact;
}

static gs_term agrees(gs_exec *exec, const gs_type *type, const gs_fact *fact) {
  gs_terms *terms = &exec->path->terms;
  if (!type || type->kind == GS_TYPE_NONE || type->kind == GS_TYPE_SPARSE || fact->kind == GS_TYPE_NONE)
    return GS_TRUE;
  if (type->kind == GS_TYPE_OPTIONAL && fact->kind != GS_TYPE_OPTIONAL)
    return agrees(exec, type->element, fact);
  if (type->kind != fact->kind || (type->ranked && fact->ranked && type->dims.count != fact->rank))
    return GS_FALSE;
  gs_term same =
      type->dtype && !gs_is(fact->dtype, GS_UNDEFINED) ? gs_eq(terms, fact->dtype, gs_const(type->dtype)) : GS_TRUE;
  if (fact->element)
    return gs_and(terms, same, agrees(exec, type->element, fact->element));
  for (size_t i = 0; type->ranked && i < fact->rank; i++) {
    const gs_dim *dim = &type->dims.items[i];
    gs_term fixed = gs_const(dim->size);
    const gs_term *declared = dim->kind == GS_DIM_NAMED                     ? gs_map_get(&exec->symbols, dim->name)
                              : dim->kind == GS_DIM_FIXED && dim->size >= 0 ? &fixed
                                                                            : NULL;
    if (declared && !gs_has_data(fact->dims[i]))
      same = gs_and(terms, same, gs_eq(terms, fact->dims[i], *declared));
  }
  return same;
}

static bool check_declared(gs_exec *exec, const gs_value *value, const gs_fact *fact) {
  gs_path *path = exec->path;
  gs_term same = fact && !exec->ignore_declared ? agrees(exec, &value->type, fact) : GS_TRUE;
  if (gs_is(same, 1))
    return true;
  gs_text reason = {.arena = path->arena};
  if (path->explaining) {
    gs_putf(&reason, "'%s' is declared ", value->name);
    gs_print_type(&reason, &value->type);
    gs_put(&reason, " but is ");
    gs_print_val(&reason, path, gs_fact_val(fact));
  }
  gs_constrain(path, (gs_constraint){same, GS_NEED_DECLARED, .span = value->span, .reason = reason.data});
  return !gs_is(same, 0) && !path->dead;
}

static bool refuse(gs_exec *exec, const gs_node *node, const char *reason) {
  gs_constrain(exec->path, (gs_constraint){GS_FALSE, GS_NEED_RULE, .node = node, .span = node->span, .reason = reason});
  return false;
}

static bool leave_unknown(gs_exec *exec, gs_call *call, const char *reason) {
  gs_add_doubt(exec->path, (gs_doubt){call->node, call->node->span, reason});
  call->outputs = GS_ARRAY(exec->path->arena, gs_fact *, call->output_count);
  for (size_t i = 0; i < call->output_count; i++)
    call->outputs[i] = gs_unknown_fact(exec->path);
  return true;
}

static bool too_nested(const gs_exec *exec) {
  return exec->depth >= MAX_DEPTH || exec->nested_nodes >= MAX_NESTED_NODES;
}

static bool exec_nested(gs_exec *exec, gs_scope *scope, const gs_graph *graph) {
  exec->depth++;
  exec->nested_nodes += graph->nodes.count + 1;
  bool valid = gs_exec_graph(exec, scope, graph);
  exec->depth--;
  return valid;
}

static const gs_fact *output_fact(gs_path *path, const gs_scope *scope, const gs_value *output) {
  const gs_fact *fact = gs_lookup(scope, output->name);
  return fact ? fact : gs_unknown_fact(path);
}

gs_val gs_run_subgraph(gs_eval *eval, const gs_graph *graph, gs_val inputs) {
  gs_path *path = eval->path;
  if (inputs.list.count != graph->inputs.count)
    return gs_fault(eval, "a subgraph with %zu inputs is run with %zu", graph->inputs.count, inputs.list.count);
  if (eval->quiet || too_nested(eval->exec))
    return gs_give_up(eval, "its subgraphs nest too deeply, or take too many steps");
  gs_scope *scope = gs_scope_new(path, eval->call ? eval->call->scope : NULL);
  for (size_t i = 0; i < graph->inputs.count; i++) {
    const gs_value *input = &graph->inputs.items[i];
    gs_val given = inputs.list.items[i];
    gs_define(scope, input->name,
              gs_expect(eval, given, GS_VAL_FACT, "run") ? given.fact : gs_type_fact(path, &input->type));
    // Runtimes feed a body whatever it declares, so only a test is held to that: optimisers trust the declaration.
    if (eval->exec->support && !check_declared(eval->exec, input, gs_lookup(scope, input->name)))
      eval->stopped = true;
  }
  if (eval->exec->loops && graph->inputs.count)
    eval->exec->loops->runs++;
  if (eval->stopped || !exec_nested(eval->exec, scope, graph)) {
    eval->stopped = true;
    return GS_UNKNOWN;
  }
  gs_val *outputs = GS_ARRAY(path->arena, gs_val, graph->outputs.count);
  for (size_t i = 0; i < graph->outputs.count; i++)
    outputs[i] = gs_fact_val(output_fact(path, scope, &graph->outputs.items[i]));
  return gs_list_val(outputs, graph->outputs.count);
}

static bool no_such_attribute(gs_eval *eval, const char *name, gs_val *value) {
  (void)eval;
  (void)name;
  *value = GS_ABSENT;
  return true;
}

static bool call_function(gs_exec *exec, const gs_function *function, gs_call *call) {
  gs_path *path = exec->path;
  const gs_graph *body = &function->body;
  if (call->inputs.count > body->inputs.count)
    return refuse(exec, call->node, "it has more inputs than the function");
  if (call->output_count != body->outputs.count)
    return refuse(exec, call->node,
                  gs_format(path->arena, "it has %zu output%s, but the function declares %zu", call->output_count,
                            call->output_count == 1 ? "" : "s", body->outputs.count));
  if (too_nested(exec))
    return leave_unknown(exec, call, "its functions nest too deeply, or take too many steps");
  gs_eval attributes = gs_eval_for(exec, NULL);
  attributes.resolve = no_such_attribute;
  GS_EACH (attr, function->attrs)
    if (!attr->no_default)
      gs_bind(&attributes, attr->name, gs_attr_val(path, attr));
  GS_EACH (argument, call->attrs)
    gs_bind(&attributes, argument->name, argument->value);
  gs_scope *scope = gs_scope_new(path, NULL);
  scope->open = true;
  for (size_t i = 0; i < call->inputs.count; i++)
    if (call->inputs.items[i])
      gs_define(scope, body->inputs.items[i].name, call->inputs.items[i]);

  gs_opsets outer_opsets = exec->opsets;
  gs_eval *outer_attributes = exec->attributes;
  GS_UNSHARE(path->arena, &exec->opsets);
  GS_EACH (opset, function->opsets)
    if (!gs_opset_version(&exec->opsets, opset->domain))
      gs_set_opset(path->arena, &exec->opsets, opset->domain, opset->version);
  exec->attributes = &attributes;
  bool valid = exec_nested(exec, scope, body);
  exec->opsets = outer_opsets;
  exec->attributes = outer_attributes;

  call->outputs = GS_ARRAY(path->arena, gs_fact *, call->output_count);
  for (size_t i = 0; i < call->output_count; i++)
    call->outputs[i] = (gs_fact *)output_fact(path, scope, &body->outputs.items[i]);
  return valid;
}

static bool gather_arguments(gs_exec *exec, gs_call *call) {
  gs_arena *arena = exec->path->arena;
  const gs_node *node = call->node;
  GS_EACH (name, node->inputs) {
    const gs_fact *fact = **name ? gs_lookup(call->scope, *name) : NULL;
    const gs_scope *root = call->scope;
    while (root->parent)
      root = root->parent;
    if (**name && !fact && !root->open)
      return refuse(exec, node, gs_format(arena, "'%s' is not defined", *name));
    GS_PUSH(arena, &call->inputs, fact);
  }
  while (call->inputs.count && !call->inputs.items[call->inputs.count - 1])
    call->inputs.count--;
  GS_EACH (attr, node->attrs) {
    if (attr->expr && !exec->attributes)
      return refuse(
          exec, node,
          gs_format(arena, "attribute '%s' refers to a variable outside a function or a pattern", attr->name));
    gs_val value = attr->expr ? gs_eval_expr(exec->attributes, attr->expr) : gs_attr_val(exec->path, attr);
    if (attr->expr && exec->attributes->stopped)
      return false;
    if (value.kind == GS_VAL_BOOL)
      value = gs_int_val(gs_if(&exec->path->terms, value.term, gs_const(1), gs_const(0)));
    if (value.kind != GS_VAL_ABSENT)
      GS_PUSH(arena, &call->attrs, (gs_argument){attr->name, attr->expr ? GS_ATTR_NONE : attr->kind, value});
  }
  return true;
}

static const char *no_rule(gs_exec *exec, const gs_call *call) {
  gs_arena *arena = exec->path->arena;
  if (gs_is_declared(exec->rules, GS_RULE_SHAPES, call->op))
    return gs_format(arena, "no rule for operator '%s' at opset %" PRId64, call->op, call->version);
  // Looking for a misspelling is slow, and the first few are all that anyone reads.
  gs_strings ops = exec->path->explaining && exec->path->doubts.count < 16
                       ? gs_rulebook_ops(arena, exec->rules, GS_RULE_SHAPES)
                       : (gs_strings){0};
  const char *closest = gs_closest(call->op, &ops);
  return gs_format(arena, "no rule for operator '%s'%s", call->op,
                   closest ? gs_format(arena, "; did you mean '%s'?", closest) : "");
}

static bool call_operator(gs_exec *exec, gs_call *call) {
  gs_arena *arena = exec->path->arena;
  const gs_node *node = call->node;
  if (!call->version)
    return refuse(exec, node, gs_format(arena, "the model does not import the domain '%s'", node->domain));
  const gs_rule *rule = gs_find_rule(exec->rules, GS_RULE_SHAPES, call->op, call->version);
  const gs_function *function = gs_find_function(&exec->functions, node);
  if (function && (*node->domain || !rule))
    return call_function(exec, function, call);
  int64_t newest = gs_newest_opset(exec->rules, node->domain);
  bool exists = gs_find_declaration(exec->rules, GS_RULE_SIGNATURE, call->op, call->version);
  bool described = exists || gs_is_declared(exec->rules, GS_RULE_SIGNATURE, call->op);
  if (described && !exists && call->version >= (*node->domain ? 1 : GS_OLDEST_OPSET) && call->version <= newest)
    return refuse(exec, node, gs_format(arena, "the operator does not exist at opset %" PRId64, call->version));
  if (!rule)
    return leave_unknown(exec, call, no_rule(exec, call));
  if (described && call->version > newest) {
    // The newest rule is the best guess, but what it refuses may have become valid.
    gs_path *path = exec->path;
    const char *reason =
        gs_format(arena, "opset %" PRId64 " is newer than the rules, which end at %" PRId64, call->version, newest);
    gs_add_doubt(path, (gs_doubt){NULL, (gs_span){node->span.source}, reason});
    size_t count = path->constraints.count;
    if (!gs_apply_rule(exec, rule, call)) {
      path->constraints.count = count;
      path->dead = false;
    }
    return true;
  }
  return gs_apply_rule(exec, rule, call);
}

// Everything that outlasts a node and can point into the path's arena, apart from the node's outputs.
typedef struct holdings {
  size_t terms, strings, doubts, constraints, symbols, loop_notes;
  const void *term_table, *constraint_list, *risk_list;
} holdings;

static holdings holdings_of(const gs_exec *exec) {
  const gs_path *path = exec->path;
  return (holdings){path->terms.node_count,  path->terms.strings.count,   path->doubts.count,
                    path->constraints.count, exec->symbols.entries.count, exec->loops ? exec->loops->notes : 0,
                    path->terms.table,       path->constraints.items,     exec->risks.items};
}

// Most nodes make one plain tensor and add nothing to the path. What their rules allocated, ten times as much, can go.
static void keep_only_output(gs_exec *exec, gs_call *call, const gs_arena_mark *mark, const holdings *before) {
  gs_path *path = exec->path;
  holdings after = holdings_of(exec);
  if (call->output_count != 1 || path->trail || exec->attributes || memcmp(before, &after, sizeof after) != 0)
    return;
  gs_fact fact = *call->outputs[0];
  gs_term dims[MAX_PLAIN_RANK];
  if (fact.kind != GS_TYPE_TENSOR || fact.rank > MAX_PLAIN_RANK || fact.element || fact.data ||
      fact.values.kind != GS_VAL_UNKNOWN || fact.stand_ins.kind != GS_VAL_UNKNOWN)
    return;
  for (size_t i = 0; i < fact.rank; i++)
    dims[i] = fact.dims[i];
  gs_arena_rewind(path->arena, mark);
  fact.dims = gs_duplicate(path->arena, dims, fact.rank, sizeof *dims);
  call->outputs = GS_NEW(path->arena, gs_fact *);
  call->outputs[0] = gs_duplicate(path->arena, &fact, 1, sizeof fact);
}

static bool has_body(const gs_node *node) {
  GS_EACH (attr, node->attrs)
    GS_EACH (subgraph, attr->graphs)
      if ((*subgraph)->inputs.count)
        return true;
  return false;
}

static bool call_in_nest(gs_exec *exec, gs_call *call) {
  if (exec->loops || !has_body(call->node))
    return call_operator(exec, call);
  exec->loops = GS_NEW(exec->path->arena, gs_loops);
  exec->loops->settled.arena = exec->path->arena;
  bool valid = call_operator(exec, call);
  exec->loops = NULL;
  return valid;
}

bool gs_exec_node(gs_exec *exec, gs_scope *scope, const gs_node *node) {
  gs_arena_mark mark = gs_arena_now(exec->path->arena);
  holdings before = holdings_of(exec);
  gs_call call = {node, scope, gs_qualified_op(exec->path->arena, node), gs_opset_version(&exec->opsets, node->domain),
                  .output_count = node->outputs.count};
  if (exec->path->dead || !gather_arguments(exec, &call) || !call_in_nest(exec, &call))
    return false;
  keep_only_output(exec, &call, &mark, &before);
  for (size_t i = 0; i < node->outputs.count; i++)
    if (*node->outputs.items[i])
      gs_define(scope, node->outputs.items[i], call.outputs[i]);
  return true;
}

// Where nothing could be inferred, later nodes go on from the declared type. The path already has a doubt.
static void adopt_declared(gs_exec *exec, gs_scope *scope, const gs_node *node, const gs_map *declared) {
  GS_EACH (name, node->outputs) {
    const gs_value *value = gs_map_get(declared, *name);
    const gs_fact *fact = value ? gs_lookup(scope, *name) : NULL;
    if (fact && fact->kind == GS_TYPE_NONE)
      gs_define(scope, *name, gs_type_fact(exec->path, &value->type));
  }
}

// The default must have the input's type, but binds none of its symbols: other sizes may be fed.
static bool define_default(gs_exec *exec, gs_scope *scope, const gs_value *input, const gs_tensor *tensor) {
  gs_path *path = exec->path;
  gs_fact *stored = gs_concrete_fact(path, tensor->dtype, tensor->dims.items, tensor->dims.count);
  gs_define(scope, input->name, input->type.kind == GS_TYPE_NONE ? stored : gs_input_fact(exec, input));
  return check_declared(&(gs_exec){path, .ignore_declared = exec->ignore_declared}, input, stored);
}

static bool define_initializers(gs_exec *exec, gs_scope *scope, const gs_graph *graph) {
  gs_map inputs = {.arena = exec->path->arena};
  if (exec->defaults && !exec->depth && graph->initializers.count)
    GS_EACH (input, graph->inputs)
      gs_map_set(&inputs, input->name, input);
  GS_EACH (tensor, graph->initializers) {
    const gs_value *input = gs_map_get(&inputs, tensor->name);
    if (gs_map_get(&scope->facts, tensor->name))
      continue;
    if (input) {
      if (!define_default(exec, scope, input, tensor))
        return false;
      continue;
    }
    gs_fact *fact = gs_constant_fact(exec->path, tensor);
    if (exec->ranges && fact->values.kind != GS_VAL_LIST)
      gs_bound_by_contents(fact);
    gs_define(scope, tensor->name, fact);
  }
  return true;
}

bool gs_exec_graph(gs_exec *exec, gs_scope *scope, const gs_graph *graph) {
  gs_path *path = exec->path;
  if (!define_initializers(exec, scope, graph))
    return false;
  GS_EACH (input, graph->inputs)
    if (!gs_map_get(&scope->facts, input->name) && !scope->open)
      gs_define(scope, input->name, gs_input_fact(exec, input));
  gs_map declared = {.arena = path->arena};
  GS_EACH (node, graph->nodes) {
    if (!gs_exec_node(exec, scope, node))
      return false;
    if (!path->doubts.count || exec->ignore_declared)
      continue;
    if (!declared.entries.count)
      GS_EACH (value, graph->value_infos)
        gs_map_set(&declared, value->name, value);
    adopt_declared(exec, scope, node, &declared);
  }
  GS_EACH (value, graph->value_infos)
    if (!check_declared(exec, value, gs_lookup(scope, value->name)))
      return false;
  GS_EACH (value, graph->outputs)
    if (!check_declared(exec, value, gs_lookup(scope, value->name)))
      return false;
  return true;
}
