// Reads a rule's text, without running it, to learn which calls are worth making.
#include "verify/rule/scan.h"

#include <string.h>

enum { MAX_CALL_DEPTH = 6, MAX_VERSIONS = 256 };

typedef struct scanner {
  gs_arena *arena;
  const gs_rulebook *book;
  gs_rule_scan *scan;
} scanner;

static void add_once(gs_arena *arena, gs_strings *strings, const char *string) {
  if (!gs_contains(strings, string))
    GS_PUSH(arena, strings, string);
}

static bool is_name(const gs_expr *expr, const char *name) {
  return expr->kind == GS_EXPR_NAME && gs_same(expr->name, name);
}

static bool is_call(const gs_expr *expr, const char *name) {
  return expr->kind == GS_EXPR_CALL && expr->operands.count == 1 && gs_same(expr->name, name);
}

static bool is_comparison(const gs_expr *expr) { return expr->kind >= GS_EXPR_EQ && expr->kind <= GS_EXPR_GE; }

static bool is_extra(const gs_clause *clause) {
  return clause->kind == GS_CLAUSE_VALUE || clause->kind == GS_CLAUSE_ENSURE;
}

static void scan_expr(const scanner *s, const gs_expr *expr);

static void scan_def(const scanner *s, const char *name) {
  const gs_def *def = gs_find_def(s->book, name);
  if (!def)
    return;
  GS_EACH (seen, s->scan->defs)
    if (*seen == def)
      return;
  GS_PUSH(s->arena, &s->scan->defs, def);
  GS_EACH (clause, def->clauses)
    scan_expr(s, clause->expr);
  scan_expr(s, def->result);
}

// Notes where `opset < 11` and its like change. False for any other expression.
static bool scan_opset_test(const scanner *s, const gs_expr *expr) {
  if (!is_comparison(expr))
    return false;
  const gs_expr *limit = expr->operands.items[1];
  if (!is_name(expr->operands.items[0], "opset") || limit->kind != GS_EXPR_INT || limit->integer == INT64_MAX)
    return false;
  if (expr->kind != GS_EXPR_LE && expr->kind != GS_EXPR_GT)
    GS_PUSH(s->arena, &s->scan->opsets, limit->integer);
  if (expr->kind != GS_EXPR_LT && expr->kind != GS_EXPR_GE)
    GS_PUSH(s->arena, &s->scan->opsets, limit->integer + 1);
  return true;
}

// The name of which `len(name)`, `given(name)` or `name < 0.5` reads only a part; NULL for any other expression.
static const char *partly_read(const gs_expr *expr) {
  if (is_call(expr, "len") || is_call(expr, "given"))
    return expr->operands.items[0]->kind == GS_EXPR_NAME ? expr->operands.items[0]->name : NULL;
  for (size_t side = 0; is_comparison(expr) && side < 2; side++)
    if (expr->operands.items[side]->kind == GS_EXPR_NAME && expr->operands.items[1 - side]->kind == GS_EXPR_REAL)
      return expr->operands.items[side]->name;
  return NULL;
}

static bool reads_whole(const gs_rulebook *book, const gs_expr *expr, const char *name, unsigned depth);

static bool def_reads_whole(const gs_rulebook *book, const gs_def *def, size_t parameter, unsigned depth) {
  if (!def || parameter >= def->parameters.count || depth > MAX_CALL_DEPTH)
    return true;
  GS_EACH (clause, def->clauses)
    if (reads_whole(book, clause->expr, def->parameters.items[parameter], depth))
      return true;
  return reads_whole(book, def->result, def->parameters.items[parameter], depth);
}

static bool reads_whole(const gs_rulebook *book, const gs_expr *expr, const char *name, unsigned depth) {
  if (!expr || partly_read(expr))
    return false;
  const gs_def *def = expr->kind == GS_EXPR_CALL ? gs_find_def(book, expr->name) : NULL;
  for (size_t i = 0; i < expr->operands.count; i++) {
    const gs_expr *operand = expr->operands.items[i];
    if (operand && is_name(operand, name) ? def_reads_whole(book, def, i, depth + 1)
                                          : reads_whole(book, operand, name, depth))
      return true;
  }
  return is_name(expr, name);
}

static void scan_expr(const scanner *s, const gs_expr *expr) {
  if (!expr || scan_opset_test(s, expr))
    return;
  if (expr->kind == GS_EXPR_STRING)
    add_once(s->arena, &s->scan->strings, expr->name);
  if (expr->kind == GS_EXPR_NAME || expr->kind == GS_EXPR_CALL)
    scan_def(s, expr->name);
  s->scan->any_opset |= is_name(expr, "opset");
  GS_EACH (operand, expr->operands) {
    if (is_comparison(expr) && (*operand)->kind == GS_EXPR_REAL)
      GS_PUSH(s->arena, &s->scan->reals, (*operand)->real);
    scan_expr(s, *operand);
  }
}

