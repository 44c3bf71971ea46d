// Checks a library of patterns on several threads.
#include "verify/verify.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct share {
  gs_arena *arena;
  gs_verifier verifier;
  const gs_patterns *patterns;
  gs_pattern_report *reports;
  atomic_size_t *next;
  pthread_t thread;
  bool started;
} share;

static void *check_share(void *argument) {
  share *own = argument;
  for (size_t i; (i = atomic_fetch_add(own->next, 1)) < own->patterns->count;) {
    gs_pattern_report *report = &own->reports[i];
    report->diags.arena = own->arena;
    report->proof = gs_check_pattern(own->arena, &own->verifier, own->patterns->items[i], &report->diags);
  }
  return NULL;
}

static void free_arena(void *arena) { gs_arena_free(arena); }

gs_pattern_report *gs_check_patterns(gs_arena *arena, const gs_verifier *verifier, const gs_patterns *patterns,
                                     size_t threads) {
  gs_pattern_report *reports = GS_ARRAY(arena, gs_pattern_report, patterns->count);
  size_t count = threads < patterns->count ? threads : patterns->count;
  count += !count;
  share *shares = GS_ARRAY(arena, share, count);
  atomic_size_t next = 0;
  for (size_t i = 0; i < count; i++) {
    shares[i] = (share){gs_arena_new(arena), *verifier, patterns, reports, &next};
    gs_arena_defer(arena, free_arena, shares[i].arena);
    shares[i].verifier.solver = gs_solver_new(shares[i].arena);
    // The calling thread takes the first share, and whatever a thread that could not start leaves.
    shares[i].started = i > 0 && pthread_create(&shares[i].thread, NULL, check_share, &shares[i]) == 0;
  }
  check_share(&shares[0]);
  for (size_t i = 0; i < count; i++)
    if (shares[i].started)
      pthread_join(shares[i].thread, NULL);
  return reports;
}
