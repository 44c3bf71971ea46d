// Shares a library's patterns among threads, each with a worker, and gathers what they found.
#include "jobs/library/library.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "jobs/library/firing.h"
#include "jobs/library/overlap.h"

const char *gs_firing_name(gs_firing firing) {
  static const char *const names[] = {
      [GS_FIRES] = "fires",         [GS_NEVER_FIRES] = "never fires",   [GS_NO_INSTANCE] = "no instance",
      [GS_MASKED] = "masked",       [GS_UNKNOWN_PASS] = "unknown pass", [GS_ABSENT_PASS] = "absent pass",
      [GS_TOO_NEW] = "newer opset", [GS_NO_PASS] = "no pass",           [GS_UNPROVED] = "not tried",
  };
  return names[firing];
}

gs_verdict gs_firing_verdict(gs_firing firing) {
  if (firing == GS_NEVER_FIRES || firing == GS_NO_INSTANCE || firing == GS_UNKNOWN_PASS)
    return GS_REFUTED;
  return firing == GS_MASKED ? GS_UNDECIDED : GS_PROVED;
}

// The pass that `name` is a misspelling of, else the first that it is a part of, else NULL.
static const char *suggest(const char *name, const gs_strings *passes) {
  const char *found = gs_closest(name, passes);
  GS_EACH (pass, *passes)
    if (!found && strcasestr(*pass, name))
      found = *pass;
  return found;
}

// Settles what can be said without running the pattern. One that is to be run has no instance so far.
static gs_library_entry classify(gs_arena *arena, const gs_target *target, const gs_pattern *pattern,
                                 const gs_pattern_proof *proof) {
  gs_library_entry entry = {.pattern = pattern, .firing = GS_NO_PASS};
  gs_strings passes = gs_pattern_passes(arena, pattern, target->support.target);
  if (!passes.count)
    return entry;
  GS_EACH (pass, passes) {
    if (gs_contains(&target->passes, *pass) || gs_contains(&target->absent_passes, *pass))
      continue;
    entry.firing = GS_UNKNOWN_PASS;
    entry.pass = *pass;
    entry.suggestion = suggest(*pass, &target->passes);
    return entry;
  }
  entry.pass = passes.items[0];
  if (!gs_contains(&target->passes, entry.pass))
    entry.firing = GS_ABSENT_PASS;
  else if (proof->verdict != GS_PROVED)
    entry.firing = GS_UNPROVED;
  else
    entry.firing = proof->opsets.items[0] > target->support.newest_opset ? GS_TOO_NEW : GS_NO_INSTANCE;
  return entry;
}

typedef struct queue {
  const gs_library_options *options;
  gs_library_report *report;
  atomic_size_t next; // entry
} queue;

typedef struct lane {
  queue *queue;
  gs_bench bench;
  pthread_t thread;
  bool started;
} lane;

static void *work(void *argument) {
  lane *self = argument;
  const gs_library_options *options = self->queue->options;
  const gs_bench *bench = &self->bench;
  while (!gs_worker_fault(bench->worker)) {
    size_t index = atomic_fetch_add(&self->queue->next, 1);
    if (index >= options->patterns.count)
      break;
    gs_library_entry *entry = &self->queue->report->entries.items[index];
    if (entry->firing == GS_NO_INSTANCE)
      gs_measure_firing(bench, options->instances, entry);
  }
  return NULL;
}

static void free_arena(void *arena) { gs_arena_free(arena); }

static gs_arena *child_arena(gs_arena *parent) {
  gs_arena *child = gs_arena_new(parent);
  gs_arena_defer(parent, free_arena, child);
  return child;
}

// NULL when no pattern can be grafted, which leaves each without an instance.
static const gs_generator *make_generator(gs_arena *arena, const gs_library_options *options,
                                          const gs_library_report *report, gs_diags *diags) {
  gs_generator_options wanted = {.rules = options->verifier->rules,
                                 .support = &report->target->support,
                                 .corpus = options->corpus,
                                 .opset = options->verifier->opset,
                                 .max_rank = options->verifier->max_rank,
                                 .zero_dims = options->verifier->zero_dims};
  for (size_t i = 0; i < options->patterns.count; i++)
    if (report->entries.items[i].firing == GS_NO_INSTANCE)
      GS_PUSH(arena, &wanted.patterns, options->patterns.items[i]);
  return wanted.patterns.count ? gs_generator_new(arena, &wanted, diags) : NULL;
}

