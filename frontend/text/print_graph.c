// Prints models in ONNX's text syntax. Where our parser and ONNX's differ, this writes what both read.
#include <inttypes.h>
#include <string.h>

#include "frontend/frontend.h"
#include "frontend/layout.h"
#include "frontend/text/print.h"

enum { LINE_WIDTH = 120 };

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

static void print_graph(gs_text *out, const gs_graph *graph, unsigned indent);

bool gs_is_identifier(const char *name) {
  return name && *name && !(*name >= '0' && *name <= '9') && name[strspn(name, WORD_CHARACTERS)] == '\0';
}

void gs_print_string(gs_text *out, const char *string) { gs_print_quoted(out, string, string ? strlen(string) : 0); }

void gs_print_name(gs_text *out, const char *name) {
  if (gs_is_identifier(name))
    gs_put(out, name);
  else
    gs_print_string(out, name);
}

void gs_print_path(gs_text *out, const char *path) {
  for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
    gs_print_name(out, gs_strndup(out->arena, path, (size_t)(dot - path)));
    gs_put(out, ".");
  }
  gs_print_name(out, path);
}

void gs_print_new_line(gs_text *out, unsigned indent) { gs_putf(out, "\n%*s", (int)(2 * indent), ""); }

// Goes between two items; the next is about `size` characters long.
static void print_comma(gs_text *out, size_t size, unsigned indent) {
  size_t column = 0;
  while (column < out->size && column <= LINE_WIDTH && out->data[out->size - 1 - column] != '\n')
    column++;
  gs_put(out, ",");
  if (column + size + 4 > LINE_WIDTH)
    gs_print_new_line(out, indent);
  else
    gs_put(out, " ");
}

void gs_print_wrapped(gs_text *out, const gs_strings *parts, unsigned indent) {
  GS_EACH (part, *parts) {
    if (part != parts->items)
      print_comma(out, strlen(*part), indent);
    gs_put(out, *part);
  }
}

static bool names_a_type(const char *name) {
  return gs_dtype_named(name) != GS_UNDEFINED || gs_same(name, "seq") || gs_same(name, "map") ||
         gs_same(name, "optional") || gs_same(name, "sparse_tensor");
}

// gs_print_type writes for messages. Source text needs a word for an unknown dtype, and quotes around odd names.
static const gs_type *as_source(gs_arena *arena, const gs_type *type) {
  gs_type *copy = gs_duplicate(arena, type, 1, sizeof *type);
  if (type->dtype == GS_UNDEFINED && !type->dtype_variable)
    copy->dtype_variable = "undefined";
  GS_UNSHARE(arena, &copy->dims);
  GS_EACH (dim, copy->dims)
    if (dim->kind == GS_DIM_NAMED && !gs_is_identifier(dim->name))
      *dim = (gs_dim){.kind = GS_DIM_EXPR, .expr = gs_expr_named(arena, GS_EXPR_STRING, dim->name)};
  copy->element = type->element ? as_source(arena, type->element) : NULL;
  return copy;
}

static void print_type(gs_text *out, const gs_type *type) { gs_print_type(out, as_source(out->arena, type)); }

static void print_value(gs_text *out, const gs_value *value) {
  gs_put(out, value->is_const ? "const " : "");
  if (value->type.kind != GS_TYPE_NONE) {
    print_type(out, &value->type);
    gs_put(out, " ");
  }
  if (value->type.kind == GS_TYPE_NONE && names_a_type(value->name))
    gs_print_string(out, value->name);
  else
    gs_print_name(out, value->name);
  gs_put(out, value->optional ? "?" : value->variadic ? "..." : "");
  if (value->fill || value->range) {
    gs_put(out, value->fill ? " = " : " in ");
    gs_print_expr(out, value->fill ? value->fill : value->range);
  }
}

void gs_print_values(gs_text *out, const gs_values *values, unsigned indent) {
  gs_strings parts = {0};
  GS_EACH (value, *values) {
    gs_text part = {.arena = out->arena};
    print_value(&part, value);
    GS_PUSH(out->arena, &parts, part.data);
  }
  gs_put(out, "(");
  gs_print_wrapped(out, &parts, indent + 2);
  gs_put(out, ")");
}

