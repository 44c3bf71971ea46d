// Walks two bodies back from their outputs. Inputs are ordered, so there is one way to match them, or none.
#include "jobs/library/same_body.h"

typedef struct name_pair {
  const char *a, *b;
} name_pair;

typedef struct walk {
  gs_arena *arena;
  const gs_graph *a, *b;
  gs_body_match *match;
  GS_VEC(name_pair) pending; // paired, but what makes them is not yet compared
  size_t nodes;              // matched so far
} walk;

static const gs_node *producer(const gs_graph *graph, const char *name) {
  GS_EACH (node, graph->nodes)
    if (gs_contains(&node->outputs, name))
      return node;
  return NULL;
}

static bool pair(walk *walk, const char *a, const char *b) {
  if (!*a || !*b)
    return !*a && !*b;
  const char *partner = gs_map_get(&walk->match->a_to_b, a);
  if (partner || gs_map_get(&walk->match->b_to_a, b))
    return gs_same(partner, b);
  gs_map_set(&walk->match->a_to_b, a, b);
  gs_map_set(&walk->match->b_to_a, b, a);
  GS_PUSH(walk->arena, &walk->pending, (name_pair){a, b});
  return true;
}

static bool pair_all(walk *walk, const gs_strings *a, const gs_strings *b) {
  bool paired = a->count == b->count;
  for (size_t i = 0; paired && i < a->count; i++)
    paired = pair(walk, a->items[i], b->items[i]);
  return paired;
}

static bool match_nodes(walk *walk, const gs_node *a, const gs_node *b) {
  if (!gs_same(a->op, b->op) || !gs_same(a->domain, b->domain) || a->attrs.count != b->attrs.count)
    return false;
  GS_EACH (attr, a->attrs) {
    const gs_attr *other = gs_find_attr(&b->attrs, attr->name);
    if (!other)
      return false;
    GS_PUSH(walk->arena, &walk->match->attrs, (gs_attr_pair){attr, other});
  }
  walk->nodes++;
  return pair_all(walk, &a->inputs, &b->inputs);
}

static bool match_sources(walk *walk, name_pair names) {
  const gs_node *a = producer(walk->a, names.a), *b = producer(walk->b, names.b);
  if (a && b) // A node is compared once, for its first output.
    return pair_all(walk, &a->outputs, &b->outputs) &&
           (!gs_same(names.a, a->outputs.items[0]) || match_nodes(walk, a, b));
  const gs_value *input_a = gs_find_value(&walk->a->inputs, names.a);
  const gs_value *input_b = gs_find_value(&walk->b->inputs, names.b);
  return input_a && input_b && input_a->is_const == input_b->is_const;
}

bool gs_same_body(gs_arena *arena, const gs_pattern *a, const gs_pattern *b, gs_body_match *match) {
  *match = (gs_body_match){.a_to_b = {.arena = arena}, .b_to_a = {.arena = arena}};
  walk walk = {.arena = arena, .a = &a->body, .b = &b->body, .match = match};
  bool same = !a->functions.count && !b->functions.count && a->body.nodes.count == b->body.nodes.count &&
              a->body.inputs.count == b->body.inputs.count && a->body.outputs.count == b->body.outputs.count;
  for (size_t i = 0; same && i < a->body.outputs.count; i++)
    same = pair(&walk, a->body.outputs.items[i].name, b->body.outputs.items[i].name);
  while (same && walk.pending.count)
    same = match_sources(&walk, walk.pending.items[--walk.pending.count]);
  GS_EACH (input, a->body.inputs)
    same = same && gs_map_get(&match->a_to_b, input->name);
  return same && walk.nodes == a->body.nodes.count;
}
