// Follows the formulas from one element back to the wires that stay closed.
#include "verify/value/expand.h"

#include <math.h>

enum { MOST_TABLE = 256, MOST_KEY = 32 };

struct gs_hazard {
  gs_failure own; // with a condition, or with a guard over `parts`, or with neither
  gs_hazard *parts[2];
  unsigned listing; // the latest that visited it, and under which guard
  gs_poly listed_under;
};

typedef struct gs_memo {
  struct gs_memo *next;
  uint64_t hash;
  const gs_element *element;
  const gs_term *key;
  gs_element_term term;
} gs_memo;

// One use of a formula.
typedef struct frame {
  gs_expander *expander;
  gs_polys *store;
  const gs_step *step;
  const gs_recipe *recipe;
  gs_term *values; // of its variables
} frame;

static gs_hazard *new_hazard(const gs_expander *expander, gs_hazard hazard) {
  gs_polys_charge(expander->store, 1);
  return gs_duplicate(expander->arena, &hazard, 1, sizeof hazard);
}

static gs_hazard *both(const gs_expander *expander, gs_hazard *a, gs_hazard *b) {
  return !a || a == b ? b : !b ? a : new_hazard(expander, (gs_hazard){.parts = {a, b}});
}

static gs_hazard *fails_if(const gs_expander *expander, gs_poly condition, bool fatal) {
  return !condition || gs_poly_is_zero(condition) ? NULL : new_hazard(expander, (gs_hazard){{NULL, condition, fatal}});
}

static gs_hazard *guarded(const gs_expander *expander, gs_poly guard, gs_hazard *hazards) {
  long double value;
  return !hazards || gs_poly_constant(guard, &value) ? hazards : new_hazard(expander, (gs_hazard){{guard}, {hazards}});
}

gs_failures gs_list_failures(gs_expander *expander, gs_hazard *hazards) {
  typedef struct visit {
    gs_hazard *hazard;
    gs_poly guard;
  } visit;
  gs_failures failures = {0};
  if (!hazards)
    return failures;
  GS_VEC(visit) waiting = {0};
  gs_poly always = gs_poly_int(expander->store, 1);
  GS_PUSH(expander->arena, &waiting, (visit){hazards, always});
  expander->listings++;
  while (waiting.count && gs_polys_charge(expander->store, 1)) {
    visit next = waiting.items[--waiting.count];
    gs_hazard *hazard = next.hazard;
    if (!hazard || (hazard->listing == expander->listings &&
                    (hazard->listed_under == always || hazard->listed_under == next.guard)))
      continue;
    hazard->listing = expander->listings;
    hazard->listed_under = next.guard;
    if (hazard->own.condition)
      GS_PUSH(expander->arena, &failures, (gs_failure){next.guard, hazard->own.condition, hazard->own.fatal});
    gs_poly guard = hazard->own.guard ? gs_poly_mul(expander->store, next.guard, hazard->own.guard) : next.guard;
    for (size_t i = 0; i < 2; i++)
      GS_PUSH(expander->arena, &waiting, (visit){hazard->parts[i], guard});
  }
  return failures;
}

// Indices

static gs_term extreme(gs_polys *store, gs_terms *terms, gs_term_kind kind, gs_term a, gs_term b) {
  gs_term ordered = gs_index_le(store, a, b);
  if (ordered.node && gs_is(gs_index_le(store, b, a), 1))
    ordered = GS_FALSE;
  return ordered.node                             ? (kind == GS_TERM_MIN ? gs_min : gs_max)(terms, a, b)
         : ordered.value == (kind == GS_TERM_MIN) ? a
                                                  : b;
}

