// Asks Graphviz's `dot` for the places. It is given numbers alone, so it needs no font and sees no user's text.
//
// Graphviz has global state, leaks, and crashes or exits when memory runs out. So it runs in a child process, which
// sends back points: the diagram's size, each box's middle, and for each arrow a count, its curve and its tip.
#include "jobs/campaign/report/drawing_layout.h"

#include <errno.h>
#include <graphviz/gvc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

extern gvplugin_library_t gvplugin_dot_layout_LTX_library;

enum { LAID_OUT, FAILED, OUT_OF_MEMORY }; // the child's exit status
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

// NOLINTNEXTLINE(bugprone-signal-handler): POSIX lets a handler read errno.
static _Noreturn void give_up(void) { _exit(errno == ENOMEM ? OUT_OF_MEMORY : FAILED); }

static void give_up_on_signal(int number) {
  (void)number;
  give_up();
}

static void send_point(int channel, double x, double y) {
  if (send(channel, &(gs_point){x, y}, sizeof(gs_point), MSG_NOSIGNAL) != sizeof(gs_point))
    give_up();
}

// Graphviz counts from the bottom.
static void send_curve(int channel, double height, Agedge_t *edge) {
  const bezier *curve = ED_spl(edge) && ED_spl(edge)->size ? ED_spl(edge)->list : &(bezier){0};
  send_point(channel, (double)curve->size, 0);
  for (size_t i = 0; i < (size_t)curve->size; i++)
    send_point(channel, curve->list[i].x, height - curve->list[i].y);
  send_point(channel, curve->ep.x, height - curve->ep.y);
}

static void give_up_on_memory(void *data) {
  (void)data;
  _exit(OUT_OF_MEMORY);
}

static _Noreturn void lay_out_in_child(const gs_diagram *diagram, int channel) {
  signal(SIGSEGV, give_up_on_signal);
  signal(SIGABRT, give_up_on_signal);
  errno = 0;
  atexit(give_up);
  gs_arena *arena = gs_arena_root(give_up_on_memory, NULL);
  const lt_symlist_t plugins[] = {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}, {0}};
  agseterr(AGMAX);
  GVC_t *context = gvContextPlugins(plugins, false);
  Agraph_t *graph = new_graph();
  Agnode_t **nodes = GS_ARRAY(arena, Agnode_t *, diagram->boxes.count);
  Agedge_t **edges = GS_ARRAY(arena, Agedge_t *, diagram->arrows.count);
  GS_EACH (box, diagram->boxes)
    nodes[(*box)->number] = add_node(arena, graph, *box);
  GS_EACH (arrow, diagram->arrows)
    edges[arrow - diagram->arrows.items] =
        agedge(graph, nodes[arrow->from->number], nodes[arrow->to->number], NULL, true);
  if (gvLayout(context, graph, "dot") != 0 || errno == ENOMEM)
    give_up();
  double height = GD_bb(graph).UR.y;
  send_point(channel, GD_bb(graph).UR.x, height);
  for (size_t i = 0; i < diagram->boxes.count; i++)
    send_point(channel, ND_coord(nodes[i]).x, height - ND_coord(nodes[i]).y);
  for (size_t i = 0; i < diagram->arrows.count; i++)
    send_curve(channel, height, edges[i]);
  _exit(LAID_OUT);
}

// After the child's end, every point is the origin.
static gs_point receive_point(int channel) {
  gs_point point = {0};
  return TEMP_FAILURE_RETRY(read(channel, &point, sizeof point)) == sizeof point ? point : (gs_point){0};
}

static void receive_places(gs_diagram *diagram, int channel) {
  gs_point size = receive_point(channel);
  diagram->width = size.x;
  diagram->height = size.y;
  GS_EACH (box, diagram->boxes)
    (*box)->middle = receive_point(channel);
  GS_EACH (arrow, diagram->arrows) {
    for (size_t left = (size_t)receive_point(channel).x; left; left--)
      GS_PUSH(diagram->arena, &arrow->curve, receive_point(channel));
    arrow->tip = receive_point(channel);
  }
}

bool gs_lay_out(gs_diagram *diagram) {
  int ends[2], status = -1;
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
    return false;
  pid_t child = fork();
  if (child == 0) {
    close(ends[0]);
    lay_out_in_child(diagram, ends[1]);
  }
  close(ends[1]);
  receive_places(diagram, ends[0]);
  close(ends[0]);
  if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || !WIFEXITED(status))
    return false;
  if (WEXITSTATUS(status) == OUT_OF_MEMORY)
    gs_arena_fail(diagram->arena);
  return WEXITSTATUS(status) == LAID_OUT;
}
