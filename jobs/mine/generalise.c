// Takes the steps of sketch.h in turn, and learns the `when`s that are about a pattern's place in a model.
#include "jobs/mine/generalise.h"

#include <inttypes.h>

#include "jobs/mine/becomes.h"
#include "triage/surgery.h"

enum { CLOSING_SAMPLES = 3, STRICTER = 3 }; // both are factors on the samples of a step

// An integer scalar may decide a size, as the limit of a Range does. A test is proved only if its value is known.
static gs_pattern *with_known_scalars(gs_arena *arena, const gs_pattern *pattern) {
  gs_pattern *copy = gs_copy_pattern(arena, pattern);
  bool changed = false;
  GS_EACH (input, copy->body.inputs)
    if (input != copy->body.inputs.items && !input->is_const && !input->type.dims.count &&
        gs_dtype_is_integer(input->type.dtype)) {
      input->fill = gs_expr_int(arena, 2);
      changed = true;
    }
  return changed ? copy : NULL;
}

// Some passes get their turn only when sizes are symbolic. A Reshape to the same sizes, fed at run time, makes them so
// in any seed.
static gs_pattern *with_hidden_sizes(gs_arena *arena, const gs_pattern *pattern) {
  gs_pattern *copy = gs_copy_pattern(arena, pattern);
  gs_nodes nodes = {0};
  GS_EACH (input, pattern->body.inputs) {
    if (input->is_const || input->fill || !input->type.dims.count)
      continue;
    const char *hidden = gs_format(arena, "%s_dynamic", input->name);
    gs_value sizes = {gs_format(arena, "%s_sizes", input->name), gs_tensor_type(arena, GS_INT64, NULL, 0),
                      .fill = gs_written_expr(arena, gs_format(arena, "shape(%s)", input->name))};
    GS_PUSH(arena, &sizes.type.dims,
            (gs_dim){GS_DIM_EXPR, .expr = gs_written_expr(arena, gs_format(arena, "rank(%s)", input->name))});
    GS_PUSH(arena, &copy->body.inputs, sizes);
    GS_PUSH(arena, &nodes, gs_node_new(arena, "Reshape", (const char *[]){input->name, sizes.name}, 2, hidden));
    GS_EACH (node, copy->body.nodes)
      gs_redirect_reads(node, input->name, hidden);
  }
  GS_EACH (node, copy->body.nodes)
    GS_PUSH(arena, &nodes, *node);
  copy->body.nodes = nodes;
  return copy;
}

static bool has_instance(gs_sketch *sketch, const gs_pattern *pattern) {
  gs_graph instance;
  return gs_draw_instance(sketch, sketch->arena, pattern, &(gs_experiment){0}, &instance);
}

// Where a size of the model is too large to try, a start is taken on trust: the steps confirm what follows from it.
static bool start(gs_sketch *sketch, const gs_model *body, const char **why) {
  gs_arena *arena = sketch->arena;
  gs_pattern *drawn = gs_concrete_pattern(arena, body, false), *literal = gs_concrete_pattern(arena, body, true);
  gs_pattern *starts[] = {drawn, literal, with_known_scalars(arena, drawn), with_hidden_sizes(arena, drawn)};
  *why = "its block has no instance that the rules prove on this target";
  for (size_t i = 0; i < GS_COUNT(starts); i++) {
    if (!starts[i] || !has_instance(sketch, starts[i]))
      continue;
    sketch->pattern = starts[i];
    if (gs_sample(sketch, starts[i], (gs_experiment){.samples = 2}) != GS_SOME_MISS)
      return true;
    *why = "its block fires only with the model's own weights or surroundings";
  }
  return false;
}

static bool ends_a_constants_shape(const gs_pattern *pattern, const gs_node *node, const gs_attr *attr) {
  GS_EACH (name, node->inputs) {
    const gs_value *input = gs_find_value(&pattern->body.inputs, *name);
    bool same = attr->kind == GS_ATTR_INTS && input && input->is_const && input->type.dims.count > attr->ints.count;
    for (size_t i = 1; same && i <= attr->ints.count; i++)
      same = input->type.dims.items[input->type.dims.count - i].size == attr->ints.items[attr->ints.count - i];
    if (same && attr->ints.count)
      return true;
  }
  return false;
}

