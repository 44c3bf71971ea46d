#include "cli/inference.h"

#include <stdio.h>

#include "base/json.h"

static json_t *sizes_json(const gs_sizes *sizes) {
  json_t *object = json_object();
  GS_EACH (size, *sizes) {
    json_t *name = gs_json_string(size->name);
    json_object_set_new(object, json_string_value(name), json_integer(size->value));
    json_decref(name);
  }
  return object;
}

void cli_add_inference(cli *cli, json_t *object, const gs_inference *inference) {
  json_t *requirements = json_array();
  GS_EACH (requirement, inference->requires) {
    const char *node = requirement->node ? gs_describe_node(cli->arena, requirement->node) : NULL;
    json_array_append_new(requirements,
                          json_pack("{s:o, s:o, s:o}", "condition", gs_json_string(requirement->condition), "broken_by",
                                    sizes_json(&requirement->broken_by), "node", gs_json_string(node)));
  }
  json_object_set_new(object, "verdict", json_string(gs_verdict_name(inference->verdict)));
  json_object_set_new(object, "requires", requirements);
  json_object_set_new(object, "example", sizes_json(&inference->example));
}

json_t *cli_diags_json(const gs_diags *diags) {
  static const char *const severities[] = {[GS_ERROR] = "error", [GS_WARNING] = "warning", [GS_NOTE] = "note"};
  json_t *list = json_array();
  GS_EACH (diag, diags->list) {
    size_t line, column;
    bool placed = gs_span_position(diag->span, &line, &column);
    const char *message = diag->label ? gs_format(diags->arena, "%s: %s", diag->message, diag->label) : diag->message;
    json_array_append_new(list, json_pack("{s:s, s:o, s:o?, s:o?, s:o}", "severity", severities[diag->severity], "file",
                                          gs_json_string(diag->span.source ? diag->span.source->path : NULL), "line",
                                          placed ? json_integer((json_int_t)line) : NULL, "column",
                                          placed ? json_integer((json_int_t)column) : NULL, "message",
                                          gs_json_string(message)));
  }
  return list;
}

void cli_print_line(cli *cli, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  for (const char *at = gs_vformat(cli->arena, format, arguments); *at; at++)
    putchar((unsigned char)*at < ' ' || *at == 0x7f ? '?' : *at);
  va_end(arguments);
  putchar('\n');
}

void cli_print_requirements(cli *cli, const gs_inference *inference, const char *indent) {
  GS_EACH (requirement, inference->requires) {
    gs_text line = {.arena = cli->arena};
    gs_putf(&line, "%srequires %s", indent, requirement->condition);
    if (requirement->broken_by.count) {
      gs_putf(&line, "  (%s %s", gs_sizes_text(cli->arena, &requirement->broken_by),
              requirement->by_declaration ? "contradicts a declared type" : "fails");
      if (requirement->node)
        gs_putf(&line, " at %s", gs_describe_node(cli->arena, requirement->node));
      gs_put(&line, ")");
    }
    cli_print_line(cli, "%s", line.data);
  }
}
