// libFuzzer target for the protobuf reader.
#include "tests/fuzz/reprint.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  gs_arena *arena = gs_arena_root(NULL, NULL);
  gs_diags diags = {.arena = arena};
  gs_bytes bytes = {(const char *)data, size}, encoded = {0};
  gs_model *model = gs_decode_model(arena, bytes, INPUT_PATH, &diags);
  if (model) {
    if (!gs_encode_model(arena, model, &encoded, &diags) || !gs_decode_model(arena, encoded, INPUT_PATH, &diags))
      abort();
    check_reprint(arena, &(gs_unit){.models = {&model, 1}});
  }
  gs_tensor tensor;
  if (gs_decode_tensor(arena, bytes, INPUT_PATH, &tensor, &diags))
    gs_encode_tensor(arena, &tensor);
  gs_render_diags(arena, &diags);
  gs_arena_free(arena);
  return 0;
}
