// Arithmetic, comparison, selection and indexing of values.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "symexec/eval.h"

enum { MAX_LIST = 1 << 16 };

static bool either_unknown(gs_val a, gs_val b) { return a.kind == GS_VAL_UNKNOWN || b.kind == GS_VAL_UNKNOWN; }

static bool is_number(gs_val value) { return value.kind == GS_VAL_INT || value.kind == GS_VAL_REAL; }

static bool is_constant(gs_val value) { return value.kind == GS_VAL_INT && !value.term.node; }

static gs_val mismatch(gs_eval *eval, const char *verb, gs_val a, gs_val b) {
  return gs_fault(eval, "cannot %s %s and %s", verb, gs_val_text(eval, a), gs_val_text(eval, b));
}

bool gs_as_real(gs_val value, double *real) {
  if (value.kind != GS_VAL_REAL && (value.kind != GS_VAL_INT || value.term.node))
    return false;
  *real = value.kind == GS_VAL_REAL ? value.real : (double)value.term.value;
  return true;
}

gs_val gs_dims_val(gs_path *path, const gs_term *dims, size_t count) {
  gs_val *items = GS_ARRAY(path->arena, gs_val, count);
  for (size_t i = 0; i < count; i++)
    items[i] = gs_int_val(dims[i]);
  return gs_list_val(items, count);
}

static gs_val join_lists(gs_eval *eval, gs_val a, gs_val b) {
  if (!a.list.count || !b.list.count)
    return a.list.count ? a : b;
  if (a.list.count + b.list.count > MAX_LIST)
    return gs_give_up(eval, "a list in its rule grows too long");
  gs_val *items = GS_ARRAY(eval->path->arena, gs_val, a.list.count + b.list.count);
  memcpy(items, a.list.items, a.list.count * sizeof *items);
  memcpy(items + a.list.count, b.list.items, b.list.count * sizeof *items);
  return gs_list_val(items, a.list.count + b.list.count);
}

static gs_val integer_arithmetic(gs_eval *eval, gs_expr_kind kind, gs_term a, gs_term b) {
  gs_terms *terms = &eval->path->terms;
  if (kind == GS_EXPR_DIV || kind == GS_EXPR_MOD) {
    if (!gs_demand(eval, eval->safety_kind, gs_not(terms, gs_eq(terms, b, gs_const(0))), "it divides by zero"))
      return GS_UNKNOWN;
    return gs_int_val((kind == GS_EXPR_DIV ? gs_div : gs_mod)(terms, a, b));
  }
  return gs_int_val((kind == GS_EXPR_ADD ? gs_add : kind == GS_EXPR_SUB ? gs_sub : gs_mul)(terms, a, b));
}

gs_val gs_arithmetic(gs_eval *eval, gs_expr_kind kind, gs_val a, gs_val b) {
  if (a.kind == GS_VAL_INT && b.kind == GS_VAL_INT)
    return integer_arithmetic(eval, kind, a.term, b.term);
  if (either_unknown(a, b))
    return GS_UNKNOWN;
  if (kind == GS_EXPR_ADD && a.kind == GS_VAL_LIST && b.kind == GS_VAL_LIST)
    return join_lists(eval, a, b);
  if (!is_number(a) || !is_number(b))
    return mismatch(eval, "do arithmetic on", a, b);
  double x, y;
  if (!gs_as_real(a, &x) || !gs_as_real(b, &y))
    return GS_UNKNOWN;
  return gs_real_val(kind == GS_EXPR_ADD   ? x + y
                     : kind == GS_EXPR_SUB ? x - y
                     : kind == GS_EXPR_MUL ? x * y
                     : kind == GS_EXPR_DIV ? x / y
                                           : x - y * floor(x / y));
}

gs_val gs_connect(gs_eval *eval, gs_expr_kind kind, gs_val a, gs_val b) {
  bool is_and = kind == GS_EXPR_AND;
  bool left = gs_expect(eval, a, GS_VAL_BOOL, "logic"), right = gs_expect(eval, b, GS_VAL_BOOL, "logic");
  if (left && right)
    return gs_bool_val((is_and ? gs_and : gs_or)(&eval->path->terms, a.term, b.term));
  return left && gs_is(a.term, !is_and) ? a : right && gs_is(b.term, !is_and) ? b : GS_UNKNOWN;
}

// a <= b, or a < b, where one is real and the other may be a symbolic integer.
static gs_val order_mixed(gs_eval *eval, gs_val a, gs_val b, bool strict) {
  double x = 0, y = 0;
  bool left = gs_as_real(a, &x), right = gs_as_real(b, &y);
  if (left && right)
    return gs_bool_val(gs_const(strict ? x < y : x <= y));
  double edge = right ? (strict ? ceil(y) - 1 : floor(y)) : strict ? floor(x) + 1 : ceil(x);
  if (!(fabs(edge) < 0x1p63))
    return gs_bool_val(gs_const(right ? edge > 0 : edge < 0));
  gs_term limit = gs_const((int64_t)edge);
  return gs_bool_val(gs_le(&eval->path->terms, right ? a.term : limit, right ? limit : b.term));
}

