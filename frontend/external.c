// Reads external tensor data, without leaving the model's folder.
#include "frontend/external.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "frontend/limits.h"

static const char lfs_mark[] = "version https://git-lfs.github.com/spec/";

bool gs_is_lfs_pointer(const char *data, size_t size) {
  return size >= strlen(lfs_mark) && memcmp(data, lfs_mark, strlen(lfs_mark)) == 0;
}

static const char *find_setting(const gs_settings *settings, const char *key) {
  GS_EACH (setting, *settings)
    if (gs_same(setting->key, key))
      return setting->value;
  return NULL;
}

// Leaves `number` alone if the setting is absent.
static bool read_number(const gs_settings *settings, const char *key, uint64_t *number) {
  const char *text = find_setting(settings, key);
  if (!text)
    return true;
  char *end = NULL;
  errno = 0;
  *number = strtoull(text, &end, 10);
  return *text >= '0' && *text <= '9' && !*end && errno == 0;
}

// Whether the path's own text leads upwards, whatever is on the disk.
static bool climbs(const char *path) {
  ptrdiff_t depth = *path == '/' ? -1 : 0;
  while (*path && depth >= 0) {
    size_t size = strcspn(path, "/");
    bool dots = strspn(path, ".") == size;
    depth += dots && size == 2 ? -1 : !dots || size > 2;
    path += size + (path[size] == '/');
  }
  return depth < 0;
}

// A download cache, such as Hugging Face's, keeps a model and its data in one folder, and links to them from another.
static bool is_beside_model(gs_arena *arena, const char *model_path, const char *resolved) {
  const char *model = gs_real_path(arena, model_path);
  return model && gs_same(gs_parent_folder(arena, model), gs_parent_folder(arena, resolved));
}

// The functions below return what is wrong with the file, or NULL.
static const char *resolve(gs_arena *arena, const char *model_path, const char *location, char resolved[PATH_MAX]) {
  static const char outside[] = "is outside the model's folder";
  char folder[PATH_MAX];
  if (climbs(location))
    return outside;
  if (!realpath(gs_parent_folder(arena, model_path), folder) ||
      !realpath(gs_format(arena, "%s/%s", folder, location), resolved))
    return errno == ENOENT ? "is missing" : gs_format(arena, "cannot be read: %s", strerror(errno));
  size_t size = gs_same(folder, "/") ? 0 : strlen(folder);
  bool inside = strncmp(resolved, folder, size) == 0 && (resolved[size] == '/' || !resolved[size]);
  return inside || is_beside_model(arena, model_path, resolved) ? NULL : outside;
}

static const char *read_range(gs_arena *arena, int file, uint64_t offset, gs_tensor *tensor) {
  struct stat status;
  char head[sizeof lfs_mark];
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
    return "is not a plain file";
  if (pread(file, head, sizeof head, 0) == sizeof head && gs_is_lfs_pointer(head, sizeof head))
    return "is a Git LFS pointer; run `git lfs pull` to fetch the data";
  if (offset > (uint64_t)status.st_size || tensor->size > (uint64_t)status.st_size - offset)
    return gs_format(arena, "is too short: it has %lld bytes, and the tensor needs %zu from offset %llu",
                     (long long)status.st_size, tensor->size, (unsigned long long)offset);
  tensor->data = gs_alloc(arena, tensor->size, 1);
  for (size_t done = 0; done < tensor->size;) {
    ssize_t size = pread(file, (char *)tensor->data + done, tensor->size - done, (off_t)(offset + done));
    if (size <= 0)
      return gs_format(arena, "cannot be read: %s", size < 0 ? strerror(errno) : "it ends early");
    done += (size_t)size;
  }
  return NULL;
}

static const char *read_file(gs_arena *arena, const char *path, uint64_t offset, gs_tensor *tensor) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK); // a named pipe must not block us
  if (file < 0)
    return gs_format(arena, "cannot be read: %s", strerror(errno));
  const char *problem = read_range(arena, file, offset, tensor);
  close(file);
  return problem;
}

const char *gs_read_external(gs_arena *arena, gs_external_data *external, const gs_settings *settings,
                             gs_tensor *tensor) {
  const char *location = find_setting(settings, "location");
  uint64_t offset = 0, length = 0;
  if (gs_same(location, ""))
    return "has external data without a location";
  if (tensor->dtype == GS_STRING)
    return "holds strings, which cannot be external data";
  if (!read_number(settings, "offset", &offset) || !read_number(settings, "length", &length))
    return "has external data whose offset or length is not a number";
  if (length != 0 && length != tensor->size)
    return gs_format(arena, "has %llu bytes of external data, but its type needs %zu", (unsigned long long)length,
                     tensor->size);
  if (tensor->size > GS_MAX_EXTERNAL_SIZE - external->total)
    return gs_format(arena, "takes the external data past the limit of %zu GiB", GS_MAX_EXTERNAL_SIZE >> 30);
  external->total += tensor->size;
  char path[PATH_MAX];
  const char *problem = resolve(arena, external->model_path, location, path);
  if (!problem)
    problem = read_file(arena, path, offset, tensor);
  return problem ? gs_format(arena, "has its external data in '%s', which %s", location, problem) : NULL;
}
