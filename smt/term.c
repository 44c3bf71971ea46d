// The store of terms, and integer arithmetic on them. Sums keep their arguments in order of id, as do products.
#include <string.h>

#include "smt/term_store.h"

// Multiplying out two sums stops here; past it they stay factors.
enum { MAX_EXPANSION = 64, MAX_WEIGHT = 1000000, MAX_HEIGHT = 1000 };

static bool same_node(const gs_term_node *a, const gs_term_node *b) {
  if (a->hash != b->hash || a->kind != b->kind || a->count != b->count || a->constant != b->constant)
    return false;
  for (size_t i = 0; i < a->count; i++)
    if (!gs_same_term(a->args[i], b->args[i]) || (a->coefficients && a->coefficients[i] != b->coefficients[i]))
      return false;
  return true;
}

static gs_term_node **find_slot(const gs_terms *terms, const gs_term_node *key) {
  for (size_t i = key->hash;; i++) {
    gs_term_node **slot = &terms->table[i & (terms->table_size - 1)];
    if (!*slot || same_node(*slot, key))
      return slot;
  }
}

static void grow_table(gs_terms *terms) {
  gs_term_node **old = terms->table;
  size_t old_size = terms->table_size;
  terms->table_size = old_size ? 4 * old_size : 128;
  while (terms->table_size <= 2 * terms->node_count)
    terms->table_size *= 2;
  terms->table = GS_ARRAY(terms->arena, gs_term_node *, terms->table_size);
  for (size_t i = 0; i < old_size; i++)
    if (old[i])
      *find_slot(terms, old[i]) = old[i];
}

gs_term gs_intern(gs_terms *terms, gs_term_node key) {
  key.bounds = gs_node_interval(&key, NULL);
  if (key.bounds.low == key.bounds.high)
    return gs_const(key.bounds.low);
  key.hash = gs_hash_mix(key.kind, (uint64_t)key.constant);
  uint64_t weight = 1;
  for (size_t i = 0; i < key.count; i++) {
    gs_term arg = key.args[i];
    uint64_t coefficient = key.coefficients ? (uint64_t)key.coefficients[i] : 0;
    key.hash = gs_hash_mix(key.hash + coefficient, arg.node ? arg.node->hash : (uint64_t)arg.value);
    key.has_data |= gs_has_data(arg);
    weight += arg.node ? arg.node->weight : 0;
    if (arg.node && arg.node->height >= key.height)
      key.height = arg.node->height + 1;
  }
  // Conjunctions are split before anything walks them.
  terms->overflowed |= key.height > MAX_HEIGHT && key.kind < GS_TERM_ZERO;
  if (2 * terms->node_count >= terms->table_size)
    grow_table(terms);
  gs_term_node **slot = find_slot(terms, &key);
  if (*slot) {
    (*slot)->bounds = key.bounds; // variables only narrow
    return (gs_term){*slot};
  }
  key.id = terms->node_count++;
  key.weight = weight < MAX_WEIGHT ? (uint32_t)weight : MAX_WEIGHT;
  key.args = gs_duplicate(terms->arena, key.args, key.count, sizeof *key.args);
  if (key.coefficients)
    key.coefficients = gs_duplicate(terms->arena, key.coefficients, key.count, sizeof *key.coefficients);
  *slot = gs_duplicate(terms->arena, &key, 1, sizeof key);
  return (gs_term){*slot};
}

gs_term gs_new_var(gs_terms *terms, gs_var_kind kind, const char *name, int64_t low, int64_t high) {
  gs_var *var = GS_NEW(terms->arena, gs_var);
  gs_term_node *node = GS_NEW(terms->arena, gs_term_node);
  *var = (gs_var){name, kind, (uint32_t)terms->vars.count, {low, high}, {low, high}, .term = {node}};
  *node = (gs_term_node){GS_TERM_VAR,
                         terms->node_count++,
                         .var = var,
                         .bounds = var->declared,
                         .has_data = kind == GS_VAR_DATA,
                         .weight = 1,
                         .hash = gs_hash_mix(0, var->index)};
  GS_PUSH(terms->arena, &terms->vars, var);
  return var->term;
}

int64_t gs_string_number(gs_terms *terms, const char *string) {
  for (size_t i = 0; i < terms->strings.count; i++)
    if (gs_same(terms->strings.items[i], string))
      return (int64_t)i;
  GS_PUSH(terms->arena, &terms->strings, string);
  return (int64_t)terms->strings.count - 1;
}

static int64_t add_checked(gs_terms *terms, int64_t a, int64_t b) {
  terms->overflowed |= __builtin_add_overflow(a, b, &a);
  return a;
}

