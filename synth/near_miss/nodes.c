// Changes to a pattern's nodes: operands, attributes, and who else reads an inner value.
#include "synth/near_miss/change.h"

// A shape that suited one position may not suit another.
static bool maybe_free(gs_change *change, const char *name) {
  gs_value *input = gs_find_value(&change->pattern->body.inputs, name);
  return !input || (input->fill && input->fill->kind == GS_EXPR_LIST) || gs_random_chance(change->random, 0.7) ||
         gs_free_shape(change, input, false);
}

const char *gs_change_operand_order(gs_change *change) {
  gs_node *node = GS_PICK(change, change->pattern->body.nodes);
  if (!node || node->inputs.count < 2)
    return NULL;
  size_t count = node->inputs.count, first = gs_random_below(change->random, count);
  size_t second = (first + 1 + gs_random_below(change->random, count - 1)) % count;
  const char *a = node->inputs.items[first], *b = node->inputs.items[second];
  if (gs_same(a, b) || !(gs_dtypes_at(change, node, first) & gs_dtypes_at(change, node, second)) ||
      !maybe_free(change, a) || !maybe_free(change, b))
    return NULL;
  node->inputs.items[first] = b;
  node->inputs.items[second] = a;
  return gs_format(change->arena, "%s(%s)", node->op, gs_join(change->arena, &node->inputs, ", "));
}

static size_t count_reads(const gs_graph *body, const char *name) {
  size_t reads = 0;
  GS_EACH (node, body->nodes)
    GS_EACH (input, node->inputs)
      reads += gs_same(*input, name);
  return reads;
}

// A value that is read twice is replaced, once, by a look-alike; or a node reads one of its operands twice.
const char *gs_change_wiring(gs_change *change) {
  gs_graph *body = &change->pattern->body;
  gs_node *node = GS_PICK(change, body->nodes);
  const char **operand = node ? GS_PICK(change, node->inputs) : NULL;
  if (!operand || !**operand)
    return NULL;
  const char *old = *operand;
  const gs_value *input = gs_find_value(&body->inputs, old);
  if (count_reads(body, old) > 1) {
    gs_value twin = input ? *input : (gs_value){0};
    twin.name = *operand = gs_new_name(change, old);
    if (!input) {
      twin.type = (gs_type){GS_TYPE_TENSOR, .dtype_variable = gs_new_name(change, "T"), .ranked = true};
      gs_add_let(change, twin.type.dtype_variable, gs_call_on(change, "dtype", old));
      GS_PUSH(change->arena, &twin.type.dims, (gs_dim){GS_DIM_PACK, .expr = gs_call_on(change, "shape", old)});
    }
    if (twin.fill && twin.fill->kind != GS_EXPR_LIST && gs_random_chance(change->random, 0.5))
      twin.fill = gs_expr_binary(change->arena, GS_EXPR_ADD, twin.fill, gs_expr_int(change->arena, 1));
    GS_PUSH(change->arena, &body->inputs, twin);
    return gs_format(change->arena, "%s reads another tensor like %s", node->op, old);
  }
  *operand = *GS_PICK(change, node->inputs);
  if (!input || !**operand || gs_same(*operand, old))
    return NULL;
  return gs_format(change->arena, "%s(%s)", node->op, gs_join(change->arena, &node->inputs, ", "));
}

// NULL for an attribute that has no value, or one of another kind.
static const gs_expr *attribute_expr(gs_arena *arena, const gs_attr *attr) {
  if (attr->expr || attr->no_default)
    return attr->expr;
  if (attr->kind == GS_ATTR_INT || attr->kind == GS_ATTR_FLOAT)
    return attr->kind == GS_ATTR_INT ? gs_expr_int(arena, attr->ints.items[0])
                                     : gs_expr_real(arena, attr->floats.items[0]);
  if (attr->kind == GS_ATTR_STRING)
    return gs_expr_named(arena, GS_EXPR_STRING, attr->strings.items[0].data);
  gs_expr *list = GS_NEW(arena, gs_expr);
  list->kind = GS_EXPR_LIST;
  GS_EACH (value, attr->ints)
    GS_PUSH(arena, &list->operands, gs_expr_int(arena, *value));
  return attr->kind == GS_ATTR_INTS ? list : NULL;
}