// The workers live in `temporary`, and what they find in `arena`.
static bool measure(gs_arena *arena, gs_arena *temporary, const gs_library_options *options, gs_library_report *report,
                    gs_diags *diags) {
  const gs_generator *generator = make_generator(temporary, options, report, diags);
  if (!generator)
    return true;
  size_t count = options->threads < options->patterns.count ? options->threads : options->patterns.count;
  queue work_left = {.options = options, .report = report};
  lane *lanes = GS_ARRAY(temporary, lane, count);
  for (size_t i = 0; i < count; i++) {
    gs_arena *own = child_arena(temporary);
    gs_bench bench = {.arena = child_arena(arena),
                      .scratch = child_arena(temporary),
                      .verifier = *options->verifier,
                      .generator = generator,
                      .worker = gs_worker_start(own, options->worker, diags)};
    if (!bench.worker)
      return false;
    bench.verifier.solver = gs_solver_new(own);
    bench.verifier.support = &report->target->support;
    lanes[i] = (lane){.queue = &work_left, .bench = bench};
  }
  // If a thread cannot start, the others do its share.
  for (size_t i = 1; i < count; i++)
    lanes[i].started = pthread_create(&lanes[i].thread, NULL, work, &lanes[i]) == 0;
  work(&lanes[0]);
  const char *fault = NULL;
  for (size_t i = 0; i < count; i++) {
    if (lanes[i].started)
      pthread_join(lanes[i].thread, NULL);
    fault = fault ? fault : gs_worker_fault(lanes[i].bench.worker);
  }
  return !fault || gs_error(diags, GS_NOWHERE, "%s", fault);
}

static bool covers(gs_arena *scratch, const gs_library_options *options, size_t general, size_t special) {
  const gs_pattern_proof *wide = &options->proofs[general], *narrow = &options->proofs[special];
  if (wide->verdict != GS_PROVED || narrow->verdict != GS_PROVED)
    return false;
  gs_arena_reset(scratch);
  return gs_pattern_covers(scratch, options->verifier, options->patterns.items[general],
                           options->patterns.items[special], &narrow->opsets);
}

// Of two patterns with the same instances, the later one is the duplicate.
static void find_cover(gs_arena *scratch, const gs_library_options *options, gs_library_report *report, size_t index) {
  gs_library_entry *entry = &report->entries.items[index];
  for (size_t other = 0; other < report->entries.count && !entry->covered_by; other++) {
    if (other == index || !gs_same(report->entries.items[other].pass, entry->pass))
      continue;
    if (!covers(scratch, options, other, index))
      continue;
    bool same = covers(scratch, options, index, other);
    if (!same || other < index) {
      entry->covered_by = options->patterns.items[other];
      entry->duplicate = same;
    }
  }
}

static bool is_reached(const gs_library_report *report, const char *pass) {
  GS_EACH (entry, report->entries)
    if (gs_contains(&entry->reached, pass))
      return true;
  return false;
}

bool gs_check_library(gs_arena *arena, const gs_library_options *options, gs_library_report *report, gs_diags *diags) {
  *report = (gs_library_report){.target = gs_describe_target(arena, options->worker, options->verifier->rules, diags)};
  if (!report->target)
    return false;
  for (size_t i = 0; i < options->patterns.count; i++)
    GS_PUSH(arena, &report->entries, classify(arena, report->target, options->patterns.items[i], &options->proofs[i]));
  gs_arena *temporary = child_arena(arena);
  bool measured = measure(arena, temporary, options, report, diags);
  for (size_t i = 0; measured && i < report->entries.count; i++)
    find_cover(temporary, options, report, i);
  gs_arena_reset(temporary);
  GS_EACH (pass, report->target->passes)
    if (!is_reached(report, *pass))
      GS_PUSH(arena, &report->unreached, *pass);
  return measured;
}
