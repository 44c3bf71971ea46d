// Whether two elements are the same once nested sums, and nested maxima, are taken in any order.
//
// Each term gets a name that says what it is. A nest of reductions is named as one reduction over all its variables,
// in the order of them that gives the least name.
#include "base/map.h"
#include "smt/element_store.h"

enum { MOST_NESTED = 5, FIRST_LEVEL = 32 };

typedef struct namer {
  gs_polys *store;
  gs_map numbers;     // a short name for each long one
  const char **known; // by atom id, of those without bound variables
  size_t variables;
  bool failed;
} namer;

// A bound variable, and the one that stands for it in names.
typedef struct binding {
  const struct binding *outer;
  gs_term variable, stand_in;
} binding;

typedef struct part {
  gs_factor factor;
  gs_poly body; // in place of a factor
  const binding *scope;
} part;

typedef struct nest {
  GS_VEC(binding *) bindings;
  GS_VEC(part) parts;
  const char *least;
} nest;

static const char *atom_name(namer *names, const gs_atom *atom, const binding *scope, size_t depth);

static const char *shortened(namer *names, const char *name) {
  names->failed |= !gs_polys_charge(names->store, 4 + strlen(name) / 8);
  if (!gs_map_get(&names->numbers, name))
    gs_map_set(&names->numbers, name, gs_format(names->store->arena, "#%zx", names->numbers.entries.count));
  return gs_map_get(&names->numbers, name);
}

static const char *set_name(namer *names, gs_strings items) {
  gs_sort_strings(&items);
  return shortened(names, gs_join(names->store->arena, &items, ","));
}

static const char *index_name(namer *names, gs_term index, const binding *scope) {
  gs_polys *store = names->store;
  names->failed |= gs_index_has_data(store, index);
  if (gs_index_levels(store, index) && gs_polys_charge(store, names->variables / 4)) {
    gs_term *values = GS_ARRAY(store->arena, gs_term, names->variables);
    bool *bound = GS_ARRAY(store->arena, bool, names->variables);
    for (size_t i = 0; i < names->variables; i++)
      values[i] = store->terms->vars.items[i]->term;
    for (; scope; scope = scope->outer) {
      size_t at = scope->variable.node->var->index;
      values[at] = bound[at] ? values[at] : scope->stand_in;
      bound[at] = true;
    }
    index = gs_substitute(store->terms, index, values);
  }
  return gs_format(store->arena, "%c%llx", index.node ? 't' : 'n',
                   index.node ? index.node->id : (unsigned long long)index.value);
}

static const char *factor_name(namer *names, gs_factor factor, const binding *scope, size_t depth) {
  return gs_format(names->store->arena, "%s^%d", atom_name(names, factor.atom, scope, depth), factor.power);
}

static const char *monomial_name(namer *names, const gs_monomial *monomial, const binding *scope, size_t depth) {
  gs_strings factors = {0};
  for (size_t i = 0; i < monomial->count; i++)
    GS_PUSH(names->store->arena, &factors, factor_name(names, monomial->factors[i], scope, depth));
  return set_name(names, factors);
}

static const char *poly_name(namer *names, gs_poly a, const binding *scope, size_t depth) {
  gs_arena *arena = names->store->arena;
  gs_strings summands = {0};
  for (size_t i = 0; i < a->count && !names->failed; i++) {
    mpq_t view;
    mpq_srcptr number = gs_ratio_view(a->summands[i].coefficient.ratio, view);
    char *digits =
        gs_alloc(arena, mpz_sizeinbase(mpq_numref(number), 16) + mpz_sizeinbase(mpq_denref(number), 16) + 3, 1);
    GS_PUSH(arena, &summands,
            gs_format(arena, "%s*%s", mpq_get_str(digits, 16, number),
                      monomial_name(names, a->summands[i].monomial, scope, depth)));
  }
  return set_name(names, summands);
}