static gs_val order(gs_eval *eval, gs_val a, gs_val b, bool strict) {
  if (a.kind == GS_VAL_INT && b.kind == GS_VAL_INT)
    return gs_bool_val((strict ? gs_lt : gs_le)(&eval->path->terms, a.term, b.term));
  return is_number(a) && is_number(b) ? order_mixed(eval, a, b, strict) : mismatch(eval, "order", a, b);
}

static gs_val equal(gs_eval *eval, gs_val a, gs_val b) {
  gs_terms *terms = &eval->path->terms;
  if (a.kind == b.kind && (a.kind == GS_VAL_INT || a.kind == GS_VAL_STRING))
    return gs_bool_val(gs_eq(terms, a.term, b.term));
  if (either_unknown(a, b))
    return GS_UNKNOWN;
  if (is_number(a) && is_number(b))
    return gs_connect(eval, GS_EXPR_AND, order_mixed(eval, a, b, false), order_mixed(eval, b, a, false));
  if (a.kind == GS_VAL_ABSENT || b.kind == GS_VAL_ABSENT)
    return gs_bool_val(gs_const(a.kind == b.kind));
  if (a.kind != b.kind)
    return mismatch(eval, "compare", a, b);
  if (a.kind == GS_VAL_BOOL)
    return gs_bool_val(gs_and(terms, gs_implies(terms, a.term, b.term), gs_implies(terms, b.term, a.term)));
  if (a.kind != GS_VAL_LIST)
    return gs_bool_val(gs_const(gs_same_val(a, b)));
  gs_val same = gs_bool_val(gs_const(a.list.count == b.list.count));
  for (size_t i = 0; i < a.list.count && i < b.list.count; i++)
    same = gs_connect(eval, GS_EXPR_AND, same, equal(eval, a.list.items[i], b.list.items[i]));
  return same;
}

static gs_val member(gs_eval *eval, gs_val item, gs_val list) {
  if (!gs_expect(eval, list, GS_VAL_LIST, "'in'"))
    return GS_UNKNOWN;
  const gs_var *var = item.kind == GS_VAL_INT && item.term.node ? item.term.node->var : NULL;
  gs_dtype_set dtypes = 0;
  gs_val found = gs_bool_val(GS_FALSE);
  for (size_t i = 0; i < list.list.count; i++) {
    gs_val other = list.list.items[i];
    if (is_constant(item) && is_constant(other) && item.term.value != other.term.value)
      continue;
    if (var && var->kind == GS_VAR_DTYPE && is_constant(other) && other.term.value > 0 &&
        other.term.value < GS_DTYPE_COUNT)
      dtypes |= GS_DTYPE_BIT(other.term.value);
    else
      found = gs_connect(eval, GS_EXPR_OR, found, equal(eval, item, other));
  }
  return dtypes ? gs_connect(eval, GS_EXPR_OR, found, gs_bool_val(gs_member(&eval->path->terms, item.term, dtypes)))
                : found;
}

static bool compare_constants(gs_expr_kind kind, int64_t a, int64_t b) {
  if (a == b)
    return kind == GS_EXPR_EQ || kind == GS_EXPR_LE || kind == GS_EXPR_GE;
  return kind == GS_EXPR_NE ||
         (a < b ? kind == GS_EXPR_LT || kind == GS_EXPR_LE : kind == GS_EXPR_GT || kind == GS_EXPR_GE);
}

gs_val gs_compare_vals(gs_eval *eval, gs_expr_kind kind, gs_val a, gs_val b) {
  if (kind == GS_EXPR_IN)
    return member(eval, a, b);
  if (is_constant(a) && is_constant(b))
    return gs_bool_val(gs_const(compare_constants(kind, a.term.value, b.term.value)));
  if (kind == GS_EXPR_EQ || kind == GS_EXPR_NE) {
    gs_val same = equal(eval, a, b);
    return kind == GS_EXPR_NE && same.kind == GS_VAL_BOOL ? gs_bool_val(gs_not(&eval->path->terms, same.term)) : same;
  }
  if (either_unknown(a, b))
    return GS_UNKNOWN;
  bool ascending = kind == GS_EXPR_LT || kind == GS_EXPR_LE;
  return order(eval, ascending ? a : b, ascending ? b : a, kind == GS_EXPR_LT || kind == GS_EXPR_GT);
}

