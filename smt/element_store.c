// The store of elements: one address for each atom and monomial, and for each argument of an atom.
#include "smt/element_store.h"

#include <stdlib.h>

enum { MOST_POWER = 1 << 16 };

gs_polys *gs_polys_new(gs_arena *arena, gs_path *path, uint64_t steps) {
  gs_polys *store = GS_NEW(arena, gs_polys);
  *store = (gs_polys){arena, path, &path->terms, {steps}, .first_variable = path->terms.vars.count};
  gs_start_numbers(store);
  store->unit = gs_monomial_of(store, NULL, 0);
  store->zero = gs_polynomial_of(store, NULL, 0);
  return store;
}

gs_poly_status *gs_polys_status(gs_polys *store) { return &store->status; }

bool gs_polys_charge(gs_polys *store, uint64_t steps) {
  gs_poly_status *status = &store->status;
  status->spent |= steps > status->steps || store->terms->overflowed;
  status->steps -= status->spent ? 0 : steps;
  return !status->spent;
}

void gs_polys_round_in(gs_polys *store, gs_dtype dtype) { store->precision = dtype; }

gs_link *gs_chain_of(const gs_chains *table, uint64_t hash) {
  return table->size ? table->buckets[hash & (table->size - 1)] : NULL;
}

static void link_bucket(gs_chains *table, gs_link *bucket) {
  gs_link **head = &table->buckets[bucket->hash & (table->size - 1)];
  bucket->next = *head;
  *head = bucket;
}

void gs_chain_add(gs_arena *arena, gs_chains *table, uint64_t hash, const void *item) {
  if (table->count++ == table->size) {
    gs_chains old = *table;
    table->size = old.size ? 4 * old.size : 64;
    table->buckets = GS_ARRAY(arena, gs_link *, table->size);
    for (size_t i = 0; i < old.size; i++)
      for (gs_link *bucket = old.buckets[i], *next; bucket; bucket = next) {
        next = bucket->next;
        link_bucket(table, bucket);
      }
  }
  link_bucket(table, gs_duplicate(arena, &(gs_link){NULL, hash, item}, 1, sizeof(gs_link)));
}

static void inherit(gs_traits *whole, gs_traits part) {
  whole->levels |= part.levels;
  whole->special |= part.special;
  whole->varying |= part.varying;
}

static bool has_factors(const gs_monomial *monomial, const gs_factor *factors, size_t count) {
  for (size_t i = 0; monomial->count == count && i < count; i++)
    if (monomial->factors[i].atom != factors[i].atom || monomial->factors[i].power != factors[i].power)
      return false;
  return monomial->count == count;
}

const gs_monomial *gs_monomial_of(gs_polys *store, const gs_factor *factors, size_t count) {
  uint64_t hash = 0;
  for (size_t i = 0; i < count; i++)
    hash = gs_hash_mix(hash + (uint64_t)factors[i].power, factors[i].atom->id);
  for (const gs_link *bucket = gs_chain_of(&store->monomials, hash); bucket; bucket = bucket->next)
    if (bucket->hash == hash && has_factors(bucket->item, factors, count))
      return bucket->item;
  gs_polys_charge(store, 2 + count / 4);
  gs_monomial *made = GS_NEW(store->arena, gs_monomial);
  *made = (gs_monomial){count,
                        gs_duplicate(store->arena, factors, count, sizeof *factors),
                        {{1, 1}, .integral = true, .positive = true},
                        .id = (uint32_t)store->monomials.count};
  for (size_t i = 0; i < count; i++) {
    const gs_atom *atom = factors[i].atom;
    int power = factors[i].power;
    store->status.spent |= abs(power) > MOST_POWER;
    inherit(&made->is, atom->is);
    made->is.range = gs_range_mul(made->is.range, gs_range_power(atom->is.range, power));
    made->is.integral &= atom->is.integral && power > 0;
    made->is.tabular |= atom->is.tabular;
    made->is.positive &= atom->is.positive;
    made->reducible |= (atom->kind == GS_ATOM_SQRT || atom->kind == GS_ATOM_ABS) && abs(power) > 1;
    made->outline += atom->is.varying ? gs_hash_mix(atom->outline, (uint64_t)power) : 0;
  }
  gs_chain_add(store->arena, &store->monomials, hash, made);
  return made;
}

static int by_monomial(const void *a, const void *b) {
  const gs_summand *left = a, *right = b;
  if (left->monomial != right->monomial)
    return left->monomial->id < right->monomial->id ? -1 : 1;
  // The estimate of the error depends on the order of the additions, so that must not be left to qsort.
  long double first = left->coefficient.ratio->value, second = right->coefficient.ratio->value;
  return (first > second) - (first < second);
}

