#include "jobs/tune/plan.h"

#include <string.h>

int64_t gs_decide(gs_replay *replay, uint32_t decision, const gs_alternative *alternatives, size_t count) {
  if (replay->next < replay->state->count)
    return replay->state->items[replay->next++].value;
  if (!replay->stopped) {
    replay->stopped = true;
    replay->fork->decision = decision;
    for (size_t i = 0; i < count; i++)
      GS_PUSH(replay->arena, &replay->fork->alternatives, alternatives[i]);
  }
  return count ? alternatives[0].value : 0;
}

int gs_level_count(const gs_stage *stage) { return (int)strlen(stage->levels); }

static char letter_of(const gs_stage *stage, size_t axis) { return axis < stage->block.spatial ? 'S' : 'R'; }

int gs_first_level(const gs_stage *stage, size_t axis) {
  return (int)(strchr(stage->levels, letter_of(stage, axis)) - stage->levels);
}

bool gs_has_tile(const gs_stage *stage, int level, size_t axis) {
  return stage->tiled[axis] && stage->levels[level] == letter_of(stage, axis) && level > gs_first_level(stage, axis);
}

int gs_write_level(const gs_stage *stage) { return (int)strcspn(stage->levels, "R") - 1; }

size_t gs_nest_loops(const gs_plan *plan, const gs_stage *stage, gs_loop *loops) {
  size_t count = 0, axes = stage->block.axes;
  int last = gs_level_count(stage) - 1;
  for (int level = 0; level <= last; level++)
    for (size_t i = plan->shared; i < axes; i++) {
      size_t axis = stage->reversed && level <= gs_write_level(stage) ? axes - 1 - (i - plan->shared) : i;
      bool innermost = level == last && (int)axis == stage->inner_axis;
      if (!innermost && (level == gs_first_level(stage, axis) || stage->tiles[level][axis] > 1))
        loops[count++] = (gs_loop){level, axis};
    }
  if (stage->inner_axis >= 0)
    loops[count++] = (gs_loop){last, (size_t)stage->inner_axis};
  return count;
}

void gs_spans_inside(const gs_stage *stage, int level, int64_t *spans) {
  for (size_t axis = 0; axis < GS_MAX_AXES; axis++) {
    spans[axis] = 1;
    for (int inner = level + 1; inner < GS_MAX_LEVELS; inner++)
      spans[axis] *= stage->tiles[inner][axis];
  }
}

int64_t gs_stage_lanes(const gs_hardware *hardware, const gs_plan *plan, const gs_stage *stage) {
  int64_t lanes = hardware->vector_bytes / plan->buffers.items[stage->block.writes.items[0].buffer].bytes;
  return lanes > 1 ? lanes : 1;
}

gs_nest_facts gs_stage_facts(gs_terms *terms, const gs_hardware *hardware, const gs_plan *plan, const gs_stage *stage,
                             gs_term (*tiles)[GS_MAX_AXES]) {
  const gs_term one = gs_const(1);
  gs_nest_facts facts = {hardware,
                         plan->buffers.items[stage->block.writes.items[0].buffer].dtype,
                         gs_stage_lanes(hardware, plan, stage),
                         one,
                         one,
                         one,
                         one,
                         one};
  int last = gs_level_count(stage) - 1;
  for (size_t axis = 0; axis < stage->block.axes; axis++) {
    bool spatial = axis < stage->block.spatial;
    int level = spatial ? last : last - 1;
    gs_term *fact = !spatial ? &facts.depth : (int)axis == stage->inner_axis ? &facts.width : &facts.height;
    *fact = gs_mul(terms, *fact, tiles ? tiles[level][axis] : gs_const(stage->tiles[level][axis]));
    if (spatial && (!plan->shared || axis < plan->shared))
      facts.outer = gs_mul(terms, facts.outer, tiles ? tiles[0][axis] : gs_const(stage->tiles[0][axis]));
  }
  return facts;
}
