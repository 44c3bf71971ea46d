// The changes for a target that has forms which ONNX lacks: closures, tuples and shape values. Their operators are in
// the domain that `def forms_domain` names. None changes what the pattern computes.
#include <stdio.h>

#include "symexec/eval.h"
#include "synth/near_miss/change.h"

static const double CHANCE_OF_TUPLE = 0.6, CHANCE_OF_SPARE = 0.3, CHANCE_OF_BROADCAST = 0.2;

static const char *forms_domain(const gs_rulebook *rules) {
  const gs_def *def = gs_find_def(rules, "forms_domain");
  return def && def->result->kind == GS_EXPR_STRING ? def->result->name : "";
}

bool gs_has_form(const gs_rulebook *rules, const char *op) {
  char qualified[128];
  snprintf(qualified, sizeof qualified, "%s.%s", forms_domain(rules), op);
  return gs_is_declared(rules, GS_RULE_KERNEL, qualified);
}

static gs_node node_of(gs_change *change, const char *domain, const char *op, gs_strings inputs, gs_strings outputs) {
  GS_UNSHARE(change->arena, &inputs);
  GS_UNSHARE(change->arena, &outputs);
  return (gs_node){.domain = domain, .op = op, .inputs = inputs, .outputs = outputs};
}

static gs_node form_of(gs_change *change, const char *op, gs_strings inputs, gs_strings outputs) {
  return node_of(change, forms_domain(change->rules), op, inputs, outputs);
}

// Appends `OP(first, second)`, and returns the name of its result. `second` may be NULL.
static const char *append(gs_change *change, gs_nodes *nodes, const char *op, const char *first, const char *second) {
  const char *inputs[] = {first, second}, *result = gs_new_name(change, op);
  GS_PUSH(change->arena, nodes, form_of(change, op, (gs_strings){inputs, second ? 2 : 1}, (gs_strings){&result, 1}));
  return result;
}

static const char *pack(gs_change *change, gs_nodes *nodes, gs_strings items) {
  const char *tuple = gs_new_name(change, "tuple");
  GS_PUSH(change->arena, nodes, form_of(change, "tuple", items, (gs_strings){&tuple, 1}));
  return tuple;
}

static void pick_items(gs_change *change, gs_nodes *nodes, const char *tuple, gs_strings names) {
  for (size_t i = 0; i < names.count; i++) {
    if (!*names.items[i])
      continue;
    gs_node node = form_of(change, "tuple_item", (gs_strings){&tuple, 1}, (gs_strings){&names.items[i], 1});
    GS_PUSH(change->arena, &node.attrs, gs_int_attr(change->arena, "index", (int64_t)i));
    GS_PUSH(change->arena, nodes, node);
  }
}

static gs_values declared(gs_change *change, gs_strings names) {
  gs_values values = {0};
  GS_EACH (name, names)
    GS_PUSH(change->arena, &values, (gs_value){*name});
  return values;
}

// Adds a function to the pattern, and returns a call of it that has the same names as its parameters and results.
static gs_node define(gs_change *change, const char *domain, gs_strings inputs, gs_nodes nodes, gs_strings outputs) {
  gs_function function = {
      .domain = domain,
      .body = {gs_new_name(change, "function"), declared(change, inputs), declared(change, outputs), .nodes = nodes}};
  GS_PUSH(change->arena, &change->pattern->functions, function);
  return node_of(change, domain, function.body.name, inputs, outputs);
}

// Gives the tuple's items those names; "" for one that is not wanted. Returns what became of the tuple, in words.
static const char *unpack(gs_change *change, gs_nodes *nodes, const char *tuple, gs_strings names) {
  switch (gs_random_below(change->random, 4)) {
  case 0:
    pick_items(change, nodes, append(change, nodes, "alias", tuple, NULL), names);
    return "that is bound again";
  case 1: {
    const char *inner = gs_new_name(change, "inner");
    pick_items(change, nodes, pack(change, nodes, (gs_strings){&tuple, 1}), (gs_strings){&inner, 1});
    pick_items(change, nodes, inner, names);
    return "that goes whole into another tuple";
  }
  case 2: {
    gs_nodes body = {0};
    pick_items(change, &body, tuple, names);
    GS_UNSHARE(change->arena, &names);
    GS_KEEP(name, names, **name);
    GS_PUSH(change->arena, nodes, define(change, "private", (gs_strings){&tuple, 1}, body, names));
    return "that goes whole to a function";
  }
  default:
    pick_items(change, nodes, tuple, names);
    return "whose items are picked";
  }
}

