// Ties each report to the job that caused it.
//
// The host's tools write before the worker replies, but report each place only once in a process. So a process first
// runs a trivial model, whose reports are noise, and is then copied; after a defect, a fresh copy takes its place. The
// devices' tools write in their own time, so there each job has a process of its own, which is read once it has ended.
#include "worker/sanitizer/sanitizer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "frontend/frontend.h"
#include "worker/sanitizer/loaded.h"
#include "worker/sanitizer/tools.h"

#define REPORT "report"
#define TRIVIAL_MODEL \
  "<ir_version: 7, opset_import: [\"\" : 13]> trivial (float[2] x) => (float[2] y) { a = Relu(x) y = Add(a, x) }"

enum { READ_LIMIT = 8 << 20, NAMED_OBJECTS = 4 };

typedef struct report_file {
  long pid;
  off_t read;
} report_file;

struct gs_sanitizer {
  gs_arena *arena;
  const gs_tool *tool;
  const char *name, *folder;
  gs_service *service;
  uint64_t prepared; // the launch of the service that has run the trivial model
  GS_VEC(report_file) files;
  gs_strings noise;    // the keys of what the trivial model and starting up cause
  gs_map instrumented; // an object's path to bool
};

gs_sanitizer *gs_sanitizer_new(gs_arena *arena, const gs_sanitizer_options *options, const char *folder,
                               gs_service *service, gs_diags *diags) {
  const gs_tool *tool = gs_find_tool(arena, options->name, diags);
  if (!tool || !gs_install_tool(arena, tool, options, gs_format(arena, "%s/" REPORT, folder), service, diags))
    return NULL;
  gs_sanitizer made = {arena, tool, gs_strdup(arena, options->name), folder, service, .instrumented.arena = arena};
  return gs_duplicate(arena, &made, 1, sizeof made);
}

// Reading

static report_file *file_of(gs_sanitizer *sanitizer, long pid) {
  GS_EACH (file, sanitizer->files)
    if (file->pid == pid)
      return file;
  GS_PUSH(sanitizer->arena, &sanitizer->files, (report_file){pid});
  return &sanitizer->files.items[sanitizer->files.count - 1];
}

// A file that will not grow any more is removed.
static void take_file(gs_sanitizer *sanitizer, int folder, const char *name, gs_text *text) {
  long pid = strchr(name, '.') ? strtol(strchr(name, '.') + 1, NULL, 10) : 0;
  bool complete = pid > 0 ? kill((pid_t)pid, 0) < 0 && errno == ESRCH : !sanitizer->service->process.pid;
  report_file *file = file_of(sanitizer, pid);
  int descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC);
  char chunk[16384];
  for (ssize_t size; descriptor >= 0 && (size = pread(descriptor, chunk, sizeof chunk, file->read)) > 0;) {
    file->read += size;
    if (text->size < READ_LIMIT)
      gs_put_bytes(text, chunk, strnlen(chunk, (size_t)size));
  }
  if (descriptor >= 0)
    close(descriptor);
  if (complete && unlinkat(folder, name, 0) == 0)
    GS_KEEP(other, sanitizer->files, other->pid != pid);
}

const char *gs_sanitizer_last_words(gs_arena *arena, gs_sanitizer *sanitizer) {
  gs_text text = {.arena = arena};
  DIR *folder = opendir(sanitizer->folder);
  for (const struct dirent *entry; folder && (entry = readdir(folder));)
    if (gs_starts_with(entry->d_name, REPORT))
      take_file(sanitizer, dirfd(folder), entry->d_name, &text);
  if (folder)
    closedir(folder);
  return gs_text_string(&text);
}

// Some of a tool's lines go to the worker's output, whatever it is told.
static gs_reading take_reading(gs_arena *arena, gs_sanitizer *sanitizer, const char *log) {
  gs_reading reading =
      sanitizer->tool->read(arena, gs_format(arena, "%s\n%s", gs_sanitizer_last_words(arena, sanitizer), log));
  GS_KEEP(defect, reading.defects,
          !gs_is_interpreter_noise(defect) && !gs_contains(&sanitizer->noise, gs_defect_key(arena, defect)));
  return reading;
}

// What is checked

static bool is_instrumented(gs_sanitizer *sanitizer, const char *path) {
  bool *known = gs_map_get(&sanitizer->instrumented, path);
  if (!known) {
    known = GS_NEW(sanitizer->arena, bool);
    // An interpreter that was built for the tool may hold the runtime itself.
    *known =
        gs_object_needs(sanitizer->arena, path, sanitizer->tool->proof, gs_starts_with(gs_base_name(path), "python"));
    gs_map_set(&sanitizer->instrumented, gs_strdup(sanitizer->arena, path), known);
  }
  return *known;
}

// Sets the scope or the gap, by what the running process has loaded.
static gs_inspection survey(gs_arena *arena, gs_sanitizer *sanitizer) {
  const gs_tool *tool = sanitizer->tool;
  gs_inspection inspection = {0};
  gs_strings objects = gs_loaded_objects(arena, sanitizer->service->process.watched), names = {0};
  GS_EACH (path, objects)
    if ((tool->style == GS_EMULATOR ? strstr(*path, tool->proof) != NULL : is_instrumented(sanitizer, *path)) &&
        !gs_contains(&names, gs_base_name(*path)))
      GS_PUSH(arena, &names, gs_base_name(*path));
  gs_sort_strings(&names);
  if (tool->style == GS_EMULATOR && names.count)
    inspection.scope = "all code in the worker's process";
  else if (tool->style == GS_EMULATOR)
    inspection.gap = "the worker has left the tool: --python must be an interpreter, not a script that starts one";
  else if (names.count > NAMED_OBJECTS)
    inspection.scope =
        gs_format(arena, "%s and others", gs_join(arena, &(gs_strings){names.items, NAMED_OBJECTS}, ", "));
  else if (names.count)
    inspection.scope = gs_join(arena, &names, ", ");
  else
    inspection.gap = gs_format(arena, "nothing that the worker has loaded was built with -fsanitize=%s", tool->build);
  return inspection;
}