static gs_term substituted_pair(const frame *in, gs_term_kind kind, gs_term a, gs_term b) {
  gs_terms *terms = &in->expander->net->path->terms;
  switch (kind) {
  case GS_TERM_PRODUCT:
    return gs_mul(terms, a, b);
  case GS_TERM_DIV:
    return gs_index_div(in->store, a, b);
  case GS_TERM_MOD:
    return gs_index_mod(in->store, a, b);
  case GS_TERM_AND:
    return gs_and(terms, a, b);
  case GS_TERM_OR:
    return gs_or(terms, a, b);
  default:
    return extreme(in->store, terms, kind, a, b);
  }
}

static gs_term substituted(const frame *in, gs_term term) {
  const gs_term_node *node = term.node;
  if (!node || node->id < in->recipe->first_term)
    return term;
  if (node->var)
    return in->values[node->var->index - in->recipe->first_variable];
  gs_terms *terms = &in->expander->net->path->terms;
  if (!gs_polys_charge(in->store, 1))
    return gs_const(0);
  gs_term result = substituted(in, node->args[0]);
  switch (node->kind) {
  case GS_TERM_SUM:
    result = gs_add(terms, gs_const(node->constant), gs_mul(terms, result, gs_const(node->coefficients[0])));
    for (size_t i = 1; i < node->count; i++)
      result = gs_add(terms, result, gs_mul(terms, substituted(in, node->args[i]), gs_const(node->coefficients[i])));
    return result;
  case GS_TERM_IF:
    return result.node ? gs_if(terms, result, substituted(in, node->args[1]), substituted(in, node->args[2]))
                       : substituted(in, node->args[result.value ? 1 : 2]);
  case GS_TERM_ZERO:
    return gs_eq(terms, result, gs_const(0));
  case GS_TERM_AT_MOST:
    return gs_index_le(in->store, result, gs_const(0));
  case GS_TERM_MEMBER:
    return gs_member(terms, result, (gs_dtype_set)node->constant);
  case GS_TERM_NOT:
    return gs_not(terms, result);
  default:
    for (size_t i = 1; i < node->count; i++)
      result = substituted_pair(in, node->kind, result, substituted(in, node->args[i]));
    return result;
  }
}

static void bind(const frame *in, gs_loop loop, gs_term value) {
  if (loop.index.node)
    in->values[loop.index.node->var->index - in->recipe->first_variable] = value;
}

static gs_term row_major(gs_terms *terms, const gs_fact *fact, const gs_term *index) {
  gs_term at = gs_const(0);
  for (size_t i = 0; i < fact->rank; i++)
    at = gs_add(terms, gs_mul(terms, at, fact->dims[i]), index[i]);
  return at;
}

// Wires

static bool is_followed(gs_expander *expander, const gs_wire *wire) {
  if (!wire->step || !expander->opened || !expander->opened[wire->id])
    return false;
  const gs_formula *formula = &gs_recipe_of(expander->net, wire)->formula;
  expander->no_formula = formula->root ? expander->no_formula : formula->reason;
  return formula->root;
}

static gs_element_term read_closed(gs_expander *expander, gs_wire *wire, gs_term at) {
  gs_polys *store = expander->store;
  gs_summarise_wire(expander->net, wire);
  const gs_leaf *leaf = &wire->leaf;
  if (wire->constant && (!at.node || leaf->range.low == leaf->range.high)) {
    long double value;
    double error = 0;
    if (!at.node && (at.value < 0 || (size_t)at.value >= wire->constant->count))
      return (gs_element_term){gs_poly_undefined(store), fails_if(expander, gs_poly_int(store, 1), true)};
    leaf->read(leaf, at.node ? 0 : at.value, &value, &error);
    return (gs_element_term){gs_poly_real(store, value, error)};
  }
  return (gs_element_term){gs_poly_load(store, leaf, at),
                           wire->partial ? fails_if(expander, gs_poly_load(store, &wire->marks, at), false) : NULL};
}

gs_element_term gs_expand(gs_expander *expander, gs_wire *wire, const gs_term *index) {
  wire = gs_canonical(wire);
  return is_followed(expander, wire)
             ? gs_expand_formula(expander, wire, index)
             : read_closed(expander, wire, row_major(&expander->net->path->terms, wire->fact, index));
}

