// What the cost model sees of a plan: operation counts, memory accesses, loop structure and parallelism.
//
// The counts also make a rough estimate in cycles, for a core with two vector units. The model learns the factor
// between that and the truth, which carries over from one program to another far better than a time does.
#include <math.h>

#include "jobs/tune/plan.h"

#define CYCLES_PER_SECOND 3e9
#define CALL_SECONDS 2e-6
#define FORK_CYCLES 1e4
enum { LINE_BYTES = 64, WAY_BYTES = 4096, MOST_VIEWS = 32 };

// Counts for a whole kernel.
enum {
  ITERATIONS,
  ARITHMETIC, // vector or scalar instructions
  DIVISIONS,
  CALLS,
  BRANCHES,
  LOADS,
  GATHERED, // elements that are loaded or stored one by one, out of order
  STORES,
  L1_MISSES,
  L2_MISSES,
  COPIED, // instructions of the blocks that fill and drain caches
  LOOP_STEPS,
  SCALAR_WORK, // iterations of nests that are not vectorised
  COUNTS,
};

// An access, with the buffer that it really meets: a cache holds only what the loops inside it touch.
typedef struct view {
  const gs_access *access;
  gs_buffer buffer;
  int64_t shape[GS_MAX_AXES];
} view;

typedef struct nest {
  const gs_hardware *hardware;
  const gs_plan *plan;
  const gs_stage *stage;
  gs_loop loops[GS_MAX_LEVELS * GS_MAX_AXES];
  size_t count;
  view views[MOST_VIEWS]; // the write, then the reads
  size_t view_count;
  double counts[COUNTS], cycles;
  double width, height, depth, run, vectors, outer, speed_up, worst_stride, packed_bytes;
  bool vectorised, unrolled, in_registers;
} nest;

// `level` is that of its cache, if it has one.
static void add_view(nest *at, const gs_access *access, int level) {
  if (at->view_count == MOST_VIEWS)
    return;
  view *made = &at->views[at->view_count++];
  const gs_buffer *buffer = &at->plan->buffers.items[access->buffer];
  int64_t spans[GS_MAX_AXES];
  gs_spans_inside(at->stage, level, spans);
  *made = (view){access, *buffer};
  made->buffer.shape.items = made->shape;
  for (size_t dimension = 0; dimension < buffer->shape.count; dimension++)
    made->shape[dimension] = !buffer->external && dimension < at->plan->shared ? 1
                             : level == GS_NO_LEVEL                            ? buffer->shape.items[dimension]
                                                    : gs_access_reach(access, buffer, dimension, spans);
}

typedef struct region {
  double elements, lines;
  double room; // the bytes of L1 that it takes: rows a power of two apart compete for few sets
  double row;  // elements in the last dimension
} region;

static region region_of(const gs_access *access, const gs_buffer *buffer, const int64_t *spans) {
  double run = (double)buffer->bytes, rows = 1, row = 1;
  int64_t stride = buffer->bytes, gap = 0;
  bool contiguous = true;
  for (size_t dimension = buffer->shape.count; dimension-- > 0;) {
    int64_t reach = gs_access_reach(access, buffer, dimension, spans);
    row = dimension + 1 == buffer->shape.count ? (double)reach : row;
    *(contiguous ? &run : &rows) *= (double)reach;
    gap = !contiguous && reach > 1 && !gap ? stride : gap;
    contiguous &= reach == buffer->shape.items[dimension];
    stride *= buffer->shape.items[dimension];
  }
  double lines = ceil(run / LINE_BYTES), apart = fmin((double)(gap & -gap), WAY_BYTES);
  return (region){rows * run / (double)buffer->bytes, rows * lines, rows * fmax(lines * LINE_BYTES, apart), row};
}

// Lines stay in the cache from one iteration to the next of each loop whose body fits it.
static double count_misses(const nest *at, bool first_level) {
  double capacity = (double)(first_level ? at->hardware->l1_bytes : at->hardware->l2_bytes);
  double trips = gs_block_iterations(&at->stage->block);
  int64_t spans[GS_MAX_AXES];
  gs_spans_inside(at->stage, GS_MAX_LEVELS, spans);
  for (size_t step = 0; step < at->count + at->plan->shared; step++) {
    gs_loop loop = step < at->count ? at->loops[at->count - 1 - step] : (gs_loop){0, step - at->count};
    spans[loop.axis] *= at->stage->tiles[loop.level][loop.axis];
    trips /= (double)at->stage->tiles[loop.level][loop.axis];
    double lines = 0, room = 0;
    for (size_t i = 0; i < at->view_count; i++) {
      region touched = region_of(at->views[i].access, &at->views[i].buffer, spans);
      lines += touched.lines;
      room += first_level ? touched.room : touched.lines * LINE_BYTES;
    }
    if (room > capacity)
      return lines * trips;
  }
  return 0;
}

