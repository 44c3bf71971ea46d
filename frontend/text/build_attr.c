// Builds attributes. The kind is the declared one, or else follows from the values.
#include "frontend/layout.h"
#include "frontend/text/syntax.h"

gs_attr_kind gs_build_attr_kind(gs_parser *parser, const char *word, gs_span span) {
  for (gs_attr_kind kind = GS_ATTR_FLOAT; kind <= GS_ATTR_TYPES; kind++)
    if (gs_same(word, gs_attr_kind_name(kind)))
      return kind;
  if (gs_same(word, "undefined")) // how ONNX's printer writes a reference without a kind
    return GS_ATTR_NONE;
  gs_strings names = {0};
  for (gs_attr_kind kind = GS_ATTR_FLOAT; kind <= GS_ATTR_TYPES; kind++)
    GS_PUSH(parser->scratch, &names, gs_attr_kind_name(kind));
  gs_unknown_word(parser, span, "kind of attribute", word, &names);
  return GS_ATTR_NONE;
}

// `inf` and `nan` arrive as the names of scalar types.
static void recognise_number(const gs_parser *parser, gs_item *item) {
  gs_literal literal = gs_build_literal(item->span, false);
  if (item->type && item->type->dtype_variable && gs_literal_kind(parser, literal) == GS_ATTR_FLOAT)
    *item = (gs_item){.literal = literal, .span = item->span};
}

static gs_attr_kind item_kind(const gs_parser *parser, const gs_item *item) {
  if (item->graph)
    return GS_ATTR_GRAPH;
  if (item->type)
    return item->data || item->name ? GS_ATTR_TENSOR : GS_ATTR_TYPE;
  gs_attr_kind kind = gs_literal_kind(parser, item->literal);
  return kind == GS_ATTR_NONE ? GS_ATTR_FLOAT : kind;
}

static gs_attr_kind infer_kind(const gs_parser *parser, const gs_items *items) {
  gs_attr_kind kind = item_kind(parser, &items->list.items[0]);
  GS_EACH (item, items->list)
    if (kind == GS_ATTR_INT && item_kind(parser, item) == GS_ATTR_FLOAT)
      kind = GS_ATTR_FLOAT;
  return items->bracketed ? gs_plural_kind(kind) : kind;
}

static bool is_bare_word(const gs_item *item) {
  const gs_type *type = item->type;
  return type && !item->data && !item->name && type->kind == GS_TYPE_TENSOR && type->ranked && type->dims.count == 0;
}

static void add_item(gs_parser *parser, gs_attr *attr, const gs_item *item) {
  gs_attr_kind wanted = gs_singular_kind(attr->kind), found = item_kind(parser, item);
  if (is_bare_word(item) && item->type->dtype_variable && (parser->symbolic || wanted != GS_ATTR_TYPE)) {
    gs_parse_error(parser, item->span, "expected a value; a variable is written @%s", item->type->dtype_variable);
    return;
  }
  if (item->type)
    gs_check_dtype(parser, item->type, item->span);
  if (wanted == GS_ATTR_INT && found == GS_ATTR_INT)
    GS_PUSH(parser->arena, &attr->ints, gs_literal_int(parser, item->literal));
  else if (wanted == GS_ATTR_INT && item->type && is_bare_word(item)) // `int to = float`
    GS_PUSH(parser->arena, &attr->ints, item->type->dtype);
  else if (wanted == GS_ATTR_FLOAT && (found == GS_ATTR_FLOAT || found == GS_ATTR_INT))
    GS_PUSH(parser->arena, &attr->floats, (float)gs_literal_real(parser, item->literal, true));
  else if (wanted == GS_ATTR_STRING && found == GS_ATTR_STRING)
    GS_PUSH(parser->arena, &attr->strings, gs_literal_string(parser, item->literal));
  else if ((wanted == GS_ATTR_TENSOR || wanted == GS_ATTR_SPARSE_TENSOR) && item->type)
    GS_PUSH(parser->arena, &attr->tensors, gs_build_tensor(parser, item->type, item->name, item->data, item->span));
  else if (wanted == GS_ATTR_GRAPH && found == GS_ATTR_GRAPH)
    GS_PUSH(parser->arena, &attr->graphs, item->graph);
  else if (wanted == GS_ATTR_TYPE && item->type && found == GS_ATTR_TYPE)
    GS_PUSH(parser->arena, &attr->types, *item->type);
  else
    gs_parse_error(parser, item->span, "attribute '%s' is of kind %s, but this value is of kind %s", attr->name,
                   gs_attr_kind_name(attr->kind), gs_attr_kind_name(found));
}

