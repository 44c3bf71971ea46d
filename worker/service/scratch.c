// A shell waits on a pipe and then removes the folder, since a program that is killed cannot.
#include "worker/service/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct remover {
  pid_t pid;
  int pipe;
} remover;

static void remove_now(void *context) {
  const remover *waiting = context;
  close(waiting->pipe);
  while (waitpid(waiting->pid, NULL, 0) < 0 && errno == EINTR)
    continue;
}

// Returns an errno. In a process group of its own, the shell outlives a Ctrl-C.
static int start_remover(gs_arena *arena, char *folder) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) < 0)
    return errno;
  remover *waiting = GS_NEW(arena, remover);
  waiting->pipe = ends[1];
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  char *const command[] = {(char *)"sh", (char *)"-c", (char *)"read -r line; command -p rm -rf -- \"$0\"", folder,
                           NULL};
  int error = posix_spawn(&waiting->pid, "/bin/sh", &actions, &attributes, command, (char *const[]){NULL});
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[0]);
  if (error)
    close(ends[1]);
  else
    gs_arena_defer(arena, remove_now, waiting);
  return error;
}

const char *gs_scratch_folder(gs_arena *arena, const char *purpose, gs_diags *diags) {
  const char *parent = getenv("TMPDIR");
  char *folder = gs_format(arena, "%s/graftsmith-%s-XXXXXX", parent && *parent == '/' ? parent : "/tmp", purpose);
  bool made = mkdtemp(folder);
  int error = made ? start_remover(arena, folder) : errno;
  if (!error)
    return folder;
  if (made)
    rmdir(folder);
  gs_error(diags, GS_NOWHERE, "cannot make %s: %s", folder, strerror(error));
  return NULL;
}
