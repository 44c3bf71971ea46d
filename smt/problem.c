// From a path's constraints to problems. Nothing here recurses over integer terms, which may be as deep as a graph.
#include "smt/problem.h"

static void add_parts(gs_arena *arena, gs_literals *literals, gs_literal literal, bool conjuncts) {
  gs_literals pending = {0};
  for (;;) {
    const gs_term_node *node = literal.term.node;
    if (node && node->kind == GS_TERM_NOT) {
      literal = (gs_literal){node->args[0], !literal.holds, literal.origin};
      continue;
    }
    if (node && node->kind == (literal.holds == conjuncts ? GS_TERM_AND : GS_TERM_OR)) {
      for (size_t i = node->count; i-- > 0;)
        GS_PUSH(arena, &pending, (gs_literal){node->args[i], literal.holds, literal.origin});
    } else if (node || ((literal.term.value != 0) == literal.holds) != conjuncts) {
      GS_PUSH(arena, literals, literal);
    }
    if (!pending.count)
      return;
    literal = pending.items[--pending.count];
  }
}

void gs_add_conjuncts(gs_arena *arena, gs_literals *literals, gs_literal literal) {
  add_parts(arena, literals, literal, true);
}

void gs_add_disjuncts(gs_arena *arena, gs_literals *literals, gs_literal literal) {
  add_parts(arena, literals, literal, false);
}

gs_literals gs_question_literals(gs_arena *arena, const gs_path *path, const gs_question *question) {
  gs_literals literals = {0};
  size_t counted = question && question->prefix ? question->prefix - 1 : path->constraints.count;
  for (size_t i = 0; i < path->constraints.count; i++) {
    const gs_constraint *constraint = &path->constraints.items[i];
    bool always = constraint->kind == GS_NEED_CHOICE || constraint->kind == GS_NEED_DATA;
    if (constraint->assumed && (i < counted || always))
      gs_add_conjuncts(arena, &literals, (gs_literal){constraint->term, true, constraint});
  }
  for (size_t i = 0; question && i < question->goal_count; i++)
    gs_add_conjuncts(arena, &literals, (gs_literal){question->goals[i], true, NULL});
  return literals;
}

typedef GS_VEC(const gs_term_node *) node_stack;

static uint32_t find_leader(uint32_t *leaders, uint32_t at) {
  while (leaders[at] != at)
    at = leaders[at] = leaders[leaders[at]];
  return at;
}

// Union-find over the literals: two are joined when they reach the same node.
static uint32_t *join_literals(gs_arena *arena, const gs_terms *terms, const gs_literals *literals) {
  uint32_t *leaders = GS_ARRAY(arena, uint32_t, literals->count);
  uint32_t *reached_by = GS_ARRAY(arena, uint32_t, terms->node_count); // a literal's index, plus one
  node_stack pending = {0};
  for (uint32_t i = 0; i < literals->count; i++) {
    leaders[i] = i;
    if (literals->items[i].term.node)
      GS_PUSH(arena, &pending, literals->items[i].term.node);
    while (pending.count) {
      const gs_term_node *node = pending.items[--pending.count];
      if (reached_by[node->id]) {
        leaders[find_leader(leaders, reached_by[node->id] - 1)] = i;
        continue;
      }
      reached_by[node->id] = i + 1;
      for (size_t k = 0; k < node->count; k++)
        if (node->args[k].node)
          GS_PUSH(arena, &pending, node->args[k].node);
    }
  }
  return leaders;
}

gs_components gs_split_literals(gs_arena *arena, const gs_terms *terms, const gs_literals *literals) {
  uint32_t *leaders = join_literals(arena, terms, literals);
  uint32_t *group_of = GS_ARRAY(arena, uint32_t, literals->count);
  gs_components components = {0};
  for (size_t i = literals->count; i-- > 0;)
    if (leaders[i] == i) {
      group_of[i] = (uint32_t)components.count;
      GS_PUSH(arena, &components, (gs_literals){0});
    }
  for (uint32_t i = 0; components.items && i < literals->count; i++) {
    gs_literals *group = &components.items[group_of[find_leader(leaders, i)]];
    GS_PUSH(arena, group, literals->items[i]);
  }
  return components;
}

