// Draws a small graph in layers. An edge that spans several layers gets an invisible box in each, so that it runs
// between the real ones; boxes are then ordered and placed by the mean position of their neighbours.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "jobs/campaign/report/markup.h"

enum { MOST_NODES = 60, MOST_LINES = 9, LONGEST_LINE = 48, MOST_VALUES = 4, SWEEPS = 5 };
// In pixels, for a monospace font of 12.
static const double LETTER = 7.25, LINE = 15, PADDING = 6, GAP = 16, LAYER_GAP = 30, MARGIN = 4;

typedef struct box box;
typedef GS_VEC(box *) boxes;

struct box {
  const char *style; // NULL for a point that an edge passes through
  gs_strings lines;
  boxes above, below;
  size_t layer, number;
  double x, y, width, height; // x is the middle, y the top
};

typedef struct layout {
  gs_arena *arena;
  boxes all;
  boxes *layers;
  size_t layer_count;
  double width, height;
} layout;

// Labels

static void add_line(layout *drawing, box *item, const char *text) {
  size_t size = 0, letters = 0;
  for (; text[size] && (letters < LONGEST_LINE || (text[size] & 0xC0) == 0x80); size++)
    letters += (text[size] & 0xC0) != 0x80;
  if (item->lines.count > MOST_LINES)
    return;
  const char *line = gs_format(drawing->arena, "%.*s%s", (int)size, text, text[size] ? "…" : "");
  GS_PUSH(drawing->arena, &item->lines, item->lines.count == MOST_LINES ? "…" : line);
  item->width = fmax(item->width, (double)(letters + 3) * LETTER);
  item->height = (double)item->lines.count * LINE + 2 * PADDING;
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

static box *new_box(layout *drawing, const char *style, size_t layer) {
  box *made = GS_NEW(drawing->arena, box);
  *made = (box){.style = style, .layer = layer, .number = drawing->all.count};
  GS_PUSH(drawing->arena, &drawing->all, made);
  return made;
}

static box *port_box(layout *drawing, const gs_value *value) {
  box *port = new_box(drawing, "port", 0);
  gs_text text = {.arena = drawing->arena};
  gs_putf(&text, "%s: ", value->name);
  gs_print_type(&text, &value->type);
  add_line(drawing, port, text.data);
  return port;
}

// Constants are listed inside the box that reads them, which keeps the picture narrow.
static box *node_box(layout *drawing, const gs_graph *graph, const gs_node *node, const gs_strings *marked) {
  gs_arena *arena = drawing->arena;
  box *made = new_box(drawing, is_marked(node, marked) ? "graft" : "op", 1);
  add_line(drawing, made, gs_qualified_op(arena, node));
  add_line(drawing, made,
           gs_format(arena, "(%s) → %s", gs_join(arena, &node->inputs, ", "), gs_join(arena, &node->outputs, ", ")));
  GS_EACH (attr, node->attrs) {
    gs_text text = {.arena = arena};
    print_attribute(&text, attr);
    add_line(drawing, made, text.data);
  }
  GS_EACH (input, node->inputs) {
    const gs_tensor *constant = gs_find_tensor(&graph->initializers, *input);
    if (!constant)
      continue;
    gs_text text = {.arena = arena};
    gs_putf(&text, "%s: ", *input);
    print_constant(&text, constant);
    add_line(drawing, made, text.data);
  }
  return made;
}

// Layout

static void link_boxes(layout *drawing, box *from, box *to) {
  if (!from)
    return;
  GS_PUSH(drawing->arena, &from->below, to);
  GS_PUSH(drawing->arena, &to->above, from);
  if (to->layer <= from->layer)
    to->layer = from->layer + 1;
}

static void add_boxes(layout *drawing, const gs_graph *graph, const gs_strings *marked) {
  gs_map makers = {.arena = drawing->arena};
  GS_EACH (input, graph->inputs)
    gs_map_set(&makers, input->name, port_box(drawing, input));
  GS_EACH (node, graph->nodes) {
    box *made = node_box(drawing, graph, node, marked);
    gs_strings reads = {0};
    gs_node_reads(drawing->arena, node, &reads);
    GS_EACH (name, reads)
      link_boxes(drawing, gs_map_get(&makers, *name), made);
    GS_EACH (output, node->outputs)
      gs_map_set(&makers, *output, made);
  }
  GS_EACH (output, graph->outputs)
    link_boxes(drawing, gs_map_get(&makers, output->name), port_box(drawing, output));
}

// A box that reads nothing goes just above its first reader.
static void lower_sources(layout *drawing) {
  GS_EACH (source, drawing->all) {
    size_t first_reader = SIZE_MAX;
    GS_EACH (reader, (*source)->below)
      first_reader = (*reader)->layer < first_reader ? (*reader)->layer : first_reader;
    if (!(*source)->above.count && first_reader != SIZE_MAX)
      (*source)->layer = first_reader - 1;
  }
}

static void replace_first(boxes *list, const box *old, box *new) {
  GS_EACH (item, *list)
    if (*item == old) {
      *item = new;
      return;
    }
}

static void split_long_edges(layout *drawing) {
  for (size_t i = 0; i < drawing->all.count; i++) {
    box *from = drawing->all.items[i];
    GS_EACH (to, from->below) {
      if ((*to)->layer == from->layer + 1)
        continue;
      box *point = new_box(drawing, NULL, from->layer + 1);
      GS_PUSH(drawing->arena, &point->above, from);
      GS_PUSH(drawing->arena, &point->below, *to);
      replace_first(&(*to)->above, from, point);
      *to = point;
    }
  }
}

static int left_to_right(const void *left, const void *right) {
  const box *a = *(box *const *)left, *b = *(box *const *)right;
  return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->number > b->number) - (a->number < b->number);
}

