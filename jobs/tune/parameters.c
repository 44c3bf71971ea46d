// The fine decisions about each nest: a primitive for each place, then the tile sizes from the inside out.
//
// Tile sizes are variables. They must divide their axis, keep each footprint within its level of memory, and meet what
// the chosen primitives require. An alternative is offered only when it is proved that the rest can be completed.
#include "jobs/tune/plan.h"

enum { MOST_REMEMBERED = 512, MOST_TILE = 1 << 16 };

// The constraints on one nest, with one structure and one choice of primitives.
typedef struct limits {
  gs_path *path;
  gs_term tiles[GS_MAX_LEVELS][GS_MAX_AXES];
  GS_VEC(gs_loop) variables; // in the order in which they are decided
  bool possible;
  gs_map sizes; // from the sizes so far to a gs_fork with the next
} limits;

typedef struct nest {
  gs_replay *replay;
  gs_loop_space *space;
  const gs_plan *plan;
  gs_stage *stage;
  uint64_t structure; // a hash
} nest;

static void demand(gs_path *path, gs_term condition) { gs_constrain(path, (gs_constraint){condition, GS_NEED_RULE}); }

static void add_variable(limits *made, const gs_stage *stage, int level, size_t axis) {
  if (!gs_has_tile(stage, level, axis) || !gs_is_const(made->tiles[level][axis]))
    return;
  int64_t extent = stage->block.extents[axis];
  made->tiles[level][axis] =
      gs_new_var(&made->path->terms, GS_VAR_INT, "tile", 1, extent < MOST_TILE ? extent : MOST_TILE);
  GS_PUSH(made->path->arena, &made->variables, (gs_loop){level, axis});
}

static gs_term span_inside(limits *made, int level, size_t axis) {
  gs_term span = gs_const(1);
  for (int inner = level + 1; inner < GS_MAX_LEVELS; inner++)
    span = gs_mul(&made->path->terms, span, made->tiles[inner][axis]);
  return span;
}

// In bytes, of the loops inside the level.
static gs_term footprint(const nest *at, limits *made, const gs_access *access, int level) {
  gs_terms *terms = &made->path->terms;
  const gs_block *block = &at->stage->block;
  const gs_buffer *buffer = &at->plan->buffers.items[access->buffer];
  gs_term bytes = gs_const(buffer->bytes);
  GS_EACH (subscript, access->subscripts) {
    gs_term reach = gs_const(1);
    for (size_t axis = 0; axis < block->axes; axis++) {
      gs_term span =
          level < gs_first_level(at->stage, axis) ? gs_const(block->extents[axis]) : span_inside(made, level, axis);
      reach = gs_add(terms, reach, gs_mul(terms, gs_const(subscript->factors[axis]), gs_sub(terms, span, gs_const(1))));
    }
    bytes = gs_mul(terms, bytes, reach);
  }
  return bytes;
}

static void limit_footprints(const nest *at, limits *made) {
  const gs_stage *stage = at->stage;
  const gs_hardware *hardware = at->space->hardware;
  const gs_access *write = &stage->block.writes.items[0];
  gs_path *path = made->path;
  int last = gs_level_count(stage) - 1;
  // The innermost tile of a reduction accumulates in registers.
  int64_t room =
      stage->block.spatial < stage->block.axes ? hardware->registers * hardware->vector_bytes : hardware->l1_bytes;
  demand(path, gs_le(&path->terms, footprint(at, made, write, last - 1), gs_const(room)));
  if (stage->write_cache || stage->epilogue)
    demand(path,
           gs_le(&path->terms, footprint(at, made, write, gs_write_level(stage)), gs_const(hardware->l2_bytes / 4)));
  GS_EACH (pack, stage->packs)
    demand(path, gs_le(&path->terms, footprint(at, made, &stage->block.reads.items[pack->read], pack->level),
                       gs_const(hardware->l2_bytes / 2)));
}