gs_interval gs_var_range(const gs_terms *terms, const gs_var *var) {
  gs_interval range = var->declared;
  if (var->kind == GS_VAR_STRING) {
    int64_t last = (int64_t)terms->strings.count - 1;
    range = (gs_interval){range.low > 0 ? range.low : 0, range.high < last ? range.high : last};
  }
  return range;
}

static uint32_t add_cell(gs_arena *arena, gs_problem *problem, gs_cell cell) {
  uint32_t index = (uint32_t)problem->cells.count;
  GS_PUSH(arena, &problem->cells, cell);
  if (cell.var)
    GS_PUSH(arena, &problem->vars, index);
  return index;
}

// The cell of a constant, or of a node that has been compiled. `places` holds a cell's index, plus one.
static uint32_t cell_of(gs_arena *arena, gs_problem *problem, gs_term term, const uint32_t *places) {
  if (term.node)
    return places[term.node->id] - 1;
  return add_cell(arena, problem, (gs_cell){.kind = GS_TERM_SUM, .constant = term.value});
}

static uint32_t compile_node(gs_arena *arena, gs_problem *problem, const gs_terms *terms, const gs_term_node *node,
                             const uint32_t *places) {
  if (node->kind == GS_TERM_VAR)
    return add_cell(arena, problem,
                    (gs_cell){.kind = GS_TERM_VAR, .var = node->var, .range = gs_var_range(terms, node->var)});
  uint32_t *args = GS_ARRAY(arena, uint32_t, node->count);
  for (size_t i = 0; i < node->count; i++)
    args[i] = cell_of(arena, problem, node->args[i], places);
  return add_cell(arena, problem,
                  (gs_cell){node->kind, (uint32_t)node->count, args, node->coefficients, node->constant});
}

gs_problem gs_compile_problem(gs_arena *arena, const gs_terms *terms, const gs_literals *literals, uint32_t *places) {
  gs_problem problem = {0};
  node_stack pending = {0}, compiled = {0};
  GS_EACH (literal, *literals) {
    if (literal->term.node)
      GS_PUSH(arena, &pending, literal->term.node);
    while (pending.count) {
      size_t height = pending.count;
      const gs_term_node *node = pending.items[height - 1];
      for (size_t i = node->count; i-- > 0;)
        if (node->args[i].node && !places[node->args[i].node->id])
          GS_PUSH(arena, &pending, node->args[i].node);
      if (pending.count > height)
        continue;
      pending.count--;
      if (!places[node->id]) {
        places[node->id] = compile_node(arena, &problem, terms, node, places) + 1;
        GS_PUSH(arena, &compiled, node);
      }
    }
    gs_demand demand = {cell_of(arena, &problem, literal->term, places), literal->holds};
    GS_PUSH(arena, &problem.demands, demand);
  }
  GS_EACH (node, compiled)
    places[(*node)->id] = 0;
  return problem;
}

bool gs_has_magnitude(const gs_var *var) { return var->kind != GS_VAR_DTYPE && var->kind != GS_VAR_STRING; }

static uint32_t add_magnitude(gs_arena *arena, gs_problem *problem, uint32_t var) {
  static const int64_t minus_one = -1;
  if (problem->cells.items[var].range.low >= 0)
    return var;
  uint32_t *both = GS_ARRAY(arena, uint32_t, 2);
  both[0] = var;
  both[1] = add_cell(arena, problem, (gs_cell){GS_TERM_SUM, 1, both, &minus_one});
  return add_cell(arena, problem, (gs_cell){GS_TERM_MAX, 2, both});
}

gs_problem gs_limit_problem(gs_arena *arena, const gs_problem *problem, int64_t limit) {
  gs_problem limited = *problem;
  GS_UNSHARE(arena, &limited.cells);
  GS_UNSHARE(arena, &limited.demands);
  uint32_t *magnitudes = GS_ARRAY(arena, uint32_t, problem->vars.count), count = 0;
  int64_t *ones = GS_ARRAY(arena, int64_t, problem->vars.count);
  GS_EACH (var, problem->vars)
    if (gs_has_magnitude(problem->cells.items[*var].var)) {
      ones[count] = 1;
      magnitudes[count++] = add_magnitude(arena, &limited, *var);
    }
  uint32_t *excess = GS_NEW(arena, uint32_t);
  *excess = add_cell(arena, &limited, (gs_cell){GS_TERM_SUM, count, magnitudes, ones, -limit});
  gs_demand demand = {add_cell(arena, &limited, (gs_cell){GS_TERM_AT_MOST, 1, excess}), true};
  GS_PUSH(arena, &limited.demands, demand);
  return limited;
}

