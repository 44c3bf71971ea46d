// Whether two elements in normal form are the same.
//
// Mostly their summands are compared one by one. Where constants are read at a variable index, as the weights of a
// large convolution are, the summands that differ only in such constants are gathered, and the constants' total is
// worked out at every index. That takes a step for each weight, and none for each element of an input or an output.
#include <stdlib.h>

#include "smt/element_store.h"

enum { MOST_CLEARINGS = 8, READS_IN_A_STEP = 32 };

static bool negligible(gs_polys *store, long double size, double error) {
  bool small = fabsl(size) <= GS_FOLDING_MARGIN * error;
  store->status.rounded |= small && error > 0;
  return small;
}

static bool same_summands(gs_polys *store, gs_poly a, gs_poly b) {
  bool rounded = false;
  for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
    bool from_a = j == b->count || (i < a->count && a->summands[i].monomial->id <= b->summands[j].monomial->id);
    bool from_b = i == a->count || (j < b->count && b->summands[j].monomial->id <= a->summands[i].monomial->id);
    gs_coefficient left = from_a ? a->summands[i++].coefficient : (gs_coefficient){0};
    gs_coefficient right = from_b ? b->summands[j++].coefficient : (gs_coefficient){0};
    if (from_a && from_b && gs_same_ratio(left.ratio, right.ratio))
      continue;
    long double apart = (from_a ? left.ratio->value : 0) - (from_b ? right.ratio->value : 0);
    double error = left.error + right.error;
    if (error == 0 || fabsl(apart) > GS_FOLDING_MARGIN * error)
      return false;
    rounded = true;
  }
  store->status.rounded |= rounded;
  return true;
}

// A summand, as what varies times constants.
typedef struct split {
  const gs_monomial *varying;
  gs_coefficient coefficient;
  gs_factors constants;
  size_t place;
} split;

// The one varying sum with constants in it; without any, the one varying sum. Else NULL.
static const gs_atom *sum_to_open(const gs_monomial *monomial) {
  const gs_atom *found[2] = {0};
  size_t counts[2] = {0};
  for (size_t i = 0; i < monomial->count; i++) {
    const gs_atom *atom = monomial->factors[i].atom;
    if (atom->kind == GS_ATOM_SUM && atom->is.varying) {
      found[atom->is.tabular] = atom;
      counts[atom->is.tabular]++;
    }
  }
  return counts[1] == 1 ? found[1] : !counts[1] && counts[0] == 1 ? found[0] : NULL;
}

// Takes the constants out of a monomial, and out of one sum in it: if each of that sum's terms
// cancels, so does the sum. `taken` has the bound variables that the constants may not be given a second time.
static const gs_monomial *take_constants(gs_polys *store, const gs_monomial *monomial, uint64_t taken,
                                         gs_factors *constants) {
  const gs_atom *opened = sum_to_open(monomial);
  gs_poly rest = gs_poly_int(store, 1);
  for (size_t i = 0; i < monomial->count; i++) {
    gs_factor factor = monomial->factors[i];
    const gs_atom *atom = factor.atom;
    if (!atom->is.varying) {
      GS_PUSH(store->arena, constants, factor);
      continue;
    }
    uint64_t level = atom == opened ? gs_index_variable_of(store, atom->index.node->var)->level : 0;
    if (level && factor.power == 1 && !(level & taken)) {
      const gs_monomial *inner = take_constants(store, atom->args[0]->summands[0].monomial, taken | level, constants);
      gs_poly body = gs_monomial_poly(store, inner, store->one);
      // Its own mode keeps this stand-in apart from the sum that it looks like.
      factor.atom = gs_atom_of(store, (gs_atom){GS_ATOM_SUM, .mode = 1, .index = atom->index, .count = 1, .args = &body,
                                                .is = {GS_ANY_REAL}});
    }
    rest = gs_poly_mul(store, rest, gs_atom_power(store, factor.atom, factor.power));
  }
  store->status.spent |= rest->count != 1;
  return rest->count == 1 ? rest->summands[0].monomial : monomial;
}

typedef struct estimate {
  long double value;
  double error;
} estimate;

