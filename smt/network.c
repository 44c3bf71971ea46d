// Constraint propagation: one `revise_` function for each kind of cell, and the queue that runs them.
#include "smt/network.h"

__extension__ typedef __int128 wide;

#define LARGEST_END (INT64_C(1) << 61)
// Bounds can creep for ever, as with a < b and b < a. Stopping early only leaves domains wider.
enum { REVISIONS_PER_CELL = 12 };

static const gs_domain everything = {-GS_ENDLESS, GS_ENDLESS};

static wide least(wide a, wide b) { return a < b ? a : b; }
static wide most(wide a, wide b) { return a > b ? a : b; }

// Widens ends that are too large to compute with.
static inline gs_domain between(wide low, wide high) {
  return (gs_domain){low < -LARGEST_END ? -GS_ENDLESS : (int64_t)least(low, LARGEST_END),
                     high > LARGEST_END ? GS_ENDLESS : (int64_t)most(high, -LARGEST_END)};
}

static gs_domain exactly(wide value) { return between(value, value); }
static gs_domain at_least(wide low) { return between(low, GS_ENDLESS); }
static gs_domain at_most(wide high) { return between(-GS_ENDLESS, high); }
static gs_domain signed_as(gs_domain a, bool negate) { return negate ? (gs_domain){-a.high, -a.low} : a; }

static gs_domain times_widely(gs_domain a, gs_domain b) {
  wide p = (wide)a.low * b.low, q = (wide)a.low * b.high, r = (wide)a.high * b.low, s = (wide)a.high * b.high;
  return between(least(least(p, q), least(r, s)), most(most(p, q), most(r, s)));
}

static inline gs_domain times(gs_domain a, gs_domain b) {
  int64_t high;
  if (a.low < 0 || b.low < 0 || a.low > a.high || b.low > b.high || __builtin_mul_overflow(a.high, b.high, &high) ||
      high > LARGEST_END)
    return times_widely(a, b);
  return (gs_domain){a.low * b.low, high};
}

// The x for which x * factor can be within `product`.
static gs_domain cofactor(gs_domain product, gs_domain factor) {
  product = signed_as(product, factor.high < 0);
  factor = signed_as(factor, factor.high < 0);
  if (factor.low <= 0)
    return everything;
  gs_domain result = {product.low, product.high};
  if (factor.high > 1 && product.low != -GS_ENDLESS)
    result.low = -gs_floor_div(-product.low, product.low >= 0 ? factor.high : factor.low);
  if (factor.high > 1 && product.high != GS_ENDLESS)
    result.high = gs_floor_div(product.high, product.high >= 0 ? factor.low : factor.high);
  return result;
}

static uint64_t hole_at(int64_t value) {
  return value >= GS_FIRST_HOLE && value < GS_FIRST_HOLE + 64 ? UINT64_C(1) << (value - GS_FIRST_HOLE) : 0;
}

bool gs_allows(gs_domain domain, int64_t value) {
  return domain.low <= value && value <= domain.high && !(domain.holes & hole_at(value));
}

// Empty when low > high. Otherwise neither end is a hole.
static inline gs_domain meet(gs_domain a, gs_domain b) {
  gs_domain both = {a.low > b.low ? a.low : b.low, a.high < b.high ? a.high : b.high, a.holes | b.holes};
  if (!both.holes)
    return both;
  while (both.holes & hole_at(both.low))
    both.low++;
  while (both.holes & hole_at(both.high))
    both.high--;
  return both;
}

static bool disjoint(gs_domain a, gs_domain b) {
  gs_domain both = meet(a, b);
  return both.low > both.high;
}

static void enqueue(gs_network *network, uint32_t cell) {
  if (network->queued[cell])
    return;
  size_t size = network->problem->cells.count, at = network->queue_head + network->queue_count++;
  network->queued[cell] = true;
  network->queue[at < size ? at : at - size] = cell;
}

static uint32_t dequeue(gs_network *network) {
  uint32_t cell = network->queue[network->queue_head++];
  if (network->queue_head == network->problem->cells.count)
    network->queue_head = 0;
  network->queue_count--;
  network->queued[cell] = false;
  return cell;
}

static void announce_change(gs_network *network, uint32_t cell) {
  GS_PUSH(network->arena, &network->changes, (gs_change){cell, network->domains[cell]});
  if (network->problem->cells.items[cell].count)
    enqueue(network, cell);
  for (uint32_t i = network->first_parent[cell]; i < network->first_parent[cell + 1]; i++)
    enqueue(network, network->parents[i]);
}

