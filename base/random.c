#include "base/random.h"

#include "base/text.h"

gs_random gs_random_start(uint64_t seed, uint64_t stream) {
  return (gs_random){gs_hash_mix(gs_hash_mix(0, seed), stream)};
}

uint64_t gs_random_next(gs_random *random) { return gs_hash_mix(random->state++, 0); }

size_t gs_random_below(gs_random *random, size_t limit) { return (size_t)(gs_random_next(random) % limit); }

int64_t gs_random_between(gs_random *random, int64_t low, int64_t high) {
  uint64_t count = (uint64_t)high - (uint64_t)low + 1, drawn = gs_random_next(random);
  return (int64_t)((uint64_t)low + (count ? drawn % count : drawn));
}

double gs_random_unit(gs_random *random) { return (double)(gs_random_next(random) >> 11) * 0x1p-53; }

bool gs_random_chance(gs_random *random, double probability) { return gs_random_unit(random) < probability; }

void gs_random_shuffle(gs_random *random, void *items, size_t count, size_t size) {
  for (; count > 1; count--) {
    char *last = (char *)items + (count - 1) * size, *other = (char *)items + gs_random_below(random, count) * size;
    for (size_t i = 0; i < size; i++) {
      char byte = last[i];
      last[i] = other[i];
      other[i] = byte;
    }
  }
}
