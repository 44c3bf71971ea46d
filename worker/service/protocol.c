// Writing and reading the messages of the worker protocol. Nothing that a worker sends is trusted.
#include "worker/service/protocol.h"

#include <string.h>

#include "base/file.h"
#include "frontend/frontend.h"
#include "ir/json.h"
#include "worker/service/scratch.h"

#define HEADER_LIMIT ((size_t)64 << 20)
#define PAYLOAD_LIMIT ((size_t)2 << 30)
enum { SHARED_BLOBS = 256 };

static void release_json(void *value) { json_decref(value); }

json_t *gs_json_keep(gs_arena *arena, json_t *value) {
  gs_arena_defer(arena, release_json, value);
  return value;
}

const char *gs_member_string(gs_arena *arena, const json_t *object, const char *key) {
  return gs_strdup(arena, json_string_value(json_object_get(object, key)));
}

gs_strings gs_member_strings(gs_arena *arena, const json_t *object, const char *key) {
  gs_strings strings = {0};
  const json_t *list = json_object_get(object, key);
  for (size_t i = 0; i < json_array_size(list); i++)
    if (json_is_string(json_array_get(list, i)))
      GS_PUSH(arena, &strings, gs_strdup(arena, json_string_value(json_array_get(list, i))));
  return strings;
}

gs_settings gs_member_settings(gs_arena *arena, const json_t *object, const char *key) {
  gs_settings settings = {0};
  const char *name;
  json_t *value;
  json_object_foreach(json_object_get(object, key), name, value) {
    if (json_is_string(value))
      GS_PUSH(arena, &settings, (gs_setting){gs_strdup(arena, name), gs_strdup(arena, json_string_value(value))});
  }
  return settings;
}

gs_message gs_request_new(gs_arena *arena, const char *request) {
  return (gs_message){.header = gs_json_keep(arena, json_pack("{ss}", "request", request))};
}

// Strings travel as their length in four bytes, then their bytes.
static gs_bytes tensor_blob(gs_arena *arena, const gs_tensor *tensor) {
  if (tensor->dtype != GS_STRING)
    return (gs_bytes){tensor->data, tensor->size};
  gs_text blob = {.arena = arena};
  const gs_bytes *strings = tensor->data;
  for (size_t i = 0; i < gs_tensor_count(tensor); i++) {
    uint32_t size = (uint32_t)strings[i].size;
    gs_put_bytes(&blob, &size, sizeof size);
    gs_put_bytes(&blob, strings[i].data, size);
  }
  return (gs_bytes){blob.data, blob.size};
}

// Input sets share the data that they do not vary, and it travels once.
static size_t attach_blob(gs_arena *arena, gs_message *message, gs_bytes blob) {
  for (size_t i = message->blobs.count > SHARED_BLOBS ? SHARED_BLOBS : message->blobs.count; i-- > 0;)
    if (message->blobs.items[i].data == blob.data && message->blobs.items[i].size == blob.size)
      return i;
  GS_PUSH(arena, &message->blobs, blob);
  return message->blobs.count - 1;
}

static json_t *attach_tensor(gs_arena *arena, gs_message *message, const gs_tensor *tensor) {
  json_t *shape = json_array();
  GS_EACH (dim, tensor->dims)
    json_array_append_new(shape, json_integer(*dim));
  json_t *blob =
      tensor->missing ? json_null() : json_integer((json_int_t)attach_blob(arena, message, tensor_blob(arena, tensor)));
  return json_pack("{so ss so so}", "name", gs_json_string(tensor->name), "dtype", gs_dtype_name(tensor->dtype),
                   "shape", shape, "blob", blob);
}

json_t *gs_attach_tensors(gs_arena *arena, gs_message *message, const gs_tensors *tensors) {
  json_t *list = json_array();
  GS_EACH (tensor, *tensors)
    json_array_append_new(list, attach_tensor(arena, message, tensor));
  return list;
}

// The weights of a model that is too large for one message go into a folder, which lasts no longer than the arena.
static bool encode_model(gs_arena *arena, const gs_model *model, gs_message *message, gs_bytes *bytes,
                         gs_diags *diags) {
  if (!gs_needs_external_data(arena, model))
    return gs_encode_model(arena, model, bytes, diags);
  const char *folder = gs_scratch_folder(arena, "weights", diags);
  if (!folder)
    return false;
  json_object_set_new(message->header, "weights_folder", gs_json_string(folder));
  const char *path = gs_format(arena, "%s/model.onnx", folder);
  const gs_source *file =
      gs_save_model(arena, model, path, diags) ? gs_read_file(arena, path, PAYLOAD_LIMIT, diags) : NULL;
  *bytes = file ? (gs_bytes){file->text, file->size} : (gs_bytes){0};
  return file;
}

