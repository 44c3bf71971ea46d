// A plan as steps for the worker: calls of TVM's `Schedule`, whose results get names that start with `$`.
//
// TVM dictates the order. Caches of reads are made while the operands still have their positions; reductions are split
// before their loops have company; and initialisers move out last, since a loop around one can no longer be marked.
#include "jobs/tune/plan.h"
#include "worker/service/protocol.h"

typedef struct writer {
  gs_arena *arena;
  const gs_loop_space *space;
  const gs_plan *plan;
  json_t *steps;
  gs_diags *diags;
} writer;

// Takes the references. `results` may be NULL.
static json_t *add_step(const writer *out, const char *call, json_t *arguments, json_t *results) {
  json_t *step =
      json_pack("{ss so so}", "call", call, "arguments", arguments, "results", results ? results : json_array());
  json_array_append_new(out->steps, step);
  return step;
}

static const char *block_name(const writer *out, const gs_stage *stage) {
  return gs_format(out->arena, "$b%zu%s", stage->origin, stage->partial ? "_partial" : "");
}

static const char *member(const writer *out, const gs_stage *stage, const char *what, size_t number) {
  return gs_format(out->arena, "%s_%s%zu", block_name(out, stage), what, number);
}

static const char *loop_name(const writer *out, const gs_stage *stage, gs_loop loop) {
  return gs_format(out->arena, "%s_%d", member(out, stage, "axis", loop.axis), loop.level);
}

static const char *whole_loop(const writer *out, const gs_stage *stage, size_t axis) {
  return loop_name(out, stage, (gs_loop){gs_first_level(stage, axis), axis});
}

static const char *pack_name(const writer *out, const gs_stage *stage, const gs_pack *pack) {
  return pack->feeder ? block_name(out, pack->feeder) : member(out, stage, "pack", pack->read);
}

static const gs_stage *last_stage(const writer *out) { return &out->plan->stages.items[out->plan->stages.count - 1]; }

static void reshape_blocks(const writer *out) {
  json_t *blocks = json_array();
  for (size_t i = 0; i < out->plan->blocks; i++)
    json_array_append_new(blocks, json_string(block_name(out, &(gs_stage){.origin = i})));
  add_step(out, "get_sblock", json_pack("[s]", "root"), json_pack("[s]", "$root"));
  add_step(out, "get_child_blocks", json_pack("[s]", "$root"), blocks);
  GS_EACH (stage, out->plan->stages)
    GS_EACH (pack, stage->packs)
      if (!pack->feeder)
        add_step(out, "cache_read",
                 json_pack("[sIs]", block_name(out, stage), (json_int_t)stage->block.reads.items[pack->read].position,
                           "global"),
                 json_pack("[s]", pack_name(out, stage, pack)));
  GS_EACH (stage, out->plan->stages)
    if (stage->placement == GS_INLINED)
      add_step(out, "compute_inline", json_pack("[s]", block_name(out, stage)), NULL);
  GS_EACH (stage, out->plan->stages)
    if (stage->partial) {
      add_step(out, "get_loops", json_pack("[s]", block_name(out, stage + 1)), json_pack("[s]", "$last"));
      add_step(out, "split", json_pack("[s[sI]]", "$last", "$none", (json_int_t)stage->lanes),
               json_pack("[s]", "$lanes"));
      add_step(out, "rfactor", json_pack("[sI]", "$lanes", (json_int_t)stage->block.spatial - 1),
               json_pack("[s]", block_name(out, stage)));
    }
}

// The lanes of a split reduction are the last loop where it stands, but the first once it has been moved.
static void name_loops(const writer *out, const gs_stage *stage) {
  size_t lane = stage->block.spatial - stage->partial;
  json_t *names = json_array();
  for (size_t axis = 0; axis < stage->block.axes; axis++)
    if (!stage->lanes || axis != lane)
      json_array_append_new(names, json_string(whole_loop(out, stage, axis)));
  if (stage->lanes)
    json_array_insert_new(names, out->plan->shared && stage != last_stage(out) ? 0 : json_array_size(names),
                          json_string(whole_loop(out, stage, lane)));
  add_step(out, "get_loops", json_pack("[s]", block_name(out, stage)), names);
}