static void sort_boxes(boxes *list) {
  if (list->count)
    qsort(list->items, list->count, sizeof *list->items, left_to_right);
}

// Moves each box towards its neighbours, then pushes the boxes apart without moving the layer as a whole.
static void place_layer(boxes *layer, bool downwards) {
  GS_EACH (item, *layer) {
    const boxes *neighbours = downwards ? &(*item)->above : &(*item)->below;
    double sum = 0;
    GS_EACH (neighbour, *neighbours)
      sum += (*neighbour)->x;
    if (neighbours->count)
      (*item)->x = sum / (double)neighbours->count;
  }
  sort_boxes(layer);
  double edge = -INFINITY, pushed = 0;
  GS_EACH (item, *layer) {
    double x = fmax((*item)->x, edge + GAP + (*item)->width / 2);
    pushed += x - (*item)->x;
    (*item)->x = x;
    edge = x + (*item)->width / 2;
  }
  GS_EACH (item, *layer)
    (*item)->x -= pushed / (double)layer->count;
}

static void fill_layers(layout *drawing) {
  GS_EACH (item, drawing->all)
    if ((*item)->layer >= drawing->layer_count)
      drawing->layer_count = (*item)->layer + 1;
  drawing->layers = GS_ARRAY(drawing->arena, boxes, drawing->layer_count);
  GS_EACH (item, drawing->all)
    GS_PUSH(drawing->arena, &drawing->layers[(*item)->layer], *item);
}

// Points take the height of their layer, so that an edge passes its boxes in a straight line.
static void stack_layers(layout *drawing) {
  double y = MARGIN;
  for (size_t i = 0; i < drawing->layer_count; i++) {
    double height = 0;
    GS_EACH (item, drawing->layers[i])
      height = fmax(height, (*item)->height);
    GS_EACH (item, drawing->layers[i]) {
      if (!(*item)->style)
        (*item)->height = height;
      (*item)->y = y + (height - (*item)->height) / 2;
    }
    y += height > 0 ? height + LAYER_GAP : 0;
  }
  drawing->height = fmax(y - LAYER_GAP, 0) + MARGIN;
}

static void lay_out(layout *drawing) {
  lower_sources(drawing);
  split_long_edges(drawing);
  fill_layers(drawing);
  for (int sweep = 0; sweep < SWEEPS; sweep++)
    for (size_t i = 0; i < drawing->layer_count; i++)
      place_layer(&drawing->layers[sweep % 2 ? drawing->layer_count - 1 - i : i], sweep % 2 == 0);
  stack_layers(drawing);
  double left = INFINITY;
  GS_EACH (item, drawing->all)
    left = fmin(left, (*item)->x - (*item)->width / 2);
  GS_EACH (item, drawing->all) {
    (*item)->x += MARGIN - left;
    drawing->width = fmax(drawing->width, (*item)->x + (*item)->width / 2 + MARGIN);
  }
}

// SVG

static void draw_edges_into(gs_text *out, box *to) {
  sort_boxes(&to->above);
  for (size_t i = 0; i < to->above.count; i++) {
    const box *from = to->above.items[i];
    double x = to->x + to->width * ((double)(i + 1) / (double)(to->above.count + 1) - 0.5);
    double top = from->y + from->height, bottom = to->y - (to->style ? 6 : 0), middle = (top + bottom) / 2;
    gs_putf(out, "<path class=\"edge\" d=\"M%.0f %.0fC%.0f %.0f %.0f %.0f %.0f %.0fv%.0f\"/>", from->x, top, from->x,
            middle, x, middle, x, bottom, to->style ? 0 : to->height);
    if (to->style)
      gs_putf(out, "<path class=\"head\" d=\"M%.0f %.0fl-4 -7h8z\"/>", x, to->y);
  }
}

static void draw_box(gs_text *out, const box *item) {
  bool port = gs_same(item->style, "port");
  gs_putf(out, "<g class=\"%s\"><rect x=\"%.0f\" y=\"%.0f\" width=\"%.0f\" height=\"%.0f\" rx=\"%d\"/>", item->style,
          item->x - item->width / 2, item->y, item->width, item->height, port ? 13 : 5);
  for (size_t i = 0; i < item->lines.count; i++)
    gs_putf(out, "<text x=\"%.0f\" y=\"%.0f\"%s>%s</text>", item->x, item->y + PADDING + (double)(i + 1) * LINE - 4,
            i || port ? "" : " class=\"title\"", gs_escaped(out->arena, item->lines.items[i]));
  gs_put(out, "</g>\n");
}

bool gs_draw_graph(gs_text *out, const gs_graph *graph, const gs_strings *marked) {
  if (graph->nodes.count > MOST_NODES)
    return false;
  layout drawing = {.arena = out->arena};
  add_boxes(&drawing, graph, marked);
  lay_out(&drawing);
  gs_putf(
      out,
      "<svg class=\"graph\" role=\"img\" aria-label=\"The reduced graph\" width=\"%.0f\" viewBox=\"0 0 %.0f %.0f\">\n",
      drawing.width, drawing.width, drawing.height);
  GS_EACH (item, drawing.all)
    draw_edges_into(out, *item);
  GS_EACH (item, drawing.all)
    if ((*item)->style)
      draw_box(out, *item);
  gs_put(out, "</svg>\n");
  return true;
}