typedef struct tabulation {
  gs_polys *store;
  int64_t *witness;
  double unit; // the relative error of one operation
  uint64_t reads;
  bool failed;
} tabulation;

static estimate operated(const tabulation *table, long double value, long double error) {
  return (estimate){value, (double)(error + table->unit * fabsl(value))};
}

static estimate times(const tabulation *table, estimate a, estimate b) {
  if ((fabsl(a.value) == 1 && a.error == 0) || (fabsl(b.value) == 1 && b.error == 0))
    return (estimate){a.value * b.value, a.error + b.error};
  return operated(table, a.value * b.value, a.error * fabsl(b.value) + b.error * fabsl(a.value));
}

// A total, with the error of adding its parts in any order.
typedef struct total {
  estimate sum;
  long double size;
  size_t count;
} total;

static void add_to(total *total, estimate part) {
  total->sum = (estimate){total->sum.value + part.value, total->sum.error + part.error};
  total->size += fabsl(part.value);
  total->count += part.value != 0;
}

static estimate total_of(tabulation *table, total total, size_t free_parts) {
  table->failed |= table->unit == 0 && total.size >= 0x1p63L;
  size_t additions = total.count > free_parts ? total.count - free_parts : 0;
  return (estimate){total.sum.value, total.sum.error + (double)(table->unit * total.size * additions)};
}

static estimate product_at(tabulation *table, gs_coefficient coefficient, const gs_factor *factors, size_t count);

static estimate poly_at(tabulation *table, gs_poly a) {
  total sum = {0};
  for (size_t i = 0; i < a->count; i++)
    add_to(&sum, product_at(table, a->summands[i].coefficient, a->summands[i].monomial->factors,
                            a->summands[i].monomial->count));
  return total_of(table, sum, 1);
}

static estimate sum_at(tabulation *table, const gs_atom *atom) {
  const gs_var *var = atom->index.node->var;
  int64_t extent = gs_index_variable_of(table->store, var)->extent.value, *at = &table->witness[var->index],
          outer = *at;
  total sum = {0};
  for (*at = 0; *at < extent && !table->failed; ++*at)
    add_to(&sum, poly_at(table, atom->args[0]));
  *at = outer;
  return total_of(table, sum, 1);
}

static estimate atom_at(tabulation *table, const gs_atom *atom) {
  if (++table->reads % READS_IN_A_STEP == 0)
    table->failed |= !gs_polys_charge(table->store, 1);
  if (atom->kind == GS_ATOM_SUM)
    return sum_at(table, atom);
  estimate result = {0};
  if (atom->kind == GS_ATOM_LOAD) {
    const gs_leaf *leaf = atom->about;
    int64_t at;
    table->failed |=
        !gs_evaluate(atom->index, table->witness, &at) || !leaf->read(leaf, at, &result.value, &result.error);
    return result;
  }
  result = poly_at(table, atom->args[0]);
  if (atom->kind == GS_ATOM_GROUP)
    return result;
  long double value = atom->kind == GS_ATOM_SQRT ? sqrtl(result.value) : expl(result.value);
  table->failed |= table->unit == 0;
  return operated(table, value,
                  value * fminl(atom->kind == GS_ATOM_SQRT ? result.error / result.value : result.error, 0x1p-6L));
}

static estimate product_at(tabulation *table, gs_coefficient coefficient, const gs_factor *factors, size_t count) {
  estimate product = {coefficient.ratio->value, coefficient.error};
  table->failed |= table->unit == 0 && !coefficient.ratio->is_integer;
  for (size_t i = 0; i < count; i++) {
    estimate factor = atom_at(table, factors[i].atom);
    if (factors[i].power < 0) {
      long double size = fabsl(factor.value);
      factor = operated(table, 1 / factor.value, fminl(factor.error / size, 0x1p-6L) / size);
      table->failed |= table->unit == 0;
    }
    for (int k = abs(factors[i].power); k; k--)
      product = times(table, product, factor);
  }
  return product;
}

