// Saves a model. One that is too large for its format keeps its tensors in a second file, as ONNX's external data.
//
// That file is named after its contents. So it never takes the place of another, and the model that is being replaced
// stays whole until the new one is.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/receipt.h"
#include "frontend/format.h"
#include "frontend/frontend.h"
#include "frontend/layout.h"
#include "frontend/limits.h"

enum {
  SMALLEST_EXTERNAL = 1024, // bytes; shape inference reads only tensors that are inside the model
  ALIGNMENT = 64,
  LONGEST_WORD = 26, // in text, with its comma
};
// What a protobuf file keeps free for all but its large tensors.
#define ROOM_FOR_GRAPHS ((size_t)128 << 20)

typedef GS_VEC(gs_tensor *) tensor_list;

static void list_graph(gs_arena *arena, const gs_graph *graph, tensor_list *list);

static void list_tensors(gs_arena *arena, const gs_tensors *tensors, tensor_list *list) {
  GS_EACH (tensor, *tensors)
    if (tensor->dtype != GS_STRING && tensor->size >= SMALLEST_EXTERNAL)
      GS_PUSH(arena, list, tensor);
}

static void list_attrs(gs_arena *arena, const gs_attrs *attrs, tensor_list *list) {
  GS_EACH (attr, *attrs) {
    if (gs_singular_kind(attr->kind) == GS_ATTR_TENSOR)
      list_tensors(arena, &attr->tensors, list);
    GS_EACH (subgraph, attr->graphs)
      list_graph(arena, *subgraph, list);
  }
}

static void list_graph(gs_arena *arena, const gs_graph *graph, tensor_list *list) {
  list_tensors(arena, &graph->initializers, list);
  GS_EACH (node, graph->nodes)
    list_attrs(arena, &node->attrs, list);
}

// The tensors that may be external.
static tensor_list large_tensors(gs_arena *arena, const gs_model *model) {
  tensor_list list = {0};
  list_graph(arena, &model->graph, &list);
  GS_EACH (function, model->functions)
    list_graph(arena, &function->body, &list);
  return list;
}

static bool is_too_large(gs_arena *arena, const gs_model *model, bool text) {
  tensor_list list = large_tensors(arena, model);
  size_t size = 0;
  GS_EACH (tensor, list)
    size += text ? gs_word_count(*tensor) * LONGEST_WORD : (*tensor)->size;
  return size > (text ? GS_MAX_TEXT_SIZE : GS_MAX_BINARY_SIZE - ROOM_FOR_GRAPHS);
}

bool gs_needs_external_data(gs_arena *arena, const gs_model *model) { return is_too_large(arena, model, false); }

// Sets each tensor's offset. Returns errno.
static int write_tensors(const char *path, mode_t mode, const tensor_list *list) {
  int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
  if (!file)
    return errno;
  size_t end = 0;
  int cause = 0;
  for (size_t i = 0; i < list->count && !cause; i++) {
    gs_tensor *tensor = list->items[i];
    tensor->offset = (end + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    end = tensor->offset + tensor->size;
    if (fseeko(file, (off_t)tensor->offset, SEEK_SET) != 0 || fwrite(tensor->data, tensor->size, 1, file) != 1)
      cause = errno;
  }
  return fclose(file) != 0 && !cause ? errno : cause;
}

// A word at a time, since a worker is sent these gigabytes for every run.
static uint64_t hash_tensors(const tensor_list *list) {
  uint64_t hash = 0, word;
  GS_EACH (tensor, *list) {
    const char *data = (*tensor)->data;
    size_t size = (*tensor)->size, whole = size - size % sizeof word;
    for (size_t at = 0; at < whole; at += sizeof word) {
      memcpy(&word, data + at, sizeof word);
      hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
      hash ^= hash >> 32;
    }
    hash = gs_hash_mix(gs_hash_mix(hash, size), gs_hash_bytes(data + whole, size - whole));
  }
  return hash;
}

static const char *data_name(gs_arena *arena, const char *model_path, uint64_t hash) {
  const char *base = gs_base_name(model_path);
  return gs_format(arena, "%.*s.%016" PRIx64 ".data", (int)(strrchr(base, '.') - base), base, hash);
}

// Moves the draft to its name, unless the same bytes are there already. `*made` is then the new file.
static bool keep_data(const char *draft, const char *path, const char **made, gs_diags *diags) {
  uint64_t found, wanted;
  if (gs_file_exists(path))
    return gs_hash_file(path, &found, diags) && gs_hash_file(draft, &wanted, diags) &&
           (found == wanted || gs_file_error(diags, path, "write the file, which was edited", EEXIST));
  *made = path;
  return gs_move_file(draft, path, diags);
}

// Writes the large tensors beside `path`, as private as that file is, and marks them as external.
static bool move_data_out(gs_arena *arena, gs_model *model, const char *path, const char **made, gs_diags *diags) {
  const char *folder = gs_parent_folder(arena, path);
  const char *draft = gs_format(arena, "%s/" GS_PRIVATE_PREFIX "%d.part", folder, (int)gettid());
  tensor_list list = large_tensors(arena, model);
  struct stat old;
  unlink(draft);
  int cause = write_tensors(draft, stat(path, &old) == 0 ? old.st_mode & 0666 : 0666, &list);
  const char *name = data_name(arena, path, hash_tensors(&list));
  bool written = cause ? gs_file_error(diags, path, "write its external data", cause)
                       : keep_data(draft, gs_format(arena, "%s/%s", folder, name), made, diags);
  unlink(draft);
  GS_EACH (tensor, list)
    (*tensor)->location = name;
  return written;
}

static bool write_model(gs_arena *arena, const gs_model *model, const char *path, gs_diags *diags) {
  gs_bytes bytes = {0};
  if (gs_is_text_path(path)) {
    gs_text text = {.arena = arena};
    gs_print_model(&text, model);
    bytes = (gs_bytes){text.data, text.size};
  } else if (!gs_encode_model(arena, model, &bytes, diags)) {
    return false;
  }
  return gs_replace_file(arena, path, bytes.data, bytes.size, diags);
}

bool gs_save_model(gs_arena *arena, const gs_model *model, const char *path, gs_diags *diags) {
  if (!gs_is_text_path(path) && !gs_is_binary_path(path))
    return gs_refuse_extension(arena, path, diags);
  if (!is_too_large(arena, model, gs_is_text_path(path)))
    return write_model(arena, model, path, diags);
  gs_model *light = gs_copy_model(arena, model);
  const char *made = NULL;
  bool saved = move_data_out(arena, light, path, &made, diags) && write_model(arena, light, path, diags);
  if (!saved && made)
    unlink(made);
  return saved;
}
