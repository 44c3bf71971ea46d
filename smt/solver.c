// The solver's front: cuts a question into independent problems, and gives each to the cheapest thing that answers it.
// In order: a short search, the memory of earlier answers, a longer search, Z3.
#include "smt/solver.h"

#include <stdlib.h>
#include <string.h>

#include "smt/search.h"
#include "smt/z3_backend.h"

// Budgets of the search, in failed tries.
enum { SHORT_RUN = 8, RANDOM_RUN = 12, RANDOM_RUNS = 6, QUICK_RUNS = 2 };
static const size_t long_runs[] = {24, 48, 200};
enum { MEMORY_BYTES = 32 << 20, CORE_UNKNOWNS = 2 };

// The answer to a problem that the short search left open.
typedef struct memo {
  gs_z3_answer result;
  bool by_z3;
  int64_t *values; // of the problem's variables
} memo;

struct gs_solver {
  gs_arena *scratch; // of one question
  gs_map memos;      // by gs_problem_key, in an arena of their own
  size_t memo_bytes;
  gs_map notes;
  gs_z3 *z3;
  bool z3_only;
  gs_solver_counts counts;
  const char *reason;
};

// One question being answered.
typedef struct inquiry {
  gs_solver *solver;
  const gs_terms *terms;
  bool search_only, quick;
  gs_drawer *drawer; // NULL for a plain witness
  uint32_t *places;  // see gs_compile_problem
  int64_t *witness;
  bool *assigned; // the variables that a problem gave a value
  bool needed_z3;
} inquiry;

gs_solver *gs_solver_new(gs_arena *arena) {
  gs_solver *solver = GS_NEW(arena, gs_solver);
  *solver = (gs_solver){.scratch = gs_arena_child(arena),
                        .memos.arena = gs_arena_child(arena),
                        .notes.arena = gs_arena_child(arena),
                        .z3 = gs_z3_new(arena),
                        .reason = ""};
  return solver;
}

void gs_solver_use_z3(gs_solver *solver) { solver->z3_only = true; }
bool gs_solver_uses_z3(const gs_solver *solver) { return solver->z3_only; }

gs_solver *gs_solver_like(gs_arena *arena, const gs_solver *other) {
  gs_solver *solver = gs_solver_new(arena);
  solver->z3_only = other->z3_only;
  return solver;
}

gs_solver_counts gs_solver_counted(const gs_solver *solver) { return solver->counts; }
gs_map *gs_solver_notes(gs_solver *solver) { return &solver->notes; }
const char *gs_solver_reason(const gs_solver *solver) { return solver->reason; }

static void remember(gs_solver *solver, const char *key, memo found, const gs_problem *problem, const int64_t *values) {
  gs_arena *arena = solver->memos.arena;
  const gs_indices *vars = &problem->vars;
  if (solver->memo_bytes > MEMORY_BYTES) {
    gs_arena_reset(arena);
    solver->memos = (gs_map){.arena = arena};
    solver->memo_bytes = 0;
  }
  if (found.result.answer == GS_SAT) {
    found.values = GS_ARRAY(arena, int64_t, vars->count);
    for (size_t i = 0; i < vars->count; i++)
      found.values[i] = values[vars->items[i]];
  }
  gs_map_set(&solver->memos, gs_strdup(arena, key), gs_duplicate(arena, &found, 1, sizeof found));
  solver->memo_bytes += strlen(key) + vars->count * sizeof(int64_t) + 4 * sizeof found;
}

static gs_answer needs_z3(gs_solver *solver) {
  solver->reason = "the search found no answer, and Z3 was not asked";
  return GS_UNKNOWN_ANSWER;
}

static gs_answer recall(inquiry *asked, const memo *known, const gs_problem *problem, int64_t *values) {
  const gs_indices *vars = &problem->vars;
  if (known->by_z3 && asked->search_only)
    return needs_z3(asked->solver);
  for (size_t i = 0; known->values && i < vars->count; i++)
    values[vars->items[i]] = known->values[i];
  if (known->result.answer == GS_UNKNOWN_ANSWER)
    asked->solver->reason = known->result.reason;
  asked->solver->counts.hard_work += known->result.hard_work;
  asked->needed_z3 |= known->by_z3;
  return known->result.answer;
}

