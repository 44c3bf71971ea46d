// Reads and searches lists of known disagreements: `version N`, then one row of tab-separated fields a line.
#include "jobs/rules/known.h"

#include <stdlib.h>
#include <string.h>

#include "frontend/builtin.h"
#include "jobs/rules/trial.h"

enum { OPERATORS, OPSETS, KIND, INPUTS, CAUSE, SIDE, WHY, FIELD_COUNT };

static gs_strings split(gs_arena *arena, const char *text, const char *separator) {
  gs_strings parts = {0};
  for (;; text++) {
    size_t length = strcspn(text, separator);
    GS_PUSH(arena, &parts, gs_strndup(arena, text, length));
    text += length;
    if (!*text)
      return parts;
  }
}

// "13", "13-17" or "13-".
static bool read_opsets(const char *text, gs_ruling *known) {
  char *end;
  known->first = known->last = strtoll(text, &end, 10);
  if (*end == '-' && !end[1]) {
    known->last = INT64_MAX;
    end++;
  } else if (*end == '-') {
    known->last = strtoll(end + 1, &end, 10);
  }
  return !*end && known->first >= 1 && known->first <= known->last;
}

static bool is_kind(const char *name) {
  for (gs_trial_kind kind = GS_FIRST_DISAGREEMENT; kind < GS_TRIAL_KIND_COUNT; kind++)
    if (gs_same(gs_trial_kind_name(kind), name))
      return true;
  return false;
}

// A spreadsheet puts quotes around a field that has a comma or a quote, and doubles the quotes within.
static const char *unquoted(gs_arena *arena, const char *field) {
  size_t length = strlen(field);
  if (length < 2 || field[0] != '"' || field[length - 1] != '"')
    return field;
  gs_text plain = {.arena = arena};
  for (size_t i = 1; i + 1 < length; i += field[i] == '"' && field[i + 1] == '"' ? 2 : 1)
    gs_put_bytes(&plain, field + i, 1);
  return gs_text_string(&plain);
}

static bool read_row(gs_arena *arena, const char *line, gs_span span, gs_rulings *list, gs_diags *diags) {
  gs_strings fields = split(arena, line, "\t");
  if (fields.count != FIELD_COUNT)
    return gs_error(diags, span, "a row has %d fields between tabs, but this has %zu", FIELD_COUNT, fields.count);
  GS_EACH (quoted, fields)
    *quoted = unquoted(arena, *quoted);
  const char **field = fields.items;
  gs_ruling known = {.ops = split(arena, field[OPERATORS], " "), .kind = field[KIND], .cause = field[CAUSE]};
  known.only_empty = gs_same(field[INPUTS], "empty");
  known.side = field[SIDE];
  known.why = field[WHY];
  if (!read_opsets(field[OPSETS], &known))
    return gs_error(diags, span, "opsets are written 13, 13-17 or 13-, not '%s'", field[OPSETS]);
  if (!is_kind(known.kind))
    return gs_error(diags, span, "'%s' is no kind of disagreement", known.kind);
  if (!known.only_empty && !gs_same(field[INPUTS], "any"))
    return gs_error(diags, span, "inputs are 'any' or 'empty', not '%s'", field[INPUTS]);
  if (!known.only_empty && gs_same(known.cause, "*"))
    return gs_error(diags, span, "a cause of '*' would hide new disagreements, and is allowed only for empty inputs");
  if (!gs_same(known.side, "rule") && !gs_same(known.side, "target") && !gs_same(known.side, "neither"))
    return gs_error(diags, span, "the specification supports 'rule', 'target' or 'neither', not '%s'", known.side);
  if (!*known.why)
    return gs_error(diags, span, "the row does not say why");
  GS_PUSH(arena, list, known);
  return true;
}

static bool read_version(const char *line, gs_span span, gs_diags *diags) {
  char *end = NULL;
  long long version = gs_starts_with(line, "version ") ? strtoll(line + strlen("version "), &end, 10) : 0;
  if (version < 1 || end[strspn(end, " \t")])
    return gs_error(diags, span, "a list of known disagreements starts with 'version %d'", GS_RULINGS_VERSION);
  if (version > GS_RULINGS_VERSION)
    return gs_error(diags, span, "this list has version %lld, and this build reads up to %d", version,
                    GS_RULINGS_VERSION);
  return true;
}

bool gs_read_rulings(gs_arena *arena, const gs_source *source, gs_rulings *list, gs_diags *diags) {
  static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
  if (strlen(source->text) < source->size)
    return gs_error(diags, gs_file_span(arena, source->path),
                    "this is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  bool has_version = false, good = true;
  const char *start = source->text + (gs_starts_with(source->text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
  for (const char *at = start; *at; at += strspn(at, "\r\n")) {
    size_t length = strcspn(at, "\r\n");
    const char *line = gs_strndup(arena, at, length);
    gs_span span = {source, (uint32_t)(at - source->text), (uint32_t)(at + length - source->text)};
    at += length;
    if (line[*line == '"'] == '#' || !line[strspn(line, " \t")])
      continue;
    if (has_version)
      good &= read_row(arena, line, span, list, diags);
    else if (!(has_version = read_version(line, span, diags)))
      return false;
  }
  return good;
}

bool gs_builtin_rulings(gs_arena *arena, const char *target, gs_rulings *list, gs_diags *diags) {
  const char *path = gs_format(arena, GS_TARGET_FILES "%s/disagreements.tsv", target);
  for (size_t i = 0; i < gs_builtin_file_count; i++)
    if (gs_same(gs_builtin_files[i].path, path))
      return gs_read_rulings(arena, &gs_builtin_files[i], list, diags);
  return true;
}

const gs_ruling *gs_find_ruling(const gs_rulings *list, const char *op, int64_t version, const char *kind,
                                const char *cause, bool empty) {
  GS_EACH (known, *list)
    if (gs_contains(&known->ops, op) && known->first <= version && version <= known->last &&
        gs_same(known->kind, kind) && (empty || !known->only_empty) &&
        (gs_same(known->cause, cause) || gs_same(known->cause, "*")))
      return known;
  return NULL;
}
