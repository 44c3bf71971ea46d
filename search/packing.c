// A word is written seven bits a byte, lowest first. A real's bytes are reversed, so that a round one is short.
#include "search/packing.h"

#include <math.h>
#include <string.h>

void gs_pack_word(gs_text *out, uint64_t word) {
  uint8_t bytes[10];
  size_t size = 0;
  for (; word >= 0x80; word >>= 7)
    bytes[size++] = (uint8_t)(word | 0x80);
  bytes[size++] = (uint8_t)word;
  gs_put_bytes(out, bytes, size);
}

void gs_pack_real(gs_text *out, double real) {
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  gs_pack_word(out, __builtin_bswap64(bits));
}

void gs_pack_state(gs_text *out, const gs_state *state) {
  gs_pack_word(out, state->count);
  GS_EACH (move, *state) {
    gs_pack_word(out, move->decision);
    gs_pack_word(out, (uint64_t)move->value);
  }
}

void gs_pack_scores(gs_text *out, const gs_scores *scores) {
  gs_pack_word(out, scores->entries.count);
  GS_EACH (entry, scores->entries) {
    gs_pack_word(out, entry->key);
    gs_pack_real(out, entry->asked);
    gs_pack_real(out, entry->told);
    gs_pack_real(out, entry->sum);
  }
}

gs_bytes gs_packed_bytes(const gs_text *out) { return (gs_bytes){(const void *)out->data, out->size}; }

uint64_t gs_unpack_word(gs_packed *in) {
  const uint8_t *bytes = (const uint8_t *)in->left.data;
  uint64_t word = 0;
  for (size_t size = 0; !in->damaged && size < in->left.size && 7 * size < 64; size++) {
    word |= (uint64_t)(bytes[size] & 0x7f) << 7 * size;
    if (bytes[size] < 0x80) {
      in->left = (gs_bytes){(const void *)(bytes + size + 1), in->left.size - size - 1};
      return word;
    }
  }
  in->damaged = true;
  return 0;
}

size_t gs_unpack_count(gs_packed *in) {
  uint64_t count = gs_unpack_word(in);
  in->damaged |= count > in->left.size;
  return in->damaged ? 0 : count;
}

double gs_unpack_real(gs_packed *in) {
  uint64_t bits = __builtin_bswap64(gs_unpack_word(in));
  double real;
  memcpy(&real, &bits, sizeof real);
  in->damaged |= !isfinite(real);
  return in->damaged ? 0 : real;
}

gs_state gs_unpack_state(gs_arena *arena, gs_packed *in) {
  gs_state state = {0};
  for (size_t left = gs_unpack_count(in); left > 0; left--) {
    uint32_t decision = (uint32_t)gs_unpack_word(in);
    GS_PUSH(arena, &state, (gs_move){decision, (int64_t)gs_unpack_word(in)});
  }
  return state;
}

gs_scores gs_unpack_scores(gs_arena *arena, gs_packed *in) {
  gs_scores scores = {.arena = arena};
  for (size_t left = gs_unpack_count(in); left > 0; left--) {
    gs_score *entry = gs_scores_at(&scores, gs_unpack_word(in));
    entry->asked = (float)gs_unpack_real(in);
    entry->told = (float)gs_unpack_real(in);
    entry->sum = (float)gs_unpack_real(in);
  }
  return scores;
}
