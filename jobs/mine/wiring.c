// Finds a wiring among the nodes of a cut, by backtracking.
#include "jobs/mine/wiring.h"

enum { NEIGHBOURHOOD_DEPTH = 3, MOST_MATCH_STEPS = 200000 };

// Where an input comes from.
typedef struct wire {
  enum { OMITTED, CONSTANT, OUTER, INNER } kind;
  size_t source; // OUTER: the tensor's number; INNER: the node's position
  size_t output; // INNER: which of that node's
  bool constant;
} wire;

typedef struct junction {
  uint64_t label;
  GS_VEC(wire) wires;
} junction;

struct gs_wiring {
  GS_VEC(junction) nodes; // in topological order
  size_t outer_count;
  uint64_t hash;
};

static wire wire_of(gs_arena *arena, const gs_cut *cut, gs_wiring *wiring, gs_map *wires, const char *name) {
  const gs_strand *strand = gs_strand_named(cut->specimen, name);
  const wire *known = strand ? gs_map_get(wires, name) : &(wire){OMITTED};
  if (known)
    return *known;
  wire *made = GS_NEW(arena, wire);
  *made = strand->constant ? (wire){CONSTANT, .constant = true} : (wire){OUTER, wiring->outer_count++};
  gs_map_set(wires, name, made);
  return *made;
}

const gs_wiring *gs_wiring_of(gs_arena *arena, const gs_cut *cut) {
  gs_arena *scratch = gs_arena_new(arena);
  gs_wiring *wiring = GS_NEW(arena, gs_wiring);
  gs_map wires = {.arena = scratch};
  gs_nodes nodes = gs_cut_nodes(scratch, cut);
  for (size_t i = 0; i < nodes.count; i++) {
    const gs_node *node = &nodes.items[i];
    junction made = {cut->specimen->labels[cut->nodes.items[i]]};
    uint64_t hash = made.label;
    GS_EACH (name, node->inputs) {
      wire input = wire_of(scratch, cut, wiring, &wires, *name);
      GS_PUSH(arena, &made.wires, input);
      if (input.kind == INNER)
        hash = gs_hash_mix(hash, wiring->nodes.items[input.source].label);
    }
    for (size_t k = 0; k < node->outputs.count; k++) {
      const gs_strand *strand = gs_strand_named(cut->specimen, node->outputs.items[k]);
      if (strand)
        gs_map_set(&wires, strand->name,
                   gs_duplicate(scratch, &(wire){INNER, i, k, strand->constant}, 1, sizeof(wire)));
    }
    GS_PUSH(arena, &wiring->nodes, made);
    wiring->hash += hash;
  }
  gs_arena_free(scratch);
  return wiring;
}

typedef struct matcher {
  const gs_wiring *wanted, *within;
  size_t *chosen; // for each node that is wanted, a position within
  bool *taken;    // by this occurrence or an earlier one
  size_t steps;
} matcher;

static wire wire_at(const junction *node, size_t position) {
  return position < node->wires.count ? node->wires.items[position] : (wire){OMITTED};
}

// Whether the inputs that the first `count` wanted nodes take from that outer tensor are all `found`.
static bool is_shared(const matcher *match, size_t count, size_t outer, wire found) {
  for (size_t i = 0; i < count; i++) {
    const junction *node = &match->wanted->nodes.items[i];
    for (size_t k = 0; k < node->wires.count; k++) {
      wire other = wire_at(&match->within->nodes.items[match->chosen[i]], k);
      if (node->wires.items[k].kind == OUTER && node->wires.items[k].source == outer && other.kind != OMITTED &&
          (other.kind != found.kind || other.source != found.source || other.output != found.output))
        return false;
    }
  }
  return true;
}

static bool wire_fits(const matcher *match, size_t index, wire wanted, wire found) {
  if (wanted.kind == INNER)
    return found.kind == INNER && found.source == match->chosen[wanted.source] && found.output == wanted.output;
  if (wanted.kind == OMITTED || found.kind == OMITTED)
    return true;
  if (wanted.kind == CONSTANT)
    return found.constant;
  return !found.constant && is_shared(match, index + 1, wanted.source, found);
}

static bool node_fits(const matcher *match, size_t index) {
  const junction *wanted = &match->wanted->nodes.items[index],
                 *found = &match->within->nodes.items[match->chosen[index]];
  bool fits = wanted->label == found->label;
  for (size_t k = 0; fits && k < wanted->wires.count; k++)
    fits = wire_fits(match, index, wanted->wires.items[k], wire_at(found, k));
  return fits;
}

static bool match_from(matcher *match, size_t index) {
  if (index == match->wanted->nodes.count)
    return true;
  for (size_t position = 0; position < match->within->nodes.count && match->steps < MOST_MATCH_STEPS; position++) {
    match->chosen[index] = position;
    if (match->taken[position] || !node_fits(match, index))
      continue;
    match->steps++;
    match->taken[position] = true;
    if (match_from(match, index + 1))
      return true;
    match->taken[position] = false;
  }
  return false;
}

static matcher matcher_for(gs_arena *scratch, const gs_cut *cut, const gs_wiring *wiring) {
  return (matcher){wiring, gs_wiring_of(scratch, cut), GS_ARRAY(scratch, size_t, wiring->nodes.count),
                   GS_ARRAY(scratch, bool, cut->nodes.count)};
}

bool gs_cut_has_wiring(gs_arena *scratch, const gs_cut *cut, const gs_wiring *wiring) {
  if (cut->nodes.count != wiring->nodes.count)
    return false;
  matcher match = matcher_for(scratch, cut, wiring);
  return match.within->hash == wiring->hash && match_from(&match, 0);
}

size_t gs_remove_occurrences(gs_arena *scratch, gs_cut *cut, const gs_wiring *wiring) {
  matcher match = matcher_for(scratch, cut, wiring);
  size_t found = 0;
  while (match_from(&match, 0))
    found++;
  gs_node_ids kept = {0};
  for (size_t i = 0; i < cut->nodes.count; i++)
    if (!match.taken[i])
      GS_PUSH(cut->specimen->arena, &kept, cut->nodes.items[i]);
  cut->nodes = kept;
  return found;
}

static uint64_t mix_input(const gs_strand *input, const uint64_t *hashes, uint64_t hash) {
  if (!input)
    return hash;
  hash = gs_hash_mix(hash, 2 * (uint64_t)input->sized.dtype + input->constant);
  return input->maker == GS_NO_NODE || input->constant ? hash : gs_hash_mix(hash, hashes[input->maker]);
}

uint64_t *gs_neighbourhoods(gs_arena *arena, const gs_specimen *specimen) {
  const gs_nodes *nodes = &specimen->model->graph.nodes;
  uint64_t *hashes = gs_duplicate(arena, specimen->labels, nodes->count, sizeof *hashes);
  for (int depth = 0; depth < NEIGHBOURHOOD_DEPTH; depth++)
    for (size_t i = nodes->count; i-- > 0;) // Backwards, so that each node sees its makers' hashes of the last round.
      GS_EACH (name, nodes->items[i].inputs)
        hashes[i] = mix_input(gs_strand_named(specimen, *name), hashes, hashes[i]);
  return hashes;
}