static void print_word(gs_text *out, const gs_tensor *tensor, size_t index) {
  const gs_dtype_info *about = gs_dtype_about(tensor->dtype);
  switch (gs_word_kind_of(tensor->dtype)) {
  case GS_WORD_STRING:
    gs_print_quoted(out, ((const gs_bytes *)tensor->data)[index].data, ((const gs_bytes *)tensor->data)[index].size);
    break;
  case GS_WORD_FLOAT:
    gs_print_real(out, ((const float *)tensor->data)[index], true);
    break;
  case GS_WORD_DOUBLE:
    gs_print_real(out, ((const double *)tensor->data)[index], false);
    break;
  case GS_WORD_INTEGER:
    if (about->kind == GS_CLASS_SIGNED && about->bits >= 8)
      gs_putf(out, "%" PRId64, gs_tensor_int(tensor, index));
    else
      gs_putf(out, "%" PRIu64, tensor->dtype == GS_BOOL ? gs_get_word(tensor, index) != 0 : gs_get_word(tensor, index));
    break;
  }
}

static void print_tensor(gs_text *out, const gs_tensor *tensor, unsigned indent) {
  enum { USUAL_WORD = 14 };
  gs_type type = gs_tensor_type(out->arena, tensor->dtype, tensor->dims.items, tensor->dims.count);
  gs_print_type(out, &type);
  gs_put(out, " ");
  if (!gs_same(tensor->name, "")) {
    gs_print_name(out, tensor->name);
    gs_put(out, " = ");
  }
  if (tensor->location) {
    gs_put(out, gs_same(tensor->name, "") ? "= [\"location\": " : "[\"location\": ");
    gs_print_string(out, tensor->location);
    gs_putf(out, ", \"offset\": \"%zu\", \"length\": \"%zu\"]", tensor->offset, tensor->size);
    return;
  }
  gs_put(out, tensor->missing ? "..." : "{");
  for (size_t i = 0; !tensor->missing && i < gs_word_count(tensor); i++) {
    if (i > 0)
      print_comma(out, USUAL_WORD, indent + 2);
    print_word(out, tensor, i);
  }
  gs_put(out, tensor->missing ? "" : "}");
}

// ONNX's parser takes a subgraph's name only as a plain word that it cannot mistake for a type or a number.
static void print_subgraph_name(gs_text *out, const char *name) {
  char *word = gs_strdup(out->arena, name ? name : "");
  for (char *at = word; *at; at++)
    if (!strchr(WORD_CHARACTERS, *at))
      *at = '_';
  size_t letters = strcspn(word, "_0123456789");
  bool is_number = ((letters == 3 || letters == 8) && strncasecmp(word, "infinity", letters) == 0) ||
                   (letters == 3 && strncasecmp(word, "nan", letters) == 0);
  gs_putf(out, "%s%s ", !gs_is_identifier(word) || names_a_type(word) || is_number ? "_" : "", word);
}

static bool is_constant(const gs_expr *expr) {
  return expr->kind == GS_EXPR_INT || expr->kind == GS_EXPR_REAL || expr->kind == GS_EXPR_STRING;
}

static void print_reference(gs_text *out, const gs_expr *expr) {
  if (expr->kind == GS_EXPR_SPLICE) {
    print_reference(out, expr->operands.items[0]);
    gs_put(out, "...");
  } else if (expr->kind == GS_EXPR_NAME) {
    gs_put(out, "@");
    gs_print_name(out, expr->name);
  } else {
    gs_putf(out, "@(%s)", gs_expr_text(out->arena, expr));
  }
}