// An optional attribute that must repeat the sizes of a weight, as a kernel's shape does, would only tie them down.
static void drop_if_implied(gs_sketch *sketch, size_t node, size_t index) {
  gs_pattern *copy = gs_copy_pattern(sketch->arena, sketch->pattern);
  gs_attrs *attrs = &copy->body.nodes.items[node].attrs;
  const char *name = attrs->items[index].name;
  if (!ends_a_constants_shape(copy, &copy->body.nodes.items[node], &attrs->items[index]))
    return;
  attrs->items[index].ints.items[0]++;
  if (has_instance(sketch, copy))
    return;
  GS_KEEP(attr, *attrs, !gs_same(attr->name, name));
  if (has_instance(sketch, copy))
    sketch->pattern = copy;
}

static void drop_implied_attributes(gs_sketch *sketch) {
  for (size_t node = 0; node < sketch->pattern->body.nodes.count; node++)
    for (size_t i = sketch->pattern->body.nodes.items[node].attrs.count; i-- > 0;)
      drop_if_implied(sketch, node, i);
}

// Attributes for a tool's own use, such as the number of a dataflow block, seldom matter to the pass.
static void drop_annotations(gs_sketch *sketch) {
  gs_pattern *copy = gs_copy_pattern(sketch->arena, sketch->pattern);
  size_t dropped = 0;
  GS_EACH (node, copy->body.nodes) {
    dropped += node->attrs.count;
    GS_KEEP(attr, node->attrs, !gs_starts_with(attr->name, "__"));
    dropped -= node->attrs.count;
  }
  if (dropped && gs_sample(sketch, copy, (gs_experiment){.samples = 1}) == GS_ALL_FIRE)
    sketch->pattern = copy;
}

static const char *opset_condition(gs_arena *arena, gs_opset_set fired, gs_opset_set missed) {
  int64_t first = __builtin_ctzll(fired), last = GS_LAST_OPSET - __builtin_clzll(fired);
  gs_strings parts = {0};
  if (missed & (GS_OPSET_BIT(first) - 1))
    GS_PUSH(arena, &parts, gs_format(arena, "opset >= %" PRId64, first));
  if (missed >> last)
    GS_PUSH(arena, &parts, gs_format(arena, "opset <= %" PRId64, last));
  for (int64_t opset = first; opset < last; opset++)
    if (missed & GS_OPSET_BIT(opset))
      GS_PUSH(arena, &parts, gs_format(arena, "opset != %" PRId64, opset));
  return gs_join(arena, &parts, " && ");
}

// One instance settles a question about the surroundings, unless it misses: that could have had another cause.
static gs_sampling sample_surroundings(gs_sketch *sketch, gs_experiment experiment) {
  experiment.samples = 1;
  gs_sampling sampling = gs_sample(sketch, sketch->pattern, experiment);
  return sampling == GS_SOME_MISS && gs_sample(sketch, sketch->pattern, experiment) == GS_ALL_FIRE ? GS_ALL_FIRE
                                                                                                   : sampling;
}

// The opset of ai.onnx means nothing to a body without an operator of that domain.
static bool ignores_opset(gs_arena *arena, const gs_pattern *pattern) {
  gs_strings operators =
      gs_model_operators(arena, &(gs_model){.graph = pattern->body, .functions = pattern->functions});
  GS_KEEP(op, operators, !strchr(*op, '.'));
  return !operators.count;
}

static void learn_opsets(gs_sketch *sketch) {
  if (ignores_opset(sketch->arena, sketch->pattern))
    return;
  const gs_support *support = sketch->probe->verifier.support;
  gs_opset_set missed = 0;
  for (int64_t opset = GS_OLDEST_OPSET; opset <= support->newest_opset && opset <= GS_LAST_OPSET; opset++) {
    if (opset < support->oldest_opset || sketch->opsets & GS_OPSET_BIT(opset))
      continue;
    gs_sampling sampling = sample_surroundings(sketch, (gs_experiment){.opset = opset});
    sketch->opsets |= sampling == GS_ALL_FIRE ? GS_OPSET_BIT(opset) : 0;
    missed |= sampling == GS_SOME_MISS ? GS_OPSET_BIT(opset) : 0;
  }
  if (missed)
    sketch->pattern =
        gs_with_when(sketch->arena, sketch->pattern, opset_condition(sketch->arena, sketch->opsets, missed));
}

static size_t count_readers(gs_arena *arena, const gs_graph *body, const char *name) {
  size_t readers = 0;
  GS_EACH (node, body->nodes) {
    gs_strings reads = {0};
    gs_node_reads(arena, node, &reads);
    readers += gs_contains(&reads, name);
  }
  return readers + gs_same(body->outputs.items[0].name, name);
}

