// A node's operator and attributes as a text, by which equal nodes are found.
#include <inttypes.h>

#include "verify/value/net.h"

typedef struct printer {
  gs_net *net;
  const gs_side *side;
  gs_text text;
  size_t names; // that have been numbered
  bool failed;
} printer;

// Tensors are numbered in the order in which they appear, so that their names do not matter.
typedef struct numbering {
  const struct numbering *outer;
  gs_map numbers;
} numbering;

static void put_node(printer *to, const numbering *scope, const gs_node *node);

static void number(printer *to, numbering *scope, const char *name) {
  gs_map_set(&scope->numbers, name, gs_format(to->net->arena, "%zu,", to->names++));
}

static void put_name(printer *to, const numbering *scope, const char *name) {
  const char *known = *name ? NULL : ",";
  for (; scope && !known; scope = scope->outer)
    known = gs_map_get(&scope->numbers, name);
  to->failed |= !known;
  gs_put(&to->text, known ? known : "");
}

static void put_tensor(printer *to, const gs_tensor *tensor) {
  size_t known = to->net->folds.count;
  to->net->folds.count = 0; // only an equal tensor will do
  gs_putf(&to->text, "t%zu,", gs_constant_wire(to->net, tensor->name, tensor)->id);
  to->net->folds.count = known;
}

static void put_graph(printer *to, const numbering *outer, const gs_graph *graph) {
  numbering scope = {outer, {to->net->arena}};
  gs_putf(&to->text, "{%zu:", graph->inputs.count);
  GS_EACH (input, graph->inputs)
    number(to, &scope, input->name);
  GS_EACH (tensor, graph->initializers) {
    number(to, &scope, tensor->name);
    put_tensor(to, tensor);
  }
  GS_EACH (node, graph->nodes) {
    put_node(to, &scope, node);
    GS_EACH (name, node->inputs)
      put_name(to, &scope, *name);
    GS_EACH (name, node->outputs)
      number(to, &scope, *name);
  }
  gs_put(&to->text, "=");
  GS_EACH (output, graph->outputs)
    put_name(to, &scope, output->name);
  gs_put(&to->text, "}");
}

static void put_value(printer *to, const numbering *scope, const gs_attr *attr) {
  to->failed |= attr->expr != NULL;
  GS_EACH (value, attr->ints)
    gs_putf(&to->text, "%" PRId64 ",", *value);
  GS_EACH (value, attr->floats)
    gs_putf(&to->text, "%a,", (double)*value);
  GS_EACH (value, attr->strings) {
    to->failed |= strlen(value->data) != value->size;
    gs_putf(&to->text, "%zu'%s", value->size, value->data);
  }
  GS_EACH (tensor, attr->tensors)
    put_tensor(to, tensor);
  GS_EACH (graph, attr->graphs)
    put_graph(to, scope, *graph);
  GS_EACH (type, attr->types)
    gs_print_type(&to->text, type);
}

static const char *value_text(printer *to, const numbering *scope, const gs_attr *attr) {
  gs_text outer = to->text;
  to->text = (gs_text){outer.arena};
  put_value(to, scope, attr);
  const char *text = gs_text_string(&to->text);
  to->text = outer;
  return text;
}

static bool is_random(const char *op) {
  static const char *const marks[] = {"Random", "Bernoulli", "Multinomial", "Dropout", "Sampling"};
  for (size_t i = 0; i < GS_COUNT(marks); i++)
    if (strstr(op, marks[i]))
      return true;
  return false;
}

static void put_node(printer *to, const numbering *scope, const gs_node *node) {
  gs_arena *arena = to->net->arena;
  const gs_exec *exec = &to->side->exec;
  const char *op = gs_qualified_op(arena, node);
  int64_t version = gs_opset_version(&exec->opsets, node->domain);
  const gs_rule *rule = gs_find_rule(exec->rules, GS_RULE_SHAPES, op, version);
  to->failed |= !rule || is_random(node->op) || (*node->domain && gs_find_function(&exec->functions, node));
  gs_strings attrs = {0};
  GS_EACH (attr, node->attrs) {
    const gs_attr *usual = rule ? gs_find_attr(&rule->attrs, attr->name) : NULL;
    const char *value = value_text(to, scope, attr);
    if (!usual || usual->no_default || usual->expr || !gs_same(value, value_text(to, scope, usual)))
      GS_PUSH(arena, &attrs, gs_format(arena, "%zu'%s%d=%s", strlen(attr->name), attr->name, attr->kind, value));
  }
  gs_sort_strings(&attrs);
  gs_putf(&to->text, "(%s@%" PRId64 "<%s>", op, version, gs_join(arena, &attrs, ";"));
  GS_EACH (name, node->outputs)
    gs_put(&to->text, **name ? "+" : "-");
}

const char *gs_fingerprint(gs_net *net, const gs_side *side, const gs_node *node, const gs_strings *reads) {
  printer to = {net, side, {net->arena}};
  numbering scope = {NULL, {net->arena}};
  GS_EACH (name, *reads)
    number(&to, &scope, *name);
  put_node(&to, &scope, node);
  return to.failed ? NULL : to.text.data;
}
