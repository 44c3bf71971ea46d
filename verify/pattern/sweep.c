#include "verify/pattern/sweep.h"

#include "verify/pattern/allowance.h"

enum {
  MOST_PATHS = 200000,
  NEARBY = 32,     // an integer that cannot go beyond this takes every value
  LEAST_RANK = 3,  // below which every permutation is its own inverse
  MOST_SIZES = 4,  // values of one size
  DRAWN_SIZE = 96, // elements of an input that is drawn at random
  PATHS_A_DRAW = 40,
  PATHS_A_FAR_DRAW = 6,
  FAR_INTEGER = 17, // a larger one, as a padding, would make tensors too large to run
};

enum { LEAST_THRESHOLD = 3, GREATEST_THRESHOLD = 4096, MOST_THRESHOLDS = 4, FAR_DRAWS = 8, BEYOND_A_BYTE = 257 };

typedef GS_VEC(gs_term) term_list;

typedef struct walk {
  gs_sweep *sweep;
  gs_box box;
  gs_arena *arena;
  gs_ints seen; // hashes of the dtypes that opsets with these rules have had
  size_t newer; // how many of them newer opsets had
  int64_t opset;
  // Of the current path.
  gs_explorer *explorer;
  GS_VEC(const gs_var *) order;
  term_list *constraints; // for each variable, the assumed ones that mention it
  term_list goals;        // the values given so far
  gs_interval *ranges;    // the same
  size_t dtype_count;     // they come first in `order`
  bool has_data, new_path, first_dtypes;
} walk;

// Whether the variable can be within the bounds, given the values so far. If so, `*example` is such a value.
static bool can_be(walk *job, const gs_var *var, int64_t low, int64_t high, int64_t *example) {
  gs_path *path = job->explorer->path;
  gs_interval own = job->ranges[var->index];
  gs_interval asked = {low > own.low ? low : own.low, high < own.high ? high : own.high};
  if (asked.low > asked.high)
    return false;
  job->ranges[var->index] = asked;
  bool surely = true, possibly = true;
  GS_EACH (constraint, job->constraints[var->index]) {
    gs_interval truth = gs_estimate(*constraint, job->ranges);
    surely &= truth.low == 1;
    possibly &= truth.high == 1;
  }
  job->ranges[var->index] = own;
  *example = asked.high <= 0 ? asked.high : asked.low;
  if (surely || !possibly)
    return surely;
  GS_PUSH(path->arena, &job->goals, gs_le(&path->terms, gs_const(asked.low), var->term));
  GS_PUSH(path->arena, &job->goals, gs_le(&path->terms, var->term, gs_const(asked.high)));
  int64_t *witness;
  gs_solver *solver = job->sweep->verifier->solver;
  gs_answer answer =
      gs_solve_within(job->sweep->verifier, path, &(gs_question){job->goals.items, job->goals.count}, &witness);
  job->goals.count -= 2;
  if (answer == GS_UNKNOWN_ANSWER)
    job->sweep->gap = gs_solver_reason(solver);
  if (answer == GS_SAT)
    *example = witness[var->index];
  return answer == GS_SAT;
}

// The first possible value from `from` on, going up (1) or down (-1).
static bool next_value(walk *job, const gs_var *var, int64_t from, int direction, int64_t *value) {
  if (can_be(job, var, from, from, value))
    return true;
  if (!can_be(job, var, direction > 0 ? from + 1 : INT64_MIN, direction > 0 ? INT64_MAX : from - 1, value))
    return false;
  for (int64_t near = from + direction, found; near != *value;) {
    int64_t middle = near + (*value - near) / 2;
    if (can_be(job, var, direction > 0 ? near : middle, direction > 0 ? middle : near, &found))
      *value = found;
    else
      near = middle + direction;
  }
  return true;
}

// Appends up to `count` values. Returns whether there are more.
static bool take_values(walk *job, const gs_var *var, int64_t from, int direction, size_t count, gs_ints *values) {
  for (int64_t value; next_value(job, var, from, direction, &value); from = value + direction) {
    if (!count--)
      return true;
    GS_PUSH(job->explorer->path->arena, values, value);
  }
  return false;
}

static gs_ints integer_values(walk *job, const gs_var *var) {
  gs_ints values = {0};
  int64_t example;
  bool open_above = can_be(job, var, NEARBY + 1, INT64_MAX, &example);
  take_values(job, var, 0, 1, open_above ? job->box.sizes : SIZE_MAX, &values);
  bool open_below = can_be(job, var, INT64_MIN, -NEARBY - 1, &example);
  take_values(job, var, -1, -1, open_below ? job->box.sizes - 1 : SIZE_MAX, &values);
  job->sweep->integers_cut |= open_above || open_below;
  return values;
}

