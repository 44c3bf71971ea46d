// Runs a compiler's pytest suite under the plugin python/graftsmith/worker/record.py.
#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "jobs/mine/mine.h"
#include "worker/service/locate.h"

enum { SOME_TESTS_FAILED = 1 }; // pytest's exit status

static gs_strings environment_with(gs_arena *arena, const char *modules) {
  const char *inherited = getenv("PYTHONPATH");
  gs_strings environment = {0};
  GS_PUSH(
      arena, &environment,
      gs_format(arena, "PYTHONPATH=%s%s%s", inherited ? inherited : "", inherited && *inherited ? ":" : "", modules));
  for (char **entry = environ; *entry; entry++)
    if (!gs_starts_with(*entry, "PYTHONPATH="))
      GS_PUSH(arena, &environment, *entry);
  GS_PUSH(arena, &environment, NULL);
  return environment;
}

// Returns 0 or an errno.
static int run_to_end(const gs_strings *command, const gs_strings *environment, int *status) {
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (error)
    return error;
  pid_t child = 0;
  error = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  if (!error)
    error = posix_spawnp(&child, command->items[0], &actions, NULL, (char *const *)command->items,
                         (char *const *)environment->items);
  posix_spawn_file_actions_destroy(&actions);
  while (!error && waitpid(child, status, 0) < 0)
    error = errno == EINTR ? 0 : errno;
  return error;
}

// The hook of `NAME_worker.py` is `NAME_record.py`, beside it; that of a built-in `worker.py` is `record.py`.
static const char *hook_of(gs_arena *arena, const char *script) {
  if (gs_same(gs_base_name(script), "worker.py"))
    return gs_format(arena, "%s/record.py", gs_parent_folder(arena, script));
  size_t length = strlen(script) - strlen(gs_has_extension(script, "_worker.py") ? "_worker.py" : ".py");
  return gs_format(arena, "%.*s_record.py", (int)length, script);
}

bool gs_record_tests(gs_arena *arena, const gs_worker_options *worker, const gs_strings *arguments, const char *folder,
                     gs_diags *diags) {
  gs_location location;
  if (!gs_locate_target(arena, worker, &location, diags))
    return false;
  const char *hook = hook_of(arena, location.script);
  if (!gs_file_exists(hook))
    return gs_error(diags, GS_NOWHERE, "this target cannot record tests: it has no %s", gs_base_name(hook));
  if (!gs_make_folder(arena, folder, diags))
    return false;
  const char *words[] = {location.python,
                         "-m",
                         "pytest",
                         "--continue-on-collection-errors",
                         "-p",
                         "graftsmith.worker.record",
                         gs_format(arena, "--graftsmith-hook=%s", hook),
                         gs_format(arena, "--graftsmith-record=%s", folder)};
  gs_strings command = {0}, environment = environment_with(arena, location.modules);
  for (size_t i = 0; i < GS_COUNT(words); i++)
    GS_PUSH(arena, &command, words[i]);
  GS_EACH (argument, *arguments)
    GS_PUSH(arena, &command, *argument);
  GS_PUSH(arena, &command, NULL);
  int status = 0, error = run_to_end(&command, &environment, &status);
  if (error)
    return gs_error(diags, gs_file_span(arena, location.python), "cannot run the interpreter: %s", strerror(error));
  if (WIFSIGNALED(status))
    gs_warning(diags, GS_NOWHERE, "pytest was ended by signal %d; mining what it recorded until then",
               WTERMSIG(status));
  else if (WEXITSTATUS(status) > SOME_TESTS_FAILED)
    return gs_error(diags, GS_NOWHERE, "pytest could not run the tests (exit status %d)", WEXITSTATUS(status));
  return true;
}
