// Builds nodes and graphs.
#include "frontend/layout.h"
#include "frontend/text/syntax.h"

gs_parameter *gs_build_parameter(gs_parser *parser, const gs_type *type, const char *name, gs_span span) {
  gs_parameter *parameter = GS_NEW(parser->scratch, gs_parameter);
  parameter->value = (gs_value){.name = name, .span = span};
  if (type) {
    gs_check_dtype(parser, type, span);
    parameter->value.type = *type;
  }
  return parameter;
}

// As in ONNX, `Op(x,)` has one input and `Op(,x)` has two.
gs_strings gs_build_names(gs_strings names) {
  names.count -= !names.items[names.count - 1];
  GS_EACH (name, names)
    *name = *name ? *name : "";
  return names;
}

gs_node *gs_build_operator(gs_parser *parser, gs_strings path, const char *overload, gs_span span) {
  gs_node *node = GS_NEW(parser->scratch, gs_node);
  *node = (gs_node){.op = path.items[--path.count], .overload = overload, .span = span};
  node->domain = path.count > 0 ? gs_normal_domain(gs_join(parser->arena, &path, ".")) : "";
  return node;
}

void gs_add_node(gs_parser *parser, gs_nodes *nodes, const gs_node *node) {
  if (++parser->nodes > GS_MAX_NODES)
    GS_FATAL_ERROR(parser, node->span, "more nodes than the limit of %d", GS_MAX_NODES);
  GS_PUSH(parser->arena, nodes, *node);
}

static void add_initializer(gs_parser *parser, gs_graph *graph, const gs_parameter *parameter) {
  const gs_value *value = &parameter->value;
  GS_PUSH(parser->arena, &graph->initializers,
          gs_build_tensor(parser, &value->type, value->name, parameter->data, value->span));
}

static void check_plain(gs_parser *parser, const gs_value *value) {
  if (value->optional || value->variadic)
    gs_parse_error(parser, value->span, "'%s' is allowed only in a rule", value->optional ? "?" : "...");
  if (value->fill)
    gs_parse_error(parser, value->fill->span, "in a graph, a tensor's data is written in braces: {1, 2}");
}

gs_graph *gs_build_graph(gs_parser *parser, gs_parameters inputs, gs_parameters outputs, gs_parameters locals,
                         gs_nodes nodes) {
  gs_graph *graph = GS_NEW(parser->arena, gs_graph);
  graph->nodes = nodes;
  GS_EACH (input, inputs) {
    check_plain(parser, &input->value);
    GS_PUSH(parser->arena, &graph->inputs, input->value);
    if (input->data)
      add_initializer(parser, graph, input);
  }
  GS_EACH (output, outputs) {
    check_plain(parser, &output->value);
    if (output->data || output->value.is_const || output->value.range)
      gs_parse_error(parser, output->value.span, "an output has only a type and a name");
    GS_PUSH(parser->arena, &graph->outputs, output->value);
  }
  GS_EACH (local, locals) {
    if (local->data)
      add_initializer(parser, graph, local);
    else
      GS_PUSH(parser->arena, &graph->value_infos, local->value);
  }
  return graph;
}
