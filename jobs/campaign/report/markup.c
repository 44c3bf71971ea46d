// Escapes text for HTML and XML.
#include "jobs/campaign/report/markup.h"

#include <string.h>

#include "base/utf8.h"

static const char REPLACEMENT[] = "\xEF\xBF\xBD";

const char *gs_escaped(gs_arena *arena, const char *text) {
  gs_text out = {.arena = arena};
  for (const char *at = gs_valid_utf8(arena, text ? text : ""); *at; at++) {
    if (strchr("<>&\"'", *at)) {
      gs_putf(&out, "&#%d;", *at);
    } else if (gs_starts_with(at, "\xEF\xBF\xBE") || gs_starts_with(at, "\xEF\xBF\xBF")) {
      gs_put(&out, REPLACEMENT);
      at += 2;
    } else if ((unsigned char)*at < ' ' && *at != '\n' && *at != '\t') {
      gs_put(&out, REPLACEMENT);
    } else {
      gs_put_bytes(&out, at, 1);
    }
  }
  return gs_text_string(&out);
}
