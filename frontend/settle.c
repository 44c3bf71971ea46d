// Checks that a graph is well formed, and puts its nodes in order. Takes time in proportion to its size.
#include <ctype.h>
#include <string.h>

#include "base/map.h"
#include "frontend/calls.h"
#include "frontend/computed.h"
#include "frontend/frontend.h"
#include "frontend/limits.h"

#define NO_NODE SIZE_MAX

typedef struct checker {
  gs_arena *arena; // scratch
  gs_diags *diags;
  size_t errors;
  gs_map *imported;       // the domains that nodes may use; NULL for any
  bool allows_references; // `@name` in place of an attribute's value
} checker;

typedef struct definition {
  size_t node; // NO_NODE for an input or an initializer
  gs_span span;
} definition;

// A node's reads of other nodes' outputs, its subgraphs' reads included.
typedef struct dependencies {
  size_t next, end; // the part of `producers` that is still to be visited
  enum { UNVISITED, OPEN, PLACED } state;
} dependencies;

typedef struct scope {
  struct scope *outer;
  gs_graph *graph;
  gs_map definitions;
  size_t current; // the node being checked
  GS_VEC(size_t) producers;
  bool unsorted;
} scope;

static bool may_report(checker *state) { return ++state->errors <= GS_MAX_ERRORS; }

static void report_twice(checker *state, const char *name, gs_span span, const definition *first) {
  if (!may_report(state))
    return;
  gs_error(state->diags, span, "'%s' is defined twice", name);
  if (first->span.source && first->span.source->text)
    gs_note(state->diags, first->span, "it is first defined here");
}

static void define(checker *state, scope *inner, const char *name, size_t node, gs_span span) {
  const definition *first = gs_map_get(&inner->definitions, name);
  // A subgraph's node may not hide what its parent has made so far, though its inputs may.
  for (const scope *outer = inner->outer; outer && !first && node != NO_NODE; outer = outer->outer) {
    const definition *hidden = gs_map_get(&outer->definitions, name);
    first = hidden && (hidden->node == NO_NODE || hidden->node < outer->current) ? hidden : NULL;
  }
  if (first)
    report_twice(state, name, span, first);
  else if (*name)
    gs_map_set(&inner->definitions, name, gs_duplicate(state->arena, &(definition){node, span}, 1, sizeof *first));
  else if (node == NO_NODE && may_report(state))
    gs_error(state->diags, span, "an input or an initializer has no name");
}

static void define_all(checker *state, scope *inner) {
  const gs_graph *graph = inner->graph;
  GS_EACH (tensor, graph->initializers)
    define(state, inner, tensor->name, NO_NODE, tensor->span);
  // An input may share its name with an initializer, which is then its default.
  scope inputs = {.definitions = {.arena = state->arena}};
  GS_EACH (input, graph->inputs)
    define(state, &inputs, input->name, NO_NODE, input->span);
  GS_EACH (input, inputs.definitions.entries)
    gs_map_set(&inner->definitions, input->key, input->value);
  GS_EACH (node, graph->nodes)
    GS_EACH (output, node->outputs)
      define(state, inner, *output, (size_t)(node - graph->nodes.items), node->span);
}

// Records that the current node of the scope that defines `name` needs it. False if no scope does.
static bool resolve(checker *state, scope *inner, const char *name) {
  for (; inner; inner = inner->outer) {
    const definition *found = gs_map_get(&inner->definitions, name);
    if (!found)
      continue;
    if (found->node != NO_NODE) {
      GS_PUSH(state->arena, &inner->producers, found->node);
      inner->unsorted |= found->node >= inner->current;
    }
    return true;
  }
  return false;
}

static const char *suggestion(checker *state, const scope *inner, const char *name) {
  gs_strings names = {0};
  for (; inner; inner = inner->outer)
    GS_EACH (entry, inner->definitions.entries)
      if (((const definition *)entry->value)->node != inner->current)
        GS_PUSH(state->arena, &names, entry->key);
  const char *closest = strlen(name) > 2 ? gs_closest(name, &names) : NULL;
  return closest ? gs_format(state->arena, "; did you mean '%s'?", closest) : "";
}