// An expression of the rule itself, whose names may be its parameters.
static void scan_own_expr(const scanner *s, const gs_expr *expr) {
  gs_strings names = {0};
  gs_expr_free_names(s->arena, expr, &names);
  GS_EACH (name, names) {
    add_once(s->arena, &s->scan->names, *name);
    if (reads_whole(s->book, expr, *name, 0))
      add_once(s->arena, &s->scan->contents, *name);
  }
  scan_expr(s, expr);
}

static void scan_types(const scanner *s, const gs_values *values) {
  GS_EACH (value, *values)
    for (const gs_type *type = &value->type; type; type = type->element)
      GS_EACH (dim, type->dims) {
        scan_own_expr(s, dim->expr);
        if (dim->kind == GS_DIM_NAMED)
          scan_own_expr(s, gs_expr_named(s->arena, GS_EXPR_NAME, dim->name));
      }
}

void gs_scan_rule(gs_arena *arena, const gs_rulebook *book, const gs_rule *rule, bool extras, gs_rule_scan *scan) {
  scanner s = {arena, book, scan};
  scan_types(&s, &rule->inputs);
  scan_types(&s, &rule->outputs);
  GS_EACH (output, rule->outputs)
    if (output->type.dtype_variable)
      scan_own_expr(&s, gs_expr_named(arena, GS_EXPR_NAME, output->type.dtype_variable));
  GS_EACH (clause, rule->clauses)
    if (extras || !is_extra(clause))
      scan_own_expr(&s, clause->expr);
}

// Whether the expression may be the named tensor itself, or a list that holds it.
static bool passes_on(const gs_expr *expr, const char *name) {
  if (!expr || (expr->kind == GS_EXPR_CALL && !gs_same(expr->name, "zip")))
    return false;
  GS_EACH (operand, expr->operands)
    if (passes_on(*operand, name))
      return true;
  return is_name(expr, name);
}

typedef struct value_search {
  const gs_rulebook *book;
  bool extras;
} value_search;

static bool reads_values(value_search search, const gs_expr *expr, const char *name, unsigned depth);

static bool is_tensor_call(const gs_expr *expr) {
  return expr->kind == GS_EXPR_CALL && gs_same(expr->name, "tensor") && expr->operands.count == 3;
}

// Whether the clause is the definition's last, and names the elements of the tensor that it gives.
static bool only_gives_values(const gs_def *def, const gs_clause *clause) {
  return clause == &def->clauses.items[def->clauses.count - 1] && clause->kind == GS_CLAUSE_LET &&
         is_tensor_call(def->result) && is_name(def->result->operands.items[2], clause->name) &&
         !passes_on(def->result->operands.items[1], clause->name);
}

static bool def_reads_values(value_search search, const gs_def *def, const char *name, unsigned depth) {
  GS_EACH (clause, def->clauses)
    if ((search.extras || !only_gives_values(def, clause)) && reads_values(search, clause->expr, name, depth))
      return true;
  return reads_values(search, def->result, name, depth);
}

static bool reads_values(value_search search, const gs_expr *expr, const char *name, unsigned depth) {
  if (!expr || depth > MAX_CALL_DEPTH)
    return false;
  if (is_call(expr, "values") && passes_on(expr->operands.items[0], name))
    return true;
  const gs_def *def = expr->kind == GS_EXPR_CALL ? gs_find_def(search.book, expr->name) : NULL;
  for (size_t i = 0; def && i < def->parameters.count && i < expr->operands.count; i++)
    if (passes_on(expr->operands.items[i], name) && def_reads_values(search, def, def->parameters.items[i], depth + 1))
      return true;
  if (expr->kind == GS_EXPR_FOR && passes_on(expr->operands.items[1], name))
    GS_EACH (binder, expr->binders)
      if (reads_values(search, expr->operands.items[0], *binder, depth + 1))
        return true;
  // The third argument of `tensor` does what a `value` clause does.
  bool gives_values = !search.extras && is_tensor_call(expr);
  for (size_t i = 0; i < expr->operands.count && !(gives_values && i == 2); i++)
    if (reads_values(search, expr->operands.items[i], name, depth))
      return true;
  return false;
}

static bool reads_values_from(value_search search, const gs_rule *rule, size_t from, const char *name) {
  for (size_t i = from; i < rule->clauses.count; i++) {
    const gs_clause *clause = &rule->clauses.items[i];
    if ((search.extras || clause->kind != GS_CLAUSE_VALUE) && reads_values(search, clause->expr, name, 0))
      return true;
    if (clause->kind == GS_CLAUSE_LET && passes_on(clause->expr, name) &&
        reads_values_from(search, rule, i + 1, clause->name))
      return true;
  }
  GS_EACH (output, rule->outputs)
    GS_EACH (dim, output->type.dims)
      if (reads_values(search, dim->expr, name, 0))
        return true;
  return false;
}

bool gs_rule_reads_values(const gs_rulebook *book, const gs_rule *rule, const char *name, bool extras) {
  return reads_values_from((value_search){book, extras}, rule, 0, name);
}

static bool same_parameters(const gs_rule *a, const gs_rule *b) {
  return a && b && a->attrs.count == b->attrs.count && a->inputs.count == b->inputs.count &&
         a->outputs.count == b->outputs.count;
}