// Six bits a byte, none of them NUL; only the last is below 128.
static void put_number(gs_text *key, int64_t number) {
  uint64_t bits = number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1;
  unsigned char bytes[11];
  size_t size = 0;
  for (; bits >= 64; bits >>= 6)
    bytes[size++] = 128 | (bits & 63);
  bytes[size++] = 64 | bits;
  gs_put_bytes(key, bytes, size);
}

const char *gs_problem_key(gs_arena *arena, const gs_problem *problem) {
  gs_text key = {.arena = arena};
  put_number(&key, (int64_t)problem->cells.count);
  GS_EACH (cell, problem->cells) {
    put_number(&key, cell->kind + 16 * (int64_t)cell->count);
    put_number(&key, cell->constant);
    for (uint32_t i = 0; i < cell->count; i++) {
      put_number(&key, cell->args[i]);
      if (cell->kind == GS_TERM_SUM)
        put_number(&key, cell->coefficients[i]);
    }
    if (cell->var) {
      put_number(&key, 2 * cell->var->kind + cell->var->has_usual);
      put_number(&key, cell->var->usual);
      put_number(&key, cell->range.low);
      put_number(&key, cell->range.high);
    }
  }
  GS_EACH (demand, problem->demands)
    put_number(&key, 2 * (int64_t)demand->cell + demand->holds);
  return gs_text_string(&key);
}

// Folds argument `i` into the value so far. False on overflow.
static bool accumulate(const gs_cell *cell, uint32_t i, int64_t argument, int64_t *value) {
  switch (cell->kind) {
  case GS_TERM_SUM:
    return !__builtin_mul_overflow(argument, cell->coefficients[i], &argument) &&
           !__builtin_add_overflow(*value, argument, value);
  case GS_TERM_PRODUCT:
    return !__builtin_mul_overflow(i ? *value : 1, argument, value);
  case GS_TERM_MIN:
  case GS_TERM_AND:
    *value = !i || argument < *value ? argument : *value;
    return true;
  default:
    *value = !i || argument > *value ? argument : *value;
    return true;
  }
}

static bool evaluate_cell(const gs_cell *cell, const int64_t *values, int64_t *value) {
  int64_t first = cell->count ? values[cell->args[0]] : 0;
  switch (cell->kind) {
  case GS_TERM_VAR:
    return true;
  case GS_TERM_DIV:
    *value = gs_floor_div(first, values[cell->args[1]]);
    return first != INT64_MIN || values[cell->args[1]] != -1;
  case GS_TERM_MOD:
    *value = gs_floor_mod(first, values[cell->args[1]]);
    return true;
  case GS_TERM_IF:
    *value = values[cell->args[first ? 1 : 2]];
    return true;
  case GS_TERM_ZERO:
  case GS_TERM_NOT:
    *value = first == 0;
    return true;
  case GS_TERM_AT_MOST:
    *value = first <= 0;
    return true;
  case GS_TERM_MEMBER:
    *value = first >= 0 && first < 64 && ((uint64_t)cell->constant >> first & 1);
    return true;
  default:
    *value = cell->constant;
    for (uint32_t i = 0; i < cell->count; i++)
      if (!accumulate(cell, i, values[cell->args[i]], value))
        return false;
    return true;
  }
}

gs_answer gs_check_values(const gs_problem *problem, int64_t *values) {
  for (size_t i = 0; i < problem->cells.count; i++) {
    const gs_cell *cell = &problem->cells.items[i];
    if (cell->var && (values[i] < cell->range.low || values[i] > cell->range.high))
      return GS_UNSAT;
    if (!evaluate_cell(cell, values, &values[i]))
      return GS_UNKNOWN_ANSWER;
  }
  GS_EACH (demand, problem->demands)
    if ((values[demand->cell] != 0) != demand->holds)
      return GS_UNSAT;
  return GS_SAT;
}
