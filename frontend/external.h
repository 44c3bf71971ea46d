// Tensor data that is stored in a file beside the model.
#pragma once

#include "ir/graph.h"

typedef struct gs_external_data {
  const char *model_path;
  size_t total; // bytes read so far
} gs_external_data;

// Fills a measured tensor from the file that `settings` names. Once links are followed, that must lie in or below the
// model's folder, or beside the model's own file. Returns a problem, as in layout.h.
const char *gs_read_external(gs_arena *arena, gs_external_data *external, const gs_settings *settings,
                             gs_tensor *tensor);
// Whether this is the text that Git LFS leaves in place of a file that it has not fetched.
bool gs_is_lfs_pointer(const char *data, size_t size);
