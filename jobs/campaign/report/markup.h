// Text for HTML and XML.
#pragma once

#include "base/text.h"

// Safe as content and as a quoted attribute, in the arena. What XML cannot hold becomes U+FFFD.
const char *gs_escaped(gs_arena *arena, const char *text);
const char *gs_grouped(gs_arena *arena, uint64_t number); // with a comma between thousands
// Two cells of a table: the count, and a bar for its share of `most`.
void gs_print_count_cells(gs_text *out, uint64_t count, uint64_t most);
// An entry of a <dl>, or nothing if the value is NULL or empty. It escapes both.
void gs_print_fact(gs_text *out, const char *name, const char *value);
