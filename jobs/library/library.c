// Shares a library's patterns among threads, each with a worker, and gathers what they found.
#include "jobs/library/library.h"

#include <string.h>

#include "base/parallel.h"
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

// A trigger of the pattern that is meant for the target but names none of its passes, or NULL.
static const char *unknown_pass(gs_arena *arena, const gs_target *target, const gs_pattern *pattern,
                                const char **suggestion) {
  gs_strings passes = gs_pattern_passes(arena, pattern, target->support.target), others = gs_builtin_targets(arena);
  GS_EACH (pass, passes)
    if (!gs_contains(&target->passes, *pass) && !gs_contains(&target->absent_passes, *pass)) {
      *suggestion = suggest(*pass, &target->passes);
      return *pass;
    }
  const char *name = target->name;
  GS_EACH (trigger, pattern->triggers) {
    size_t length = strcspn(*trigger, ".");
    const char *prefix = gs_strndup(arena, *trigger, length);
    if (!passes.count && !gs_contains(&others, prefix) && gs_closest(prefix, &(gs_strings){&name, 1})) {
      *suggestion = gs_format(arena, "%s%s", name, *trigger + length);
      return *trigger;
    }
  }
  return NULL;
}

void gs_warn_of_unknown_passes(gs_arena *arena, const gs_target *target, const gs_patterns *patterns, gs_diags *diags) {
  GS_EACH (pattern, *patterns) {
    const char *suggestion = NULL, *pass = unknown_pass(arena, target, *pattern, &suggestion);
    if (pass)
      gs_warning(diags, (*pattern)->span, GS_UNKNOWN_PASS_FORMAT, (*pattern)->name, target->name, pass);
    if (suggestion)
      gs_label(diags, "did you mean '%s'?", suggestion);
  }
}

// Settles what can be said without running the pattern. One that is to be run has no instance so far.
static gs_library_entry classify(gs_arena *arena, const gs_target *target, const gs_pattern *pattern,
                                 const gs_pattern_proof *proof) {
  gs_library_entry entry = {.pattern = pattern, .firing = GS_NO_PASS};
  entry.pass = unknown_pass(arena, target, pattern, &entry.suggestion);
  if (entry.pass)
    entry.firing = GS_UNKNOWN_PASS;
  gs_strings passes = gs_pattern_passes(arena, pattern, target->support.target);
  if (entry.pass || !passes.count)
    return entry;
  entry.pass = passes.items[0];
  if (!gs_contains(&target->passes, entry.pass))
    entry.firing = GS_ABSENT_PASS;
  else if (proof->types != GS_PROVED)
    entry.firing = GS_UNPROVED;
  else
    entry.firing = proof->opsets.items[0] > target->support.newest_opset ? GS_TOO_NEW : GS_NO_INSTANCE;
  return entry;
}

typedef struct measurement {
  const gs_library_options *options;
  gs_library_report *report;
  const gs_bench *benches; // one for each thread
} measurement;

static void measure_entry(void *data, size_t thread, size_t index) {
  const measurement *shared = data;
  const gs_library_options *options = shared->options;
  gs_library_entry *entry = &shared->report->entries.items[index];
  if (entry->firing == GS_NO_INSTANCE && !gs_worker_fault(shared->benches[thread].worker))
    gs_measure_firing(&shared->benches[thread], options->instances, entry);
  if (entry->firing == GS_FIRES && options->comparing && entry->pattern->becomes)
    gs_compare_rewrite(&shared->benches[thread], shared->report->target, &options->proofs[index].opsets,
                       (options->instances + 1) / 2, entry);
}

// NULL when no pattern can be grafted, which leaves each without an instance.
static const gs_generator *make_generator(gs_arena *arena, const gs_library_options *options,
                                          const gs_library_report *report, gs_diags *diags) {
  gs_generator_options wanted = {.rules = options->verifier->rules,
                                 .support = &report->target->support,
                                 .corpus = options->corpus,
                                 .opset = options->verifier->opset,
                                 .max_rank = options->verifier->max_rank,
                                 .zero_dims = options->verifier->zero_dims,
                                 .z3_only = gs_solver_uses_z3(options->verifier->solver)};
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
  gs_arena **results = gs_result_arenas(arena, count), **tools = gs_result_arenas(temporary, count);
  gs_arena **scratch = gs_result_arenas(temporary, count);
  gs_bench *benches = GS_ARRAY(temporary, gs_bench, count);
  for (size_t i = 0; i < count; i++) {
    benches[i] = (gs_bench){results[i], scratch[i], *options->verifier, generator,
                            gs_worker_start(tools[i], options->worker, diags)};
    if (!benches[i].worker)
      return false;
    benches[i].verifier.solver = gs_solver_like(tools[i], options->verifier->solver);
    benches[i].verifier.support = &report->target->support;
  }
  gs_parallel_for(temporary, report->entries.count, count, measure_entry, &(measurement){options, report, benches});
  for (size_t i = 0; i < count; i++)
    if (gs_worker_fault(benches[i].worker))
      return gs_error(diags, GS_NOWHERE, "%s", gs_worker_fault(benches[i].worker));
  return true;
}

static bool covers(gs_arena *scratch, const gs_library_options *options, size_t general, size_t special) {
  const gs_pattern_proof *wide = &options->proofs[general], *narrow = &options->proofs[special];
  if (wide->types != GS_PROVED || narrow->types != GS_PROVED)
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
  gs_arena *temporary = gs_arena_new(arena);
  bool measured = measure(arena, temporary, options, report, diags);
  for (size_t i = 0; measured && i < report->entries.count; i++)
    find_cover(temporary, options, report, i);
  gs_arena_free(temporary);
  GS_EACH (pass, report->target->passes)
    if (!is_reached(report, *pass))
      GS_PUSH(arena, &report->unreached, *pass);
  return measured;
}
