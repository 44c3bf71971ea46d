// Inside the protobuf reader. The unpacked messages live in the result's arena, so the IR keeps their strings and data.
#pragma once

#include "frontend/external.h"
#include "onnx-ml.pb-c.h"

typedef struct gs_decoder {
  gs_arena *arena;
  gs_diags *diags;
  gs_span span; // the whole file
  gs_external_data external;
  size_t densified; // bytes made from sparse initializers
  bool failed;
} gs_decoder;

// Only the first error is reported, since a binary file is not mended by hand.
void gs_decode_error(gs_decoder *decoder, const char *format, ...) GS_PRINTF(2, 3);
gs_dtype gs_decode_dtype(gs_decoder *decoder, int32_t number);
gs_settings gs_decode_settings(gs_decoder *decoder, Onnx__StringStringEntryProto *const *entries, size_t count);

// `proto` may be NULL, which is an error.
gs_tensor gs_tensor_from_proto(gs_decoder *decoder, const Onnx__TensorProto *proto);
// Appends the three tensors that stand for a sparse one.
void gs_sparse_from_proto(gs_decoder *decoder, const Onnx__SparseTensorProto *proto, gs_tensors *tensors);
gs_tensor gs_dense_from_proto(gs_decoder *decoder, const Onnx__SparseTensorProto *proto);