static size_t merge(gs_polys *store, gs_summand *summands, size_t count) {
  bool sorted = true;
  for (size_t i = 1; i < count && sorted; i++)
    sorted = summands[i - 1].monomial->id < summands[i].monomial->id;
  if (!sorted)
    qsort(summands, count, sizeof *summands, by_monomial);
  size_t kept = 0;
  for (size_t i = 0; i < count;) {
    gs_summand sum = summands[i++];
    for (; i < count && summands[i].monomial == sum.monomial; i++)
      sum.coefficient = gs_coefficient_add(store, sum.coefficient, summands[i].coefficient);
    if (gs_sign(sum.coefficient))
      summands[kept++] = sum;
  }
  return kept;
}

// An infinity swallows the finite summands beside it.
static size_t absorb(gs_polys *store, gs_summand *summands, size_t count) {
  const gs_summand *special = NULL;
  for (size_t i = 0; i < count; i++) {
    if (summands[i].monomial->is.special && special)
      return count;
    special = summands[i].monomial->is.special ? &summands[i] : special;
  }
  const gs_factor *factor = special && special->monomial->count == 1 ? special->monomial->factors : NULL;
  if (!factor || factor->atom->kind != GS_ATOM_INFINITY || factor->power != 1)
    return count;
  summands[0] = (gs_summand){special->monomial, gs_sign(special->coefficient) > 0 ? store->one : store->minus_one};
  return 1;
}

gs_poly gs_polynomial_of(gs_polys *store, gs_summand *summands, size_t count) {
  if (!gs_polys_charge(store, 1 + count) && store->zero)
    return store->zero;
  struct gs_polynomial *made = GS_NEW(store->arena, struct gs_polynomial);
  *made = (struct gs_polynomial){absorb(store, summands, merge(store, summands, count)), summands, {.integral = true}};
  bool natural = true;
  for (size_t i = 0; i < made->count; i++) {
    gs_traits part = summands[i].monomial->is;
    const gs_ratio *ratio = summands[i].coefficient.ratio;
    inherit(&made->is, part);
    if (!isinf(made->is.range.low) || !isinf(made->is.range.high))
      made->is.range = gs_range_add(made->is.range, gs_range_mul(part.range, gs_ratio_range(ratio)));
    made->is.integral &= part.integral && ratio->is_integer;
    made->is.tabular |= part.tabular;
    made->is.positive |= part.positive;
    natural &= part.range.low >= 0 && ratio->numerator_size > 0;
  }
  made->is.positive &= natural;
  return made;
}

gs_poly gs_monomial_poly(gs_polys *store, const gs_monomial *monomial, gs_coefficient coefficient) {
  gs_summand *summand = GS_NEW(store->arena, gs_summand);
  *summand = (gs_summand){monomial, coefficient};
  return gs_polynomial_of(store, summand, 1);
}

gs_poly gs_within(gs_polys *store, gs_poly a, gs_range range) {
  if (a->is.special || !(range.low > a->is.range.low || range.high < a->is.range.high))
    return a;
  struct gs_polynomial *copy = gs_duplicate(store->arena, a, 1, sizeof *a);
  copy->is.range = (gs_range){fmaxl(a->is.range.low, range.low), fminl(a->is.range.high, range.high)};
  return copy;
}

// The same for terms that differ only in their constants.
static uint64_t outline_of(gs_poly a) {
  uint64_t least = UINT64_MAX, most = 0;
  for (size_t i = 0; i < a->count; i++) {
    const gs_monomial *monomial = a->summands[i].monomial;
    uint64_t outline = a->is.varying ? monomial->outline : monomial->id;
    least = outline && outline < least ? outline : least;
    most = outline > most ? outline : most;
  }
  return gs_hash_mix(least, most);
}

static bool identical(gs_poly a, gs_poly b) {
  for (size_t i = 0; a->count == b->count && i < a->count; i++)
    if (a->summands[i].monomial != b->summands[i].monomial ||
        !gs_same_ratio(a->summands[i].coefficient.ratio, b->summands[i].coefficient.ratio))
      return false;
  return a->count == b->count;
}

static gs_poly share(gs_polys *store, gs_poly a, bool exactly) {
  if (a->id)
    return a;
  uint64_t hash = gs_hash_mix(outline_of(a), exactly), visited = 0;
  const gs_link *first = gs_chain_of(&store->arguments, hash);
  for (const gs_link *bucket = first; bucket; bucket = bucket->next, visited++)
    if (bucket->hash == hash && identical(bucket->item, a))
      return bucket->item;
  // Comparing may add terms, and so rearrange the chains.
  GS_VEC(gs_poly) rivals = {0};
  for (const gs_link *bucket = first; bucket && !exactly; bucket = bucket->next) {
    gs_poly rival = bucket->item;
    if (bucket->hash != hash)
      continue;
    if (a->is.tabular || rival->is.tabular)
      GS_PUSH(store->arena, &rivals, rival);
    else if (a->is.integral <= rival->is.integral && gs_alike(store, rival, a))
      return rival;
  }
  GS_EACH (rival, rivals)
    if (a->is.integral <= (*rival)->is.integral && gs_alike(store, *rival, a))
      return *rival;
  gs_polys_charge(store, 1 + visited / 8);
  struct gs_polynomial *copy = gs_duplicate(store->arena, a, 1, sizeof *a);
  copy->id = (uint32_t)store->arguments.count + 1;
  gs_chain_add(store->arena, &store->arguments, hash, copy);
  return copy;
}

