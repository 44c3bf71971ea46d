// Each step gives one variable a value and propagates. A value that fails is taken out of the domain, which may narrow
// others in turn.
#include "smt/search.h"

#include <stdlib.h>

enum {
  MOST_VARIABLES = 2000, // the search recurses once for each
  FEW_VALUES = 32,       // a domain of this size is tried to the end
  TRIES = 4,             // in a larger one
  HINT_DEPTH = 4,
  HINT_BREADTH = 16,
};

static const gs_cell *cell_at(const gs_network *network, uint32_t cell) { return &network->problem->cells.items[cell]; }

static bool has_few_values(gs_domain domain) { return (uint64_t)domain.high - (uint64_t)domain.low < FEW_VALUES; }

static uint32_t end_of_parents(const gs_network *network, uint32_t cell) {
  uint32_t limit = network->first_parent[cell] + HINT_BREADTH, end = network->first_parent[cell + 1];
  return end < limit ? end : limit;
}

// A known number that the cell, or something just above it, must divide; or 0.
static int64_t find_multiple(const gs_network *network, uint32_t cell, int depth) {
  for (uint32_t i = network->first_parent[cell]; i < end_of_parents(network, cell); i++) {
    uint32_t above = network->parents[i];
    const gs_cell *parent = cell_at(network, above);
    gs_domain multiple = {0};
    if (parent->kind == GS_TERM_PRODUCT)
      multiple = network->domains[above];
    else if (parent->kind == GS_TERM_MOD && parent->args[1] == cell && !network->domains[above].high)
      multiple = network->domains[parent->args[0]];
    if (gs_is_fixed(multiple) && multiple.low)
      return llabs(multiple.low);
    bool passes_on = parent->kind == GS_TERM_PRODUCT || parent->kind == GS_TERM_IF || parent->kind == GS_TERM_MAX;
    int64_t found = passes_on && depth ? find_multiple(network, above, depth - 1) : 0;
    if (found)
      return found;
  }
  return 0;
}

static bool is_compared(const gs_network *network, uint32_t cell) {
  for (uint32_t i = network->first_parent[cell]; i < end_of_parents(network, cell); i++)
    if (cell_at(network, network->parents[i])->kind >= GS_TERM_ZERO)
      return true;
  return false;
}

// The value of `var` that makes the sum 0, if its other arguments are known.
static bool solve_for(const gs_network *network, const gs_cell *sum, uint32_t var, int64_t *root) {
  int64_t rest = sum->constant, coefficient = 0, part;
  for (uint32_t i = 0; i < sum->count; i++) {
    gs_domain domain = network->domains[sum->args[i]];
    if (sum->args[i] == var)
      coefficient = sum->coefficients[i];
    else if (!gs_is_fixed(domain) || __builtin_mul_overflow(domain.low, sum->coefficients[i], &part) ||
             __builtin_add_overflow(rest, part, &rest))
      return false;
  }
  if (!coefficient || rest < -GS_MAX_DIM || rest > GS_MAX_DIM)
    return false;
  *root = -rest / coefficient;
  return true;
}

static gs_hints find_hints(gs_search *search, uint32_t var) {
  const gs_network *network = &search->network;
  gs_hints hints = {.multiple = find_multiple(network, var, HINT_DEPTH)};
  size_t edges = 0;
  for (uint32_t i = network->first_parent[var]; i < end_of_parents(network, var); i++) {
    const gs_cell *parent = cell_at(network, network->parents[i]);
    int64_t root;
    if (parent->kind != GS_TERM_SUM || !is_compared(network, network->parents[i]) ||
        !solve_for(network, parent, var, &root) || !gs_allows(network->domains[var], root))
      continue;
    if (!edges++ || (search->drawer && gs_random_below(search->drawer->random, edges) == 0))
      hints = (gs_hints){hints.multiple, true, root};
  }
  return hints;
}

// The least value from `value` on that propagation accepts, which finds the next multiple or the other broadcast size.
static int64_t round_up(gs_network *network, uint32_t var, int64_t value) {
  size_t mark = network->changes.count;
  if (gs_network_restrict(network, var, value, GS_ENDLESS))
    value = network->domains[var].low;
  gs_network_undo(network, mark);
  return value;
}

