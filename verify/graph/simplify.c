// Short forms of dimensions: `H` for `2*((H+1)/2)` where H is even.
//
// Candidates are fitted to the term's values at a few valid sizes. One that matches them all goes to the solver.
#include "verify/graph/symbols.h"

#include <stdlib.h>

enum {
  SAMPLES = 12,
  MOST_FACTORS = 4,
  LONGEST_TERM = 400, // see term_length
  MOST_PROOFS = 1000,
  MOST_FAILED_PROOFS = 20,
};

struct gs_simplifier {
  const gs_analysis *analysis;
  gs_terms *terms;
  GS_VEC(int64_t *) samples;
  bool sampled;
  gs_term too_long;
  gs_term *results; // by node
  bool *done;
  size_t proofs, failed_proofs;
};

gs_simplifier *gs_simplifier_new(const gs_analysis *analysis) {
  gs_terms *terms = &analysis->path->terms;
  gs_simplifier *simplifier = GS_NEW(terms->arena, gs_simplifier);
  *simplifier = (gs_simplifier){analysis, terms, .results = GS_ARRAY(terms->arena, gs_term, terms->node_count),
                                .done = GS_ARRAY(terms->arena, bool, terms->node_count)};
  return simplifier;
}

static void count_tokens(gs_term term, size_t *count) {
  const gs_term_node *node = term.node;
  *count += node && node->kind == GS_TERM_SUM ? 1 + (node->constant != 0) : 1;
  for (size_t i = 0; node && i < node->count && *count <= LONGEST_TERM; i++) {
    *count += node->kind == GS_TERM_SUM && node->coefficients[i] != 1;
    count_tokens(node->args[i], count);
  }
}

// Roughly, how long the term is in print. Counting stops soon after LONGEST_TERM.
static size_t term_length(gs_term term) {
  size_t count = 0;
  count_tokens(term, &count);
  return count;
}

static bool is_polynomial(gs_term term) {
  for (size_t i = 0; term.node && i < term.node->count; i++)
    if (!is_polynomial(term.node->args[i]))
      return false;
  return !term.node || term.node->kind <= GS_TERM_PRODUCT;
}

// Valid sizes, from small to large, since short forms tend to agree by accident on small ones.
static void draw_samples(gs_simplifier *simplifier) {
  const gs_analysis *analysis = simplifier->analysis;
  gs_random random = gs_random_start(0, 0);
  for (int64_t i = 0; i < SAMPLES; i++) {
    gs_conditions goals = {0};
    GS_EACH (symbol, analysis->symbols) {
      int64_t least = symbol->needed.low + gs_random_between(&random, 0, 8 * i * i);
      if (least <= symbol->needed.high)
        GS_PUSH(simplifier->terms->arena, &goals, gs_le(simplifier->terms, gs_const(least), symbol->term));
    }
    gs_question question = {goals.items, goals.count, .random = &random, .search_only = true};
    int64_t *witness = NULL;
    if (gs_solve(analysis->solver, analysis->path, &question, &witness) != GS_SAT)
      gs_solve(analysis->solver, analysis->path, &(gs_question){.random = &random, .search_only = true}, &witness);
    if (witness)
      GS_PUSH(simplifier->terms->arena, &simplifier->samples, witness);
  }
  simplifier->sampled = true;
}

// Small enough that a product of two cannot overflow.
static bool sample(const gs_simplifier *simplifier, gs_term term, size_t index, int64_t *value) {
  return gs_evaluate(term, simplifier->samples.items[index], value) && *value >= -GS_MAX_DIM && *value <= GS_MAX_DIM;
}

// Replaces `*best` by the candidate, if that is shorter and proved equal.
static void offer(gs_simplifier *simplifier, gs_term *best, gs_term candidate) {
  if (term_length(candidate) >= term_length(*best) || simplifier->proofs == MOST_PROOFS ||
      simplifier->failed_proofs == MOST_FAILED_PROOFS)
    return;
  GS_EACH (witness, simplifier->samples) {
    int64_t wanted, got;
    if (!gs_evaluate(*best, *witness, &wanted) || !gs_evaluate(candidate, *witness, &got) || wanted != got)
      return;
  }
  simplifier->proofs++;
  if (gs_follows(simplifier->analysis, &simplifier->analysis->conditions, gs_eq(simplifier->terms, *best, candidate)))
    *best = candidate;
  else
    simplifier->failed_proofs++;
}

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : llabs(a); }

