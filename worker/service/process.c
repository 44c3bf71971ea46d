// Starting, watching and stopping a child process.
#include "worker/service/process.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHANNEL = 3, WATCH_MILLISECONDS = 50, LOG_LIMIT = 1 << 16, CANNOT_RUN = 127, ENDING_SECONDS = 60 };
enum { LARGEST_LOG = 16 << 20, TRIM_MILLISECONDS = 20 };

static bool sets_same_variable(const gs_strings *settings, const char *setting) {
  size_t length = strcspn(setting, "=") + 1;
  GS_EACH (other, *settings)
    if (strncmp(*other, setting, length) == 0)
      return true;
  return false;
}

// Ends in NULL. Of two settings of one variable, the later wins.
static char **merge_environment(gs_arena *arena, const gs_strings *extra) {
  gs_strings merged = {0};
  for (size_t i = extra->count; i-- > 0;)
    if (!sets_same_variable(&merged, extra->items[i]))
      GS_PUSH(arena, &merged, extra->items[i]);
  for (char **setting = environ; *setting; setting++)
    if (!sets_same_variable(extra, *setting))
      GS_PUSH(arena, &merged, *setting);
  GS_PUSH(arena, &merged, NULL);
  return (char **)merged.items;
}

static void close_from(int first) {
  if (close_range((unsigned)first, ~0U, 0) == 0)
    return;
  struct rlimit limit = {0};
  getrlimit(RLIMIT_NOFILE, &limit);
  for (rlim_t descriptor = (rlim_t)first; descriptor < limit.rlim_cur && descriptor < 1 << 20; descriptor++)
    close((int)descriptor);
}

// Runs between fork and exec in a program that has threads, so it may not allocate.
static _Noreturn void become(char **command, char **environment, int channel, int log, pid_t parent) {
  // In a group of its own, Ctrl-C does not reach it, and its children can be killed with it.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent)
    _exit(CANNOT_RUN);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  channel = fcntl(channel, F_DUPFD, CHANNEL + 1);
  log = fcntl(log, F_DUPFD, CHANNEL + 1);
  int nothing = open("/dev/null", O_RDONLY);
  if (nothing < 0 || channel < 0 || log < 0 || dup2(nothing, STDIN_FILENO) < 0 || dup2(log, STDOUT_FILENO) < 0 ||
      dup2(log, STDERR_FILENO) < 0 || dup2(channel, CHANNEL) < 0)
    _exit(CANNOT_RUN);
  close_from(CHANNEL + 1);
  execvpe(command[0], command, environment);
  const char *reason = errno == ENOENT ? "no such program\n" : "the program cannot be run\n";
  ssize_t written = write(STDERR_FILENO, reason, strlen(reason));
  (void)written;
  _exit(CANNOT_RUN);
}

// The log is a file in memory, and not a pipe, since workers read it back. A flood is cut down to its end.
static void *trim_log(void *data) {
  const gs_process *process = data;
  while (poll(&(struct pollfd){.fd = process->trimmer_stop, .events = POLLIN}, 1, TRIM_MILLISECONDS) <= 0) {
    struct stat about;
    if (fstat(process->log, &about) < 0 || about.st_size <= LARGEST_LOG)
      continue;
    char end[LOG_LIMIT];
    ssize_t size = pread(process->log, end, sizeof end, about.st_size - LOG_LIMIT);
    if (ftruncate(process->log, 0) == 0 && size > 0)
      size = write(process->log, end, (size_t)size);
    (void)size;
  }
  return NULL;
}

// False, with errno set, on failure.
static bool open_log(gs_process *process) {
  process->log = memfd_create("worker-log", MFD_CLOEXEC);
  if (process->log < 0)
    return false;
  process->trimmer_stop = fcntl(process->log, F_SETFL, O_APPEND) == 0 ? eventfd(0, EFD_CLOEXEC) : -1;
  int error = process->trimmer_stop < 0 ? errno : pthread_create(&process->trimmer, NULL, trim_log, process);
  if (!error)
    return true;
  if (process->trimmer_stop >= 0)
    close(process->trimmer_stop);
  close(process->log);
  errno = error == EAGAIN ? ENOMEM : error;
  return false;
}

