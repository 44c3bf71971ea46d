// Runs the parser over a file, words its syntax errors, and starts it again after each.
#include <string.h>

#include "frontend/frontend.h"
#include "frontend/text/syntax.h"
#include "parser.h"

void gs_parse_error(gs_parser *parser, gs_span span, const char *format, ...) {
  if (++parser->errors > GS_MAX_ERRORS)
    return;
  va_list arguments;
  va_start(arguments, format);
  gs_error(parser->diags, span, "%s", gs_vformat(parser->scratch, format, arguments));
  va_end(arguments);
}

void gs_unknown_word(gs_parser *parser, gs_span span, const char *what, const char *word,
                     const gs_strings *candidates) {
  const char *closest = gs_closest(word, candidates);
  if (closest)
    gs_parse_error(parser, span, "unknown %s '%s'; did you mean '%s'?", what, word, closest);
  else
    gs_parse_error(parser, span, "unknown %s '%s'", what, word);
}

// Where `sign` is among the expected tokens, `phrase` stands for all the `members`.
static const struct group {
  const char *sign, *phrase, *members;
} groups[] = {
    {"'pattern'", "a graph, a pattern, a rule or a clause",
     "end of file, a name, a container, a string, a header, 'version' 'pattern' 'def' 'rule' 'signature' 'ranges' "
     "'kernel' 'corner'"},
    {"'require'", "a clause", "'require' 'when' 'ensure' 'prefer' 'let' 'value' 'range' 'triggers' 'config' 'import'"},
    {"'*'", NULL, "'==' '!=' '<' '<=' '>' '>=' '&&' '||' 'in' '+' '-' '*' '/' '%' '?' '['"},
    {"'!'", "an expression", "a name, a container, an integer, a number, a string, '-' '!' '(' '['"},
    {"a number", "a value", "a name, a container, an integer, a number, a string, '-' '@' '['"},
    {"a name", "a name", "a name, a container, a string, 'const'"},
};

static const char *describe_expected(gs_arena *arena, const char *const *expected, size_t count) {
  gs_strings left = {gs_duplicate(arena, expected, count, sizeof *expected), count}, phrases = {0};
  for (const struct group *group = groups; group < groups + GS_COUNT(groups); group++) {
    if (!gs_contains(&left, group->sign))
      continue;
    if (group->phrase)
      GS_PUSH(arena, &phrases, group->phrase);
    size_t kept = 0;
    GS_EACH (name, left)
      if (!strstr(group->members, *name))
        left.items[kept++] = *name;
    left.count = kept;
  }
  GS_EACH (name, left)
    GS_PUSH(arena, &phrases, *name);
  if (phrases.count < 2)
    return phrases.count ? phrases.items[0] : "an operator";
  const char *last = phrases.items[--phrases.count];
  return gs_format(arena, "%s or %s", gs_join(arena, &phrases, ", "), last);
}

static const char *describe_found(const gs_parser *parser) {
  enum { LONGEST = 40 };
  const char *text = parser->source->text + parser->span.begin;
  unsigned size = parser->span.end - parser->span.begin, byte = (unsigned char)*text;
  if (parser->token == GS_YYEOF)
    return "the end of the file";
  if (parser->token == STRING)
    return "a string";
  if (size == 1 && (byte < ' ' || byte > '~'))
    return gs_format(parser->scratch, "the byte 0x%02X", byte);
  return gs_format(parser->scratch, "'%.*s'", size < LONGEST ? (int)size : LONGEST, text);
}

static bool starts_line(gs_span span) {
  const char *text = span.source->text;
  size_t at = span.begin;
  while (at > 0 && (text[at - 1] == ' ' || text[at - 1] == '\t'))
    at--;
  return at == 0 || text[at - 1] == '\n';
}

// A misspelt keyword passes for the name of a graph, so the parser may stop only at the token after it.
static bool report_misspelt_keyword(gs_parser *parser, gs_span span) {
  if (span.begin == span.end || !starts_line(span) || parser->nesting > 1)
    return false;
  const char *word = gs_span_text(parser->scratch, span), *closest = gs_closest_keyword(parser->scratch, word);
  if (closest)
    gs_parse_error(parser, span, "unexpected '%s'; did you mean '%s'?", word, closest);
  return closest != NULL;
}

static bool is_comparison(int token) {
  return token == EQ || token == NE || token == LE || token == GE || token == '<' || token == '>' || token == IN;
}

void gs_syntax_error(gs_parser *parser, const char *const *expected, size_t count) {
  gs_strings names = {(const char **)expected, count};
  if (parser->nesting == 0 &&
      (report_misspelt_keyword(parser, parser->previous) || report_misspelt_keyword(parser, parser->span)))
    return;
  if (is_comparison(parser->token) && gs_contains(&names, "'*'")) {
    gs_parse_error(parser, parser->span, "comparisons do not chain: join them with '&&', or add parentheses");
    return;
  }
  bool at_end = parser->token == GS_YYEOF;
  gs_parse_error(parser, at_end ? parser->previous : parser->span, "expected %s, found %s",
                 describe_expected(parser->scratch, expected, count), describe_found(parser));
  bool unclosed = gs_contains(&names, "')'") || gs_contains(&names, "']'") || gs_contains(&names, "'>'");
  if (!at_end && unclosed && starts_line(parser->span) && parser->errors <= GS_MAX_ERRORS)
    gs_note(parser->diags, parser->previous, "something may be missing after this");
}

// After a syntax error the parser is started on each later node, clause or declaration, only to find more errors.
static void parse_all(gs_parser *parser) {
  size_t offset = 0;
  int first_token = 0;
  do {
    gs_scan_from(parser, offset, first_token);
    parser->symbolic = first_token != 0; // the declaration's kind is lost, so allow the most
    bool parsed = gs_yyparse(parser) == 0;
    if (parsed && first_token == 0)
      return;
    parser->functions = GS_NEW(parser->scratch, gs_functions);
    size_t reached = parsed ? parser->previous.end : parser->span.end;
    offset = reached > offset ? reached : offset;
  } while (!parser->cannot_resume && parser->errors <= GS_MAX_ERRORS &&
           gs_find_resumption(parser, &offset, &first_token));
}

bool gs_parse(gs_arena *arena, const gs_source *source, gs_unit *unit, gs_diags *diags) {
  if (source->size > GS_MAX_TEXT_SIZE)
    return gs_error(diags, gs_file_span(arena, source->path), "the text is larger than the limit of %zu MiB",
                    GS_MAX_TEXT_SIZE >> 20);
  gs_parser parser = {.arena = arena, .scratch = gs_arena_new(arena), .source = source, .unit = unit, .diags = diags};
  parser.external.model_path = source->path;
  parse_all(&parser);
  if (parser.errors > GS_MAX_ERRORS)
    gs_note(diags, gs_file_span(arena, source->path), "only the first %d errors are shown", GS_MAX_ERRORS);
  gs_arena_free(parser.scratch);
  return parser.errors == 0;
}
