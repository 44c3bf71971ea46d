// Python is traced by the worker itself. Compiled code keeps counters, which the worker is asked to write out, and
// which gcov or the user's command then turns into branches.
#include "worker/coverage/meter.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "worker/coverage/branches.h"

#define COUNTERS_LIMIT ((size_t)1 << 30)
enum { FILES_AT_ONCE = 16 };

struct gs_meter {
  gs_arena *arena;
  gs_coverage_options options;
  const char *folder;
  gs_service *service;
  uint64_t readings;
  gs_branch_table table;
  gs_map hashes; // of each file of counters as it was last read, to uint64_t
};

gs_meter *gs_meter_new(gs_arena *arena, const gs_coverage_options *options, const char *folder, gs_service *service) {
  gs_meter *meter = GS_NEW(arena, gs_meter);
  *meter = (gs_meter){arena, *options, folder, service, .table.files.arena = arena, .hashes.arena = arena};
  GS_EACH (source, options->sources) {
    char path[PATH_MAX];
    GS_PUSH(arena, &meter->table.sources, gs_strdup(arena, realpath(*source, path) ? path : *source));
  }
  const char *settings[] = {gs_format(arena, "GRAFTSMITH_COVER=%s", gs_join(arena, &meter->table.sources, "\n")),
                            gs_format(arena, "GCOV_PREFIX=%s", folder), "GCOV_PREFIX_STRIP=0",
                            gs_format(arena, "LLVM_PROFILE_FILE=%s/%%m.profraw", folder)};
  for (size_t i = 0; i < GS_COUNT(settings); i++)
    GS_PUSH(arena, &service->environment, settings[i]);
  return meter;
}

static const json_t *ask(gs_arena *arena, gs_meter *meter, const char *name, gs_diags *diags) {
  gs_message request = gs_request_new(arena, name), reply;
  json_object_set_new(request.header, "totals", json_boolean(!meter->readings));
  if (!gs_service_ask(arena, meter->service, &request, &reply, diags))
    return NULL;
  const char *problem = gs_member_string(arena, reply.header, "message");
  if (problem)
    gs_error(diags, GS_NOWHERE, "cannot measure coverage: %s", problem);
  return problem ? NULL : reply.header;
}

static bool has_changed(gs_arena *arena, gs_meter *meter, const char *path) {
  const gs_source *file = gs_read_file(arena, path, COUNTERS_LIMIT, NULL);
  uint64_t hash = file ? gs_hash_bytes(file->text, file->size) : 0, *last = gs_map_get(&meter->hashes, path);
  if (!last)
    gs_map_set(&meter->hashes, gs_strdup(meter->arena, path), last = GS_NEW(meter->arena, uint64_t));
  bool changed = hash != *last;
  *last = hash;
  return changed;
}

// gcov wants the compiler's notes beside the counters. Those lie where the counters would have gone.
static bool link_notes(gs_arena *arena, const gs_meter *meter, const char *counters, gs_diags *diags) {
  const char *link = gs_format(arena, "%.*s.gcno", (int)(strlen(counters) - strlen(".gcda")), counters);
  const char *notes = link + strlen(meter->folder);
  return gs_file_exists(link) || (gs_file_exists(notes) && symlink(notes, link) == 0) ||
         gs_error(diags, GS_NOWHERE, "cannot measure coverage: the build's %s is gone", notes);
}

static bool run_reader(gs_arena *arena, gs_meter *meter, const gs_strings *command, gs_diags *diags) {
  gs_arena *scratch = gs_arena_new(arena);
  const char *problem = "", *name = meter->options.lcov ? "the command of --lcov" : command->items[0];
  const char *output = gs_program_output(scratch, command, meter->service->process.cancelled, &problem);
  bool read = output && (meter->options.lcov ? gs_read_lcov : gs_read_gcov)(scratch, &meter->table, output);
  const char *message = gs_format(scratch, output ? "%s printed no listing of branches" : "%s failed", name);
  if (!read)
    gs_error(diags, GS_NOWHERE, "cannot measure coverage: %s", gs_with_last_lines(scratch, message, problem));
  gs_arena_free(scratch);
  return read;
}

static bool run_gcov(gs_arena *arena, gs_meter *meter, gs_strings counters, gs_diags *diags) {
  const char *program = getenv("GCOV");
  const char *words[] = {program && *program ? program : "gcov", "--json-format", "--stdout", "--branch-probabilities"};
  for (size_t first = 0; first < counters.count; first += FILES_AT_ONCE) {
    gs_strings command = {words, GS_COUNT(words)};
    GS_UNSHARE(arena, &command);
    for (size_t i = first; i < first + FILES_AT_ONCE && i < counters.count; i++)
      GS_PUSH(arena, &command, counters.items[i]);
    if (!run_reader(arena, meter, &command, diags))
      return false;
  }
  return true;
}

static bool read_counters(gs_arena *arena, gs_meter *meter, gs_diags *diags) {
  static const char *const extensions[] = {".gcda", NULL};
  gs_strings counters = {0}, changed = {0};
  if (!ask(arena, meter, "write_counters", diags) || !gs_list_files(arena, meter->folder, extensions, &counters, diags))
    return false;
  GS_EACH (path, counters) {
    if (!link_notes(arena, meter, *path, diags))
      return false;
    if (has_changed(arena, meter, *path))
      GS_PUSH(arena, &changed, *path);
  }
  const char *lcov[] = {"sh", "-c", meter->options.lcov, "sh", meter->folder};
  bool read = meter->options.lcov ? run_reader(arena, meter, &(gs_strings){lcov, GS_COUNT(lcov)}, diags)
                                  : run_gcov(arena, meter, changed, diags);
  GS_EACH (path, counters) // The next writing would add to them, and then every file would have changed.
    unlink(*path);
  return read;
}

static void read_traced(gs_arena *arena, const json_t *list, gs_covered_files *files) {
  for (size_t i = 0; i < json_array_size(list); i++) {
    const json_t *entry = json_array_get(list, i);
    gs_covered_file file = {gs_member_string(arena, entry, "path"),
                            (size_t)json_integer_value(json_object_get(entry, "branches")),
                            gs_member_strings(arena, entry, "taken")};
    if (file.path)
      GS_PUSH(arena, files, file);
  }
}

bool gs_meter_read(gs_arena *arena, gs_meter *meter, gs_covered_files *files, gs_diags *diags) {
  const json_t *reply = ask(arena, meter, "coverage", diags);
  if (!reply)
    return false;
  read_traced(arena, json_object_get(reply, "files"), files);
  bool first = !meter->readings++;
  bool compiled = meter->options.lcov || json_is_true(json_object_get(reply, "compiled"));
  bool due = first || meter->options.every < 2 || meter->readings % meter->options.every == 0;
  if (compiled && due && !read_counters(arena, meter, diags))
    return false;
  gs_take_news(arena, &meter->table, files);
  return !first || files->count ||
         gs_error(diags, GS_NOWHERE,
                  "there is no branch to measure%s%s: build the compiler with --coverage, or name its passes in Python "
                  "with --cover",
                  meter->options.sources.count ? " in " : "", gs_join(arena, &meter->options.sources, ", "));
}