static gs_element_term expand_flat(gs_expander *expander, gs_wire *wire, gs_term at) {
  if (!is_followed(expander, wire))
    return read_closed(expander, wire, at);
  gs_term *index = GS_ARRAY(expander->arena, gs_term, wire->fact->rank);
  for (size_t i = wire->fact->rank; i-- > 0;) {
    index[i] = i ? gs_index_mod(expander->store, at, wire->fact->dims[i]) : at;
    at = i ? gs_index_div(expander->store, at, wire->fact->dims[i]) : at;
  }
  return gs_expand_formula(expander, wire, index);
}

// Elements

static gs_element_term expand(const frame *in, const gs_element *element);

static gs_element_term expand_load(const frame *in, const gs_element *element) {
  gs_expander *expander = in->expander;
  gs_polys *store = in->store;
  gs_wire *wire = gs_canonical(in->step->inputs.items[element->input]);
  gs_term *index = GS_ARRAY(expander->arena, gs_term, element->count);
  gs_hazard *hazards = NULL;
  for (size_t i = 0; i < element->count; i++) {
    gs_term extent = element->flat ? gs_product(&expander->net->path->terms, wire->fact->dims, wire->fact->rank)
                                   : wire->fact->dims[i];
    if (!element->subscripts[i].computed) {
      index[i] = substituted(in, element->subscripts[i].index);
      continue;
    }
    gs_element_term at = expand(in, element->subscripts[i].computed);
    gs_hazard *below = fails_if(expander, gs_poly_less(store, at.value, gs_poly_int(store, 0)), true);
    gs_hazard *above = fails_if(expander, gs_poly_at_most(store, gs_poly_of_index(store, extent), at.value), true);
    hazards = both(expander, both(expander, hazards, at.hazards), both(expander, below, above));
    index[i] = gs_poly_as_index(store, at.value, extent);
  }
  gs_element_term term = element->flat ? expand_flat(expander, wire, index[0]) : gs_expand(expander, wire, index);
  return (gs_element_term){term.value, both(expander, hazards, term.hazards)};
}

static gs_element_term expand_select(const frame *in, const gs_element *element) {
  gs_expander *expander = in->expander;
  gs_element_term test = expand(in, element->args[0]);
  long double holds;
  if (gs_poly_constant(test.value, &holds)) {
    gs_element_term taken = expand(in, element->args[holds != 0 ? 1 : 2]);
    return (gs_element_term){taken.value, both(expander, test.hazards, taken.hazards)};
  }
  gs_element_term then = expand(in, element->args[1]), otherwise = expand(in, element->args[2]);
  gs_hazard *hazards = then.hazards;
  if (then.hazards != otherwise.hazards) {
    gs_poly opposite = gs_poly_select(in->store, test.value, gs_poly_int(in->store, 0), gs_poly_int(in->store, 1));
    hazards =
        both(expander, guarded(expander, test.value, then.hazards), guarded(expander, opposite, otherwise.hazards));
  }
  return (gs_element_term){gs_poly_select(in->store, test.value, then.value, otherwise.value),
                           both(expander, test.hazards, hazards)};
}

static gs_element_term expand_operation(const frame *in, const gs_element *element) {
  gs_poly args[3];
  gs_hazard *hazards = NULL;
  for (size_t i = 0; i < gs_scalar_arity(element->op); i++) {
    gs_element_term arg = expand(in, element->args[i]);
    args[i] = arg.value;
    hazards = both(in->expander, hazards, arg.hazards);
  }
  // On its way to a quantised result, an operator computes with integers as real numbers.
  const gs_dtype_info *result = gs_dtype_about(in->recipe->formula.type->dtype.value);
  if (element->op == GS_OP_CAST && gs_dtype_is_float(element->dtype) && gs_dtype_is_integer(element->args[0]->dtype) &&
      result->kind != GS_CLASS_FLOAT && result->kind != GS_CLASS_BOOL && result->bits <= 16)
    return (gs_element_term){args[0], hazards};
  gs_failure failure = {0};
  gs_poly value = gs_apply_scalar(in->expander, element, args, &failure);
  return (gs_element_term){value,
                           both(in->expander, hazards, fails_if(in->expander, failure.condition, failure.fatal))};
}

