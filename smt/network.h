// The values that each cell of a problem can still take, narrowed in both directions: from a cell's arguments to the
// cell, and back. Narrowing never removes a solution, so an empty domain is a proof that there is none.
#pragma once

#include "smt/problem.h"

// An end of a domain is GS_ENDLESS, its negation, or far enough from both that adding two ends cannot confuse them.
#define GS_ENDLESS INT64_MAX
// Single values can be missing from the inside of a domain only from here on, for 64 values.
#define GS_FIRST_HOLE (-16)

typedef struct gs_domain {
  int64_t low, high;
  uint64_t holes; // bit i: GS_FIRST_HOLE + i is missing
} gs_domain;

typedef struct gs_change {
  uint32_t cell;
  gs_domain before;
} gs_change;

typedef struct gs_network {
  gs_arena *arena;
  const gs_problem *problem;
  gs_domain *domains;
  uint32_t *parents, *first_parent; // those of cell i are parents[first_parent[i]] up to parents[first_parent[i + 1]]
  GS_VEC(gs_change) changes;
  uint32_t *queue; // a ring of the cells to revise
  size_t queue_head, queue_count;
  bool *queued;
} gs_network;

static inline bool gs_is_fixed(gs_domain domain) { return domain.low == domain.high; }
bool gs_allows(gs_domain domain, int64_t value);

// Each of these returns false when it finds that no solution is left. The caller then undoes.
bool gs_network_start(gs_network *network, gs_arena *arena, const gs_problem *problem);
bool gs_network_restrict(gs_network *network, uint32_t cell, int64_t low, int64_t high);
// May leave the value in the domain, if it is no end of it and too large for a hole.
bool gs_network_exclude(gs_network *network, uint32_t cell, int64_t value);
// Goes back to when `changes.count` was `mark`.
void gs_network_undo(gs_network *network, size_t mark);
