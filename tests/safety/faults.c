// Preloaded into the program, this makes its allocations or its writes fail. Its workers are left alone.
//
// FAULTS is "KIND FIRST LAST FILE": calls FIRST to LAST of the kind, counted from 1, fail. The kind is `memory` or
// `disk`. At a normal exit the number of calls goes to FILE.
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum kind { NONE, MEMORY, DISK } kind;

static kind failing;
static long first, last;
static atomic_long calls;
static const char *count_file;

__attribute__((constructor)) static void begin(void) {
  char *setting = getenv("FAULTS");
  if (!setting)
    return;
  char *rest = strchr(setting, ' ');
  first = strtol(rest, &rest, 10);
  last = strtol(rest, &rest, 10);
  count_file = rest + 1;
  unsetenv("LD_PRELOAD");
  failing = *setting == 'm' ? MEMORY : DISK;
}

__attribute__((destructor)) static void end(void) {
  failing = NONE;
  FILE *file = count_file ? fopen(count_file, "w") : NULL;
  if (file) {
    fprintf(file, "%ld", (long)calls);
    fclose(file);
  }
}

static bool fails(kind call) {
  long number = call == failing ? ++calls : 0;
  if (!number || number < first || number > last)
    return false;
  errno = call == MEMORY ? ENOMEM : ENOSPC;
  return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

void *malloc(size_t size) { return fails(MEMORY) ? NULL : __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return fails(MEMORY) ? NULL : __libc_calloc(count, size); }
void *realloc(void *memory, size_t size) { return fails(MEMORY) ? NULL : __libc_realloc(memory, size); }

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

// A disk that fills up takes part of the last write.
ssize_t write(int file, const void *data, size_t size) {
  if (file > STDERR_FILENO && fails(DISK))
    return -1;
  return REAL(write)(file, data, failing == DISK && calls + 1 == first && size > 1 ? size / 2 : size);
}

ssize_t pwrite64(int file, const void *data, size_t size, off64_t at) {
  return fails(DISK) ? -1 : REAL(pwrite64)(file, data, size, at);
}

int open(const char *path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  return flags & O_CREAT && fails(DISK) ? -1 : REAL(open)(path, flags, mode);
}

int mkdir(const char *path, mode_t mode) { return fails(DISK) ? -1 : REAL(mkdir)(path, mode); }
int remove(const char *path) { return fails(DISK) ? -1 : REAL(remove)(path); }
int rename(const char *from, const char *to) { return fails(DISK) ? -1 : REAL(rename)(from, to); }

// No test cuts the power, so a sync that succeeds need not wait for the disk.
int fsync(int file) { return fails(DISK) || file < 0 ? -1 : 0; }
int fdatasync(int file) { return fsync(file); }
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
