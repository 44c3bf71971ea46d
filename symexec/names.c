// Checks, before anything runs, that every name in a rule, a definition or a pattern is defined.
#include "symexec/eval.h"

typedef struct checker {
  gs_arena *arena;
  const gs_rulebook *book;
  gs_diags *diags;
  gs_strings names; // in scope
  gs_span span;     // for what has no place of its own
  bool failed;
  bool formula;       // elements may occur
  gs_clauses helpers; // the `where`s in scope that have parameters
} checker;

static void declare(checker *check, const char *name) { GS_PUSH(check->arena, &check->names, name); }

static void report(checker *check, gs_span span, const char *name) {
  gs_strings candidates = gs_meaning_names(check->arena, check->book);
  GS_EACH (local, check->names)
    GS_PUSH(check->arena, &candidates, *local);
  const char *closest = gs_closest(name, &candidates);
  gs_error(check->diags, span.source ? span : check->span, "'%s' is not defined%s", name,
           closest && !gs_same(closest, name) ? gs_format(check->arena, "; did you mean '%s'?", closest) : "");
  check->failed = true;
}

static void check_name(checker *check, const char *name, gs_span span) {
  const gs_meaning *meaning = gs_find_meaning(check->book, name, gs_key_of(name));
  bool global = meaning && !meaning->builtin && (!meaning->def || !meaning->def->parameters.count);
  if (!global && !gs_contains(&check->names, name) && !gs_same(name, "opset"))
    report(check, span, name);
}

static void check_call(checker *check, const gs_expr *call) {
  const gs_meaning *meaning = gs_find_meaning(check->book, call->name, call->key);
  gs_def helper = {0};
  GS_EACH (clause, check->helpers)
    helper.parameters = gs_same(clause->name, call->name) ? clause->parameters : helper.parameters;
  const gs_meaning local = {.def = &helper};
  meaning = helper.parameters.count ? &local : meaning;
  if (!meaning || (!meaning->def && !meaning->builtin)) {
    report(check, call->span, call->name);
    return;
  }
  if (meaning->builtin && !meaning->builtin->call && !check->formula)
    check->failed |= !gs_error(check->diags, call->span, "'%s' belongs in an `element` clause", call->name);
  size_t count = call->operands.count, least = meaning->def ? meaning->def->parameters.count : meaning->builtin->least;
  size_t most = meaning->def ? least : meaning->builtin->most, wanted = count < least ? least : most;
  if (count < least || count > most) {
    gs_error(check->diags, call->span, "'%s' takes %s%zu argument%s, not %zu", call->name,
             least == most   ? ""
             : count < least ? "at least "
                             : "at most ",
             wanted, wanted == 1 ? "" : "s", count);
    check->failed = true;
  }
}

static void check_reduction(checker *check, const gs_expr *expr) {
  static const char *names[] = {"sum", "product", "min", "max", "all", "any", "argmin", "argmax"};
  gs_strings known = {names, GS_COUNT(names)};
  if (!gs_contains(&known, expr->name))
    check->failed |= !gs_error(check->diags, expr->span, "'%s' is not a reduction; they are %s", expr->name,
                               gs_join(check->arena, &known, ", "));
  else if (!check->formula)
    check->failed |= !gs_error(check->diags, expr->span, "a reduction belongs in an `element` clause");
}

static void check_expr(checker *check, const gs_expr *expr) {
  if (!expr)
    return;
  if (expr->kind == GS_EXPR_NAME)
    check_name(check, expr->name, expr->span);
  if (expr->kind == GS_EXPR_CALL)
    check_call(check, expr);
  if (expr->kind == GS_EXPR_REDUCE)
    check_reduction(check, expr);
  for (size_t i = 0, outer = check->names.count; i < expr->operands.count; i++) {
    if (gs_binds_in(expr, i))
      GS_EACH (binder, expr->binders)
        declare(check, *binder);
    check_expr(check, expr->operands.items[i]);
    check->names.count = outer;
  }
}

void gs_type_names(gs_arena *arena, const gs_type *type, bool bare, gs_strings *names) {
  if (type->dtype_variable)
    GS_PUSH(arena, names, type->dtype_variable);
  GS_EACH (dim, type->dims) {
    if (dim->kind == GS_DIM_NAMED)
      GS_PUSH(arena, names, dim->name);
    else if (dim->expr && (!bare || dim->expr->kind == GS_EXPR_NAME))
      gs_expr_free_names(arena, dim->expr, names);
  }
  if (type->element)
    gs_type_names(arena, type->element, bare, names);
}

static void check_types(checker *check, const gs_values *values) {
  GS_EACH (value, *values) {
    for (const gs_type *type = &value->type; type; type = type->element) {
      if (type->dtype_variable)
        check_name(check, type->dtype_variable, value->span);
      GS_EACH (dim, type->dims) {
        if (dim->kind == GS_DIM_NAMED)
          check_name(check, dim->name, value->span);
        check_expr(check, dim->expr);
      }
    }
    check_expr(check, value->fill);
    check_expr(check, value->range);
  }
}

static void declare_values(checker *check, const gs_values *values) {
  GS_EACH (value, *values)
    declare(check, value->name);
}

static void check_clause(checker *check, const gs_clause *clause) {
  check_expr(check, clause->expr);
  if (clause->kind == GS_CLAUSE_LET)
    declare(check, clause->name);
}

