// Measures how often a pattern's instances make its pass fire.
#pragma once

#include "jobs/library/library.h"
#include "synth/generator.h"

// What one thread needs.
typedef struct gs_bench {
  gs_arena *arena; // for what is written to an entry
  gs_arena *scratch;
  gs_verifier verifier; // with the thread's own solver, and the target's support
  const gs_generator *generator;
  gs_worker *worker;
} gs_bench;

// The passes of `target` that the pattern names, in its order and without the prefix.
gs_strings gs_pattern_passes(gs_arena *arena, const gs_pattern *pattern, const char *target);
// Grafts the entry's pattern into seeds until `instances` of them count, and records what the target did.
void gs_measure_firing(const gs_bench *bench, size_t instances, gs_library_entry *entry);
// Compiles instances of the entry's pattern alone, at those of the opsets that the target reads, and sets `comparison`.
void gs_compare_rewrite(const gs_bench *bench, const gs_target *target, const gs_ints *opsets, size_t instances,
                        gs_library_entry *entry);