static double vectors_for(double elements, int64_t lanes) {
  int64_t count = (int64_t)elements;
  return floor(elements / (double)lanes) + __builtin_popcountll((unsigned long long)(count % lanes));
}

static void measure_loops(nest *at) {
  const gs_stage *stage = at->stage, *last = &at->plan->stages.items[at->plan->stages.count - 1];
  gs_nest_facts facts = gs_stage_facts(&(gs_terms){0}, at->hardware, at->plan, stage, NULL);
  at->width = (double)facts.width.value;
  at->height = (double)facts.height.value;
  at->depth = (double)facts.depth.value;
  at->outer = (double)facts.outer.value;
  at->vectorised = stage->primitives[GS_AT_INNER] && at->width > 1;
  at->unrolled = stage->primitives[GS_AT_TILE] || at->height == 1;
  at->vectors = at->vectorised ? vectors_for(at->width, facts.lanes) : at->width;
  if (!at->vectorised && at->width >= 4 * (double)facts.lanes) // LLVM vectorises a long loop itself.
    at->vectors = 2 * vectors_for(at->width, facts.lanes);
  at->run = 1;
  for (size_t i = at->count; i-- > 0;) {
    double size = (double)stage->tiles[at->loops[i].level][at->loops[i].axis];
    if (at->loops[i].axis >= stage->block.spatial)
      at->run *= size;
    else if (size > 1 && at->loops[i].level < gs_level_count(stage) - 1)
      break;
  }
  at->in_registers = at->unrolled && at->height * at->vectors <= (double)at->hardware->registers - 2;
  bool parallel = (at->plan->shared ? last : stage)->primitives[GS_AT_OUTER];
  at->speed_up = parallel ? at->outer / ceil(at->outer / (double)at->hardware->cores) : 1;
}

// Instructions for one pass through the innermost tile.
static double count_accesses(nest *at, const view *seen, double *gathered) {
  const gs_stage *stage = at->stage;
  int64_t stride = stage->inner_axis < 0 ? 0 : gs_access_stride(seen->access, seen->shape, (size_t)stage->inner_axis);
  double rows = 1;
  for (size_t axis = 0; axis < stage->block.spatial; axis++)
    if ((int)axis != stage->inner_axis && (!at->unrolled || gs_access_uses(seen->access, axis)))
      rows *= (double)stage->tiles[gs_level_count(stage) - 1][axis];
  at->worst_stride = fmax(at->worst_stride, (double)stride);
  if (!stride || (stride == 1 && seen->access->regular))
    return rows * (stride ? at->vectors : 1);
  *gathered += rows * at->width;
  return rows * at->width * (seen->access->regular ? 1.5 : 4);
}

static void count_tile(nest *at) {
  const gs_block *block = &at->stage->block;
  const double *operations = block->operations;
  double iterations = gs_block_iterations(block), passes = iterations / (at->width * at->height);
  double vectors = at->height * at->vectors, pass[COUNTS] = {0};
  bool reduces = block->spatial < block->axes;
  pass[ITERATIONS] = at->width * at->height;
  pass[SCALAR_WORK] = at->vectorised ? 0 : pass[ITERATIONS];
  pass[ARITHMETIC] = vectors * fmax(operations[GS_ADDS], operations[GS_MULTIPLIES]);
  pass[DIVISIONS] = vectors * operations[GS_DIVISIONS];
  pass[CALLS] = pass[ITERATIONS] * operations[GS_CALLS];
  pass[BRANCHES] = pass[ITERATIONS] * operations[GS_BRANCHES];
  pass[STORES] = count_accesses(at, &at->views[0], &pass[GATHERED]) / (reduces && at->in_registers ? at->run : 1);
  pass[LOADS] = reduces ? pass[STORES] : 0;
  for (size_t i = 1; i < at->view_count; i++)
    pass[LOADS] += count_accesses(at, &at->views[i], &pass[GATHERED]);
  pass[LOOP_STEPS] = (at->unrolled ? 0 : at->height) + 1 / (at->stage->primitives[GS_AT_REDUCTION] ? at->depth : 1);
  double computing = pass[ARITHMETIC] / 2 + 4 * pass[DIVISIONS], latency = reduces && at->run > 1 ? 4 : 0;
  double busiest = fmax(fmax(computing, latency), fmax(pass[LOADS] / 2, pass[STORES]));
  double issued = pass[ARITHMETIC] + pass[LOADS] + pass[STORES] + 2 * pass[LOOP_STEPS];
  at->cycles += passes * (busiest + issued / 16 + 9 * pass[CALLS] + 2 * pass[BRANCHES]);
  for (size_t i = 0; i < COUNTS; i++)
    at->counts[i] += passes * pass[i];
}

