// Places in source files, and the messages that point at them.
#pragma once

#include "base/text.h"

typedef struct gs_source {
  const char *path;
  const char *text; // NULL for a binary file, whose diagnostics name a node instead of a line
  size_t size;
} gs_source;

// Byte offsets. All zeros is nowhere.
typedef struct gs_span {
  const gs_source *source;
  uint32_t begin, end;
} gs_span;

#define GS_NOWHERE ((gs_span){0})

typedef enum gs_severity { GS_ERROR, GS_WARNING, GS_NOTE } gs_severity;

typedef struct gs_diag {
  gs_severity severity;
  gs_span span;
  const char *message;
  const char *label; // printed after the caret, or NULL
} gs_diag;

// Start with `gs_diags diags = {.arena = arena}`. Messages are copied to that arena; sources are not.
typedef struct gs_diags {
  gs_arena *arena;
  GS_VEC(gs_diag) list;
  size_t errors;
} gs_diags;

// Returns false, so that a failing function can `return gs_error(...)`. All of these accept NULL `diags`.
bool gs_error(gs_diags *diags, gs_span span, const char *format, ...) GS_PRINTF(3, 4);
void gs_warning(gs_diags *diags, gs_span span, const char *format, ...) GS_PRINTF(3, 4);
void gs_note(gs_diags *diags, gs_span span, const char *format, ...) GS_PRINTF(3, 4);
// Sets the label of the latest diagnostic.
void gs_label(gs_diags *diags, const char *format, ...) GS_PRINTF(2, 3);

// A span for a whole file that has not been read as text.
gs_span gs_file_span(gs_arena *arena, const char *path);
// Both count from 1, columns in characters. False when the span has no text.
bool gs_span_position(gs_span span, size_t *line, size_t *column);
const char *gs_span_text(gs_arena *arena, gs_span span); // "" when the span has no text

// `FILE:LINE:COLUMN: error: message`, the line, and a caret.
void gs_render_diag(gs_text *out, const gs_diag *diag);
const char *gs_render_diags(gs_arena *arena, const gs_diags *diags);
