#include "worker/sanitizer/tools.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

#define ADD(setup, list, ...) \
  add_all((setup)->arena, &(setup)->list, (const char *[]){__VA_ARGS__}, GS_COUNT(((const char *[]){__VA_ARGS__})))

static void add_all(gs_arena *arena, gs_strings *list, const char *const *words, size_t count) {
  for (size_t i = 0; i < count; i++)
    GS_PUSH(arena, list, gs_strdup(arena, words[i]));
}

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

static gs_strings split(gs_arena *arena, const char *text, const char *separator) {
  gs_strings parts = {0};
  for (; text && *text; text = gs_after(text, separator))
    GS_PUSH(arena, &parts, gs_before(arena, text, separator));
  return parts;
}

// The user's options follow ours, and so override them.
static void end_launcher(gs_tool_setup *setup) {
  add_all(setup->arena, &setup->launcher, setup->options->words.items, setup->options->words.count);
}

// The value of --sanitizer-path, in a form that nothing searches for; or NULL.
static const char *given_path(const gs_tool_setup *setup) {
  const char *path = setup->options->path;
  return path && !strchr(path, '/') ? gs_format(setup->arena, "./%s", path) : path;
}

static bool start_launcher(gs_tool_setup *setup) {
  gs_strings folders = split(setup->arena, variable("PATH"), ":");
  const char *program = given_path(setup);
  GS_EACH (folder, folders) {
    const char *path = gs_format(setup->arena, "%s/%s", *folder, setup->tool->name);
    program = program || access(path, X_OK) ? program : path;
  }
  if (!program || access(program, X_OK))
    return gs_error(setup->diags, GS_NOWHERE, "%s is not %s%s: install it, or give its place with --sanitizer-path",
                    setup->tool->name, program ? "at " : "on the PATH", program ? program : "");
  ADD(setup, launcher, program);
  return true;
}

static bool set_up_valgrind(gs_tool_setup *setup) {
  if (!start_launcher(setup))
    return false;
  // Origins tell the interpreter's uninitialised values from the compiler's.
  ADD(setup, launcher, "--tool=memcheck", "--quiet", "--xml=yes", "--track-origins=yes", "--show-leak-kinds=none",
      "--error-limit=no", "--redzone-size=128", "--vgdb=no",
      gs_format(setup->arena, "--xml-file=%s.%%p", setup->report));
  end_launcher(setup);
  ADD(setup, environment, "PYTHONMALLOC=malloc");
  return true;
}

// NULL if the C compiler has no such library.
static const char *compilers_library(gs_arena *arena, const char *name) {
  const char *words[] = {"sh", "-c", "${CC:-cc} -print-file-name=\"$0\"", name}, *problem;
  const char *path = gs_program_output(arena, &(gs_strings){words, GS_COUNT(words)}, NULL, &problem);
  return path && *path == '/' ? gs_before(arena, path, "\n") : NULL;
}

static bool preload_runtime(gs_tool_setup *setup) {
  gs_arena *arena = setup->arena;
  const char *name = gs_format(arena, "lib%s.so", setup->tool->name), *path = given_path(setup);
  if (gs_same(setup->options->path, "none"))
    return true;
  if (!path && !(path = compilers_library(arena, name)))
    return gs_error(setup->diags, GS_NOWHERE, "the C compiler has no %s: give the runtime with --sanitizer-path", name);
  if (!gs_file_exists(path))
    return gs_error(setup->diags, gs_file_span(setup->diags->arena, path), "there is no such runtime");
  // The runtime looks for C++'s `throw` when it starts, and Python has not loaded it by then.
  const char *cpp = compilers_library(arena, "libstdc++.so.6");
  ADD(setup, environment, gs_format(arena, "LD_PRELOAD=%s %s %s", path, cpp ? cpp : "", variable("LD_PRELOAD")));
  return true;
}

// Of two settings of one option, the later wins. The last ones are needed to read the reports.
static bool set_up_runtime(gs_tool_setup *setup) {
  static const char *const defaults[][2] = {
      {"asan", "detect_leaks=0:halt_on_error=0:allocator_may_return_null=1:redzone=128"},
      {"tsan", "report_thread_leaks=0:report_signal_unsafe=0:allocator_may_return_null=1:die_after_fork=0"},
      {"ubsan", "halt_on_error=0"},
  };
  size_t row = 0;
  while (row + 1 < GS_COUNT(defaults) && !gs_same(defaults[row][0], setup->tool->name))
    row++;
  const char *name = setup->tool->variable;
  if (gs_same(setup->tool->name, "asan"))
    ADD(setup, environment, "PYTHONMALLOC=malloc");
  ADD(setup, environment,
      gs_format(setup->arena,
                "%s=%s:%s:%s:abort_on_error=1:print_stacktrace=1:color=never:log_path='%s':stack_trace_format='%s'",
                name, defaults[row][1], variable(name), gs_join(setup->arena, &setup->options->words, ":"),
                setup->report, GS_FRAME_FORMAT));
  return preload_runtime(setup);
}

