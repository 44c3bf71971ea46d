#include "synth/usage.h"

#include <string.h>

// A usage can make a compilation several times as slow.
static const double CHANCE_OF_A_USAGE = 0.15;

gs_settings gs_draw_usages(gs_arena *arena, gs_random *random, const gs_support *support) {
  gs_strings usages = gs_defined_names(arena, support->declarations, "usages");
  gs_random_shuffle(random, usages.items, usages.count, sizeof *usages.items);
  gs_strings keys = {0};
  gs_settings drawn = {0};
  GS_EACH (usage, usages) {
    size_t length = strcspn(*usage, "=");
    const char *key = gs_strndup(arena, *usage, length);
    if (!(*usage)[length] || gs_contains(&keys, key) || !gs_random_chance(random, CHANCE_OF_A_USAGE))
      continue;
    GS_PUSH(arena, &keys, key);
    GS_PUSH(arena, &drawn, (gs_setting){key, *usage + length + 1});
  }
  return drawn;
}

gs_strings gs_usages_in(gs_arena *arena, const gs_support *support, const gs_settings *config) {
  gs_strings usages = gs_defined_names(arena, support->declarations, "usages"), found = {0};
  GS_EACH (setting, *config) {
    const char *entry = gs_format(arena, "%s=%s", setting->key, setting->value);
    if (gs_contains(&usages, entry))
      GS_PUSH(arena, &found, entry);
  }
  gs_sort_strings(&found);
  return found;
}
