// Draws the values that ordinary draws never hit.
#include <math.h>

#include "synth/data_sets.h"

enum { LONGEST_CONSTANT = 8, MOST_CONSTANTS = 48 };

#define PICK(random, list) ((list)[gs_random_below(random, GS_COUNT(list))])

static void note_constant(gs_arena *arena, gs_reals *constants, double value) {
  GS_EACH (known, *constants)
    if (*known == value)
      return;
  if (isfinite(value) && constants->count < MOST_CONSTANTS)
    GS_PUSH(arena, constants, value);
}

static void note_tensors(gs_arena *arena, gs_reals *constants, const gs_tensors *tensors) {
  GS_EACH (tensor, *tensors) {
    bool numeric = !tensor->missing && gs_dtype_about(tensor->dtype)->kind != GS_CLASS_OTHER;
    size_t count = numeric ? gs_tensor_count(tensor) : 0;
    for (size_t i = 0; count <= LONGEST_CONSTANT && i < count; i++)
      note_constant(arena, constants, gs_tensor_real(tensor, i));
  }
}

static void note_graph(gs_arena *arena, gs_reals *constants, const gs_graph *graph) {
  note_tensors(arena, constants, &graph->initializers);
  GS_EACH (node, graph->nodes)
    GS_EACH (attr, node->attrs) {
      note_tensors(arena, constants, &attr->tensors);
      for (size_t i = 0; attr->floats.count <= LONGEST_CONSTANT && i < attr->floats.count; i++)
        note_constant(arena, constants, attr->floats.items[i]);
      GS_EACH (inner, attr->graphs)
        note_graph(arena, constants, *inner);
    }
}

gs_reals gs_model_constants(gs_arena *arena, const gs_model *model) {
  gs_reals constants = {0};
  note_graph(arena, &constants, &model->graph);
  GS_EACH (function, model->functions)
    note_graph(arena, &constants, &function->body);
  return constants;
}

const char *gs_special_name(gs_special special, bool of_floats) {
  static const char *const names[] = {"zeros",
                                      "ties",
                                      "negatives",
                                      "the graph's constants",
                                      "saturating values",
                                      "large values",
                                      "tiny values",
                                      "large mean",
                                      "infinities",
                                      "NaN",
                                      "equal values",
                                      "extreme values"};
  _Static_assert(GS_COUNT(names) == GS_SPECIAL_COUNT, "every kind has a name");
  return !of_floats && (special == GS_LARGE || special == GS_TINY || special == GS_EXTREMES) ? "integer limits"
                                                                                             : names[special];
}

typedef struct drawing {
  gs_random *random;
  gs_special special;
  const gs_reals *constants;
  const gs_dtype_info *about;
  size_t turn; // so that even a short tensor meets many constants
  double unit; // one random number for the whole tensor
} drawing;

static double either_sign(gs_random *random, double value) { return gs_random_next(random) & 1 ? value : -value; }

static double between_powers(gs_random *random, double low, double high) {
  return exp2(low + (high - low) * gs_random_unit(random));
}

// A constant itself, its neighbours, its negative, and the multiples at which a quantisation by it rounds or saturates.
static double near_constant(drawing *draw) {
  static const double multiples[] = {-1, -1, 0.5, 1.5, 2.5, -0.5, 127, 128, -128, -129, 255, 256};
  size_t turn = draw->turn++, count = draw->constants->count;
  double constant = draw->constants->items[turn % count];
  double step = draw->about->kind != GS_CLASS_FLOAT ? 1
                : constant                          ? ldexp(1, ilogb(constant) - (int)draw->about->mantissa_bits)
                                                    : ldexp(1, 1 - draw->about->bias);
  switch (turn / count % 4) {
  case 0:
    return constant;
  case 1:
    return constant + step;
  case 2:
    return constant - step;
  default:
    return constant * PICK(draw->random, multiples);
  }
}