// The answer depends on the problem alone: that is what lets it be remembered.
// Without a `search`, Z3 gives it.
static gs_answer solve_thoroughly(inquiry *asked, const gs_problem *problem, gs_search *search, int64_t *values) {
  gs_solver *solver = asked->solver;
  const char *key = gs_problem_key(solver->scratch, problem);
  const memo *known = gs_map_get(&solver->memos, key);
  solver->counts.cache_hits += known != NULL;
  if (known)
    return recall(asked, known, problem, values);
  if (search)
    memset(search->weights, 0, problem->cells.count * sizeof *search->weights);
  memo found = {{GS_UNKNOWN_ANSWER}};
  for (size_t i = 0; search && i < GS_COUNT(long_runs) && found.result.answer == GS_UNKNOWN_ANSWER; i++)
    found.result.answer = gs_search_run(search, NULL, long_runs[i]);
  if (found.result.answer == GS_UNKNOWN_ANSWER) {
    if (asked->search_only)
      return needs_z3(solver);
    found.by_z3 = true;
    solver->counts.z3_calls++;
    found.result = gs_z3_solve(solver->z3, solver->scratch, problem, values);
  }
  remember(solver, key, found, problem, values);
  return recall(asked, &found, problem, values);
}

// The search only varies the witness that Z3 gives.
static gs_answer solve_by_z3(inquiry *asked, const gs_problem *problem, int64_t **values) {
  *values = GS_ARRAY(asked->solver->scratch, int64_t, problem->cells.count);
  gs_answer answer = solve_thoroughly(asked, problem, NULL, *values);
  gs_search search;
  if (answer == GS_SAT && asked->drawer && gs_search_start(&search, asked->solver->scratch, problem)) {
    search.values = *values;
    gs_search_shake(&search, asked->drawer);
  }
  return answer;
}

// On GS_SAT, `*values` has those of the problem's variables, by cell.
static gs_answer solve_problem(inquiry *asked, const gs_problem *problem, int64_t **values) {
  if (asked->solver->z3_only)
    return solve_by_z3(asked, problem, values);
  gs_search search;
  if (!gs_search_start(&search, asked->solver->scratch, problem))
    return GS_UNSAT;
  *values = search.values;
  gs_answer answer = GS_UNKNOWN_ANSWER;
  if (!asked->drawer)
    answer = gs_search_run(&search, NULL, SHORT_RUN + problem->vars.count);
  size_t runs = asked->quick ? QUICK_RUNS : RANDOM_RUNS;
  for (size_t run = 0; asked->drawer && run < runs && answer == GS_UNKNOWN_ANSWER; run++)
    answer = gs_search_run(&search, asked->drawer, RANDOM_RUN + 2 * problem->vars.count);
  if (answer != GS_UNKNOWN_ANSWER)
    return answer;
  if (asked->quick)
    return needs_z3(asked->solver);
  answer = solve_thoroughly(asked, problem, &search, search.values);
  if (answer == GS_SAT && asked->drawer)
    gs_search_shake(&search, asked->drawer);
  return answer;
}

static void keep_values(inquiry *asked, const gs_problem *problem, const int64_t *values) {
  GS_EACH (cell, problem->vars) {
    uint32_t index = problem->cells.items[*cell].var->index;
    asked->witness[index] = values[*cell];
    asked->assigned[index] = true;
  }
}

static gs_answer solve_components(inquiry *asked, const gs_components *components) {
  gs_answer answer = GS_SAT;
  GS_EACH (component, *components) {
    gs_problem problem = gs_compile_problem(asked->solver->scratch, asked->terms, component, asked->places);
    int64_t *values = NULL;
    gs_answer part = solve_problem(asked, &problem, &values);
    if (part == GS_UNSAT)
      return GS_UNSAT;
    if (part == GS_SAT)
      keep_values(asked, &problem, values);
    else
      answer = part;
  }
  return answer;
}

