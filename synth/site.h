// Where in a draft a graft can go, whatever the types.
//
// The conditions keep every graft embedded: it reads a tensor that a node of the seed makes or reads, and a node of the
// seed reads its result. They also leave the inside of earlier grafts alone.
#pragma once

#include "synth/draft.h"

typedef struct gs_site {
  size_t host;     // the slot that the pattern's lead input is bound to
  size_t replaced; // the slot that its first output stands in for
  size_t position; // the graft goes before this step, which reads `replaced`; later readers follow suit
} gs_site;

typedef GS_VEC(gs_site) gs_sites;

// The index of the pattern's first input that is not `const`, filled or `fresh`, or SIZE_MAX.
size_t gs_lead_input(const gs_pattern *pattern);
// Whether a graft may read the slot. One that a compiler can fold would take the graft with it.
bool gs_can_host(const gs_draft *draft, size_t slot);
// The sites with that host, in order. `alone` demands that the graft be the host's only reader.
gs_sites gs_sites_of(gs_arena *arena, const gs_draft *draft, size_t host, bool alone);
bool gs_has_site(const gs_draft *draft);