// `[@s, 1]` reads better than `@([s, 1])`, but `[1, 2]` would be a plain value.
static void print_attr_expr(gs_text *out, const gs_expr *expr) {
  bool spread = false;
  GS_EACH (operand, expr->operands)
    spread = spread || (expr->kind == GS_EXPR_LIST && !is_constant(*operand));
  if (!spread) {
    print_reference(out, expr);
    return;
  }
  GS_EACH (operand, expr->operands) {
    gs_put(out, operand == expr->operands.items ? "[" : ", ");
    if (is_constant(*operand))
      gs_print_expr(out, *operand);
    else
      print_reference(out, *operand);
  }
  gs_put(out, "]");
}

static size_t count_items(const gs_attr *attr) {
  return attr->ints.count + attr->floats.count + attr->strings.count + attr->tensors.count + attr->graphs.count +
         attr->types.count;
}

static void print_item(gs_text *out, const gs_attr *attr, size_t index, unsigned indent) {
  if (attr->ints.count > 0) {
    gs_putf(out, "%" PRId64, attr->ints.items[index]);
  } else if (attr->floats.count > 0) {
    gs_print_real(out, attr->floats.items[index], true);
  } else if (attr->strings.count > 0) {
    gs_print_quoted(out, attr->strings.items[index].data, attr->strings.items[index].size);
  } else if (attr->tensors.count > 0) {
    print_tensor(out, &attr->tensors.items[index], indent);
  } else if (attr->types.count > 0) {
    print_type(out, &attr->types.items[index]);
  } else {
    print_subgraph_name(out, attr->graphs.items[index]->name);
    print_graph(out, attr->graphs.items[index], indent);
  }
}

void gs_print_attr_value(gs_text *out, const gs_attr *attr, unsigned indent) {
  enum { USUAL_ITEM = 8 };
  if (attr->expr) {
    print_attr_expr(out, attr->expr);
    return;
  }
  bool bracketed = attr->kind == gs_plural_kind(attr->kind) || attr->kind == GS_ATTR_SPARSE_TENSOR;
  gs_put(out, bracketed ? "[" : "");
  for (size_t i = 0; i < count_items(attr); i++) {
    if (i > 0)
      print_comma(out, USUAL_ITEM, indent + 2);
    print_item(out, attr, i, indent);
  }
  gs_put(out, bracketed ? "]" : "");
}

// The kind is written only where the value does not show it.
static void print_attr(gs_text *out, const gs_attr *attr, unsigned indent) {
  gs_print_name(out, attr->name);
  if (attr->no_default)
    return;
  if (attr->kind != GS_ATTR_NONE && (count_items(attr) == 0 || gs_singular_kind(attr->kind) == GS_ATTR_SPARSE_TENSOR))
    gs_putf(out, ": %s", gs_attr_kind_name(attr->kind));
  gs_put(out, " = ");
  gs_print_attr_value(out, attr, indent);
}

static void print_attrs(gs_text *out, const gs_attrs *attrs, bool one_a_line, unsigned indent) {
  GS_EACH (attr, *attrs) {
    gs_put(out, attr == attrs->items ? " <" : one_a_line ? "," : ", ");
    if (one_a_line)
      gs_print_new_line(out, indent + 1);
    print_attr(out, attr, indent + one_a_line);
  }
  if (one_a_line)
    gs_print_new_line(out, indent);
  gs_put(out, attrs->count > 0 ? ">" : "");
}

static void print_names(gs_text *out, const gs_strings *names, unsigned indent) {
  GS_EACH (name, *names) {
    if (name != names->items)
      print_comma(out, strlen(*name), indent + 2);
    gs_print_name(out, *name);
  }
}

static void print_node(gs_text *out, const gs_node *node, unsigned indent) {
  bool has_subgraph = false;
  GS_EACH (attr, node->attrs)
    has_subgraph = has_subgraph || attr->graphs.count > 0;
  if (!gs_same(node->name, "")) {
    gs_put(out, "[");
    gs_print_name(out, node->name);
    gs_put(out, "] ");
  }
  print_names(out, &node->outputs, indent);
  gs_put(out, " = ");
  if (*node->domain) {
    gs_print_path(out, node->domain);
    gs_put(out, ".");
  }
  gs_print_name(out, node->op);
  if (!gs_same(node->overload, "")) {
    gs_put(out, ":");
    gs_print_name(out, node->overload);
  }
  if (!has_subgraph)
    print_attrs(out, &node->attrs, false, indent);
  gs_put(out, node->attrs.count > 0 ? " (" : "(");
  print_names(out, &node->inputs, indent);
  gs_put(out, ")");
  if (has_subgraph)
    print_attrs(out, &node->attrs, true, indent);
}

