// The picture of a search: trials from left to right, and time on a logarithmic scale.
#include <math.h>

#include "jobs/campaign/report/markup.h"
#include "jobs/tune/tune.h"

enum {
  WIDTH = 760,
  HEIGHT = 420,
  LEFT = 76,
  RIGHT = 740,
  TOP = 84,
  BOTTOM = 370,
  REJECTED_AT = TOP - 12,
  MOST_TICKS = 9
};

typedef struct chart {
  gs_text out;
  double low, high; // logarithms of seconds
  size_t trials;
} chart;

static double x_of(const chart *plot, double trial) {
  return LEFT + (RIGHT - LEFT) * trial / ((double)plot->trials + 1);
}

static double y_of(const chart *plot, double seconds) {
  return BOTTOM - (BOTTOM - TOP) * (log10(seconds) - plot->low) / (plot->high - plot->low);
}

static void put_label(chart *plot, double x, double y, const char *anchor, const char *text) {
  gs_putf(&plot->out, "<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>\n", x, y, anchor, text);
}

static void put_line(chart *plot, const char *kind, double from, double to, double y) {
  gs_putf(&plot->out, "<path class='%s' d='M%.1f %.1fH%.1f'/>\n", kind, from, y, to);
}

static void put_cross(chart *plot, double x, double y) {
  gs_putf(&plot->out, "<path class='wrong' d='M%.1f %.1fl8 8m0 -8l-8 8'/>\n", x - 4, y - 4);
}

const char *gs_seconds_text(gs_arena *arena, double seconds) {
  return seconds >= 0.9995      ? gs_format(arena, "%.3g s", seconds)
         : seconds >= 0.9995e-3 ? gs_format(arena, "%.3g ms", seconds * 1e3)
                                : gs_format(arena, "%.3g µs", seconds * 1e6);
}

// The least of 1, 2, 5, 10, 20... times a power of ten that is at least `size`.
static double round_step(double size) {
  double power = pow(10, floor(log10(size)));
  return power * (size <= power ? 1 : size <= 2 * power ? 2 : size <= 5 * power ? 5 : 10);
}

static void put_axes(chart *plot) {
  gs_arena *arena = plot->out.arena;
  double low = pow(10, plot->low), high = pow(10, plot->high), decades = plot->high - plot->low;
  double even = round_step((high - low) / MOST_TICKS), tick = decades < 1 ? even * ceil(low / even) : round_step(low);
  if (decades > 3)
    tick = pow(10, ceil(plot->low));
  while (tick <= high) {
    put_line(plot, "grid", LEFT, RIGHT, y_of(plot, tick));
    put_label(plot, LEFT - 8, y_of(plot, tick) + 4, "end", gs_seconds_text(arena, tick));
    tick = decades < 1 ? tick + even : decades > 3 ? tick * 10 : round_step(tick * 1.5);
  }
  size_t step = (size_t)round_step(fmax(1, (double)plot->trials / MOST_TICKS));
  for (size_t trial = step; trial <= plot->trials; trial += step)
    put_label(plot, x_of(plot, (double)trial), BOTTOM + 18, "middle", gs_format(arena, "%zu", trial));
  put_line(plot, "axis", LEFT, RIGHT, BOTTOM);
  put_label(plot, (LEFT + RIGHT) / 2.0, BOTTOM + 38, "middle", "trial");
}

static void put_legend(chart *plot, double unscheduled, double best, bool rejected) {
  gs_arena *arena = plot->out.arena;
  const double y = 50;
  gs_putf(&plot->out, "<circle cx='%d' cy='%g' r='3.5'/>\n", LEFT + 4, y);
  put_label(plot, LEFT + 14, y + 4, "start", "measured");
  put_line(plot, "best", LEFT + 100, LEFT + 124, y);
  put_label(plot, LEFT + 130, y + 4, "start", gs_format(arena, "best so far: %s", gs_seconds_text(arena, best)));
  put_line(plot, "default", LEFT + 280, LEFT + 304, y);
  put_label(plot, LEFT + 310, y + 4, "start", gs_format(arena, "default: %s", gs_seconds_text(arena, unscheduled)));
  if (rejected) {
    put_cross(plot, LEFT + 450, y);
    put_label(plot, LEFT + 460, y + 4, "start", "incorrect, or out of time");
  }
}

const char *gs_plot_tuning(gs_arena *arena, const char *title, const gs_tuning_trials *trials, double default_seconds) {
  chart plot = {{.arena = arena}, log10(default_seconds), log10(default_seconds), trials->count};
  GS_EACH (trial, *trials)
    if (trial->measured.fate == GS_MEASURED) {
      plot.low = fmin(plot.low, log10(trial->others + trial->measured.seconds));
      plot.high = fmax(plot.high, log10(trial->others + trial->measured.seconds));
    }
  double margin = 0.02 + 0.05 * (plot.high - plot.low), best = default_seconds;
  plot.low -= margin;
  plot.high += margin;
  gs_putf(&plot.out,
          "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' role='img'>\n"
          "<title>%s</title>\n<style>text{font:12px sans-serif;fill:#333}.title{font-size:15px;font-weight:bold}"
          "path{fill:none}circle{fill:#2563a8;fill-opacity:.7}.grid{stroke:#e4e4e4}.axis{stroke:#777}"
          ".best{stroke:#d9730d;stroke-width:2}.default{stroke:#555;stroke-dasharray:5 4}"
          ".wrong{stroke:#c01c28;stroke-width:2}</style>\n<rect width='100%%' height='100%%' fill='white'/>\n"
          "<text class='title' x='%d' y='26'>%s</text>\n",
          WIDTH, HEIGHT, WIDTH, HEIGHT, gs_escaped(arena, title), LEFT, gs_escaped(arena, title));
  put_axes(&plot);
  put_line(&plot, "default", LEFT, RIGHT, y_of(&plot, default_seconds));
  gs_text steps = {.arena = arena};
  bool rejected = false;
  GS_EACH (trial, *trials) {
    double x = x_of(&plot, (double)(trial - trials->items) + 1), seconds = trial->others + trial->measured.seconds;
    if (trial->measured.fate != GS_MEASURED) {
      put_cross(&plot, x, REJECTED_AT);
      rejected = true;
      continue;
    }
    gs_putf(&plot.out, "<circle cx='%.1f' cy='%.1f' r='3.5'><title>%s: %s</title></circle>\n", x, y_of(&plot, seconds),
            gs_seconds_text(arena, seconds), gs_escaped(arena, trial->summary));
    if (seconds < best)
      gs_putf(&steps, "H%.1fV%.1f", x, y_of(&plot, seconds));
    best = fmin(best, seconds);
  }
  gs_putf(&plot.out, "<path class='best' d='M%d %.1f%sH%d'/>\n", LEFT, y_of(&plot, default_seconds),
          gs_text_string(&steps), RIGHT);
  put_legend(&plot, default_seconds, best, rejected);
  gs_put(&plot.out, "</svg>\n");
  return gs_text_string(&plot.out);
}
