// Builds expressions, and bounds their depth so that whatever walks them may recurse.
#include "frontend/text/syntax.h"

// Every expression that the parser makes is one of these.
typedef struct measured_expr {
  gs_expr expr;
  unsigned depth;
} measured_expr;

gs_expr *gs_build_expr(gs_parser *parser, gs_expr_kind kind, const char *name, const gs_expr *const *operands,
                       size_t count, gs_span span) {
  measured_expr *built = GS_NEW(parser->arena, measured_expr);
  built->expr = (gs_expr){.kind = kind, .name = name, .key = gs_key_of(name ? name : ""), .span = span};
  if (count > 0) {
    built->expr.operands.items = gs_duplicate(parser->arena, operands, count, sizeof *operands);
    built->expr.operands.count = built->expr.operands.capacity = count;
  }
  for (size_t i = 0; i < count; i++) {
    const measured_expr *operand = (const measured_expr *)operands[i];
    if (operand && operand->depth >= built->depth)
      built->depth = operand->depth + 1;
    if (operand && kind == GS_EXPR_CALL && operand->expr.kind == GS_EXPR_SPLICE)
      gs_parse_error(parser, operand->expr.span, "'...' splices into a list, not into a call");
  }
  if (built->depth == GS_MAX_EXPR_DEPTH + 1)
    GS_FATAL_ERROR(parser, span, "this expression is nested more than %d deep, which is the limit", GS_MAX_EXPR_DEPTH);
  return &built->expr;
}

gs_expr *gs_build_constant(gs_parser *parser, gs_literal literal, gs_span span) {
  gs_attr_kind kind = gs_literal_kind(parser, literal);
  if (kind == GS_ATTR_STRING)
    return gs_build_expr(parser, GS_EXPR_STRING, gs_literal_string(parser, literal).data, NULL, 0, span);
  gs_expr *expr = gs_build_expr(parser, kind == GS_ATTR_INT ? GS_EXPR_INT : GS_EXPR_REAL, NULL, NULL, 0, span);
  if (kind == GS_ATTR_INT)
    expr->integer = gs_literal_int(parser, literal);
  else
    expr->real = gs_literal_real(parser, literal, false);
  return expr;
}

// A negative number is one constant.
gs_expr *gs_build_negation(gs_parser *parser, gs_expr *operand, gs_span span) {
  if (operand->kind == GS_EXPR_INT && operand->integer != INT64_MIN)
    operand->integer = -operand->integer;
  else if (operand->kind == GS_EXPR_REAL)
    operand->real = -operand->real;
  else
    return gs_build_expr(parser, GS_EXPR_NEG, NULL, (const gs_expr *[]){operand}, 1, span);
  operand->span = span;
  return operand;
}
