// Reads the <error> elements of Memcheck's XML (protocol 4). The document is still open, so no XML parser would take
// it; its elements have no attributes, and those read here do not nest in themselves.
#include <string.h>

#include "worker/defect.h"

enum { PAGE_DIGITS = 3, SHOWN_FRAMES = 8 };

static const gs_headline HEADLINES[] = {
    {"Invalid read", GS_DEFECT_MEMORY, "invalid read"},
    {"Invalid write", GS_DEFECT_MEMORY, "invalid write"},
    {"Invalid free", GS_DEFECT_MEMORY, "invalid free"},
    {"Mismatched", GS_DEFECT_MEMORY, "mismatched free"},
    {"overlap in", GS_DEFECT_MEMORY, "overlapping copy"},
    {"Jump to the invalid", GS_DEFECT_MEMORY, "jump to an invalid address"},
    {"ninitialised", GS_DEFECT_UNINITIALISED, "use of an uninitialised value"},
    {"naddressable", GS_DEFECT_MEMORY, "invalid buffer in a system call"},
    {"", GS_DEFECT_MEMORY, "memory error"},
    {0},
};

// The content of the next such element, or NULL. Moves `*at` past it.
static const char *next_element(gs_arena *arena, const char **at, const char *name) {
  const char *start = gs_after(*at, gs_format(arena, "<%s>", name));
  const char *end = start ? strstr(start, gs_format(arena, "</%s>", name)) : NULL;
  if (!end)
    return NULL;
  *at = end;
  return gs_strndup(arena, start, (size_t)(end - start));
}

static const char *field(gs_arena *arena, const char *parent, const char *name) {
  static const char *const entities[][2] = {{"&lt;", "<"}, {"&gt;", ">"}, {"&amp;", "&"}};
  const char *content = next_element(arena, &parent, name);
  gs_text text = {.arena = arena};
  while (content && *content) {
    size_t i = 0;
    while (i < GS_COUNT(entities) && !gs_starts_with(content, entities[i][0]))
      i++;
    gs_put_bytes(&text, i < GS_COUNT(entities) ? entities[i][1] : content, 1);
    content += i < GS_COUNT(entities) ? strlen(entities[i][0]) : 1;
  }
  return text.data;
}

static gs_frame read_frame(gs_arena *arena, const char *xml) {
  gs_frame frame = {.function = field(arena, xml, "fn"), .object = field(arena, xml, "obj")};
  const char *folder = field(arena, xml, "dir"), *file = field(arena, xml, "file"), *line = field(arena, xml, "line");
  if (file && line)
    frame.place = gs_format(arena, "%s%s%s:%s", folder ? folder : "", folder ? "/" : "", file, line);
  // Only the place within a page is the same wherever the library is loaded.
  const char *address = field(arena, xml, "ip");
  if (address && strlen(address) > PAGE_DIGITS)
    frame.offset = gs_format(arena, "0x..%s", address + strlen(address) - PAGE_DIGITS);
  return frame;
}

static gs_stack read_stack(gs_arena *arena, const char *xml, gs_text *text) {
  gs_stack stack = {0};
  for (const char *element; (element = next_element(arena, &xml, "frame"));) {
    gs_frame frame = read_frame(arena, element);
    const char *where = frame.place ? frame.place : frame.object;
    if (stack.count < SHOWN_FRAMES)
      gs_putf(text, "   %s %s (%s)\n", stack.count ? "by" : "at", frame.function ? frame.function : "???",
              where ? where : "?");
    GS_PUSH(arena, &stack, frame);
  }
  return stack;
}

// Compilers copy a structure onto itself with memcpy, by design: "overlap in memcpy(0x10, 0x10, 4)".
static bool copies_onto_itself(const char *what) {
  const char *to = gs_after(gs_after(what, "overlap in memcpy"), "("), *from = gs_after(to, ", ");
  return from && strncmp(to, from, (size_t)(from - to)) == 0;
}

static void read_error(gs_arena *arena, const char *xml, gs_reading *reading) {
  const char *what = field(arena, xml, "what"); // A leak has none.
  gs_defect defect;
  if (!what || copies_onto_itself(what) || !gs_match_headline(HEADLINES, what, &defect))
    return;
  gs_text text = {.arena = arena};
  gs_putf(&text, "%s\n", what);
  for (const char *before = xml, *element; (element = next_element(arena, &xml, "stack")); before = xml) {
    const char *heading = field(arena, gs_before(arena, before, "<stack>"), "auxwhat");
    if (heading)
      gs_putf(&text, "%s\n", heading);
    gs_stack stack = read_stack(arena, element, &text);
    if (!defect.stack.count)
      defect.stack = stack;
    else if (!defect.other.count || gs_after(heading, "was created"))
      defect.other = stack;
  }
  const char *remark = field(arena, xml, "auxwhat");
  if (remark)
    gs_putf(&text, "%s\n", remark);
  defect.text = text.data;
  GS_PUSH(arena, &reading->defects, defect);
}

gs_reading gs_read_valgrind(gs_arena *arena, const char *xml) {
  gs_reading reading = {0};
  for (const char *element; (element = next_element(arena, &xml, "error"));)
    read_error(arena, element, &reading);
  return reading;
}
