// A kernel as its worker describes it: perfect loop nests, each around one block, in the order in which they run.
#pragma once

#include "base/json.h"

#define GS_MAX_AXES 12 // of a block, and of a buffer

typedef struct gs_buffer {
  gs_ints shape;
  const char *dtype;
  int64_t bytes; // of an element
  bool external; // a parameter of the kernel
} gs_buffer;

// The index of one dimension: a sum of the block's axes, each with its factor.
typedef struct gs_subscript {
  int64_t factors[GS_MAX_AXES];
} gs_subscript;

typedef struct gs_access {
  size_t buffer;
  GS_VEC(gs_subscript) subscripts;
  bool regular;     // else the factors only say which axes matter
  int64_t position; // among the buffers that the block reads at first; -1 for what inlining brought in
} gs_access;

typedef GS_VEC(gs_access) gs_accesses;

typedef enum gs_operation { GS_ADDS, GS_MULTIPLIES, GS_DIVISIONS, GS_CALLS, GS_BRANCHES, GS_OPERATIONS } gs_operation;

typedef struct gs_block {
  const char *name;
  size_t axes, spatial; // the spatial axes come first, and the others are reductions
  int64_t extents[GS_MAX_AXES];
  gs_accesses reads, writes; // there is at least one write
  double operations[GS_OPERATIONS];
} gs_block;

typedef GS_VEC(gs_buffer) gs_buffers;

typedef struct gs_kernel {
  gs_buffers buffers;
  GS_VEC(gs_block) blocks;
} gs_kernel;

// NULL, or why the kernel cannot be scheduled.
const char *gs_read_kernel(gs_arena *arena, const json_t *description, gs_kernel *kernel);

double gs_block_iterations(const gs_block *block);
bool gs_access_uses(const gs_access *access, size_t axis);
// Whether the first `count` subscripts are the block's first axes, which cover those dimensions.
bool gs_access_is_plain(const gs_access *access, const gs_block *block, const gs_buffer *buffer, size_t count);
// In elements, in a buffer of that shape.
int64_t gs_access_stride(const gs_access *access, const int64_t *shape, size_t axis);
// The size in one dimension of what is touched while each axis takes `spans[axis]` values.
int64_t gs_access_reach(const gs_access *access, const gs_buffer *buffer, size_t dimension, const int64_t *spans);
