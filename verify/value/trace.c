// Walks both models into one network: their inputs, nodes, local functions, branches and loops.
#include <math.h>

#include "ir/versions.h"
#include "verify/value/net.h"

enum { MOST_DEPTH = 64, MOST_NESTED_NODES = 20000, MOST_ROUNDS = 256, MOST_TRACES = 8, GLUE_OPSET = 17 };

typedef struct frame {
  const struct frame *parent; // whose tensors it sees
  gs_map wires;
  const gs_attrs *given, *defaults; // in a function: what its `@name`s stand for
  bool conditional;
  unsigned depth;
} frame;

typedef struct tracer {
  gs_net *net;
  gs_side *side;
  size_t nested_nodes;
} tracer;

static gs_wire *lookup(const frame *scope, const char *name) {
  gs_wire *wire = NULL;
  for (; scope && *name && !wire; scope = scope->parent)
    wire = gs_map_get(&scope->wires, name);
  return wire;
}

static gs_wires add_step(const tracer *to, gs_side *side, const frame *scope, const gs_node *node, gs_strings names,
                         gs_wires inputs) {
  gs_step step = {
      node, side, names, inputs, .second = to->side == &to->net->sides[1], .conditional = scope->conditional};
  return gs_add_step(to->net, step)->outputs;
}

// A node that neither model has.
static gs_wire *glue(const tracer *to, const frame *scope, const char *op, gs_wire *const *inputs, size_t count) {
  gs_arena *arena = to->net->arena;
  gs_strings names = {0};
  for (size_t i = 0; i < count; i++)
    GS_PUSH(arena, &names, gs_format(arena, "in%zu", i));
  gs_node *node = GS_NEW(arena, gs_node);
  *node = gs_node_new(arena, op, names.items, count, "the result of a subgraph");
  if (gs_same(op, "Concat"))
    GS_PUSH(arena, &node->attrs, gs_int_attr(arena, "axis", 0));
  gs_wires wires = {gs_duplicate(arena, inputs, count, sizeof *inputs), count, count};
  return add_step(to, &to->net->glue, scope, node, names, wires).items[0];
}

static gs_wire *integer_wire(gs_net *net, gs_dtype dtype, size_t rank, int64_t value) {
  gs_tensor *tensor = GS_NEW(net->arena, gs_tensor);
  *tensor = gs_tensor_new(net->arena, "", dtype, (int64_t[]){1}, rank);
  gs_tensor_set_int(tensor, 0, value);
  return gs_constant_wire(net, "", tensor);
}

static bool known_integer(const gs_wire *wire, gs_dtype dtype, int64_t *value) {
  if (wire && !wire->step && !wire->constant && gs_is(wire->fact->dtype, dtype) && gs_fact_is_concrete(wire->fact) &&
      !wire->fact->rank && wire->summarised && wire->leaf.range.low == wire->leaf.range.high) {
    *value = (int64_t)wire->leaf.range.low;
    return true;
  }
  if (!wire || !wire->constant || wire->constant->count != 1 || wire->constant->dtype != dtype)
    return false;
  *value = gs_number_at(wire->constant, 0).integer;
  return true;
}

static void trace_node(tracer *to, frame *scope, const gs_node *written);

// The graph's outputs, of which none is NULL; or nothing, after too much nested work.
static gs_wires trace_graph(tracer *to, frame scope, const gs_graph *graph, gs_wires inputs) {
  gs_wires outputs = {0};
  to->nested_nodes += scope.depth ? graph->nodes.count + 1 : 0;
  if (scope.depth++ && (scope.depth > MOST_DEPTH || to->nested_nodes > MOST_NESTED_NODES))
    return outputs;
  scope.wires = (gs_map){to->net->arena};
  for (size_t i = 0; i < inputs.count && i < graph->inputs.count; i++)
    if (inputs.items[i])
      gs_map_set(&scope.wires, graph->inputs.items[i].name, inputs.items[i]);
  GS_EACH (tensor, graph->initializers)
    if (!gs_map_get(&scope.wires, tensor->name))
      gs_map_set(&scope.wires, tensor->name, gs_constant_wire(to->net, tensor->name, tensor));
  GS_EACH (node, graph->nodes)
    trace_node(to, &scope, node);
  GS_EACH (output, graph->outputs) {
    gs_wire *wire = lookup(&scope, output->name);
    GS_PUSH(to->net->arena, &outputs, wire ? wire : gs_new_wire(to->net, output->name, gs_unknown_fact(to->net->path)));
  }
  return outputs;
}