static void move_block(const writer *out, const char *call, const char *block, const char *loop) {
  add_step(out, call, json_pack("[ssb]", block, loop, true), NULL);
}

static void share_rows(const writer *out) {
  const gs_stage *last = last_stage(out);
  name_loops(out, last);
  for (size_t i = out->plan->stages.count - 1; i-- > 0;)
    if (out->plan->stages.items[i].placement == GS_OWN_NEST)
      move_block(out, "compute_at", block_name(out, &out->plan->stages.items[i]),
                 whole_loop(out, last, out->plan->shared - 1));
}

typedef struct nest {
  const gs_stage *stage;
  gs_loop loops[GS_MAX_LEVELS * GS_MAX_AXES];
  size_t count;
} nest;

// The innermost loop that is not inside the level.
static const char *end_of_level(const writer *out, const nest *at, int level) {
  size_t last = 0;
  while (last + 1 < at->count && at->loops[last + 1].level <= level)
    last++;
  return loop_name(out, at->stage, at->loops[last]);
}

static void split_axis(const writer *out, const nest *at, size_t axis) {
  json_t *factors = gs_json_keep(out->arena, json_array()), *names = gs_json_keep(out->arena, json_array());
  for (size_t i = 0; i < at->count; i++)
    if (at->loops[i].axis == axis) {
      json_array_append_new(factors, json_integer(at->stage->tiles[at->loops[i].level][axis]));
      json_array_append_new(names, json_string(loop_name(out, at->stage, at->loops[i])));
    }
  if (json_array_size(factors) > 1)
    add_step(out, "split", json_pack("[sO]", whole_loop(out, at->stage, axis), factors), json_incref(names));
}

static const char *drain_name(const writer *out, const gs_stage *stage) {
  return stage->epilogue ? block_name(out, stage->epilogue) : member(out, stage, "cache", 0);
}

static void tile_and_cache(const writer *out, const nest *at) {
  const gs_stage *stage = at->stage;
  name_loops(out, stage);
  for (size_t axis = 0; axis < stage->block.axes; axis++)
    split_axis(out, at, axis);
  json_t *order = gs_json_keep(out->arena, json_array());
  for (size_t i = 0; i < at->count; i++)
    json_array_append_new(order, json_string(loop_name(out, stage, at->loops[i])));
  if (at->count > 1)
    add_step(out, "reorder", json_incref(order), NULL);
  if (stage->write_cache)
    add_step(out, "cache_write", json_pack("[sis]", block_name(out, stage), 0, "global"),
             json_pack("[s]", drain_name(out, stage)));
  if (stage->write_cache || stage->epilogue)
    move_block(out, "reverse_compute_at", drain_name(out, stage), end_of_level(out, at, gs_write_level(stage)));
  GS_EACH (pack, stage->packs)
    move_block(out, "compute_at", pack_name(out, stage, pack), end_of_level(out, at, pack->level));
}

// A new reference, with the names of this site for `$block` and `$loop`.
static json_t *placed(json_t *value, const char *block, const char *loop) {
  if (json_is_array(value)) {
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(value); i++)
      json_array_append_new(list, placed(json_array_get(value, i), block, loop));
    return list;
  }
  const char *text = json_string_value(value);
  if (gs_same(text, "$block"))
    return json_string(block);
  return loop && gs_same(text, "$loop") ? json_string(loop) : json_incref(value);
}

// `extent` is that of a copy's loop.
static void apply(const writer *out, const gs_stage *stage, gs_place place, const char *block, const char *loop,
                  int64_t extent) {
  const gs_primitive *primitive = stage->primitives[place];
  if (!primitive)
    return;
  gs_nest_facts facts = gs_stage_facts(&(gs_terms){.arena = out->arena}, out->space->hardware, out->plan, stage, NULL);
  facts.extent = gs_const(extent);
  const json_t *steps = gs_expand_primitive(out->arena, out->space->primitives, primitive, &facts, out->diags);
  for (size_t i = 0; i < json_array_size(steps); i++) {
    const json_t *words = json_array_get(steps, i);
    json_t *arguments = json_array(), *results = json_array(), *list = arguments;
    for (size_t word = 1; word < json_array_size(words); word++)
      if (gs_same(json_string_value(json_array_get(words, word)), "->"))
        list = results;
      else
        json_array_append_new(list, placed(json_array_get(words, word), block, loop));
    json_t *step = add_step(out, json_string_value(json_array_get(words, 0)), arguments, results);
    json_object_set_new(step, "primitive", gs_json_string(primitive->definition->name));
  }
}