static void close_log(gs_process *process) {
  eventfd_write(process->trimmer_stop, 1);
  pthread_join(process->trimmer, NULL);
  close(process->trimmer_stop);
  close(process->log);
}

bool gs_process_start(gs_arena *arena, gs_process *process, const gs_strings *command, const gs_strings *environment) {
  char **words = GS_ARRAY(arena, char *, command->count + 1);
  memcpy((void *)words, (const void *)command->items, command->count * sizeof *words);
  char **settings = merge_environment(arena, environment);
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
    return false;
  bool logging = open_log(process);
  pid_t parent = getpid();
  pid_t child = logging ? fork() : -1;
  if (child == 0 && process->fixed_addresses)
    personality(ADDR_NO_RANDOMIZE);
  if (child == 0)
    become(words, settings, ends[1], process->log, parent);
  int error = errno;
  close(ends[1]);
  if (child < 0) {
    close(ends[0]);
    if (logging)
      close_log(process);
    errno = error;
    return false;
  }
  process->pid = process->watched = child;
  process->channel = ends[0];
  return true;
}

// False when there is no such file.
static bool read_about(pid_t pid, const char *name, char *text, size_t capacity) {
  char path[96];
  snprintf(path, sizeof path, "/proc/%d/task/%d/%s", (int)pid, (int)pid, name);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t size = file < 0 ? -1 : read(file, text, capacity - 1);
  text[size > 0 ? size : 0] = '\0';
  return file >= 0 && close(file) == 0;
}

// Of the process and its descendants. A child of its parent's very size has only been forked, and shares its pages.
static uint64_t resident_pages(pid_t pid, uint64_t parent_size) {
  char text[1024], *at;
  if (!read_about(pid, "statm", text, sizeof text))
    return 0;
  uint64_t size = strtoull(text, &at, 10), pages = size == parent_size ? 0 : strtoull(at, NULL, 10);
  read_about(pid, "children", text, sizeof text);
  at = text;
  for (long child; (child = strtol(at, &at, 10)) > 0 && *at == ' ';)
    pages += resident_pages((pid_t)child, size);
  return pages;
}

// With the children that it has waited for, and those that still run.
static double tree_seconds(pid_t pid) {
  enum { FIELDS_BEFORE_TIMES = 12, TIMES = 4 };
  char path[32], text[1024] = "";
  snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  char *at = file >= 0 && read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
  if (file >= 0)
    close(file);
  for (int i = 0; at && i < FIELDS_BEFORE_TIMES; i++)
    at = strchr(at + 1, ' ');
  double seconds = 0;
  for (int i = 0; at && i < TIMES; i++)
    seconds += (double)strtoull(at, &at, 10) / (double)sysconf(_SC_CLK_TCK);
  read_about(pid, "children", text, sizeof text);
  at = text;
  for (long child; (child = strtol(at, &at, 10)) > 0 && *at == ' ';)
    seconds += tree_seconds((pid_t)child);
  return seconds;
}

double gs_process_cpu_seconds(const gs_process *process) {
  return process->cpu_seconds + (process->pid ? tree_seconds(process->pid) : 0);
}

// A limit on address space would break the sanitizers, and compilers that reserve more than they use.
static bool uses_too_much_memory(const gs_process *process) {
  return process->memory && resident_pages(process->watched, 0) * (uint64_t)sysconf(_SC_PAGESIZE) > process->memory;
}

static bool has_ended(const gs_process *process) {
  siginfo_t info = {0};
  return waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid != 0;
}

// How long the process has been ready to run, with no processor free for it. 0 where the system does not say.
static double seconds_in_queue(pid_t pid) {
  char text[96];
  const char *second = read_about(pid, "schedstat", text, sizeof text) ? strchr(text, ' ') : NULL;
  return second ? (double)strtoull(second, NULL, 10) * 1e-9 : 0;
}

