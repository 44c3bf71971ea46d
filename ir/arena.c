#include "ir/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Under ASan every allocation gets a block of its own, so that overruns and uses after a reset are caught.
#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_SIZE = 0 };
#else
enum { BLOCK_SIZE = 64 * 1024 };
#endif

typedef struct block {
  struct block *next;
  max_align_t data[];
} block;

typedef struct deferred {
  struct deferred *next;
  void (*release)(void *);
  void *object;
} deferred;

struct gs_arena {
  block *current; // small allocations come from its last `left` bytes
  size_t left;
  block *full;
  deferred *deferred;
  gs_out_of_memory *handler;
  void *data;
};

_Noreturn void gs_arena_fail(const gs_arena *arena) {
  if (arena->handler)
    arena->handler(arena->data);
  abort();
}

gs_arena *gs_arena_root(gs_out_of_memory *handler, void *data) {
  gs_arena empty = {.handler = handler, .data = data};
  gs_arena *arena = malloc(sizeof *arena);
  if (!arena)
    gs_arena_fail(&empty);
  *arena = empty;
  return arena;
}

gs_arena *gs_arena_new(const gs_arena *like) { return gs_arena_root(like->handler, like->data); }

void gs_arena_reset(gs_arena *arena) {
  while (arena->deferred) {
    deferred *call = arena->deferred;
    arena->deferred = call->next;
    call->release(call->object);
  }
  while (arena->full) {
    block *next = arena->full->next;
    free(arena->full);
    arena->full = next;
  }
  arena->left = arena->current ? BLOCK_SIZE : 0;
}

void gs_arena_free(gs_arena *arena) {
  if (!arena)
    return;
  gs_arena_reset(arena);
  free(arena->current);
  free(arena);
}

void gs_arena_defer(gs_arena *arena, void (*release)(void *), void *object) {
  deferred *call = GS_NEW(arena, deferred);
  *call = (deferred){arena->deferred, release, object};
  arena->deferred = call;
}

static void retire(gs_arena *arena, block *used) {
  used->next = arena->full;
  arena->full = used;
}

void *gs_alloc(gs_arena *arena, size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
    gs_arena_fail(arena);
  if (bytes + 1 > BLOCK_SIZE / 4) {
    block *own = calloc(1, sizeof(block) + bytes);
    if (!own)
      gs_arena_fail(arena);
    retire(arena, own);
    return own->data;
  }
  bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
  if (!arena->current || bytes > arena->left) {
    block *fresh = malloc(sizeof(block) + BLOCK_SIZE);
    if (!fresh)
      gs_arena_fail(arena);
    if (arena->current)
      retire(arena, arena->current);
    arena->current = fresh;
    arena->left = BLOCK_SIZE;
  }
  char *memory = (char *)arena->current->data + (BLOCK_SIZE - arena->left);
  arena->left -= bytes;
  return memset(memory, 0, bytes);
}

void *gs_duplicate(gs_arena *arena, const void *items, size_t count, size_t size) {
  void *copy = gs_alloc(arena, count, size);
  if (items && count)
    memcpy(copy, items, count * size);
  return copy;
}

void *gs_grow(gs_arena *arena, void *items, size_t count, size_t *capacity, size_t size) {
  *capacity = count < 2 ? 4 : 2 * count;
  void *grown = gs_alloc(arena, *capacity, size);
  if (items && count)
    memcpy(grown, items, count * size);
  return grown;
}

char *gs_strndup(gs_arena *arena, const char *text, size_t size) {
  char *copy = gs_alloc(arena, size + 1, 1);
  if (size)
    memcpy(copy, text, size);
  return copy;
}

char *gs_strdup(gs_arena *arena, const char *text) { return text ? gs_strndup(arena, text, strlen(text)) : NULL; }

char *gs_vformat(gs_arena *arena, const char *format, va_list arguments) {
  char buffer[256];
  va_list again;
  va_copy(again, arguments);
  int size = vsnprintf(buffer, sizeof buffer, format, again);
  va_end(again);
  if (size < (int)sizeof buffer)
    return gs_strndup(arena, buffer, size < 0 ? 0 : (size_t)size);
  char *text = gs_alloc(arena, (size_t)size + 1, 1);
  vsnprintf(text, (size_t)size + 1, format, arguments);
  return text;
}

char *gs_format(gs_arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = gs_vformat(arena, format, arguments);
  va_end(arguments);
  return text;
}
