// Any bytes as valid UTF-8: what is ill-formed becomes U+FFFD.
#pragma once

#include "base/arena.h"

#define GS_VALID_UTF8_SIZE(size) (3 * (size) + 1)

const char *gs_valid_utf8(gs_arena *arena, const char *text);
// Returns `out`, which must hold GS_VALID_UTF8_SIZE(strlen(text)) bytes.
char *gs_copy_valid_utf8(char *out, const char *text);