// An expression for any valid value other than `old`, which may be NULL.
static const gs_expr *other_value(gs_change *change, const gs_attr *declared, const gs_expr *old) {
  gs_arena *arena = change->arena;
  const gs_expr *value;
  if (declared->kind == GS_ATTR_FLOAT) {
    static const double floats[] = {0, 0.5, 1, 2, -1, 0.125};
    value = gs_expr_real(arena, GS_PICK_FROM(change, floats));
  } else {
    gs_attr variable = {gs_new_name(change, declared->name), declared->kind, .no_default = true};
    GS_PUSH(arena, &change->pattern->variables, variable);
    value = gs_name_expr(change, variable.name);
    if (declared->kind == GS_ATTR_INTS && old && gs_random_chance(change->random, 0.75)) {
      gs_expr *length = gs_expr_named(arena, GS_EXPR_CALL, "len");
      GS_PUSH(arena, &length->operands, old);
      gs_add_requirement(change, GS_EXPR_EQ, gs_call_on(change, "len", variable.name), length);
    }
  }
  if (old)
    gs_add_requirement(change, GS_EXPR_NE, value, old);
  return value;
}

const char *gs_change_attribute(gs_change *change) {
  gs_node *node = GS_PICK(change, change->pattern->body.nodes);
  const gs_rule *rule = node ? gs_rule_of(change, GS_RULE_SHAPES, node) : NULL;
  const gs_attr *declared = rule ? GS_PICK(change, rule->attrs) : NULL;
  if (!declared || (declared->kind > GS_ATTR_STRING && declared->kind != GS_ATTR_INTS))
    return NULL;
  const gs_rule *signature = gs_rule_of(change, GS_RULE_SIGNATURE, node);
  if (signature && !gs_find_attr(&signature->attrs, declared->name))
    return NULL;
  const gs_attr *given = gs_find_attr(&node->attrs, declared->name);
  const gs_expr *old = attribute_expr(change->arena, given ? given : declared);
  bool omit = given && (declared->optional || !declared->no_default) && gs_random_chance(change->random, 0.2);
  GS_KEEP(attr, node->attrs, !gs_same(attr->name, declared->name));
  if (omit)
    return gs_format(change->arena, "%s of %s is left out", declared->name, node->op);
  GS_PUSH(change->arena, &node->attrs, (gs_attr){declared->name, .expr = other_value(change, declared, old)});
  return gs_format(change->arena, "%s of %s is %s%s", declared->name, node->op, old ? "not " : "given",
                   old ? gs_expr_text(change->arena, old) : "");
}

static void export(gs_change *change, const char *name) {
  GS_PUSH(change->arena, &change->pattern->body.outputs, (gs_value){name});
}

// The slot at `position`, after padding the list with omitted ones.
static const char **slot_at(gs_change *change, gs_strings *names, size_t position) {
  while (names->count <= position)
    GS_PUSH(change->arena, names, "");
  return &names->items[position];
}

static const char *add_operand(gs_change *change, const gs_node *node, size_t position) {
  gs_value input = {gs_new_name(change, "extra"),
                    {GS_TYPE_TENSOR, .dtype_variable = gs_new_name(change, "T")},
                    .is_const = gs_random_chance(change->random, 0.75)};
  gs_dtype_set dtypes = gs_dtypes_at(change, node, position);
  if (!(dtypes & ~(GS_DTYPE_BIT(GS_INT64) | GS_DTYPE_BIT(GS_INT32))) && (dtypes & GS_DTYPE_BIT(GS_INT64))) {
    input.type = (gs_type){GS_TYPE_TENSOR, GS_INT64};
    input.is_const = true; // so that its values are solved for
  }
  // Low ranks are far more often valid than the rest.
  size_t rank = gs_random_below(change->random, 4);
  input.type.ranked = rank < 3;
  for (size_t i = 0; input.type.ranked && i < (rank + 1) / 2; i++)
    GS_PUSH(change->arena, &input.type.dims, (gs_dim){GS_DIM_UNKNOWN});
  GS_PUSH(change->arena, &change->pattern->body.inputs, input);
  return input.name;
}

