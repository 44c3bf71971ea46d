#include "ir/expr.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static gs_expr *new_expr(gs_arena *arena, gs_expr value) { return gs_duplicate(arena, &value, 1, sizeof value); }

gs_expr *gs_expr_int(gs_arena *arena, int64_t value) {
  return new_expr(arena, (gs_expr){GS_EXPR_INT, .integer = value});
}

gs_expr *gs_expr_real(gs_arena *arena, double value) { return new_expr(arena, (gs_expr){GS_EXPR_REAL, .real = value}); }

gs_expr *gs_expr_named(gs_arena *arena, gs_expr_kind kind, const char *name) {
  return new_expr(arena, (gs_expr){kind, .name = name, .key = gs_key_of(name)});
}

gs_expr *gs_expr_unary(gs_arena *arena, gs_expr_kind kind, const gs_expr *operand) {
  gs_expr *expr = new_expr(arena, (gs_expr){kind});
  GS_PUSH(arena, &expr->operands, operand);
  return expr;
}

gs_expr *gs_expr_binary(gs_arena *arena, gs_expr_kind kind, const gs_expr *left, const gs_expr *right) {
  gs_expr *expr = gs_expr_unary(arena, kind, left);
  GS_PUSH(arena, &expr->operands, right);
  return expr;
}

void gs_expr_free_names(gs_arena *arena, const gs_expr *expr, gs_strings *names) {
  if (!expr)
    return;
  if (expr->kind == GS_EXPR_NAME && !gs_contains(names, expr->name))
    GS_PUSH(arena, names, expr->name);
  for (size_t i = 0; i < expr->operands.count; i++) {
    if (!gs_binds_in(expr, i)) {
      gs_expr_free_names(arena, expr->operands.items[i], names);
      continue;
    }
    gs_strings inner = {0};
    gs_expr_free_names(arena, expr->operands.items[i], &inner);
    GS_EACH (name, inner)
      if (!gs_contains(&expr->binders, *name) && !gs_contains(names, *name))
        GS_PUSH(arena, names, *name);
  }
}

