#include "base/json.h"

#include "base/utf8.h"

json_t *gs_json_string(const char *string) {
  if (!string)
    return json_null();
  json_malloc_t allocate; // The program's own ends it when memory runs out, so that no member is silently lost.
  json_free_t release;
  json_get_alloc_funcs(&allocate, &release);
  char *valid = allocate(GS_VALID_UTF8_SIZE(strlen(string)));
  json_t *value = valid ? json_string_nocheck(gs_copy_valid_utf8(valid, string)) : NULL;
  release(valid);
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
