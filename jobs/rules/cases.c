// Makes cases by running a rule on random layouts, and solving for aims.
//
// An aim is one side of one comparison, `min`, `max` or division in a constraint or in an output's type. Aims that
// differ only in the axis that they speak of count as one, and each is pursued until it has its share of cases.
#include "jobs/rules/cases.h"

#include <math.h>
#include <string.h>

#include "frontend/frontend.h"

// The counts are for each round.
enum {
  LARGEST_NUMBER = 64,
  MAX_ELEMENTS = 1 << 16,
  PLAIN_CASES = 6, // valid, with no other aim
  MISSES = 4,      // after which an aim is given up
  IDLE_ATTEMPTS = 15,
  MAX_ATTEMPTS = 300,
  COSTLY_MISSES = 300,       // on which the solver gave up, for one rule
  COSTLY_MISSES_AT_ONCE = 5, // in one attempt
  MAX_PATHS = 40,            // tried in one attempt, for choices that can be met
};

typedef enum attempt_kind { STAY_VALID, BREAK_NUMBERS, BREAK_LAYOUT, ATTEMPT_KINDS } attempt_kind;

typedef struct progress {
  size_t hits, misses, attempt;
} progress;

typedef struct maker {
  gs_arena *arena, *own, *scratch; // for the cases, for the maker, and for one path
  const gs_case_options *options;
  gs_random *random;
  gs_solver *solver;
  gs_space space;
  gs_map aims, seen;
  gs_models cases;
  size_t attempt, costly_misses;
  // Of the current attempt.
  size_t *layout;
  size_t costly_misses_now;
  int64_t version;
  uint64_t wrong_form;
  gs_exec exec;
  gs_call call;
} maker;

bool gs_case_is_small(const gs_model *model) {
  GS_EACH (input, model->graph.inputs) {
    double count = 1;
    GS_EACH (dim, input->type.dims)
      count *= dim->size ? (double)dim->size : 1;
    if (count > MAX_ELEMENTS)
      return false;
  }
  return true;
}

// Layouts

// All zeros only looks for what a layout breaks.
typedef struct run_options {
  gs_trail *trail;
  bool for_cases, assuming, corners;
} run_options;

static void run_rule(maker *m, size_t decided, run_options options) {
  gs_arena_reset(m->scratch);
  gs_path *path = gs_path_new(m->scratch, options.trail);
  path->assuming = path->narrowing = options.assuming;
  path->persisting = true;
  path->explaining = options.for_cases;
  m->exec = gs_subject_exec(path, &m->space.subject, m->version);
  m->exec.support = m->options->support;
  m->exec.skip_kernels = !options.for_cases;
  m->exec.skip_corners = !options.corners;
  m->call = gs_layout_call(path, &m->space, m->layout, decided);
  m->call.version = m->version;
  if (!gs_apply_rule(&m->exec, m->space.subject.rule, &m->call))
    m->call.outputs = NULL;
}

// How many clauses the layout breaks whatever the numbers are; at most 2.
static size_t broken_clauses(const gs_path *path) {
  const gs_constraint *first = NULL;
  GS_EACH (constraint, path->constraints) {
    if (!gs_is(constraint->term, 0) || (first && constraint->kind == GS_NEED_SAFETY))
      continue;
    if (first && first->clause != constraint->clause)
      return 2;
    first = constraint;
  }
  return first != NULL;
}

// Takes an option at random out of those not `tried`. Short lists are likelier than long ones.
static bool draw_form(maker *m, size_t slot, bool *tried) {
  const gs_parameter *parameter = gs_slot_parameter(&m->space, slot);
  double total = 0;
  for (size_t i = 0; i < parameter->forms.count; i++) {
    const gs_form *form = &parameter->forms.items[i];
    double weight = (form->length > 2 ? pow(0.6, (double)form->length - 2) : 1) * (form->rank > 4 ? 0.5 : 1);
    weight *= form->real && form->number <= 0 ? 0.3 : 1;
    if (!tried[i] && gs_random_chance(m->random, weight / (total += weight)))
      m->layout[slot] = i;
  }
  tried[m->layout[slot]] = true;
  return total > 0;
}

// Picks a form with which the layout breaks exactly `broken` clauses.
static bool choose_form(maker *m, size_t slot, size_t broken) {
  bool *tried = GS_ARRAY(m->own, bool, gs_slot_parameter(&m->space, slot)->forms.count);
  while (draw_form(m, slot, tried)) {
    run_rule(m, slot + 1, (run_options){0});
    if (broken_clauses(m->exec.path) == broken)
      return true;
  }
  return false;
}