// Marks the variables on which a constant depends, and raises the error of an operation to that of its floats.
static void survey(tabulation *table, const gs_atom *atom, bool *seen) {
  if (!gs_polys_charge(table->store, 1))
    return;
  if (atom->kind == GS_ATOM_LOAD) {
    gs_mark_vars(atom->index, seen);
    table->unit = fmax(table->unit, gs_rounding_error(atom->dtype, 1));
    return;
  }
  bool *bound = atom->kind == GS_ATOM_SUM ? &seen[atom->index.node->var->index] : NULL, was_free = bound && *bound;
  for (size_t i = 0; i < atom->args[0]->count; i++) {
    const gs_monomial *monomial = atom->args[0]->summands[i].monomial;
    for (size_t j = 0; j < monomial->count; j++)
      survey(table, monomial->factors[j].atom, seen);
  }
  if (bound)
    *bound = was_free;
}

// Whether the constants of summands that vary alike add up to nothing at every index.
static bool cancel(gs_polys *store, const split *group, size_t count) {
  const gs_terms *terms = store->terms;
  tabulation table = {store, GS_ARRAY(store->arena, int64_t, terms->vars.count),
                      gs_rounding_error(store->precision, 1)};
  bool *seen = GS_ARRAY(store->arena, bool, terms->vars.count);
  gs_polys_charge(store, terms->vars.count / 8);
  for (size_t i = 0; i < count; i++)
    GS_EACH (factor, group[i].constants)
      survey(&table, factor->atom, seen);
  GS_VEC(const gs_var *) vars = {0};
  long double points = 1;
  for (size_t i = 0; i < terms->vars.count; i++)
    if (seen[i]) {
      const gs_var *var = terms->vars.items[i];
      GS_PUSH(store->arena, &vars, var);
      table.witness[i] = var->current.low;
      points *= (long double)var->current.high - var->current.low + 1;
    }
  if (points > (long double)store->status.steps * READS_IN_A_STEP)
    return false;
  for (size_t carry, done = false; !done;) {
    total sum = {0};
    for (size_t i = 0; i < count; i++)
      add_to(&sum, product_at(&table, group[i].coefficient, group[i].constants.items, group[i].constants.count));
    estimate left = total_of(&table, sum, 2);
    if (table.failed || !isfinite(left.error) || !negligible(store, left.value, left.error)) {
      if (vars.count && !table.failed)
        store->mismatch.count = 0;
      for (size_t i = 0; i < vars.count && !table.failed; i++)
        GS_PUSH(store->arena, &store->mismatch,
                (gs_index_value){vars.items[i]->term, table.witness[vars.items[i]->index]});
      return false;
    }
    for (carry = vars.count;
         carry && table.witness[vars.items[carry - 1]->index] == vars.items[carry - 1]->current.high; carry--)
      table.witness[vars.items[carry - 1]->index] = vars.items[carry - 1]->current.low;
    done = !carry;
    if (carry)
      table.witness[vars.items[carry - 1]->index]++;
  }
  return true;
}

static int by_what_varies(const void *a, const void *b) {
  const split *left = a, *right = b;
  if (left->varying != right->varying)
    return left->varying->id < right->varying->id ? -1 : 1;
  return (left->place > right->place) - (left->place < right->place);
}

static gs_poly apart(gs_polys *store, gs_poly a, gs_poly b) {
  gs_dtype precision = store->precision;
  store->precision = GS_UNDEFINED;
  gs_poly difference = gs_poly_sub(store, a, b);
  store->precision = precision;
  return difference;
}

static bool tables_cancel(gs_polys *store, gs_poly difference) {
  split *splits = GS_ARRAY(store->arena, split, difference->count);
  for (size_t i = 0; i < difference->count; i++) {
    const gs_summand *summand = &difference->summands[i];
    splits[i] = (split){.coefficient = summand->coefficient, .place = i};
    splits[i].varying = take_constants(store, summand->monomial, difference->is.levels, &splits[i].constants);
  }
  qsort(splits, difference->count, sizeof *splits, by_what_varies);
  for (size_t begin = 0, end = 0; begin < difference->count; begin = end) {
    while (end < difference->count && splits[end].varying == splits[begin].varying)
      end++;
    if (!cancel(store, splits + begin, end - begin))
      return false;
  }
  return true;
}

