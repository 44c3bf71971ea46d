// libFuzzer target for the text reader.
#include "tests/fuzz/reprint.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  gs_arena *arena = gs_arena_root(NULL, NULL);
  gs_diags diags = {.arena = arena};
  gs_source source = {INPUT_PATH, gs_strndup(arena, (const char *)data, size), size};
  gs_unit unit = {0};
  if (gs_load_source(arena, &source, &unit, &diags))
    check_reprint(arena, &unit);
  else if (diags.errors == 0)
    abort();
  GS_EACH (model, unit.models)
    gs_encode_model(arena, *model, &(gs_bytes){0}, &diags);
  gs_render_diags(arena, &diags);
  gs_arena_free(arena);
  return 0;
}
