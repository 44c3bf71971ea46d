#include "worker/service/gpu.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DRIVER "libcuda.so.1"

// Returns NULL, or why there is no device. The driver stays loaded, since it starts threads.
static const char *count_devices(gs_arena *arena, int *count) {
  void *driver = dlopen(DRIVER, RTLD_NOW | RTLD_LOCAL);
  int (*start)(unsigned) = driver ? dlsym(driver, "cuInit") : NULL;
  int (*get_count)(int *) = driver ? dlsym(driver, "cuDeviceGetCount") : NULL;
  if (!start || !get_count)
    return "NVIDIA's driver (" DRIVER ") is not installed";
  int error = start(0);
  if (error || (error = get_count(count)))
    return gs_format(arena, "NVIDIA's driver answers with CUDA error %d", error);
  return *count > 0 ? NULL : "NVIDIA's driver sees no device";
}

const char *gs_pick_gpu(gs_arena *arena, uint64_t wanted, uint64_t index, gs_diags *diags) {
  int count = 0;
  const char *problem = count_devices(arena, &count);
  if (problem || (uint64_t)count < wanted) {
    gs_error(diags, GS_NOWHERE, "--gpus %" PRIu64 ": %s", wanted,
             problem ? gs_format(arena, "there is no GPU: %s", problem) : gs_format(arena, "there are only %d", count));
    return NULL;
  }
  index %= wanted;
  // A scheduler may have given this process some of the devices; their numbers then count within that list.
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  if (!visible)
    return gs_format(arena, "%" PRIu64, index);
  for (; index && strchr(visible, ','); index--)
    visible = strchr(visible, ',') + 1;
  return gs_strndup(arena, visible, strcspn(visible, ","));
}