static void mark_copy(const writer *out, const gs_stage *stage, const char *block, const gs_access *access, int level) {
  int64_t spans[GS_MAX_AXES];
  gs_spans_inside(stage, level, spans);
  add_step(out, "get_loops", json_pack("[s]", block), json_pack("[s]", "$copy"));
  apply(out, stage, GS_AT_COPY, block, "$copy",
        gs_access_reach(access, &out->plan->buffers.items[access->buffer], access->subscripts.count - 1, spans));
}

static void mark_outer(const writer *out, const nest *at) {
  if (!at->stage->primitives[GS_AT_OUTER])
    return;
  json_t *loops = json_array();
  for (size_t axis = 0; axis < out->plan->shared; axis++)
    json_array_append_new(loops, json_string(whole_loop(out, at->stage, axis)));
  for (size_t i = 0; !out->plan->shared && i < at->count && at->loops[i].level == 0; i++)
    json_array_append_new(loops, json_string(loop_name(out, at->stage, at->loops[i])));
  add_step(out, "fuse", loops, json_pack("[s]", "$outer"));
  apply(out, at->stage, GS_AT_OUTER, block_name(out, at->stage), "$outer", 1);
}

static void mark_inner(const writer *out, const nest *at) {
  const gs_stage *stage = at->stage;
  int last = gs_level_count(stage) - 1;
  for (size_t i = 0; i < at->count; i++) {
    gs_loop loop = at->loops[i];
    gs_place place = loop.level < last                     ? GS_AT_REDUCTION
                     : (int)loop.axis == stage->inner_axis ? GS_AT_INNER
                                                           : GS_AT_TILE;
    if (loop.level >= last - 1 && gs_has_tile(stage, loop.level, loop.axis))
      apply(out, stage, place, block_name(out, stage), loop_name(out, stage, loop), 1);
  }
  if (!stage->primitives[GS_AT_COPY])
    return;
  if (stage->write_cache || stage->epilogue)
    mark_copy(out, stage, drain_name(out, stage), &stage->block.writes.items[0], gs_write_level(stage));
  GS_EACH (pack, stage->packs)
    mark_copy(out, stage, pack_name(out, stage, pack), &stage->block.reads.items[pack->read], pack->level);
}

static void finish(const writer *out, const nest *at) {
  const gs_stage *stage = at->stage;
  const char *block = block_name(out, stage), *tile = NULL;
  if (stage->block.spatial < stage->block.axes)
    add_step(out, "decompose_reduction", json_pack("[ss]", block, whole_loop(out, stage, stage->block.spatial)), NULL);
  for (size_t i = at->count; i-- > 0;)
    if (at->loops[i].level >= gs_level_count(stage) - 2 && gs_has_tile(stage, at->loops[i].level, at->loops[i].axis))
      tile = loop_name(out, stage, at->loops[i]);
  apply(out, stage, GS_AT_BLOCK, block, tile, 1);
}

json_t *gs_plan_steps(gs_arena *arena, const gs_loop_space *space, const gs_plan *plan, gs_diags *diags) {
  static void (*const phases[])(const writer *, const nest *) = {tile_and_cache, mark_outer, mark_inner, finish};
  const writer out = {arena, space, plan, gs_json_keep(arena, json_array()), diags};
  size_t errors = diags->errors;
  reshape_blocks(&out);
  if (plan->shared)
    share_rows(&out);
  for (size_t phase = 0; phase < GS_COUNT(phases); phase++)
    GS_EACH (stage, plan->stages)
      if (stage->placement == GS_OWN_NEST && diags->errors == errors) {
        nest at = {stage};
        at.count = gs_nest_loops(plan, stage, at.loops);
        phases[phase](&out, &at);
      }
  return diags->errors == errors ? out.steps : NULL;
}
