// Places boxes and the arrows between them, top to bottom. Lengths are in pixels, from the top left.
#pragma once

#include "base/arena.h"

typedef struct gs_point {
  double x, y;
} gs_point;

typedef struct gs_box {
  size_t number;
  double width, height;
  gs_point middle; // set by gs_lay_out
} gs_box;

typedef struct gs_arrow {
  const gs_box *from, *to;
  GS_VEC(gs_point) curve; // set by gs_lay_out: a start, then three points for each cubic Bezier curve
  gs_point tip;           // likewise: the head goes from the curve's end to here
} gs_arrow;

// Start with `gs_diagram diagram = {.arena = arena}`.
typedef struct gs_diagram {
  gs_arena *arena;
  GS_VEC(gs_box *) boxes;
  GS_VEC(gs_arrow) arrows;
  double width, height; // set by gs_lay_out
} gs_diagram;

gs_box *gs_add_box(gs_diagram *diagram);
// False if Graphviz fails on it.
bool gs_lay_out(gs_diagram *diagram);
