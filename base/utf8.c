// ICU's decoder is all in its header, so nothing of ICU is linked.
#include "base/utf8.h"

#include <unicode/utf8.h>

char *gs_copy_valid_utf8(char *out, const char *text) {
  size_t read = 0, written = 0, size = strlen(text) + 1;
  while (read < size) {
    UChar32 character;
    U8_NEXT_OR_FFFD(text, read, size, character);
    U8_APPEND_UNSAFE(out, written, character);
  }
  return out;
}

const char *gs_valid_utf8(gs_arena *arena, const char *text) {
  return gs_copy_valid_utf8(GS_ARRAY(arena, char, GS_VALID_UTF8_SIZE(strlen(text))), text);
}