// Most calls change nothing.
static inline bool narrow(gs_network *network, uint32_t cell, gs_domain allowed) {
  gs_domain before = network->domains[cell], after = meet(before, allowed);
  if (after.low > after.high)
    return false;
  if (after.low == before.low && after.high == before.high && (after.holes == before.holes || gs_is_fixed(after)))
    return true;
  announce_change(network, cell);
  network->domains[cell] = after;
  return true;
}

static bool exclude(gs_network *network, uint32_t cell, int64_t value) {
  gs_domain domain = network->domains[cell];
  if (!gs_allows(domain, value) || value == GS_ENDLESS || value == -GS_ENDLESS)
    return true;
  gs_domain rest = between(domain.low + (value == domain.low), domain.high - (value == domain.high));
  rest.holes = hole_at(value);
  return narrow(network, cell, rest);
}

static bool equate(gs_network *network, uint32_t a, uint32_t b) {
  return narrow(network, a, network->domains[b]) && narrow(network, b, network->domains[a]);
}

// A sum of domains, with the endless ends counted apart so that one part can be taken out again.
typedef struct total {
  wide low, high;
  int endless_low, endless_high;
} total;

static total add_part(total sum, gs_domain part, int sign) {
  bool no_low = part.low == -GS_ENDLESS, no_high = part.high == GS_ENDLESS;
  return (total){sum.low + (no_low ? 0 : sign * part.low), sum.high + (no_high ? 0 : sign * part.high),
                 sum.endless_low + sign * no_low, sum.endless_high + sign * no_high};
}

static gs_domain total_domain(total sum) {
  return between(sum.endless_low ? -GS_ENDLESS : sum.low, sum.endless_high ? GS_ENDLESS : sum.high);
}

static inline gs_domain summand(const gs_network *network, const gs_cell *cell, uint32_t i) {
  gs_domain domain = network->domains[cell->args[i]];
  int64_t coefficient = cell->coefficients[i];
  if (coefficient == 1 || coefficient == -1)
    return signed_as(domain, coefficient < 0);
  return times(domain, exactly(coefficient));
}

// Where `self` is `rest + coefficient * open`: the one is 0 just when the other has one value.
static bool share_zero(gs_network *network, uint32_t self, gs_domain rest, int64_t coefficient, uint32_t open) {
  if (!gs_is_fixed(rest))
    return true;
  int64_t root = -rest.low / coefficient;
  if (rest.low % coefficient || !gs_allows(network->domains[open], root))
    return exclude(network, self, 0);
  return gs_allows(network->domains[self], 0) || exclude(network, open, root);
}

static bool revise_sum(gs_network *network, uint32_t self, const gs_cell *cell) {
  total sum = {cell->constant, cell->constant};
  for (uint32_t i = 0; i < cell->count; i++)
    sum = add_part(sum, summand(network, cell, i), 1);
  if (!narrow(network, self, total_domain(sum)))
    return false;
  for (uint32_t i = 0; i < cell->count; i++) {
    if (gs_is_fixed(network->domains[cell->args[i]]))
      continue;
    gs_domain rest = total_domain(add_part(sum, summand(network, cell, i), -1)), value = network->domains[self];
    gs_domain part = between((wide)value.low - rest.high, (wide)value.high - rest.low);
    if (!narrow(network, cell->args[i], cofactor(part, exactly(cell->coefficients[i]))) ||
        !share_zero(network, self, rest, cell->coefficients[i], cell->args[i]))
      return false;
  }
  return true;
}

static gs_domain product_without(const gs_network *network, const gs_cell *cell, uint32_t skipped) {
  gs_domain product = {1, 1};
  for (uint32_t i = 0; i < cell->count; i++)
    if (i != skipped)
      product = times(product, network->domains[cell->args[i]]);
  return product;
}

static bool revise_product(gs_network *network, uint32_t self, const gs_cell *cell) {
  if (!narrow(network, self, product_without(network, cell, cell->count)))
    return false;
  gs_domain value = network->domains[self], fixed_part = exactly(1);
  for (uint32_t i = 0; i < cell->count; i++) {
    uint32_t factor = cell->args[i];
    if (!gs_allows(value, 0) && !exclude(network, factor, 0))
      return false;
    if (gs_is_fixed(network->domains[factor]))
      fixed_part = times(fixed_part, network->domains[factor]);
    else if (!narrow(network, factor, cofactor(value, product_without(network, cell, i))))
      return false;
  }
  return !gs_is_fixed(value) || !gs_is_fixed(fixed_part) || !gs_floor_mod(value.low, fixed_part.low);
}

