// The types of a graph's tensors, and the verdict on it.
//
// The graph is executed without narrowing, so that its constraints say in full what each node needs. What they imply of
// each symbolic dimension is then fed to another execution, in which `min(seq, 512)` folds to `seq`, until nothing new
// turns up.
#include "ir/versions.h"
#include "symexec/functions.h"
#include "verify/explain.h"
#include "verify/graph/symbols.h"

enum { MOST_EXECUTIONS = 8, MOST_DATA_PROOFS = 50 };

typedef struct execution {
  gs_exec exec;
  gs_scope *scope;
} execution;

typedef struct inferrer {
  gs_arena *arena, *scratch;
  const gs_verifier *verifier;
  const gs_model *model;
  const gs_sizes *pinned;
  gs_diags *diags;
  gs_analysis analysis;
  gs_inference result;
} inferrer;

static void bind_symbols(inferrer *in, gs_exec *exec) {
  for (size_t i = 0; in->pinned && i < in->pinned->count; i++)
    gs_bind_symbol(exec, in->pinned->items[i].name, gs_const(in->pinned->items[i].value));
  for (size_t i = 0; i < in->analysis.symbols.count; i++) {
    gs_symbol *symbol = &in->analysis.symbols.items[i];
    if (symbol->equals != i)
      symbol->term = in->analysis.symbols.items[symbol->equals].term;
    else if (symbol->needed.low == symbol->needed.high)
      symbol->term = gs_const(symbol->needed.low);
    else
      symbol->term = gs_new_var(&exec->path->terms, GS_VAR_DIM, symbol->name, symbol->needed.low, symbol->needed.high);
    gs_bind_symbol(exec, symbol->name, symbol->term);
  }
}

static void collect_conditions(gs_analysis *analysis) {
  gs_path *path = analysis->path;
  bool *seen = GS_ARRAY(path->arena, bool, path->terms.node_count);
  analysis->conditions = (gs_conditions){0};
  GS_EACH (constraint, path->constraints) {
    const gs_term_node *node = constraint->term.node;
    if (constraint->assumed && node && !node->has_data && !seen[node->id]) {
      seen[node->id] = true;
      GS_PUSH(path->arena, &analysis->conditions, constraint->term);
    }
  }
}

static execution execute(inferrer *in, bool ignore_declared) {
  gs_path *path = gs_path_new(in->scratch, NULL);
  path->narrowing = false;
  execution run = {gs_exec_for(path, in->verifier->rules, in->model), gs_scope_new(path, NULL)};
  run.exec.support = in->verifier->support;
  run.exec.zero_dims = in->verifier->zero_dims;
  run.exec.ignore_declared = ignore_declared;
  bind_symbols(in, &run.exec);
  if (ignore_declared || gs_check_functions(&run.exec))
    gs_exec_graph(&run.exec, run.scope, &in->model->graph);
  in->analysis.path = path;
  collect_conditions(&in->analysis);
  return run;
}

// After the first execution, whose variables of this kind are the inputs' dimensions.
static void collect_symbols(inferrer *in) {
  gs_analysis *analysis = &in->analysis;
  GS_EACH (entry, analysis->path->terms.vars) {
    const gs_var *var = *entry;
    if (var->kind != GS_VAR_DIM)
      continue;
    gs_symbol symbol = {gs_strdup(in->arena, var->name), var->declared, var->declared, analysis->symbols.count,
                        var->term};
    GS_PUSH(in->scratch, &analysis->symbols, symbol);
  }
}

static void worsen(inferrer *in, gs_verdict verdict) {
  in->result.verdict = gs_worse_verdict(in->result.verdict, verdict);
}

static gs_answer judge_validity(inferrer *in) {
  gs_path *path = in->analysis.path;
  gs_answer answer = path->dead ? GS_UNSAT : gs_solve(in->verifier->solver, path, NULL, NULL);
  if (answer == GS_UNSAT) {
    gs_report_conflict(in->verifier->solver, path, path->dead ? "the graph is invalid" : "no input size is valid", true,
                       in->model->graph.span, in->diags);
    worsen(in, GS_REFUTED);
  } else if (answer == GS_UNKNOWN_ANSWER) {
    gs_warning(in->diags, in->model->graph.span, "undecided: %s", gs_solver_reason(in->verifier->solver));
    worsen(in, GS_UNDECIDED);
  }
  return answer;
}

static bool depends_on_data(const gs_fact *fact) {
  for (size_t i = 0; fact->ranked && i < fact->rank; i++)
    if (gs_has_data(fact->dims[i]))
      return true;
  return fact->kind == GS_TYPE_NONE ||
         (fact->kind == GS_TYPE_TENSOR && (!fact->ranked || gs_is(fact->dtype, GS_UNDEFINED)));
}

static void note_default(inferrer *in, const gs_node *node) {
  for (size_t i = node->inputs.count; i-- > 0;)
    if (gs_is_default(in->model, node->inputs.items[i])) {
      gs_note(in->diags, gs_find_value(&in->model->graph.inputs, node->inputs.items[i])->span,
              "initializer '%s' is also an input, so its value is only a default", node->inputs.items[i]);
      return;
    }
}