// The commonest come first, so that they get every size, and are those of a counterexample.
static gs_ints dtype_values(walk *job, const gs_var *var) {
  static const gs_dtype common[] = {GS_FLOAT, GS_INT32, GS_INT64, GS_UINT8};
  gs_ints values = {0};
  gs_dtype_set tried = 0;
  for (size_t i = 0; i < GS_COUNT(common) + GS_DTYPE_COUNT; i++) {
    int64_t dtype = i < GS_COUNT(common) ? common[i] : (int64_t)(i - GS_COUNT(common)), example;
    if (!(tried & GS_DTYPE_BIT(dtype)) && can_be(job, var, dtype, dtype, &example))
      GS_PUSH(job->explorer->path->arena, &values, dtype);
    tried |= GS_DTYPE_BIT(dtype);
  }
  size_t count = values.count;
  GS_KEEP(dtype, values, gs_dtype_about(*dtype)->kind != GS_CLASS_OTHER);
  job->sweep->not_numbers |= values.count < count;
  return values;
}

static gs_ints values_of(walk *job, const gs_var *var) {
  if (var->kind == GS_VAR_DTYPE)
    return dtype_values(job, var);
  if (var->kind == GS_VAR_INT)
    return integer_values(job, var);
  gs_ints values = {0};
  if (var->kind == GS_VAR_STRING)
    take_values(job, var, 0, 1, SIZE_MAX, &values);
  else
    job->sweep->sizes_vary |= take_values(job, var, 0, 1, job->box.sizes + job->sweep->verifier->zero_dims, &values);
  return values;
}

static bool visit(walk *job, bool typical) {
  gs_path *path = job->explorer->path;
  int64_t *witness = GS_ARRAY(path->arena, int64_t, path->terms.vars.count);
  GS_EACH (var, job->order)
    witness[(*var)->index] = job->ranges[(*var)->index].low;
  gs_question question = {job->goals.items, job->goals.count};
  if (job->has_data && gs_solve_within(job->sweep->verifier, path, &question, &witness) != GS_SAT) {
    job->sweep->gap = "a size depends on data";
    return true;
  }
  if (!gs_spend(job->sweep->verifier, job->order.count)) {
    job->sweep->gap = GS_ALLOWANCE_SPENT;
    return true;
  }
  job->sweep->count++;
  gs_visit next = {job->explorer, witness, job->opset, job->new_path, typical};
  job->new_path = false;
  return job->sweep->visit(job->sweep->data, &next);
}

// False if a newer opset with the same rules had these dtypes.
static bool note_dtypes(walk *job) {
  uint64_t hash = 0;
  for (size_t i = 0; i < job->dtype_count; i++)
    hash = gs_hash_mix(hash, (uint64_t)job->ranges[job->order.items[i]->index].low);
  for (size_t i = 0; i < job->seen.count; i++)
    if (job->seen.items[i] == (int64_t)hash)
      return i >= job->newer;
  GS_PUSH(job->arena, &job->seen, (int64_t)hash);
  return true;
}

static bool assign(walk *job, size_t position, bool typical);

static bool assign_each(walk *job, size_t position, bool typical) {
  if (position == job->order.count)
    return visit(job, typical);
  gs_path *path = job->explorer->path;
  const gs_var *var = job->order.items[position];
  gs_ints values = values_of(job, var);
  gs_interval own = job->ranges[var->index];
  size_t second = values.count && !values.items[0] ? 2 : 1;
  second = second < values.count ? second : values.count - 1;
  bool going = true;
  for (size_t i = 0; going && i < values.count; i++) {
    bool plain = var->kind != GS_VAR_DIM || i == second;
    if (!plain && !job->first_dtypes) {
      job->sweep->dtypes_vary = true;
      continue;
    }
    job->ranges[var->index] = (gs_interval){values.items[i], values.items[i]};
    gs_term goal = gs_eq(&path->terms, var->term, gs_const(values.items[i]));
    GS_PUSH(path->arena, &job->goals, goal);
    going = assign(job, position + 1, typical && plain) && !job->sweep->gap;
    job->goals.count--;
  }
  job->ranges[var->index] = own;
  return going;
}

static bool assign(walk *job, size_t position, bool typical) {
  if (position != job->dtype_count)
    return assign_each(job, position, typical);
  bool going = !note_dtypes(job) || assign_each(job, position, typical);
  job->first_dtypes = false;
  return going;
}

