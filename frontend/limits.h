// What the readers refuse (docs/reference/limits.md). Code that walks loaded IR may recurse to these depths.
#pragma once

#include <stddef.h>

#define GS_MAX_TEXT_SIZE ((size_t)256 << 20)
#define GS_MAX_BINARY_SIZE (((size_t)2 << 30) - 1) // protobuf's own limit
#define GS_MAX_EXTERNAL_SIZE ((size_t)16 << 30)    // all the external data of one model
#define GS_MAX_DENSE_SIZE ((size_t)256 << 20)      // all the sparse initializers of one model, once dense

#define GS_MAX_NESTING 100 // brackets in text, messages in protobuf, calls of local functions
#define GS_MAX_EXPR_DEPTH 400
#define GS_MAX_RANK 64
#define GS_MAX_NODES 500000     // in a model or a pattern, with its subgraphs and functions
#define GS_MAX_MESSAGES 4000000 // in a protobuf file
#define GS_MAX_ATTRIBUTES 1000  // of a node or a function
#define GS_MAX_ERRORS 20        // reported for one file

// One of the plain numbers above as a string literal.
#define GS_SPELL(limit) GS_SPELL_DIGITS(limit)
#define GS_SPELL_DIGITS(digits) #digits
