// Random programs on which the cost model is trained.
#include "jobs/tune/tune.h"

typedef struct drawing {
  gs_arena *arena;
  gs_random random;
} drawing;

#define ONE_OF(from, ...) \
  ((const int[]){__VA_ARGS__})[gs_random_below(&(from)->random, GS_COUNT(((const int[]){__VA_ARGS__})))]

static int size(drawing *from) { return ONE_OF(from, 48, 64, 80, 96, 128, 160, 192, 256); }

static const char *activation(drawing *from) {
  static const char *const names[] = {"Identity", "Identity", "Relu", "Relu", "Abs", "Sigmoid"};
  return names[gs_random_below(&from->random, GS_COUNT(names))];
}

static const char *dense(drawing *from) {
  int m = size(from), k = size(from), n = size(from);
  const char *sum = gs_random_chance(&from->random, 0.5) ? "Add(p, c)" : "Identity(p)";
  return gs_format(from->arena,
                   "(float[%d, %d] a, float[%d, %d] b, float[%d] c) => (float[%d, %d] y) "
                   "{ p = MatMul(a, b) s = %s y = %s(s) }",
                   m, k, k, n, n, m, n, sum, activation(from));
}

static const char *batched(drawing *from) {
  int batch = ONE_OF(from, 2, 4, 12), m = size(from) / 2, k = size(from) / 2, n = size(from) / 2;
  return gs_format(from->arena,
                   "(float[%d, %d, %d] a, float[%d, %d, %d] b) => (float[%d, %d, %d] y) { y = MatMul(a, b) }", batch, m,
                   k, batch, k, n, batch, m, n);
}

static const char *convolution_of(drawing *from, int channels, int filters, int groups) {
  int side = ONE_OF(from, 16, 24, 28, 32, 40), stride = ONE_OF(from, 1, 1, 1, 2);
  int window = groups > 1 ? ONE_OF(from, 3, 5) : ONE_OF(from, 1, 3, 3), pad = window / 2;
  return gs_format(from->arena,
                   "(float[1, %d, %d, %d] x, float[%d, %d, %d, %d] w) => (float[1, %d, %d, %d] y) "
                   "{ c = Conv<pads = [%d, %d, %d, %d], strides = [%d, %d], group = %d>(x, w) y = %s(c) }",
                   channels, side * stride, side * stride, filters, channels / groups, window, window, filters, side,
                   side, pad, pad, pad, pad, stride, stride, groups, activation(from));
}

static const char *convolution(drawing *from) {
  int channels = ONE_OF(from, 8, 16, 24, 32), filters = ONE_OF(from, 16, 24, 32);
  return convolution_of(from, channels, filters, 1);
}

static const char *depthwise(drawing *from) {
  int channels = ONE_OF(from, 32, 48, 64);
  return convolution_of(from, channels, channels, channels);
}

static const char *normalisation(drawing *from) {
  int rows = size(from), columns = 4 * size(from);
  return gs_format(from->arena, "(float[%d, %d] x, float[%d] g) => (float[%d, %d] y) { y = %s }", rows, columns,
                   columns, rows, columns,
                   gs_random_chance(&from->random, 0.5) ? "Softmax(x)" : "LayerNormalization(x, g, g)");
}

static const char *reduction(drawing *from) {
  int rows = 2 * size(from), columns = 4 * size(from), axis = ONE_OF(from, 0, 1);
  return gs_format(from->arena, "(float[%d, %d] x) => (float[%d] y) { y = %s<axes = [%d], keepdims = 0>(x) }", rows,
                   columns, axis ? rows : columns, gs_random_chance(&from->random, 0.5) ? "ReduceMean" : "ReduceMax",
                   axis);
}

static const char *elementwise(drawing *from) {
  int rows = 2 * size(from), columns = 2 * size(from);
  return gs_format(from->arena,
                   "(float[%d, %d] a, float[%d] b) => (float[%d, %d] y) { t = Transpose(a) m = Mul(t, b) y = %s(m) }",
                   columns, rows, columns, rows, columns, activation(from));
}

const char *gs_random_program(gs_arena *arena, uint64_t seed, size_t index) {
  // Their number has no factor 3, so every kind is both trained on and held out.
  static const char *(*const kinds[])(drawing *) = {dense,     convolution, normalisation, batched,     depthwise,
                                                    reduction, dense,       convolution,   elementwise, convolution};
  drawing from = {arena, gs_random_start(seed, index)};
  return gs_format(arena, "<ir_version: 8, opset_import: [\"\" : 17]>\nprogram %s\n",
                   kinds[index % GS_COUNT(kinds)](&from));
}