const char *gs_pass_through_tuple(gs_change *change) {
  gs_edge place;
  if (!gs_pick_edge(change, &place))
    return NULL;
  size_t position = gs_random_below(change->random, 2);
  const char *other = change->pattern->body.inputs.count ? GS_PICK(change, change->pattern->body.inputs)->name : NULL;
  const char *items[] = {other ? other : *place.name, other ? other : *place.name}, *names[] = {"", ""};
  items[position] = *place.name;
  *place.name = names[position] = gs_new_name(change, "item");
  gs_nodes nodes = {0};
  const char *fate = unpack(change, &nodes, pack(change, &nodes, (gs_strings){items, 2}), (gs_strings){names, 2});
  gs_insert_nodes(change, place.position, nodes.items, nodes.count);
  return gs_format(change->arena, "a tuple %s, %s", fate, place.text);
}

// Consecutive nodes of the body.
typedef struct run {
  gs_nodes nodes;
  gs_strings reads, made;
  gs_strings results; // what the rest of the pattern needs
} run;

static bool is_needed(gs_change *change, const char *name) {
  const gs_pattern *pattern = change->pattern;
  gs_strings names = {0};
  GS_EACH (node, pattern->body.nodes) {
    gs_node_reads(change->arena, node, &names);
    GS_EACH (attr, node->attrs)
      gs_expr_free_names(change->arena, attr->expr, &names);
  }
  GS_EACH (input, pattern->body.inputs)
    gs_expr_free_names(change->arena, input->fill, &names);
  GS_EACH (clause, pattern->clauses)
    if (!gs_is_placement(clause->expr))
      gs_expr_free_names(change->arena, clause->expr, &names);
  return gs_contains(&names, name) || gs_find_value(&pattern->body.outputs, name);
}

// False if an attribute or a subgraph ties the nodes to the pattern around them.
static bool take_out(gs_change *change, size_t first, size_t count, run *taken) {
  gs_arena *arena = change->arena;
  gs_nodes *body = &change->pattern->body.nodes;
  *taken = (run){{gs_duplicate(arena, body->items + first, count, sizeof *body->items), count}};
  const gs_node *start = body->items + first;
  GS_KEEP(node, *body, node < start || node >= start + count);
  GS_EACH (node, taken->nodes) {
    GS_EACH (attr, node->attrs)
      GS_EACH (name, taken->made)
        if (attr->expr && gs_mentions(change, attr->expr, *name))
          return false;
    GS_EACH (attr, node->attrs)
      if (attr->graphs.count)
        return false;
    GS_EACH (name, node->inputs)
      if (**name && !gs_contains(&taken->made, *name) && !gs_contains(&taken->reads, *name))
        GS_PUSH(arena, &taken->reads, *name);
    GS_EACH (name, node->outputs)
      if (**name)
        GS_PUSH(arena, &taken->made, *name);
  }
  GS_EACH (name, taken->made)
    if (is_needed(change, *name))
      GS_PUSH(arena, &taken->results, *name);
    else
      GS_KEEP(clause, change->pattern->clauses,
              !gs_is_placement(clause->expr) || !gs_mentions(change, clause->expr, *name));
  return taken->results.count > 0;
}

// A function cannot see the pattern's variables, so the call passes them as attributes.
static bool pass_attributes(gs_change *change, gs_function *function, gs_node *call) {
  GS_EACH (node, function->body.nodes)
    GS_EACH (attr, node->attrs) {
      if (!attr->expr)
        continue;
      const gs_rule *signature = gs_rule_of(change, GS_RULE_SIGNATURE, node);
      const gs_attr *known = signature ? gs_find_attr(&signature->attrs, attr->name) : NULL;
      if (!known)
        return false;
      const char *name = gs_new_name(change, attr->name);
      GS_PUSH(change->arena, &call->attrs, (gs_attr){name, known->kind, .expr = attr->expr});
      GS_PUSH(change->arena, &function->attrs, (gs_attr){name, .no_default = true});
      *attr = (gs_attr){attr->name, known->kind, .expr = gs_name_expr(change, name)};
    }
  return true;
}

// A subgraph's names must differ from those around it. What is no parameter is captured.
static gs_node closure_of(gs_change *change, const run *taken, gs_strings results) {
  gs_graph *body = GS_NEW(change->arena, gs_graph);
  *body = (gs_graph){gs_new_name(change, "closure"), .outputs = declared(change, results), .nodes = taken->nodes};
  gs_strings passed = {taken->reads.items, gs_random_below(change->random, taken->reads.count + 1)};
  body->inputs = declared(change, passed);
  gs_values *lists[] = {&body->inputs, &body->outputs};
  for (size_t i = 0; i < GS_COUNT(lists); i++)
    GS_EACH (value, *lists[i]) {
      const char *outer = value->name;
      value->name = gs_new_name(change, outer);
      GS_EACH (node, body->nodes) {
        gs_redirect_reads(node, outer, value->name);
        GS_EACH (name, node->outputs)
          *name = gs_same(*name, outer) ? value->name : *name;
      }
    }
  gs_node node = form_of(change, "closure", passed, results);
  GS_PUSH(change->arena, &node.attrs, gs_graph_attr(change->arena, "body", body));
  return node;
}

