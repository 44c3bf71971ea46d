// Numbers as bytes and back, exactly and the same on every machine: what a search has learnt is stored this way.
#pragma once

#include "base/text.h"
#include "ir/tensor.h"
#include "search/scores.h"
#include "search/search.h"

void gs_pack_word(gs_text *out, uint64_t word);
void gs_pack_real(gs_text *out, double real);
void gs_pack_state(gs_text *out, const gs_state *state);
void gs_pack_scores(gs_text *out, const gs_scores *scores);
gs_bytes gs_packed_bytes(const gs_text *out);

// Start with `gs_packed in = {bytes}`. Reading what is not there gives 0 and sets `damaged`.
typedef struct gs_packed {
  gs_bytes left;
  bool damaged;
} gs_packed;

uint64_t gs_unpack_word(gs_packed *in);
size_t gs_unpack_count(gs_packed *in); // of things that follow, each of at least a byte
double gs_unpack_real(gs_packed *in);  // finite
gs_state gs_unpack_state(gs_arena *arena, gs_packed *in);
gs_scores gs_unpack_scores(gs_arena *arena, gs_packed *in);
