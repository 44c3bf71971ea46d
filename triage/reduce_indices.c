// The steps that write axes and shapes in their plainest way: counted from the front, with no 0 or -1 for a size.
//
// They are kept only if the unoptimised model still computes the same. One that cures the failure has therefore found a
// way of writing that the pass misreads, which is the most telling of all conditions.
#include "triage/reducer.h"

enum { HIGHEST_RANK = 6, LONGEST_LIST = 16 };

// The integers of a constant or an attribute, which the step in progress may overwrite.
typedef gs_ints finder(gs_reducer *reducer, gs_graph *graph, size_t node, size_t position, const char **name);

static gs_ints input_list(gs_reducer *reducer, gs_graph *graph, size_t node, size_t position, const char **name) {
  const gs_node *reader = &graph->nodes.items[node];
  gs_tensor *constant = gs_find_tensor(&graph->initializers, reader->inputs.items[position]);
  if (!position || !constant || constant->dtype != GS_INT64 || constant->dims.count > 1 || constant->missing)
    return (gs_ints){0};
  gs_namer namer = gs_step_namer(reducer);
  *name = gs_name_input(&namer, reader, position);
  int64_t *values = gs_duplicate(reducer->scratch, constant->data, constant->size, 1);
  constant->data = (void *)values;
  return (gs_ints){values, gs_tensor_count(constant)};
}

static gs_ints attribute_list(gs_reducer *reducer, gs_graph *graph, size_t node, size_t position, const char **name) {
  gs_attr *attr = &graph->nodes.items[node].attrs.items[position];
  *name = gs_format(reducer->scratch, "%s's %s", graph->nodes.items[node].op, attr->name);
  GS_UNSHARE(reducer->scratch, &attr->ints);
  return attr->ints;
}

static bool has_at_most(const gs_ints *list, int64_t bound) {
  GS_EACH (value, *list)
    if (*value <= bound && *value >= -HIGHEST_RANK)
      return list->count <= LONGEST_LIST;
  return false;
}

static bool spell_out_shape(gs_reducer *reducer, size_t node, size_t position) {
  gs_graph *graph = &gs_begin_step(reducer)->model->graph;
  const char *name;
  gs_ints list = input_list(reducer, graph, node, position, &name);
  const gs_node *reader = &graph->nodes.items[node];
  if (!has_at_most(&list, 0) || !gs_is_listed(reducer->scratch, reducer->bench->target, "shaping_operators", reader))
    return false;
  const gs_tensor *result = gs_map_get(&gs_current_values(reducer)->values, reader->outputs.items[0]);
  if (!result || result->dims.count != list.count || !gs_tensor_count(result))
    return false;
  for (size_t i = 0; i < list.count; i++)
    list.items[i] = result->dims.items[i];
  gs_step_takes(reducer, GS_GIVEN_SPELLING, "a size of 0 or -1", gs_format(reducer->scratch, "%s has 0 or -1", name));
  return gs_try_respelling(reducer);
}

// Which rank an axis counts back from is the operator's affair, so each is tried.
static bool count_from_front(gs_reducer *reducer, finder *find, size_t node, size_t position) {
  for (int64_t rank = 1; rank <= HIGHEST_RANK; rank++) {
    const char *name;
    gs_ints list = find(reducer, &gs_begin_step(reducer)->model->graph, node, position, &name);
    if (!has_at_most(&list, -1))
      return false;
    GS_EACH (value, list)
      *value += *value < 0 && *value >= -HIGHEST_RANK ? rank : 0;
    gs_step_takes(reducer, GS_GIVEN_SPELLING, "a negative axis", gs_format(reducer->scratch, "%s is negative", name));
    if (!has_at_most(&list, -1) && gs_try_respelling(reducer))
      return true;
  }
  return false;
}

bool gs_respell_indices(gs_reducer *reducer) {
  bool any = false;
  for (size_t i = 0; i < gs_current_graph(reducer)->nodes.count; i++) {
    gs_node node = gs_current_graph(reducer)->nodes.items[i];
    for (size_t position = 0; position < node.inputs.count; position++)
      any |= gs_is_listed(reducer->arena, reducer->bench->target, "shaping_operators", &node)
                 ? spell_out_shape(reducer, i, position)
                 : count_from_front(reducer, input_list, i, position);
    for (size_t position = 0; position < node.attrs.count; position++)
      any |= count_from_front(reducer, attribute_list, i, position);
  }
  return any;
}
