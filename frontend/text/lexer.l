/* The tokens of the `.gs` language. No word is reserved: words.c tells keywords from names by what surrounds them. */

%option reentrant bison-bridge prefix="gs_yy" extra-type="gs_parser *"
%option 8bit full never-interactive nodefault noinput nounput noyywrap noyyalloc noyyrealloc noyyfree warn

%top{
#include "parser.h"
#define YYSTYPE GS_YYSTYPE
}

%{
#define YY_DECL static int scan(YYSTYPE *yylval_param, yyscan_t yyscanner)
#define YY_FATAL_ERROR(message) gs_arena_fail(gs_yyget_extra(yyscanner)->arena)
#define YY_USER_ACTION \
  yyextra->span.end = (uint32_t)(yytext - yyextra->buffer) + (uint32_t)yyleng; \
  if (YY_START == INITIAL) \
    yyextra->span.begin = (uint32_t)(yytext - yyextra->buffer);
#define HERE (yyextra->source->text + yyextra->span.begin)
%}

%x QUOTED

/* Any UTF-8 letter, but not the blocks that hold no-break spaces, curly quotes and the byte-order mark. */
letter   [A-Za-z_]|[\xC3-\xE1\xE3-\xEE\xF0-\xF4][\x80-\xBF]+
/* No-break, thin and zero-width spaces, which text from a web page has, and the byte-order mark. */
unseen   \xC2\xA0|\xE2\x80[\x80-\x8B\xAF]|\xEF\xBB\xBF
digits   [0-9]+
exponent [eE][-+]?{digits}

%%

[ \t\r\n\f\v]+ |
#[^\r\n\0]*    |
{unseen}       ;

{letter}({letter}|[0-9])* {
  int token = gs_word_token(yyextra, HERE, (size_t)yyleng);
  if (token == NAME || token == CONTAINER)
    yylval->NAME = gs_strndup(yyextra->arena, yytext, (size_t)yyleng);
  return token;
}

{digits}/"..."         |
{digits}               |
"-9223372036854775808" return INTEGER;
{digits}("."[0-9]*)?{exponent}? return REAL;

\"                     BEGIN(QUOTED);
<QUOTED>[^"\\\0]+      |
<QUOTED>\\(.|\n)?      |
<QUOTED>\0             ;
<QUOTED>\"             { BEGIN(INITIAL); return STRING; }
<QUOTED><<EOF>>        { yyextra->span.end = yyextra->span.begin + 1; return OPEN_STRING; }

"..." return ELLIPSIS;
"=>"  return ARROW;
"=="  return EQ;
"!="  return NE;
"<="  return LE;
">="  return GE;
"&&"  return AND;
"||"  return OR;

"<"                 return gs_bracket_token(yyextra, HERE);
"["                 { yyextra->nesting++; return gs_bracket_token(yyextra, HERE); }
[({]                { yyextra->nesting++; return yytext[0]; }
[\])}]              { yyextra->nesting -= yyextra->nesting > 0; return yytext[0]; }
[-+*/%!?:,.=>@]     return yytext[0];
[\xC0-\xFF][\x80-\xBF]{1,3} |
.                   return GS_YYUNDEF;
<<EOF>>             { yyextra->span.begin = yyextra->span.end = (uint32_t)yyextra->source->size; return GS_YYEOF; }

%%

int gs_next_token(YYSTYPE *value, gs_span *span, gs_parser *parser) {
  *span = parser->previous = parser->span;
  if (parser->cannot_resume || parser->errors > GS_MAX_ERRORS)
    return GS_YYerror;
  if (parser->first_token) {
    int token = parser->first_token;
    parser->first_token = 0;
    return token;
  }
  parser->token = scan(value, parser->scanner);
  *span = parser->span;
  if (parser->token == OPEN_STRING)
    GS_FATAL_ERROR(parser, *span, "this string has no closing quote");
  else if (parser->nesting > GS_MAX_NESTING)
    GS_FATAL_ERROR(parser, *span, "brackets are nested more than %d deep, which is the limit", GS_MAX_NESTING);
  return parser->cannot_resume ? GS_YYerror : parser->token;
}

void gs_scan_from(gs_parser *parser, size_t offset, int first_token) {
  size_t size = parser->source->size + 2; // flex wants two NULs at the end
  if (!parser->buffer)
    parser->buffer = memcpy(gs_alloc(parser->scratch, size, 1), parser->source->text, size - 2);
  parser->buffer[parser->span.end] = parser->source->text[parser->span.end]; // flex left a NUL after its last token
  yylex_init_extra(parser, &parser->scanner);
  yy_scan_buffer(parser->buffer + offset, size - offset, parser->scanner);
  parser->first_token = first_token;
  parser->token = 0;
  parser->nesting = 0;
  parser->span = (gs_span){parser->source, (uint32_t)offset, (uint32_t)offset};
}

void *yyalloc(yy_size_t size, yyscan_t scanner) { return gs_alloc(yyget_extra(scanner)->scratch, size, 1); }

// Only a buffer that flex fills itself, or a scanner given a second buffer, would grow.
void *yyrealloc(void *memory, yy_size_t size, yyscan_t scanner) { gs_arena_fail(yyget_extra(scanner)->scratch); }

void yyfree(void *memory, yyscan_t scanner) {}