static gs_wires trace_subgraph(tracer *to, const frame *outer, const gs_node *node, const char *name, gs_wires inputs,
                               bool conditional) {
  const gs_attr *attr = gs_find_attr(&node->attrs, name);
  if (!attr || attr->graphs.count != 1 || attr->graphs.items[0]->inputs.count != inputs.count)
    return (gs_wires){0};
  frame scope = *outer;
  scope.parent = outer;
  scope.conditional |= conditional;
  return trace_graph(to, scope, attr->graphs.items[0], inputs);
}

static gs_wire *stacked(const tracer *to, const frame *scope, gs_wires parts) {
  GS_EACH (part, parts)
    *part = glue(to, scope, "Unsqueeze", (gs_wire *[]){*part, integer_wire(to->net, GS_INT64, 1, 0)}, 2);
  return glue(to, scope, "Concat", parts.items, parts.count);
}

// This and the functions like it give nothing where they cannot follow the node.
static gs_wires trace_if(tracer *to, const frame *scope, const gs_node *node, gs_wires inputs) {
  gs_path *path = to->net->path;
  gs_wires none = {0}, outputs = {0};
  gs_wire *condition = inputs.count == 1 ? inputs.items[0] : NULL;
  int64_t holds;
  if (known_integer(condition, GS_BOOL, &holds))
    return trace_subgraph(to, scope, node, holds ? "then_branch" : "else_branch", none, false);
  if (!condition || !gs_is_plain(condition->fact) || !gs_is(condition->fact->dtype, GS_BOOL) ||
      !gs_is(gs_product(&path->terms, condition->fact->dims, condition->fact->rank), 1))
    return none;
  gs_wires then = trace_subgraph(to, scope, node, "then_branch", none, true);
  gs_wires otherwise = trace_subgraph(to, scope, node, "else_branch", none, true);
  condition = condition->fact->rank ? glue(to, scope, "Squeeze", &condition, 1) : condition;
  for (size_t i = 0; i < then.count && then.count == otherwise.count; i++) {
    if (then.items[i]->fact->kind != GS_TYPE_TENSOR ||
        !gs_is(gs_same_type(path, then.items[i]->fact, otherwise.items[i]->fact), 1))
      return none;
    GS_PUSH(to->net->arena, &outputs,
            glue(to, scope, "Where", (gs_wire *[]){condition, then.items[i], otherwise.items[i]}, 3));
  }
  return outputs;
}

static gs_wires trace_loop(tracer *to, const frame *scope, const gs_node *node, gs_wires inputs) {
  gs_net *net = to->net;
  gs_wires none = {0}, state = inputs, outputs = {0};
  size_t results = node->outputs.count, carried = inputs.count - 2;
  int64_t rounds = MOST_ROUNDS + 1, going = 1, round = 0;
  if (inputs.count < 2 || results < carried ||
      (inputs.items[0] && !known_integer(inputs.items[0], GS_INT64, &rounds)) ||
      (inputs.items[1] && !known_integer(inputs.items[1], GS_BOOL, &going)))
    return none;
  GS_UNSHARE(net->arena, &state);
  gs_wires *scans = GS_ARRAY(net->arena, gs_wires, results);
  for (state.items[1] = integer_wire(net, GS_BOOL, 0, 1); going && round < rounds; round++) {
    state.items[0] = integer_wire(net, GS_INT64, 0, round);
    gs_wires next = round < MOST_ROUNDS ? trace_subgraph(to, scope, node, "body", state, false) : none;
    // Without a condition as input, the specification ignores the body's, and runtimes do not.
    if (next.count != results + 1 || !known_integer(next.items[0], GS_BOOL, &going) || (!going && !inputs.items[1]))
      return none;
    memcpy(state.items + 1, next.items, (carried + 1) * sizeof *next.items);
    for (size_t i = carried; i < results; i++)
      GS_PUSH(net->arena, &scans[i], next.items[i + 1]);
  }
  for (size_t i = 0; i < results && (i < carried ? state.items[i + 2] != NULL : round > 0); i++)
    GS_PUSH(net->arena, &outputs, i < carried ? state.items[i + 2] : stacked(to, scope, scans[i]));
  return outputs;
}

