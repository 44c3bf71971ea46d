// Finding interpreters, and unpacking the built-in workers into a folder that only this user can write.
#include "worker/service/locate.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "frontend/builtin.h"
#include "worker/service/gpu.h"

#define DEFAULT_TARGET "onnxruntime"
#define WORKER_FILE "/worker.py"
#define PROTOCOL_MODULE GS_PYTHON_FILES "graftsmith_worker.py"

static bool is_script(const gs_source *file) {
  return gs_starts_with(file->path, GS_PYTHON_FILES) && gs_has_extension(file->path, ".py");
}

gs_strings gs_builtin_targets(gs_arena *arena) {
  gs_strings names = {0};
  for (const gs_source *file = gs_builtin_files; file < gs_builtin_files + gs_builtin_file_count; file++)
    if (gs_starts_with(file->path, GS_TARGET_FILES) && gs_has_extension(file->path, WORKER_FILE))
      GS_PUSH(arena, &names, gs_base_name(gs_parent_folder(arena, file->path)));
  gs_sort_strings(&names);
  return names;
}

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

// The interpreter of the environment `stem`-`name`, else of `stem`, else NULL.
static const char *python_in(gs_arena *arena, const char *stem, const char *name) {
  const char *own = name ? gs_format(arena, "%s-%s/bin/python", stem, name) : NULL;
  const char *common = gs_format(arena, "%s/bin/python", stem);
  if (own && access(own, X_OK) == 0)
    return own;
  return access(common, X_OK) == 0 ? common : NULL;
}

const char *gs_program_path(gs_arena *arena) {
  char program[PATH_MAX] = "";
  return readlink("/proc/self/exe", program, sizeof program - 1) < 0 ? NULL : gs_strdup(arena, program);
}

// The folder above the program's: PREFIX, if it is installed. NULL when that cannot be told.
static const char *program_prefix(gs_arena *arena) {
  const char *program = gs_program_path(arena);
  return program ? gs_parent_folder(arena, gs_parent_folder(arena, program)) : NULL;
}

// The deepest programs of a checkout are in build/sanitize/tests/unit.
static const char *checkout(gs_arena *arena) {
  const char *folder = program_prefix(arena);
  for (int depth = 0; folder && depth < 4; depth++, folder = gs_parent_folder(arena, folder))
    if (gs_file_exists(gs_format(arena, "%s/" PROTOCOL_MODULE, folder)))
      return folder;
  return NULL;
}

static const char *project_python(gs_arena *arena, const char *name) {
  const char *prefix = program_prefix(arena), *sources = checkout(arena);
  const char *installed = prefix ? python_in(arena, gs_format(arena, "%s/lib/graftsmith/venv", prefix), name) : NULL;
  return installed || !sources ? installed : python_in(arena, gs_format(arena, "%s/.venv", sources), name);
}

static const char *install_command(gs_arena *arena, const char *name) {
  const char *sources = variable("GRAFTSMITH_PYTHON") ? NULL : checkout(arena);
  if (!sources || !gs_file_exists(gs_format(arena, "%s/tools/requirements/%s.txt", sources, name)))
    return NULL;
  return gs_format(arena, "make target-%s, in %s", name, sources);
}

const char *gs_default_python(gs_arena *arena, const char *name) {
  const char *python = variable("GRAFTSMITH_PYTHON");
  if (!python)
    python = project_python(arena, name);
  return python ? python : "python3";
}

// Each version of the scripts has a folder of its own, so that two builds can run side by side.
static const char *unpack(gs_arena *arena, const char *cache, gs_diags *diags) {
  const gs_source *end = gs_builtin_files + gs_builtin_file_count;
  uint64_t hash = 0;
  for (const gs_source *file = gs_builtin_files; file < end; file++)
    if (is_script(file))
      hash = gs_hash_mix(gs_hash_mix(hash, gs_hash_string(file->path)), gs_hash_bytes(file->text, file->size));
  const char *folder = gs_format(arena, "%s/workers-%016" PRIx64, cache, hash);
  if (!gs_make_folder(arena, folder, diags))
    return NULL;
  for (const gs_source *file = gs_builtin_files; file < end; file++) {
    if (!is_script(file))
      continue;
    const char *path = gs_format(arena, "%s/%s", folder, file->path + strlen(GS_PYTHON_FILES));
    const gs_source *present = gs_read_file(arena, path, file->size, NULL);
    bool intact = present && present->size == file->size && memcmp(present->text, file->text, file->size) == 0;
    if (!intact && !(gs_make_folder(arena, gs_parent_folder(arena, path), diags) &&
                     gs_replace_file(arena, path, file->text, file->size, diags)))
      return NULL;
  }
  return folder;
}

