// Expressions of patterns and rules (docs/reference/language.md). They never change once parsed, so copies share them.
#pragma once

#include "base/diag.h"
#include "base/key.h"

typedef enum gs_expr_kind {
  GS_EXPR_INT,    // integer
  GS_EXPR_REAL,   // real
  GS_EXPR_STRING, // name holds the text
  GS_EXPR_NAME,   // name: a variable, a tensor, a dtype, `true`, `false`, or a `def` without parameters
  GS_EXPR_CALL,   // name(operands...)
  GS_EXPR_LIST,   // [operands...]
  GS_EXPR_SPLICE, // operands[0]... inside a list
  GS_EXPR_FOR,    // [operands[0] for binders in operands[1] if operands[2]]; operands[2] may be NULL
  GS_EXPR_INDEX,  // operands[0][operands[1]]; in `x[i, j]`, `x[I...]` and `x[]`, operands[1] is a list
  GS_EXPR_SLICE,  // operands[0][operands[1]:operands[2]]; either bound may be NULL
  GS_EXPR_IF,     // operands[0] ? operands[1] : operands[2]
  GS_EXPR_NEG,
  GS_EXPR_NOT,
  GS_EXPR_ADD,
  GS_EXPR_SUB,
  GS_EXPR_MUL,
  GS_EXPR_DIV,
  GS_EXPR_MOD,
  GS_EXPR_EQ,
  GS_EXPR_NE,
  GS_EXPR_LT,
  GS_EXPR_LE,
  GS_EXPR_GT,
  GS_EXPR_GE,
  GS_EXPR_IN,
  GS_EXPR_AND,
  GS_EXPR_OR,
  GS_EXPR_REDUCE, // name(binders[i] < operands[2 + i], ... if operands[1]: operands[0]); operands[1] may be NULL
} gs_expr_kind;

typedef struct gs_expr gs_expr;
struct gs_expr {
  gs_expr_kind kind;
  int64_t integer;
  double real;
  const char *name;
  gs_key key; // gs_key_of(name): make named expressions with gs_expr_named, which sets it
  GS_VEC(const gs_expr *) operands;
  gs_strings binders;
  gs_span span;
};

gs_expr *gs_expr_int(gs_arena *arena, int64_t value);
gs_expr *gs_expr_real(gs_arena *arena, double value);
// A STRING, a NAME, or a CALL whose operands are still to be pushed. The name is not copied.
gs_expr *gs_expr_named(gs_arena *arena, gs_expr_kind kind, const char *name);
gs_expr *gs_expr_unary(gs_arena *arena, gs_expr_kind kind, const gs_expr *operand);
gs_expr *gs_expr_binary(gs_arena *arena, gs_expr_kind kind, const gs_expr *left, const gs_expr *right);

// Whether the expression's `binders` are in scope in that operand.
static inline bool gs_binds_in(const gs_expr *expr, size_t operand) {
  return expr->kind == GS_EXPR_FOR ? operand != 1 : expr->kind == GS_EXPR_REDUCE && operand < 2;
}
// Appends the names that the expression reads and does not bind itself, each once. Accepts NULL.
void gs_expr_free_names(gs_arena *arena, const gs_expr *expr, gs_strings *names);
// Source text with the fewest parentheses, which parses back to the same expression.
void gs_print_expr(gs_text *out, const gs_expr *expr);
const char *gs_expr_text(gs_arena *arena, const gs_expr *expr);
// The shortest text that reads back as the same float (`single`) or double, always with a point or an exponent.
void gs_print_real(gs_text *out, double value, bool single);
// In double quotes, with a backslash before `"` and `\`.
void gs_print_quoted(gs_text *out, const char *bytes, size_t size);