static int64_t mul_checked(gs_terms *terms, int64_t a, int64_t b) {
  terms->overflowed |= __builtin_mul_overflow(a, b, &a);
  return a;
}

gs_linear gs_linear_of(const gs_term *term) {
  static const int64_t one = 1;
  const gs_term_node *node = term->node;
  if (!node)
    return (gs_linear){.constant = term->value};
  if (node->kind == GS_TERM_SUM)
    return (gs_linear){node->count, node->args, node->coefficients, node->constant};
  return (gs_linear){1, term, &one, 0};
}

static gs_term term_of(gs_terms *terms, gs_linear sum) {
  if (!sum.count)
    return gs_const(sum.constant);
  if (sum.count == 1 && sum.coefficients[0] == 1 && !sum.constant)
    return sum.args[0];
  return gs_intern(terms, (gs_term_node){GS_TERM_SUM, 0, sum.count, sum.args, sum.coefficients, sum.constant});
}

// a + factor * b
static gs_term add_multiple(gs_terms *terms, gs_term a, gs_term b, int64_t factor) {
  gs_linear left = gs_linear_of(&a), right = gs_linear_of(&b);
  gs_term few_args[16], *args = few_args;
  int64_t few_coefficients[16], *coefficients = few_coefficients;
  if (left.count + right.count > GS_COUNT(few_args)) {
    args = GS_ARRAY(terms->arena, gs_term, left.count + right.count);
    coefficients = GS_ARRAY(terms->arena, int64_t, left.count + right.count);
  }
  size_t count = 0;
  for (size_t i = 0, j = 0; i < left.count || j < right.count;) {
    bool from_left = j == right.count || (i < left.count && left.args[i].node->id <= right.args[j].node->id);
    bool from_right = i == left.count || (j < right.count && right.args[j].node->id <= left.args[i].node->id);
    args[count] = from_left ? left.args[i] : right.args[j];
    coefficients[count] = add_checked(terms, from_left ? left.coefficients[i++] : 0,
                                      from_right ? mul_checked(terms, factor, right.coefficients[j++]) : 0);
    count += coefficients[count] != 0;
  }
  int64_t constant = add_checked(terms, left.constant, mul_checked(terms, factor, right.constant));
  return term_of(terms, (gs_linear){count, args, coefficients, constant});
}

gs_term gs_add(gs_terms *terms, gs_term a, gs_term b) {
  return a.node || b.node ? add_multiple(terms, a, b, 1) : gs_const(add_checked(terms, a.value, b.value));
}

gs_term gs_sub(gs_terms *terms, gs_term a, gs_term b) {
  if (a.node || b.node)
    return add_multiple(terms, a, b, -1);
  terms->overflowed |= __builtin_sub_overflow(a.value, b.value, &a.value);
  return a;
}

int64_t gs_content(gs_linear sum) {
  uint64_t divisor = 0;
  for (size_t i = 0; i < sum.count; i++)
    for (uint64_t other = sum.coefficients[i] < 0 ? -(uint64_t)sum.coefficients[i] : (uint64_t)sum.coefficients[i];
         other;) {
      uint64_t rest = divisor % other;
      divisor = other;
      other = rest;
    }
  return divisor && divisor <= INT64_MAX ? (int64_t)divisor : 1;
}

gs_term gs_rescale(gs_terms *terms, gs_linear sum, int64_t divisor, int64_t constant) {
  if (divisor != 1) {
    int64_t *coefficients = GS_ARRAY(terms->arena, int64_t, sum.count);
    for (size_t i = 0; i < sum.count; i++)
      coefficients[i] = divisor == -1 ? mul_checked(terms, sum.coefficients[i], -1) : sum.coefficients[i] / divisor;
    sum.coefficients = coefficients;
  }
  sum.constant = constant;
  return term_of(terms, sum);
}

typedef struct factor_list {
  const gs_term *items;
  size_t count;
} factor_list;

static factor_list factors_of(const gs_term *term) {
  return gs_is_kind(*term, GS_TERM_PRODUCT) ? (factor_list){term->node->args, term->node->count}
                                            : (factor_list){term, 1};
}

static gs_term monomial(gs_terms *terms, const gs_term *items, size_t count) {
  return count == 0   ? gs_const(1)
         : count == 1 ? items[0]
                      : gs_intern(terms, (gs_term_node){GS_TERM_PRODUCT, 0, count, items});
}