// Only forwards, along the first axes.
static gs_wires trace_scan(tracer *to, const frame *scope, const gs_node *node, gs_wires inputs) {
  gs_net *net = to->net;
  gs_wires none = {0}, state = inputs, outputs = {0};
  size_t scanned = 0, results = node->outputs.count;
  GS_EACH (attr, node->attrs)
    GS_EACH (value, attr->ints)
      if (gs_same(attr->name, "num_scan_inputs"))
        scanned = (size_t)*value;
      else if (*value)
        return none;
  size_t carried = inputs.count - scanned;
  if (!scanned || scanned > inputs.count || results < carried || gs_opset_version(&to->side->exec.opsets, "") < 9)
    return none;
  int64_t rounds = 0;
  for (size_t i = 0; i < inputs.count; i++) {
    const gs_fact *fact = inputs.items[i] ? inputs.items[i]->fact : NULL;
    if (!fact ||
        (i >= carried && (!fact->rank || fact->dims[0].node || (i > carried && fact->dims[0].value != rounds))))
      return none;
    rounds = i >= carried ? fact->dims[0].value : 0;
  }
  GS_UNSHARE(net->arena, &state);
  gs_wires *scans = GS_ARRAY(net->arena, gs_wires, results);
  for (int64_t round = 0; round < rounds && rounds <= MOST_ROUNDS; round++) {
    for (size_t i = carried; i < inputs.count; i++)
      state.items[i] =
          glue(to, scope, "Gather", (gs_wire *[]){inputs.items[i], integer_wire(net, GS_INT64, 0, round)}, 2);
    gs_wires next = trace_subgraph(to, scope, node, "body", state, false);
    if (next.count != results)
      return none;
    for (size_t i = 0; i < results; i++)
      if (i < carried)
        state.items[i] = next.items[i];
      else
        GS_PUSH(net->arena, &scans[i], next.items[i]);
  }
  for (size_t i = 0; i < results && rounds > 0 && rounds <= MOST_ROUNDS; i++)
    GS_PUSH(net->arena, &outputs, i < carried ? state.items[i] : stacked(to, scope, scans[i]));
  return outputs;
}

// In a function, a copy of the node with the values of its `@name`s, and without the inputs that the call left out.
static const gs_node *settled(gs_arena *arena, const frame *scope, const gs_node *node) {
  if (!scope->given)
    return node;
  gs_node *copy = gs_duplicate(arena, node, 1, sizeof *node);
  copy->attrs = (gs_attrs){0};
  GS_EACH (attr, node->attrs) {
    const char *name = attr->expr ? attr->expr->name : NULL;
    const gs_attr *value = name ? gs_find_attr(scope->given, name) : attr;
    value = value ? value : gs_find_attr(scope->defaults, name);
    if (value && !value->no_default) {
      GS_PUSH(arena, &copy->attrs, *value);
      copy->attrs.items[copy->attrs.count - 1].name = attr->name;
    }
  }
  GS_UNSHARE(arena, &copy->inputs);
  GS_EACH (name, copy->inputs)
    *name = lookup(scope, *name) ? *name : "";
  return copy;
}

