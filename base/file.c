#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 8 };

bool gs_file_error(gs_diags *diags, const char *path, const char *action, int cause) {
  if (diags)
    gs_error(diags, gs_file_span(diags->arena, path), "cannot %s: %s", action, strerror(cause));
  return false;
}

// Returns errno, or EFBIG past the limit. Pipes have no size, so the buffer may have to grow.
static int read_all(int file, size_t limit, gs_text *text) {
  struct stat status;
  if (fstat(file, &status) != 0)
    return errno;
  if ((uint64_t)status.st_size > limit)
    return EFBIG;
  text->capacity = (size_t)status.st_size + 2;
  text->data = gs_alloc(text->arena, text->capacity, 1);
  while (text->size <= limit) {
    if (text->size + 1 == text->capacity)
      text->data = gs_grow(text->arena, text->data, text->size, &text->capacity, 1);
    ssize_t got = read(file, text->data + text->size, text->capacity - text->size - 1);
    if (got == 0)
      return 0;
    if (got < 0 && errno != EINTR)
      return errno;
    text->size += got < 0 ? 0 : (size_t)got;
  }
  return EFBIG;
}

gs_source *gs_read_file(gs_arena *arena, const char *path, size_t limit, gs_diags *diags) {
  gs_text text = {.arena = arena};
  int file = open(path, O_RDONLY | O_CLOEXEC);
  int cause = file < 0 ? errno : read_all(file, limit, &text);
  if (file >= 0)
    close(file);
  if (cause) {
    gs_file_error(diags, path, cause == EFBIG ? gs_format(arena, "read more than %zu bytes", limit) : "read the file",
                  cause);
    return NULL;
  }
  return gs_duplicate(arena, &(gs_source){gs_strdup(arena, path), text.data, text.size}, 1, sizeof(gs_source));
}

// Closes the file, and returns errno.
static int write_all(int file, const char *data, size_t size) {
  int cause = 0;
  while (size && !cause) {
    ssize_t written = write(file, data, size);
    if (written >= 0) {
      data += written;
      size -= (size_t)written;
    } else if (errno != EINTR) {
      cause = errno;
    }
  }
  return close(file) != 0 && !cause ? errno : cause;
}

bool gs_write_file(const char *path, const void *data, size_t size, gs_diags *diags) {
  int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  int cause = file < 0 ? errno : write_all(file, data, size);
  return !cause || gs_file_error(diags, path, "write the file", cause);
}

static bool is_same(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// A device, a pipe or the file that the program's own output goes to, none of which may be renamed over.
static bool is_stream(const struct stat *status) {
  struct stat open_file;
  for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
    if (fstat(descriptor, &open_file) == 0 && is_same(status, &open_file))
      return true;
  return !S_ISREG(status->st_mode);
}

// Gives `from` the mode and, if allowed, the owner of `to`, and syncs it first. Returns errno.
static int move_over(const char *from, const char *to) {
  int file = open(from, O_RDONLY | O_CLOEXEC), cause = 0;
  if (file < 0)
    return errno;
  struct stat old;
  if (stat(to, &old) == 0) {
    bool group_kept = fchown(file, old.st_uid, old.st_gid) == 0 || fchown(file, (uid_t)-1, old.st_gid) == 0;
    fchmod(file, old.st_mode & (group_kept ? 0777 : 0707)); // some file systems have no modes
  }
  if (fsync(file) != 0 || rename(from, to) != 0)
    cause = errno;
  close(file);
  return cause;
}

bool gs_move_file(const char *from, const char *to, gs_diags *diags) {
  int cause = move_over(from, to);
  return !cause || gs_file_error(diags, to, "write the file", cause);
}

bool gs_replace_file(gs_arena *arena, const char *path, const void *data, size_t size, gs_diags *diags) {
  struct stat status;
  bool exists = stat(path, &status) == 0;
  if (exists && is_stream(&status)) {
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    int cause = file < 0 ? errno : write_all(file, data, size);
    return !cause || gs_file_error(diags, path, "write the file", cause);
  }
  const char *real = exists ? gs_real_path(arena, path) : NULL, *target = real ? real : path;
  const char *draft = gs_format(arena, "%s/.graftsmith-%d.part", gs_parent_folder(arena, target), (int)gettid());
  unlink(draft);
  int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
  int cause = file < 0 ? errno : write_all(file, data, size);
  if (cause || (cause = move_over(draft, target)))
    unlink(draft);
  return !cause || gs_file_error(diags, path, "write the file", cause);
}

bool gs_make_folder(gs_arena *arena, const char *path, gs_diags *diags) {
  if (mkdir(path, 0777) == 0)
    return true;
  const char *parent = errno == ENOENT ? gs_parent_folder(arena, path) : path;
  if (!gs_same(parent, path)) {
    if (!gs_make_folder(arena, parent, diags))
      return false;
    if (mkdir(path, 0777) == 0)
      return true;
  }
  int cause = errno;
  return gs_is_folder(path) || gs_file_error(diags, path, "make the folder", cause);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  remove(path);
  return 0;
}

void gs_remove_folder(const char *folder) { nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS); }

