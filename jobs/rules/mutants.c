// A mutant replaces one expression by another. Applying it copies the way from the declaration down to that expression.
#include "jobs/rules/mutants.h"

typedef struct lister {
  gs_arena *arena;
  gs_mutants *mutants;
  const gs_rule *rule;
  const gs_def *def;
  GS_VEC(const void *) seen;
} lister;

static void add(const lister *l, const char *kind, const gs_expr *from, const gs_expr *to) {
  GS_PUSH(l->arena, l->mutants, (gs_mutant){l->rule, l->def, from, to, kind, from->span});
}

static const gs_expr *with_kind(const lister *l, const gs_expr *expr, gs_expr_kind kind) {
  return gs_expr_binary(l->arena, kind, expr->operands.items[0], expr->operands.items[1]);
}

static void list_comparisons(const lister *l, const gs_expr *expr) {
  static const struct {
    gs_expr_kind from, flipped, shifted;
  } table[] = {
      {GS_EXPR_LT, GS_EXPR_GT, GS_EXPR_LE}, {GS_EXPR_LE, GS_EXPR_GE, GS_EXPR_LT}, {GS_EXPR_GT, GS_EXPR_LT, GS_EXPR_GE},
      {GS_EXPR_GE, GS_EXPR_LE, GS_EXPR_GT}, {GS_EXPR_EQ, GS_EXPR_NE, GS_EXPR_EQ}, {GS_EXPR_NE, GS_EXPR_EQ, GS_EXPR_NE},
  };
  for (size_t i = 0; i < GS_COUNT(table); i++) {
    if (table[i].from != expr->kind)
      continue;
    add(l, "flipped comparison", expr, with_kind(l, expr, table[i].flipped));
    if (table[i].shifted != expr->kind)
      add(l, "off by one", expr, with_kind(l, expr, table[i].shifted));
  }
}

static void list_in_expr(const lister *l, const gs_expr *expr) {
  if (!expr)
    return;
  list_comparisons(l, expr);
  if (expr->kind == GS_EXPR_INT && expr->integer > INT64_MIN && expr->integer < INT64_MAX) {
    add(l, "off by one", expr, gs_expr_int(l->arena, expr->integer + 1));
    add(l, "off by one", expr, gs_expr_int(l->arena, expr->integer - 1));
  }
  if (expr->kind == GS_EXPR_AND || expr->kind == GS_EXPR_OR) {
    add(l, "dropped condition", expr, expr->operands.items[0]);
    add(l, "dropped condition", expr, expr->operands.items[1]);
  }
  GS_EACH (operand, expr->operands)
    list_in_expr(l, *operand);
}

static void list_in_clauses(const lister *l, const gs_clauses *clauses) {
  GS_EACH (clause, *clauses) {
    if (clause->kind == GS_CLAUSE_REQUIRE)
      add(l, "dropped condition", clause->expr, gs_expr_named(l->arena, GS_EXPR_NAME, "true"));
    if (clause->kind == GS_CLAUSE_REQUIRE || clause->kind == GS_CLAUSE_LET)
      list_in_expr(l, clause->expr);
  }
}

static bool is_new(lister *l, const gs_rule *rule, const gs_def *def) {
  const void *declaration = rule ? (const void *)rule : def;
  GS_EACH (seen, l->seen)
    if (*seen == declaration)
      return false;
  GS_PUSH(l->arena, &l->seen, declaration);
  l->rule = rule;
  l->def = def;
  return true;
}

static gs_def_list defs_of(gs_arena *arena, const gs_subject *subject) {
  gs_rule_scan scan = {0};
  gs_scan_rule(arena, subject->book, subject->rule, false, &scan);
  return scan.defs;
}

gs_mutants gs_list_mutants(gs_arena *arena, const gs_subjects *subjects) {
  gs_mutants mutants = {0};
  lister l = {arena, &mutants};
  GS_EACH (subject, *subjects) {
    if (!is_new(&l, subject->rule, NULL))
      continue;
    list_in_clauses(&l, &subject->rule->clauses);
    GS_EACH (output, subject->rule->outputs)
      GS_EACH (dim, output->type.dims)
        list_in_expr(&l, dim->expr);
    gs_def_list defs = defs_of(arena, subject);
    GS_EACH (def, defs)
      if (is_new(&l, NULL, *def)) {
        list_in_clauses(&l, &(*def)->clauses);
        list_in_expr(&l, (*def)->result);
      }
  }
  return mutants;
}

static const gs_expr *replaced(gs_arena *arena, const gs_mutant *mutant, const gs_expr *expr) {
  if (!expr || expr == mutant->from)
    return expr ? mutant->to : NULL;
  for (size_t i = 0; i < expr->operands.count; i++) {
    const gs_expr *operand = replaced(arena, mutant, expr->operands.items[i]);
    if (operand == expr->operands.items[i])
      continue;
    gs_expr *copy = gs_duplicate(arena, expr, 1, sizeof *expr);
    GS_UNSHARE(arena, &copy->operands);
    copy->operands.items[i] = operand;
    return copy;
  }
  return expr;
}

static void replace_in_clauses(gs_arena *arena, const gs_mutant *mutant, gs_clauses *clauses) {
  GS_UNSHARE(arena, clauses);
  GS_EACH (clause, *clauses)
    clause->expr = replaced(arena, mutant, clause->expr);
}

static const gs_rule *mutated_rule(gs_arena *arena, const gs_mutant *mutant) {
  gs_rule *rule = gs_duplicate(arena, mutant->rule, 1, sizeof *rule);
  replace_in_clauses(arena, mutant, &rule->clauses);
  GS_UNSHARE(arena, &rule->outputs);
  GS_EACH (output, rule->outputs) {
    GS_UNSHARE(arena, &output->type.dims);
    GS_EACH (dim, output->type.dims)
      dim->expr = replaced(arena, mutant, dim->expr);
  }
  return rule;
}

static const gs_rulebook *mutated_book(gs_arena *arena, const gs_mutant *mutant, const gs_rulebook *base) {
  gs_def *def = gs_duplicate(arena, mutant->def, 1, sizeof *def);
  replace_in_clauses(arena, mutant, &def->clauses);
  def->result = replaced(arena, mutant, def->result);
  gs_unit unit = {0};
  GS_PUSH(arena, &unit.defs, def);
  gs_rulebook *book = gs_rulebook_new(arena, base);
  gs_rulebook_add(book, &unit, NULL);
  return book;
}

bool gs_mutate(gs_arena *arena, const gs_mutant *mutant, const gs_subject *subject, gs_subject *mutated) {
  *mutated = *subject;
  if (mutant->rule == subject->rule)
    mutated->rule = mutated_rule(arena, mutant);
  gs_def_list defs = mutant->def ? defs_of(arena, subject) : (gs_def_list){0};
  GS_EACH (def, defs)
    if (*def == mutant->def)
      mutated->book = mutated_book(arena, mutant, subject->book);
  return mutated->rule != subject->rule || mutated->book != subject->book;
}
