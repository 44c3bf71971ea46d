// Numbers and tensors in words.
#include "verify/value/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "verify/value/equiv.h"

enum { MOST_SHOWN = 32 };

const char *gs_float_text(gs_arena *arena, gs_dtype dtype, double value) {
  char text[32];
  for (int digits = 6; isfinite(value) && digits <= 17; digits++) {
    snprintf(text, sizeof text, "%.*g", digits, value);
    double read = strtod(text, NULL);
    if (dtype == GS_DOUBLE ? read == value : (float)read == (float)value)
      return gs_strdup(arena, text);
  }
  return isnan(value) ? "NaN" : value > 0 ? "inf" : "-inf";
}

const char *gs_integer_text(gs_arena *arena, gs_dtype dtype, int64_t value) {
  if (dtype == GS_BOOL)
    return value ? "true" : "false";
  return dtype == GS_UINT64 ? gs_format(arena, "%" PRIu64, (uint64_t)value) : gs_format(arena, "%" PRId64, value);
}

const char *gs_index_text(gs_arena *arena, const int64_t *index, size_t rank) {
  gs_text text = {.arena = arena};
  for (size_t i = 0; i < rank; i++)
    gs_putf(&text, "%s%" PRId64 "%s", i ? ", " : "[", index[i], i + 1 == rank ? "]" : "");
  return gs_text_string(&text);
}

static const char *element_text(gs_arena *arena, const gs_tensor *tensor, size_t at) {
  return gs_dtype_is_float(tensor->dtype) ? gs_float_text(arena, tensor->dtype, gs_tensor_real(tensor, at))
                                          : gs_integer_text(arena, tensor->dtype, gs_tensor_int(tensor, at));
}

// How many dimensions start a new row at this element.
static size_t rows_starting(const gs_tensor *tensor, size_t at) {
  size_t rows = 0;
  for (size_t i = tensor->dims.count; i-- && at % (size_t)tensor->dims.items[i] == 0; rows++)
    at /= (size_t)tensor->dims.items[i];
  return rows;
}

const char *gs_input_text(gs_arena *arena, const gs_tensor *input) {
  gs_text text = {.arena = arena};
  size_t count = gs_tensor_count(input);
  gs_putf(&text, "%s = ", input->name);
  if (!count || count > MOST_SHOWN || gs_dtype_about(input->dtype)->kind == GS_CLASS_OTHER) {
    gs_putf(&text, "%s%s {", gs_dtype_name(input->dtype), gs_index_text(arena, input->dims.items, input->dims.count));
    if (count > MOST_SHOWN && gs_dtype_about(input->dtype)->kind != GS_CLASS_OTHER)
      gs_putf(&text, "%s, %s, %s, ..., %s", element_text(arena, input, 0), element_text(arena, input, 1),
              element_text(arena, input, 2), element_text(arena, input, count - 1));
    gs_put(&text, "}");
    return text.data;
  }
  for (size_t i = 0; i < count; i++) {
    gs_put(&text, i ? ", " : "");
    for (size_t rows = rows_starting(input, i); rows; rows--)
      gs_put(&text, "[");
    gs_put(&text, element_text(arena, input, i));
    for (size_t rows = rows_starting(input, i + 1); rows; rows--)
      gs_put(&text, "]");
  }
  return text.data;
}