// The variables of a reduction that is not spelled out; the first is the outermost.
static size_t bind_symbolically(const frame *in, const gs_element *element, gs_term *variables) {
  uint64_t levels = 0;
  GS_EACH (variable, in->recipe->usages[element->id].variables)
    levels |= gs_index_levels(in->store, in->values[*variable]);
  size_t depth = 0;
  for (size_t i = 0; i < element->count; i++)
    if (element->loops[i].index.node) {
      variables[depth] = gs_bound_index(in->store, levels, element->loops[i].limit);
      levels |= gs_index_levels(in->store, variables[depth]);
      bind(in, element->loops[i], variables[depth++]);
    }
  return depth;
}

static void add_term(const frame *in, const gs_element *element, gs_reduction_terms *terms, gs_term position,
                     gs_hazard **hazards) {
  gs_expander *expander = in->expander;
  gs_term filter = substituted(in, element->term);
  if (gs_is(filter, 0))
    return;
  gs_element_term term = expand(in, element->args[0]);
  gs_poly counts = gs_poly_of_index(in->store, filter);
  GS_PUSH(expander->arena, &terms->list, (gs_reduction_term){term.value, counts, position});
  *hazards = both(expander, *hazards, guarded(expander, counts, term.hazards));
}

static gs_element_term expand_reduction(const frame *in, const gs_element *element) {
  gs_expander *expander = in->expander;
  gs_terms *indices = &expander->net->path->terms;
  gs_reduction_terms terms = {element, .count = gs_const(1)};
  gs_hazard *hazards = NULL;
  for (size_t i = 0; i < element->count; i++)
    terms.count = gs_mul(indices, terms.count, element->loops[i].limit);
  if (!terms.count.node && (terms.count.value <= 1 || (size_t)terms.count.value <= expander->unrolls)) {
    for (int64_t position = 0; position < terms.count.value && gs_polys_charge(in->store, 1); position++) {
      for (int64_t i = (int64_t)element->count, rest = position; i-- > 0; rest /= element->loops[i].limit.value)
        bind(in, element->loops[i], gs_const(rest % element->loops[i].limit.value));
      add_term(in, element, &terms, gs_const(position), &hazards);
    }
    return (gs_element_term){gs_reduce_terms(expander, &terms), hazards};
  }
  if (!terms.count.node && (!expander->least_reduction || (size_t)terms.count.value < expander->least_reduction))
    expander->least_reduction = (size_t)terms.count.value;
  terms.variables = GS_ARRAY(expander->arena, gs_term, element->count);
  terms.depth = bind_symbolically(in, element, terms.variables);
  gs_term position = gs_const(0);
  for (size_t i = 0; i < element->count; i++)
    position =
        gs_add(indices, gs_mul(indices, position, element->loops[i].limit), substituted(in, element->loops[i].index));
  add_term(in, element, &terms, position, &hazards);
  gs_term empty = gs_le(indices, terms.count, gs_const(0));
  hazards = guarded(expander, gs_poly_of_index(in->store, gs_not(indices, empty)), hazards);
  gs_reduction kind = element->reduction;
  if (kind == GS_REDUCE_MIN || kind == GS_REDUCE_MAX || kind >= GS_REDUCE_ARGMIN)
    hazards = both(expander, hazards, fails_if(expander, gs_poly_of_index(in->store, empty), false));
  return (gs_element_term){gs_reduce_terms(expander, &terms), hazards};
}

