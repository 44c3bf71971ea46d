// Draws a small graph as SVG: a box for each node, input and output, at the places that drawing_layout.h gives.
#include "jobs/campaign/report/drawing.h"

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
  gs_strings lines; // in full
  gs_box *place;
} box;

typedef struct drawing {
  gs_arena *arena;
  GS_VEC(box) boxes;
  gs_diagram diagram;
  const gs_graph *graph;
  const gs_marks *marks;
} drawing;

// Labels

// The line as it fits into a box, and how many letters that has.
static const char *shown_line(gs_arena *arena, const box *item, size_t index, size_t *letters) {
  const char *text = index == MOST_LINES ? "…" : item->lines.items[index];
  size_t size = 0;
  for (*letters = 0; text[size] && (*letters < LONGEST_LINE || (text[size] & 0xC0) == 0x80); size++)
    *letters += (text[size] & 0xC0) != 0x80;
  return gs_format(arena, "%.*s%s", (int)size, text, text[size] ? "…" : "");
}

static size_t shown_lines(const box *item) {
  return item->lines.count > MOST_LINES ? MOST_LINES + 1 : item->lines.count;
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

static const char *value_line(gs_arena *arena, const gs_value *value) {
  gs_text text = {.arena = arena};
  gs_putf(&text, "%s: ", value->name);
  gs_print_type(&text, &value->type);
  return text.data;
}

// Constants are listed inside the box that reads them, which keeps the picture narrow.
static gs_strings node_lines(gs_arena *arena, const gs_graph *graph, const gs_node *node) {
  gs_strings lines = {0};
  GS_PUSH(arena, &lines, gs_qualified_op(arena, node));
  GS_PUSH(arena, &lines,
          gs_format(arena, "(%s) → %s", gs_join(arena, &node->inputs, ", "), gs_join(arena, &node->outputs, ", ")));
  GS_EACH (attr, node->attrs) {
    gs_text text = {.arena = arena};
    print_attribute(&text, attr);
    GS_PUSH(arena, &lines, text.data);
  }
  GS_EACH (input, node->inputs) {
    const gs_tensor *constant = gs_find_tensor(&graph->initializers, *input);
    if (!constant)
      continue;
    gs_text text = {.arena = arena};
    gs_putf(&text, "%s: ", *input);
    print_constant(&text, constant);
    GS_PUSH(arena, &lines, text.data);
  }
  return lines;
}

// Boxes

static bool is_new_node(const drawing *picture, const gs_node *node, const gs_strings *lines) {
  const gs_graph *original = picture->marks->original;
  if (!original)
    return false;
  GS_EACH (other, original->nodes) {
    if (!gs_same(other->op, node->op))
      continue;
    gs_strings lost = node_lines(picture->arena, original, other);
    bool as_long = picture->marks->defaults_filled || lost.count == lines->count;
    GS_KEEP(line, lost, !gs_contains(lines, *line));
    if (as_long && !lost.count)
      return false;
  }
  return true;
}

static gs_box *add_box(drawing *picture, const char *style, gs_strings lines) {
  box made = {style, lines, gs_add_box(&picture->diagram)};
  for (size_t i = 0, letters; i < shown_lines(&made); i++) {
    shown_line(picture->arena, &made, i, &letters);
    made.place->width = fmax(made.place->width, (double)(letters + 3) * LETTER);
  }
  made.place->height = (double)shown_lines(&made) * LINE + 2 * PADDING;
  GS_PUSH(picture->arena, &picture->boxes, made);
  return made.place;
}

static gs_box *port_box(drawing *picture, const gs_value *value, bool is_output) {
  const gs_marks *marks = picture->marks;
  gs_strings lines = {0};
  GS_PUSH(picture->arena, &lines, value_line(picture->arena, value));
  if (is_output && marks->output && gs_same(marks->output, value->name)) {
    GS_PUSH(picture->arena, &lines, marks->element);
    return add_box(picture, "port differs", lines);
  }
  if (!marks->original)
    return add_box(picture, "port", lines);
  const gs_value *earlier =
      gs_find_value(is_output ? &marks->original->outputs : &marks->original->inputs, value->name);
  return add_box(picture, earlier && gs_same(value_line(picture->arena, earlier), *lines.items) ? "port" : "port new",
                 lines);
}

static gs_box *node_box(drawing *picture, const gs_node *node) {
  gs_strings lines = node_lines(picture->arena, picture->graph, node);
  bool grafted = is_marked(node, &picture->marks->grafted);
  return add_box(picture, grafted ? "graft" : is_new_node(picture, node, &lines) ? "new" : "op", lines);
}

static void link_boxes(drawing *picture, gs_box *from, gs_box *to) {
  if (from)
    GS_PUSH(picture->arena, &picture->diagram.arrows, (gs_arrow){.from = from, .to = to});
}

static void add_boxes(drawing *picture) {
  const gs_graph *graph = picture->graph;
  gs_map makers = {.arena = picture->arena};
  GS_EACH (input, graph->inputs)
    gs_map_set(&makers, input->name, port_box(picture, input, false));
  GS_EACH (node, graph->nodes) {
    gs_box *made = node_box(picture, node);
    gs_strings reads = {0};
    gs_node_reads(picture->arena, node, &reads);
    GS_EACH (name, reads)
      link_boxes(picture, gs_map_get(&makers, *name), made);
    GS_EACH (output, node->outputs)
      gs_map_set(&makers, *output, made);
  }
  GS_EACH (output, graph->outputs)
    link_boxes(picture, gs_map_get(&makers, output->name), port_box(picture, output, true));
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
  bool port = gs_starts_with(item->style, "port");
  double top = place->middle.y - place->height / 2;
  gs_putf(out, "<g class=\"%s\"><rect x=\"%.0f\" y=\"%.0f\" width=\"%.0f\" height=\"%.0f\" rx=\"%d\"/>", item->style,
          place->middle.x - place->width / 2, top, place->width, place->height, port ? 13 : 5);
  for (size_t i = 0, letters; i < shown_lines(item); i++)
    gs_putf(out, "<text x=\"%.0f\" y=\"%.0f\"%s>%s</text>", place->middle.x, top + PADDING + (double)(i + 1) * LINE - 4,
            i || port ? "" : " class=\"title\"", gs_escaped(out->arena, shown_line(out->arena, item, i, &letters)));
  gs_put(out, "</g>\n");
}

bool gs_draw_graph(gs_text *out, const gs_graph *graph, const char *label, const gs_marks *marks) {
  if (graph->nodes.count > MOST_NODES || graph->inputs.count + graph->outputs.count > MOST_PORTS)
    return false;
  drawing picture = {.arena = out->arena, .diagram = {.arena = out->arena}, .graph = graph, .marks = marks};
  add_boxes(&picture);
  if (picture.diagram.arrows.count > MOST_ARROWS || !gs_lay_out(&picture.diagram))
    return false;
  double width = picture.diagram.width + 2 * MARGIN, height = picture.diagram.height + 2 * MARGIN;
  gs_putf(out, "<svg class=\"graph\" role=\"img\" aria-label=\"%s\" width=\"%.0f\" viewBox=\"%.0f %.0f %.0f %.0f\">\n",
          gs_escaped(out->arena, label), width, -MARGIN, -MARGIN, width, height);
  GS_EACH (arrow, picture.diagram.arrows)
    draw_arrow(out, arrow);
  GS_EACH (item, picture.boxes)
    draw_box(out, item);
  gs_put(out, "</svg>\n");
  return true;
}