static size_t draw_counts(maker *m) {
  double eagerness = 0.15 + 0.7 * gs_random_unit(m->random);
  for (size_t slot = 0; slot < m->space.first_form_slot; slot++) {
    const gs_parameter *parameter = gs_slot_parameter(&m->space, slot);
    size_t options = gs_slot_options(&m->space, m->layout, slot);
    if (parameter && parameter->most == 1 && options == 2)
      m->layout[slot] = gs_random_chance(m->random, parameter->needed ? 0.97 : parameter->read ? eagerness : 0.15);
    else
      m->layout[slot] = gs_random_below(m->random, options);
  }
  run_rule(m, m->space.first_form_slot, (run_options){0});
  return broken_clauses(m->exec.path);
}

// A layout that breaks no clause; or, if `breaking`, one that may break one, from a random slot on.
static bool draw_layout(maker *m, bool breaking) {
  const gs_space *space = &m->space;
  size_t broken = draw_counts(m), form_slots = space->slot_count - space->first_form_slot;
  for (size_t tries = 0; broken > (breaking && !tries); tries++) {
    if (tries == MAX_PATHS)
      return false;
    broken = draw_counts(m);
  }
  size_t from = breaking && form_slots ? space->first_form_slot + gs_random_below(m->random, form_slots) : SIZE_MAX;
  m->wrong_form = 0;
  for (size_t slot = space->first_form_slot; slot < space->slot_count; slot++) {
    m->layout[slot] = 0;
    if (!gs_slot_form(space, m->layout, slot))
      continue;
    bool breaks = breaking && !broken && slot >= from && choose_form(m, slot, 1);
    if (!breaks && !choose_form(m, slot, broken) && !(breaks = breaking && !broken && choose_form(m, slot, 1)))
      return false;
    if (breaks) {
      const gs_form *form = gs_slot_form(space, m->layout, slot);
      m->wrong_form =
          gs_hash_mix(slot, form->example ? m->layout[slot] : form->rank + (form->length > 3 ? 3 : form->length));
      broken = 1;
    }
  }
  return true;
}

// Aims

static progress *progress_of(maker *m, uint64_t key) {
  const char *name = gs_format(m->scratch, "%llx", (unsigned long long)key);
  progress *p = gs_map_get(&m->aims, name);
  if (!p)
    gs_map_set(&m->aims, gs_strdup(m->own, name), p = GS_NEW(m->own, progress));
  return p;
}

static bool keep_case(maker *m, const int64_t *witness) {
  const gs_model *model = gs_realise_case(m->scratch, &m->space, &m->exec, &m->call, witness);
  if (!model || !gs_case_is_small(model))
    return false;
  gs_text text = {.arena = m->scratch};
  gs_print_model(&text, model);
  if (!gs_map_get(&m->seen, text.data)) {
    gs_map_set(&m->seen, gs_strdup(m->own, text.data), m);
    GS_PUSH(m->arena, &m->cases, gs_realise_case(m->arena, &m->space, &m->exec, &m->call, witness));
  }
  return true;
}

// What a case must meet: the recorded constraints before `end` but for `waived` and those that are false, and `side`.
typedef struct demand {
  size_t waived, end;
  gs_term side;
} demand;

static bool solve(maker *m, demand asked, bool may_be_empty, int64_t **witness) {
  gs_path *path = m->exec.path;
  GS_VEC(gs_term) goals = {0};
  GS_PUSH(m->scratch, &goals, asked.side);
  for (size_t i = 0; i < asked.end; i++) {
    const gs_constraint *constraint = &path->constraints.items[i];
    bool is_waived = (i == asked.waived || gs_is(constraint->term, 0)) && constraint->kind != GS_NEED_TARGET;
    if (!constraint->assumed && !is_waived)
      GS_PUSH(m->scratch, &goals, constraint->term);
  }
  GS_EACH (var, path->terms.vars)
    if ((*var)->kind == GS_VAR_DIM && !may_be_empty)
      GS_PUSH(m->scratch, &goals, gs_le(&path->terms, gs_const(1), (*var)->term));
  size_t count = path->constraints.count;
  path->constraints.count = asked.end; // later choices do not bind a case that is rejected before them
  gs_question question = {
      .goals = goals.items, .goal_count = goals.count, .random = m->random, .search_only = true, .quick = true};
  gs_answer answer = gs_solve(m->solver, path, &question, witness);
  path->constraints.count = count;
  m->costly_misses += answer == GS_UNKNOWN_ANSWER;
  m->costly_misses_now += answer == GS_UNKNOWN_ANSWER;
  return answer == GS_SAT;
}