static int64_t next_value(gs_search *search, uint32_t cell, unsigned tries) {
  const gs_var *var = cell_at(&search->network, cell)->var;
  gs_domain domain = search->network.domains[cell];
  bool numeric = gs_has_magnitude(var);
  gs_hints hints = numeric && (tries || search->drawer) ? find_hints(search, cell) : (gs_hints){0};
  if (!search->drawer)
    return gs_plain_value(var, domain, hints, tries);
  int64_t value = gs_draw_value(search->drawer, var, domain, hints, tries);
  if (numeric && tries)
    value = round_up(&search->network, cell, value);
  gs_remember_value(search->drawer, var, value);
  return value;
}

static bool finish(gs_search *search) {
  const gs_problem *problem = search->network.problem;
  GS_EACH (var, problem->vars)
    search->values[*var] = search->network.domains[*var].low;
  gs_answer answer = gs_check_values(problem, search->values);
  search->skipped |= answer == GS_UNKNOWN_ANSWER;
  return answer == GS_SAT;
}

// Gives values to the variables from `position` of the order on. The caller undoes what this changes.
static bool descend(gs_search *search, size_t position) {
  gs_network *network = &search->network;
  while (position < network->problem->vars.count && gs_is_fixed(network->domains[(uint32_t)search->order[position]]))
    position++;
  if (position == network->problem->vars.count)
    return finish(search);
  uint32_t var = (uint32_t)search->order[position];
  for (unsigned tries = 0;; tries++) {
    if (gs_is_fixed(network->domains[var]))
      return descend(search, position + 1);
    if (!search->budget || (tries >= TRIES && !has_few_values(network->domains[var]))) {
      search->skipped = true;
      break;
    }
    size_t mark = network->changes.count;
    int64_t value = next_value(search, var, tries);
    if (gs_network_restrict(network, var, value, value) && gs_is_fixed(network->domains[var]) &&
        descend(search, position + 1))
      return true;
    gs_network_undo(network, mark);
    search->budget -= search->budget > 0;
    if (!gs_network_exclude(network, var, value))
      break;
  }
  search->weights[var] += search->budget > 0;
  return false;
}

static int compare_keys(const void *a, const void *b) {
  uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
  return (left > right) - (left < right);
}

// Variables that have failed come first. Random runs then draw attributes, and let dimensions adapt to them; plain
// runs take those with few values.
static void order_variables(gs_search *search) {
  const gs_problem *problem = search->network.problem;
  for (size_t i = 0; i < problem->vars.count; i++) {
    uint32_t var = problem->vars.items[i], weight = search->weights[var];
    bool late = search->drawer ? problem->cells.items[var].var->kind == GS_VAR_DIM
                               : !has_few_values(search->network.domains[var]);
    uint64_t tie = search->drawer ? gs_random_below(search->drawer->random, 1 << 15) : 0;
    search->order[i] =
        (uint64_t)(weight < UINT16_MAX ? UINT16_MAX - weight : 0) << 48 | (uint64_t)late << 47 | tie << 32 | var;
  }
  qsort(search->order, problem->vars.count, sizeof *search->order, compare_keys);
}

bool gs_search_start(gs_search *search, gs_arena *arena, const gs_problem *problem) {
  *search = (gs_search){.values = GS_ARRAY(arena, int64_t, problem->cells.count),
                        .weights = GS_ARRAY(arena, uint32_t, problem->cells.count),
                        .order = GS_ARRAY(arena, uint64_t, problem->vars.count)};
  return gs_network_start(&search->network, arena, problem);
}

gs_answer gs_search_run(gs_search *search, gs_drawer *drawer, size_t budget) {
  if (search->network.problem->vars.count > MOST_VARIABLES)
    return GS_UNKNOWN_ANSWER;
  search->drawer = drawer;
  search->budget = budget;
  search->skipped = false;
  order_variables(search);
  bool found = descend(search, 0);
  gs_network_undo(&search->network, 0);
  return found ? GS_SAT : search->skipped ? GS_UNKNOWN_ANSWER : GS_UNSAT;
}

void gs_search_shake(gs_search *search, gs_drawer *drawer) {
  const gs_problem *problem = search->network.problem;
  for (unsigned round = 0; round < TRIES && problem->vars.count <= MOST_VARIABLES; round++)
    GS_EACH (var, problem->vars) {
      int64_t before = search->values[*var];
      search->values[*var] =
          gs_draw_value(drawer, problem->cells.items[*var].var, search->network.domains[*var], (gs_hints){0}, 0);
      if (gs_check_values(problem, search->values) != GS_SAT)
        search->values[*var] = before;
    }
}