static void gather(gs_arena *arena, const gs_atom *atom, const binding *outer, nest *into) {
  binding *scope = gs_duplicate(arena, &(binding){outer, atom->index}, 1, sizeof *scope);
  GS_PUSH(arena, &into->bindings, scope);
  gs_poly body = atom->args[0];
  const gs_atom *inner = gs_lone_atom(body);
  if (inner && inner->kind == atom->kind && !inner->mode) {
    gather(arena, inner, scope, into);
  } else if (atom->kind != GS_ATOM_SUM || body->count != 1 || !gs_is_exactly(gs_leading(body), 1)) {
    GS_PUSH(arena, &into->parts, (part){.body = body, .scope = scope});
  } else {
    for (size_t i = 0; i < body->summands[0].monomial->count; i++) {
      gs_factor factor = body->summands[0].monomial->factors[i];
      if (factor.atom->kind == GS_ATOM_SUM && factor.power == 1)
        gather(arena, factor.atom, scope, into);
      else
        GS_PUSH(arena, &into->parts, (part){factor, NULL, scope});
    }
  }
}

// Tries each order of the variables from `fixed` on.
static void name_orders(namer *names, nest *whole, size_t fixed, size_t depth) {
  gs_polys *store = names->store;
  binding **order = whole->bindings.items;
  size_t count = whole->bindings.count;
  for (size_t i = fixed; i < count && !names->failed; i++) {
    binding *first = order[fixed], *chosen = order[i];
    order[fixed] = chosen;
    order[i] = first;
    chosen->stand_in = gs_bound_index(store, UINT64_C(1) << (FIRST_LEVEL + depth + fixed),
                                      gs_index_variable_of(store, chosen->variable.node->var)->extent);
    name_orders(names, whole, fixed + 1, depth);
    order[fixed] = first;
    order[i] = chosen;
  }
  if (fixed < count)
    return;
  gs_strings items = {0};
  for (size_t i = 0; i < count; i++)
    GS_PUSH(store->arena, &items, gs_format(store->arena, "v%x", order[i]->stand_in.node->id));
  GS_EACH (item, whole->parts)
    GS_PUSH(store->arena, &items,
            item->body ? poly_name(names, item->body, item->scope, depth + count)
                       : factor_name(names, item->factor, item->scope, depth + count));
  const char *name = set_name(names, items);
  whole->least = !whole->least || strcmp(name, whole->least) < 0 ? name : whole->least;
}

static const char *atom_name(namer *names, const gs_atom *atom, const binding *scope, size_t depth) {
  gs_arena *arena = names->store->arena;
  bool closed = !atom->is.levels;
  if (names->failed || (closed && names->known[atom->id]))
    return names->failed ? "" : names->known[atom->id];
  depth = closed ? 0 : depth;
  const char *inside;
  if (atom->kind >= GS_ATOM_SUM) {
    nest whole = {0};
    gather(arena, atom, scope, &whole);
    names->failed |= whole.bindings.count > MOST_NESTED || depth > 4 * MOST_NESTED;
    name_orders(names, &whole, 0, depth);
    inside = names->failed ? "" : whole.least;
  } else {
    gs_strings args = {0};
    GS_PUSH(arena, &args, index_name(names, atom->index, scope));
    for (size_t i = 0; i < atom->count; i++)
      GS_PUSH(arena, &args, poly_name(names, atom->args[i], scope, depth));
    inside = atom->kind == GS_ATOM_MAX ? set_name(names, args) : gs_join(arena, &args, ";");
  }
  const char *name =
      shortened(names, gs_format(arena, "%d %d %d %p(%s)", atom->kind, atom->dtype, atom->mode, atom->about, inside));
  names->known[atom->id] = closed ? name : NULL;
  return name;
}

bool gs_same_in_any_order(gs_polys *store, gs_poly difference) {
  bool nested = false;
  GS_EACH (variable, store->variables)
    nested |= !variable->element && variable->level > 1;
  if (!nested || difference->is.special || !gs_polys_charge(store, store->atoms.count / 8))
    return false;
  namer names = {
      store, {store->arena}, GS_ARRAY(store->arena, const char *, store->atoms.count), store->terms->vars.count};
  gs_map first = {store->arena};
  gs_summand *summands = gs_duplicate(store->arena, difference->summands, difference->count, sizeof *summands);
  for (size_t i = 0; i < difference->count && !names.failed; i++) {
    const char *name = monomial_name(&names, summands[i].monomial, NULL, 0);
    if (!gs_map_get(&first, name))
      gs_map_set(&first, name, summands[i].monomial);
    summands[i].monomial = gs_map_get(&first, name);
  }
  return !names.failed && gs_alike(store, gs_polynomial_of(store, summands, difference->count), store->zero);
}
