// Applies a node's rule, and evaluates its `element` clauses with the indices as symbols.
#include <inttypes.h>

#include "symexec/elements/builder.h"

// A `where` is evaluated when it is first needed.
static bool resolve_helper(gs_eval *eval, const char *name, gs_val *value) {
  gs_builder *builder = eval->owner;
  GS_EACH (clause, builder->rule->formulas) {
    if (clause->kind != GS_CLAUSE_WHERE || clause->parameters.count || !gs_same(clause->name, name))
      continue;
    gs_val *helper = &builder->helpers[clause - builder->rule->formulas.items];
    if (helper->kind == GS_VAL_ABSENT)
      *helper = gs_eval_expr(eval, clause->expr);
    *value = *helper;
    return true;
  }
  return false;
}

static void bind_indices(gs_builder *builder, const gs_expr *indices, gs_formula *formula) {
  gs_eval *eval = builder->eval;
  size_t rank = formula->type->rank, count = indices->operands.count, next = 0;
  gs_val *values = GS_ARRAY(eval->path->arena, gs_val, rank);
  gs_loop *loops = GS_ARRAY(eval->path->arena, gs_loop, rank);
  formula->loops = loops;
  for (size_t i = 0; i < rank; i++) {
    loops[i] = gs_new_loop(builder, formula->type->dims[i]);
    values[i] = gs_int_val(loops[i].index);
  }
  bool pack = false;
  GS_EACH (index, indices->operands)
    pack |= (*index)->kind == GS_EXPR_SPLICE;
  if (pack ? rank + 1 < count : rank != count) {
    gs_fault(eval, "an output of rank %zu has the indices %s", rank, gs_expr_text(eval->path->arena, indices));
    return;
  }
  GS_EACH (index, indices->operands) {
    bool spliced = (*index)->kind == GS_EXPR_SPLICE;
    size_t width = spliced ? rank + 1 - count : 1;
    gs_bind(eval, spliced ? (*index)->operands.items[0]->name : (*index)->name,
            spliced ? gs_list_val(values + next, width) : values[next]);
    next += width;
  }
}

// The first `element` for the output whose guard holds.
static const gs_clause *applicable(gs_builder *builder, const char *output) {
  GS_EACH (clause, builder->rule->formulas) {
    if (clause->kind != GS_CLAUSE_ELEMENT || !gs_same(clause->name, output))
      continue;
    builder->eval->clause = clause;
    gs_val guard = clause->guard ? gs_eval_expr(builder->eval, clause->guard) : gs_bool_val(GS_TRUE);
    if (!gs_expect(builder->eval, guard, GS_VAL_BOOL, "'if'") || guard.term.node) {
      gs_no_formula(builder, "which formula applies depends on values that are not known");
      return NULL;
    }
    if (guard.term.value)
      return clause;
  }
  return NULL;
}

static const gs_element *build(gs_builder *builder, size_t output, gs_formula *formula) {
  gs_eval *eval = builder->eval;
  const gs_rule *rule = builder->rule;
  const gs_fact *type = formula->type;
  if (!rule->formulas.count || !rule->outputs.count)
    return NULL;
  if (!gs_has_elements(type))
    return gs_no_formula(builder, "its output is no tensor of a known dtype and rank");
  size_t position = output < rule->outputs.count ? output : rule->outputs.count - 1;
  gs_bind(eval, "output", gs_int_val(gs_const((int64_t)(output - position))));
  builder->helpers = GS_ARRAY(eval->path->arena, gs_val, rule->formulas.count);
  for (size_t i = 0; i < rule->formulas.count; i++)
    builder->helpers[i] = GS_ABSENT;
  const gs_clause *clause = applicable(builder, rule->outputs.items[position].name);
  if (!clause)
    return gs_no_formula(builder, "none covers these attributes, dtypes and outputs");
  bind_indices(builder, clause->indices, formula);
  const gs_element *root = gs_adopt(builder, gs_lift(builder, gs_eval_expr(eval, clause->expr)), type->dtype.value);
  return root && !eval->stopped && !builder->reason
             ? root
             : gs_no_formula(builder, "it depends on values that are not known, or does not cover them");
}

// A mistake in a formula says where it is, since its reader is told only the reason.
static const char *located(gs_arena *arena, const gs_doubt *doubt) {
  size_t line, column;
  if (!doubt->is_error || !gs_span_position(doubt->span, &line, &column))
    return doubt->reason;
  return gs_format(arena, "%s:%zu:%zu: %s", doubt->span.source->path, line, column, doubt->reason);
}