// Tensors of one rank differ only in terms, which the condition can select.
static gs_val select_fact(gs_path *path, gs_term condition, const gs_fact *then, const gs_fact *otherwise) {
  if (!then->ranked || !otherwise->ranked || then->rank != otherwise->rank || then->element || otherwise->element)
    return gs_fact_val(gs_merge_facts(path, then, otherwise));
  gs_term *dims = GS_ARRAY(path->arena, gs_term, then->rank);
  for (size_t i = 0; i < then->rank; i++)
    dims[i] = gs_if(&path->terms, condition, then->dims[i], otherwise->dims[i]);
  gs_term dtype = gs_same_term(then->dtype, otherwise->dtype) ? then->dtype : gs_const(GS_UNDEFINED);
  gs_fact *fact = gs_tensor_fact(path, dtype, dims, then->rank);
  fact->low = fmin(then->low, otherwise->low);
  fact->high = fmax(then->high, otherwise->high);
  return gs_fact_val(fact);
}

gs_val gs_select(gs_eval *eval, gs_term condition, gs_val then, gs_val otherwise) {
  gs_terms *terms = &eval->path->terms;
  if (!condition.node || gs_same_val(then, otherwise))
    return condition.node || condition.value ? then : otherwise;
  if (either_unknown(then, otherwise))
    return GS_UNKNOWN;
  bool alike = then.kind == otherwise.kind;
  if (alike && (then.kind == GS_VAL_INT || then.kind == GS_VAL_STRING))
    return (gs_val){then.kind, .term = gs_if(terms, condition, then.term, otherwise.term)};
  if (alike && then.kind == GS_VAL_BOOL)
    return gs_bool_val(gs_and(terms, gs_implies(terms, condition, then.term), gs_or(terms, condition, otherwise.term)));
  if (alike && then.kind == GS_VAL_LIST && then.list.count == otherwise.list.count) {
    gs_val *items = GS_ARRAY(eval->path->arena, gs_val, then.list.count);
    for (size_t i = 0; i < then.list.count; i++)
      items[i] = gs_select(eval, condition, then.list.items[i], otherwise.list.items[i]);
    return gs_list_val(items, then.list.count);
  }
  int64_t holds;
  if (gs_pin_val(eval, gs_bool_val(condition), &holds))
    return holds ? then : otherwise;
  return alike && then.kind == GS_VAL_FACT ? select_fact(eval->path, condition, then.fact, otherwise.fact) : GS_UNKNOWN;
}

gs_val gs_index(gs_eval *eval, gs_val list, gs_val position) {
  if (!gs_expect(eval, list, GS_VAL_LIST, "indexing") || !gs_expect(eval, position, GS_VAL_INT, "an index"))
    return GS_UNKNOWN;
  gs_terms *terms = &eval->path->terms;
  gs_term at = position.term;
  int64_t count = (int64_t)list.list.count;
  if (!at.node && at.value >= -count && at.value < count)
    return list.list.items[at.value < 0 ? at.value + count : at.value];
  gs_term inside =
      count ? gs_and(terms, gs_le(terms, gs_const(-count), at), gs_lt(terms, at, gs_const(count))) : GS_FALSE;
  if (!gs_is(inside, 1) &&
      !gs_demand(eval, eval->safety_kind, inside, "index %s is out of range for a list of %" PRId64,
                 gs_is(inside, 0) ? gs_term_text(terms, at) : "", count))
    return GS_UNKNOWN;
  gs_interval range = gs_bounds(at);
  int64_t first = range.low > -count ? range.low : -count, last = range.high < count ? range.high : count - 1;
  gs_val item = list.list.items[last < 0 ? last + count : last];
  for (int64_t i = last - 1; i >= first; i--)
    item = gs_select(eval, gs_eq(terms, at, gs_const(i)), list.list.items[i < 0 ? i + count : i], item);
  return item;
}

static bool slice_bound(gs_eval *eval, gs_val bound, size_t count, size_t *at) {
  if (bound.kind == GS_VAL_ABSENT)
    return true;
  if (!gs_expect(eval, bound, GS_VAL_INT, "a slice"))
    return false;
  int64_t number, length = (int64_t)count;
  if (!gs_pin_val(eval, bound, &number))
    return false;
  *at = (size_t)(number < -length ? 0 : number < 0 ? number + length : number < length ? number : length);
  return true;
}

gs_val gs_slice(gs_eval *eval, gs_val list, gs_val from, gs_val to) {
  if (!gs_expect(eval, list, GS_VAL_LIST, "a slice"))
    return GS_UNKNOWN;
  size_t begin = 0, end = list.list.count;
  if (!slice_bound(eval, from, list.list.count, &begin) || !slice_bound(eval, to, list.list.count, &end))
    return GS_UNKNOWN;
  return begin < end ? gs_list_val(list.list.items + begin, end - begin) : gs_list_val(NULL, 0);
}