// Whether the book may say something else of the operator at `version` than just before it. Without `exactly`, a
// signature that has as many parameters as the one before counts as the same.
static bool changes_at(gs_arena *arena, const gs_rulebook *book, const char *op, int64_t version, bool exactly) {
  const gs_rule *rule = gs_find_rule(book, GS_RULE_SHAPES, op, version);
  const gs_rule *signature = gs_find_rule(book, GS_RULE_SIGNATURE, op, version);
  const gs_rule *earlier = gs_find_rule(book, GS_RULE_SIGNATURE, op, version - 1);
  if (rule != gs_find_rule(book, GS_RULE_SHAPES, op, version - 1) ||
      (signature != earlier && (exactly || !same_parameters(signature, earlier))))
    return true;
  gs_rule_scan scan = {0};
  if (rule)
    gs_scan_rule(arena, book, rule, true, &scan);
  GS_EACH (opset, scan.opsets)
    if (*opset == version)
      return true;
  return scan.any_opset;
}

// The newest version that a signature of the domain, or a rule for the operator, tells apart from the one before.
static int64_t newest_version(gs_arena *arena, const gs_rulebook *book, const char *op) {
  int64_t newest = gs_newest_opset(book, gs_op_domain(arena, op));
  const gs_rule *latest = newest ? gs_find_rule(book, GS_RULE_SHAPES, op, newest) : NULL;
  for (int64_t version = newest + 1; version <= MAX_VERSIONS; version++) {
    const gs_rule *rule = gs_find_rule(book, GS_RULE_SHAPES, op, version);
    if (!rule || rule == latest)
      continue;
    latest = rule;
    newest = version;
    gs_rule_scan scan = {0};
    gs_scan_rule(arena, book, rule, true, &scan);
    GS_EACH (opset, scan.opsets)
      if (*opset > newest && *opset <= MAX_VERSIONS)
        newest = *opset;
  }
  return newest;
}

void gs_list_subjects(gs_arena *arena, const gs_rulebook *book, const gs_rulebook *other, const char *op,
                      gs_subjects *subjects) {
  gs_arena *scratch = gs_arena_new(arena);
  int64_t oldest = strchr(op, '.') ? 1 : GS_OLDEST_OPSET, newest = newest_version(scratch, book, op);
  for (int64_t version = oldest; version <= newest; version++) {
    const gs_rule *rule = gs_find_rule(book, GS_RULE_SHAPES, op, version);
    if (!rule)
      continue;
    if (version == oldest || changes_at(scratch, book, op, version, true) ||
        (other && changes_at(scratch, other, op, version, true)))
      GS_PUSH(arena, subjects, (gs_subject){book, rule, op, version, version});
    subjects->items[subjects->count - 1].last = version;
  }
  gs_arena_free(scratch);
}

void gs_widen_subjects(gs_arena *arena, gs_subjects *subjects) {
  size_t count = 0;
  GS_EACH (next, *subjects) {
    gs_subject *last = count ? &subjects->items[count - 1] : NULL;
    if (last && gs_same(last->op, next->op) && last->last + 1 == next->first &&
        !changes_at(arena, next->book, next->op, next->first, false))
      last->last = next->last;
    else
      subjects->items[count++] = *next;
  }
  subjects->count = count;
}

gs_subject gs_subject_in(const gs_subject *subject, const gs_rulebook *book) {
  const gs_rule *rule = gs_find_rule(book, GS_RULE_SHAPES, subject->op, subject->first);
  return (gs_subject){book, rule, subject->op, subject->first, subject->last};
}

gs_subject gs_without_values(gs_arena *arena, const gs_subject *subject) {
  gs_rule *rule = gs_duplicate(arena, subject->rule, 1, sizeof *rule);
  rule->clauses = (gs_clauses){0};
  GS_EACH (clause, subject->rule->clauses)
    if (clause->kind != GS_CLAUSE_VALUE)
      GS_PUSH(arena, &rule->clauses, *clause);
  return (gs_subject){subject->book, rule, subject->op, subject->first, subject->last};
}

bool gs_subject_departs(gs_arena *arena, const gs_subject *subject, const gs_rulebook *base) {
  gs_rule_scan scan = {0};
  gs_scan_rule(arena, subject->book, subject->rule, true, &scan);
  GS_EACH (def, scan.defs)
    if (gs_find_def(base, (*def)->name) != *def)
      return true;
  return gs_subject_in(subject, base).rule != subject->rule;
}

const char *gs_subject_name(gs_arena *arena, const gs_subject *subject) {
  if (subject->first == subject->last)
    return gs_format(arena, "%s %lld", subject->op, (long long)subject->first);
  return gs_format(arena, "%s %lld-%lld", subject->op, (long long)subject->first, (long long)subject->last);
}

const char *gs_op_domain(gs_arena *arena, const char *op) {
  const char *dot = strrchr(op, '.');
  return dot ? gs_strndup(arena, op, (size_t)(dot - op)) : "";
}
