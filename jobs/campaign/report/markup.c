// Escapes text for HTML and XML, and prints the pieces that the sections of a page share.
#include "jobs/campaign/report/markup.h"

#include <inttypes.h>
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

const char *gs_grouped(gs_arena *arena, uint64_t number) {
  return number < 1000 ? gs_format(arena, "%" PRIu64, number)
                       : gs_format(arena, "%s,%03" PRIu64, gs_grouped(arena, number / 1000), number % 1000);
}

void gs_print_count_cells(gs_text *out, uint64_t count, uint64_t most) {
  gs_putf(out, "<td class=\"number\">%s</td><td class=\"bar\"><i style=\"width:%.0f%%\"></i></td>",
          gs_grouped(out->arena, count), most ? 100 * (double)count / (double)most : 0);
}

void gs_print_fact(gs_text *out, const char *name, const char *value) {
  if (value && *value)
    gs_putf(out, "<dt>%s</dt><dd>%s</dd>\n", gs_escaped(out->arena, name), gs_escaped(out->arena, value));
}