bool gs_is_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool gs_file_exists(const char *path) { return access(path, F_OK) == 0; }

bool gs_is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && is_same(&first, &second);
}

const char *gs_real_path(gs_arena *arena, const char *path) {
  char real[PATH_MAX];
  return realpath(path, real) ? gs_strdup(arena, real) : NULL;
}

bool gs_stays_inside(const char *path) {
  for (const char *part = path;; part++) {
    size_t size = strcspn(part, "/");
    if (strspn(part, ".") == size && size <= 2)
      return false;
    if (!*(part += size))
      return true;
  }
}

bool gs_has_extension(const char *path, const char *extension) {
  size_t size = strlen(path), tail = strlen(extension);
  return size >= tail && strcasecmp(path + size - tail, extension) == 0;
}

const char *gs_base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

const char *gs_parent_folder(gs_arena *arena, const char *path) {
  size_t size = strlen(path);
  while (size > 1 && path[size - 1] == '/')
    size--;
  while (size > 0 && path[size - 1] != '/')
    size--;
  return size ? gs_strndup(arena, path, size > 1 ? size - 1 : 1) : ".";
}

// The folders being listed, innermost first: a symbolic link may lead back to one.
typedef struct visit {
  const struct visit *outer;
  dev_t device;
  ino_t inode;
} visit;

static bool list_folder(gs_arena *arena, const char *path, const visit *outer, const char *const *extensions,
                        gs_strings *files, gs_diags *diags) {
  struct stat status;
  if (stat(path, &status) != 0)
    return gs_file_error(diags, path, "read the folder", errno);
  for (const visit *seen = outer; seen; seen = seen->outer)
    if (seen->device == status.st_dev && seen->inode == status.st_ino)
      return true;
  DIR *folder = opendir(path);
  if (!folder)
    return gs_file_error(diags, path, "read the folder", errno);
  gs_strings entries = {0};
  for (const struct dirent *entry; (entry = readdir(folder));)
    if (entry->d_name[0] != '.')
      GS_PUSH(arena, &entries, gs_format(arena, "%s%s%s", path, *gs_base_name(path) ? "/" : "", entry->d_name));
  closedir(folder);
  gs_sort_strings(&entries);
  bool listed = true;
  GS_EACH (entry, entries) {
    if (gs_is_folder(*entry)) {
      listed &= list_folder(arena, *entry, &(visit){outer, status.st_dev, status.st_ino}, extensions, files, diags);
      continue;
    }
    for (const char *const *extension = extensions; *extension; extension++)
      if (gs_has_extension(*entry, *extension))
        GS_PUSH(arena, files, *entry);
  }
  return listed;
}

bool gs_list_files(gs_arena *arena, const char *path, const char *const *extensions, gs_strings *files,
                   gs_diags *diags) {
  if (gs_is_folder(path))
    return list_folder(arena, path, NULL, extensions, files, diags);
  if (!gs_file_exists(path))
    return gs_file_error(diags, path, "read the file", errno);
  GS_PUSH(arena, files, path);
  return true;
}
