// The coarse decisions about a kernel, in order: what is inlined, which reductions are split into lanes, what is fused,
// and for each nest that remains its tiling levels, its order and its caches.
#include "jobs/tune/plan.h"

#include <string.h>

// Where each operand is read many times, so that tiles pay.
static const char *const reusing_levels[] = {"SRRS", "SSRRS", "SSRSRS"};
enum { MOST_READS = 64 };

// A decision with one alternative is not a move.
static int64_t pick(gs_replay *replay, uint32_t decision, const gs_alternative *alternatives, size_t count) {
  return count == 1 ? alternatives[0].value : gs_decide(replay, decision, alternatives, count);
}

static bool agree(gs_replay *replay, uint32_t decision, double odds) {
  return pick(replay, decision, (const gs_alternative[]){{0, 1}, {1, odds}}, 2);
}

static bool reduces(const gs_stage *stage) { return stage->block.spatial < stage->block.axes; }

static size_t count_accesses(const gs_accesses *accesses, size_t buffer) {
  size_t count = 0;
  GS_EACH (access, *accesses)
    count += access->buffer == buffer;
  return count;
}

static size_t count_reads(const gs_plan *plan, size_t buffer) {
  size_t count = 0;
  GS_EACH (stage, plan->stages)
    count += stage->placement == GS_INLINED ? 0 : count_accesses(&stage->block.reads, buffer);
  return count;
}

// NULL unless exactly one stage writes it.
static gs_stage *producer_of(const gs_plan *plan, size_t buffer) {
  gs_stage *found = NULL;
  GS_EACH (stage, plan->stages)
    if (count_accesses(&stage->block.writes, buffer)) {
      if (found)
        return NULL;
      found = stage;
    }
  return found;
}

// It alone writes one buffer, an element for each point of its spatial axes.
static bool writes_plainly(const gs_plan *plan, const gs_stage *stage) {
  const gs_access *write = &stage->block.writes.items[0];
  return stage->block.writes.count == 1 && producer_of(plan, write->buffer) == stage &&
         write->subscripts.count == stage->block.spatial &&
         gs_access_is_plain(write, &stage->block, &plan->buffers.items[write->buffer], stage->block.spatial);
}

static bool is_movable(const gs_plan *plan, const gs_stage *stage) {
  return stage->placement == GS_OWN_NEST && writes_plainly(plan, stage) &&
         !plan->buffers.items[stage->block.writes.items[0].buffer].external;
}

// What `inner`, an access of a producer, becomes in a consumer that reads the producer by `outer`.
static gs_access composed(gs_arena *arena, const gs_access *inner, const gs_access *outer) {
  gs_access access = {.buffer = inner->buffer, .regular = inner->regular && outer->regular, .position = -1};
  GS_EACH (subscript, inner->subscripts) {
    gs_subscript sum = {{0}};
    for (size_t middle = 0; middle < outer->subscripts.count; middle++)
      for (size_t axis = 0; axis < GS_MAX_AXES; axis++) {
        sum.factors[axis] += subscript->factors[middle] * outer->subscripts.items[middle].factors[axis];
        sum.factors[axis] = sum.factors[axis] < INT16_MAX ? sum.factors[axis] : INT16_MAX;
      }
    GS_PUSH(arena, &access.subscripts, sum);
  }
  return access;
}

static void inline_into(gs_arena *arena, const gs_block *producer, gs_block *consumer) {
  gs_accesses reads = {0};
  GS_EACH (read, consumer->reads) {
    if (read->buffer != producer->writes.items[0].buffer) {
      GS_PUSH(arena, &reads, *read);
      continue;
    }
    GS_EACH (inner, producer->reads)
      GS_PUSH(arena, &reads, composed(arena, inner, read));
    for (size_t i = 0; i < GS_OPERATIONS; i++)
      consumer->operations[i] += producer->operations[i];
  }
  consumer->reads = reads;
}

// A stage is always inlined if that repeats none of its work.
static void decide_inlining(gs_replay *replay, gs_plan *plan, gs_stage *stage) {
  size_t buffer = stage->block.writes.items[0].buffer, reads = count_reads(plan, buffer);
  if (reduces(stage) || !is_movable(plan, stage) || !reads || reads * stage->block.reads.count > MOST_READS)
    return;
  double uses = 0;
  GS_EACH (other, plan->stages)
    if (other > stage)
      uses += (double)count_accesses(&other->block.reads, buffer) * gs_block_iterations(&other->block);
  if (uses > gs_block_iterations(&stage->block) && !agree(replay, gs_decision(GS_INLINING, stage, 0), 0.2))
    return;
  stage->placement = GS_INLINED;
  GS_EACH (other, plan->stages)
    if (other > stage)
      inline_into(replay->arena, &stage->block, &other->block);
}

