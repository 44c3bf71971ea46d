// The step that gives a generated model's tensors short names. A user's model keeps the names that its owner knows.
#include "triage/reducer.h"
#include "verify/pattern/literal.h"

typedef struct renaming {
  gs_arena *arena;
  gs_test *test;
  gs_map names; // old and new
  gs_map given; // the new alone
} renaming;

static void rename_in(gs_tensors *tensors, const char *from, const char *to) {
  GS_EACH (tensor, *tensors)
    tensor->name = gs_same(tensor->name, from) ? to : tensor->name;
}

// "x", then "x2".
static void give_name(renaming *state, const char *from, const char *stem) {
  if (!*from || gs_map_get(&state->given, from))
    return;
  const char *to = stem;
  for (size_t count = 2; !gs_same(to, from) && gs_map_get(&state->names, to); count++)
    to = gs_format(state->arena, "%s%zu", stem, count);
  gs_map_set(&state->names, to, to);
  gs_map_set(&state->given, to, to);
  gs_rename_tensor(&state->test->model->graph, from, to);
  rename_in(&state->test->inputs, from, to);
  rename_in(&state->test->earlier, from, to);
}

void gs_shorten_names(gs_reducer *reducer) {
  gs_test *test = gs_begin_step(reducer);
  gs_graph *graph = &test->model->graph;
  GS_EACH (node, graph->nodes)
    if (gs_wraps_nodes(test->model, node))
      return;
  if (!test->grafts.count)
    return;
  GS_UNSHARE(reducer->scratch, &test->earlier);
  renaming state = {
      reducer->scratch, test, gs_tensor_names(reducer->scratch, test->model), {.arena = reducer->scratch}};
  GS_EACH (input, graph->inputs)
    give_name(&state, input->name, "x");
  GS_EACH (output, graph->outputs)
    give_name(&state, output->name, "y");
  GS_EACH (constant, graph->initializers)
    give_name(&state, constant->name, "c");
  GS_EACH (node, graph->nodes)
    GS_EACH (output, node->outputs)
      give_name(&state, *output, "t");
  graph->name = "finding";
  gs_try_resize(reducer);
}