static gs_term join_factors(gs_terms *terms, gs_term a, gs_term b) {
  factor_list left = factors_of(&a), right = factors_of(&b);
  gs_term *items = GS_ARRAY(terms->arena, gs_term, left.count + right.count);
  for (size_t i = 0, j = 0; i < left.count || j < right.count;) {
    bool from_left = j == right.count || (i < left.count && left.items[i].node->id <= right.items[j].node->id);
    items[i + j] = from_left ? left.items[i] : right.items[j];
    i += from_left;
    j += !from_left;
  }
  return monomial(terms, items, left.count + right.count);
}

gs_term gs_mul(gs_terms *terms, gs_term a, gs_term b) {
  if (!a.node && !b.node)
    return gs_const(mul_checked(terms, a.value, b.value));
  if (!a.node || !b.node)
    return add_multiple(terms, gs_const(0), a.node ? a : b, a.node ? b.value : a.value);
  gs_linear left = gs_linear_of(&a), right = gs_linear_of(&b);
  if ((left.count + 1) * (right.count + 1) > MAX_EXPANSION)
    return join_factors(terms, a, b);
  gs_term product = add_multiple(terms, gs_const(0), b, left.constant);
  for (size_t i = 0; i < left.count; i++) {
    product = add_multiple(terms, product, left.args[i], mul_checked(terms, left.coefficients[i], right.constant));
    for (size_t j = 0; j < right.count; j++)
      product = add_multiple(terms, product, join_factors(terms, left.args[i], right.args[j]),
                             mul_checked(terms, left.coefficients[i], right.coefficients[j]));
  }
  return product;
}

gs_term gs_product(gs_terms *terms, const gs_term *factors, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (gs_is(factors[i], 0))
      return factors[i];
  gs_term product = gs_const(1);
  for (size_t i = 0; i < count; i++)
    product = gs_mul(terms, product, factors[i]);
  return product;
}

// Divides one monomial by another; false unless every factor cancels.
static bool cancel(gs_terms *terms, gs_term whole, gs_term part, gs_term *quotient) {
  factor_list all = factors_of(&whole), some = factors_of(&part);
  gs_term *left = GS_ARRAY(terms->arena, gs_term, all.count);
  size_t count = 0, matched = 0;
  for (size_t i = 0; i < all.count; i++)
    if (matched < some.count && gs_same_term(all.items[i], some.items[matched]))
      matched++;
    else
      left[count++] = all.items[i];
  if (matched == some.count)
    *quotient = monomial(terms, left, count);
  return matched == some.count;
}

static size_t highest_degree(gs_linear sum) {
  size_t best = 0;
  for (size_t i = 1; i < sum.count; i++)
    if (factors_of(&sum.args[i]).count > factors_of(&sum.args[best]).count)
      best = i;
  return best;
}

// Finds the polynomial q with a == q * b, by long division, for a `b` that cannot be 0.
static bool divide_exactly(gs_terms *terms, gs_term a, gs_term b, gs_term *quotient) {
  gs_linear divisor = gs_linear_of(&b);
  if (!divisor.count || (gs_bounds(b).low <= 0 && gs_bounds(b).high >= 0))
    return false;
  size_t lead = highest_degree(divisor);
  bool overflowed = terms->overflowed;
  *quotient = gs_const(0);
  for (size_t step = 0; step < MAX_EXPANSION && a.node && !terms->overflowed; step++) {
    gs_linear rest = gs_linear_of(&a);
    gs_term part = gs_const(0);
    size_t degree = 0;
    for (size_t i = 0; i < rest.count; i++) {
      gs_term ratio;
      if (factors_of(&rest.args[i]).count > degree && rest.coefficients[i] != INT64_MIN &&
          rest.coefficients[i] % divisor.coefficients[lead] == 0 &&
          cancel(terms, rest.args[i], divisor.args[lead], &ratio)) {
        part = gs_mul(terms, ratio, gs_const(rest.coefficients[i] / divisor.coefficients[lead]));
        degree = factors_of(&rest.args[i]).count;
      }
    }
    if (!degree)
      break;
    *quotient = gs_add(terms, *quotient, part);
    a = gs_sub(terms, a, gs_mul(terms, part, b));
  }
  bool exact = gs_is(a, 0) && !terms->overflowed;
  terms->overflowed = overflowed;
  return exact;
}

static gs_term binary(gs_terms *terms, gs_term_kind kind, gs_term a, gs_term b) {
  return gs_intern(terms, (gs_term_node){kind, 0, 2, (gs_term[]){a, b}});
}

