// Escapes text for HTML and XML.
#include "jobs/campaign/report/markup.h"

#include <string.h>

#include "base/json.h"

static const char REPLACEMENT[] = "\xEF\xBF\xBD";

const char *gs_escaped(gs_arena *arena, const char *text) {
  json_t *valid = gs_json_string(text ? text : ""); // repairs the UTF-8
  gs_text out = {.arena = arena};
  for (const char *at = json_string_value(valid); *at; at++) {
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
  json_decref(valid);
  return gs_text_string(&out);
}
