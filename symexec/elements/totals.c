// Reductions, with bounds that hold in whatever order the terms are taken.
#include "symexec/elements/program.h"

static gs_number apply(const gs_stage *stage, gs_scalar_op op, const gs_number *a, const gs_number *b) {
  if (stage->precision.dtype && op != GS_OP_LT)
    return gs_real_apply(&stage->precision, op, a, b);
  return gs_number_apply(stage->precision.rounding, op, stage->dtype, stage->dtype, (gs_number[]){*a, *b});
}

static void add_to_rest(const gs_stage *stage, gs_total *total, const gs_number *a, const gs_number *b) {
  gs_number term = b ? apply(stage, GS_OP_MUL, a, b) : *a;
  total->rest = total->has_rest ? apply(stage, GS_OP_ADD, &total->rest, &term) : term;
  total->has_rest = true;
}

// `b` is the other factor, or NULL.
static inline void add_real(const gs_stage *stage, gs_total *total, const gs_number *a, const gs_number *b) {
  double value = a->value, low = a->low, high = a->high;
  if (b) {
    double p = low * b->low, q = low * b->high, r = high * b->low, s = high * b->high;
    value *= b->value;
    low = gs_lesser(gs_lesser(p, q), gs_lesser(r, s));
    high = gs_greater(gs_greater(p, q), gs_greater(r, s));
    // Any corner that is NaN must fail the test below.
    high += (p + q + r + s) * 0;
  }
  if (a->maybe_nan || (b && b->maybe_nan) || !(low > -1e300 && high < 1e300)) {
    add_to_rest(stage, total, a, b);
    return;
  }
  total->number.value += value;
  total->number.low += low;
  total->number.high += high;
  total->up += gs_greater(high, 0);
  total->down += gs_lesser(low, 0);
  total->count += low != 0 || high != 0;
  if (!total->inexact)
    total->inexact = low != high || low != floor(low) || (b && low != 0 && fma(a->low, b->low, -low) != 0);
}

static inline void add_integer(const gs_stage *stage, gs_total *total, const gs_number *a, const gs_number *b) {
  if (a->least != a->most || (b && b->least != b->most))
    add_to_rest(stage, total, a, b);
  else
    total->number.integer =
        (int64_t)((uint64_t)total->number.integer + (uint64_t)a->integer * (b ? (uint64_t)b->integer : 1));
}

// As add_real for each term, once the sum is known to round. False, with nothing added, unless all are finite.
static bool add_products(gs_total *total, const gs_row *a, const gs_row *b, int64_t from, int64_t length) {
  double value = 0, lows = 0, highs = 0, up = 0, down = 0, corners = 0;
  size_t count = 0;
  bool nan = false;
  for (int64_t k = from; k < length; k++) {
    gs_number x = gs_fetch(a->array, a->offset + k * a->slope), y = gs_fetch(b->array, b->offset + k * b->slope);
    double p = x.low * y.low, q = x.low * y.high, r = x.high * y.low, s = x.high * y.high;
    double low = gs_lesser(gs_lesser(p, q), gs_lesser(r, s)), high = gs_greater(gs_greater(p, q), gs_greater(r, s));
    value += x.value * y.value;
    lows += low;
    highs += high;
    up += high + fabs(high);
    down += low - fabs(low);
    corners += (p + q) + (r + s);
    count += (low != 0) | (high != 0);
    nan |= x.maybe_nan | y.maybe_nan;
  }
  if (nan || !isfinite(corners) || !(up < 1e300 && down > -1e300))
    return false;
  total->number.value += value;
  total->number.low += lows;
  total->number.high += highs;
  total->up += up / 2;
  total->down += down / 2;
  total->count += count;
  return true;
}

static void add_row(const gs_stage *stage, gs_total *total, const gs_row *a, const gs_row *b, int64_t length) {
  bool tried = !b;
  for (int64_t k = 0; k < length; k++) {
    if (total->inexact && !tried && add_products(total, a, b, k, length))
      return;
    tried |= total->inexact;
    gs_number x = gs_fetch(a->array, a->offset + k * a->slope),
              y = b ? gs_fetch(b->array, b->offset + k * b->slope) : x;
    if (stage->precision.dtype)
      add_real(stage, total, &x, b ? &y : NULL);
    else
      add_integer(stage, total, &x, b ? &y : NULL);
  }
}