static bool misses_if_exported(gs_sketch *sketch, gs_strings names) {
  return sample_surroundings(sketch, (gs_experiment){.exported = names}) == GS_SOME_MISS;
}

static void learn_single_use(gs_sketch *sketch) {
  gs_arena *arena = sketch->arena;
  const gs_graph *body = &sketch->pattern->body;
  gs_strings candidates = {0}, needed = {0};
  GS_EACH (node, body->nodes)
    GS_EACH (name, node->outputs)
      if (**name && count_readers(arena, body, *name) == 1)
        GS_PUSH(arena, &candidates, *name);
  if (!misses_if_exported(sketch, candidates))
    return;
  GS_EACH (name, candidates)
    if (misses_if_exported(sketch, (gs_strings){name, 1}))
      GS_PUSH(arena, &needed, gs_format(arena, "single_use(%s)", *name));
  enum { PER_LINE = 4 };
  for (size_t first = 0; first < needed.count; first += PER_LINE) {
    gs_strings line = {needed.items + first, needed.count - first < PER_LINE ? needed.count - first : PER_LINE};
    sketch->pattern = gs_with_when(arena, sketch->pattern, gs_join(arena, &line, " && "));
  }
}

static void learn_static(gs_sketch *sketch) {
  if (gs_sample(sketch, sketch->pattern, (gs_experiment){.symbolic = true}) == GS_SOME_MISS)
    sketch->pattern = gs_with_when(sketch->arena, sketch->pattern,
                                   gs_format(sketch->arena, "static(%s)", sketch->pattern->body.inputs.items[0].name));
}

// Empty unless the pattern is proved.
static gs_ints proved_opsets(const gs_sketch *sketch) {
  gs_arena *scratch = sketch->probe->scratch;
  gs_arena_reset(scratch);
  gs_verifier verifier = sketch->probe->verifier;
  verifier.support = NULL;
  verifier.types_only = true;
  gs_pattern_proof proof = gs_check_pattern(scratch, &verifier, sketch->pattern, &(gs_diags){.arena = scratch});
  GS_UNSHARE(sketch->arena, &proof.opsets);
  return proof.verdict == GS_PROVED ? proof.opsets : (gs_ints){0};
}

// Free ranks multiply the cases of a proof, and may take it past the solver's budget.
static void free_ranks_if_provable(gs_sketch *sketch) {
  gs_pattern *fixed = sketch->pattern;
  gs_free_ranks(sketch);
  if (sketch->pattern != fixed && !proved_opsets(sketch).count)
    sketch->pattern = fixed;
}

static void take_steps(gs_sketch *sketch) {
  drop_annotations(sketch);
  drop_implied_attributes(sketch);
  gs_freed_dims freed = gs_free_dims(sketch);
  learn_opsets(sketch);
  gs_free_constants(sketch);
  gs_free_attributes(sketch);
  gs_settle_dims(sketch, &freed);
  free_ranks_if_provable(sketch);
  gs_free_dtypes(sketch);
}

gs_generalised gs_generalise(gs_arena *arena, gs_probe *probe, const gs_model *body, const gs_aim *aim,
                             size_t samples) {
  int64_t opset = gs_opset_version(&body->opsets, "");
  if (opset < GS_OLDEST_OPSET || opset > GS_LAST_OPSET)
    opset = GS_OLDEST_OPSET;
  gs_sketch first = {
      arena, probe, *aim, NULL, GS_OPSET_BIT(opset), samples, gs_random_start(gs_hash_string(aim->pass), 0)};
  const char *why;
  if (!start(&first, body, &why))
    return (gs_generalised){.problem = why};
  gs_sketch sketch = first;
  take_steps(&sketch);
  // A step that passed by luck shows here. Then all are taken again, on more instances.
  if (gs_sample(&sketch, sketch.pattern, (gs_experiment){.samples = CLOSING_SAMPLES * samples}) != GS_ALL_FIRE) {
    first.random = sketch.random;
    sketch = first;
    sketch.samples *= STRICTER;
    take_steps(&sketch);
  }
  learn_single_use(&sketch);
  learn_static(&sketch);
  gs_ints opsets = proved_opsets(&sketch);
  if (!opsets.count)
    return (gs_generalised){.problem = "its pattern is not proved"};
  const char *no_rewrite = gs_learn_becomes(&sketch);
  return (gs_generalised){sketch.pattern, opsets, .no_rewrite = no_rewrite};
}
