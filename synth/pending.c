// Lets the generator link until near_miss.c exists.
#include "synth/near_miss.h"

bool gs_draw_near_miss(gs_arena *arena, gs_random *random, const gs_rulebook *rules, const gs_patterns *library,
                       const gs_pattern *pattern, int64_t opset, gs_near_miss *miss) {
  (void)arena, (void)random, (void)rules, (void)library, (void)pattern, (void)opset, (void)miss;
  return false;
}
