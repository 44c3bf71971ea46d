// Evaluating terms: on a witness, and on intervals.
#include "smt/term_store.h"

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }
static bool is_point(gs_interval a) { return a.low == a.high; }
static gs_interval hull(gs_interval a, gs_interval b) {
  return (gs_interval){least(a.low, b.low), most(a.high, b.high)};
}
static gs_interval truth(bool always, bool never) { return (gs_interval){always, !never}; }

// An end that left 64 bits must stay a true bound, and must not make the interval a point.
static gs_interval plus(gs_interval a, gs_interval b) {
  gs_interval sum;
  bool open_below = (a.low == INT64_MIN && !is_point(a)) || (b.low == INT64_MIN && !is_point(b));
  bool open_above = (a.high == INT64_MAX && !is_point(a)) || (b.high == INT64_MAX && !is_point(b));
  if (__builtin_add_overflow(a.low, b.low, &sum.low) || open_below)
    sum.low = open_below || a.low < 0 ? INT64_MIN : INT64_MAX - 1;
  if (__builtin_add_overflow(a.high, b.high, &sum.high) || open_above)
    sum.high = open_above || a.high > 0 ? INT64_MAX : INT64_MIN + 1;
  return sum;
}

static gs_interval corner(int64_t a, int64_t b, bool open) {
  int64_t product;
  if (!__builtin_mul_overflow(a, b, &product) && !(open && product))
    return (gs_interval){product, product};
  return (a < 0) != (b < 0) ? (gs_interval){INT64_MIN, INT64_MIN + 1} : (gs_interval){INT64_MAX - 1, INT64_MAX};
}

static gs_interval times(gs_interval a, gs_interval b) {
  if (is_point(a) && is_point(b))
    return corner(a.low, b.low, false);
  bool a_low = a.low == INT64_MIN, a_high = a.high == INT64_MAX, b_low = b.low == INT64_MIN,
       b_high = b.high == INT64_MAX;
  return hull(hull(corner(a.low, b.low, a_low || b_low), corner(a.low, b.high, a_low || b_high)),
              hull(corner(a.high, b.low, a_high || b_low), corner(a.high, b.high, a_high || b_high)));
}

static gs_interval quotient(gs_interval a, gs_interval b) {
  if (is_point(b) && b.low == 0)
    return b;
  if (is_point(a) && is_point(b) && !(a.low == INT64_MIN && b.low == -1))
    return (gs_interval){gs_floor_div(a.low, b.low), gs_floor_div(a.low, b.low)};
  if (b.low > 0) {
    int64_t low = least(gs_floor_div(a.low, b.low), gs_floor_div(a.low, b.high));
    int64_t high = most(gs_floor_div(a.high, b.low), gs_floor_div(a.high, b.high));
    if (b.high == INT64_MAX)
      return (gs_interval){a.low == INT64_MIN ? a.low : least(low, 0), a.high == INT64_MAX ? a.high : most(high, -1)};
    return (gs_interval){a.low == INT64_MIN ? a.low : low, a.high == INT64_MAX ? a.high : high};
  }
  gs_interval range = hull(a, (gs_interval){0, 0});
  return b.low == 0 ? range : hull(range, times(a, (gs_interval){-1, -1}));
}

static gs_interval rest(gs_interval a, gs_interval b) {
  if (is_point(a) && is_point(b))
    return b.low ? (gs_interval){gs_floor_mod(a.low, b.low), gs_floor_mod(a.low, b.low)} : b;
  if (a.low >= 0 && a.high < b.low)
    return a;
  int64_t high = b.high <= 0 ? 0 : b.high == INT64_MAX ? b.high : b.high - 1;
  return (gs_interval){b.low >= 0           ? 0
                       : b.low == INT64_MIN ? b.low
                                            : b.low + 1,
                       a.low >= 0 ? least(high, a.high) : high};
}

static gs_interval membership(gs_interval a, gs_dtype_set set) {
  if (a.high < 0 || a.low > 62)
    return truth(false, true);
  gs_dtype_set possible = (GS_DTYPE_BIT(least(a.high, 62) + 1) - 1) & ~(GS_DTYPE_BIT(most(a.low, 0)) - 1);
  return truth(a.low >= 0 && a.high <= 62 && !(possible & ~set), !(possible & set));
}

// For nodes of up to three arguments.
static gs_interval apply(const gs_term_node *node, gs_interval a, gs_interval b, gs_interval c) {
  switch (node->kind) {
  case GS_TERM_DIV:
    return quotient(a, b);
  case GS_TERM_MOD:
    return rest(a, b);
  case GS_TERM_MIN:
  case GS_TERM_AND:
    return (gs_interval){least(a.low, b.low), least(a.high, b.high)};
  case GS_TERM_MAX:
  case GS_TERM_OR:
    return (gs_interval){most(a.low, b.low), most(a.high, b.high)};
  case GS_TERM_IF:
    return a.low ? b : a.high ? hull(b, c) : c;
  case GS_TERM_ZERO:
    return truth(a.low == 0 && a.high == 0, a.low > 0 || a.high < 0);
  case GS_TERM_AT_MOST:
    return truth(a.high <= 0, a.low > 0);
  case GS_TERM_MEMBER:
    return membership(a, (gs_dtype_set)node->constant);
  default:
    return truth(!a.high, a.low);
  }
}

static gs_interval argument(gs_term term, const gs_interval *ranges) {
  return ranges ? gs_estimate(term, ranges) : gs_bounds(term);
}