static const char *unpack_in_cache(gs_arena *arena) {
  const char *cache = variable("XDG_CACHE_HOME"), *home = variable("HOME");
  if (!cache || *cache != '/')
    cache = home && *home == '/' ? gs_format(arena, "%s/.cache", home) : NULL;
  return cache ? unpack(arena, gs_format(arena, "%s/graftsmith", cache), NULL) : NULL;
}

// The name can be guessed, so the folder is used only if it is ours and closed to others.
static const char *unpack_in_temporary_folder(gs_arena *arena, gs_diags *diags) {
  const char *parent = variable("TMPDIR");
  const char *folder = gs_format(arena, "%s/graftsmith-%u", parent ? parent : "/tmp", (unsigned)geteuid());
  const char *problem = NULL;
  struct stat about;
  if ((mkdir(folder, 0700) < 0 && errno != EEXIST) || lstat(folder, &about) < 0)
    problem = strerror(errno);
  else if (!S_ISDIR(about.st_mode) || about.st_uid != geteuid() || (about.st_mode & (S_IWGRP | S_IWOTH)))
    problem = "others could write to it";
  if (!problem)
    return unpack(arena, folder, diags);
  gs_error(diags, gs_file_span(arena, folder), "cannot keep the workers here: %s", problem);
  gs_note(diags, GS_NOWHERE, "set XDG_CACHE_HOME to a folder that you can write");
  return NULL;
}

bool gs_is_rewriter(const char *target) {
  const char *colon = strrchr(target, ':');
  return gs_starts_with(target, "cmd:") || (colon && !strchr(colon, '/') && !gs_has_extension(colon, ".py"));
}

static bool locate_script(gs_arena *arena, const char *target, gs_location *location, gs_diags *diags) {
  gs_strings names = gs_builtin_targets(arena);
  if (gs_contains(&names, target)) {
    location->name = gs_strdup(arena, target);
    location->script = gs_format(arena, "%s/graftsmith/targets/%s" WORKER_FILE, location->modules, target);
    return true;
  }
  if (gs_is_rewriter(target)) {
    location->rewriter = gs_strdup(arena, target);
    location->script = gs_format(arena, "%s/graftsmith/services/rewriter.py", location->modules);
    return true;
  }
  if (!strchr(target, '/') && !gs_has_extension(target, ".py"))
    return gs_error(
        diags, GS_NOWHERE,
        "unknown target '%s': give one of %s, the path of a worker script, module:function or 'cmd:tool {in} {out}'",
        target, gs_join(arena, &names, ", "));
  char path[PATH_MAX];
  if (!realpath(target, path))
    return gs_error(diags, gs_file_span(diags ? diags->arena : arena, target), "cannot read the worker script: %s",
                    strerror(errno));
  location->script = gs_strdup(arena, path);
  return true;
}

bool gs_locate_target(gs_arena *arena, const gs_worker_options *options, gs_location *location, gs_diags *diags) {
  *location = (gs_location){.modules = unpack_in_cache(arena)};
  if (!location->modules)
    location->modules = unpack_in_temporary_folder(arena, diags);
  if (!location->modules)
    return false;
  if (options->service) {
    location->name = options->service;
    location->script = gs_format(arena, "%s/graftsmith/services/%s_cluster.py", location->modules, options->service);
  } else if (!locate_script(arena, options->target ? options->target : DEFAULT_TARGET, location, diags)) {
    return false;
  }
  const char *environment = location->rewriter ? DEFAULT_TARGET : location->name;
  location->python = options->python ? gs_strdup(arena, options->python) : gs_default_python(arena, environment);
  if (location->name && !options->python)
    location->install = install_command(arena, location->name);
  return !options->gpus || (location->gpu = gs_pick_gpu(arena, options->gpus, options->lane, diags));
}
