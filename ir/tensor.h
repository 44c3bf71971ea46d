// Constant tensors. Once filled, their data never changes, so copies of a graph share it.
#pragma once

#include "base/diag.h"
#include "ir/dtype.h"

// Bytes that may hold NUL; `data[size]` is NUL too.
typedef struct gs_bytes {
  const char *data;
  size_t size;
} gs_bytes;

typedef struct gs_tensor {
  const char *name;
  gs_dtype dtype;
  gs_ints dims;
  void *data;   // laid out as ONNX's raw_data (sub-byte types packed); an array of gs_bytes for strings
  size_t size;  // of `data`, in bytes
  bool missing; // the type is known but the data is not: `...` in text
  gs_span span;
  // Only while a model is being saved: the file beside it that has the data, or NULL, and where in that file.
  const char *location;
  size_t offset;
} gs_tensor;

typedef GS_VEC(gs_tensor) gs_tensors;

// False when a dimension is negative or the product overflows.
bool gs_element_count(const int64_t *dims, size_t rank, size_t *count);
size_t gs_tensor_count(const gs_tensor *tensor);
// The bytes that `count` elements take in `data`.
size_t gs_data_size(gs_dtype dtype, size_t count);
// Zero-filled. The name is kept, the dimensions are copied; their product must not overflow.
gs_tensor gs_tensor_new(gs_arena *arena, const char *name, gs_dtype dtype, const int64_t *dims, size_t rank);
gs_tensor gs_tensor_of_ints(gs_arena *arena, const char *name, const int64_t *values, size_t count); // int64[count]

// Element access for float, integer and bool tensors. Reals saturate when they become integers.
double gs_tensor_real(const gs_tensor *tensor, size_t index);
int64_t gs_tensor_int(const gs_tensor *tensor, size_t index);
void gs_tensor_set_real(gs_tensor *tensor, size_t index, double value);
void gs_tensor_set_int(gs_tensor *tensor, size_t index, int64_t value);
// Same dtype, dimensions and bits, whatever the names.
bool gs_tensor_equal(const gs_tensor *a, const gs_tensor *b);

// An element's bit pattern. Data need not be aligned. Strings and complex128 read as 0, and ignore writes.
uint64_t gs_tensor_bits(const gs_tensor *tensor, size_t index);
void gs_tensor_set_bits(gs_tensor *tensor, size_t index, uint64_t bits);