static gs_components split(inquiry *asked, const gs_literals *literals) {
  return gs_split_literals(asked->solver->scratch, asked->terms, literals);
}

// A goal such as "some dimension differs" ties together problems that are otherwise apart. Taking its cases one by one
// keeps them small, and alike from one question to the next.
static gs_answer solve_by_cases(inquiry *asked, const gs_literals *literals, const gs_literals *cases) {
  gs_answer answer = GS_UNSAT;
  gs_literals narrowed = *literals;
  GS_UNSHARE(asked->solver->scratch, &narrowed);
  GS_EACH (option, *cases) {
    narrowed.count = literals->count - 1;
    gs_add_conjuncts(asked->solver->scratch, &narrowed, *option);
    gs_components components = split(asked, &narrowed);
    gs_answer part = solve_components(asked, &components);
    if (part == GS_SAT)
      return GS_SAT;
    answer = part == GS_UNSAT ? answer : part;
  }
  return answer;
}

static gs_answer solve_literals(inquiry *asked, const gs_literals *literals) {
  gs_components components = split(asked, literals);
  gs_literals cases = {0};
  if (!asked->drawer && literals->count && !literals->items[literals->count - 1].origin)
    gs_add_disjuncts(asked->solver->scratch, &cases, literals->items[literals->count - 1]);
  gs_literals rest = {literals->items, literals->count - 1};
  if (cases.count > 1 && split(asked, &rest).count >= components.count)
    return solve_by_cases(asked, literals, &cases);
  return solve_components(asked, &components);
}

static int64_t total_magnitude(const inquiry *asked, const gs_problem *problem) {
  int64_t total = 0;
  GS_EACH (cell, problem->vars) {
    const gs_var *var = problem->cells.items[*cell].var;
    int64_t value = gs_has_magnitude(var) ? asked->witness[var->index] : 0;
    if (value == INT64_MIN || __builtin_add_overflow(total, llabs(value), &total))
      return INT64_MAX;
  }
  return total;
}

// Bisects on the total. A limit that the solver cannot decide counts as too low.
static void minimise(inquiry *asked, const gs_literals *component) {
  gs_arena *arena = asked->solver->scratch;
  gs_problem problem = gs_compile_problem(arena, asked->terms, component, asked->places);
  int64_t too_low = -1, best = total_magnitude(asked, &problem);
  // Most first witnesses are the smallest already.
  for (int64_t limit = best - 1; limit > too_low; limit = too_low + (best - 1 - too_low + 1) / 2) {
    gs_problem limited = gs_limit_problem(arena, &problem, limit);
    int64_t *values = NULL;
    if (solve_problem(asked, &limited, &values) == GS_SAT) {
      keep_values(asked, &problem, values);
      best = total_magnitude(asked, &problem);
    } else {
      too_low = limit;
    }
  }
}

static void minimise_all(inquiry *asked, const gs_literals *literals) {
  gs_components components = split(asked, literals);
  GS_EACH (component, components)
    minimise(asked, component);
}

// Gives a value to the variables that no problem has. False if one can have none.
static bool fill_free_variables(inquiry *asked, bool smallest) {
  GS_EACH (entry, asked->terms->vars) {
    gs_var var = **entry;
    gs_interval range = gs_var_range(asked->terms, &var);
    if (asked->assigned[var.index])
      continue;
    if (range.low > range.high)
      return false;
    gs_domain domain = {range.low, range.high};
    var.has_usual &= !smallest || !gs_has_magnitude(&var);
    if (asked->drawer && var.kind != GS_VAR_STRING) {
      asked->witness[var.index] = gs_draw_value(asked->drawer, &var, domain, (gs_hints){0}, 0);
      gs_remember_value(asked->drawer, &var, asked->witness[var.index]);
    } else {
      asked->witness[var.index] = gs_plain_value(&var, domain, (gs_hints){0}, 0);
    }
  }
  return true;
}