// Time is counted in waits, not read from a clock, so that a suspended campaign does not wake up to hangs. The child's
// time in the queue is left out, so that a busy machine makes none either.
static gs_transfer wait_until_ready(gs_process *process, short event) {
  double queued = INFINITY;
  while (!atomic_load(process->cancelled)) {
    int ready = poll(&(struct pollfd){.fd = process->channel, .events = event}, 1, WATCH_MILLISECONDS);
    if (ready > 0)
      return GS_TRANSFERRED;
    if (ready < 0 && errno == EINTR)
      continue;
    // A child of its own may still hold the channel open. It may also have written just before it ended.
    if (has_ended(process))
      return poll(&(struct pollfd){.fd = process->channel, .events = event}, 1, 0) > 0 ? GS_TRANSFERRED : GS_CLOSED;
    if (uses_too_much_memory(process))
      return GS_OUT_OF_MEMORY;
    double before = queued;
    queued = seconds_in_queue(process->watched);
    process->seconds_left += fmax(queued - before, 0) - WATCH_MILLISECONDS / 1000.0;
    if (process->seconds_left <= 0)
      return GS_OUT_OF_TIME;
  }
  return GS_CANCELLED;
}

gs_transfer gs_process_send(gs_process *process, const void *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t sent = send(process->channel, (const char *)data + done, size - done, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0) {
      done += (size_t)sent;
      continue;
    }
    gs_transfer waited = errno == EAGAIN || errno == EINTR ? wait_until_ready(process, POLLOUT) : GS_CLOSED;
    if (waited != GS_TRANSFERRED)
      return waited;
  }
  return GS_TRANSFERRED;
}

gs_transfer gs_process_receive(gs_process *process, void *buffer, size_t capacity, size_t *size) {
  for (;;) {
    gs_transfer waited = wait_until_ready(process, POLLIN);
    if (waited != GS_TRANSFERRED)
      return waited;
    ssize_t received = recv(process->channel, buffer, capacity, MSG_DONTWAIT);
    if (received > 0) {
      *size = (size_t)received;
      return GS_TRANSFERRED;
    }
    if (received == 0 || (errno != EAGAIN && errno != EINTR))
      return GS_CLOSED;
  }
}

const char *gs_process_take_log(gs_arena *arena, gs_process *process) {
  struct stat about;
  if (fstat(process->log, &about) < 0 || about.st_size == 0)
    return "";
  off_t size = about.st_size < LOG_LIMIT ? about.st_size : LOG_LIMIT;
  char *text = GS_ARRAY(arena, char, (size_t)size + 1);
  if (pread(process->log, text, (size_t)size, about.st_size - size) < 0 || ftruncate(process->log, 0) < 0)
    return "";
  return text;
}

int gs_process_stop(gs_arena *arena, gs_process *process, double grace, const char **log) {
  shutdown(process->channel, SHUT_RDWR);
  for (int waited = 0; waited < grace * 1000 && !has_ended(process); waited += 2)
    poll(NULL, 0, 2);
  process->cpu_seconds = gs_process_cpu_seconds(process);
  kill(-process->pid, SIGKILL);
  kill(process->pid, SIGKILL); // It may not have made its group yet.
  int status = 0;
  while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR) {
  }
  if (log)
    *log = gs_process_take_log(arena, process);
  close(process->channel);
  close_log(process);
  process->pid = 0;
  return status;
}

const char *gs_program_output(gs_arena *arena, const gs_strings *command, const atomic_bool *cancelled,
                              const char **problem) {
  const char *shell[] = {"sh", "-c", "exec \"$@\" >&3", "sh"};
  gs_strings words = {shell, GS_COUNT(shell)};
  GS_UNSHARE(arena, &words);
  GS_EACH (word, *command)
    GS_PUSH(arena, &words, *word);
  const atomic_bool never = false;
  gs_process process = {.seconds_left = INFINITY, .cancelled = cancelled ? cancelled : &never};
  if (!gs_process_start(arena, &process, &words, &(gs_strings){0})) {
    *problem = strerror(errno);
    return NULL;
  }
  gs_text output = {.arena = arena};
  char chunk[16384];
  gs_transfer transfer;
  for (size_t size; (transfer = gs_process_receive(&process, chunk, sizeof chunk, &size)) == GS_TRANSFERRED;)
    gs_put_bytes(&output, chunk, size);
  int status = gs_process_stop(arena, &process, transfer == GS_CLOSED ? ENDING_SECONDS : 0, problem);
  return status == 0 && transfer == GS_CLOSED ? gs_text_string(&output) : NULL;
}