static void add_values(gs_parser *parser, gs_attr *attr, const gs_items *items) {
  if (attr->kind == GS_ATTR_NONE && items->list.count == 0) {
    gs_parse_error(parser, attr->span, "an empty list needs its kind, as in `%s: ints = []`", attr->name);
    return;
  }
  if (attr->kind == GS_ATTR_NONE)
    attr->kind = infer_kind(parser, items);
  if (gs_singular_kind(attr->kind) == GS_ATTR_SPARSE_TENSOR) {
    if (attr->kind == GS_ATTR_SPARSE_TENSOR ? items->list.count != 3 : items->list.count % 3 != 0)
      gs_parse_error(parser, attr->span, "a sparse tensor is written [dense type ..., values, indices]");
  } else if (items->bracketed && items->list.count > 0) {
    attr->kind = gs_plural_kind(attr->kind); // as in ONNX, `int = [1]` is a list
  } else if (items->bracketed != (attr->kind == gs_plural_kind(attr->kind))) {
    gs_parse_error(parser, attr->span, "attribute '%s' is of kind %s, so its value %s", attr->name,
                   gs_attr_kind_name(attr->kind), items->bracketed ? "is not a list" : "is a list in brackets");
  }
  GS_EACH (item, items->list)
    add_item(parser, attr, item);
}

static const gs_expr *build_reference(gs_parser *parser, const gs_items *items, gs_span span) {
  const gs_expr *whole = items->bracketed ? NULL : items->list.items[0].expr;
  if (!parser->symbolic && !(whole && whole->kind == GS_EXPR_NAME))
    gs_parse_error(parser, span, "outside a pattern, a reference is a whole value of the form @name");
  else if (whole && whole->kind == GS_EXPR_SPLICE)
    gs_parse_error(parser, whole->span, "'...' splices into a list");
  if (whole)
    return whole;
  gs_exprs exprs = {0};
  GS_EACH (item, items->list) {
    if (item->type || item->graph)
      gs_parse_error(parser, item->span, "a list with variables holds only numbers and strings");
    else
      GS_PUSH(parser->scratch, &exprs, item->expr ? item->expr : gs_build_constant(parser, item->literal, item->span));
  }
  return gs_build_expr(parser, GS_EXPR_LIST, NULL, exprs.items, exprs.count, span);
}

gs_attr *gs_build_attr(gs_parser *parser, const char *name, gs_attr_kind kind, const gs_items *items, gs_span span) {
  gs_attr *attr = GS_NEW(parser->arena, gs_attr);
  *attr = (gs_attr){.name = name, .kind = kind, .no_default = !items, .span = span};
  if (!items)
    return attr;
  bool has_reference = false;
  GS_EACH (item, items->list) {
    recognise_number(parser, item);
    has_reference = has_reference || item->expr;
  }
  if (has_reference)
    attr->expr = build_reference(parser, items, span);
  else
    add_values(parser, attr, items);
  return attr;
}

void gs_add_attr(gs_parser *parser, gs_attrs *attrs, gs_attr *attr) {
  if (attrs->count == GS_MAX_ATTRIBUTES)
    GS_FATAL_ERROR(parser, attr->span, "more attributes than the limit of %d", GS_MAX_ATTRIBUTES);
  if (gs_find_attr(attrs, attr->name))
    gs_parse_error(parser, attr->span, "attribute '%s' is given twice", attr->name);
  if (attrs->count == 0) // attributes are large, and most lists have one
    *attrs = (gs_attrs){attr, 1, 1};
  else
    GS_PUSH(parser->arena, attrs, *attr);
}