const char *gs_change_optional(gs_change *change) {
  gs_node *node = GS_PICK(change, change->pattern->body.nodes);
  const gs_rule *signature = node ? gs_rule_of(change, GS_RULE_SIGNATURE, node) : NULL;
  if (!signature)
    return NULL;
  bool output = gs_random_chance(change->random, 0.2);
  const gs_values *parameters = output ? &signature->outputs : &signature->inputs;
  const gs_value *parameter = GS_PICK(change, *parameters);
  if (!parameter || !(parameter->optional || (parameter->variadic && !output)))
    return NULL;
  size_t position = parameter->variadic ? node->inputs.count : (size_t)(parameter - parameters->items);
  const char **slot = slot_at(change, output ? &node->outputs : &node->inputs, position);
  if (**slot && (output || !gs_find_value(&change->pattern->body.inputs, *slot)))
    return NULL;
  if (!output && !position && gs_same(node->op, "Loop"))
    return NULL; // Without its trip count it may never end.
  if (output)
    export(change, *slot = gs_new_name(change, "extra"));
  else
    *slot = **slot ? "" : add_operand(change, node, position);
  const char *text = gs_format(change->arena, "%s %zu of %s is %s", output ? "output" : "input", position, node->op,
                               **slot ? "given" : "left out");
  while (node->inputs.count && !*node->inputs.items[node->inputs.count - 1])
    node->inputs.count--;
  return text;
}

// Picks a value that a node makes and another reads, and lifts any `single_use` from it.
static const char *share_inner_value(gs_change *change) {
  gs_pattern *pattern = change->pattern;
  const gs_node *node = GS_PICK(change, pattern->body.nodes);
  const char *name = node && node->outputs.count ? *GS_PICK(change, node->outputs) : "";
  if (!*name || gs_find_value(&pattern->body.outputs, name))
    return NULL;
  GS_KEEP(clause, pattern->clauses,
          clause->kind != GS_CLAUSE_WHEN || !gs_is_placement(clause->expr) ||
              !gs_same(clause->expr->name, "single_use") || !gs_same(clause->expr->operands.items[0]->name, name));
  return name;
}

const char *gs_export_inner_value(gs_change *change) {
  const char *name = share_inner_value(change);
  if (name)
    export(change, name);
  return name ? gs_format(change->arena, "%s is a graph output", name) : NULL;
}

// A node that reads a tensor of any numeric dtype, and that no pass removes.
static gs_node reader_of(gs_change *change, const char *name) {
  gs_node node = gs_node_new(change->arena, "Concat", (const char *[]){name, name}, 2, gs_new_name(change, "read"));
  if (gs_random_chance(change->random, 0.5))
    return gs_node_new(change->arena, "Abs", &name, 1, node.outputs.items[0]);
  GS_PUSH(change->arena, &node.attrs, gs_int_attr(change->arena, "axis", 0));
  return node;
}

const char *gs_add_consumer(gs_change *change) {
  const char *name = share_inner_value(change);
  if (!name)
    return NULL;
  gs_node reader = reader_of(change, name);
  GS_PUSH(change->arena, &change->pattern->body.nodes, reader);
  export(change, reader.outputs.items[0]);
  return gs_format(change->arena, "%s also reads %s", reader.op, name);
}

const char *gs_read_in_subgraph(gs_change *change) {
  gs_arena *arena = change->arena;
  const char *name = share_inner_value(change);
  if (!name)
    return NULL;
  gs_value condition = {gs_new_name(change, "condition"), gs_tensor_type(arena, GS_BOOL, NULL, 0)};
  gs_node branch = gs_node_new(arena, "If", &condition.name, 1, gs_new_name(change, "read"));
  const char *const arms[] = {"then_branch", "else_branch"};
  for (size_t i = 0; i < GS_COUNT(arms); i++) {
    gs_graph *arm = GS_NEW(arena, gs_graph);
    arm->name = gs_new_name(change, arms[i]);
    GS_PUSH(arena, &arm->outputs, (gs_value){gs_new_name(change, "arm")});
    GS_PUSH(arena, &arm->nodes, gs_node_new(arena, "Identity", &name, 1, arm->outputs.items[0].name));
    GS_PUSH(arena, &branch.attrs, gs_graph_attr(arena, arms[i], arm));
  }
  GS_PUSH(arena, &change->pattern->body.inputs, condition);
  GS_PUSH(arena, &change->pattern->body.nodes, branch);
  export(change, branch.outputs.items[0]);
  return gs_format(arena, "the arms of an If read %s", name);
}
