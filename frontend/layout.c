// Tensor data as a row of words.
#include "frontend/layout.h"

#include <string.h>

#include "frontend/limits.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensor data is kept as ONNX stores it, little-endian");

gs_word_kind gs_word_kind_of(gs_dtype dtype) {
  if (dtype == GS_FLOAT || dtype == GS_COMPLEX64)
    return GS_WORD_FLOAT;
  if (dtype == GS_DOUBLE || dtype == GS_COMPLEX128)
    return GS_WORD_DOUBLE;
  return dtype == GS_STRING ? GS_WORD_STRING : GS_WORD_INTEGER;
}

size_t gs_word_size(gs_dtype dtype) {
  if (dtype == GS_STRING)
    return sizeof(gs_bytes);
  unsigned bits = gs_dtype_about(dtype)->bits;
  return bits < 8 ? 1 : bits / (dtype == GS_COMPLEX64 || dtype == GS_COMPLEX128 ? 16 : 8);
}

// Elements of 6 bits straddle bytes, so each is a word of its own.
static bool straddles(gs_dtype dtype) { return gs_dtype_about(dtype)->bits == 6; }

size_t gs_word_count(const gs_tensor *tensor) {
  return straddles(tensor->dtype) ? gs_tensor_count(tensor) : tensor->size / gs_word_size(tensor->dtype);
}

uint64_t gs_get_word(const gs_tensor *tensor, size_t index) {
  if (straddles(tensor->dtype))
    return gs_tensor_bits(tensor, index);
  uint64_t word = 0;
  size_t size = gs_word_size(tensor->dtype);
  memcpy(&word, (const char *)tensor->data + index * size, size);
  return word;
}

void gs_set_word(gs_tensor *tensor, size_t index, uint64_t word) {
  size_t size = gs_word_size(tensor->dtype);
  if (straddles(tensor->dtype))
    gs_tensor_set_bits(tensor, index, word);
  else
    memcpy((char *)tensor->data + index * size, &word, size);
}

const char *gs_measure_tensor(gs_tensor *tensor) {
  enum { WIDEST_BITS = 128 };
  size_t count = 0;
  if (tensor->dtype == GS_UNDEFINED)
    return "has no dtype, or one that is newer than this release";
  if (tensor->dims.count > GS_MAX_RANK)
    return "has a rank above the limit of " GS_SPELL(GS_MAX_RANK);
  GS_EACH (dim, tensor->dims)
    if (*dim < 0)
      return "has a negative dimension";
  if (!gs_element_count(tensor->dims.items, tensor->dims.count, &count) || count > SIZE_MAX / WIDEST_BITS)
    return "is too large: the product of its dimensions overflows";
  tensor->size = gs_data_size(tensor->dtype, count);
  return NULL;
}

const char *gs_allocate_words(gs_arena *arena, gs_tensor *tensor, size_t count) {
  size_t needed = gs_word_count(tensor);
  bool packed = tensor->dtype != GS_STRING && gs_dtype_about(tensor->dtype)->bits < 8 && !straddles(tensor->dtype);
  if (count != needed)
    return gs_format(arena, "has %zu value%s, but its type needs %zu%s", count, count == 1 ? "" : "s", needed,
                     packed ? ", each a byte of packed elements" : "");
  tensor->data = gs_alloc(arena, tensor->size, 1);
  return NULL;
}

void gs_mark_missing(gs_tensor *tensor) {
  tensor->missing = true;
  tensor->data = NULL;
  tensor->size = 0;
}

const char *gs_describe_tensor(gs_arena *arena, const gs_tensor *tensor) {
  return gs_same(tensor->name, "") ? "the tensor" : gs_format(arena, "tensor '%s'", tensor->name);
}

gs_attr_kind gs_singular_kind(gs_attr_kind kind) {
  if (kind >= GS_ATTR_FLOATS && kind <= GS_ATTR_GRAPHS)
    return kind - GS_ATTR_FLOATS + GS_ATTR_FLOAT;
  return kind == GS_ATTR_SPARSE_TENSORS ? GS_ATTR_SPARSE_TENSOR : kind == GS_ATTR_TYPES ? GS_ATTR_TYPE : kind;
}

gs_attr_kind gs_plural_kind(gs_attr_kind kind) {
  if (kind >= GS_ATTR_FLOAT && kind <= GS_ATTR_GRAPH)
    return kind - GS_ATTR_FLOAT + GS_ATTR_FLOATS;
  return kind == GS_ATTR_SPARSE_TENSOR ? GS_ATTR_SPARSE_TENSORS : kind == GS_ATTR_TYPE ? GS_ATTR_TYPES : kind;
}

const char *gs_normal_domain(const char *domain) { return !domain || gs_same(domain, "ai.onnx") ? "" : domain; }