static bool is_emptying(gs_term side) {
  const gs_term_node *operand = side.node && side.node->kind == GS_TERM_ZERO ? side.node->args[0].node : NULL;
  return operand && operand->var && operand->var->kind == GS_VAR_DIM;
}

// Pursues an aim, unless it has its `share` of cases.
static void pursue(maker *m, uint64_t key, size_t share, size_t waived, gs_term side) {
  progress *p = gs_is(side, 0) ? NULL : progress_of(m, key);
  size_t rounds = m->options->rounds, count = m->exec.path->constraints.count;
  if (!p || p->hits >= share * rounds || p->misses >= MISSES * share * rounds || p->attempt == m->attempt ||
      m->costly_misses_now >= COSTLY_MISSES_AT_ONCE)
    return;
  p->attempt = m->attempt;
  int64_t *witness = NULL;
  // After a miss, ask for less: first allow empty dimensions, then let the later constraints break.
  size_t stage = p->misses % MISSES;
  demand asked = {waived, stage == 2 && waived < count ? waived : count, side};
  bool found = solve(m, asked, stage == 1 || is_emptying(side), &witness);
  if (found && keep_case(m, witness))
    p->hits++;
  else
    p->misses++;
}

// The same for terms that differ only in constants, and in which items of a list or a shape they read.
static uint64_t outline(gs_term term, unsigned depth) {
  const gs_term_node *node = term.node;
  if (!node)
    return 0;
  if (node->kind == GS_TERM_VAR)
    return gs_hash_mix(gs_hash_bytes(node->var->name, strcspn(node->var->name, "[")), node->var->kind);
  uint64_t parts = 0;
  for (size_t i = 0; depth && i < node->count; i++) {
    uint64_t part = gs_hash_mix(outline(node->args[i], depth - 1), node->coefficients && node->coefficients[i] < 0);
    parts |= UINT64_C(1) << part % 64;
  }
  return gs_hash_mix(parts, node->kind);
}

// The sides of a term that decides something, at their boundaries.
static size_t sides_of(gs_terms *terms, gs_term term, gs_term sides[3]) {
  const gs_term_node *node = term.node;
  gs_term a = node->count > 0 ? node->args[0] : term, b = node->count > 1 ? node->args[1] : term;
  switch (node->kind) {
  case GS_TERM_AT_MOST:
  case GS_TERM_ZERO:
    for (int i = 0; i < 3; i++)
      sides[i] = gs_eq(terms, a, gs_const(i == 2 ? -1 : i));
    return node->kind == GS_TERM_ZERO ? 3 : 2;
  case GS_TERM_MEMBER:
    sides[0] = term;
    sides[1] = gs_not(terms, term);
    return 2;
  case GS_TERM_IF:
    sides[0] = gs_and(terms, a, gs_not(terms, gs_eq(terms, b, node->args[2])));
    sides[1] = gs_and(terms, gs_not(terms, a), gs_not(terms, gs_eq(terms, b, node->args[2])));
    return 2;
  case GS_TERM_MIN:
  case GS_TERM_MAX:
    for (int i = 0; i < 3; i++)
      sides[i] = gs_eq(terms, a, gs_add(terms, b, gs_const(i - 1)));
    return 3;
  case GS_TERM_DIV:
  case GS_TERM_MOD:
    for (int i = 0; i < 3; i++) {
      gs_term exact = gs_eq(terms, gs_mod(terms, gs_add(terms, a, gs_const(i - 1)), b), gs_const(0));
      sides[i] = gs_and(terms, exact, gs_lt(terms, gs_const(1), b));
    }
    return 3;
  default:
    return 0;
  }
}

typedef struct site {
  uint64_t key;
  size_t waived; // the constraint that is to break, or SIZE_MAX
  gs_term also;  // holds with every side
  bool *visited; // by node
} site;