bool gs_job_request(gs_arena *arena, const char *request, const gs_job *job, gs_message *message, gs_diags *diags) {
  gs_bytes model;
  *message = gs_request_new(arena, request);
  if (!encode_model(arena, job->test->model, message, &model, diags))
    return false;
  GS_PUSH(arena, &message->blobs, model);
  json_t *header = message->header, *more = json_array();
  json_object_set_new(header, "inputs", gs_attach_tensors(arena, message, &job->test->inputs));
  GS_EACH (set, job->more)
    json_array_append_new(more, gs_attach_tensors(arena, message, &set->inputs));
  json_object_set_new(header, "more_inputs", more);
  json_object_set_new(header, "wants_model", json_boolean(job->wants_model));
  json_object_set_new(header, "optimise", json_boolean(job->mode == GS_OPTIMISED));
  json_object_set_new(header, "config", gs_json_settings(&job->test->config));
  json_object_set_new(header, "disabled", gs_json_strings(&job->disabled));
  json_object_set_new(header, "report_passes", json_boolean(job->mode == GS_OPTIMISED && !job->skip_passes));
  json_object_set_new(header, "asked", gs_json_strings(&job->asked));
  json_object_set_new(header, "every_pass", json_boolean(job->every_pass));
  json_object_set_new(header, "compile_only", json_boolean(job->compile_only));
  return true;
}

static bool read_strings(gs_arena *arena, gs_bytes blob, size_t count, gs_tensor *tensor) {
  if (count > blob.size / sizeof(uint32_t))
    return false;
  gs_bytes *strings = GS_ARRAY(arena, gs_bytes, count);
  size_t at = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t size;
    if (blob.size - at < sizeof size)
      return false;
    memcpy(&size, blob.data + at, sizeof size);
    at += sizeof size;
    if (blob.size - at < size)
      return false;
    char *copy = GS_ARRAY(arena, char, (size_t)size + 1);
    strings[i] = (gs_bytes){memcpy(copy, blob.data + at, size), size};
    at += size;
  }
  tensor->data = strings;
  tensor->size = gs_data_size(GS_STRING, count);
  return at == blob.size;
}

static bool read_tensor(gs_arena *arena, const gs_message *reply, const json_t *entry, gs_tensor *tensor) {
  const char *dtype = json_string_value(json_object_get(entry, "dtype"));
  const json_t *shape = json_object_get(entry, "shape"), *index = json_object_get(entry, "blob");
  *tensor = (gs_tensor){.name = gs_member_string(arena, entry, "name"), .missing = !json_is_integer(index)};
  if (!tensor->name || !dtype || !json_is_array(shape))
    return false;
  tensor->dtype = gs_dtype_named(dtype);
  for (size_t i = 0; i < json_array_size(shape); i++)
    GS_PUSH(arena, &tensor->dims, json_integer_value(json_array_get(shape, i)));
  if (tensor->missing)
    return true;
  size_t count;
  if (tensor->dtype == GS_UNDEFINED || (size_t)json_integer_value(index) >= reply->blobs.count ||
      !gs_element_count(tensor->dims.items, tensor->dims.count, &count) || count / 8 > PAYLOAD_LIMIT)
    return false;
  gs_bytes blob = reply->blobs.items[json_integer_value(index)];
  if (tensor->dtype == GS_STRING)
    return read_strings(arena, blob, count, tensor);
  tensor->data = (void *)blob.data;
  tensor->size = blob.size;
  return blob.size == gs_data_size(tensor->dtype, count);
}

static bool read_run(gs_arena *arena, const gs_message *reply, const json_t *run, gs_outcome *outcome) {
  static const char *const statuses[] = {
      [GS_RAN] = "ran", [GS_UNSUPPORTED] = "unsupported", [GS_REJECTED] = "rejected", [GS_FAILED] = "failed"};
  size_t status = 0;
  while (!gs_same(statuses[status], json_string_value(json_object_get(run, "status"))))
    if (++status == GS_COUNT(statuses))
      return false;
  outcome->status = (gs_run_status)status;
  outcome->message = gs_member_string(arena, run, "message");
  if (!outcome->message && status != GS_RAN)
    outcome->message = statuses[status];
  const char *flaw = json_string_value(json_object_get(run, "flaw"));
  outcome->flaw = gs_same(flaw, "interface") ? GS_CHANGED_INTERFACE : flaw ? GS_INVALID_MODEL : GS_NO_FLAW;
  outcome->changed_input = gs_member_string(arena, run, "changed_input");
  const json_t *outputs = json_object_get(run, "outputs");
  for (size_t i = 0; i < json_array_size(outputs); i++) {
    gs_tensor tensor;
    if (!read_tensor(arena, reply, json_array_get(outputs, i), &tensor))
      return false;
    GS_PUSH(arena, &outcome->outputs, tensor);
  }
  return true;
}

