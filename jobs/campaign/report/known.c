// The file of known findings, which a project keeps under version control so that only new ones fail its CI.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/output.h"
#include "jobs/campaign/report/summary.h"

enum { KNOWN_VERSION = 1, LARGEST_FILE = 64 << 20 };

static gs_span trimmed_line(const gs_source *source, size_t begin, size_t end) {
  while (begin < end && isspace((unsigned char)source->text[begin]))
    begin++;
  while (end > begin && isspace((unsigned char)source->text[end - 1]))
    end--;
  return (gs_span){source, (uint32_t)begin, (uint32_t)end};
}

static bool check_version(const char *line, gs_span span, gs_diags *diags) {
  char *end = NULL;
  long version = gs_starts_with(line, "version ") ? strtol(line + strlen("version "), &end, 10) : 0;
  if (version < 1 || *end)
    return gs_error(diags, span, "a file of known findings starts with 'version %d'; `report --write-known` makes one",
                    KNOWN_VERSION);
  if (version > KNOWN_VERSION)
    return gs_error(diags, span, "the file has version %ld, and this graftsmith reads up to %d", version,
                    KNOWN_VERSION);
  return true;
}

// Sets `*versioned` when the file has its version line; one with nothing but comments need not.
static bool parse_known(gs_arena *arena, const gs_source *source, gs_strings *buckets, bool *versioned,
                        gs_diags *diags) {
  if (strlen(source->text) < source->size)
    return gs_error(diags, gs_file_span(arena, source->path),
                    "this is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
  for (size_t begin = gs_starts_with(source->text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0, end;
       begin < source->size; begin = end + 1) {
    end = begin + strcspn(source->text + begin, "\r\n");
    gs_span span = trimmed_line(source, begin, end);
    const char *line = gs_span_text(arena, span);
    if (!*line || *line == '#')
      continue;
    if (*versioned)
      GS_PUSH(arena, buckets, line);
    else if (!check_version(line, span, diags))
      return false;
    *versioned = true;
  }
  return true;
}

bool gs_read_known(gs_arena *arena, const char *path, gs_strings *buckets, gs_diags *diags) {
  const gs_source *source = gs_read_file(arena, path, LARGEST_FILE, diags);
  return source && parse_known(arena, source, buckets, &(bool){false}, diags);
}

bool gs_write_known(gs_arena *arena, const char *path, const gs_summary *summary, gs_diags *diags) {
  gs_text text = {.arena = arena};
  gs_strings buckets = {0};
  bool versioned = false;
  if (!gs_check_output(arena, path, NULL, diags))
    return false;
  if (gs_file_exists(path)) {
    const gs_source *source = gs_read_file(arena, path, LARGEST_FILE, diags);
    if (!source || !parse_known(arena, source, &buckets, &versioned, diags))
      return false;
    gs_put_bytes(&text, source->text, source->size);
  }
  const char *ending = strstr(gs_text_string(&text), "\r\n") ? "\r\n" : "\n";
  if (text.size && text.data[text.size - 1] != '\n')
    gs_put(&text, ending);
  if (!versioned)
    gs_putf(&text, "# Findings that `graftsmith run --known` does not fail on, one a line.%sversion %d%s", ending,
            KNOWN_VERSION, ending);
  GS_EACH (finding, summary->findings) {
    gs_strings keys = {0};
    GS_PUSH(arena, &keys, finding->bucket);
    GS_EACH (alias, finding->aliases)
      GS_PUSH(arena, &keys, *alias);
    GS_EACH (key, keys)
      if (finding->status != GS_FIXED && !gs_contains(&buckets, *key))
        gs_putf(&text, "%s%s", *key, ending);
  }
  return gs_replace_file(arena, path, text.data, text.size, diags);
}