// Whether the sizes decided so far can be completed. Tiles of size 1 mostly do that, which needs no search.
static bool can_complete(gs_solver *solver, gs_arena *scratch, const limits *made, const int64_t *sizes, size_t count) {
  gs_path *path = made->path;
  if (path->dead || path->terms.overflowed)
    return false;
  int64_t *witness = GS_ARRAY(scratch, int64_t, path->terms.vars.count), value;
  bool holds = true;
  for (size_t i = 0; i < path->terms.vars.count; i++)
    witness[i] = i < count ? sizes[i] : 1;
  GS_EACH (constraint, path->constraints)
    holds = holds && gs_evaluate(constraint->term, witness, &value) && value;
  if (holds)
    return true;
  gs_term *goals = GS_ARRAY(scratch, gs_term, count);
  for (size_t i = 0; i < count; i++)
    goals[i] = gs_eq(&path->terms, path->terms.vars.items[i]->term, gs_const(sizes[i]));
  return gs_solve(solver, path, &(gs_question){goals, count}, NULL) == GS_SAT;
}

static limits *make_limits(const nest *at, gs_arena *arena) {
  const gs_stage *stage = at->stage;
  limits *made = GS_NEW(arena, limits);
  gs_path *path = made->path = gs_path_new(arena, NULL);
  gs_terms *terms = &path->terms;
  path->narrowing = path->explaining = false;
  made->sizes.arena = arena;
  for (int level = 0; level < GS_MAX_LEVELS; level++)
    for (size_t axis = 0; axis < GS_MAX_AXES; axis++)
      made->tiles[level][axis] = gs_const(1);
  int last = gs_level_count(stage) - 1;
  if (stage->inner_axis >= 0)
    add_variable(made, stage, last, (size_t)stage->inner_axis);
  for (int level = last; level > 0; level--)
    for (size_t axis = stage->block.axes; axis-- > 0;)
      add_variable(made, stage, level, axis);
  for (size_t axis = 0; axis < stage->block.axes; axis++) {
    int first = gs_first_level(stage, axis);
    gs_term extent = gs_const(stage->block.extents[axis]), span = span_inside(made, first, axis);
    demand(path, gs_eq(terms, gs_mod(terms, extent, span), gs_const(0)));
    made->tiles[first][axis] = gs_div(terms, extent, span);
  }
  limit_footprints(at, made);
  gs_nest_facts facts = gs_stage_facts(terms, at->space->hardware, at->plan, stage, made->tiles);
  for (gs_place place = 0; place < GS_PLACES; place++)
    if (stage->primitives[place] && place != GS_AT_COPY)
      gs_require_primitive(path, at->space->primitives, stage->primitives[place], &facts);
  made->possible = can_complete(at->space->solver, at->replay->arena, made, NULL, 0);
  return made;
}

static const char *key_of(gs_arena *arena, uint64_t hash) { return gs_format(arena, "%llx", (unsigned long long)hash); }

static limits *limits_of(const nest *at) {
  gs_map *known = &at->space->limits;
  uint64_t hash = gs_hash_mix(at->structure, (uint64_t)(at->stage - at->plan->stages.items));
  for (gs_place place = 0; place < GS_PLACES; place++)
    if (at->stage->primitives[place] && place != GS_AT_COPY)
      hash = gs_hash_mix(hash, (uint64_t)(at->stage->primitives[place] - at->space->primitives->list.items));
  const char *key = key_of(at->replay->arena, hash);
  limits *found = gs_map_get(known, key);
  if (!found) {
    found = make_limits(at, known->arena);
    gs_map_set(known, gs_strdup(known->arena, key), found);
  }
  return found;
}

static bool has_place(const nest *at, gs_place place) {
  const gs_stage *stage = at->stage;
  bool tile = false, reduction = false;
  for (size_t axis = 0; axis < stage->block.axes; axis++) {
    tile |= stage->tiled[axis] && axis < stage->block.spatial && (int)axis != stage->inner_axis;
    reduction |= stage->tiled[axis] && axis >= stage->block.spatial;
  }
  bool outermost = !at->plan->shared || stage == &at->plan->stages.items[at->plan->stages.count - 1];
  const bool has[GS_PLACES] = {[GS_AT_OUTER] = outermost && stage->block.spatial,
                               [GS_AT_INNER] = stage->inner_axis >= 0,
                               [GS_AT_TILE] = tile,
                               [GS_AT_REDUCTION] = reduction,
                               [GS_AT_COPY] = stage->write_cache || stage->epilogue || stage->packs.count,
                               [GS_AT_BLOCK] = true};
  return has[place];
}

static bool is_open(const gs_replay *replay) { return replay->next == replay->state->count; }

