// Checks a library of patterns on several threads.
#include "verify/verify.h"

#include "base/parallel.h"

typedef struct library {
  const gs_patterns *patterns;
  gs_pattern_report *reports;
  gs_arena **arenas;      // one for each thread
  gs_verifier *verifiers; // too
} library;

static void check_one(void *data, size_t thread, size_t index) {
  const library *job = data;
  gs_pattern_report *report = &job->reports[index];
  report->diags.arena = job->arenas[thread];
  report->proof =
      gs_check_pattern(job->arenas[thread], &job->verifiers[thread], job->patterns->items[index], &report->diags);
}

gs_pattern_report *gs_check_patterns(gs_arena *arena, const gs_verifier *verifier, const gs_patterns *patterns,
                                     size_t threads) {
  size_t count = threads < patterns->count ? threads : patterns->count;
  count += !count;
  library job = {patterns, GS_ARRAY(arena, gs_pattern_report, patterns->count), gs_result_arenas(arena, count),
                 GS_ARRAY(arena, gs_verifier, count)};
  for (size_t i = 0; i < count; i++) {
    job.verifiers[i] = *verifier;
    job.verifiers[i].solver = gs_solver_like(job.arenas[i], verifier->solver);
  }
  gs_parallel_for(arena, patterns->count, count, check_one, &job);
  return job.reports;
}
