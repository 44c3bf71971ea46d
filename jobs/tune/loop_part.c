// The space of one kernel's schedules.
#include "jobs/tune/plan.h"

// False at a dead end.
static bool replay_state(gs_part *part, gs_arena *arena, const gs_state *state, gs_fork *fork, gs_plan *plan) {
  gs_loop_space *space = (gs_loop_space *)part;
  gs_replay replay = {.arena = arena, .state = state, .fork = fork};
  gs_decide_structure(&replay, space, plan);
  gs_decide_parameters(&replay, space, plan);
  return !replay.stopped || fork->alternatives.count;
}

static bool moves(gs_part *part, gs_arena *arena, const gs_state *state, gs_fork *fork) {
  gs_plan plan;
  return replay_state(part, arena, state, fork, &plan);
}

static gs_plan plan_of(gs_part *part, gs_arena *arena, const gs_state *state) {
  gs_plan plan;
  replay_state(part, arena, state, &(gs_fork){0}, &plan);
  return plan;
}

static double features(gs_part *part, gs_arena *arena, const gs_state *state, float *row) {
  gs_plan plan = plan_of(part, arena, state);
  return gs_plan_features(((gs_loop_space *)part)->hardware, &plan, row);
}

static json_t *schedule(gs_part *part, gs_arena *arena, const gs_state *state, gs_diags *diags) {
  gs_plan plan = plan_of(part, arena, state);
  return gs_plan_steps(arena, (gs_loop_space *)part, &plan, diags);
}

// `matmul: s0=128 s1=32 r0=512 s0=4 s1=16, write cache, inner_vectorize`: the loops from the outside in.
static void put_nest(gs_text *out, const gs_plan *plan, const gs_stage *stage) {
  gs_loop loops[GS_MAX_LEVELS * GS_MAX_AXES];
  size_t count = gs_nest_loops(plan, stage, loops);
  gs_putf(out, "%s%s:", stage->block.name, stage->partial ? " in lanes" : "");
  for (size_t i = 0; i < count; i++) {
    int64_t size = stage->tiles[loops[i].level][loops[i].axis];
    bool spatial = loops[i].axis < stage->block.spatial;
    if (size > 1)
      gs_putf(out, " %c%zu=%lld", spatial ? 's' : 'r', loops[i].axis - (spatial ? 0 : stage->block.spatial),
              (long long)size);
  }
  if (stage->write_cache)
    gs_put(out, ", write cache");
  if (stage->epilogue)
    gs_putf(out, ", fused with %s", stage->epilogue->block.name);
  GS_EACH (pack, stage->packs)
    gs_putf(out, ", operand %zu %s in level %d", pack->read, pack->feeder ? "computed" : "packed", pack->level);
  for (gs_place place = 0; place < GS_PLACES; place++)
    if (stage->primitives[place])
      gs_putf(out, ", %s", stage->primitives[place]->definition->name);
}

static const char *summary(gs_part *part, gs_arena *arena, const gs_state *state) {
  gs_plan plan = plan_of(part, arena, state);
  gs_text text = {.arena = arena};
  gs_put(&text, plan.shared ? "row by row" : "");
  GS_EACH (stage, plan.stages)
    if (stage->placement == GS_OWN_NEST) {
      gs_put(&text, text.size ? "; " : "");
      put_nest(&text, &plan, stage);
    }
  return gs_text_string(&text);
}

static void free_limits(void *arena) { gs_arena_free(arena); }

gs_part *gs_loop_part(gs_arena *arena, const gs_kernel *kernel, const gs_hardware *hardware,
                      const gs_primitives *primitives) {
  gs_loop_space *space = GS_NEW(arena, gs_loop_space);
  *space = (gs_loop_space){.part = {.subject = GS_LOOP_SUBJECT,
                                    .width = GS_LOOP_FEATURES,
                                    .moves = moves,
                                    .features = features,
                                    .schedule = schedule,
                                    .summary = summary},
                           .kernel = kernel,
                           .hardware = hardware,
                           .primitives = primitives,
                           .solver = gs_solver_new(arena),
                           .limits.arena = gs_arena_new(arena)};
  gs_arena_defer(arena, free_limits, space->limits.arena);
  return &space->part;
}
