// From the model of a cut to a pattern that a person can read: short names, and constants as `const` inputs.
#include <ctype.h>
#include <string.h>

#include "jobs/mine/sketch.h"
#include "triage/surgery.h"
#include "verify/pattern/literal.h"

enum { LONGEST_LIST = 8, LONGEST_INTEGER_LIST = 16, LONGEST_STEM = 9 };

// One value, or a short list. NULL when the values are to be drawn.
static const gs_expr *fill_of(gs_arena *arena, const gs_tensor *tensor, bool literal) {
  size_t count = gs_tensor_count(tensor);
  bool parameter = tensor->dtype == GS_INT64 && tensor->dims.count == 1 && count <= LONGEST_INTEGER_LIST;
  const gs_expr *fill = parameter || literal || count == 1 ? gs_literal_fill(arena, tensor, !parameter) : NULL;
  return fill && (fill->kind != GS_EXPR_LIST || parameter || count <= LONGEST_LIST) ? fill : NULL;
}

static gs_value constant_input(gs_arena *arena, const gs_tensor *tensor, bool literal) {
  return (gs_value){tensor->name, gs_tensor_type(arena, tensor->dtype, tensor->dims.items, tensor->dims.count), true,
                    fill_of(arena, tensor, literal)};
}

typedef struct naming {
  const char *name, *stem;
  bool numbered; // from the first on, as operators' names must be, since some are functions of the language too
} naming;

typedef GS_VEC(naming) namings;

static const char *operator_stem(gs_arena *arena, const char *op) {
  gs_text stem = {.arena = arena};
  bool initials = strlen(op) > LONGEST_STEM;
  for (const unsigned char *letter = (const unsigned char *)op; *letter; letter++)
    if (isalpha(*letter) && (!initials || isupper(*letter) || (const char *)letter == op || letter[-1] == '_'))
      gs_putf(&stem, "%c", tolower(*letter));
  return stem.size ? stem.data : "t";
}

static namings propose_names(gs_arena *arena, const gs_graph *graph) {
  namings names = {0};
  GS_EACH (input, graph->inputs)
    GS_PUSH(arena, &names, (naming){input->name, !input->is_const ? "x" : input->fill ? "c" : "w"});
  GS_EACH (output, graph->outputs)
    GS_PUSH(arena, &names, (naming){output->name, "y"});
  GS_EACH (node, graph->nodes)
    GS_EACH (output, node->outputs)
      if (**output && !gs_find_value(&graph->outputs, *output))
        GS_PUSH(arena, &names, (naming){*output, operator_stem(arena, node->op), true});
  return names;
}

// By way of temporary names, so that no new name meets an old one.
static void shorten_names(gs_arena *arena, gs_graph *graph) {
  namings names = propose_names(arena, graph);
  gs_map taken = gs_tensor_names(arena, &(gs_model){.graph = *graph});
  GS_EACH (entry, names) {
    const char *temporary = gs_fresh_name(&taken, "?");
    gs_rename_tensor(graph, entry->name, temporary);
    entry->name = temporary;
  }
  taken = gs_tensor_names(arena, &(gs_model){.graph = *graph});
  GS_EACH (entry, names) {
    const char *name = entry->numbered ? gs_format(arena, "%s1", entry->stem) : entry->stem;
    for (unsigned number = 2; gs_map_get(&taken, name); number++)
      name = gs_format(arena, "%s%u", entry->stem, number);
    gs_map_set(&taken, name, name);
    gs_rename_tensor(graph, entry->name, name);
  }
}

// A subgraph's declared sizes would hold the pattern to them. Its inputs keep their rank, which compilers do not infer.
static void forget_details(gs_graph *graph, bool keep_sizes) {
  graph->value_infos.count = 0;
  GS_EACH (input, graph->inputs)
    GS_EACH (dim, input->type.dims)
      *dim = keep_sizes && dim->kind == GS_DIM_FIXED ? *dim : (gs_dim){GS_DIM_UNKNOWN};
  GS_EACH (output, graph->outputs)
    if (output->type.kind == GS_TYPE_TENSOR && output->type.dims.count)
      output->type = (gs_type){GS_TYPE_TENSOR, output->type.dtype};
  GS_EACH (node, graph->nodes) {
    node->name = NULL;
    GS_EACH (attr, node->attrs)
      GS_EACH (inner, attr->graphs)
        forget_details(*inner, keep_sizes);
  }
}

static size_t merit_as_lead(const gs_value *input) {
  return input->is_const || input->fill ? 0 : 1 + 2 * input->type.dims.count + gs_dtype_is_float(input->type.dtype);
}

// The first input is bound to a tensor of the seed, and seeds are richest in float tensors.
static gs_values ordered_inputs(gs_arena *arena, gs_graph *graph, bool literal) {
  GS_EACH (input, graph->inputs) {
    const gs_tensor *values = gs_find_tensor(&graph->initializers, input->name);
    input->fill = values ? fill_of(arena, values, true) : NULL;
  }
  GS_KEEP(tensor, graph->initializers, !gs_find_value(&graph->inputs, tensor->name));
  const gs_value *lead = graph->inputs.items;
  GS_EACH (input, graph->inputs)
    lead = merit_as_lead(input) > merit_as_lead(lead) ? input : lead;
  gs_values inputs = {0};
  if (lead)
    GS_PUSH(arena, &inputs, *lead);
  GS_EACH (input, graph->inputs)
    if (input != lead)
      GS_PUSH(arena, &inputs, *input);
  GS_EACH (tensor, graph->initializers)
    GS_PUSH(arena, &inputs, constant_input(arena, tensor, literal));
  return inputs;
}

gs_pattern *gs_concrete_pattern(gs_arena *arena, const gs_model *body, bool literal) {
  gs_model *copy = gs_copy_model(arena, body);
  gs_pattern *pattern = GS_NEW(arena, gs_pattern);
  *pattern = (gs_pattern){"mined", .body = copy->graph, .functions = copy->functions};
  gs_values inputs = ordered_inputs(arena, &copy->graph, literal);
  pattern->body.inputs.count = pattern->body.initializers.count = 0;
  forget_details(&pattern->body, literal);
  pattern->body.inputs = inputs;
  GS_EACH (output, pattern->body.outputs)
    output->type = (gs_type){0};
  shorten_names(arena, &pattern->body);
  GS_EACH (opset, copy->opsets)
    if (*opset->domain && opset->version != 1)
      GS_PUSH(arena, &pattern->imports, *opset);
  return pattern;
}
