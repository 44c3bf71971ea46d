#include "jobs/tune/kernel.h"

#include "worker/service/protocol.h"

// Keep every product of sizes and factors within 64 bits.
#define MOST_ELEMENTS 1e12
enum { MOST_BLOCKS = 256, MOST_FACTOR = 1 << 20 };

static bool read_sizes(const json_t *list, int64_t *sizes, size_t *count) {
  double product = 1;
  *count = json_array_size(list);
  // One axis is kept free for splitting a reduction into lanes.
  for (size_t i = 0; i < *count && *count < GS_MAX_AXES; i++) {
    sizes[i] = json_integer_value(json_array_get(list, i));
    product *= sizes[i] > 0 ? (double)sizes[i] : 0;
  }
  return *count < GS_MAX_AXES && product >= 1 && product <= MOST_ELEMENTS;
}

static bool read_buffer(gs_arena *arena, const json_t *entry, gs_buffer *buffer) {
  *buffer = (gs_buffer){.shape.items = GS_ARRAY(arena, int64_t, GS_MAX_AXES),
                        .dtype = gs_member_string(arena, entry, "dtype"),
                        .bytes = json_integer_value(json_object_get(entry, "bytes")),
                        .external = json_is_true(json_object_get(entry, "external"))};
  return read_sizes(json_object_get(entry, "shape"), buffer->shape.items, &buffer->shape.count) && buffer->bytes >= 1 &&
         buffer->bytes <= 16;
}

static bool read_accesses(gs_arena *arena, const json_t *list, const gs_kernel *kernel, size_t axes,
                          gs_accesses *accesses) {
  for (size_t i = 0; i < json_array_size(list); i++) {
    const json_t *entry = json_array_get(list, i), *rows = json_object_get(entry, "factors");
    gs_access access = {.buffer = (size_t)json_integer_value(json_object_get(entry, "buffer")),
                        .regular = json_is_true(json_object_get(entry, "regular")),
                        .position = json_integer_value(json_object_get(entry, "position"))};
    if (access.buffer >= kernel->buffers.count ||
        json_array_size(rows) != kernel->buffers.items[access.buffer].shape.count)
      return false;
    for (size_t row = 0; row < json_array_size(rows); row++) {
      gs_subscript subscript = {{0}};
      for (size_t axis = 0; axis < axes; axis++) {
        subscript.factors[axis] = json_integer_value(json_array_get(json_array_get(rows, row), axis));
        if (subscript.factors[axis] < 0 || subscript.factors[axis] > MOST_FACTOR)
          return false;
      }
      GS_PUSH(arena, &access.subscripts, subscript);
    }
    GS_PUSH(arena, accesses, access);
  }
  return true;
}

static bool read_block(gs_arena *arena, const json_t *entry, const gs_kernel *kernel, gs_block *block) {
  static const char *const operations[GS_OPERATIONS] = {"adds", "multiplies", "divisions", "calls", "branches"};
  *block = (gs_block){.name = gs_member_string(arena, entry, "name"),
                      .spatial = (size_t)json_integer_value(json_object_get(entry, "spatial"))};
  for (size_t i = 0; i < GS_OPERATIONS; i++)
    block->operations[i] = json_number_value(json_object_get(json_object_get(entry, "operations"), operations[i]));
  return block->name && read_sizes(json_object_get(entry, "extents"), block->extents, &block->axes) &&
         block->spatial <= block->axes &&
         read_accesses(arena, json_object_get(entry, "reads"), kernel, block->axes, &block->reads) &&
         read_accesses(arena, json_object_get(entry, "writes"), kernel, block->axes, &block->writes) &&
         block->writes.count;
}

const char *gs_read_kernel(gs_arena *arena, const json_t *description, gs_kernel *kernel) {
  const json_t *buffers = json_object_get(description, "buffers"), *blocks = json_object_get(description, "blocks");
  const char *reason = gs_member_string(arena, description, "left_alone");
  *kernel = (gs_kernel){0};
  if (reason)
    return reason;
  bool sound = json_array_size(blocks) >= 1 && json_array_size(blocks) <= MOST_BLOCKS;
  for (size_t i = 0; sound && i < json_array_size(buffers); i++) {
    gs_buffer buffer;
    sound = read_buffer(arena, json_array_get(buffers, i), &buffer);
    GS_PUSH(arena, &kernel->buffers, buffer);
  }
  for (size_t i = 0; sound && i < json_array_size(blocks); i++) {
    gs_block block;
    sound = read_block(arena, json_array_get(blocks, i), kernel, &block);
    GS_PUSH(arena, &kernel->blocks, block);
  }
  return sound ? NULL : "it has too many blocks, axes or elements, or its description is faulty";
}

double gs_block_iterations(const gs_block *block) {
  double product = 1;
  for (size_t axis = 0; axis < block->axes; axis++)
    product *= (double)block->extents[axis];
  return product;
}

bool gs_access_uses(const gs_access *access, size_t axis) {
  GS_EACH (subscript, access->subscripts)
    if (subscript->factors[axis])
      return true;
  return false;
}

bool gs_access_is_plain(const gs_access *access, const gs_block *block, const gs_buffer *buffer, size_t count) {
  if (!access->regular || count > access->subscripts.count || count > block->spatial)
    return false;
  for (size_t dimension = 0; dimension < count; dimension++) {
    if (buffer->shape.items[dimension] != block->extents[dimension])
      return false;
    for (size_t axis = 0; axis < block->axes; axis++)
      if (block->extents[axis] > 1 && access->subscripts.items[dimension].factors[axis] != (axis == dimension))
        return false;
  }
  return true;
}

int64_t gs_access_stride(const gs_access *access, const int64_t *shape, size_t axis) {
  int64_t stride = 0;
  for (size_t dimension = 0; dimension < access->subscripts.count; dimension++)
    stride = stride * shape[dimension] + access->subscripts.items[dimension].factors[axis];
  return stride;
}

int64_t gs_access_reach(const gs_access *access, const gs_buffer *buffer, size_t dimension, const int64_t *spans) {
  int64_t reach = 1, size = buffer->shape.items[dimension];
  for (size_t axis = 0; axis < GS_MAX_AXES && reach < size; axis++)
    reach += access->subscripts.items[dimension].factors[axis] * (spans[axis] - 1);
  return reach < size ? reach : size;
}
