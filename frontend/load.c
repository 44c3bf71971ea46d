// Loads files, in the format that their extension names.
#include <string.h>

#include "base/file.h"
#include "frontend/builtin.h"
#include "frontend/external.h"
#include "frontend/format.h"
#include "frontend/frontend.h"
#include "frontend/layout.h"
#include "frontend/limits.h"

static const char *const extensions[] = {".onnx", ".gs", ".onnxtxt", NULL};

// What a file is, if it is plainly not our text.
static const char *foreign_format(const gs_source *source) {
  const char *text = source->text;
  if (gs_is_lfs_pointer(text, source->size))
    return "is a Git LFS pointer; run `git lfs pull` to fetch the real file";
  if (gs_starts_with(text, "\xFF\xFE") || gs_starts_with(text, "\xFE\xFF"))
    return "is in UTF-16; save it as UTF-8";
  if (text[0] == '\b') // the tag of ir_version
    return "is binary, not text; a binary model's name must end in .onnx";
  return gs_starts_with(text, "\x1F\x8B") ? "is compressed with gzip; unpack it first" : NULL;
}

bool gs_load_source(gs_arena *arena, const gs_source *source, gs_unit *unit, gs_diags *diags) {
  const char *format = foreign_format(source);
  if (format)
    return gs_error(diags, gs_file_span(arena, source->path), "this file %s", format);
  gs_unit before = *unit;
  bool parsed = gs_parse(arena, source, unit, diags), loaded = parsed;
  for (size_t i = before.models.count; parsed && i < unit->models.count; i++)
    loaded &= gs_settle_model(arena, unit->models.items[i], diags);
  for (size_t i = before.patterns.count; parsed && i < unit->patterns.count; i++)
    loaded &= gs_settle_pattern(arena, unit->patterns.items[i], diags);
  if (!loaded)
    *unit = before;
  return loaded;
}

// The file's own bytes are dropped as soon as they are decoded.
static bool load_binary(gs_arena *arena, const char *path, gs_unit *unit, gs_diags *diags) {
  gs_arena *scratch = gs_arena_new(arena);
  const gs_source *file = gs_read_file(scratch, path, GS_MAX_BINARY_SIZE, diags);
  gs_model *model = file ? gs_decode_model(arena, (gs_bytes){file->text, file->size}, path, diags) : NULL;
  gs_arena_free(scratch);
  if (model)
    GS_PUSH(arena, &unit->models, model);
  return model != NULL;
}

static bool load_file(gs_arena *arena, const char *path, gs_unit *unit, gs_diags *diags) {
  if (gs_is_binary_path(path))
    return load_binary(arena, path, unit, diags);
  if (!gs_is_text_path(path) && gs_file_exists(path))
    return gs_refuse_extension(arena, path, diags);
  const gs_source *source = gs_read_file(arena, path, GS_MAX_TEXT_SIZE, diags);
  return source && gs_load_source(arena, source, unit, diags);
}

bool gs_load_path(gs_arena *arena, const char *path, gs_unit *unit, gs_diags *diags) {
  gs_strings files = {0};
  bool loaded = gs_list_files(arena, path, extensions, &files, diags);
  if (loaded && files.count == 0)
    return gs_error(diags, gs_file_span(arena, path), "the folder has no .onnx, .gs or .onnxtxt file");
  GS_EACH (file, files)
    loaded &= load_file(arena, *file, unit, diags);
  return loaded;
}

gs_model *gs_load_model(gs_arena *arena, const char *path, gs_diags *diags) {
  gs_unit unit = {0};
  if (gs_is_folder(path)) {
    gs_error(diags, gs_file_span(arena, path), "this is a folder, where one model is needed");
    return NULL;
  }
  if (!load_file(arena, path, &unit, diags))
    return NULL;
  if (unit.models.count == 1)
    return unit.models.items[0];
  if (unit.models.count > 1)
    gs_error(diags, unit.models.items[1]->graph.span, "the file has %zu graphs, where one is needed",
             unit.models.count);
  else if (unit.patterns.count + unit.rules.count + unit.defs.count > 0)
    gs_error(diags, gs_file_span(arena, path), "the file has patterns or rules, but no graph");
  else
    gs_error(diags, gs_file_span(arena, path), "the file is empty: it has no graph");
  return NULL;
}

bool gs_load_builtin(gs_arena *arena, const char *prefix, gs_unit *unit, gs_diags *diags) {
  bool loaded = true;
  for (const gs_source *file = gs_builtin_files; file < gs_builtin_files + gs_builtin_file_count; file++)
    if (gs_starts_with(file->path, prefix) && gs_is_text_path(file->path))
      loaded &= gs_load_source(arena, file, unit, diags);
  return loaded;
}

static bool graph_has_data(const gs_graph *graph, gs_diags *diags);

static bool has_data(const gs_tensor *tensor, gs_diags *diags) {
  if (tensor->missing && diags)
    gs_error(diags, tensor->span, "the data of %s is missing", gs_describe_tensor(diags->arena, tensor));
  return !tensor->missing;
}

static bool attrs_have_data(const gs_attrs *attrs, gs_diags *diags) {
  GS_EACH (attr, *attrs) {
    bool sparse = gs_singular_kind(attr->kind) == GS_ATTR_SPARSE_TENSOR;
    for (size_t i = 0; i < attr->tensors.count; i++)
      if (!(sparse && i % 3 == 0) && !has_data(&attr->tensors.items[i], diags))
        return false;
    GS_EACH (subgraph, attr->graphs)
      if (!graph_has_data(*subgraph, diags))
        return false;
  }
  return true;
}

static bool graph_has_data(const gs_graph *graph, gs_diags *diags) {
  GS_EACH (tensor, graph->initializers)
    if (!has_data(tensor, diags))
      return false;
  GS_EACH (node, graph->nodes)
    if (!attrs_have_data(&node->attrs, diags))
      return false;
  return true;
}

bool gs_check_data(const gs_model *model, gs_diags *diags) {
  GS_EACH (function, model->functions)
    if (!attrs_have_data(&function->attrs, diags) || !graph_has_data(&function->body, diags))
      return false;
  return graph_has_data(&model->graph, diags);
}
