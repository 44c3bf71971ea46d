// A question about elements as a text, by which its answer is remembered from one model to the next.
#include <stdlib.h>

#include "smt/element_z3.h"

enum { MOST_KEYED_ATOMS = 128, MOST_KEY_BYTES = 8192 };

static void put_poly(gs_text *key, const uint32_t *numbers, gs_poly a) {
  for (size_t i = 0; i < a->count && key->size < MOST_KEY_BYTES; i++) {
    const gs_ratio *ratio = a->summands[i].coefficient.ratio;
    gs_putf(key, "+%d", ratio->numerator_size);
    for (int k = 0; k < abs(ratio->numerator_size) + ratio->denominator_size; k++)
      gs_putf(key, ":%llx", (unsigned long long)ratio->limbs[k]);
    for (size_t j = 0; j < a->summands[i].monomial->count; j++) {
      gs_factor factor = a->summands[i].monomial->factors[j];
      gs_putf(key, "*%u^%d", numbers[factor.atom->id], factor.power);
    }
  }
  gs_put(key, ";");
}

static bool is_independent(const gs_poly_query *query, const gs_atom *atom) {
  if (atom->kind != GS_ATOM_LOAD)
    return atom->kind != GS_ATOM_INDEX;
  GS_EACH (other, query->atoms)
    if (*other != atom && (*other)->about == atom->about && (atom->index.node || (*other)->index.node))
      return false;
  return !((const gs_leaf *)atom->about)->read;
}

const char *gs_query_key(const gs_poly_query *query, uint64_t budget) {
  const gs_polys *store = query->store;
  GS_EACH (variable, store->variables)
    if (variable->element)
      return NULL;
  if (query->atoms.count > MOST_KEYED_ATOMS)
    return NULL;
  gs_text key = {query->arena};
  uint32_t *numbers = GS_ARRAY(query->arena, uint32_t, store->atoms.count), next = 0;
  gs_putf(&key, "%llx", (unsigned long long)budget);
  GS_EACH (entry, query->atoms) {
    const gs_atom *atom = *entry;
    const gs_leaf *leaf = atom->kind == GS_ATOM_LOAD ? atom->about : NULL;
    if (!is_independent(query, atom))
      return NULL;
    numbers[atom->id] = next++;
    gs_putf(&key, "(%d %d %d %p %La %La %d%d%d%d", atom->kind, atom->dtype, atom->mode, leaf ? NULL : atom->about,
            atom->is.range.low, atom->is.range.high, atom->is.integral, atom->is.special, atom->is.positive,
            leaf && leaf->nonzero);
    for (size_t i = 0; atom->kind < GS_ATOM_SUM && i < atom->count; i++)
      put_poly(&key, numbers, atom->args[i]);
  }
  put_poly(&key, numbers, query->a);
  put_poly(&key, numbers, query->b);
  GS_EACH (zero, query->zeros)
    put_poly(&key, numbers, *zero);
  return key.size < MOST_KEY_BYTES ? key.data : NULL;
}
