// Reads the text of Ascend's msSanitizer. A report's lines start with six `=`. The tool's own lines, which start with
// "[mssanitizer]", say for each kernel when checking starts and ends, and what it had to leave out.
#include <string.h>

#include "worker/defect.h"

#define PREFIX "====== "

static const gs_headline HEADLINES[] = {
    {"illegal read", GS_DEFECT_MEMORY},
    {"illegal write", GS_DEFECT_MEMORY},
    {"illegal free", GS_DEFECT_MEMORY},
    {"misaligned access", GS_DEFECT_MEMORY},
    {"out of bounds", GS_DEFECT_MEMORY, "write by several cores"},
    {"LeakCheck", GS_DEFECT_MEMORY, "leak"},
    {"Unused memory", GS_DEFECT_MEMORY, "unused memory"},
    {"uninitialized read", GS_DEFECT_UNINITIALISED, "uninitialised read"},
    {"hazard detected", GS_DEFECT_RACE, "data race"},
    {"Missing DCCI", GS_DEFECT_RACE, "missing cache flush"},
    {"Sync error", GS_DEFECT_RACE, "synchronisation error"},
    {"instructions detected", GS_DEFECT_RACE, "unpaired or redundant flag"},
    {"was not reset to default", GS_DEFECT_UNDEFINED, "register not reset"},
    {0},
};

static const char *const GAPS[][2] = {
    {"No active sanitizer tool", "no tool was active on a kernel: build it with --cce-enable-sanitizer"},
    {"temporarily ignored", "a tool skipped a kernel: build it with --cce-enable-sanitizer"},
    {"records undetected", "the tool dropped records: give it a larger --cache-size"},
    {"internal errors", "the tool had an internal error"},
    {"Parse record failed", "the tool had an internal error"},
    {"unsupported soc version", "the tool does not know this processor"},
};

typedef struct reader {
  gs_arena *arena;
  gs_reading reading;
  const char *kernel;
  size_t started, finished;
  bool found_errors;
  // Of the report in progress.
  gs_defect *open;
  gs_text text;
  size_t accesses;
} reader;

// A kernel built without line tables has only its name to go by.
static void close_report(reader *r) {
  if (r->open && !r->open->stack.count && r->kernel)
    GS_PUSH(r->arena, &r->open->stack, (gs_frame){.function = r->kernel});
  r->open = NULL;
}

// Frames are "#0 /src/add.cpp:18:5"; without them, the place ends a line: "code in add.cpp:18 (serialNo:7)".
static void read_detail(reader *r, const char *line) {
  bool is_access = r->open->kind == GS_DEFECT_RACE && (strstr(line, " Write ") || strstr(line, " Read "));
  r->accesses += is_access;
  const char *place = is_access ? gs_after(gs_after(line, " on device "), " at ") : gs_after(line, "code in ");
  if (*line == '#')
    place = gs_after(line, " ");
  if (!place || gs_starts_with(place, "pc current") || gs_starts_with(place, "<unknown>"))
    return;
  const char *file = gs_before(r->arena, place, ":"), *number = gs_after(place, ":");
  gs_frame frame = {.place = number ? gs_format(r->arena, "%s:%.*s", file, (int)strspn(number, "0123456789"), number)
                                    : file};
  GS_PUSH(r->arena, r->accesses > 1 ? &r->open->other : &r->open->stack, frame);
}

static void read_line(reader *r, const char *whole) {
  bool own = gs_starts_with(whole, "[mssanitizer] ");
  if (!own && !gs_starts_with(whole, PREFIX))
    return;
  const char *line = gs_after(whole, " ");
  gs_defect defect;
  if (*line != ' ') {
    close_report(r);
    for (size_t i = 0; i < GS_COUNT(GAPS) && !r->reading.gap; i++)
      r->reading.gap = strstr(line, GAPS[i][0]) ? GAPS[i][1] : NULL;
    if (own && gs_starts_with(line, "Start ") && strstr(line, " on kernel ")) {
      r->kernel = gs_after(line, " on kernel ");
      r->started++;
    } else if (own && gs_starts_with(line, "Sanitizer finished on kernel")) {
      r->finished++;
      r->found_errors |= !strstr(line, "No error detected");
    } else if (gs_match_headline(HEADLINES, line, &defect) && own == (defect.kind == GS_DEFECT_UNDEFINED)) {
      GS_PUSH(r->arena, &r->reading.defects, defect);
      r->open = &r->reading.defects.items[r->reading.defects.count - 1];
      r->text = (gs_text){.arena = r->arena};
      r->accesses = 0;
    }
  } else if (r->open) {
    read_detail(r, line + strspn(line, " "));
  }
  if (r->open) {
    gs_putf(&r->text, "%s\n", whole);
    r->open->text = r->text.data;
  }
}

gs_reading gs_read_mssanitizer(gs_arena *arena, const char *text) {
  reader r = {.arena = arena};
  gs_strings lines = gs_report_lines(arena, text);
  GS_EACH (line, lines)
    read_line(&r, *line);
  close_report(&r);
  if (r.reading.gap)
    return r.reading;
  if (!r.finished)
    r.reading.gap = "the tool finished on no kernel";
  else if (r.finished < r.started)
    r.reading.gap = "the tool did not finish on every kernel";
  else if (r.found_errors && !r.reading.defects.count)
    r.reading.gap = "the tool counts errors of a kind that Graftsmith cannot read";
  return r.reading;
}
