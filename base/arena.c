#include "base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Under ASan every allocation gets a block of its own, so that overruns and uses after a reset are caught.
#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_SIZE = 0 };
#else
enum { BLOCK_SIZE = 64 * 1024 };
#endif
enum { MOST_SPARES = 32 };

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
  gs_arena_room room;  // in the first of `used`
  block *used, *spare; // of BLOCK_SIZE
  block *large;        // one allocation each
  size_t spare_count;
  deferred *deferred;
  gs_out_of_memory *handler;
  void *data;
};

static void put(block **list, block *item) {
  item->next = *list;
  *list = item;
}

static block *take(block **list) {
  block *item = *list;
  *list = item->next;
  return item;
}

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

static void free_child(void *arena) { gs_arena_free(arena); }

gs_arena *gs_arena_child(gs_arena *parent) {
  gs_arena *child = gs_arena_new(parent);
  gs_arena_defer(parent, free_child, child);
  return child;
}

static void free_blocks(block **list, const void *end) {
  while (*list != end)
    free(take(list));
}

gs_arena_mark gs_arena_now(const gs_arena *arena) {
  return (gs_arena_mark){arena->room, arena->used, arena->large, arena->deferred};
}

void gs_arena_rewind(gs_arena *arena, const gs_arena_mark *mark) {
  while (arena->deferred != mark->deferred) {
    deferred *call = arena->deferred;
    arena->deferred = call->next;
    call->release(call->object);
  }
  // Without spares, the C library would hand memory back to the system and ask for it again, for every test.
  for (; arena->used != mark->used && arena->spare_count < MOST_SPARES; arena->spare_count++)
    put(&arena->spare, take(&arena->used));
  free_blocks(&arena->used, mark->used);
  free_blocks(&arena->large, mark->large);
  arena->room = mark->room;
}

void gs_arena_reset(gs_arena *arena) { gs_arena_rewind(arena, &(gs_arena_mark){0}); }

void gs_arena_free(gs_arena *arena) {
  if (!arena)
    return;
  gs_arena_reset(arena);
  free_blocks(&arena->spare, NULL);
  free(arena);
}

void gs_arena_defer(gs_arena *arena, void (*release)(void *), void *object) {
  deferred *call = GS_NEW(arena, deferred);
  *call = (deferred){arena->deferred, release, object};
  arena->deferred = call;
}

void *gs_alloc_slowly(gs_arena *arena, size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
    gs_arena_fail(arena);
  bool is_large = bytes + 1 > BLOCK_SIZE / 4, reuses = !is_large && arena->spare;
  block *fresh = is_large ? calloc(1, sizeof(block) + bytes)
                 : reuses ? take(&arena->spare)
                          : malloc(sizeof(block) + BLOCK_SIZE);
  if (!fresh)
    gs_arena_fail(arena);
  put(is_large ? &arena->large : &arena->used, fresh);
  if (is_large)
    return fresh->data;
  arena->spare_count -= reuses;
  arena->room = (gs_arena_room){(char *)fresh->data, BLOCK_SIZE};
  return gs_alloc(arena, count, size);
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