void gs_print_block(gs_text *out, const gs_nodes *nodes, unsigned indent) {
  gs_put(out, "{");
  GS_EACH (node, *nodes) {
    gs_print_new_line(out, indent + 1);
    print_node(out, node, indent + 1);
  }
  gs_print_new_line(out, indent);
  gs_put(out, "}");
}

static void print_locals(gs_text *out, const gs_graph *graph, unsigned indent) {
  size_t tensors = graph->initializers.count, count = tensors + graph->value_infos.count;
  for (size_t i = 0; i < count; i++) {
    gs_put(out, i == 0 ? "" : ",");
    gs_print_new_line(out, indent + 1);
    gs_put(out, i == 0 ? "<" : " ");
    if (i < tensors)
      print_tensor(out, &graph->initializers.items[i], indent);
    else
      print_value(out, &graph->value_infos.items[i - tensors]);
  }
  gs_put(out, count > 0 ? ">" : "");
}

// All but the name.
static void print_graph(gs_text *out, const gs_graph *graph, unsigned indent) {
  gs_print_values(out, &graph->inputs, indent);
  gs_put(out, " => ");
  gs_print_values(out, &graph->outputs, indent);
  print_locals(out, graph, indent);
  gs_print_new_line(out, indent);
  gs_print_block(out, &graph->nodes, indent);
}

static void print_opsets(gs_text *out, const gs_opsets *opsets) {
  gs_put(out, ", opset_import: [");
  GS_EACH (opset, *opsets) {
    gs_put(out, opset == opsets->items ? "" : ", ");
    gs_print_string(out, opset->domain);
    gs_putf(out, " : %" PRId64, opset->version);
  }
  gs_put(out, "]");
}

static void print_key(gs_text *out, const char *key, const char *value) {
  if (gs_same(value, ""))
    return;
  gs_putf(out, ", %s: ", key);
  gs_print_string(out, value);
}

void gs_print_functions(gs_text *out, const gs_functions *functions) {
  GS_EACH (function, *functions) {
    gs_put(out, "\n<domain: ");
    gs_print_string(out, function->domain);
    print_key(out, "overload", function->overload);
    print_opsets(out, &function->opsets);
    print_key(out, "doc_string", function->doc);
    gs_put(out, ">\n");
    gs_print_name(out, function->body.name);
    print_attrs(out, &function->attrs, false, 0);
    gs_put(out, " ");
    print_graph(out, &function->body, 0);
    gs_put(out, "\n");
  }
}

void gs_print_model(gs_text *out, const gs_model *model) {
  gs_putf(out, "<ir_version: %" PRId64, model->ir_version);
  print_opsets(out, &model->opsets);
  print_key(out, "producer_name", model->producer_name);
  print_key(out, "producer_version", model->producer_version);
  print_key(out, "domain", model->domain);
  if (model->model_version != 0)
    gs_putf(out, ", model_version: %" PRId64, model->model_version);
  print_key(out, "doc_string", model->doc);
  GS_EACH (setting, model->metadata) {
    gs_put(out, setting == model->metadata.items ? ",\n metadata_props: [" : ", ");
    gs_print_string(out, setting->key);
    gs_put(out, " : ");
    gs_print_string(out, setting->value);
  }
  gs_put(out, model->metadata.count > 0 ? "]>\n" : ">\n");
  gs_print_name(out, model->graph.name);
  gs_put(out, " ");
  print_graph(out, &model->graph, 0);
  gs_put(out, "\n");
  gs_print_functions(out, &model->functions);
}
