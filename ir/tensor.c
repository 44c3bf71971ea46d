#include "ir/tensor.h"

#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensor data is kept in ONNX's byte order");

bool gs_element_count(const int64_t *dims, size_t rank, size_t *count) {
  bool empty = false, overflowed = false;
  *count = 1;
  for (size_t i = 0; i < rank; i++) {
    if (dims[i] < 0)
      return false;
    empty |= dims[i] == 0;
    overflowed |= __builtin_mul_overflow(*count, (size_t)dims[i], count);
  }
  // The margin keeps the size in bits from overflowing too.
  return empty || (!overflowed && *count <= SIZE_MAX / 256);
}

size_t gs_tensor_count(const gs_tensor *tensor) {
  size_t count;
  return gs_element_count(tensor->dims.items, tensor->dims.count, &count) ? count : 0;
}

size_t gs_data_size(gs_dtype dtype, size_t count) {
  return dtype == GS_STRING ? count * sizeof(gs_bytes) : (count * gs_dtype_about(dtype)->bits + 7) / 8;
}

gs_tensor gs_tensor_new(gs_arena *arena, const char *name, gs_dtype dtype, const int64_t *dims, size_t rank) {
  gs_tensor tensor = {
      .name = name, .dtype = dtype, .dims = {gs_duplicate(arena, dims, rank, sizeof *dims), rank, rank}};
  size_t count = gs_tensor_count(&tensor);
  tensor.size = gs_data_size(dtype, count);
  tensor.data = gs_alloc(arena, tensor.size, 1);
  for (size_t i = 0; dtype == GS_STRING && i < count; i++)
    ((gs_bytes *)tensor.data)[i].data = "";
  return tensor;
}

gs_tensor gs_tensor_of_ints(gs_arena *arena, const char *name, const int64_t *values, size_t count) {
  gs_tensor tensor = gs_tensor_new(arena, name, GS_INT64, &(int64_t){(int64_t)count}, 1);
  if (count)
    memcpy(tensor.data, values, tensor.size);
  return tensor;
}

uint64_t gs_tensor_bits(const gs_tensor *tensor, size_t index) {
  unsigned width = gs_dtype_about(tensor->dtype)->bits;
  const uint8_t *bytes = (const uint8_t *)tensor->data + index * width / 8;
  uint64_t bits = 0;
  if (width == 32)
    memcpy(&bits, bytes, 4);
  else if (width >= 8 && width <= 64)
    memcpy(&bits, bytes, width / 8);
  else if (width && width < 8) {
    unsigned shift = index * width % 8;
    memcpy(&bits, bytes, (shift + width + 7) / 8);
    bits = (bits >> shift) & ((1U << width) - 1);
  }
  return bits;
}

void gs_tensor_set_bits(gs_tensor *tensor, size_t index, uint64_t bits) {
  unsigned width = gs_dtype_about(tensor->dtype)->bits;
  uint8_t *bytes = (uint8_t *)tensor->data + index * width / 8;
  if (width >= 8 && width <= 64) {
    memcpy(bytes, &bits, width / 8);
  } else if (width && width < 8) {
    unsigned shift = index * width % 8, mask = ((1U << width) - 1) << shift;
    for (bits <<= shift; mask; mask >>= 8, bits >>= 8, bytes++)
      *bytes = (uint8_t)((*bytes & ~mask) | (bits & mask));
  }
}

static int64_t saturate(double value) {
  if (isnan(value))
    return 0;
  return value >= 0x1p63 ? INT64_MAX : value <= -0x1p63 ? INT64_MIN : (int64_t)value;
}

double gs_tensor_real(const gs_tensor *tensor, size_t index) {
  if (tensor->dtype == GS_FLOAT) {
    float value;
    memcpy(&value, (const char *)tensor->data + index * sizeof value, sizeof value);
    return value;
  }
  if (tensor->dtype == GS_DOUBLE) {
    double value;
    memcpy(&value, (const char *)tensor->data + index * sizeof value, sizeof value);
    return value;
  }
  if (gs_dtype_is_float(tensor->dtype))
    return gs_decode_float(tensor->dtype, (uint32_t)gs_tensor_bits(tensor, index));
  return tensor->dtype == GS_UINT64 ? (double)gs_tensor_bits(tensor, index) : (double)gs_tensor_int(tensor, index);
}

int64_t gs_tensor_int(const gs_tensor *tensor, size_t index) {
  const gs_dtype_info *info = gs_dtype_about(tensor->dtype);
  if (info->kind == GS_CLASS_FLOAT)
    return saturate(gs_tensor_real(tensor, index));
  uint64_t bits = gs_tensor_bits(tensor, index),
           sign = info->kind == GS_CLASS_SIGNED ? UINT64_C(1) << (info->bits - 1) : 0;
  return info->kind == GS_CLASS_BOOL ? bits != 0 : (int64_t)((bits ^ sign) - sign);
}

void gs_tensor_set_real(gs_tensor *tensor, size_t index, double value) {
  const gs_dtype_info *info = gs_dtype_about(tensor->dtype);
  if (tensor->dtype == GS_FLOAT)
    memcpy((char *)tensor->data + index * sizeof(float), &(float){(float)value}, sizeof(float));
  else if (tensor->dtype == GS_DOUBLE)
    memcpy((char *)tensor->data + index * sizeof value, &value, sizeof value);
  else if (info->kind == GS_CLASS_FLOAT)
    gs_tensor_set_bits(tensor, index, gs_encode_float(tensor->dtype, value));
  else if (info->kind == GS_CLASS_BOOL)
    gs_tensor_set_bits(tensor, index, value != 0);
  else
    gs_tensor_set_bits(tensor, index, (uint64_t)saturate(fmin(fmax(value, info->lowest), info->highest)));
}

void gs_tensor_set_int(gs_tensor *tensor, size_t index, int64_t value) {
  if (gs_dtype_is_integer(tensor->dtype))
    gs_tensor_set_bits(tensor, index, (uint64_t)value);
  else
    gs_tensor_set_real(tensor, index, (double)value);
}

static bool same_bytes(const void *a, size_t a_size, const void *b, size_t b_size) {
  return a_size == b_size && (!a_size || memcmp(a, b, a_size) == 0);
}

bool gs_tensor_equal(const gs_tensor *a, const gs_tensor *b) {
  if (a->dtype != b->dtype || a->missing != b->missing ||
      !same_bytes(a->dims.items, a->dims.count * sizeof(int64_t), b->dims.items, b->dims.count * sizeof(int64_t)))
    return false;
  if (a->missing)
    return true;
  if (a->dtype != GS_STRING)
    return same_bytes(a->data, a->size, b->data, b->size);
  const gs_bytes *left = a->data, *right = b->data;
  for (size_t i = 0, count = gs_tensor_count(a); i < count; i++)
    if (!same_bytes(left[i].data, left[i].size, right[i].data, right[i].size))
      return false;
  return true;
}
