#include "base/diag.h"

#include <string.h>

// A longer line is shown only around the place.
enum { CONTEXT_BYTES = 100 };

GS_PRINTF(4, 0)
static void add(gs_diags *diags, gs_severity severity, gs_span span, const char *format, va_list arguments) {
  if (!diags)
    return;
  GS_PUSH(diags->arena, &diags->list, (gs_diag){severity, span, gs_vformat(diags->arena, format, arguments)});
  diags->errors += severity == GS_ERROR;
}

bool gs_error(gs_diags *diags, gs_span span, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add(diags, GS_ERROR, span, format, arguments);
  va_end(arguments);
  return false;
}

void gs_warning(gs_diags *diags, gs_span span, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add(diags, GS_WARNING, span, format, arguments);
  va_end(arguments);
}

void gs_note(gs_diags *diags, gs_span span, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add(diags, GS_NOTE, span, format, arguments);
  va_end(arguments);
}

void gs_label(gs_diags *diags, const char *format, ...) {
  if (!diags || !diags->list.count)
    return;
  va_list arguments;
  va_start(arguments, format);
  diags->list.items[diags->list.count - 1].label = gs_vformat(diags->arena, format, arguments);
  va_end(arguments);
}

gs_span gs_file_span(gs_arena *arena, const char *path) {
  gs_source *source = GS_NEW(arena, gs_source);
  source->path = gs_strdup(arena, path);
  return (gs_span){source};
}

static bool has_text(gs_span span) { return span.source && span.source->text && span.begin <= span.source->size; }

static bool starts_character(char byte) { return ((unsigned char)byte & 0xc0) != 0x80; }

static size_t line_start(gs_span span) {
  const char *text = span.source->text;
  size_t start = span.begin;
  while (start > 0 && text[start - 1] != '\n')
    start--;
  bool after_byte_order_mark = start == 0 && span.begin >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0;
  return after_byte_order_mark ? 3 : start;
}

bool gs_span_position(gs_span span, size_t *line, size_t *column) {
  if (!has_text(span))
    return false;
  *line = *column = 1;
  for (size_t i = 0; i < span.begin; i++)
    *line += span.source->text[i] == '\n';
  for (size_t i = line_start(span); i < span.begin; i++)
    *column += starts_character(span.source->text[i]);
  return true;
}

const char *gs_span_text(gs_arena *arena, gs_span span) {
  if (!has_text(span) || span.end < span.begin || span.end > span.source->size)
    return "";
  return gs_strndup(arena, span.source->text + span.begin, span.end - span.begin);
}

// Control characters from a user's file must not reach the terminal.
static void put_printable(gs_text *out, const char *text, size_t size) {
  for (size_t i = 0; i < size; i++) {
    bool control = ((unsigned char)text[i] < ' ' && text[i] != '\t' && text[i] != '\n') || text[i] == 0x7f;
    gs_put_bytes(out, control ? "?" : text + i, 1);
  }
}

static void render_excerpt(gs_text *out, gs_span span, size_t line) {
  const char *text = span.source->text;
  size_t start = line_start(span), end = span.begin;
  if (span.begin - start > CONTEXT_BYTES)
    for (start = span.begin - CONTEXT_BYTES; start < span.begin && !starts_character(text[start]);)
      start++;
  while (end < span.source->size && text[end] != '\n' && text[end] != '\r' &&
         (end - span.begin < CONTEXT_BYTES || !starts_character(text[end])))
    end++;
  size_t before = out->size;
  gs_putf(out, "%5zu", line);
  int margin = (int)(out->size - before);
  gs_put(out, " | ");
  put_printable(out, text + start, end - start);
  gs_putf(out, "\n%*s | ", margin, "");
  for (size_t i = start; i < span.begin; i++)
    if (starts_character(text[i]))
      gs_put(out, text[i] == '\t' ? "\t" : " ");
  gs_put(out, "^");
  for (size_t i = span.begin + 1; i < span.end && i < end; i++)
    if (starts_character(text[i]))
      gs_put(out, "~");
}

void gs_render_diag(gs_text *out, const gs_diag *diag) {
  static const char *const severities[] = {"error", "warning", "note"};
  size_t line, column;
  bool placed = gs_span_position(diag->span, &line, &column);
  gs_put(out, diag->span.source ? diag->span.source->path : "graftsmith");
  if (placed)
    gs_putf(out, ":%zu:%zu", line, column);
  gs_putf(out, ": %s: ", severities[diag->severity]);
  put_printable(out, diag->message, strlen(diag->message));
  if (placed) {
    gs_put(out, "\n");
    render_excerpt(out, diag->span, line);
  }
  if (diag->label) {
    gs_put(out, placed ? " " : ": ");
    put_printable(out, diag->label, strlen(diag->label));
  }
  gs_put(out, "\n");
}

const char *gs_render_diags(gs_arena *arena, const gs_diags *diags) {
  gs_text text = {.arena = arena};
  GS_EACH (diag, diags->list)
    gs_render_diag(&text, diag);
  return gs_text_string(&text);
}
