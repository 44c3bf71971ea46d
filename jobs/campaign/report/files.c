// Writes a campaign's page and its JUnit file.
#include <errno.h>
#include <stdio.h>

#include "base/output.h"
#include "base/receipt.h"
#include "jobs/campaign/report/summary.h"

enum { LARGEST_REPORT = 1 << 30 };

typedef struct report {
  const char *kind, *name, *earlier_name;
  const char *mark; // that every such file holds
  void (*print)(gs_text *out, const gs_summary *summary);
} report;

static const report PAGE = {"page", "report.html", "report.earlier.html", ": Graftsmith campaign</title>",
                            gs_print_page};
static const report JUNIT = {"junit", "junit.xml", "junit.xml.earlier", "<testsuites name=\"graftsmith\"",
                             gs_print_junit};

typedef struct printed {
  const report *report;
  const char *folder;
  gs_text text;
} printed;

// Without its receipt, nothing tells whether a report was edited. It is kept under another name.
static bool set_aside_unlisted(const printed *file, gs_diags *diags) {
  gs_arena *arena = file->text.arena;
  const char *path = gs_format(arena, "%s/%s", file->folder, file->report->name);
  if (gs_file_exists(gs_receipt_new(arena, file->folder, file->report->kind).path))
    return true;
  const gs_source *old = gs_read_file(arena, path, LARGEST_REPORT, NULL);
  if (!old || !strstr(old->text, file->report->mark) || gs_same(old->text, file->text.data))
    return true;
  const char *aside = gs_format(arena, "%s/%s", file->folder, file->report->earlier_name);
  if (gs_file_exists(aside))
    return true;
  if (rename(path, aside) != 0)
    return gs_file_error(diags, path, "rename the file", errno);
  gs_note(diags, gs_file_span(diags->arena, path), "the earlier report is now %s", file->report->earlier_name);
  return true;
}

static bool write_draft(void *data, const char *draft, gs_diags *diags) {
  const printed *file = data;
  return gs_write_file(gs_format(file->text.arena, "%s/%s", draft, file->report->name), file->text.data,
                       file->text.size, diags) &&
         set_aside_unlisted(file, diags);
}

static bool write_report(gs_arena *arena, const report *report, const gs_summary *summary, const char *path,
                         gs_diags *diags) {
  printed file = {report, summary->folder, {.arena = arena}};
  report->print(&file.text, summary);
  if (path)
    return gs_check_output(arena, path, NULL, diags) &&
           gs_replace_file(arena, path, file.text.data, file.text.size, diags);
  return gs_write_set(arena, &(gs_file_set){summary->folder, report->kind, .write_around = true}, write_draft, &file,
                      diags);
}

bool gs_write_reports(gs_arena *arena, const gs_summary *summary, const char *junit, gs_diags *diags) {
  bool page_written = write_report(arena, &PAGE, summary, NULL, diags);
  return write_report(arena, &JUNIT, summary, junit, diags) && page_written;
}