static double special_real(drawing *draw, double usual) {
  static const double ties[] = {0, -0.0, 1, 1, -1, -1, 0.5, -0.5, 1.5, 2, -2, 2.5, 3, -3, 6};
  gs_random *random = draw->random;
  double top = log2(draw->about->highest), bottom = 1 - draw->about->bias, digits = draw->about->mantissa_bits;
  switch (draw->special) {
  case GS_ZEROS:
    return 0;
  case GS_TIES:
    return PICK(random, ties);
  case GS_NEGATIVES:
    return -fabs(usual);
  case GS_CONSTANTS:
    return near_constant(draw);
  case GS_SATURATING: // Where Exp overflows, and where code for Tanh, Sigmoid and the like changes its method.
    return either_sign(random, gs_random_unit(random) * fmin(exp2(4 + 3 * draw->unit), draw->about->highest));
  case GS_LARGE:
    return either_sign(random, between_powers(random, 3, fmin(17, top * 0.6)));
  case GS_TINY:
    return either_sign(random, exp2(-4 - draw->unit * fmin(36, -bottom - 6)) * between_powers(random, -2, 0));
  case GS_LARGE_MEAN: // Its square has too few digits for the spread.
    return exp2(digits * (0.6 + 0.1 * draw->unit)) + usual;
  case GS_INFINITIES:
    return draw->turn++ % 2 ? INFINITY : -INFINITY;
  case GS_NANS:
    return NAN;
  case GS_ALL_EQUAL:
    return round(draw->unit * 16) / 4 - 1.875;
  default: {
    const double extremes[] = {draw->about->highest,
                               exp2(top * 0.75),
                               exp2(top / 2 + 1),
                               exp2(31),
                               exp2(32),
                               exp2(digits + 1),
                               exp2(digits) + 1,
                               65504,
                               70000,
                               exp2(bottom),
                               exp2(bottom - 3),
                               exp2(bottom / 2 - 1)};
    return either_sign(random, fmin(PICK(random, extremes), draw->about->highest));
  }
  }
}

// At or next to a limit of an integer type with that many bits.
static int64_t near_limit(gs_random *random, unsigned bits) {
  uint64_t half = (uint64_t)1 << (bits - 1), limits[] = {half, -half, 2 * half};
  return (int64_t)(PICK(random, limits) + (uint64_t)gs_random_between(random, -1, 1));
}

static int64_t special_integer(drawing *draw, int64_t usual) {
  static const unsigned narrower[] = {8, 16, 25, 32, 54}; // with those that float and double hold
  gs_random *random = draw->random;
  unsigned bits = draw->about->bits, width = PICK(random, narrower);
  bool has_sign = draw->about->kind == GS_CLASS_SIGNED;
  switch (draw->special) {
  case GS_ZEROS:
    return 0;
  case GS_TIES:
    return gs_random_between(random, has_sign ? -1 : 0, 2);
  case GS_NEGATIVES:
    return has_sign && usual >= 0 ? -usual - 1 : usual;
  case GS_CONSTANTS:
    return (int64_t)fmax(fmin(near_constant(draw), fmin(draw->about->highest, 0x1p62)),
                         fmax(draw->about->lowest, -0x1p62));
  case GS_TINY: {
    int64_t value = near_limit(random, width < bits ? width : bits / 2);
    return has_sign || value >= 0 ? value : -value;
  }
  case GS_LARGE_MEAN:
    return ((int64_t)1 << (bits * 7 / 8 - 1)) + usual % 8;
  case GS_ALL_EQUAL:
    return 1 + (int64_t)(draw->unit * 3);
  default:
    return near_limit(random, bits);
  }
}

// Keeps the low bits, as a conversion in C does.
static int64_t wrapped(const gs_dtype_info *about, int64_t value) {
  unsigned spare = 64 - about->bits;
  uint64_t raised = (uint64_t)value << spare;
  return about->kind == GS_CLASS_SIGNED ? (int64_t)raised >> spare : (int64_t)(raised >> spare);
}

static bool suits(gs_special special, const gs_reals *constants, const gs_dtype_info *about) {
  if (about->kind == GS_CLASS_BOOL)
    return special == GS_ZEROS || special == GS_TIES || special == GS_LARGE;
  if (special == GS_INFINITIES || special == GS_NANS || special == GS_SATURATING)
    return about->kind == GS_CLASS_FLOAT && about->bits >= 16;
  return about->kind != GS_CLASS_OTHER && (special != GS_CONSTANTS || constants->count);
}

bool gs_draw_special(gs_arena *arena, gs_random *random, gs_special special, const gs_reals *constants, double share,
                     const gs_tensor *usual, gs_tensor *drawn) {
  drawing draw = {random, special, constants, gs_dtype_about(usual->dtype)};
  size_t count = usual->missing ? 0 : gs_tensor_count(usual);
  if (!count || !suits(special, constants, draw.about))
    return false;
  draw.turn = gs_random_below(random, special == GS_CONSTANTS ? constants->count : 2);
  draw.unit = gs_random_unit(random);
  *drawn = *usual;
  drawn->data = gs_duplicate(arena, usual->data, usual->size, 1);
  size_t certain = gs_random_below(random, count);
  for (size_t i = 0; i < count; i++) {
    if (share < 1 && i != certain && !gs_random_chance(random, share))
      continue;
    if (draw.about->kind == GS_CLASS_FLOAT)
      gs_tensor_set_real(drawn, i, special_real(&draw, gs_tensor_real(usual, i)));
    else if (draw.about->kind == GS_CLASS_BOOL)
      gs_tensor_set_int(drawn, i, special == GS_TIES ? !gs_tensor_int(usual, i) : special == GS_LARGE);
    else
      gs_tensor_set_int(drawn, i, wrapped(draw.about, special_integer(&draw, gs_tensor_int(usual, i))));
  }
  return true;
}
