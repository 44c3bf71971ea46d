#include "triage/title.h"

#include <string.h>

#include "triage/cause.h"
#include "triage/surgery.h"
#include "worker/wording.h"

enum { MOST_WIRED_NODES = 3, MOST_LISTED_OPERATORS = 6 };

const char *gs_name_input(const gs_namer *namer, const gs_node *node, size_t position) {
  static const char *const ordinals[] = {"first", "second", "third", "fourth"};
  gs_arena *arena = namer->arena;
  gs_strings names = gs_operator_list(arena, namer->target, gs_format(arena, "inputs_of_%s", node->op));
  if (!*node->domain && position < names.count && *names.items[position])
    return gs_format(arena, "%s's %s", node->op, names.items[position]);
  if (node->inputs.count == 1)
    return gs_format(arena, "%s's input", node->op);
  return position < GS_COUNT(ordinals) ? gs_format(arena, "%s's %s input", node->op, ordinals[position])
                                       : gs_format(arena, "%s's input %zu", node->op, position);
}

// The first node other than `except` that has the tensor as an input, or NULL.
static const gs_node *reader_of(const gs_graph *graph, const char *tensor, const gs_node *except, size_t *position) {
  GS_EACH (node, graph->nodes)
    for (*position = 0; node != except && *position < node->inputs.count; ++*position)
      if (*tensor && gs_same(node->inputs.items[*position], tensor))
        return node;
  return NULL;
}

const char *gs_name_use(const gs_namer *namer, const char *tensor) {
  size_t position = 0;
  const gs_node *reader = reader_of(namer->graph, tensor, NULL, &position);
  return reader ? gs_name_input(namer, reader, position) : "an input";
}

const char *gs_say_feeds(const gs_namer *namer, const gs_node *node, size_t position) {
  const char *tensor = node->inputs.items[position];
  const gs_node *maker = gs_maker_of(namer->graph, tensor);
  const char *source = maker                                                 ? maker->op
                       : gs_find_tensor(&namer->graph->initializers, tensor) ? "a constant"
                                                                             : "a graph input";
  return gs_format(namer->arena, "%s feeds %s", source,
                   node->inputs.count == 1 ? node->op : gs_name_input(namer, node, position));
}

const char *gs_say_place(const gs_namer *namer, const gs_node *node) {
  size_t position = 0;
  GS_EACH (output, node->outputs) {
    const gs_node *reader = reader_of(namer->graph, *output, NULL, &position);
    if (reader)
      return gs_say_feeds(namer, reader, position);
  }
  GS_EACH (input, node->inputs)
    if (reader_of(namer->graph, *input, node, &position)) {
      const gs_node *maker = gs_maker_of(namer->graph, *input);
      return maker ? gs_format(namer->arena, "%s's output has a second reader", maker->op)
                   : gs_format(namer->arena, "%s has a second reader", gs_name_use(namer, *input));
    }
  for (position = 0; position < node->inputs.count; position++)
    if (gs_maker_of(namer->graph, node->inputs.items[position]))
      return gs_say_feeds(namer, node, position);
  return gs_format(namer->arena, "the graph also has %s", node->op);
}

const char *gs_say_wiring(const gs_namer *namer) {
  gs_strings edges = {0};
  GS_EACH (node, namer->graph->nodes)
    for (size_t i = 0; i < node->inputs.count; i++) {
      const gs_node *maker = gs_maker_of(namer->graph, node->inputs.items[i]);
      if (maker && !gs_is_listed(namer->arena, namer->target, "neutral_operators", maker) &&
          !gs_is_listed(namer->arena, namer->target, "neutral_operators", node))
        GS_PUSH(namer->arena, &edges, gs_say_feeds(namer, node, i));
    }
  return edges.count && edges.count < MOST_WIRED_NODES ? gs_join(namer->arena, &edges, " and ") : NULL;
}

static const char *effect(const gs_trial *trial) {
  static const char *const differences[] = {[GS_AGREE] = "gives a wrong result",
                                            [GS_SHAPES_DIFFER] = "gives a wrong shape",
                                            [GS_DTYPES_DIFFER] = "gives a wrong dtype"};
  static const char *const effects[] = {
      [GS_WRONG_NUMBER] = "gives wrong values",  [GS_GIVES_NAN] = "gives NaN",
      [GS_GIVES_INFINITY] = "gives an infinity", [GS_LOSES_NAN] = "loses a NaN",
      [GS_LOSES_INFINITY] = "loses an infinity", [GS_CHANGES_INPUT] = "overwrites an input"};
  if (trial->result == GS_MISMATCH)
    return trial->difference.kind == GS_VALUES_DIFFER ? effects[trial->difference.effect]
                                                      : differences[trial->difference.kind];
  if (trial->result != GS_OPTIMISER_ERROR)
    return trial->result == GS_CRASH ? "crashes" : "hangs";
  if (trial->optimised.flaw)
    return trial->optimised.flaw == GS_INVALID_MODEL ? "makes an invalid model" : "changes a model's inputs or outputs";
  return trial->optimised.status == GS_REJECTED ? "fails on a valid model" : "makes a model fail to run";
}

static const char *where(gs_arena *arena, const gs_finding *finding) {
  const char *own = finding->trial.op ? gs_format(arena, "%s's ", finding->trial.op) : NULL;
  if (finding->circumstance && own && gs_starts_with(finding->circumstance, own))
    return gs_format(arena, " when its %s", finding->circumstance + strlen(own));
  if (finding->circumstance)
    return gs_format(arena, " when %s", finding->circumstance);
  if (finding->trial.result == GS_OPTIMISER_ERROR)
    return gs_format(arena, ": %s", gs_cause_clause(arena, finding->trial.detail));
  gs_strings operators = gs_model_operators(arena, finding->test.model);
  if (!finding->bucket || finding->trial.op || !operators.count || operators.count > MOST_LISTED_OPERATORS)
    return "";
  const char *last = operators.items[--operators.count];
  return gs_format(arena, " in a graph of %s%s%s", gs_join(arena, &operators, ", "), operators.count ? " and " : "",
                   last);
}

const char *gs_title(gs_arena *arena, const gs_finding *finding) {
  const gs_trial *trial = &finding->trial;
  const char *blamed = finding->passes.count ? finding->passes.items[0]
                       : trial->op           ? gs_format(arena, "The %s kernel", trial->op)
                       : trial->unoptimised  ? "The unoptimised run"
                                             : "Optimisation";
  if (!trial->defect)
    return gs_with_usages(arena, finding,
                          gs_format(arena, "%s %s%s", blamed, effect(trial),
                                    finding->test.earlier.count ? " after an earlier run" : where(arena, finding)));
  if (trial->plain.inspection.defect)
    return gs_format(arena, "%s reports: %s", trial->plain.inspection.tool, trial->defect->what);
  return gs_format(arena, "%s makes %s report: %s", blamed, trial->optimised.inspection.tool, trial->defect->what);
}
