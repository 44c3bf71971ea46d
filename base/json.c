#include "base/json.h"

#include <stdlib.h>
#include <string.h>

// The length of the UTF-8 sequence at `text`, or 0 if there is none.
static size_t character_size(const char *text, size_t left) {
  for (size_t size = 1; size <= 4 && size <= left; size++) {
    json_t *character = json_stringn(text, size);
    json_decref(character);
    if (character)
      return size;
  }
  return 0;
}

json_t *gs_json_string(const char *string) {
  if (!string)
    return json_null();
  json_t *value = json_string(string);
  if (value)
    return value;
  size_t size = strlen(string), used = 0;
  char *clean = malloc(3 * size + 1);
  if (!clean)
    return NULL;
  for (size_t i = 0; i < size;) {
    size_t step = character_size(string + i, size - i);
    memcpy(clean + used, step ? string + i : "\xef\xbf\xbd", step ? step : 3);
    used += step ? step : 3;
    i += step ? step : 1;
  }
  value = json_stringn(clean, used);
  free(clean);
  return value;
}

json_t *gs_json_strings(const gs_strings *strings) {
  json_t *array = json_array();
  GS_EACH (string, *strings)
    json_array_append_new(array, gs_json_string(*string));
  return array;
}

static int append(const char *bytes, size_t size, void *text) {
  gs_put_bytes(text, bytes, size);
  return 0;
}

const char *gs_json_text(gs_arena *arena, const json_t *value) {
  gs_text text = {.arena = arena};
  if (json_dump_callback(value, append, &text, JSON_ENCODE_ANY) != 0)
    gs_arena_fail(arena);
  return gs_text_string(&text);
}
