// From a report's stacks to its key, and to whose fault it is.
#include "worker/defect.h"

#include <string.h>

#include "base/file.h"

enum { KEY_FRAMES = 3 };

gs_strings gs_report_lines(gs_arena *arena, const char *text) {
  gs_strings lines = {0};
  while (*text) {
    size_t size = strcspn(text, "\n");
    GS_PUSH(arena, &lines, gs_strndup(arena, text, size));
    text += size + (text[size] == '\n');
  }
  return lines;
}

const char *gs_after(const char *text, const char *marker) {
  const char *at = text ? strstr(text, marker) : NULL;
  return at ? at + strlen(marker) : NULL;
}

const char *gs_before(gs_arena *arena, const char *text, const char *marker) {
  const char *at = strstr(text, marker);
  return at ? gs_strndup(arena, text, (size_t)(at - text)) : text;
}

bool gs_match_headline(const gs_headline *table, const char *line, gs_defect *defect) {
  for (; table->marker; table++)
    if (strstr(line, table->marker)) {
      *defect = (gs_defect){.kind = table->kind, .what = table->what ? table->what : table->marker};
      return true;
    }
  return false;
}

static bool object_starts_with(const gs_frame *frame, const char *const *prefixes) {
  for (; frame->object && *prefixes; prefixes++)
    if (gs_starts_with(gs_base_name(frame->object), *prefixes))
      return true;
  return false;
}

// The tool's own code and the standard libraries only do what their caller asks.
static bool is_bystander(const gs_frame *frame) {
  static const char *const objects[] = {"vgpreload_", "libasan.", "libtsan.", "libubsan.",  "libclang_rt.", "libc.so",
                                        "libc-2.",    "libm.so",  "libc++",   "libstdc++.", "libpthread",   NULL};
  return object_starts_with(frame, objects) || (frame->place && gs_starts_with(frame->place, "/usr/include/"));
}

static const gs_frame *culprit(const gs_stack *stack) {
  GS_EACH (frame, *stack)
    if (!is_bystander(frame))
      return frame;
  return NULL;
}

static bool is_interpreters(const gs_stack *stack) {
  static const char *const objects[] = {"python", "libpython", "ld-linux", "ld-2.", NULL};
  const gs_frame *frame = culprit(stack);
  return frame && (object_starts_with(frame, objects) || gs_after(frame->object, "/lib-dynload/"));
}

bool gs_is_interpreter_noise(const gs_defect *defect) {
  // An uninitialised value travels, so it is the fault of whoever made it.
  if (defect->kind == GS_DEFECT_UNINITIALISED && culprit(&defect->other))
    return is_interpreters(&defect->other);
  return is_interpreters(&defect->stack) && (!culprit(&defect->other) || is_interpreters(&defect->other));
}

bool gs_is_uninitialised_output(const gs_defect *defect) {
  return defect->kind == GS_DEFECT_UNINITIALISED && is_interpreters(&defect->stack) && !gs_is_interpreter_noise(defect);
}

// Without its result, parameters and template arguments, and the suffixes of a compiler's copies (".isra.0").
static const char *plain_function(gs_arena *arena, const char *function) {
  char *name = GS_ARRAY(arena, char, strlen(function) + 1);
  size_t size = 0;
  int depth = 0;
  for (const char *at = function; *at && (depth || *at != '.'); at++) {
    if (strchr("(<[{", *at))
      depth++;
    else if (strchr(")>]}", *at))
      depth -= depth > 0;
    else if (!depth && *at == ' ' && gs_starts_with(at, " const"))
      at += strlen(" const") - 1;
    else if (!depth && *at == ' ' && at[1] != '[' && !gs_starts_with(at, " new") && !gs_starts_with(at, " delete"))
      size = 0;
    else if (!depth && *at != ' ' && (size || *at != ':'))
      name[size++] = *at;
  }
  return size ? gs_strndup(arena, name, size) : function;
}

// Lines move with every edit, so they stand in only where there is no function.
static const char *frame_name(gs_arena *arena, const gs_frame *frame) {
  if (frame->function)
    return plain_function(arena, frame->function);
  return frame->place ? gs_base_name(frame->place) : NULL;
}

// It ends where the culprit's library does, since one bug is reached from many callers.
static const char *stack_key(gs_arena *arena, const gs_stack *stack, size_t frames) {
  const gs_frame *first = culprit(stack);
  if (!first)
    return "unknown code";
  gs_strings names = {0};
  for (const gs_frame *frame = first; frame < stack->items + stack->count && names.count < frames; frame++) {
    const char *name = frame_name(arena, frame);
    if (!name || !gs_same(frame->object, first->object))
      break;
    if (!is_bystander(frame) && !gs_contains(&names, name))
      GS_PUSH(arena, &names, name);
  }
  if (names.count)
    return gs_join(arena, &names, " < ");
  return first->object ? gs_format(arena, "%s+%s", gs_base_name(first->object), first->offset ? first->offset : "?")
                       : "unknown code";
}

const char *gs_defect_key(gs_arena *arena, const gs_defect *defect) {
  if (gs_is_uninitialised_output(defect))
    return "uninitialised output";
  bool two_sided = defect->kind == GS_DEFECT_RACE && defect->other.count;
  const char *one = stack_key(arena, &defect->stack, two_sided ? 1 : KEY_FRAMES);
  const char *two = two_sided ? stack_key(arena, &defect->other, 1) : one;
  if (gs_same(one, two))
    return gs_format(arena, "%s in %s", defect->what, one);
  bool in_order = strcmp(one, two) < 0; // Either access may come first.
  return gs_format(arena, "%s between %s and %s", defect->what, in_order ? one : two, in_order ? two : one);
}