static void index_constraints(walk *job) {
  gs_path *path = job->explorer->path;
  size_t count = path->terms.vars.count;
  job->constraints = GS_ARRAY(path->arena, term_list, count);
  GS_EACH (constraint, path->constraints) {
    if (!constraint->assumed)
      continue;
    bool *seen = GS_ARRAY(path->arena, bool, count);
    gs_mark_vars(constraint->term, seen);
    for (size_t i = 0; i < count; i++)
      if (seen[i])
        GS_PUSH(path->arena, &job->constraints[i], constraint->term);
    if (gs_has_data(constraint->term) && (constraint->kind == GS_NEED_WHEN || constraint->kind == GS_NEED_REQUIRE))
      job->sweep->gap = "a clause depends on data that only a run has";
  }
}

static bool sweep_path(walk *job) {
  static const gs_var_kind kinds[] = {GS_VAR_DTYPE, GS_VAR_STRING, GS_VAR_INT, GS_VAR_DIM};
  gs_path *path = job->explorer->path;
  gs_free_idle_constants(&job->explorer->instance);
  job->order.count = job->order.capacity = 0;
  job->goals = (term_list){0};
  job->ranges = GS_ARRAY(path->arena, gs_interval, path->terms.vars.count);
  for (size_t i = 0; i < GS_COUNT(kinds); i++) {
    GS_EACH (var, path->terms.vars)
      if ((*var)->kind == kinds[i]) {
        GS_PUSH(path->arena, &job->order, *var);
        job->ranges[(*var)->index] = (*var)->current;
      }
    job->dtype_count = i ? job->dtype_count : job->order.count;
  }
  GS_EACH (var, path->terms.vars) {
    gs_interval *range = &job->ranges[(*var)->index];
    if ((*var)->kind == GS_VAR_DATA)
      *range = (*var)->current;
    if ((*var)->kind == GS_VAR_STRING && range->high >= (int64_t)path->terms.strings.count)
      range->high = (int64_t)path->terms.strings.count - 1;
  }
  job->has_data = job->order.count < path->terms.vars.count;
  job->new_path = job->first_dtypes = true;
  index_constraints(job);
  return assign(job, 0, true);
}

static gs_explorer start(gs_arena *arena, const gs_sweep *sweep, const gs_verifier *verifier, size_t class,
                         size_t paths) {
  gs_pattern_setup setup = {sweep->classes->items[class].last, .whens = GS_ASSUME, .declared = GS_RECORD,
                            .rewrite = true};
  return gs_explorer_new(arena, verifier, sweep->pattern, setup, paths);
}

static size_t greatest_rank(const gs_verifier *verifier) {
  return verifier->max_rank ? verifier->max_rank : GS_DEFAULT_MAX_RANK;
}

static bool has_free_rank(const gs_pattern *pattern) {
  GS_EACH (input, pattern->body.inputs) {
    GS_EACH (dim, input->type.dims)
      if (dim->kind == GS_DIM_PACK)
        return true;
    if (!input->type.ranked)
      return true;
  }
  return false;
}

// An `ints` variable has up to twice the greatest rank of items, which must do for the ranks that are spelt out.
static size_t rank_to_explore(const gs_sweep *sweep, gs_box box) {
  return has_free_rank(sweep->pattern) ? box.max_rank : greatest_rank(sweep->verifier);
}

static bool sweep_class(walk *job, const gs_verifier *verifier, size_t class) {
  gs_sweep *sweep = job->sweep;
  gs_explorer explorer = start(job->arena, sweep, verifier, class, MOST_PATHS);
  job->explorer = &explorer;
  job->opset = sweep->classes->items[class].first;
  bool going = true;
  while (going && gs_explore(&explorer)) {
    gs_answer possible = gs_path_is_possible(&explorer);
    if (possible == GS_UNKNOWN_ANSWER || (possible == GS_SAT && explorer.path->doubts.count))
      sweep->gap = "the rules do not decide the types of some instance";
    if (!gs_spend_on_path(&explorer))
      sweep->gap = GS_ALLOWANCE_SPENT;
    going = !sweep->gap && (possible == GS_UNSAT || sweep_path(job));
  }
  if (explorer.cut_short)
    sweep->gap = "it has too many combinations of ranks and choices";
  job->explorer = NULL;
  return going;
}

// Whether a graph computes the same in the class as in the next newer one.
static bool is_like_newer(const gs_opset_classes *classes, size_t class) {
  const gs_opset_class *own = &classes->items[class];
  return class + 1 < classes->count && own[1].same_rules && own[1].first == own->last + 1;
}