static gs_wires follow(tracer *to, const frame *scope, const gs_node *node, gs_wires inputs) {
  const gs_exec *exec = &to->side->exec;
  const gs_function *function = gs_find_function(&exec->functions, node);
  bool standard = !*node->domain;
  if (function && inputs.count <= function->body.inputs.count &&
      (!standard || !gs_find_rule(exec->rules, GS_RULE_SHAPES, node->op, gs_opset_version(&exec->opsets, ""))))
    return trace_graph(to, (frame){NULL, {0}, &node->attrs, &function->attrs, scope->conditional, scope->depth},
                       &function->body, inputs);
  if (standard && gs_same(node->op, "Identity") && inputs.count == 1 && inputs.items[0])
    return inputs;
  return standard && gs_same(node->op, "If")     ? trace_if(to, scope, node, inputs)
         : standard && gs_same(node->op, "Loop") ? trace_loop(to, scope, node, inputs)
         : standard && gs_same(node->op, "Scan") ? trace_scan(to, scope, node, inputs)
                                                 : (gs_wires){0};
}

static void trace_node(tracer *to, frame *scope, const gs_node *written) {
  gs_arena *arena = to->net->arena;
  const gs_node *node = settled(arena, scope, written);
  gs_strings names = node->inputs, reads = {0};
  gs_wires inputs = {0};
  GS_EACH (name, names)
    GS_PUSH(arena, &inputs, lookup(scope, *name));
  gs_wires outputs = follow(to, scope, node, inputs);
  if (outputs.count != node->outputs.count) {
    GS_UNSHARE(arena, &names);
    gs_node_reads(arena, &(gs_node){.attrs = node->attrs}, &reads);
    GS_EACH (name, reads) {
      GS_PUSH(arena, &names, *name);
      GS_PUSH(arena, &inputs, lookup(scope, *name));
    }
    bool early = gs_is_early(node) && gs_opset_version(&to->side->exec.opsets, "") < GLUE_OPSET;
    outputs = add_step(to, early ? &to->net->glue : to->side, scope, node, names, inputs);
  }
  for (size_t i = 0; i < outputs.count; i++)
    if (*node->outputs.items[i])
      gs_map_set(&scope->wires, node->outputs.items[i], outputs.items[i]);
}

static void open_side(gs_net *net, gs_side *side, const gs_model *model) {
  gs_model *shell = GS_NEW(net->arena, gs_model);
  *shell = (gs_model){.opsets = model->opsets, .functions = model->functions};
  GS_UNSHARE(net->arena, &shell->opsets);
  GS_EACH (function, model->functions)
    GS_EACH (opset, function->opsets)
      if (!gs_opset_version(&shell->opsets, opset->domain))
        gs_set_opset(net->arena, &shell->opsets, opset->domain, opset->version);
  *side = (gs_side){model, gs_exec_for(net->path, net->verifier->rules, shell)};
  for (size_t quick = 0; quick < 2; quick++)
    side->evaluators[quick] = gs_evaluator_new(net->arena, net->verifier->rules, shell,
                                               &(gs_evaluator_options){{.strict_casts = true, .values_only = quick}});
  side->exec.zero_dims = net->verifier->zero_dims;
}

static gs_leaf assumed_leaf(const gs_wire *wire, const gs_assumptions *assumptions) {
  gs_dtype dtype = gs_wire_dtype(wire);
  gs_leaf leaf = {dtype, gs_dtype_range(dtype), .owner = wire};
  bool real = gs_dtype_is_float(dtype);
  GS_EACH (assumption, *assumptions)
    if (gs_same(assumption->input, wire->name)) {
      leaf.range.low = fmaxl(leaf.range.low, real ? assumption->low : ceil(assumption->low));
      leaf.range.high = fminl(leaf.range.high, real ? assumption->high : floor(assumption->high));
      leaf.nonzero |= assumption->nonzero;
    }
  return leaf;
}