bool gs_check_def_names(gs_arena *arena, const gs_rulebook *book, const gs_def *def, gs_diags *diags) {
  checker check = {arena, book, diags, def->parameters, def->span, .formula = true};
  GS_UNSHARE(arena, &check.names);
  declare(&check, "op");
  declare(&check, "outputs");
  GS_EACH (clause, def->clauses)
    check_clause(&check, clause);
  check_expr(&check, def->result);
  return !check.failed;
}

static bool comes_late(const gs_rule *rule, const gs_clause *clause) {
  return rule->kind != GS_RULE_SHAPES || (clause->kind != GS_CLAUSE_LET && clause->kind != GS_CLAUSE_REQUIRE);
}

static bool is_taken(const checker *check, const gs_clause *where) {
  GS_EACH (helper, check->helpers)
    if (gs_same(helper->name, where->name))
      return true;
  return gs_contains(&check->names, where->name);
}

// A `where` sees the indices of every `element`, and the `where`s before it.
static void check_formulas(checker *check, const gs_rule *rule) {
  check->formula = true;
  declare(check, "output");
  size_t outer = check->names.count;
  GS_EACH (clause, rule->formulas)
    gs_expr_free_names(check->arena, clause->indices, &check->names);
  gs_strings helpers = {0};
  GS_EACH (clause, rule->formulas) {
    if (clause->kind != GS_CLAUSE_WHERE)
      continue;
    GS_EACH (parameter, clause->parameters)
      declare(check, *parameter);
    check_expr(check, clause->expr);
    check->names.count -= clause->parameters.count;
    if (is_taken(check, clause))
      check->failed |= !gs_error(check->diags, clause->span, "'%s' already names something", clause->name);
    if (clause->parameters.count) {
      GS_PUSH(check->arena, &check->helpers, *clause);
      continue;
    }
    declare(check, clause->name);
    GS_PUSH(check->arena, &helpers, clause->name);
  }
  check->names.count = outer;
  GS_EACH (name, helpers)
    declare(check, *name);
  GS_EACH (clause, rule->formulas) {
    if (clause->kind != GS_CLAUSE_ELEMENT)
      continue;
    if (!gs_find_value(&rule->outputs, clause->name))
      check->failed |= !gs_error(check->diags, clause->span, "'%s' is not an output", clause->name);
    check_expr(check, clause->guard);
    gs_expr_free_names(check->arena, clause->indices, &check->names);
    check_expr(check, clause->expr);
    check->names.count = outer + helpers.count;
  }
}

bool gs_check_rule_names(gs_arena *arena, const gs_rulebook *book, const gs_rule *rule, gs_diags *diags) {
  checker check = {arena, book, diags, .span = rule->span};
  declare(&check, "op");
  declare(&check, "outputs");
  GS_EACH (attr, rule->attrs)
    declare(&check, attr->name);
  declare_values(&check, &rule->inputs);
  GS_EACH (input, rule->inputs)
    gs_type_names(arena, &input->type, true, &check.names);
  check_types(&check, &rule->inputs);
  GS_EACH (clause, rule->clauses)
    if (!comes_late(rule, clause))
      check_clause(&check, clause);
  check_types(&check, &rule->outputs);
  GS_EACH (output, rule->outputs)
    if (rule->kind == GS_RULE_SHAPES && output->type.kind == GS_TYPE_NONE && !gs_contains(&check.names, output->name))
      check.failed |= !gs_error(diags, output->span, "output '%s' needs a type, or a `let`", output->name);
  declare_values(&check, &rule->outputs);
  GS_EACH (clause, rule->clauses) {
    if (comes_late(rule, clause))
      check_clause(&check, clause);
    if ((clause->kind == GS_CLAUSE_VALUE || clause->kind == GS_CLAUSE_RANGE) &&
        !gs_find_value(&rule->outputs, clause->name))
      check.failed |= !gs_error(diags, clause->span, "'%s' is not an output", clause->name);
  }
  check_formulas(&check, rule);
  return !check.failed;
}

static void check_attributes(checker *check, const gs_graph *graph) {
  GS_EACH (node, graph->nodes)
    GS_EACH (attr, node->attrs) {
      check_expr(check, attr->expr);
      GS_EACH (inner, attr->graphs)
        check_attributes(check, *inner);
    }
}

bool gs_check_pattern_names(gs_arena *arena, const gs_rulebook *book, const gs_pattern *pattern, gs_diags *diags) {
  checker check = {arena, book, diags, .span = pattern->span};
  const gs_graph *body = &pattern->body;
  GS_EACH (variable, pattern->variables)
    declare(&check, variable->name);
  declare_values(&check, &body->inputs);
  GS_EACH (input, body->inputs) {
    gs_type_names(arena, &input->type, false, &check.names);
    gs_expr_free_names(arena, input->fill, &check.names);
  }
  GS_EACH (output, body->outputs)
    gs_type_names(arena, &output->type, true, &check.names);
  GS_EACH (node, body->nodes)
    GS_EACH (name, node->outputs)
      declare(&check, *name);
  GS_EACH (clause, pattern->clauses)
    check_clause(&check, clause);
  check_types(&check, &body->inputs);
  check_types(&check, &body->outputs);
  check_attributes(&check, body);
  if (pattern->becomes) {
    check_types(&check, &pattern->becomes->inputs);
    check_types(&check, &pattern->becomes->value_infos);
    check_attributes(&check, pattern->becomes);
  }
  return !check.failed;
}
