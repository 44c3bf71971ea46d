// TensorProto and SparseTensorProto to IR.
#include <string.h>

#include "frontend/layout.h"
#include "frontend/limits.h"
#include "frontend/onnx/decode.h"

static const char *take_words(gs_arena *arena, gs_tensor *tensor, const void *words, size_t count, size_t size) {
  const char *problem = gs_allocate_words(arena, tensor, count);
  for (size_t i = 0; !problem && i < count; i++) {
    uint64_t word = 0;
    memcpy(&word, (const char *)words + i * size, size);
    gs_set_word(tensor, i, word);
  }
  return problem;
}

static const char *take_strings(gs_arena *arena, gs_tensor *tensor, const ProtobufCBinaryData *strings, size_t count) {
  const char *problem = gs_allocate_words(arena, tensor, count);
  for (size_t i = 0; !problem && i < count; i++)
    ((gs_bytes *)tensor->data)[i] = (gs_bytes){strings[i].len ? (const char *)strings[i].data : "", strings[i].len};
  return problem;
}

// Readers would not agree on which of two fields holds the data.
static const char *check_fields(gs_arena *arena, const Onnx__TensorProto *proto, const gs_tensor *tensor) {
  const struct {
    const char *name;
    size_t size;
  } fields[] = {{"float_data", proto->n_float_data},   {"int32_data", proto->n_int32_data},
                {"string_data", proto->n_string_data}, {"int64_data", proto->n_int64_data},
                {"raw_data", proto->raw_data.len},     {"double_data", proto->n_double_data},
                {"uint64_data", proto->n_uint64_data}};
  const char *used = NULL;
  for (size_t i = 0; i < GS_COUNT(fields); i++) {
    if (used && fields[i].size)
      return gs_format(arena, "has data in both %s and %s", used, fields[i].name);
    used = fields[i].size ? fields[i].name : used;
  }
  if (used && proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
    return gs_format(arena, "is external, but also has data in %s", used);
  return used && !tensor->size ? gs_format(arena, "has no elements, but data in %s", used) : NULL;
}

static const char *take_data(gs_decoder *decoder, const Onnx__TensorProto *proto, gs_tensor *tensor) {
  gs_arena *arena = decoder->arena;
  if (proto->segment)
    return "is split into segments, which are not supported";
  const char *problem = check_fields(arena, proto, tensor);
  if (problem)
    return problem;
  if (proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL) {
    gs_settings settings = gs_decode_settings(decoder, proto->external_data, proto->n_external_data);
    return gs_read_external(arena, &decoder->external, &settings, tensor);
  }
  if (tensor->dtype == GS_STRING)
    return take_strings(arena, tensor, proto->string_data, proto->n_string_data);
  if (proto->raw_data.len > 0) {
    if (proto->raw_data.len != tensor->size)
      return gs_format(arena, "has %zu bytes of data, but its type needs %zu", proto->raw_data.len, tensor->size);
    tensor->data = proto->raw_data.data;
    return NULL;
  }
  if (gs_word_kind_of(tensor->dtype) == GS_WORD_FLOAT)
    return take_words(arena, tensor, proto->float_data, proto->n_float_data, sizeof(float));
  if (gs_word_kind_of(tensor->dtype) == GS_WORD_DOUBLE)
    return take_words(arena, tensor, proto->double_data, proto->n_double_data, sizeof(double));
  if (tensor->dtype == GS_INT64)
    return take_words(arena, tensor, proto->int64_data, proto->n_int64_data, sizeof(int64_t));
  if (tensor->dtype == GS_UINT32 || tensor->dtype == GS_UINT64)
    return take_words(arena, tensor, proto->uint64_data, proto->n_uint64_data, sizeof(uint64_t));
  return take_words(arena, tensor, proto->int32_data, proto->n_int32_data, sizeof(int32_t));
}

static void report(gs_decoder *decoder, const gs_tensor *tensor, const char *problem) {
  if (problem)
    gs_decode_error(decoder, "%s %s", gs_describe_tensor(decoder->arena, tensor), problem);
}

gs_tensor gs_tensor_from_proto(gs_decoder *decoder, const Onnx__TensorProto *proto) {
  gs_tensor tensor = {.name = proto && proto->name ? proto->name : "", .span = decoder->span};
  if (!proto || decoder->failed) {
    gs_decode_error(decoder, "a tensor is absent where one is needed");
    return tensor;
  }
  tensor.dtype = gs_decode_dtype(decoder, proto->data_type);
  tensor.dims = (gs_ints){proto->dims, proto->n_dims, proto->n_dims};
  const char *problem = gs_measure_tensor(&tensor);
  report(decoder, &tensor, problem ? problem : take_data(decoder, proto, &tensor));
  return tensor;
}

// Where the value numbered `entry` goes, from indices that are either flat or one for each axis; -1 if nowhere.
static int64_t dense_position(const gs_tensor *dense, const gs_tensor *indices, size_t entry) {
  if (indices->dims.count == 1) {
    int64_t position = gs_tensor_int(indices, entry);
    return (uint64_t)position < gs_tensor_count(dense) ? position : -1;
  }
  uint64_t position = 0;
  for (size_t axis = 0; axis < dense->dims.count; axis++) {
    int64_t index = gs_tensor_int(indices, entry * dense->dims.count + axis);
    if (index < 0 || index >= dense->dims.items[axis])
      return -1;
    position = position * (uint64_t)dense->dims.items[axis] + (uint64_t)index;
  }
  return (int64_t)position;
}

static const char *check_sparse(const gs_tensor *dense, const gs_tensor *values, const gs_tensor *indices) {
  size_t count = gs_tensor_count(values);
  const gs_ints *dims = &indices->dims;
  if (values->dims.count != 1)
    return "is sparse, and its values do not have rank 1";
  if (!dense->dims.count || !gs_tensor_count(dense))
    return "is sparse, and needs dimensions that are all positive";
  if (indices->dtype != GS_INT64)
    return "is sparse, and its indices are not int64";
  if (dims->count < 1 || dims->count > 2 || (size_t)dims->items[0] != count ||
      (dims->count == 2 && (size_t)dims->items[1] != dense->dims.count))
    return "is sparse, and its indices do not match its values";
  int64_t previous = -1;
  for (size_t i = 0; i < count; i++) {
    int64_t position = dense_position(dense, indices, i);
    if (position <= previous)
      return position < 0 ? "is sparse, and has an index out of range"
                          : "is sparse, and its indices are not in ascending order";
    previous = position;
  }
  return NULL;
}

void gs_sparse_from_proto(gs_decoder *decoder, const Onnx__SparseTensorProto *proto, gs_tensors *tensors) {
  gs_tensor values = gs_tensor_from_proto(decoder, proto ? proto->values : NULL);
  gs_tensor indices = proto && !proto->indices ? gs_tensor_of_ints(decoder->arena, "", NULL, 0)
                                               : gs_tensor_from_proto(decoder, proto ? proto->indices : NULL);
  gs_tensor type = {.name = "", .dtype = values.dtype, .span = decoder->span};
  if (proto)
    type.dims = (gs_ints){proto->dims, proto->n_dims, proto->n_dims};
  report(decoder, &values, gs_measure_tensor(&type));
  if (!decoder->failed)
    report(decoder, &values, check_sparse(&type, &values, &indices));
  gs_mark_missing(&type);
  GS_PUSH(decoder->arena, tensors, type);
  GS_PUSH(decoder->arena, tensors, values);
  GS_PUSH(decoder->arena, tensors, indices);
}

static const char *densify(gs_decoder *decoder, gs_tensor *dense, const gs_tensor *values, const gs_tensor *indices) {
  size_t count = gs_tensor_count(values), width = gs_dtype_about(dense->dtype)->bits / 8;
  if (width == 0)
    return "is a sparse initializer of a dtype that is not supported";
  gs_measure_tensor(dense);
  if (dense->size > GS_MAX_DENSE_SIZE - decoder->densified)
    return gs_format(decoder->arena, "is sparse, and larger than the limit of %zu MiB once dense",
                     GS_MAX_DENSE_SIZE >> 20);
  decoder->densified += dense->size;
  dense->data = gs_alloc(decoder->arena, dense->size, 1);
  for (size_t i = 0; i < count; i++)
    memcpy((char *)dense->data + (size_t)dense_position(dense, indices, i) * width,
           (const char *)values->data + i * width, width);
  return NULL;
}

gs_tensor gs_dense_from_proto(gs_decoder *decoder, const Onnx__SparseTensorProto *proto) {
  gs_tensor parts[3] = {0};
  gs_sparse_from_proto(decoder, proto, &(gs_tensors){parts, 0, GS_COUNT(parts)});
  gs_tensor dense = {.name = parts[1].name, .dtype = parts[0].dtype, .dims = parts[0].dims, .span = decoder->span};
  if (!decoder->failed)
    report(decoder, &dense, densify(decoder, &dense, &parts[1], &parts[2]));
  if (!decoder->failed)
    gs_warning(decoder->diags, decoder->span, "sparse initializer '%s' is read as a dense one", dense.name);
  return dense;
}
