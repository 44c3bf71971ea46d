// Asks Graphviz's `dot` for the places. It is given numbers alone, so it needs no font and sees no user's text.
#include "jobs/campaign/report/drawing_layout.h"

#include <graphviz/gvc.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#else
#define __lsan_disable() // NOLINT(bugprone-reserved-identifier)
#define __lsan_enable()  // NOLINT(bugprone-reserved-identifier)
#endif

extern gvplugin_library_t gvplugin_dot_layout_LTX_library;

static const double PIXELS_AN_INCH = 72;

gs_box *gs_add_box(gs_diagram *diagram) {
  gs_box *box = GS_NEW(diagram->arena, gs_box);
  box->number = diagram->boxes.count;
  GS_PUSH(diagram->arena, &diagram->boxes, box);
  return box;
}

static Agraph_t *new_graph(void) {
  static const struct {
    int kind;
    char *name, *value;
  } defaults[] = {{AGRAPH, "ranksep", "0.4"}, {AGRAPH, "nodesep", "0.22"},   {AGNODE, "shape", "box"},
                  {AGNODE, "label", ""},      {AGNODE, "fixedsize", "true"}, {AGEDGE, "arrowsize", "0.7"}};
  Agraph_t *graph = agopen("diagram", Agdirected, NULL);
  for (size_t i = 0; i < GS_COUNT(defaults); i++)
    agattr(graph, defaults[i].kind, defaults[i].name, defaults[i].value);
  return graph;
}

static Agnode_t *add_node(gs_arena *arena, Agraph_t *graph, const gs_box *box) {
  Agnode_t *node = agnode(graph, gs_format(arena, "%zu", box->number), true);
  agsafeset(node, "width", gs_format(arena, "%f", box->width / PIXELS_AN_INCH), "");
  agsafeset(node, "height", gs_format(arena, "%f", box->height / PIXELS_AN_INCH), "");
  return node;
}

// Graphviz counts from the bottom.
static gs_point flipped(const gs_diagram *diagram, pointf point) {
  return (gs_point){point.x, diagram->height - point.y};
}

static void read_curve(const gs_diagram *diagram, Agedge_t *edge, gs_arrow *arrow) {
  if (!ED_spl(edge) || !ED_spl(edge)->size)
    return;
  const bezier *curve = ED_spl(edge)->list;
  for (size_t i = 0; i < (size_t)curve->size; i++)
    GS_PUSH(diagram->arena, &arrow->curve, flipped(diagram, curve->list[i]));
  arrow->tip = flipped(diagram, curve->ep);
}

static bool lay_out(gs_diagram *diagram, GVC_t *context, Agraph_t *graph) {
  Agnode_t **nodes = GS_ARRAY(diagram->arena, Agnode_t *, diagram->boxes.count);
  Agedge_t **edges = GS_ARRAY(diagram->arena, Agedge_t *, diagram->arrows.count);
  GS_EACH (box, diagram->boxes)
    nodes[(*box)->number] = add_node(diagram->arena, graph, *box);
  GS_EACH (arrow, diagram->arrows)
    edges[arrow - diagram->arrows.items] =
        agedge(graph, nodes[arrow->from->number], nodes[arrow->to->number], NULL, true);
  if (gvLayout(context, graph, "dot") != 0)
    return false;
  diagram->width = GD_bb(graph).UR.x;
  diagram->height = GD_bb(graph).UR.y;
  GS_EACH (box, diagram->boxes)
    (*box)->middle = flipped(diagram, ND_coord(nodes[(*box)->number]));
  GS_EACH (arrow, diagram->arrows)
    read_curve(diagram, edges[arrow - diagram->arrows.items], arrow);
  gvFreeLayout(context, graph);
  return true;
}

bool gs_lay_out(gs_diagram *diagram) {
  const lt_symlist_t plugins[] = {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}, {0}};
  __lsan_disable(); // Graphviz does not free all that it takes.
  agseterr(AGMAX);
  GVC_t *context = gvContextPlugins(plugins, false);
  Agraph_t *graph = new_graph();
  bool placed = lay_out(diagram, context, graph);
  agclose(graph);
  gvFreeContext(context);
  __lsan_enable();
  return placed;
}
