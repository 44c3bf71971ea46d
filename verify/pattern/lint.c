// Each warning asks whether a variant of the pattern, with one more `require`, has any valid instance.
#include "verify/pattern/lint.h"

#include "verify/explore.h"

enum { PATHS_PER_WARNING = 3000 };

typedef struct linter {
  gs_arena *arena;
  const gs_verifier *verifier;
  const gs_pattern *pattern;
  const gs_opset_classes *classes;
  gs_diags *diags;
} linter;

// Whether it is proved that no valid instance meets the condition, which stands where `clause` does.
static bool never_holds(const linter *lint, const gs_clause *clause, const gs_expr *condition) {
  gs_pattern variant = *lint->pattern;
  variant.clauses = (gs_clauses){0};
  GS_EACH (other, lint->pattern->clauses) {
    if (other == clause)
      GS_PUSH(lint->arena, &variant.clauses, (gs_clause){GS_CLAUSE_REQUIRE, .expr = condition, .span = clause->span});
    GS_PUSH(lint->arena, &variant.clauses, *other);
  }
  size_t budget = PATHS_PER_WARNING;
  return gs_has_instance(lint->arena, lint->verifier, &variant, GS_IGNORE, lint->classes, &budget) == GS_UNSAT;
}

// These speak of the graph around an instance, which a near miss can always change.
static bool is_structural(const gs_expr *expr) {
  if (!expr)
    return false;
  if (expr->kind == GS_EXPR_CALL &&
      (gs_same(expr->name, "single_use") || gs_same(expr->name, "static") || gs_same(expr->name, "fresh")))
    return true;
  GS_EACH (operand, expr->operands)
    if (is_structural(*operand))
      return true;
  return false;
}

static bool can_only_be_true(const linter *lint, const gs_clause *clause) {
  return !is_structural(clause->expr) &&
         never_holds(lint, clause, gs_expr_unary(lint->arena, GS_EXPR_NOT, clause->expr));
}

static void lint_dtype(const linter *lint, const gs_clause *clause, const gs_expr *subject, const gs_expr *dtype) {
  if (dtype->kind == GS_EXPR_NAME && gs_dtype_named(dtype->name) &&
      never_holds(lint, clause, gs_expr_binary(lint->arena, GS_EXPR_EQ, subject, dtype)))
    gs_warning(lint->diags, dtype->span, "pattern '%s' has no valid instance with %s == %s", lint->pattern->name,
               gs_expr_text(lint->arena, subject), dtype->name);
}

// Finds `T == float` and `T in [float, double]` among the conjuncts and disjuncts.
static void lint_dtypes(const linter *lint, const gs_clause *clause, const gs_expr *expr) {
  const gs_expr *const *operands = expr->operands.items;
  if (expr->kind == GS_EXPR_AND || expr->kind == GS_EXPR_OR) {
    lint_dtypes(lint, clause, operands[0]);
    lint_dtypes(lint, clause, operands[1]);
  } else if (expr->kind == GS_EXPR_EQ) {
    lint_dtype(lint, clause, operands[0], operands[1]);
    lint_dtype(lint, clause, operands[1], operands[0]);
  } else if (expr->kind == GS_EXPR_IN && operands[1]->kind == GS_EXPR_LIST) {
    GS_EACH (item, operands[1]->operands)
      lint_dtype(lint, clause, operands[0], *item);
  }
}

void gs_lint_pattern(gs_arena *scratch, const gs_verifier *verifier, const gs_pattern *pattern,
                     const gs_opset_classes *classes, gs_diags *diags) {
  linter lint = {scratch, verifier, pattern, classes, diags};
  GS_EACH (clause, pattern->clauses) {
    if (clause->kind == GS_CLAUSE_WHEN || clause->kind == GS_CLAUSE_REQUIRE)
      lint_dtypes(&lint, clause, clause->expr);
    if (clause->kind == GS_CLAUSE_WHEN && can_only_be_true(&lint, clause)) {
      gs_warning(diags, clause->span, "this `when` of pattern '%s' cannot be false", pattern->name);
      gs_label(diags, "every valid instance meets it, so no near miss can break it");
    }
  }
}
