// What a sanitizer reports, in one form for every tool, and the parsers that read it (docs/reference/sanitizers.md).
#pragma once

#include "base/text.h"

typedef enum gs_defect_kind {
  GS_DEFECT_MEMORY,
  GS_DEFECT_RACE,
  GS_DEFECT_UNINITIALISED,
  GS_DEFECT_UNDEFINED, // arithmetic and the like, which touches no memory that it should not
} gs_defect_kind;

// What the tool does not say is NULL.
typedef struct gs_frame {
  const char *function;
  const char *place;  // "file:line"
  const char *object; // the program or library
  const char *offset; // within it
} gs_frame;

typedef GS_VEC(gs_frame) gs_stack; // the innermost first

typedef struct gs_defect {
  gs_defect_kind kind;
  const char *what; // "invalid write", without sizes or addresses
  gs_stack stack;
  gs_stack other;   // the other access of a race; else where the memory or the value came from
  const char *text; // the report, for people
} gs_defect;

// Equal for two reports of one bug: what happened, and the innermost functions of the code that did it.
const char *gs_defect_key(gs_arena *arena, const gs_defect *defect);
// Whether it lies wholly within the Python interpreter or the dynamic loader.
bool gs_is_interpreter_noise(const gs_defect *defect);
// Whether it is uninitialised data that nothing used before it reached the interpreter. No stack shows the culprit.
bool gs_is_uninitialised_output(const gs_defect *defect);

// What a tool wrote during one job.
typedef struct gs_reading {
  GS_VEC(gs_defect) defects;
  const char *gap; // NULL, or why the absence of defects proves nothing
} gs_reading;

// Any text is accepted; what is not understood is skipped.
gs_reading gs_read_valgrind(gs_arena *arena, const char *xml);
gs_reading gs_read_runtime_report(gs_arena *arena, const char *text); // ASan, TSan and UBSan
gs_reading gs_read_compute_sanitizer(gs_arena *arena, const char *text);
gs_reading gs_read_mssanitizer(gs_arena *arena, const char *text);

// gs_read_runtime_report expects frames in this form, which is TSan's own.
#define GS_FRAME_FORMAT "    #%n %f %S %M"

// For the parsers.

gs_strings gs_report_lines(gs_arena *arena, const char *text);
// What follows the first `marker` in the text; NULL if there is none, or no text.
const char *gs_after(const char *text, const char *marker);
// What precedes it; the whole text if there is none.
const char *gs_before(gs_arena *arena, const char *text, const char *marker);

// A report whose headline holds `marker` is of this kind. Tables end with a NULL marker.
typedef struct gs_headline {
  const char *marker;
  gs_defect_kind kind;
  const char *what; // NULL: the marker
} gs_headline;

// Starts a defect from the first row that matches. False when none does.
bool gs_match_headline(const gs_headline *table, const char *line, gs_defect *defect);