gs_poly gs_shared(gs_polys *store, gs_poly a) { return share(store, a, false); }

uint32_t gs_poly_id(gs_polys *store, gs_poly a) { return gs_shared(store, a)->id; }

static bool same_atom(const gs_atom *a, const gs_atom *b) {
  if (a->kind != b->kind || a->dtype != b->dtype || a->mode != b->mode || a->about != b->about ||
      !gs_same_term(a->index, b->index) || a->count != b->count)
    return false;
  for (size_t i = 0; i < a->count; i++)
    if (a->args[i]->id != b->args[i]->id)
      return false;
  return true;
}

static bool is_positive(const gs_polys *store, const gs_atom *atom) {
  gs_atom_kind kind = atom->kind;
  if (atom->is.range.low != 0 || kind == GS_ATOM_EXP)
    return atom->is.range.low >= 0;
  if (kind == GS_ATOM_SUM && gs_bounds(gs_index_variable_of(store, atom->index.node->var)->extent).low <= 0)
    return false;
  return kind == GS_ATOM_LOAD
             ? ((const gs_leaf *)atom->about)->nonzero
             : (kind == GS_ATOM_GROUP || kind == GS_ATOM_SQRT || kind == GS_ATOM_SUM) && atom->args[0]->is.positive;
}

static void describe(gs_polys *store, gs_atom *atom) {
  gs_atom_kind kind = atom->kind;
  for (size_t i = 0; i < atom->count; i++)
    inherit(&atom->is, atom->args[i]->is);
  atom->outline = gs_hash_mix(1, atom->id);
  if (kind >= GS_ATOM_SUM) {
    const gs_index_variable *bound = gs_index_variable_of(store, atom->index.node->var);
    atom->is.levels = (atom->is.levels & ~bound->level) | gs_index_levels(store, bound->extent);
    atom->is.varying |= !gs_is_const(bound->extent);
  } else {
    atom->is.levels |= gs_index_levels(store, atom->index);
  }
  // These are the atoms whose values element_equal.c can work out.
  if (kind == GS_ATOM_LOAD)
    atom->is.varying = !((const gs_leaf *)atom->about)->read || gs_index_has_data(store, atom->index);
  else if (kind != GS_ATOM_GROUP && kind != GS_ATOM_SQRT && kind != GS_ATOM_EXP && kind != GS_ATOM_SUM)
    atom->is.varying = true;
  atom->is.tabular = !atom->is.varying || (kind == GS_ATOM_SUM && atom->args[0]->is.tabular);
  if (kind == GS_ATOM_SUM && atom->args[0]->count)
    atom->outline = gs_hash_mix(atom->args[0]->summands[0].monomial->outline, atom->index.node->hash);
  if (atom->is.special && !gs_is_condition(atom->is))
    atom->is.range = GS_ANY_REAL;
  atom->is.special &= !gs_is_condition(atom->is);
  atom->is.positive = !atom->is.special && is_positive(store, atom);
}

const gs_atom *gs_atom_of(gs_polys *store, gs_atom key) {
  gs_poly *args = GS_ARRAY(store->arena, gs_poly, key.count);
  uint64_t hash = gs_hash_mix(key.kind, key.index.node ? key.index.node->hash : (uint64_t)key.index.value);
  for (size_t i = 0; i < key.count; i++) {
    args[i] = share(store, key.args[i], key.kind == GS_ATOM_SUM);
    hash = gs_hash_mix(hash, args[i]->id);
  }
  hash = gs_hash_mix(hash, (uintptr_t)key.about);
  key.args = args;
  for (const gs_link *bucket = gs_chain_of(&store->atoms, hash); bucket; bucket = bucket->next)
    if (bucket->hash == hash && same_atom(bucket->item, &key))
      return bucket->item;
  gs_polys_charge(store, 3 + key.count);
  key.id = (uint32_t)store->atoms.count;
  describe(store, &key);
  const gs_atom *made = gs_duplicate(store->arena, &key, 1, sizeof key);
  gs_chain_add(store->arena, &store->atoms, hash, made);
  return made;
}

gs_poly gs_atom_power(gs_polys *store, const gs_atom *atom, int power) {
  return gs_monomial_poly(store, gs_monomial_of(store, &(gs_factor){atom, power}, power != 0), store->one);
}

gs_poly gs_atom_poly(gs_polys *store, gs_atom key) { return gs_atom_power(store, gs_atom_of(store, key), 1); }

const gs_atom *gs_lone_atom(gs_poly a) {
  const gs_monomial *monomial = a->count == 1 ? a->summands[0].monomial : NULL;
  return monomial && monomial->count == 1 && monomial->factors[0].power == 1 &&
                 gs_is_exactly(a->summands[0].coefficient, 1)
             ? monomial->factors[0].atom
             : NULL;
}