static bool has_reuse(const gs_stage *stage) {
  size_t reused = 0;
  GS_EACH (read, stage->block.reads) {
    bool summed = false, repeated = false;
    for (size_t axis = 0; axis < stage->block.axes; axis++)
      if (stage->block.extents[axis] > 1) {
        summed |= axis >= stage->block.spatial && gs_access_uses(read, axis);
        repeated |= axis < stage->block.spatial && !gs_access_uses(read, axis);
      }
    reused += summed && repeated;
  }
  return reused > 0;
}

static int64_t stride_of(const gs_plan *plan, const gs_access *access, size_t axis) {
  return gs_access_stride(access, plan->buffers.items[access->buffer].shape.items, axis);
}

static bool reads_in_order(const gs_plan *plan, const gs_stage *stage, size_t axis) {
  GS_EACH (read, stage->block.reads)
    if (stride_of(plan, read, axis) > 1)
      return false;
  return true;
}

// 0, or the number of partial results that the last axis is reduced to first.
static int64_t decide_lanes(gs_replay *replay, const gs_loop_space *space, const gs_plan *plan, const gs_stage *stage) {
  size_t last = stage->block.axes - 1;
  if (stage->placement != GS_OWN_NEST || !reduces(stage) || !writes_plainly(plan, stage) ||
      !reads_in_order(plan, stage, last))
    return 0;
  gs_alternative alternatives[4] = {{0, 1}};
  size_t count = 1;
  int64_t extent = stage->block.extents[last], lanes = gs_stage_lanes(space->hardware, plan, stage);
  for (int64_t width = lanes; width <= 4 * lanes; width *= 2)
    if (width > 1 && extent > width && extent % width == 0)
      alternatives[count++] = (gs_alternative){width, 1};
  return pick(replay, gs_decision(GS_LANES, stage, 0), alternatives, count);
}

static gs_access plain_access(gs_arena *arena, size_t buffer, size_t rank) {
  gs_access access = {.buffer = buffer, .regular = true, .position = -1};
  for (size_t dimension = 0; dimension < rank; dimension++) {
    GS_PUSH(arena, &access.subscripts, (gs_subscript){{0}});
    access.subscripts.items[dimension].factors[dimension] = 1;
  }
  return access;
}

// The lanes become a last spatial axis of the partial stage, and the only reduction of `whole`.
static gs_stage split_into_lanes(gs_arena *arena, gs_plan *plan, gs_stage *whole, int64_t lanes) {
  size_t lane = whole->block.spatial, moved = (whole->block.axes - lane) * sizeof(int64_t), last = whole->block.axes;
  whole->lanes = lanes;
  gs_stage partial = *whole;
  gs_block *block = &partial.block;
  partial.partial = true;
  block->axes++;
  block->spatial++;
  memmove(block->extents + lane + 1, block->extents + lane, moved);
  block->extents[lane] = lanes;
  block->extents[last] /= lanes;
  GS_UNSHARE(arena, &block->reads);
  GS_EACH (read, block->reads) {
    read->position = -1;
    GS_UNSHARE(arena, &read->subscripts);
    GS_EACH (subscript, read->subscripts) {
      memmove(subscript->factors + lane + 1, subscript->factors + lane, moved);
      subscript->factors[lane] = subscript->factors[last];
      subscript->factors[last] *= lanes;
    }
  }
  gs_buffer buffer = plan->buffers.items[block->writes.items[0].buffer];
  buffer.external = false;
  buffer.shape = (gs_ints){gs_duplicate(arena, block->extents, lane + 1, sizeof(int64_t)), lane + 1};
  GS_PUSH(arena, &plan->buffers, buffer);
  block->writes = (gs_accesses){0};
  GS_PUSH(arena, &block->writes, plain_access(arena, plan->buffers.count - 1, lane + 1));
  whole->block.axes = lane + 1;
  whole->block.extents[lane] = lanes;
  whole->block.reads = block->writes;
  memset(whole->block.operations, 0, sizeof whole->block.operations);
  whole->block.operations[GS_ADDS] = 1;
  return partial;
}