// Returns a tuple of the results and of one more value, whose position among `names` is left empty.
static const char *return_tuple(gs_change *change, run *taken, gs_strings *names) {
  gs_strings items = {0};
  size_t spare = gs_random_below(change->random, taken->results.count + 1);
  for (size_t i = 0; i <= taken->results.count; i++) {
    const char *result = i == spare ? "" : taken->results.items[i - (i > spare)];
    GS_PUSH(change->arena, names, result);
    const char *item = *result ? result : taken->made.items[gs_random_below(change->random, taken->made.count)];
    GS_PUSH(change->arena, &items, item);
  }
  return pack(change, &taken->nodes, items);
}

const char *gs_move_into_function(gs_change *change) {
  static const char *const homes[] = {"private", "private", "private", "public", NULL};
  gs_pattern *pattern = change->pattern;
  size_t total = pattern->body.nodes.count, first = total ? gs_random_below(change->random, total) : 0;
  run taken;
  if (!total || !take_out(change, first, 1 + gs_random_below(change->random, total - first), &taken))
    return NULL;
  const char *from = taken.nodes.items[0].op, *to = taken.nodes.items[taken.nodes.count - 1].op;
  const char *what = taken.nodes.count == 1 ? from : gs_format(change->arena, "%s to %s", from, to);
  const char *spare = pattern->body.inputs.count ? GS_PICK(change, pattern->body.inputs)->name : NULL;
  if (spare && !gs_contains(&taken.reads, spare) && gs_random_chance(change->random, CHANCE_OF_SPARE))
    GS_PUSH(change->arena, &taken.reads, spare);
  const char *domain = GS_PICK_FROM(change, homes);
  gs_strings names = {0};
  const char *tuple =
      domain && gs_random_chance(change->random, CHANCE_OF_TUPLE) ? return_tuple(change, &taken, &names) : NULL;
  gs_strings results = tuple ? (gs_strings){&tuple, 1} : taken.results;
  gs_node call =
      domain ? define(change, domain, taken.reads, taken.nodes, results) : closure_of(change, &taken, results);
  if (domain && !pass_attributes(change, &pattern->functions.items[pattern->functions.count - 1], &call))
    return NULL;
  gs_nodes nodes = {0};
  GS_PUSH(change->arena, &nodes, call);
  const char *fate =
      tuple ? gs_format(change->arena, ", returning a tuple %s", unpack(change, &nodes, tuple, names)) : "";
  gs_insert_nodes(change, first, nodes.items, nodes.count);
  pattern->becomes = NULL;
  return gs_format(change->arena, "%s in a %s%s", what,
                   domain ? gs_format(change->arena, "%s function", domain) : "closure", fate);
}

// The sizes of a tensor, as a new input of the pattern.
static const char *add_sizes(gs_change *change, const char *tensor, bool constant) {
  gs_value sizes = {gs_new_name(change, "sizes"), gs_tensor_type(change->arena, GS_INT64, NULL, 0), constant,
                    .fill = gs_call_on(change, "shape", tensor)};
  GS_PUSH(change->arena, &sizes.type.dims, (gs_dim){GS_DIM_EXPR, .expr = gs_call_on(change, "rank", tensor)});
  GS_PUSH(change->arena, &change->pattern->body.inputs, sizes);
  return sizes.name;
}

const char *gs_compute_shape(gs_change *change) {
  static const char *const sources[] = {"a constant", "an input", "its own shape"};
  gs_edge place;
  if (!gs_pick_edge(change, &place))
    return NULL;
  gs_nodes nodes = {0};
  size_t source = gs_random_below(change->random, GS_COUNT(sources));
  const char *tensor = *place.name, *own = append(change, &nodes, "shape_of", tensor, NULL);
  const char *sizes =
      source < 2 ? add_sizes(change, tensor, source == 0) : append(change, &nodes, "shape_to_tensor", own, NULL);
  const char *target = append(change, &nodes, "tensor_to_shape", sizes, NULL);
  bool broadcasts = gs_random_chance(change->random, CHANCE_OF_BROADCAST);
  const char *op = broadcasts ? "broadcast_to" : "reshape";
  const char *shaped =
      append(change, &nodes, op, broadcasts ? tensor : append(change, &nodes, "flatten", tensor, NULL), target);
  *place.name = append(change, &nodes, "match_cast", shaped, own);
  gs_insert_nodes(change, place.position, nodes.items, nodes.count);
  return gs_format(change->arena, "%s by %s, %s", op, sources[source], place.text);
}
