// A schedule of one kernel, as the files of the loop space hand it to each other.
//
// A plan is made by replaying the moves of a state: structure.c decides the coarse form, and parameters.c the
// primitives and tile sizes. Then steps.c turns it into calls for the worker, and features.c into numbers.
#pragma once

#include "jobs/tune/part.h"
#include "smt/solver.h"

#define GS_MAX_LEVELS 6
#define GS_NO_LEVEL (-1)

typedef struct gs_stage gs_stage;

// A copy of what a nest reads, made inside its loops.
typedef struct gs_pack {
  size_t read;
  int level;
  const gs_stage *feeder; // the stage that computes it there; NULL for a plain copy
} gs_pack;

typedef enum gs_placement { GS_OWN_NEST, GS_INLINED, GS_ATTACHED } gs_placement;

struct gs_stage {
  gs_block block;
  size_t origin; // the kernel's block
  gs_placement placement;
  // A reduction that is split into lanes is two stages: a partial one, then the one that combines its lanes.
  int64_t lanes;
  bool partial;
  // The rest is about a stage with its own nest.
  const char *levels; // from the outside in: S is a tile of each spatial axis, and R of each reduction
  bool tiled[GS_MAX_AXES];
  int inner_axis; // the innermost; -1 for none
  bool reversed;  // the order of the axes in the outer tiles
  bool write_cache;
  const gs_stage *epilogue; // computed on each finished tile
  GS_VEC(gs_pack) packs;
  const gs_primitive *primitives[GS_PLACES];
  int64_t tiles[GS_MAX_LEVELS][GS_MAX_AXES]; // 1 where an axis has no loop
};

typedef struct gs_plan {
  gs_buffers buffers;
  size_t blocks; // of the kernel
  GS_VEC(gs_stage) stages;
  size_t shared; // all nests are inside the loops of this many leading axes of the last
} gs_plan;

typedef struct gs_loop_space {
  gs_part part;
  const gs_kernel *kernel;
  const gs_hardware *hardware;
  const gs_primitives *primitives;
  gs_solver *solver;
  gs_map limits; // what the solver has been told and has answered, in an arena of its own
} gs_loop_space;

// Takes decisions from a state. At the first that the state lacks it fills the fork, and stops.
typedef struct gs_replay {
  gs_arena *arena;
  const gs_state *state;
  size_t next;
  gs_fork *fork;
  bool stopped;
} gs_replay;

typedef enum gs_topic {
  GS_INLINING,
  GS_LANES,
  GS_ROWS,
  GS_WRITING,
  GS_LEVELS,
  GS_INNER_AXIS,
  GS_ORDER,
  GS_PACKING,
  GS_PRIMITIVE,
  GS_TILE_SIZE,
} gs_topic;

static inline uint32_t gs_decision(gs_topic topic, const gs_stage *stage, size_t detail) {
  return (uint32_t)((stage->origin * 2 + stage->partial) << 16 | (size_t)topic << 12 | detail % 4096);
}

// Once stopped, it gives the first alternative, or 0.
int64_t gs_decide(gs_replay *replay, uint32_t decision, const gs_alternative *alternatives, size_t count);

void gs_decide_structure(gs_replay *replay, const gs_loop_space *space, gs_plan *plan);
void gs_decide_parameters(gs_replay *replay, gs_loop_space *space, gs_plan *plan);
json_t *gs_plan_steps(gs_arena *arena, const gs_loop_space *space, const gs_plan *plan, gs_diags *diags);

#define GS_LOOP_FEATURES 42
#define GS_LOOP_SUBJECT "loop nests 1"
double gs_plan_features(const gs_hardware *hardware, const gs_plan *plan, float *features);

// Where a nest's loops are.
typedef struct gs_loop {
  int level;
  size_t axis;
} gs_loop;

int gs_level_count(const gs_stage *stage);
// The level that has what is left of an axis after its tiles.
int gs_first_level(const gs_stage *stage, size_t axis);
// Whether the axis has a tile at that level.
bool gs_has_tile(const gs_stage *stage, int level, size_t axis);
// The level at which a tile of the result is finished.
int gs_write_level(const gs_stage *stage);
// From the outside in; without shared axes and tiles of size 1. There is room for GS_MAX_LEVELS * GS_MAX_AXES.
size_t gs_nest_loops(const gs_plan *plan, const gs_stage *stage, gs_loop *loops);
// How many values each of the GS_MAX_AXES axes takes inside the level, which may be GS_NO_LEVEL.
void gs_spans_inside(const gs_stage *stage, int level, int64_t *spans);
int64_t gs_stage_lanes(const gs_hardware *hardware, const gs_plan *plan, const gs_stage *stage);
// `tiles` is laid out as the stage's own, which NULL stands for.
gs_nest_facts gs_stage_facts(gs_terms *terms, const gs_hardware *hardware, const gs_plan *plan, const gs_stage *stage,
                             gs_term (*tiles)[GS_MAX_AXES]);
