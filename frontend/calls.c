// Measures graphs as if their calls of local functions were expanded, visiting each function once.
#include "frontend/calls.h"

#include "base/map.h"
#include "frontend/limits.h"

typedef struct extent {
  size_t nodes, depth;
} extent;

typedef struct callee {
  const gs_function *function;
  enum { UNVISITED, OPEN, MEASURED } state;
  extent extent;
} callee;

typedef struct walk {
  gs_map callees;
  gs_diags *diags;
} walk;

static const char *key_of(gs_arena *arena, const char *domain, const char *name, const char *overload) {
  return gs_format(arena, "%s\n%s\n%s", domain ? domain : "", name, overload ? overload : "");
}

static bool measure_graph(walk *state, const gs_graph *graph, size_t level, extent *total);

static bool measure_callee(walk *state, callee *target, gs_span call, size_t level) {
  const gs_function *function = target->function;
  if (target->state == OPEN)
    return gs_error(state->diags, call, "function '%s' is recursive, which ONNX does not allow", function->body.name);
  if (target->state == MEASURED)
    return true;
  target->state = OPEN;
  if (!measure_graph(state, &function->body, level, &target->extent))
    return false;
  target->state = MEASURED;
  return true;
}

static void add_inner(extent *total, extent inner) {
  total->nodes += inner.nodes;
  total->depth = inner.depth + 1 > total->depth ? inner.depth + 1 : total->depth;
}

static bool measure_node(walk *state, const gs_node *node, size_t level, extent *total) {
  total->nodes++;
  GS_EACH (attr, node->attrs)
    GS_EACH (subgraph, attr->graphs) {
      extent inner = {0};
      if (!measure_graph(state, *subgraph, level + 1, &inner))
        return false;
      add_inner(total, inner);
    }
  callee *target = gs_map_get(&state->callees, key_of(state->callees.arena, node->domain, node->op, node->overload));
  if (target && !measure_callee(state, target, node->span, level + 1))
    return false;
  if (target)
    add_inner(total, target->extent);
  return true;
}

static bool measure_graph(walk *state, const gs_graph *graph, size_t level, extent *total) {
  GS_EACH (node, graph->nodes) {
    if (level <= GS_MAX_NESTING && !measure_node(state, node, level, total))
      return false;
    if (level + total->depth > GS_MAX_NESTING)
      return gs_error(state->diags, node->span,
                      "functions and subgraphs are nested more than %d deep, which is the limit", GS_MAX_NESTING);
    if (total->nodes > GS_MAX_NODES)
      return gs_error(state->diags, node->span, "with its functions expanded, '%s' has more nodes than the limit of %d",
                      graph->name, GS_MAX_NODES);
  }
  return true;
}

bool gs_check_calls(gs_arena *scratch, const gs_functions *functions, const gs_graph *graph, const gs_graph *other,
                    gs_diags *diags) {
  if (functions->count == 0)
    return true;
  walk state = {{.arena = scratch}, diags};
  GS_EACH (function, *functions) {
    const char *key = key_of(scratch, function->domain, function->body.name, function->overload);
    if (gs_map_get(&state.callees, key))
      return gs_error(diags, function->body.span, "function '%s' is defined twice", function->body.name);
    gs_map_set(&state.callees, key, gs_duplicate(scratch, &(callee){function}, 1, sizeof(callee)));
  }
  GS_EACH (entry, state.callees.entries)
    if (!measure_callee(&state, entry->value, GS_NOWHERE, 0))
      return false;
  return measure_graph(&state, graph, 0, &(extent){0}) && (!other || measure_graph(&state, other, 0, &(extent){0}));
}