bool gs_read_outcome(gs_arena *arena, const gs_message *reply, gs_outcome *outcome) {
  outcome->passes = gs_member_strings(arena, reply->header, "passes");
  outcome->seconds = json_number_value(json_object_get(reply->header, "seconds"));
  const json_t *model = json_object_get(reply->header, "model"), *more = json_object_get(reply->header, "more");
  if (json_is_integer(model)) {
    if ((size_t)json_integer_value(model) >= reply->blobs.count)
      return false;
    outcome->model = reply->blobs.items[json_integer_value(model)];
  }
  for (size_t i = 0; i < json_array_size(more); i++) {
    gs_outcome run = {.log = ""};
    if (!read_run(arena, reply, json_array_get(more, i), &run))
      return false;
    GS_PUSH(arena, &outcome->more, run);
  }
  return read_run(arena, reply, reply->header, outcome);
}

gs_bytes gs_message_bytes(gs_arena *arena, const gs_message *message) {
  json_t *sizes = json_array();
  GS_EACH (blob, message->blobs)
    json_array_append_new(sizes, json_integer((json_int_t)blob->size));
  json_object_set_new(message->header, "blobs", sizes);
  const char *header = gs_json_text(arena, message->header);
  gs_text frame = {.arena = arena, .capacity = strlen(header) + 2};
  GS_EACH (blob, message->blobs)
    frame.capacity += blob->size;
  frame.data = GS_ARRAY(arena, char, frame.capacity);
  gs_put(&frame, header);
  gs_put(&frame, "\n");
  GS_EACH (blob, message->blobs)
    if (blob->size)
      gs_put_bytes(&frame, blob->data, blob->size);
  return (gs_bytes){frame.data, frame.size};
}

gs_transfer gs_send_message(gs_arena *arena, gs_process *process, const gs_message *message) {
  gs_bytes frame = gs_message_bytes(arena, message);
  return gs_process_send(process, frame.data, frame.size);
}

// Reads at least the header's line into `received`, and sets `line` to its length.
static gs_transfer receive_line(gs_process *process, gs_text *received, size_t *line) {
  char chunk[1 << 16]; // most replies come whole
  while (received->size < HEADER_LIMIT) {
    size_t size;
    gs_transfer transfer = gs_process_receive(process, chunk, sizeof chunk, &size);
    if (transfer != GS_TRANSFERRED)
      return transfer;
    const char *end = memchr(chunk, '\n', size);
    gs_put_bytes(received, chunk, size);
    if (end) {
      *line = received->size - size + (size_t)(end - chunk) + 1;
      return GS_TRANSFERRED;
    }
  }
  return GS_GARBLED;
}

// Fills `blob` first from `early`, the bytes that came with the header.
static gs_transfer receive_blob(gs_process *process, gs_bytes *early, char *blob, size_t size) {
  size_t done = early->size < size ? early->size : size;
  memcpy(blob, early->data, done);
  *early = (gs_bytes){early->data + done, early->size - done};
  while (done < size) {
    size_t part;
    gs_transfer transfer = gs_process_receive(process, blob + done, size - done, &part);
    if (transfer != GS_TRANSFERRED)
      return transfer;
    done += part;
  }
  return GS_TRANSFERRED;
}

gs_transfer gs_receive_message(gs_arena *arena, gs_process *process, gs_message *message) {
  gs_text received = {.arena = arena};
  size_t line = 0, total = 0;
  gs_transfer transfer = receive_line(process, &received, &line);
  if (transfer != GS_TRANSFERRED)
    return transfer;
  *message = (gs_message){.header = gs_json_keep(arena, json_loadb(received.data, line, 0, NULL))};
  if (!json_is_object(message->header))
    return GS_GARBLED;
  gs_bytes early = {received.data + line, received.size - line};
  const json_t *sizes = json_object_get(message->header, "blobs");
  for (size_t i = 0; i < json_array_size(sizes); i++) {
    size_t size = (size_t)json_integer_value(json_array_get(sizes, i));
    if (size > PAYLOAD_LIMIT - total)
      return GS_OUT_OF_MEMORY;
    total += size;
    char *blob = GS_ARRAY(arena, char, size + 1);
    transfer = receive_blob(process, &early, blob, size);
    if (transfer != GS_TRANSFERRED)
      return transfer;
    GS_PUSH(arena, &message->blobs, (gs_bytes){blob, size});
  }
  return early.size ? GS_GARBLED : GS_TRANSFERRED;
}