// An input with a default is free if the other model has the same one, or none. Otherwise each model keeps its own.
static bool is_free(gs_net *net, const gs_value *input, const gs_tensor *usual) {
  const gs_model *before = net->sides[0].model, *after = net->sides[1].model;
  if (!usual || !gs_is_default(before, input->name))
    return !usual;
  const gs_tensor *other = gs_find_tensor(&after->graph.initializers, input->name);
  if (other && gs_is_default(after, input->name) && gs_tensor_equal(usual, other))
    return true;
  GS_PUSH(net->arena, &net->held, input->name);
  return false;
}

static gs_wires first_inputs(gs_net *net, const gs_equiv_options *options) {
  const gs_graph *graph = &net->sides[0].model->graph;
  gs_wires wires = {0};
  GS_EACH (input, graph->inputs) {
    const gs_tensor *usual = gs_find_tensor(&graph->initializers, input->name);
    gs_wire *wire =
        is_free(net, input, usual) ? gs_new_wire(net, input->name, gs_input_fact(&net->sides[0].exec, input)) : NULL;
    GS_PUSH(net->arena, &wires, wire);
    if (!wire)
      continue;
    wire->leaf = assumed_leaf(wire, &options->assumptions);
    wire->summarised = true;
    if (wire->leaf.range.low > wire->leaf.range.high)
      gs_obstruct(net, gs_format(net->arena, "no value of '%s' meets the assumptions", wire->name));
    GS_PUSH(net->arena, &net->ports, (gs_port){wire, usual});
  }
  return wires;
}

static void check_input(gs_net *net, const gs_value *input, const gs_fact *fact) {
  const gs_type *type = &input->type;
  gs_terms *terms = &net->path->terms;
  bool same = type->kind == fact->kind || type->kind == GS_TYPE_NONE || fact->kind == GS_TYPE_NONE;
  if (same && type->element && type->element->dtype && fact->element)
    same = gs_is(fact->element->dtype, type->element->dtype);
  if (same && type->kind == GS_TYPE_TENSOR)
    same = gs_is(fact->dtype, type->dtype) && (!type->ranked || (fact->ranked && type->dims.count == fact->rank));
  for (size_t i = 0; same && type->kind == GS_TYPE_TENSOR && type->ranked && i < fact->rank; i++)
    if (type->dims.items[i].kind == GS_DIM_FIXED && type->dims.items[i].size >= 0) {
      gs_term fits = gs_eq(terms, fact->dims[i], gs_const(type->dims.items[i].size));
      net->accepts = gs_and(terms, net->accepts, fits);
      same = !gs_is(fits, 0);
    }
  if (same || net->mismatch)
    return;
  gs_text text = {net->arena};
  gs_putf(&text, "the input '%s' is ", input->name);
  gs_print_type(&text, &gs_find_value(&net->sides[0].model->graph.inputs, input->name)->type);
  gs_put(&text, " before and ");
  gs_print_type(&text, type);
  gs_put(&text, " after");
  net->mismatch = text.data;
}

static gs_wires second_inputs(gs_net *net) {
  const gs_model *model = net->sides[1].model;
  gs_wires wires = {0};
  gs_map ports = {net->arena};
  GS_EACH (port, net->ports)
    gs_map_set(&ports, port->wire->name, port);
  GS_EACH (input, model->graph.inputs) {
    bool stored = gs_find_tensor(&model->graph.initializers, input->name);
    gs_port *port = stored && !gs_is_default(model, input->name) ? NULL : gs_map_get(&ports, input->name);
    GS_PUSH(net->arena, &wires, port ? port->wire : NULL);
    if (port) {
      port->shared = true;
      check_input(net, input, port->wire->fact);
    } else if (!stored && !net->mismatch) {
      net->mismatch = gs_format(net->arena, "only the second model needs the input '%s'", input->name);
    }
  }
  return wires;
}

