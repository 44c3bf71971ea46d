// Text and graphs for HTML and XML.
#pragma once

#include "ir/graph.h"

// Safe as content and as a quoted attribute, in the arena. What XML cannot hold becomes U+FFFD.
const char *gs_escaped(gs_arena *arena, const char *text);
// Draws the graph as an inline SVG, top to bottom. Boxes have the class "port" (inputs and outputs), "op", or "graft"
// for the nodes named in `marked`; the page's style sheet colours them. False when it is too large to be legible.
bool gs_draw_graph(gs_text *out, const gs_graph *graph, const gs_strings *marked);