static void compile_output(const gs_eval *entered, const gs_rule *rule, size_t output, gs_formula *formula) {
  gs_eval eval = *entered;
  gs_path *path = eval.path;
  gs_builder builder = {&eval, rule};
  size_t doubts = path->doubts.count;
  eval.formula = &gs_element_hooks;
  eval.resolve = resolve_helper;
  eval.owner = &builder;
  eval.quiet = true;
  formula->root = build(&builder, output, formula);
  formula->size = builder.elements.count;
  if (path->doubts.count > doubts)
    *formula = (gs_formula){formula->type, .reason = located(path->arena, &path->doubts.items[doubts])};
  else if (!formula->root)
    formula->reason = gs_format(path->arena, "no formula for %s%s%s", eval.call->op, builder.reason ? ": " : "",
                                builder.reason ? builder.reason : "");
  path->doubts.count = doubts;
}

const gs_fact *gs_as_vector(gs_path *path, const gs_fact *fact) {
  if ((fact->kind != GS_TYPE_SEQUENCE && fact->kind != GS_TYPE_OPTIONAL) || !fact->element ||
      fact->element->kind != GS_TYPE_TENSOR || fact->values.kind != GS_VAL_LIST)
    return fact;
  gs_term size = gs_const(0);
  for (size_t i = 0; i < fact->values.list.count; i++) {
    const gs_fact *item = fact->values.list.items[i].fact;
    if (!item->ranked)
      return fact;
    size = gs_add(&path->terms, size, gs_product(&path->terms, item->dims, item->rank));
  }
  gs_fact *vector = gs_duplicate(path->arena, fact, 1, sizeof *fact);
  vector->dtype = fact->element->dtype;
  vector->ranked = true;
  vector->rank = 1;
  vector->dims = gs_duplicate(path->arena, &size, 1, sizeof size);
  return vector;
}

// Each input gets a fact of its own, by which a load finds its position.
static bool gather_call(gs_exec *exec, const gs_fact *const *inputs, gs_call *call) {
  gs_path *path = exec->path;
  for (size_t i = 0; i < call->node->inputs.count; i++)
    GS_PUSH(path->arena, &call->inputs, inputs[i] ? gs_duplicate(path->arena, inputs[i], 1, sizeof(gs_fact)) : NULL);
  while (call->inputs.count && !call->inputs.items[call->inputs.count - 1])
    call->inputs.count--;
  GS_EACH (attr, call->node->attrs) {
    if (attr->graphs.count || (attr->expr && !exec->attributes))
      return false;
    gs_val value = attr->expr ? gs_eval_expr(exec->attributes, attr->expr) : gs_attr_val(path, attr);
    if (value.kind == GS_VAL_BOOL)
      value = gs_int_val(gs_if(&path->terms, value.term, gs_const(1), gs_const(0)));
    if (value.kind != GS_VAL_ABSENT)
      GS_PUSH(path->arena, &call->attrs, (gs_argument){attr->name, attr->expr ? GS_ATTR_NONE : attr->kind, value});
  }
  return true;
}

static gs_formula *none(gs_path *path, size_t count, const char *reason) {
  gs_formula *formulas = GS_ARRAY(path->arena, gs_formula, count);
  for (size_t i = 0; i < count; i++)
    formulas[i] = (gs_formula){gs_unknown_fact(path), .reason = reason};
  return formulas;
}

// A rule does not speak for a version that came after it was written, nor for one that lacks the operator.
static bool is_described(const gs_rulebook *rules, const gs_call *call) {
  return !gs_is_declared(rules, GS_RULE_SIGNATURE, call->op) ||
         (call->version <= gs_newest_opset(rules, call->node->domain) &&
          gs_find_declaration(rules, GS_RULE_SIGNATURE, call->op, call->version));
}

gs_formula *gs_compile_node(gs_exec *exec, const gs_node *node, const gs_fact *const *inputs) {
  gs_path *path = exec->path;
  size_t count = node->outputs.count, doubts = path->doubts.count;
  gs_call call = {node, NULL, gs_qualified_op(path->arena, node), gs_opset_version(&exec->opsets, node->domain),
                  .output_count = count};
  const gs_rule *rule = gs_find_rule(exec->rules, GS_RULE_SHAPES, call.op, call.version);
  if (!rule || !is_described(exec->rules, &call))
    return none(path, count,
                gs_format(path->arena, "no rule for operator '%s' at opset %" PRId64, call.op, call.version));
  if (!gather_call(exec, inputs, &call))
    return none(path, count, gs_format(path->arena, "no formula for %s", call.op));
  gs_eval eval = gs_eval_for(exec, &call);
  // What a built-in operator computes does not change with a definition of the user's that has the same name.
  eval.rules = gs_book_of_rule(exec->rules, call.op, call.version);
  if (!gs_enter_rule(&eval, rule, &call)) {
    const gs_doubt *last = path->doubts.count > doubts ? &path->doubts.items[path->doubts.count - 1] : NULL;
    return last && last->is_error && !path->dead ? none(path, count, last->reason) : NULL;
  }
  gs_formula *formulas = GS_ARRAY(path->arena, gs_formula, count);
  for (size_t i = 0; i < count; i++) {
    formulas[i].type = gs_as_vector(path, call.outputs[i]);
    compile_output(&eval, rule, i, &formulas[i]);
  }
  return formulas;
}
