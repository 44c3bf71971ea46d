// Draws a small graph as SVG: a box for each node, input and output, at the places that drawing_layout.h gives.
#include <inttypes.h>
#include <math.h>

#include "base/map.h"
#include "jobs/campaign/report/drawing_layout.h"
#include "jobs/campaign/report/markup.h"

enum { MOST_NODES = 60, MOST_PORTS = 60, MOST_ARROWS = 300, MOST_LINES = 9, LONGEST_LINE = 48, MOST_VALUES = 4 };
// In pixels, for a monospace font of 12.
static const double LETTER = 7.25, LINE = 15, PADDING = 6, MARGIN = 4, HEAD_WIDTH = 0.5;

typedef struct box {
  const char *style;
  gs_strings lines;
  gs_box *place;
} box;

typedef struct drawing {
  gs_arena *arena;
  GS_VEC(box) boxes;
  gs_diagram diagram;
} drawing;

// Labels

static void add_line(gs_arena *arena, box *item, const char *text) {
  size_t size = 0, letters = 0;
  for (; text[size] && (letters < LONGEST_LINE || (text[size] & 0xC0) == 0x80); size++)
    letters += (text[size] & 0xC0) != 0x80;
  if (item->lines.count > MOST_LINES)
    return;
  const char *line = gs_format(arena, "%.*s%s", (int)size, text, text[size] ? "…" : "");
  GS_PUSH(arena, &item->lines, item->lines.count == MOST_LINES ? "…" : line);
  item->place->width = fmax(item->place->width, (double)(letters + 3) * LETTER);
  item->place->height = (double)item->lines.count * LINE + 2 * PADDING;
}

static void print_constant(gs_text *out, const gs_tensor *tensor) {
  gs_type type = gs_tensor_type(out->arena, tensor->dtype, tensor->dims.items, tensor->dims.count);
  gs_print_type(out, &type);
  size_t count = gs_tensor_count(tensor);
  if (tensor->missing || count > MOST_VALUES || gs_dtype_about(tensor->dtype)->kind == GS_CLASS_OTHER)
    return;
  for (size_t i = 0; i < count; i++)
    gs_putf(out, "%s%.4g", i ? ", " : " = ", gs_tensor_real(tensor, i));
}

static void print_attribute(gs_text *out, const gs_attr *attr) {
  gs_strings items = {0};
  GS_EACH (value, attr->ints)
    GS_PUSH(out->arena, &items, gs_format(out->arena, "%" PRId64, *value));
  GS_EACH (value, attr->floats)
    GS_PUSH(out->arena, &items, gs_format(out->arena, "%.4g", (double)*value));
  GS_EACH (value, attr->strings)
    GS_PUSH(out->arena, &items, value->data);
  GS_EACH (graph, attr->graphs)
    GS_EACH (node, (*graph)->nodes)
      GS_PUSH(out->arena, &items, node->op);
  gs_putf(out, "%s = %s", attr->name, gs_join(out->arena, &items, ", "));
  GS_EACH (tensor, attr->tensors)
    print_constant(out, tensor);
}

static bool is_marked(const gs_node *node, const gs_strings *marked) {
  GS_EACH (attr, node->attrs)
    GS_EACH (graph, attr->graphs)
      GS_EACH (inner, (*graph)->nodes)
        if (is_marked(inner, marked))
          return true;
  return node->name && *node->name && gs_contains(marked, node->name);
}

static box *new_box(drawing *picture, const char *style) {
  GS_PUSH(picture->arena, &picture->boxes, (box){.style = style, .place = gs_add_box(&picture->diagram)});
  return &picture->boxes.items[picture->boxes.count - 1];
}

static gs_box *port_box(drawing *picture, const gs_value *value) {
  box *port = new_box(picture, "port");
  gs_text text = {.arena = picture->arena};
  gs_putf(&text, "%s: ", value->name);
  gs_print_type(&text, &value->type);
  add_line(picture->arena, port, text.data);
  return port->place;
}