gs_interval gs_node_interval(const gs_term_node *node, const gs_interval *ranges) {
  gs_interval first = argument(node->args[0], ranges), none = {0, 0};
  if (node->kind == GS_TERM_SUM) {
    gs_interval sum = {node->constant, node->constant};
    for (size_t i = 0; i < node->count; i++) {
      gs_interval part = i ? argument(node->args[i], ranges) : first;
      int64_t factor = node->coefficients[i];
      sum = plus(sum, factor == 1 ? part : times(part, (gs_interval){factor, factor}));
    }
    return sum;
  }
  if (node->kind == GS_TERM_PRODUCT) {
    for (size_t i = 1; i < node->count; i++)
      first = times(first, argument(node->args[i], ranges));
    return first;
  }
  if (node->kind == GS_TERM_IF && is_point(first))
    return argument(node->args[first.low ? 1 : 2], ranges);
  if ((node->kind == GS_TERM_AND && !first.high) || (node->kind == GS_TERM_OR && first.low))
    return first;
  return apply(node, first, node->count > 1 ? argument(node->args[1], ranges) : none,
               node->count > 2 ? argument(node->args[2], ranges) : none);
}

// Terms share their parts, so a plain walk of a large one takes exponential time. These walks remember recent nodes.
enum { MEMO_SIZE = 1024, SMALL_TREE = 256 };

typedef struct memo {
  const gs_term_node *node;
  gs_interval value;
} memo;

static gs_interval estimate_shared(gs_term term, const gs_interval *ranges, memo *seen) {
  const gs_term_node *node = term.node;
  if (!node || node->weight <= SMALL_TREE / 16)
    return gs_estimate(term, ranges);
  if (seen[node->id % MEMO_SIZE].node == node)
    return seen[node->id % MEMO_SIZE].value;
  gs_interval value = {node->constant, node->constant}, args[3] = {{0}};
  for (size_t i = 0; i < node->count; i++) {
    gs_interval part = estimate_shared(node->args[i], ranges, seen);
    if (node->kind == GS_TERM_SUM)
      value = plus(value, times(part, (gs_interval){node->coefficients[i], node->coefficients[i]}));
    else if (node->kind == GS_TERM_PRODUCT)
      value = i ? times(value, part) : part;
    else
      args[i] = part;
  }
  if (node->kind > GS_TERM_PRODUCT)
    value = apply(node, args[0], args[1], args[2]);
  seen[node->id % MEMO_SIZE] = (memo){node, value};
  return value;
}

__attribute__((noinline)) static gs_interval estimate_large(gs_term term, const gs_interval *ranges) {
  memo seen[MEMO_SIZE] = {{0}};
  return estimate_shared(term, ranges, seen);
}

gs_interval gs_estimate(gs_term term, const gs_interval *ranges) {
  if (!term.node)
    return (gs_interval){term.value, term.value};
  if (term.node->var)
    return ranges[term.node->var->index];
  return term.node->weight > SMALL_TREE ? estimate_large(term, ranges) : gs_node_interval(term.node, ranges);
}

static bool evaluate(gs_term term, const int64_t *witness, memo *seen, int64_t *value);

static bool evaluate_node(const gs_term_node *node, const int64_t *witness, memo *seen, int64_t *value) {
  int64_t a, b = 0;
  if (node->kind == GS_TERM_SUM || node->kind == GS_TERM_PRODUCT) {
    *value = node->kind == GS_TERM_SUM ? node->constant : 1;
    for (size_t i = 0; i < node->count; i++)
      if (!evaluate(node->args[i], witness, seen, &a) ||
          (node->kind == GS_TERM_PRODUCT
               ? __builtin_mul_overflow(*value, a, value)
               : __builtin_mul_overflow(a, node->coefficients[i], &a) || __builtin_add_overflow(*value, a, value)))
        return false;
    return true;
  }
  if (!evaluate(node->args[0], witness, seen, &a))
    return false;
  if (node->kind == GS_TERM_IF)
    return evaluate(node->args[a ? 1 : 2], witness, seen, value);
  bool decided = (node->kind == GS_TERM_AND && !a) || (node->kind == GS_TERM_OR && a);
  if (node->count > 1 && !decided && !evaluate(node->args[1], witness, seen, &b))
    return false;
  gs_interval result = apply(node, (gs_interval){a, a}, (gs_interval){b, b}, (gs_interval){0, 0});
  *value = result.low;
  return is_point(result);
}

static bool evaluate(gs_term term, const int64_t *witness, memo *seen, int64_t *value) {
  const gs_term_node *node = term.node;
  if (!node || node->var) {
    *value = node ? witness[node->var->index] : term.value;
    return true;
  }
  if (seen && seen[node->id % MEMO_SIZE].node == node) {
    *value = seen[node->id % MEMO_SIZE].value.low;
    return true;
  }
  if (!evaluate_node(node, witness, seen, value))
    return false;
  if (seen)
    seen[node->id % MEMO_SIZE] = (memo){node, {*value, *value}};
  return true;
}

bool gs_evaluate(gs_term term, const int64_t *witness, int64_t *value) {
  if (!term.node || term.node->weight <= SMALL_TREE)
    return evaluate(term, witness, NULL, value);
  memo seen[MEMO_SIZE] = {{0}};
  return evaluate(term, witness, seen, value);
}

static void mark_vars(const gs_term_node *node, bool *marks, const gs_term_node **seen) {
  if (!node || (seen && seen[node->id % MEMO_SIZE] == node))
    return;
  if (node->var)
    marks[node->var->index] = true;
  for (size_t i = 0; i < node->count; i++)
    mark_vars(node->args[i].node, marks, seen);
  if (seen)
    seen[node->id % MEMO_SIZE] = node;
}

void gs_mark_vars(gs_term term, bool *seen) {
  if (!term.node || term.node->weight <= SMALL_TREE) {
    mark_vars(term.node, seen, NULL);
    return;
  }
  const gs_term_node *visited[MEMO_SIZE] = {0};
  mark_vars(term.node, seen, visited);
}
