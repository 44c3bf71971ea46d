// Judges a cost model by the order in which it puts its samples.
#include <math.h>
#include <stdlib.h>

#include "search/cost_model.h"

typedef struct numbered {
  double value;
  size_t index;
} numbered;

static int smaller_first(const void *a, const void *b) {
  double x = ((const numbered *)a)->value, y = ((const numbered *)b)->value;
  return (x > y) - (x < y);
}

// Counted from the middle rank, so that they sum to 0.
static double *ranks_of(gs_arena *arena, const double *values, size_t count) {
  numbered *sorted = GS_ARRAY(arena, numbered, count);
  for (size_t i = 0; i < count; i++)
    sorted[i] = (numbered){values[i], i};
  qsort(sorted, count, sizeof *sorted, smaller_first);
  double *ranks = GS_ARRAY(arena, double, count);
  for (size_t first = 0, end; first < count; first = end) {
    for (end = first + 1; end < count && sorted[end].value == sorted[first].value;)
      end++;
    for (size_t i = first; i < end; i++)
      ranks[sorted[i].index] = ((double)(first + end) - (double)count) / 2;
  }
  return ranks;
}

double gs_rank_correlation(gs_arena *arena, const double *a, const double *b, size_t count) {
  const double *x = ranks_of(arena, a, count), *y = ranks_of(arena, b, count);
  double xy = 0, xx = 0, yy = 0;
  for (size_t i = 0; i < count; i++) {
    xy += x[i] * y[i];
    xx += x[i] * x[i];
    yy += y[i] * y[i];
  }
  return xx > 0 && yy > 0 ? xy / sqrt(xx * yy) : NAN;
}