void gs_print_real(gs_text *out, double value, bool single) {
  if (!isfinite(value)) {
    gs_put(out, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
    return;
  }
  char digits[32];
  for (int precision = 6; precision <= 17; precision++) {
    snprintf(digits, sizeof digits, "%.*g", precision, value);
    if (single ? strtof(digits, NULL) == (float)value : strtod(digits, NULL) == value)
      break;
  }
  gs_put(out, digits);
  if (!strpbrk(digits, ".e"))
    gs_put(out, ".0");
}

void gs_print_quoted(gs_text *out, const char *bytes, size_t size) {
  gs_put(out, "\"");
  for (size_t i = 0; i < size; i++) {
    if (bytes[i] == '"' || bytes[i] == '\\')
      gs_put(out, "\\");
    gs_put_bytes(out, bytes + i, 1);
  }
  gs_put(out, "\"");
}

// How tightly each form binds.
enum { CONDITIONAL, DISJUNCTION, CONJUNCTION, COMPARISON, SUM, PRODUCT, PREFIX, POSTFIX };

static const struct {
  const char *symbol;
  int level;
} operators[] = {
    [GS_EXPR_IF] = {"?", CONDITIONAL},   [GS_EXPR_NEG] = {"-", PREFIX},      [GS_EXPR_NOT] = {"!", PREFIX},
    [GS_EXPR_ADD] = {"+", SUM},          [GS_EXPR_SUB] = {"-", SUM},         [GS_EXPR_MUL] = {"*", PRODUCT},
    [GS_EXPR_DIV] = {"/", PRODUCT},      [GS_EXPR_MOD] = {"%", PRODUCT},     [GS_EXPR_EQ] = {"==", COMPARISON},
    [GS_EXPR_NE] = {"!=", COMPARISON},   [GS_EXPR_LT] = {"<", COMPARISON},   [GS_EXPR_LE] = {"<=", COMPARISON},
    [GS_EXPR_GT] = {">", COMPARISON},    [GS_EXPR_GE] = {">=", COMPARISON},  [GS_EXPR_IN] = {"in", COMPARISON},
    [GS_EXPR_AND] = {"&&", CONJUNCTION}, [GS_EXPR_OR] = {"||", DISJUNCTION}, [GS_EXPR_REDUCE] = {NULL},
};

static void print_within(gs_text *out, const gs_expr *expr, int level) {
  if (!expr)
    return;
  bool parenthesised = operators[expr->kind].symbol && operators[expr->kind].level < level;
  gs_put(out, parenthesised ? "(" : "");
  gs_print_expr(out, expr);
  gs_put(out, parenthesised ? ")" : "");
}

static void print_operands(gs_text *out, const gs_expr *expr, const char *open, const char *close) {
  gs_put(out, open);
  for (size_t i = 0; i < expr->operands.count; i++) {
    gs_put(out, i ? ", " : "");
    gs_print_expr(out, expr->operands.items[i]);
  }
  gs_put(out, close);
}

static void print_comprehension(gs_text *out, const gs_expr *expr) {
  gs_put(out, "[");
  gs_print_expr(out, expr->operands.items[0]);
  gs_putf(out, " for %s in ", gs_join(out->arena, &expr->binders, ", "));
  gs_print_expr(out, expr->operands.items[1]);
  if (expr->operands.count > 2 && expr->operands.items[2]) {
    gs_put(out, " if ");
    gs_print_expr(out, expr->operands.items[2]);
  }
  gs_put(out, "]");
}

static void print_reduction(gs_text *out, const gs_expr *expr) {
  gs_putf(out, "%s(", expr->name);
  for (size_t i = 0; i < expr->binders.count; i++) {
    gs_putf(out, "%s%s < ", i ? ", " : "", expr->binders.items[i]);
    print_within(out, expr->operands.items[2 + i], SUM);
  }
  gs_put(out, expr->operands.items[1] ? " if " : "");
  print_within(out, expr->operands.items[1], DISJUNCTION);
  gs_put(out, ": ");
  gs_print_expr(out, expr->operands.items[0]);
  gs_put(out, ")");
}

static void print_subscript(gs_text *out, const gs_expr *subscript) {
  if (subscript->kind == GS_EXPR_LIST &&
      (subscript->operands.count != 1 || subscript->operands.items[0]->kind == GS_EXPR_SPLICE)) {
    print_operands(out, subscript, "[", "]");
    return;
  }
  gs_put(out, "[");
  print_within(out, subscript, DISJUNCTION);
  gs_put(out, "]");
}

void gs_print_expr(gs_text *out, const gs_expr *expr) {
  const gs_expr **operands = expr->operands.items;
  int level = operators[expr->kind].level;
  switch (expr->kind) {
  case GS_EXPR_INT:
    gs_putf(out, "%" PRId64, expr->integer);
    break;
  case GS_EXPR_REAL:
    gs_print_real(out, expr->real, false);
    break;
  case GS_EXPR_STRING:
    gs_print_quoted(out, expr->name, strlen(expr->name));
    break;
  case GS_EXPR_NAME:
    gs_put(out, expr->name);
    break;
  case GS_EXPR_CALL:
    gs_put(out, expr->name);
    print_operands(out, expr, "(", ")");
    break;
  case GS_EXPR_LIST:
    print_operands(out, expr, "[", "]");
    break;
  case GS_EXPR_SPLICE:
    print_within(out, operands[0], POSTFIX);
    gs_put(out, "...");
    break;
  case GS_EXPR_FOR:
    print_comprehension(out, expr);
    break;
  case GS_EXPR_REDUCE:
    print_reduction(out, expr);
    break;
  case GS_EXPR_INDEX:
    print_within(out, operands[0], POSTFIX);
    print_subscript(out, operands[1]);
    break;
  case GS_EXPR_SLICE:
    print_within(out, operands[0], POSTFIX);
    gs_put(out, "[");
    print_within(out, operands[1], DISJUNCTION);
    gs_put(out, ":");
    print_within(out, operands[2], DISJUNCTION);
    gs_put(out, "]");
    break;
  case GS_EXPR_IF:
    print_within(out, operands[0], DISJUNCTION);
    gs_put(out, " ? ");
    gs_print_expr(out, operands[1]);
    gs_put(out, " : ");
    gs_print_expr(out, operands[2]);
    break;
  case GS_EXPR_NEG:
  case GS_EXPR_NOT:
    gs_put(out, operators[expr->kind].symbol);
    print_within(out, operands[0], PREFIX);
    break;
  default:
    print_within(out, operands[0], level + (level == COMPARISON));
    gs_putf(out, " %s ", operators[expr->kind].symbol);
    print_within(out, operands[1], level + 1);
  }
}

const char *gs_expr_text(gs_arena *arena, const gs_expr *expr) {
  gs_text text = {.arena = arena};
  gs_print_expr(&text, expr);
  return gs_text_string(&text);
}
