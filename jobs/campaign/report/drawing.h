// A small graph as an inline SVG, top to bottom. The page's style sheet colours the boxes by their classes: "port" for
// inputs and outputs, "op" for nodes, and those of the marks.
#pragma once

#include "ir/graph.h"

typedef struct gs_marks {
  gs_strings grafted;       // nodes of these names have the class "graft"
  const gs_graph *original; // what it lacks has the class "new"; may be NULL
  bool defaults_filled;     // a node with more attributes than the original's is still the same node
  const char *output;       // this output has the class "differs",
  const char *element;      // and this line below its type
} gs_marks;

// False, having printed nothing, when the graph is too large to be legible.
bool gs_draw_graph(gs_text *out, const gs_graph *graph, const char *label, const gs_marks *marks);