static void pursue_sides(maker *m, const site *at, gs_term term) {
  if (!term.node || at->visited[term.node->id] || term.node->kind == GS_TERM_VAR)
    return;
  at->visited[term.node->id] = true;
  gs_terms *terms = &m->exec.path->terms;
  gs_term sides[3];
  uint64_t key = gs_hash_mix(at->key, outline(term, 3));
  // A string has no neighbours, but each one is an aim of its own.
  bool is_string = term.node->kind == GS_TERM_ZERO && strchr(gs_term_text(terms, term), '"');
  if (is_string)
    pursue(m, gs_hash_string(gs_term_text(terms, term)) + (at->waived != SIZE_MAX), 1, at->waived,
           gs_and(terms, at->also, term));
  for (size_t i = is_string || term.node->has_data ? 0 : sides_of(terms, term, sides); i-- > 0;)
    pursue(m, gs_hash_mix(key, i), 1, at->waived, gs_and(terms, at->also, sides[i]));
  for (size_t i = 0; i < term.node->count; i++)
    pursue_sides(m, at, term.node->args[i]);
}

static uint64_t key_of(const maker *m, const gs_constraint *constraint) {
  if (constraint->clause)
    return gs_hash_string(gs_expr_text(m->scratch, constraint->clause->expr));
  return gs_hash_string(gs_without_numbers(m->scratch, gs_explain(m->exec.path, constraint)));
}

static void aim_at_output(maker *m, const site *at, const gs_fact *output) {
  for (size_t i = 0; output->ranked && i < output->rank; i++)
    pursue_sides(m, at, output->dims[i]);
  if (output->element)
    aim_at_output(m, at, output->element);
}

// Each form of each parameter is an aim too, and so is its absence, since rules branch on those without a trace.
static void aim_at_forms(maker *m) {
  for (size_t slot = 0; slot < m->space.slot_count; slot++) {
    const gs_form *form = gs_slot_form(&m->space, m->layout, slot);
    size_t before = m->cases.count;
    uint64_t which = m->layout[slot];
    if (form && form->real && form->length > 1)
      which = gs_hash_bytes(&form->number, sizeof form->number) + (form->rank == 2);
    if (form || slot < m->space.first_form_slot)
      pursue(m, gs_hash_mix(gs_hash_mix(1, slot), which), 1, SIZE_MAX, GS_TRUE);
    if (m->cases.count > before)
      return;
  }
}

static void aim_within(maker *m) {
  gs_path *path = m->exec.path;
  site at = {.waived = SIZE_MAX, .also = GS_TRUE, .visited = GS_ARRAY(m->scratch, bool, path->terms.node_count)};
  pursue(m, 0, PLAIN_CASES, SIZE_MAX, GS_TRUE);
  aim_at_forms(m);
  for (size_t slot = m->space.first_form_slot; slot < m->space.slot_count; slot++) {
    const gs_form *form = gs_slot_form(&m->space, m->layout, slot);
    if (form && form->example) // each gives the outputs another meaning
      at.key = gs_hash_mix(at.key, m->layout[slot]);
  }
  for (size_t i = 0; i < m->call.output_count; i++)
    aim_at_output(m, &at, m->call.outputs[i]);
  GS_EACH (constraint, path->constraints)
    if (constraint->kind == GS_NEED_CHOICE) {
      pursue(m, gs_hash_string(gs_term_text(&path->terms, constraint->term)), 1, SIZE_MAX, GS_TRUE);
    } else {
      at.key = key_of(m, constraint);
      pursue_sides(m, &at, constraint->term);
    }
  for (size_t i = 0; i < path->terms.vars.count; i++) {
    const gs_var *var = path->terms.vars.items[i];
    uint64_t key = outline(var->term, 0);
    if (var->kind == GS_VAR_DIM && gs_random_chance(m->random, 0.5)) {
      pursue(m, key, 2, SIZE_MAX, gs_eq(&path->terms, var->term, gs_const(0)));
      pursue(m, key + 1, 1, SIZE_MAX, gs_eq(&path->terms, var->term, gs_const(1)));
    }
  }
}

static void aim_outside(maker *m) {
  gs_path *path = m->exec.path;
  size_t nodes = path->terms.node_count, count = path->constraints.count,
         start = gs_random_next(m->random) % (count + 1);
  for (size_t n = 0; n < count; n++) {
    size_t i = (start + n) % count;
    const gs_constraint *constraint = &path->constraints.items[i];
    if (constraint->assumed || constraint->kind == GS_NEED_TARGET || gs_has_data(constraint->term))
      continue;
    site at = {~key_of(m, constraint), i, gs_not(&path->terms, constraint->term), GS_ARRAY(m->scratch, bool, nodes)};
    pursue(m, gs_hash_mix(at.key, outline(constraint->term, 3)), 1, i, at.also);
    pursue_sides(m, &at, constraint->term);
  }
}