static bool set_up_compute_sanitizer(gs_tool_setup *setup) {
  if (setup->checks.count > 1)
    return gs_error(setup->diags, GS_NOWHERE, "compute-sanitizer runs one tool at a time");
  if (!start_launcher(setup))
    return false;
  ADD(setup, launcher, "--tool", setup->checks.items[0], "--log-file", setup->report, "--launch-timeout", "0");
  // Frameworks make CUDA calls that they expect to fail.
  if (gs_same(setup->checks.items[0], "memcheck"))
    ADD(setup, launcher, "--padding", "128", "--report-api-errors", "no");
  end_launcher(setup);
  ADD(setup, environment, "PYTORCH_NO_CUDA_MEMORY_CACHING=1");
  return true;
}

static bool set_up_mssanitizer(gs_tool_setup *setup) {
  if (!start_launcher(setup))
    return false;
  GS_EACH (check, setup->checks)
    ADD(setup, launcher, "-t", *check);
  ADD(setup, launcher, "--log-file", setup->report);
  end_launcher(setup);
  // It resolves the links in its program's path, which would take Python out of its virtual environment.
  ADD(setup, launcher, "--", "env");
  ADD(setup, environment, "PYTORCH_NO_NPU_MEMORY_CACHING=1");
  return true;
}

static const gs_tool TOOLS[] = {
    {"valgrind", GS_EMULATOR, gs_read_valgrind, set_up_valgrind, 50, "vgpreload_memcheck"},
    {"asan", GS_PRELOADED, gs_read_runtime_report, set_up_runtime, 4, "__asan_init", "address", "ASAN_OPTIONS"},
    {"tsan", GS_PRELOADED, gs_read_runtime_report, set_up_runtime, 10, "__tsan_init", "thread", "TSAN_OPTIONS"},
    {"ubsan", GS_PRELOADED, gs_read_runtime_report, set_up_runtime, 2, "__ubsan_handle_", "undefined", "UBSAN_OPTIONS"},
    {"compute-sanitizer", GS_ON_DEVICE, gs_read_compute_sanitizer, set_up_compute_sanitizer, 30},
    {"mssanitizer", GS_ON_DEVICE, gs_read_mssanitizer, set_up_mssanitizer, 30},
};

static gs_strings checks_of(gs_arena *arena, const char *name) {
  gs_strings checks = split(arena, gs_after(name, ":"), ",");
  if (!checks.count)
    GS_PUSH(arena, &checks, "memcheck");
  return checks;
}

static bool has_checks(gs_arena *arena, const gs_tool *tool, const char *name, gs_diags *diags) {
  const char *words[] = {"memcheck", "racecheck", "initcheck", "synccheck"};
  const gs_strings known = {words, GS_COUNT(words)}, checks = checks_of(arena, name);
  if (strchr(name, ':') && tool->style != GS_ON_DEVICE)
    return gs_error(diags, GS_NOWHERE, "--sanitizer %s takes nothing after a colon", tool->name);
  GS_EACH (check, checks)
    if (!gs_contains(&known, *check))
      return gs_error(diags, GS_NOWHERE, "%s has no tool '%s': give one of %s", tool->name, *check,
                      gs_join(arena, &known, ", "));
  return true;
}

const gs_tool *gs_find_tool(gs_arena *arena, const char *name, gs_diags *diags) {
  gs_strings names = {0};
  for (const gs_tool *tool = TOOLS; tool < TOOLS + GS_COUNT(TOOLS); tool++) {
    if (strcasecmp(tool->name, gs_before(arena, name, ":")) == 0)
      return has_checks(arena, tool, name, diags) ? tool : NULL;
    GS_PUSH(arena, &names, tool->name);
  }
  gs_error(diags, GS_NOWHERE, "unknown sanitizer '%s': give one of %s", name, gs_join(arena, &names, ", "));
  return NULL;
}

bool gs_install_tool(gs_arena *arena, const gs_tool *tool, const gs_sanitizer_options *options, const char *report,
                     gs_service *service, gs_diags *diags) {
  gs_tool_setup setup = {arena, tool, options, checks_of(arena, options->name), report, .diags = diags};
  if (!tool->set_up(&setup))
    return false;
  add_all(arena, &setup.launcher, service->command.items, service->command.count);
  service->command = setup.launcher;
  add_all(arena, &service->environment, setup.environment.items, setup.environment.count);
  GS_PUSH(arena, &service->environment, gs_format(arena, "GRAFTSMITH_SANITIZER=%s", tool->name));
  service->slowdown = tool->slowdown;
  // The runtimes reserve fixed ranges of addresses, which a kernel's randomisation can put libraries into.
  service->process.fixed_addresses = tool->style == GS_PRELOADED;
  return true;
}
