// Conditions, conditionals and substitution.
#include "smt/term_store.h"

static gs_term unary(gs_terms *terms, gs_term_kind kind, gs_term a, int64_t constant) {
  return gs_intern(terms, (gs_term_node){kind, 0, 1, &a, NULL, constant});
}

gs_term gs_if(gs_terms *terms, gs_term condition, gs_term then, gs_term otherwise) {
  if (!condition.node || gs_same_term(then, otherwise))
    return condition.node || condition.value ? then : otherwise;
  if (condition.node->kind == GS_TERM_NOT)
    return gs_if(terms, condition.node->args[0], otherwise, then);
  if (gs_is_kind(then, GS_TERM_IF) && gs_same_term(then.node->args[0], condition))
    return gs_if(terms, condition, then.node->args[1], otherwise);
  if (gs_is_kind(otherwise, GS_TERM_IF) && gs_same_term(otherwise.node->args[0], condition))
    return gs_if(terms, condition, then, otherwise.node->args[2]);
  if (condition.node->kind == GS_TERM_ZERO && gs_same_term(gs_eq(terms, then, otherwise), condition))
    return otherwise;
  return gs_intern(terms, (gs_term_node){GS_TERM_IF, 0, 3, (gs_term[]){condition, then, otherwise}});
}

// A conditional with a constant arm is compared with a constant arm by arm, which often leaves just its condition.
static bool is_choice(gs_term term) {
  return gs_is_kind(term, GS_TERM_IF) && (!term.node->args[1].node || !term.node->args[2].node);
}

static gs_term either(gs_terms *terms, gs_term condition, gs_term then, gs_term otherwise) {
  if (gs_is(then, 1))
    return gs_or(terms, condition, otherwise);
  if (gs_is(otherwise, 1))
    return gs_or(terms, gs_not(terms, condition), then);
  return gs_or(terms, gs_and(terms, condition, then), gs_and(terms, gs_not(terms, condition), otherwise));
}

// a - b. Where that would overflow, as against INT64_MIN, b is wrapped so that its constant stays out of the sum.
static gs_term difference(gs_terms *terms, gs_term a, gs_term b) {
  bool overflowed = terms->overflowed;
  terms->overflowed = false;
  gs_term result = gs_sub(terms, a, b);
  bool wraps = terms->overflowed || gs_linear_of(&result).constant == INT64_MIN;
  terms->overflowed = overflowed;
  if (!wraps)
    return result;
  gs_term least = gs_intern(terms, (gs_term_node){GS_TERM_MIN, 0, 2, (gs_term[]){a, b}});
  gs_term most = gs_intern(terms, (gs_term_node){GS_TERM_MAX, 0, 2, (gs_term[]){a, b}});
  // Only the sign matters: max - b is positive when a > b, and b - min when a < b.
  return a.node ? gs_sub(terms, gs_sub(terms, a, least), gs_sub(terms, most, a))
                : gs_sub(terms, gs_sub(terms, most, b), gs_sub(terms, b, least));
}

gs_term gs_eq(gs_terms *terms, gs_term a, gs_term b) {
  gs_interval left = gs_bounds(a), right = gs_bounds(b);
  if (gs_same_term(a, b) || left.high < right.low || right.high < left.low)
    return gs_const(gs_same_term(a, b));
  if (!a.node && b.node)
    return gs_eq(terms, b, a);
  if (a.node && !b.node && is_choice(a))
    return either(terms, a.node->args[0], gs_eq(terms, a.node->args[1], b), gs_eq(terms, a.node->args[2], b));
  gs_term zero = difference(terms, a, b);
  if (!zero.node)
    return gs_const(zero.value == 0);
  gs_linear sum = gs_linear_of(&zero);
  int64_t divisor = sum.coefficients[0] < 0 ? -gs_content(sum) : gs_content(sum);
  if (sum.constant % divisor)
    return GS_FALSE;
  return unary(terms, GS_TERM_ZERO, gs_rescale(terms, sum, divisor, sum.constant / divisor), 0);
}

gs_term gs_le(gs_terms *terms, gs_term a, gs_term b) {
  gs_interval left = gs_bounds(a), right = gs_bounds(b);
  if (gs_same_term(a, b) || left.low > right.high)
    return gs_const(gs_same_term(a, b));
  bool open = (left.high == INT64_MAX && a.node && !a.node->var) || (right.low == INT64_MIN && b.node && !b.node->var);
  if (left.high <= right.low && (!open || gs_is(b, INT64_MAX) || gs_is(a, INT64_MIN)))
    return GS_TRUE;
  if (a.node && !b.node && is_choice(a))
    return either(terms, a.node->args[0], gs_le(terms, a.node->args[1], b), gs_le(terms, a.node->args[2], b));
  if (gs_is_extreme_of(a, GS_TERM_MIN, b) || gs_is_extreme_of(b, GS_TERM_MAX, a))
    return GS_TRUE;
  gs_term excess = difference(terms, a, b);
  if (!excess.node)
    return gs_const(excess.value <= 0);
  gs_linear sum = gs_linear_of(&excess);
  int64_t divisor = gs_content(sum);
  return unary(terms, GS_TERM_AT_MOST, gs_rescale(terms, sum, divisor, -gs_floor_div(-sum.constant, divisor)), 0);
}

