// Tensor data as ONNX lists it, in text and in the typed fields of a TensorProto: a row of words.
//
// A word is one element, or half a complex number, or one byte of packed 4-bit or 2-bit elements. A function that
// returns a problem gives NULL, or words that complete the sentence "tensor 'w' ...".
#pragma once

#include "ir/graph.h"

typedef enum gs_word_kind { GS_WORD_INTEGER, GS_WORD_FLOAT, GS_WORD_DOUBLE, GS_WORD_STRING } gs_word_kind;

gs_word_kind gs_word_kind_of(gs_dtype dtype); // narrow floats are bit patterns, and so integers
size_t gs_word_size(gs_dtype dtype);
size_t gs_word_count(const gs_tensor *tensor);
uint64_t gs_get_word(const gs_tensor *tensor, size_t index); // not sign-extended
void gs_set_word(gs_tensor *tensor, size_t index, uint64_t word);

// Checks the dtype and the dimensions, and sets `size`. Returns a problem.
const char *gs_measure_tensor(gs_tensor *tensor);
// Allocates the data of a measured tensor, if that is `count` words. Returns a problem.
const char *gs_allocate_words(gs_arena *arena, gs_tensor *tensor, size_t count);
void gs_mark_missing(gs_tensor *tensor);
const char *gs_describe_tensor(gs_arena *arena, const gs_tensor *tensor); // "tensor 'w'", or "the tensor"

// Attributes are rows of values too: these turn `ints` into `int`, and back. Either accepts both forms.
gs_attr_kind gs_singular_kind(gs_attr_kind kind);
gs_attr_kind gs_plural_kind(gs_attr_kind kind);

// ONNX's own domain has two spellings, and the IR has only "". Accepts NULL.
const char *gs_normal_domain(const char *domain);
