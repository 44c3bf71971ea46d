#include "symexec/functions.h"

#include <inttypes.h>

#include "symexec/eval.h"

typedef struct checker {
  gs_exec *exec;
  gs_opsets opsets; // the model's, and for each other domain that of the first function to import it
  const gs_function *function;
} checker;

static bool check_nodes(checker *state, const gs_graph *graph);

static bool check_imports(checker *state, gs_eval *eval) {
  const gs_call *call = eval->call;
  const char *name = state->function->body.name, *domain = call->node->domain;
  int64_t outer = gs_opset_version(&state->opsets, domain);
  const gs_declaration *own = gs_find_declaration(eval->rules, GS_RULE_SIGNATURE, call->op, call->version);
  bool described = gs_is_declared(eval->rules, GS_RULE_SIGNATURE, call->op) &&
                   call->version >= (*domain ? 1 : GS_OLDEST_OPSET) && outer >= (*domain ? 1 : GS_OLDEST_OPSET) &&
                   call->version <= gs_newest_opset(eval->rules, domain);
  return gs_demand(eval, GS_NEED_RULE, gs_const(call->version != 0),
                   "function '%s' has no opset_import for domain \"%s\"; it needs <opset_import: [\"%s\" : %" PRId64
                   "]>",
                   name, domain, domain, outer) &&
         gs_demand(eval, GS_NEED_RULE, gs_const(own || !described), "the operator does not exist at opset %" PRId64,
                   call->version) &&
         gs_demand(eval, GS_NEED_RULE,
                   gs_const(!described || own == gs_find_declaration(eval->rules, GS_RULE_SIGNATURE, call->op, outer)),
                   "function '%s' imports opset %" PRId64
                   ", where the operator differs from the model's opset %" PRId64,
                   name, call->version, outer);
}

static bool check_attrs(checker *state, gs_eval *eval) {
  GS_EACH (attr, eval->call->node->attrs) {
    if (attr->expr && attr->expr->kind == GS_EXPR_NAME &&
        !gs_demand(eval, GS_NEED_RULE, gs_const(gs_find_attr(&state->function->attrs, attr->expr->name) != NULL),
                   "function '%s' declares no attribute '%s'", state->function->body.name, attr->expr->name))
      return false;
    GS_EACH (subgraph, attr->graphs)
      if (!check_nodes(state, *subgraph))
        return false;
  }
  return true;
}

// As a call of which only the form is known.
static bool check_node(checker *state, const gs_node *node) {
  gs_path *path = state->exec->path;
  gs_call call = {node, NULL, gs_qualified_op(path->arena, node),
                  gs_opset_version(&state->function->opsets, node->domain), .output_count = node->outputs.count};
  GS_EACH (name, node->inputs)
    GS_PUSH(path->arena, &call.inputs, **name ? gs_unknown_fact(path) : NULL);
  while (call.inputs.count && !call.inputs.items[call.inputs.count - 1])
    call.inputs.count--;
  GS_EACH (attr, node->attrs)
    GS_PUSH(path->arena, &call.attrs, (gs_argument){attr->name, attr->kind, GS_UNKNOWN});
  gs_eval eval = gs_eval_for(state->exec, &call);
  if (!check_imports(state, &eval) || !check_attrs(state, &eval))
    return false;
  const gs_declaration *signature = gs_find_declaration(eval.rules, GS_RULE_SIGNATURE, call.op, call.version);
  if (signature)
    return call.version > gs_newest_opset(eval.rules, node->domain) || gs_check_signature(&eval, signature);
  if (!*node->domain && !gs_find_function(&state->exec->functions, node) &&
      !gs_is_declared(eval.rules, GS_RULE_SHAPES, call.op))
    gs_add_doubt(path, (gs_doubt){node, node->span, gs_format(path->arena, "no rule for operator '%s'", call.op)});
  return true;
}

static bool check_nodes(checker *state, const gs_graph *graph) {
  GS_EACH (node, graph->nodes)
    if (!check_node(state, node))
      return false;
  return true;
}

static bool check_outputs(gs_exec *exec, const gs_graph *body) {
  gs_eval eval = gs_eval_for(exec, NULL);
  gs_map seen = {.arena = exec->path->arena};
  eval.span = body->span;
  GS_EACH (output, body->outputs) {
    if (gs_map_get(&seen, output->name))
      return gs_demand(&eval, GS_NEED_RULE, GS_FALSE, "function '%s' declares the output '%s' twice", body->name,
                       output->name);
    gs_map_set(&seen, output->name, output);
  }
  return true;
}

bool gs_check_functions(gs_exec *exec) {
  checker state = {exec, exec->opsets};
  GS_UNSHARE(exec->path->arena, &state.opsets);
  GS_EACH (function, exec->functions)
    GS_EACH (opset, function->opsets)
      if (!gs_opset_version(&state.opsets, opset->domain))
        gs_set_opset(exec->path->arena, &state.opsets, opset->domain, opset->version);
  GS_EACH (function, exec->functions) {
    state.function = function;
    if (!check_outputs(exec, &function->body) || !check_nodes(&state, &function->body))
      return false;
  }
  return true;
}