static void bind_symbols(gs_net *net, const gs_sizes *pinned) {
  gs_exec *exec = &net->sides[0].exec;
  GS_EACH (size, *pinned)
    gs_bind_symbol(exec, size->name, gs_const(size->value));
  GS_EACH (symbol, net->analysis.symbols) {
    const gs_symbol *first = &net->analysis.symbols.items[symbol->equals];
    gs_interval range = symbol->needed;
    symbol->term = first != symbol ? first->term
                   : range.low == range.high
                       ? gs_const(range.low)
                       : gs_new_var(&net->path->terms, GS_VAR_DIM, symbol->name, range.low, range.high);
    gs_bind_symbol(exec, symbol->name, symbol->term);
  }
}

static gs_net *trace_first(gs_arena *arena, const gs_net *earlier, const gs_equiv_options *options) {
  gs_net *net = GS_NEW(arena, gs_net);
  *net = (gs_net){arena,
                  earlier->verifier,
                  gs_path_new(arena, NULL),
                  earlier->analysis,
                  .accepts = GS_TRUE,
                  .known_steps = {arena},
                  .known_tensors = {arena}};
  gs_analysis *analysis = &net->analysis;
  analysis->path = net->path;
  analysis->conditions = (gs_conditions){0};
  GS_UNSHARE(arena, &analysis->symbols);
  net->path->narrowing = false;
  gs_model *plain = GS_NEW(arena, gs_model);
  gs_set_opset(arena, &plain->opsets, "", GLUE_OPSET);
  open_side(net, &net->glue, plain);
  for (size_t i = 0; i < 2; i++)
    open_side(net, &net->sides[i], earlier->sides[i].model);
  bind_symbols(net, &options->pinned);
  gs_wires inputs = first_inputs(net, options);
  GS_EACH (var, net->path->terms.vars)
    if (!earlier->path && (*var)->kind == GS_VAR_DIM)
      GS_PUSH(arena, &analysis->symbols,
              (gs_symbol){(*var)->name, (*var)->declared, (*var)->declared, analysis->symbols.count, (*var)->term});
  net->sides[0].outputs = trace_graph(&(tracer){net, net->sides}, (frame){0}, &net->sides[0].model->graph, inputs);
  bool *seen = GS_ARRAY(arena, bool, net->path->terms.node_count);
  GS_EACH (constraint, net->path->constraints) {
    const gs_term_node *node = constraint->term.node;
    if (constraint->assumed && node && !node->has_data && !seen[node->id]) {
      seen[node->id] = true;
      GS_PUSH(arena, &analysis->conditions, constraint->term);
    }
  }
  return net;
}

// What the first model needs of its sizes is fed to another trace, in which `min(seq, 512)` folds to `seq`.
gs_net *gs_trace(gs_arena *arena, const gs_verifier *verifier, const gs_model *before, const gs_model *after,
                 const gs_equiv_options *options) {
  gs_net start = {.verifier = verifier,
                  .analysis = {verifier->solver, .spent_budgets = GS_NEW(arena, unsigned)},
                  .sides = {{before}, {after}}};
  gs_net *net = trace_first(arena, &start, options);
  for (int i = 1; !net->obstacle && net->analysis.conditions.count; i++) {
    gs_answer answer = gs_solve(verifier->solver, net->path, NULL, NULL);
    if (answer != GS_SAT)
      gs_obstruct(net, answer == GS_UNSAT ? "the first model is valid for no size of its inputs"
                                          : "no sizes were found for which the first model is valid");
    if (answer != GS_SAT || i == MOST_TRACES || !gs_narrow_symbols(&net->analysis))
      break;
    net = trace_first(arena, net, options);
  }
  gs_wires inputs = second_inputs(net);
  if (!net->mismatch)
    net->sides[1].outputs = trace_graph(&(tracer){net, &net->sides[1]}, (frame){0}, &after->graph, inputs);
  if (net->path->terms.overflowed)
    gs_obstruct(net, "a size does not fit in 64 bits");
  return net;
}