// Constants are listed inside the box that reads them, which keeps the picture narrow.
static gs_box *node_box(drawing *picture, const gs_graph *graph, const gs_node *node, const gs_strings *marked) {
  gs_arena *arena = picture->arena;
  box *made = new_box(picture, is_marked(node, marked) ? "graft" : "op");
  add_line(arena, made, gs_qualified_op(arena, node));
  add_line(arena, made,
           gs_format(arena, "(%s) → %s", gs_join(arena, &node->inputs, ", "), gs_join(arena, &node->outputs, ", ")));
  GS_EACH (attr, node->attrs) {
    gs_text text = {.arena = arena};
    print_attribute(&text, attr);
    add_line(arena, made, text.data);
  }
  GS_EACH (input, node->inputs) {
    const gs_tensor *constant = gs_find_tensor(&graph->initializers, *input);
    if (!constant)
      continue;
    gs_text text = {.arena = arena};
    gs_putf(&text, "%s: ", *input);
    print_constant(&text, constant);
    add_line(arena, made, text.data);
  }
  return made->place;
}

static void link_boxes(drawing *picture, gs_box *from, gs_box *to) {
  if (from)
    GS_PUSH(picture->arena, &picture->diagram.arrows, (gs_arrow){.from = from, .to = to});
}

static void add_boxes(drawing *picture, const gs_graph *graph, const gs_strings *marked) {
  gs_map makers = {.arena = picture->arena};
  GS_EACH (input, graph->inputs)
    gs_map_set(&makers, input->name, port_box(picture, input));
  GS_EACH (node, graph->nodes) {
    gs_box *made = node_box(picture, graph, node, marked);
    gs_strings reads = {0};
    gs_node_reads(picture->arena, node, &reads);
    GS_EACH (name, reads)
      link_boxes(picture, gs_map_get(&makers, *name), made);
    GS_EACH (output, node->outputs)
      gs_map_set(&makers, *output, made);
  }
  GS_EACH (output, graph->outputs)
    link_boxes(picture, gs_map_get(&makers, output->name), port_box(picture, output));
}

// SVG

static void draw_arrow(gs_text *out, const gs_arrow *arrow) {
  if (!arrow->curve.count)
    return;
  gs_put(out, "<path class=\"edge\" d=\"");
  for (size_t i = 0; i < arrow->curve.count; i++)
    gs_putf(out, "%c%.0f %.0f", i == 0 ? 'M' : i == 1 ? 'C' : ' ', arrow->curve.items[i].x, arrow->curve.items[i].y);
  gs_point end = arrow->curve.items[arrow->curve.count - 1], tip = arrow->tip;
  gs_point across = {(tip.y - end.y) * HEAD_WIDTH, (end.x - tip.x) * HEAD_WIDTH};
  gs_putf(out, "\"/><path class=\"head\" d=\"M%.1f %.1fL%.1f %.1f %.1f %.1fz\"/>", tip.x, tip.y, end.x + across.x,
          end.y + across.y, end.x - across.x, end.y - across.y);
}

static void draw_box(gs_text *out, const box *item) {
  const gs_box *place = item->place;
  bool port = gs_same(item->style, "port");
  double top = place->middle.y - place->height / 2;
  gs_putf(out, "<g class=\"%s\"><rect x=\"%.0f\" y=\"%.0f\" width=\"%.0f\" height=\"%.0f\" rx=\"%d\"/>", item->style,
          place->middle.x - place->width / 2, top, place->width, place->height, port ? 13 : 5);
  for (size_t i = 0; i < item->lines.count; i++)
    gs_putf(out, "<text x=\"%.0f\" y=\"%.0f\"%s>%s</text>", place->middle.x, top + PADDING + (double)(i + 1) * LINE - 4,
            i || port ? "" : " class=\"title\"", gs_escaped(out->arena, item->lines.items[i]));
  gs_put(out, "</g>\n");
}

bool gs_draw_graph(gs_text *out, const gs_graph *graph, const gs_strings *marked) {
  if (graph->nodes.count > MOST_NODES || graph->inputs.count + graph->outputs.count > MOST_PORTS)
    return false;
  drawing picture = {.arena = out->arena, .diagram = {.arena = out->arena}};
  add_boxes(&picture, graph, marked);
  if (picture.diagram.arrows.count > MOST_ARROWS || !gs_lay_out(&picture.diagram))
    return false;
  double width = picture.diagram.width + 2 * MARGIN, height = picture.diagram.height + 2 * MARGIN;
  gs_putf(out,
          "<svg class=\"graph\" role=\"img\" aria-label=\"A graph\" width=\"%.0f\" viewBox=\"%.0f %.0f %.0f %.0f\">\n",
          width, -MARGIN, -MARGIN, width, height);
  GS_EACH (arrow, picture.diagram.arrows)
    draw_arrow(out, arrow);
  GS_EACH (item, picture.boxes)
    draw_box(out, item);
  gs_put(out, "</svg>\n");
  return true;
}