static bool revise_div(gs_network *network, uint32_t self, const gs_cell *cell) {
  bool negate = network->domains[cell->args[1]].high < 0;
  gs_domain a = signed_as(network->domains[cell->args[0]], negate);
  gs_domain b = signed_as(network->domains[cell->args[1]], negate);
  if (b.low <= 0) {
    wide largest = gs_is_fixed(b) ? 0 : most(-a.low, a.high);
    return narrow(network, self, between(a.low >= 0 && b.low == 0 ? 0 : -largest, largest));
  }
  gs_domain q = {a.low == -GS_ENDLESS ? a.low : gs_floor_div(a.low, a.low >= 0 ? b.high : b.low),
                 a.high == GS_ENDLESS ? a.high : gs_floor_div(a.high, a.high >= 0 ? b.low : b.high)};
  if (!narrow(network, self, q))
    return false;
  q = network->domains[self];
  gs_domain next = between((wide)q.low + 1, (wide)q.high + 1), divisor = everything;
  gs_domain dividend = between(times(q, b).low, (wide)times(next, b).high - 1);
  if (a.low >= 0 && next.low > 0)
    divisor.low = a.low / next.high + 1;
  if (q.low > 0 && a.high != GS_ENDLESS)
    divisor.high = a.high / q.low;
  return narrow(network, cell->args[0], signed_as(dividend, negate)) &&
         narrow(network, cell->args[1], signed_as(divisor, negate));
}

// Moves both ends inwards to the nearest values that leave `remainder`.
static gs_domain congruent(gs_domain a, int64_t remainder, int64_t modulus) {
  return between(a.low == -GS_ENDLESS ? a.low : a.low + gs_floor_mod(remainder - a.low, modulus),
                 a.high == GS_ENDLESS ? a.high : a.high - gs_floor_mod(a.high - remainder, modulus));
}

static bool revise_mod(gs_network *network, uint32_t self, const gs_cell *cell) {
  gs_domain a = network->domains[cell->args[0]], b = network->domains[cell->args[1]];
  if (gs_is_fixed(a) && gs_is_fixed(b))
    return narrow(network, self, exactly(gs_floor_mod(a.low, b.low)));
  if (a.low >= 0 && a.high < b.low)
    return equate(network, self, cell->args[0]);
  if (!narrow(network, self, between(least(0, (wide)b.low + 1), most(0, (wide)b.high - 1))))
    return false;
  gs_domain remainder = network->domains[self];
  if (b.low <= 0 || !gs_is_fixed(remainder))
    return true;
  if (gs_is_fixed(b))
    return narrow(network, cell->args[0], congruent(a, remainder.low, b.low));
  if (remainder.low == 0 && a.low > 0)
    return narrow(network, cell->args[1], at_most(a.high)) && narrow(network, cell->args[0], at_least(b.low));
  return true;
}

// A minimum, or with `negate` a maximum. On 0 and 1 these are also `and` and `or`.
static bool revise_extreme(gs_network *network, uint32_t self, const gs_cell *cell, bool negate) {
  gs_domain value = {GS_ENDLESS, GS_ENDLESS};
  for (uint32_t i = 0; i < cell->count; i++) {
    gs_domain argument = signed_as(network->domains[cell->args[i]], negate);
    value = (gs_domain){(int64_t)least(value.low, argument.low), (int64_t)least(value.high, argument.high)};
  }
  if (!narrow(network, self, signed_as(value, negate)))
    return false;
  value = signed_as(network->domains[self], negate);
  uint32_t candidates = 0, candidate = 0;
  for (uint32_t i = 0; i < cell->count; i++) {
    if (!narrow(network, cell->args[i], signed_as(at_least(value.low), negate)))
      return false;
    if (signed_as(network->domains[cell->args[i]], negate).low <= value.high) {
      candidates++;
      candidate = cell->args[i];
    }
  }
  return candidates != 1 || equate(network, self, candidate);
}

static bool revise_if(gs_network *network, uint32_t self, const gs_cell *cell) {
  gs_domain condition = network->domains[cell->args[0]];
  if (gs_is_fixed(condition))
    return equate(network, self, cell->args[condition.low ? 1 : 2]);
  gs_domain then = network->domains[cell->args[1]], otherwise = network->domains[cell->args[2]];
  if (disjoint(network->domains[self], then))
    return narrow(network, cell->args[0], exactly(0));
  if (disjoint(network->domains[self], otherwise))
    return narrow(network, cell->args[0], exactly(1));
  return narrow(network, self, between(least(then.low, otherwise.low), most(then.high, otherwise.high)));
}

// `self` is true when its argument is in `yes`, and false when it is in `no`. Together those hold every value.
static bool revise_test(gs_network *network, uint32_t self, const gs_cell *cell, gs_domain yes, gs_domain no) {
  gs_domain truth = network->domains[self], argument = network->domains[cell->args[0]];
  if (gs_is_fixed(truth))
    return narrow(network, cell->args[0], truth.low ? yes : no);
  if (disjoint(argument, yes))
    return narrow(network, self, exactly(0));
  return !disjoint(argument, no) || narrow(network, self, exactly(1));
}

