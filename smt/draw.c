// The distribution of witnesses. Chances are in percent.
#include "smt/draw.h"

#include <stdlib.h>

enum {
  SMALL = 64,           // a bound or another dimension is worth copying up to this size
  LARGEST_EDGE = 512,   // a larger edge is tried only when small values fail
  LARGEST_TRIAL = 1024, // divisors are looked for up to here, with their cofactors
  REDRAWS = 6,
};

static bool chance(gs_drawer *drawer, size_t percent) { return gs_random_below(drawer->random, 100) < percent; }

static int64_t nearest_allowed(gs_domain domain, int64_t value) {
  if (value <= domain.low || value >= domain.high)
    return value <= domain.low ? domain.low : domain.high;
  for (int64_t distance = 0;; distance++) {
    if (gs_allows(domain, value + distance))
      return value + distance;
    if (gs_allows(domain, value - distance))
      return value - distance;
  }
}

typedef struct divisors {
  int64_t items[64];
  size_t count;
} divisors;

// Those that the domain allows, smallest first.
static divisors allowed_divisors(int64_t multiple, gs_domain domain) {
  divisors found = {.count = 0};
  int64_t small[GS_COUNT(found.items) / 2];
  size_t count = 0;
  for (int64_t d = 1; d * d <= multiple && d <= LARGEST_TRIAL && count < GS_COUNT(small); d++)
    if (multiple % d == 0)
      small[count++] = d;
  for (size_t i = 0; i < 2 * count; i++) {
    int64_t divisor = i < count ? small[i] : multiple / small[2 * count - 1 - i];
    if (gs_allows(domain, divisor))
      found.items[found.count++] = divisor;
  }
  return found;
}

int64_t gs_plain_value(const gs_var *var, gs_domain domain, gs_hints hints, unsigned tries) {
  if (var->has_usual && gs_allows(domain, var->usual))
    return var->usual;
  if (tries == 2 && hints.has_edge && gs_allows(domain, hints.edge))
    return hints.edge;
  if (tries && hints.multiple) {
    divisors found = allowed_divisors(hints.multiple, domain);
    if (found.count)
      return found.items[0];
  }
  return nearest_allowed(domain, var->kind == GS_VAR_DTYPE ? GS_FLOAT : 0);
}

// Uniform over a domain of few values.
static int64_t draw_any(gs_drawer *drawer, gs_domain domain) {
  int64_t chosen = nearest_allowed(domain, 0), first = domain.low > -SMALL ? domain.low : chosen;
  size_t seen = 0;
  for (int64_t value = first; value <= domain.high && value - first < 4 * SMALL; value++)
    if (gs_allows(domain, value) && gs_random_below(drawer->random, ++seen) == 0)
      chosen = value;
  return chosen;
}

static int64_t draw_dtype(gs_drawer *drawer, const gs_var *var, gs_domain domain) {
  static const gs_dtype common[] = {GS_FLOAT16, GS_DOUBLE, GS_INT32, GS_INT64, GS_INT8, GS_UINT8, GS_BOOL};
  int64_t usual = var->has_usual ? var->usual : GS_FLOAT;
  if (gs_allows(domain, usual) && chance(drawer, 60))
    return usual;
  int64_t other = common[gs_random_below(drawer->random, GS_COUNT(common))];
  return gs_allows(domain, other) && chance(drawer, 60) ? other : draw_any(drawer, domain);
}

static int64_t draw_size(gs_drawer *drawer, gs_domain domain) {
  static const int64_t larger[] = {9, 12, 15, 16, 16, 17, 24, 32, 32, 33};
  int64_t low = domain.low > 0 ? domain.low : 0, floor = low > 2 ? low : 2;
  size_t roll = gs_random_below(drawer->random, 100);
  if (roll < 8)
    return low;
  if (roll < 17)
    return low > 1 ? low : 1;
  if (roll < 32 && drawer->size_count) {
    size_t known = drawer->size_count < GS_COUNT(drawer->sizes) ? drawer->size_count : GS_COUNT(drawer->sizes);
    return drawer->sizes[gs_random_below(drawer->random, known)];
  }
  if (roll < 78)
    return floor + gs_random_between(drawer->random, 0, 2);
  if (roll < 93)
    return floor + gs_random_between(drawer->random, 3, 6);
  if (roll < 97)
    return larger[gs_random_below(drawer->random, GS_COUNT(larger))];
  return domain.high <= SMALL ? domain.high : floor;
}

static int64_t draw_integer(gs_drawer *drawer, const gs_var *var, gs_domain domain) {
  int64_t centre = nearest_allowed(domain, var->has_usual ? var->usual : 0);
  size_t roll = gs_random_below(drawer->random, 100);
  if (roll < 35 && var->has_usual)
    return centre;
  if (roll >= 75) {
    int64_t end = roll < 88 ? domain.low : domain.high;
    if (end >= -SMALL && end <= SMALL)
      return end;
  }
  if (centre < -GS_MAX_DIM || centre > GS_MAX_DIM)
    return centre;
  int64_t reach = chance(drawer, 70) ? 2 : 5;
  return centre + gs_random_between(drawer->random, -reach, reach + 1);
}

static int64_t draw_number(gs_drawer *drawer, const gs_var *var, gs_domain domain, gs_hints hints, unsigned tries) {
  if (hints.multiple && chance(drawer, var->kind == GS_VAR_INT && !tries ? 60 : 85)) {
    divisors found = allowed_divisors(hints.multiple, domain);
    // Lean to the smaller half, which leaves something for the other factors.
    if (found.count)
      return found.items[gs_random_below(drawer->random, chance(drawer, 60) ? (found.count + 1) / 2 : found.count)];
  }
  if (hints.has_edge && (tries || llabs(hints.edge) <= LARGEST_EDGE) && chance(drawer, tries ? 40 : 12))
    return hints.edge + (chance(drawer, 70) ? 0 : gs_random_between(drawer->random, -1, 1));
  if (var->kind == GS_VAR_INT)
    return draw_integer(drawer, var, domain);
  return var->has_usual && chance(drawer, 35) ? var->usual : draw_size(drawer, domain);
}

int64_t gs_draw_value(gs_drawer *drawer, const gs_var *var, gs_domain domain, gs_hints hints, unsigned tries) {
  if (var->kind == GS_VAR_DTYPE)
    return draw_dtype(drawer, var, domain);
  if (var->kind == GS_VAR_STRING)
    return var->has_usual && gs_allows(domain, var->usual) && chance(drawer, 55) ? var->usual
                                                                                 : draw_any(drawer, domain);
  int64_t value = 0;
  for (int i = 0; i < REDRAWS; i++) {
    value = draw_number(drawer, var, domain, hints, tries);
    if (gs_allows(domain, value))
      return value;
  }
  return nearest_allowed(domain, value);
}

void gs_remember_value(gs_drawer *drawer, const gs_var *var, int64_t value) {
  if (var->kind == GS_VAR_DIM && value > 1 && value <= SMALL)
    drawer->sizes[drawer->size_count++ % GS_COUNT(drawer->sizes)] = value;
}
