// Converts numbers and strings in the text, one at a time or as a tensor's data.
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "frontend/layout.h"
#include "frontend/text/syntax.h"

static const char *text_of(const gs_parser *parser, gs_literal literal) { return parser->source->text + literal.begin; }

static gs_span span_of(const gs_parser *parser, gs_literal literal) {
  return (gs_span){parser->source, literal.begin, literal.end};
}

gs_literal gs_build_literal(gs_span span, bool negative) { return (gs_literal){span.begin, span.end, negative}; }

gs_attr_kind gs_literal_kind(const gs_parser *parser, gs_literal literal) {
  const char *text = text_of(parser, literal);
  size_t size = literal.end - literal.begin, sign = *text == '-', digits = strspn(text + sign, "0123456789");
  if (*text == '"')
    return GS_ATTR_STRING;
  if (digits > 0)
    return sign + digits == size ? GS_ATTR_INT : GS_ATTR_FLOAT;
  bool special = ((size == 3 || size == 8) && strncasecmp(text, "infinity", size) == 0) ||
                 (size == 3 && strncasecmp(text, "nan", size) == 0);
  return special ? GS_ATTR_FLOAT : GS_ATTR_NONE;
}

gs_bytes gs_literal_string(gs_parser *parser, gs_literal literal) {
  const char *text = text_of(parser, literal), *end = parser->source->text + literal.end - 1;
  if (*text != '"') {
    gs_parse_error(parser, span_of(parser, literal), "expected a string");
    return (gs_bytes){"", 0};
  }
  char *data = gs_alloc(parser->arena, literal.end - literal.begin, 1);
  size_t size = 0;
  for (text++; text < end; text++) {
    text += *text == '\\';
    data[size++] = *text;
  }
  return (gs_bytes){data, size};
}

const char *gs_build_string(gs_parser *parser, gs_span span) {
  return gs_literal_string(parser, gs_build_literal(span, false)).data;
}

// The two's complement of an integer from `lowest` to `highest`.
static uint64_t integer_between(gs_parser *parser, gs_literal literal, int64_t lowest, uint64_t highest,
                                const char *type) {
  if (gs_literal_kind(parser, literal) != GS_ATTR_INT) {
    gs_parse_error(parser, span_of(parser, literal), "expected an integer");
    return 0;
  }
  const char *text = text_of(parser, literal);
  bool negative = literal.negative != (*text == '-');
  errno = 0;
  uint64_t magnitude = strtoull(text + (*text == '-'), NULL, 10);
  if (errno == 0 && magnitude <= (negative ? 0 - (uint64_t)lowest : highest))
    return negative ? 0 - magnitude : magnitude;
  gs_parse_error(parser, span_of(parser, literal), "this number does not fit in %s", type);
  return 0;
}

int64_t gs_literal_int(gs_parser *parser, gs_literal literal) {
  return (int64_t)integer_between(parser, literal, INT64_MIN, INT64_MAX, "int64");
}

double gs_literal_real(gs_parser *parser, gs_literal literal, bool single) {
  gs_attr_kind kind = gs_literal_kind(parser, literal);
  if (kind != GS_ATTR_INT && kind != GS_ATTR_FLOAT) {
    gs_parse_error(parser, span_of(parser, literal), "expected a number");
    return 0;
  }
  errno = 0;
  double value = single ? strtof(text_of(parser, literal), NULL) : strtod(text_of(parser, literal), NULL);
  if (errno == ERANGE && isinf(value))
    gs_parse_error(parser, span_of(parser, literal), "this number does not fit in %s", single ? "float" : "double");
  return literal.negative ? -value : value;
}

static uint64_t build_word(gs_parser *parser, gs_dtype dtype, gs_literal literal) {
  const gs_dtype_info *about = gs_dtype_about(dtype);
  if (about->kind == GS_CLASS_FLOAT && gs_literal_kind(parser, literal) == GS_ATTR_FLOAT) {
    gs_parse_error(parser, span_of(parser, literal), "%s constants are written as bit patterns: this one is %u",
                   about->name, gs_encode_float(dtype, gs_literal_real(parser, literal, false)));
    return 0;
  }
  if (about->bits == 6)
    return integer_between(parser, literal, 0, 63, about->name);
  uint64_t ones = UINT64_MAX >> (64 - 8 * gs_word_size(dtype));
  int64_t lowest = -(int64_t)(ones / 2) - 1;
  if (about->kind == GS_CLASS_FLOAT || about->bits < 8) // bit patterns, with or without a sign
    return integer_between(parser, literal, lowest, ones, about->name);
  if (about->kind == GS_CLASS_SIGNED)
    return integer_between(parser, literal, lowest, ones / 2, about->name);
  return integer_between(parser, literal, 0, dtype == GS_BOOL ? 1 : ones, about->name);
}

static void set_word(gs_parser *parser, gs_tensor *tensor, size_t index, gs_literal literal) {
  switch (gs_word_kind_of(tensor->dtype)) {
  case GS_WORD_STRING:
    ((gs_bytes *)tensor->data)[index] = gs_literal_string(parser, literal);
    break;
  case GS_WORD_FLOAT:
    ((float *)tensor->data)[index] = (float)gs_literal_real(parser, literal, true);
    break;
  case GS_WORD_DOUBLE:
    ((double *)tensor->data)[index] = gs_literal_real(parser, literal, false);
    break;
  case GS_WORD_INTEGER:
    gs_set_word(tensor, index, build_word(parser, tensor->dtype, literal));
    break;
  }
}

static const char *take_type(gs_parser *parser, const gs_type *type, gs_tensor *tensor) {
  if (type->kind != GS_TYPE_TENSOR || !type->ranked)
    return "needs a tensor type with a shape";
  if (type->dtype_variable)
    return "cannot have a dtype variable: declare a `const` input instead";
  GS_EACH (dim, type->dims) {
    if (dim->kind != GS_DIM_FIXED)
      return "needs numbers for its dimensions";
    GS_PUSH(parser->arena, &tensor->dims, dim->size);
  }
  return gs_measure_tensor(tensor);
}

static const char *take_literals(gs_parser *parser, const gs_literals *literals, gs_tensor *tensor) {
  const char *problem = gs_allocate_words(parser->arena, tensor, literals->count);
  size_t errors = parser->errors;
  for (size_t i = 0; !problem && i < literals->count && parser->errors == errors; i++)
    set_word(parser, tensor, i, literals->items[i]);
  return problem;
}

gs_tensor gs_build_tensor(gs_parser *parser, const gs_type *type, const char *name, const gs_data *data, gs_span span) {
  gs_tensor tensor = {.name = name ? name : "", .dtype = type->dtype, .span = span};
  if (type->dtype_variable && !parser->symbolic) // already reported
    return tensor;
  const char *problem = take_type(parser, type, &tensor);
  if (!problem && data && data->kind == GS_DATA_LISTED)
    problem = take_literals(parser, &data->literals, &tensor);
  else if (!problem && data && data->kind == GS_DATA_EXTERNAL)
    problem = gs_read_external(parser->arena, &parser->external, &data->external, &tensor);
  else
    gs_mark_missing(&tensor);
  if (problem)
    gs_parse_error(parser, span, "%s %s", gs_describe_tensor(parser->scratch, &tensor), problem);
  return tensor;
}
