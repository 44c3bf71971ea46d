#include "jobs/tune/hardware.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
  const char *name;
  size_t offset;
  int64_t most;
} numbers[] = {{"cores", offsetof(gs_hardware, cores), 1024},
               {"vector_bytes", offsetof(gs_hardware, vector_bytes), 256},
               {"registers", offsetof(gs_hardware, registers), 256},
               {"l1_bytes", offsetof(gs_hardware, l1_bytes), 1 << 30},
               {"l2_bytes", offsetof(gs_hardware, l2_bytes), 1 << 30}};

static int64_t *number_of(const gs_hardware *hardware, size_t index) {
  return (int64_t *)((char *)hardware + numbers[index].offset);
}

gs_hardware gs_host_hardware(void) {
  cpu_set_t allowed;
  long l1 = sysconf(_SC_LEVEL1_DCACHE_SIZE), l2 = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return (gs_hardware){.cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1,
                       .l1_bytes = l1 > 0 ? l1 : 32 << 10,
                       .l2_bytes = l2 > 0 ? l2 : 512 << 10};
}

bool gs_set_hardware(gs_arena *arena, gs_hardware *hardware, const char *setting, gs_diags *diags) {
  const char *key = gs_strndup(arena, setting, strcspn(setting, "=")), *value = setting + strlen(key);
  if (!*value || !*++value)
    return gs_error(diags, GS_NOWHERE, "--hardware needs KEY=VALUE, not '%s'", setting);
  if (gs_same(key, "cpu")) {
    hardware->cpu = value;
    return true;
  }
  gs_strings keys = {0};
  for (size_t i = 0; i < GS_COUNT(numbers); i++) {
    GS_PUSH(arena, &keys, numbers[i].name);
    if (!gs_same(key, numbers[i].name))
      continue;
    char *end;
    long long number = strtoll(value, &end, 10);
    if (*end || number < 1 || number > numbers[i].most)
      return gs_error(diags, GS_NOWHERE, "--hardware: %s must be from 1 to %lld, not '%s'", key,
                      (long long)numbers[i].most, value);
    *number_of(hardware, i) = number;
    return true;
  }
  return gs_error(diags, GS_NOWHERE, "--hardware has no key '%s'; there are cpu, %s", key, gs_join(arena, &keys, ", "));
}

json_t *gs_hardware_json(const gs_hardware *hardware) {
  json_t *object = json_object();
  if (hardware->cpu)
    json_object_set_new(object, "cpu", gs_json_string(hardware->cpu));
  for (size_t i = 0; i < GS_COUNT(numbers); i++)
    if (*number_of(hardware, i))
      json_object_set_new(object, numbers[i].name, json_integer(*number_of(hardware, i)));
  return object;
}

void gs_read_hardware(gs_arena *arena, const json_t *object, gs_hardware *hardware) {
  if (json_is_string(json_object_get(object, "cpu")))
    hardware->cpu = gs_strdup(arena, json_string_value(json_object_get(object, "cpu")));
  for (size_t i = 0; i < GS_COUNT(numbers); i++) {
    int64_t number = json_integer_value(json_object_get(object, numbers[i].name));
    if (number >= 1 && number <= numbers[i].most)
      *number_of(hardware, i) = number;
  }
}