static void decide_all_lanes(gs_replay *replay, const gs_loop_space *space, gs_plan *plan) {
  for (size_t i = 0; i < plan->stages.count; i++) {
    int64_t lanes = decide_lanes(replay, space, plan, &plan->stages.items[i]);
    if (!lanes)
      continue;
    gs_stage partial = split_into_lanes(replay->arena, plan, &plan->stages.items[i], lanes);
    GS_PUSH(replay->arena, &plan->stages, partial);
    memmove(plan->stages.items + i + 1, plan->stages.items + i, (plan->stages.count - 1 - i) * sizeof partial);
    plan->stages.items[i++] = partial;
  }
}

// Whether each stage needs only the same row of the others, where a row is a point of the first `count` axes.
static bool works_by_rows(const gs_plan *plan, size_t count) {
  const gs_stage *last = &plan->stages.items[plan->stages.count - 1];
  GS_EACH (stage, plan->stages) {
    if (stage->placement == GS_INLINED)
      continue;
    if (has_reuse(stage) || stage->block.spatial - stage->partial < count ||
        memcmp(stage->block.extents, last->block.extents, count * sizeof(int64_t)) != 0)
      return false;
    GS_EACH (write, stage->block.writes) {
      const gs_buffer *buffer = &plan->buffers.items[write->buffer];
      if (!gs_access_is_plain(write, &stage->block, buffer, count) || producer_of(plan, write->buffer) != stage ||
          (stage != last && (buffer->external || !count_reads(plan, stage->block.writes.items[0].buffer))))
        return false;
    }
    GS_EACH (read, stage->block.reads) {
      const gs_buffer *buffer = &plan->buffers.items[read->buffer];
      if (!buffer->external && !gs_access_is_plain(read, &stage->block, buffer, count))
        return false;
    }
  }
  return true;
}

static void decide_rows(gs_replay *replay, gs_plan *plan) {
  const gs_stage *last = &plan->stages.items[plan->stages.count - 1];
  size_t nests = 0, count = 0;
  int64_t rows = 1;
  GS_EACH (stage, plan->stages)
    nests += stage->placement == GS_OWN_NEST;
  while (nests > 1 && works_by_rows(plan, count + 1))
    rows *= last->block.extents[count++];
  if (rows > 1 && agree(replay, gs_decision(GS_ROWS, last, 0), 2))
    plan->shared = count;
}

// The one reader of the stage's result, if it goes through it element by element and needs no later stage.
static gs_stage *find_epilogue(const gs_plan *plan, const gs_stage *stage) {
  size_t result = stage->block.writes.items[0].buffer;
  if (!is_movable(plan, stage))
    return NULL;
  GS_EACH (other, plan->stages) {
    if (other->placement != GS_OWN_NEST || !count_accesses(&other->block.reads, result))
      continue;
    bool fits = !reduces(other) && other->block.axes == stage->block.spatial && writes_plainly(plan, other) &&
                count_accesses(&other->block.reads, result) == count_reads(plan, result);
    GS_EACH (read, other->block.reads) {
      const gs_stage *producer = producer_of(plan, read->buffer);
      fits &= read->buffer == result
                  ? gs_access_is_plain(read, &other->block, &plan->buffers.items[result], other->block.axes)
                  : !producer || producer < stage;
    }
    return fits ? other : NULL;
  }
  return NULL;
}

static bool may_cache(const gs_plan *plan, const gs_stage *stage) {
  return !plan->shared && stage->placement == GS_OWN_NEST && reduces(stage) && stage->block.spatial && !stage->lanes;
}

static void decide_writing(gs_replay *replay, const gs_plan *plan, gs_stage *stage) {
  if (!may_cache(plan, stage) || !writes_plainly(plan, stage))
    return;
  gs_stage *epilogue = find_epilogue(plan, stage);
  if (!agree(replay, gs_decision(GS_WRITING, stage, 0), epilogue ? 4 : 1.5))
    return;
  stage->write_cache = !epilogue;
  stage->epilogue = epilogue;
  if (epilogue)
    epilogue->placement = GS_ATTACHED;
}