// Reports the first tensor whose type is open. The later ones mostly follow from it.
static bool report_open_type(inferrer *in, const gs_scope *scope) {
  GS_EACH (node, in->model->graph.nodes)
    GS_EACH (name, node->outputs) {
      const gs_fact *fact = **name ? gs_lookup(scope, *name) : NULL;
      if (fact && depends_on_data(fact)) {
        gs_warning(in->diags, gs_span_or(node->span, in->model->graph.span),
                   "undecided at %s: the shape of '%s' depends on data that only a run has",
                   gs_describe_node(in->scratch, node), *name);
        note_default(in, node);
        return true;
      }
    }
  GS_EACH (output, in->model->graph.outputs) {
    const gs_fact *fact = gs_lookup(scope, output->name);
    if (!fact || depends_on_data(fact)) {
      gs_warning(in->diags, gs_span_or(output->span, in->model->graph.span),
                 "undecided: the shape of '%s' is not known", output->name);
      return true;
    }
  }
  return false;
}

// Reports the first precondition that some data would break.
static bool report_open_condition(inferrer *in) {
  gs_path *path = in->analysis.path;
  gs_conditions known = in->analysis.conditions;
  GS_UNSHARE(in->scratch, &known);
  GS_EACH (constraint, path->constraints)
    if (constraint->kind == GS_NEED_DATA)
      GS_PUSH(in->scratch, &known, constraint->term);
  size_t proofs = 0;
  GS_EACH (constraint, path->constraints)
    if (constraint->assumed && constraint->kind != GS_NEED_DATA && gs_has_data(constraint->term) &&
        (proofs++ == MOST_DATA_PROOFS || !gs_follows(&in->analysis, &known, constraint->term))) {
      gs_warning(in->diags, gs_span_or(constraint->span, in->model->graph.span),
                 "undecided%s%s: whether it is valid depends on data that only a run has",
                 constraint->node ? " at " : "",
                 constraint->node ? gs_describe_node(in->scratch, constraint->node) : "");
      gs_label(in->diags, "%s", gs_explain(path, constraint));
      return true;
    }
  return false;
}

static void judge_certainty(inferrer *in, const gs_scope *scope) {
  const gs_path *path = in->analysis.path;
  gs_report_doubts(path, "undecided", in->model->graph.span, in->diags);
  if (path->doubts.count || report_open_type(in, scope) || report_open_condition(in))
    worsen(in, GS_UNDECIDED);
}

// Says which node fails at each requirement's example, going by the first execution.
static void find_failing_nodes(inferrer *in, const gs_path *first) {
  int64_t *witness = GS_ARRAY(in->scratch, int64_t, first->terms.vars.count), holds;
  GS_EACH (requirement, in->result.requires) {
    size_t next = 0;
    GS_EACH (var, first->terms.vars)
      if ((*var)->kind == GS_VAR_DIM && next < requirement->broken_by.count)
        witness[(*var)->index] = requirement->broken_by.items[next++].value;
    GS_EACH (constraint, first->constraints)
      if (next && constraint->assumed && !gs_has_data(constraint->term) &&
          gs_evaluate(constraint->term, witness, &holds) && !holds) {
        requirement->node = constraint->node;
        requirement->by_declaration = constraint->kind == GS_NEED_DECLARED;
        break;
      }
  }
}

static gs_value typed_value(inferrer *in, gs_simplifier *simplifier, const char *name, const gs_fact *fact) {
  if (!fact)
    return (gs_value){name};
  gs_fact simple = *fact;
  if (simplifier && fact->ranked) {
    gs_term *dims = GS_ARRAY(in->scratch, gs_term, fact->rank);
    for (size_t i = 0; i < fact->rank; i++)
      dims[i] = gs_simplify_dim(simplifier, fact->dims[i]);
    simple.dims = dims;
  }
  return (gs_value){name, gs_fact_type(in->arena, in->analysis.path, &simple, NULL)};
}

static void list_types(inferrer *in, const gs_scope *scope, bool simplified) {
  gs_simplifier *simplifier = simplified ? gs_simplifier_new(&in->analysis) : NULL;
  GS_EACH (entry, scope->facts.entries)
    GS_PUSH(in->arena, &in->result.values, typed_value(in, simplifier, entry->key, entry->value));
  GS_EACH (output, in->model->graph.outputs)
    GS_PUSH(in->arena, &in->result.outputs, typed_value(in, simplifier, output->name, gs_lookup(scope, output->name)));
}

gs_strings gs_input_symbols(gs_arena *arena, const gs_model *model) {
  gs_exec exec = gs_exec_for(gs_path_new(arena, NULL), NULL, model);
  GS_EACH (input, model->graph.inputs)
    gs_input_fact(&exec, input);
  gs_strings names = {0};
  GS_EACH (var, exec.path->terms.vars)
    if ((*var)->kind == GS_VAR_DIM)
      GS_PUSH(arena, &names, (*var)->name);
  return names;
}

gs_inference gs_infer(gs_arena *arena, const gs_verifier *verifier, const gs_model *model, const gs_sizes *pinned,
                      gs_diags *diags) {
  unsigned spent_budgets = 0;
  inferrer in = {
      arena, gs_arena_new(arena), verifier, model, pinned, diags, {verifier->solver, .spent_budgets = &spent_budgets}};
  execution run = execute(&in, false);
  const gs_path *first = run.exec.path;
  collect_symbols(&in);
  gs_answer answer = judge_validity(&in);
  for (int i = 1; answer == GS_SAT && i < MOST_EXECUTIONS && gs_narrow_symbols(&in.analysis); i++) {
    run = execute(&in, false);
    answer = judge_validity(&in);
  }
  if (answer == GS_UNSAT) {
    // A wrong declaration need not hide what the rules give.
    run = execute(&in, true);
  } else {
    judge_certainty(&in, run.scope);
  }
  if (answer == GS_SAT) {
    gs_find_requirements(arena, &in.analysis, &in.result);
    find_failing_nodes(&in, first);
  }
  list_types(&in, run.scope, answer == GS_SAT);
  gs_arena_free(in.scratch);
  return in.result;
}