static bool revise_member(gs_network *network, uint32_t self, const gs_cell *cell) {
  _Static_assert(GS_DTYPE_COUNT <= GS_FIRST_HOLE + 64, "each dtype needs a hole");
  uint64_t members = (uint64_t)cell->constant << -GS_FIRST_HOLE;
  return revise_test(network, self, cell, (gs_domain){0, GS_FIRST_HOLE + 63, ~members},
                     (gs_domain){-GS_ENDLESS, GS_ENDLESS, members});
}

static bool revise(gs_network *network, uint32_t self) {
  const gs_cell *cell = &network->problem->cells.items[self];
  switch (cell->kind) {
  case GS_TERM_VAR:
    return true;
  case GS_TERM_SUM:
    return revise_sum(network, self, cell);
  case GS_TERM_PRODUCT:
    return revise_product(network, self, cell);
  case GS_TERM_DIV:
    return revise_div(network, self, cell);
  case GS_TERM_MOD:
    return revise_mod(network, self, cell);
  case GS_TERM_MIN:
  case GS_TERM_AND:
    return revise_extreme(network, self, cell, false);
  case GS_TERM_MAX:
  case GS_TERM_OR:
    return revise_extreme(network, self, cell, true);
  case GS_TERM_IF:
    return revise_if(network, self, cell);
  case GS_TERM_ZERO:
  case GS_TERM_NOT:
    return revise_test(network, self, cell, exactly(0), (gs_domain){-GS_ENDLESS, GS_ENDLESS, hole_at(0)});
  case GS_TERM_AT_MOST:
    return revise_test(network, self, cell, at_most(0), at_least(1));
  case GS_TERM_MEMBER:
    return revise_member(network, self, cell);
  }
  return true;
}

// Leaves the queue empty.
static bool propagate(gs_network *network, bool consistent) {
  size_t budget = REVISIONS_PER_CELL * network->problem->cells.count;
  while (network->queue_count) {
    uint32_t cell = dequeue(network);
    if (consistent && budget) {
      budget--;
      consistent = revise(network, cell);
    }
  }
  return consistent;
}

static void link_parents(gs_network *network) {
  const gs_problem *problem = network->problem;
  uint32_t *first = GS_ARRAY(network->arena, uint32_t, problem->cells.count + 1);
  GS_EACH (cell, problem->cells)
    for (uint32_t i = 0; i < cell->count; i++)
      first[cell->args[i]]++;
  for (size_t i = 1; i <= problem->cells.count; i++)
    first[i] += first[i - 1];
  network->parents = GS_ARRAY(network->arena, uint32_t, first[problem->cells.count]);
  for (uint32_t parent = (uint32_t)problem->cells.count; parent-- > 0;)
    for (uint32_t i = 0; i < problem->cells.items[parent].count; i++)
      network->parents[--first[problem->cells.items[parent].args[i]]] = parent;
  network->first_parent = first;
}

bool gs_network_start(gs_network *network, gs_arena *arena, const gs_problem *problem) {
  size_t count = problem->cells.count;
  *network = (gs_network){.arena = arena,
                          .problem = problem,
                          .domains = GS_ARRAY(arena, gs_domain, count),
                          .queue = GS_ARRAY(arena, uint32_t, count),
                          .queued = GS_ARRAY(arena, bool, count)};
  link_parents(network);
  bool consistent = true;
  for (uint32_t i = 0; i < count; i++) {
    const gs_cell *cell = &problem->cells.items[i];
    if (cell->var) {
      network->domains[i] = between(cell->range.low, cell->range.high);
      consistent = consistent && cell->range.low <= cell->range.high;
    } else {
      network->domains[i] = cell->kind >= GS_TERM_ZERO ? between(0, 1) : everything;
      enqueue(network, i);
    }
  }
  GS_EACH (demand, problem->demands)
    consistent = consistent && narrow(network, demand->cell, exactly(demand->holds));
  consistent = propagate(network, consistent);
  network->changes.count = 0;
  return consistent;
}

bool gs_network_restrict(gs_network *network, uint32_t cell, int64_t low, int64_t high) {
  return propagate(network, narrow(network, cell, between(low, high)));
}

bool gs_network_exclude(gs_network *network, uint32_t cell, int64_t value) {
  return propagate(network, exclude(network, cell, value));
}

void gs_network_undo(gs_network *network, size_t mark) {
  while (network->changes.count > mark) {
    const gs_change *change = &network->changes.items[--network->changes.count];
    network->domains[change->cell] = change->before;
  }
}