// Those along which something is contiguous; else the last that has more than one value.
static void decide_inner_axis(gs_replay *replay, const gs_plan *plan, gs_stage *stage) {
  gs_alternative alternatives[GS_MAX_AXES] = {{-1, 1}};
  size_t count = 0;
  for (size_t axis = plan->shared; axis < stage->block.spatial; axis++) {
    if (stage->block.extents[axis] == 1)
      continue;
    bool contiguous = stride_of(plan, &stage->block.writes.items[0], axis) == 1;
    bool in_order = reads_in_order(plan, stage, axis);
    GS_EACH (read, stage->block.reads)
      contiguous |= stride_of(plan, read, axis) == 1;
    if (contiguous || !count)
      alternatives[count] = (gs_alternative){(int64_t)axis, in_order ? 4 : 1};
    count += contiguous;
  }
  stage->inner_axis = (int)pick(replay, gs_decision(GS_INNER_AXIS, stage, 0), alternatives, count ? count : 1);
}

static void decide_pack(gs_replay *replay, const gs_plan *plan, gs_stage *stage, size_t index) {
  const gs_access *read = &stage->block.reads.items[index];
  gs_stage *feeder = producer_of(plan, read->buffer);
  if (!read->regular || !read->subscripts.count || count_accesses(&stage->block.reads, read->buffer) > 1)
    return;
  if (feeder ? reduces(feeder) || !is_movable(plan, feeder) || count_reads(plan, read->buffer) > 1 : read->position < 0)
    return;
  const gs_alternative alternatives[] = {{GS_NO_LEVEL, 4}, {0, 2}, {gs_write_level(stage) + 1, 1}};
  int level = (int)pick(replay, gs_decision(GS_PACKING, stage, index), alternatives, GS_COUNT(alternatives));
  if (level == GS_NO_LEVEL)
    return;
  GS_PUSH(replay->arena, &stage->packs, (gs_pack){index, level, feeder});
  if (feeder)
    feeder->placement = GS_ATTACHED;
}

static void decide_nest(gs_replay *replay, const gs_plan *plan, gs_stage *stage) {
  const gs_block *block = &stage->block;
  bool reuse = has_reuse(stage);
  stage->levels = reduces(stage) ? "SRRS" : "SS";
  if (reuse)
    stage->levels = reusing_levels[pick(replay, gs_decision(GS_LEVELS, stage, 0),
                                        (const gs_alternative[]){{0, 1}, {1, 1}, {2, 1}}, GS_COUNT(reusing_levels))];
  decide_inner_axis(replay, plan, stage);
  bool across = stage->inner_axis >= 0 && (!reads_in_order(plan, stage, (size_t)stage->inner_axis) ||
                                           stride_of(plan, &block->writes.items[0], (size_t)stage->inner_axis) > 1);
  size_t open = 0;
  for (size_t axis = plan->shared; axis < block->axes; axis++) {
    bool spatial = axis < block->spatial;
    stage->tiled[axis] =
        block->extents[axis] > 1 && (!spatial || (int)axis == stage->inner_axis || reduces(stage) || across);
    open += spatial && block->extents[axis] > 1;
  }
  stage->reversed = reuse && open > 1 && agree(replay, gs_decision(GS_ORDER, stage, 0), 1);
  for (size_t read = 0; reuse && may_cache(plan, stage) && read < block->reads.count; read++)
    decide_pack(replay, plan, stage, read);
}

void gs_decide_structure(gs_replay *replay, const gs_loop_space *space, gs_plan *plan) {
  const gs_kernel *kernel = space->kernel;
  *plan = (gs_plan){.buffers = kernel->buffers, .blocks = kernel->blocks.count};
  GS_UNSHARE(replay->arena, &plan->buffers);
  plan->stages.capacity = 2 * plan->blocks;
  plan->stages.items = GS_ARRAY(replay->arena, gs_stage, plan->stages.capacity);
  for (size_t i = 0; i < plan->blocks; i++)
    GS_PUSH(replay->arena, &plan->stages, (gs_stage){.block = kernel->blocks.items[i], .origin = i});
  GS_EACH (stage, plan->stages)
    decide_inlining(replay, plan, stage);
  decide_all_lanes(replay, space, plan);
  decide_rows(replay, plan);
  GS_EACH (stage, plan->stages)
    decide_writing(replay, plan, stage);
  for (size_t i = plan->stages.count; i-- > 0;)
    if (plan->stages.items[i].placement == GS_OWN_NEST)
      decide_nest(replay, plan, &plan->stages.items[i]);
}