const char *gs_sanitizer_gap(gs_arena *arena, gs_sanitizer *sanitizer) {
  return sanitizer->tool->style == GS_ON_DEVICE ? NULL : survey(arena, sanitizer).gap;
}

// Jobs

// Asks the worker to fork. False if it cannot.
static bool ask_to_fork(gs_arena *arena, gs_service *service, const char *name) {
  gs_message request = gs_request_new(arena, name), reply;
  return gs_service_ask(arena, service, &request, &reply, NULL) &&
         gs_same(gs_member_string(arena, reply.header, "status"), "forked");
}

static void renew(gs_arena *arena, gs_sanitizer *sanitizer) {
  if (sanitizer->service->process.pid && !ask_to_fork(arena, sanitizer->service, "renew"))
    gs_service_stop(arena, sanitizer->service, 0);
  gs_sanitizer_last_words(arena, sanitizer);
}

static void run_trivial_model(gs_arena *arena, gs_service *service, gs_mode mode) {
  static const gs_source source = {"<trivial model>", TRIVIAL_MODEL, sizeof TRIVIAL_MODEL - 1};
  gs_unit unit = {0};
  if (!gs_load_source(arena, &source, &unit, NULL))
    return;
  gs_test test = {.model = unit.models.items[0]};
  GS_PUSH(arena, &test.inputs, gs_tensor_new(arena, "x", GS_FLOAT, (int64_t[]){2}, 1));
  gs_message request, reply;
  if (gs_job_request(arena, "run", &(gs_job){.test = &test, .mode = mode}, &request, NULL))
    gs_service_call(arena, service, &request, GS_PATIENT_SECONDS, &reply);
}

static void prepare(gs_arena *arena, gs_sanitizer *sanitizer) {
  gs_service *service = sanitizer->service;
  if (service->process.pid && sanitizer->prepared == service->launches)
    return;
  run_trivial_model(arena, service, GS_PLAIN);
  run_trivial_model(arena, service, GS_OPTIMISED);
  if (!service->process.pid)
    return; // What ended it is no noise, and will show in the job too.
  ask_to_fork(arena, service, "checkpoint");
  gs_reading reading = take_reading(arena, sanitizer, "");
  GS_EACH (defect, reading.defects)
    if (!gs_is_uninitialised_output(defect) && !gs_contains(&sanitizer->noise, gs_defect_key(arena, defect)))
      GS_PUSH(sanitizer->arena, &sanitizer->noise, gs_strdup(sanitizer->arena, gs_defect_key(arena, defect)));
  sanitizer->prepared = service->launches;
}

static gs_outcome call_on_host(gs_arena *arena, gs_sanitizer *sanitizer, const gs_message *request, double seconds,
                               gs_message *reply) {
  prepare(arena, sanitizer);
  gs_outcome outcome = gs_service_call(arena, sanitizer->service, request, seconds, reply);
  gs_reading reading = take_reading(arena, sanitizer, outcome.log);
  outcome.inspection = outcome.status < GS_CRASHED ? survey(arena, sanitizer) : (gs_inspection){0};
  if (reading.defects.count) {
    outcome.inspection.defect = reading.defects.items;
    if (outcome.status < GS_CRASHED)
      renew(arena, sanitizer);
  }
  return outcome;
}

static gs_outcome call_on_device(gs_arena *arena, gs_sanitizer *sanitizer, const gs_message *request, double seconds,
                                 gs_message *reply) {
  gs_outcome outcome = gs_service_call(arena, sanitizer->service, request, seconds, reply);
  const char *last_words = gs_service_stop(arena, sanitizer->service, seconds);
  gs_reading reading = take_reading(arena, sanitizer, gs_format(arena, "%s%s", outcome.log, last_words));
  outcome.inspection = (gs_inspection){.defect = reading.defects.count ? reading.defects.items : NULL,
                                       .scope = reading.gap ? NULL : "the kernels that ran on the device",
                                       .gap = reading.gap};
  return outcome;
}

gs_outcome gs_sanitized_call(gs_arena *arena, gs_sanitizer *sanitizer, const gs_message *request, double seconds,
                             gs_message *reply) {
  gs_outcome outcome = sanitizer->tool->style == GS_ON_DEVICE
                           ? call_on_device(arena, sanitizer, request, seconds, reply)
                           : call_on_host(arena, sanitizer, request, seconds, reply);
  // Copies, since a finding may outlive the worker that made it.
  outcome.inspection.tool = gs_strdup(arena, sanitizer->name);
  GS_EACH (key, sanitizer->noise)
    GS_PUSH(arena, &outcome.inspection.ignored, gs_strdup(arena, *key));
  return outcome;
}

void gs_sanitizer_forget(gs_arena *arena, gs_sanitizer *sanitizer) {
  if (sanitizer->tool->style == GS_ON_DEVICE) {
    gs_service_stop(arena, sanitizer->service, 0);
    gs_sanitizer_last_words(arena, sanitizer);
  } else if (sanitizer->prepared == sanitizer->service->launches && take_reading(arena, sanitizer, "").defects.count) {
    renew(arena, sanitizer);
  }
}