// Writes a as divisor * whole + rest, where no coefficient of `rest` is a multiple of the divisor, which is positive,
// and its constant is below the divisor and not negative.
static gs_term split_multiples(gs_terms *terms, gs_term a, int64_t divisor, gs_term *rest) {
  gs_linear sum = gs_linear_of(&a);
  gs_term whole = gs_const(gs_floor_div(sum.constant, divisor));
  *rest = gs_const(gs_floor_mod(sum.constant, divisor));
  for (size_t i = 0; i < sum.count; i++)
    if (sum.coefficients[i] % divisor == 0)
      whole = add_multiple(terms, whole, sum.args[i], sum.coefficients[i] / divisor);
    else
      *rest = add_multiple(terms, *rest, sum.args[i], sum.coefficients[i]);
  return whole;
}

static int64_t common_divisor(int64_t a, int64_t b) { return gs_content((gs_linear){2, NULL, (int64_t[]){a, b}}); }

static gs_term divide_by_constant(gs_terms *terms, gs_term a, int64_t divisor) {
  gs_term rest, whole = split_multiples(terms, a, divisor, &rest);
  if (!rest.node)
    return whole;
  gs_linear sum = gs_linear_of(&rest);
  int64_t common = common_divisor(gs_content(sum), divisor), combined;
  gs_term reduced = gs_rescale(terms, sum, common, sum.constant / common);
  divisor /= common;
  // (x / k + c) / d is (x + c*k) / (k*d).
  sum = gs_linear_of(&reduced);
  if (sum.count == 1 && sum.coefficients[0] == 1 && gs_is_kind(sum.args[0], GS_TERM_DIV)) {
    const gs_term *inner = sum.args[0].node->args;
    if (!inner[1].node && inner[1].value > 0 && !__builtin_mul_overflow(inner[1].value, divisor, &combined))
      return gs_add(terms, whole,
                    gs_div(terms, add_multiple(terms, inner[0], inner[1], sum.constant), gs_const(combined)));
  }
  return gs_add(terms, whole, binary(terms, GS_TERM_DIV, reduced, gs_const(divisor)));
}

gs_term gs_div(gs_terms *terms, gs_term a, gs_term b) {
  gs_term quotient;
  if (gs_is(b, 0) || gs_is(a, 0))
    return gs_const(0);
  if (gs_is(b, 1) || gs_is(b, -1))
    return gs_mul(terms, a, b);
  if (!a.node && !b.node)
    return gs_const(gs_floor_div(a.value, b.value));
  if (!b.node && b.value > 0)
    return divide_by_constant(terms, a, b.value);
  if (!b.node && b.value != INT64_MIN)
    return divide_by_constant(terms, gs_mul(terms, a, gs_const(-1)), -b.value);
  // A factor of the divisor that cancels leaves a constant divisor: 6*N*M / (4*N) is 6*M / 4.
  gs_linear divisor = gs_linear_of(&b);
  int64_t content = common_divisor(gs_content(divisor), divisor.constant);
  if (b.node && divide_exactly(terms, a, gs_rescale(terms, divisor, content, divisor.constant / content), &quotient))
    return gs_div(terms, quotient, gs_const(content));
  return binary(terms, GS_TERM_DIV, a, b);
}

gs_term gs_mod(gs_terms *terms, gs_term a, gs_term b) {
  gs_term quotient;
  if (gs_is(b, 0) || gs_is(a, 0) || gs_is(b, 1) || gs_is(b, -1))
    return gs_const(0);
  if (!a.node && !b.node)
    return gs_const(gs_floor_mod(a.value, b.value));
  if (gs_bounds(a).low >= 0 && gs_bounds(a).high < gs_bounds(b).low)
    return a;
  if (!b.node && b.value > 0)
    split_multiples(terms, a, b.value, &a);
  else if (divide_exactly(terms, a, b, &quotient))
    return gs_const(0);
  return binary(terms, GS_TERM_MOD, a, b);
}

static gs_term extreme(gs_terms *terms, gs_term_kind kind, gs_term a, gs_term b) {
  if (gs_is(gs_le(terms, a, b), 1))
    return kind == GS_TERM_MIN ? a : b;
  if (gs_is(gs_le(terms, b, a), 1))
    return kind == GS_TERM_MIN ? b : a;
  if (gs_is_extreme_of(a, kind, b))
    return a;
  if (gs_is_extreme_of(b, kind, a))
    return b;
  bool ordered = !b.node || (a.node && a.node->id < b.node->id);
  return binary(terms, kind, ordered ? a : b, ordered ? b : a);
}

gs_term gs_min(gs_terms *terms, gs_term a, gs_term b) { return extreme(terms, GS_TERM_MIN, a, b); }

gs_term gs_max(gs_terms *terms, gs_term a, gs_term b) { return extreme(terms, GS_TERM_MAX, a, b); }