static void settle_graph(checker *state, gs_graph *graph, scope *outer);

static void check_node(checker *state, scope *inner, const gs_node *node) {
  if (!*node->op && may_report(state))
    gs_error(state->diags, node->span, "node %zu of '%s' has no operator", inner->current + 1, inner->graph->name);
  if (state->imported && !gs_map_get(state->imported, node->domain)) {
    gs_map_set(state->imported, node->domain, node); // once is enough
    if (may_report(state))
      gs_error(state->diags, node->span, "%s needs an opset_import for domain \"%s\"%s",
               gs_describe_node(state->arena, node), node->domain,
               node->span.source && node->span.source->text && !*node->domain
                   ? ", as in the header <ir_version: 8, opset_import: [\"\" : 17]>"
                   : "");
  }
  GS_EACH (input, node->inputs)
    if (**input && !resolve(state, inner, *input) && may_report(state))
      gs_error(state->diags, node->span, "undefined name '%s', read by %s%s", *input,
               gs_describe_node(state->arena, node), suggestion(state, inner, *input));
  GS_EACH (attr, node->attrs) {
    if (attr->expr && !state->allows_references && may_report(state))
      gs_error(state->diags, attr->span, "attribute '%s' of %s is a reference, outside any function or pattern",
               attr->name, gs_describe_node(state->arena, node));
    GS_EACH (subgraph, attr->graphs)
      settle_graph(state, *subgraph, inner);
  }
}

// `path` holds nodes of which each reads the next, and the last reads the first.
static void report_cycle(checker *state, const gs_graph *graph, const size_t *path, size_t count) {
  enum { SHOWN = 8 };
  gs_text names = {.arena = state->arena};
  for (size_t i = 0; i <= count && i < SHOWN; i++) {
    const gs_node *node = &graph->nodes.items[path[i % count]];
    gs_putf(&names, "%s'%s'", i ? " needs " : "", node->outputs.items[0]);
  }
  const gs_node *first = &graph->nodes.items[path[0]];
  if (may_report(state))
    gs_error(state->diags, first->span, "the graph has a cycle through %s: %s%s", gs_describe_node(state->arena, first),
             gs_text_string(&names), count >= SHOWN ? " needs ..." : "");
}

// Depth first, with a stack of its own since a chain can be long. Nodes that are in order stay so.
static void sort_nodes(checker *state, const scope *inner, dependencies *needs) {
  gs_nodes *nodes = &inner->graph->nodes;
  gs_node *sorted = GS_ARRAY(state->arena, gs_node, nodes->count);
  size_t *path = GS_ARRAY(state->arena, size_t, nodes->count), depth = 0, placed = 0;
  for (size_t root = 0; root < nodes->count || depth > 0;) {
    dependencies *top = depth > 0 ? &needs[path[depth - 1]] : NULL;
    if (top && top->next == top->end) {
      top->state = PLACED;
      sorted[placed++] = nodes->items[path[--depth]];
      continue;
    }
    size_t node = top ? inner->producers.items[top->next++] : root++;
    if (needs[node].state == UNVISITED) {
      needs[node].state = OPEN;
      path[depth++] = node;
    } else if (needs[node].state == OPEN) {
      size_t start = 0;
      while (path[start] != node)
        start++;
      report_cycle(state, inner->graph, path + start, depth - start);
      return;
    }
  }
  memcpy(nodes->items, sorted, nodes->count * sizeof *sorted);
}

// What exporters write for a size that they do not know: "?", "*", "-1" and Python's "None".
static bool is_placeholder(const char *name) {
  for (const char *at = name; *at; at++)
    if (isalpha((unsigned char)*at) || *at == '_' || (unsigned char)*at > '~')
      return gs_same(name, "None");
  return true;
}

