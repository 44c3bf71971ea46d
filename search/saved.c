// Writes and reads what a search has learnt.
#include <inttypes.h>

#include "search/engine.h"
#include "search/packing.h"

enum { VERSION = 1 };

gs_bytes gs_search_save(gs_arena *arena, const gs_search *search) {
  gs_text out = {.arena = arena};
  const uint64_t words[] = {VERSION, search->options.method, search->random.state, search->proposed, search->told};
  for (size_t i = 0; i < GS_COUNT(words); i++)
    gs_pack_word(&out, words[i]);
  gs_pack_real(&out, search->mean);
  gs_pack_real(&out, search->variance);
  gs_pack_scores(&out, &search->scores);
  gs_pack_scores(&out, &search->seen);
  gs_pack_word(&out, search->pool_count);
  for (size_t i = 0; i < search->pool_count; i++) {
    gs_pack_state(&out, &search->pool[i].state);
    gs_pack_real(&out, search->pool[i].fitness);
  }
  return gs_packed_bytes(&out);
}

static void get_pool(gs_search *search, gs_packed *in) {
  size_t count = gs_unpack_count(in);
  in->damaged |= count > GS_POOL_SIZE;
  while (!in->damaged && search->pool_count < count) {
    gs_state state = gs_unpack_state(search->scratch, in);
    gs_insert_member(search, search->pool_count, &state, gs_unpack_real(in));
  }
  gs_arena_reset(search->scratch);
}

bool gs_search_restore(gs_search *search, gs_bytes saved, gs_diags *diags) {
  gs_packed in = {saved};
  uint64_t version = gs_unpack_word(&in);
  if (version > VERSION)
    return gs_error(diags, GS_NOWHERE,
                    "the saved search has version %" PRIu64 ", and this graftsmith reads up to %d: use a newer one",
                    version, VERSION);
  if (gs_unpack_word(&in) != search->options.method && !in.damaged)
    return gs_error(diags, GS_NOWHERE, "the saved search is not of the method '%s'",
                    gs_search_name(search->options.method));
  gs_search read = {search->arena, search->scratch, search->space, search->options};
  read.random.state = gs_unpack_word(&in);
  read.proposed = gs_unpack_word(&in);
  read.told = gs_unpack_word(&in);
  read.mean = gs_unpack_real(&in);
  read.variance = gs_unpack_real(&in);
  read.scores = gs_unpack_scores(read.arena, &in);
  read.seen = gs_unpack_scores(read.arena, &in);
  get_pool(&read, &in);
  if (in.damaged || in.left.size)
    return gs_error(diags, GS_NOWHERE, "the saved search is damaged");
  *search = read;
  return true;
}
