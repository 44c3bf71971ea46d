// The searches of cut.h. Each proposes a changed cut, and keeps it if the pass still fires.
#include "jobs/mine/cut.h"

enum { MOST_ANCHOR_STEPS = 8 };

static bool keep_if_fires(gs_probe *probe, gs_cut *cut, gs_cut changed, const gs_aim *aim) {
  bool fires = gs_cut_fires(probe, &changed, aim);
  if (fires)
    *cut = changed;
  return fires;
}

static gs_cut without(gs_cut cut, size_t first, size_t count) {
  gs_node_ids kept = {0};
  for (size_t i = 0; i < cut.nodes.count; i++)
    if (i < first || i >= first + count)
      GS_PUSH(cut.specimen->arena, &kept, cut.nodes.items[i]);
  cut.nodes = kept;
  return cut;
}

static gs_node_ids with_node(gs_arena *arena, gs_node_ids nodes, size_t node) {
  gs_node_ids sorted = {0};
  GS_EACH (id, nodes)
    if (*id < node)
      GS_PUSH(arena, &sorted, *id);
  GS_PUSH(arena, &sorted, node);
  GS_EACH (id, nodes)
    if (*id > node)
      GS_PUSH(arena, &sorted, *id);
  return sorted;
}

// From the end, so that the earliest occurrence is the one that stays.
static bool drop_runs(gs_probe *probe, gs_cut *cut, const gs_aim *aim, size_t length) {
  bool dropped = false;
  for (size_t end = cut->nodes.count; end > 0;) {
    size_t first = end > length ? end - length : 0;
    dropped |= keep_if_fires(probe, cut, without(*cut, first, end - first), aim);
    end = first;
  }
  return dropped;
}

void gs_shrink_cut(gs_probe *probe, gs_cut *cut, const gs_aim *aim) {
  for (size_t length = cut->nodes.count / 2; length > 1; length /= 2)
    drop_runs(probe, cut, aim, length);
  while (drop_runs(probe, cut, aim, 1))
    continue;
}

static bool is_read_within(const gs_cut *cut, const gs_strand *strand) {
  GS_EACH (reader, strand->readers)
    if (gs_has_node(&cut->nodes, *reader) || gs_has_node(&cut->skipped, *reader))
      return true;
  return false;
}

static bool lies_between(const gs_cut *cut, size_t node) {
  const gs_specimen *specimen = cut->specimen;
  const char *input = gs_passed_input(specimen, node);
  if (!input)
    return false;
  size_t maker = gs_strand_named(specimen, input)->maker;
  const gs_strand *result = gs_strand_named(specimen, specimen->model->graph.nodes.items[node].outputs.items[0]);
  return (gs_has_node(&cut->nodes, maker) || gs_has_node(&cut->skipped, maker)) && is_read_within(cut, result);
}

void gs_skip_nodes(gs_probe *probe, gs_cut *cut, const gs_aim *aim) {
  size_t skipped = cut->skipped.count;
  for (size_t i = cut->nodes.count; i-- > 0;) {
    size_t node = cut->nodes.items[i];
    if (!lies_between(cut, node))
      continue;
    gs_cut changed = without(*cut, i, 1);
    changed.skipped = with_node(cut->specimen->arena, cut->skipped, node);
    keep_if_fires(probe, cut, changed, aim);
  }
  if (cut->skipped.count > skipped) // What only those nodes read can go too.
    gs_shrink_cut(probe, cut, aim);
}

static bool add_if_fires(gs_probe *probe, gs_cut *cut, size_t node, const gs_aim *aim) {
  if (node == GS_NO_NODE || gs_has_node(&cut->nodes, node) || gs_has_node(&cut->skipped, node))
    return false;
  gs_cut changed = *cut;
  changed.nodes = with_node(cut->specimen->arena, cut->nodes, node);
  return keep_if_fires(probe, cut, changed, aim);
}

static bool add_a_reader(gs_probe *probe, gs_cut *cut, const gs_strand *strand, const gs_aim *aim) {
  for (size_t i = 0; strand && i < strand->readers.count; i++)
    if (add_if_fires(probe, cut, strand->readers.items[i], aim))
      return true;
  return false;
}

static bool has_variable_input(gs_probe *probe, const gs_cut *cut) {
  gs_arena_reset(probe->scratch);
  const gs_model *body = gs_cut_body(probe->scratch, probe, cut);
  GS_EACH (input, body->graph.inputs)
    if (!input->is_const && !gs_find_tensor(&body->graph.initializers, input->name))
      return true;
  return false;
}

bool gs_anchor_cut(gs_probe *probe, gs_cut *cut, const gs_aim *aim) {
  gs_cut joined = *cut;
  joined.joined = true;
  for (int step = 0; !has_variable_input(probe, cut); step++) {
    const gs_node *last = &cut->specimen->model->graph.nodes.items[cut->nodes.items[cut->nodes.count - 1]];
    if (step == MOST_ANCHOR_STEPS || !last->outputs.count ||
        !add_a_reader(probe, cut, gs_strand_named(cut->specimen, last->outputs.items[0]), aim))
      return has_variable_input(probe, &joined) && keep_if_fires(probe, cut, joined, aim);
  }
  return true;
}

static gs_strings severed_tensors(const gs_probe *probe, const gs_cut *cut) {
  gs_strings severed;
  gs_cut_test(cut->specimen->arena, probe, cut, &severed);
  return severed;
}

static gs_cut bared(gs_cut cut, const char *const *names, size_t count) {
  GS_UNSHARE(cut.specimen->arena, &cut.bare);
  for (size_t i = 0; i < count; i++)
    GS_PUSH(cut.specimen->arena, &cut.bare, names[i]);
  return cut;
}

void gs_bare_cut(gs_probe *probe, gs_cut *cut, const gs_aim *aim) {
  gs_strings severed = severed_tensors(probe, cut);
  if (severed.count > 1 && keep_if_fires(probe, cut, bared(*cut, severed.items, severed.count), aim))
    return;
  GS_EACH (name, severed)
    keep_if_fires(probe, cut, bared(*cut, name, 1), aim);
}

void gs_surround_cut(gs_probe *probe, gs_cut *cut, const gs_aim *aim) {
  gs_strings severed = severed_tensors(probe, cut);
  size_t before = cut->nodes.count;
  GS_EACH (name, severed) {
    const gs_strand *strand = gs_strand_named(cut->specimen, *name);
    if (gs_has_node(&cut->nodes, strand->maker))
      add_a_reader(probe, cut, strand, aim);
    else
      add_if_fires(probe, cut, strand->maker, aim);
  }
  if (cut->nodes.count > before)
    gs_bare_cut(probe, cut, aim);
}
