// A file's extension gives its format.
#pragma once

#include "base/file.h"

static inline bool gs_is_binary_path(const char *path) { return gs_has_extension(path, ".onnx"); }
static inline bool gs_is_text_path(const char *path) {
  return gs_has_extension(path, ".gs") || gs_has_extension(path, ".onnxtxt");
}

static inline bool gs_refuse_extension(gs_arena *arena, const char *path, gs_diags *diags) {
  return gs_error(diags, gs_file_span(arena, path),
                  "cannot tell the format: the name must end in .onnx, .gs or .onnxtxt");
}
