// Reads the text of NVIDIA's compute-sanitizer. Every line starts with nine `=`; a report is a headline and the
// indented lines after it. The last line is a summary, without which the tool did not see the process to its end.
#include <ctype.h>
#include <string.h>

#include "worker/defect.h"

#define PREFIX "========="

static const gs_headline HEADLINES[] = {
    {"Uninitialized __shared__", GS_DEFECT_UNINITIALISED, "uninitialised read of shared memory"},
    {"Uninitialized", GS_DEFECT_UNINITIALISED, "uninitialised read"},
    {"Host API uninitialized", GS_DEFECT_UNINITIALISED, "copy of uninitialised memory"},
    {"Race reported", GS_DEFECT_RACE, "data race"},
    {"hazard detected", GS_DEFECT_RACE, "data race"},
    {"Potential invalid", GS_DEFECT_RACE, "access to a block that may not be running"},
    {"Barrier error", GS_DEFECT_RACE, "barrier error"},
    {"Deadlock detected", GS_DEFECT_RACE, "deadlock"},
    {"__ read of size", GS_DEFECT_MEMORY, "invalid read"},
    {"__ write of size", GS_DEFECT_MEMORY, "invalid write"},
    {"Invalid ", GS_DEFECT_MEMORY, "invalid access"},
    {"Malloc/Free error", GS_DEFECT_MEMORY, "invalid free"},
    {"Use-after-free", GS_DEFECT_MEMORY, "use after free"},
    {"Use-before-alloc", GS_DEFECT_MEMORY, "use before allocation"},
    {"Host API memory access error", GS_DEFECT_MEMORY, "invalid copy"},
    {"Stack overflow", GS_DEFECT_MEMORY, "stack overflow"},
    {"Leaked ", GS_DEFECT_MEMORY, "leak"},
    {0},
};

// "f(int)+0x90 in a.cu:41" or "f(int):0x90 in a.cu:41"; before CUDA 12, "0x90 in a.cu:41:f(int)" or "0x90 in f(int)".
static gs_frame read_frame(gs_arena *arena, const char *text) {
  text += strspn(text, " ");
  const char *inside = gs_after(text, " in ");
  if (!gs_starts_with(text, "0x"))
    return (gs_frame){gs_before(arena, gs_before(arena, gs_before(arena, text, "+0x"), ":0x"), " [0x"), inside};
  const char *colon = inside ? strchr(inside, ':') : NULL;
  return (gs_frame){colon && isdigit((unsigned char)colon[1]) ? gs_after(colon + 1, ":") : inside};
}

// A race names one access on each line; the others have a stack on the device, and perhaps one on the host.
static void read_detail(gs_arena *arena, const char *line, gs_defect *defect) {
  const char *access = gs_after(line, " access at ");
  if (!access)
    access = gs_after(gs_after(line, " Thread ("), ") at ");
  const char *frame = gs_after(line, gs_starts_with(line, "at ") ? "at " : "Device Frame:");
  if (access && defect->kind == GS_DEFECT_RACE && !defect->other.count)
    GS_PUSH(arena, defect->stack.count ? &defect->other : &defect->stack, read_frame(arena, access));
  else if (frame)
    GS_PUSH(arena, &defect->stack, read_frame(arena, frame));
  else if (strstr(line, "Uninitialized access"))
    *defect = (gs_defect){GS_DEFECT_UNINITIALISED, "copy of uninitialised memory"};
}

static bool doubts_itself(const char *line) {
  return gs_starts_with(line, "Error: ") || gs_starts_with(line, "Internal Sanitizer Error") ||
         strstr(line, "might be incorrect");
}

gs_reading gs_read_compute_sanitizer(gs_arena *arena, const char *text) {
  gs_reading reading = {0};
  gs_strings lines = gs_report_lines(arena, text);
  const char *summary = NULL;
  gs_text report = {.arena = arena};
  gs_defect *open = NULL, defect;
  GS_EACH (whole, lines) {
    if (!gs_starts_with(*whole, PREFIX))
      continue;
    size_t indent = strspn(*whole + strlen(PREFIX), " ");
    const char *line = *whole + strlen(PREFIX) + indent;
    if (indent <= 2 && gs_match_headline(HEADLINES, line, &defect)) {
      GS_PUSH(arena, &reading.defects, defect);
      open = &reading.defects.items[reading.defects.count - 1];
      report = (gs_text){.arena = arena};
    } else if (indent <= 2) {
      open = NULL;
      if (strstr(line, "ERROR SUMMARY: ") || strstr(line, "RACECHECK SUMMARY: "))
        summary = summary ? summary : gs_after(line, ": ");
      else if (doubts_itself(line) && !reading.gap)
        reading.gap = gs_before(arena, line, " while launching");
    }
    if (open) {
      read_detail(arena, line, open);
      gs_putf(&report, "%s\n", *whole);
      open->text = report.data;
    }
  }
  if (!reading.gap && !summary)
    reading.gap = "the tool wrote no summary";
  else if (!reading.gap && !reading.defects.count && !gs_starts_with(summary, "0 "))
    reading.gap = "the tool counts errors of a kind that Graftsmith cannot read";
  return reading;
}