// The value is 0 for none, else one more than the primitive's index.
static void decide_primitive(const nest *at, gs_place place) {
  static const double odds[GS_PLACES] = {8, 8, 4, 1, 4, 1};
  const gs_primitives *all = at->space->primitives;
  gs_fork fork = {0};
  bool any = false;
  GS_PUSH(at->replay->arena, &fork.alternatives, (gs_alternative){0, 1});
  GS_EACH (primitive, all->list) {
    if (primitive->place != place)
      continue;
    any = true;
    at->stage->primitives[place] = primitive;
    if (is_open(at->replay) && limits_of(at)->possible)
      GS_PUSH(at->replay->arena, &fork.alternatives, (gs_alternative){primitive - all->list.items + 1, odds[place]});
  }
  uint32_t decision = gs_decision(GS_PRIMITIVE, at->stage, place);
  int64_t value = any ? gs_decide(at->replay, decision, fork.alternatives.items, fork.alternatives.count) : 0;
  at->stage->primitives[place] = value ? &all->list.items[value - 1] : NULL;
}

static const gs_fork *next_sizes(const nest *at, limits *made, int64_t *sizes, size_t count, int64_t left) {
  gs_arena *arena = made->path->arena, *scratch = at->replay->arena;
  const char *key = key_of(scratch, gs_hash_bytes(sizes, count * sizeof *sizes));
  gs_fork *fork = gs_map_get(&made->sizes, key);
  if (fork)
    return fork;
  fork = GS_NEW(arena, gs_fork);
  int64_t lanes = gs_stage_lanes(at->space->hardware, at->plan, at->stage);
  bool innermost = count == 0 && at->stage->inner_axis >= 0;
  for (int64_t size = 1; size <= left && size <= MOST_TILE; size++) {
    sizes[count] = size;
    if (left % size == 0 && can_complete(at->space->solver, scratch, made, sizes, count + 1))
      GS_PUSH(arena, &fork->alternatives, (gs_alternative){size, innermost && size % lanes == 0 ? 4 : 1});
  }
  gs_map_set(&made->sizes, gs_strdup(arena, key), fork);
  return fork;
}

static void decide_tiles(const nest *at) {
  gs_stage *stage = at->stage;
  for (size_t axis = 0; axis < GS_MAX_AXES; axis++) {
    for (int level = 0; level < GS_MAX_LEVELS; level++)
      stage->tiles[level][axis] = 1;
    if (axis < stage->block.axes)
      stage->tiles[gs_first_level(stage, axis)][axis] = stage->block.extents[axis];
  }
  limits *made = limits_of(at);
  int64_t sizes[GS_MAX_LEVELS * GS_MAX_AXES];
  for (size_t i = 0; i < made->variables.count && !at->replay->stopped; i++) {
    gs_loop loop = made->variables.items[i];
    int64_t *left = &stage->tiles[gs_first_level(stage, loop.axis)][loop.axis];
    const gs_fork *fork = is_open(at->replay) && *left > 1 ? next_sizes(at, made, sizes, i, *left) : &(gs_fork){0};
    uint32_t decision =
        gs_decision(GS_TILE_SIZE, stage, (size_t)(gs_level_count(stage) - loop.level) * GS_MAX_AXES + loop.axis);
    sizes[i] = *left > 1 ? gs_decide(at->replay, decision, fork->alternatives.items, fork->alternatives.count) : 1;
    if (!at->replay->stopped) {
      stage->tiles[loop.level][loop.axis] = sizes[i];
      *left /= sizes[i];
    }
  }
}

void gs_decide_parameters(gs_replay *replay, gs_loop_space *space, gs_plan *plan) {
  if (space->limits.entries.count > MOST_REMEMBERED) {
    gs_arena_reset(space->limits.arena);
    space->limits = (gs_map){.arena = space->limits.arena};
  }
  nest at = {replay, space, plan, .structure = gs_state_hash(&(gs_state){replay->state->items, replay->next})};
  GS_EACH (stage, plan->stages) {
    at.stage = stage;
    // A structure that no tile sizes fit is a dead end.
    if (!replay->stopped && is_open(replay) && stage->placement == GS_OWN_NEST && !limits_of(&at)->possible)
      gs_decide(replay, 0, NULL, 0);
  }
  GS_EACH (stage, plan->stages) {
    at.stage = stage;
    if (stage->placement != GS_OWN_NEST)
      continue;
    for (gs_place place = 0; place < GS_PLACES && !replay->stopped; place++)
      if (has_place(&at, place))
        decide_primitive(&at, place);
    if (!replay->stopped)
      decide_tiles(&at);
  }
}