// A constant that a formula spells may be rounded to its dtype.
static gs_poly spelled(gs_polys *store, gs_dtype dtype, long double value) {
  const gs_dtype_info *about = gs_dtype_about(dtype);
  int exponent;
  frexpl(value, &exponent);
  exponent = exponent < 2 - about->bias ? 2 - about->bias : exponent;
  long double digits = ldexpl(value, (int)about->mantissa_bits + 1 - exponent);
  // In double, a number that fills every digit is itself rounded.
  bool held = !isfinite(value) || (digits == truncl(digits) && (dtype != GS_DOUBLE || (float)value == value));
  return gs_poly_real(store, value, held ? 0 : ldexp(1, exponent - (int)about->mantissa_bits - 2));
}

static gs_poly expand_table(const frame *in, const gs_element *element) {
  gs_polys *store = in->store;
  gs_term at = substituted(in, element->term);
  size_t count = element->table.list.count;
  gs_polys_status(store)->spent |= at.node && count > MOST_TABLE;
  gs_poly_list parts = {0};
  gs_polys_round_in(store, GS_UNDEFINED);
  for (size_t i = at.node ? 0 : (size_t)at.value; i < count && (at.node || !parts.count) && gs_polys_charge(store, 1);
       i++) {
    gs_val item = element->table.list.items[i];
    gs_poly value = item.kind == GS_VAL_REAL ? gs_poly_real(store, item.real, 0) : gs_poly_int(store, item.term.value);
    gs_poly here = gs_poly_of_index(store, gs_eq(&in->expander->net->path->terms, at, gs_const((int64_t)i)));
    GS_PUSH(in->expander->arena, &parts, gs_poly_select(store, here, value, gs_poly_int(store, 0)));
  }
  return gs_poly_add_all(store, parts.items, parts.count);
}

// What a random operator draws is no excuse: it is some number, and equal to no other.
static gs_element_term expand_undefined(const frame *in, gs_dtype dtype) {
  if (in->step->fingerprint)
    return (gs_element_term){gs_poly_undefined(in->store), fails_if(in->expander, gs_poly_int(in->store, 1), false)};
  gs_leaf *drawn = gs_duplicate(in->expander->arena, &(gs_leaf){dtype, gs_dtype_range(dtype)}, 1, sizeof *drawn);
  in->expander->no_formula = gs_format(in->expander->net->arena, "%s is random here", in->step->node->op);
  return (gs_element_term){gs_poly_load(in->store, drawn, gs_const(0))};
}

static gs_element_term expand_anew(const frame *in, const gs_element *element) {
  gs_polys *store = in->store;
  gs_element_term term;
  long double value;
  switch (element->kind) {
  case GS_ELEMENT_REAL:
    return (gs_element_term){spelled(store, element->dtype, element->real)};
  case GS_ELEMENT_TERM:
    return (gs_element_term){element->dtype == GS_UINT64 && !element->term.node
                                 ? gs_poly_real(store, (long double)(uint64_t)element->term.value, 0)
                                 : gs_poly_of_index(store, substituted(in, element->term))};
  case GS_ELEMENT_TABLE:
    return (gs_element_term){expand_table(in, element)};
  case GS_ELEMENT_LOAD:
    return expand_load(in, element);
  case GS_ELEMENT_APPLY:
    return element->op == GS_OP_SELECT ? expand_select(in, element) : expand_operation(in, element);
  case GS_ELEMENT_REDUCE:
    return expand_reduction(in, element);
  case GS_ELEMENT_UNDEFINED:
    return expand_undefined(in, element->dtype);
  default:
    term = expand(in, element->args[0]);
    if (element->kind == GS_ELEMENT_ADOPT && gs_poly_constant(term.value, &value))
      term.value = spelled(store, element->dtype, value);
    return term;
  }
}