static inquiry begin(gs_solver *solver, const gs_path *path, bool search_only) {
  gs_arena_reset(solver->scratch);
  return (inquiry){.solver = solver,
                   .terms = &path->terms,
                   .search_only = search_only && !solver->z3_only,
                   .places = GS_ARRAY(solver->scratch, uint32_t, path->terms.node_count),
                   .witness = GS_ARRAY(solver->scratch, int64_t, path->terms.vars.count),
                   .assigned = GS_ARRAY(solver->scratch, bool, path->terms.vars.count)};
}

static const gs_literal *find_false(const gs_literals *literals) {
  GS_EACH (literal, *literals)
    if (gs_is_const(literal->term))
      return literal;
  return NULL;
}

gs_answer gs_solve(gs_solver *solver, gs_path *path, const gs_question *question, int64_t **witness) {
  gs_question settings = question ? *question : (gs_question){0};
  if (path->terms.overflowed) {
    solver->reason = "arithmetic overflows 64 bits";
    return GS_UNKNOWN_ANSWER;
  }
  inquiry asked = begin(solver, path, settings.search_only);
  gs_drawer drawer = {.random = settings.random};
  asked.quick = settings.quick;
  asked.drawer = settings.random ? &drawer : NULL;
  gs_literals literals = gs_question_literals(solver->scratch, path, question);
  bool folded = find_false(&literals), smallest = settings.smallest && !settings.random && witness;
  gs_answer answer = folded ? GS_UNSAT : solve_literals(&asked, &literals);
  if (answer == GS_SAT && !fill_free_variables(&asked, smallest))
    answer = GS_UNSAT;
  if (answer == GS_SAT && smallest)
    minimise_all(&asked, &literals);
  if (answer == GS_SAT && witness)
    *witness = gs_duplicate(path->arena, asked.witness, path->terms.vars.count, sizeof(int64_t));
  ++*(folded || !literals.count ? &solver->counts.folded
      : asked.needed_z3         ? &solver->counts.z3
                                : &solver->counts.searched);
  return answer;
}

static gs_answer solve_afresh(gs_solver *solver, const gs_path *path, const gs_literals *literals) {
  inquiry asked = begin(solver, path, false);
  return solve_literals(&asked, literals);
}

// Drops what the conflict does not need: in halves, then quarters, down to single literals. Later ones go first, so
// that the earliest conflict remains. Goals stay.
static void shrink_conflict(gs_solver *solver, gs_path *path, gs_literals *conflict) {
  gs_literals rest = *conflict;
  GS_UNSHARE(path->arena, &rest);
  unsigned unknowns = 0;
  for (size_t width = conflict->count; width > 1;) {
    width = (width + 1) / 2;
    for (size_t end = conflict->count, start; end > 0 && unknowns < CORE_UNKNOWNS; end = start) {
      start = end > width ? end - width : 0;
      rest.count = 0;
      for (size_t i = 0; i < conflict->count; i++)
        if (i < start || i >= end || !conflict->items[i].origin)
          rest.items[rest.count++] = conflict->items[i];
      gs_answer answer = rest.count < conflict->count ? solve_afresh(solver, path, &rest) : GS_SAT;
      unknowns += answer == GS_UNKNOWN_ANSWER;
      if (answer == GS_UNSAT) {
        memcpy(conflict->items, rest.items, rest.count * sizeof *rest.items);
        conflict->count = rest.count;
      }
    }
  }
}

gs_core gs_unsat_core(gs_solver *solver, gs_path *path, const gs_question *question) {
  gs_literals conflict = gs_question_literals(path->arena, path, question);
  const gs_literal *absurd = find_false(&conflict);
  if (absurd)
    conflict = (gs_literals){conflict.items + (absurd - conflict.items), 1};
  else
    shrink_conflict(solver, path, &conflict);
  gs_core core = {0};
  GS_EACH (literal, conflict)
    if (literal->origin && !(core.count && core.items[core.count - 1] == literal->origin))
      GS_PUSH(path->arena, &core, literal->origin);
  return core;
}
