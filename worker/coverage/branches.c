#include "worker/coverage/branches.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "worker/service/protocol.h"

typedef struct source_file {
  gs_map branches; // name to bool: whether it has been taken
  size_t told;     // how many branches it had at the last news
  gs_strings news;
} source_file;

static bool counts(const gs_branch_table *table, const char *path) {
  GS_EACH (source, table->sources)
    if (gs_starts_with(path, *source) && (!path[strlen(*source)] || path[strlen(*source)] == '/'))
      return true;
  return !table->sources.count && !gs_starts_with(path, "/usr/include/") && !gs_starts_with(path, "/usr/lib/");
}

// NULL if it does not count.
static source_file *file_at(gs_branch_table *table, const char *path) {
  char resolved[PATH_MAX];
  path = realpath(path, resolved) ? resolved : path;
  gs_arena *arena = table->files.arena;
  source_file *file = gs_map_get(&table->files, path);
  if (!file && counts(table, path)) {
    file = GS_NEW(arena, source_file);
    file->branches.arena = arena;
    gs_map_set(&table->files, gs_strdup(arena, path), file);
  }
  return file;
}

static void note_branch(source_file *file, const char *name, bool taken) {
  gs_arena *arena = file->branches.arena;
  bool *known = gs_map_get(&file->branches, name);
  if (!known)
    gs_map_set(&file->branches, gs_strdup(arena, name), known = GS_NEW(arena, bool));
  if (taken && !*known)
    GS_PUSH(arena, &file->news, gs_strdup(arena, name));
  *known |= taken;
}

static void read_gcov_line(gs_arena *arena, source_file *file, const json_t *line) {
  const json_t *branches = json_object_get(line, "branches");
  json_int_t number = json_integer_value(json_object_get(line, "line_number"));
  for (size_t i = 0; i < json_array_size(branches); i++) {
    const json_t *branch = json_array_get(branches, i);
    if (!json_is_true(json_object_get(branch, "throw")))
      note_branch(file, gs_format(arena, "%lld#%zu", number, i),
                  json_number_value(json_object_get(branch, "count")) > 0);
  }
}

static void read_gcov_object(gs_arena *arena, gs_branch_table *table, const json_t *object) {
  const json_t *files = json_object_get(object, "files");
  const char *folder = gs_member_string(arena, object, "current_working_directory");
  for (size_t i = 0; i < json_array_size(files); i++) {
    const json_t *lines = json_object_get(json_array_get(files, i), "lines");
    const char *path = gs_member_string(arena, json_array_get(files, i), "file");
    if (path && *path != '/' && folder)
      path = gs_format(arena, "%s/%s", folder, path);
    source_file *file = path ? file_at(table, path) : NULL;
    for (size_t j = 0; file && j < json_array_size(lines); j++)
      read_gcov_line(arena, file, json_array_get(lines, j));
  }
}

bool gs_read_gcov(gs_arena *arena, gs_branch_table *table, const char *json) {
  for (size_t size; *(json += strspn(json, "\n")); json += size) {
    size = strcspn(json, "\n");
    json_t *object = json_loadb(json, size, JSON_ALLOW_NUL, NULL);
    bool is_listing = json_is_array(json_object_get(object, "files"));
    read_gcov_object(arena, table, object);
    json_decref(object);
    if (!is_listing)
      return false;
  }
  return true;
}

// "BRDA:line,block,branch,count", where an exception's block starts with `e`, and the count may be `-`.
bool gs_read_lcov(gs_arena *arena, gs_branch_table *table, const char *tracefile) {
  gs_strings lines = gs_report_lines(arena, tracefile);
  source_file *file = NULL;
  bool has_file = false;
  GS_EACH (line, lines) {
    const char *count = strrchr(*line, ',');
    if (gs_starts_with(*line, "SF:")) {
      file = file_at(table, gs_after(*line, ":"));
      has_file = true;
    } else if (file && gs_starts_with(*line, "BRDA:") && count && strchr(*line, ',')[1] != 'e') {
      const char *fields = gs_after(*line, ":");
      char *name = gs_strndup(arena, fields, (size_t)(count - fields));
      for (char *at = name; (at = strpbrk(at, ",:"));)
        *at = '#';
      note_branch(file, name, strtod(count + 1, NULL) > 0);
    }
  }
  return has_file || !lines.count;
}

void gs_take_news(gs_arena *arena, gs_branch_table *table, gs_covered_files *files) {
  GS_EACH (entry, table->files.entries) {
    source_file *file = entry->value;
    size_t branches = file->branches.entries.count;
    if (branches > file->told || file->news.count)
      GS_PUSH(arena, files, (gs_covered_file){entry->key, branches > file->told ? branches : 0, file->news});
    file->told = branches;
    file->news = (gs_strings){0};
  }
}