bool gs_sweep_box(const gs_arena *like, gs_sweep *sweep, gs_box box) {
  gs_verifier verifier = *sweep->verifier;
  verifier.max_rank = rank_to_explore(sweep, box);
  walk job = {sweep, box, gs_arena_new(like)};
  sweep->ranks_vary = has_free_rank(sweep->pattern);
  bool going = true;
  for (size_t i = sweep->classes->count; going && i-- > 0;) {
    job.newer = job.seen.count = is_like_newer(sweep->classes, i) ? job.seen.count : 0;
    going = sweep_class(&job, &verifier, i);
  }
  gs_arena_free(job.arena);
  return going || sweep->gap;
}

static gs_term far_goal(const gs_sweep *sweep, gs_path *path, gs_random *random) {
  gs_term goal = GS_FALSE;
  size_t candidates = 0;
  bool integer = sweep->far <= FAR_INTEGER && gs_random_chance(random, 0.5);
  GS_EACH (entry, path->terms.vars) {
    const gs_var *var = *entry;
    if (var->kind == (integer ? GS_VAR_INT : GS_VAR_DIM) && var->current.low <= sweep->far &&
        sweep->far <= var->current.high && !gs_random_below(random, ++candidates))
      goal = gs_eq(&path->terms, var->term, gs_const(sweep->far));
  }
  return goal;
}

static bool draw(gs_sweep *sweep, gs_explorer *explorer, gs_random *random, int64_t **witness) {
  gs_path *path = explorer->path;
  if (path->dead || path->doubts.count)
    return false;
  gs_free_idle_constants(&explorer->instance);
  gs_dtype_set numbers = GS_ALL_DTYPES;
  for (int dtype = 0; dtype < GS_DTYPE_COUNT; dtype++)
    numbers &= ~(gs_dtype_about(dtype)->kind == GS_CLASS_OTHER ? GS_DTYPE_BIT(dtype) : 0);
  term_list goals = {0};
  if (sweep->far)
    GS_PUSH(path->arena, &goals, far_goal(sweep, path, random));
  GS_EACH (var, path->terms.vars)
    if ((*var)->kind == GS_VAR_DTYPE)
      GS_PUSH(path->arena, &goals, gs_member(&path->terms, (*var)->term, numbers));
  for (size_t i = 0; i < sweep->pattern->body.inputs.count; i++) {
    const gs_fact *input = explorer->instance.inputs[i];
    gs_term size = gs_product(&path->terms, input->dims, input->rank);
    GS_PUSH(path->arena, &goals, gs_le(&path->terms, size, gs_const(DRAWN_SIZE + sweep->far)));
  }
  gs_question question = {goals.items, goals.count, .random = random, .search_only = true, .quick = true};
  return gs_solve_within(sweep->verifier, path, &question, witness) == GS_SAT;
}

bool gs_sweep_at_random(const gs_arena *like, gs_sweep *sweep, gs_random *random, size_t draws) {
  gs_arena *arena = gs_arena_new(like);
  bool going = true;
  for (size_t i = 0; going && i < draws && gs_spend(sweep->verifier, 0) && sweep->classes->count; i++) {
    gs_arena_reset(arena);
    size_t class = 0;
    gs_explorer explorer = start(arena, sweep, sweep->verifier, class, 0);
    int64_t *witness = NULL;
    for (size_t tries = 0; !witness && tries < (sweep->far ? PATHS_A_FAR_DRAW : PATHS_A_DRAW); tries++) {
      class = gs_random_below(random, sweep->classes->count); // a `when` may rule some out
      explorer.setup.opset = sweep->classes->items[class].last;
      explorer.trail = gs_trail_new(arena, random);
      gs_explore_again(&explorer);
      if (!gs_spend_on_path(&explorer) || !draw(sweep, &explorer, random, &witness))
        witness = NULL;
    }
    sweep->count += witness != NULL;
    going = !witness ||
            sweep->visit(sweep->data, &(gs_visit){&explorer, witness, sweep->classes->items[class].first, true});
  }
  gs_arena_free(arena);
  return going;
}

static void add_thresholds(gs_arena *arena, const gs_expr *expr, int64_t step, gs_ints *beyond) {
  if (!expr || (expr->operands.count == 2 && gs_same(expr->operands.items[0]->name, "opset")))
    return;
  bool known = expr->kind != GS_EXPR_INT || expr->integer < LEAST_THRESHOLD || expr->integer > GREATEST_THRESHOLD;
  GS_EACH (number, *beyond)
    known = known || *number == expr->integer + step;
  if (!known && beyond->count < MOST_THRESHOLDS)
    GS_PUSH(arena, beyond, expr->integer + step);
  GS_EACH (operand, expr->operands)
    add_thresholds(arena, *operand, step, beyond);
}