gs_term gs_lt(gs_terms *terms, gs_term a, gs_term b) { return gs_not(terms, gs_le(terms, b, a)); }

gs_term gs_member(gs_terms *terms, gs_term dtype, gs_dtype_set set) {
  set &= GS_ALL_DTYPES;
  if (!dtype.node)
    return gs_const(dtype.value > 0 && dtype.value < GS_DTYPE_COUNT && (set & GS_DTYPE_BIT(dtype.value)));
  if (is_choice(dtype))
    return either(terms, dtype.node->args[0], gs_member(terms, dtype.node->args[1], set),
                  gs_member(terms, dtype.node->args[2], set));
  return unary(terms, GS_TERM_MEMBER, dtype, (int64_t)set);
}

gs_term gs_not(gs_terms *terms, gs_term a) {
  if (!a.node)
    return gs_const(!a.value);
  if (a.node->kind == GS_TERM_NOT)
    return a.node->args[0];
  if (a.node->kind == GS_TERM_AT_MOST) {
    gs_linear sum = gs_linear_of(&a.node->args[0]);
    if (sum.constant > INT64_MIN + 1)
      return unary(terms, GS_TERM_AT_MOST, gs_rescale(terms, sum, -1, 1 - sum.constant), 0);
  }
  return unary(terms, GS_TERM_NOT, a, 0);
}

static bool negates(gs_term a, gs_term b) { return gs_is_kind(a, GS_TERM_NOT) && gs_same_term(a.node->args[0], b); }

static gs_term connect(gs_terms *terms, gs_term_kind kind, gs_term a, gs_term b) {
  int64_t neutral = kind == GS_TERM_AND;
  if (!a.node || !b.node)
    return a.node ? (b.value == neutral ? a : b) : a.value == neutral ? b : a;
  if (gs_same_term(a, b))
    return a;
  if (negates(a, b) || negates(b, a))
    return gs_const(!neutral);
  return gs_intern(terms, (gs_term_node){kind, 0, 2, (gs_term[]){a, b}});
}

gs_term gs_and(gs_terms *terms, gs_term a, gs_term b) { return connect(terms, GS_TERM_AND, a, b); }

gs_term gs_or(gs_terms *terms, gs_term a, gs_term b) { return connect(terms, GS_TERM_OR, a, b); }

gs_term gs_implies(gs_terms *terms, gs_term a, gs_term b) { return gs_or(terms, gs_not(terms, a), b); }

typedef struct substitution {
  gs_terms *terms;
  const gs_term *replacements;
  gs_term *done; // by node id, for large terms; else NULL
  bool *is_done;
} substitution;

static gs_term substitute(const substitution *job, gs_term term);

static gs_term rebuild(const substitution *job, const gs_term_node *node) {
  gs_terms *terms = job->terms;
  gs_term result = gs_const(node->kind == GS_TERM_SUM ? node->constant : 1), args[3] = {{0}};
  for (size_t i = 0; i < node->count; i++) {
    gs_term arg = substitute(job, node->args[i]);
    if (node->kind == GS_TERM_SUM)
      result = gs_add(terms, result, gs_mul(terms, arg, gs_const(node->coefficients[i])));
    else if (node->kind == GS_TERM_PRODUCT)
      result = gs_mul(terms, result, arg);
    else if (node->kind == GS_TERM_IF && i == 0 && !arg.node)
      return substitute(job, node->args[arg.value ? 1 : 2]);
    else
      args[i] = arg;
  }
  switch (node->kind) {
  case GS_TERM_DIV:
    return gs_div(terms, args[0], args[1]);
  case GS_TERM_MOD:
    return gs_mod(terms, args[0], args[1]);
  case GS_TERM_MIN:
    return gs_min(terms, args[0], args[1]);
  case GS_TERM_MAX:
    return gs_max(terms, args[0], args[1]);
  case GS_TERM_IF:
    return gs_if(terms, args[0], args[1], args[2]);
  case GS_TERM_ZERO:
    return gs_eq(terms, args[0], gs_const(0));
  case GS_TERM_AT_MOST:
    return gs_le(terms, args[0], gs_const(0));
  case GS_TERM_MEMBER:
    return gs_member(terms, args[0], (gs_dtype_set)node->constant);
  case GS_TERM_NOT:
    return gs_not(terms, args[0]);
  case GS_TERM_AND:
  case GS_TERM_OR:
    return connect(terms, node->kind, args[0], args[1]);
  default:
    return result;
  }
}

static gs_term substitute(const substitution *job, gs_term term) {
  const gs_term_node *node = term.node;
  if (!node)
    return term;
  if (node->var && job->replacements)
    return job->replacements[node->var->index];
  if (node->var)
    return node->var->current.low == node->var->current.high ? gs_const(node->var->current.low) : term;
  if (!job->done)
    return rebuild(job, node);
  if (!job->is_done[node->id])
    job->done[node->id] = rebuild(job, node);
  job->is_done[node->id] = true;
  return job->done[node->id];
}

gs_term gs_substitute(gs_terms *terms, gs_term term, const gs_term *replacements) {
  substitution job = {terms, replacements};
  if (term.node && term.node->weight > 64) {
    job.done = GS_ARRAY(terms->arena, gs_term, term.node->id + 1);
    job.is_done = GS_ARRAY(terms->arena, bool, term.node->id + 1);
  }
  return substitute(&job, term);
}