static void aim_at_layout(maker *m) {
  const gs_path *path = m->exec.path;
  for (size_t i = 0; i < path->constraints.count; i++)
    if (gs_is(path->constraints.items[i].term, 0)) {
      if (path->constraints.items[i].kind != GS_NEED_TARGET)
        pursue(m, gs_hash_mix(key_of(m, &path->constraints.items[i]), m->wrong_form), 1, i, GS_TRUE);
      return;
    }
}

// False if no path of the layout has numbers that meet its constraints.
static bool find_path(maker *m, bool assuming, bool corners) {
  gs_trail *trail = gs_trail_new(m->own, m->random);
  size_t paths = 0;
  do {
    run_rule(m, m->space.slot_count, (run_options){trail, true, assuming, corners});
    const gs_path *path = m->exec.path;
    demand all = {SIZE_MAX, path->constraints.count, GS_TRUE};
    if (!path->dead && broken_clauses(path) < 2 && solve(m, all, true, NULL))
      return true;
  } while (++paths < MAX_PATHS && !m->costly_misses_now && gs_trail_next(trail));
  return false;
}

static void make_attempt(maker *m, attempt_kind kind) {
  if (!draw_layout(m, kind == BREAK_LAYOUT))
    return;
  bool corners = kind == STAY_VALID && m->options->corners && gs_random_chance(m->random, 0.5);
  bool met = false;
  // A choice fixes the number that it is made for. Without a trail, the conditions before it can still be broken.
  if (kind == BREAK_NUMBERS && gs_random_chance(m->random, 0.5))
    run_rule(m, m->space.slot_count, (run_options){.for_cases = true});
  else
    met = find_path(m, kind == STAY_VALID, corners);
  const gs_path *path = m->exec.path;
  if (path->dead)
    return;
  if (path->doubts.count && path->doubts.items[0].is_error)
    pursue(m, gs_hash_string(path->doubts.items[0].reason), 1, SIZE_MAX, GS_TRUE);
  if (kind == STAY_VALID && met && m->call.outputs)
    aim_within(m);
  else if (kind != STAY_VALID && broken_clauses(path) == 1)
    aim_at_layout(m);
  else if (kind != STAY_VALID && !broken_clauses(path))
    aim_outside(m);
}

static void make_attempts(maker *m, int64_t first, int64_t last) {
  size_t rounds = m->options->rounds, idle = 0;
  for (m->attempt = 1; m->attempt <= MAX_ATTEMPTS * rounds && idle < IDLE_ATTEMPTS * (rounds + 1); m->attempt++) {
    size_t before = m->cases.count;
    if (m->costly_misses >= COSTLY_MISSES * rounds)
      break;
    m->costly_misses_now = 0;
    m->version = gs_random_between(m->random, first, last);
    make_attempt(m, m->attempt % ATTEMPT_KINDS);
    idle = m->cases.count > before ? 0 : idle + 1;
  }
}

gs_models gs_make_cases(gs_arena *arena, const gs_subject *subject, const gs_case_options *options, gs_random *random,
                        const char **why) {
  maker m = {arena, gs_arena_new(arena), gs_arena_new(arena), options, random};
  gs_subject bare = gs_without_values(m.own, subject);
  m.solver = gs_solver_new(m.own);
  if (options->z3_only)
    gs_solver_use_z3(m.solver);
  m.space = gs_space_of(m.own, subject, &(gs_space_options){.max_rank = options->max_rank, .thorough = true});
  m.space.subject = bare;
  m.space.limit = LARGEST_NUMBER;
  m.aims.arena = m.seen.arena = m.own;
  m.layout = GS_ARRAY(m.own, size_t, m.space.slot_count);
  int64_t first = subject->first, last = subject->last;
  if (!strchr(subject->op, '.')) {
    first = first > options->support->oldest_opset ? first : options->support->oldest_opset;
    last = last < options->support->newest_opset ? last : options->support->newest_opset;
  }
  if (first <= last && !m.space.impossible)
    make_attempts(&m, first, last);
  *why = first > last      ? "the target does not have this opset"
         : m.space.lacking ? gs_strdup(arena, m.space.lacking)
                           : "no node was found within the bounds that the target has a kernel for";
  gs_arena_free(m.scratch);
  gs_arena_free(m.own);
  return m.cases;
}