static void drop_placeholders(const gs_values *values) {
  GS_EACH (value, *values)
    for (const gs_type *type = &value->type; type; type = type->element)
      GS_EACH (dim, type->dims)
        if (dim->kind == GS_DIM_NAMED && is_placeholder(dim->name))
          *dim = (gs_dim){GS_DIM_UNKNOWN};
}

static void settle_graph(checker *state, gs_graph *graph, scope *outer) {
  if (state->imported) { // else it is a pattern's
    drop_placeholders(&graph->inputs);
    drop_placeholders(&graph->outputs);
    drop_placeholders(&graph->value_infos);
  }
  scope inner = {outer, graph, {.arena = state->arena}};
  dependencies *needs = GS_ARRAY(state->arena, dependencies, graph->nodes.count);
  define_all(state, &inner);
  for (; inner.current < graph->nodes.count; inner.current++) {
    needs[inner.current].next = inner.producers.count;
    check_node(state, &inner, &graph->nodes.items[inner.current]);
    needs[inner.current].end = inner.producers.count;
  }
  GS_EACH (output, graph->outputs)
    if (!resolve(state, &inner, output->name) && may_report(state))
      gs_error(state->diags, output->span, "undefined name '%s': nothing in '%s' makes this output%s", output->name,
               graph->name, suggestion(state, &inner, output->name));
  if (inner.unsorted)
    sort_nodes(state, &inner, needs);
}

// A domain that is imported more than once keeps its highest version, as ONNX specifies.
static gs_map *imported_domains(checker *state, gs_opsets *opsets, gs_span span) {
  gs_map *domains = GS_NEW(state->arena, gs_map);
  domains->arena = state->arena;
  size_t kept = 0;
  GS_EACH (opset, *opsets) {
    if (opset->version < 1 && may_report(state))
      gs_error(state->diags, span, "the opset of domain \"%s\" is %lld, but opsets start at 1", opset->domain,
               (long long)opset->version);
    gs_opset *first = gs_map_get(domains, opset->domain);
    if (!first) {
      opsets->items[kept] = *opset;
      gs_map_set(domains, opset->domain, &opsets->items[kept++]);
    } else if (opset->version > first->version) {
      first->version = opset->version;
    }
  }
  opsets->count = kept;
  return domains;
}

// Checks the functions, and releases the checker. That a model's function lacks opsets is left to its proof.
static bool finish(checker *state, gs_functions *functions, const gs_graph *graph, const gs_graph *becomes) {
  gs_map *outer = state->imported;
  state->allows_references = true;
  GS_EACH (function, *functions) {
    state->imported = function->opsets.count ? imported_domains(state, &function->opsets, function->body.span) : outer;
    settle_graph(state, &function->body, NULL);
  }
  bool settled = state->errors == 0 && gs_check_calls(state->arena, functions, graph, becomes, state->diags);
  gs_arena_free(state->arena);
  return settled;
}

bool gs_settle_model(gs_arena *arena, gs_model *model, gs_diags *diags) {
  checker state = {gs_arena_new(arena), diags};
  state.imported = imported_domains(&state, &model->opsets, model->graph.span);
  settle_graph(&state, &model->graph, NULL);
  return finish(&state, &model->functions, &model->graph, NULL);
}

bool gs_settle_pattern(gs_arena *arena, gs_pattern *pattern, gs_diags *diags) {
  checker state = {gs_arena_new(arena), diags, .allows_references = true};
  settle_graph(&state, &pattern->body, NULL);
  state.errors += pattern->becomes && !gs_lower_computed_constants(arena, pattern, diags);
  if (pattern->becomes && state.errors == 0) {
    gs_graph rewritten = pattern->body;
    GS_UNSHARE(state.arena, &rewritten.inputs);
    GS_EACH (constant, pattern->becomes->inputs)
      GS_PUSH(state.arena, &rewritten.inputs, *constant);
    rewritten.name = "becomes";
    rewritten.nodes = pattern->becomes->nodes;
    settle_graph(&state, &rewritten, NULL);
  }
  return finish(&state, &pattern->functions, &pattern->body, pattern->becomes);
}