static void remember(gs_expander *expander, gs_memo memo) {
  if (expander->memo_count++ == expander->memo_slots) {
    size_t slots = expander->memo_slots ? 4 * expander->memo_slots : 64;
    gs_memo **memos = GS_ARRAY(expander->arena, gs_memo *, slots);
    for (size_t i = 0; i < expander->memo_slots; i++)
      for (gs_memo *moved = expander->memos[i], *next; moved; moved = next) {
        next = moved->next;
        moved->next = memos[moved->hash & (slots - 1)];
        memos[moved->hash & (slots - 1)] = moved;
      }
    expander->memos = memos;
    expander->memo_slots = slots;
  }
  gs_memo **head = &expander->memos[memo.hash & (expander->memo_slots - 1)];
  memo.next = *head;
  *head = gs_duplicate(expander->arena, &memo, 1, sizeof memo);
}

static gs_element_term expand(const frame *in, const gs_element *element) {
  gs_expander *expander = in->expander;
  const struct gs_usage *usage = &in->recipe->usages[element->id];
  size_t count = usage->variables.count;
  if (!gs_polys_charge(in->store, 1))
    return (gs_element_term){gs_poly_int(in->store, 0)};
  expander->met_floats |= gs_dtype_is_float(element->dtype);
  if (count > MOST_KEY ||
      (usage->readers == 1 && element->kind != GS_ELEMENT_REDUCE && element != in->recipe->formula.root))
    return expand_anew(in, element);
  gs_term *key = GS_ARRAY(expander->arena, gs_term, count);
  uint64_t hash = gs_hash_mix(in->recipe->first_term, element->id);
  for (size_t i = 0; i < count; i++) {
    key[i] = in->values[usage->variables.items[i]];
    hash = gs_hash_mix(hash, key[i].node ? key[i].node->hash : (uint64_t)key[i].value);
  }
  for (const gs_memo *memo = expander->memos ? expander->memos[hash & (expander->memo_slots - 1)] : NULL; memo;
       memo = memo->next) {
    bool same = memo->element == element;
    for (size_t i = 0; same && i < count; i++)
      same = gs_same_term(memo->key[i], key[i]);
    if (same)
      return memo->term;
  }
  gs_element_term term = expand_anew(in, element);
  remember(expander, (gs_memo){NULL, hash, element, key, term});
  return term;
}

// A comparison with a NaN or an infinity is defined, but says nothing of real numbers: it is a truth of its own.
static gs_element_term compared(gs_expander *expander, gs_wire *wire, const gs_term *index, gs_element_term term) {
  gs_polys *store = expander->store;
  gs_failures failures = gs_list_failures(expander, term.hazards);
  gs_poly own = gs_poly_load(store, &wire->truths, row_major(&expander->net->path->terms, wire->fact, index));
  term.hazards = NULL;
  GS_EACH (failure, failures) {
    gs_poly happens = gs_poly_mul(store, failure->guard, failure->condition);
    if (failure->fatal || gs_poly_levels(happens))
      term.hazards = both(expander, term.hazards, fails_if(expander, happens, failure->fatal));
    else
      term.value = gs_poly_select(store, happens, own, term.value);
  }
  return term;
}

gs_element_term gs_expand_formula(gs_expander *expander, gs_wire *wire, const gs_term *index) {
  const gs_recipe *recipe = gs_recipe_of(expander->net, wire);
  frame in = {expander, expander->store, wire->step, recipe, GS_ARRAY(expander->arena, gs_term, recipe->variables)};
  gs_polys_charge(in.store, recipe->variables / 8);
  for (size_t i = 0; i < recipe->variables; i++)
    in.values[i] = expander->net->path->terms.vars.items[recipe->first_variable + i]->term;
  for (size_t i = 0; i < wire->fact->rank; i++)
    bind(&in, recipe->formula.loops[i], index[i]);
  gs_element_term term = expand(&in, recipe->formula.root);
  return term.hazards && gs_wire_dtype(wire) == GS_BOOL ? compared(expander, wire, index, term) : term;
}
