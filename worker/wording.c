#include "worker/wording.h"

#include <ctype.h>
#include <string.h>

#include "ir/dtype.h"

enum { SHORTEST_CLAUSE = 4, MOST_WORDS = 24, LONGEST_CLAUSE = 120 };

// The end of the quotation or the brackets that open at `at`; `at` if there are none.
static const char *end_of_aside(const char *start, const char *at) {
  static const char openers[] = "([{<", closers[] = ")]}>";
  if (*at == '"' || (*at == '\'' && (at == start || !isalnum((unsigned char)at[-1])))) {
    const char *end = strchr(at + 1, *at);
    return end ? end : at;
  }
  const char *opener = strchr(openers, *at);
  int depth = 0;
  for (const char *end = at; opener && *end; end++) {
    depth += (*end == *opener) - (*end == closers[opener - openers]);
    if (!depth)
      return end;
  }
  return at;
}

static bool in_word(const char *at) {
  bool joins = *at == '.' && isalnum((unsigned char)at[1]);
  return isalnum((unsigned char)*at) || *at == '_' || *at == '/' || *at == '\'' || joins;
}

static bool is_plain_word(const char *word) {
  for (const char *at = word; *at; at++)
    if (!isalpha((unsigned char)*at) && *at != '\'')
      return false;
  return !gs_dtype_named(word);
}

// Some compilers do not quote a name, and then only the word before it tells.
static bool announces_a_name(const char *word) {
  static const char *const words[] = {"Variable", "Var", "PrimExpr", "LHS", "RHS"};
  for (size_t i = 0; i < GS_COUNT(words); i++)
    if (gs_same(word, words[i]))
      return true;
  return false;
}

// Compilers put context in front of a message, with colons between; the last clause of the first line is the cause.
// Returns its plain words, and sets where it starts.
static gs_strings find_cause(gs_arena *arena, const char *message, const char **start) {
  gs_strings words = {0};
  const char *clause_start = *start = message;
  size_t clause = 0, cause = 0;
  bool is_name = false;
  for (const char *at = message; *at && (*at != '\n' || words.count < SHORTEST_CLAUSE);) {
    const char *end = end_of_aside(message, at);
    if (end > at || !in_word(at)) {
      clause = *at == ':' ? words.count : clause;
      clause_start = *at == ':' ? at + 1 : clause_start;
      at = end + 1;
      continue;
    }
    while (in_word(end))
      end++;
    const char *word = gs_strndup(arena, at, (size_t)(end - at));
    if (!is_name && is_plain_word(word))
      GS_PUSH(arena, &words, word);
    is_name = announces_a_name(word);
    if (words.count - clause >= SHORTEST_CLAUSE) {
      cause = clause;
      *start = clause_start;
    }
    at = end;
  }
  size_t count = words.count - cause < MOST_WORDS ? words.count - cause : MOST_WORDS;
  return count ? (gs_strings){words.items + cause, count} : (gs_strings){0};
}

const char *gs_normalise_message(gs_arena *arena, const char *message) {
  const char *start;
  gs_strings words = find_cause(arena, message, &start);
  return gs_join(arena, &words, " ");
}

const char *gs_cause_clause(gs_arena *arena, const char *message) {
  const char *start;
  find_cause(arena, message, &start);
  start += strspn(start, " \n");
  size_t size = strcspn(start, "\n");
  if (size <= LONGEST_CLAUSE)
    return gs_strndup(arena, start, size);
  // A long one starts with a C++ signature, and ends with the complaint.
  const char *end = start + size, *space = memchr(end - LONGEST_CLAUSE, ' ', LONGEST_CLAUSE);
  return gs_format(arena, "...%.*s", space ? (int)(end - space) : 0, space ? space : "");
}