static bool is_float_tensor(const gs_array *array) { return array->tensor && array->dtype == GS_FLOAT; }

static inline double float_at(const char *data, int64_t offset) {
  float value;
  memcpy(&value, data + offset * (int64_t)sizeof value, sizeof value);
  return value;
}

// Takes a few terms of every lane at a time, since neighbouring lanes mostly read neighbouring elements.
static void add_values(const gs_stage *stage, const gs_rows *lanes, size_t count, int64_t length) {
  const char *a = (const char *)lanes->a.array->tensor->data, *b = (const char *)lanes->b.array->tensor->data;
  int64_t s = lanes->a.slope, t = lanes->b.slope, k = 0;
  double sums[GS_LANES] = {0};
  for (; k + 4 <= length; k += 4)
    for (size_t i = 0; i < count; i++) {
      int64_t p = lanes[i].a.offset + k * s, q = lanes[i].b.offset + k * t;
      sums[i] += (float_at(a, p) * float_at(b, q) + float_at(a, p + s) * float_at(b, q + t)) +
                 (float_at(a, p + 2 * s) * float_at(b, q + 2 * t) + float_at(a, p + 3 * s) * float_at(b, q + 3 * t));
    }
  for (size_t i = 0; i < count; i++) {
    for (int64_t rest = k; rest < length; rest++)
      sums[i] += float_at(a, lanes[i].a.offset + rest * s) * float_at(b, lanes[i].b.offset + rest * t);
    gs_number sum = gs_exact_real(sums[i]);
    add_real(stage, lanes[i].total, &sum, NULL);
  }
}

void gs_sweep(const gs_stage *stage, const gs_rows *lanes, size_t count, int64_t length) {
  if (count && stage->fused && stage->precision.rounding->values_only && is_float_tensor(lanes->a.array) &&
      is_float_tensor(lanes->b.array)) {
    add_values(stage, lanes, count, length);
    return;
  }
  for (size_t i = 0; i < count; i++)
    add_row(stage, lanes[i].total, &lanes[i].a, stage->fused ? &lanes[i].b : NULL, length);
}

// A position stays possible until a later one is certainly better.
static void add_candidate(const gs_stage *stage, gs_total *total, const gs_number *term, int64_t position) {
  bool greatest = stage->reduction == GS_REDUCE_ARGMAX;
  gs_number *at = &total->number;
  gs_number better = total->count
                         ? apply(stage, GS_OP_LT, greatest ? &total->rest : term, greatest ? term : &total->rest)
                         : gs_exact_integer(1);
  at->undefined |= term->maybe_nan || term->undefined;
  at->integer = better.integer ? position : at->integer;
  at->least = better.least ? position : at->least;
  at->most = better.most ? position : at->most;
  total->rest = total->count++ ? apply(stage, greatest ? GS_OP_MAX : GS_OP_MIN, &total->rest, term) : *term;
}

static void fold(const gs_stage *stage, gs_total *total, const gs_number *term) {
  static const gs_scalar_op ops[] = {[GS_REDUCE_PRODUCT] = GS_OP_MUL,
                                     [GS_REDUCE_MIN] = GS_OP_MIN,
                                     [GS_REDUCE_MAX] = GS_OP_MAX,
                                     [GS_REDUCE_ALL] = GS_OP_AND,
                                     [GS_REDUCE_ANY] = GS_OP_OR};
  if (!total->count)
    total->up = total->down = 1;
  if (stage->reduction == GS_REDUCE_PRODUCT && stage->precision.dtype && !gs_only_nan(term)) {
    total->up *= gs_greater(gs_magnitude(term), 1);
    total->down *= gs_lesser(gs_greater(gs_greater(term->low, -term->high), 0), 1);
  }
  total->number = total->count++ ? apply(stage, ops[stage->reduction], &total->number, term) : *term;
}

