// Builds types. Only those of patterns and rules may hold dtype variables, expressions and packs.
#include <string.h>

#include "frontend/text/syntax.h"

gs_type *gs_build_type(gs_parser *parser, const char *word, bool ranked) {
  gs_type *type = GS_NEW(parser->scratch, gs_type);
  *type = (gs_type){.kind = GS_TYPE_TENSOR, .dtype = gs_dtype_named(word), .ranked = ranked};
  if (type->dtype == GS_UNDEFINED && !gs_same(word, "undefined"))
    type->dtype_variable = word;
  return type;
}

// What other tools call a dtype. Spelling alone would lead from float32 to float16.
static const char *foreign_dtype(const char *word) {
  static const char *const pairs[][2] = {{"float32", "float"}, {"float64", "double"}, {"half", "float16"},
                                         {"int", "int32"},     {"long", "int64"},     {"boolean", "bool"}};
  for (size_t i = 0; i < GS_COUNT(pairs); i++)
    if (gs_same(word, pairs[i][0]))
      return pairs[i][1];
  return NULL;
}

void gs_check_dtype(gs_parser *parser, const gs_type *type, gs_span span) {
  const char *word = type->dtype_variable;
  if (!word || type->kind == GS_TYPE_MAP || type->kind == GS_TYPE_SPARSE) // those were checked as they were built
    return;
  span.end = span.begin + (uint32_t)strlen(word);
  if (foreign_dtype(word)) {
    gs_parse_error(parser, span, "unknown dtype '%s'; did you mean '%s'?", word, foreign_dtype(word));
  } else if (!parser->symbolic) {
    gs_strings names = {0};
    for (int dtype = GS_FLOAT; dtype < GS_DTYPE_COUNT; dtype++)
      GS_PUSH(parser->scratch, &names, gs_dtype_name(dtype));
    gs_unknown_word(parser, span, "dtype", word, &names);
  }
}

static gs_dim build_dim(gs_parser *parser, const gs_expr *expr) {
  if (!expr || (expr->kind == GS_EXPR_STRING && !*expr->name))
    return (gs_dim){.kind = GS_DIM_UNKNOWN};
  if (expr->kind == GS_EXPR_INT)
    return (gs_dim){.kind = GS_DIM_FIXED, .size = expr->integer};
  if (expr->kind == GS_EXPR_NAME || expr->kind == GS_EXPR_STRING)
    return (gs_dim){.kind = GS_DIM_NAMED, .name = expr->name};
  if (!parser->symbolic)
    gs_parse_error(parser, expr->span, "in a graph, a dimension is an integer, a name or '?'");
  if (expr->kind == GS_EXPR_SPLICE)
    return (gs_dim){.kind = GS_DIM_PACK, .expr = expr->operands.items[0]};
  return (gs_dim){.kind = GS_DIM_EXPR, .expr = expr};
}

void gs_add_dim(gs_parser *parser, gs_type *type, const gs_expr *expr) {
  if (type->dims.count == GS_MAX_RANK)
    GS_FATAL_ERROR(parser, expr ? expr->span : parser->span, "the rank is above the limit of %d", GS_MAX_RANK);
  GS_PUSH(parser->arena, &type->dims, build_dim(parser, expr));
}

gs_type *gs_build_container(gs_parser *parser, const char *word, const gs_type *key, gs_type *element, gs_span span) {
  gs_check_dtype(parser, element, span);
  bool is_map = gs_same(word, "map");
  if (is_map != (key != NULL) || (key && (key->kind != GS_TYPE_TENSOR || !key->ranked || key->dims.count > 0)))
    gs_parse_error(parser, span, "expected %s(%s)", word, is_map ? "dtype, type" : "type");
  if (gs_same(word, "sparse_tensor")) {
    if (element->kind != GS_TYPE_TENSOR)
      gs_parse_error(parser, span, "expected a tensor type");
    element->kind = GS_TYPE_SPARSE;
    return element;
  }
  gs_type *type = GS_NEW(parser->scratch, gs_type);
  type->kind = is_map ? GS_TYPE_MAP : gs_same(word, "seq") ? GS_TYPE_SEQUENCE : GS_TYPE_OPTIONAL;
  type->element = gs_duplicate(parser->arena, element, 1, sizeof *element);
  if (key) {
    type->dtype = key->dtype;
    type->dtype_variable = key->dtype_variable;
  }
  return type;
}
