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

gs_expr *gs_build_subscript(gs_parser *parser, gs_exprs items, gs_span span) {
  if (items.count == 1 && items.items[0]->kind != GS_EXPR_SPLICE)
    return (gs_expr *)items.items[0];
  return gs_build_expr(parser, GS_EXPR_LIST, NULL, items.items, items.count, span);
}

gs_expr *gs_build_indices(gs_parser *parser, gs_exprs items, gs_span span) {
  gs_strings names = {0};
  size_t packs = 0;
  GS_EACH (item, items) {
    bool pack = (*item)->kind == GS_EXPR_SPLICE;
    const gs_expr *name = pack ? (*item)->operands.items[0] : *item;
    if (name->kind != GS_EXPR_NAME)
      gs_parse_error(parser, name->span, "an index of the output is a new name, such as `i` or `I...`");
    else if (gs_contains(&names, name->name))
      gs_parse_error(parser, name->span, "'%s' names two indices", name->name);
    else if (pack && packs++)
      gs_parse_error(parser, name->span, "only one index may have '...'");
    else
      GS_PUSH(parser->scratch, &names, name->name);
  }
  return gs_build_expr(parser, GS_EXPR_LIST, NULL, items.items, items.count, span);
}

gs_expr *gs_build_reduction(gs_parser *parser, const char *name, gs_exprs ranges, const gs_expr *filter,
                            const gs_expr *body, gs_span span) {
  gs_exprs operands = {0};
  gs_strings binders = {0};
  GS_PUSH(parser->scratch, &operands, body);
  GS_PUSH(parser->scratch, &operands, filter);
  if (!ranges.count)
    gs_parse_error(parser, span, "a reduction needs an index, as in `%s(k < K: ...)`", name);
  GS_EACH (range, ranges) {
    if ((*range)->kind != GS_EXPR_LT || (*range)->operands.items[0]->kind != GS_EXPR_NAME) {
      gs_parse_error(parser, (*range)->span, "expected an index and its limit, such as `k < K`");
      continue;
    }
    GS_PUSH(parser->arena, &binders, (*range)->operands.items[0]->name);
    GS_PUSH(parser->scratch, &operands, (*range)->operands.items[1]);
  }
  gs_expr *expr = gs_build_expr(parser, GS_EXPR_REDUCE, name, operands.items, operands.count, span);
  expr->binders = binders;
  return expr;
}