// One more than each number that the rewrite spells out, since that is where it may begin to go wrong; and each
// number of a clause, the last first, since that is as far as it is claimed to be right.
static gs_ints beyond_thresholds(gs_arena *arena, const gs_pattern *pattern) {
  gs_ints beyond = {0};
  for (size_t i = pattern->clauses.count; i-- > 0;)
    add_thresholds(arena, pattern->clauses.items[i].expr, 0, &beyond);
  const gs_graph *sides[] = {pattern->becomes, &pattern->body};
  for (size_t i = 0; i < GS_COUNT(sides); i++) {
    GS_EACH (input, sides[i]->inputs)
      add_thresholds(arena, input->fill, 1, &beyond);
    GS_EACH (node, sides[i]->nodes)
      GS_EACH (attr, node->attrs)
        add_thresholds(arena, attr->expr, 1, &beyond);
  }
  return beyond;
}

bool gs_sweep_larger(const gs_arena *like, gs_sweep *sweep, size_t draws) {
  gs_arena *arena = gs_arena_new(like);
  gs_random random = gs_random_start(0, 0);
  gs_ints beyond = beyond_thresholds(arena, sweep->pattern);
  bool going = gs_sweep_at_random(arena, sweep, &random, draws);
  GS_EACH (size, beyond) {
    sweep->far = *size;
    going = going && gs_sweep_at_random(arena, sweep, &random, FAR_DRAWS);
  }
  sweep->far = BEYOND_A_BYTE;
  going = going && gs_sweep_at_random(arena, sweep, &random, 2);
  sweep->far = 0;
  gs_arena_free(arena);
  return going;
}

typedef struct census {
  size_t limit, count;
  size_t least_rank; // of the instances, each of which has that of its highest input
} census;

static bool count_one(void *data, const gs_visit *next) {
  census *counted = data;
  size_t rank = 0;
  for (size_t i = 0; i < next->explorer->pattern->body.inputs.count; i++)
    rank = next->explorer->instance.inputs[i]->rank > rank ? next->explorer->instance.inputs[i]->rank : rank;
  counted->least_rank = !counted->count++ || rank < counted->least_rank ? rank : counted->least_rank;
  return counted->count <= counted->limit;
}

// Stops at one more than the limit.
static census count(const gs_arena *like, gs_sweep *sweep, gs_box box, size_t limit) {
  census counted = {limit};
  gs_sweep counting = {sweep->verifier, sweep->pattern, sweep->classes, count_one, &counted};
  gs_sweep_box(like, &counting, box);
  sweep->gap = counting.gap;
  sweep->sizes_vary = counting.sizes_vary || counting.integers_cut;
  return counted;
}

bool gs_choose_box(const gs_arena *like, gs_sweep *sweep, size_t wanted, size_t most, gs_box *box) {
  size_t greatest = greatest_rank(sweep->verifier);
  *box = (gs_box){has_free_rank(sweep->pattern) && greatest > LEAST_RANK ? LEAST_RANK : greatest, 2};
  census counted;
  while (!(counted = count(like, sweep, *box, 0)).count && !sweep->gap && box->max_rank < greatest)
    box->max_rank++;
  if (!counted.count)
    return false;
  size_t least = counted.least_rank > 1 ? counted.least_rank : 1;
  if (box->max_rank <= least)
    box->max_rank = least < greatest ? least + 1 : greatest;
  while ((counted = count(like, sweep, *box, most)).count > most && box->max_rank > least &&
         has_free_rank(sweep->pattern))
    box->max_rank--;
  sweep->count = counted.count;
  // Sizes and ranks grow in turn.
  for (bool by_rank = false, stuck = false; sweep->count <= wanted && !sweep->gap; by_rank = !by_rank) {
    gs_box next = {box->max_rank + by_rank, box->sizes + !by_rank};
    bool grows = next.max_rank <= greatest && next.sizes <= MOST_SIZES &&
                 (counted = count(like, sweep, next, wanted)).count <= wanted && !sweep->gap;
    sweep->gap = NULL;
    if (!grows && stuck)
      break;
    stuck = !grows;
    *box = grows ? next : *box;
    sweep->count = grows ? counted.count : sweep->count;
  }
  return sweep->count <= most && !sweep->gap;
}