void gs_accumulate(const gs_stage *stage, gs_total *totals, size_t count, const gs_lanes *lanes, int64_t position) {
  gs_lanes filter = lanes[stage->filter], body = lanes[stage->body], factor = lanes[stage->factor];
  if (stage->reduction == GS_REDUCE_SUM && stage->precision.dtype && stage->fused) {
    for (size_t i = 0; i < count; i++)
      if (filter.integers[i * filter.stride])
        add_real(stage, &totals[i], &body.numbers[i * body.stride], &factor.numbers[i * factor.stride]);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    const gs_number *term = &body.numbers[i * body.stride];
    if (!filter.integers[i * filter.stride])
      continue;
    if (stage->reduction == GS_REDUCE_SUM && stage->precision.dtype)
      add_real(stage, &totals[i], term, NULL);
    else if (stage->reduction == GS_REDUCE_SUM)
      add_integer(stage, &totals[i], term, stage->fused ? &factor.numbers[i * factor.stride] : NULL);
    else if (stage->reduction >= GS_REDUCE_ARGMIN)
      add_candidate(stage, &totals[i], term, position);
    else
      fold(stage, &totals[i], term);
  }
}

// No partial sum is larger than that of all the terms of one sign, and each addition errs by half a unit of that.
static gs_number real_sum(const gs_stage *stage, const gs_total *total) {
  const gs_precision *precision = &stage->precision;
  gs_number sum = total->number;
  double largest = gs_greater(total->up, -total->down), terms = (double)total->count;
  bool whole = !total->inexact && largest < precision->integers;
  // A sum of whole products is exact only until an optimiser folds a later factor into its weights.
  if (stage->fused ? whole && total->count <= 1 : whole || total->count <= 1) {
    gs_widen(precision, &sum, 0, 0);
    return sum;
  }
  double error = expm1((terms + 1) * precision->ulp / 2), underflow = terms * precision->tiny;
  sum.low = total->down == 0 ? gs_greater(sum.low * (1 - error) - underflow, 0) : sum.low - error * largest - underflow;
  sum.high = total->up == 0 ? gs_lesser(sum.high * (1 - error) + underflow, 0) : sum.high + error * largest + underflow;
  bool above = total->up * (1 + error) > precision->highest, below = -total->down * (1 + error) > precision->highest;
  sum.high = above ? INFINITY : sum.high;
  sum.low = below ? -INFINITY : sum.low;
  sum.maybe_nan = above && below;
  gs_widen(precision, &sum, 0, 0);
  return sum;
}

// In another order, the large factors may overflow before the small ones come, or the small ones underflow.
static gs_number real_product(const gs_stage *stage, const gs_total *total) {
  gs_number product = total->number;
  bool overflows = total->up > stage->precision.highest, underflows = total->down < stage->precision.normal;
  if (total->count <= 2 || gs_only_nan(&product))
    return product;
  if (underflows && gs_is_finite(&product))
    gs_widen(&stage->precision, &product, 0,
             gs_lesser(gs_magnitude(&product), total->up * stage->precision.tiny * (double)total->count));
  if (overflows) {
    product.high = product.high > 0 ? INFINITY : product.high;
    product.low = product.low < 0 ? -INFINITY : product.low;
  }
  product.maybe_nan |= overflows && underflows;
  return product;
}

static gs_number of_nothing(const gs_stage *stage) {
  bool real = stage->precision.dtype, least = stage->reduction == GS_REDUCE_MIN;
  if (stage->reduction == GS_REDUCE_MIN || stage->reduction == GS_REDUCE_MAX)
    return real ? gs_exact_real(least ? INFINITY : -INFINITY)
                : gs_exact_integer((int64_t)(least ? gs_greatest_integer : gs_least_integer)(stage->dtype));
  return real ? gs_exact_real(1) : gs_exact_integer(stage->reduction != GS_REDUCE_ANY);
}

gs_number gs_finish_total(const gs_stage *stage, const gs_total *total) {
  if (stage->reduction == GS_REDUCE_SUM) {
    int64_t whole = total->number.integer;
    gs_number sum = stage->precision.dtype ? real_sum(stage, total) : gs_wrapped(stage->dtype, whole, whole, whole);
    return total->has_rest ? apply(stage, GS_OP_ADD, &sum, &total->rest) : sum;
  }
  if (stage->reduction >= GS_REDUCE_ARGMIN)
    return total->count && !total->number.undefined ? total->number : gs_any_number(GS_INT64);
  if (!total->count)
    return of_nothing(stage);
  return stage->reduction == GS_REDUCE_PRODUCT && stage->precision.dtype ? real_product(stage, total) : total->number;
}