bool gs_alike(gs_polys *store, gs_poly a, gs_poly b) {
  if (same_summands(store, a, b))
    return true;
  bool rounded = store->status.rounded;
  bool alike =
      (a->is.tabular || b->is.tabular) && !a->is.special && !b->is.special && tables_cancel(store, apart(store, a, b));
  store->status.rounded = alike ? store->status.rounded : rounded;
  return alike;
}

static gs_poly multiplied_out(gs_polys *store, gs_factor factor, const void *group) {
  return factor.atom == group && factor.power > 0 ? gs_raised(store, factor.atom->args[0], factor.power) : NULL;
}

// The newest sum or root that is divided by, to the power that clears it.
static gs_factor newest_divisor(gs_poly a) {
  gs_factor found = {0};
  for (size_t i = 0; i < a->count; i++)
    for (size_t j = 0; j < a->summands[i].monomial->count; j++) {
      gs_factor factor = a->summands[i].monomial->factors[j];
      gs_atom_kind kind = factor.atom->kind;
      if (factor.power < 0 && (kind == GS_ATOM_GROUP || kind == GS_ATOM_SQRT || kind == GS_ATOM_ABS) &&
          (!found.atom || factor.atom->id > found.atom->id ||
           (factor.atom == found.atom && -factor.power > found.power)))
        found = (gs_factor){factor.atom, -factor.power};
    }
  return found;
}

static bool same_fractions(gs_polys *store, gs_poly a, gs_poly b) {
  gs_poly difference = apart(store, a, b);
  for (int i = 0; i < MOST_CLEARINGS && !store->status.spent; i++) {
    gs_factor divisor = newest_divisor(difference);
    if (!divisor.atom || difference->count * divisor.atom->args[0]->count > 4096)
      return false;
    difference = gs_times_monomial(store, difference, gs_monomial_of(store, &divisor, 1));
    if (divisor.atom->kind == GS_ATOM_GROUP)
      difference = gs_replace_factors(store, difference, multiplied_out, divisor.atom);
    if (gs_alike(store, difference, store->zero))
      return true;
  }
  return false;
}

// Sums of logarithms are equal if the products are.
static bool same_logarithms(gs_polys *store, gs_poly a, gs_poly b) {
  gs_poly difference = apart(store, a, b), sides[] = {gs_poly_int(store, 1), gs_poly_int(store, 1)};
  for (size_t i = 0; i < difference->count; i++) {
    gs_summand summand = difference->summands[i];
    const gs_atom *atom = gs_lone_atom(gs_monomial_poly(store, summand.monomial, store->one));
    long double power = summand.coefficient.ratio->value;
    if (!atom || atom->kind != GS_ATOM_LOG || !summand.coefficient.ratio->is_integer || fabsl(power) > 8)
      return false;
    sides[power < 0] = gs_poly_mul(store, sides[power < 0], gs_raised(store, atom->args[0], (int)fabsl(power)));
  }
  return gs_alike(store, sides[0], sides[1]) || same_fractions(store, sides[0], sides[1]);
}

bool gs_polys_same(gs_polys *store, gs_dtype dtype, gs_poly a, gs_poly b) {
  store->precision = dtype;
  bool same = gs_alike(store, a, b);
  if (!same && !a->is.special && !b->is.special) {
    gs_poly difference = apart(store, a, b);
    bool integer = gs_dtype_is_integer(dtype);
    difference = integer ? gs_poly_unwrap(store, dtype, difference) : difference;
    same = (integer ? gs_alike(store, difference, store->zero)
                    : same_fractions(store, a, b) || same_logarithms(store, a, b)) ||
           gs_same_in_any_order(store, difference);
  }
  return same && gs_polys_charge(store, 1);
}

void gs_polys_aim(gs_polys *store, gs_poly_list *zeros) {
  GS_EACH (at, store->mismatch) {
    gs_poly distance = apart(store, gs_poly_of_index(store, at->variable), gs_poly_int(store, at->value));
    if (!distance->is.levels)
      GS_PUSH(store->arena, zeros, distance);
  }
}