// Offers the line (p * base + b) / q through two samples at which `base` differs.
static void offer_line(gs_simplifier *simplifier, gs_term *best, gs_term base) {
  int64_t x0, y0, x1, y1;
  if (!sample(simplifier, base, 0, &x0) || !sample(simplifier, *best, 0, &y0))
    return;
  for (size_t i = 1; i < simplifier->samples.count; i++) {
    if (!sample(simplifier, base, i, &x1) || !sample(simplifier, *best, i, &y1) || x1 == x0)
      continue;
    int64_t divisor = common_divisor(y1 - y0, x1 - x0) * (x1 < x0 ? -1 : 1);
    int64_t p = (y1 - y0) / divisor, q = (x1 - x0) / divisor;
    if (llabs(p) > UINT16_MAX || q > UINT16_MAX)
      return;
    gs_terms *terms = simplifier->terms;
    gs_term numerator = gs_add(terms, gs_mul(terms, gs_const(p), base), gs_const(q * y0 - p * x0));
    offer(simplifier, best, gs_div(terms, numerator, gs_const(q)));
    return;
  }
}

// Offers a constant, and a line in each product of the term's symbols.
static void offer_fits(gs_simplifier *simplifier, gs_term *best) {
  size_t symbols[MOST_FACTORS], count = gs_symbols_in(simplifier->analysis, *best, symbols, MOST_FACTORS);
  int64_t value;
  if (sample(simplifier, *best, 0, &value))
    offer(simplifier, best, gs_const(value));
  for (unsigned subset = 1; count <= MOST_FACTORS && subset < 1u << count; subset++) {
    gs_term base = gs_const(1);
    for (size_t i = 0; i < count; i++)
      if (subset >> i & 1)
        base = gs_mul(simplifier->terms, base, simplifier->analysis->symbols.items[symbols[i]].term);
    offer_line(simplifier, best, base);
  }
}

static gs_term simplify(gs_simplifier *simplifier, gs_term term);

static void offer_parts(gs_simplifier *simplifier, gs_term *best, const gs_term_node *node) {
  gs_terms *terms = simplifier->terms;
  gs_term rebuilt = gs_const(node->kind == GS_TERM_SUM ? node->constant : 1);
  for (size_t i = node->kind == GS_TERM_IF; i < node->count; i++) {
    gs_term part = simplify(simplifier, node->args[i]);
    if (node->kind == GS_TERM_SUM)
      rebuilt = gs_add(terms, rebuilt, gs_mul(terms, gs_const(node->coefficients[i]), part));
    else if (node->kind == GS_TERM_PRODUCT)
      rebuilt = gs_mul(terms, rebuilt, part);
    else
      offer(simplifier, best, part);
  }
  // Its parts are proved equal already.
  if (node->kind <= GS_TERM_PRODUCT && term_length(rebuilt) < term_length(*best))
    *best = rebuilt;
}

static gs_term simplify(gs_simplifier *simplifier, gs_term term) {
  if (is_polynomial(term))
    return term;
  uint32_t id = term.node->id;
  if (!simplifier->done[id]) {
    if (!simplifier->sampled)
      draw_samples(simplifier);
    gs_term best = term;
    if (simplifier->samples.count)
      offer_fits(simplifier, &best);
    if (!is_polynomial(best))
      offer_parts(simplifier, &best, term.node);
    simplifier->results[id] = best;
    simplifier->done[id] = true;
  }
  return simplifier->results[id];
}

gs_term gs_simplify_dim(gs_simplifier *simplifier, gs_term dim) {
  if (gs_is_const(dim) || gs_has_data(dim))
    return dim;
  if (term_length(dim) <= LONGEST_TERM)
    return simplify(simplifier, dim);
  if (!simplifier->too_long.node)
    simplifier->too_long = gs_new_var(simplifier->terms, GS_VAR_DATA, "?", 0, GS_MAX_DIM);
  return simplifier->too_long;
}