// `other` is the stage that is computed there, or NULL for a plain copy.
static void count_copy(nest *at, const gs_access *access, int level, const gs_stage *other) {
  int64_t spans[GS_MAX_AXES];
  gs_spans_inside(at->stage, level, spans);
  double trips = gs_block_iterations(&at->stage->block);
  for (size_t axis = 0; axis < GS_MAX_AXES; axis++)
    trips /= (double)spans[axis];
  const gs_buffer *buffer = &at->plan->buffers.items[access->buffer];
  region copied = region_of(access, buffer, spans);
  const double *operations = other ? other->block.operations : (const double[GS_OPERATIONS]){0};
  double elements = trips * copied.elements, rows = elements / copied.row;
  double moves = rows * vectors_for(copied.row, gs_stage_lanes(at->hardware, at->plan, at->stage));
  moves *= (at->stage->primitives[GS_AT_COPY] ? 1 : 2) * (1 + operations[GS_ADDS] / 2 + 4 * operations[GS_DIVISIONS]);
  at->counts[COPIED] += moves;
  at->counts[CALLS] += elements * operations[GS_CALLS];
  at->counts[BRANCHES] += elements * operations[GS_BRANCHES];
  at->counts[L1_MISSES] += trips * copied.lines;
  at->cycles += moves + rows + elements * (9 * operations[GS_CALLS] + 2 * operations[GS_BRANCHES]);
  at->packed_bytes += copied.elements * (double)buffer->bytes;
}

static void study(nest *at) {
  const gs_stage *stage = at->stage;
  const gs_block *block = &stage->block;
  bool drained = stage->write_cache || stage->epilogue;
  at->count = gs_nest_loops(at->plan, stage, at->loops);
  add_view(at, &block->writes.items[0], drained ? gs_write_level(stage) : GS_NO_LEVEL);
  for (size_t read = 0; read < block->reads.count; read++) {
    int level = GS_NO_LEVEL;
    GS_EACH (pack, stage->packs)
      level = pack->read == read ? pack->level : level;
    add_view(at, &block->reads.items[read], level);
  }
  measure_loops(at);
  count_tile(at);
  if (drained)
    count_copy(at, &block->writes.items[0], gs_write_level(stage), stage->epilogue);
  GS_EACH (pack, stage->packs)
    count_copy(at, &block->reads.items[pack->read], pack->level, pack->feeder);
  at->counts[L1_MISSES] += count_misses(at, true);
  at->counts[L2_MISSES] += count_misses(at, false);
  at->cycles += 1.5 * at->counts[L1_MISSES] + 3 * at->counts[L2_MISSES];
}

static double primitive_number(const gs_stage *stage, gs_place place) {
  const gs_primitive *primitive = stage->primitives[place];
  return primitive ? (double)(1 + gs_hash_string(primitive->definition->name) % 1021) : 0;
}

double gs_plan_features(const gs_hardware *hardware, const gs_plan *plan, float *features) {
  double counts[COUNTS] = {0}, serial = 1, cycles = 1, nests = 0;
  nest costliest = {0};
  GS_EACH (stage, plan->stages) {
    if (stage->placement != GS_OWN_NEST)
      continue;
    nest at = {hardware, plan, stage};
    study(&at);
    for (size_t i = 0; i < COUNTS; i++)
      counts[i] += at.counts[i];
    serial += at.cycles;
    cycles += at.cycles / at.speed_up + (stage->primitives[GS_AT_OUTER] ? FORK_CYCLES : 0);
    nests++;
    if (at.cycles >= costliest.cycles)
      costliest = at;
  }
  const gs_stage *stage = costliest.stage;
  if (!stage)
    return CALL_SECONDS;
  const double rest[] = {log2(serial),
                         serial / cycles,
                         log2(costliest.outer),
                         nests,
                         (double)(plan->shared > 0),
                         costliest.cycles / serial,
                         (double)gs_level_count(stage),
                         (double)costliest.count,
                         costliest.width,
                         costliest.height,
                         costliest.depth,
                         costliest.run,
                         costliest.vectors * costliest.height,
                         costliest.vectors * costliest.height * costliest.depth,
                         costliest.width / costliest.vectors,
                         costliest.in_registers,
                         costliest.worst_stride,
                         costliest.packed_bytes,
                         (double)stage->packs.count,
                         stage->write_cache + 2.0 * (stage->epilogue != NULL),
                         stage->reversed,
                         (double)stage->lanes,
                         stage->block.operations[GS_BRANCHES],
                         primitive_number(stage, GS_AT_OUTER),
                         primitive_number(stage, GS_AT_INNER),
                         primitive_number(stage, GS_AT_TILE),
                         primitive_number(stage, GS_AT_REDUCTION),
                         primitive_number(stage, GS_AT_COPY),
                         primitive_number(stage, GS_AT_BLOCK)};
  _Static_assert(COUNTS + GS_COUNT(rest) == GS_LOOP_FEATURES, "change GS_LOOP_SUBJECT with the features");
  for (size_t i = 0; i < GS_LOOP_FEATURES; i++)
    features[i] = (float)(i < COUNTS ? counts[i] / serial : rest[i - COUNTS]);
  return CALL_SECONDS + cycles / CYCLES_PER_SECOND;
}
