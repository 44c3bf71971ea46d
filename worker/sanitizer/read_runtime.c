// Reads the reports of ASan, TSan and UBSan, which share one runtime in GCC and Clang. A report is a headline, then
// stacks with a line or two between them.
#include <ctype.h>
#include <string.h>

#include "worker/defect.h"
#include "worker/wording.h"

enum { SHOWN_FRAMES = 8 };

static const gs_headline UNDEFINED_BEHAVIOUR[] = {
    {"misaligned address", GS_DEFECT_MEMORY},
    {"null pointer", GS_DEFECT_MEMORY},
    {"out of bounds", GS_DEFECT_MEMORY, "index out of bounds"},
    {"insufficient space", GS_DEFECT_MEMORY, "access beyond an object"},
    {"pointer index expression", GS_DEFECT_MEMORY, "pointer overflow"},
    {"does not point to an object", GS_DEFECT_MEMORY, "object of another type"},
    {"is not a valid value for type", GS_DEFECT_UNINITIALISED, "load of an invalid value"},
    {0},
};

// "file.c:3:14: runtime error: signed integer overflow: ..."
static bool read_undefined_behaviour(gs_arena *arena, const char *line, gs_defect *defect) {
  const char *at = strstr(line, ": runtime error: "), *message = gs_after(at, ": runtime error: ");
  if (!at || at == line || !isdigit((unsigned char)at[-1]))
    return false;
  if (!gs_match_headline(UNDEFINED_BEHAVIOUR, message, defect))
    *defect = (gs_defect){GS_DEFECT_UNDEFINED, gs_normalise_message(arena, gs_before(arena, message, ": "))};
  return true;
}

// "==12==ERROR: AddressSanitizer: heap-buffer-overflow on address ...", "WARNING: ThreadSanitizer: data race (pid=12)"
static bool read_headline(gs_arena *arena, const char *line, gs_defect *defect) {
  const char *warning = gs_after(line, "WARNING: ThreadSanitizer: ");
  const char *error = gs_after(gs_after(line, "==ERROR: "), "Sanitizer: ");
  if (warning) {
    const char *what = gs_before(arena, warning, " (");
    *defect = (gs_defect){strstr(what, "use-after-free") ? GS_DEFECT_MEMORY : GS_DEFECT_RACE, what};
  } else if (error) {
    const char *name = gs_starts_with(error, "attempting ") ? gs_after(error, " ") : error;
    const char *what = gs_strndup(arena, name, strcspn(name, " :"));
    *defect = (gs_defect){gs_same(what, "FPE") || gs_same(what, "ILL") ? GS_DEFECT_UNDEFINED : GS_DEFECT_MEMORY,
                          gs_same(what, "free") ? "invalid free" : what};
  }
  return warning || error || read_undefined_behaviour(arena, line, defect);
}

static const char *unless_null(const char *text) { return !*text || gs_starts_with(text, "<null>") ? NULL : text; }

// "    #0 f(int) /src/file.c:12:3 (libops.so+0x11a9)", perhaps with " (BuildId: ...)". Any part may be "<null>".
static bool read_frame(gs_arena *arena, const char *line, gs_frame *frame) {
  line += strspn(line, " ");
  if (line[0] != '#' || !isdigit((unsigned char)line[1]) || !strchr(line, ' '))
    return false;
  *frame = (gs_frame){0};
  char *rest = gs_strdup(arena, gs_before(arena, gs_after(line, " "), " (BuildId"));
  char *module = strrchr(rest, '('), *plus = strrchr(rest, '+');
  if (module && module > rest && plus > module) {
    frame->object = gs_strndup(arena, module + 1, (size_t)(plus - module - 1));
    frame->offset = gs_before(arena, plus + 1, ")");
    module[-1] = '\0';
  }
  char *place = strstr(rest, " /") ? strstr(rest, " /") : strrchr(rest, ' ');
  if (place) {
    *place = '\0';
    frame->place = unless_null(place + 1);
  }
  frame->function = unless_null(rest);
  return true;
}

static bool ends_report(gs_arena *arena, const char *line) {
  gs_defect next;
  return gs_starts_with(line, "SUMMARY: ") || gs_starts_with(line, "==========") || read_headline(arena, line, &next);
}

// Reads from the headline at `*at`, and leaves `*at` on the report's last line.
static void read_report(gs_arena *arena, const gs_strings *lines, size_t *at, gs_defect *defect) {
  gs_text text = {.arena = arena};
  gs_putf(&text, "%s\n", lines->items[*at]);
  size_t stacks = 0, depth = 0;
  while (*at + 1 < lines->count && !ends_report(arena, lines->items[*at + 1])) {
    const char *line = lines->items[++*at];
    gs_frame frame;
    depth = read_frame(arena, line, &frame) ? depth + 1 : 0;
    stacks += depth == 1;
    if (depth && stacks <= 2)
      GS_PUSH(arena, stacks == 1 ? &defect->stack : &defect->other, frame);
    if (!stacks && (gs_starts_with(line, "READ of size") || gs_starts_with(line, "WRITE of size")))
      defect->what = gs_format(arena, "%s %s", defect->what, *line == 'R' ? "read" : "write");
    if (depth <= SHOWN_FRAMES)
      gs_putf(&text, "%s\n", line);
  }
  defect->text = text.data;
}

gs_reading gs_read_runtime_report(gs_arena *arena, const char *text) {
  gs_reading reading = {0};
  gs_strings lines = gs_report_lines(arena, text);
  for (size_t at = 0; at < lines.count; at++) {
    gs_defect defect;
    if (!read_headline(arena, lines.items[at], &defect))
      continue;
    read_report(arena, &lines, &at, &defect);
    GS_PUSH(arena, &reading.defects, defect);
  }
  return reading;
}
