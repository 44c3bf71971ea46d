// Memory by lifetime: everything in an arena is freed at once. Growable arrays live in arenas too.
//
// Allocation never returns NULL. When memory runs out the arena calls the handler of its root, which must not
// return (it ends the program or jumps out). One thread uses an arena at a time.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define GS_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#define GS_COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef struct gs_arena gs_arena;
typedef void gs_out_of_memory(void *data);

// A first arena. With a NULL handler, running out of memory aborts.
gs_arena *gs_arena_root(gs_out_of_memory *handler, void *data);
// An independent arena with the handler of `like`. Safe to call from any thread.
gs_arena *gs_arena_new(const gs_arena *like);
// The same, but freed when `parent` is reset or freed.
gs_arena *gs_arena_child(gs_arena *parent);
// Runs the deferred calls and forgets every allocation, but keeps some blocks for reuse.
void gs_arena_reset(gs_arena *arena);
void gs_arena_free(gs_arena *arena);
// Calls `release(object)` when the arena is reset or freed, last registered first.
void gs_arena_defer(gs_arena *arena, void (*release)(void *), void *object);
// Reports that a foreign library ran out of memory.
_Noreturn void gs_arena_fail(const gs_arena *arena);

// An arena starts with the free part of its current block, so that most allocations need no call.
typedef struct gs_arena_room {
  char *next;
  size_t left; // a multiple of the alignment
} gs_arena_room;
void *gs_alloc_slowly(gs_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

// A point in an arena's life.
typedef struct gs_arena_mark {
  gs_arena_room room;
  const void *used, *large, *deferred;
} gs_arena_mark;
gs_arena_mark gs_arena_now(const gs_arena *arena);
// As gs_arena_reset, for what came after the mark alone.
void gs_arena_rewind(gs_arena *arena, const gs_arena_mark *mark);

// Zeroed, aligned for any type.
__attribute__((returns_nonnull)) static inline void *gs_alloc(gs_arena *arena, size_t count, size_t size) {
  gs_arena_room *room = (gs_arena_room *)arena;
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes >= room->left)
    return gs_alloc_slowly(arena, count, size);
  size_t taken = (bytes + _Alignof(max_align_t) - 1) & ~(_Alignof(max_align_t) - 1);
  char *memory = room->next;
  room->next += taken;
  room->left -= taken;
  return memset(memory, 0, taken);
}

void *gs_duplicate(gs_arena *arena, const void *items, size_t count, size_t size) __attribute__((returns_nonnull));
#define GS_NEW(arena, type) ((type *)gs_alloc(arena, 1, sizeof(type)))
#define GS_ARRAY(arena, type, count) ((type *)gs_alloc(arena, count, sizeof(type)))

char *gs_strdup(gs_arena *arena, const char *text); // NULL stays NULL
char *gs_strndup(gs_arena *arena, const char *text, size_t size);
char *gs_format(gs_arena *arena, const char *format, ...) GS_PRINTF(2, 3);
char *gs_vformat(gs_arena *arena, const char *format, va_list arguments) GS_PRINTF(2, 0);

// A growable array; all zeros is empty. Copying the struct shares the items: GS_UNSHARE the copy before changing it.
#define GS_VEC(type) \
  struct { \
    type *items; \
    size_t count, capacity; \
  }
void *gs_grow(gs_arena *arena, void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));
#define GS_PUSH(arena, vec, ...) \
  do { \
    if ((vec)->count >= (vec)->capacity) \
      (vec)->items = gs_grow(arena, (vec)->items, (vec)->count, &(vec)->capacity, sizeof *(vec)->items); \
    (vec)->items[(vec)->count] = (__VA_ARGS__); \
    (vec)->count++; \
  } while (0)
#define GS_UNSHARE(arena, vec) \
  ((vec)->items = gs_duplicate(arena, (vec)->items, (vec)->count, sizeof *(vec)->items), (vec)->capacity = (vec)->count)
// Loops with `item` pointing at each element. Do not push to `vec` inside the loop.
#define GS_EACH(item, vec) \
  for (__typeof__(*(vec).items) *item = (vec).items; item && item < (vec).items + (vec).count; item++)
// Removes, in place, the elements for which `condition` is false. It sees each as `item`.
#define GS_KEEP(item, vec, condition) \
  do { \
    size_t kept_ = 0; \
    GS_EACH (item, vec) \
      if (condition) \
        (vec).items[kept_++] = *item; \
    (vec).count = kept_; \
  } while (0)

typedef GS_VEC(const char *) gs_strings;
typedef GS_VEC(int64_t) gs_ints;
